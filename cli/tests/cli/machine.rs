//! `prove --arch` and `prove --cubin`.

use std::path::Path;

use carry_chain_testkit::tools;

use crate::{Outcome, carry_chain, command, finish};

const NEGATION: &str = "((-a) << 1) + b over 2 limbs";

fn with_tools(arguments: &[&str]) -> Outcome {
    finish(command(arguments).env("PATH", tools::path("cuda/bin")))
}

#[track_caller]
fn assert_says(outcome: &Outcome, status: i32, parts: &[&str]) {
    let text = if status == 2 {
        &outcome.stderr
    } else {
        &outcome.stdout
    };
    let has_all = parts.iter().all(|part| text.contains(part));
    assert!(outcome.status == status && has_all, "{outcome:?}");
}

fn path(folder: &Path, name: &str) -> String {
    folder.join(name).to_str().unwrap().to_owned()
}

/// A device function, and what nvdisasm prints of it, with `sum` as its one sum.
fn prove_listing(sum: &str) -> Outcome {
    let folder = tempfile::tempdir().unwrap();
    let (ptx, listing) = (
        path(folder.path(), "add.ptx"),
        path(folder.path(), "add.sass"),
    );
    let function = ".version 7.0\n.target sm_75\n.address_size 64
        .visible .func add(.param .b64 out, .param .b32 a, .param .b32 b) {
            .reg .u32 %a, %b;
            .reg .u64 %out;
            ld.param.u64 %out, [out];
            ld.param.u32 %a, [a];
            ld.param.u32 %b, [b];
            add.u32 %a, %a, %b;
            st.u32 [%out], %a;
            ret;
        }";
    let code = format!(
        ".target sm_75\r\n.section .text.add,\"ax\",@progbits\r
        /*0000*/ {sum} ;\r
        /*0010*/ ST.E.SYS [R4], R7 ;\r
        /*0020*/ RET.ABS.NODEC R20 0x0 ;\r\n"
    );
    std::fs::write(&ptx, function).unwrap();
    std::fs::write(&listing, code).unwrap();
    let spec = "a + b over 1 limb, a: u32, b: u32";
    let arguments = [
        "prove",
        spec,
        "--ptx",
        &ptx,
        "--function",
        "add",
        "--cubin",
        &listing,
    ];
    finish(command(&arguments).env("PATH", ""))
}

#[test]
fn a_listing_needs_no_tool_and_has_each_outcome() {
    let same = prove_listing("IMAD.IADD R7, R6, 0x1, R7");
    assert_says(&same, 0, &["proved: a + b", "for sm_75 computes the same"]);
    let differs = prove_listing("IADD3 R7, -R6, R7, RZ");
    assert_says(
        &differs,
        1,
        &["wrong: a + b", "input:    a=", "0000  IADD3 R7, -R6"],
    );
    let unknown = prove_listing("FADD R7, R6, R7");
    assert_says(
        &unknown,
        3,
        &["undecided: a + b", "of the PTX are right", "0000  FADD"],
    );
}

#[test]
fn bad_input_exits_2() {
    let prove = |options: &[&str]| carry_chain(&[&["prove", NEGATION], options].concat());
    assert_says(&prove(&["--arch", "sm_61"]), 2, &["from sm_75 on"]);
    assert_says(&prove(&["--cubin", "no.cubin"]), 2, &["no.cubin"]);
    assert_says(
        &prove(&["--cubin", "Cargo.toml"]),
        2,
        &["Cargo.toml: there is no SASS"],
    );
    assert_says(
        &prove(&["--cubin", "x", "--arch", "sm_90"]),
        2,
        &["cannot be used with"],
    );
}

#[test]
#[ignore = "needs NVIDIA's tools"]
fn tools_a_fault_of_ptxas_is_wrong_with_an_input_that_can_be_run() {
    let cured = with_tools(&["prove", NEGATION, "--arch", "sm_75,sm_120"]);
    assert_says(
        &cured,
        0,
        &["sm_75 computes the same", "sm_120 computes the same"],
    );

    let folder = tempfile::tempdir().unwrap();
    let file = path(folder.path(), "unsigned.ptx");
    let ptx = carry_chain(&["emit", "ptx", NEGATION]).stdout;
    std::fs::write(&file, ptx.replace("sub.cc.s32", "sub.cc.u32")).unwrap();
    let outcome = with_tools(&["prove", NEGATION, "--ptx", &file, "--arch", "sm_90"]);
    assert_says(
        &outcome,
        1,
        &["of the PTX are right", "sm_90 differs", "LEA"],
    );

    let field = |name| {
        let mut lines = outcome.stdout.lines();
        lines
            .find_map(|line| line.trim().strip_prefix(name))
            .unwrap()
            .trim()
    };
    let mut run = vec!["run", NEGATION, "--device", "emulator"];
    run.extend(field("input:").split(' '));
    assert_eq!(carry_chain(&run).stdout.trim(), field("expected:"));
    assert_ne!(field("expected:"), field("machine:"));
}

#[test]
#[ignore = "needs NVIDIA's tools"]
fn tools_each_target_of_a_fat_binary_is_judged() {
    let folder = tempfile::tempdir().unwrap();
    let file = path(folder.path(), "sum.fatbin");
    let sum = "a + b over 3 limbs";
    let arguments = [
        "emit",
        "fatbin",
        sum,
        "--name",
        "sum",
        "--arch",
        "sm_80,sm_100",
        "-o",
        &file,
    ];
    assert_says(&with_tools(&arguments), 0, &[]);
    let own = with_tools(&["prove", sum, "--cubin", &file]);
    assert_says(
        &own,
        0,
        &["sm_80 computes the same", "sm_100 computes the same"],
    );
    let other = with_tools(&["prove", "a - b over 3 limbs", "--cubin", &file]);
    assert_says(&other, 1, &["sm_80 differs", "sm_100 differs"]);
}
