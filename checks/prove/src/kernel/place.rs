//! Indices and addresses: polynomials in the launch's own variables, which never meet the data.

use super::{Step, Thread, Type, Value, modifiers, not_covered};
use crate::algebra::{Dyadic, Modulus, Poly, Var};
use carry_chain_ptx::ast::{Instruction, Operand};

/// No launch along x has more threads than 2^this.
pub const MAX_THREAD_BITS: u32 = 41;
/// An index that wraps before 2^this threads is a fault, not a limit.
const MIN_THREAD_BITS: u32 = 24;

const THREAD: u32 = 0;
const BLOCK_SIZE: u32 = 1;
const BLOCK: u32 = 2;
const COUNT: u32 = 3;
const FIRST_POINTER: u32 = 4;

fn variable(index: u32) -> Poly {
    Var {
        index,
        is_bit: false,
    }
    .into()
}

/// The special registers of a launch along x.
pub fn special(name: &str) -> Option<Poly> {
    match name {
        "%tid.x" => Some(variable(THREAD)),
        "%ntid.x" => Some(variable(BLOCK_SIZE)),
        "%ctaid.x" => Some(variable(BLOCK)),
        _ => None,
    }
}

/// The row that is this thread's.
pub fn row() -> Poly {
    variable(BLOCK) * variable(BLOCK_SIZE) + variable(THREAD)
}

pub fn count() -> Poly {
    variable(COUNT)
}

pub fn pointer(parameter: usize) -> Poly {
    variable(FIRST_POINTER + parameter as u32)
}

impl Thread<'_> {
    pub(super) fn compute_place(&mut self, instruction: &Instruction) -> Step<()> {
        let (modifiers, types) = modifiers(instruction);
        let (destination, sources) = instruction
            .operands
            .split_first()
            .ok_or_else(|| not_covered(instruction))?;
        let (bits, value) = match (
            instruction.opcode.as_str(),
            &modifiers[..],
            &types[..],
            sources,
        ) {
            ("mov", [], &[Type { bits, .. }], [x])
            | (
                "cvta",
                ["to", "global"],
                &[
                    Type {
                        bits: bits @ 64, ..
                    },
                ],
                [x],
            ) => (bits, self.place(x, bits)?),
            ("add", [], &[Type { bits, .. }], [x, y]) => {
                (bits, self.place(x, bits)? + self.place(y, bits)?)
            }
            ("sub", [], &[Type { bits, .. }], [x, y]) => {
                (bits, self.place(x, bits)? - self.place(y, bits)?)
            }
            ("shl", [], &[Type { bits, .. }], [x, Operand::Integer(count @ 0..64)]) => {
                (bits, self.place(x, bits)?.shifted(*count as i64))
            }
            ("mul", ["lo"], &[Type { bits, .. }], [x, y]) => {
                (bits, self.place(x, bits)? * self.place(y, bits)?)
            }
            ("mad", ["lo"], &[Type { bits, .. }], [x, y, z]) => (
                bits,
                self.place(x, bits)? * self.place(y, bits)? + self.place(z, bits)?,
            ),
            ("mul", ["wide"], &[ty], [x, y]) => {
                (2 * ty.bits, self.exact(x, ty)? * self.exact(y, ty)?)
            }
            ("mad", ["wide"], &[ty], [x, y, z]) => (
                2 * ty.bits,
                self.exact(x, ty)? * self.exact(y, ty)? + self.place(z, 2 * ty.bits)?,
            ),
            ("cvt", [], &[to, from], [x]) if to.bits <= from.bits => {
                (to.bits, self.place(x, from.bits)?)
            }
            ("cvt", [], &[to, from], [x]) => (to.bits, self.exact(x, from)?),
            ("setp", [relation], &[ty], [x, y]) => {
                let sides = [self.exact(x, ty)?, self.exact(y, ty)?];
                let is_past = match (*relation, sides == [row(), count()], sides == [count(), row()]) {
                    ("ge" | "hs", true, _) | ("le" | "ls", _, true) => true,
                    ("lt" | "lo", true, _) | ("gt" | "hi", _, true) => false,
                    _ => return Err("this is not the test `ctaid.x * ntid.x + tid.x < count`, and only one number per thread is covered".to_owned()),
                };
                return self.write(destination, 1, Value::IsPast(is_past));
            }
            _ => {
                return Err(format!(
                    "{} on an index or an address",
                    not_covered(instruction)
                ));
            }
        };
        if bits < 32 || value.degree() > 2 {
            return Err(not_covered(instruction));
        }
        self.write(
            destination,
            bits,
            Value::Place(value.reduced(&Modulus::Power(bits))),
        )
    }

    /// An index, an address or a constant, modulo 2^bits.
    pub(super) fn place(&self, operand: &Operand, bits: i64) -> Step<Poly> {
        match self.value(operand, bits)? {
            Value::Place(place) => Ok(place),
            Value::Data(data) if data.as_constant().is_some() => Ok(data),
            _ => Err("an address that depends on the operands is not covered".to_owned()),
        }
    }

    /// An index that has not wrapped. Lowers the limit on threads until that is so.
    fn exact(&mut self, operand: &Operand, ty: Type) -> Step<Poly> {
        let index = self.place(operand, ty.bits)?;
        let greatest = |thread_bits: u32| {
            let threads = Dyadic::power(thread_bits.into());
            let term = |(monomial, factor): (&Vec<Var>, &Dyadic)| {
                let most = match monomial.iter().map(|var| var.index).collect::<Vec<_>>()[..] {
                    _ if factor.is_negative() => return None,
                    [] => 1.into(),
                    [THREAD | BLOCK_SIZE] => 1024.into(),
                    [BLOCK] => threads.clone().min(Dyadic::ones(31)),
                    [BLOCK, BLOCK_SIZE] | [COUNT] => threads.clone(),
                    _ => return None,
                };
                Some(most * factor)
            };
            index
                .terms()
                .map(term)
                .try_fold(Dyadic::default(), |sum, term| Some(sum + term?))
        };
        let fits = |bits: &u32| {
            greatest(*bits).is_some_and(|most| most.bits() <= ty.bits - i64::from(ty.is_signed))
        };
        self.thread_bits = (MIN_THREAD_BITS..=self.thread_bits)
            .rfind(fits)
            .ok_or("this index may have wrapped")?;
        Ok(index)
    }
}
