//! Brings any integer into the range of a residue, in the steps that its own range calls for.

use super::{Field, Reduction, barrett};
use crate::analysis::range::Range;
use crate::ir::Builder;
use crate::ir::Word;
use crate::limbs::fixed::integer;
use crate::limbs::fixed::number::Number;
use crate::limbs::fixed::shift;
use crate::limbs::fixed::sum::Sum;
use crate::ring::Reduced;
use num_bigint::BigInt;
use num_integer::Integer;

/// Within this many moduli of the goal, conditional subtractions are cheaper than a reduction.
const FEW_MODULI: u32 = 8;

impl Field {
    /// A number congruent to `x`, as far reduced as asked.
    pub(super) fn normalise(&self, b: &mut Builder, x: Number, reduced: Reduced) -> Number {
        self.normalise_by(b, x, reduced, None)
    }

    /// [`Self::normalise`], with `reduction` for the long steps if it is a plain one.
    pub(super) fn normalise_by(
        &self,
        b: &mut Builder,
        mut x: Number,
        reduced: Reduced,
        reduction: Option<Reduction>,
    ) -> Number {
        if let Some(value) = x.range.constant() {
            return self.scaled(value, 0);
        }
        if self.modulus.magnitude().count_ones() == 1 {
            return integer::wrap(b, &x, self.modulus.bits() as usize - 1);
        }
        let goal = match reduced {
            Reduced::Loosely => Range::of_bits(32 * self.words).high,
            Reduced::Fully => &self.modulus - 1,
        };
        loop {
            x = if x.range.is_signed() {
                self.lift(b, x, &goal)
            } else if x.range.high <= goal {
                return x;
            } else if self.is_near(&x.range) {
                // The least multiple that leaves both outcomes below it.
                let multiple = (&x.range.high / &self.modulus + 2) / 2 * &self.modulus;
                b.step("subtract the modulus, or a multiple of it, unless that borrows");
                subtract_if_fits(b, &x, &multiple).0
            } else if x.limbs.len() > 2 * self.words + 2 {
                self.by_blocks(b, &x, reduction)
            } else {
                self.shrink(b, &x, reduction, &goal)
            };
        }
    }

    pub(super) fn is_near(&self, range: &Range) -> bool {
        &range.high - &range.low < &self.modulus * FEW_MODULI
            && range.high < &self.modulus * FEW_MODULI
    }

    /// The least multiple of the modulus that, added to a member of `range`, leaves it not negative.
    pub(super) fn offset(&self, range: &Range) -> BigInt {
        (-&range.low).max(0.into()).next_multiple_of(&self.modulus)
    }

    /// Adds a multiple of the modulus: always if that is harmless, else only to a negative `x`.
    fn lift(&self, b: &mut Builder, x: Number, goal: &BigInt) -> Number {
        let offset = self.offset(&x.range);
        if &x.range.high + &offset <= *goal || !self.is_near(&x.range) {
            return Sum::from(x).plus(1, Number::constant(offset)).exact(b);
        }
        b.step("add the modulus, or a multiple of it, to a negative value");
        let range = Range::new(0, x.range.high.clone().max(&offset - 1));
        let sign = x.sign(b);
        let addend = self.masked(b, &offset, sign);
        let words = x.words(b, range.words());
        let (limbs, _) = b.add_limbs(&words, &addend.limbs, None);
        Number::new(b, &limbs, range)
    }

    /// `constant` if `mask` is all ones, and 0 if it is 0.
    pub(super) fn masked(&self, b: &mut Builder, constant: &BigInt, mask: Word) -> Number {
        let limbs = b.mask_limbs(&Number::constant(constant.clone()).limbs, mask);
        let range = Range::new(0, constant.clone());
        Number { limbs, range }
    }

    /// A much smaller number that is congruent to `x`.
    fn shrink(
        &self,
        b: &mut Builder,
        x: &Number,
        reduction: Option<Reduction>,
        goal: &BigInt,
    ) -> Number {
        let reduction = match reduction {
            Some(Reduction::Montgomery(..)) | None => self.plain_reduction(b),
            Some(reduction) => reduction,
        };
        let folded = self.fold(b, x, reduction, goal);
        folded.unwrap_or_else(|| barrett::estimate(b, x, &self.modulus).1)
    }

    /// Horner's rule from the top, so that the work is linear in the length of `x`.
    fn by_blocks(&self, b: &mut Builder, x: &Number, reduction: Option<Reduction>) -> Number {
        let mut rest = Number::constant(0);
        for block in x.limbs.rchunks(self.words + 1) {
            let above = shift::left_by(b, &rest, 32 * block.len(), usize::MAX);
            let joined = Sum::from(above)
                .plus(1, Number::unsigned(b, block))
                .exact(b);
            rest = self.normalise_by(b, joined, Reduced::Loosely, reduction);
        }
        rest
    }
}

/// `x - constant` if that is not negative, else `x`; and a word whose top bit says that it was.
pub fn subtract_if_fits(b: &mut Builder, x: &Number, constant: &BigInt) -> (Number, Word) {
    let difference = Sum::difference(x, &Number::constant(constant.clone())).exact(b);
    let range = Range::new(0, difference.range.high.clone().max(constant - 1));
    let borrowed = difference.sign_word();
    (
        integer::select_within(b, borrowed, [x, &difference], range),
        borrowed,
    )
}
