//! How a thread loads and stores its own words of a row, alone or as one lane of a group.

use super::column::Column;
use super::frame::access;
use crate::function::Own;
use crate::ir::{Access, Builder, Device, Long, Value, Word};
use crate::limbs::lanes::Share;
use crate::schedule::Holder;

/// A thread's place among those that hold a row.
#[derive(Clone, Copy)]
pub struct Seat {
    holder: Holder,
    index: Word,
    /// The same where it may touch memory, and elsewhere past the last lane.
    active_index: Word,
}

/// Where a row is.
#[derive(Clone, Copy)]
pub struct At {
    pub pointer: Long,
    /// Bytes past the pointer.
    pub offset: usize,
}

/// One access to some of a thread's words.
struct Piece {
    access: Access,
    words: usize,
    /// Whether every lane has the same.
    is_common: bool,
}

impl From<Long> for At {
    fn from(pointer: Long) -> Self {
        Self { pointer, offset: 0 }
    }
}

impl Seat {
    /// That of the `thread` with this place in its block.
    pub fn new(b: &Builder, holder: Holder, thread: Word) -> Self {
        let index = b.and(thread, (holder.lanes() - 1).into());
        Self {
            holder,
            index,
            active_index: index,
        }
    }

    /// The same, but unless `mask` is set it loads zeros and stores nothing.
    pub fn only_if(self, b: &Builder, mask: Word) -> Self {
        Self {
            active_index: b.select(mask, self.active_index, self.holder.lanes().into()),
            ..self
        }
    }

    /// The thread's words of each scalar of a row of `column`. What lies past a scalar's end is 0.
    pub fn load(&self, b: &Builder, column: &Column, at: At) -> Own {
        self.load_into(b, column, at, |count| b.new_values(count, u32::MAX))
    }

    /// [`Self::load`], into the values that `declare` gives for a count of words.
    pub fn load_into(
        &self,
        b: &Builder,
        column: &Column,
        at: At,
        declare: impl FnOnce(usize) -> Vec<Value>,
    ) -> Own {
        let pieces = self.pieces(b, column, at, false);
        let values = declare(pieces.iter().map(|piece| piece.words).sum());
        let mut rest = &values[..];
        for piece in pieces {
            let values = rest.split_off(..piece.words).expect("a value for each");
            b.device(Device::Load(values.to_vec(), piece.access));
            if piece.is_common && column.is_shared {
                values.iter().for_each(|&x| b.mark_uniform(Word::Value(x)));
            }
        }
        let scalar = |values: &[Value]| values.iter().copied().map(Word::Value).collect();
        let scalars = values.chunks(values.len() / column.scalars);
        scalars.map(scalar).collect()
    }

    /// Stores what the thread holds of a row of `column`. Of common words, only the first lane does.
    pub fn store(&self, b: &Builder, column: &Column, at: At, own: &[Vec<Word>]) {
        let words = own.concat();
        let mut rest = &words[..];
        for piece in self.pieces(b, column, at, true) {
            let words = rest.split_off(..piece.words).expect("all of its words");
            b.put(piece.access, words);
        }
    }

    /// For each scalar, the thread's part of each block and then the common words.
    fn pieces(&self, b: &Builder, column: &Column, at: At, is_store: bool) -> Vec<Piece> {
        let lanes = self.holder.lanes() as usize;
        // An access by the first `limit` lanes.
        let piece = |pointer: Long, word: usize, words: usize, limit: usize, is_common: bool| {
            let mut access = access(column, pointer, word);
            access.offset += at.offset;
            if limit < lanes || self.active_index != self.index {
                access = access.if_less(self.active_index, limit.min(lanes) as u32);
            }
            Piece {
                access,
                words,
                is_common,
            }
        };
        let Holder::Lanes { words: part, .. } = self.holder else {
            let unit = column.unit(&[column.row_words()]);
            let words = (0..column.row_words()).step_by(unit);
            return Vec::from_iter(words.map(|word| piece(at.pointer, word, unit, 1, true)));
        };

        let share = Share::of(column.words, lanes * part);
        let own_start = b.long_element(at.pointer, self.index, 4 * part);
        let mut pieces = Vec::new();
        for first in (0..column.row_words()).step_by(column.words) {
            let unit = column.unit(&[column.words, part]);
            for block in 0..share.blocks {
                for word in (block * lanes * part..).take(part).step_by(unit) {
                    let limit = column.words.saturating_sub(word).div_ceil(part);
                    pieces.push(piece(own_start, first + word, unit, limit, false));
                }
            }
            let unit = column.unit(&[column.words, share.common]);
            let limit = if is_store { 1 } else { lanes };
            for word in (column.words - share.common..column.words).step_by(unit) {
                pieces.push(piece(at.pointer, first + word, unit, limit, true));
            }
        }
        pieces
    }
}
