//! What depends on how many threads share a row. A thread that holds a whole row is a group of one.

use super::{Whole, bits};
use crate::analysis::Width;
use crate::ir::{Array, ArrayId, Builder, Index, Word};

/// A row that one thread holds.
pub trait Local: Whole {
    /// Takes `state` through `step`, which gets each position and its word, from the top if `down`.
    fn fold<const K: usize>(
        &self,
        b: &Builder,
        down: bool,
        state: [Word; K],
        step: impl Fn([Word; K], Word, Word) -> [Word; K],
    ) -> [Word; K];

    /// This row plus each of `rows` times its word, wrapping.
    fn add_multiples(&self, b: &Builder, rows: &[(&Self, Word)]) -> Self;

    /// Copies it into `array`, from `start` on.
    fn store(&self, b: &Builder, array: ArrayId, start: Index);
}

/// A row as the threads of a group hold it. A word that they all have is *common*.
pub trait Parts: Whole {
    /// Words in one thread.
    type Own: Local;

    /// Whether a group has more than one thread.
    const IS_SHARED: bool;

    /// The words that this thread holds. Their count depends only on the width.
    fn own(&self, b: &Builder) -> Self::Own;

    /// The row of `width` of which this thread holds `own`.
    fn from_own(b: &Builder, own: &Self::Own, width: &Width) -> Self;

    /// How many words a thread holds of a row of `width`.
    fn own_width(b: &Builder, width: &Width) -> Width;

    /// The same row, ready to be used again and again.
    fn resident(&self, b: &Builder) -> Self;

    /// The greatest of the common `count` among the rows that must all take the same branches.
    fn agree(b: &Builder, count: Word) -> Word;

    /// The bits in its words.
    fn capacity(&self, b: &Builder) -> Word;

    /// The position after the highest set bit, or 0 if there is none.
    fn bit_len(&self, b: &Builder) -> Word;

    /// How many bits are set.
    fn count_ones(&self, b: &Builder) -> Word;

    /// The position of the lowest set bit, or 0 if there is none.
    fn trailing_zeros(&self, b: &Builder) -> Word;

    /// This row plus `x` times the common `factor`, wrapping.
    fn add_product(&self, b: &Builder, x: &Self, factor: &[Word]) -> Self;

    /// The most words, up to `wanted`, that [`Self::add_product`] and a shelf take in one step.
    fn digit_words(b: &Builder, wanted: usize) -> usize;

    /// A *shelf*: a copy of the row whose words can be reached at a run-time position. If they will
    /// steer addresses, it shares its memory with nothing, so that a checker sees no secret there.
    fn shelve(&self, b: &Builder, steers: bool) -> ArrayId;

    /// `width` words of a shelf, from the common `position` on. They exist, and the position is a
    /// multiple of `step`, which is one of [`Self::digit_words`].
    fn fetch(b: &Builder, shelf: ArrayId, position: Word, step: usize, width: &Width) -> Self;

    /// Puts the common `digit` on a shelf, at a `position` that is a multiple of its length.
    fn put(b: &Builder, shelf: ArrayId, position: Word, digit: &[Word]);

    /// This thread's *part* of a row that its group holds in one piece: see [`Self::join`].
    fn part_of(&self, b: &Builder) -> Self::Own;

    /// The words in that piece, if a row of `words` fits in it.
    fn piece_words(b: &Builder, words: usize) -> usize;

    /// `word` in the thread with the highest part, and 0 in the others.
    fn in_last(b: &Builder, word: Word) -> Word;

    /// The `words` of the thread with the next part down. The first thread gets `first`.
    fn of_previous(b: &Builder, words: &[Word], first: &[Word]) -> Vec<Word>;

    /// The top `count` words of the sum that [`Self::join`] would give, with its word above. The lowest may
    /// be a little short. They are at most one more than `part` has.
    fn top_words(b: &Builder, part: &Self::Own, count: usize) -> Vec<Word>;

    /// The `word` of the thread with the lowest part.
    fn of_first(b: &Builder, word: Word) -> Word;

    /// The `word` of the thread with the next part up. The last thread gets that of the first, which
    /// must be 0.
    fn of_next(b: &Builder, word: Word) -> Word;

    /// `width` words of the sum of each thread's `part` at its place. Each has a small signed word
    /// more than [`Self::part_of`] gives, and so may `width`.
    fn join(b: &Builder, part: &Self::Own, width: &Width) -> Self;
}

impl<L: Local> Parts for L {
    type Own = Self;

    const IS_SHARED: bool = false;

    fn own(&self, _: &Builder) -> Self {
        self.clone()
    }

    fn from_own(_: &Builder, own: &Self, _: &Width) -> Self {
        own.clone()
    }

    fn own_width(_: &Builder, width: &Width) -> Width {
        width.clone()
    }

    fn resident(&self, _: &Builder) -> Self {
        self.clone()
    }

    fn agree(_: &Builder, count: Word) -> Word {
        count
    }

    fn capacity(&self, b: &Builder) -> Word {
        bits::capacity(b, self)
    }

    fn bit_len(&self, b: &Builder) -> Word {
        bits::bit_len(b, self)
    }

    fn count_ones(&self, b: &Builder) -> Word {
        bits::count_ones(b, self)
    }

    fn trailing_zeros(&self, b: &Builder) -> Word {
        bits::trailing_zeros(b, self)
    }

    fn add_product(&self, b: &Builder, x: &Self, factor: &[Word]) -> Self {
        let raised = Vec::from_iter((0..factor.len()).map(|place| x.raised(b, place)));
        let rows = Vec::from_iter(raised.iter().zip(factor.iter().copied()));
        self.add_multiples(b, &rows)
    }

    fn digit_words(_: &Builder, wanted: usize) -> usize {
        wanted
    }

    fn shelve(&self, b: &Builder, steers: bool) -> ArrayId {
        let shelf = match steers {
            true => b.array(Array::Scratch(self.width().index())),
            false => bits::scratch(b, 1, &self.width()),
        };
        self.store(b, shelf, 0.into());
        shelf
    }

    fn fetch(b: &Builder, shelf: ArrayId, position: Word, _: usize, width: &Width) -> Self {
        Self::load(b, shelf, position.into(), width)
    }

    fn put(b: &Builder, shelf: ArrayId, position: Word, digit: &[Word]) {
        b.store_all(shelf, position, digit);
    }

    fn part_of(&self, _: &Builder) -> Self {
        self.clone()
    }

    fn piece_words(_: &Builder, words: usize) -> usize {
        words
    }

    fn in_last(_: &Builder, word: Word) -> Word {
        word
    }

    fn of_previous(_: &Builder, _: &[Word], first: &[Word]) -> Vec<Word> {
        first.to_vec()
    }

    fn top_words(b: &Builder, part: &Self, count: usize) -> Vec<Word> {
        (0..count).rev().map(|depth| part.top(b, depth)).collect()
    }

    fn of_first(_: &Builder, word: Word) -> Word {
        word
    }

    fn of_next(_: &Builder, _: Word) -> Word {
        Word::ZERO
    }

    fn join(b: &Builder, part: &Self, width: &Width) -> Self {
        part.resized(b, width)
    }
}
