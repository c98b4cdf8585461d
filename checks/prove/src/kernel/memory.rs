//! Loads and stores. A thread may read only its row of an operand, and write only its row of a result.

use super::{Step, Thread, Type, Value, modifiers, not_covered, place};
use crate::algebra::{Modulus, Poly};
use crate::interface::Column;
use carry_chain_ptx::ast::{Instruction, Operand};

/// Modifiers that say only how an access is cached.
const CACHING: [&str; 9] = ["nc", "ca", "cg", "cs", "lu", "cv", "wb", "wt", "volatile"];

impl Thread<'_> {
    pub(super) fn access(&mut self, instruction: &Instruction) -> Step<()> {
        let (mut modifiers, types) = modifiers(instruction);
        modifiers.retain(|modifier| !CACHING.contains(modifier));
        let is_store = instruction.opcode == "st";
        let (data, base, offset) = match (is_store, &instruction.operands[..]) {
            (
                false,
                [
                    data,
                    Operand::Address {
                        base: Some(base),
                        offset,
                    },
                ],
            )
            | (
                true,
                [
                    Operand::Address {
                        base: Some(base),
                        offset,
                    },
                    data,
                ],
            ) => (data, base, *offset),
            _ => return Err(not_covered(instruction)),
        };
        let items = match data {
            Operand::Vector(items) => &items[..],
            single => std::slice::from_ref(single),
        };
        let ty = match (&modifiers[..], &types[..], items.len()) {
            (["param"], [Type { bits: 64, .. }], 1) if !is_store && offset == 0 => {
                return self.load_parameter(data, base);
            }
            ([] | ["global"], &[ty], 1)
            | (["v2"] | ["global", "v2"], &[ty], 2)
            | (["v4"] | ["global", "v4"], &[ty], 4) => ty,
            _ => return Err(not_covered(instruction)),
        };
        let address = self.place(&Operand::Name(base.clone()), 64)? + Poly::constant(offset);
        let (column, first) = self.locate(&address, is_store, ty.bits as usize / 8, items.len())?;
        let cells = (ty.bits as usize).div_ceil(32);
        for (item, cell) in items.iter().zip((first..).step_by(cells)) {
            if is_store {
                let (high, low) = match self.read_low(item, ty.bits)? {
                    value if cells == 2 => self.facts.divide(&value, 32),
                    value => (Poly::default(), value),
                };
                let line = self.line();
                for (slot, word) in self.stored[column][cell..cell + cells]
                    .iter_mut()
                    .zip([low, high])
                {
                    *slot = Some((word, line));
                }
            } else {
                // A `bool` is the same whether it is extended with zeros or with its sign.
                let width = self.width(item)?;
                let bits = if ty.is_signed && ty.bits > 8 {
                    ty.bits
                } else {
                    width.max(ty.bits)
                };
                self.write(
                    item,
                    bits,
                    Value::Data(Poly::pack(&self.operands[column][cell..cell + cells])),
                )?;
            }
        }
        Ok(())
    }

    /// Each result's words, with the last line that stored one.
    pub(super) fn results(&self) -> Step<Vec<(Vec<Poly>, u32)>> {
        let result = |(column, cells): (&Column, &Vec<Option<(Poly, u32)>>)| {
            if let Some(missing) = cells.iter().position(Option::is_none) {
                return Err(format!("limb {missing} of {} is never stored", column.name));
            }
            let (words, lines): (Vec<Poly>, Vec<u32>) = cells.iter().flatten().cloned().unzip();
            Ok((words, lines.into_iter().max().unwrap_or_default()))
        };
        self.interface
            .results
            .iter()
            .zip(&self.stored)
            .map(result)
            .collect()
    }

    fn load_parameter(&mut self, destination: &Operand, name: &str) -> Step<()> {
        let parameters = &self.entry.parameters;
        // A kernel has no results of its own, so its parameters are its first variables.
        let value = match self
            .code
            .variable_index(name)
            .filter(|&index| index < parameters.len() && parameters[index].name == name)
        {
            Some(index) if index + 1 == parameters.len() => place::count(),
            Some(index) => place::pointer(index),
            None => return Err(format!("`{name}` is not a parameter of the kernel")),
        };
        self.write(destination, 64, Value::Place(value))
    }

    /// The result or operand, and the cell of this thread's row of it, at which `count` items of
    /// `size` bytes start.
    fn locate(
        &self,
        address: &Poly,
        is_store: bool,
        size: usize,
        count: usize,
    ) -> Step<(usize, usize)> {
        if !self.has_row {
            return Err("memory is used before the threads past the count have left".to_owned());
        }
        let (columns, first_parameter, kind) = match is_store {
            true => (&self.interface.results, 0, "a result"),
            false => (
                &self.interface.operands,
                self.interface.results.len(),
                "an operand",
            ),
        };
        let found = columns.iter().enumerate().find_map(|(index, column)| {
            let start =
                place::pointer(first_parameter + index) + place::row().scaled(&column.bytes.into());
            let offset = (address - start)
                .reduced(&Modulus::Power(64))
                .as_constant()?;
            let offset = usize::try_from(offset.integer())
                .ok()
                .filter(|&offset| offset < column.bytes)?;
            (offset + size * count <= column.bytes).then_some((index, column, offset))
        });
        let (index, column, offset) = found.ok_or(format!(
            "this address is not shown to be in the thread's own row of {kind}"
        ))?;
        if !matches!((size, column.bytes), (1, 1) | (4 | 8, 4..)) {
            return Err(format!(
                "access to {} by {size} bytes at a time is not covered",
                column.name
            ));
        }
        // A row is aligned as far as its size allows, up to 16 bytes.
        let whole = size * count;
        if whole > 16 || offset % whole != 0 || column.bytes % whole != 0 {
            return Err(format!(
                "this access to {} is not aligned to its {whole} bytes in every row",
                column.name
            ));
        }
        Ok((index, offset / 4))
    }
}
