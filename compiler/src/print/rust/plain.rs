//! Instructions without asm: the host's code, and what a GPU's compiler may see into.
//!
//! The flag is a `bool` named `carry` or `borrow`.

use crate::ir::{Family, Instruction, Op, Word};
use crate::print::code::Code;
use crate::print::piece::{Choices, is_short_shift};
use crate::print::scope::Scope;

/// Defines the destinations of `line`.
pub fn statement(scope: &Scope, line: &Instruction, choices: Choices, code: &mut Code) {
    if line.op == Op::MultiplyWide {
        return code.line(wide_product(scope, line));
    }
    if let Some(halves) = line.halves() {
        for half in halves {
            if half.sets_flag || scope.reads(half.top()) > 0 {
                statement(scope, &half, choices, code);
            }
        }
        return;
    }
    let destination = scope.name(line.destination);
    code.line(match line.op.family() {
        Some(family) => link(scope, line, family),
        None => format!("let {destination} = {};", value(scope, line, choices)),
    });
}

/// Both halves from one product, which halves the work of the host's compiler.
fn wide_product(scope: &Scope, line: &Instruction) -> String {
    let words = line.arguments.map(|word| scope.word(word)).join(", ");
    let low = scope.name(line.destination);
    let high = scope.name(line.top());
    let flag_in = line.flag_in.map_or("false", |_| "carry");
    let flag_out = if line.sets_flag { "carry" } else { "_" };
    format!("let ({low}, {high}, {flag_out}) = multiply_add({words}, {flag_in});")
}

/// An instruction that can be part of a chain, as the sum or the difference of two terms.
fn link(scope: &Scope, line: &Instruction, family: Family) -> String {
    let [x, y, z, _] = line.arguments.map(|word| scope.word(word));
    let (left, right) = match line.op {
        Op::Add | Op::Subtract => (x, y),
        Op::AddIf => (x, format!("{y} & ({z} as i32 >> 31) as u32")),
        Op::MultiplyLow => (format!("u32::wrapping_mul({x}, {y})"), z),
        Op::MultiplyHigh => (format!("({x} as u64 * {y} as u64 >> 32) as u32"), z),
        Op::MultiplyHighSigned => {
            let product = format!("{x} as i32 as i64 * {y} as i32 as i64");
            (format!("({product} >> 32) as u32"), z)
        }
        op => unreachable!("{op:?} has two words, or no flag"),
    };
    let (flag, with_flag, without_flag) = match family {
        Family::Carry => ("carry", "u32::carrying_add", "u32::wrapping_add"),
        Family::Borrow => ("borrow", "u32::borrowing_sub", "u32::wrapping_sub"),
    };
    let destination = scope.name(line.destination);
    if line.flag_in.is_some() || line.sets_flag {
        let flag_in = line.flag_in.map_or("false", |_| flag);
        let flag_out = if line.sets_flag { flag } else { "_" };
        format!("let ({destination}, {flag_out}) = {with_flag}({left}, {right}, {flag_in});")
    } else if right == scope.word(Word::ZERO) {
        format!("let {destination} = {left};")
    } else {
        format!("let {destination} = {without_flag}({left}, {right});")
    }
}

/// What an instruction gives that has nothing to do with the flag.
fn value(scope: &Scope, line: &Instruction, choices: Choices) -> String {
    let [x, y, z, _] = line.arguments.map(|word| scope.word(word));
    let may_branch = choices == Choices::MayBranch;
    let is_short = is_short_shift(line);
    match line.op {
        Op::Move => x,
        Op::Not => format!("!{x}"),
        Op::And => format!("{x} & {y}"),
        Op::Or => format!("{x} | {y}"),
        Op::Xor => format!("{x} ^ {y}"),
        Op::ShiftLeft if is_short => format!("{x} << {y}"),
        Op::ShiftRight if is_short => format!("{x} >> {y}"),
        Op::ShiftRightSigned if is_short => format!("({x} as i32 >> {y}) as u32"),
        Op::ShiftLeft => format!("u32::unbounded_shl({x}, {y})"),
        Op::ShiftRight => format!("u32::unbounded_shr({x}, {y})"),
        Op::ShiftRightSigned => format!("i32::unbounded_shr({x} as i32, {y}) as u32"),
        Op::FunnelLeft => format!("((({y} as u64) << 32 | {x} as u64) << {z} % 32 >> 32) as u32"),
        Op::FunnelRight => format!("((({y} as u64) << 32 | {x} as u64) >> {z} % 32) as u32"),
        Op::Equal => format!("u32::wrapping_neg(({x} == {y}) as u32)"),
        Op::Less => format!("u32::wrapping_neg(({y} > {x}) as u32)"),
        Op::Min if may_branch => format!("if {y} > {x} {{ {x} }} else {{ {y} }}"),
        Op::Min => format!("{y} ^ ({x} ^ {y}) & u32::wrapping_neg(({y} > {x}) as u32)"),
        Op::Select if may_branch => format!("if 0 > {x} as i32 {{ {y} }} else {{ {z} }}"),
        Op::Select => format!("{z} ^ ({y} ^ {z}) & ({x} as i32 >> 31) as u32"),
        Op::LeadingZeros => format!("u32::leading_zeros({x})"),
        Op::CountOnes => format!("u32::count_ones({x})"),
        Op::ReverseBits => format!("u32::reverse_bits({x})"),
        op => unreachable!("only whole kernels use {op:?}"),
    }
}
