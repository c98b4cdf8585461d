//! The powers of a base that are kept to be multiplied in later.

use super::{Monoid, Table};
use crate::ir::{Builder, Word};

/// Values that are found by a run-time place. If the places are secret, no address depends on them.
pub trait Entries<T> {
    /// The `place` is never secret here.
    fn set(&self, place: Word, x: &T);

    fn get(&self, place: Word) -> T;

    /// `x` times the entry at `place`.
    fn times(&self, x: &T, place: Word) -> T;

    /// Whether [`Self::foresee`] does anything.
    fn looks_ahead(&self) -> bool {
        false
    }

    /// Says that the entry at `place` will be wanted after a few products.
    fn foresee(&self, _place: Word) {}

    /// Whether a product with 1 is worth a branch round it.
    fn skips_zeros(&self) -> bool {
        false
    }
}

/// A multiplier that keeps its factors in a form of its own.
pub trait Tables<T> {
    /// The bits in a window that take least time, for an exponent of `bits` bits.
    fn window(&self, bits: usize, is_public: bool) -> usize;

    /// Room for `length` entries.
    fn entries<'a>(
        &'a self,
        b: &'a Builder,
        length: usize,
        is_public: bool,
    ) -> Box<dyn Entries<T> + 'a>;
}

/// Room for `length` entries, whose places are public or not.
pub fn entries<'a, M: Monoid + 'a>(
    b: &'a Builder,
    monoid: &'a M,
    length: usize,
    is_public: bool,
) -> Box<dyn Entries<M::Element> + 'a> {
    match monoid.tables() {
        Some(tables) => tables.entries(b, length, is_public),
        None => Box::new(Kept {
            b,
            monoid: *monoid,
            table: Table::new(b, *monoid, length),
            is_public,
        }),
    }
}

/// Entries in the form in which any value is kept.
struct Kept<'a, M: Monoid> {
    b: &'a Builder,
    monoid: M,
    table: Table<'a, M>,
    is_public: bool,
}

impl<M: Monoid> Entries<M::Element> for Kept<'_, M> {
    fn set(&self, place: Word, x: &M::Element) {
        self.table.set(place, x);
    }

    fn get(&self, place: Word) -> M::Element {
        match self.is_public {
            true => self.table.get(place),
            false => self.table.pick(place),
        }
    }

    fn times(&self, x: &M::Element, place: Word) -> M::Element {
        self.monoid.multiply(self.b, x, &self.get(place))
    }

    fn skips_zeros(&self) -> bool {
        self.is_public
    }
}
