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

#[test]
fn targets_may_have_a_suffix() {
    for target in ["sm_88", "sm_90a", "sm_101", "sm_120f"] {
        let ptx = carry_chain(&["emit", "ptx", SPEC, "--arch", target]).stdout;
        assert!(ptx.contains(&format!(".target {target}\n")), "{ptx}");
    }
    assert!(
        carry_chain(&["emit", "ptx", SPEC, "--arch", "sm_75a"])
            .stderr
            .contains("not a known target")
    );
}

#[test]
fn a_launcher_is_planned_for_a_count_of_rows() {
    let spec = "a * a mod m over 64 limbs";
    let schedule = |more: &[&str]| {
        let module = finish(command(&["emit", "ptx", spec, "--launcher"]).args(more)).stdout;
        module
            .lines()
            .find(|line| line.contains("schedule: "))
            .map(str::to_owned)
    };
    assert_eq!(schedule(&[]), schedule(&["--plan-for", "1_000_000_000"]));
    assert!(schedule(&["--plan-for", "256"]).is_some_and(|small| Some(small) != schedule(&[])));
    assert_eq!(schedule(&["--plan-for", "0"]), None);
    let ir = |rows| finish(&mut command(&["emit", "ir", spec, "--plan-for", rows])).stdout;
    assert!(!ir("1").is_empty() && ir("1") != ir("1000000"));
    assert_eq!(
        finish(&mut command(&["emit", "ptx", spec, "--plan-for", "1"])).status,
        2
    );
    for rows in ["1", "1000000"] {
        let outcome = finish(&mut command(&[
            "run",
            spec,
            "a=5",
            "m=7",
            "--plan-for",
            rows,
        ]));
        assert_eq!(outcome.stdout, "0x4\n");
    }
}

#[test]
fn a_launchers_module_has_its_layout() {
    let emit = |more: &[&str]| finish(command(&["emit", "ptx", "a - b over 64 limbs"]).args(more));
    let [plain, launcher, shared] =
        [&[][..], &["--launcher"], &["--launcher", "--shared", "b"]].map(|more| emit(more).stdout);
    let has_schedule = |module: &str| module.contains("// schedule: ");
    assert!(!has_schedule(&plain) && has_schedule(&launcher) && has_schedule(&shared));
    assert_ne!(launcher, shared);
    assert!(
        emit(&["--launcher", "--shared", "c"])
            .stderr
            .contains("`c` is not an operand")
    );
    assert_eq!(emit(&["--shared", "b"]).status, 2);
}

#[test]
#[cfg(unix)]
fn a_file_behind_a_link_is_replaced_whole_or_not_at_all() {
    let folder = tempfile::tempdir().unwrap();
    let at = |name: &str| folder.path().join(name);
    std::fs::create_dir(at("links")).unwrap();
    std::fs::write(at("old"), "old").unwrap();
    for (link, target) in [
        ("links/a", "b"),
        ("links/b", "../old"),
        ("dangling", "new"),
        ("circle", "circle"),
    ] {
        std::os::unix::fs::symlink(target, at(link)).unwrap();
    }
    let emit = |limit: &str, path: &str| {
        let script =
            format!("trap '' XFSZ; ulimit -f {limit}; exec \"$0\" emit ptx '{SPEC}' -o {path}");
        finish(
            Command::new("sh")
                .args(["-c", &script, env!("CARGO_BIN_EXE_carry-chain")])
                .current_dir(&folder),
        )
    };
    assert_eq!(emit("1", "links/a").status, 2);
    assert_eq!(std::fs::read(at("old")).unwrap(), b"old");
    assert!(emit("unlimited", "circle").stderr.contains("circle"));

    let ptx = emit("unlimited", "/dev/stdout").stdout;
    for (link, file) in [("links/a", "old"), ("dangling", "new")] {
        assert_eq!(emit("unlimited", link).status, 0);
        assert!(at(link).is_symlink() && ptx.contains(".entry"));
        assert_eq!(std::fs::read_to_string(at(file)).unwrap(), ptx);
    }
}

#[test]
fn a_kernel_that_never_ends_is_stopped_with_its_line() {
    let ptx = ".version 4.0\n.target sm_50\n.address_size 64
        .entry k(.param .u64 d, .param .u64 a, .param .u64 count) { .reg .u32 i; .reg .pred p; mov.u32 i, 1;
        again: add.u32 i, i, 2; setp.ne.u32 p, i, 0; @p bra again;
        ret; }";
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, ptx).unwrap();
    let outcome = finish(
        command(&["run", "a over 1 limb", "a=1", "--device=emulator", "--ptx"]).arg(file.path()),
    );
    assert!(
        outcome.status == 2 && outcome.stderr.contains("line 5"),
        "{outcome:?}"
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
