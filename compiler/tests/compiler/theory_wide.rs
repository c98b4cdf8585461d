//! The widths at which products, divisions and moduli become loops.

use crate::oracle::{check, parse, ptx};
use crate::theory::{check_on, of_bits, power_of_two};
use crate::theory_moduli::check_moduli;
use carry_chain_compiler::lower;
use carry_chain_testkit::Random;
use carry_chain_testkit::tools::{TARGETS, assemble};
use num_bigint::BigUint;

#[test]
fn wide_products() {
    let random = &mut Random::new(60);
    for text in [
        "a * b over 74 limbs, a: 37, b: 37",
        "a * a over 82 limbs, a: 41",
        "a * a over 96 limbs, a: 48",
        "(a * a, a * b) over 70 limbs",
        "a * b - c * c over 300 limbs, b: 5, c: 77",
        "(a * b) >> 2048 over 64 limbs",
        "(a - b) * c over 200 limbs, a: 50, b: 50, c: 50, carry_out",
        "a * b over 64 limbs, flag_free",
        "a * b over 64 limbs, split 3",
        "(a * b + c, a * a) over 1024 limbs",
    ] {
        check(text, 32, random);
    }
}

#[test]
fn wide_constants() {
    let random = &mut Random::new(61);
    for limbs in [33, 64] {
        let constant = of_bits(random, 32 * limbs - 5);
        let odd = &constant | BigUint::from(1u32);
        let residues =
            "(a * b - 3, a * a, a.inv(), a.pow(65537), residue(e * e), a.to_montgomery())";
        for text in [
            format!("(a / {constant}, a % {constant}, a * {constant}) over 100 limbs"),
            format!("{residues} mod {constant} * 2 over {limbs} limbs"),
            format!("{residues} mod {odd} over {} limbs, montgomery", limbs + 1),
        ] {
            check(&text, 32, random);
        }
    }
    check("(a / 1000000007, a % 10) over 1024 limbs", 32, random);
    check("a.sqrt() mod (1 << 1279) - 1 over 40 limbs", 8, random);
}

#[test]
fn wide_run_time_moduli() {
    let random = &mut Random::new(62);
    for limbs in [33, 48, 51, 128, 256] {
        for form in ["", ", montgomery"] {
            let text = format!("(a * b + b * b, a.pow(e & 0x107)) mod m over {limbs} limbs{form}");
            check_moduli(&text, 32, false, random);
        }
    }
    check_moduli("a.inv() mod m over 256 limbs", 32, false, random);
}

#[test]
fn wide_integers() {
    let random = &mut Random::new(63);
    check(
        "(a / b, a % b, a.isqrt(), a.gcd(b)) over 256 limbs",
        32,
        random,
    );
    let rows: Vec<_> = (1..32 * 100)
        .step_by(101)
        .map(|bits| vec![power_of_two(32 * 130) - 1u32, of_bits(random, bits)])
        .collect();
    check_on("(a / b, a % b) over 130 limbs, b: 100", &rows);
}

#[test]
fn wide_code_and_its_local_memory_stay_small() {
    for (text, most_lines, most_words) in [
        ("a.pow(e) mod m over 128 limbs", 40_000, 6_500),
        ("a.pow(e) mod m over 128 limbs, montgomery", 25_000, 6_000),
        ("a * b over 1024 limbs", 10_000, 3_100),
    ] {
        let code = ptx(text);
        let length = |line: &str| {
            line.split(['[', ']'])
                .nth(1)
                .unwrap()
                .parse::<usize>()
                .unwrap()
        };
        let arrays = code
            .lines()
            .filter(|line| line.trim().starts_with(".local"));
        let (lines, words) = (code.lines().count(), arrays.map(length).sum::<usize>());
        assert!(
            lines <= most_lines && words <= most_words,
            "{text}: {lines}, {words}"
        );
    }
}

#[test]
fn widths_past_the_limits_are_refused() {
    for (text, message) in [
        (
            "a.pow(e) mod m over 257 limbs",
            "`.pow()` takes a modulus of up to 8192 bits, not 8224",
        ),
        (
            "a.inv() mod m over 257 limbs",
            "`.inv()` takes a modulus of up to 8192 bits",
        ),
        (
            "a.gcd(b) over 513 limbs",
            "`.gcd()` takes values of up to 16384 bits",
        ),
        (
            "a.isqrt() over 513 limbs",
            "`.isqrt()` takes a value of up to 16384 bits",
        ),
        (
            "a % b over 513 limbs",
            "a run-time divisor of up to 16384 bits",
        ),
        (
            "a.sqrt() mod (3 << 2208) + 1 over 70 limbs",
            "factors of two, and it has 2208",
        ),
    ] {
        let error = lower(&parse(text)).expect_err(text);
        assert!(error.message.contains(message), "{text}: {error}");
    }
}

#[test]
#[ignore = "needs NVIDIA's tools"]
fn tools_number_theory_assembles_for_every_target() {
    for text in [
        "(a / b, a.gcd(b), a.isqrt(), a.count_ones()) over 3 limbs",
        "(a.pow(e), a.inv()) mod m over 3 limbs",
        "a.sqrt() mod 0xffffffff00000001 over 2 limbs",
        "a * b mod m over 36 limbs, montgomery",
    ] {
        for target in TARGETS {
            assemble(&ptx(text), target);
        }
    }
}
