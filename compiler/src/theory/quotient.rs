//! One step of long division, by a divisor whose top bit is set, however it is held.
//!
//! A step finds a *digit* of the quotient, of one word or of a few. The digit is estimated by a product
//! with the reciprocal of the divisor's top words, as in Möller and Granlund's "Improved division by
//! invariant integers" (2011). With a word more than the digit has, the estimate is right or one short,
//! which one trial subtraction settles. Nothing branches.

use crate::analysis::power_of_two;
use crate::ir::{Builder, Word};
use crate::limbs::fixed::{constant_of, constant_words};
use crate::limbs::{Limbs, Parts, Whole};

/// A divisor of n words whose top bit is set. One that is 0 gives unspecified words.
#[derive(Clone)]
pub struct Normalised<L> {
    /// 2^(32 n) less the divisor, since the multiplier only adds.
    pub complement: L,
    /// For digits of one word, and for the longest. Each is 1 / 2d as a fraction, in a word more than
    /// its digit, for the divisor d as a fraction. It is never too great, and at most 2^24 short in its
    /// last word.
    reciprocals: [Vec<Word>; 2],
}

impl<L: Parts> Normalised<L> {
    /// For digits of one word, and of `digit` words.
    pub fn new(b: &Builder, divisor: &L, digit: usize) -> Self {
        let top =
            |count: usize| Vec::from_iter((0..count).rev().map(|depth| divisor.top(b, depth)));
        let of_word = reciprocal(b, &top(2));
        let of_digit = match digit {
            1 => of_word.clone(),
            _ => reciprocal(b, &top(digit + 1)),
        };
        Self {
            complement: divisor.negated(b).resident(b),
            reciprocals: [of_word, of_digit],
        }
    }

    /// The words in the longest digit.
    pub fn digit(&self) -> usize {
        self.reciprocals[1].len() - 1
    }

    /// The quotient and the remainder of `remainder:digit`, where `remainder` is below the divisor.
    pub fn step(&self, b: &Builder, remainder: &L, digit: &[Word]) -> (Vec<Word>, L) {
        let complement = &self.complement;
        let width = complement.width();
        let words = digit.len();
        let reciprocal = &self.reciprocals[usize::from(words > 1)];
        let dividend = L::from(digit.to_vec()).followed_by(b, remainder);
        let top = Vec::from_iter((0..=words).map(|at| dividend.word(b, width.index() - 1 + at)));
        // Short by under 2^-6 for the reciprocal's error, and 2^-27 for the words and products left out.
        let scaled = top.partial_product(b, reciprocal, words.into(), &(2 * words + 2).into());
        let halves = scaled[words + 1..].windows(2);
        let estimate = Vec::from_iter(halves.map(|pair| b.funnel_right(pair[0], pair[1], 31)));

        // Adding the complement puts the estimate in excess above the whole number. Done first, its
        // subtraction is the addend of a product.
        let above = vec![b.wrapping_subtract(top[1], estimate[0])].into();
        let lessened = dividend.resized(b, &width).followed_by(b, &above);
        let total = lessened.add_product(b, complement, &estimate);
        let rest = total.resized(b, &width);

        // The rest is below twice the divisor, so its top word and this carry sum to 0 or 1.
        let (less, short) = rest.add(b, complement, total.word(b, width.index()));
        let remainder = L::select(b, b.negate(short), &less, &rest);
        (b.add_limbs(&estimate, &[short], None).0, remainder)
    }
}

/// At most 2^(64 n - 1) / (`top` + 1), for the n words of `top`.
fn reciprocal(b: &Builder, top: &[Word]) -> Vec<Word> {
    let words = top.len();
    if let Some(top) = constant_of(top) {
        return constant_words(&(power_of_two(64 * words - 1) / (top + 1)), words);
    } else if let [low, high] = *top {
        return by_newton(b, low, high);
    }
    // Long division gives (2^(64 n) - 1) / top, without its leading 1.
    let divisor = Normalised::new(b, &top.to_vec(), 1);
    let mut remainder = Vec::from_iter(top.iter().map(|&word| b.not(word)));
    let mut quotient = vec![Word::ZERO; words];
    for word in quotient.iter_mut().rev() {
        let digit;
        (digit, remainder) = divisor.step(b, &remainder, &[Word::ONES]);
        *word = digit[0];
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
