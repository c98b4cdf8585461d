//! The layout in which threads stay in step: the lanes of a group share a row, or a block shares the
//! tensor cores' matrix.
//!
//! Shuffles and matrix products need every lane, so those past the batch repeat its last row and
//! store nothing.

use super::frame::{Failure, Frame, Job, Place};
use super::seat::Seat;
use crate::ir::{Op, Scope, Special, Word};
use crate::machine::WARP;
use crate::schedule::Schedule;

/// Runs `job` on a row for each group. Gives a word that is never 0, though ptxas cannot tell.
pub fn lay_out(frame: &Frame, job: &dyn Job, schedule: &Schedule) -> Result<Word, Failure> {
    let b = frame.b;
    let lanes = schedule.lanes();
    let rows = schedule.block() / lanes;
    // The rows whose threads all stay if one of them is in the batch.
    let together = match schedule.shares_a_matrix() {
        true => rows.next_power_of_two(),
        false => WARP as u32 / lanes,
    };
    let thread = b.special(Special::Thread, schedule.block() - 1);
    let group = b.shift_right(thread, lanes.ilog2());
    let own = b.and(group, (together - 1).into());
    let first = b.of_first_lane(b.and(group, rows.saturating_sub(together).into()));
    let first = frame.row_or_exit(rows.into(), first);
    let count = frame.rows_from(first, rows);
    let last = b.emit(Op::Subtract, &[count, Word::ONE], rows);
    let place = Place {
        row: b.long_element(first, b.min(own, last), 1),
        exists: b.less(own, count),
    };
    let seat = Seat::new(b, schedule.holder, thread);

    let load = |column| {
        let start = frame.pointer(column, place.row);
        seat.load_into(b, column, start.into(), |count| {
            frame.declare(column, count)
        })
    };
    let operands = Vec::from_iter(frame.operands.iter().map(load));
    let results = job.compute(b, place.row, &operands)?;
    // A result may be the array of an operand, which all lanes must have read.
    b.barrier(Scope::Warp);
    let storing = seat.only_if(b, place.exists);
    for (column, own) in frame.results.iter().zip(&results) {
        storing.store(b, column, frame.pointer(column, place.row).into(), own);
    }
    job.finish(b, place, &results);
    Ok(count)
}
