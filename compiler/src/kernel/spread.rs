//! The layout in which a group of adjacent lanes shares each row.

use super::ballast::ballast;
use super::module::{Column, Module, WARP, WARP_TARGET, columns, text_lines};
use super::{BLOCK, Kernel, Options};
use crate::limbs::lanes;
use carry_chain_syntax::{Error, Kind, Modulus, Spec};

/// The kernel for a spec that has [`lanes::widths`], whose N is `words`.
pub fn kernel(
    spec: &Spec,
    words: usize,
    name: &str,
    options: &Options,
    lanes: u32,
) -> Result<Kernel, Error> {
    let program = lanes::lower(spec, lanes, options)?;
    let body = crate::print::ptx::body(&program, false);
    let (mut results, mut operands) = columns(spec, &program, name);
    let mut lines = body.declarations;
    lines.extend(prologue(name, lanes, &ballast(&program)));

    for (index, column) in operands.iter_mut().enumerate() {
        column.words = lanes::operand_words(spec, index).expect("the spec has widths");
        lines.extend(column.point((!options.is_shared(index)).then_some("%row")));
        let registers = &body.operands[index];
        if spec.operands[index].is_residue {
            lines.extend(part(column, false, registers, options.aligned));
            continue;
        }
        let width = column.width(options.aligned);
        lines.extend(column.access(false, &column.pointer(), registers, width));
        if spec.modulus == Some(Modulus::Operand(index)) {
            let registers = &body.operands[spec.operands.len()];
            lines.extend(part(column, false, registers, options.aligned));
        }
    }
    lines.push(String::new());
    lines.extend(body.lines);

    lines.extend(text_lines(
        "
// A result may be the array of an operand, which all lanes must have read.
bar.warp.sync 0xffffffff;
@%past ret;",
    ));
    for (index, (column, registers)) in results.iter_mut().zip(&body.results).enumerate() {
        let is_residue = spec.node(spec.results[index]).kind == Kind::Residue;
        column.words = if is_residue { words } else { column.words };
        lines.extend(column.point(Some("%row")));
        if is_residue {
            lines.extend(part(column, true, registers, options.aligned));
        } else {
            let width = column.width(options.aligned);
            let stores = column.access(true, &column.pointer(), registers, width);
            lines.push("setp.eq.u32 %within, %lane, 0;".to_owned());
            lines.extend(stores.iter().map(|store| format!("@%within {store}")));
        }
    }
    lines.push("ret;".to_owned());

    let module = Module {
        header: &program.header,
        target: WARP_TARGET,
        name,
        columns: results.iter().chain(&operands).collect(),
        // Room for one block is all that is asked, so that no register is given up for more.
        directives: vec![
            format!(".maxntid {BLOCK}, 1, 1"),
            ".minnctapersm 1".to_owned(),
        ],
        lines,
    };
    module.kernel(lanes)
}

/// Finds this thread's `%row` and its `%lane` in that row's group. Every lane of a warp must stay
/// to the end, so those `%past` the batch repeat its last row.
fn prologue(name: &str, lanes: u32, ballast: &[String]) -> Vec<String> {
    let (rows, shift, last_lane) = (BLOCK / lanes, lanes.ilog2(), lanes - 1);
    text_lines(&format!(
        ".reg .u32 %block, %thread, %lane;
.reg .u64 %row, %count, %pointer;
.reg .pred %past, %idle, %within;

mov.u32 %block, %ctaid.x;
mov.u32 %thread, %tid.x;
ld.param.u64 %count, [{name}_count];
{ballast}
and.b32 %lane, %thread, {last_lane};
shr.u32 %thread, %thread, {shift};
cvt.u64.u32 %row, %thread;
mad.wide.u32 %row, %block, {rows}, %row;
setp.ge.u64 %past, %row, %count;
vote.sync.all.pred %idle, %past, {all:#x};
@%idle ret;
sub.u64 %count, %count, 1;
min.u64 %row, %row, %count;",
        ballast = ballast.join("\n"),
        all = u32::MAX >> (32 - WARP),
    ))
}

/// The loads or the stores of this lane's part of a row. Words past the row's end read as 0.
fn part(column: &Column, store: bool, registers: &[String], aligned: bool) -> Vec<String> {
    let words = registers.len();
    let width = column.width(aligned).min(1 << words.trailing_zeros());
    let (pointer, bytes) = (column.pointer(), 4 * words);
    let mut lines = vec![format!("mad.wide.u32 %pointer, %lane, {bytes}, {pointer};")];
    if !store {
        lines.extend(registers.iter().map(|x| format!("mov.u32 {x}, 0;")));
    }
    let accesses = column.access(store, "%pointer", registers, width);
    for (index, access) in accesses.into_iter().enumerate() {
        let lanes = column.words.saturating_sub(index * width).div_ceil(words);
        lines.push(format!("setp.lt.u32 %within, %lane, {lanes};"));
        lines.push(format!("@%within {access}"));
    }
    lines
}
