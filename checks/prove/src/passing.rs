//! Whether a 64-bit parameter is a pointer or a number, which PTX does not declare.

use carry_chain_ptx::ast::{Function, Instruction, Operand, StatementKind};
use std::collections::HashSet;

/// Whether what is loaded from `parameter` may end up in an address or in another function.
///
/// A wrong answer cannot make a wrong proof: the function is then run on other arguments than it
/// wants, and does not compute the spec.
pub fn may_be_pointer(function: &Function, parameter: &str) -> bool {
    let statements = function.body.iter().flatten();
    let instructions = statements.filter_map(|statement| match &statement.kind {
        StatementKind::Instruction(instruction) => Some(instruction),
        _ => None,
    });
    // In the order of the text, in which compilers define a register before its first use.
    let mut copies = HashSet::new();
    for Instruction {
        opcode, operands, ..
    } in instructions.clone()
    {
        let Some((written, sources)) = operands.split_first() else {
            continue;
        };
        let mut read = sources.iter().flat_map(Operand::names);
        let is_copy = match opcode.as_str() {
            "ld" => read.any(|name| name == parameter),
            "mov" | "cvta" | "add" | "sub" | "selp" => read.any(|name| copies.contains(name)),
            _ => false,
        };
        copies.extend(written.names().into_iter().filter(|_| is_copy));
    }
    let is_copy = |operand: &Operand| operand.names().iter().any(|name| copies.contains(name));
    let is_address = |operand: &&Operand| matches!(operand, Operand::Address { .. });
    let has_call = instructions.clone().any(|it| it.opcode == "call");
    let mut uses = instructions.flat_map(|it| &it.operands).filter(is_address);
    // Unoptimised code keeps even its pointers in local memory.
    let has_stack = function.body.iter().flatten().any(|statement| {
        matches!(&statement.kind, StatementKind::Declaration(variable) if variable.space == "local")
    });
    has_call || has_stack || copies.is_empty() || uses.any(is_copy)
}
