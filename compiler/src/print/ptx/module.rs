//! A kernel as a whole PTX module.

use super::body::Printer;
use crate::ir::Entry;
use crate::target::Arch;

/// The first PTX with the `.sync` forms of a warp's instructions.
const WARP_VERSION: (u32, u32) = (6, 0);

/// The module for `arch`. With `hints`, it has the prover's comments.
pub fn module(entry: &Entry, arch: Arch, hints: bool) -> String {
    let (major, minor) = (entry.block.map_or((0, 0), |_| WARP_VERSION)).max(arch.version());
    let name = &entry.name;
    let (tables, body) = Printer::print(entry, hints);
    // ptxas refuses anything but ASCII, even in a comment.
    let comment = |line: &String| format!("// {}", line.replace(|c: char| !c.is_ascii(), "?"));
    let mut lines: Vec<String> = entry.program.header.iter().map(comment).collect();
    lines.push(format!(".version {major}.{minor}\n.target {arch}"));
    lines.push(".address_size 64\n".to_owned());
    lines.extend(tables.into_iter().map(|table| table + "\n"));
    lines.push(format!(".visible .entry {name}("));
    for column in &entry.columns {
        lines.push(format!("    .param .u64 {name}_{},", column.name));
    }
    lines.push(format!("    .param .u64 {name}_count\n)"));
    lines.extend(entry.block.map(|block| format!(".maxntid {block}, 1, 1")));
    lines.extend(entry.is_greedy.then(|| ".minnctapersm 1".to_owned()));
    lines.push("{".to_owned());
    lines.extend(body);
    lines.join("\n") + "\n    ret;\n}\n"
}
