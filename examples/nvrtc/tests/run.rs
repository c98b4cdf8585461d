//! The example is a process of its own, since NVRTC is found by the library path at start-up.

use carry_chain_testkit::tools;
use std::process::Command;

#[test]
#[ignore = "needs NVIDIA's tools"]
fn tools_the_example_agrees() {
    let mut example = Command::new(env!("CARGO_BIN_EXE_nvrtc"));
    let (stdout, _) = tools::run(example.env("LD_LIBRARY_PATH", tools::path("cuda/lib")));
    assert_eq!(stdout, "16384 differences agree with u128\n");
}
