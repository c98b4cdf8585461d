//! Division, greatest common divisors, integer roots and counts of bits.

use crate::oracle::{assert_no_value_steers, batch, check, check_rows, parse, ptx};
use carry_chain_compiler::schedule::{Batch, candidates};
use carry_chain_testkit::sweep::Case;
use carry_chain_testkit::{Random, formula};
use num_bigint::BigUint;

pub fn check_on(text: &str, rows: &[Vec<BigUint>]) {
    let spec = parse(text);
    check_rows(&spec, &ptx(text), &batch(&spec), rows);
}

pub fn power_of_two(bits: usize) -> BigUint {
    BigUint::from(1u32) << bits
}

/// A number of exactly `bits` bits.
pub fn of_bits(random: &mut Random, bits: usize) -> BigUint {
    let top = power_of_two(bits - 1);
    random.number(bits.div_ceil(32)) % &top + top
}

#[test]
fn random_formulas() {
    let random = &mut Random::new(40);
    for _ in 0..150 {
        check(&formula::number_theory(random), 64, random);
    }
}

#[test]
fn division_at_every_pair_of_widths() {
    let random = &mut Random::new(41);
    for (long, short) in [
        (1, 1),
        (2, 1),
        (2, 2),
        (3, 7),
        (8, 8),
        (16, 8),
        (15, 13),
        (40, 1),
        (43, 43),
    ] {
        let text = format!("(a / b, a % b) over {long} limbs, b: {short}");
        check(&text, 256, random);
    }
}

/// An estimate is short when the remainder is near 0, and would be long when it is near the divisor.
#[test]
fn division_corrects_estimates_at_both_edges() {
    let random = &mut Random::new(42);
    for (long, short) in [(2, 1), (3, 2), (6, 3), (24, 12)] {
        let mut rows = Vec::new();
        for _ in 0..2000 {
            let bits = 32 * short - random.pick(&[0, 0, 1, 31]).min(32 * short - 1);
            let divisor = of_bits(random, bits);
            let product = random.number(long - short) * &divisor;
            rows.push(vec![product + random.residue(&divisor), divisor]);
        }
        check_on(
            &format!("(a / b, a % b) over {long} limbs, b: {short}"),
            &rows,
        );
    }
}

/// Runs `text` on `rows` in one thread, and across each of these counts of lanes and words.
fn check_each_holder(text: &str, shapes: &[(u32, usize)], rows: &[Vec<BigUint>]) {
    let spec = parse(text);
    let batch = Batch::default();
    let candidates = candidates(&spec, &batch).unwrap();
    let across = shapes
        .iter()
        .map(|&(lanes, words)| candidates.across_lanes(lanes, words).unwrap());
    for schedule in across.chain([candidates.in_one_thread()]) {
        Case::new(spec.clone(), &batch, schedule, rows.to_vec()).check_on_the_emulator();
    }
}

/// Each step rounds to the nearest, so its edges are remainders near 0, half the divisor and all of it.
#[test]
fn a_long_divisor_is_right_where_a_remainder_changes_sign() {
    let random = &mut Random::new(45);
    for (long, short, items) in [(40, 16, ""), (48, 23, ", constant_time"), (64, 32, "")] {
        let mut rows = Vec::new();
        for _ in 0..256 {
            // Whole warps have divisors of full length, so that they take the short way.
            let missing = if rows.len() < 128 {
                0
            } else {
                random.pick(&[0, 1, 31, 32, 200])
            };
            let divisor = of_bits(random, 32 * short - missing);
            let edge =
                random.pick(&[BigUint::ZERO, &divisor >> 1, &divisor - 2u32]) + random.below(2);
            let below = random.below(long - short);
            let top = random.number(long - short - below) * &divisor + edge;
            rows.push(vec![(top << (32 * below)) + random.number(below), divisor]);
        }
        let text = format!("(a / b, a % b) over {long} limbs, b: {short}{items}");
        check_each_holder(&text, &[(2, 16), (4, 10), (8, 4), (8, 6), (16, 2)], &rows);
    }
}

/// The reciprocal is least precise at the ends of its range, and where its first guess is exact.
#[test]
fn division_by_every_kind_of_top_word() {
    let near = |word: u32| (0..64).map(move |step| word.wrapping_add(step).wrapping_sub(32));
    let tops = [1 << 31, 0, 0xb504_f333].into_iter().flat_map(near);
    let mut rows = Vec::new();
    for top in tops.chain((1 << 31..u32::MAX).step_by(1 << 22)) {
        for low in [0, 1, u32::MAX] {
            let divisor = BigUint::new(vec![low, low, top | 1 << 31]);
            let largest = &divisor << 32u32;
            for dividend in [
                &largest - 1u32,
                &largest - &divisor,
                largest - &divisor - 1u32,
            ] {
                rows.push(vec![dividend, divisor.clone()]);
            }
        }
    }
    check_on("(a / b, a % b) over 4 limbs, b: 3", &rows);
}

#[test]
fn division_by_zero_gives_zero_and_the_dividend() {
    let text = "(a / b, a % b) over 4 limbs, b: 2";
    let dividend = power_of_two(128) - 5u32;
    let results = batch(&parse(text)).run(&ptx(text), &[vec![dividend.clone(), BigUint::ZERO]]);
    assert_eq!(results, [[BigUint::ZERO, dividend]]);
}

#[test]
fn gcd_of_numbers_with_common_factors() {
    let random = &mut Random::new(43);
    for (long, short) in [(1, 1), (2, 2), (8, 8), (8, 5), (8, 2), (18, 18)] {
        let mut rows = Vec::new();
        for _ in 0..128 {
            let bits = 1 + random.below(32 * short);
            let common = of_bits(random, bits);
            let mut multiple = |words| random.number(words) / &common * &common;
            rows.push(vec![multiple(long), multiple(short)]);
        }
        let text = format!("a.gcd(b) over {long} limbs, b: {short}");
        check_on(&text, &rows);
        check(&text, 64, random);
    }
}

#[test]
fn gcd_of_every_small_pair() {
    let pair = |index: u32| vec![(index % 64).into(), (index / 64).into()];
    let rows: Vec<_> = (0..64 * 64).map(pair).collect();
    check_on("(a & 63).gcd(b & 63) over 1 limbs", &rows);
}

#[test]
fn isqrt_on_both_sides_of_squares() {
    let random = &mut Random::new(44);
    for (text, bits) in [
        ("(a & 1).isqrt() over 1 limbs", 32),
        ("(a >> 7).isqrt() over 2 limbs", 64),
        ("a.isqrt() over 1 limbs", 32),
        ("a.isqrt() over 2 limbs", 64),
        ("a.isqrt() over 5 limbs", 160),
        ("a.isqrt() over 32 limbs", 1024),
        ("a.isqrt() over 133 limbs", 4256),
    ] {
        let mut rows = vec![vec![power_of_two(bits) - 1u32]];
        for length in (1..=bits / 2)
            .rev()
            .step_by(1 + bits / 1024 * 4)
            .cycle()
            .take(128)
        {
            let square = of_bits(random, length).pow(2);
            rows.extend([&square - 1u32, &square + 1u32, square].map(|x| vec![x]));
        }
        check_each_holder(text, &[(8, 6)], &rows);
    }
}

#[test]
fn counts_of_bits() {
    for limbs in [1, 2, 9] {
        let text = format!("(a.bit_len(), a.count_ones(), a.trailing_zeros()) over {limbs} limbs");
        let bits = (0..32 * limbs).map(power_of_two);
        let rows: Vec<_> = bits
            .flat_map(|bit| [vec![&bit - 1u32], vec![bit]])
            .collect();
        check_on(&text, &rows);
        check(&text, 64, &mut Random::new(45));
    }
}

#[test]
fn small_divisions_and_roots_do_not_branch() {
    assert_no_value_steers(&ptx("(a / b, a % b, a.isqrt(), a.bit_len()) over 8 limbs"));
}
