//! `carry-chain doctor`

use carry_chain_testkit::tools;

use crate::{command, finish};

#[test]
fn without_a_gpu_it_says_what_it_did_not_check() {
    let outcome = finish(command(&["doctor"]).env("CUDA_VISIBLE_DEVICES", ""));
    assert_eq!(outcome.status, 0, "{outcome:?}");
    for words in [
        "driver",
        "one constant",
        "flag_free",
        "neg.s32",
        "neither the driver's JIT nor ptxas was checked",
    ] {
        assert!(outcome.stdout.contains(words), "{outcome:?}");
    }
}

#[test]
#[ignore = "needs NVIDIA's tools"]
fn tools_are_listed_with_their_versions() {
    let outcome = finish(
        command(&["doctor"])
            .env("PATH", "")
            .env("CUDA_HOME", tools::path("cuda")),
    );
    let ptxas = outcome
        .stdout
        .lines()
        .find(|line| line.starts_with("ptxas"))
        .unwrap();
    assert!(ptxas.contains(" 13.0."), "{outcome:?}");
}
