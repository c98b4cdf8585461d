//! Loads and stores. A thread may read its row of an operand, and write only its row of a result
//! and its own variables.

use super::registers::Slot;
use super::{Frame, Step, Thread, Type, Value, modifiers, not_covered, place};
use crate::algebra::{Modulus, Poly};
use crate::interface::Interface;
use crate::passing::Passing;
use carry_chain_ptx::ast::{Instruction, Operand};
use num_bigint::BigUint;

/// Modifiers that say only how an access is cached.
const CACHING: [&str; 10] = [
    "nc", "ca", "cg", "cs", "lu", "cv", "wb", "wt", "volatile", "weak",
];

fn cell(region: usize, offset: usize, size: usize) -> Slot {
    Slot::Cell {
        region,
        offset,
        size,
    }
}

impl<'a> Thread<'a> {
    pub(super) fn access(&mut self, instruction: &Instruction) -> Step<()> {
        let (mut modifiers, types) = modifiers(instruction);
        let is_hint = |modifier: &str| {
            CACHING.contains(&modifier)
                || modifier.starts_with("L1::")
                || modifier.starts_with("L2::")
        };
        modifiers.retain(|modifier| !is_hint(modifier));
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
        let (space, vector) = match modifiers.split_first() {
            Some((&space, rest)) if ["global", "const", "local", "param"].contains(&space) => {
                (space, rest)
            }
            _ => ("", &modifiers[..]),
        };
        let ty = match (vector, &types[..], items.len()) {
            ([], &[ty], 1) | (["v2"], &[ty], 2) | (["v4"], &[ty], 4) if ty.bits >= 8 => ty,
            _ => return Err(not_covered(instruction)),
        };
        let base = match self.region(base)? {
            Some(region) => self
                .regions
                .start(region, space)
                .ok_or_else(|| not_covered(instruction))?,
            None => self.place(&Operand::Name(base.clone()), 64)?,
        };
        let size = ty.bits as usize / 8;
        let (region, first) = self.locate(
            &(base + Poly::constant(offset)),
            space,
            size * items.len(),
            is_store,
        )?;
        // `.nc` and `ldu` may not see what this kernel has stored.
        if self.regions.all[region].is_writable
            && (instruction.has("nc") || instruction.opcode == "ldu")
        {
            return Err(not_covered(instruction));
        }
        for (item, offset) in items.iter().zip((first..).step_by(size)) {
            if is_store {
                let value = match self.value(item, ty.bits) {
                    Ok(place @ Value::Place(_)) => place,
                    _ => Value::Data(self.read_low(item, ty.bits)?),
                };
                self.store(region, offset, size, value);
                self.store_lines.insert(region, self.line.get());
            } else if item.as_name() != Some("_") {
                let width = self.width(item)?.max(ty.bits);
                let value = match self.load(region, offset, size) {
                    Some(Value::Data(word)) => Value::Data(self.convert(word, ty, width)),
                    Some(Value::Place(place)) if width == ty.bits => Value::Place(place),
                    Some(Value::Place(place)) => Value::Place(self.unwrapped(place, ty)?),
                    _ => {
                        return Err(format!(
                            "byte {offset} of {} may be read before it is stored; store it first, on every path",
                            self.regions.all[region].name
                        ));
                    }
                };
                self.write(item, width, value)?;
            }
        }
        Ok(())
    }

    fn store(&mut self, region: usize, offset: usize, size: usize, value: Value) {
        let near = cell(region, offset.saturating_sub(7), 0)..cell(region, offset + size, 0);
        let overlaps = |slot: &&Slot| matches!(slot, Slot::Cell { offset: at, size, .. } if at + size > offset);
        let lost = Vec::from_iter(
            self.slots
                .values
                .range(near)
                .map(|each| each.0)
                .filter(overlaps)
                .cloned(),
        );
        lost.into_iter().for_each(|slot| self.slots.set(slot, None));
        match value {
            Value::Data(data) if size == 8 => {
                let (high, low) = self.facts.divide(&data, 32);
                self.slots
                    .set(cell(region, offset, 4), Some(Value::Data(low)));
                self.slots
                    .set(cell(region, offset + 4, 4), Some(Value::Data(high)));
            }
            value => self.slots.set(cell(region, offset, size), Some(value)),
        }
    }

    /// `size` bytes at a multiple of that size: one cell, a part of one, or several.
    fn load(&mut self, region: usize, offset: usize, size: usize) -> Option<Value> {
        if let Some(bytes) = &self.regions.all[region].initial {
            let given = Vec::from_iter(bytes.iter().skip(offset).take(size).copied());
            return Some(Value::Data(Poly::constant(BigUint::from_bytes_le(&given))));
        }
        for whole in [1, 2, 4, 8].into_iter().filter(|&whole| whole >= size) {
            let (skipped, bits) = (offset % whole, 8 * size as i64);
            match self
                .slots
                .get(&cell(region, offset - skipped, whole))
                .cloned()
            {
                Some(value) if whole == size => return Some(value),
                Some(Value::Data(data)) => {
                    return Some(Value::Data(self.field(&data, 8 * skipped as i64, bits)));
                }
                Some(Value::Place(place)) if skipped == 0 => {
                    return Some(Value::Place(place.reduced(&Modulus::Power(bits))));
                }
                _ => {}
            }
        }
        let half = Some(size / 2).filter(|&half| half > 0)?;
        match (
            self.load(region, offset, half)?,
            self.load(region, offset + half, half)?,
        ) {
            (Value::Data(low), Value::Data(high)) => {
                Some(Value::Data(low + high.shifted(8 * half as i64)))
            }
            _ => None,
        }
    }

    /// Copies an argument or a result from one frame to another.
    pub(super) fn pass(
        &mut self,
        from: (Frame<'a>, &Operand),
        to: (Frame<'a>, &Operand),
    ) -> Step<()> {
        let unlike = "this call's arguments are not of the callee's kinds; pass each in a `.param` of its size";
        let mut regions = [None; 2];
        for (region, (frame, operand)) in regions.iter_mut().zip([from, to]) {
            self.frame = frame;
            *region = self.region(operand.as_name().unwrap_or_default())?;
        }
        match regions {
            [None, None] => {
                let bits = self.width(to.1)?;
                self.frame = from.0;
                let value = self.value(from.1, bits)?;
                self.frame = to.0;
                self.write(to.1, bits, value)
            }
            [Some(source), Some(target)] => {
                let [first, second] = [source, target].map(|region| &self.regions.all[region]);
                if first.size != second.size || first.space != "param" || second.space != "param" {
                    return Err(unlike.to_owned());
                }
                let cells = |thread: &Self, region: usize| {
                    let all = thread
                        .slots
                        .values
                        .range(cell(region, 0, 0)..cell(region + 1, 0, 0));
                    Vec::from_iter(all.map(|(slot, value)| (slot.clone(), value.clone())))
                };
                cells(self, target)
                    .into_iter()
                    .for_each(|(slot, _)| self.slots.set(slot, None));
                for (slot, value) in cells(self, source) {
                    if let Slot::Cell { offset, size, .. } = slot {
                        self.slots.set(cell(target, offset, size), Some(value));
                    }
                }
                Ok(())
            }
            _ => Err(unlike.to_owned()),
        }
    }

    /// Empties the registers and variables of a frame that has ended. None is before `first_region`.
    pub(super) fn forget(&mut self, frame: usize, first_region: usize) {
        let [start, end] = [frame, frame + 1].map(|frame| Slot::Register(frame, String::new()));
        let is_own = |slot: &&Slot| match slot {
            Slot::Cell { region, .. } => self.regions.all[*region].frame == Some(frame),
            _ => true,
        };
        let values = &self.slots.values;
        let held = values
            .range(start..end)
            .chain(values.range(cell(first_region, 0, 0)..));
        for slot in Vec::from_iter(held.map(|each| each.0).filter(is_own).cloned()) {
            self.slots.set(slot, None);
        }
    }

    /// Fills the parameters, and the operands that they point to.
    pub(super) fn take_arguments(
        &mut self,
        interface: &Interface,
        operands: &[Vec<Poly>],
    ) -> Step<()> {
        let function = self.frame.code.function;
        for (index, parameter) in function.parameters.iter().enumerate() {
            let region = self
                .region(&parameter.name)?
                .ok_or("parameters in registers are not covered; use `.param`")?;
            self.regions.all[region].is_writable = false;
            let operand = index.checked_sub(interface.results.len());
            let Some(column) = operand.and_then(|operand| interface.operands.get(operand)) else {
                if operand > Some(interface.operands.len()) {
                    return Err("scratch memory is not covered".into());
                }
                let place = if operand.is_some() {
                    place::count()
                } else {
                    place::pointer(index, false)
                };
                self.store(region, 0, 8, Value::Place(place));
                continue;
            };
            let (home, size) = match column.passing == Passing::Value {
                // A `bool` is passed as a whole word.
                true => (region, self.regions.all[region].size.min(4)),
                false => {
                    self.store(region, 0, 8, Value::Place(place::pointer(index, false)));
                    (index, column.cell_bytes())
                }
            };
            for (word, offset) in operands[index - interface.results.len()]
                .iter()
                .zip((0..).step_by(size))
            {
                self.store(home, offset, size, Value::Data(word.clone()));
            }
        }
        Ok(())
    }

    /// Each result's cells, with the last line that stored one.
    pub(super) fn results(&mut self, interface: &Interface) -> Step<Vec<(Vec<Poly>, u32)>> {
        let mut results = Vec::new();
        for (region, column) in interface.results.iter().enumerate() {
            let size = column.cell_bytes();
            let word = |index: usize| match self.load(region, index * size, size) {
                Some(Value::Data(word)) => Ok(word),
                _ => Err(format!(
                    "limb {index} of {} is never stored, on some path; store every limb",
                    column.name
                )),
            };
            let words = (0..column.bytes / size).map(word).collect::<Step<_>>()?;
            results.push((
                words,
                self.store_lines.get(&region).copied().unwrap_or_default(),
            ));
        }
        Ok(results)
    }

    /// `word`, of the type `from`, in `bits` bits.
    pub(super) fn convert(&mut self, word: Poly, from: Type, bits: i64) -> Poly {
        if bits == from.bits {
            return word;
        }
        let value = if bits > from.bits {
            self.interpret(word, from)
        } else {
            word
        };
        self.facts.divide(&value, bits).1
    }
}
