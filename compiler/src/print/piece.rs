//! Where a run is cut into statements of the host language.

use super::ptx;
use super::scope::Scope;
use crate::ir::{Device, Instruction, Op, Value, Word};
use std::collections::HashMap;
use std::ops::Range;

/// Instructions that set every flag that they read, or else statements that only a GPU can run.
pub struct Piece<'a> {
    pub lines: &'a [Instruction],
    statements: Vec<&'a Device>,
    /// What it reads and does not define, in the order of first use.
    pub inputs: Vec<Value>,
    /// What it defines that is read after it.
    pub outputs: Vec<Value>,
    /// The rest of what it defines.
    pub inner: Vec<Value>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Sort {
    /// Linked by the flag: one asm statement.
    Chain,
    /// No flags, but instructions that the host's compiler would not choose: one asm statement.
    Special,
    /// Operators of the host language, which its compiler can schedule and fuse.
    Plain,
}

/// How plain code chooses between two words.
#[derive(Clone, Copy, PartialEq)]
pub enum Choices {
    /// With the language's own `if`, which its compiler may make a select or a branch.
    MayBranch,
    ByMasks,
}

/// The instructions of a run that make one piece.
pub struct Stretch {
    pub sort: Sort,
    pub lines: Range<usize>,
}

/// Whether the host language's operator compiles to the instruction itself. A high half is not such,
/// since NVVM makes worse code from 64-bit products.
pub fn has_operator(line: &Instruction) -> bool {
    use Op::*;
    match line.op {
        ShiftLeft | ShiftRight | ShiftRightSigned => is_short_shift(line),
        Add | Subtract | MultiplyLow | Move | Not | And | Or | Xor => true,
        Equal | Less | Min | Select => true,
        _ => false,
    }
}

/// Whether its count is a constant below 32.
pub(super) fn is_short_shift(line: &Instruction) -> bool {
    matches!(line.arguments[1], Word::Constant(0..32))
}

/// The stretches of `run`, each within one step. Unless it `uses_operators`, none is plain.
pub fn cut(run: &[Instruction], uses_operators: bool) -> Vec<Stretch> {
    // Whether a flag that is set before each instruction is read by it or after it.
    let mut is_live = vec![false; run.len() + 1];
    for (at, line) in run.iter().enumerate().rev() {
        is_live[at] = line.flag_in.is_some() || (is_live[at + 1] && !line.sets_flag);
    }
    let mut stretches: Vec<Stretch> = Vec::new();
    let mut start = 0;
    for end in (1..=run.len()).filter(|&end| !is_live[end]) {
        let sort = match &run[start..end] {
            [first, ..] if first.sets_flag => Sort::Chain,
            [only] if uses_operators && has_operator(only) => Sort::Plain,
            _ => Sort::Special,
        };
        match stretches.last_mut() {
            Some(last) if run[last.lines.start].step == run[start].step && last.takes(sort) => {
                last.sort = sort;
                last.lines.end = end;
            }
            _ => stretches.push(Stretch {
                sort,
                lines: start..end,
            }),
        }
        start = end;
    }
    stretches
}

impl Stretch {
    /// Whether instructions of the sort `next` go on in the same piece.
    fn takes(&self, next: Sort) -> bool {
        match next {
            // A lone instruction, such as a row's factor, goes with the chain that follows it.
            Sort::Chain => self.sort == Sort::Special && self.lines.len() == 1,
            _ => self.sort == next,
        }
    }
}

impl<'a> Piece<'a> {
    pub fn new(lines: &'a [Instruction], scope: &Scope) -> Self {
        let defined = lines.iter().flat_map(Instruction::defines).collect();
        let read = lines.iter().flat_map(Instruction::read_values);
        Self {
            lines,
            ..Self::between(read, defined, scope)
        }
    }

    pub fn of_device(statements: Vec<&'a Device>, scope: &Scope) -> Self {
        let defined = statements.iter().flat_map(|each| each.defines()).collect();
        let read = statements.iter().flat_map(|each| each.reads());
        let values = Self::between(read, defined, scope);
        Self {
            statements,
            ..values
        }
    }

    /// One with no text yet, which has each of these reads.
    fn between(read: impl Iterator<Item = Value>, defined: Vec<Value>, scope: &Scope) -> Self {
        let mut reads: HashMap<Value, u32> = defined.iter().map(|&value| (value, 0)).collect();
        let mut inputs = Vec::new();
        for value in read {
            if !reads.contains_key(&value) {
                inputs.push(value);
            }
            *reads.entry(value).or_default() += 1;
        }
        let is_read_later = |value: &Value| scope.reads(*value) > reads[value];
        let (outputs, inner) = defined.into_iter().partition(is_read_later);
        Self {
            lines: &[],
            statements: Vec::new(),
            inputs,
            outputs,
            inner,
        }
    }

    /// Its PTX, in which each value has its `name`.
    pub fn text(&self, name: &impl Fn(Value) -> String) -> Vec<String> {
        [
            ptx::lines(self.lines, name),
            ptx::device_lines(&self.statements, name),
        ]
        .concat()
    }

    /// Whether it may use shared memory.
    pub fn uses_memory(&self) -> bool {
        !self.statements.is_empty()
    }

    /// Whether other lanes take part in it, so that a compiler may not move it, nor leave it out.
    pub fn is_collective(&self) -> bool {
        self.uses_memory() || self.lines.iter().any(|line| line.op.is_collective())
    }

    /// The same for two pieces just when one function can serve both.
    pub fn shape(&self) -> String {
        let values = self.inputs.iter().chain(&self.outputs).chain(&self.inner);
        let numbers: HashMap<_, _> = values.zip(0..).collect();
        let text = self.text(&|value| format!("%{}", numbers[&value]));
        text.concat() + &self.outputs.len().to_string()
    }

    /// What it does, if it is a row of products or a chain.
    pub fn describe(&self, scope: &Scope) -> Option<String> {
        self.describe_row(scope)
            .or_else(|| self.describe_chain(scope))
    }

    fn describe_row(&self, scope: &Scope) -> Option<String> {
        let products = Vec::from_iter(self.lines.iter().filter(|line| line.high.is_some()));
        let [first, _, ..] = products[..] else {
            return None;
        };
        let is_in_all = |factor: &&Word| products.iter().all(|x| x.reads()[..2].contains(factor));
        let row = format!("a row of {} products", products.len());
        Some(match first.arguments[..2].iter().find(is_in_all) {
            Some(&shared) => format!("{row} by {}", scope.word(shared)),
            None => row,
        })
    }

    /// It counts the words that the chain works on, and not what takes the flag in or out.
    fn describe_chain(&self, scope: &Scope) -> Option<String> {
        let restores_flag = |line: &Instruction| {
            let [x, y, ..] = line.arguments;
            let is_unread = line.flag_in.is_none() && scope.reads(line.destination) == 0;
            is_unread && (x == Word::ZERO || y == Word::ONES)
        };
        let is_link = |line: &&Instruction| {
            let has_flag = line.sets_flag || line.flag_in.is_some();
            has_flag && !line.is_capture() && !restores_flag(line)
        };
        let links = Vec::from_iter(self.lines.iter().filter(is_link));
        let has_products = self.lines.iter().any(|line| line.high.is_some());
        let what = match links[..] {
            _ if has_products => return None,
            [_, .., last] if last.op == Op::Subtract => "subtractions",
            [_, .., _] => "additions",
            _ => return None,
        };
        Some(format!("a chain of {} {what}", links.len()))
    }
}
