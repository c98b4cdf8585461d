//! Shifts of rows and of exact integers.
//!
//! Where a function takes `words`, only that many low words of its result need be right.

use super::{Number, padded};
use crate::analysis::{Range, capped};
use crate::ir::{Builder, Index, Word};
use crate::limbs::Limbs;
use crate::machine::tuned::limbs::MOST_SELECTS;

/// `limbs << (bits % 32)`, one word longer.
pub fn shifted_left(b: &Builder, limbs: &[Word], bits: impl Into<Word>) -> Vec<Word> {
    let bits = bits.into();
    let padded = [&[Word::ZERO], limbs, &[Word::ZERO]].concat();
    let shift = |pair: &[Word]| b.funnel_left(pair[0], pair[1], bits);
    padded.windows(2).map(shift).collect()
}

/// `limbs >> (bits % 32)`, one word shorter.
pub fn shifted_right(b: &Builder, limbs: &[Word], bits: Word) -> Vec<Word> {
    let shift = |pair: &[Word]| b.funnel_right(pair[0], pair[1], bits);
    limbs.windows(2).map(shift).collect()
}

pub fn reversed(mut limbs: Vec<Word>) -> Vec<Word> {
    limbs.reverse();
    limbs
}

/// Moves `limbs` towards index 0 by `count / 32` places, with zeros coming in behind.
pub fn moved_down(b: &Builder, limbs: Vec<Word>, count: Word) -> Vec<Word> {
    let length = limbs.len();
    let furthest = b.max(count) as usize / 32;
    let stages = usize::BITS - furthest.leading_zeros();
    if count.constant().is_some() {
        return padded(&limbs[furthest.min(length)..], length);
    } else if length * stages as usize <= MOST_SELECTS || b.has_secrets {
        // The longest move goes first, so that words that no later stage reads are dead.
        let stage = |limbs, stage| moved_if(b, limbs, count, stage, Word::ZERO);
        return (0..stages).rev().fold(limbs, stage);
    }
    let array = b.temporary(length + furthest);
    b.store_all(array, 0, &padded(&limbs, length + furthest));
    // An invalid modulus can break the bound on `count`, but not the array's.
    b.load_all(array, (Index::from(count) / 32).min(furthest), length)
}

/// The same for a count of any size, with `fill` behind. No address and no branch depends on it.
fn moved_any(b: &Builder, limbs: Vec<Word>, count: &Number, fill: Word) -> Vec<Word> {
    let stages = limbs.len().next_power_of_two().ilog2();
    let mut beyond = count.limbs.clone();
    let live = (count.range.magnitude_bits().saturating_sub(5) as u32).min(stages);
    // The shortest move goes first, so that words of padding stay known for longest.
    let limbs = (0..live).fold(limbs, |x, stage| moved_if(b, x, beyond[0], stage, fill));
    beyond[0] = b.shift_right(beyond[0], 5 + stages);
    Limbs::select(b, beyond.all_zero(b), &limbs, &vec![fill; limbs.len()])
}

/// Moves `limbs` by 2^`stage` places, if `count / 32` has that bit.
fn moved_if(b: &Builder, limbs: Vec<Word>, count: Word, stage: u32, fill: Word) -> Vec<Word> {
    let mut moved = limbs[limbs.len().min(1 << stage)..].to_vec();
    moved.resize(limbs.len(), fill);
    Limbs::select(b, b.shift_left(count, 31 - 5 - stage), &moved, &limbs)
}

impl Number {
    /// `self << bits`
    pub fn left_by(&self, b: &Builder, bits: usize, words: usize) -> Self {
        if bits / 32 >= words || self.limbs.is_empty() {
            return Self::constant(0);
        }
        let range = self.range.shift_left(bits).clip(words);
        let moved = self.words(b, range.words().saturating_sub(bits / 32));
        let high = shifted_left(b, &moved, bits as u32 % 32);
        Self::new(b, &[padded(&[], bits / 32), high].concat(), range)
    }

    /// `self >> bits`, which floors.
    pub fn right_by(&self, b: &Builder, bits: usize, words: usize) -> Self {
        let bits = bits.min(32 * self.limbs.len());
        let range = self.range.shift_right(bits).clip(words);
        let source = self.words(b, bits / 32 + range.words() + 1);
        let limbs = shifted_right(b, &source[bits / 32..], Word::Constant(bits as u32 % 32));
        Self::new(b, &limbs, range)
    }

    /// All of `self >> bits`.
    pub fn high_bits(&self, b: &Builder, bits: usize) -> Self {
        self.right_by(b, bits, usize::MAX)
    }

    /// `self << count`, for a count that is not negative. Unless it is constant, `words` is finite.
    pub fn left(&self, b: &Builder, count: &Self, words: usize) -> Self {
        if let Some(bits) = count.range.constant() {
            return self.left_by(b, capped(bits), words);
        }
        let furthest = (self.range).shift_left(capped(&count.range.high).min(32 * words));
        let range = (self.range.union(&furthest).union(&Range::new(0, 0))).clip(words);
        let limbs = shifted_left(b, &self.words(b, range.words()), count.limbs[0]);
        let limbs = reversed(padded(&limbs, range.words()));
        Self::new(b, &reversed(moved_any(b, limbs, count, Word::ZERO)), range)
    }

    /// `self >> count`, for a count that is not negative.
    pub fn right(&self, b: &Builder, count: &Self, words: usize) -> Self {
        if let Some(bits) = count.range.constant() {
            return self.right_by(b, capped(bits), words);
        }
        let range = self.range.shift_right_by(&count.range).clip(words);
        let sign = self.sign(b);
        let mut moved = moved_any(b, self.limbs.clone(), count, sign);
        moved.resize(range.words() + 1, sign);
        Self::new(b, &shifted_right(b, &moved, count.limbs[0]), range)
    }
}
