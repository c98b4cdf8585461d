//! A kernel as a whole PTX module.

use super::body::{Context, Printer};
use super::hints::{Hints, comments};
use super::instruction::literal;
use super::registers::Registers;
use super::shared;
use crate::ir::{Array, Entry, Program};
use crate::machine::Arch;

/// The first PTX with the `.sync` forms of a warp's instructions.
const WARP_VERSION: (u32, u32) = (6, 0);

/// The module for `arch`.
pub fn module(entry: &Entry, arch: Arch, hints: Hints) -> String {
    let program = &entry.program;
    let registers = Registers::new(program);
    let context = Context {
        entry,
        captures: program.captures(),
        comments: comments(program, &registers, hints),
        registers,
    };
    let needed = entry.block.map_or((0, 0), |_| WARP_VERSION);
    let (major, minor) = needed.max(arch.version());
    // ptxas refuses anything but ASCII, even in a comment.
    let comment = |line: &String| format!("// {}", line.replace(|c: char| !c.is_ascii(), "?"));
    let mut lines: Vec<String> = program.header.iter().map(comment).collect();
    lines.push(format!(".version {major}.{minor}\n.target {arch}"));
    lines.push(".address_size 64\n".to_owned());
    lines.extend(variables(program).into_iter().map(|line| line + "\n"));
    for (index, routine) in program.routines.iter().enumerate() {
        if !routine.results.is_empty() {
            lines.extend(Printer::routine(&context, index));
        }
    }
    let name = &entry.name;
    let parameters = (entry.parameters.iter())
        .map(|parameter| format!("    .param .u64 {name}_{}", parameter.name));
    lines.push(format!(".visible .entry {name}("));
    lines.push(Vec::from_iter(parameters).join(",\n") + "\n)");
    lines.extend(entry.block.map(|block| format!(".maxntid {block}, 1, 1")));
    lines.extend((entry.least_blocks).map(|blocks| format!(".minnctapersm {blocks}")));
    lines.extend(Printer::kernel(&context));
    lines.join("\n") + "\n"
}

/// The declarations of the tables and of shared memory.
fn variables(program: &Program) -> Vec<String> {
    let mut lines = Vec::new();
    for array in program.arrays_in_use() {
        if let Array::Constant(words) = &program.arrays[array.0 as usize] {
            let list = Vec::from_iter(words.iter().copied().map(literal)).join(", ");
            let table = format!(".global .align 16 .u32 $array{}[{}]", array.0, words.len());
            lines.push(format!("{table} = {{{list}}};"));
        }
    }
    lines.extend(shared::declarations(program));
    lines
}
