//! The layout in which each thread loads, computes and stores its own rows.
//!
//! A thread with several rows takes them a block apart, so that adjacent threads still have adjacent
//! rows, and loads them all before it computes any.

use super::column::Column;
use super::frame::{Failure, Frame, Job, Place, access};
use crate::ir::{Access, Long, Special, Word};
use crate::machine::BLOCK;

/// Runs `job` on `rows` rows in each thread. With one, the block may have `any_size`.
pub fn lay_out(frame: &Frame, job: &dyn Job, rows: u32, any_size: bool) -> Result<(), Failure> {
    let b = frame.b;
    let (size, thread) = match any_size {
        true => (
            b.special(Special::Threads, 1024),
            b.special(Special::Thread, 1023),
        ),
        false => ((rows * BLOCK).into(), b.special(Special::Thread, BLOCK - 1)),
    };
    let first = frame.row_or_exit(size, thread);
    let left = frame.rows_from(first, rows * BLOCK);
    let unit = |column: &Column| column.unit(&[column.row_words()]);
    // The accesses to the thread's row at `index`.
    let accesses = |column: &Column, pointer: Long, index: u32| -> Vec<Access> {
        let distance = index * BLOCK;
        let each = |word| {
            let mut access = access(column, pointer, word);
            access.offset += distance as usize * column.stride();
            if index > 0 {
                access.if_less(distance.into(), left)
            } else {
                access
            }
        };
        (0..column.row_words())
            .step_by(unit(column))
            .map(each)
            .collect()
    };

    let mut operands = vec![Vec::new(); rows as usize];
    for column in frame.operands {
        let pointer = frame.pointer(column, first);
        let copies = if column.is_shared { 1 } else { rows as usize };
        let values = frame.declare(column, copies * column.row_words());
        let each_row = values.chunks(column.row_words());
        for (index, values) in (0..).zip(each_row.clone()) {
            frame.load(accesses(column, pointer, index), values, unit(column));
        }
        for (row, values) in operands.iter_mut().zip(each_row.cycle()) {
            row.push(frame.whole(column, values));
        }
    }
    for (index, operands) in (0..).zip(&operands) {
        let distance = Word::Constant(index * BLOCK);
        let row = b.long_element(first, distance, 1);
        let results = job.compute(b, row, operands)?;
        for (column, own) in frame.results.iter().zip(&results) {
            let pointer = frame.pointer(column, first);
            frame.store(
                accesses(column, pointer, index),
                &own.concat(),
                unit(column),
            );
        }
        let place = Place {
            row,
            exists: if index > 0 {
                b.less(distance, left)
            } else {
                Word::ONES
            },
        };
        job.finish(b, place, &results);
    }
    Ok(())
}
