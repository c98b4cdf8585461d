//! A run of instructions as one asm statement.
//!
//! nvcc may give an output the register of an input. So the statement takes its inputs into
//! registers of its own, works on those, and moves to the outputs last. ptxas removes the moves.

use super::code::{Code, Names};
use crate::ir::{Instruction, Program, Value};
use crate::print::ptx;
use std::collections::{BTreeMap, BTreeSet};

/// Declares and computes each value of `run` that `escapes`.
pub fn statement(
    run: &[Instruction],
    escapes: impl Fn(Value) -> bool,
    program: &Program,
    names: &Names,
    code: &mut Code,
) {
    let defined: BTreeSet<Value> = run.iter().flat_map(Instruction::defines).collect();
    let outputs = Vec::from_iter(defined.iter().copied().filter(|&value| escapes(value)));
    if outputs.is_empty() {
        return;
    }
    let reads = run.iter().flat_map(Instruction::reads);
    let mut inputs: BTreeSet<Value> = reads.filter_map(|word| word.value()).collect();
    inputs.retain(|value| !defined.contains(value));

    let quoted = |text: &str| format!(r#""{text}\n\t""#);
    code.list("unsigned ", outputs.iter().map(|&v| names.value(v)), ";");
    code.open(format!("asm({}", quoted("{")));
    let registers = inputs.iter().chain(&defined).map(|&v| names.register(v));
    for names in declarations(registers).chunks(12) {
        code.line(quoted(&format!(".reg .u32 {};", names.join(", "))));
    }
    for (position, &input) in inputs.iter().enumerate() {
        let (register, number) = (names.register(input), outputs.len() + position);
        code.line(quoted(&format!("mov.u32 {register}, %{number};")));
    }
    let mut step = 0;
    for (group, text) in ptx::lines(run, &|value| names.register(value).to_owned()) {
        if std::mem::replace(&mut step, group[0].step) != group[0].step && step != 0 {
            code.line(format!("// {}", program.steps[step as usize]));
        }
        code.line(quoted(&text));
    }
    for (number, &output) in outputs.iter().enumerate() {
        let register = names.register(output);
        code.line(quoted(&format!("mov.u32 %{number}, {register};")));
    }
    code.line(r#""}""#);
    let bind = |constraint, &value| format!(r#""{constraint}"({})"#, names.value(value));
    code.list(": ", outputs.iter().map(|value| bind("=r", value)), "");
    if !inputs.is_empty() {
        code.list(": ", inputs.iter().map(|value| bind("r", value)), "");
    }
    code.close(");");
}

/// The registers as `t<40>` where that declares few too many, else one by one.
fn declarations<'a>(registers: impl Iterator<Item = &'a str>) -> Vec<String> {
    let mut families: BTreeMap<&str, Vec<usize>> = BTreeMap::new();
    for register in registers {
        let stem = register.trim_end_matches(|c: char| c.is_ascii_digit());
        let number = register[stem.len()..].parse().expect("names are numbered");
        families.entry(stem).or_default().push(number);
    }
    let declare = |(stem, numbers): (&str, Vec<usize>)| {
        let count = numbers.iter().max().map_or(0, |last| last + 1);
        if count <= 2 * numbers.len() {
            return vec![format!("{stem}<{count}>")];
        }
        Vec::from_iter(numbers.iter().map(|number| format!("{stem}{number}")))
    };
    families.into_iter().flat_map(declare).collect()
}
