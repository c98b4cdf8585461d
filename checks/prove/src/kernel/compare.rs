//! What comparisons and selects do to data.

use super::bits::bit_op;
use super::{Step, Thread, Type, Value, modifiers, not_covered};
use crate::algebra::{Dyadic, Poly};
use crate::core::BitOp;
use carry_chain_ptx::ast::{Instruction, Operand};

impl Thread<'_> {
    pub(super) fn compute_choice(&mut self, instruction: &Instruction) -> Step<()> {
        let (modifiers, types) = modifiers(instruction);
        let refused = || not_covered(instruction);
        let (destination, sources) = instruction.operands.split_first().ok_or_else(refused)?;
        let (bits, value) = match (
            instruction.opcode.as_str(),
            &modifiers[..],
            &types[..],
            sources,
        ) {
            ("setp", _, &[ty], _) => (1, self.test(&modifiers, sources, ty)?.ok_or_else(refused)?),
            ("set", _, &[Type { bits: 32, .. }, ty], _) => {
                let holds = self.test(&modifiers, sources, ty)?.ok_or_else(refused)?;
                (32, holds.scaled(&Dyadic::ones(32)))
            }
            ("selp", [], &[Type { bits, .. }], [x, y, condition]) => {
                let (x, y) = (self.read(x, bits)?, self.read(y, bits)?);
                (bits, self.facts.select(&self.read(condition, 1)?, &x, &y))
            }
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
                let is_negative = self.facts.sign(&self.read(condition, 32)?, 32);
                (
                    bits,
                    self.facts
                        .select(&is_negative, &self.read(y, bits)?, &self.read(x, bits)?),
                )
            }
            (opcode @ ("min" | "max"), [], &[ty], [x, y]) => {
                let (x, y) = (self.read(x, ty.bits)?, self.read(y, ty.bits)?);
                let is_less = self.is_less(&x, &y, ty);
                let (x, y) = if opcode == "min" { (x, y) } else { (y, x) };
                (ty.bits, self.facts.select(&is_less, &x, &y))
            }
            (
                "abs",
                [],
                &[
                    Type {
                        bits,
                        is_signed: true,
                    },
                ],
                [x],
            ) => {
                let x = self.read(x, bits)?;
                let (sign, negated) = (
                    self.facts.sign(&x, bits),
                    Poly::constant(Dyadic::power(bits)) - &x,
                );
                let negated = self.facts.divide(&negated, bits).1;
                (bits, self.facts.select(&sign, &negated, &x))
            }
            _ => return Err(refused()),
        };
        self.write(destination, bits, Value::Data(value))
    }

    /// The bit of a `set` or a `setp`, if its form is known.
    fn test(&mut self, modifiers: &[&str], sources: &[Operand], ty: Type) -> Step<Option<Poly>> {
        let (relation, x, y, then) = match (modifiers, sources) {
            ([relation], [x, y]) => (relation, x, y, None),
            ([relation, op], [x, y, other]) => match bit_op(op) {
                Some(op) => (relation, x, y, Some((op, self.read(other, 1)?))),
                None => return Ok(None),
            },
            _ => return Ok(None),
        };
        let holds = self.compare(relation, self.read(x, ty.bits)?, self.read(y, ty.bits)?, ty);
        Ok(holds.map(|holds| match then {
            Some((op, other)) => self.facts.bitwise(op, &holds, &other, 1),
            None => holds,
        }))
    }

    /// The bit that says that `x` and `y` are in `relation`, if that is one of integers.
    fn compare(&mut self, relation: &str, x: Poly, y: Poly, ty: Type) -> Option<Poly> {
        let (bit, is_negated) = match (relation, ty.is_signed) {
            ("eq" | "ne", _) => {
                let difference = if y.is_zero() {
                    x.clone()
                } else {
                    self.facts.bitwise(BitOp::Xor, &x, &y, ty.bits)
                };
                let differ = self.facts.is_nonzero(&difference, ty.bits);
                self.facts.note_comparison(&differ, &x, &y, true);
                (differ, relation == "eq")
            }
            ("lt", _) | ("lo", false) => (self.is_less(&x, &y, ty), false),
            ("gt", _) | ("hi", false) => (self.is_less(&y, &x, ty), false),
            ("ge", _) | ("hs", false) => (self.is_less(&x, &y, ty), true),
            ("le", _) | ("ls", false) => (self.is_less(&y, &x, ty), true),
            _ => return None,
        };
        Some(if is_negated { bit.complement() } else { bit })
    }

    fn is_less(&mut self, x: &Poly, y: &Poly, ty: Type) -> Poly {
        match ty.is_signed {
            true if y.is_zero() => return self.facts.sign(x, ty.bits),
            true if x.as_constant() == Some(Dyadic::ones(ty.bits)) => {
                return self.facts.sign(y, ty.bits).complement();
            }
            _ => {}
        }
        // A loop over limbs may leave the first two that differ, and compare them afterwards.
        if let Some((bit, pairs)) = self.facts.chosen_together(x, y) {
            let [clear, set] = pairs.map(|[x, y]| self.is_less(&x, &y, ty));
            return self.facts.select(&bit, &set, &clear);
        }
        // The difference is between -2^bits and 2^bits, so its quotient is -1 or 0.
        let difference = self.interpret(x.clone(), ty) - self.interpret(y.clone(), ty);
        let is_less = self.facts.divide(&difference, ty.bits).0.negated();
        if !ty.is_signed {
            self.facts.note_comparison(&is_less, x, y, false);
        }
        is_less
    }
}
