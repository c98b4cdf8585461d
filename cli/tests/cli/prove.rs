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
fn a_function_is_proved_with_a_note_on_mixed_families() {
    let function = ".version 7.0\n.target sm_75\n.address_size 64
        .visible .func _Z4lessRbjj(.param .b64 out, .param .b32 a, .param .b32 b) {
            .reg .u32 %a, %b;
            .reg .u64 %out;
            ld.param.u64 %out, [out];
            ld.param.u32 %a, [a];
            ld.param.u32 %b, [b];
            sub.cc.u32 %a, %a, %b;
            addc.u32 %a, 0, 0;
            st.u8 [%out], %a;
            ret;
        }";
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, function).unwrap();
    let prove = |formula: &str, name| {
        let spec = format!("{formula} over 1 limb, a: u32, b: u32");
        carry_chain(&[
            "prove",
            &spec,
            "--ptx",
            file.path().to_str().unwrap(),
            "--function",
            name,
        ])
    };
    assert_says(
        &prove("a >= b", "less"),
        0,
        "note: line 11 mixes the carry flag's families",
    );
    assert_says(
        &prove("a < b", "less"),
        1,
        "note: line 11 mixes the carry flag's families",
    );
    assert_says(&prove("a < b", "more"), 2, "no function `more`");
}

#[test]
fn constant_time_is_reported_beside_the_results() {
    let power = "a.pow(e) mod 0xfffffffb over 1 limb, constant_time";
    assert_says(
        &carry_chain(&["prove", power]),
        3,
        "constant time: no secret reaches",
    );

    let sum = "a + b over 1 limb, constant_time";
    let ptx = carry_chain(&["emit", "ptx", sum]).stdout;
    let branch = "{ .reg .pred p; setp.eq.u32 p, %b_0, 0; @p bra same; same: }\nst.global";
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, ptx.replace("st.global", branch)).unwrap();
    let outcome = carry_chain(&["prove", sum, "--ptx", file.path().to_str().unwrap()]);
    assert_says(&outcome, 1, "not constant time: `b` reaches this branch");
    assert_says(&outcome, 1, "the results are right");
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
    assert_says(
        &carry_chain(&["prove", "sum(a) over 2 limbs"]),
        2,
        "prove the formula of a row",
    );
}

#[test]
fn the_time_limit_ends_a_step_that_does_not_watch_the_clock() {
    // Standard input stays open, so the PTX never comes.
    let mut prove = crate::command(&["prove", "-a over 1 limb", "--ptx", "-", "--time-limit", "1"]);
    let (reader, _writer) = std::io::pipe().unwrap();
    assert_says(
        &crate::finish(prove.stdin(reader)),
        3,
        "time limit was reached",
    );
}
