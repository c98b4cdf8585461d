//! Exact integers in registers, each in as few words as its range needs.

use super::Number;
use crate::analysis::{Needed, Range, Width};
use crate::ir::{Builder, Word};
use crate::limbs::{Bitwise, Integer, Limbs, Sum};
use num_traits::Signed;

/// The count of a width in a formula whose lengths are all literals.
pub fn count(width: &Width) -> usize {
    width.known().expect("a width in registers is known")
}

fn words(needed: Needed) -> usize {
    needed.map_or(usize::MAX, count)
}

impl Integer for Number {
    type Limbs = Vec<Word>;

    fn from_limbs(b: &Builder, limbs: &Vec<Word>) -> Self {
        Self::unsigned(b, limbs)
    }

    fn from_signed(b: &Builder, limbs: &Vec<Word>) -> Self {
        Self::new(b, limbs, Range::of_integer(32 * limbs.len(), true))
    }

    fn known(&self, _: &Builder) -> Option<Self> {
        Some(self.clone())
    }

    fn within(&self, b: &Builder, range: &Range) -> Self {
        Self::new(b, &self.words(b, range.words()), range.clone())
    }

    fn unsigned_limbs(&self, _: &Builder) -> Vec<Word> {
        self.limbs.clone()
    }

    fn wrapped(&self, b: &Builder, width: &Width) -> Vec<Word> {
        self.words(b, count(width))
    }

    fn is_negative(&self, b: &Builder) -> Word {
        match self.range.high.is_negative() {
            true => Word::ONES,
            false => self.sign(b),
        }
    }

    fn overflows(&self, b: &Builder, width: &Width) -> Word {
        let words = count(width);
        let above = self.range.shift_right(32 * words);
        if !above.high.is_positive() {
            return self.sign(b);
        }
        if !above.is_signed() && above.high.bits() == 1 {
            b.narrow(self.limbs[words], 1);
            return self.limbs[words];
        }
        b.not(self.limbs[words..].to_vec().all_zero(b))
    }

    fn equals(&self, b: &Builder, other: &Self) -> Word {
        let count = self.range.union(&other.range).words();
        self.words(b, count).equals(b, &other.words(b, count))
    }

    fn sum(b: &Builder, sum: &Sum, needed: Needed) -> Self {
        sum.evaluate(b, words(needed), None)
    }

    fn bitwise(&self, b: &Builder, op: Bitwise, other: &Self, needed: Needed) -> Self {
        let range = op.1(&self.range, &other.range).clip(words(needed));
        Self::zip(b, [self, other], range, |x, y| op.0(b, x, y))
    }

    fn choose(b: &Builder, condition: Word, [x, y]: [&Self; 2], needed: Needed) -> Self {
        let range = x.range.union(&y.range).clip(words(needed));
        Self::zip(b, [x, y], range, |x, y| b.select(condition, x, y))
    }

    fn shift_left(&self, b: &Builder, count: &Self, needed: Needed) -> Self {
        self.left(b, count, words(needed))
    }

    fn shift_right(&self, b: &Builder, count: &Self, needed: Needed) -> Self {
        self.right(b, count, words(needed))
    }
}
