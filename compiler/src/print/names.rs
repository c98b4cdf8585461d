//! What values are called.

use crate::ir::{Instruction, Op, Program, Statement, Value, walk};
use std::collections::HashMap;

/// A name for each live value, by its number: a stem, `_`, and a position or a count.
///
/// `a_0` is the lowest word of the operand `a`. Other values have the label that their algorithm
/// gave them, or are named for what made them. A name's later values are `even_3b`, `even_3c`...
/// If `is_brief`, those are `e3b` and `e3c`.
pub fn names(program: &Program, prefix: &str, is_brief: bool) -> Vec<String> {
    let mut names = vec![String::new(); program.value_count as usize];
    let mut generations: HashMap<(&str, usize), usize> = HashMap::new();
    let mut define = |value: Value, stem, mark, position| {
        let generation = generations.entry((stem, position)).or_default();
        names[value.0 as usize] = format!("{prefix}{stem}{mark}{position}{}", letters(*generation));
        *generation += 1;
    };
    for operand in &program.operands {
        for (position, &value) in operand.storage.words().iter().enumerate() {
            define(value, &*operand.name, "_", position);
        }
    }
    let mut counts: HashMap<&str, usize> = HashMap::new();
    let mut label = |value: Value, stem: &'static str| {
        let (stem, position) = program.labels.get(&value).copied().unwrap_or_else(|| {
            let count = counts.entry(stem).or_default();
            (stem, std::mem::replace(count, *count + 1))
        });
        let (stem, mark) = match is_brief {
            true => (&stem[..1], ""),
            false => (stem, "_"),
        };
        define(value, stem, mark, position);
    };
    walk(&program.body).for_each(|statement| match statement {
        Statement::Run(run) => {
            for line in run {
                label(line.destination, stem(line));
                line.high.into_iter().for_each(|high| label(high, "high"));
            }
        }
        Statement::Read(value, _) => label(*value, "held"),
        Statement::Load(value, ..) => label(*value, "word"),
        Statement::Loop(looped) => label(looped.counter, "i"),
        _ => {}
    });
    names
}

/// Nothing for 0, and then the number in base 26.
fn letters(number: usize) -> String {
    match number {
        0 => String::new(),
        _ => letters(number / 26) + &char::from(b'a' + (number % 26) as u8).to_string(),
    }
}

fn stem(line: &Instruction) -> &'static str {
    match line.op {
        Op::Add if line.is_capture() => "carry",
        Op::Subtract if line.is_capture() => "borrow",
        Op::Add => "sum",
        Op::Subtract => "diff",
        Op::MultiplyLow | Op::MultiplyWide | Op::MultiplyWideSigned => "low",
        Op::MultiplyHigh | Op::MultiplyHighSigned => "high",
        Op::Equal | Op::Less | Op::ShiftRightSigned => "mask",
        Op::Select | Op::Min => "pick",
        Op::ShiftLeft | Op::ShiftRight | Op::FunnelLeft | Op::FunnelRight => "shift",
        Op::LeadingZeros | Op::CountOnes => "count",
        _ => "bits",
    }
}
