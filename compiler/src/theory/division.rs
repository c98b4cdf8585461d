//! Long division by any divisor, a word of the quotient at a time.
//!
//! The divisor is shifted up until its top bit is set. Each word is estimated by a product with the
//! reciprocal of its top two words, and is then right or one short, which one trial subtraction
//! settles. Nothing branches.

use crate::analysis::{Width, power_of_two};
use crate::ir::{Builder, Index, Op, Word};
use crate::limbs::bits::{at_least_one, bit_len, capacity};
use crate::limbs::fixed::product::{Method, whole};
use crate::limbs::fixed::{constant_of, constant_words};
use crate::limbs::{Integer, Limbs, Whole};
use crate::target::theory::{MOST_UNROLLED_DIVISION, QUOTIENT_IN_REGISTERS};
use num_bigint::BigInt;
use num_traits::Zero;

/// The products that estimate one word, and the instructions around them, counted as products.
const ESTIMATE: usize = 6;

/// `x / y` and `x % y` for unsigned numbers, which are 0 and `x` if `y` is 0.
pub fn divide<N: Integer>(b: &Builder, x: &N, y: &N) -> [N; 2] {
    let (dividend, limbs) = (x.unsigned_limbs(b), y.unsigned_limbs(b));
    let divisors = y.known(b).map(|y| y.range);
    let ranges = (x.known(b).zip(divisors.as_ref()))
        .map(|(x, y)| [x.range.quotient(y), x.range.remainder(y)]);
    if ranges.as_ref().is_some_and(|both| both[0].high.is_zero()) {
        return [N::literal(0), x.clone()];
    }
    let least_bits = divisors.map_or(0, |range| range.low.bits() as usize);
    let (limbs, is_zero) = match least_bits {
        0 => at_least_one(b, &limbs),
        _ => (limbs, Word::ZERO),
    };
    let width = |at: usize| (ranges.as_ref()).map_or(dividend.width(), |r| r[at].words().into());
    let (quotient, remainder) = Divisor::new(b, &limbs, least_bits).divide(b, &dividend, &width(0));
    let quotient = Limbs::select(b, is_zero, &quotient.zeroed(), &quotient);
    let [dividend, remainder] = [&dividend, &remainder].map(|x| x.resized(b, &width(1)));
    let remainder = Limbs::select(b, is_zero, &dividend, &remainder);
    let both = [quotient, remainder].map(|limbs| N::from_limbs(b, &limbs));
    match ranges {
        Some(ranges) => [0, 1].map(|at| both[at].within(b, &ranges[at])),
        None => both,
    }
}

/// What a division needs of a divisor of n words. One that is 0 gives unspecified words.
pub struct Divisor<L> {
    /// How far it was shifted up.
    pub shift: Word,
    /// 2^(32 n) less the shifted divisor, since the multiplier only adds.
    complement: L,
    /// At most 2^63 / d, and within a part in 2^39 of it, for the shifted divisor d as a fraction.
    reciprocal: Vec<Word>,
}

impl<L: Whole> Divisor<L> {
    /// The divisor in `limbs`, which has at least `least_bits` bits.
    pub fn new(b: &Builder, limbs: &L, least_bits: usize) -> Self {
        let (width, bits) = (limbs.width(), capacity(b, limbs));
        if let Some(value) = limbs.known().as_deref().and_then(constant_of) {
            let shift = b.max(bits) - value.bits() as u32;
            let shifted = value << shift;
            let top: BigInt = (&shifted << 64) >> b.max(bits);
            return Self {
                shift: Word::Constant(shift),
                complement: constant_words(&-shifted, width.at(0)).into(),
                reciprocal: constant_words(&(power_of_two(127) / (top + 1)), 2),
            };
        }
        b.step("shift the divisor up, and find the reciprocal of its top");
        let length = bit_len(b, limbs);
        let most = b.max(bits) - least_bits.max(1) as u32;
        let shift = b.emit(Op::Subtract, &[bits, length], most);
        let shifted = limbs.shifted_up(b, shift, &width);
        let (low, high) = (shifted.top(b, 1), shifted.top(b, 0));
        Self {
            shift,
            reciprocal: reciprocal(b, low, high),
            complement: shifted.negated(b),
        }
    }

    /// `x / divisor`, which the caller has shown to fit in `width`, and the remainder.
    pub fn divide(&self, b: &Builder, x: &L, width: &Width) -> (L, L) {
        b.step("shift the dividend up");
        let own = self.complement.width();
        let shifted = x.shifted_up(b, self.shift, &width.plus(&own));
        let high = shifted.part(b, width.index(), &own);
        let low = shifted.part(b, 0.into(), width);
        let (quotient, remainder) = self.bring_down(b, &high, &low);
        (quotient, self.unshift(b, &remainder))
    }

    /// A remainder by the divisor itself, from one by the shifted divisor.
    pub fn unshift(&self, b: &Builder, remainder: &L) -> L {
        b.step("shift the remainder down");
        remainder.shifted_down(b, self.shift)
    }

    /// floor((2^(64 n) - 1) / shifted divisor), without its top bit, which is 2^(32 n).
    pub fn long_reciprocal(&self, b: &Builder) -> L {
        let one = vec![Word::ONE].into();
        let (start, _) = self.complement.subtract(b, &one, Word::ZERO);
        let ones = L::filled(b, Word::ONES, &start.width());
        self.bring_down(b, &start, &ones).0
    }

    /// Divides `high:low` by the shifted divisor, which is above `high`. Gives a word of the
    /// quotient for each of `low`, and the remainder.
    pub fn bring_down(&self, b: &Builder, high: &L, low: &L) -> (L, L) {
        b.step("divide, a word at a time");
        let (width, known) = (low.width(), low.known());
        let is_short = |count: usize| match high.width().known() {
            Some(words) => count <= 1 || count * (words + ESTIMATE) <= MOST_UNROLLED_DIVISION,
            None => count <= 1,
        };
        if let Some(mut quotient) = known.clone().filter(|words| is_short(words.len())) {
            let mut remainder = high.clone();
            for word in quotient.iter_mut().rev() {
                (*word, remainder) = self.step(b, &remainder, *word);
            }
            return (quotient.into(), remainder);
        }
        let remainder = high.cell(b);
        // If every word is the same, a quotient that nobody wants need not be kept.
        let only = match &known {
            Some(words) => words.iter().all(|&x| x == words[0]).then_some(words[0]),
            None => (*low == low.zeroed()).then_some(Word::ZERO),
        };
        let step = |word: Word| {
            let (digit, after) = self.step(b, &L::read(b, &remainder), word);
            after.write(b, &remainder);
            digit
        };
        // The quotient's words take the places of the dividend's.
        let most = QUOTIENT_IN_REGISTERS.min(2 * high.width().typical());
        let quotient = if let Some(count) = width.known().filter(|&count| count > most) {
            let array = b.temporary(count);
            if only.is_none() {
                low.store(b, array, 0.into());
            }
            b.repeat(count, |pass| {
                let place = Index::from(count - 1) - pass;
                let word = only.unwrap_or_else(|| b.load(array, &place));
                b.store(array, place, step(word));
            });
            L::load(b, array, 0.into(), &width)
        } else {
            low.iterate(b, width.index(), |_, queue| {
                let digit = step(only.unwrap_or_else(|| queue.top(b, 0)));
                L::from(vec![digit]).followed_by(b, &queue)
            })
        };
        (quotient, L::read(b, &remainder))
    }

    /// The quotient and the remainder of `remainder:word`.
    fn step(&self, b: &Builder, remainder: &L, word: Word) -> (Word, L) {
        let width = remainder.width();
        let dividend = L::from(vec![word]).followed_by(b, remainder);
        let top = dividend.part(b, width.index() - 1, &2.into());
        let top = [0, 1].map(|at| top.word(b, at.into()));
        // Short by under 2^-7 for the reciprocal's error and 2^-31 for the words left out.
        let scaled = whole(b, &top, &self.reciprocal, Method::default());
        let estimate = b.funnel_right(scaled[2], scaled[3], 31);

        let highest = vec![b.wrapping_subtract(top[1], estimate)].into();
        let lessened = dividend.resized(b, &width).followed_by(b, &highest);
        let rest = lessened.add_multiples(b, &[(&self.complement, estimate)]);
        let (rest, top) = (rest.resized(b, &width), rest.word(b, width.index()));

        // The rest is below twice the divisor, so its top word and this carry sum to 0 or 1.
        let (less, short) = rest.add(b, &self.complement, top);
        let mask = b.negate(short);
        let remainder = L::select(b, mask, &less, &rest);
        (b.wrapping_add(estimate, short), remainder)
    }
}

/// 2^127 / (`high:low` + 1) by Newton's method, which never overshoots as everything rounds down.
pub fn reciprocal(b: &Builder, low: Word, high: Word) -> Vec<Word> {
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
