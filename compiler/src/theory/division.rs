//! Long division by any divisor, a word of the quotient at a time.
//!
//! The divisor is shifted up until its top bit is set, and the dividend with it.

use super::quotient::Normalised;
use crate::analysis::Width;
use crate::ir::{Builder, Index, Op, Word};
use crate::limbs::bits::{at_least_one, bit_len, capacity};
use crate::limbs::{Integer, Limbs, Whole};
use crate::target::theory::{MOST_UNROLLED_DIVISION, QUOTIENT_IN_REGISTERS};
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
    shifted: Normalised<L>,
}

impl<L: Whole> Divisor<L> {
    /// The divisor in `limbs`, which has at least `least_bits` bits.
    pub fn new(b: &Builder, limbs: &L, least_bits: usize) -> Self {
        b.step("shift the divisor up, and find the reciprocal of its top");
        let (bits, length) = (capacity(b, limbs), bit_len(b, limbs));
        let most = b.max(bits) - least_bits.max(1) as u32;
        let shift = b.emit(Op::Subtract, &[bits, length], most);
        let shifted = Normalised::new(b, &limbs.shifted_up(b, shift, &limbs.width()));
        Self { shift, shifted }
    }

    /// `x / divisor`, which the caller has shown to fit in `width`, and the remainder.
    pub fn divide(&self, b: &Builder, x: &L, width: &Width) -> (L, L) {
        b.step("shift the dividend up");
        let own = self.shifted.complement.width();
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
        let (start, _) = self.shifted.complement.subtract(b, &one, Word::ZERO);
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
        (self.shifted).step(b, &L::from(vec![word]).followed_by(b, remainder), 1)
    }
}
