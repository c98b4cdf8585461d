//! What the lanes of a group find out together, and their shelves.
//!
//! On a shelf each lane keeps its parts of the blocks, one after another, in its own local memory.
//! A word is fetched by a load in every lane and a shuffle from the one that has it.

use super::product;
use super::row::Row;
use crate::analysis::Width;
use crate::ir::{ArrayId, Builder, Index, Word};
use crate::limbs::fixed::{count, padded};
use crate::limbs::{Limbs, Parts, Whole};

/// Some of a row's words in this lane.
struct Piece {
    /// The position in the row of their lowest bit.
    start: Word,
    words: Vec<Word>,
}

impl Row {
    /// This lane's parts, and then the common words.
    fn pieces(&self, b: &Builder) -> Vec<Piece> {
        let group = b.group();
        let start = |block: usize| Word::Constant((32 * block * group.capacity()) as u32);
        let part = |(block, words): (usize, &Vec<Word>)| Piece {
            start: b.element(start(block), group.index, 32 * group.words),
            words: words.clone(),
        };
        let mut pieces = Vec::from_iter(self.blocks.iter().enumerate().map(part));
        pieces.extend((!self.common.is_empty()).then(|| Piece {
            start: start(self.blocks.len()),
            words: self.common.clone(),
        }));
        pieces
    }
}

/// Where on a shelf the `count` words from `place` on are, in the row's part with this `number`.
fn place_on(b: &Builder, shelf: ArrayId, number: Word, place: Word, count: usize) -> Index {
    let group = b.group();
    let block = b.shift_right(number, group.lanes.ilog2());
    // A lane past the end of the row must not go past the end of the shelf.
    Index::from(b.element(place, block, group.words)).min(b.array_length(shelf) - count)
}

impl Parts for Row {
    type Own = Vec<Word>;

    const IS_SHARED: bool = true;

    fn own(&self, b: &Builder) -> Vec<Word> {
        let dealt = self.dealt(b, self.width);
        [dealt.blocks.concat(), dealt.common].concat()
    }

    fn from_own(b: &Builder, own: &Vec<Word>, width: &Width) -> Self {
        let width = count(width);
        let size = b.group().words;
        let (blocks, common) = own.split_at(Self::share(b, width).blocks * size);
        if blocks.is_empty() {
            return Self::of_common(width, common.to_vec());
        }
        Self {
            width,
            blocks: blocks.chunks(size).map(<[Word]>::to_vec).collect(),
            common: common.to_vec(),
        }
    }

    fn own_width(b: &Builder, width: &Width) -> Width {
        let share = Self::share(b, count(width));
        (share.blocks * b.group().words + share.common).into()
    }

    fn resident(&self, b: &Builder) -> Self {
        Self::from_own(b, &self.own(b), &self.width())
    }

    fn agree(b: &Builder, count: Word) -> Word {
        b.group().greatest_in_warp(b, count)
    }

    fn capacity(&self, _: &Builder) -> Word {
        Word::Constant(32 * self.width as u32)
    }

    fn bit_len(&self, b: &Builder) -> Word {
        if self.is_common() {
            return padded(&self.common, self.common.len().max(1)).bit_len(b);
        }
        let own = self.pieces(b).iter().fold(Word::ZERO, |below, piece| {
            let end = b.wrapping_add(piece.start, piece.words.bit_len(b));
            b.select(piece.words.all_zero(b), below, end)
        });
        let length = b.group().gather(b, own, |x, y| b.greater(x, y));
        b.narrow(length, 32 * self.width as u32);
        length
    }

    fn count_ones(&self, b: &Builder) -> Word {
        let own = self.blocks.concat().count_ones(b);
        let in_blocks = b.group().gather(b, own, |x, y| b.wrapping_add(x, y));
        let ones = b.wrapping_add(in_blocks, self.common.count_ones(b));
        b.narrow(ones, 32 * self.width as u32);
        ones
    }

    fn trailing_zeros(&self, b: &Builder) -> Word {
        if self.is_common() {
            return self.common.trailing_zeros(b);
        }
        let own = self.pieces(b).iter().rfold(Word::ONES, |above, piece| {
            let lowest = b.wrapping_add(piece.start, piece.words.trailing_zeros(b));
            b.select(piece.words.all_zero(b), above, lowest)
        });
        let least = b.group().gather(b, own, |x, y| b.min(x, y));
        let zeros = b.select(least, Word::ZERO, least);
        b.narrow(zeros, 32 * self.width as u32 - 1);
        zeros
    }

    fn add_product(&self, b: &Builder, x: &Self, factor: &[Word]) -> Self {
        product::add_multiple(b, self, x, factor)
    }

    fn digit_words(b: &Builder, wanted: usize) -> usize {
        let divides = |digit: &usize| b.group().words.is_multiple_of(*digit);
        (1..=wanted).rfind(divides).unwrap_or(1)
    }

    fn shelve(&self, b: &Builder, steers: bool) -> ArrayId {
        let group = b.group();
        let blocks = self.width.div_ceil(group.capacity());
        let mut own = Vec::from_iter((0..blocks).flat_map(|index| self.block(b, index)));
        // A last block of a few words needs no room for the zeros above them, beyond a step of any size.
        let spare = blocks * group.capacity() - self.width;
        let used = (group.capacity() - spare).next_multiple_of(12);
        own.truncate(own.len().saturating_sub(group.words.saturating_sub(used)));
        own.shelve(b, steers)
    }

    fn fetch(b: &Builder, shelf: ArrayId, position: Word, step: usize, width: &Width) -> Self {
        let group = b.group();
        let width = count(width);
        let share = Self::share(b, width);
        // `step` words from `offset` on. If they `are_dealt`, each lane gets those a part further up.
        let fetch = |offset: usize, are_dealt: bool| {
            let [parts, place] = b.divide_small(b.past(position, offset), group.words);
            let (number, source) = match are_dealt {
                false => (parts, parts),
                true => {
                    let receiver = b.wrapping_subtract(group.index, parts);
                    let receiver = b.digit(receiver, 1, group.lanes as usize);
                    (
                        b.wrapping_add(parts, receiver),
                        b.wrapping_add(parts, group.index),
                    )
                }
            };
            let words = b.load_all(shelf, place_on(b, shelf, number, place, step), step);
            group.shuffle_all(b, &words, source)
        };
        let words = |start: usize, count: usize, are_dealt: bool| {
            let offsets = (start..start + count).step_by(step);
            let words = Vec::from_iter(offsets.flat_map(|offset| fetch(offset, are_dealt)));
            padded(&words, count)
        };
        let block = |index: usize| words(index * group.capacity(), group.words, true);
        let blocks = (0..share.blocks).map(block).collect();
        let common = words(share.blocks * group.capacity(), share.common, false);
        Self::cut(b, width, blocks, common)
    }

    fn put(b: &Builder, shelf: ArrayId, position: Word, digit: &[Word]) {
        let group = b.group();
        let [number, place] = b.divide_small(position, group.words);
        let is_mine = b.equal(b.digit(number, 1, group.lanes as usize), group.index);
        let at = place_on(b, shelf, number, place, digit.len());
        let before = b.load_all(shelf, &at, digit.len());
        b.store_all(
            shelf,
            at,
            &Limbs::select(b, is_mine, &digit.to_vec(), &before),
        );
    }

    fn part_of(&self, b: &Builder) -> Vec<Word> {
        assert!(
            self.width <= b.group().capacity(),
            "the schedule has a block for this"
        );
        self.block(b, 0)
    }

    fn piece_words(b: &Builder, _: usize) -> usize {
        b.group().capacity()
    }

    fn in_last(b: &Builder, word: Word) -> Word {
        let group = b.group();
        b.and(word, b.equal(group.index, (group.lanes - 1).into()))
    }

    fn of_previous(b: &Builder, words: &[Word], first: &[Word]) -> Vec<Word> {
        let group = b.group();
        let received = group.shuffle_all(b, words, b.wrapping_subtract(group.index, Word::ONE));
        Limbs::select(
            b,
            b.equal(group.index, Word::ZERO),
            &first.to_vec(),
            &received,
        )
    }

    fn top_words(b: &Builder, part: &Vec<Word>, count: usize) -> Vec<Word> {
        let group = b.group();
        let of_last = |words: &[Word]| group.shuffle_all(b, words, (group.lanes - 1).into());
        if count <= part.len() {
            return of_last(&part[part.len() - count..]);
        }
        // One word is in the part below, whose small word then counts too.
        let below = group.shuffle_all(b, &part[group.words - 1..], (group.lanes - 2).into());
        let (above, _) = b.add_limbs(&of_last(part), &below[1..], None);
        [&below[..1], &above].concat()
    }

    fn of_first(b: &Builder, word: Word) -> Word {
        b.group().shuffle(b, word, Word::ZERO)
    }

    fn of_next(b: &Builder, word: Word) -> Word {
        let group = b.group();
        group.shuffle(b, word, b.wrapping_add(group.index, Word::ONE))
    }

    fn join(b: &Builder, part: &Vec<Word>, width: &Width) -> Self {
        let group = b.group();
        let low = &part[..group.words];
        let top = part[group.words];
        let row = |words: Vec<Word>, above: Word| Self {
            width: group.capacity() + 1,
            blocks: vec![padded(&words, group.words)],
            common: vec![above],
        };
        let passed_up = |word: Word| row(group.of_previous(b, &[word]), group.of_last(b, word));
        let added = passed_up(b.select(top, Word::ZERO, top));
        let taken = passed_up(b.select(top, b.negate(top), Word::ZERO));
        let (sum, _) = row(low.to_vec(), Word::ZERO).add(b, &added, Word::ZERO);
        sum.subtract(b, &taken, Word::ZERO).0.resized(b, width)
    }
}
