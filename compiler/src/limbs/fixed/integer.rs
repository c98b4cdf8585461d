//! Exact integers in registers, each in as few words as its range needs.
//!
//! Where a function takes `words`, only that many low words of its result need be right.

use super::number::Number;
use super::shift;
use crate::analysis::range::Range;
use crate::analysis::width::{Needed, Width};
use crate::ir::Builder;
use crate::ir::Word;
use crate::limbs::sum::Sum;
use crate::limbs::{Bitwise, Integer, Limbs};
use num_traits::Signed;

/// `op` on each pair of words, for a result known to be in `range`.
pub fn limbwise(
    b: &mut Builder,
    [x, y]: [&Number; 2],
    range: Range,
    mut op: impl FnMut(&mut Builder, Word, Word) -> Word,
) -> Number {
    let (x, y) = (x.words(b, range.words()), y.words(b, range.words()));
    let limbs: Vec<Word> = x.into_iter().zip(y).map(|(x, y)| op(b, x, y)).collect();
    Number::new(b, &limbs, range)
}

/// `x` modulo 2^`bits`.
pub fn wrap(b: &mut Builder, x: &Number, bits: usize) -> Number {
    let range = x.range.wrap(bits);
    if range == x.range {
        return x.clone();
    }
    let mask = Number::constant(Range::of_bits(bits).high);
    limbwise(b, [x, &mask], range, Builder::and)
}

/// `x` if the top bit of `condition` is set, else `y`.
pub fn select(b: &mut Builder, condition: Word, x: &Number, y: &Number, words: usize) -> Number {
    select_within(b, condition, [x, y], x.range.union(&y.range).clip(words))
}

/// [`select`], where the caller has shown that the one chosen is in `range`.
pub fn select_within(b: &mut Builder, condition: Word, pair: [&Number; 2], range: Range) -> Number {
    limbwise(b, pair, range, |b, x, y| b.select(condition, x, y))
}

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

    fn from_signed(b: &mut Builder, limbs: &Vec<Word>) -> Self {
        Self::new(b, limbs, Range::of_signed_bits(32 * limbs.len()))
    }

    fn known(&self, _: &Builder) -> Option<Self> {
        Some(self.clone())
    }

    fn within(&self, b: &mut Builder, range: &Range) -> Self {
        let limbs = self.words(b, range.words());
        Self::new(b, &limbs, range.clone())
    }

    fn unsigned_limbs(&self, _: &mut Builder) -> Vec<Word> {
        self.limbs.clone()
    }

    fn wrapped(&self, b: &mut Builder, width: &Width) -> Vec<Word> {
        self.words(b, count(width))
    }

    fn is_negative(&self, b: &mut Builder) -> Word {
        match self.range.high.is_negative() {
            true => Word::ONES,
            false => self.sign(b),
        }
    }

    fn overflows(&self, b: &mut Builder, width: &Width) -> Word {
        let words = count(width);
        let above = self.range.shift_right(32 * words);
        if !above.high.is_positive() {
            return self.sign(b);
        }
        if !above.is_signed() && above.high.bits() == 1 {
            b.narrow(self.limbs[words], 1);
            return self.limbs[words];
        }
        let fits = b.all_zero(&self.limbs[words..]);
        b.not(fits)
    }

    fn equals(&self, b: &mut Builder, other: &Self) -> Word {
        let count = self.range.union(&other.range).words();
        let (x, y) = (self.words(b, count), other.words(b, count));
        x.zip(b, &y, Builder::xor).all_zero(b)
    }

    fn sum(b: &mut Builder, sum: &Sum, needed: Needed) -> Self {
        sum.evaluate(b, words(needed), None)
    }

    fn bitwise(&self, b: &mut Builder, op: Bitwise, other: &Self, needed: Needed) -> Self {
        let range = match op {
            Bitwise::And => self.range.and(&other.range),
            Bitwise::Or => self.range.or(&other.range),
            Bitwise::Xor => self.range.xor(&other.range),
        };
        let range = range.clip(words(needed));
        limbwise(b, [self, other], range, |b, x, y| op.apply(b, x, y))
    }

    fn choose(b: &mut Builder, condition: Word, [x, y]: [&Self; 2], needed: Needed) -> Self {
        select(b, condition, x, y, words(needed))
    }

    fn shift_left(&self, b: &mut Builder, count: &Self, needed: Needed) -> Self {
        shift::left(b, self, count, words(needed))
    }

    fn shift_right(&self, b: &mut Builder, count: &Self, needed: Needed) -> Self {
        shift::right(b, self, count, words(needed))
    }
}
