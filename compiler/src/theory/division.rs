//! Long division by any divisor, a digit of the quotient at a time: Knuth's algorithm D.
//!
//! The divisor is shifted up until its top bit is set, and the dividend with it.

use super::quotient::Normalised;
use crate::analysis::Width;
use crate::ir::{Builder, Op, Word};
use crate::limbs::bits::at_least_one;
use crate::limbs::{Integer, Limbs, Parts, Whole};
use crate::machine::tuned::theory::{
    LONG_DIVISOR, MOST_UNROLLED_DIVISION, QUOTIENT_IN_REGISTERS, WIDEST_QUOTIENT_DIGIT,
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
    /// How far it was shifted up.
    pub shift: Word,
    shifted: Normalised<L>,
}

/// How many digits of a quotient to find.
#[derive(Clone, Copy)]
struct Steps {
    count: Word,
    /// The count if the divisor has its full length.
    usual: usize,
}

impl<L: Parts> Divisor<L> {
    /// The divisor in `limbs`, which has at least `least_bits` bits.
    pub fn new(b: &Builder, limbs: &L, least_bits: usize) -> Self {
        b.step("shift the divisor up, and find the reciprocal of its top");
        let bits = limbs.capacity(b);
        let most = b.max(bits) - least_bits.max(1) as u32;
        let shift = b.emit(Op::Subtract, &[bits, limbs.bit_len(b)], most);
        let digit = match limbs.width().known() {
            Some(LONG_DIVISOR..) => L::digit_words(b, WIDEST_QUOTIENT_DIGIT),
            _ => 1,
        };
        let shifted = Normalised::new(b, &limbs.shifted_up(b, shift, &limbs.width()), digit);
        Self { shift, shifted }
    }

    /// `x / divisor`, which the caller has shown to fit in `width`, and the remainder.
    pub fn divide(&self, b: &Builder, x: &L, width: &Width) -> (L, L) {
        b.step("shift the dividend up");
        let own = self.width();
        let shifted = x.shifted_up(b, self.shift, &width.plus(&own));
        let (quotient, remainder) = match self.fewer_steps(b, &x.width(), width) {
            Some(steps) => self.on_a_shelf(b, &shifted, steps, width),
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
        b.step("divide, a digit at a time");
        let width = low.width();
        let Some(count) = width.known() else {
            return self.in_a_queue(b, high, low, 1);
        };
        let is_short = match self.width().known() {
            Some(words) => count * (words + ESTIMATE) <= MOST_UNROLLED_DIVISION,
            None => false,
        };
        if let Some(words) = low.known().filter(|_| count <= 1 || is_short) {
            return self.written_out(b, high, words);
        }
        let digit = self.shifted.digit();
        let rounded = count.next_multiple_of(digit);
        let whole = || {
            low.followed_by(b, high)
                .resized(b, &self.width().plus(rounded))
        };
        if L::IS_SHARED || count > QUOTIENT_IN_REGISTERS.min(2 * self.width().typical()) {
            let usual = rounded / digit;
            let count = Word::Constant(usual as u32);
            self.on_a_shelf(b, &whole(), Steps { count, usual }, &width)
        } else if rounded == count {
            self.in_a_queue(b, high, low, digit)
        } else {
            let whole = whole();
            let high = whole.part(b, rounded.into(), &self.width());
            let low = whole.resized(b, &rounded.into());
            let (quotient, remainder) = self.in_a_queue(b, &high, &low, digit);
            (quotient.resized(b, &width), remainder)
        }
    }

    fn width(&self) -> Width {
        self.shifted.complement.width()
    }

    /// The steps that this divisor's length calls for, if that may show and they are often far fewer
    /// than a `quotient` of its greatest width takes.
    fn fewer_steps(&self, b: &Builder, dividend: &Width, quotient: &Width) -> Option<Steps> {
        let words = self
            .width()
            .known()
            .filter(|&words| words >= LONG_DIVISOR)?;
        let digit = self.shifted.digit();
        let most = quotient.known()?.div_ceil(digit);
        // The shifted dividend is below the shifted divisor times 2 to this power, and the shift.
        let excess = 32 * dividend.known()?.saturating_sub(words) + 1;
        let usual = excess.div_ceil(32 * digit);
        if b.has_secrets || usual + 1 >= most {
            return None;
        }
        let [count, _] = b.divide_small(b.past(self.shift, excess + 32 * digit - 1), 32 * digit);
        let count = L::agree(b, b.min(count, Word::Constant(most as u32)));
        Some(Steps { count, usual })
    }

    /// [`Self::bring_down`] with no loop.
    fn written_out(&self, b: &Builder, high: &L, mut low: Vec<Word>) -> (L, L) {
        let mut remainder = high.clone();
        for word in low.iter_mut().rev() {
            let digit;
            (digit, remainder) = self.shifted.step(b, &remainder, &[*word]);
            *word = digit[0];
        }
        (low.into(), remainder)
    }

    /// [`Self::bring_down`] in registers. The quotient's digits push out the dividend's.
    fn in_a_queue(&self, b: &Builder, high: &L, low: &L, digit: usize) -> (L, L) {
        let remainder = high.cell(b);
        // If every word is the same, a quotient that nobody wants need not be kept.
        let only = match low.known() {
            Some(words) => words.iter().all(|&x| x == words[0]).then_some(words[0]),
            None => (*low == low.zeroed()).then_some(Word::ZERO),
        };
        let quotient = low.iterate(b, low.width().index() / digit, |_, queue| {
            let word = |depth| only.unwrap_or_else(|| queue.top(b, depth));
            let next = Vec::from_iter((0..digit).rev().map(word));
            let (found, after) = self.shifted.step(b, &L::read(b, &remainder), &next);
            after.write(b, &remainder);
            L::from(found).followed_by(b, &queue)
        });
        (quotient, L::read(b, &remainder))
    }

    /// Divides the shifted `dividend`, whose words past those of the `steps` are below the shifted
    /// divisor. Gives `width` words of the quotient, and the remainder.
    fn on_a_shelf(&self, b: &Builder, dividend: &L, steps: Steps, width: &Width) -> (L, L) {
        let digit = self.shifted.digit();
        let rounded = Width::from(width.at(0).next_multiple_of(digit));
        let dividend = dividend.resized(b, &rounded.plus(self.width()));
        let end = b.element(Word::ZERO, steps.count, digit);
        let (shelf, high) = match end.constant() {
            Some(_) => {
                let high = dividend.part(b, end.into(), &self.width());
                (dividend.resized(b, &rounded).shelve(b, false), high)
            }
            None => {
                let shelf = dividend.shelve(b, false);
                (shelf, L::fetch(b, shelf, end, digit, &self.width()))
            }
        };
        let quotient = L::filled(b, Word::ZERO, &rounded).shelve(b, false);
        let remainder = high.cell(b);
        b.repeat_about(steps.usual, steps.count, |pass| {
            let place = b.wrapping_subtract(steps.count, b.past(pass, 1));
            let position = b.element(Word::ZERO, place, digit);
            let next = L::fetch(b, shelf, position, digit, &digit.into()).words(b, digit);
            let (found, after) = self.shifted.step(b, &L::read(b, &remainder), &next);
            after.write(b, &remainder);
            L::put(b, quotient, position, &found);
        });
        let quotient = L::fetch(b, quotient, Word::ZERO, digit, width);
        (quotient, L::read(b, &remainder))
    }
}
