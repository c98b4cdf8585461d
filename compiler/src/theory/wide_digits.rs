//! Long division in a few wide digits, for a holder whose products are much faster than its steps.
//!
//! Each digit is estimated by a product with the divisor's reciprocal, and is then right or one short.
//! The reciprocal is only as long as a digit, and comes from Newton's method, which doubles its words
//! at each step (Brent and Zimmermann, "Modern Computer Arithmetic", 2.4.1 and 3.4.1).
//!
//! Every product here is a call, so that all divisions share their code and an unused one is dead.

use super::long_quotient::Steps;
use super::quotient::reciprocal;
use crate::analysis::power_of_two;
use crate::ir::{Builder, Word};
use crate::limbs::fixed::{constant_of, constant_words};
use crate::limbs::{Parts, Whole};
use crate::machine::tuned::convolution::{WIDE_DIGITS, WIDE_DIGITS_FROM};

/// The words of the reciprocal that each thread finds by itself.
const FIRST_WORDS: usize = 4;

/// A divisor of n words whose top bit is set. One that is 0 gives unspecified words.
pub struct WideDigits<L> {
    /// 2^(32 n) less the divisor.
    complement: L,
    /// The words in a digit.
    pub digit: usize,
    /// 1 / d for the divisor d as a fraction, with a word more than a digit after the point. It is
    /// never too great, and is short by less than 16 in its last word.
    reciprocal: L,
}

/// The `count` words of `row` from `start` on, where those past its end are 0.
fn words<L: Whole>(b: &Builder, row: &L, start: usize, count: usize) -> L {
    let width = row.width().at(0).max(start + count);
    (row.resized(b, &width.into())).part(b, start.into(), &count.into())
}

fn doubled<L: Whole>(b: &Builder, row: &L, width: usize) -> L {
    row.shifted_up(b, Word::ONE, &width.into())
}

impl<L: Parts> WideDigits<L> {
    /// For this `divisor` and its `complement`, if wide digits are the faster way to divide by it.
    pub fn new(b: &Builder, divisor: &L, complement: &L) -> Option<Self> {
        let has_fast_products = L::IS_SHARED && b.warp_memory().is_some() && b.may_call;
        let length = divisor.width().known()?;
        if !has_fast_products || length < WIDE_DIGITS_FROM {
            return None;
        }
        // A quotient has a word more than its divisor.
        let digit = (length + 1).div_ceil(WIDE_DIGITS);
        let reciprocal = match divisor.known().as_deref().and_then(constant_of) {
            Some(divisor) => {
                let scaled = power_of_two(32 * (length + digit + 1)) / divisor;
                L::from(constant_words(&scaled, digit + 2)).resident(b)
            }
            None => doubled(
                b,
                &b.seldom(|| by_newton(b, divisor, complement, digit + 1)),
                digit + 2,
            ),
        };
        Some(Self {
            complement: complement.clone(),
            digit,
            reciprocal,
        })
    }

    /// The `width` words of a quotient, and the remainder. The `steps` are of a word each, and the
    /// words of `dividend` past those are below the divisor.
    pub fn divide(&self, b: &Builder, dividend: &L, steps: Steps, width: usize) -> (L, L) {
        let length = self.complement.width().at(0);
        let usual = steps.usual;
        let high = words(b, dividend, usual, length);
        let mut quotient = L::filled(b, Word::ZERO, &width.into());
        let mut remainder = high;
        if usual < width {
            let cells = [quotient.cell(b), remainder.cell(b)];
            b.if_rare(b.less(Word::Constant(usual as u32), steps.count), || {
                let high = words(b, dividend, width, length);
                let (found, rest) = self.bring_down(b, high, dividend, usual..width);
                found.raised(b, usual).write(b, &cells[0]);
                rest.write(b, &cells[1]);
            });
            [quotient, remainder] = cells.map(|cell| L::read(b, &cell));
        }
        let (found, remainder) = b.seldom(|| self.bring_down(b, remainder, dividend, 0..usual));
        (quotient.zip(b, &found, |x, y| b.or(x, y)), remainder)
    }

    /// Brings these `places` of `dividend` down to `remainder`. Gives the quotient's words there, and
    /// what is left.
    fn bring_down(
        &self,
        b: &Builder,
        mut remainder: L,
        dividend: &L,
        places: std::ops::Range<usize>,
    ) -> (L, L) {
        let mut quotient = L::from(Vec::new());
        for start in places.clone().step_by(self.digit).rev() {
            let next = words(b, dividend, start, self.digit.min(places.end - start));
            let found;
            (found, remainder) = self.step(b, &remainder, &next);
            quotient = found.followed_by(b, &quotient);
        }
        (quotient, remainder)
    }

    /// The quotient and the remainder of `remainder:next`, where `remainder` is below the divisor.
    fn step(&self, b: &Builder, remainder: &L, next: &L) -> (L, L) {
        b.step("divide, a wide digit at a time");
        let complement = &self.complement;
        let length = complement.width().at(0);
        let count = next.width().at(0);
        // Short by under 2^-28 for the reciprocal's error, and 2^-31 for the words that are left out.
        let top = words(b, remainder, length - count - 1, count + 1);
        let estimate = words(b, &top.product(b, &self.reciprocal), self.digit + 2, count);

        let longer = (length + 1).into();
        let low = next.followed_by(b, &words(b, remainder, 0, length + 1 - count));
        let multiple = complement.partial_product(b, &estimate, 0.into(), &longer);
        let (total, _) = low.add(b, &multiple, Word::ZERO);
        // The complement put the estimate in excess above the whole number.
        let above = b.wrapping_subtract(total.word(b, length.into()), estimate.lowest(b));
        let rest = words(b, &total, 0, length);

        // The rest is below twice the divisor, so its top word and this carry sum to 0 or 1.
        let (less, short) = rest.add(b, complement, above);
        let (found, _) = estimate.add(b, &vec![short].into(), Word::ZERO);
        (found, L::select(b, b.negate(short), &less, &rest))
    }
}

/// 1 / 2d in `count` words, for the divisor d as a fraction. It is never too great, and is short by
/// less than 8 in its last word.
///
/// A step from x adds x (1 - 2 d x). Each product rounds down, and 2d is rounded up.
fn by_newton<L: Parts>(b: &Builder, divisor: &L, complement: &L, count: usize) -> L {
    b.step("find the divisor's reciprocal");
    let length = complement.width().at(0);
    let negated = complement.followed_by(b, &vec![Word::ONES].into());
    let negated = doubled(b, &negated, length + 1);
    let top = Vec::from_iter((0..FIRST_WORDS).rev().map(|depth| divisor.top(b, depth)));
    let start = reciprocal(b, &top);
    // The square of an error of 2^25 takes two words.
    let shorter =
        |&words: &usize| (words > start.len()).then(|| (words.div_ceil(2) + 1).max(start.len()));
    let counts = Vec::from_iter(std::iter::successors(Some(count), shorter));
    counts.windows(2).rfold(L::from(start.clone()), |x, pair| {
        let (wanted, known) = (pair[0], pair[1]);
        let top = words(b, &negated, length - wanted, wanted + 1);
        // The error is so small that its words above these are 0.
        let error = x.partial_product(b, &top, 0.into(), &(wanted + 1).into());
        let error = words(b, &error, known - 1, wanted - known + 2);
        let gain = words(b, &x.product(b, &error), known + 1, wanted - known + 1);
        x.raised(b, wanted - known).add(b, &gain, Word::ZERO).0
    })
}
