//! An instruction as plain C++, with no builtin, since every compiler must at least parse it.

use super::code::Names;
use crate::ir::{Instruction, Op};

/// The 64-bit variable that holds the last sum or difference, and so the flag.
pub const WIDE: &str = "wide";

/// `line` as one line of C++. Its destination is declared only if it `is_read`.
///
/// It has no initialiser: nvcc and NVRTC follow each use back through those, in exponential time.
pub fn instruction(line: &Instruction, is_read: bool, names: &Names) -> String {
    let (d, wide) = (names.value(line.destination), names.local(WIDE));
    let [x, y, z, _] = line.arguments.map(|word| names.word(word));
    let flag = match (line.flag_in, line.op) {
        (None, _) => String::new(),
        (_, Op::Subtract) => format!(" - ({wide} >> 63)"),
        _ => format!(" + ({wide} >> 32)"),
    };
    let sum = |exact: String| match (line.sets_flag, is_read) {
        (true, true) => format!("{wide} = {exact}{flag}; unsigned {d}; {d} = unsigned({wide});"),
        (true, false) => format!("{wide} = {exact}{flag};"),
        (false, _) => format!("unsigned {d}; {d} = unsigned({exact}{flag});"),
    };
    let bit = names.local("bit");
    let over_bits = |term: String| {
        format!("unsigned {d} = 0; for (int {bit} = 0; {bit} < 32; {bit}++) {{ {d} += {term}; }}")
    };
    let count = line.arguments[1].constant();
    let shift = |operator| match count {
        Some(0..32) => format!("{x} {operator} {y}"),
        Some(_) => format!("{x} & 0u"),
        None => format!("{y} < 32 ? {x} {operator} {y} : 0u"),
    };
    let value = match line.op {
        Op::Add => return sum(format!("0ull + {x} + {y}")),
        Op::Subtract => return sum(format!("0ull + {x} - {y}")),
        Op::MultiplyLow => return sum(format!("(1ull * {x} * {y} & 0xffffffffu) + {z}")),
        Op::MultiplyHigh => return sum(format!("(1ull * {x} * {y} >> 32) + {z}")),
        Op::MultiplyHighSigned => {
            return sum(format!("(1ull * (1ll * int({x}) * int({y})) >> 32) + {z}"));
        }
        Op::MultiplyWide | Op::MultiplyWideSigned => unreachable!("printed by halves"),
        Op::Min => format!("{x} < {y} ? {x} : {y}"),
        Op::LeadingZeros => return over_bits(format!("{x} >> {bit} == 0")),
        Op::CountOnes => return over_bits(format!("{x} >> {bit} & 1")),
        Op::ReverseBits => return over_bits(format!("({x} >> {bit} & 1) << (31 - {bit})")),
        Op::Move => x,
        Op::Not => format!("~{x}"),
        Op::And => format!("{x} & {y}"),
        Op::Or => format!("{x} | {y}"),
        Op::Xor => format!("{x} ^ {y}"),
        Op::ShiftLeft => shift("<<"),
        Op::ShiftRight => shift(">>"),
        Op::ShiftRightSigned => match count {
            Some(count) => format!("unsigned(int({x}) >> {})", count.min(31)),
            None => format!("unsigned(int({x}) >> ({y} < 32 ? {y} : 31))"),
        },
        Op::FunnelLeft => format!("unsigned((1ull * {y} << 32 | {x}) << {z} % 32 >> 32)"),
        Op::FunnelRight => format!("unsigned((1ull * {y} << 32 | {x}) >> {z} % 32)"),
        Op::Equal => format!("0u - ({x} == {y})"),
        Op::Less => format!("unsigned((0ull + {x} - {y}) >> 32)"),
        Op::Select => format!("({y} & (0u - ({x} >> 31))) | ({z} & (({x} >> 31) - 1u))"),
        Op::Lane | Op::Shuffle | Op::Ballot => unreachable!("only whole kernels use lanes"),
    };
    format!("unsigned {d}; {d} = {value};")
}
