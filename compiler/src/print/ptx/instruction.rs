//! One IR instruction as PTX.

use crate::ir::{Instruction, Op, Value, Word};

/// A constant: decimal if it is small enough to be a count, else hex.
pub fn literal(constant: u32) -> String {
    match constant {
        0..=32 => constant.to_string(),
        _ => format!("{constant:#x}"),
    }
}

/// A run as lines of PTX, each with the instructions that it stands for. Lines may hold braces.
///
/// The halves of a product with no addend become one `mul.wide`: given them apart, ptxas folds each
/// into the addition that reads it, and so multiplies twice.
pub fn lines<'a>(
    run: &'a [Instruction],
    name: &impl Fn(Value) -> String,
) -> Vec<(&'a [Instruction], String)> {
    let is_bare = |line: &Instruction| {
        line.flag_in.is_none() && !line.sets_flag && line.arguments[2] == Word::ZERO
    };
    let is_pair = |low: &Instruction, high: &Instruction| {
        (low.op, high.op) == (Op::MultiplyLow, Op::MultiplyHigh)
            && low.arguments == high.arguments
            && is_bare(low)
            && is_bare(high)
    };
    let text = |group: &[Instruction]| match group {
        [low, high] => {
            let [x, y, _] = low.arguments.map(|word| spell(word, name));
            let halves = format!("{}, {}", name(low.destination), name(high.destination));
            format!(
                "{{ .reg .u64 both; mul.wide.u32 both, {x}, {y}; mov.b64 {{{halves}}}, both; }}"
            )
        }
        _ => instruction(&group[0], name),
    };
    run.chunk_by(is_pair)
        .map(|group| (group, text(group)))
        .collect()
}

fn spell(word: Word, name: &impl Fn(Value) -> String) -> String {
    match word {
        Word::Value(value) => name(value),
        Word::Constant(constant) => literal(constant),
    }
}

/// `line` as PTX, semicolon included. `name` spells a value as a register or a placeholder.
///
/// Only [`Op::Ballot`] needs a register of its own, and so braces.
pub fn instruction(line: &Instruction, name: &impl Fn(Value) -> String) -> String {
    let d = name(line.destination);
    let [x, y, z] = line.arguments.map(|word| spell(word, name));
    let c = if line.flag_in.is_some() { "c" } else { "" };
    let cc = if line.sets_flag { ".cc" } else { "" };
    let opcode = match line.op {
        Op::Add => return format!("add{c}{cc}.u32 {d}, {x}, {y};"),
        Op::Subtract => return format!("sub{c}{cc}.u32 {d}, {x}, {y};"),
        Op::MultiplyLow | Op::MultiplyHigh => {
            let half = if line.op == Op::MultiplyLow {
                "lo"
            } else {
                "hi"
            };
            return match (c, cc, line.arguments[2]) {
                ("", "", Word::ZERO) => format!("mul.{half}.u32 {d}, {x}, {y};"),
                _ => format!("mad{c}.{half}{cc}.u32 {d}, {x}, {y}, {z};"),
            };
        }
        // `slct` takes its first value when the last is not negative.
        Op::Select => return format!("slct.u32.s32 {d}, {z}, {y}, {x};"),
        Op::Lane => return format!("mov.u32 {d}, %laneid;"),
        Op::Shuffle => {
            let width = line.arguments[2]
                .constant()
                .expect("a constant group width");
            let segment = (32 - width) << 8 | 31;
            return format!("shfl.sync.idx.b32 {d}, {x}, {y}, {segment:#x}, 0xffffffff;");
        }
        Op::Ballot => {
            let test = format!("setp.ne.u32 voter, {x}, 0;");
            let vote = format!("vote.sync.ballot.b32 {d}, voter, 0xffffffff;");
            return format!("{{ .reg .pred voter; {test} {vote} }}");
        }
        Op::Move => "mov.u32",
        Op::Not => "not.b32",
        Op::And => "and.b32",
        Op::Or => "or.b32",
        Op::Xor => "xor.b32",
        Op::ShiftLeft => "shl.b32",
        Op::ShiftRight => "shr.u32",
        Op::ShiftRightSigned => "shr.s32",
        Op::FunnelLeft => "shf.l.wrap.b32",
        Op::FunnelRight => "shf.r.wrap.b32",
        Op::Equal => "set.eq.u32.u32",
        Op::Less => "set.lt.u32.u32",
        Op::LeadingZeros => "clz.b32",
        Op::CountOnes => "popc.b32",
        Op::ReverseBits => "brev.b32",
    };
    format!("{opcode} {d}, {};", [x, y, z][..line.op.arity()].join(", "))
}
