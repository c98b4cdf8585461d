//! Multiplications that never run, which keep ptxas from slowing those that do.
//!
//! ptxas can put a move or a plain addition on the adder or, as `IMAD.MOV` and the like, on the
//! multiplier. It evens out the two over the text of a whole kernel, however often each part runs.
//! So a long set-up, run once, pushes the moves of the innermost loop onto the multiplier that
//! bounds it. A test of the machine code fails once ptxas no longer needs this.

use crate::ir::{Access, Builder, LongOp, Op, Word};
use crate::machine::Cost;

/// Appends enough products to put the multiplier ahead in code of that `cost`. They would spoil the
/// first result if `never_zero` were 0.
pub fn ballast(b: &Builder, cost: Cost, never_zero: Word) {
    // The quarter stands for the moves and comparisons that ptxas adds.
    let additions = (cost.other + cost.carries) * 5 / 4;
    let missing = additions.saturating_sub(cost.wide + cost.narrow);
    if missing == 0 {
        return;
    }
    b.if_rare(b.equal(never_zero, Word::ZERO), || {
        b.step("never runs: these products only steer ptxas's choice of instructions");
        let place = Access {
            is_byte: true,
            ..Access::global(b.long(LongOp::Parameter(0)), 0)
        };
        let start = b.emit(Op::Lane, &[], 31);
        let product = |x, _| b.emit(Op::MultiplyLow, &[x, x, start], u32::MAX);
        b.put(place, &[(0..missing).fold(start, product)]);
    });
}
