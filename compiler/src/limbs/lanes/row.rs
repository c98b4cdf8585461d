//! Where a row's words are among the lanes, and how they move to other positions.

use crate::ir::{Builder, Word};
use crate::limbs::Limbs;
use crate::limbs::fixed::padded;

/// The most words above the blocks that stay common. A dividend has this many more than its divisor.
pub const MOST_COMMON: usize = 4;

/// How a row of some width is dealt to a group.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Share {
    /// The last may be partly filled, and then has zeros above the row.
    pub blocks: usize,
    /// The common words that follow them.
    pub common: usize,
}

impl Share {
    /// For `width` words, where a block has `capacity`.
    pub fn of(width: usize, capacity: usize) -> Self {
        let blocks = width.saturating_sub(MOST_COMMON).div_ceil(capacity);
        let common = width.saturating_sub(blocks * capacity);
        Self { blocks, common }
    }
}

/// A row across lanes: its blocks, then its common words, and then zeros up to its width.
///
/// It is *dealt* if it has the counts of its [`Share`]. If not, it has no blocks: it is a constant or
/// a short number, which is dealt only when it meets a long one.
#[derive(Clone, PartialEq)]
pub struct Row {
    pub(super) width: usize,
    /// This lane's part of each.
    pub(super) blocks: Vec<Vec<Word>>,
    pub(super) common: Vec<Word>,
}

impl From<Vec<Word>> for Row {
    fn from(words: Vec<Word>) -> Self {
        Self::of_common(words.len(), words)
    }
}

impl Row {
    /// The row of `width` that starts with `words`.
    pub(super) fn of_common(width: usize, mut words: Vec<Word>) -> Self {
        words.truncate(width);
        while words.pop_if(|word| *word == Word::ZERO).is_some() {}
        Self {
            width,
            blocks: Vec::new(),
            common: words,
        }
    }

    /// The row of `width` with these `blocks` and `common` words, which are as many as its share has.
    /// Whatever the last block holds past the width is cleared.
    pub(super) fn cut(
        b: &Builder,
        width: usize,
        mut blocks: Vec<Vec<Word>>,
        common: Vec<Word>,
    ) -> Self {
        let Some(last) = blocks.pop() else {
            return Self::of_common(width, common);
        };
        let group = b.group();
        blocks.push(group.cut(b, &last, width - blocks.len() * group.capacity()));
        Self {
            width,
            blocks,
            common,
        }
    }

    pub(super) fn share(b: &Builder, width: usize) -> Share {
        Share::of(width, b.group().capacity())
    }

    /// The greatest width that is dealt as `width` is, and so has no words to clear.
    pub(super) fn roomy(b: &Builder, width: usize) -> usize {
        let share = Self::share(b, width);
        share.blocks * b.group().capacity() + share.common
    }

    /// Whether every lane has all of its words.
    pub(super) fn is_common(&self) -> bool {
        self.blocks.is_empty()
    }

    /// Whether it is known now.
    pub(super) fn is_constant(&self) -> bool {
        self.is_common() && self.common.iter().all(|word| word.constant().is_some())
    }

    /// This lane's part of the block at `index`, which may be made of common words or of zeros.
    pub(super) fn block(&self, b: &Builder, index: usize) -> Vec<Word> {
        let group = b.group();
        match index.checked_sub(self.blocks.len()) {
            None => self.blocks[index].clone(),
            Some(above) => {
                let words = self.common.chunks(group.capacity()).nth(above);
                group.deal(b, words.unwrap_or_default())
            }
        }
    }

    /// The word at `position`, made common.
    pub(super) fn word_at(&self, b: &Builder, position: usize) -> Word {
        if self.is_common() {
            return self.common.get(position).copied().unwrap_or(Word::ZERO);
        }
        let group = b.group();
        let capacity = group.capacity();
        match self.blocks.get(position / capacity) {
            Some(block) if position < self.width => {
                let lane = position % capacity / group.words;
                group.shuffle(b, block[position % group.words], (lane as u32).into())
            }
            Some(_) => Word::ZERO,
            None => {
                let above = position - self.blocks.len() * capacity;
                self.common.get(above).copied().unwrap_or(Word::ZERO)
            }
        }
    }

    /// The same number, dealt as a row of `width`, which is no less than its own.
    pub(super) fn dealt(&self, b: &Builder, width: usize) -> Self {
        let share = Self::share(b, width);
        let start = share.blocks * b.group().capacity();
        let common = (0..share.common).map(|place| self.word_at(b, start + place));
        Self {
            width,
            blocks: (0..share.blocks)
                .map(|index| self.block(b, index))
                .collect(),
            common: common.collect(),
        }
    }

    /// The `width` words from position `start` on, where those outside the row are 0.
    pub(super) fn window(&self, b: &Builder, start: isize, width: usize) -> Self {
        let word = |place: usize| match place.checked_add_signed(start) {
            Some(position) => self.word_at(b, position),
            None => Word::ZERO,
        };
        if self.is_common() {
            let used = self.common.len().saturating_add_signed(-start);
            return Self::of_common(width, (0..used.min(width)).map(word).collect());
        }
        let share = Self::share(b, width);
        let capacity = b.group().capacity();
        let moved = |index: usize| self.block_from(b, start + (index * capacity) as isize);
        let blocks = Vec::from_iter((0..share.blocks).map(moved));
        let common = (share.blocks * capacity..width).map(word).collect();
        let is_all_there = self.width.saturating_add_signed(-start) <= width;
        match is_all_there && share.blocks > 0 {
            true => Self {
                width,
                blocks,
                common,
            },
            false => Self::cut(b, width, blocks, common),
        }
    }

    /// This lane's part of the block that starts at position `start`. It comes from two lanes.
    fn block_from(&self, b: &Builder, start: isize) -> Vec<Word> {
        let size = b.group().words;
        let parts = start.div_euclid(size as isize);
        let place = start.rem_euclid(size as isize) as usize;
        let low = self.words_from(b, parts, place..size);
        [low, self.words_from(b, parts + 1, 0..place)].concat()
    }

    /// The words at `places` of the part that is `distance` parts above this lane's first.
    fn words_from(
        &self,
        b: &Builder,
        distance: isize,
        places: std::ops::Range<usize>,
    ) -> Vec<Word> {
        let group = b.group();
        let index = distance.div_euclid(group.lanes as isize);
        let lanes = distance.rem_euclid(group.lanes as isize) as u32;
        let of_block = |index: isize| match usize::try_from(index) {
            Ok(index) => self.block(b, index)[places.clone()].to_vec(),
            Err(_) => padded(&[], places.len()),
        };
        if lanes == 0 || places.is_empty() {
            return of_block(index);
        }
        // The lanes that the last ones wrap round to send them words of the next block.
        let wraps = b.less(group.index, lanes.into());
        let sent = Limbs::select(b, wraps, &of_block(index + 1), &of_block(index));
        group.shuffle_all(b, &sent, b.wrapping_add(group.index, lanes.into()))
    }
}
