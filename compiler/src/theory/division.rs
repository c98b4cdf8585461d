//! Long division by any divisor, as in Knuth's algorithm D.
//!
//! The divisor is shifted up until its top bit is set, and the dividend with it. `quotient` has the
//! step for a short divisor, and `long_quotient` divides by a long one. Where products are
//! convolutions, `wide_digits` divides by a very long one.

use super::long_quotient::{LongDivisor, Steps};
use super::quotient::Normalised;
use super::wide_digits::WideDigits;
use crate::analysis::Width;
use crate::ir::{Builder, Op, Word};
use crate::limbs::bits::at_least_one;
use crate::limbs::{Integer, Limbs, Parts, Whole};
use crate::machine::tuned::theory::{
    LONG_DIVISOR, MOST_UNROLLED_DIVISION, MOST_UNROLLED_SHORT_DIVISION, QUOTIENT_IN_REGISTERS,
    WIDEST_QUOTIENT_DIGIT,
};
use num_traits::Zero;

/// The products that estimate one word, and the instructions around them, counted as products.
const ESTIMATE: usize = 6;

/// `x / y` and `x % y` for unsigned numbers, which are 0 and `x` if `y` is 0.
pub fn divide<N: Integer>(b: &Builder, x: &N, y: &N) -> [N; 2] {
    let dividend = x.unsigned_limbs(b);
    let limbs = y.unsigned_limbs(b);
    let divisors = y.range(b);
    let ranges = (x.range(b).zip(divisors.as_ref())).map(|(x, y)| [x.quotient(y), x.remainder(y)]);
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
    shift: Shift,
    shifted: Normalised<L>,
    long: Option<LongDivisor<L>>,
    wide: Option<WideDigits<L>>,
}

/// How far a divisor was shifted up.
#[derive(Clone, Copy)]
struct Shift {
    bits: Word,
    /// If the length of a long divisor may show: a word that is 0 unless it, or one that must take the
    /// same branches, has a top word of 0. Only then do whole words move.
    is_short: Option<Word>,
}

impl<L: Parts> Divisor<L> {
    /// The divisor in `limbs`, which has at least `least_bits` bits.
    pub fn new(b: &Builder, limbs: &L, least_bits: usize) -> Self {
        b.step("shift the divisor up, and find the reciprocal of its top");
        let bits = limbs.capacity(b);
        let most = b.max(bits) - least_bits.max(1) as u32;
        let shift = b.emit(Op::Subtract, &[bits, limbs.bit_len(b)], most);
        Self::with_leading_zeros(b, limbs, shift)
    }

    /// The same for one that is known to have `shift` leading zeros.
    pub fn with_leading_zeros(b: &Builder, limbs: &L, shift: Word) -> Self {
        let is_long = limbs.width().known() >= Some(LONG_DIVISOR);
        let is_short = (is_long && !b.has_secrets).then(|| L::agree(b, b.shift_right(shift, 5)));
        let shift = Shift {
            bits: shift,
            is_short,
        };
        let shifted = shift.apply(b, limbs, |x, bits| x.shifted_up(b, bits, &x.width()));
        let long = LongDivisor::new(b, &shifted);
        let normalised = Normalised::new(b, &shifted);
        Self {
            shift,
            long,
            wide: WideDigits::new(b, &shifted, &normalised.complement),
            shifted: normalised,
        }
    }

    /// How far it was shifted up.
    pub fn shift(&self) -> Word {
        self.shift.bits
    }

    /// `x / divisor`, which the caller has shown to fit in `width`, and the remainder.
    pub fn divide(&self, b: &Builder, x: &L, width: &Width) -> (L, L) {
        b.step("shift the dividend up");
        let own = self.width();
        let whole = width.plus(&own);
        let shifted = match self.shift.is_short {
            Some(_) => (self.shift).apply(b, &x.resized(b, &whole), |x, bits| {
                x.shifted_up(b, bits, &whole)
            }),
            None => x.shifted_up(b, self.shift.bits, &whole),
        };
        let (quotient, remainder) = match self.long_for(width) {
            _ if let Some(wide) = self.wide_for(width) => wide.divide(
                b,
                &shifted,
                self.steps(b, 1, &x.width(), width),
                width.at(0),
            ),
            Some(long) => long.divide(
                b,
                &shifted,
                self.steps(b, long.digit, &x.width(), width),
                width,
            ),
            None => {
                let high = shifted.part(b, width.index(), &own);
                self.bring_down(b, &high, &shifted.part(b, 0.into(), width))
            }
        };
        (quotient, self.unshift(b, &remainder))
    }

    /// A remainder by the divisor itself, from one by the shifted divisor.
    pub fn unshift(&self, b: &Builder, remainder: &L) -> L {
        b.step("shift the remainder down");
        self.shift
            .apply(b, remainder, |x, bits| x.shifted_down(b, bits))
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
        let width = low.width();
        if let Some(wide) = self.wide_for(&width) {
            let count = width.at(0);
            return wide.divide(b, &low.followed_by(b, high), Steps::all(count), count);
        } else if let Some(long) = self.long_for(&width) {
            let steps = Steps::all(width.at(0).div_ceil(long.digit));
            return long.divide(b, &low.followed_by(b, high), steps, &width);
        }
        b.step("divide, a word at a time");
        let Some(count) = width.known() else {
            return self.in_a_queue(b, high, low);
        };
        let is_short = match self.width().known() {
            Some(words @ ..=2) => count * (words + ESTIMATE) <= MOST_UNROLLED_SHORT_DIVISION,
            Some(words) => count * (words + ESTIMATE) <= MOST_UNROLLED_DIVISION,
            None => false,
        };
        if let Some(words) = low.known().filter(|_| count <= 1 || is_short) {
            self.written_out(b, high, words)
        } else if L::IS_SHARED || count > QUOTIENT_IN_REGISTERS.min(2 * self.width().typical()) {
            self.on_a_shelf(b, high, low)
        } else {
            self.in_a_queue(b, high, low)
        }
    }

    fn width(&self) -> Width {
        self.shifted.complement.width()
    }

    /// The long divisor, if a `quotient` is long enough to repay its first and last steps.
    fn long_for(&self, quotient: &Width) -> Option<&LongDivisor<L>> {
        self.long
            .as_ref()
            .filter(|_| quotient.known() > Some(WIDEST_QUOTIENT_DIGIT))
    }

    /// The same for wide digits, and their reciprocal.
    fn wide_for(&self, quotient: &Width) -> Option<&WideDigits<L>> {
        (self.wide.as_ref()).filter(|wide| quotient.known() >= Some(wide.digit))
    }

    /// The steps of `digit` words for a `quotient`. Those that this divisor's length rules out are left
    /// out, if that may show and they are many.
    fn steps(&self, b: &Builder, digit: usize, dividend: &Width, quotient: &Width) -> Steps {
        let most = quotient.at(0).div_ceil(digit);
        // The shifted dividend is below the shifted divisor times 2 to this power, and the shift.
        let excess = 32 * dividend.at(0).saturating_sub(self.width().at(0)) + 1;
        let usual = excess.div_ceil(32 * digit);
        if b.has_secrets || usual + 1 >= most {
            return Steps::all(most);
        }
        let [count, _] =
            b.divide_small(b.past(self.shift.bits, excess + 32 * digit - 1), 32 * digit);
        let count = L::agree(b, b.min(count, Word::Constant(most as u32)));
        Steps { count, usual }
    }

    /// [`Self::bring_down`] with no loop.
    fn written_out(&self, b: &Builder, high: &L, mut low: Vec<Word>) -> (L, L) {
        let mut remainder = high.clone();
        for word in low.iter_mut().rev() {
            (*word, remainder) = self.shifted.step(b, &remainder, *word);
        }
        (low.into(), remainder)
    }

    /// [`Self::bring_down`] in registers. The quotient's words push out the dividend's.
    fn in_a_queue(&self, b: &Builder, high: &L, low: &L) -> (L, L) {
        let remainder = high.cell(b);
        // If every word is the same, a quotient that nobody wants need not be kept.
        let only = match low.known() {
            Some(words) => words.iter().all(|&x| x == words[0]).then_some(words[0]),
            None => (*low == low.zeroed()).then_some(Word::ZERO),
        };
        let quotient = low.iterate(b, low.width().index(), |_, queue| {
            let next = only.unwrap_or_else(|| queue.top(b, 0));
            let (found, after) = self.shifted.step(b, &L::read(b, &remainder), next);
            after.write(b, &remainder);
            L::from(vec![found]).followed_by(b, &queue)
        });
        (quotient, L::read(b, &remainder))
    }

    /// [`Self::bring_down`] on a shelf, where the quotient's words take the place of the dividend's.
    fn on_a_shelf(&self, b: &Builder, high: &L, low: &L) -> (L, L) {
        let width = low.width();
        let last = Word::Constant(width.at(0) as u32 - 1);
        let shelf = low.shelve(b, false);
        let remainder = high.iterate(b, width.index(), |pass, remainder| {
            let position = b.wrapping_subtract(last, pass);
            let next = L::fetch(b, shelf, position, 1, &1.into()).lowest(b);
            let (found, after) = self.shifted.step(b, &remainder, next);
            L::put(b, shelf, position, &[found]);
            after
        });
        (L::fetch(b, shelf, Word::ZERO, 1, &width), remainder)
    }
}

impl Shift {
    /// `x`, as `moved` by all the bits.
    fn apply<L: Parts>(self, b: &Builder, x: &L, moved: impl Fn(&L, Word) -> L) -> L {
        let Some(is_short) = self.is_short else {
            return moved(x, self.bits);
        };
        let near = moved(x, b.and(self.bits, 31.into()));
        near.replace_if(b, is_short, || moved(&near, b.and(self.bits, (!31).into())))
    }
}
