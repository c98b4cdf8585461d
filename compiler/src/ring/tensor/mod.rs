//! Montgomery's reduction on the tensor cores, for an odd modulus that a whole block shares.
//!
//! [`Fold`] does it for any such modulus, and is the multiplier of the ring for any modulus. [`Tensor`] is the ring
//! for a constant that fits in one thread, where ranges save subtractions and sums share a reduction.

mod fold;
mod matrix;
mod shape;

pub use fold::Fold;
pub use shape::{Engine, Shape};

use super::field::Field;
use super::modulus::Multiplier;
use super::rescaled::Scaling;
use super::{Reduced, Ring};
use crate::analysis::{Range, Width};
use crate::ir::{Builder, Special, Word};
use crate::limbs::fixed::padded;
use crate::limbs::{Number, Sum};
use crate::machine::BLOCK;
use matrix::Matrix;
use num_bigint::BigInt;
use std::cell::RefCell;

/// Arithmetic modulo an odd constant p in Montgomery's form, whose products go to the tensor cores.
///
/// With two spare bits, a product of numbers below 2p is below 2p. Residues then rest there, and
/// are brought below p only to be compared, inverted or stored.
pub struct Tensor {
    /// The same ring, with its products on the integer multiplier.
    field: Field,
    /// The ring of sums, modulo p or 2p.
    resting: Field,
    fold: Fold,
    /// The words of R.
    radix: usize,
    factors: RefCell<Vec<Factor>>,
}

/// An operand that the block shares, whose products need no integer product.
struct Factor {
    residue: Number,
    /// Row j is the residue times 2^(8j + 32) / R.
    matrix: Matrix,
}

impl Tensor {
    pub fn new(fold: Fold, modulus: BigInt, radix: usize) -> Self {
        let twice: BigInt = &modulus * 2;
        let greatest = ((&twice * &twice) >> (32 * radix)) + fold.range(&modulus).high;
        let has_room = greatest < twice && twice.bits().div_ceil(32) == modulus.bits().div_ceil(32);
        let resting = if has_room { twice } else { modulus.clone() };
        Self {
            field: Field::new(modulus, radix, true),
            resting: Field::new(resting, radix, false),
            fold,
            radix,
            factors: RefCell::default(),
        }
    }

    /// Gives `residue`, which the block shares, a matrix. That costs two products.
    pub fn prepare_factor(&self, b: &Builder, residue: Number) {
        b.note("a product with a shared operand is a product with a matrix");
        let word = self.residue(b, &Number::constant(1u64 << 32), Reduced::Fully);
        let raised = self.multiply(b, &residue, &word);
        let bit = b.element(Word::ZERO, thread(b), 8);
        let power = Number::constant(1).left(b, &Number::unsigned(b, &[bit]), self.words());
        let row = self.multiply(b, &raised, &power);
        let row = self.below_modulus(b, &row).words(b, self.fold.shape.words);
        self.factors.borrow_mut().push(Factor {
            residue,
            matrix: self.fold.matrix(b, &row),
        });
    }

    /// A number congruent to `x y / R`, if one of them has a matrix.
    fn by_matrix(&self, b: &Builder, x: &Number, y: &Number) -> Option<Number> {
        let factors = self.factors.borrow();
        let (factor, other) = factors.iter().find_map(|factor| {
            let mut orders = [(x, y), (y, x)].into_iter();
            Some((factor, orders.find(|order| *order.0 == factor.residue)?.1))
        })?;
        if other.range.is_signed() || other.limbs.len() > self.words() {
            return None;
        }
        let bytes = other.words(b, self.fold.shape.words);
        let range = self.range();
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
        let radix = self.radix;
        let zeros = self.fold.shape.words - radix;
        let low = [padded(&[], zeros), x.words(b, radix)].concat();
        let high = x.high_bits(b, 32 * radix);
        let range = high.range.add(&self.range());
        let high = high.words(b, range.words());
        let limbs = self.fold.divide(b, &low, &high, range.words());
        Number::new(b, &limbs, range)
    }
}

/// The thread's place in its block.
fn thread(b: &Builder) -> Word {
    b.special(Special::Thread, BLOCK - 1)
}

/// Its R is the spec's, so there is only one power to scale by.
impl Scaling<Number> for Tensor {
    fn scale(&self) -> usize {
        self.radix
    }

    fn times_power(&self, b: &Builder, x: &Number, words: usize, reduced: Reduced) -> Number {
        assert_eq!(words, self.radix);
        self.times_r(b, x, reduced)
    }

    fn over_power(&self, b: &Builder, x: &Number, words: usize, reduced: Reduced) -> Number {
        assert_eq!(words, self.radix);
        self.over_r(b, x, reduced)
    }
}

impl Ring for Tensor {
    fn words(&self) -> usize {
        self.field.words()
    }

    fn modulus(&self) -> Number {
        self.field.modulus()
    }

    fn enter(&self, b: &Builder, limbs: &Vec<Word>) -> Number {
        self.field.enter(b, limbs)
    }

    fn resume(&self, b: &Builder, limbs: &Vec<Word>) -> Number {
        self.resting.resume(b, limbs)
    }

    fn leave(&self, b: &Builder, x: &Number, width: &Width) -> Vec<Word> {
        self.field.leave(b, &self.below_modulus(b, x), width)
    }

    fn residue(&self, b: &Builder, x: &Number, reduced: Reduced) -> Number {
        self.field.residue(b, x, reduced)
    }

    fn small_factor(&self, literal: &BigInt) -> Option<BigInt> {
        self.field.small_factor(literal)
    }

    fn times_word(&self, b: &Builder, x: &Number, word: Word, _: Reduced) -> Option<Number> {
        self.field.times_word(b, x, word, Reduced::Fully)
    }

    fn combine(&self, b: &Builder, sum: &Sum, reduced: Reduced) -> Number {
        let mut rest = sum.clone();
        let mut products = Sum::default();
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
        self.fold.agree(b, count)
    }
}
