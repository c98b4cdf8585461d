//! Loads and stores, in symbols.
//!
//! An address that is made from a pointer parameter is in that parameter's array, and no two arrays
//! overlap. Its normal form is a [`Base`] and a constant, which name a word as a number names a
//! register. Any other address is in the program's own memory, and is a constant but for an [index](super::index).

use std::collections::{BTreeMap, BTreeSet};

use carry_chain_prove::Parameter;
use carry_chain_sass::exact::Operation::{Add, Equal, Low, Multiply, Select, ShiftRight, Subtract};
use carry_chain_sass::exact::{Access, Domain, Space, tables};
use rustc_hash::FxHashMap;

use super::thread::{Location, Thread, Turn};
use super::{Comparison, Gap, GapKind, SIDES, Side};
use crate::graph::{Form, Node};
use crate::program::memory::{self, Content};

/// The mark of what a result holds before it is stored. Each lower bit is a parameter's.
const UNWRITTEN: u128 = 1 << 127;
/// The most selects that a pointer may come through.
const DEEPEST_CHOICE: u32 = 64;

/// An address in a caller's array, but for a constant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Base {
    parameter: usize,
    number: usize,
}

/// An access to a caller's array.
#[derive(Clone, Copy)]
struct Touch {
    base: Base,
    offset: i64,
    bytes: u8,
    alignment: u8,
    space: Space,
    is_store: bool,
    /// Whether it happens.
    reached: Node,
    source: u32,
}

impl Touch {
    /// Whether `other` cannot fault if this does not.
    fn covers(&self, other: &Self, is_kernel: bool) -> bool {
        let distance = other.offset - self.offset;
        self.is_store == other.is_store
            && (0..=i64::from(self.bytes) - i64::from(other.bytes)).contains(&distance)
            && other.alignment <= self.alignment
            && distance % i64::from(other.alignment) == 0
            && (is_kernel || self.space == Space::Global || other.space == Space::Generic)
    }
}

#[derive(Default)]
pub struct Memory {
    bases: FxHashMap<Form, usize>,
    touches: [Vec<Touch>; 2],
}

impl Memory {
    pub fn mark(&self) -> [usize; 2] {
        self.touches.each_ref().map(Vec::len)
    }

    pub fn forget_since(&mut self, mark: [usize; 2]) {
        for (touches, length) in self.touches.iter_mut().zip(mark) {
            touches.truncate(length);
        }
    }
}

/// What an address means.
pub enum Target {
    /// This byte of a word.
    Word(Location, u8),
    /// For each value that an index can have, a whole word.
    Indexed(Node, Vec<(u64, Location)>),
}

impl Turn<'_, '_> {
    pub fn load_from(&mut self, access: &Access, address: Node) -> Result<Node, Gap> {
        if let Some(switch) = self.comparison.sweep.graph.pointer_switch(address) {
            let [when_clear, when_set] = self.each_way(switch, address, |turn, address| {
                turn.load_from(access, address)
            })?;
            return Ok(match (when_set, when_clear) {
                (Some(a), Some(b)) => self.apply(Select(switch, a, b)),
                (a, b) => a.or(b).unwrap_or(address),
            });
        }
        let node = match self.locate(access, address, false)? {
            Target::Word(location, byte) => {
                let word = self.get(location);
                self.bytes_of(word, byte, access.bytes)
            }
            Target::Indexed(index, words) => self.load_indexed(index, &words),
        };
        if self.comparison.sweep.graph.marks(node) & UNWRITTEN != 0 {
            return Err(self.refuse("this may read a result that has not been stored"));
        }
        Ok(node)
    }

    pub fn store_to(&mut self, access: &Access, address: Node, value: Node) -> Result<(), Gap> {
        if let Some(switch) = self.comparison.sweep.graph.pointer_switch(address) {
            return self
                .each_way(switch, address, |turn, address| {
                    turn.store_to(access, address, value)
                })
                .map(drop);
        }
        let value = self.apply(Low(value, 8 * access.bytes));
        match self.locate(access, address, true)? {
            Target::Word(location, _) if access.bytes == 4 => self.set(location, value),
            Target::Word(location, byte) => {
                let word = self.get(location);
                let old = self.bytes_of(word, byte, access.bytes);
                let [old, new] = [old, value].map(|bytes| {
                    let worth = self.constant(1 << (8 * byte));
                    self.apply(Multiply(bytes, worth))
                });
                let others = self.apply(Subtract(word, old));
                let total = self.apply(Add(others, new));
                let word = self.apply(Low(total, 32));
                self.set(location, word);
            }
            Target::Indexed(_, words) if words.len() == 1 => self.set(words[0].1, value),
            Target::Indexed(index, words) => {
                for (choice, location) in words {
                    let is_chosen = self.has_value(index, choice);
                    let old = self.get(location);
                    let word = self.apply(Select(is_chosen, value, old));
                    self.set(location, word);
                }
            }
        }
        Ok(())
    }

    /// Makes an access where `switch` is 0 and where it is 1, unless the step cannot run there.
    fn each_way<T>(
        &mut self,
        switch: Node,
        address: Node,
        mut access: impl FnMut(&mut Self, Node) -> Result<T, Gap>,
    ) -> Result<[Option<T>; 2], Gap> {
        self.comparison.check_limits(self.side, self.source)?;
        if self.choices == DEEPEST_CHOICE {
            return Err(self.refuse("this pointer is chosen from too many"));
        }
        let guard = self.guard;
        let choices = self.choices;
        let mut outcomes = [None, None];
        for (outcome, truth) in outcomes
            .iter_mut()
            .zip([self.comparison.not(switch), switch])
        {
            let own_guard = self.comparison.join(tables::AND, guard, truth);
            self.guard = own_guard;
            self.choices = choices + 1;
            let graph = &mut self.comparison.sweep.graph;
            if graph.as_constant(self.guard) != Some(0) {
                let address = graph.substitute(address, switch, truth == switch);
                *outcome = match access(self, address) {
                    Ok(outcome) => Some(outcome),
                    Err(_)
                        if self
                            .comparison
                            .is_never(&[&self.thread.path[..], &[own_guard]].concat()) =>
                    {
                        None
                    }
                    Err(gap) => return Err(gap),
                };
            }
        }
        self.guard = guard;
        self.choices = choices;
        Ok(outcomes)
    }

    fn bytes_of(&mut self, word: Node, first: u8, count: u8) -> Node {
        let distance = self.constant((8 * first).into());
        let shifted = self.apply(ShiftRight(word, distance));
        self.apply(Low(shifted, 8 * count))
    }

    pub fn has_value(&mut self, index: Node, value: u64) -> Node {
        let value = self.constant(value.into());
        let truth = self.comparison.apply(Equal(index, value));
        self.hold(truth)
    }

    fn locate(&mut self, access: &Access, address: Node, is_store: bool) -> Result<Target, Gap> {
        if let Some(descriptor) = &access.descriptor
            && descriptor.evaluate(self)? != self.constant(memory::DESCRIPTOR.into())
        {
            return Err(self.refuse("this may not have the descriptor of an ordinary access"));
        }
        let (window, bits) = memory::window(access.space);
        let graph = &self.comparison.sweep.graph;
        let (mut form, _) = graph.form(address).divide(bits.into());
        let constant = std::mem::take(&mut form.constant) as u64;
        let marks = graph.marks(address);
        if form.terms.is_empty() {
            let location = self.own_word(access, window + constant, is_store)?;
            return Ok(Target::Word(location, (constant % 4) as u8));
        }
        if marks == 0 || bits == 32 {
            return self.locate_indexed(access, address, constant, is_store);
        }

        let parameter = marks.trailing_zeros() as usize;
        let offset = constant as i64;
        let byte = offset.rem_euclid(4) as u8;
        if !marks.is_power_of_two() || marks == UNWRITTEN || byte + access.bytes > 4 {
            return Err(self.refuse("it is not clear which word of which array this means"));
        }
        if is_store
            && !matches!(
                self.comparison.parameters[parameter],
                Parameter::Result { .. }
            )
        {
            return Err(self.refuse("this stores to an operand"));
        }
        let bases = &mut self.comparison.memory.bases;
        let fresh = bases.len();
        let number = *bases.entry(form).or_insert(fresh);
        let base = Base { parameter, number };
        let touch = Touch {
            base,
            offset,
            bytes: access.bytes,
            alignment: access.alignment,
            space: access.space,
            is_store,
            reached: self.reached(),
            source: self.source,
        };
        self.comparison.memory.touches[self.side as usize].push(touch);
        Ok(Target::Word(
            Location::Array(base, offset - i64::from(byte)),
            byte,
        ))
    }

    /// The word of the program's own memory that has the byte at `address`.
    pub fn own_word(&self, access: &Access, address: u64, is_store: bool) -> Result<Location, Gap> {
        let region = self.comparison.program(self.side).region(address);
        let is_allowed = region.is_some_and(|region| region.is_writable || !is_store);
        if !is_allowed || !memory::can_reach(access.space, address) {
            return Err(self.refuse(
                "this may use memory whose contents are not known, or store to a constant",
            ));
        }
        if !address.is_multiple_of(access.alignment.into()) {
            return Err(self.refuse("this access is not aligned"));
        }
        Ok(Location::Own(address - address % 4))
    }
}

impl Comparison<'_> {
    /// The mark of a parameter's value, which all addresses that are made from it inherit.
    pub fn pointer_mark(&self, parameter: usize) -> u128 {
        match self.parameters[parameter] {
            Parameter::Result { .. } | Parameter::Operand { .. } if parameter < 127 => {
                1 << parameter
            }
            _ => 0,
        }
    }

    /// The marks of what the array of `base` holds at the start.
    pub fn marks_of_content(&self, base: Base) -> u128 {
        match self.parameters[base.parameter] {
            Parameter::Result { .. } => UNWRITTEN,
            _ => 0,
        }
    }

    pub fn initial(&self, side: Side, address: u64) -> Content {
        let region = self.program(side).region(address);
        region.map_or(Content::Garbage, |region| region.word(address))
    }

    /// Requires both threads to have stored the same in the caller's arrays, and then forgets that.
    pub fn require_same_stores(&mut self, threads: &mut [Thread; 2]) -> Result<(), Gap> {
        let locations = threads.iter().flat_map(|thread| thread.values.keys());
        let stored = BTreeSet::from_iter(locations.filter_map(|location| match *location {
            Location::Array(base, offset) => Some((base, offset)),
            _ => None,
        }));
        let reached = self.all(&threads[0].path);
        let zero = self.constant(0);
        let mut bases = BTreeMap::new();
        for (base, offset) in stored {
            let is_here = |touch: &&Touch| {
                touch.is_store && touch.base == base && touch.offset.div_euclid(4) == offset / 4
            };
            let last = |side: Side| {
                self.memory.touches[side as usize]
                    .iter()
                    .rfind(is_here)
                    .map(|touch| (side, touch.source))
            };
            let sources = Vec::from_iter([Side::Machine, Side::Ptx].into_iter().filter_map(last));
            if *bases.entry(base.parameter).or_insert(base) != base {
                let reason = "it could not be shown where in its result this stores";
                return Err(Gap::new(GapKind::Value, reason, sources));
            }

            let location = Location::Array(base, offset);
            let values = SIDES.map(|side| self.value(&threads[side as usize], side, location));
            if !self.sweep.prove_equal(values[0], values[1]) {
                let values = values.map(|value| self.apply(Select(reached, value, zero)));
                self.require_equal(values, "that both store the same here", sources)?;
            }
            threads
                .iter_mut()
                .for_each(|thread| _ = thread.values.remove(&location));
        }
        Ok(())
    }

    /// Requires the machine code to touch a caller's array only where and when the PTX does.
    pub fn require_same_accesses(&mut self) -> Result<(), Gap> {
        let [ptx, machine] = std::mem::take(&mut self.memory.touches);
        let word = |touch: &Touch| (touch.base, touch.offset.div_euclid(4));
        let mut by_word = BTreeMap::<_, Vec<Touch>>::new();
        for touch in ptx {
            by_word.entry(word(&touch)).or_default().push(touch);
        }
        let is_kernel = matches!(self.parameters.last(), Some(Parameter::Count));
        for touch in machine {
            let others = by_word.get(&word(&touch)).into_iter().flatten();
            let covering = Vec::from_iter(
                others
                    .filter(|other| other.covers(&touch, is_kernel))
                    .map(|other| other.reached),
            );
            if covering.contains(&touch.reached) {
                continue;
            }
            let never = self.constant(0);
            let is_covered = covering
                .into_iter()
                .fold(never, |any, reached| self.join(tables::OR, any, reached));
            let is_uncovered = self.not(is_covered);
            let is_astray = self.join(tables::AND, touch.reached, is_uncovered);
            let claim = "that the PTX makes this access too";
            self.require_equal([never, is_astray], claim, [(Side::Machine, touch.source)])?;
        }
        Ok(())
    }
}
