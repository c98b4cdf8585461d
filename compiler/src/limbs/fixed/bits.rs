//! Moves words about: padding, shifts by a run-time count, and tables.

use super::digits::shifted_left;
use crate::ir::{Array, ArrayId, Builder, Index, IndexOp, Word};
use crate::target::limbs::MOST_SELECTS;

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
    shifted_right(b, &moved, count)
}

/// `limbs >> (bits % 32)`, one word shorter.
pub fn shifted_right(b: &mut Builder, limbs: &[Word], bits: Word) -> Vec<Word> {
    let shift = |pair: &[Word]| b.funnel_right(pair[0], pair[1], bits);
    limbs.windows(2).map(shift).collect()
}

/// Moves `limbs` towards index 0 by `count / 32` places, with zeros coming in behind.
fn moved_down(b: &mut Builder, limbs: Vec<Word>, count: Word) -> Vec<Word> {
    let (length, furthest) = (limbs.len(), b.max(count) as usize / 32);
    let stages = usize::BITS - furthest.leading_zeros();
    if count.constant().is_some() {
        return padded(&limbs[furthest.min(length)..], length);
    }
    if length * stages as usize <= MOST_SELECTS || b.constant_time {
        // The longest move goes first, so that words that no later stage reads are dead.
        return moved_by_selects(b, limbs, count, (0..stages).rev(), Word::ZERO);
    }
    let array = b.temporary(length + furthest);
    b.store_all(array, 0, &padded(&limbs, length + furthest));
    // An invalid modulus can break the bound on `count`, but not the array's.
    let start = (Index::from(count) / 32).apply(IndexOp::Min, furthest);
    b.load_all(array, start, length)
}

/// Moves `limbs` towards index 0 by the bits of `count / 32` at `stages`, with `fill` behind.
pub fn moved_by_selects(
    b: &mut Builder,
    mut limbs: Vec<Word>,
    count: Word,
    stages: impl Iterator<Item = u32>,
    fill: Word,
) -> Vec<Word> {
    for stage in stages {
        let condition = b.shift_left(count, 31 - 5 - stage);
        let mut moved = limbs[limbs.len().min(1 << stage)..].to_vec();
        moved.resize(limbs.len(), fill);
        limbs = b.select_limbs(condition, &moved, &limbs);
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
