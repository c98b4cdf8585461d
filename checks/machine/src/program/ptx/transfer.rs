//! Moves, conversions, loads and stores, and the passing of arguments.

use carry_chain_ptx::ast::{Operand, Variable};
use carry_chain_sass::exact::{Access, Effect, Formula, Space};

use super::CONSTANTS;
use super::operands::Reader;
use crate::program::memory;

/// A `.param` is kept as a local variable is.
const SPACES: [(&str, Space); 4] = [
    ("global", Space::Global),
    ("local", Space::Local),
    ("param", Space::Local),
    ("const", CONSTANTS),
];

/// Hints for the caches, which change nothing that one thread can see.
const HINTS: [&str; 10] = [
    "nc", "ca", "cg", "cs", "lu", "cv", "wb", "wt", "volatile", "weak",
];

fn load(access: Access) -> Formula {
    Formula::Load(Box::new(access))
}

/// Stores of the words of `value`.
fn store(accesses: impl Iterator<Item = Access>, value: Formula) -> impl Iterator<Item = Effect> {
    let words = [value.clone().low(32), value.high()];
    accesses
        .zip(words)
        .map(|(access, word)| Effect::Store(access, word))
}

fn items(operand: &Operand) -> &[Operand] {
    match operand {
        Operand::Vector(items) => items,
        single => std::slice::from_ref(single),
    }
}

impl Reader<'_> {
    /// `mov`, which may also join registers or split one.
    pub fn copy(&mut self) -> Option<Vec<Effect>> {
        let bits = self.ty()?.bits;
        let [destinations, sources] = self.operands()?.each_ref().map(items);
        let width = |parts: &[Operand]| bits.checked_div(parts.len().try_into().ok()?);
        let mut terms = Vec::new();
        for (index, source) in (0..).zip(sources) {
            let width = width(sources)?;
            terms.push(
                self.bits(source, width)?
                    .times(Formula::Number(1 << (index * width))),
            );
        }
        let value = Formula::sum(terms);
        let width = width(destinations)?;
        let part = |(index, destination): (u8, &Operand)| {
            let shifted = value
                .clone()
                .shifted_right(Formula::Number((index * width).into()));
            self.write_to(destination.as_name()?, shifted.low(width))
        };
        (0..).zip(destinations).map(part).collect()
    }

    /// `cvt` between integers. A register that is wider than the type gets its sign.
    pub fn convert(&mut self) -> Option<Vec<Effect>> {
        let (from, to) = (self.ty()?, self.ty()?);
        let [destination, source] = self.operands()?;
        let value = self.value(source, from)?.low(to.bits);
        self.write(destination, value.signed_if(to.is_signed, to.bits))
    }

    /// `cvta`
    pub fn convert_address(&mut self) -> Option<Vec<Effect>> {
        self.ty().filter(|ty| ty.bits == 64)?;
        let [destination, source] = self.operands()?;
        let window = i128::from(memory::window(self.choose(&SPACES)?).0);
        let change = Formula::Number(if self.take("to") { -window } else { window });
        let address = Formula::sum([self.bits(source, 64)?, change]);
        self.write(destination, address)
    }

    /// `ld` and `st`.
    pub fn access(&mut self) -> Option<Vec<Effect>> {
        let ty = self.ty().filter(|ty| ty.bits >= 8)?;
        let is_load = self.instruction.opcode == "ld";
        let (values, Operand::Address { base, offset }) = (match self.operands()? {
            [values, address] if is_load => (items(values), address),
            [address, values] => (items(values), address),
        }) else {
            return None;
        };
        let count = self.choose(&[("v2", 2), ("v4", 4)]).unwrap_or(1);
        (values.len() == usize::from(count) && (ty.bits >= 32 || count == 1)).then_some(())?;
        self.modifiers.retain(|modifier| !HINTS.contains(modifier));

        // Without a space, a variable's name would stand for its generic address.
        let space = self.choose(&SPACES).unwrap_or(Space::Generic);
        let base = base.as_ref()?;
        (space != Space::Generic || self.register(base).is_some()).then_some(())?;
        let address = Formula::sum([self.read(base, 64)?, Formula::Number((*offset).into())]);

        let mut accesses = Access::words(space, &address, count * (ty.bits / 8));
        let mut effects = Vec::new();
        for value in values {
            let words = accesses.by_ref().take(ty.bits.div_ceil(32).into());
            if is_load {
                let loaded = Formula::of_words(words.map(load)).signed_if(ty.is_signed, ty.bits);
                effects.push(self.write_to(value.as_name()?, loaded)?);
            } else {
                effects.extend(store(words, self.bits(value, ty.bits)?));
            }
        }
        Some(effects)
    }

    /// Copies between a call's own `.param`s or registers, and the `.param`s of its callee.
    pub fn pass(
        &mut self,
        own: &[Operand],
        callee: usize,
        parameters: &[Variable],
        is_inwards: bool,
    ) -> Option<Vec<Effect>> {
        (own.len() == parameters.len()).then_some(())?;
        let word = |start: u64, offset: u64| Access {
            space: Space::Local,
            address: Formula::Number((start + offset).into()),
            bytes: 4,
            alignment: 4,
            descriptor: None,
        };
        let mut effects = Vec::new();
        for (own, parameter) in own.iter().zip(parameters) {
            let theirs = self
                .storage
                .address(Some(callee), &parameter.name, parameter)?;
            let offsets = (0..parameter.size()?).step_by(4);
            if let Some(ours) = own.as_name().and_then(|name| self.variable(name)) {
                let (from, to) = if is_inwards {
                    (ours, theirs)
                } else {
                    (theirs, ours)
                };
                let copy = |offset| Effect::Store(word(to, offset), load(word(from, offset)));
                effects.extend(offsets.map(copy));
                continue;
            }
            let words = offsets.map(|offset| word(theirs, offset)).take(2);
            if is_inwards {
                effects.extend(store(words, self.bits(own, 64)?));
            } else {
                effects.push(self.write_to(own.as_name()?, Formula::of_words(words.map(load)))?);
            }
        }
        Some(effects)
    }
}
