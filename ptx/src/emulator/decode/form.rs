//! An instruction's modifiers. Each is taken as it is understood, and one left over makes the
//! instruction unknown, so that none is ever ignored.

use super::{Decoded, Refusal};
use crate::ast::{Instruction, Operand};
use crate::emulator::scalar::Type;

pub struct Form<'a> {
    pub opcode: &'a str,
    pub instruction: &'a Instruction,
    modifiers: Vec<&'a str>,
}

impl<'a> Form<'a> {
    pub fn new(instruction: &'a Instruction) -> Self {
        let modifiers = instruction.modifiers.iter().map(String::as_str).collect();
        Self {
            opcode: &instruction.opcode,
            instruction,
            modifiers,
        }
    }

    pub fn is_understood(&self) -> bool {
        self.modifiers.is_empty()
    }

    /// Takes the first modifier that `meaning` knows.
    pub fn take_with<T>(&mut self, meaning: impl Fn(&'a str) -> Option<T>) -> Option<T> {
        let mut modifiers = self.modifiers.iter().enumerate();
        let (index, value) = modifiers.find_map(|(index, text)| Some((index, meaning(text)?)))?;
        self.modifiers.remove(index);
        Some(value)
    }

    pub fn take(&mut self, modifier: &str) -> bool {
        self.one_of(&[modifier]).is_some()
    }

    pub fn one_of(&mut self, choices: &[&str]) -> Option<&'a str> {
        self.take_with(|text| choices.contains(&text).then_some(text))
    }

    pub fn look_up<T: Copy>(&mut self, table: &[(&str, T)]) -> Option<T> {
        self.take_with(|text| table.iter().find(|row| row.0 == text).map(|row| row.1))
    }

    /// Takes every modifier that changes nothing here.
    pub fn ignore(&mut self, is_harmless: impl Fn(&str) -> bool) {
        self.modifiers.retain(|text| !is_harmless(text));
    }

    /// An integer type of one of these widths.
    pub fn integer(&mut self, widths: &[u32]) -> Decoded<Type> {
        let ty = self
            .take_with(Type::parse)
            .filter(|ty| widths.contains(&ty.bits));
        ty.ok_or(Refusal::Unknown)
    }

    /// A type that arithmetic can have.
    pub fn number(&mut self) -> Decoded<Type> {
        self.integer(&[16, 32, 64])
    }

    /// The type of something that is only copied, and so may be a float.
    pub fn data(&mut self) -> Decoded<Type> {
        self.take_with(data_type).ok_or(Refusal::Unknown)
    }

    /// The count of `.v2`, `.v4` or `.v8`, or else 1.
    pub fn vector(&mut self) -> usize {
        self.look_up(&[("v2", 2), ("v4", 4), ("v8", 8)])
            .unwrap_or(1)
    }

    pub fn operands<const N: usize>(&self) -> Decoded<&'a [Operand; N]> {
        self.counted(N)?.try_into().map_err(|_| Refusal::Unknown)
    }

    pub fn counted(&self, count: usize) -> Decoded<&'a [Operand]> {
        let operands = &self.instruction.operands;
        if operands.len() == count {
            return Ok(operands);
        }
        let (mnemonic, given) = (self.instruction.mnemonic(), operands.len());
        Err(Refusal::Invalid(format!(
            "`{mnemonic}` takes {count} operands, not {given}"
        )))
    }
}

pub fn data_type(name: &str) -> Option<Type> {
    match name {
        "pred" => Some(Type::PREDICATE),
        "f32" => Some(Type::U32),
        "f64" => Some(Type::U64),
        _ => Type::parse(name),
    }
}
