//! What a power needs of its base: a product, a 1, and words in which to keep a value.

use super::Tables;
use crate::analysis::Width;
use crate::ir::{Builder, Word};
use crate::limbs::{Integer, Local, Parts, Sum};
use crate::ring::{Reduced, Ring};

/// Values that multiply. It is a view of whatever does the work, and so is copied freely.
pub trait Monoid: Copy {
    type Element: Clone;

    /// The words that one thread keeps of a value.
    type Kept: Local;

    fn one(self, b: &Builder) -> Self::Element;

    /// `x * y`, which is a square if they are the same value.
    fn multiply(self, b: &Builder, x: &Self::Element, y: &Self::Element) -> Self::Element;

    /// A product in straight-line code. It `is_last` if it is the power, and else only a factor of the
    /// next, which may take less work.
    fn multiply_in_line(
        self,
        b: &Builder,
        [x, y]: [&Self::Element; 2],
        _is_last: bool,
    ) -> Self::Element {
        self.multiply(b, x, y)
    }

    /// The words of a value that [`Self::multiply`] or [`Self::one`] could have given.
    fn keep(self, b: &Builder, x: &Self::Element) -> Self::Kept;

    /// The value whose words were kept.
    fn resume(self, b: &Builder, kept: &Self::Kept) -> Self::Element;

    /// How many words [`Self::keep`] gives.
    fn kept_width(self, b: &Builder) -> Width;

    /// The words of a whole value, by which to judge the cost of a product.
    fn words(self) -> usize;

    /// The greatest `count` among the rows that must all take the same branches.
    fn agree(self, b: &Builder, count: Word) -> Word;

    /// See [`Ring::expect_factor`].
    fn expect_factor(self, _b: &Builder, _x: &Self::Element) {}

    /// See [`Ring::tables`].
    fn tables(&self) -> Option<&dyn Tables<Self::Element>> {
        None
    }
}

/// The residues of a ring.
pub struct Residues<'a, N> {
    ring: &'a dyn Ring<N>,
    /// How far a power in straight-line code is reduced, and how far the products before it.
    last: Reduced,
    earlier: Reduced,
}

impl<N> Clone for Residues<'_, N> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<N> Copy for Residues<'_, N> {}

impl<'a, N: Integer> Residues<'a, N> {
    /// With every product fully reduced.
    pub fn of(ring: &'a dyn Ring<N>) -> Self {
        Self::loose(ring, Reduced::Fully, Reduced::Fully)
    }

    /// For a power that is written out, with these reductions of its `last` product and the `earlier`.
    pub fn loose(ring: &'a dyn Ring<N>, earlier: Reduced, last: Reduced) -> Self {
        Self {
            ring,
            last,
            earlier,
        }
    }
}

impl<N: Integer> Monoid for Residues<'_, N> {
    type Element = N;
    type Kept = <N::Limbs as Parts>::Own;

    fn one(self, b: &Builder) -> N {
        self.ring.one(b)
    }

    fn multiply(self, b: &Builder, x: &N, y: &N) -> N {
        self.ring.multiply(b, x, y)
    }

    fn multiply_in_line(self, b: &Builder, [x, y]: [&N; 2], is_last: bool) -> N {
        let reduced = if is_last { self.last } else { self.earlier };
        self.ring.combine(b, &Sum::product(x, y), reduced)
    }

    fn keep(self, b: &Builder, x: &N) -> Self::Kept {
        x.wrapped(b, &self.ring.width()).own(b)
    }

    fn resume(self, b: &Builder, kept: &Self::Kept) -> N {
        (self.ring).resume(b, &Parts::from_own(b, kept, &self.ring.width()))
    }

    fn kept_width(self, b: &Builder) -> Width {
        N::Limbs::own_width(b, &self.ring.width())
    }

    fn words(self) -> usize {
        self.ring.words()
    }

    fn agree(self, b: &Builder, count: Word) -> Word {
        self.ring.agree(b, count)
    }

    fn expect_factor(self, b: &Builder, x: &N) {
        self.ring.expect_factor(b, x);
    }

    fn tables(&self) -> Option<&dyn Tables<N>> {
        self.ring.tables()
    }
}
