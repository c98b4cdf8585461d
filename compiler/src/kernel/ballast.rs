//! Multiplications that never run, which keep ptxas from slowing those that do.
//!
//! ptxas can put a move or a plain addition on the adder or, as `IMAD.MOV` and the like, on the
//! multiplier. It evens out the two over the text of a whole kernel, however often each part runs.
//! So a long set-up, run once, pushes the moves of the innermost loop onto the multiplier that
//! bounds it.

use super::module::text_lines;
use crate::cost::Cost;
use crate::ir::Program;

/// Enough to put the multiplier ahead in the text of `program`. It reads `%count`, and seems to
/// change `%thread`.
pub fn ballast(program: &Program) -> Vec<String> {
    let cost = Cost::of(program);
    // The quarter stands for the moves and comparisons that ptxas adds.
    let additions = (cost.other + cost.carries) * 5 / 4;
    let missing = additions.saturating_sub(cost.wide + cost.narrow);
    if missing == 0 {
        return Vec::new();
    }
    let mut lines = text_lines(
        "// No batch is this long. These products only steer ptxas's choice of instructions.
setp.ne.u64 %past, %count, 0xffffffffffffffff;
@%past bra $start;",
    );
    let product = "mad.lo.u32 %thread, %thread, %thread, %block;";
    lines.extend(std::iter::repeat_n(product.to_owned(), missing));
    lines.push("$start:".to_owned());
    lines
}
