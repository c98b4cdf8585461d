//! `prove`: its three outcomes, and its bad input.

use crate::{Outcome, carry_chain};

const REDUCE: &str = "residue(a) mod secp256k1::Fq over 8 limbs, a: 16";

fn example(name: &str) -> String {
    format!(
        "{}/../examples/secp256k1-proof/{name}.ptx",
        env!("CARGO_MANIFEST_DIR")
    )
}

fn assert_says(outcome: &Outcome, status: i32, part: &str) {
    let text = if status == 2 {
        &outcome.stderr
    } else {
        &outcome.stdout
    };
    assert!(
        outcome.status == status && text.contains(part),
        "{outcome:?}"
    );
}

#[test]
fn generated_and_hand_written_code_is_proved() {
    let multiply = "a * b mod bn254::Fq over 8 limbs, montgomery";
    assert_says(&carry_chain(&["prove", multiply]), 0, "proved: a * b");
    assert_says(
        &carry_chain(&["prove", REDUCE, "--ptx", &example("repaired")]),
        0,
        "proved",
    );
}

#[test]
fn a_counterexample_can_be_run_again() {
    let faulty = example("faulty");
    let outcome = carry_chain(&["prove", REDUCE, "--ptx", &faulty]);
    assert_says(&outcome, 1, "wrong");
    let field = |name| {
        outcome
            .stdout
            .lines()
            .find_map(|line| line.trim().strip_prefix(name))
            .unwrap()
            .trim()
    };
    let run = ["run", REDUCE, field("input:"), "--device", "emulator"];
    assert_eq!(carry_chain(&run).stdout.trim(), field("expected:"));
    assert_eq!(
        carry_chain(&[&run[..], &["--ptx", &faulty]].concat())
            .stdout
            .trim(),
        field("emulator:")
    );
    assert_ne!(field("expected:"), field("emulator:"));
}

#[test]
fn an_open_proof_names_its_line() {
    let outcome = carry_chain(&["prove", "a.pow(e) mod bn254::Fr over 8 limbs"]);
    assert_says(&outcome, 3, "a run-time exponent are not covered; test it");
    assert_says(&outcome, 3, "of the output of `emit ptx`: ");
}

#[test]
fn ptx_saved_on_windows_is_read() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let text = format!(
        "\u{feff}{}",
        std::fs::read_to_string(example("repaired"))
            .unwrap()
            .replace('\n', "\r\n")
    );
    for bytes in [
        text.clone().into_bytes(),
        text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
    ] {
        std::fs::write(&file, bytes).unwrap();
        assert_says(
            &carry_chain(&["prove", REDUCE, "--ptx", file.path().to_str().unwrap()]),
            0,
            "proved",
        );
    }
}

#[test]
fn bad_input_exits_2() {
    let repaired = example("repaired");
    assert_says(
        &carry_chain(&["prove", "a + b over 8 limbs", "--ptx", &repaired]),
        2,
        "4 parameters",
    );
    assert_says(
        &carry_chain(&["prove", REDUCE, "--ptx", "no.ptx"]),
        2,
        "no.ptx",
    );
    assert_says(
        &carry_chain(&["prove", "a + b over N limbs"]),
        2,
        "a number here",
    );
}
