//! Montgomery's reduction on the tensor cores, for an odd modulus that a whole block shares.
//!
//! [`Fold`] does it for any such modulus, and serves the ring across lanes. [`Tensor`] is the ring
//! for a constant that fits in one thread, where ranges save subtractions and sums share a reduction.

mod fold;
mod matrix;
mod shape;

pub use fold::Fold;
pub use shape::{Engine, Shape};

use super::field::Field;
use super::{Reduced, Ring};
use crate::analysis::width::Width;
use crate::ir::{Builder, Word};
use crate::limbs::fixed::bits::padded;
use crate::limbs::fixed::number::Number;
use crate::limbs::fixed::shift;
use crate::limbs::sum::Sum;
use crate::target::tensor::method;
use num_bigint::BigInt;

/// Arithmetic modulo an odd constant p, whose products go to the tensor cores.
///
/// With two spare bits, a product of numbers below 2p is below 2p. Residues then rest there, and
/// are brought below p only to be compared, inverted or stored.
pub struct Tensor<'a> {
    /// The same ring in Montgomery form.
    field: Field,
    /// The ring of sums, modulo p or 2p.
    resting: Field,
    fold: Fold,
    /// The words of R.
    radix: usize,
    /// Whether operands and results are plain, and so must be brought into the form and out.
    is_plain: bool,
    /// Words that are the same in the whole block.
    uniform: &'a [Word],
}

impl<'a> Tensor<'a> {
    pub fn new(
        fold: Fold,
        modulus: BigInt,
        radix: usize,
        is_plain: bool,
        uniform: &'a [Word],
    ) -> Self {
        let twice: BigInt = &modulus * 2;
        let greatest = ((&twice * &twice) >> (32 * radix)) + fold.range(&modulus).high;
        let has_room = greatest < twice && twice.bits().div_ceil(32) == modulus.bits().div_ceil(32);
        let resting = if has_room { twice } else { modulus.clone() };
        Self {
            field: Field::new(modulus, radix, true),
            resting: Field::new(resting, radix, false),
            fold,
            radix,
            is_plain,
            uniform,
        }
    }

    fn below_modulus(&self, b: &mut Builder, x: &Number) -> Number {
        self.field.combine(b, &x.clone().into(), Reduced::Fully)
    }

    /// A number congruent to `x / R`.
    fn divide(&self, b: &mut Builder, x: &Number) -> Number {
        let (radix, zeros) = (self.radix, self.fold.shape.words - self.radix);
        let low = [padded(&[], zeros), x.words(b, radix)].concat();
        let high = shift::right_by(b, x, 32 * radix, usize::MAX);
        let range = high.range.add(&self.fold.range(&self.modulus().range.low));
        let high = high.words(b, range.words());
        let limbs = self.fold.divide(b, &low, &high, range.words());
        Number::new(b, &limbs, range)
    }
}

impl Ring for Tensor<'_> {
    fn words(&self) -> usize {
        self.field.words()
    }

    fn modulus(&self) -> Number {
        self.field.modulus()
    }

    fn enter(&self, b: &mut Builder, limbs: &Vec<Word>) -> Number {
        let x = self.field.enter(b, limbs);
        match self.is_plain {
            true => self.times_r(b, &x, Reduced::Fully),
            false => x,
        }
    }

    fn resume(&self, b: &mut Builder, limbs: &Vec<Word>) -> Number {
        self.resting.resume(b, limbs)
    }

    fn leave(&self, b: &mut Builder, x: &Number, width: &Width) -> Vec<Word> {
        let stored = if self.is_plain {
            self.divide(b, x)
        } else {
            x.clone()
        };
        let stored = self.below_modulus(b, &stored);
        self.field.leave(b, &stored, width)
    }

    fn residue(&self, b: &mut Builder, x: &Number, reduced: Reduced) -> Number {
        self.field.residue(b, x, reduced)
    }

    fn small_factor(&self, literal: &BigInt) -> Option<BigInt> {
        self.field.small_factor(literal)
    }

    fn combine(&self, b: &mut Builder, sum: &Sum, reduced: Reduced) -> Number {
        let (mut rest, mut products) = (sum.clone(), Sum::default());
        products.products = std::mem::take(&mut rest.products);
        if let Some(first) = products.products.first() {
            let method = method(self.words(), 1, first.is_square());
            let is_negative = products.products.iter().all(|product| product.negative);
            b.step("multiply");
            let products = if is_negative {
                products.negate()
            } else {
                products
            };
            let total = products.evaluate(b, usize::MAX, Some(method));
            rest = rest.plus(if is_negative { -1 } else { 1 }, self.divide(b, &total));
        }
        self.resting.combine(b, &rest, reduced)
    }

    fn half(&self, b: &mut Builder, x: &Number) -> Number {
        self.field.half(b, x)
    }

    fn times_r(&self, b: &mut Builder, x: &Number, reduced: Reduced) -> Number {
        let r = Number::constant(BigInt::from(1) << (32 * self.radix));
        let r = self.residue(b, &r, Reduced::Fully);
        self.combine(b, &Sum::product(x.clone(), r), reduced)
    }

    fn over_r(&self, b: &mut Builder, x: &Number, reduced: Reduced) -> Number {
        let quotient = self.divide(b, x);
        self.resting.combine(b, &quotient.into(), reduced)
    }

    fn equal(&self, b: &mut Builder, x: &Number, y: &Number) -> Word {
        let [x, y] = [x, y].map(|each| self.below_modulus(b, each));
        self.field.equal(b, &x, &y)
    }

    fn inverse(&self, b: &mut Builder, x: &Number) -> Number {
        let x = self.below_modulus(b, x);
        self.field.inverse(b, &x)
    }

    fn agree(&self, b: &mut Builder, count: Word) -> Word {
        match count.constant().is_some() || self.uniform.contains(&count) {
            true => count,
            false => self.fold.agree(b, count),
        }
    }
}
