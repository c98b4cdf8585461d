//! Brings any integer into the range of a residue, in the steps that its own range calls for.

use super::{Field, Reduction, barrett};
use crate::analysis::{Range, power_of_two};
use crate::ir::{Builder, Word};
use crate::limbs::fixed::constant_words;
use crate::limbs::{Limbs, Number, Sum};
use crate::machine::tuned::field::{FEW_MODULI, FEW_MODULI_IF_FOLDING, FEWEST_GUARDED};
use crate::ring::Reduced;
use num_bigint::BigInt;
use num_integer::Integer;

impl Field {
    /// A number congruent to `x`, as far reduced as asked.
    pub fn normalise(&self, b: &Builder, x: Number, reduced: Reduced) -> Number {
        self.normalise_by(b, x, reduced, None)
    }

    /// [`Self::normalise`], with `reduction` for the long steps if it is a plain one.
    pub(super) fn normalise_by(
        &self,
        b: &Builder,
        mut x: Number,
        reduced: Reduced,
        reduction: Option<Reduction>,
    ) -> Number {
        if let Some(value) = x.range.constant() {
            return self.scaled(value, 0);
        }
        if self.modulus.magnitude().count_ones() == 1 {
            return x.low_bits(b, self.modulus.bits() as usize - 1);
        }
        let goal = self.goal(reduced);
        loop {
            x = if reduced == Reduced::Lazily && self.spills_one_bit(&x.range) {
                self.absorb_spill(b, &x)
            } else if x.range.is_signed() {
                self.lift(b, x, &goal)
            } else if x.range.high <= goal {
                return x;
            } else if self.is_near(&x.range) {
                self.tighten(b, &x)
            } else if x.limbs.len() > 2 * self.words + 2 {
                // Horner's rule from the top, so that the work is linear in the length of `x`.
                let mut rest = Number::constant(0);
                for block in x.limbs.rchunks(self.words + 1) {
                    rest = self.normalise_by(b, rest.above(b, block), Reduced::Loosely, reduction);
                }
                rest
            } else {
                let plain = reduction.filter(|x| !matches!(x, Reduction::Montgomery(..)));
                let plain = plain.unwrap_or_else(|| self.plain_reduction(b));
                let folded = self.fold(b, &x, plain, &goal);
                folded.unwrap_or_else(|| barrett::estimate(b, &x, &self.modulus).1)
            };
        }
    }

    /// Whether the modulus has no spare bit, and all that keeps `range` from its words is a carry, or a
    /// borrow that one modulus may not make up for.
    fn spills_one_bit(&self, range: &Range) -> bool {
        let radix = power_of_two(32 * self.words);
        let spills = match range.is_signed() {
            true => -&radix <= range.low && range.low < -&self.modulus && range.high < radix,
            false => radix <= range.high && range.high < &radix * 2,
        };
        spills && &self.modulus * 2 > radix
    }

    /// Replaces that carry or borrow with what it is worth, which may carry or borrow once more.
    fn absorb_spill(&self, b: &Builder, x: &Number) -> Number {
        let radix = power_of_two(32 * self.words);
        let worth = Number::constant(&radix - &self.modulus);
        b.step(format!(
            "fold: 2^{} is {:#x}",
            32 * self.words,
            worth.range.high
        ));
        let kept = Number::unsigned(b, &x.limbs[..self.words]);
        let if_set = |mask| Number::unsigned(b, &worth.limbs.masked(b, mask));
        let (sum, range) = if x.range.is_signed() {
            let high = x.range.high.clone().max(&self.modulus - 1);
            let range = Range::new(&x.range.low + &self.modulus, high);
            (Sum::difference(&kept, &if_set(x.sign(b))), range)
        } else {
            // ptxas makes one instruction of the carry and this comparison, and three of a negation.
            let mask = b.less(Word::ZERO, x.limbs[self.words]);
            let high = (&x.range.high - &self.modulus).max(radix - 1);
            (Sum::from(kept).plus(1, if_set(mask)), Range::new(0, high))
        };
        Number::new(b, &sum.exact(b).words(b, range.words()), range)
    }

    /// Halves the range of an `x` that is not negative, and not fully reduced.
    pub(super) fn tighten(&self, b: &Builder, x: &Number) -> Number {
        b.step("subtract the modulus, or a multiple of it, unless that borrows");
        x.subtract_if_fits(b, &self.halving(&x.range.high)).0
    }

    /// The least multiple of the modulus that, taken from what it fits in, leaves `0..=high` below it.
    pub fn halving(&self, high: &BigInt) -> BigInt {
        (high / &self.modulus + 2) / 2 * &self.modulus
    }

    /// Whether a few conditional steps reduce `range` more cheaply than a fold or a quotient would.
    pub(super) fn is_near(&self, range: &Range) -> bool {
        let is_short = self.balanced(&power_of_two(self.nearest_power())).bits() <= 64;
        let folds = is_short || self.table(self.words).is_some();
        let moduli = if folds && self.words > 1 {
            FEW_MODULI_IF_FOLDING
        } else {
            FEW_MODULI
        };
        let near = &self.modulus * moduli;
        &range.high - &range.low < near && range.high < near
    }

    /// The least multiple of the modulus that, added to a member of `range`, leaves it not negative.
    pub fn offset(&self, range: &Range) -> BigInt {
        (-&range.low).max(0.into()).next_multiple_of(&self.modulus)
    }

    /// Adds a multiple of the modulus: always if that is harmless, else only to a negative `x`.
    fn lift(&self, b: &Builder, x: Number, goal: &BigInt) -> Number {
        let offset = self.offset(&x.range);
        if &x.range.high + &offset <= *goal || !self.is_near(&x.range) {
            return x.plus(b, offset);
        }
        b.step("add the modulus, or a multiple of it, to a negative value");
        let range = Range::new(0, x.range.high.clone().max(&offset - 1));
        let words = x.words(b, range.words());
        let added = constant_words(&offset, words.len());
        let taken = constant_words(&-&offset, words.len());
        // A mask needs no instruction for a limb of 0 or of all ones.
        let needs_mask = |limb: &&Word| !matches!(**limb, Word::ZERO | Word::ONES);
        let masks = |limbs: &[Word]| limbs.iter().filter(needs_mask).count();
        let limbs = if b.may_guard && masks(&added).min(masks(&taken)) >= FEWEST_GUARDED {
            b.add_limbs_if(x.sign_word(), &words, &added)
        } else if masks(&taken) < masks(&added) {
            let taken = taken.masked(b, x.sign(b));
            b.subtract_limbs(&words, &taken, None).0
        } else {
            let added = added.masked(b, x.sign(b));
            b.add_limbs(&words, &added, None).0
        };
        Number::new(b, &limbs, range)
    }
}
