//! A field for the host's processor, which multiplies 64-bit limbs and so needs a quarter of the
//! products that the IR's words do.
//!
//! Every product is a call of one routine. Its body is there, but a declared type prints its library's
//! function in place of that.

use super::Field;
use crate::ir::{Builder, RoutineId, Word};
use crate::limbs::{Number, Sum};
use crate::ring::{Reduced, Ring};
use num_bigint::BigInt;
use std::cell::OnceCell;

/// Residues in Montgomery's form, which are always fully reduced.
pub struct OnHost {
    field: Field,
    product: OnceCell<RoutineId>,
}

impl OnHost {
    /// `None` unless the modulus and R fill the same whole 64-bit limbs.
    pub fn new(field: Field) -> Option<Self> {
        let fills_limbs = field.words == field.radix_words && field.words.is_multiple_of(2);
        (field.montgomery && fills_limbs).then(|| Self {
            field,
            product: OnceCell::new(),
        })
    }

    /// `x * y / R`
    fn product(&self, b: &Builder, x: &Number, y: &Number) -> Number {
        let field = &self.field;
        let body = |parameters: &[Word]| {
            let (x, y) = parameters.split_at(field.words);
            let product = field.multiply(b, &field.below(b, x, 1), &field.below(b, y, 1));
            product.words(b, field.words)
        };
        let define = || b.routine("product", 2 * field.words, body);
        let routine = *self.product.get_or_init(define);
        let arguments = [x.words(b, field.words), y.words(b, field.words)].concat();
        field.below(b, &b.call(routine, &arguments), 1)
    }
}

impl Ring for OnHost {
    fn words(&self) -> usize {
        self.field.words
    }

    fn modulus(&self) -> Number {
        self.field.modulus()
    }

    fn enter(&self, b: &Builder, limbs: &Vec<Word>) -> Number {
        self.field.enter(b, limbs)
    }

    fn resume(&self, b: &Builder, limbs: &Vec<Word>) -> Number {
        self.field.resume(b, limbs)
    }

    fn residue(&self, b: &Builder, x: &Number, _: Reduced) -> Number {
        self.field.residue(b, x, Reduced::Fully)
    }

    fn combine(&self, b: &Builder, sum: &Sum, _: Reduced) -> Number {
        let mut linear = Sum {
            multiples: sum.multiples.clone(),
            products: Vec::new(),
        };
        for each in &sum.products {
            linear = linear.plus(each.sign, self.product(b, &each.x, &each.y));
        }
        self.field.combine(b, &linear, Reduced::Fully)
    }

    fn small_factor(&self, literal: &BigInt) -> Option<BigInt> {
        self.field.small_factor(literal)
    }

    fn times_word(&self, b: &Builder, x: &Number, word: Word, _: Reduced) -> Option<Number> {
        self.field.times_word(b, x, word, Reduced::Fully)
    }

    fn half(&self, b: &Builder, x: &Number) -> Number {
        self.field.half(b, x)
    }

    fn times_r(&self, b: &Builder, x: &Number, _: Reduced) -> Number {
        self.product(b, x, &self.field.scaled(&1.into(), 2))
    }

    fn over_r(&self, b: &Builder, x: &Number, _: Reduced) -> Number {
        self.product(b, x, &Number::constant(1))
    }
}
