//! Tables of residues that are known when compiling.

use super::power::pick;
use super::{Reduced, Ring};
use crate::ir::{Array, ArrayId, Builder, Index, Word};
use crate::limbs::{Integer, Whole};
use num_bigint::BigInt;

pub struct Constants<'a, N: Integer> {
    ring: &'a dyn Ring<N>,
    array: ArrayId,
}

impl<'a, N: Integer> Constants<'a, N> {
    /// The residues of `values`, if the ring's forms of them are known now.
    pub fn of(b: &Builder, ring: &'a dyn Ring<N>, values: &[BigInt]) -> Option<Self> {
        let mut words = Vec::new();
        for value in values {
            // A ring that does not know the form now writes code, which is of no use here.
            let (_, known) = b.detached(|| {
                let residue = ring.residue(b, &N::literal(value.clone()), Reduced::Fully);
                residue.wrapped(b, &ring.width()).known()
            });
            for word in known? {
                words.push(word.constant()?);
            }
        }
        let array = b.array(Array::Constant(words));
        Some(Self { ring, array })
    }

    pub fn get(&self, b: &Builder, place: impl Into<Index>) -> N {
        self.ring.resume(b, &self.limbs(b, place.into()))
    }

    /// The entry `wanted` places after `start`, among `count`. No address depends on which it is.
    pub fn pick(&self, b: &Builder, start: Index, count: usize, wanted: Word) -> N {
        let entry = |place| self.limbs(b, &start + place);
        let limbs = pick(b, &self.ring.width(), [count, 1], wanted, entry);
        self.ring.resume(b, &limbs)
    }

    fn limbs(&self, b: &Builder, place: Index) -> N::Limbs {
        let width = self.ring.width();
        Whole::load(b, self.array, place * width.index(), &width)
    }
}
