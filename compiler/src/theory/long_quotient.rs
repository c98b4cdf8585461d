//! Long division by a long divisor, several words of the quotient at a time, with nothing to correct
//! between steps.
//!
//! The remainder has a sign, and each digit of the quotient is rounded to the nearest, as in SRT division
//! (Robertson, "A new class of digital division methods", 1958). The remainder then stays within little
//! more than half the divisor of 0, so that an estimate from its top words is always good enough, and the
//! next digit has a bit to spare. Each thread keeps its part with a small word above it, and passes up
//! only what a product adds beyond that. No carry crosses from part to part until the end.

use super::quotient::{estimate, reciprocal};
use crate::analysis::Width;
use crate::ir::{ArrayId, Builder, Word};
use crate::limbs::fixed::padded;
use crate::limbs::{Limbs, Parts, Whole, modular};
use crate::machine::tuned::theory::{LONG_DIVISOR, WIDEST_QUOTIENT_DIGIT};

/// A divisor whose top bit is set.
pub struct LongDivisor<L> {
    /// It is raised by `spare` words, so that it fills the threads' parts.
    raised: L,
    spare: usize,
    /// The words in a digit.
    pub digit: usize,
    reciprocal: Vec<Word>,
}

/// How many digits of a quotient to find.
#[derive(Clone, Copy)]
pub struct Steps {
    pub count: Word,
    /// The count if the divisor has its full length.
    pub usual: usize,
}

impl Steps {
    pub fn all(count: usize) -> Self {
        Self {
            count: Word::Constant(count as u32),
            usual: count,
        }
    }
}

/// A digit of the quotient.
struct Digit {
    magnitude: Vec<Word>,
    /// A mask that says whether it is negative.
    is_negative: Word,
}

impl<L: Parts> LongDivisor<L> {
    /// Gives nothing if `divisor` is short, or of a symbolic length, or in several pieces.
    pub fn new(b: &Builder, divisor: &L) -> Option<Self> {
        let words = divisor
            .width()
            .known()
            .filter(|&words| words >= LONG_DIVISOR)?;
        let spare = L::piece_words(b, words).checked_sub(words)?;
        let digit = L::digit_words(b, WIDEST_QUOTIENT_DIGIT);
        let top = Vec::from_iter((0..=digit).rev().map(|depth| divisor.top(b, depth)));
        Some(Self {
            raised: divisor.raised(b, spare).resident(b),
            spare,
            digit,
            reciprocal: reciprocal(b, &top),
        })
    }

    /// Divides `dividend`, whose words past those of the `steps` are below the divisor. Gives `width`
    /// words of the quotient, and the remainder.
    pub fn divide(&self, b: &Builder, dividend: &L, steps: Steps, width: &Width) -> (L, L) {
        b.step("divide, a digit at a time");
        let digit = self.digit;
        let own = self.raised.width();
        let rounded = Width::from(width.at(0).next_multiple_of(digit));
        let dividend = dividend
            .raised(b, self.spare)
            .resized(b, &rounded.plus(&own));
        let end = b.element(Word::ZERO, steps.count, digit);
        let (shelf, high) = self.shelve(b, &dividend, end, &rounded);
        // The positive digits, and the negative.
        let zeros = L::filled(b, Word::ZERO, &rounded);
        let [added, taken] = [(); 2].map(|()| zeros.shelve(b, false));
        let divisor = self.raised.part_of(b);

        // A first digit of 1 brings a remainder that is over half the divisor below 0.
        let half = b.shift_right(self.raised.top(b, 0), 1);
        let is_large = b.not(b.less(high.top(b, 0), half));
        // If it is past the shelf, the first pass covers it.
        let last = Word::Constant((rounded.at(0) - digit) as u32);
        L::put(
            b,
            added,
            b.min(end, last),
            &padded(&[b.negate(is_large)], digit),
        );
        let (start, sign) = high.subtract(b, &self.raised.masked(b, is_large), Word::ZERO);
        let remainder = (start.part_of(b)).followed_by(b, &vec![L::in_last(b, sign)].into());
        let remainder = remainder.cell(b);

        b.repeat_about(steps.usual, steps.count, |pass| {
            let place = b.wrapping_subtract(steps.count, b.past(pass, 1));
            let position = b.element(Word::ZERO, place, digit);
            let next = L::fetch(b, shelf, position, digit, &digit.into()).words(b, digit);
            let before = Whole::read(b, &remainder);
            let found = self.next_digit(b, &before);
            step::<L>(b, &before, &next, &found, &divisor).write(b, &remainder);
            let Digit {
                magnitude,
                is_negative,
            } = found;
            L::put(b, added, position, &magnitude.masked(b, b.not(is_negative)));
            L::put(b, taken, position, &magnitude.masked(b, is_negative));
        });

        b.step("if the remainder is negative, add the divisor");
        let last = L::join(b, &Whole::read(b, &remainder), &own.plus(1));
        let sign = last.top(b, 0);
        let (last, _) =
            modular::add_masked(b, (last.resized(b, &own), Word::ZERO), &self.raised, sign);
        let remainder = last.part(b, self.spare.into(), &(own.at(0) - self.spare).into());
        let [added, taken] =
            [added, taken].map(|shelf| L::fetch(b, shelf, Word::ZERO, digit, width));
        let (quotient, _) = added.subtract(b, &taken, Word::ZERO);
        let (quotient, _) = quotient.subtract(b, &vec![b.negate(sign)].into(), Word::ZERO);
        (quotient, remainder)
    }

    /// A shelf of at least the `low` words of `dividend`, and its words from `end` on.
    fn shelve(&self, b: &Builder, dividend: &L, end: Word, low: &Width) -> (ArrayId, L) {
        let own = self.raised.width();
        if end.constant().is_some() {
            let shelf = dividend.resized(b, low).shelve(b, false);
            return (shelf, dividend.part(b, end.into(), &own));
        }
        let shelf = dividend.shelve(b, false);
        (shelf, L::fetch(b, shelf, end, self.digit, &own))
    }

    /// The digit that is nearest to the `remainder` in parts, moved up by a digit, over the divisor.
    fn next_digit(&self, b: &Builder, remainder: &L::Own) -> Digit {
        let mut top = L::top_words(b, remainder, self.digit + 2);
        let is_negative = top.pop().expect("the word above the remainder");
        let top = Vec::from_iter(top.iter().map(|&word| b.xor(word, is_negative)));
        Digit {
            magnitude: estimate(b, &top, &self.reciprocal, true),
            is_negative,
        }
    }
}

/// This thread's part of `remainder:next`, less `found` times the divisor, of which it has `divisor`.
fn step<L: Parts>(
    b: &Builder,
    remainder: &L::Own,
    next: &[Word],
    found: &Digit,
    divisor: &L::Own,
) -> L::Own {
    let part = divisor.width();
    let digit = next.len();
    // The multiplier only adds. So in place of taking off q d, this adds q (!d + 1), and takes q off the
    // word above them all.
    let is_positive = b.not(found.is_negative);
    let factor = divisor.zip(b, divisor, |word, _| b.xor(word, is_positive));
    let taken = found.magnitude.masked(b, is_positive);
    let raised = remainder.raised(b, digit);
    let total = raised.add_product(b, &factor, &found.magnitude);
    let excess = total
        .part(b, part.index(), &(digit + 1).into())
        .words(b, digit + 1);
    let above = L::in_last(b, b.wrapping_subtract(excess[0], taken[0]));
    let kept = total.resized(b, &part).followed_by(b, &vec![above].into());
    let (lowest, _) = b.add_limbs(&padded(next, digit + 1), &taken, None);
    kept.add(b, &L::of_previous(b, &excess, &lowest).into(), Word::ZERO)
        .0
}
