//! What straight-line code costs on a recent GPU.

use crate::ir::{Op, Program, Statement, walk};
use std::fmt;

/// Instructions, by the unit that runs them. A loop's body counts once.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Cost {
    /// 32 x 32 -> 64-bit products, each one `IMAD.WIDE` or `IMAD.HI`.
    pub wide: usize,
    /// Products of which only the low word is used.
    pub narrow: usize,
    /// Additions that set no flag, moves and left shifts, which ptxas may give to the multiplier.
    pub movable: usize,
    /// Everything else.
    pub other: usize,
}

impl Cost {
    /// Counts the instructions of `program`.
    pub fn of(program: &Program) -> Self {
        let mut cost = Self::default();
        walk(&program.body, &mut |statement| {
            let Statement::Run(run) = statement else {
                return;
            };
            for (index, line) in run.iter().enumerate() {
                let is_low_half = run.get(index + 1).is_some_and(|next| {
                    next.op == Op::MultiplyHigh && next.arguments[..2] == line.arguments[..2]
                });
                match line.op {
                    Op::MultiplyHigh => cost.wide += 1,
                    Op::MultiplyLow => cost.narrow += usize::from(!is_low_half),
                    Op::Add | Op::Subtract if !line.sets_flag => cost.movable += 1,
                    Op::Move | Op::ShiftLeft => cost.movable += 1,
                    _ => cost.other += 1,
                }
            }
        });
        cost
    }

    /// An estimate of the clock cycles for which one warp holds its scheduler, in tenths.
    pub fn cycles(&self) -> usize {
        let multiplier = 40 * self.wide + 20 * self.narrow + 14 * self.movable + 5 * self.other;
        let adder = 20 * self.other + 10 * self.movable + 10 * self.wide;
        multiplier.max(adder)
    }
}

impl fmt::Display for Cost {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (wide, narrow, other) = (self.wide, self.narrow, self.movable + self.other);
        write!(
            f,
            "{wide} wide multiplies, {narrow} narrow, {other} other instructions"
        )
    }
}
