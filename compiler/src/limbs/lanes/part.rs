//! One block, as one lane sees it.

use crate::ir::{Builder, Family, Group, Word};
use crate::limbs::Limbs;

/// This lane's part of a block. Words that come with it, such as `top`, are common.
#[derive(Clone, PartialEq)]
pub struct Part {
    pub group: Group,
    pub words: Vec<Word>,
}

impl Part {
    /// The part that starts with `words`, and has zeros after them.
    pub fn new(group: Group, mut words: Vec<Word>) -> Self {
        words.resize(group.words, Word::ZERO);
        Self { group, words }
    }

    /// Another part in the same group.
    pub fn with(&self, words: Vec<Word>) -> Self {
        Self::new(self.group, words)
    }

    /// Passes up what each lane holds past its L words. Gives the part, and the word that follows
    /// the block.
    pub fn settle(&self, b: &Builder, words: &[Word]) -> (Self, Word) {
        let (part, excess) = words.split_at(self.group.words);
        let incoming = self.with(self.group.of_previous(b, excess));
        let (part, carry) = self.with(part.to_vec()).add(b, &incoming, Word::ZERO);
        (
            part,
            b.wrapping_add(self.group.of_last(b, excess[0]), carry),
        )
    }

    /// `self + other + bit` for a carry, or `self - other - bit` for a borrow; and the bit that
    /// leaves the block.
    pub fn chain(&self, b: &Builder, family: Family, other: &Self, bit: Word) -> (Self, Word) {
        let (words, made, passes) = match family {
            Family::Carry => {
                let (sum, carry) = self.words.add(b, &other.words, Word::ZERO);
                let ones = sum.iter().fold(Word::ONES, |all, &word| b.and(all, word));
                (sum, carry, b.equal(ones, Word::ONES))
            }
            Family::Borrow => {
                let (difference, borrow) = self.words.subtract(b, &other.words, Word::ZERO);
                let is_zero = difference.all_zero(b);
                (difference, borrow, is_zero)
            }
        };
        let [entering, leaving] = self.group.look_ahead(b, made, passes, bit);
        let (words, _) = match family {
            Family::Carry => b.add_limbs(&words, &[entering], None),
            Family::Borrow => b.subtract_limbs(&words, &[], b.flag(family, entering)),
        };
        (self.with(words), leaving)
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
        let (sum, carry) = self.chain(b, Family::Carry, other, Word::ZERO);
        (sum, b.wrapping_add(top, carry))
    }

    fn subtract(&self, b: &Builder, other: &Self, top: Word) -> (Self, Word) {
        let (difference, borrow) = self.chain(b, Family::Borrow, other, Word::ZERO);
        (difference, b.wrapping_subtract(top, borrow))
    }
}
