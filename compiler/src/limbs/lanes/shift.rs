//! Shifts of spread numbers by a count that is common to the group.

use super::{Group, Part};
use crate::ir::{Builder, Word};
use crate::limbs::bits::bit_len;
use crate::limbs::fixed::padded;
use crate::limbs::{Limbs, Number};

/// A count of whole parts, and of bits besides.
#[derive(Clone)]
pub struct Shift {
    group: Group,
    parts: Word,
    bits: Number,
}

impl Shift {
    /// The shift that sets the top bit of `x`.
    pub fn to_the_top(b: &Builder, Part { group, words }: &Part) -> Self {
        let capacity = 32 * group.words as u32;
        let zeros = b.wrapping_subtract(capacity.into(), bit_len(b, words));
        let empty = b.leading_zeros(group.votes(b, b.any(words)));
        let bits = group.shuffle(b, zeros, b.wrapping_subtract(31.into(), empty));
        // That lane's part is not 0. If the number is, this steers only selects.
        b.narrow(bits, capacity - 1);
        let parts = b.wrapping_subtract(empty, Word::Constant(32 - group.lanes));
        let (group, bits) = (*group, Number::unsigned(b, &[bits]));
        Self { group, parts, bits }
    }

    pub fn up(&self, b: &Builder, x: &[Word]) -> Vec<Word> {
        let both = Number::unsigned(b, x).left(b, &self.bits, 2 * self.group.words);
        self.gather(b, &both, b.wrapping_subtract(self.group.index, self.parts))
    }

    pub fn down(&self, b: &Builder, x: &[Word]) -> Vec<Word> {
        let raised = Number::unsigned(b, &[&padded(&[], x.len()), x].concat());
        let both = raised.right(b, &self.bits, 2 * x.len());
        let lane = b.wrapping_add(self.group.index, self.parts);
        self.gather(b, &both, b.wrapping_add(lane, Word::ONE))
    }

    /// The low half of `both` from `lane`, joined with its high half from the lane below that.
    fn gather(&self, b: &Builder, both: &Number, lane: Word) -> Vec<Word> {
        let (group, both) = (self.group, both.words(b, 2 * self.group.words));
        let (low, high) = both.split_at(group.words);
        let below = b.wrapping_subtract(lane, Word::ONE);
        (group.fetch(b, low, lane)).zip(b, &group.fetch(b, high, below), |x, y| b.or(x, y))
    }
}
