//! Reduction for moduli just off a power of two: the top of a number is worth a small multiple of
//! itself, and is added back in.
//!
//! The factor is Crandall's, of US patent 5159632, 1992. The table of signed limbs is from Solinas,
//! "Generalized Mersenne numbers", 1999.

use super::{Field, Reduction};
use crate::analysis::{Range, power_of_two, words_of};
use crate::ir::{Builder, Word};
use crate::limbs::fixed::{Columns, Method};
use crate::limbs::{Number, Sum};
use crate::machine::tuned::field::MOST_REPEATS;
use num_bigint::BigInt;
use num_traits::Zero;

/// B^2 - B + 1, for B = 2^32.
pub const GOLDILOCKS: u64 = 0xffff_ffff_0000_0001;

impl Field {
    /// A number congruent to `sum`, and less than the modulus from 0.
    ///
    /// B^2 is B - 1, B^3 is -1 and B^4 is -B. Adding B before the fold and taking it off afterwards
    /// brings any two words below the modulus, so that only a negative outcome needs correcting.
    pub(super) fn goldilocks(&self, b: &Builder, sum: Sum, method: Method) -> Number {
        let bias = self.offset(&sum.range()) + power_of_two(32);
        let biased = sum
            .plus_constant(bias)
            .evaluate(b, usize::MAX, Some(method));
        if biased.range.magnitude_bits() > 128 + 16 {
            return Sum::difference(&biased, &Number::constant(1u64 << 32)).exact(b);
        }
        b.step("fold: 2^64 is 2^32 - 1, and 2^96 is -1");
        let x = biased.words(b, 5);
        let (middle, carry) = b.add(x[1], x[2], None);
        // A sum that carried has room for its carry.
        let (middle, _) = b.add(middle, Word::ZERO, carry);
        let (_, carry) = b.add(x[1], x[2], None);
        let top = b.wrapping_add(x[4], Word::ONE);
        let (taken, _) = b.add_limbs(&[x[2], top], &[x[3]], carry);
        let kept = Number::unsigned(b, &[x[0], middle]);
        let most = BigInt::from(b.max(taken[1])) + 1;
        let taken = Number::new(b, &taken, Range::new(1u64 << 32, most << 32));
        Sum::difference(&kept, &taken).exact(b)
    }

    /// A number congruent to `x` and at most half as large, if `reduction` can make one.
    pub(super) fn fold(
        &self,
        b: &Builder,
        x: &Number,
        reduction: Reduction,
        goal: &BigInt,
    ) -> Option<Number> {
        let is_long = x.limbs.len() > self.words + 1;
        let bit = match reduction {
            Reduction::Table | Reduction::Goldilocks if is_long => return self.fold_by_table(b, x),
            Reduction::FoldWords if is_long => 32 * self.words,
            Reduction::Barrett | Reduction::Montgomery(..) => return None,
            _ => self.nearest_power(),
        };
        let factor = self.balanced(&power_of_two(bit));
        let top = x.range.shift_right(bit);
        let range = top.times(&factor).add(&Range::of_bits(bit));
        // A range that is near is lifted later, under a mask.
        let mut offset = if self.is_near(&range) {
            BigInt::ZERO
        } else {
            self.offset(&range)
        };
        if (&range.high - &range.low + &self.modulus) * 2 > x.range.high {
            return None;
        }
        b.step(format!("fold: 2^{bit} is {factor:#x}"));
        let low = x.low_bits(b, bit);
        let mut high = x.high_bits(b, bit);
        // Folding one more than the top subtracts the modulus for next to nothing. Adding it back
        // under a mask is cheaper than a subtraction and a select, as most of its limbs are ones.
        let is_last = !range.is_signed() && range.high > *goal && range.high < &self.modulus * 2;
        if is_last && power_of_two(bit) - &factor == self.modulus {
            high = high.plus(b, 1);
            offset = -power_of_two(bit);
        }
        let folded = Sum::from(low).plus(factor, high);
        Some(folded.plus_constant(offset).exact(b))
    }

    /// The exponent of the power of two that is nearest to the modulus.
    pub(super) fn nearest_power(&self) -> usize {
        let bits = self.modulus.bits();
        let is_nearer_above = self.modulus.bit(bits - 2);
        if is_nearer_above {
            bits as usize
        } else {
            bits as usize - 1
        }
    }

    /// For each of `count` words above the modulus, small signed limbs that its weight is congruent to.
    pub(super) fn table(&self, count: usize) -> Option<Vec<Vec<i64>>> {
        let mut rest = self.balanced(&power_of_two(32 * self.words));
        let mut first = Vec::new();
        for _ in 0..self.words {
            let limb = i64::from(words_of(&rest, 1)[0] as i32);
            rest = (rest - limb) >> 32;
            first.push(limb);
        }
        let mut rows = Vec::new();
        let mut row = first.clone();
        while rows.len() < count {
            if !rest.is_zero() || row.iter().any(|limb| limb.abs() > MOST_REPEATS) {
                return None;
            }
            rows.push(row.clone());
            row.insert(0, 0);
            let spilled = row.pop()?;
            for (limb, unit) in row.iter_mut().zip(&first) {
                *limb += spilled * unit;
            }
        }
        Some(rows)
    }

    /// Replaces every word above the modulus at once, with no product.
    fn fold_by_table(&self, b: &Builder, x: &Number) -> Option<Number> {
        let (low, high) = x.limbs.split_at(self.words);
        let table = self.table(high.len())?;
        let mut range = Range::of_bits(32 * self.words);
        for (row, &word) in table.iter().zip(high) {
            let weight = row
                .iter()
                .rfold(BigInt::zero(), |sum, limb| (sum << 32) + limb);
            range = range.add(&Range::new(0, b.max(word)).times(&weight));
        }
        let offset = Number::constant(self.offset(&range));
        let range = range.add(&offset.range);
        b.step("fold each high word by its signed limbs");
        let mut columns = Columns::new(range.words());
        columns.add(0, low, false);
        columns.add(0, &offset.limbs, false);
        for (row, &word) in table.iter().zip(high) {
            for (position, &limb) in row.iter().enumerate() {
                for _ in 0..limb.abs() {
                    columns.add(position, &[word], limb < 0);
                }
            }
        }
        Some(Number::new(b, &columns.finish(b, 0), range))
    }
}
