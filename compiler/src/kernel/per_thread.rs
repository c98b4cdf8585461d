//! The layout in which each thread loads, computes and stores one row.

use super::module::{Module, columns, target, text_lines};
use super::{Kernel, Options};
use crate::ir::Program;
use carry_chain_syntax::{Error, Spec};

/// The kernel around `program`. With `hints`, it carries comments for the prover.
pub fn kernel(
    spec: &Spec,
    program: &Program,
    name: &str,
    arch: Option<u32>,
    options: &Options,
    hints: bool,
) -> Result<Kernel, Error> {
    let body = crate::print::ptx::body(program, hints);
    let (results, operands) = columns(spec, program, name);
    let mut lines = body.declarations;
    let prologue = format!(
        ".reg .u32 %block, %threads, %thread;
.reg .u64 %row, %count, %pointer;
.reg .pred %past;

mov.u32 %block, %ctaid.x;
mov.u32 %threads, %ntid.x;
mov.u32 %thread, %tid.x;
cvt.u64.u32 %row, %thread;
mad.wide.u32 %row, %block, %threads, %row;
ld.param.u64 %count, [{name}_count];
setp.ge.u64 %past, %row, %count;
@%past ret;"
    );
    lines.extend(text_lines(&prologue));
    for (index, (column, registers)) in operands.iter().zip(&body.operands).enumerate() {
        lines.push(String::new());
        lines.extend(column.locate("%pointer", (!options.is_shared(index)).then_some("%row")));
        lines.extend(column.access(false, "%pointer", registers, column.width(options.aligned)));
    }
    lines.push(String::new());
    lines.extend(body.lines);
    for (column, registers) in results.iter().zip(&body.results) {
        lines.push(String::new());
        lines.extend(column.locate("%pointer", Some("%row")));
        lines.extend(column.access(true, "%pointer", registers, column.width(options.aligned)));
    }
    lines.push("ret;".to_owned());
    let module = Module {
        header: &program.header,
        target: target(arch)?,
        name,
        columns: results.iter().chain(&operands).collect(),
        directives: Vec::new(),
        lines,
    };
    module.kernel(1)
}
