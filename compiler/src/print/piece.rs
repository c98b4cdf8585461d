//! Where a run is cut into statements of the host language.

use super::plain::is_plain;
use super::ptx;
use super::spell::Scope;
use crate::ir::{Instruction, Op, Statement, Value, walk};
use std::collections::HashMap;
use std::ops::Range;

/// Instructions that set every flag that they read.
pub struct Piece<'a> {
    pub lines: &'a [Instruction],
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

/// Whether the host's compiler may see into the instructions that it has operators for.
///
/// That lets it schedule and fuse a one-word field's arithmetic with the user's. Between chains it
/// only does harm: an inverse modulo BN254 grew from 96 registers to 115. It could also bring back
/// the flag, or make a branch of a select.
pub fn is_open(scope: &Scope) -> bool {
    let (spec, mut lines) = (
        scope.spec,
        walk(&scope.program.body).flat_map(Statement::lines),
    );
    let is_all_plain = lines.all(|line| is_plain(line) && !line.sets_flag);
    (is_all_plain || spec.words(&spec.limbs) == Some(1)) && !spec.flag_free && !spec.constant_time
}

/// The stretches of `run`, each within one step.
pub fn cut(run: &[Instruction], is_open: bool) -> Vec<(Sort, Range<usize>)> {
    let mut cuts: Vec<(Sort, Range<usize>)> = Vec::new();
    // Whether a flag that is set before each instruction is read by it or after it.
    let mut is_live = vec![false; run.len() + 1];
    for (at, line) in run.iter().enumerate().rev() {
        is_live[at] = line.flag_in.is_some() || (is_live[at + 1] && !line.sets_flag);
    }
    let mut start = 0;
    for end in (1..=run.len()).filter(|&end| !is_live[end]) {
        let sort = match &run[start..end] {
            [first, ..] if first.sets_flag => Sort::Chain,
            [only] if is_plain(only) && is_open => Sort::Plain,
            _ => Sort::Special,
        };
        // A lone instruction, such as a row's factor, goes with the chain that follows it.
        let joins = |(last, range): &&mut (Sort, Range<usize>)| {
            run[range.start].step == run[start].step
                && match sort {
                    Sort::Chain => *last == Sort::Special && range.len() == 1,
                    _ => *last == sort,
                }
        };
        match cuts.last_mut().filter(joins) {
            Some(last) => *last = (sort, last.1.start..end),
            None => cuts.push((sort, start..end)),
        }
        start = end;
    }
    cuts
}

impl<'a> Piece<'a> {
    pub fn new(lines: &'a [Instruction], scope: &Scope) -> Self {
        let defined = || lines.iter().flat_map(Instruction::defines);
        let mut reads = HashMap::<_, u32>::from_iter(defined().map(|value| (value, 0)));
        let mut inputs = Vec::new();
        for value in lines.iter().flat_map(Instruction::read_values) {
            *reads.entry(value).or_insert_with(|| {
                inputs.push(value);
                0
            }) += 1;
        }
        let (outputs, inner) = defined().partition(|value| scope.reads(*value) > reads[value]);
        Self {
            lines,
            inputs,
            outputs,
            inner,
        }
    }

    /// The same for two pieces just when one function can serve both.
    pub fn shape(&self) -> String {
        let values = self.inputs.iter().chain(&self.outputs).chain(&self.inner);
        let numbers: HashMap<_, _> = values.zip(0..).collect();
        let text = ptx::lines(self.lines, &|value| format!("%{}", numbers[&value]));
        text.concat() + &self.outputs.len().to_string()
    }

    /// What it does, if it is a chain or a row.
    pub fn describe(&self, scope: &Scope) -> Option<String> {
        let products = Vec::from_iter(self.lines.iter().filter(|line| line.high.is_some()));
        let is_link = |x: &&Instruction| (x.sets_flag || x.flag_in.is_some()) && !x.is_capture();
        let links = Vec::from_iter(self.lines.iter().filter(is_link));
        match (&products[..], &links[..]) {
            ([first, _, ..], _) => {
                let mut factors = first.arguments[..2].iter();
                let shared = factors.find(|x| products.iter().all(|y| y.reads()[..2].contains(x)));
                let by = shared.map_or(String::new(), |&x| format!(" by {}", scope.word(x)));
                Some(format!("a row of {} products{by}", products.len()))
            }
            ([], [_, .., last]) => {
                let what = ["additions", "subtractions"][usize::from(last.op == Op::Subtract)];
                Some(format!("a chain of {} {what}", links.len()))
            }
            _ => None,
        }
    }
}
