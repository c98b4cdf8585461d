//! Bit operations, comparisons and selects on exact integers.
//!
//! Where a function takes `words`, only that many low words of its result need be right.

use super::number::{Number, Truth};
use super::sum::Sum;
use crate::analysis::range::Range;
use crate::ir::Builder;
use crate::ir::Word;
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

/// `-x - 1`
pub fn not(b: &mut Builder, x: &Number, words: usize) -> Number {
    let ones = Number::constant(-1);
    limbwise(b, [x, &ones], x.range.not().clip(words), Builder::xor)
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

/// `x < y`
pub fn less(b: &mut Builder, x: &Number, y: &Number) -> Truth {
    let difference = Sum::difference(x, y).exact(b);
    let mask = if difference.range.high.is_negative() {
        Word::ONES
    } else {
        difference.sign(b)
    };
    Truth::from_mask(b, mask)
}

/// `x == y`
pub fn equal(b: &mut Builder, x: &Number, y: &Number) -> Truth {
    let count = x.range.union(&y.range).words();
    let (x, y) = (x.words(b, count), y.words(b, count));
    let differences: Vec<Word> = x.into_iter().zip(y).map(|(x, y)| b.xor(x, y)).collect();
    let mask = b.all_zero(&differences);
    Truth::from_mask(b, mask)
}

/// `x.min(y)`
pub fn min(b: &mut Builder, x: &Number, y: &Number, words: usize) -> Number {
    let x_is_less = less(b, x, y).mask;
    select_within(b, x_is_less, [x, y], x.range.min(&y.range).clip(words))
}

/// `x.max(y)`
pub fn max(b: &mut Builder, x: &Number, y: &Number, words: usize) -> Number {
    let x_is_less = less(b, x, y).mask;
    select_within(b, x_is_less, [y, x], x.range.max(&y.range).clip(words))
}

/// Whether `x` is negative or needs more than `words` words.
pub fn overflows(b: &mut Builder, x: &Number, words: usize) -> Truth {
    let above = x.range.shift_right(32 * words);
    if !above.high.is_positive() {
        let sign = x.sign(b);
        return Truth::from_mask(b, sign);
    }
    if !above.is_signed() && above.high.bits() == 1 {
        return Truth::from_bit(b, x.limbs[words]);
    }
    let fits = b.all_zero(&x.limbs[words..]);
    let mask = b.not(fits);
    Truth::from_mask(b, mask)
}
