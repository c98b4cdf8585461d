//! Command lines written against each release, and what scripts read from them. They work in every
//! later version, so what is here is added to, and changed only with a step in CHANGELOG.md.
//!
//! This file is of version 0.1.0, and `second` of commit 7629183.

mod second;

use carry_chain_testkit::tools;
use tempfile::TempDir;

use crate::{Outcome, command, finish};

/// A folder of the user's, with NVIDIA's tools at hand if they are installed.
struct Folder(TempDir);

impl Folder {
    fn with(files: &[(&str, &str)]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        for (name, text) in files {
            std::fs::write(folder.path().join(name), text).unwrap();
        }
        Self(folder)
    }

    /// `line` is the arguments, in which `SPEC` stands for `spec`.
    fn run(&self, line: &str, spec: &str) -> Outcome {
        let words = line.split(' ');
        let arguments = Vec::from_iter(words.map(|word| if word == "SPEC" { spec } else { word }));
        let toolkit = concat!(env!("CARGO_MANIFEST_DIR"), "/../.tools/cuda");
        let mut command = command(&arguments);
        command
            .env("CUDA_HOME", toolkit)
            .env("CUDA_VISIBLE_DEVICES", "");
        finish(command.current_dir(&self.0))
    }

    /// The standard output of a command that must end with `status`.
    #[track_caller]
    fn output(&self, status: i32, line: &str, spec: &str) -> String {
        let outcome = self.run(line, spec);
        assert_eq!(outcome.status, status, "{line} with {spec}: {outcome:?}");
        outcome.stdout
    }
}

#[track_caller]
fn assert_has(text: &str, part: &str) {
    let squeeze = |text: &str| text.replace(char::is_whitespace, "").replace(",)", ")");
    assert!(
        squeeze(text).contains(&squeeze(part)),
        "no `{part}` in:\n{text}"
    );
}

#[test]
fn run_prints_rows_of_hex() {
    let folder = Folder::with(&[("rows.csv", "Title\nnote;B;a\nx;0x10;1_000\n\ny;7;3\n")]);
    let spec = "a - b over 2 limbs, carry_out";
    folder.output(
        0,
        "emit ptx SPEC -o sum.ptx",
        "a + b over 2 limbs, carry_out",
    );
    for (status, line, spec, printed) in [
        (0, "run SPEC a=3 b=5", spec, "0xfffffffffffffffe,true\n"),
        (
            0,
            "run SPEC --input rows.csv --device emulator",
            spec,
            "0x3d8,false\n0xfffffffffffffffc,true\n",
        ),
        (
            0,
            "run SPEC a=3 b=5 --device auto --ptx sum.ptx",
            spec,
            "0x8,false\n",
        ),
        (
            0,
            "run SPEC a=0x2 c=true",
            "(-a + c, a.bit_len()) over 1 u64 limb, c: bool",
            "0xffffffffffffffff,0x2\n",
        ),
        (
            0,
            "run SPEC a=3",
            "-a mod babybear::Fp over 1 limb",
            "0x77fffffe\n",
        ),
        (
            0,
            "run SPEC a=3 goldilocks=7",
            "a * a mod goldilocks over 1 limb",
            "0x2\n",
        ),
        (
            2,
            "run SPEC --input rows.csv",
            "a + b mod 999 over 1 limb",
            "",
        ),
        (2, "run SPEC a=-3 b=5", spec, ""),
        (2, "run SPEC a=3 b=5 --device cuda:4096", spec, ""),
    ] {
        assert_eq!(
            folder.output(status, line, spec),
            printed,
            "{line} with {spec}"
        );
    }
}

#[test]
fn emit_prints_these_signatures() {
    let folder = Folder::with(&[]);
    let mixed = "(b + k + c, a < b, a.bit_len()) over 2 u64 limbs, a: 1, k: u32, c: bool";
    for (spec, signature) in [
        (
            "a - b over 4 limbs",
            "f(a: [u32; 4], b: [u32; 4]) -> [u32; 4] {",
        ),
        (
            mixed,
            "f(b: [u64; 2], k: u32, c: bool, a: [u64; 1]) -> ([u64; 2], bool, u32) {",
        ),
        (
            "a - b over N limbs, b: M, carry_out",
            "f<const N: usize, const M: usize>(a: [u32; N], b: [u32; M]) -> ([u32; N], bool) {",
        ),
        (
            "prepare m over 2 limbs",
            "f(m: [u32; 2]) -> ([[u32; 2]; 4], [u32; 2]) {",
        ),
        (
            "x * x mod p over 2 limbs, p: prepared, montgomery",
            "f(x: [u32; 2], p: ([[u32; 2]; 4], [u32; 2])) -> [u32; 2] {",
        ),
    ] {
        let code = folder.output(0, "emit rust SPEC --name f", spec);
        assert_has(&code, &format!("pub fn {signature}"));
    }

    assert_has(
        &folder.output(0, "emit rust SPEC", mixed),
        "pub fn carry_chain(",
    );
    assert_has(
        &folder.output(0, "emit cuda SPEC", mixed),
        "void carry_chain(",
    );
    for (line, target) in [
        ("emit ptx SPEC", "sm_50"),
        ("emit ptx SPEC --arch sm_90", "sm_90"),
    ] {
        let module = carry_chain_ptx::parse(&folder.output(0, line, mixed)).unwrap();
        let parameters = &module.function("carry_chain").unwrap().parameters;
        let names = [
            "out0", "out1", "out2", "in_b", "in_k", "in_c", "in_a", "count",
        ];
        assert_eq!(module.target, [target]);
        assert_eq!(
            Vec::from_iter(parameters.iter().map(|it| (it.name.clone(), it.size()))),
            names.map(|name| (format!("carry_chain_{name}"), Some(8)))
        );
    }
}

/// The C++ functions are templates, so what they promise is the calls that compile.
const CALLER: &str = r#"
#include <array>
#include <cstdint>
#include "mixed.cuh"
#include "generic.cuh"
#include "prepare.cuh"
#include "square.cuh"

int main() {
    const std::uint64_t b[2] = {~0ull, 0};
    const std::array<std::uint64_t, 1> a = {5};
    std::uint64_t sum[2];
    bool is_less, borrow, negative;
    unsigned bits, d[3], x[2] = {7, 0}, m[2] = {10, 0}, prepared[10], one[1] = {1}, e[2];
    mixed(sum, is_less, bits, b, 2u, true, a);
    generic<2, 1>(&d[1], borrow, x + 0, one);
    prepare(prepared, m);
    square(x, x, prepared);
    carry_chain!< e, negative = m - k
        over 2 limbs, k: u32 = 11, carry_out >;
    static_assert(__LINE__ == 21, "every line keeps its number");
    return !(sum[0] == 2 && sum[1] == 1 && is_less && bits == 3 && d[1] == 6 && d[2] == 0
        && !borrow && x[0] == 9 && e[1] == ~0u && negative);
}
"#;

#[test]
#[ignore = "needs g++"]
fn tools_cuda_functions_and_statements_take_these_calls() {
    let folder = Folder::with(&[("caller.cu", CALLER)]);
    for (name, spec) in [
        (
            "mixed",
            "(b + k + c, a < b, a.bit_len()) over 2 u64 limbs, a: 1, k: u32, c: bool",
        ),
        ("generic", "a - b over N limbs, b: M, carry_out"),
        ("prepare", "prepare m over 2 limbs"),
        ("square", "x * x mod p over 2 limbs, p: prepared"),
    ] {
        folder.output(
            0,
            &format!("emit cuda SPEC --name {name} --output {name}.cuh"),
            spec,
        );
    }
    let expanded = folder.output(0, "expand caller.cu", "");
    std::fs::write(folder.0.path().join("caller.cpp"), expanded).unwrap();
    let mut shell = std::process::Command::new("sh");
    tools::run(
        shell
            .args(["-c", "g++ caller.cpp && ./a.out"])
            .current_dir(&folder.0),
    );
}

#[test]
fn prove_starts_with_its_verdict() {
    let (folder, spec) = (Folder::with(&[]), "a+b over 2 limbs");
    let proved = folder.output(0, "prove SPEC --time-limit 100", spec);
    assert!(
        proved.starts_with("proved: a + b over 2 limbs\n"),
        "{proved}"
    );
    folder.output(0, "emit ptx SPEC --output other.ptx", "a - b over 2 limbs");
    let wrong = folder.output(1, "prove SPEC --ptx other.ptx", spec);
    for part in [
        "wrong: a + b over 2 limbs\n  input:    a=0x",
        "\n  expected: 0x",
        "\n  emulator: 0x",
    ] {
        assert!(wrong.contains(part), "{wrong}");
    }
    folder.output(2, "prove SPEC --ptx absent.ptx", spec);
}

#[test]
fn lint_has_its_formats() {
    let source =
        "__global__ void k(unsigned* x) {\n    asm(\"addc.u32 %0, %0, 0;\" : \"+r\"(x[0]));\n}\n";
    let allowed = source.replace("    asm", "// carry-chain: allow(no-producer)\nasm");
    let folder = Folder::with(&[("x.cu", source), ("allowed.cu", &allowed)]);
    let text = folder.output(1, "lint x.cu --format text", "");
    assert!(
        text.starts_with("error[no-producer]: ") && text.contains("x.cu:2:10"),
        "{text}"
    );
    let json = folder.output(1, "lint . --format json", "");
    let json: serde_json::Value = serde_json::from_str(&json).unwrap();
    assert_eq!(
        serde_json::json!([
            json["file"].is_string(),
            json["line"],
            json["level"],
            json["rule"],
            json["message"].is_string()
        ]),
        serde_json::json!([true, 2, "error", "no-producer", true])
    );
    assert_eq!(folder.output(0, "lint allowed.cu --deny warnings", ""), "");
}

#[test]
fn doctor_and_the_version() {
    let folder = Folder::with(&[]);
    assert!(
        folder
            .output(0, "--version", "")
            .starts_with("carry-chain 0.")
    );
    let report = folder.output(0, "doctor", "");
    assert_has(
        &report,
        "run-time one constant constants generated split 1 flag_free",
    );
    assert_has(&report, "answers were right.");
}

#[test]
#[ignore = "needs NVIDIA's tools"]
fn tools_machine_code_has_its_file_names_and_summary() {
    let (folder, spec) = (Folder::with(&[]), "a - b over 2 limbs");
    folder.output(
        0,
        "emit cubin SPEC --arch sm_80,sm_90 --output k.cubin",
        spec,
    );
    folder.output(
        0,
        "emit fatbin SPEC --arch sm_90 --name k -o k.fatbin",
        spec,
    );
    for line in [
        "sass SPEC --arch sm_80",
        "sass --file k.sm_80.cubin",
        "sass --file k.fatbin",
    ] {
        let report = folder.output(0, line, spec);
        for part in [
            "\nSummary\n  instructions: ",
            "  wide multiplies: ",
            "  carry chains: ",
            "  unfused products: ",
        ] {
            assert!(report.contains(part), "{line}: {report}");
        }
    }
}
