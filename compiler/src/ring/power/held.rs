//! Values that outlast a pass of a loop.

use super::Monoid;
use crate::analysis::Width;
use crate::ir::{Access, ArrayId, Base, Builder, Index, Word};
use crate::limbs::bits::scratch;
use crate::limbs::{Limbs, Local, Whole};
use crate::machine::tuned::rows::LARGEST_LOCAL_TABLE;
use crate::machine::tuned::theory::PICKED_WORDS;

/// A value that can change in a loop.
pub struct Held<'a, M: Monoid> {
    b: &'a Builder,
    monoid: M,
    cell: <M::Kept as Whole>::Cell,
}

impl<'a, M: Monoid> Held<'a, M> {
    pub fn new(b: &'a Builder, monoid: M, initial: &M::Element) -> Self {
        let cell = monoid.keep(b, initial).cell(b);
        Self { b, monoid, cell }
    }

    pub fn get(&self) -> M::Element {
        self.monoid.resume(self.b, &Whole::read(self.b, &self.cell))
    }

    pub fn set(&self, x: &M::Element) {
        self.monoid.keep(self.b, x).write(self.b, &self.cell);
    }

    pub fn multiply(&self, factor: &M::Element) {
        self.set(&self.monoid.multiply(self.b, &self.get(), factor));
    }

    pub fn square(&self) {
        let x = self.get();
        self.set(&self.monoid.multiply(self.b, &x, &x));
    }

    /// Squares it `count` times, with one square in the code.
    pub fn square_times(&self, count: impl Into<Index>) -> &Self {
        self.b.repeat(count, |_| self.square());
        self
    }
}

/// Values that are stored and loaded by a run-time place.
pub struct Table<'a, M: Monoid> {
    b: &'a Builder,
    monoid: M,
    length: usize,
    /// The words of an entry.
    width: Width,
    memory: Memory,
}

enum Memory {
    /// The thread's local memory.
    Array(ArrayId),
    /// A launcher's scratch memory, in which each entry has `units` units of four words.
    Scratch { first: Access, units: usize },
}

impl<'a, M: Monoid> Table<'a, M> {
    pub fn new(b: &'a Builder, monoid: M, length: usize) -> Self {
        let width = monoid.kept_width(b);
        // Code that seldom runs should not add to the frame of the rest.
        let is_large = |words: &usize| length * words > LARGEST_LOCAL_TABLE || b.is_in_routine();
        let large = width.known().filter(is_large);
        let in_scratch = large.map(|words| words.div_ceil(4)).and_then(|units| {
            let first = b.claim_scratch(length * units)?;
            Some(Memory::Scratch { first, units })
        });
        Self {
            b,
            monoid,
            length,
            memory: in_scratch.unwrap_or_else(|| Memory::Array(scratch(b, length, &width))),
            width,
        }
    }

    pub fn get(&self, place: Word) -> M::Element {
        self.monoid.resume(self.b, &self.load(place))
    }

    pub fn set(&self, place: Word, x: &M::Element) {
        let b = self.b;
        let kept = self.monoid.keep(b, x);
        match self.memory {
            Memory::Array(array) => kept.store(b, array, self.width.index() * place),
            Memory::Scratch { first, units } => {
                let words = kept.resized(b, &(4 * units).into()).words(b, 4 * units);
                for (access, unit) in self.units(first, units, place).zip(words.chunks(4)) {
                    b.put(access, unit);
                }
            }
        }
    }

    /// The entry at `wanted`, which no address depends on.
    pub fn pick(&self, wanted: Word) -> M::Element {
        // A lane's short part of one entry would leave it waiting for memory.
        let is_spread = self.monoid.words() > self.width.typical();
        let most = if is_spread {
            PICKED_WORDS / self.width.typical()
        } else {
            1
        };
        let at_once = (1..=most).rfind(|&count| self.length.is_multiple_of(count));
        let counts = [self.length, at_once.unwrap_or(1)];
        let kept = pick(self.b, &self.width, counts, wanted, |at| self.load(at));
        self.monoid.resume(self.b, &kept)
    }

    fn load(&self, place: Word) -> M::Kept {
        let b = self.b;
        match self.memory {
            Memory::Array(array) => Whole::load(b, array, self.width.index() * place, &self.width),
            Memory::Scratch { first, units } => {
                let accesses = self.units(first, units, place);
                let words = Vec::from_iter(accesses.flat_map(|access| b.fetch(access, 4)));
                M::Kept::from(words).resized(b, &self.width)
            }
        }
    }

    /// The accesses to the entry at `place` in scratch memory.
    fn units(&self, first: Access, units: usize, place: Word) -> impl Iterator<Item = Access> {
        let Base::Global(start) = first.base else {
            unreachable!("scratch memory is global");
        };
        let entry = (self.b).long_element(start, place, units * Builder::SCRATCH_STRIDE);
        let offset = move |unit| first.offset + unit * Builder::SCRATCH_STRIDE;
        (0..units).map(move |unit| Access::global(entry, offset(unit)))
    }
}

impl<M: Monoid> Drop for Table<'_, M> {
    fn drop(&mut self) {
        if let Memory::Scratch { units, .. } = self.memory {
            self.b.release_scratch(self.length * units);
        }
    }
}

/// The row of `width` that `entry` gives for `wanted`. All `count` are read, `at_once` in each pass, so
/// that no address depends on which it is.
pub fn pick<L: Whole>(
    b: &Builder,
    width: &Width,
    [count, at_once]: [usize; 2],
    wanted: Word,
    entry: impl Fn(Word) -> L,
) -> L {
    b.step("read every entry, and keep one");
    let zero = L::from(Vec::new()).resized(b, width);
    zero.iterate(b, (count / at_once).into(), |pass, found| {
        let first = b.element(Word::ZERO, pass, at_once);
        let places = (0..at_once).map(|offset| b.past(first, offset));
        places.fold(found, |found, place| {
            Limbs::select(b, b.equal(place, wanted), &entry(place), &found)
        })
    })
}
