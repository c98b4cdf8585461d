//! Numbers that a group of lanes shares, a part in each.

mod group;
mod montgomery;
mod shift;

pub use group::Group;
pub use montgomery::Montgomery;
pub use shift::Shift;

use super::fixed::padded;
use super::{Limbs, Parts, Whole};
use crate::ir::{Builder, Family, Word};

/// This lane's part of a row. Words that come with it, such as `top`, are common to the group.
#[derive(Clone, PartialEq)]
pub struct Part {
    pub group: Group,
    pub words: Vec<Word>,
}

impl Part {
    /// Another part in the same group.
    pub fn with(&self, mut words: Vec<Word>) -> Self {
        let group = self.group;
        words.resize(group.words, Word::ZERO);
        Self { group, words }
    }

    /// Passes up what each lane holds past its L words. Gives the part, and the word that follows
    /// the whole number.
    pub fn settle(&self, b: &Builder, words: &[Word]) -> (Self, Word) {
        let (part, excess) = words.split_at(self.group.words);
        let incoming = self.with(self.group.of_previous(b, excess));
        let (part, carry) = self.with(part.to_vec()).add(b, &incoming, Word::ZERO);
        (part, b.wrapping_add(self.of_last(b, excess[0]), carry))
    }
}

impl Parts for Part {
    type Own = Vec<Word>;

    fn own(&self) -> &Vec<Word> {
        &self.words
    }

    fn of_last(&self, b: &Builder, word: Word) -> Word {
        self.group
            .shuffle(b, word, Word::Constant(self.group.lanes - 1))
    }

    fn total(&self, b: &Builder, words: &Vec<Word>, rows: &[(&Vec<Word>, Word)]) -> (Self, Word) {
        let sum = padded(words, self.group.words + 2).add_multiples(b, rows);
        let (part, top) = self.settle(b, &sum);
        (part, b.wrapping_subtract(top, rows[0].1))
    }
}

impl Limbs for Part {
    fn zeroed(&self) -> Self {
        self.with(Vec::new())
    }

    fn lowest(&self, b: &Builder) -> Word {
        self.group.shuffle(b, self.words[0], Word::ZERO)
    }

    fn all_zero(&self, b: &Builder) -> Word {
        b.equal(self.group.votes(b, b.any(&self.words)), Word::ZERO)
    }

    fn zip(&self, b: &Builder, other: &Self, op: impl Fn(Word, Word) -> Word) -> Self {
        self.with(self.words.zip(b, &other.words, op))
    }

    fn add(&self, b: &Builder, other: &Self, top: Word) -> (Self, Word) {
        let (sum, carry) = self.words.add(b, &other.words, Word::ZERO);
        let ones = sum.iter().fold(Word::ONES, |all, &word| b.and(all, word));
        let (carry_in, carry_out) = self.group.look_ahead(b, carry, b.equal(ones, Word::ONES));
        let (sum, _) = b.add_limbs(&sum, &[carry_in], None);
        (self.with(sum), b.wrapping_add(top, carry_out))
    }

    fn subtract(&self, b: &Builder, other: &Self, top: Word) -> (Self, Word) {
        let (difference, borrow) = self.words.subtract(b, &other.words, Word::ZERO);
        let (borrow_in, borrow_out) = self.group.look_ahead(b, borrow, difference.all_zero(b));
        let (difference, _) = b.subtract_limbs(&difference, &[], b.flag(Family::Borrow, borrow_in));
        (self.with(difference), b.wrapping_subtract(top, borrow_out))
    }

    fn funnel_right(&self, b: &Builder, top: Word, bits: Word) -> Self {
        let above = b.wrapping_add(self.group.index, 1.into());
        let next = self.group.shuffle(b, self.words[0], above);
        let top = b.select(b.equal(above, self.group.lanes.into()), top, next);
        self.with(self.words.funnel_right(b, top, bits))
    }
}
