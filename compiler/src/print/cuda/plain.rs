//! Instructions without asm: the host's code, and what a GPU's compiler may see into.
//!
//! The whole of a chain's last sum is kept in `wide`, whose upper half is then the flag. There is no
//! builtin, since every compiler must take this.

use crate::ir::{Family, Instruction, Op, Value, Word};
use crate::print::code::Code;
use crate::print::piece::{Choices, is_short_shift};
use crate::print::scope::Scope;

/// The 64-bit variables that `lines` need.
pub fn temporaries(scope: &Scope, lines: &[Instruction]) -> Vec<String> {
    let sets_flag = |line: &Instruction| line.sets_flag || line.links_halves();
    let is_bare_product = |line: &Instruction| line.op == Op::MultiplyWide && line.is_bare();
    let mut names = Vec::new();
    if lines.iter().any(sets_flag) {
        names.push(scope.local("wide"));
    }
    if lines.iter().any(is_bare_product) {
        names.push(scope.local("both"));
    }
    names
}

/// Assigns those destinations of `line` that are read.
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
    code.line(match line.op {
        Op::LeadingZeros | Op::CountOnes | Op::ReverseBits => sum_over_bits(scope, line),
        op if op.family().is_some() => link(scope, line),
        _ => format!("{destination} = {};", value(scope, line, choices)),
    });
}

/// Both halves from one product, which halves the work of the host's compiler.
fn wide_product(scope: &Scope, line: &Instruction) -> String {
    let [x, y, low_addend, high_addend] = line.arguments;
    // A bare product must keep the flag, so it has a variable of its own.
    let wide = scope.local(if line.is_bare() { "both" } else { "wide" });
    let product = format!("1ull * {} * {}", scope.word(x), scope.word(y));
    let low = format!(
        "{product}{}{}",
        plus(scope, low_addend),
        flag_in(scope, line)
    );
    let high = format!("({wide} >> 32){}", plus(scope, high_addend));
    let low = assign_through(scope, &wide, line.destination, &low);
    let high = assign_through(scope, &wide, line.top(), &high);
    format!("{low} {high}")
}

/// An instruction that can be part of a chain, as a sum.
fn link(scope: &Scope, line: &Instruction) -> String {
    let [x, y, z, _] = line.arguments.map(|word| scope.word(word));
    let addend = plus(scope, line.arguments[2]);
    let has_flag = line.flag_in.is_some() || line.sets_flag;
    let terms = match line.op {
        Op::Add => format!("{x} + {y}"),
        Op::Subtract => format!("{x} - {y}"),
        Op::AddIf => format!("{x} + ({y} & unsigned(int({z}) >> 31))"),
        Op::MultiplyLow => format!("{x} * {y}{addend}"),
        Op::MultiplyHigh => format!("unsigned(1ull * {x} * {y} >> 32){addend}"),
        Op::MultiplyHighSigned => format!("unsigned(1ll * int({x}) * int({y}) >> 32){addend}"),
        op => unreachable!("{op:?} has two words, or no flag"),
    };
    let destination = scope.name(line.destination);
    if !has_flag {
        return format!("{destination} = {terms};");
    }
    let sum = format!("0ull + {terms}{}", flag_in(scope, line));
    if line.sets_flag {
        assign_through(scope, &scope.local("wide"), line.destination, &sum)
    } else {
        format!("{destination} = unsigned({sum});")
    }
}

/// Keeps `sum` in `wide`, and its low word in `destination` if that is read.
fn assign_through(scope: &Scope, wide: &str, destination: Value, sum: &str) -> String {
    if scope.reads(destination) == 0 {
        format!("{wide} = {sum};")
    } else {
        format!("{} = unsigned({wide} = {sum});", scope.name(destination))
    }
}

/// `word` as a further term, unless it is 0.
fn plus(scope: &Scope, word: Word) -> String {
    match word {
        Word::ZERO => String::new(),
        _ => format!(" + {}", scope.word(word)),
    }
}

/// The flag that `line` reads, as a further term.
fn flag_in(scope: &Scope, line: &Instruction) -> String {
    let wide = scope.local("wide");
    match line.flag_in.map(|flag| flag.family) {
        None => String::new(),
        Some(Family::Carry) => format!(" + ({wide} >> 32)"),
        Some(Family::Borrow) => format!(" - ({wide} >> 63)"),
    }
}

fn sum_over_bits(scope: &Scope, line: &Instruction) -> String {
    let x = scope.word(line.arguments[0]);
    let bit = scope.local("bit");
    let term = match line.op {
        Op::LeadingZeros => format!("{x} >> {bit} == 0"),
        Op::CountOnes => format!("{x} >> {bit} & 1"),
        _ => format!("({x} >> {bit} & 1) << (31 - {bit})"),
    };
    let sum = scope.name(line.destination);
    format!("{sum} = 0; for (int {bit} = 0; {bit} < 32; {bit}++) {{ {sum} += {term}; }}")
}

/// What an instruction gives that has nothing to do with the flag.
fn value(scope: &Scope, line: &Instruction, choices: Choices) -> String {
    let [x, y, z, _] = line.arguments.map(|word| scope.word(word));
    let may_branch = choices == Choices::MayBranch;
    let is_short = is_short_shift(line);
    match line.op {
        Op::Move => x,
        Op::Not => format!("~{x}"),
        Op::And => format!("{x} & {y}"),
        Op::Or => format!("{x} | {y}"),
        Op::Xor => format!("{x} ^ {y}"),
        Op::ShiftLeft if is_short => format!("{x} << {y}"),
        Op::ShiftRight if is_short => format!("{x} >> {y}"),
        Op::ShiftRightSigned if is_short => format!("unsigned(int({x}) >> {y})"),
        Op::ShiftLeft => format!("{y} < 32 ? {x} << {y} % 32 : 0u"),
        Op::ShiftRight => format!("{y} < 32 ? {x} >> {y} % 32 : 0u"),
        Op::ShiftRightSigned => format!("unsigned(int({x}) >> ({y} < 32 ? {y} : 31))"),
        Op::FunnelLeft => format!("unsigned((1ull * {y} << 32 | {x}) << {z} % 32 >> 32)"),
        Op::FunnelRight => format!("unsigned((1ull * {y} << 32 | {x}) >> {z} % 32)"),
        Op::Equal => format!("0u - ({x} == {y})"),
        Op::Less if may_branch => format!("0u - ({x} < {y})"),
        Op::Less => format!("unsigned((0ull + {x} - {y}) >> 32)"),
        Op::Min if may_branch => format!("{x} < {y} ? {x} : {y}"),
        Op::Min => format!("{y} ^ (({x} ^ {y}) & (0u - ({x} < {y})))"),
        Op::Select if may_branch => format!("int({x}) < 0 ? {y} : {z}"),
        Op::Select => format!("{z} ^ (({y} ^ {z}) & unsigned(int({x}) >> 31))"),
        op => unreachable!("only whole kernels use {op:?}"),
    }
}
