//! A run of instructions as one `asm!` statement.
//!
//! The flag never leaves the statement, so it can be `pure`. Outputs are `out`, never `lateout`:
//! they are written before the last input is read, and so may not share its register.

use std::collections::BTreeSet;

use super::names::Names;
use crate::ir::{Instruction, Program, Value, Word};

/// These stand around an operand's name until the braces of the PTX itself have been doubled.
const OPEN: char = '\u{1}';
const CLOSE: char = '\u{2}';

fn template(line: &str) -> String {
    let escaped = line.replace('{', "{{").replace('}', "}}");
    escaped.replace(OPEN, "{").replace(CLOSE, "}")
}

/// `escapes` says of each value whether it is read outside the run that defines it.
pub fn print(
    run: &[Instruction],
    program: &Program,
    names: &Names,
    escapes: &[bool],
    step: &mut u32,
) -> Vec<String> {
    let defined: BTreeSet<Value> = run.iter().flat_map(Instruction::defines).collect();
    let (outputs, temporaries): (Vec<Value>, Vec<Value>) = run
        .iter()
        .flat_map(Instruction::defines)
        .partition(|value| escapes[value.0 as usize]);
    if outputs.is_empty() {
        return Vec::new();
    }
    let reads = run
        .iter()
        .flat_map(Instruction::reads)
        .filter_map(|word| word.value());
    let inputs: BTreeSet<Value> = reads.filter(|value| !defined.contains(value)).collect();
    let list = |values: &[Value]| {
        values
            .iter()
            .map(|&value| names.value(value))
            .collect::<Vec<_>>()
            .join(", ")
    };
    let operand = |value: Value| match names.value(value) {
        name if escapes[value.0 as usize] => format!("{OPEN}{name}{CLOSE}"),
        name => name.to_owned(),
    };

    let mut text = Vec::new();
    text.extend(
        temporaries
            .chunks(12)
            .map(|chunk| format!(".reg .u32 {};", list(chunk))),
    );
    for (instructions, line) in crate::print::ptx::lines(run, &operand) {
        text.extend(super::body::label(&instructions[0], program, step));
        text.push(line);
    }
    if !temporaries.is_empty() {
        text.insert(0, "{".to_owned());
        text.push("}".to_owned());
    }

    let mut arguments: Vec<String> = text
        .iter()
        .map(|line| format!("{:?},", template(line)))
        .collect();
    let bind = |direction, value| {
        format!(
            "{} = {direction}(reg32) {},",
            names.value(value),
            names.bare_word(Word::Value(value))
        )
    };
    for (direction, values) in [("out", &outputs), ("in", &inputs.into_iter().collect())] {
        let row = |values: &[Value]| {
            values
                .iter()
                .map(|&value| bind(direction, value))
                .collect::<Vec<_>>()
                .join(" ")
        };
        arguments.extend(values.chunks(3).map(row));
    }
    arguments.push("options(pure, nomem, nostack),".to_owned());
    let mut lines = vec![
        format!("let [{}]: [u32; {}];", list(&outputs), outputs.len()),
        "// SAFETY: this only computes on registers, and sets each flag that it reads.".to_owned(),
        "unsafe {".to_owned(),
        "    ::core::arch::asm!(".to_owned(),
    ];
    lines.extend(
        arguments
            .iter()
            .map(|argument| format!("        {argument}")),
    );
    lines.extend(["    );", "}"].map(str::to_owned));
    lines
}

/// For each value, whether a result or a statement other than the run that defines it reads it.
pub fn escaping(program: &Program) -> Vec<bool> {
    let mut escapes = vec![false; program.value_count as usize];
    let mut home = vec![0; escapes.len()];
    let mut position = 0;
    crate::ir::walk(&program.body, &mut |statement| {
        position += 1;
        if let crate::ir::Statement::Run(run) = statement {
            run.iter()
                .flat_map(Instruction::defines)
                .for_each(|value| home[value.0 as usize] = position);
        }
        statement.for_each_read(&mut |value| {
            escapes[value.0 as usize] |= home[value.0 as usize] != position
        });
    });
    let results = program.results.iter().flat_map(|result| result.words());
    results
        .filter_map(|word| word.value())
        .for_each(|value| escapes[value.0 as usize] = true);
    escapes
}
