//! One IR instruction as PTX.

use crate::ir::{Instruction, Op, Value, Word};

/// A constant: decimal if it is small enough to be a count, else hex.
pub fn literal(constant: u32) -> String {
    match constant {
        0..=32 => constant.to_string(),
        _ => format!("{constant:#x}"),
    }
}

/// The instructions that are printed together: each alone, but a guarded chain whole.
pub(super) fn groups(run: &[Instruction]) -> impl Iterator<Item = &[Instruction]> {
    run.chunk_by(|_, next| next.op == Op::AddIf && next.flag_in.is_some())
}

/// A run as lines of PTX, which may hold braces. `name` spells a value as a register or a placeholder.
pub fn lines(run: &[Instruction], name: &impl Fn(Value) -> String) -> Vec<String> {
    let mut lines = Vec::new();
    for group in groups(run) {
        let mut links = group.to_vec();
        if group[0].op == Op::AddIf {
            let sign = spell(group[0].arguments[2], name);
            lines.push(format!("{{ .reg .pred adds; setp.lt.s32 adds, {sign}, 0;"));
            links.iter_mut().for_each(|copy| copy.op = Op::Move);
            links.extend(group);
        } else if let Some(halves) = group[0].halves().filter(|_| !group[0].is_bare()) {
            // ptxas fuses adjacent halves that a flag links. Bare ones it would fold into the
            // additions that read them, and so multiply twice.
            links = halves.to_vec();
        }
        lines.extend(links.iter().map(|line| instruction(line, name)));
        lines.extend((group[0].op == Op::AddIf).then(|| "}".to_owned()));
    }
    lines
}

pub(super) fn spell(word: Word, name: &impl Fn(Value) -> String) -> String {
    match word {
        Word::Value(value) => name(value),
        Word::Constant(constant) => literal(constant),
    }
}

/// A ballot and a bare wide product need a register of their own, and so braces.
fn instruction(line: &Instruction, name: &impl Fn(Value) -> String) -> String {
    let d = name(line.destination);
    let [x, y, z, w] = line.arguments.map(|word| spell(word, name));
    let is_signed = matches!(line.op, Op::MultiplyHighSigned | Op::MultiplyWideSigned);
    let sign = if is_signed { 's' } else { 'u' };
    let c = if line.flag_in.is_some() { "c" } else { "" };
    let cc = if line.sets_flag { ".cc" } else { "" };
    let opcode = match line.op {
        Op::Add => return format!("add{c}{cc}.u32 {d}, {x}, {y};"),
        Op::AddIf => return format!("@adds add{c}{cc}.u32 {d}, {d}, {y};"),
        Op::Subtract => return subtraction(line, &d, &x, &y),
        Op::MultiplyWide | Op::MultiplyWideSigned => {
            let product = format!("mul.wide.{sign}32 both, {x}, {y};");
            let high = name(line.top());
            return format!("{{ .reg .u64 both; {product} mov.b64 {{{d}, {high}}}, both; }}");
        }
        Op::MultiplyLow | Op::MultiplyHigh | Op::MultiplyHighSigned => {
            let half = if line.op == Op::MultiplyLow {
                "lo"
            } else {
                "hi"
            };
            return match (c, cc, line.arguments[2]) {
                ("", "", Word::ZERO) => format!("mul.{half}.{sign}32 {d}, {x}, {y};"),
                _ => format!("mad{c}.{half}{cc}.{sign}32 {d}, {x}, {y}, {z};"),
            };
        }
        // `slct` takes its first value when the last is not negative.
        Op::Select => return format!("slct.u32.s32 {d}, {z}, {y}, {x};"),
        Op::Lane => return format!("mov.u32 {d}, %laneid;"),
        Op::Shuffle => {
            let segment = (32 - line.arguments[2].constant().expect("a group's size")) << 8 | 31;
            return format!("shfl.sync.idx.b32 {d}, {x}, {y}, {segment:#x}, {w};");
        }
        Op::Ballot => {
            let test = format!("setp.ne.u32 voter, {x}, 0;");
            let vote = format!("vote.sync.ballot.b32 {d}, voter, {y};");
            return format!("{{ .reg .pred voter; {test} {vote} }}");
        }
        Op::WarpSum => return format!("redux.sync.add.u32 {d}, {x}, 0xffffffff;"),
        Op::Permute => "prmt.b32",
        Op::DotOfBytes => "dp4a.u32.u32",
        Op::Min => "min.u32",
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

/// ptxas 12.9 and 13.0 miscompile an unsigned subtraction from 0, by folding it into a later shift
/// or xor in the wrong order. The signed spelling means the same, and is compiled rightly. Any
/// register can turn out to be 0 once a caller's constants are known, so every chain starts with it.
fn subtraction(line: &Instruction, d: &str, x: &str, y: &str) -> String {
    match (line.flag_in, line.sets_flag) {
        (Some(_), true) => format!("subc.cc.u32 {d}, {x}, {y};"),
        (Some(_), false) => format!("subc.u32 {d}, {x}, {y};"),
        (None, true) => format!("sub.cc.s32 {d}, {x}, {y};"),
        (None, false) if line.arguments[0] == Word::ZERO => format!("neg.s32 {d}, {y};"),
        (None, false) => format!("sub.s32 {d}, {x}, {y};"),
    }
}
