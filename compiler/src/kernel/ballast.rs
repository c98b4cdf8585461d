//! Multiplications that never run, which keep ptxas from slowing those that do.
//!
//! ptxas can put a move or a plain addition on the adder or, as `IMAD.MOV` and the like, on the
//! multiplier. It evens out the two over the text of a whole kernel, however often each part runs.
//! So a long set-up, run once, pushes the moves of the innermost loop onto the multiplier that
//! bounds it. A test of the machine code fails once ptxas no longer needs this.

use crate::cost::Cost;
use crate::ir::{Builder, Op, Word};

/// `word`, after enough products to put the multiplier ahead in a program of that `cost`. They would
/// change it if `never_zero` were 0.
pub fn ballast(b: &Builder, cost: Cost, never_zero: Word, word: Word) -> Word {
    // The quarter stands for the moves and comparisons that ptxas adds.
    let additions = (cost.other + cost.carries) * 5 / 4;
    let missing = additions.saturating_sub(cost.wide + cost.narrow);
    if missing == 0 {
        return word;
    }
    let kept = b.variable(word);
    b.if_less(never_zero, 1, || {
        b.step("never runs: these products only steer ptxas's choice of instructions");
        let product = |x, _| b.emit(Op::MultiplyLow, &[x, x, word], u32::MAX);
        b.write(kept, (0..missing).fold(word, product));
    });
    b.step("find the row");
    b.read(kept)
}
