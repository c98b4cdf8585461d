//! The layout in which threads stay in step: the lanes of a group share a row, or a block shares the
//! tensor cores' matrix.
//!
//! Shuffles and matrix products need every lane, so those past the batch repeat its last row and
//! store nothing.

use super::column::Column;
use super::frame::{Failure, Frame, Job, Place, access};
use crate::function::Own;
use crate::ir::{Access, Long, Op, Scope, Special, Word};
use crate::limbs::lanes::Share;
use crate::machine::{BLOCK, WARP};
use crate::schedule::{Holder, Schedule};

/// A thread's place in the batch.
struct Lane<'a> {
    frame: &'a Frame<'a>,
    holder: Holder,
    row: Long,
    /// Its place in its group.
    index: Word,
    /// The same if it has a row of its own, and else past the last lane.
    storing_index: Word,
}

/// Some adjacent words that a thread holds of a scalar.
struct Piece {
    accesses: Vec<Access>,
    /// The words of each access.
    unit: usize,
    /// Whether every lane has the same.
    is_common: bool,
}

/// Runs `job` on a row for each group. Gives a word that is never 0, though ptxas cannot tell.
pub fn lay_out(frame: &Frame, job: &dyn Job, schedule: &Schedule) -> Result<Word, Failure> {
    let b = frame.b;
    let lanes = schedule.lanes();
    let rows = BLOCK / lanes;
    // The rows whose threads all stay if one of them is in the batch.
    let together = match schedule.shares_a_matrix() {
        true => rows,
        false => WARP as u32 / lanes,
    };
    let thread = b.special(Special::Thread, BLOCK - 1);
    let group = b.shift_right(thread, lanes.ilog2());
    let own = b.and(group, (together - 1).into());
    let first = b.of_first_lane(b.and(group, (rows - together).into()));
    let first = frame.row_or_exit(rows.into(), first);
    let count = frame.rows_from(first, rows);
    let last = b.emit(Op::Subtract, &[count, Word::ONE], rows);
    let is_past = b.less(last, own);
    let index = b.and(thread, (lanes - 1).into());
    let lane = Lane {
        frame,
        holder: schedule.holder,
        row: b.long_element(first, b.min(own, last), 1),
        index,
        storing_index: b.select(is_past, lanes.into(), index),
    };

    let operands = Vec::from_iter(frame.operands.iter().map(|column| lane.load(column)));
    let results = job.compute(b, &operands)?;
    // A result may be the array of an operand, which all lanes must have read.
    b.barrier(Scope::Warp);
    for (column, own) in frame.results.iter().zip(&results) {
        lane.store(column, own);
    }
    let place = Place {
        row: lane.row,
        exists: b.not(is_past),
    };
    job.finish(b, place, &results);
    Ok(count)
}

impl Lane<'_> {
    fn load(&self, column: &Column) -> Own {
        let frame = self.frame;
        let scalars = self.pieces(column, false);
        let words = |piece: &Piece| piece.accesses.len() * piece.unit;
        let values = frame.declare(column, scalars.iter().flatten().map(words).sum());
        let mut rest = &values[..];
        let mut load = |piece: &Piece| {
            let values = rest
                .split_off(..words(piece))
                .expect("a value for each word");
            frame.load(piece.accesses.iter().copied(), values, piece.unit);
            let words = Vec::from_iter(values.iter().copied().map(Word::Value));
            if piece.is_common && column.is_shared {
                words.iter().for_each(|&word| frame.b.mark_uniform(word));
            }
            words
        };
        let scalar = |pieces: &Vec<Piece>| pieces.iter().flat_map(&mut load).collect();
        scalars.iter().map(scalar).collect()
    }

    fn store(&self, column: &Column, own: &Own) {
        for (pieces, words) in self.pieces(column, true).into_iter().zip(own) {
            let mut rest = &words[..];
            for piece in pieces {
                let words = rest.split_off(..piece.accesses.len() * piece.unit);
                (self.frame).store(piece.accesses, words.expect("all of its words"), piece.unit);
            }
        }
    }

    /// For each scalar of `column`, the thread's part of each block and then the common words. What
    /// lies past the scalar's end reads as 0.
    fn pieces(&self, column: &Column, is_store: bool) -> Vec<Vec<Piece>> {
        let b = self.frame.b;
        let (lanes, part, share) = match self.holder {
            Holder::Lanes { count, words } => (
                count as usize,
                words,
                Share::of(column.words, count as usize * words),
            ),
            Holder::Thread => (1, 0, Share::all_common(column.words)),
        };
        let start = self.frame.pointer(column, self.row);
        let own_start = b.long_element(start, self.index, 4 * part);
        // An access for the first `limit` lanes.
        let limited = |access: Access, limit: usize| match is_store {
            true => access.if_less(self.storing_index, limit.min(lanes) as u32),
            false if limit < lanes => access.if_less(self.index, limit as u32),
            false => access,
        };
        let scalar = |number: usize| {
            let first = number * column.words;
            let block = |index: usize| {
                let unit = column.unit(&[column.words, part]);
                let each = |place: usize| {
                    let word = index * lanes * part + place;
                    let limit = column.words.saturating_sub(word).div_ceil(part);
                    limited(access(column, own_start, first + word), limit)
                };
                Piece {
                    accesses: (0..part).step_by(unit).map(each).collect(),
                    unit,
                    is_common: false,
                }
            };
            let unit = column.unit(&[column.words, share.common]);
            let limit = if is_store { 1 } else { lanes };
            let words = (column.words - share.common..column.words).step_by(unit);
            let common = Piece {
                accesses: words
                    .map(|word| limited(access(column, start, first + word), limit))
                    .collect(),
                unit,
                is_common: true,
            };
            (0..share.blocks).map(block).chain([common]).collect()
        };
        (0..column.scalars).map(scalar).collect()
    }
}
