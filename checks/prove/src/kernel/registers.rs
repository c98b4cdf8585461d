//! A thread's state, and the reading and writing of operands.

use super::{Step, Thread, Value, place, type_bits};
use crate::algebra::{Dyadic, Poly};
use carry_chain_ptx::Scoped;
use carry_chain_ptx::ast::{Instruction, Operand, Variable};
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

/// Something that holds a value.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Slot {
    /// Of the frame with this number.
    Register(usize, String),
    /// The adder's carry out, so after a subtraction 1 means no borrow.
    Flag,
    /// Some bytes of a region. No two cells overlap.
    Cell {
        region: usize,
        offset: usize,
        size: usize,
    },
}

/// What some slots hold, with `None` for nothing that is known.
pub type Changes = BTreeMap<Slot, Option<Value>>;

#[derive(Default)]
pub struct Slots {
    pub values: BTreeMap<Slot, Value>,
    /// For each side of a branch that is being run, what it has overwritten.
    overwritten: Vec<Changes>,
    /// Registers that only one side of the last branch set, and that nothing has written since.
    pub one_sided: BTreeMap<Slot, OneSided>,
}

/// What a register holds for the threads that have each bit of `path` set.
pub struct OneSided {
    pub path: Rc<[Poly]>,
    pub value: Poly,
}

impl Slots {
    pub fn get(&self, slot: &Slot) -> Option<&Value> {
        self.values.get(slot)
    }

    pub fn set(&mut self, slot: Slot, value: Option<Value>) {
        if let Some(overwritten) = self.overwritten.last_mut() {
            overwritten
                .entry(slot.clone())
                .or_insert_with(|| self.values.get(&slot).cloned());
        }
        self.one_sided.remove(&slot);
        self.replace(slot, value);
    }

    pub fn set_all(&mut self, mut values: BTreeMap<Slot, Value>) {
        self.one_sided.clear();
        let slots = BTreeSet::from_iter(self.values.keys().chain(values.keys()).cloned());
        for slot in slots {
            let value = values.remove(&slot);
            if self.get(&slot) != value.as_ref() {
                self.set(slot, value);
            }
        }
    }

    /// The indices, addresses and constants among `values`.
    pub fn without_data(values: &BTreeMap<Slot, Value>) -> BTreeMap<Slot, Value> {
        let is_kept = |(_, value): &(&Slot, &Value)| match value {
            Value::Data(data) => data.as_constant().is_some(),
            Value::Place(_) => true,
            Value::IsPast(..) => false,
        };
        values
            .iter()
            .filter(is_kept)
            .map(|(slot, value)| (slot.clone(), value.clone()))
            .collect()
    }

    /// Starts changes that [`Self::undo`] takes back.
    pub fn begin(&mut self) {
        self.overwritten.push(Changes::new());
    }

    /// Takes back the changes since [`Self::begin`], and gives them.
    pub fn undo(&mut self) -> Changes {
        let overwritten = self.overwritten.pop().unwrap_or_default().into_iter();
        overwritten
            .map(|(slot, old)| (slot.clone(), self.replace(slot, old)))
            .collect()
    }

    fn replace(&mut self, slot: Slot, value: Option<Value>) -> Option<Value> {
        match value {
            Some(value) => self.values.insert(slot, value),
            None => self.values.remove(&slot),
        }
    }
}

impl Thread<'_> {
    pub(super) fn flag(&self) -> Step<Poly> {
        match self.slots.get(&Slot::Flag) {
            Some(Value::Data(flag)) => Ok(flag.clone()),
            _ => Err("the carry flag may be read before it is set; `lint` shows why".to_owned()),
        }
    }

    fn slot(&self, register: &str) -> Slot {
        Slot::Register(self.frame.number, register.to_owned())
    }

    /// Whether `name` is an index, an address or a variable in memory.
    pub(super) fn is_place(&self, name: &str) -> bool {
        match self.slots.get(&self.slot(name)) {
            Some(value) => matches!(value, Value::Place(_)),
            None => place::special(name).is_some() || self.in_memory(name).is_some(),
        }
    }

    fn register(&self, name: &str) -> Step<Value> {
        let unset = || {
            format!(
                "`{}` may be read before it is set, or holds data of another row, or an index that \
                 a branch on data chose; set it from this row alone, on every path",
                Scoped::written(name)
            )
        };
        let is_declared = self.frame.code.scoped.variable(name).is_some();
        let special = || {
            place::special(name)
                .filter(|_| !is_declared)
                .map(Value::Place)
        };
        self.slots
            .get(&self.slot(name))
            .cloned()
            .or_else(special)
            .ok_or_else(unset)
    }

    pub(super) fn predicate(&self, name: &str, negated: bool) -> Step<Value> {
        self.expect_width(&Operand::Name(name.to_owned()), 1)?;
        match self.register(name)? {
            Value::Data(bit) if negated => Ok(Value::Data(bit.complement())),
            Value::IsPast(value, row) => Ok(Value::IsPast(value != negated, row)),
            other => Ok(other),
        }
    }

    /// The bits of a register, as declared.
    pub(super) fn width(&self, operand: &Operand) -> Step<i64> {
        let name = operand.as_name().unwrap_or_default();
        let bits = match self.frame.code.scoped.variable(name) {
            Some(variable) => type_bits(&variable.ty).filter(|_| is_plain_register(name, variable)),
            None => place::special(name).map(|_| 32),
        };
        bits.ok_or_else(|| {
            format!(
                "`{}` is not covered; use scalar integer registers, and launch along x",
                Scoped::written(&operand.to_string())
            )
        })
    }

    fn expect_width(&self, operand: &Operand, bits: i64) -> Step<()> {
        match self.width(operand)? {
            width if width == bits => Ok(()),
            width => Err(format!(
                "`{}` has {width} bits where {bits} are needed; convert it with `cvt`",
                Scoped::written(&operand.to_string())
            )),
        }
    }

    pub(super) fn value(&self, operand: &Operand, bits: i64) -> Step<Value> {
        match operand {
            // As a predicate, nvcc writes true as -1.
            Operand::Integer(literal) if bits > 1 || matches!(*literal, 0 | 1 | u64::MAX) => Ok(
                Value::Data(Poly::constant(Dyadic::from(*literal).divide(bits).1)),
            ),
            Operand::Not(name) if bits == 1 => self.predicate(name, true),
            _ => {
                self.expect_width(operand, bits)?;
                self.register(operand.as_name().unwrap_or_default())
            }
        }
    }

    pub(super) fn read(&self, operand: &Operand, bits: i64) -> Step<Poly> {
        match self.value(operand, bits)? {
            Value::Data(data) => Ok(self.facts.as_known_mask(&data)),
            _ => Err(
                "an index, an address or a test of the count is used as data; keep them apart \
                      from the arithmetic, or prove that alone with `--function`"
                    .to_owned(),
            ),
        }
    }

    /// The low `bits` of a register that may be wider, as `st` and `cvt` allow.
    pub(super) fn read_low(&mut self, operand: &Operand, bits: i64) -> Step<Poly> {
        let word = self.read(operand, self.width(operand).unwrap_or(bits).max(bits))?;
        Ok(self.facts.divide(&word, bits).1)
    }

    /// An operand that must not depend on the data. `what` names it.
    pub(super) fn constant(&self, operand: &Operand, what: &str) -> Step<i64> {
        as_small(&self.read(operand, 32)?, what)
    }

    pub(super) fn write(&mut self, operand: &Operand, bits: i64, value: Value) -> Step<()> {
        let name = match operand.as_name() {
            Some("_") => return Ok(()),
            Some(name) if self.frame.code.scoped.variable(name).is_some() => name,
            _ => {
                return Err(format!(
                    "the destination `{operand}` is not covered; use one register"
                ));
            }
        };
        self.expect_width(operand, bits)?;
        self.assign(self.slot(name), Some(value));
        Ok(())
    }

    pub(super) fn announce_use(&mut self, instruction: &Instruction) {
        let is_factor = ["mul", "mad", "madc"].contains(&instruction.opcode.as_str());
        if ["mov", "cvt", "st"].contains(&instruction.opcode.as_str()) {
            return;
        }
        for (operand, index) in instruction.operands.iter().skip(1).zip(0..) {
            let slot = operand.as_name().map(|name| self.slot(name));
            if let Some(Value::Data(data)) = slot.and_then(|slot| self.slots.get(&slot)) {
                self.landmarks
                    .before_use(self.facts, data, is_factor && index < 2);
            }
        }
    }

    /// Fills `slot` with what has just been computed.
    pub(super) fn assign(&mut self, slot: Slot, value: Option<Value>) {
        let value = value.map(|value| match value {
            Value::Data(data) => Value::Data(self.landmarks.notice(self.facts, data)),
            other => other,
        });
        self.slots.set(slot, value);
    }
}

/// A word that must not depend on the data. `what` names it.
pub fn as_small(word: &Poly, what: &str) -> Step<i64> {
    let value = word
        .as_constant()
        .and_then(|value| value.integer().try_into().ok());
    value.ok_or_else(|| {
        format!("{what} that depends on the operands is not covered; make it a constant")
    })
}

/// Whether `name` is a whole scalar register, in the only spelling that it has.
fn is_plain_register(name: &str, variable: &Variable) -> bool {
    let suffix = Scoped::written(name)
        .strip_prefix(&variable.name)
        .unwrap_or(".");
    let is_canonical = suffix.is_empty()
        || suffix
            .parse::<u32>()
            .is_ok_and(|number| number.to_string() == suffix);
    is_canonical
        && !name.contains('.')
        && variable.space == "reg"
        && variable.vector.is_none()
        && variable.dimensions.is_empty()
}
