//! Comparisons and selections.

use super::bits::LOGIC;
use super::{Decoded, Decoder, Form, Refusal, words};
use crate::emulator::code::{Kind, ONES, Row, SINK, Value, ZERO};
use crate::emulator::scalar::Type;

const RELATIONS: [&str; 10] = ["eq", "ne", "lt", "le", "gt", "ge", "lo", "ls", "hi", "hs"];

impl Decoder<'_, '_> {
    fn relation(&mut self, relation: &str, ty: Type, d: Row, mut a: Value, mut b: Value) {
        let is_inverted = matches!(relation, "ne" | "le" | "ls" | "ge" | "hs");
        let invert = if is_inverted { ONES } else { ZERO };
        if matches!(relation, "gt" | "hi" | "le" | "ls") {
            (a, b) = (b, a);
        }
        let is_signed = ty.is_signed && matches!(relation, "lt" | "le" | "gt" | "ge");
        let sign = self.literal(u32::from(is_signed) << ((ty.bits - 1) % 32));
        let kind = if matches!(relation, "eq" | "ne") {
            Kind::Equal
        } else {
            Kind::Less
        };
        if ty.bits < 64 {
            return self.push(kind, [d], [a[0], b[0], invert, sign]);
        }
        let low = self.compute(kind, [a[0], b[0], invert]);
        let high = self.compute(kind, [a[1], b[1], invert, sign]);
        let is_tied = self.compute(Kind::Equal, [a[1], b[1]]);
        self.push(Kind::Select, [d], [low, high, is_tied]);
    }

    pub(super) fn set(&mut self, form: &mut Form) -> Decoded {
        let relation = form.one_of(&RELATIONS).ok_or(Refusal::Unknown)?;
        let combine = form.look_up(&LOGIC);
        let result = if form.opcode == "set" {
            form.integer(&[32])?
        } else {
            Type::PREDICATE
        };
        let ty = form.number()?;
        let operands = form.counted(3 + usize::from(combine.is_some()))?;
        let [d, opposite] = self.destination_pair(&operands[0], result)?;
        let (a, b) = (
            self.source(&operands[1], ty)?,
            self.source(&operands[2], ty)?,
        );
        if combine.is_none() && opposite == SINK {
            self.relation(relation, ty, d, a, b);
            return Ok(());
        }
        let holds = self.temporary();
        self.relation(relation, ty, holds, a, b);
        let fails = self.compute(Kind::Xor, [holds, ONES]);
        let other = operands
            .get(3)
            .map_or(Ok(ZERO), |operand| self.predicate(operand))?;
        // Either destination may be that very predicate.
        let other = self.compute(Kind::Move, [other]);
        self.push(combine.unwrap_or(Kind::Or), [d], [holds, other]);
        self.push(combine.unwrap_or(Kind::Or), [opposite], [fails, other]);
        Ok(())
    }

    pub(super) fn extreme(&mut self, form: &mut Form) -> Decoded {
        let ty = form.number()?;
        let [d, a, b] = form.operands()?;
        let d = self.destination(d, ty)?;
        let (a, b, keeps_a) = (self.source(a, ty)?, self.source(b, ty)?, self.temporary());
        let relation = if form.opcode == "min" { "lt" } else { "gt" };
        self.relation(relation, ty, keeps_a, a, b);
        words(ty).for_each(|word| self.push(Kind::Select, [d[word]], [a[word], b[word], keeps_a]));
        Ok(())
    }

    pub(super) fn select(&mut self, form: &mut Form) -> Decoded {
        let ty = form.data()?;
        let by_sign = (form.opcode == "slct")
            .then(|| form.integer(&[32]))
            .transpose()?;
        let [d, a, b, c] = form.operands()?;
        let (d, a, b) = (
            self.destination(d, ty)?,
            self.source(a, ty)?,
            self.source(b, ty)?,
        );
        let condition = match by_sign {
            None => self.predicate(c)?,
            Some(signed) => {
                let (condition, c) = (self.temporary(), self.source(c, signed)?);
                self.relation("ge", signed, condition, c, [ZERO; 2]);
                condition
            }
        };
        words(ty)
            .for_each(|word| self.push(Kind::Select, [d[word]], [a[word], b[word], condition]));
        Ok(())
    }
}
