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
    heading(&entry.program.header, entry.block.is_some(), arch) + &definitions(entry, hints)
}

/// One module with all of `entries`, under this `header`.
pub fn module_of_all(header: &[String], entries: &[Entry], arch: Arch, hints: Hints) -> String {
    let mut text = heading(header, true, arch);
    for entry in entries {
        // Each name that is made up starts with `$`, and is unique only among those of its entry.
        let own = definitions(entry, hints).replace('$', &format!("${}_", entry.name));
        text += &format!("{}{own}\n", comment(&entry.program.header));
    }
    text
}

fn heading(header: &[String], uses_warps: bool, arch: Arch) -> String {
    let needed = if uses_warps { WARP_VERSION } else { (0, 0) };
    let (major, minor) = needed.max(arch.version());
    let header = comment(header);
    format!("{header}.version {major}.{minor}\n.target {arch}\n.address_size 64\n\n")
}

fn comment(lines: &[String]) -> String {
    // ptxas refuses anything but ASCII, even in a comment.
    let line = |line: &String| format!("// {}\n", line.replace(|c: char| !c.is_ascii(), "?"));
    lines.iter().map(line).collect()
}

/// The kernel, after its variables and its routines.
fn definitions(entry: &Entry, hints: Hints) -> String {
    let program = &entry.program;
    let registers = Registers::new(program);
    let context = Context {
        entry,
        captures: program.captures(),
        comments: comments(program, &registers, hints),
        registers,
    };
    let mut lines = Vec::new();
    lines.extend(variables(program).into_iter().map(|line| line + "\n"));
    for (index, routine) in program.routines.iter().enumerate() {
        if !routine.results.is_empty() && !routine.is_inner {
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
