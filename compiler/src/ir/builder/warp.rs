//! What the lanes of a warp do together. Every lane of the warp must run each operation here, or
//! every lane of the group where groups may part.

use super::Builder;
use crate::ir::{Op, Word};

/// Adjacent lanes that share each number.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Group {
    /// How many there are, a power of two.
    pub lanes: u32,
    /// L, the words of a number that each holds.
    pub words: usize,
    /// This lane's place in the group.
    pub index: Word,
    /// The place in the warp of the group's first lane.
    pub first: Word,
    /// A mask of the lanes that run each shuffle and vote with this one.
    pub members: Word,
}

impl Builder {
    /// Says that `lanes` lanes share each number from here on, with `words` words in each.
    pub fn form_group(&self, lanes: u32, words: usize) -> Group {
        let group = self.group.get().unwrap_or_else(|| {
            let lane = self.emit(Op::Lane, &[], 31);
            let index = self.and(lane, Word::Constant(lanes - 1));
            let first = self.and(lane, Word::Constant(32 - lanes));
            let members = match self.groups_may_part {
                true => self.shift_left(Word::Constant(u32::MAX >> (32 - lanes)), first),
                false => Word::ONES,
            };
            Group {
                lanes,
                words,
                index,
                first,
                members,
            }
        });
        self.group.set(Some(group));
        group
    }

    /// Builds code in which other groups share the numbers: see [`Self::form_group`].
    pub fn in_group<T>(&self, lanes: u32, words: usize, build: impl FnOnce(Group) -> T) -> T {
        let outer = self.group.take();
        let outcome = build(self.form_group(lanes, words));
        self.group.set(outer);
        outcome
    }

    /// The group that [`Self::form_group`] made.
    pub fn group(&self) -> Group {
        self.group.get().expect("numbers across lanes have a group")
    }

    /// Says that products across lanes are convolutions from here on, in the shared memory at `start`.
    pub fn offer_warp_memory(&self, start: Word) {
        self.warp_memory.set(Some(start));
    }

    /// What [`Self::offer_warp_memory`] was last given.
    pub fn warp_memory(&self) -> Option<Word> {
        self.warp_memory.get()
    }

    /// The `word` of lane `source % lanes` among this lane's `lanes`, a power of two.
    pub fn shuffle(&self, word: Word, source: Word, lanes: u32) -> Word {
        if self.is_uniform(word) || lanes == 1 {
            return word;
        }
        let arguments = [word, source, lanes.into(), self.members()];
        self.emit(Op::Shuffle, &arguments, u32::MAX)
    }

    /// Bit `i` says whether `word` is not 0 in lane `i` of the warp.
    pub fn ballot(&self, word: Word) -> Word {
        self.emit(Op::Ballot, &[word, self.members()], u32::MAX)
    }

    fn members(&self) -> Word {
        self.group.get().map_or(Word::ONES, |group| group.members)
    }

    /// The sum of `word` over the lanes of the warp, wrapping.
    pub fn warp_sum(&self, word: Word) -> Word {
        self.emit(Op::WarpSum, &[word], self.max(word).saturating_mul(32))
    }

    /// The `word` of the warp's first lane. If all have the same, it shows ptxas that they do.
    pub fn of_first_lane(&self, word: Word) -> Word {
        self.shuffle(word, Word::ZERO, 32)
    }

    /// Records that all the threads of a launch have the same `word`.
    pub fn mark_uniform(&self, word: Word) {
        if let Word::Value(value) = word {
            self.facts.borrow_mut()[value.0 as usize].is_uniform = true;
        }
    }

    /// Whether all the threads of a launch are known to have the same `word`.
    pub fn is_uniform(&self, word: Word) -> bool {
        word.value().is_none_or(|x| self.facts(x).is_uniform)
    }
}
