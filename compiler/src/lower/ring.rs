//! What a formula needs from its modulus.

use super::integer;
use super::number::{Number, Truth};
use super::sum::Sum;
use crate::build::Builder;
use crate::ir::Word;
use num_bigint::BigInt;

/// How far a residue must be reduced.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reduced {
    /// Any representative that is not negative and fits in [`Ring::words`] words.
    Loosely,
    /// Below the modulus.
    Fully,
}

/// Arithmetic on residues, held in whatever form the ring likes.
///
/// Arguments are at least loosely reduced, and results fully reduced, unless a method says otherwise.
pub trait Ring {
    /// Words that hold a residue.
    fn words(&self) -> usize;

    /// The modulus, as an integer.
    fn modulus(&self) -> Number;

    /// The residue that an operand's limbs store.
    fn enter(&self, b: &mut Builder, limbs: &[Word]) -> Number;

    /// The fully reduced residue that a variable kept in the ring's own form.
    fn resume(&self, b: &mut Builder, limbs: &[Word]) -> Number {
        Number::unsigned(b, limbs)
    }

    /// The `count` limbs that store a fully reduced result.
    fn leave(&self, b: &mut Builder, x: &Number, count: usize) -> Vec<Word> {
        x.words(b, count)
    }

    /// The residue of an integer, which may be a constant.
    fn residue(&self, b: &mut Builder, x: &Number, reduced: Reduced) -> Number;

    /// The factor that [`Self::combine`] should get in place of a product with this literal.
    fn small_factor(&self, _literal: &BigInt) -> Option<BigInt> {
        None
    }

    /// A sum of residues and of their products. Its factors are 1, -1 or [`Self::small_factor`]s.
    fn combine(&self, b: &mut Builder, sum: &Sum, reduced: Reduced) -> Number;

    /// `x / 2`, for an odd modulus. It is fully reduced if `x` is.
    fn half(&self, b: &mut Builder, x: &Number) -> Number;

    /// `x * R`
    fn times_r(&self, b: &mut Builder, x: &Number, reduced: Reduced) -> Number;

    /// `x / R`, for an odd modulus.
    fn over_r(&self, b: &mut Builder, x: &Number, reduced: Reduced) -> Number;

    /// Whether two fully reduced residues are equal.
    fn equal(&self, b: &mut Builder, x: &Number, y: &Number) -> Truth {
        integer::equal(b, x, y)
    }
}
