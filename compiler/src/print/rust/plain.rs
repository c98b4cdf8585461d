//! A run of instructions as plain Rust. The flag is a `bool` named `carry` or `borrow`.

use super::names::Names;
use crate::ir::{Family, Instruction, Op, Program};

pub fn print(run: &[Instruction], program: &Program, names: &Names, step: &mut u32) -> Vec<String> {
    let mut lines = Vec::new();
    for line in run {
        lines.extend(super::body::label(line, program, step));
        match line.halves() {
            Some(_) if line.op == Op::MultiplyWide => lines.push(whole_product(line, names)),
            Some(halves) => lines.extend(halves.map(|half| single(&half, names))),
            None => lines.push(single(line, names)),
        }
    }
    lines
}

/// The flag that `line` reads, and the pattern for the flag that it sets.
fn flags(line: &Instruction) -> (&'static str, &'static str) {
    let name = if line.op.family() == Some(Family::Borrow) {
        "borrow"
    } else {
        "carry"
    };
    (
        if line.flag_in.is_some() {
            name
        } else {
            "false"
        },
        if line.sets_flag { name } else { "_" },
    )
}

/// Both halves of a product as one statement, which halves the work of the host's compiler.
fn whole_product(line: &Instruction, names: &Names) -> String {
    let arguments = line.arguments.map(|word| names.bare_word(word)).join(", ");
    let (low, high) = (names.value(line.destination), names.value(line.top()));
    let (before, after) = flags(line);
    format!("let ({low}, {high}, {after}) = multiply_add({arguments}, {before});")
}

fn single(line: &Instruction, names: &Names) -> String {
    let d = names.value(line.destination);
    let [x, y, z, _] = line.arguments.map(|word| names.bare_word(word));
    let infix = |sign: &str| {
        format!(
            "{} {sign} {}",
            names.word(line.arguments[0]),
            names.word(line.arguments[1])
        )
    };
    let value = match line.op {
        Op::Add | Op::Subtract | Op::MultiplyLow | Op::MultiplyHigh | Op::MultiplyHighSigned => {
            return link(line, d, [x, y, z]);
        }
        Op::MultiplyWide | Op::MultiplyWideSigned => unreachable!("printed by halves"),
        Op::Min => format!("u32::min({x}, {y})"),
        Op::Move => return format!("let {d}: u32 = {x};"),
        Op::Not => format!("!{}", names.word(line.arguments[0])),
        Op::And => infix("&"),
        Op::Or => infix("|"),
        Op::Xor => infix("^"),
        Op::ShiftLeft => format!("u32::unbounded_shl({x}, {y})"),
        Op::ShiftRight => format!("u32::unbounded_shr({x}, {y})"),
        Op::ShiftRightSigned => format!("u32::cast_signed({x}).unbounded_shr({y}).cast_unsigned()"),
        Op::FunnelLeft => format!("funnel_left({x}, {y}, {z})"),
        Op::FunnelRight => format!("funnel_right({x}, {y}, {z})"),
        Op::Equal => format!("u32::wrapping_neg(({}) as u32)", infix("==")),
        Op::Less => format!("u32::wrapping_neg(u32::overflowing_sub({x}, {y}).1 as u32)"),
        Op::Select => format!("select({x}, {y}, {z})"),
        Op::LeadingZeros => format!("u32::leading_zeros({x})"),
        Op::CountOnes => format!("u32::count_ones({x})"),
        Op::ReverseBits => format!("u32::reverse_bits({x})"),
        Op::Lane | Op::Shuffle | Op::Ballot => unreachable!("only whole kernels use lanes"),
    };
    format!("let {d} = {value};")
}

fn link(line: &Instruction, d: &str, [x, y, z]: [String; 3]) -> String {
    let (x, y) = match line.op {
        Op::MultiplyLow => (format!("u32::wrapping_mul({x}, {y})"), z),
        Op::MultiplyHigh => (format!("u32::carrying_mul({x}, {y}, 0).1"), z),
        Op::MultiplyHighSigned => {
            let [x, y] = [x, y].map(|word| format!("u32::cast_signed({word}) as i64"));
            (format!("(({x} * {y}) >> 32) as u32"), z)
        }
        _ => (x, y),
    };
    let (verb, with_flag) = if line.op == Op::Subtract {
        ("sub", "borrowing_sub")
    } else {
        ("add", "carrying_add")
    };
    match flags(line) {
        ("false", "_") if y == "0" => format!("let {d} = {x};"),
        ("false", "_") => format!("let {d} = u32::wrapping_{verb}({x}, {y});"),
        (before, after) => format!("let ({d}, {after}) = u32::{with_flag}({x}, {y}, {before});"),
    }
}
