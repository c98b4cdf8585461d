//! One step of long division, by a divisor whose top bit is set, however it is held.
//!
//! The quotient is estimated by a product with the reciprocal of the divisor's top two words. It is
//! then right or one short, which one trial subtraction settles. Nothing branches.

use crate::analysis::power_of_two;
use crate::ir::{Builder, Word};
use crate::limbs::fixed::product::{Method, whole};
use crate::limbs::fixed::{constant_of, constant_words};
use crate::limbs::{Parts, Whole};

/// A divisor of n words whose top bit is set. One that is 0 gives unspecified words.
#[derive(Clone)]
pub struct Normalised<L> {
    /// 2^(32 n) less the divisor, since the multiplier only adds.
    pub complement: L,
    /// At most 2^63 / d, and within a part in 2^39 of it, for the divisor d as a fraction.
    reciprocal: Vec<Word>,
}

impl<L: Parts> Normalised<L> {
    pub fn new(b: &Builder, divisor: &L) -> Self {
        let top = [1, 0].map(|depth| divisor.of_last(b, divisor.own().top(b, depth)));
        let reciprocal = match constant_of(&top) {
            Some(top) => constant_words(&(power_of_two(127) / (top + 1)), 2),
            None => reciprocal(b, top[0], top[1]),
        };
        let complement = divisor.negated(b);
        Self {
            complement,
            reciprocal,
        }
    }

    /// The low word of the quotient, which must be below 2^33, and the remainder. The dividend is the
    /// sum of each thread's `words`, which start where its part does and are `extra` words longer.
    pub fn step(&self, b: &Builder, words: &L::Own, extra: usize) -> (Word, L) {
        let (complement, own) = (&self.complement, self.complement.own());
        let top = (0..=extra).map(|at| words.word(b, own.width().index() - 1 + at));
        let top = Vec::from_iter(top.map(|word| complement.of_last(b, word)));
        // Short by under 2^-6 for the reciprocal's error and 2^-29 for the words left out.
        let scaled = whole(b, &top, &self.reciprocal, Method::default());
        let estimate = |at: usize| b.funnel_right(scaled[2 + at], scaled[3 + at], 31);
        let raised = |at| L::Own::from(vec![Word::ZERO; at]).followed_by(b, own);
        let rows = Vec::from_iter((0..extra).map(|at| (raised(at), estimate(at))));
        let rows = Vec::from_iter(rows.iter().map(|(row, word)| (row, *word)));
        // Adding the complement puts the estimate in excess above the whole number.
        let (rest, top) = complement.total(b, words, &rows);

        // The rest is below twice the divisor, so its top word and this carry sum to 0 or 1.
        let (less, short) = rest.add(b, complement, top);
        let remainder = L::select(b, b.negate(short), &less, &rest);
        (b.wrapping_add(rows[0].1, short), remainder)
    }
}

/// 2^127 / (`high:low` + 1) by Newton's method, which never overshoots as everything rounds down.
fn reciprocal(b: &Builder, low: Word, high: Word) -> Vec<Word> {
    /// 2^32 (sqrt(2) - 1), rounded down, less 1.
    const TANGENT: u32 = 0x6a09_e666;
    let top_bit = Word::Constant(1 << 31);
    // x approaches 2^63 / (high + 1) from a tangent. Its error goes 0.172, 0.030, 2^-10.1, 2^-20.3.
    let mut x = b.wrapping_subtract(Word::Constant(TANGENT), high);
    for _ in 0..3 {
        let (product, _) = b.multiply_add(high, x, [x, Word::ZERO], None);
        let (error, _) = b.subtract_limbs(&[Word::ZERO, top_bit], &product, None);
        x = b.multiply_high(x, b.funnel_right(error[0], error[1], 31), x);
    }
    // One more step, on both words. The error, of 2^95, is below 2^75.
    let (first, _) = b.multiply_add(low, x, [x, Word::ZERO], None);
    let (second, _) = b.multiply_add(high, x, [first[1], Word::ZERO], None);
    let product = [first[0], second[0], second[1]];
    let (error, _) = b.subtract_limbs(&[Word::ZERO, Word::ZERO, top_bit], &product, None);
    let error = b.funnel_right(error[1], error[2], 11);
    let (gain, _) = b.multiply_add(x, error, [Word::ZERO; 2], None);
    let above = b.shift_right(gain[1], 20);
    let low = b.funnel_right(gain[0], gain[1], 20);
    vec![low, b.wrapping_add(x, above)]
}
