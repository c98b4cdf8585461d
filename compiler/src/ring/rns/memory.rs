//! What a lane keeps outside its registers: the constants of its channels, the words of its two moduli, and
//! factors.

use super::bases::Bases;
use super::prime::Channel;
use super::shape::{QUAD, Shape};
use crate::ir::{Access, Builder, Device, Long, Word};
use std::collections::HashMap;

/// Words that lie in units of four, each of which is loaded when it is first asked for.
pub struct Loaded<'a> {
    b: &'a Builder,
    first: Access,
    /// Bytes from one unit to the next.
    stride: usize,
    units: HashMap<usize, Vec<Word>>,
}

impl<'a> Loaded<'a> {
    fn new(b: &'a Builder, first: Access, stride: usize) -> Self {
        Self {
            b,
            first,
            stride,
            units: HashMap::new(),
        }
    }

    pub fn word(&mut self, index: usize) -> Word {
        let access = self.first.past(index / 4 * self.stride);
        let load = || self.b.fetch(access, 4);
        self.units.entry(index / 4).or_insert_with(load)[index % 4]
    }

    /// The channel whose multiplier is the word at `index`.
    pub fn channel(&mut self, index: usize) -> Channel<'a> {
        Channel {
            b: self.b,
            multiplier: self.word(index),
        }
    }
}

impl Shape {
    /// Bytes in the multipliers of both bases, and in the fractions.
    fn constant_bytes(self) -> [usize; 2] {
        let [first, second] = self.slots;
        let units = [(first + second).div_ceil(4), 2 * second.div_ceil(4)];
        units.map(|count| 16 * QUAD * count)
    }

    /// The shared memory that [`Shared`] takes.
    pub(super) fn lanes_bytes(self) -> usize {
        let slots = self.slots[0] + self.slots[1];
        self.constant_bytes().iter().sum::<usize>() + slots.div_ceil(2) * 16 * self.threads()
    }
}

/// A lane's places in shared memory. Slots are counted through the first base and on through the second.
pub struct Shared {
    shape: Shape,
    multipliers: Word,
    fractions: Word,
    own: Word,
}

impl Shared {
    pub fn new(b: &Builder, shape: Shape, start: Word, thread: Word) -> Self {
        let [multipliers, fractions] = shape.constant_bytes();
        Self {
            shape,
            multipliers: b.element(start, b.digit(thread, 1, QUAD), 16),
            fractions: b.element(b.past(start, multipliers), b.digit(thread, 1, 2 * QUAD), 16),
            own: b.element(b.past(start, multipliers + fractions), thread, 16),
        }
    }

    /// What must be copied to its start.
    pub fn constants(bases: &Bases) -> Vec<u32> {
        // Alpha's channel computes nothing of use, with any multiplier.
        let primes = (bases.first.iter().chain(&bases.second)).chain(&bases.second[..1]);
        let multipliers = Vec::from_iter(primes.map(|prime| prime.multiplier()));
        // Even columns of a matrix have the low bytes of the fractions, and odd ones the high bytes.
        let mut fractions = Vec::new();
        for slot in bases.fractions.chunks(4 * QUAD) {
            for half in 0..2 {
                let bytes = |word: &[u16]| [0, 1, 2, 3].map(|at| word[at].to_le_bytes()[half]);
                fractions.extend(slot.chunks(4).map(bytes).map(u32::from_le_bytes));
            }
        }
        [in_units(&multipliers, QUAD), in_units(&fractions, 2 * QUAD)].concat()
    }

    /// The multiplier of each slot.
    pub fn multipliers<'a>(&self, b: &'a Builder) -> Loaded<'a> {
        Loaded::new(b, Access::shared(self.multipliers, 0), 16 * QUAD)
    }

    /// For each slot of the second base, the lane's word of the matrix that gives alpha.
    pub fn fractions<'a>(&self, b: &'a Builder) -> Loaded<'a> {
        Loaded::new(b, Access::shared(self.fractions, 0), 32 * QUAD)
    }

    /// Two words for each slot, which depend on the moduli of the two rows.
    pub fn moduli<'a>(&self, b: &'a Builder) -> Loaded<'a> {
        Loaded::new(b, Access::shared(self.own, 0), 16 * self.shape.threads())
    }

    /// Sets the two `words` of a `slot` in [`Self::moduli`].
    pub fn set_moduli(&self, b: &Builder, slot: Word, words: &[Word]) {
        let unit = b.element(self.own, b.shift_right(slot, 1), 16 * self.shape.threads());
        let at = b.element(unit, b.and(slot, Word::ONE), 8);
        b.put(Access::shared(at, 0), words);
    }
}

/// `words`, of which each slot has one for each of `lanes`, as units of four slots for each lane.
fn in_units(words: &[u32], lanes: usize) -> Vec<u32> {
    let mut units = Vec::new();
    for slots in words.chunks(4 * lanes) {
        for lane in 0..lanes {
            let word = |slot: usize| slots.get(slot * lanes + lane).copied().unwrap_or(0);
            units.extend((0..4).map(word));
        }
    }
    units
}

/// Where a factor is in scratch memory: for each of the two rows, the first of its units.
///
/// A row has its words in the second base, and then those in the first, each times its word of the moduli.
#[derive(Clone, Copy)]
pub struct Factor(pub [Word; 2]);

impl Shape {
    /// The units of one row of a [`Factor`].
    pub(super) fn row_units(self) -> usize {
        (self.slots[0] + self.slots[1]).div_ceil(4)
    }
}

impl Factor {
    /// The factor in the units from `first` on.
    pub fn at(shape: Shape, first: usize) -> Self {
        Self([first, first + shape.row_units()].map(|unit| Word::Constant(unit as u32)))
    }

    /// The first unit of each row, in the `scratch` memory that starts here.
    pub fn accesses(self, b: &Builder, scratch: Long) -> [Access; 2] {
        let row = |unit| b.long_element(scratch, unit, Builder::SCRATCH_STRIDE);
        self.0.map(|unit| Access::global(row(unit), 0))
    }
}

/// The words of a row of a factor, from its `first` unit on.
pub fn factor_words(b: &Builder, first: Access) -> Loaded<'_> {
    Loaded::new(b, first, Builder::SCRATCH_STRIDE)
}

/// Asks for so many `units` of scratch memory to be brought near.
pub fn prefetch(b: &Builder, first: Access, units: usize) {
    for unit in 0..units {
        b.device(Device::Prefetch(first.past(unit * Builder::SCRATCH_STRIDE)));
    }
}

/// Stores words in scratch memory, a unit at a time as they come.
pub struct Writer<'a> {
    b: &'a Builder,
    next: Access,
    waiting: Vec<Word>,
}

impl<'a> Writer<'a> {
    pub fn new(b: &'a Builder, first: Access) -> Self {
        Self {
            b,
            next: first,
            waiting: Vec::new(),
        }
    }

    pub fn push(&mut self, word: Word) {
        self.waiting.push(word);
        if self.waiting.len() == 4 {
            self.b.put(self.next, &std::mem::take(&mut self.waiting));
            self.next = self.next.past(Builder::SCRATCH_STRIDE);
        }
    }

    /// Fills the last unit.
    pub fn finish(mut self) {
        while !self.waiting.is_empty() {
            self.push(Word::ZERO);
        }
    }
}
