//! Specs that parse, but that interval arithmetic refuses.

use crate::oracle::{check, parse};
use carry_chain_compiler::{kernel, lower};
use carry_chain_testkit::Random;

#[test]
fn each_refusal_names_its_token_and_its_cause() {
    let cases = [
        ("(a - b) / 3 over 2 limbs", "-", "can be negative"),
        ("a >> (b - 1) over 2 limbs", "-", "can be negative"),
        ("(a - b).bit_len() over 2 limbs", "-", "can be negative"),
        (
            "a.pow(k) / 3 over 2 limbs",
            "pow",
            "run-time exponent has no bound",
        ),
        ("a.pow(k) over 2 limbs, carry_out", "pow", "`carry_out`"),
        ("a.pow(k - 1) over 2 limbs", "-", "can be negative"),
        ("a.pow(k) over 257 limbs", "pow", "up to 8192 bits"),
        ("(a << k) >> 1 over 2 limbs, k: u32", "<<", "run-time `<<`"),
        (
            "(a << k) + 1 < b over 2 limbs, k: u32",
            "<<",
            "run-time `<<`",
        ),
        (
            "a << k over 2 limbs, k: u32, carry_out",
            "<<",
            "`carry_out`",
        ),
        (
            "(a << 200000) < b over 2 limbs",
            "<<",
            "wider than 4096 limbs",
        ),
        (
            "(a << 99999999999) >> 99999999999 over 2 limbs",
            "<<",
            "wider than 4096 limbs",
        ),
        (
            "{ let mut x = a; for _ in 0..n { x = x + a; } x } over 2 limbs",
            "n",
            "below 2^32",
        ),
    ];
    for (text, token, cause) in cases {
        let error = lower(&parse(text)).expect_err(text);
        assert_eq!(&text[error.span.start..error.span.end], token, "{text}");
        assert!(error.message.contains(cause), "{text}: {error}");
    }
}

#[test]
fn inline_code_has_one_row() {
    for text in ["sum(a) over 2 limbs", "t[i] over 2 limbs, t: [_]"] {
        let error = lower(&parse(text)).expect_err(text);
        assert!(
            error.message.contains("needs a launcher"),
            "{text}: {error}"
        );
        assert!(kernel::plain(&parse(text), "k", None).is_err(), "{text}");
    }
}

#[test]
fn a_carry_that_a_variable_drops_is_refused() {
    for (formula, token) in [
        ("{ let mut x = a + b; x }", "x"),
        ("{ let mut x = a; for _ in 0..9 { x += b; } x }", "+="),
        ("{ let mut s = [a, b]; if a < b { s[0] *= b; } s[0] }", "*="),
        ("{ fn f(mut x, y) = { x -= y; x }; f(a, b) >> 1 }", "-="),
    ] {
        for width in ["2 limbs", "N limbs", "i128"] {
            let text = format!("{formula} over {width}, carry_out");
            let error = lower(&parse(&text)).expect_err(&text);
            assert_eq!(&text[error.span.start..error.span.end], token, "{text}");
            assert!(
                error.message.contains("can never be true"),
                "{text}: {error}"
            );
        }
    }
    let random = &mut Random::new(9);
    for formula in [
        "{ let mut x = a * b; x - b }",
        "{ let mut x = a; x >>= 1; x & b }",
    ] {
        check(&format!("{formula} over 2 limbs, carry_out"), 4, random);
    }
}

#[test]
fn many_wide_steps_are_refused() {
    let sums = "let x = x + a; ".repeat(5000);
    let text = format!("{{ let x = a << 260000; {sums} x }} over 1 limb");
    let error = lower(&parse(&text)).unwrap_err();
    assert!(
        error.message.contains("too many for their width"),
        "{error}"
    );
}

#[test]
fn a_huge_step_is_fine_if_little_of_it_is_needed() {
    let random = &mut Random::new(9);
    let squares = "let x = x * x; ".repeat(13);
    check(&format!("{{ {squares} x >> 7 }} over 2 limbs"), 4, random);
    check("(a << 300000) + b over 2 limbs", 4, random);
}
