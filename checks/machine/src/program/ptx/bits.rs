//! Logic, shifts, counts and fields of bits.

use carry_chain_ptx::ast::Operand;
use carry_chain_sass::exact::{Effect, Formula, Relation, tables};

use super::arithmetic::OPERATORS;
use super::operands::{Reader, Type};

/// `operation` on the low words of `values`, and on their high words if they have 64 bits.
pub fn word_by_word<const N: usize>(
    values: [Formula; N],
    bits: u8,
    operation: impl Fn([Formula; N]) -> Formula,
) -> Formula {
    if bits < 64 {
        return operation(values);
    }
    let high = operation(values.clone().map(Formula::high));
    high.above(operation(values.map(|value| value.low(32))))
}

fn constant(operand: &Operand) -> Option<u8> {
    match operand {
        Operand::Integer(value) => (*value).try_into().ok(),
        _ => None,
    }
}

impl Reader<'_> {
    /// `not`, `and`, `or`, `xor` and `lop3`.
    pub fn logic(&mut self) -> Option<Vec<Effect>> {
        let bits = self.ty()?.bits;
        let (destination, sources) = self.instruction.operands.split_first()?;
        let value = match (self.instruction.opcode.as_str(), sources) {
            ("not", [a]) => self.bits(a, bits)?.complement(bits),
            ("lop3", [a, b, c, table]) if bits == 32 => {
                let inputs = [self.bits(a, 32)?, self.bits(b, 32)?, self.bits(c, 32)?];
                Formula::Bitwise(constant(table)?, Box::new(inputs))
            }
            (opcode, [a, b]) => {
                let table = OPERATORS.iter().find(|row| row.0 == opcode)?.1;
                let inputs = [self.bits(a, bits)?, self.bits(b, bits)?];
                word_by_word(inputs, bits, |[a, b]| a.bitwise(table, b))
            }
            _ => return None,
        };
        self.write(destination, value)
    }

    /// `shl`, `shr` and `shf`.
    pub fn shift(&mut self) -> Option<Vec<Effect>> {
        let ty = self.ty()?;
        let (destination, sources) = self.instruction.operands.split_first()?;
        let count = self.bits(sources.last()?, 32)?;
        let value = match (self.instruction.opcode.as_str(), sources) {
            ("shl", [a, _]) => self
                .bits(a, ty.bits)?
                .shifted_left(count.as_count(ty.bits, false)),
            ("shr", [a, _]) => self
                .value(a, ty)?
                .shifted_right(count.as_count(ty.bits, false)),
            ("shf", [low, high, _]) if ty == Type::WORD => {
                let pair = self.bits(high, 32)?.above(self.bits(low, 32)?);
                let count = count.as_count(32, self.choose(&[("wrap", true), ("clamp", false)])?);
                match self.choose(&[("l", true), ("r", false)])? {
                    true => pair.shifted_left(count).high(),
                    false => pair.shifted_right(count),
                }
            }
            _ => return None,
        };
        self.write(destination, value)
    }

    /// `clz`, `popc`, `brev`, `bfind` and `cnot`, of one word.
    pub fn count(&mut self) -> Option<Vec<Effect>> {
        let ty = self.ty().filter(|ty| ty.bits == 32)?;
        let [destination, a] = self.operands()?;
        let word = self.bits(a, 32)?;
        let value = match self.instruction.opcode.as_str() {
            "clz" => {
                let length = Formula::BitLength(Box::new(word));
                Formula::sum([Formula::Number(32), length.negated(32)])
            }
            "popc" => Formula::CountOnes(Box::new(word)),
            "brev" => Formula::Reversed(Box::new(word)),
            "bfind" => word.leading_bit(ty.is_signed, self.take("shiftamt")),
            _ => word.compare(Relation::Equal, Formula::ZERO),
        };
        self.write(destination, value)
    }

    /// `prmt`; and `bfe` and `bfi`, with a constant field that is inside the value.
    pub fn rearrange(&mut self) -> Option<Vec<Effect>> {
        let ty = self.ty()?;
        let (destination, sources) = self.instruction.operands.split_first()?;
        let field = |position, length| {
            let (position, length) = (constant(position)?, constant(length)?);
            (length > 0 && position.checked_add(length)? <= ty.bits).then_some((position, length))
        };
        let value = match (self.instruction.opcode.as_str(), sources) {
            ("prmt", [low, high, selector]) => {
                let pair = self.bits(high, 32)?.above(self.bits(low, 32)?);
                Formula::Permute(Box::new([pair, self.bits(selector, 32)?]))
            }
            ("bfe", [a, position, length]) => {
                let (position, length) = field(position, length)?;
                let shifted = self
                    .bits(a, ty.bits)?
                    .shifted_right(Formula::Number(position.into()));
                shifted.low(length).signed_if(ty.is_signed, length)
            }
            ("bfi", [new, old, position, length]) => {
                let (position, length) = field(position, length)?;
                let placed = self
                    .bits(new, ty.bits)?
                    .low(length)
                    .times(Formula::Number(1 << position));
                let others = Formula::Number(!(((1 << length) - 1) << position)).low(ty.bits);
                let inputs = [self.bits(old, ty.bits)?, others];
                let kept = word_by_word(inputs, ty.bits, |[a, b]| a.bitwise(tables::AND, b));
                Formula::sum([kept, placed])
            }
            _ => return None,
        };
        self.write(destination, value)
    }
}
