//! Instructions without asm: the host's code, and what a GPU's compiler may see into.

use super::spell::{Scope, Spellings};
use crate::ir::{Family, Instruction, Op, Word};

/// Whether the host language's operator compiles to the instruction itself. A high half is not such,
/// since NVVM makes worse code from 64-bit products.
pub fn is_plain(line: &Instruction) -> bool {
    use Op::*;
    match line.op {
        ShiftLeft | ShiftRight | ShiftRightSigned => is_short_shift(line),
        Add | Subtract | MultiplyLow | Move | Not | And | Or | Xor => true,
        op => matches!(op, Equal | Less | Min | Select),
    }
}

/// Whether its first two arguments are factors.
fn is_product(line: &Instruction) -> bool {
    line.op.family().is_some() && line.op.arity() > 2
}

fn is_short_shift(line: &Instruction) -> bool {
    matches!(line.arguments[1], Word::Constant(0..32))
}

/// What `line` gives, apart from flags. Unless it `may_branch`, it is made of masks.
///
/// The C++ has no builtin, since every compiler must take it.
#[rustfmt::skip]
fn spellings(line: &Instruction, may_branch: bool) -> Spellings {
    let is_short = is_short_shift(line);
    match line.op {
        Op::Add => ["u32::wrapping_add($0, $1)", "$0 + $1"],
        Op::AddIf => ["$1 & ($2 as i32 >> 31) as u32", "($1 & unsigned(int($2) >> 31))"],
        Op::Subtract => ["u32::wrapping_sub($0, $1)", "$0 - $1"],
        Op::MultiplyLow => ["u32::wrapping_mul($0, $1)", "$0 * $1"],
        Op::MultiplyHigh => ["($0 as u64 * $1 as u64 >> 32) as u32", "unsigned(1ull * $0 * $1 >> 32)"],
        Op::MultiplyHighSigned => ["($0 as i32 as i64 * $1 as i32 as i64 >> 32) as u32", "unsigned(1ll * int($0) * int($1) >> 32)"],
        Op::Min if may_branch => ["if $1 > $0 { $0 } else { $1 }", "$0 < $1 ? $0 : $1"],
        Op::Min => ["$1 ^ ($0 ^ $1) & u32::wrapping_neg(($1 > $0) as u32)", "$1 ^ (($0 ^ $1) & (0u - ($0 < $1)))"],
        Op::Move => ["$0"; 2],
        Op::Not => ["!$0", "~$0"],
        Op::And => ["$0 & $1"; 2],
        Op::Or => ["$0 | $1"; 2],
        Op::Xor => ["$0 ^ $1"; 2],
        Op::ShiftLeft if is_short => ["$0 << $1"; 2],
        Op::ShiftRight if is_short => ["$0 >> $1"; 2],
        Op::ShiftRightSigned if is_short => ["($0 as i32 >> $1) as u32", "unsigned(int($0) >> $1)"],
        Op::ShiftLeft => ["u32::unbounded_shl($0, $1)", "$1 < 32 ? $0 << $1 % 32 : 0u"],
        Op::ShiftRight => ["u32::unbounded_shr($0, $1)", "$1 < 32 ? $0 >> $1 % 32 : 0u"],
        Op::ShiftRightSigned => ["i32::unbounded_shr($0 as i32, $1) as u32", "unsigned(int($0) >> ($1 < 32 ? $1 : 31))"],
        Op::FunnelLeft => ["((($1 as u64) << 32 | $0 as u64) << $2 % 32 >> 32) as u32", "unsigned((1ull * $1 << 32 | $0) << $2 % 32 >> 32)"],
        Op::FunnelRight => ["((($1 as u64) << 32 | $0 as u64) >> $2 % 32) as u32", "unsigned((1ull * $1 << 32 | $0) >> $2 % 32)"],
        Op::Equal => ["u32::wrapping_neg(($0 == $1) as u32)", "0u - ($0 == $1)"],
        Op::Less if may_branch => ["u32::wrapping_neg(($1 > $0) as u32)", "0u - ($0 < $1)"],
        Op::Less => ["u32::wrapping_neg(($1 > $0) as u32)", "unsigned((0ull + $0 - $1) >> 32)"],
        Op::Select if may_branch => ["if 0 > $0 as i32 { $1 } else { $2 }", "int($0) < 0 ? $1 : $2"],
        Op::Select => ["$2 ^ ($1 ^ $2) & ($0 as i32 >> 31) as u32", "$2 ^ (($1 ^ $2) & unsigned(int($0) >> 31))"],
        // In C++ these are one term of a sum over the bits.
        Op::LeadingZeros => ["u32::leading_zeros($0)", "$0 >> $3 == 0"],
        Op::CountOnes => ["u32::count_ones($0)", "$0 >> $3 & 1"],
        Op::ReverseBits => ["u32::reverse_bits($0)", "($0 >> $3 & 1) << (31 - $3)"],
        _ => unreachable!("only whole kernels use {:?}", line.op),
    }
}

impl Scope<'_> {
    /// `line` as a statement that defines its destination in Rust, and assigns it in C++.
    ///
    /// Rust keeps the flag in a `bool`. C++ keeps the whole of the last sum, in `wide`.
    pub fn plain(&self, line: &Instruction, may_branch: bool) -> String {
        if line.op == Op::MultiplyWide {
            return self.wide_product(line);
        } else if let Some(halves) = line.halves() {
            let is_needed = |half: &Instruction| half.sets_flag || self.reads(half.top()) > 0;
            let halves = halves.into_iter().filter(is_needed);
            return Vec::from_iter(halves.map(|half| self.plain(&half, may_branch))).join(" ");
        }
        let [x, y, z, _] = line.arguments.map(|word| self.word(word));
        let (d, bit) = (self.name(line.destination), self.local("bit"));
        let value = self.spell(spellings(line, may_branch), &[&x, &y, &z, &bit]);
        if line.flag_in.is_none() && !line.sets_flag {
            let statement = match line.op {
                Op::LeadingZeros | Op::CountOnes | Op::ReverseBits => [
                    "let $0 = $1;",
                    "$0 = 0; for (int $3 = 0; $3 < 32; $3++) { $0 += $1; }",
                ],
                Op::AddIf => ["let $0 = u32::wrapping_add($1, $4);", "$0 = $1 + $4;"],
                _ if is_product(line) && line.arguments[2] != Word::ZERO => {
                    ["let $0 = u32::wrapping_add($1, $2);", "$0 = $1 + $2;"]
                }
                _ => ["let $0 = $1;", "$0 = $1;"],
            };
            return self.spell(statement, &[d, &value, &z, &bit, &x]);
        }
        let (x, y) = match line.op {
            Op::AddIf => (x, value),
            _ if is_product(line) => (value, z),
            _ => (x, y),
        };
        let (flag, sum) = match line.op {
            Op::Subtract => (
                "borrow",
                ["u32::borrowing_sub($0, $1, $2)", "0ull + $0 - $1$2"],
            ),
            _ => (
                "carry",
                ["u32::carrying_add($0, $1, $2)", "0ull + $0 + $1$2"],
            ),
        };
        let (sum, wide) = (
            self.spell(sum, &[&x, &y, &self.flag_in(line)]),
            self.local("wide"),
        );
        let statement = match (self.reads(line.destination) > 0, line.sets_flag) {
            (false, _) => ["let (_, $2) = $1;", "$3 = $1;"],
            (true, true) => ["let ($0, $2) = $1;", "$0 = unsigned($3 = $1);"],
            (true, false) => ["let ($0, _) = $1;", "$0 = unsigned($1);"],
        };
        self.spell(statement, &[d, &sum, flag, &wide])
    }

    /// Both halves from one product, which halves the work of the host's compiler.
    fn wide_product(&self, line: &Instruction) -> String {
        let ([x, y, z, w], flag) = (line.arguments.map(|x| self.word(x)), self.flag_in(line));
        // A bare product must keep the flag, so in C++ it has a variable of its own.
        let wide = self.local(if line.is_bare() { "both" } else { "wide" });
        let assign = |half, sum: String| match self.reads(half) {
            0 => format!("{wide} = {sum};"),
            _ => format!("{} = unsigned({wide} = {sum});", self.name(half)),
        };
        let plus = |word: &str| String::from_iter((word != "0u").then(|| format!(" + {word}")));
        let halves = [line.destination, line.top()];
        let low = assign(halves[0], format!("1ull * {x} * {y}{}{flag}", plus(&z)));
        let high = assign(halves[1], format!("({wide} >> 32){}", plus(&w)));
        let [names, words] = [
            self.names(&halves).join(", "),
            [x, y, z, w, flag].join(", "),
        ];
        let flag_out = line.flag_out().map_or("_", |_| "carry");
        let spellings = ["let ($0, $1) = multiply_add($2);", "$3 $4"];
        self.spell(spellings, &[&names, flag_out, &words, &low, &high])
    }

    /// The flag that `line` reads: an argument in Rust, and a term in C++.
    fn flag_in(&self, line: &Instruction) -> String {
        let spellings = match line.flag_in.map(|flag| flag.family) {
            None => ["false", ""],
            Some(Family::Carry) => ["carry", " + ($0 >> 32)"],
            Some(Family::Borrow) => ["borrow", " - ($0 >> 63)"],
        };
        self.spell(spellings, &[&self.local("wide")])
    }
}
