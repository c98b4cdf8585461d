//! Moves, packing, and conversions of widths and addresses.

use super::memory::SPACES;
use super::{Decoded, Decoder, Form, Refusal};
use crate::ast::Operand;
use crate::emulator::address::Space;
use crate::emulator::code::{Kind, SINK, ZERO};
use crate::emulator::scalar::{self, Type};

/// The type of each of `count` equal parts.
fn part(whole: Type, count: usize) -> Decoded<Type> {
    match (whole.bits, count) {
        (16, 2) | (32 | 64, 2 | 4) => Ok(Type::unsigned(whole.bits / count as u32)),
        (bits, _) => Err(Refusal::Invalid(format!(
            "{bits} bits cannot be cut into {count} parts"
        ))),
    }
}

impl Decoder<'_, '_> {
    pub(super) fn mov(&mut self, form: &mut Form) -> Decoded {
        let (count, ty) = (form.vector(), form.data()?);
        match form.operands()? {
            [d, a] if count > 1 => {
                let mut copies = Vec::new();
                for source in self.elements(a, count)? {
                    let (copy, source) = (
                        [self.temporary(), self.temporary()],
                        self.source(&source, ty)?,
                    );
                    self.copy(ty, copy, source);
                    copies.push(copy);
                }
                for (d, copy) in self.elements(d, count)?.iter().zip(copies) {
                    let d = self.destination(d, ty)?;
                    self.copy(ty, d, copy);
                }
            }
            [d, Operand::Vector(parts)] => self.pack(ty, d, parts)?,
            [Operand::Vector(parts), a] => self.unpack(ty, parts, a)?,
            [d, a] => {
                let (d, a) = (self.destination(d, ty)?, self.source(a, ty)?);
                self.copy(ty, d, a);
            }
        }
        Ok(())
    }

    fn pack(&mut self, ty: Type, d: &Operand, parts: &[Operand]) -> Decoded {
        let (d, part, mut whole) = (self.destination(d, ty)?, part(ty, parts.len())?, [ZERO; 2]);
        for (position, operand) in (0..).step_by(part.bits as usize).zip(parts) {
            let (source, word) = (
                self.source(operand, part)?[0],
                &mut whole[position as usize / 32],
            );
            *word = match position % 32 {
                0 => source,
                shift => {
                    let shift = self.literal(shift);
                    let shifted = self.compute(Kind::ShiftLeft, [source, ZERO, shift]);
                    self.compute(Kind::Or, [*word, shifted])
                }
            };
        }
        self.copy(ty, d, whole);
        Ok(())
    }

    fn unpack(&mut self, ty: Type, parts: &[Operand], a: &Operand) -> Decoded {
        let (a, part) = (self.source(a, ty)?, part(ty, parts.len())?);
        for (position, operand) in (0..).step_by(part.bits as usize).zip(parts) {
            let (d, word) = (
                self.destination(operand, part)?[0],
                a[position as usize / 32],
            );
            match self.literal(position % 32) {
                ZERO => self.push(Kind::Move, [d], [word]),
                shift => self.push(Kind::ShiftRight, [d], [word, ZERO, shift]),
            }
            self.trim(part, d);
        }
        Ok(())
    }

    pub(super) fn convert(&mut self, form: &mut Form) -> Decoded {
        let saturates = form.take("sat");
        let (to, from) = (
            form.integer(&[8, 16, 32, 64])?,
            form.integer(&[8, 16, 32, 64])?,
        );
        let [d, a] = form.operands()?;
        let register = self.container(d, to);
        let (d, mut value) = (
            self.destination(d, register)?,
            self.source(a, self.container(a, from))?,
        );
        if saturates {
            let sources = [
                value,
                self.wide_literal(to.bits.into()),
                self.wide_literal(to.is_signed.into()),
            ];
            value = [self.temporary(), self.temporary()];
            self.scalar(scalar::SATURATED, from, (value, 64), &sources);
        } else if from.bits < to.bits {
            value = self.extend(value, from, to.bits);
        }
        let value = self.extend(value, to, register.bits);
        self.copy(register, d, value);
        Ok(())
    }

    pub(super) fn convert_address(&mut self, form: &mut Form) -> Decoded {
        let from_generic = form.take("to");
        let space = form.take("param").then_some(Space::Constant);
        let space = space
            .or_else(|| form.look_up(&SPACES))
            .ok_or(Refusal::Unknown)?;
        let ty = form.integer(&[64])?;
        let [d, a] = form.operands()?;
        let (d, a) = (self.destination(d, ty)?, self.source(a, ty)?);
        let change = if from_generic {
            space.window().wrapping_neg()
        } else {
            space.window()
        };
        let change = self.wide_literal(change);
        self.chain(Kind::Add, ty, d, [a, change], [ZERO, SINK]);
        Ok(())
    }

    pub(super) fn is_in_space(&mut self, form: &mut Form) -> Decoded {
        let space = form.look_up(&SPACES).ok_or(Refusal::Unknown)?;
        let [d, a] = form.operands()?;
        let (d, a) = (
            self.destination(d, Type::PREDICATE)?,
            self.source(a, Type::U64)?,
        );
        let sources = [a, self.wide_literal(space as u64)];
        let compute: scalar::Compute = |_, [a, space, ..]| {
            Some(if Space::of_generic(a).0 as u64 == space {
                u64::MAX
            } else {
                0
            })
        };
        self.scalar(compute, Type::U64, (d, 32), &sources);
        Ok(())
    }
}
