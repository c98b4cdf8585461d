//! What straight-line code costs on a recent GPU.

use super::tuned::field::CROWDED_REGISTER;
use crate::ir::{Instruction, Op, Program, Statement, Value, Word, walk};
use std::collections::HashSet;
use std::fmt;

/// Instructions, by the unit that runs them. A loop's body counts once.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Cost {
    /// 32 x 32 -> 64-bit products, each one `IMAD.WIDE` or `IMAD.HI`.
    pub wide: usize,
    /// Products of which only the low word is used.
    pub narrow: usize,
    /// Additions of a last carry alone, which ptxas often merges into another addition.
    pub carries: usize,
    /// Not instructions: flags that must outlive another, and so crowd the predicate registers.
    pub waiting_flags: usize,
    /// Everything else.
    pub other: usize,
    /// The most words that are alive at once, if the code is straight-line.
    pub registers: usize,
}

/// The work that shares a thread with some code.
#[derive(Clone, Copy, Debug, Default)]
pub struct Crowd {
    /// Its instructions for the adder.
    pub additions: usize,
    /// Whether it could use the registers that the code leaves.
    pub wants_registers: bool,
}

impl Cost {
    /// Counts the instructions and the registers of `program`.
    pub fn of(program: &Program) -> Self {
        let mut is_alive = vec![false; program.value_count as usize];
        let mut count = 0;
        let mut mark = |value: Value, alive: bool| {
            let was = std::mem::replace(&mut is_alive[value.0 as usize], alive);
            count = count + usize::from(alive) - usize::from(was);
            count
        };
        let mut cost = Self::of_body(&program.body);
        program.result_values().for_each(|x| _ = mark(x, true));
        for line in program.body.iter().flat_map(Statement::lines).rev() {
            line.defines().for_each(|value| _ = mark(value, false));
            for value in line.read_values() {
                cost.registers = cost.registers.max(mark(value, true));
            }
        }
        cost
    }

    /// Counts the instructions of some statements.
    pub(crate) fn of_body(body: &[Statement]) -> Self {
        Self::of_lines(walk(body).flat_map(Statement::lines))
    }

    pub(super) fn of_lines<'a>(lines: impl Iterator<Item = &'a Instruction>) -> Self {
        let mut cost = Self::default();
        let mut sums = HashSet::new();
        let mut flag = None;
        for line in lines {
            cost.waiting_flags += usize::from(line.flag_in.is_some() && line.flag_in != flag);
            flag = line.flag_out().or(flag);
            let ends_a_chain = line.flag_in.is_some() && !line.sets_flag;
            match line.op {
                Op::MultiplyHigh | Op::MultiplyHighSigned => cost.wide += 1,
                Op::MultiplyWide | Op::MultiplyWideSigned => cost.wide += 1,
                Op::MultiplyLow => cost.narrow += 1,
                Op::Add | Op::Subtract if ends_a_chain && line.arguments[1] == Word::ZERO => {
                    cost.carries += 1
                }
                // ptxas merges an addition that is repeated for its flag with the first.
                Op::Add if line.flag_in.is_none() && !sums.insert(line.arguments) => {}
                // Its predicate takes two instructions to set up, and is held throughout.
                Op::AddIf => {
                    cost.other += if line.flag_in.is_none() { 3 } else { 1 };
                    cost.waiting_flags += 3;
                }
                // From Hopper on, it is one instruction with the addition before it.
                Op::Min => {}
                _ => cost.other += 1,
            }
        }
        cost
    }

    /// An estimate of the clock cycles for which one warp holds its scheduler, in tenths.
    ///
    /// The multiplier and the adder work side by side, though a wide product occupies both, and
    /// they overlap imperfectly. The weights are fitted to 150 field multiplications timed on an
    /// H100, which they predict to about 3%.
    pub fn cycles(&self) -> u128 {
        let [multiplier, adder] = [self.multiplier(), self.adder()].map(|time| time as u128);
        (multiplier.pow(4) + adder.pow(4)).isqrt().isqrt()
    }

    /// Its time on the multiplier, in tenths of a cycle.
    pub(super) fn multiplier(&self) -> usize {
        41 * self.wide + 20 * self.narrow
    }

    /// Its time on the adder.
    pub(super) fn adder(&self) -> usize {
        19 * self.wide + 7 * self.narrow + 3 * (self.carries + self.waiting_flags) + 20 * self.other
    }

    /// The work of both units together. A wide product takes two turns of one, and one of the other.
    pub fn slots(&self) -> usize {
        3 * self.wide + self.narrow + self.carries + self.other
    }

    /// [`Self::cycles`], with other work beside it.
    pub fn cycles_among(&self, crowd: Crowd) -> u128 {
        let other = self.other + crowd.additions;
        let registers = self.registers * usize::from(crowd.wants_registers);
        Self { other, ..*self }.cycles() + (CROWDED_REGISTER * registers) as u128
    }
}

impl fmt::Display for Cost {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let wide = self.wide;
        let narrow = self.narrow;
        let other = self.carries + self.other;
        let products = format!("{wide} wide multiplies, {narrow} narrow");
        write!(f, "{products}, {other} other instructions")
    }
}
