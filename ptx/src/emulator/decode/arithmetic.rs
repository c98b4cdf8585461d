//! Sums and products, and the carry flag.
//!
//! The flag is the adder's carry-out. A subtraction adds the complement, so after one a flag of 1
//! means that there was no borrow, and mixing the two families gives what the hardware gives.

use super::{Decoded, Decoder, Form, Refusal, words};
use crate::ast::Operand;
use crate::emulator::Fault;
use crate::emulator::code::{FLAG, Kind, Row, SINK, Value, ZERO};
use crate::emulator::scalar::{self, Type};

impl Decoder<'_, '_> {
    /// Adds or subtracts a word at a time, from one carry row to another.
    pub(super) fn chain(
        &mut self,
        kind: Kind,
        ty: Type,
        d: Value,
        [a, b]: [Value; 2],
        [mut carry, last]: [Row; 2],
    ) {
        for word in words(ty) {
            let next = if word + 1 == words(ty).end {
                last
            } else {
                self.temporary()
            };
            self.push(kind, [d[word], next], [a[word], b[word], carry]);
            carry = next;
        }
        self.trim(ty, d[0]);
    }

    pub(super) fn add(&mut self, form: &mut Form) -> Decoded {
        let (is_sum, reads_flag) = (form.opcode.starts_with("add"), form.opcode.ends_with('c'));
        let sets_flag = form.take("cc");
        let uses_flag = reads_flag || sets_flag;
        let saturates = !uses_flag && form.take("sat");
        let ty = if uses_flag {
            form.integer(&[32, 64])?
        } else {
            form.number()?
        };
        let operands @ [d, a, b] = form.operands()?;
        let (d, mut a, b) = (
            self.destination(d, ty)?,
            self.source(a, ty)?,
            self.source(b, ty)?,
        );
        if saturates {
            let compute = if is_sum {
                scalar::SATURATED_SUM
            } else {
                scalar::SATURATED_DIFFERENCE
            };
            self.scalar(compute, ty, (d, ty.bits), &[a, b]);
            return Ok(());
        }
        let mut carry = if reads_flag {
            FLAG
        } else {
            self.literal(u32::from(!is_sum))
        };
        let has_literal = operands
            .iter()
            .any(|operand| matches!(operand, Operand::Integer(_)));
        match self.builder.fault.filter(|_| is_sum) {
            Some(Fault::DroppedCarry) => carry = ZERO,
            Some(Fault::DroppedCarryWithConstants) if has_literal => carry = ZERO,
            Some(Fault::BrokenAdder) => {
                let mask = self.literal(!(1 << 30));
                a[0] = self.compute(Kind::And, [a[0], mask]);
            }
            _ => {}
        }
        let kind = if is_sum { Kind::Add } else { Kind::Subtract };
        self.chain(
            kind,
            ty,
            d,
            [a, b],
            [carry, if sets_flag { FLAG } else { SINK }],
        );
        Ok(())
    }

    /// Marks the last two operations if they are the halves of one product.
    fn pair_halves(&mut self) {
        if let [.., low, high] = &mut self.builder.code.ops[..]
            && (low.kind, high.kind) == (Kind::MadLow, Kind::MadHigh)
            && low.sources[..2] == high.sources[..2]
            && (low.results[1], high.sources[3]) == (FLAG, FLAG)
            && !high.sources.contains(&low.results[0])
        {
            low.kind = Kind::MadPair;
        }
    }

    pub(super) fn negate(&mut self, form: &mut Form) -> Decoded {
        let ty = form.number()?;
        let [d, a] = form.operands()?;
        let (d, a, one) = (
            self.destination(d, ty)?,
            self.source(a, ty)?,
            self.literal(1),
        );
        self.chain(Kind::Subtract, ty, d, [[ZERO; 2], a], [one, SINK]);
        Ok(())
    }

    pub(super) fn dot_product(&mut self, form: &mut Form) -> Decoded {
        let (bits, start) = match form.opcode {
            "dp4a" => (8, Some(0)),
            _ => (16, form.look_up(&[("lo", 0), ("hi", 16)])),
        };
        let start = self.wide_literal(start.ok_or(Refusal::Unknown)?);
        let (first, second) = (form.integer(&[32])?, form.integer(&[32])?);
        self.needs(form, 61)?;
        let [d, a, b, c] = form.operands()?;
        let d = self.destination(d, first)?;
        let [a, b, c] = [self.word(a)?, self.word(b)?, self.word(c)?].map(|row| [row, ZERO]);
        let compute = match second.is_signed {
            true => scalar::dot_product::<true>,
            false => scalar::dot_product::<false>,
        };
        self.scalar(compute, Type { bits, ..first }, (d, 32), &[a, b, c, start]);
        Ok(())
    }

    pub(super) fn multiply(&mut self, form: &mut Form) -> Decoded {
        let (adds, is_24) = (form.opcode.starts_with("mad"), form.opcode.ends_with("24"));
        let half = form.one_of(&["lo", "hi", "wide"]).ok_or(Refusal::Unknown)?;
        let carry_in = if form.opcode == "madc" { FLAG } else { ZERO };
        let carry_out = if adds && !is_24 && form.take("cc") {
            FLAG
        } else {
            SINK
        };
        let uses_flag = carry_in == FLAG || carry_out == FLAG;
        let ty = form.integer(match half {
            "wide" if uses_flag || is_24 => &[],
            "wide" => &[16, 32],
            _ if is_24 => &[32],
            _ if uses_flag => &[32, 64],
            _ => &[16, 32, 64],
        })?;
        let result = Type {
            bits: ty.bits << u32::from(half == "wide"),
            ..ty
        };
        let operands = form.counted(3 + usize::from(adds))?;
        let d = self.destination(&operands[0], result)?;
        let (a, b) = (
            self.source(&operands[1], ty)?,
            self.source(&operands[2], ty)?,
        );
        let c = if adds {
            self.source(&operands[3], result)?
        } else {
            [ZERO; 2]
        };

        if ty.bits == 32 && !is_24 && (half == "lo" || half == "hi" && !ty.is_signed) {
            let kind = if half == "lo" {
                Kind::MadLow
            } else {
                Kind::MadHigh
            };
            self.push(kind, [d[0], carry_out], [a[0], b[0], c[0], carry_in]);
            self.pair_halves();
            return Ok(());
        }
        let product = [self.temporary(), self.temporary()];
        let whole = if ty.is_signed {
            Kind::MultiplySigned
        } else {
            Kind::Multiply
        };
        match (ty.bits, half) {
            _ if is_24 => {
                let shift = self.wide_literal(if half == "hi" { 16 } else { 0 });
                self.scalar(scalar::PRODUCT_24, ty, (product, 32), &[a, b, shift]);
            }
            (32, "hi") => self.push(whole, [SINK, product[0]], [a[0], b[0]]),
            (32, _) => self.push(whole, product, [a[0], b[0]]),
            (64, "lo") => {
                self.push(Kind::Multiply, product, [a[0], b[0]]);
                self.push(Kind::MadLow, [product[1]], [a[0], b[1], product[1]]);
                self.push(Kind::MadLow, [product[1]], [a[1], b[0], product[1]]);
            }
            (_, "hi") => self.scalar(scalar::HIGH_PRODUCT, ty, (product, result.bits), &[a, b]),
            _ => self.scalar(scalar::PRODUCT, ty, (product, result.bits), &[a, b]),
        }
        self.chain(Kind::Add, result, d, [product, c], [carry_in, carry_out]);
        Ok(())
    }
}
