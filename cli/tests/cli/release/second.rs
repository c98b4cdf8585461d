//! What the release of commit 7629183 added to the command line and to C++.

use std::process::Command;

use carry_chain_testkit::tools;

use super::{Folder, assert_has};

#[test]
fn run_takes_signs_arrays_and_files() {
    let folder = Folder::with(&[
        ("rows.csv", "s[1],s[0]\n(3),1 000\n-0x3,12.0\n"),
        ("sum.spec", "// A sum.\na + b // of two\nover 1 limb\n"),
    ]);
    let swap = "[s[1], s[0]] over 2 limbs, signed, s: [_; 2]";
    let complex = "a * i + k mod 103 over 1 limb, adjoin i.pow(2) = -1, k: base";
    for (line, spec, printed) in [
        ("run SPEC --input rows.csv", swap, "-0x3,0x3e8\n-0x3,0xc\n"),
        ("run SPEC s=[1,-2]", swap, "-0x2,0x1\n"),
        ("run SPEC a[0]=1 a[1]=2 k=5", complex, "0x3,0x1\n"),
        ("run SPEC a=-7 b=2", "a / b over i64", "-0x3\n"),
        ("run @sum.spec a=1 b=2", "", "0x3\n"),
    ] {
        assert_eq!(folder.output(0, line, spec), printed, "{line} with {spec}");
    }
}

#[test]
fn emit_prints_types_and_launchers() {
    let folder = Folder::with(&[]);
    for (spec, signature) in [
        ("a * b over i128, b: u64", "f(a: i128, b: u64) -> i128 {"),
        (
            "[s[0] * k] mod 7 over 1 limb, adjoin i.pow(2) = -1, s: [_; 3], k: base",
            "f(s: [[[u32; 1]; 2]; 3], k: [u32; 1]) -> [[[u32; 1]; 2]; 1] {",
        ),
    ] {
        let code = folder.output(0, "emit rust SPEC --name f", spec);
        assert_has(&code, &format!("pub fn {signature}"));
    }
    let line = "emit ptx SPEC --launcher --shared m --arch sm_90a";
    let launcher = folder.output(0, line, "a * b mod m over 40 limbs, montgomery");
    assert_has(&launcher, ".maxntid");
}

const RUST_CALLER: &str = r#"
include!("small.rs");

fn main() {
    let x = Small::cube(Small::from(2u32)) + Small::ONE;
    assert_eq!((x.to_string(), x.pow(2).to_limbs()), ("9".to_string(), [81]));
}
"#;

#[test]
fn a_type_that_is_emitted_as_rust_needs_no_crate() {
    let folder = Folder::with(&[("caller.rs", RUST_CALLER)]);
    let spec = "pub struct Small mod 103 over 1 limb, montgomery { fn cube(a) = a.pow(3); }";
    folder.output(0, "emit rust SPEC -o small.rs", spec);
    let script = "rustc --edition 2024 caller.rs && ./caller";
    tools::run(
        Command::new("sh")
            .args(["-c", script])
            .current_dir(&folder.0),
    );
}

#[test]
#[ignore = "needs g++"]
fn tools_cuda_types_have_these_members() {
    let folder = Folder::with(&[("types.cu", include_str!("types.cu"))]);
    folder.output(0, "emit cuda SPEC -o u96.cuh", "struct U96 over 3 limbs");
    let expanded = folder.output(0, "expand types.cu", "");
    std::fs::write(folder.0.path().join("types.cpp"), expanded).unwrap();
    let script = "g++ -std=c++11 types.cpp && ./a.out";
    tools::run(
        Command::new("sh")
            .args(["-c", script])
            .current_dir(&folder.0),
    );
}

#[test]
fn prove_takes_a_function_and_reports_on_constant_time() {
    let folder = Folder::with(&[]);
    let spec = "a * b mod 97 over 1 limb, constant_time";
    folder.output(0, "emit ptx SPEC --name product -o product.ptx", spec);
    let verdict = folder.output(0, "prove SPEC --ptx product.ptx --function product", spec);
    assert!(verdict.starts_with("proved: "), "{verdict}");
    assert_has(&verdict, "\n  constant time: ");
}

#[test]
fn lint_takes_includes_and_prints_sarif() {
    let headers = Folder::with(&[("add.h", "#define ADD \"addc.u32 %0, %0, 0;\"\n")]);
    let source =
        "#include <add.h>\n__global__ void k(unsigned* x) {\n    asm(ADD : \"+r\"(x[0]));\n}\n";
    let folder = Folder::with(&[("x.cu", source)]);
    let headers = headers.0.path().to_str().unwrap();
    for line in [
        "lint x.cu -I SPEC --format sarif",
        "lint . --include SPEC --format sarif",
    ] {
        let log = folder.output(1, line, headers);
        let log: serde_json::Value = serde_json::from_str(&log).unwrap();
        assert_eq!(log["version"], "2.1.0");
        assert_eq!(log["runs"][0]["results"][0]["ruleId"], "no-producer");
    }
}
