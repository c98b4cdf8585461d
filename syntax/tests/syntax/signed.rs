//! Signed and native integers against Rust's own, and lazy residues.

use carry_chain_testkit::Random;
use num_bigint::BigUint;

use crate::arrays::check;
use crate::meaning::spec;

#[test]
fn signed_integers_are_rusts() {
    let all = spec(
        "(a / b, a % b, a.abs(), a >> 3, a < b, a.pow(3), { let mut x = a * b; x / 5 }) over i64",
    );
    let sum = spec("a - b over 2 limbs, signed, carry_out");
    let stored = |value: i64| BigUint::from(value as u64);
    let mut random = Random::new(11);
    for _ in 0..500 {
        let [a, b] = [(); 2].map(|()| u64::try_from(random.number(2)).unwrap() as i64);
        let (quotient, remainder) = match b {
            0 => (0, a),
            _ => (a.wrapping_div(b), a.wrapping_rem(b)),
        };
        let want = [
            quotient,
            remainder,
            a.wrapping_abs(),
            a >> 3,
            (a < b).into(),
            a.wrapping_pow(3),
            a.wrapping_mul(b) / 5,
        ];
        let operands = [a, b].map(stored);
        assert_eq!(all.evaluate(&operands), want.map(stored), "{a}, {b}");
        let (difference, overflows) = a.overflowing_sub(b);
        assert_eq!(
            sum.evaluate(&operands),
            [difference, overflows.into()].map(stored)
        );
    }
}

#[test]
fn one_operand_can_be_signed() {
    let minus = |value: u32| value.wrapping_neg();
    check(
        "a / b over 2 limbs, a: signed 1, b: 1",
        &[&[minus(7)], &[2]],
        &[&[minus(3), u32::MAX]],
    );
    check(
        "a * b over i128, a: i64, b: u64",
        &[&[minus(1), minus(1)], &[0, 1 << 31]],
        &[&[0, 1 << 31, minus(1), minus(1)]],
    );
    check(
        "residue(k) mod 13 over 1 limb, k: signed _",
        &[&[minus(1)]],
        &[&[12]],
    );
    check(
        "(-7 / 2, -7 % 2, (a - 9).abs()) over 1 limb, signed",
        &[&[2]],
        &[&[minus(3)], &[minus(1)], &[7]],
    );
}

#[test]
fn items_reach_the_operands_that_they_are_about() {
    let lazy = check(
        "(a == b, a.pow(e)) mod 13 over 1 limb, lazy, constant_time, e: public",
        &[&[15], &[2], &[2]],
        &[&[1], &[4]],
    );
    let flags = lazy
        .operands
        .iter()
        .map(|operand| (operand.lazy, operand.public));
    assert_eq!(
        Vec::from_iter(flags),
        [(true, false), (true, false), (false, true)]
    );
    assert!(lazy.lazy && lazy.constant_time);
    let one = spec("a + s[1] mod 13 over 1 limb, s: [lazy; 2]");
    assert!(!one.lazy && !one.operands[0].lazy && one.operands[1].lazy);
}
