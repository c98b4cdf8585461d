//! `carry-chain emit`

use std::path::Path;
use std::process::Command;

use carry_chain_testkit::tools;

use crate::{Outcome, carry_chain, command, finish};

const SPEC: &str = "a - b over 4 limbs";

#[test]
fn ptx_has_the_name_and_target_asked_for() {
    let module = |more: &[&str]| {
        carry_chain_ptx::parse(&finish(command(&["emit", "ptx", SPEC]).args(more)).stdout).unwrap()
    };
    assert_eq!(module(&[]).target, ["sm_50"]);
    let chosen = module(&["--name", "sub128", "--arch", "sm_90"]);
    assert_eq!(chosen.target, ["sm_90"]);
    assert_eq!(chosen.function("sub128").unwrap().parameters.len(), 4);
}

#[test]
fn a_refusal_prints_no_code_and_keeps_the_old_file() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("old");
    std::fs::write(&file, "old").unwrap();
    for (arguments, words) in [
        (&["ptx", SPEC, "--name", "x(); evil"][..], "ASCII letters"),
        (&["ptx", SPEC, "--arch", "90"], "as in sm_90"),
        (&["ptx", SPEC, "--arch", "sm_75,sm_90"], "one target"),
        (&["ptx", "a - b"], "over"),
        (&["cubin", SPEC], "needs targets and a file"),
    ] {
        let outcome = finish(
            command(&["emit"])
                .args(arguments)
                .arg("--output")
                .arg(&file),
        );
        assert!(
            outcome.status == 2 && outcome.stdout.is_empty() && outcome.stderr.contains(words),
            "{outcome:?}"
        );
        assert_eq!(std::fs::read(&file).unwrap(), b"old");
    }
    assert_eq!(
        finish(command(&["emit", "ptx", SPEC, "-o", "old"]).current_dir(folder.path())).status,
        0
    );
    assert_eq!(
        std::fs::read_to_string(&file).unwrap(),
        carry_chain(&["emit", "ptx", SPEC]).stdout
    );
}

fn build(folder: &Path, form: &str, targets: &str) -> Outcome {
    let mut emit = command(&[
        "emit",
        form,
        SPEC,
        "--arch",
        targets,
        "--output",
        &format!("sub.{form}"),
    ]);
    finish(
        emit.current_dir(folder)
            .env("PATH", "")
            .env("CUDA_HOME", tools::path("cuda")),
    )
}

#[test]
#[ignore = "needs NVIDIA's tools"]
fn tools_build_machine_code_for_each_target() {
    let folder = tempfile::tempdir().unwrap();
    for form in ["cubin", "fatbin"] {
        assert_eq!(build(folder.path(), form, "sm_75,sm_120").stderr, "");
    }
    let dump = |option, file| {
        tools::run(
            Command::new(tools::path("cuda/bin/cuobjdump"))
                .arg(option)
                .arg(folder.path().join(file)),
        )
        .0
    };
    let images = dump("--list-elf", "sub.fatbin");
    assert!(
        images.contains("sm_75") && images.contains("sm_120"),
        "{images}"
    );
    assert_eq!(
        dump("--list-ptx", "sub.fatbin"),
        "",
        "there is nothing to JIT"
    );
    assert!(dump("--list-elf", "sub.sm_120.cubin").contains("sm_120"));

    for file in ["sub.fatbin", "sub.sm_75.cubin"] {
        let other = finish(
            command(&["run", "-a over 1 limb", "a=1", "--ptx", file]).current_dir(folder.path()),
        );
        assert!(
            other
                .stderr
                .contains(&format!("built for another spec: {SPEC}")),
            "{other:?}"
        );
    }
    let refused = build(folder.path(), "cubin", "sm_90,sm_999");
    assert!(
        refused.status == 2 && refused.stderr.contains("ptxas failed"),
        "{refused:?}"
    );
    assert!(!folder.path().join("sub.sm_90.cubin").exists());
}
