//! Operands to rows.

use super::{Decoded, Decoder, Refusal, words};
use crate::Scoped;
use crate::ast::Operand;
use crate::emulator::code::{Kind, ONES, Row, SINK, Value, ZERO};
use crate::emulator::globals::float_bits;
use crate::emulator::scalar::{Type, low_bits};

pub fn misplaced(operand: &Operand, wanted: &str) -> Refusal {
    let mut operand = operand.clone();
    operand.rename(&mut |name| name.truncate(Scoped::written(name).len()));
    match operand {
        Operand::Other { .. } | Operand::Float(_) => Refusal::Unsupported(format!(
            "the emulator does not know the operand `{operand}`"
        )),
        _ => Refusal::Invalid(format!("expected {wanted}, found `{operand}`")),
    }
}

impl Decoder<'_, '_> {
    pub(super) fn source(&mut self, operand: &Operand, ty: Type) -> Decoded<Value> {
        let bits = match operand {
            Operand::Name(name) if self.register_bits(name).is_some() => {
                return self.register(name, ty);
            }
            Operand::Name(name) => match (self.special(name), self.symbol(name)?) {
                (Some(row), _) => return Ok([row, ZERO]),
                (_, Some((_, address))) => address,
                _ => return self.register(name, ty),
            },
            Operand::Offset(name, offset) => match self.symbol(name)? {
                Some((_, address)) => address.wrapping_add_signed(*offset),
                None => {
                    let sum = [self.temporary(), self.temporary()];
                    let terms = [self.register(name, ty)?, self.wide_literal(*offset as u64)];
                    self.chain(Kind::Add, ty, sum, terms, [ZERO, SINK]);
                    return Ok([sum[0], if ty.bits == 64 { sum[1] } else { ZERO }]);
                }
            },
            Operand::Not(name) => {
                let predicate = self.register(name, Type::PREDICATE)?[0];
                return Ok([self.compute(Kind::Xor, [predicate, ONES]), ZERO]);
            }
            Operand::Integer(bits) if ty == Type::PREDICATE => {
                return Ok([if *bits == 0 { ZERO } else { ONES }, ZERO]);
            }
            Operand::Integer(bits) => *bits,
            Operand::Float(text) => {
                float_bits(text, ty.bits).ok_or_else(|| misplaced(operand, "a value"))?
            }
            _ => return Err(misplaced(operand, "a register or a literal")),
        };
        Ok(self.wide_literal(bits & low_bits(ty.bits)))
    }

    /// A 32-bit source.
    pub(super) fn word(&mut self, operand: &Operand) -> Decoded<Row> {
        Ok(self.source(operand, Type::U32)?[0])
    }

    pub(super) fn predicate(&mut self, operand: &Operand) -> Decoded<Row> {
        Ok(self.source(operand, Type::PREDICATE)?[0])
    }

    pub(super) fn destination(&mut self, operand: &Operand, ty: Type) -> Decoded<Value> {
        match operand.as_name() {
            Some(name) => self.named_destination(name, ty),
            None => Err(misplaced(operand, "a register")),
        }
    }

    fn named_destination(&mut self, name: &str, ty: Type) -> Decoded<Value> {
        if name == "_" {
            return Ok([SINK; 2]);
        }
        let [low, high] = self.register(name, ty)?;
        Ok([low, if ty.bits == 64 { high } else { SINK }])
    }

    /// `d` or `d|p`, where `p` is a predicate.
    pub(super) fn destination_pair(&mut self, operand: &Operand, ty: Type) -> Decoded<[Row; 2]> {
        Ok(match operand {
            Operand::Pair(first, second) => [
                self.named_destination(first, ty)?[0],
                self.named_destination(second, Type::PREDICATE)?[0],
            ],
            _ => [self.destination(operand, ty)?[0], SINK],
        })
    }

    /// The type of an operand's register, which for `ld`, `st` and `cvt` may be wider than `ty`.
    pub(super) fn container(&self, operand: &Operand, ty: Type) -> Type {
        let bits = operand.as_name().and_then(|name| self.register_bits(name));
        Type {
            bits: bits.unwrap_or(0).max(ty.bits),
            ..ty
        }
    }

    /// The `count` operands of `{a, b}`, of a vector register, or of a lone scalar.
    pub(super) fn elements(&self, operand: &Operand, count: usize) -> Decoded<Vec<Operand>> {
        match operand {
            Operand::Vector(items) if items.len() == count => Ok(items.clone()),
            Operand::Name(name)
                if count > 1
                    && self
                        .scoped
                        .variable(name)
                        .is_some_and(|variable| variable.vector == Some(count as u32)) =>
            {
                let component = |axis| Operand::Name(format!("{name}.{axis}"));
                Ok(["x", "y", "z", "w"]
                    .iter()
                    .take(count)
                    .map(component)
                    .collect())
            }
            _ if count == 1 => Ok(vec![operand.clone()]),
            _ => Err(misplaced(operand, &format!("a vector of {count}"))),
        }
    }

    pub(super) fn copy(&mut self, ty: Type, to: Value, from: Value) {
        for word in words(ty).filter(|&word| to[word] != from[word]) {
            self.push(Kind::Move, [to[word]], [from[word]]);
        }
    }

    /// Clears what an operation on whole words left above a 16-bit result.
    pub(super) fn trim(&mut self, ty: Type, row: Row) {
        if matches!(ty.bits, 8 | 16) && row != SINK {
            let mask = self.literal(low_bits(ty.bits) as u32);
            self.push(Kind::And, [row], [row, mask]);
        }
    }

    /// The low bits of `value`, read as `ty`, extended to `bits`.
    pub(super) fn extend(&mut self, value: Value, ty: Type, bits: u32) -> Value {
        let mut low = value[0];
        if ty.bits < 32 {
            let spare = self.literal(32 - ty.bits);
            let (top, extended) = (
                self.compute(Kind::ShiftLeft, [low, ZERO, spare]),
                self.temporary(),
            );
            let kind = if ty.is_signed {
                Kind::ShiftSigned
            } else {
                Kind::ShiftRight
            };
            self.push(kind, [SINK, extended], [ZERO, top, spare]);
            self.trim(Type::unsigned(bits), extended);
            low = extended;
        }
        let high = match ty.bits {
            64 => value[1],
            _ if ty.is_signed && bits == 64 => {
                let sign = self.literal(1 << 31);
                self.compute(Kind::Less, [low, ZERO, ZERO, sign])
            }
            _ => ZERO,
        };
        [low, high]
    }
}
