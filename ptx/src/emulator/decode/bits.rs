//! Logic, shifts, and the instructions that run a lane at a time.

use super::{Decoded, Decoder, Form, Refusal, words};
use crate::ast::Operand;
use crate::emulator::code::{Kind, ONES, SINK, ZERO};
use crate::emulator::scalar::{self, Compute, Type};

pub const LOGIC: [(&str, Kind); 3] = [("and", Kind::And), ("or", Kind::Or), ("xor", Kind::Xor)];

/// Each with its widths, and a letter an operand: `t` has the instruction's type, `w` is a word.
const RARE: [(&str, Compute, &[u32], &str); 12] = [
    ("div", scalar::QUOTIENT, &[16, 32, 64], "ttt"),
    ("rem", scalar::REMAINDER, &[16, 32, 64], "ttt"),
    ("abs", scalar::ABSOLUTE, &[16, 32, 64], "tt"),
    ("sad", scalar::DISTANCE_PLUS, &[16, 32, 64], "tttt"),
    ("clz", scalar::LEADING_ZEROS, &[32, 64], "wt"),
    ("popc", scalar::COUNT_ONES, &[32, 64], "wt"),
    ("brev", scalar::REVERSE, &[32, 64], "tt"),
    ("bfind", scalar::FIND_BIT, &[32, 64], "wt"),
    ("bfe", scalar::EXTRACT, &[32, 64], "ttww"),
    ("bfi", scalar::INSERT, &[32, 64], "tttww"),
    ("lop3", scalar::LOOK_UP, &[32], "wwwww"),
    ("rcp", scalar::RECIPROCAL, &[], "ww"),
];

/// The four selectors of each mode of `prmt`, of which the instruction's own picks one.
const PERMUTE_MODES: [(&str, u64); 6] = [
    ("f4e", 0x6543_5432_4321_3210),
    ("b4e", 0x0123_7012_6701_5670),
    ("rc8", 0x3333_2222_1111_0000),
    ("ecl", 0x3333_3222_3211_3210),
    ("ecr", 0x3210_2210_1110_0000),
    ("rc16", 0x3232_1010_3232_1010),
];

impl Decoder<'_, '_> {
    pub(super) fn logic(&mut self, form: &mut Form) -> Decoded {
        let ty = if form.take("pred") {
            Type::PREDICATE
        } else {
            form.number()?
        };
        let binary = LOGIC.iter().find(|row| row.0 == form.opcode);
        let operands = form.counted(2 + usize::from(binary.is_some()))?;
        let (d, a) = (
            self.destination(&operands[0], ty)?,
            self.source(&operands[1], ty)?,
        );
        let (kind, a, b) = match binary {
            Some(&(_, kind)) => (kind, a, self.source(&operands[2], ty)?),
            None if form.opcode == "not" => {
                (Kind::Xor, a, self.source(&Operand::Integer(u64::MAX), ty)?)
            }
            None => {
                let either = self.compute(Kind::Or, a);
                let is_zero = self.compute(Kind::Equal, [either, ZERO]);
                (Kind::And, [is_zero, ZERO], self.wide_literal(1))
            }
        };
        words(ty).for_each(|word| self.push(kind, [d[word]], [a[word], b[word]]));
        Ok(())
    }

    pub(super) fn shift(&mut self, form: &mut Form) -> Decoded {
        let ty = form.number()?;
        let [d, a, count] = form.operands()?;
        let (d, mut a, count) = (
            self.destination(d, ty)?,
            self.source(a, ty)?,
            self.word(count)?,
        );
        let kind = match form.opcode {
            "shl" => Kind::ShiftLeft,
            _ if ty.is_signed => Kind::ShiftSigned,
            _ => Kind::ShiftRight,
        };
        if kind == Kind::ShiftSigned {
            a = self.extend(a, ty, 64);
        }
        self.push(kind, d, [a[0], a[1], count]);
        self.trim(ty, d[0]);
        Ok(())
    }

    pub(super) fn funnel_shift(&mut self, form: &mut Form) -> Decoded {
        let direction = form.one_of(&["l", "r"]).ok_or(Refusal::Unknown)?;
        let mode = form.one_of(&["clamp", "wrap"]).ok_or(Refusal::Unknown)?;
        let ty = form.integer(&[32])?;
        let [d, low, high, count] = form.operands()?;
        let (d, low, high) = (
            self.destination(d, ty)?[0],
            self.word(low)?,
            self.word(high)?,
        );
        let count = match (count, mode) {
            (Operand::Integer(count @ 0..32), _) => self.literal(*count as u32),
            (_, "wrap") => {
                let sources = [self.word(count)?, self.literal(31)];
                self.compute(Kind::And, sources)
            }
            _ => {
                let (count, most) = (self.word(count)?, self.literal(32));
                let is_over = self.compute(Kind::Less, [count, most, ONES]);
                self.compute(Kind::Select, [most, count, is_over])
            }
        };
        match direction {
            "l" => self.push(Kind::ShiftLeft, [SINK, d], [low, high, count]),
            _ => self.push(Kind::ShiftRight, [d], [low, high, count]),
        }
        Ok(())
    }

    pub(super) fn permute(&mut self, form: &mut Form) -> Decoded {
        let (mode, ty) = (form.look_up(&PERMUTE_MODES), form.integer(&[32])?);
        let [d, a, b, c] = form.operands()?;
        let (d, a, b) = (self.destination(d, ty)?, self.word(a)?, self.word(b)?);
        let mut selector = self.word(c)?;
        if let Some(selectors) = mode {
            let [low, high] = self.wide_literal(selectors);
            let [three, width] = [3, 16].map(|word| self.literal(word));
            let choice = self.compute(Kind::And, [selector, three]);
            let shift = self.compute(Kind::MadLow, [choice, width]);
            selector = self.compute(Kind::ShiftRight, [low, high, shift]);
        }
        self.push(Kind::Permute, d, [a, b, selector]);
        Ok(())
    }

    pub(super) fn rare(&mut self, form: &mut Form) -> Decoded {
        let known = RARE.iter().find(|row| row.0 == form.opcode);
        let &(_, compute, widths, letters) = known.ok_or(Refusal::Unknown)?;
        let mode = (form.opcode == "bfind" && form.take("shiftamt")).then_some(1);
        let is_float = form.opcode == "rcp" && form.take("approx") && form.take("f32");
        let ty = if is_float {
            Type::U32
        } else {
            form.integer(widths)?
        };
        let types: Vec<_> = letters
            .chars()
            .map(|letter| if letter == 't' { ty } else { Type::U32 })
            .collect();
        let operands = form.counted(types.len())?;
        let d = self.destination(&operands[0], types[0])?;
        let sources = operands.iter().zip(&types).skip(1);
        let sources = sources.map(|(operand, &ty)| self.source(operand, ty));
        let mut sources = sources.collect::<Decoded<Vec<_>>>()?;
        sources.extend(mode.map(|mode| self.wide_literal(mode)));
        self.scalar(compute, ty, (d, types[0].bits), &sources);
        Ok(())
    }
}
