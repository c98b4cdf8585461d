//! Counts and tests of a row's bits.

use super::{Limbs, Local, Number, Whole};
use crate::analysis::Width;
use crate::ir::{Array, ArrayId, Builder, Index, Op, Word};

const WORD_BITS: Word = Word::Constant(32);

/// The bits in the row's words, as a word.
pub(super) fn capacity(b: &Builder, x: &impl Local) -> Word {
    let count = |[bits]: [Word; 1], _, _| [b.wrapping_add(bits, WORD_BITS)];
    x.fold(b, false, [Word::ZERO], count)[0]
}

/// A bound on the row's length in bits, from what the builder knows.
pub fn most_bits(b: &Builder, x: &impl Whole) -> Index {
    match x.known() {
        Some(words) => Number::unsigned(b, &words).range.magnitude_bits().into(),
        None => x.width().index() * 32,
    }
}

/// The position after the highest set bit, or 0 if there is none.
pub(super) fn bit_len(b: &Builder, x: &impl Local) -> Word {
    let start = [Word::ZERO, WORD_BITS];
    let [top, end] = x.fold(b, false, start, |[top, end], position, word| {
        let is_zero = match position {
            Word::ZERO => Word::ZERO,
            _ => b.equal(word, Word::ZERO),
        };
        let own = b.emit(Op::MultiplyLow, &[position, WORD_BITS, WORD_BITS], u32::MAX);
        [b.select(is_zero, top, word), b.select(is_zero, end, own)]
    });

    let most = (x.width().known()).map_or(u32::MAX, |words| 32 * words as u32);
    b.emit(Op::Subtract, &[end, b.leading_zeros(top)], most)
}

/// How many bits are set.
pub(super) fn count_ones(b: &Builder, x: &impl Local) -> Word {
    x.fold(b, false, [Word::ZERO], |[total], _, word| {
        [b.wrapping_add(total, b.emit(Op::CountOnes, &[word], 32))]
    })[0]
}

/// The position of the lowest set bit, or 0 if there is none.
pub(super) fn trailing_zeros(b: &Builder, x: &impl Local) -> Word {
    let none = [Word::ONE, Word::ZERO];
    let [lowest, start] = x.fold(b, true, none, |[lowest, start], position, word| {
        let is_zero = b.equal(word, Word::ZERO);
        let own = b.shift_left(position, 5);
        [(lowest, word), (start, own)].map(|(old, new)| b.select(is_zero, old, new))
    });
    let reversed = b.emit(Op::ReverseBits, &[lowest], u32::MAX);
    b.wrapping_add(start, b.emit(Op::LeadingZeros, &[reversed], 31))
}

/// All ones if the row is odd, else 0.
pub fn odd_mask(b: &Builder, x: &impl Limbs) -> Word {
    b.negate(b.and(x.lowest(b), Word::ONE))
}

/// All ones if the row holds 1, else 0.
pub fn is_one<L: Whole>(b: &Builder, x: &L) -> Word {
    x.equals(b, &vec![Word::ONE].into())
}

/// The row with the bits of `word` set in its lowest word.
pub fn with_bits<L: Whole>(b: &Builder, x: &L, word: Word) -> L {
    x.zip(b, &vec![word].into(), |x, y| b.or(x, y))
}

/// The row, or 1 if it holds 0; and all ones if it did.
pub fn at_least_one<L: Whole>(b: &Builder, x: &L) -> (L, Word) {
    let is_zero = x.all_zero(b);
    let choose = |word, one| match one {
        Word::ZERO => word,
        _ => b.select(is_zero, one, word),
    };
    (x.zip(b, &vec![Word::ONE].into(), choose), is_zero)
}

/// Room for `count` rows of `width`, which matter only from the first access to the last.
pub fn scratch(b: &Builder, count: usize, width: &Width) -> ArrayId {
    match width.known() {
        Some(words) => b.temporary(count * words),
        None => b.array(Array::Scratch(width.index() * count)),
    }
}
