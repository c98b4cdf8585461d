//! What sums and products do to data. With `bits` and `compare`, this is the prover's statement of
//! PTX's semantics.

use super::registers::Slot;
use super::{Step, Thread, Type, Value, modifiers, not_covered};
use crate::algebra::{Dyadic, Poly};
use crate::reliance::reads_flag;
use carry_chain_ptx::ast::{Instruction, Operand};

/// How far apart the halves of one product are looked for.
const NEAR: usize = 6;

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
            ("cvt", [], &[to, from], [x]) if to.bits > 1 && from.bits > 1 => {
                // A register that is wider than the type gets the value extended.
                let (word, width) = (
                    self.read_low(x, from.bits)?,
                    self.width(destination)?.max(to.bits),
                );
                let word = self.convert(word, from, to.bits);
                (width, self.convert(word, to, width))
            }
            (
                "div" | "rem",
                [],
                &[
                    Type {
                        bits,
                        is_signed: false,
                    },
                ],
                [x, y],
            ) => {
                let divisor = self
                    .read(y, bits)?
                    .as_constant()
                    .filter(|divisor| !divisor.is_zero());
                let (x, divisor) = (
                    self.read(x, bits)?,
                    divisor.ok_or_else(|| not_covered(instruction))?,
                );
                let (quotient, remainder) = self.facts.divide_by(&x, &divisor);
                (bits, if opcode == "div" { quotient } else { remainder })
            }
            ("setp" | "set" | "selp" | "slct" | "min" | "max" | "abs", ..) => {
                return self.compute_choice(instruction);
            }
            _ => return self.compute_bits(instruction),
        };
        self.write(destination, bits, Value::Data(value))
    }

    /// `x + y` or `x - y`, with the flag if `opcode` ends in `c`.
    fn add(&mut self, opcode: &str, x: Poly, y: Poly, bits: i64, sets_flag: bool) -> Step<Poly> {
        let is_subtraction = opcode.starts_with("sub");
        // A subtraction leaves 1 in the flag for no borrow.
        let neutral = Poly::constant(u32::from(is_subtraction));
        let flag = match opcode.ends_with('c') {
            true => self.flag()?,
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
        if !self.is_flag_read(self.frame.position + 1) {
            // Only to learn whether the sum fits, which `divide` then remembers.
            self.wrap(&sum, bits);
        }
        let (carry, word) = self.facts.divide(&sum, bits);
        self.slots
            .set(Slot::Flag, Some(Value::Data(carry + neutral)));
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
    pub(super) fn wrap(&mut self, value: &Poly, bits: i64) -> Poly {
        // A sum that is compared next is giving up its carry that way, so it is not expected to fit.
        let mut coming = self.frame.code.instructions_from(self.frame.position);
        let own = coming.next().and_then(|(_, own)| own.operands.first());
        let is_compared = coming.next().is_some_and(|(_, next)| {
            ["set", "setp", "min", "max"].contains(&next.opcode.as_str())
                && next
                    .operands
                    .iter()
                    .skip(1)
                    .any(|operand| Some(operand) == own)
        });
        match is_compared {
            true => self.facts.divide(value, bits).1,
            false => self
                .facts
                .wrap(value, bits, self.line.get(), self.ends_hint(own)),
        }
    }

    pub(super) fn is_flag_read(&self, from: usize) -> bool {
        let later = self.frame.code.instructions_from(from);
        let mut later = later.map(|(_, instruction)| instruction);
        later
            .find(|next| reads_flag(next) || next.has("cc"))
            .is_some_and(reads_flag)
    }

    /// Whether an instruction nearby takes the signed high half of `x * y`, to go with this low one.
    fn has_signed_high(&self, x: &Operand, y: &Operand) -> bool {
        let mut near = self
            .frame
            .code
            .instructions_from(self.frame.position.saturating_sub(NEAR))
            .take(2 * NEAR);
        near.any(|(_, other)| {
            let factors = other.operands.get(1..3).unwrap_or_default();
            other.has("hi")
                && (other.has("s32") || other.has("s64"))
                && factors.contains(x)
                && factors.contains(y)
        })
    }

    /// The exact product. Its low half is the same with or without signs.
    fn product(&mut self, x: &Operand, y: &Operand, ty: Type, signs_matter: bool) -> Step<Poly> {
        let ty = Type {
            is_signed: if signs_matter {
                ty.is_signed
            } else {
                self.has_signed_high(x, y)
            },
            ..ty
        };
        let (x, y) = (self.read(x, ty.bits)?, self.read(y, ty.bits)?);
        let [x, y] = [x, y].map(|word| self.interpret(word, ty));
        Ok(self.facts.multiply(&x, &y))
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
    pub(super) fn interpret(&mut self, word: Poly, ty: Type) -> Poly {
        match ty.is_signed {
            true => self.facts.signed(&word, ty.bits),
            false => word,
        }
    }
}
