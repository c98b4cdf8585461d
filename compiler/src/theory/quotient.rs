//! One step of long division, by a divisor whose top bit is set, however it is held.
//!
//! A step finds a word of the quotient. That is estimated by a product with the reciprocal of the
//! divisor's top two words, as in Möller and Granlund's "Improved division by invariant integers" (2011).
//! The estimate is right or one short, which one trial subtraction settles. Nothing branches.

use crate::analysis::power_of_two;
use crate::ir::{Builder, Word};
use crate::limbs::fixed::{constant_of, constant_words};
use crate::limbs::{Limbs, Parts, Whole};

/// A divisor of n words whose top bit is set. One that is 0 gives unspecified words.
#[derive(Clone)]
pub struct Normalised<L> {
    /// 2^(32 n) less the divisor, since the multiplier only adds.
    pub complement: L,
    reciprocal: Vec<Word>,
}

impl<L: Parts> Normalised<L> {
    pub fn new(b: &Builder, divisor: &L) -> Self {
        Self {
            reciprocal: reciprocal(b, &[divisor.top(b, 1), divisor.top(b, 0)]),
            complement: divisor.negated(b).resident(b),
        }
    }

    /// The quotient and the remainder of `remainder:word`, where `remainder` is below the divisor.
    pub fn step(&self, b: &Builder, remainder: &L, word: Word) -> (Word, L) {
        let complement = &self.complement;
        let width = complement.width();
        let dividend = L::from(vec![word]).followed_by(b, remainder);
        let top = [0, 1].map(|at| dividend.word(b, width.index() - 1 + at));
        let estimate = estimate(b, &top, &self.reciprocal, false);

        // Adding the complement puts the estimate in excess above the whole number. Done first, its
        // subtraction is the addend of a product.
        let above = vec![b.wrapping_subtract(top[1], estimate[0])].into();
        let lessened = dividend.resized(b, &width).followed_by(b, &above);
        let total = lessened.add_product(b, complement, &estimate);
        let rest = total.resized(b, &width);

        // The rest is below twice the divisor, so its top word and this carry sum to 0 or 1.
        let (less, short) = rest.add(b, complement, total.word(b, width.index()));
        let remainder = L::select(b, b.negate(short), &less, &rest);
        (b.add_limbs(&estimate, &[short], None).0[0], remainder)
    }
}

/// A quotient of a word fewer than the `top` of its dividend, from the [`reciprocal`] of as many words of
/// the divisor. It is rounded down unless `is_nearest`.
///
/// Before that it is short by under 2^-6 for the reciprocal's error, and by 2^-27 for the words and
/// products that are left out.
pub fn estimate(b: &Builder, top: &[Word], reciprocal: &Vec<Word>, is_nearest: bool) -> Vec<Word> {
    let words = top.len();
    let scaled =
        (top.to_vec()).partial_product(b, reciprocal, (words - 1).into(), &(2 * words).into());
    let mut halves = scaled[words..].to_vec();
    if is_nearest {
        (halves, _) = b.add_limbs(&halves, &[Word::Constant(1 << 30)], None);
    }
    halves
        .windows(2)
        .map(|pair| b.funnel_right(pair[0], pair[1], 31))
        .collect()
}

/// 2^(64 n - 1) / (`top` + 1), for the n words of `top`. It is never too great, and at most 2^24 short.
pub fn reciprocal(b: &Builder, top: &[Word]) -> Vec<Word> {
    let words = top.len();
    if let Some(top) = constant_of(top) {
        return constant_words(&(power_of_two(64 * words - 1) / (top + 1)), words);
    } else if let [low, high] = *top {
        return by_newton(b, low, high);
    }
    // Long division gives (2^(64 n) - 1) / top, without its leading 1.
    let divisor = Normalised::new(b, &top.to_vec());
    let mut remainder = Vec::from_iter(top.iter().map(|&word| b.not(word)));
    let mut quotient = vec![Word::ZERO; words];
    for word in quotient.iter_mut().rev() {
        (*word, remainder) = divisor.step(b, &remainder, Word::ONES);
    }
    // Adding 1 to the divisor takes at most 2 off the half of that.
    let half = quotient.funnel_right(b, Word::ONE, Word::ONE);
    half.subtract(b, &vec![Word::Constant(2)], Word::ZERO).0
}

/// 2^127 / (`high:low` + 1) by Newton's method, which never overshoots as everything rounds down.
fn by_newton(b: &Builder, low: Word, high: Word) -> Vec<Word> {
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
