//! Words that go from lane to lane, and the carries between lanes.

use crate::ir::{Array, Builder, Group, Index, Word};
use crate::limbs::fixed::padded;
use crate::limbs::{Limbs, Whole};
use crate::machine::tuned::lanes::FEWEST_WORDS_IN_A_PASS;

impl Group {
    /// The words in a block.
    pub fn capacity(&self) -> usize {
        self.lanes as usize * self.words
    }

    /// Takes `state` through `visit` for each lane in turn. With short parts a pass of the loop visits
    /// several, so that the shuffles for one start during the products of the one before.
    pub fn for_each_lane(
        &self,
        b: &Builder,
        state: Vec<Word>,
        visit: impl Fn(Word, Vec<Word>) -> Vec<Word>,
    ) -> Vec<Word> {
        let lanes = self.lanes as usize;
        let each = (FEWEST_WORDS_IN_A_PASS
            .div_ceil(self.words)
            .next_power_of_two())
        .min(lanes);
        state.iterate(b, (lanes / each).into(), |pass, state| {
            let lane = |place: usize| b.element(Word::Constant(place as u32), pass, each);
            (0..each).fold(state, |state, place| visit(lane(place), state))
        })
    }

    /// The `word` of `lane`, which wraps round the group.
    pub fn shuffle(&self, b: &Builder, word: Word, lane: Word) -> Word {
        b.shuffle(word, lane, self.lanes)
    }

    /// [`Self::shuffle`] of each of `words`.
    pub fn shuffle_all(&self, b: &Builder, words: &[Word], lane: Word) -> Vec<Word> {
        words.iter().map(|&x| self.shuffle(b, x, lane)).collect()
    }

    /// The `word` of the last lane.
    pub fn of_last(&self, b: &Builder, word: Word) -> Word {
        self.shuffle(b, word, Word::Constant(self.lanes - 1))
    }

    /// The `words` of the next lane down, and zeros in the first.
    pub fn of_previous(&self, b: &Builder, words: &[Word]) -> Vec<Word> {
        let below = b.wrapping_subtract(self.index, Word::ONE);
        let exists = b.less(below, self.lanes.into());
        self.shuffle_all(b, words, below).masked(b, exists)
    }

    /// Bit `j` says whether `word` is not 0 in lane `j` of this group.
    pub fn votes(&self, b: &Builder, word: Word) -> Word {
        if word == Word::ZERO {
            return word;
        }
        let shifted = b.shift_right(b.ballot(word), self.first);
        b.and(shifted, Word::Constant(u32::MAX >> (32 - self.lanes)))
    }

    /// Every lane's `word`, joined by an `op` that commutes and associates.
    pub fn gather(&self, b: &Builder, word: Word, op: impl Fn(Word, Word) -> Word) -> Word {
        (0..self.lanes.ilog2()).fold(word, |word, step| {
            let partner = b.xor(self.index, Word::Constant(1 << step));
            op(word, self.shuffle(b, word, partner))
        })
    }

    /// The greatest value of the common `word` in any group of the warp that runs with this one.
    pub fn greatest_in_warp(&self, b: &Builder, mut word: Word) -> Word {
        if b.is_uniform(word) || b.groups_may_part {
            return word;
        }
        for step in self.lanes.ilog2()..5 {
            let partner = b.xor(self.first, Word::Constant(1 << step));
            word = b.greater(word, b.shuffle(word, partner, 32));
        }
        // This changes nothing, but shows ptxas that a loop over the result cannot diverge.
        b.of_first_lane(word)
    }

    /// This lane's part of a block whose `words` are common.
    pub fn deal(&self, b: &Builder, words: &[Word]) -> Vec<Word> {
        let block = padded(words, self.capacity());
        let parts = Vec::from_iter(block.chunks(self.words));
        let last = parts[parts.len() - 1];
        let differences = |part: &&[Word]| part.iter().zip(last).filter(|(x, y)| x != y).count();
        let selects: usize = parts.iter().map(differences).sum();
        let constants: Option<Vec<u32>> = block.iter().map(|word| word.constant()).collect();
        if let Some(constants) = constants.filter(|_| selects > self.words) {
            let table = b.array(Array::Constant(constants));
            return b.load_all(table, Index::from(self.index) * self.words, self.words);
        }
        let mut own = last.to_vec();
        for (lane, &part) in (0..self.lanes).zip(&parts).filter(|pair| *pair.1 != last) {
            let is_mine = b.equal(self.index, lane.into());
            for place in (0..self.words).filter(|&place| part[place] != last[place]) {
                own[place] = b.select(is_mine, part[place], own[place]);
            }
        }
        own
    }

    /// How many lanes have a word at `place` in their part of a block of `width` words.
    pub fn lanes_with(&self, place: usize, width: usize) -> u32 {
        (width.saturating_sub(place).div_ceil(self.words) as u32).min(self.lanes)
    }

    /// `part`, with zeros in place of the block's words from `width` on.
    pub fn cut(&self, b: &Builder, part: &[Word], width: usize) -> Vec<Word> {
        // The words before this place are in one lane more than the rest.
        let boundary = width % self.words;
        let keep = |place: usize, words: &[Word]| match self.lanes_with(place, width) {
            all if all == self.lanes => words.to_vec(),
            some => words.to_vec().masked(b, b.less(self.index, some.into())),
        };
        [
            keep(0, &part[..boundary]),
            keep(boundary, &part[boundary..]),
        ]
        .concat()
    }

    /// The carry into this lane and out of the group, from whether each lane `makes` one and whether
    /// it `passes` one on. No lane does both, so one addition of the votes finds them all. The common
    /// bit `first` is the carry into the first lane.
    pub fn look_ahead(&self, b: &Builder, makes: Word, passes: Word, first: Word) -> [Word; 2] {
        if self.lanes == 1 {
            return [first, b.and(b.or(makes, b.and(passes, first)), Word::ONE)];
        }
        let makes = self.votes(b, makes);
        let passes = self.votes(b, passes);
        let started = b.or(b.shift_left(makes, 1), first);
        let entering = b.xor(b.wrapping_add(started, passes), passes);
        let leaving = b.or(makes, b.and(entering, passes));
        let mine = b.and(b.shift_right(entering, self.index), Word::ONE);
        [mine, b.shift_right(leaving, self.lanes - 1)]
    }
}
