//! The operands and modifiers of one instruction. `None` always means that it is not covered.

use carry_chain_ptx::ast::{Instruction, Operand};
use carry_chain_ptx::{Module, Scoped};
use carry_chain_sass::exact::{Effect, File, Formula, Place};

use super::Storage;

/// The carry flag, which is the adder's carry out: after a subtraction, 1 means no borrow.
pub const FLAG: Place = Place {
    file: File::Predicate,
    index: 0,
};

/// A predicate has one bit.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Type {
    pub bits: u8,
    pub is_signed: bool,
}

impl Type {
    pub const WORD: Self = Self::unsigned(32);
    pub const TRUTH: Self = Self::unsigned(1);

    pub const fn unsigned(bits: u8) -> Self {
        let is_signed = false;
        Self { bits, is_signed }
    }

    fn parse(name: &str) -> Option<Self> {
        if name == "pred" {
            return Some(Self::TRUTH);
        }
        let bits = name.strip_prefix(['b', 'u', 's'])?.parse().ok()?;
        let is_signed = name.starts_with('s');
        matches!(bits, 8 | 16 | 32 | 64).then_some(Self { bits, is_signed })
    }
}

pub struct Reader<'a> {
    pub module: &'a Module,
    pub function: usize,
    pub scoped: &'a Scoped,
    pub storage: &'a mut Storage,
    pub instruction: &'a Instruction,
    /// Those that nothing has accounted for yet.
    pub modifiers: Vec<&'a str>,
}

impl<'a> Reader<'a> {
    /// What it does, unless it jumps.
    pub fn effects(mut self) -> Option<Vec<Effect>> {
        let effects = match self.instruction.opcode.as_str() {
            "add" | "addc" | "sub" | "subc" | "mul" | "mad" | "madc" => self.sum(),
            "neg" | "abs" | "min" | "max" => self.sign_or_order(),
            "setp" | "set" => self.compare(),
            "selp" | "slct" => self.select(),
            "not" | "and" | "or" | "xor" | "lop3" => self.logic(),
            "shl" | "shr" | "shf" => self.shift(),
            "clz" | "popc" | "brev" | "bfind" | "cnot" => self.count(),
            "prmt" | "bfe" | "bfi" => self.rearrange(),
            "mov" => self.copy(),
            "cvt" => self.convert(),
            "cvta" => self.convert_address(),
            "ld" | "st" => self.access(),
            _ => None,
        };
        effects.filter(|_| self.modifiers.is_empty())
    }

    /// Whether it has `modifier`, which is now accounted for.
    pub fn take(&mut self, modifier: &str) -> bool {
        self.choose(&[(modifier, ())]).is_some()
    }

    /// The value beside the first of these modifiers that it has.
    pub fn choose<T: Copy>(&mut self, choices: &[(&str, T)]) -> Option<T> {
        let position = |name| self.modifiers.iter().position(|own| *own == name);
        let found = |&(name, value)| Some((position(name)?, value));
        let (position, value) = choices.iter().find_map(found)?;
        self.modifiers.remove(position);
        Some(value)
    }

    /// The last type that is not yet accounted for.
    pub fn ty(&mut self) -> Option<Type> {
        Type::parse(self.modifiers.pop()?)
    }

    pub fn operands<const N: usize>(&self) -> Option<&'a [Operand; N]> {
        self.instruction.operands[..].try_into().ok()
    }

    pub fn guard(&mut self) -> Option<Formula> {
        let Some(guard) = &self.instruction.guard else {
            return Some(Formula::Truth(true));
        };
        let truth = self.read(&guard.predicate, 1)?;
        Some(if guard.negated {
            truth.complement(1)
        } else {
            truth
        })
    }

    /// The words of a register, and its width.
    pub fn register(&mut self, name: &str) -> Option<(Vec<Place>, u8)> {
        let variable = self.scoped.variable(name)?;
        (variable.space == "reg" && variable.vector.is_none()).then_some(())?;
        let bits = Type::parse(&variable.ty)?.bits;
        let registers = &mut self.storage.registers;
        let fresh = 2 * registers.len() as u32 + 2;
        let first = *registers
            .entry((self.function, name.to_owned()))
            .or_insert(fresh);
        let file = if bits == 1 {
            File::Predicate
        } else {
            File::General
        };
        let indices = first..first + u32::from(bits.div_ceil(32));
        Some((indices.map(|index| Place { file, index }).collect(), bits))
    }

    /// The address of a variable, in its own space.
    pub fn variable(&mut self, name: &str) -> Option<u64> {
        if let Some(variable) = self.scoped.variable(name) {
            return self.storage.address(Some(self.function), name, variable);
        }
        let variable = self
            .module
            .variables
            .iter()
            .find(|each| each.name == name)?;
        self.storage.address(None, name, variable)
    }

    /// The low `bits` bits of a register, a special register or a variable's address.
    pub fn read(&mut self, name: &str, bits: u8) -> Option<Formula> {
        let (value, width) = match self.register(name) {
            Some((words, width)) => (
                Formula::of_words(words.into_iter().map(Formula::Read)),
                width,
            ),
            None => match self.variable(name) {
                Some(address) => (Formula::Number(address.into()), 64),
                None if self.scoped.variable(name).is_none() => (Formula::Special(name.into()), 32),
                None => return None,
            },
        };
        Some(if width > bits { value.low(bits) } else { value })
    }

    /// The bits of a source, without a sign.
    pub fn bits(&mut self, operand: &Operand, bits: u8) -> Option<Formula> {
        match operand {
            Operand::Integer(value) if bits == 1 => Some(Formula::Truth(*value != 0)),
            Operand::Integer(value) => Some(Formula::Number((*value).into()).low(bits)),
            Operand::Name(name) => self.read(name, bits),
            Operand::Not(name) if bits == 1 => Some(self.read(name, 1)?.complement(1)),
            Operand::Offset(name, offset) => {
                let address = self.variable(name)?.wrapping_add_signed(*offset);
                Some(Formula::Number(address.into()).low(bits))
            }
            _ => None,
        }
    }

    /// The number that a source of this type stands for.
    pub fn value(&mut self, operand: &Operand, ty: Type) -> Option<Formula> {
        Some(
            self.bits(operand, ty.bits)?
                .signed_if(ty.is_signed, ty.bits),
        )
    }

    /// Writes `value` to a register, modulo its width.
    pub fn write_to(&mut self, name: &str, value: Formula) -> Option<Effect> {
        if name == "_" {
            return Some(Effect::assign([], value));
        }
        let (words, bits) = self.register(name)?;
        let value = if (2..32).contains(&bits) {
            value.low(bits)
        } else {
            value
        };
        Some(Effect::assign(words.into_iter().map(Some), value))
    }

    /// The effects of an instruction that only writes `value` to `destination`.
    pub fn write(&mut self, destination: &Operand, value: Formula) -> Option<Vec<Effect>> {
        Some(vec![self.write_to(destination.as_name()?, value)?])
    }
}
