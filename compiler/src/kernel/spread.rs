//! The layout in which a group of adjacent lanes shares each row, and threads stay in step.
//!
//! Shuffles and matrix products need every lane, so those past the batch repeat its last row and
//! store nothing.

use super::ballast::ballast;
use super::frame::Frame;
use crate::cost::Cost;
use crate::ir::{Access, DeviceOp, Op, Scope, Word};
use crate::target::{BLOCK, WARP};
use carry_chain_syntax::{Kind, Modulus, Output, Spec};

/// Fills `frame`, whose program has that `cost`, and takes and gives one lane's part of each residue.
/// All the threads in `scope` stay if one of them has a row.
pub fn lay_out(frame: &mut Frame, spec: &Spec, cost: Cost, lanes: u32, scope: Scope) {
    let (b, rows) = (&mut frame.b, BLOCK / lanes);
    let together = if scope == Scope::Warp {
        WARP as u32 / lanes
    } else {
        rows
    };
    let thread = b.thread();
    let group = b.shift_right(thread, lanes.ilog2());
    let own = b.and(group, (together - 1).into());
    let first = b.and(group, (rows - together).into());
    // This changes nothing, but shows ptxas that the warp does not diverge.
    let first = b.emit(Op::Shuffle, &[first, Word::ZERO, 32.into()], b.max(first));
    let count = b.device(DeviceOp::Rows(rows), &[first], 1, rows)[0];
    let own = ballast(b, cost, count, own);
    let last = b.emit(Op::Subtract, &[count, 1.into()], rows);
    let (row, lane) = (b.min(own, last), b.and(thread, (lanes - 1).into()));
    let is_idle = b.less(last, own);
    let storing_lane = b.select(is_idle, lanes.into(), lane);

    // The accesses to `words` words: the whole of a row, or this lane's part, which reads as 0 past
    // the row's end. Those are for lanes below a limit.
    let accesses = |frame: &mut Frame, column: usize, words: usize, is_part: bool| {
        let (stride, b) = (frame.columns[column].stride, &mut frame.b);
        let step = usize::from(!frame.columns[column].is_shared) * stride;
        let start = b.element(Word::ZERO, row, step);
        let at = b.element(start, lane, usize::from(is_part) * 4 * words);
        let width = frame.width(column).min(1 << words.trailing_zeros());
        let access = |word| {
            let limit = stride.saturating_sub(4 * word).div_ceil(4 * words);
            (frame.access(column, at, word), Word::Constant(limit as u32))
        };
        (Vec::from_iter((0..words).step_by(width).map(access)), width)
    };
    for (index, (mut column, values)) in frame.operands.clone().into_iter().enumerate() {
        let declared = spec.operands.get(index);
        if let (None, Some(Modulus::Operand(modulus))) = (declared, &spec.modulus) {
            column = frame.operands[*modulus].0;
        }
        let is_part = declared.is_none_or(|operand| operand.is_residue);
        let (accesses, width) = accesses(frame, column, values.len(), is_part);
        for ((access, limit), unit) in accesses.into_iter().zip(values.chunks(width)) {
            let guard = (is_part && frame.b.max(limit) < lanes).then_some([lane, limit]);
            let load = DeviceOp::Load(Access { guard, ..access });
            frame.b.device_into(load, &[], unit);
        }
    }
    frame.b.splice(std::mem::take(&mut frame.body));
    // A result may be the array of an operand, which all lanes must have read.
    frame.b.barrier(Scope::Warp);
    let is_residue =
        |output: &Output| spec.node(spec.results[output.results.start]).kind == Kind::Residue;
    for (column, words) in frame.results.clone().into_iter().enumerate() {
        let is_part = spec.outputs.get(column).is_some_and(is_residue);
        let (accesses, width) = accesses(frame, column, words.len(), is_part);
        for ((access, limit), unit) in accesses.into_iter().zip(words.chunks(width)) {
            let guard = Some([storing_lane, limit]);
            frame.b.put(Access { guard, ..access }, unit);
        }
    }
}
