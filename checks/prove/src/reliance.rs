//! What a verdict takes for granted that PTX does not promise.

use crate::flow::{Code, Program};
use crate::interface::source_name;
use carry_chain_ptx::ast::{Instruction, Operand, Variable};
use std::collections::HashSet;
use std::fmt::{self, Display};

/// Something outside the meaning of the instructions on which a verdict rests.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Reliance {
    /// An addition reads the flag of a subtraction, or the reverse.
    MixedFamilies {
        /// Of the first instruction that does.
        line: u32,
    },
    /// The module's variable of this name is read, and the host can change it.
    InitialValue(String),
}

impl Display for Reliance {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::MixedFamilies { line } => write!(
                formatter,
                "line {line} mixes the carry flag's families, add and subtract: this relies on the \
                 hardware, whose flag is 1 for no borrow, and PTX does not promise that"
            ),
            Self::InitialValue(name) => write!(
                formatter,
                "this relies on the initial value of `{name}`, which the host must not change"
            ),
        }
    }
}

pub fn find(program: &Program) -> Vec<Reliance> {
    let line = program.codes.iter().filter_map(first_mix).min();
    let mixed = line.map(|line| Reliance::MixedFamilies { line });
    let values = variables(program)
        .map(|variable| Reliance::InitialValue(source_name(&variable.name).to_owned()));
    mixed.into_iter().chain(values).collect()
}

/// The module's global and constant variables that the program names.
pub fn variables<'a>(program: &'a Program) -> impl Iterator<Item = &'a Variable> {
    let operands = program.instructions().flat_map(|each| &each.operands);
    let names: HashSet<&str> = operands.flat_map(Operand::names).collect();
    program.module.variables.iter().filter(move |variable| {
        ["const", "global"].contains(&variable.space.as_str())
            && names.contains(variable.name.as_str())
    })
}

pub fn reads_flag(instruction: &Instruction) -> bool {
    ["addc", "subc", "madc"].contains(&instruction.opcode.as_str())
}

/// The first line that can read a flag which the other family set.
fn first_mix(code: &Code) -> Option<u32> {
    let subtracts = |instruction: &Instruction| instruction.opcode.starts_with("sub");
    let setters = code.instructions_from(0).filter(|each| each.1.has("cc"));
    let mut waiting = Vec::from_iter(setters.map(|(at, setter)| (at + 1, subtracts(setter), None)));
    let (mut seen, mut lines) = (HashSet::new(), Vec::new());
    // A flag outlives a guarded setter only where that guard fails.
    while let Some((position, is_borrow, mut failed)) = waiting.pop() {
        if !seen.insert((position, is_borrow, failed)) {
            continue;
        }
        if let Some(instruction) = code.instruction(position) {
            let guard = instruction
                .guard
                .as_ref()
                .map(|guard| (guard.predicate.as_str(), guard.negated));
            if reads_flag(instruction)
                && subtracts(instruction) != is_borrow
                && (guard.is_none() || guard != failed)
            {
                lines.push(code.line(position));
            }
            match (instruction.has("cc"), guard) {
                (true, None) => continue,
                (true, guard) => failed = guard,
                _ => {}
            }
            let written = instruction
                .operands
                .first()
                .map(Operand::names)
                .unwrap_or_default();
            failed.take_if(|guard| written.contains(&guard.0));
        }
        waiting.extend(
            code.successors(position)
                .into_iter()
                .map(|next| (next, is_borrow, failed)),
        );
    }
    lines.into_iter().min()
}
