//! What a formula needs from its modulus, and the algorithms that ask no more than that.

mod agreement;
mod calls;
pub mod constants;
mod convolution;
pub mod field;
pub mod modulus;
pub mod power;
pub mod rescaled;
pub mod rns;
pub mod setup;
pub mod sqrt;
pub mod tensor;
pub mod widened;
pub mod word;

use crate::analysis::Width;
use crate::ir::{Builder, Word};
use crate::limbs::{Integer, Number, Parts, Sum, Whole, modular};
use crate::theory::divsteps;
use num_bigint::BigInt;

pub use crate::analysis::uses::{Policy, Reduced};

/// Arithmetic on residues, held in whatever form the ring likes.
///
/// Arguments are at least loosely reduced, and results fully reduced, unless a method says otherwise.
pub trait Ring<N: Integer = Number> {
    /// Words that hold a residue; if that is symbolic, the count by which to judge costs.
    fn words(&self) -> usize;

    /// Words that hold a residue.
    fn width(&self) -> Width {
        self.words().into()
    }

    /// The modulus, as an integer.
    fn modulus(&self) -> N;

    /// The residue that an operand's limbs store.
    fn enter(&self, b: &Builder, limbs: &N::Limbs) -> N;

    /// [`Self::enter`], for limbs that are below twice the modulus.
    fn enter_lazy(&self, b: &Builder, limbs: &N::Limbs, _: Reduced) -> N {
        let width = limbs.width().max(&self.width());
        let limbs = limbs.resized(b, &width);
        let modulus = self.modulus().wrapped(b, &width);
        self.enter(b, &modular::reduce_once(b, (limbs, Word::ZERO), &modulus))
    }

    /// The fully reduced residue that a variable kept in the ring's own form.
    fn resume(&self, b: &Builder, limbs: &N::Limbs) -> N {
        N::from_limbs(b, limbs)
    }

    /// The limbs that store a fully reduced result.
    fn leave(&self, b: &Builder, x: &N, width: &Width) -> N::Limbs {
        x.wrapped(b, width)
    }

    /// The residue of an integer, which may be a constant.
    fn residue(&self, b: &Builder, x: &N, reduced: Reduced) -> N;

    /// The factor that [`Self::combine`] should get in place of a product with this literal.
    fn small_factor(&self, _literal: &BigInt) -> Option<BigInt> {
        None
    }

    /// `x` times the residue of `word`, if the ring has a way that is cheaper than a product.
    fn times_word(&self, _b: &Builder, _x: &N, _word: Word, _: Reduced) -> Option<N> {
        None
    }

    /// A sum of residues and of their products. Its factors are 1, -1 or [`Self::small_factor`]s.
    fn combine(&self, b: &Builder, sum: &Sum<N>, reduced: Reduced) -> N;

    /// `x` if the top bit of `condition` is set, else `y`.
    fn select(&self, b: &Builder, condition: Word, x: &N, y: &N) -> N {
        N::choose(b, condition, [x, y], None)
    }

    /// Whether the range of a residue's words says all that must be known of it, so that it can leave a
    /// branch as any number does.
    fn has_plain_residues(&self) -> bool {
        true
    }

    /// Says that `x`, which has just been made, will be a factor of several products.
    fn expect_factor(&self, _b: &Builder, _x: &N) {}

    /// What keeps the entries of a power, if the ring has a way of its own.
    fn tables(&self) -> Option<&dyn power::Tables<N>> {
        None
    }

    /// How a formula should hand it its steps.
    fn policy(&self) -> Policy {
        Policy::Deferred
    }

    /// `x / 2`, for an odd modulus. It is as far reduced as `x` is.
    fn half(&self, b: &Builder, x: &N) -> N;

    /// `x * R`
    fn times_r(&self, b: &Builder, x: &N, reduced: Reduced) -> N;

    /// `x / R`, for an odd modulus.
    fn over_r(&self, b: &Builder, x: &N, reduced: Reduced) -> N;

    /// All ones if two fully reduced residues are equal, else 0.
    fn equal(&self, b: &Builder, x: &N, y: &N) -> Word {
        x.equals(b, y)
    }

    /// `1 / x` for a fully reduced `x`, or 0 if there is no such residue. The default is for a
    /// constant modulus, with all of a residue in one thread.
    fn inverse(&self, b: &Builder, x: &N) -> N {
        let modulus = self.modulus();
        let constants = self.one(b).value(b).zip(modulus.value(b));
        let (one, value) = constants.expect("the modulus is a constant");
        // Stored forms are multiples of that of 1, and the inverse of one is short of two such.
        let scale = one.pow(2) % value;
        let x = x.unsigned_limbs(b);
        let modulus = modulus.wrapped(b, &self.width());
        let limbs = match scale == 1.into() {
            true => divsteps::invert(b, &x, &modulus),
            false => divsteps::divide_odd(b, &N::literal(scale).unsigned_limbs(b), &x, &modulus),
        };
        self.resume(b, &limbs)
    }

    /// The residue 1.
    fn one(&self, b: &Builder) -> N {
        self.residue(b, &N::literal(1), Reduced::Fully)
    }

    /// `x * y`, which is a square if they are the same number.
    fn multiply(&self, b: &Builder, x: &N, y: &N) -> N {
        self.combine(b, &Sum::product(x, y), Reduced::Fully)
    }

    /// The greatest `count` among the rows that must all take the same branches.
    fn agree(&self, b: &Builder, count: Word) -> Word {
        N::Limbs::agree(b, count)
    }
}
