//! Loads, stores and atomics.

use super::operands::misplaced;
use super::{Decoded, Decoder, Form, Refusal, words};
use crate::ast::Operand;
use crate::emulator::address::Space;
use crate::emulator::code::{Access, Kind, SINK, Scalar, Value, ZERO};
use crate::emulator::scalar::{self, Type};

pub const SPACES: [(&str, Space); 5] = [
    ("global", Space::Global),
    ("local", Space::Local),
    ("shared", Space::Shared),
    ("shared::cta", Space::Shared),
    ("const", Space::Constant),
];

/// Cache hints change no value, and every access here already acquires or releases.
fn is_hint(modifier: &str) -> bool {
    const HINTS: [&str; 18] = [
        "nc", "ca", "cg", "cs", "lu", "cv", "wb", "wt", "volatile", "weak", "relaxed", "acquire",
        "release", "acq_rel", "cta", "cluster", "gpu", "sys",
    ];
    HINTS.contains(&modifier) || modifier.starts_with("L1::") || modifier.starts_with("L2::")
}

/// What the modifiers of any access say.
struct Shape {
    space: Option<Space>,
    is_parameter: bool,
    count: usize,
    ty: Type,
    /// 1 if a cache policy follows the operands.
    policies: usize,
}

impl Shape {
    fn take(form: &mut Form) -> Decoded<Self> {
        let policies = usize::from(form.take("L2::cache_hint"));
        form.ignore(is_hint);
        let is_parameter = form
            .one_of(&["param", "param::entry", "param::func"])
            .is_some();
        let (space, count, ty) = (form.look_up(&SPACES), form.vector(), form.data()?);
        if ty == Type::PREDICATE {
            return Err(Refusal::Unknown);
        }
        Ok(Self {
            space,
            is_parameter,
            count,
            ty,
            policies,
        })
    }
}

impl Decoder<'_, '_> {
    /// The base address, and an access that has no rows yet.
    fn access(&mut self, shape: &Shape, address: &Operand) -> Decoded<(Value, Access)> {
        let Operand::Address { base, offset } = address else {
            return Err(misplaced(address, "an address in brackets"));
        };
        let parameters = if self.function.is_entry {
            Space::Constant
        } else {
            Space::Local
        };
        let mut space = shape.space.or(shape.is_parameter.then_some(parameters));
        let base = match base {
            None => [ZERO; 2],
            Some(name) => match self.symbol(name)? {
                Some((own, _)) if shape.space.is_some_and(|space| space != own) => {
                    return Err(misplaced(
                        address,
                        "a variable of the instruction's state space",
                    ));
                }
                Some((own, address)) => {
                    space = Some(own);
                    self.wide_literal(address)
                }
                None => self.register(
                    name,
                    Type::unsigned(self.register_bits(name).unwrap_or(0).max(32)),
                )?,
            },
        };
        let part_size = (shape.ty.bits as usize / 8).min(4);
        Ok((
            base,
            Access {
                space,
                offset: *offset,
                rows: Vec::new(),
                part_size,
                update: None,
            },
        ))
    }

    /// The access to a row of 16 bytes, in shared memory unless `space` is generic.
    pub(super) fn matrix_row(
        &mut self,
        space: Option<Space>,
        address: &Operand,
    ) -> Decoded<(Value, Access)> {
        let shape = Shape {
            space,
            is_parameter: false,
            count: 4,
            ty: Type::U32,
            policies: 0,
        };
        let (base, mut access) = self.access(&shape, address)?;
        access.rows = vec![SINK; shape.count];
        Ok((base, access))
    }

    fn push_access(&mut self, kind: fn(u32) -> Kind, base: Value, access: Access) {
        let index = self.builder.code.accesses.len() as u32;
        self.builder.code.accesses.push(access);
        self.push(kind(index), [], base);
    }

    pub(super) fn load(&mut self, form: &mut Form) -> Decoded {
        let shape @ Shape { ty, .. } = Shape::take(form)?;
        let operands = form.counted(2 + shape.policies)?;
        let (base, mut access) = self.access(&shape, &operands[1])?;
        let mut wider = Vec::new();
        for element in self.elements(&operands[0], shape.count)? {
            let register = self.container(&element, ty);
            let d = self.destination(&element, register)?;
            access.rows.extend(&d[words(ty)]);
            if register != ty && (ty.is_signed || register.bits == 64) {
                wider.push((d, register));
            }
        }
        self.push_access(Kind::Load, base, access);
        for (d, register) in wider {
            let value = self.extend(d, ty, register.bits);
            self.copy(register, d, value);
        }
        Ok(())
    }

    pub(super) fn store(&mut self, form: &mut Form) -> Decoded {
        let shape @ Shape { ty, .. } = Shape::take(form)?;
        let operands = form.counted(2 + shape.policies)?;
        let (base, mut access) = self.access(&shape, &operands[0])?;
        for element in self.elements(&operands[1], shape.count)? {
            let value = self.source(&element, self.container(&element, ty))?;
            access.rows.extend(&value[words(ty)]);
        }
        self.push_access(Kind::Store, base, access);
        Ok(())
    }

    pub(super) fn atomic(&mut self, form: &mut Form) -> Decoded {
        let (results, values) = (
            usize::from(form.opcode == "atom"),
            1 + usize::from(form.instruction.has("cas")),
        );
        let compute = form.look_up(&scalar::ATOMICS).ok_or(Refusal::Unknown)?;
        let shape @ Shape { ty, .. } = Shape::take(form)?;
        if shape.count > 1 || form.instruction.has("f32") || form.instruction.has("f64") {
            return Err(Refusal::Unknown);
        }
        let (d, operands) = form
            .counted(results + 1 + values + shape.policies)?
            .split_at(results);
        let d = d
            .first()
            .map_or(Ok([SINK; 2]), |d| self.destination(d, ty))?;
        let (base, mut access) = self.access(&shape, &operands[0])?;
        let mut sources = [[ZERO; 2]; 4];
        for index in 1..=values {
            sources[index] = self.source(&operands[index], ty)?;
        }
        access.rows.extend(&d[words(ty)]);
        access.update = Some(Scalar {
            compute,
            ty,
            sources,
            result_bits: ty.bits,
        });
        self.push_access(Kind::Atomic, base, access);
        Ok(())
    }

    /// Instructions that change no value.
    pub(super) fn hint(&mut self, form: &mut Form) -> Decoded {
        form.ignore(|_| true);
        if matches!(form.opcode, "membar" | "fence") {
            let has = |modifier| form.instruction.has(modifier);
            let is_proxy = has("proxy") && has("async") && !has("global");
            self.push(
                if is_proxy {
                    Kind::ProxyFence
                } else {
                    Kind::Fence
                },
                [],
                [],
            );
        }
        Ok(())
    }
}
