//! Division by a constant: the scaling of its reciprocal that a dividend's range calls for.
//!
//! Barrett, "Implementing the Rivest Shamir and Adleman public key encryption algorithm on a standard
//! digital signal processor", 1986.

use crate::analysis::{Range, power_of_two, words_in};
use crate::ir::{Builder, Word};
use crate::limbs::{Number, Sum};
use crate::theory::barrett::Reciprocal;
use num_bigint::BigInt;
use num_traits::Zero;

/// How to divide values up to `high`: the quotient is `((x >> dropped_bits) * reciprocal) >> point`.
struct Scaling {
    dropped_bits: usize,
    reciprocal: Number,
    point: usize,
    /// See [`Reciprocal::first`].
    first: usize,
    /// What this leaves.
    remainder: Range,
}

impl Scaling {
    /// With factors that have `guard` bits more than the quotient.
    fn new(high: &BigInt, divisor: &BigInt, guard: usize) -> Self {
        let bits = high.bits() as usize;
        let divisor_bits = divisor.bits() as usize;
        let factor_bits = bits.saturating_sub(divisor_bits) + guard;
        let words = factor_bits.max(1).div_ceil(32);
        let dropped_bits = bits.saturating_sub(32 * words);
        let scale = divisor_bits - 1 + 32 * words;
        let reciprocal = power_of_two(scale) / divisor;
        let point = scale - dropped_bits;
        let first = (point / 32).saturating_sub(2);
        // Position `at` has `at + 1` products, each below 2^64.
        let column = |at| power_of_two(32 * at + 64) * (at + 1);
        let skipped: BigInt = (0..first).map(column).sum();
        // 2^scale times the remainder is at most the sum of what each of the roundings lost.
        let whole = divisor * &reciprocal;
        let lost: BigInt = high * (power_of_two(scale) - &whole)
            + &whole * (power_of_two(dropped_bits) - 1)
            + ((divisor * (skipped + power_of_two(point) - 1)) << dropped_bits);
        Self {
            dropped_bits,
            reciprocal: Number::constant(reciprocal),
            point,
            first,
            remainder: Range::new(0, (lost >> scale).min(high.clone())),
        }
    }
}

/// A quotient `q` that is at most 2 short, and `x - q * divisor`. `x` is not negative, and the
/// divisor is not a power of two.
pub fn estimate(b: &Builder, x: &Number, divisor: &BigInt) -> (Number, Number) {
    // With two guard bits each factor's rounding costs at most a half, but they may take a word.
    let mut scaling = Scaling::new(&x.range.high, divisor, 0);
    if scaling.remainder.high >= divisor * 3 {
        scaling = Scaling::new(&x.range.high, divisor, 2);
    }
    let reciprocal = Reciprocal {
        divisor: &Number::constant(divisor.clone()),
        limbs: &scaling.reciprocal.limbs,
        has_leading_one: false,
        first: scaling.first.into(),
    };
    let top = x.high_bits(b, scaling.dropped_bits);
    let width = scaling.remainder.words();
    let range = Range::new(0, &top.range.high * &scaling.reciprocal.range.high);
    let scale = |product: Vec<Word>| Number::new(b, &product, range).high_bits(b, scaling.point);
    let (quotient, rest) = reciprocal.estimate(b, x, &top.limbs, scale, &width.into());
    (quotient, Number::new(b, &rest, scaling.remainder))
}

/// `x / divisor` and `x % divisor`, for an `x` that is not negative.
pub fn divide(b: &Builder, x: &Number, divisor: &BigInt) -> (Number, Number) {
    if divisor.is_zero() || x.range.high < *divisor {
        return (Number::constant(0), x.clone());
    }
    if divisor.magnitude().count_ones() == 1 {
        let bits = divisor.bits() as usize - 1;
        return (x.high_bits(b, bits), x.low_bits(b, bits));
    }
    // Long division by blocks keeps the work linear in the length of `x`.
    let block = words_in(divisor.magnitude()) + 1;
    let split = x
        .limbs
        .len()
        .saturating_sub(2 * block)
        .next_multiple_of(block);
    let (head, mut remainder) = divide_block(b, &x.high_bits(b, 32 * split), divisor);
    let mut quotient = vec![head.limbs];
    for limbs in x.limbs[..split].rchunks(block) {
        let digit;
        (digit, remainder) = divide_block(b, &remainder.above(b, limbs), divisor);
        quotient.push(digit.words(b, block));
    }
    quotient.reverse();
    let range = Range::new(0, &x.range.high / divisor);
    (Number::new(b, &quotient.concat(), range), remainder)
}

/// [`estimate`], corrected.
fn divide_block(b: &Builder, x: &Number, divisor: &BigInt) -> (Number, Number) {
    let (quotient, mut remainder) = estimate(b, x, divisor);
    let mut quotient = Sum::from(quotient);
    b.step("correct the quotient");
    while remainder.range.high >= *divisor {
        let borrowed;
        (remainder, borrowed) = remainder.subtract_if_fits(b, divisor);
        let short = b.select(borrowed, Word::ZERO, Word::ONE);
        quotient = quotient.plus(1, Number::unsigned(b, &[short]));
    }
    let range = Range::new(0, &x.range.high / divisor);
    let limbs = quotient.evaluate(b, range.words(), None).limbs;
    (Number::new(b, &limbs, range), remainder)
}
