//! Numbers that are spread over a group of adjacent lanes, and the carries between those lanes.
//!
//! Lane `j` of a group holds words `j L .. (j + 1) L` of a number: its *part*. A word that is the
//! same in all lanes of a group is *common*. Every lane of the warp must run every operation here.

use crate::analysis::words_of;
use crate::ir::{Array, Builder, Index, Op, Word};
use crate::limbs::Limbs;
use crate::limbs::fixed::constant_words;
use num_bigint::BigInt;

/// The lanes that share one number.
#[derive(Clone, Copy, PartialEq)]
pub struct Group {
    /// How many there are, a power of two.
    pub lanes: u32,
    /// L, the words in a part.
    pub words: usize,
    /// This lane's place in the group.
    pub index: Word,
    /// The place in the warp of the group's first lane.
    base: Word,
}

impl Group {
    pub fn new(b: &Builder, lanes: u32, words: usize) -> Self {
        let lane = b.emit(Op::Lane, &[], 31);
        Self {
            lanes,
            words,
            index: b.and(lane, Word::Constant(lanes - 1)),
            base: b.and(lane, Word::Constant(32 - lanes)),
        }
    }

    /// Words in a whole number.
    pub fn capacity(&self) -> usize {
        self.lanes as usize * self.words
    }

    /// The `word` of `lane`, which wraps round the group.
    pub fn shuffle(&self, b: &Builder, word: Word, lane: Word) -> Word {
        if word.constant().is_some() || self.lanes == 1 {
            return word;
        }
        b.emit(Op::Shuffle, &[word, lane, self.lanes.into()], u32::MAX)
    }

    pub fn shuffle_all(&self, b: &Builder, words: &[Word], lane: Word) -> Vec<Word> {
        words.iter().map(|&x| self.shuffle(b, x, lane)).collect()
    }

    /// The `words` of `lane`, or zeros if the group has no such lane.
    pub fn fetch(&self, b: &Builder, words: &[Word], lane: Word) -> Vec<Word> {
        let exists = b.less(lane, self.lanes.into());
        self.shuffle_all(b, words, lane).masked(b, exists)
    }

    /// The `words` of the next lane down, and zeros in the first.
    pub fn of_previous(&self, b: &Builder, words: &[Word]) -> Vec<Word> {
        self.fetch(b, words, b.wrapping_subtract(self.index, Word::ONE))
    }

    /// Bit `j` says whether `word` is not 0 in lane `j` of this group.
    pub fn votes(&self, b: &Builder, word: Word) -> Word {
        let shifted = b.shift_right(b.ballot(word), self.base);
        b.and(shifted, Word::Constant(u32::MAX >> (32 - self.lanes)))
    }

    /// The greatest value of the common `word` in any group of the warp.
    pub fn greatest_in_warp(&self, b: &Builder, mut word: Word) -> Word {
        let warp = Self { lanes: 32, ..*self };
        for step in self.lanes.ilog2()..5 {
            let other = warp.shuffle(b, word, b.xor(self.base, Word::Constant(1 << step)));
            word = b.select(b.less(word, other), other, word);
        }
        // This changes nothing, but shows ptxas that a loop over the result cannot diverge.
        warp.shuffle(b, word, Word::ZERO)
    }

    /// This lane's part of `value`, which must fit.
    pub fn constant(&self, b: &Builder, value: &BigInt) -> Vec<Word> {
        if value.bits() <= 64 {
            return self.part(b, &constant_words(value, self.capacity()));
        }
        let table = b.array(Array::Constant(words_of(value, self.capacity())));
        b.load_all(table, Index::from(self.index) * self.words, self.words)
    }

    /// This lane's part of a number whose `words` are common.
    pub fn part(&self, b: &Builder, words: &[Word]) -> Vec<Word> {
        let mut part = vec![Word::ZERO; self.words];
        for (lane, words) in (0..self.lanes).zip(words.chunks(self.words)) {
            let is_mine = b.equal(self.index, lane.into());
            for (kept, &word) in part.iter_mut().zip(words) {
                *kept = b.select(is_mine, word, *kept);
            }
        }
        part
    }

    /// The carry into this lane and out of the group, from whether each lane `makes` one and
    /// whether it `passes` one on. No lane does both, so one addition of the votes finds them all.
    pub fn look_ahead(&self, b: &Builder, makes: Word, passes: Word) -> (Word, Word) {
        if self.lanes == 1 {
            return (Word::ZERO, b.and(makes, 1.into()));
        }
        let (makes, passes) = (self.votes(b, makes), self.votes(b, passes));
        let entering = b.xor(b.wrapping_add(b.shift_left(makes, 1), passes), passes);
        let leaving = b.or(makes, b.and(entering, passes));
        let mine = b.and(b.shift_right(entering, self.index), Word::ONE);
        (mine, b.shift_right(leaving, self.lanes - 1))
    }

    /// `x << (32 count)`, which must fit.
    pub fn shift_words_up(&self, b: &Builder, x: &[Word], count: usize) -> Vec<Word> {
        let (lanes, words) = ((count / self.words) as u32, count % self.words);
        let (stays, crosses) = x.split_at(self.words - words);
        let fetch = |words, distance: u32| match distance {
            0 => Vec::from(words),
            _ => self.fetch(b, words, b.wrapping_subtract(self.index, distance.into())),
        };
        [fetch(crosses, lanes + 1), fetch(stays, lanes)].concat()
    }
}
