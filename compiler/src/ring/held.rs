//! Fully reduced residues that outlast a pass of a loop.

use super::{Reduced, Ring};
use crate::ir::{Array, ArrayId, Builder, Index, Word};
use crate::limbs::bits::scratch;
use crate::limbs::{Integer, Whole};
use num_bigint::BigInt;

/// A residue that can change in a loop.
pub struct Held<'a, N: Integer> {
    ring: &'a dyn Ring<N>,
    cell: <N::Limbs as Whole>::Cell,
}

impl<'a, N: Integer> Held<'a, N> {
    pub fn new(b: &mut Builder, ring: &'a dyn Ring<N>, initial: &N) -> Self {
        let cell = initial.wrapped(b, &ring.width()).cell(b);
        Self { ring, cell }
    }

    pub fn get(&self, b: &mut Builder) -> N {
        let limbs = Whole::read(b, &self.cell);
        self.ring.resume(b, &limbs)
    }

    pub fn set(&self, b: &mut Builder, x: &N) {
        x.wrapped(b, &self.ring.width()).write(b, &self.cell);
    }

    pub fn multiply(&self, b: &mut Builder, factor: &N) {
        let x = self.get(b);
        let product = self.ring.multiply(b, &x, factor);
        self.set(b, &product);
    }

    /// Squares it `count` times, with one square in the code.
    pub fn square(&self, b: &mut Builder, count: impl Into<Index>) {
        b.repeat(count, |b, _| {
            let x = self.get(b);
            let square = self.ring.multiply(b, &x, &x);
            self.set(b, &square);
        });
    }
}

/// Residues in an array.
pub struct Table<'a, N: Integer> {
    ring: &'a dyn Ring<N>,
    array: ArrayId,
}

impl<'a, N: Integer> Table<'a, N> {
    pub fn new(b: &mut Builder, ring: &'a dyn Ring<N>, length: usize) -> Self {
        let array = scratch(b, length, &ring.width());
        Self { ring, array }
    }

    /// The residues of `values`, if their stored forms are known now.
    pub fn of(b: &mut Builder, ring: &'a dyn Ring<N>, values: &[BigInt]) -> Option<Self> {
        let mut words = Vec::new();
        for value in values {
            let residue = ring.residue(b, &N::literal(value.clone()), Reduced::Fully);
            for word in residue.wrapped(b, &ring.width()).known()? {
                words.push(word.constant()?);
            }
        }
        let array = b.array(Array::Constant(words));
        Some(Self { ring, array })
    }

    pub fn get(&self, b: &mut Builder, place: impl Into<Index>) -> N {
        let width = self.ring.width();
        let limbs = Whole::load(b, self.array, place.into() * width.index(), &width);
        self.ring.resume(b, &limbs)
    }

    pub fn set(&self, b: &mut Builder, place: impl Into<Index>, x: &N) {
        let width = self.ring.width();
        (x.wrapped(b, &width)).store(b, self.array, place.into() * width.index());
    }

    /// The entry `wanted` places after `start`. All `count` from there are read, so that no address
    /// depends on which it is.
    pub fn pick(&self, b: &mut Builder, start: Index, count: usize, wanted: Word) -> N {
        b.step("read every entry, and keep one");
        let found = Held::new(b, self.ring, &N::literal(0));
        b.repeat(count, |b, place| {
            let entry = self.get(b, start + place);
            let (is_wanted, before) = (b.equal(place, wanted), found.get(b));
            let after = N::choose(b, is_wanted, [&entry, &before], None);
            found.set(b, &after);
        });
        found.get(b)
    }
}
