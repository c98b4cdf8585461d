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
use crate::analysis::{Range, Width};
use crate::ir::{Builder, Word};
use crate::limbs::fixed::padded;
use crate::limbs::{Number, Sum};
use matrix::Matrix;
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
    factors: Vec<Factor>,
}

/// An operand that the block shares, whose products need no integer product.
struct Factor {
    limbs: Vec<Word>,
    residue: Number,
    /// Row j is the residue times 2^(8j + 32) / R.
    matrix: Matrix,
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
            factors: Vec::new(),
        }
    }

    /// Gives the operand in `limbs`, which the block shares, a matrix. That costs two products.
    pub fn prepare_factor(&mut self, b: &Builder, limbs: &Vec<Word>) {
        b.note("a product with a shared operand is a product with a matrix");
        let (residue, thread) = (self.enter(b, limbs), b.thread());
        let word = self.residue(b, &Number::constant(1u64 << 32), Reduced::Fully);
        let raised = self.multiply(b, &residue, &word);
        let bit = b.element(Word::ZERO, thread, 8);
        let power = Number::constant(1).left(b, &Number::unsigned(b, &[bit]), self.words());
        let row = self.multiply(b, &raised, &power);
        let row = self.below_modulus(b, &row).words(b, self.fold.shape.words);
        self.factors.push(Factor {
            limbs: limbs.clone(),
            residue,
            matrix: self.fold.matrix(b, &row),
        });
    }

    /// A number congruent to `x y / R`, if one of them has a matrix.
    fn by_matrix(&self, b: &Builder, x: &Number, y: &Number) -> Option<Number> {
        let (factor, other) = self.factors.iter().find_map(|factor| {
            let mut orders = [(x, y), (y, x)].into_iter();
            Some((factor, orders.find(|order| *order.0 == factor.residue)?.1))
        })?;
        if other.range.is_signed() || other.limbs.len() > self.words() {
            return None;
        }
        let (bytes, range) = (other.words(b, self.fold.shape.words), self.range());
        let limbs = self.fold.apply(b, &factor.matrix, &bytes, range.words());
        Some(Number::new(b, &limbs, range))
    }

    fn range(&self) -> Range {
        self.fold.range(&self.modulus().range.low)
    }

    fn below_modulus(&self, b: &Builder, x: &Number) -> Number {
        self.field.combine(b, &x.clone().into(), Reduced::Fully)
    }

    /// A number congruent to `x / R`.
    fn divide(&self, b: &Builder, x: &Number) -> Number {
        let (radix, zeros) = (self.radix, self.fold.shape.words - self.radix);
        let low = [padded(&[], zeros), x.words(b, radix)].concat();
        let high = x.high_bits(b, 32 * radix);
        let range = high.range.add(&self.range());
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

    fn enter(&self, b: &Builder, limbs: &Vec<Word>) -> Number {
        if let Some(factor) = self.factors.iter().find(|factor| factor.limbs == *limbs) {
            return factor.residue.clone();
        }
        let x = self.field.enter(b, limbs);
        match self.is_plain {
            true => self.times_r(b, &x, Reduced::Fully),
            false => x,
        }
    }

    fn resume(&self, b: &Builder, limbs: &Vec<Word>) -> Number {
        self.resting.resume(b, limbs)
    }

    fn leave(&self, b: &Builder, x: &Number, width: &Width) -> Vec<Word> {
        let plain = self.is_plain.then(|| self.divide(b, x));
        let stored = self.below_modulus(b, plain.as_ref().unwrap_or(x));
        self.field.leave(b, &stored, width)
    }

    fn residue(&self, b: &Builder, x: &Number, reduced: Reduced) -> Number {
        self.field.residue(b, x, reduced)
    }

    fn small_factor(&self, literal: &BigInt) -> Option<BigInt> {
        self.field.small_factor(literal)
    }

    fn combine(&self, b: &Builder, sum: &Sum, reduced: Reduced) -> Number {
        let (mut rest, mut products) = (sum.clone(), Sum::default());
        for product in std::mem::take(&mut rest.products) {
            match self.by_matrix(b, &product.x, &product.y) {
                Some(term) => rest = rest.plus(product.sign, term),
                None => products.products.push(product),
            }
        }
        if let Some(first) = products.products.first() {
            let method = self.fold.shape.method(self.words(), first.is_square());
            let sign = products.sign_of_products();
            b.step("multiply");
            let total = products.signed(sign).evaluate(b, usize::MAX, Some(method));
            rest = rest.plus(sign, self.divide(b, &total));
        }
        self.resting.combine(b, &rest, reduced)
    }

    fn half(&self, b: &Builder, x: &Number) -> Number {
        self.field.half(b, x)
    }

    fn times_r(&self, b: &Builder, x: &Number, reduced: Reduced) -> Number {
        let r = Number::constant(BigInt::from(1) << (32 * self.radix));
        let r = self.residue(b, &r, Reduced::Fully);
        self.combine(b, &Sum::product(x, &r), reduced)
    }

    fn over_r(&self, b: &Builder, x: &Number, reduced: Reduced) -> Number {
        let quotient = self.divide(b, x);
        self.resting.combine(b, &quotient.into(), reduced)
    }

    fn equal(&self, b: &Builder, x: &Number, y: &Number) -> Word {
        let [x, y] = [x, y].map(|each| self.below_modulus(b, each));
        self.field.equal(b, &x, &y)
    }

    fn inverse(&self, b: &Builder, x: &Number) -> Number {
        let x = self.below_modulus(b, x);
        self.field.inverse(b, &x)
    }

    fn agree(&self, b: &Builder, count: Word) -> Word {
        match count.constant().is_some() || self.uniform.contains(&count) {
            true => count,
            false => self.fold.agree(b, count),
        }
    }
}
