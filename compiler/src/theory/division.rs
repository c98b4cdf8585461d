//! Long division by any divisor, a word of the quotient at a time.
//!
//! The divisor is shifted up until its top bit is set. Each word is estimated by a product with the
//! reciprocal of its top two words, and is then right or one short, which one trial subtraction
//! settles. Nothing branches.

use crate::analysis::range::{power_of_two, words_of};
use crate::analysis::{quotient_range, remainder_range};
use crate::ir::Builder;
use crate::ir::{Index, Op, Word};
use crate::limbs::fixed::bits::{bit_len, padded, shifted_down, shifted_up};
use crate::limbs::fixed::columns::Columns;
use crate::limbs::fixed::number::Number;
use crate::limbs::fixed::product::{Method, row, whole};
use num_bigint::{BigInt, BigUint};
use num_traits::Zero;

/// A division is written out if that takes at most this many products.
const MOST_UNROLLED: usize = 200;

/// The products that estimate one word, and the instructions around them, counted as products.
const ESTIMATE: usize = 6;

/// A quotient of up to this many words can pass through registers.
const MOST_IN_REGISTERS: usize = 32;

/// The value of `limbs`, if they are all constants.
pub fn constant_of(limbs: &[Word]) -> Option<BigInt> {
    let words: Option<Vec<u32>> = limbs.iter().map(|word| word.constant()).collect();
    Some(BigUint::new(words?).into())
}

/// `value` modulo 2^(32 `count`), as words.
pub fn constant_words(value: &BigInt, count: usize) -> Vec<Word> {
    let words = words_of(value, count);
    words.into_iter().map(Word::Constant).collect()
}

/// `x / y` and `x % y` for unsigned numbers, which are 0 and `x` if `y` is 0.
pub fn divide(b: &mut Builder, x: &Number, y: &Number) -> (Number, Number) {
    let ranges = [quotient_range, remainder_range].map(|range| range(&x.range, &y.range));
    let [quotient_range, remainder_range] = ranges;
    if quotient_range.high.is_zero() {
        return (Number::constant(0), x.clone());
    }
    let mut limbs = y.limbs.clone();
    let mut is_zero = Word::ZERO;
    if y.range.low.is_zero() {
        is_zero = b.all_zero(&limbs);
        limbs[0] = b.select(is_zero, Word::Constant(1), limbs[0]);
    }
    let divisor = Divisor::new(b, &limbs, y.range.low.bits() as usize);
    let (quotient, remainder) = divisor.divide(b, &x.limbs, quotient_range.words());
    let quotient = b.select_limbs(is_zero, &padded(&[], quotient.len()), &quotient);
    let count = remainder_range.words();
    let remainder = b.select_limbs(is_zero, &x.limbs[..count], &padded(&remainder, count));
    (
        Number::new(b, &quotient, quotient_range),
        Number::new(b, &remainder, remainder_range),
    )
}

/// What a division needs of a divisor of n words. One that is 0 gives unspecified words.
pub struct Divisor {
    /// How far it was shifted up.
    pub shift: Word,
    /// 2^(32 n) less the shifted divisor, since the multiplier only adds.
    complement: Vec<Word>,
    /// At most 2^63 / d, and within a part in 2^39 of it, for the shifted divisor d as a fraction.
    reciprocal: Vec<Word>,
}

impl Divisor {
    /// The divisor in `limbs`, which has at least `least_bits` bits.
    pub fn new(b: &mut Builder, limbs: &[Word], least_bits: usize) -> Self {
        let bits = 32 * limbs.len();
        if let Some(value) = constant_of(limbs) {
            let shift = bits - value.bits() as usize;
            let shifted = value << shift;
            let top: BigInt = (&shifted << 64) >> bits;
            return Self {
                shift: Word::Constant(shift as u32),
                complement: constant_words(&-shifted, limbs.len()),
                reciprocal: constant_words(&(power_of_two(127) / (top + 1)), 2),
            };
        }
        b.step("shift the divisor up, and find the reciprocal of its top");
        let length = bit_len(b, limbs);
        let most = (bits - least_bits.max(1)) as u32;
        let shift = b.emit(Op::Subtract, &[Word::Constant(bits as u32), length], most);
        let shifted = shifted_up(b, limbs, shift, limbs.len());
        let extended = [&[Word::ZERO], &shifted[..]].concat();
        Self {
            shift,
            reciprocal: reciprocal(b, extended[limbs.len() - 1], extended[limbs.len()]),
            complement: b.subtract_limbs(&[], &shifted, None).0,
        }
    }

    /// `x / divisor`, which the caller has shown to fit in `words` words, and the remainder.
    pub fn divide(&self, b: &mut Builder, x: &[Word], words: usize) -> (Vec<Word>, Vec<Word>) {
        b.step("shift the dividend up");
        let shifted = shifted_up(b, x, self.shift, words + self.complement.len());
        let (quotient, remainder) = self.bring_down(b, &shifted[words..], &shifted[..words]);
        (quotient, self.unshift(b, &remainder))
    }

    /// A remainder by the divisor itself, from one by the shifted divisor.
    pub fn unshift(&self, b: &mut Builder, remainder: &[Word]) -> Vec<Word> {
        b.step("shift the remainder down");
        shifted_down(b, remainder, self.shift)
    }

    /// floor((2^(64 n) - 1) / shifted divisor), without its top bit, which is 2^(32 n).
    pub fn long_reciprocal(&self, b: &mut Builder) -> Vec<Word> {
        let (start, _) = b.subtract_limbs(&self.complement, &[Word::Constant(1)], None);
        self.bring_down(b, &start, &vec![Word::ONES; start.len()]).0
    }

    /// Divides `high:low` by the shifted divisor, which is above `high`. Gives a word of the
    /// quotient for each of `low`, and the remainder.
    pub fn bring_down(
        &self,
        b: &mut Builder,
        high: &[Word],
        low: &[Word],
    ) -> (Vec<Word>, Vec<Word>) {
        b.step("divide, a word at a time");
        let count = low.len();
        if count <= 1 || count * (high.len() + ESTIMATE) <= MOST_UNROLLED {
            let (mut quotient, mut remainder) = (low.to_vec(), high.to_vec());
            for word in quotient.iter_mut().rev() {
                (*word, remainder) = self.step(b, &remainder, *word);
            }
            return (quotient, remainder);
        }
        let remainder = b.variables(high);
        // If every word is the same, a quotient that nobody wants need not be kept.
        let only = low.iter().all(|&word| word == low[0]).then_some(low[0]);
        let step = |b: &mut Builder, word: Word| {
            let before = b.read_all(&remainder);
            let (digit, after) = self.step(b, &before, only.unwrap_or(word));
            b.write_all(&remainder, &after);
            digit
        };
        // The quotient's words take the places of the dividend's.
        let quotient = if count <= MOST_IN_REGISTERS.min(2 * high.len()) {
            let queue = b.variables(low);
            b.repeat(count, |b, _| {
                let mut words = b.read_all(&queue);
                words.rotate_right(1);
                words[0] = step(b, words[0]);
                b.write_all(&queue, &words);
            });
            b.read_all(&queue)
        } else {
            let array = b.temporary(count);
            if only.is_none() {
                b.store_all(array, 0, low);
            }
            b.repeat(count, |b, pass| {
                let place = Index::from(count - 1) - pass;
                let word = only.unwrap_or_else(|| b.load(array, place.clone()));
                let digit = step(b, word);
                b.store(array, place, digit);
            });
            b.load_all(array, 0, count)
        };
        (quotient, b.read_all(&remainder))
    }

    /// The quotient and the remainder of `remainder:word`.
    fn step(&self, b: &mut Builder, remainder: &[Word], word: Word) -> (Word, Vec<Word>) {
        let count = remainder.len();
        let mut dividend = [&[word], remainder].concat();
        // Short by under 2^-7 for the reciprocal's error and 2^-31 for the words left out.
        let scaled = whole(
            b,
            &dividend[count - 1..],
            &self.reciprocal,
            Method::default(),
        );
        let estimate = b.funnel_right(scaled[2], scaled[3], 31);

        dividend[count] = b.wrapping_subtract(dividend[count], estimate);
        let mut columns = Columns::new(count + 1);
        columns.add(0, &dividend, false);
        columns.add_row(b, row(0, &self.complement, estimate));
        let rest = columns.finish(b, 0);

        // The rest is below twice the divisor, so its top word and this carry sum to 0 or 1.
        let (less, carry) = b.add_limbs(&rest[..count], &self.complement, None);
        let (short, _) = b.add(rest[count], Word::ZERO, carry);
        let mask = b.wrapping_subtract(Word::ZERO, short);
        let remainder = b.select_limbs(mask, &less, &rest[..count]);
        (b.wrapping_add(estimate, short), remainder)
    }
}

/// 2^127 / (`high:low` + 1) by Newton's method, which never overshoots as everything rounds down.
fn reciprocal(b: &mut Builder, low: Word, high: Word) -> Vec<Word> {
    /// 2^32 (sqrt(2) - 1), rounded down, less 1.
    const TANGENT: u32 = 0x6a09_e666;
    let top_bit = Word::Constant(1 << 31);
    // x approaches 2^63 / (high + 1) from a tangent. Its error goes 0.172, 0.030, 2^-10.1, 2^-20.3.
    let mut x = b.wrapping_subtract(Word::Constant(TANGENT), high);
    for _ in 0..3 {
        let (product, _) = b.multiply_add(high, x, [x, Word::ZERO], None);
        let (error, _) = b.subtract_limbs(&[Word::ZERO, top_bit], &product, None);
        let error = b.funnel_right(error[0], error[1], 31);
        x = b.emit(Op::MultiplyHigh, &[x, error, x], u32::MAX);
    }
    // One more step, on both words. The error, of 2^95, is below 2^75.
    let (first, _) = b.multiply_add(low, x, [x, Word::ZERO], None);
    let (second, _) = b.multiply_add(high, x, [first[1], Word::ZERO], None);
    let product = [first[0], second[0], second[1]];
    let (error, _) = b.subtract_limbs(&[Word::ZERO, Word::ZERO, top_bit], &product, None);
    let error = b.funnel_right(error[1], error[2], 11);
    let (gain, _) = b.multiply_add(x, error, [Word::ZERO; 2], None);
    let above = b.shift_right(gain[1], 20);
    vec![
        b.funnel_right(gain[0], gain[1], 20),
        b.wrapping_add(x, above),
    ]
}
