//! What logic, shifts, fields and moves do to data.

use super::registers::as_small;
use super::{Step, Thread, Type, Value, modifiers, not_covered};
use crate::algebra::{Dyadic, Interval, Poly};
use crate::core::BitOp;
use carry_chain_ptx::ast::{Instruction, Operand};

const COUNT: &str = "a shift's count";

pub(super) fn bit_op(name: &str) -> Option<BitOp> {
    match name {
        "and" => Some(BitOp::And),
        "or" => Some(BitOp::Or),
        "xor" => Some(BitOp::Xor),
        _ => None,
    }
}

impl Thread<'_> {
    pub(super) fn compute_bits(&mut self, instruction: &Instruction) -> Step<()> {
        let (modifiers, types) = modifiers(instruction);
        let (opcode, refused) = (instruction.opcode.as_str(), || not_covered(instruction));
        let (destination, sources) = instruction.operands.split_first().ok_or_else(refused)?;
        let &[ty @ Type { bits, .. }] = &types[..] else {
            return Err(refused());
        };
        let value = match (opcode, &modifiers[..], sources) {
            ("mov", [], [source]) => return self.mov(destination, source, bits),
            ("not", [], [x]) => self.not(&self.read(x, bits)?, bits),
            ("lop3", [], [x, y, z, Operand::Integer(table @ ..256)]) if bits == 32 => {
                let words = [self.read(x, 32)?, self.read(y, 32)?, self.read(z, 32)?];
                self.look_up(*table, &words)
            }
            ("and" | "or" | "xor", [], [x, y]) => {
                let (x, y) = (self.read(x, bits)?, self.read(y, bits)?);
                self.facts
                    .bitwise(bit_op(opcode).ok_or_else(refused)?, &x, &y, bits)
            }
            ("shl", [], [x, count]) => {
                let shifted = self.read(x, bits)?.shifted(self.clamped(count, bits)?);
                self.wrap(&shifted, bits)
            }
            ("shr", [], [x, count]) => {
                self.shift_right(&self.read(x, bits)?, self.clamped(count, bits)?, ty)
            }
            ("shf", [way @ ("l" | "r"), mode @ ("wrap" | "clamp")], [low, high, count])
                if bits == 32 =>
            {
                let count = match *mode {
                    "wrap" => self.wrapped(count)?,
                    _ => self.clamped(count, 32)?,
                };
                let right = if *way == "r" { count } else { 32 - count };
                let (low, high) = (self.read(low, 32)?, self.read(high, 32)?);
                let joined = self.facts.divide(&low, right).0
                    + self.facts.divide(&high, right).1.shifted(32 - right);
                self.facts.name(joined, Interval::unsigned(32))
            }
            ("bfe", [], [x, start, length]) => {
                let (start, length) = self.span(start, length, bits)?;
                let field = self.field(&self.read(x, bits)?, start, length);
                self.convert(field, Type { bits: length, ..ty }, bits)
            }
            ("bfi", [], [x, into, start, length]) => {
                let (start, length) = self.span(start, length, bits)?;
                let (x, into) = (self.read(x, bits)?, self.read(into, bits)?);
                let above = self
                    .facts
                    .divide(&into, start + length)
                    .0
                    .shifted(start + length);
                self.field(&into, 0, start) + self.field(&x, 0, length).shifted(start) + above
            }
            ("prmt", [], [low, high, choice]) if bits == 32 => {
                let (words, choice) = (
                    [self.read(low, 32)?, self.read(high, 32)?],
                    self.constant(choice, "a choice of bytes")?,
                );
                let mut joined = Poly::default();
                for index in 0..4 {
                    let source = choice >> (4 * index) & 15;
                    let word = words.get(source as usize / 4).ok_or_else(refused)?;
                    joined = joined + self.field(word, source % 4 * 8, 8).shifted(8 * index);
                }
                self.facts.name(joined, Interval::unsigned(32))
            }
            _ => return Err(refused()),
        };
        self.write(destination, bits, Value::Data(value))
    }

    fn not(&mut self, word: &Poly, bits: i64) -> Poly {
        let complement = Poly::constant(Dyadic::ones(bits)) - word;
        self.facts.name(complement, Interval::unsigned(bits))
    }

    /// In each place, the bit of `table` whose index the bits of `words` make, the first on top.
    fn look_up(&mut self, table: u64, words: &[Poly]) -> Poly {
        let Some((first, rest)) = words.split_first() else {
            return Poly::constant(Dyadic::ones(32) * Dyadic::from(table & 1));
        };
        let clear = self.look_up(table, rest);
        let set = self.look_up(table >> (1 << rest.len()), rest);
        if clear == set {
            return set;
        }
        let other = self.not(first, 32);
        let set = self.facts.bitwise(BitOp::And, &set, first, 32);
        let clear = self.facts.bitwise(BitOp::And, &clear, &other, 32);
        self.facts.bitwise(BitOp::Or, &set, &clear, 32)
    }

    /// The `length` bits of `word` from `start` up.
    pub(super) fn field(&mut self, word: &Poly, start: i64, length: i64) -> Poly {
        if length == 0 {
            return Poly::default();
        }
        let (above, low) = self.facts.divide(word, start + length);
        if start == 0 {
            return low;
        }
        // Both quotients are of the word itself, so that neighbouring fields share them.
        let field = self.facts.divide(word, start).0 - above.shifted(length);
        self.facts.name(field, Interval::unsigned(length))
    }

    /// A shift's count, or `most` if it is more.
    fn clamped(&self, count: &Operand, most: i64) -> Step<i64> {
        let count = self.read(count, 32)?;
        match self.facts.range(&count).low >= most.into() {
            true => Ok(most),
            false => as_small(&count, COUNT),
        }
    }

    /// The low five bits of a shift's count.
    fn wrapped(&mut self, count: &Operand) -> Step<i64> {
        let (_, low_bits) = self.facts.divide(&self.read(count, 32)?, 5);
        as_small(&low_bits, COUNT)
    }

    /// A field that is not empty, and lies inside a word of `bits` bits.
    fn span(&self, start: &Operand, length: &Operand, bits: i64) -> Step<(i64, i64)> {
        let (start, length) = (
            self.constant(start, "a bit field")?,
            self.constant(length, "a bit field")?,
        );
        match length > 0 && start + length <= bits {
            true => Ok((start, length)),
            false => Err(
                "a bit field that is empty or leaves its word is not covered; use shifts"
                    .to_owned(),
            ),
        }
    }

    fn shift_right(&mut self, word: &Poly, count: i64, ty: Type) -> Poly {
        if !ty.is_signed {
            return self.facts.divide(word, count.min(ty.bits)).0;
        }
        let count = count.min(ty.bits - 1);
        let fill = self
            .facts
            .sign(word, ty.bits)
            .scaled(&Dyadic::ones(count))
            .shifted(ty.bits - count);
        let shifted = self.facts.divide(word, count).0 + fill;
        self.facts.name(shifted, Interval::unsigned(ty.bits))
    }

    /// A move, which may also join two halves or part them.
    fn mov(&mut self, destination: &Operand, source: &Operand, bits: i64) -> Step<()> {
        let half = bits / 2;
        match (destination, source) {
            (_, Operand::Vector(halves)) if halves.len() == 2 && bits >= 32 => {
                let joined =
                    self.read(&halves[0], half)? + self.read(&halves[1], half)?.shifted(half);
                self.write(destination, bits, Value::Data(joined))
            }
            (Operand::Vector(halves), _) if halves.len() == 2 && bits >= 32 => {
                let (high, low) = self.facts.divide(&self.read(source, bits)?, half);
                self.write(&halves[0], half, Value::Data(low))?;
                self.write(&halves[1], half, Value::Data(high))
            }
            _ => self.write(destination, bits, self.value(source, bits)?),
        }
    }
}
