//! Indices and addresses: polynomials in the launch's own variables, which never meet the data.

use super::{Step, Thread, Type, Value, modifiers, not_covered};
use crate::algebra::{Dyadic, Modulus, Monomial, Poly, Var};
use carry_chain_ptx::ast::{Instruction, Operand};

/// No launch along x has more threads than 2^this.
pub const MAX_THREAD_BITS: u32 = 41;
/// An index that wraps before 2^this threads is a fault, not a limit.
const MIN_THREAD_BITS: u32 = 24;

pub const NOT_THE_TEST: &str = "this is not the test `row < count`; start the row at \
    `ctaid.x * ntid.x + tid.x` and move it only by `nctaid.x * ntid.x`, or prove the arithmetic with `--function`";

const THREAD: u32 = 0;
const BLOCK_SIZE: u32 = 1;
const BLOCK: u32 = 2;
const GRID_SIZE: u32 = 3;
/// A number of strides that is known to stay below the count.
const PASSES: u32 = 4;
const COUNT: u32 = 5;
const FIRST_POINTER: u32 = 6;

fn variable(index: u32) -> Var {
    Var {
        index,
        is_bit: false,
    }
}

/// The special registers of a launch along x.
pub fn special(name: &str) -> Option<Poly> {
    let index = match name {
        "%tid.x" => THREAD,
        "%ntid.x" => BLOCK_SIZE,
        "%ctaid.x" => BLOCK,
        "%nctaid.x" => GRID_SIZE,
        _ => return None,
    };
    Some(variable(index).into())
}

fn times_block_size(index: u32) -> Poly {
    Poly::from(variable(index)) * Poly::from(variable(BLOCK_SIZE))
}

pub fn first_row() -> Poly {
    times_block_size(BLOCK) + Poly::from(variable(THREAD))
}

/// How many threads there are.
pub fn stride() -> Poly {
    times_block_size(GRID_SIZE)
}

pub fn passes() -> Poly {
    variable(PASSES).into()
}

pub fn one_pass_later(place: &Poly) -> Poly {
    place.substitute(variable(PASSES), &(passes() + Poly::constant(1)))
}

pub fn count() -> Poly {
    variable(COUNT).into()
}

/// The address of a region in its own space, or the generic one if that is another.
pub fn pointer(region: usize, is_generic: bool) -> Poly {
    variable(FIRST_POINTER + 2 * region as u32 + u32::from(is_generic)).into()
}

/// The region that `address` can be in.
pub fn region_of(address: &Poly) -> Option<usize> {
    Some(address.vars().last()?.index.checked_sub(FIRST_POINTER)? as usize / 2)
}

impl Thread<'_> {
    pub(super) fn compute_place(&mut self, instruction: &Instruction) -> Step<()> {
        let (modifiers, types) = modifiers(instruction);
        let refused = || {
            format!(
                "this use of `{}` on an index or an address is not covered; build them from sums and \
                 products, and put `#pragma unroll 1` before a grid-stride loop",
                instruction.mnemonic()
            )
        };
        let (destination, sources) = instruction.operands.split_first().ok_or_else(refused)?;
        let (bits, value) = match (
            instruction.opcode.as_str(),
            &modifiers[..],
            &types[..],
            sources,
        ) {
            ("mov", [], &[Type { bits, .. }], [x]) => (bits, self.address(x, bits)?),
            ("cvta", ["to", space], [Type { bits: 64, .. }], [x]) => {
                (64, self.respace(x, "", space)?.ok_or_else(refused)?)
            }
            ("cvta", [space], [Type { bits: 64, .. }], [x]) => {
                (64, self.respace(x, space, "")?.ok_or_else(refused)?)
            }
            ("add", [], &[Type { bits, .. }], [x, y]) => {
                (bits, self.place(x, bits)? + self.place(y, bits)?)
            }
            ("sub", [], &[Type { bits, .. }], [x, y]) => {
                (bits, self.place(x, bits)? - self.place(y, bits)?)
            }
            ("or", [], &[Type { bits, .. }], [x, y]) => {
                let (x, y) = (self.place(x, bits)?, self.place(y, bits)?);
                (bits, self.with_low_bits(&x, &y).ok_or_else(refused)?)
            }
            ("and", [], [Type { bits: 64, .. }], [x, Operand::Integer(0xffff_ffff)]) => {
                let low = self.place(x, 64)?.reduced(&Modulus::Power(32));
                (
                    64,
                    self.unwrapped(
                        low,
                        Type {
                            bits: 32,
                            is_signed: false,
                        },
                    )?,
                )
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
            ("cvt", [], &[to, from], [x]) => {
                let low = self
                    .place(x, self.width(x)?.max(from.bits))?
                    .reduced(&Modulus::Power(from.bits));
                (
                    to.bits,
                    if to.bits <= from.bits {
                        low
                    } else {
                        self.unwrapped(low, from)?
                    },
                )
            }
            ("setp", [relation], &[ty], [x, y]) => {
                let test = self.compare_places(relation, x, y, ty)?;
                return self.write(destination, 1, test);
            }
            _ => return Err(refused()),
        };
        if bits < 32 || value.degree() > 3 {
            return Err(not_covered(instruction));
        }
        let value = value.reduced(&Modulus::Power(bits));
        let value = match value.as_constant() {
            Some(constant) => Value::Data(Poly::constant(constant.divide(bits).1)),
            None => Value::Place(value),
        };
        self.write(destination, bits, value)
    }

    /// An index, an address or a constant, modulo 2^bits.
    pub(super) fn place(&self, operand: &Operand, bits: i64) -> Step<Poly> {
        match self.value(operand, bits)? {
            Value::Place(place) => Ok(place),
            Value::Data(data) if data.as_constant().is_some() => Ok(data),
            _ => Err(
                "an address that depends on the operands is not covered; read every entry and \
                      select one"
                    .to_owned(),
            ),
        }
    }

    /// As [`Self::place`], where a variable stands for its address in its own space.
    fn address(&mut self, operand: &Operand, bits: i64) -> Step<Poly> {
        let (name, offset) = match operand {
            Operand::Offset(name, offset) => (name.as_str(), *offset),
            other => (other.as_name().unwrap_or_default(), 0),
        };
        match self.region(name)? {
            None => self.place(operand, bits),
            Some(region) if bits == 64 && self.regions.all[region].space != "param" => {
                Ok(pointer(region, false) + Poly::constant(offset))
            }
            Some(_) => Err(
                "the address of a parameter, or one of 32 bits, is not covered; pass a pointer"
                    .to_owned(),
            ),
        }
    }

    /// An address in the space `from`, as one in the space `to`.
    fn respace(&mut self, operand: &Operand, from: &str, to: &str) -> Step<Option<Poly>> {
        let address = self.address(operand, 64)?;
        Ok(region_of(&address).and_then(|region| {
            let offset = &address - self.regions.start(region, from)?;
            let moved = &offset + self.regions.start(region, to)?;
            region_of(&offset).is_none().then_some(moved)
        }))
    }

    /// `place | constant`, if the bits of `place` that the constant can reach are known.
    fn with_low_bits(&self, place: &Poly, constant: &Poly) -> Option<Poly> {
        let (constant, own) = (constant.as_constant()?, place.coefficient(&[]));
        let alignment = |var: &Var| {
            let region =
                region_of(&Poly::from(*var)).filter(|&region| !self.regions.is_column(region));
            region.map_or(0, |region| {
                i64::from(self.regions.all[region].align.max(1).trailing_zeros())
            })
        };
        let is_above = |(monomial, factor): (&Monomial, &Dyadic)| {
            monomial.is_empty()
                || factor.is_multiple_of_power(
                    constant.bits() - monomial.iter().map(alignment).sum::<i64>(),
                )
        };
        let gained = constant.integer() & !own.integer();
        place
            .terms()
            .all(is_above)
            .then(|| place + Poly::constant(gained))
    }

    fn compare_places(
        &mut self,
        relation: &str,
        x: &Operand,
        y: &Operand,
        ty: Type,
    ) -> Step<Value> {
        // A loop over an array may end when its pointer arrives.
        let gap =
            (self.place(x, ty.bits)? - self.place(y, ty.bits)?).reduced(&Modulus::Power(ty.bits));
        if let ("eq" | "ne", Some(gap)) = (relation, gap.as_constant()) {
            return Ok(Value::Data(Poly::constant(u32::from(
                gap.is_zero() == (relation == "eq"),
            ))));
        }
        let (x, y) = (self.exact(x, ty)?, self.exact(y, ty)?);
        match relation {
            "ge" | "hs" if y == count() => Ok(Value::IsPast(true, x)),
            "le" | "ls" if x == count() => Ok(Value::IsPast(true, y)),
            "lt" | "lo" if y == count() => Ok(Value::IsPast(false, x)),
            "gt" | "hi" if x == count() => Ok(Value::IsPast(false, y)),
            _ => Err(NOT_THE_TEST.to_owned()),
        }
    }

    fn exact(&mut self, operand: &Operand, ty: Type) -> Step<Poly> {
        self.unwrapped(self.place(operand, ty.bits)?, ty)
    }

    /// `index`, which has not wrapped in `ty`. Lowers the limit on threads until that is so.
    pub(super) fn unwrapped(&mut self, index: Poly, ty: Type) -> Step<Poly> {
        let greatest = |thread_bits: u32| {
            let threads = Dyadic::power(thread_bits.into());
            let term = |(monomial, factor): (&Monomial, &Dyadic)| {
                let most = match monomial.iter().map(|var| var.index).collect::<Vec<_>>()[..] {
                    _ if factor.is_negative() => return None,
                    [] => 1.into(),
                    [THREAD | BLOCK_SIZE] => 1024.into(),
                    [BLOCK | GRID_SIZE] => threads.clone().min(Dyadic::ones(31)),
                    [BLOCK | GRID_SIZE, BLOCK_SIZE] | [PASSES, GRID_SIZE, BLOCK_SIZE] | [COUNT] => {
                        threads.clone()
                    }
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
            .ok_or("this index may have wrapped; compute it in 64 bits")?;
        Ok(index)
    }
}
