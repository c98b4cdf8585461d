//! Brings any integer into the range of a residue, in the steps that its own range calls for.

use super::{Field, Reduction, barrett};
use crate::analysis::range::{Range, power_of_two, words_of};
use crate::ir::Builder;
use crate::ir::Word;
use crate::limbs::fixed::integer;
use crate::limbs::fixed::number::Number;
use crate::limbs::fixed::shift;
use crate::limbs::sum::Sum;
use crate::ring::Reduced;
use num_bigint::BigInt;
use num_integer::Integer;

use crate::target::field::{FEW_MODULI, FEWEST_GUARDED};

impl Field {
    /// A number congruent to `x`, as far reduced as asked.
    pub fn normalise(&self, b: &mut Builder, x: Number, reduced: Reduced) -> Number {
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
        let goal = self.goal(reduced);
        loop {
            x = if x.range.is_signed() {
                self.lift(b, x, &goal)
            } else if x.range.high <= goal {
                return x;
            } else if self.is_near(&x.range) {
                self.tighten(b, &x)
            } else if x.limbs.len() > 2 * self.words + 2 {
                self.by_blocks(b, &x, reduction)
            } else {
                self.shrink(b, &x, reduction, &goal)
            };
        }
    }

    /// Halves the range of an `x` that is not negative, and not fully reduced.
    pub(super) fn tighten(&self, b: &mut Builder, x: &Number) -> Number {
        b.step("subtract the modulus, or a multiple of it, unless that borrows");
        subtract_if_fits(b, x, &self.halving(&x.range.high)).0
    }

    /// The least multiple of the modulus that, taken from what it fits in, leaves `0..=high` below it.
    pub fn halving(&self, high: &BigInt) -> BigInt {
        (high / &self.modulus + 2) / 2 * &self.modulus
    }

    pub(super) fn is_near(&self, range: &Range) -> bool {
        let folds = self.balanced(&power_of_two(self.nearest_power())).bits() <= 64;
        let near = &self.modulus * FEW_MODULI[usize::from(folds && self.words > 1)];
        &range.high - &range.low < near && range.high < near
    }

    /// The least multiple of the modulus that, added to a member of `range`, leaves it not negative.
    pub fn offset(&self, range: &Range) -> BigInt {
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
        let words = x.words(b, range.words());
        let [added, taken] =
            [offset.clone(), -offset].map(|constant| words_of(&constant, words.len()));
        // A mask needs no instruction for a limb of 0 or of all ones.
        let masks = |limbs: &[u32]| {
            limbs
                .iter()
                .filter(|&&limb| limb.wrapping_add(1) > 1)
                .count()
        };
        let constants = |limbs: &[u32]| Vec::from_iter(limbs.iter().map(|&limb| Word::from(limb)));
        let limbs = if b.may_guard && masks(&added).min(masks(&taken)) >= FEWEST_GUARDED {
            b.add_limbs_if(x.sign_word(), &words, &constants(&added))
        } else if masks(&taken) < masks(&added) {
            let sign = x.sign(b);
            let masked = b.mask_limbs(&constants(&taken), sign);
            b.subtract_limbs(&words, &masked, None).0
        } else {
            let sign = x.sign(b);
            let masked = b.mask_limbs(&constants(&added), sign);
            b.add_limbs(&words, &masked, None).0
        };
        Number::new(b, &limbs, range)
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
