//! Counts of bits, and the shifts that normalise a number by such a count.

use super::digits::shifted_left;
use crate::ir::Builder;
use crate::ir::{Array, ArrayId, Index, IndexOp, Op, Word};

/// Past this many selects, words move through an array, at an address that depends on the count.
const MOST_SELECTS: usize = 640;

/// The position after the highest set bit, or 0 if there is none.
pub fn bit_len(b: &mut Builder, limbs: &[Word]) -> Word {
    let (mut top, mut end) = (Word::ZERO, Word::Constant(32));
    for (index, &limb) in (1u32..).zip(limbs) {
        let is_zero = if index == 1 {
            Word::ZERO
        } else {
            b.equal(limb, Word::ZERO)
        };
        top = b.select(is_zero, top, limb);
        end = b.select(is_zero, end, Word::Constant(32 * index));
    }
    let zeros = b.emit(Op::LeadingZeros, &[top], 32);
    b.emit(Op::Subtract, &[end, zeros], 32 * limbs.len() as u32)
}

/// How many bits are set.
pub fn count_ones(b: &mut Builder, limbs: &[Word]) -> Word {
    limbs.iter().fold(Word::ZERO, |total, &limb| {
        let ones = b.emit(Op::CountOnes, &[limb], 32);
        b.wrapping_add(total, ones)
    })
}

/// The position of the lowest set bit, or 0 if there is none.
pub fn trailing_zeros(b: &mut Builder, limbs: &[Word]) -> Word {
    let (mut lowest, mut start) = (Word::Constant(1), Word::ZERO);
    for (index, &limb) in limbs.iter().enumerate().rev() {
        let is_zero = b.equal(limb, Word::ZERO);
        lowest = b.select(is_zero, lowest, limb);
        start = b.select(is_zero, start, Word::Constant(32 * index as u32));
    }
    let reversed = b.emit(Op::ReverseBits, &[lowest], u32::MAX);
    let zeros = b.emit(Op::LeadingZeros, &[reversed], 31);
    b.wrapping_add(start, zeros)
}

/// All ones if `word` is odd, else 0.
pub fn odd_mask(b: &mut Builder, word: Word) -> Word {
    let bit = b.and(word, Word::Constant(1));
    b.wrapping_subtract(Word::ZERO, bit)
}

/// All ones if the number in `limbs` is 1, else 0.
pub fn is_one(b: &mut Builder, limbs: &[Word]) -> Word {
    let lowest = b.xor(limbs[0], Word::Constant(1));
    b.all_zero(&[&[lowest], &limbs[1..]].concat())
}

/// `limbs`, cut or filled with zeros to `count` words.
pub fn padded(limbs: &[Word], count: usize) -> Vec<Word> {
    let mut limbs = limbs.to_vec();
    limbs.resize(count, Word::ZERO);
    limbs
}

/// The low `words` words of `limbs << count`. The builder's bound on `count` decides the cost.
pub fn shifted_up(b: &mut Builder, limbs: &[Word], count: Word, words: usize) -> Vec<Word> {
    let mut reversed = padded(limbs, words);
    reversed.reverse();
    let mut moved = moved_down(b, reversed, count);
    moved.reverse();
    padded(&shifted_left(b, &moved, count), words)
}

/// `limbs >> count`, in as many words. The builder's bound on `count` decides the cost.
pub fn shifted_down(b: &mut Builder, limbs: &[Word], count: Word) -> Vec<Word> {
    let moved = moved_down(b, padded(limbs, limbs.len() + 1), count);
    let shift = |pair: &[Word]| b.funnel_right(pair[0], pair[1], count);
    moved.windows(2).map(shift).collect()
}

/// Moves `limbs` towards index 0 by `count / 32` places, with zeros coming in behind.
fn moved_down(b: &mut Builder, mut limbs: Vec<Word>, count: Word) -> Vec<Word> {
    let (length, furthest) = (limbs.len(), b.max(count) as usize / 32);
    let moved = |limbs: &[Word], places: usize| padded(&limbs[places.min(length)..], length);
    let stages = usize::BITS - furthest.leading_zeros();
    if count.constant().is_some() {
        return moved(&limbs, furthest);
    }
    if length * stages as usize > MOST_SELECTS {
        let array = b.temporary(length + furthest);
        b.store_all(array, 0, &padded(&limbs, length + furthest));
        // An invalid modulus can break the bound on `count`, but not the array's.
        let start = (Index::from(count) / 32).apply(IndexOp::Min, furthest);
        return b.load_all(array, start, length);
    }
    // The longest move goes first, so that words that no later stage reads are dead.
    for stage in (0..stages).rev() {
        let condition = b.shift_left(count, 31 - 5 - stage);
        limbs = b.select_limbs(condition, &moved(&limbs, 1 << stage), &limbs);
    }
    limbs
}

/// An array that holds `words`: a table if they are all constants.
pub fn stored(b: &mut Builder, words: &[Word]) -> ArrayId {
    if let Some(table) = words.iter().map(|word| word.constant()).collect() {
        return b.array(Array::Constant(table));
    }
    let array = b.temporary(words.len());
    b.store_all(array, 0, words);
    array
}
