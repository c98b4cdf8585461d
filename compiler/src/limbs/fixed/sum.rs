//! Evaluates a [`Sum`] in one accumulator.

use super::product::{Method, add_multiple, add_product};
use super::{Columns, Number, constant_words};
use crate::analysis::Range;
use crate::ir::{Builder, Word};
use crate::limbs::{Product, Sum};
use num_bigint::BigInt;
use num_traits::{Signed, Zero};

impl Product {
    /// A constant factor with the sign, and the other factor.
    pub fn as_multiple(&self) -> Option<(BigInt, Number)> {
        let with = |x: &Number, y: &Number| Some((x.range.constant()? * self.sign, y.clone()));
        with(&self.x, &self.y).or_else(|| with(&self.y, &self.x))
    }
}

impl Sum {
    pub fn range(&self) -> Range {
        self.range_by(|x| x.range.clone())
    }

    pub fn plus_constant(self, constant: impl Into<BigInt>) -> Self {
        self.plus(1, Number::constant(constant))
    }

    /// The exact sum.
    pub fn exact(&self, b: &Builder) -> Number {
        self.evaluate(b, usize::MAX, None)
    }

    /// The sum, of which only the low `words` words need be right. Without a `method`, each
    /// product's size decides.
    pub fn evaluate(&self, b: &Builder, words: usize, method: Option<Method>) -> Number {
        let range = self.range().clip(words);
        let count = range.words();
        // The multiplier only adds, so what it must subtract is summed apart.
        let mut total = Columns::new(count);
        let mut subtracted = Columns::new(count);
        let mut constant = BigInt::zero();
        let mut multiples = self.multiples.clone();
        multiples.extend(self.products.iter().filter_map(Product::as_multiple));
        // Plain terms go first, so that products can take them as addends.
        multiples.sort_by_key(|(factor, _)| factor.bits() > 1);
        let words_of = |x: &Number| match x.range.is_signed() {
            true => x.words(b, count),
            false => x.words(b, count.min(x.limbs.len())),
        };
        for (factor, x) in &multiples {
            if let Some(value) = x.range.constant() {
                constant += factor * value;
                continue;
            }
            let limbs = words_of(x);
            if factor.is_negative() && factor.magnitude().count_ones() > 1 {
                add_multiple(b, &mut subtracted, &limbs, &-factor);
            } else {
                add_multiple(b, &mut total, &limbs, factor);
            }
        }
        // In two's complement, a negative constant can ride along in a chain of additions.
        let wrapped = constant_words(&constant, count);
        let magnitude = Number::constant(constant.abs()).limbs;
        let used = |words: &[Word]| words.iter().filter(|&&word| word != Word::ZERO).count();
        if used(&wrapped) <= used(&magnitude) && self.terms() > 2 {
            total.add(0, &wrapped, false);
        } else {
            total.add(0, &magnitude, constant.is_negative());
        }
        for product in self.products.iter().filter(|x| x.as_multiple().is_none()) {
            let [x, y] = product.factors(words_of);
            let method = method.unwrap_or(Method::for_limbs(x.len().min(y.len())));
            let side = if product.sign < 0 {
                &mut subtracted
            } else {
                &mut total
            };
            add_product(b, side, &x, &y, method);
        }
        total.add(0, &subtracted.finish(b, 0), true);
        Number::new(b, &total.finish(b, 0), range)
    }
}
