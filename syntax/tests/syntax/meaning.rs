//! What specs evaluate to, against values worked out with Rust's own integers.

use carry_chain_syntax::{Spec, parse, render};
use carry_chain_testkit::{Random, formula, operands};
use num_bigint::BigUint;

pub fn spec(text: &str) -> Spec {
    parse(text).unwrap_or_else(|errors| panic!("{}", render(&errors, text, "spec")))
}

#[track_caller]
fn check(text: &str, operands: &[u128], results: &[u128]) {
    let big = |values: &[u128]| {
        values
            .iter()
            .map(|&value| BigUint::from(value))
            .collect::<Vec<_>>()
    };
    assert_eq!(spec(text).evaluate(&big(operands)), big(results), "{text}");
}

const MAX: u128 = u32::MAX as u128;

#[test]
fn integers_are_exact_and_then_wrapped() {
    check("a - b over 1 limb, carry_out", &[1, 2], &[MAX, 1]);
    check(
        "a + b + c over 1 limb, c: bool, carry_out",
        &[MAX, 0, 1],
        &[0, 1],
    );
    check("(a + b) >> 1 over 1 limb", &[MAX, MAX], &[MAX]);
    check("(a * b) >> 32 over 1 limb", &[MAX, MAX], &[MAX - 1]);
    check(
        "(a - b) >> 40 over 1 u64 limbs",
        &[0, 1],
        &[u64::MAX.into()],
    );
    check(
        "{ let d = a - b; if d < 0 { -d } else { d } } over 1 limb",
        &[3, 10],
        &[7],
    );
    check("(a / b, a % b) over 1 limb", &[7, 0], &[0, 7]);
    check(
        "(!a, !c, -c) over 1 limb, c: bool",
        &[1, 1],
        &[MAX - 1, 0, MAX],
    );
    check("(a << k, a >> k) over 1 limb, k: u32", &[5, MAX], &[0, 0]);
    check(
        "(a.bit_len(), a.count_ones(), a.trailing_zeros(), a.isqrt(), a.gcd(18)) over 1 limb",
        &[24],
        &[5, 2, 3, 4, 6],
    );
    check(
        "(a.bit_len(), a.trailing_zeros()) over 1 limb",
        &[0],
        &[0, 0],
    );
}

#[test]
fn precedence_is_rusts() {
    macro_rules! same {
        ($($expression:expr),*) => {$(
            #[allow(clippy::all, reason = "odd expressions are the point")]
            let want = ($expression) as i64;
            check(&format!("{} over 1 u64 limbs", stringify!($expression)), &[], &[(want as u64).into()]);
        )*};
    }
    same!(
        1 + 2 * 3 << 2 + 1,
        6 | 0x9 ^ 13 & 7,
        100 - 20 - 3,
        100 / 7 % 5 * 3,
        -5i64.max(2),
        !7 + 1,
        7 & 3 == 3
    );
    same!(
        1 < 2 || 3 < 4 && 5 > 6,
        3 <= 3,
        3 >= 4,
        3 != 4,
        -9 >> 1,
        (2 > 3) == (4 > 5),
        0b101 + 0o17 + 0xf_f
    );
}

#[test]
fn blocks_assign_and_repeat() {
    let fibonacci =
        "{ let (mut x, mut y) = (0, 1); for _ in 0..n { (x, y) = (y, x + y); } x } over 1 limb";
    check(fibonacci, &[10], &[55]);
    check(fibonacci, &[0], &[0]);
    check(fibonacci, &[50], &[12_586_269_025 & MAX]);
    check("{ let mut x = -a; x >> 1 } over 1 limb", &[1], &[MAX >> 1]);
    check(
        "{ let mut s = 0; let mut i = 0; for _ in 0..n { i += 1; for _ in 0..i { s += i } } s } over 1 limb",
        &[4],
        &[30],
    );
    let steps = "{ let mut x = a; let mut n = 0; for _ in 0..200 {
        if x == 1 {} else if x & 1 == 0 { x >>= 1; n += 1; } else { x = 3 * x + 1; n += 1; } } n } over 1 limb";
    check(steps, &[27], &[111]);
    check(
        "{ let mut x = a; if c { x += 1; } if !c { x *= 2; } -x + 20 } over 1 limb, c: bool",
        &[5, 0],
        &[10],
    );
    check(
        "{ let x = a; let y = { let x = x + 1; x * x }; y - x } over 1 limb",
        &[3],
        &[13],
    );
    check(
        "{ let mut x = a; for _ in 0..3 { let mut x = 0; x += 1; } x } over 1 limb",
        &[3],
        &[3],
    );
    check(
        "{ let t = if a < b { (a, (b, 1)) } else { (b, (a, 0)) }; (t.1.0, t.0) } over 1 limb",
        &[9, 4],
        &[9, 4],
    );
}

#[test]
fn residues() {
    check(
        "(a * b - 20, -a, a.half(), a.inv(), a.sqrt(), a.is_square(), b.sqrt()) mod 13 over 1 limb",
        &[3, 5],
        &[8, 10, 8, 9, 4, 1, 0],
    );
    check(
        "(a.inv(), a.pow(0), 0.pow(0)) mod m over 1 limb",
        &[4, 10],
        &[0, 1, 1],
    );
    check(
        "(1, a * a, a.from_montgomery()) mod 13 over 1 limb, montgomery",
        &[9],
        &[(1 << 32) % 13, 9, 1],
    );
    check(
        "a.pow(e) + residue(-e) mod 13 over 1 limb",
        &[2, 100],
        &[3 + 4],
    );
    check(
        "{ let t = 2 + 12; a.pow(t) + t } mod 13 over 1 limb",
        &[2],
        &[5],
    );
    check(
        "{ let mut i = 0; let mut x = 1; for _ in 0..14 { i += 1; x = a.pow(i) + i; } x } mod 13 over 1 limb",
        &[2],
        &[5],
    );
    check("a.pow(m - 1) == 1 mod m over 1 limb", &[2, 341], &[1]);
    check("a * (1 << 64) mod 2.pow(61) - 1 over 2 limbs", &[1], &[8]);
}

#[test]
fn literals_are_compared_as_integers() {
    let holds = |condition: &str, wanted| {
        let text = format!(
            "{{ const T = [3, 20]; fn is(x, y) = x == y; {condition} }} mod 17 over 1 limb"
        );
        check(&text, &[], &[wanted]);
    };
    holds("54 != 3", 1);
    holds("is(-1, 2 * 8)", 0);
    holds("T == [3, 3]", 0);
    holds("let mut n = 0; for i in 0..2 { n += T[i] == 3; } n", 1);
    holds("residue(54) == 3", 1);
    holds("3.pow(16) == 1", 1);
}

#[test]
fn an_unread_operand_is_what_it_would_be_if_it_were_read() {
    let text = "{ let unused = (a.pow(e), residue(n + 1), w >> 1, s[0]); b } \
        mod 7 over 1 limb, adjoin i.pow(2) = -1, s: [_; 3]";
    let operands = spec(text).operands;
    let found = Vec::from_iter(operands.iter().map(|x| (x.is_residue, x.count())));
    let (member, integer) = ((true, 2), (false, 1));
    assert_eq!(
        found,
        [member, integer, integer, integer, (true, 6), member]
    );
}

#[test]
fn the_modulus_must_be_odd_for_whatever_divides_by_two() {
    for (text, needs_odd) in [
        ("a mod m over 1 limb, montgomery", true),
        ("a.half() mod m over 1 limb", true),
        ("a.from_montgomery() mod m over 1 limb", true),
        ("a.half() mod m over 1 limb, adjoin i.pow(2) = -1", true),
        ("a.to_montgomery() * a.inv() mod m over 1 limb", false),
    ] {
        assert_eq!(spec(text).needs_odd_modulus(), needs_odd, "{text}");
    }
}

#[test]
fn a_word_after_a_colon_is_never_a_constant_of_the_host() {
    let spec = spec("a.pow(e) * residue(k) mod m over public limbs, e: public, k: signed");
    assert!(spec.operands[1].public && spec.operands[2].signed);
    assert_eq!(spec.symbols.len(), 1);
}

#[test]
fn an_operand_in_bits_is_unsigned_and_has_n_limbs() {
    let spec =
        spec("a + s[1] + b over 3 limbs, signed, a: public 63 bits, s: [1 bit; 2], b: 2 * bits");
    let found = Vec::from_iter(
        spec.operands
            .iter()
            .map(|x| (x.bits, x.signed, spec.shape_words(&x.shape))),
    );
    assert_eq!(
        found,
        [
            (Some(63), false, Some(3)),
            (Some(1), false, Some(6)),
            (None, true, None)
        ]
    );
}

#[test]
fn a_long_evaluation_can_be_given_up() {
    let spec = spec("{ let mut x = 0; for _ in 0..n { x += 2; } x } over 1 limb");
    let within_five_passes = |n: u32| {
        let mut passes = 0..5;
        spec.evaluate_while(&[n.into()], &mut || passes.next().is_some())
    };
    assert_eq!(within_five_passes(5), Some(vec![10u32.into()]));
    assert_eq!(within_five_passes(u32::MAX), None);
}

#[test]
fn a_power_by_a_run_time_exponent_wraps() {
    let wrapped = |x: u32, exponent: u32| u128::from(x.wrapping_pow(exponent));
    check(
        "(a.pow(e), 0.pow(e)) over 1 limb",
        &[7, 100],
        &[wrapped(7, 100), 0],
    );
    check("a.pow(e) over 1 limb", &[0, 0], &[1]);
    check("(-a).pow(e) + 1 over 1 limb", &[2, 3], &[MAX - 6]);
    check("a.pow((1 << 40) + 5) over 1 limb", &[3], &[wrapped(3, 5)]);
    let scaled = "{ let mut unit = 10.pow(k); a / unit } over i64, k: u32";
    check(scaled, &[3, 123_456], &[123]);
}

#[test]
fn a_bit_is_that_of_twos_complement() {
    let bits = "(a.bit(0), a.bit(i), (-a).bit(i), (a * a).bit(40)) over 1 limb, i: u32";
    check(bits, &[1 << 20, 20], &[0, 1, 1, 1]);
    check(bits, &[5, MAX], &[1, 0, 1, 0]);
    let ladder = "{ let mut x = 1; for i in 0..8 { x *= x; if e.bit(7 - i) { x *= a; } } x } mod 101 over 1 limb";
    check(ladder, &[100, 7], &[1]);
    check("if 6.bit(1) { a } else { 0 } mod 5 over 1 limb", &[3], &[3]);
}

#[test]
fn what_is_made_from_a_plain_value_is_an_integer() {
    // R is 9 modulo 13, so 6 stores 5, and 11 stores 7.
    let stored = |formula: &str, operands: &[u128], results: &[u128]| {
        check(
            &format!("{formula} mod 13 over 1 limb, montgomery"),
            operands,
            results,
        );
    };
    stored(
        "(integer(a), integer(a * a), residue(integer(a)))",
        &[6],
        &[5, 12, 6],
    );
    stored(
        "(integer(a) * integer(b) + k, 1 - integer(a))",
        &[6, 11, 100],
        &[135, MAX - 3],
    );
    stored(
        "(integer(a) < integer(b), integer(a) == 18, integer(b).bit(1))",
        &[6, 11],
        &[1, 0, 1],
    );
    stored("if integer(a) & 1 == 1 { -a } else { a }", &[6], &[7]);
    stored("if a == b { 20 } else { integer(a) >> 1 }", &[6, 6], &[20]);
    stored("[100, integer(a)]", &[6], &[5 << 32 | 100]);
    stored("integer(a.pow(integer(b)))", &[6, 11], &[78125 % 13]);
    stored(
        "{ let mut n = 0; let mut x = a; for _ in 0..3 { n = n * 100 + integer(x); x *= a; } (n, x) }",
        &[6],
        &[51208, 9],
    );
    let complex = spec(
        "(integer(a[1]), integer(a[0]).bit_len(), a) mod 7 over 2 limbs, adjoin i.pow(2) = -1",
    );
    let sizes = complex
        .result_columns()
        .into_iter()
        .map(|column| column.size());
    assert_eq!(Vec::from_iter(sizes), [8, 4, 16]);
}

#[test]
fn a_constant_can_replace_the_modulus() {
    let general = spec("a.pow(m - 2) * b mod m over 2 limbs, m: 1, b: 1, split 1");
    let special = general.with_modulus(&13u32.into()).unwrap();
    assert_eq!(special.evaluate(&[3u32.into(), 2u32.into()]), [5u32.into()]);
    assert_eq!(
        special.text,
        "{ let m = 0xd; a.pow(m - 2) * b } mod 0xd over 2 limbs, b: 1, split 1"
    );
    assert!(general.with_modulus(&1u32.into()).is_err());
    assert!(special.with_modulus(&13u32.into()).is_err());
}

#[test]
fn random_specs_parse_and_their_text_means_the_same() {
    let mut random = Random::new(1);
    for round in 0..700 {
        let write = [
            formula::chains,
            formula::products,
            formula::number_theory,
            formula::modular,
            formula::signed,
            formula::arrays,
            formula::towers,
        ][round % 7];
        let first = spec(&write(&mut random));
        let second = spec(&first.text);
        assert_eq!(first.text, second.text);
        let row = operands::row(&first, &mut random);
        for other in [second, first.unrolled(|_| true).unwrap()] {
            assert_eq!(first.evaluate(&row), other.evaluate(&row), "{}", first.text);
        }
    }
}
