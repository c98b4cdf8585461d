//! What a formula needs from its modulus.

pub mod field;
pub mod modulus;

use crate::ir::Builder;
use crate::ir::{ArrayId, Index, Variable, Word};
use crate::limbs::fixed::integer;
use crate::limbs::fixed::number::{Number, Truth};
use crate::limbs::fixed::sum::Sum;
use crate::theory::divsteps;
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

    /// `1 / x` for a fully reduced `x`, or 0 if there is no such residue. The default is for a
    /// constant modulus, with all of a residue in one thread.
    fn inverse(&self, b: &mut Builder, x: &Number) -> Number {
        let (modulus, one) = (self.modulus(), self.one(b));
        // Stored forms are multiples of that of 1, and the inverse of one is short of two such.
        let scale = Number::constant(one.range.low.pow(2) % &modulus.range.low);
        let modulus = modulus.words(b, self.words());
        let limbs = match scale == Number::constant(1) {
            true => divsteps::invert(b, &x.limbs, &modulus),
            false => divsteps::divide_odd(b, &scale.limbs, &x.limbs, &modulus),
        };
        self.resume(b, &limbs)
    }

    /// The residue 1.
    fn one(&self, b: &mut Builder) -> Number {
        self.residue(b, &Number::constant(1), Reduced::Fully)
    }

    /// `x * y`, which is a square if they are the same number.
    fn multiply(&self, b: &mut Builder, x: &Number, y: &Number) -> Number {
        self.combine(b, &Sum::product(x.clone(), y.clone()), Reduced::Fully)
    }

    /// About how many products of words there are in the code of one multiplication.
    fn products(&self) -> usize {
        self.words().pow(2)
    }

    /// The greatest `count` among the rows that must all take the same branches.
    fn agree(&self, _b: &mut Builder, count: Word) -> Word {
        count
    }
}

/// A fully reduced residue in variables, so that it can change in a loop.
pub struct Held<'a> {
    ring: &'a dyn Ring,
    variables: Vec<Variable>,
}

impl<'a> Held<'a> {
    pub fn new(b: &mut Builder, ring: &'a dyn Ring, initial: &Number) -> Self {
        let limbs = initial.words(b, ring.words());
        let variables = b.variables(&limbs);
        Self { ring, variables }
    }

    pub fn get(&self, b: &mut Builder) -> Number {
        let limbs = b.read_all(&self.variables);
        self.ring.resume(b, &limbs)
    }

    pub fn set(&self, b: &mut Builder, x: &Number) {
        let limbs = x.words(b, self.variables.len());
        b.write_all(&self.variables, &limbs);
    }

    pub fn multiply(&self, b: &mut Builder, factor: &Number) {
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

/// Fully reduced residues in an array.
pub struct Table<'a> {
    ring: &'a dyn Ring,
    array: ArrayId,
}

impl<'a> Table<'a> {
    pub fn new(b: &mut Builder, ring: &'a dyn Ring, length: usize) -> Self {
        let array = b.temporary(length * ring.words());
        Self { ring, array }
    }

    pub fn get(&self, b: &mut Builder, place: impl Into<Index>) -> Number {
        let words = self.ring.words();
        let limbs = b.load_all(self.array, place.into() * words, words);
        self.ring.resume(b, &limbs)
    }

    pub fn set(&self, b: &mut Builder, place: impl Into<Index>, x: &Number) {
        let limbs = x.words(b, self.ring.words());
        b.store_all(self.array, place.into() * limbs.len(), &limbs);
    }
}
