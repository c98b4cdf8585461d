//! What each instruction does to data. This file is the prover's statement of PTX's semantics.

use super::{Step, Thread, Type, Value, modifiers, not_covered};
use crate::algebra::{Dyadic, Interval, Poly};
use crate::core::BitOp;
use carry_chain_ptx::ast::{Instruction, Operand};

impl Thread<'_> {
    pub(super) fn compute(&mut self, instruction: &Instruction) -> Step<()> {
        let (modifiers, types) = modifiers(instruction);
        let (sets_flag, plain) = match modifiers.split_last() {
            Some((&"cc", rest)) => (true, rest),
            _ => (false, &modifiers[..]),
        };
        let opcode = instruction.opcode.as_str();
        let (destination, sources) = instruction
            .operands
            .split_first()
            .ok_or_else(|| not_covered(instruction))?;
        let (bits, value) = match (opcode, plain, &types[..], sources) {
            ("add" | "addc" | "sub" | "subc", [], &[Type { bits, .. }], [x, y]) => {
                let (x, y) = (self.read(x, bits)?, self.read(y, bits)?);
                (bits, self.add(opcode, x, y, bits, sets_flag)?)
            }
            ("mad" | "madc", [half @ ("lo" | "hi")], &[ty], [x, y, z]) => {
                let (product, z) = (
                    self.product(x, y, ty, *half != "lo")?,
                    self.read(z, ty.bits)?,
                );
                let half = self.half(&product, half, ty.bits, sets_flag);
                (ty.bits, self.add(opcode, half, z, ty.bits, sets_flag)?)
            }
            _ if sets_flag => return Err(not_covered(instruction)),
            ("mul", [half @ ("lo" | "hi")], &[ty], [x, y]) => {
                let product = self.product(x, y, ty, *half != "lo")?;
                (ty.bits, self.half(&product, half, ty.bits, false))
            }
            ("mul", ["wide"], &[ty], [x, y]) => {
                let product = self.product(x, y, ty, true)?;
                (2 * ty.bits, self.wrap(&product, 2 * ty.bits))
            }
            ("mad", ["wide"], &[ty], [x, y, z]) => {
                let sum = self.product(x, y, ty, true)? + self.read(z, 2 * ty.bits)?;
                (2 * ty.bits, self.wrap(&sum, 2 * ty.bits))
            }
            ("neg", [], &[Type { bits, .. }], [x]) => (
                bits,
                self.add("sub", Poly::default(), self.read(x, bits)?, bits, false)?,
            ),
            ("mov", [], &[Type { bits, .. }], [source]) => {
                return self.mov(destination, source, bits);
            }
            ("cvt", [], &[to, from], [x]) if to.bits > 1 && from.bits > 1 => {
                let word = self.read_low(x, from.bits)?;
                let value = self.interpret(word, from);
                (to.bits, self.facts.divide(&value, to.bits).1)
            }
            ("not", [], &[Type { bits, .. }], [x]) => (
                bits,
                Poly::constant(Dyadic::ones(bits)) - self.read(x, bits)?,
            ),
            ("and" | "or" | "xor", [], &[Type { bits, .. }], [x, y]) => {
                let op = match opcode {
                    "and" => BitOp::And,
                    "or" => BitOp::Or,
                    _ => BitOp::Xor,
                };
                let (x, y) = (self.read(x, bits)?, self.read(y, bits)?);
                (bits, self.facts.bitwise(op, &x, &y, bits))
            }
            ("shl", [], &[Type { bits, .. }], [x, count]) => {
                let shifted = self.read(x, bits)?.shifted(self.count(count)?.min(bits));
                (bits, self.wrap(&shifted, bits))
            }
            ("shr", [], &[ty], [x, count]) => (
                ty.bits,
                self.shift_right(&self.read(x, ty.bits)?, self.count(count)?, ty),
            ),
            (
                "shf",
                [way @ ("l" | "r"), mode @ ("wrap" | "clamp")],
                [Type { bits: 32, .. }],
                [low, high, count],
            ) => {
                let count = if *mode == "wrap" {
                    self.count(count)? % 32
                } else {
                    self.count(count)?.min(32)
                };
                let right = if *way == "r" { count } else { 32 - count };
                let (low, high) = (self.read(low, 32)?, self.read(high, 32)?);
                let joined = self.facts.divide(&low, right).0
                    + self.facts.divide(&high, right).1.shifted(32 - right);
                (32, self.facts.name(joined, Interval::unsigned(32)))
            }
            ("setp", [relation], &[ty], [x, y]) => (
                1,
                self.compare(relation, x, y, ty)?
                    .ok_or_else(|| not_covered(instruction))?,
            ),
            ("set", [relation], &[Type { bits: 32, .. }, ty], [x, y]) => {
                let holds = self
                    .compare(relation, x, y, ty)?
                    .ok_or_else(|| not_covered(instruction))?;
                (32, holds.scaled(&Dyadic::ones(32)))
            }
            ("selp", [], &[Type { bits, .. }], [x, y, condition]) => (
                bits,
                self.facts.select(
                    &self.read(condition, 1)?,
                    &self.read(x, bits)?,
                    &self.read(y, bits)?,
                ),
            ),
            (
                "slct",
                [],
                &[
                    Type { bits, .. },
                    Type {
                        bits: 32,
                        is_signed: true,
                    },
                ],
                [x, y, condition],
            ) => {
                let condition = self.read(condition, 32)?;
                let is_negative = self.facts.sign(&condition, 32);
                (
                    bits,
                    self.facts
                        .select(&is_negative, &self.read(y, bits)?, &self.read(x, bits)?),
                )
            }
            _ => return Err(not_covered(instruction)),
        };
        self.write(destination, bits, Value::Data(value))
    }

    /// The low `bits` of a register that may be wider, as `st` and `cvt` allow.
    pub(super) fn read_low(&mut self, operand: &Operand, bits: i64) -> Step<Poly> {
        let word = self.read(operand, self.width(operand).unwrap_or(bits).max(bits))?;
        Ok(self.facts.divide(&word, bits).1)
    }

    /// `x + y` or `x - y`, with the flag if `opcode` ends in `c`.
    fn add(&mut self, opcode: &str, x: Poly, y: Poly, bits: i64, sets_flag: bool) -> Step<Poly> {
        let is_subtraction = opcode.starts_with("sub");
        // A subtraction leaves 1 in the flag for no borrow.
        let neutral = Poly::constant(u32::from(is_subtraction));
        let flag = match opcode.ends_with('c') {
            true => self
                .flag
                .clone()
                .ok_or("the carry flag is read before it is set")?,
            false => neutral.clone(),
        };
        let [x, y] = [x, y].map(|word| {
            if sets_flag {
                word
            } else {
                self.mask_as_minus_one(word, bits)
            }
        });
        let sum = if is_subtraction { &x - &y } else { &x + &y } + flag - &neutral;
        if !sets_flag {
            let word = self.wrap(&sum, bits);
            [x, y]
                .iter()
                .for_each(|term| self.facts.note_term(&sum, term, bits));
            return Ok(word);
        }
        if !self.is_flag_read() {
            // Only to learn whether the sum fits, which `divide` then remembers.
            self.wrap(&sum, bits);
        }
        let (carry, word) = self.facts.divide(&sum, bits);
        self.flag = Some(carry + neutral);
        Ok(word)
    }

    /// A value congruent to `word` modulo 2^bits, which is 0 or -1 if `word` is a mask.
    fn mask_as_minus_one(&self, word: Poly, bits: i64) -> Poly {
        match self.facts.as_scaled_bit(&word) {
            Some((bit, scale)) if scale == Dyadic::ones(bits) && bit.as_constant().is_none() => {
                bit.negated()
            }
            _ => word,
        }
    }

    /// `value` modulo 2^bits.
    fn wrap(&mut self, value: &Poly, bits: i64) -> Poly {
        // A sum that is compared next is giving up its carry that way, so it is not expected to fit.
        let is_compared = self
            .instructions_from(self.position + 1)
            .next()
            .is_some_and(|(_, next)| {
                let own = self
                    .instructions_from(self.position)
                    .next()
                    .and_then(|(_, own)| own.operands.first());
                next.opcode.starts_with("set")
                    && next
                        .operands
                        .iter()
                        .skip(1)
                        .any(|operand| Some(operand) == own)
            });
        match is_compared {
            true => self.facts.divide(value, bits).1,
            false => self.facts.wrap(value, bits, self.line()),
        }
    }

    fn is_flag_read(&self) -> bool {
        let reads = |instruction: &Instruction| {
            ["addc", "subc", "madc"].contains(&instruction.opcode.as_str())
        };
        let mut later = self
            .instructions_from(self.position + 1)
            .map(|(_, instruction)| instruction);
        later
            .find(|next| reads(next) || next.has("cc"))
            .is_some_and(reads)
    }

    /// The exact product. Its low half is the same with or without signs.
    fn product(&mut self, x: &Operand, y: &Operand, ty: Type, signs_matter: bool) -> Step<Poly> {
        let ty = Type {
            is_signed: ty.is_signed && signs_matter,
            ..ty
        };
        let (x, y) = (self.read(x, ty.bits)?, self.read(y, ty.bits)?);
        let [x, y] = [x, y].map(|word| self.interpret(word, ty));
        Ok(x * y)
    }

    fn half(&mut self, product: &Poly, half: &str, bits: i64, is_in_chain: bool) -> Poly {
        match half {
            "hi" => {
                let high = self.facts.divide(product, bits).0;
                self.facts.divide(&high, bits).1
            }
            _ if is_in_chain => self.facts.divide(product, bits).1,
            _ => self.wrap(product, bits),
        }
    }

    /// The value of `word` in the type `ty`.
    fn interpret(&mut self, word: Poly, ty: Type) -> Poly {
        match ty.is_signed {
            true => &word - self.facts.sign(&word, ty.bits).shifted(ty.bits),
            false => word,
        }
    }

    fn count(&self, operand: &Operand) -> Step<i64> {
        let count = self
            .read(operand, 32)?
            .as_constant()
            .and_then(|count| count.integer().try_into().ok());
        count.ok_or_else(|| "shifts by a run-time count are not covered".to_owned())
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

    /// The bit that says that `x` and `y` are in `relation`, if that is one of integers.
    fn compare(
        &mut self,
        relation: &str,
        x: &Operand,
        y: &Operand,
        ty: Type,
    ) -> Step<Option<Poly>> {
        let (x, y) = (self.read(x, ty.bits)?, self.read(y, ty.bits)?);
        let (x, y, is_negated) = match (relation, ty.is_signed) {
            ("eq" | "ne", _) => {
                let difference = if y.is_zero() {
                    x
                } else {
                    self.facts.bitwise(BitOp::Xor, &x, &y, ty.bits)
                };
                let differ = self.facts.is_nonzero(&difference, ty.bits);
                return Ok(Some(if relation == "ne" {
                    differ
                } else {
                    differ.complement()
                }));
            }
            ("lt", _) | ("lo", false) => (x, y, false),
            ("gt", _) | ("hi", false) => (y, x, false),
            ("ge", _) | ("hs", false) => (x, y, true),
            ("le", _) | ("ls", false) => (y, x, true),
            _ => return Ok(None),
        };
        let is_less = if ty.is_signed && y.is_zero() {
            self.facts.sign(&x, ty.bits)
        } else {
            // The difference is between -2^bits and 2^bits, so its quotient is -1 or 0.
            let difference = self.interpret(x, ty) - self.interpret(y, ty);
            self.facts.divide(&difference, ty.bits).0.negated()
        };
        Ok(Some(if is_negated {
            is_less.complement()
        } else {
            is_less
        }))
    }

    /// A move, which may also join two halves or part them.
    fn mov(&mut self, destination: &Operand, source: &Operand, bits: i64) -> Step<()> {
        match (destination, source) {
            (_, Operand::Vector(halves)) if halves.len() == 2 && bits == 64 => {
                let joined = Poly::pack(&[self.read(&halves[0], 32)?, self.read(&halves[1], 32)?]);
                self.write(destination, bits, Value::Data(joined))
            }
            (Operand::Vector(halves), _) if halves.len() == 2 && bits == 64 => {
                let (high, low) = self.facts.divide(&self.read(source, 64)?, 32);
                self.write(&halves[0], 32, Value::Data(low))?;
                self.write(&halves[1], 32, Value::Data(high))
            }
            _ => self.write(destination, bits, self.value(source, bits)?),
        }
    }
}
