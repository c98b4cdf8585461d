//! Fully reduced residues that outlast a pass of a loop.

use super::{Reduced, Ring};
use crate::ir::{Array, ArrayId, Builder, Index, Word};
use crate::limbs::bits::scratch;
use crate::limbs::{Integer, Whole};
use num_bigint::BigInt;

pub type Cell<N> = <<N as Integer>::Limbs as Whole>::Cell;

/// A residue that can change in a loop.
pub struct Held<'a, N: Integer> {
    b: &'a Builder,
    ring: &'a dyn Ring<N>,
    cell: Cell<N>,
}

impl<'a, N: Integer> Held<'a, N> {
    pub fn new(b: &'a Builder, ring: &'a dyn Ring<N>, initial: &N) -> Self {
        let cell = initial.wrapped(b, &ring.width()).cell(b);
        Self { b, ring, cell }
    }

    pub fn get(&self) -> N {
        self.ring.resume(self.b, &Whole::read(self.b, &self.cell))
    }

    pub fn set(&self, x: &N) {
        (x.wrapped(self.b, &self.ring.width())).write(self.b, &self.cell);
    }

    pub fn multiply(&self, factor: &N) {
        self.set(&self.ring.multiply(self.b, &self.get(), factor));
    }

    /// Squares it `count` times, with one square in the code.
    pub fn square(&self, count: impl Into<Index>) -> &Self {
        let square = |x: N| self.ring.multiply(self.b, &x, &x);
        self.b.repeat(count, |_| self.set(&square(self.get())));
        self
    }
}

/// Residues in an array.
pub struct Table<'a, N: Integer> {
    b: &'a Builder,
    ring: &'a dyn Ring<N>,
    array: ArrayId,
}

impl<'a, N: Integer> Table<'a, N> {
    pub fn new(b: &'a Builder, ring: &'a dyn Ring<N>, length: usize) -> Self {
        let array = scratch(b, length, &ring.width());
        Self { b, ring, array }
    }

    /// The residues of `values`, if their stored forms are known now.
    pub fn of(b: &'a Builder, ring: &'a dyn Ring<N>, values: &[BigInt]) -> Option<Self> {
        let mut words = Vec::new();
        for value in values {
            let residue = ring.residue(b, &N::literal(value.clone()), Reduced::Fully);
            for word in residue.wrapped(b, &ring.width()).known()? {
                words.push(word.constant()?);
            }
        }
        let array = b.array(Array::Constant(words));
        Some(Self { b, ring, array })
    }

    pub fn get(&self, place: impl Into<Index>) -> N {
        let width = self.ring.width();
        let limbs = Whole::load(self.b, self.array, place.into() * width.index(), &width);
        self.ring.resume(self.b, &limbs)
    }

    pub fn set(&self, place: impl Into<Index>, x: &N) {
        let width = self.ring.width();
        (x.wrapped(self.b, &width)).store(self.b, self.array, place.into() * width.index());
    }

    /// The entry `wanted` places after `start`. All `count` from there are read, so that no address
    /// depends on which it is.
    pub fn pick(&self, start: Index, count: usize, wanted: Word) -> N {
        let (b, found) = (self.b, Held::new(self.b, self.ring, &N::literal(0)));
        b.step("read every entry, and keep one");
        b.repeat(count, |place| {
            let (entry, is_wanted) = (self.get(start + place), b.equal(place, wanted));
            found.set(&N::choose(b, is_wanted, [&entry, &found.get()], None));
        });
        found.get()
    }
}
