//! The layout in which a group of adjacent lanes shares each row, and threads stay in step.
//!
//! Shuffles and matrix products need every lane, so those past the batch repeat its last row and
//! store nothing.

use super::ballast::ballast;
use super::frame::Frame;
use crate::cost::Cost;
use crate::ir::{DeviceOp, Op, Scope, Word};
use crate::target::{BLOCK, WARP};
use carry_chain_syntax::{Kind, Modulus, Output, Spec};

/// Fills `frame`, whose program has that `cost`, and takes and gives one lane's part of each residue.
/// All the threads in `scope` stay if one of them has a row.
pub fn lay_out(frame: &mut Frame, spec: &Spec, cost: Cost, lanes: u32, scope: Scope) {
    let (b, rows) = (&frame.b, BLOCK / lanes);
    let together = [rows, WARP as u32 / lanes][usize::from(scope == Scope::Warp)];
    let thread = b.thread();
    let group = b.shift_right(thread, lanes.ilog2());
    let own = b.and(group, (together - 1).into());
    let first = b.of_first_lane(b.and(group, (rows - together).into()));
    let count = b.device(DeviceOp::Rows(rows), &[first], 1, rows)[0];
    let own = ballast(b, cost, count, own);
    let last = b.emit(Op::Subtract, &[count, 1.into()], rows);
    let (row, lane) = (b.min(own, last), b.and(thread, (lanes - 1).into()));
    let storing_lane = b.select(b.less(last, own), lanes.into(), lane);

    // The accesses to `words` words: the whole of a row, or this lane's part, which reads as 0 past
    // the row's end. Those are for lanes below a limit.
    let accesses = |frame: &Frame, column: usize, words: usize, is_part: bool, is_store: bool| {
        let (stride, b) = (frame.columns[column].stride, &frame.b);
        let step = usize::from(!frame.columns[column].is_shared) * stride;
        let at = b.element(
            b.element(Word::ZERO, row, step),
            lane,
            usize::from(is_part) * 4 * words,
        );
        let width = frame.width(column).min(1 << words.trailing_zeros());
        let access = |word| match stride.saturating_sub(4 * word).div_ceil(4 * words) as u32 {
            // Two words stay alive for this, of which a kernel on the tensor cores would spill one.
            limit if is_store && limit >= lanes && scope == Scope::Warp => {
                frame.access(column, at, word).if_less(own, count)
            }
            limit if is_store => frame.access(column, at, word).if_less(storing_lane, limit),
            limit if is_part && limit < lanes => {
                frame.access(column, at, word).if_less(lane, limit)
            }
            _ => frame.access(column, at, word),
        };
        (Vec::from_iter((0..words).step_by(width).map(access)), width)
    };
    for (index, (column, values)) in frame.operands.iter().enumerate() {
        let (column, is_part) = match (spec.operands.get(index), &spec.modulus) {
            (None, Some(Modulus::Operand(modulus))) => (frame.operands[*modulus].0, true),
            (declared, _) => (*column, declared.is_some_and(|x| x.is_residue)),
        };
        let (accesses, width) = accesses(frame, column, values.len(), is_part, false);
        frame.load(accesses, values, width);
    }
    frame.splice();
    // A result may be the array of an operand, which all lanes must have read.
    frame.b.barrier(Scope::Warp);
    let is_residue = |x: &Output| spec.node(spec.results[x.results.start]).kind == Kind::Residue;
    for (column, words) in frame.results.iter().enumerate() {
        let is_part = spec.outputs.get(column).is_some_and(is_residue);
        let (accesses, width) = accesses(frame, column, words.len(), is_part, true);
        frame.store(accesses, words, width);
    }
}
