//! The Makefile and the CMake project in `examples/cuda`.

use carry_chain_testkit::tools;
use std::path::Path;
use std::process::Command;

const SUBTRACTED: &str = "host: 256 of 256 right";

fn assert_prints(script: &str, words: &str) {
    let folder = tempfile::tempdir().unwrap();
    for name in [
        "Makefile",
        "CMakeLists.txt",
        "subtract.cu",
        "amounts.cu",
        "ecm.cu",
    ] {
        let example = Path::new(env!("CARGO_MANIFEST_DIR")).join("../examples/cuda");
        std::fs::copy(example.join(name), folder.path().join(name)).unwrap();
    }
    let own = Path::new(env!("CARGO_BIN_EXE_carry-chain")).with_file_name("");
    let system = std::env::var_os("PATH").unwrap();
    let path = [own, tools::path("cuda/bin"), tools::path("bin")]
        .into_iter()
        .chain(std::env::split_paths(&system));
    let mut shell = Command::new("sh");
    shell.args(["-c", script]).current_dir(&folder);
    // NVIDIA's wheels keep their libraries where nvcc does not look.
    shell
        .env("PATH", std::env::join_paths(path).unwrap())
        .env("LIBRARY_PATH", tools::path("cuda/lib"));
    let (stdout, _) = tools::run(&mut shell);
    assert!(stdout.contains(words), "{stdout}");
}

#[test]
#[ignore = "needs NVIDIA's tools"]
fn tools_make() {
    assert_prints("make && ./subtract", SUBTRACTED);
}

#[test]
#[ignore = "needs NVIDIA's tools"]
fn tools_cmake() {
    assert_prints(
        "cmake -B build && cmake --build build && build/subtract",
        SUBTRACTED,
    );
}

#[test]
#[ignore = "needs NVIDIA's tools"]
fn tools_thrust_sums_amounts() {
    assert_prints(
        "make amounts && ./amounts",
        "host: the sum of 262144 amounts is right: -",
    );
}

#[test]
#[ignore = "needs a GPU"]
fn gpu_thrust_sums_amounts() {
    assert_prints(
        "make amounts && ./amounts",
        "GPU: the sum of 262144 amounts is right: -",
    );
}

#[test]
#[ignore = "needs NVIDIA's tools"]
fn tools_ecm_finds_the_planted_factor() {
    assert_prints("make ecm && ./ecm", ": curve 5 finds the factor 1000000007");
}

#[test]
#[ignore = "needs a GPU"]
fn gpu_ecm_finds_the_planted_factor() {
    assert_prints(
        "make ecm && ./ecm",
        "GPU: curve 5 finds the factor 1000000007",
    );
}
