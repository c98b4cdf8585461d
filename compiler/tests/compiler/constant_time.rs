//! `constant_time` changes no result. The prover's tests check that its PTX keeps the promise.

use crate::oracle::{check, parse};
use carry_chain_compiler::lower;
use carry_chain_testkit::Random;

#[test]
fn secret_powers_inverses_and_shifts_are_right() {
    let random = &mut Random::new(50);
    for text in [
        "a.pow(e) mod m over 3 limbs, montgomery",
        "(a.pow(e), a.pow(k), a.pow(e & 1)) mod m over 2 limbs, e: 5, k: u32",
        "(a.pow(e) * b).pow(f) mod bn254::Fr over 8 limbs, montgomery, e: 2, f: public 1",
        "(a.inv(), a.is_square()) mod m over 3 limbs",
        "(a / b, a % b) over 120 limbs, b: 110",
    ] {
        check(&format!("{text}, constant_time"), 32, random);
    }
}

#[test]
fn a_loop_count_may_depend_only_on_public_operands() {
    let direct = "{ let mut x = a; for _ in 0..n { x = x * x; } x }";
    // The count is public in the first pass of the outer loop, and secret from the second.
    let later = "{ let mut x = a; let mut k = 1; \
                 for _ in 0..2 { for _ in 0..k & 3 { x = x * x; } k = k + n; } x }";
    for (formula, token) in [(direct, "n"), (later, "&")] {
        let text = format!("{formula} over 2 limbs, constant_time, n: u32");
        let error = lower(&parse(&text)).expect_err(&text);
        assert_eq!(&text[error.span.start..error.span.end], token);
        assert!(error.message.contains("a loop's count"), "{error}");
        let public = text.replace("n: u32", "n: public u32");
        assert!(lower(&parse(&public)).is_ok(), "{public}");
    }
}
