//! Evaluates a [`Sum`] in one accumulator.

use super::columns::Columns;
use super::number::Number;
use super::product::{Method, add_multiple, add_product};
use crate::analysis::range::Range;
use crate::ir::Builder;
use crate::ir::Word;
use num_bigint::BigInt;
use num_traits::{Signed, Zero};

use crate::limbs::sum::{Product, Sum};

impl Product {
    pub fn range(&self) -> Range {
        let (x, y) = (&self.x.range, &self.y.range);
        let range = if self.is_square() {
            x.square()
        } else {
            x.multiply(y)
        };
        if self.negative { range.negate() } else { range }
    }
}

impl Sum {
    pub fn range(&self) -> Range {
        let scaled =
            |(factor, x): &(BigInt, Number)| x.range.multiply(&Range::point(factor.clone()));
        let terms = self.multiples.iter().map(scaled);
        let terms = terms.chain(self.products.iter().map(Product::range));
        terms.fold(Range::new(0, 0), |sum, term| sum.add(&term))
    }

    /// The exact sum.
    pub fn exact(&self, b: &mut Builder) -> Number {
        self.evaluate(b, usize::MAX, None)
    }

    /// The sum, of which only the low `words` words need be right. Without a `method`, each
    /// product's size decides.
    pub fn evaluate(&self, b: &mut Builder, words: usize, method: Option<Method>) -> Number {
        let range = self.range().clip(words);
        let count = range.words();
        // The multiplier only adds, so what it must subtract is summed apart.
        let mut sides = [Columns::new(count), Columns::new(count)];
        let mut constant = BigInt::zero();
        let mut multiples = self.multiples.clone();
        let mut products = Vec::new();
        for product in &self.products {
            let sign = if product.negative { -1 } else { 1 };
            match (product.x.range.constant(), product.y.range.constant()) {
                (Some(factor), _) => multiples.push((factor * sign, product.y.clone())),
                (_, Some(factor)) => multiples.push((factor * sign, product.x.clone())),
                _ => products.push(product),
            }
        }
        // Plain terms go first, so that products can take them as addends.
        multiples.sort_by_key(|(factor, _)| factor.bits() > 1);
        let words_of = |b: &mut Builder, x: &Number| {
            let length = if x.range.is_signed() {
                count
            } else {
                count.min(x.limbs.len())
            };
            x.words(b, length)
        };
        for (factor, x) in &multiples {
            if let Some(value) = x.range.constant() {
                constant += factor * value;
                continue;
            }
            let limbs = words_of(b, x);
            if factor.is_negative() && factor.magnitude().count_ones() > 1 {
                add_multiple(b, &mut sides[1], &limbs, &-factor);
            } else {
                add_multiple(b, &mut sides[0], &limbs, factor);
            }
        }
        // In two's complement, a negative constant can ride along in a chain of additions.
        let wrapped = Number::constant(constant.clone()).words(b, count);
        let magnitude = Number::constant(constant.abs()).limbs;
        let used = |words: &[Word]| words.iter().filter(|&&word| word != Word::ZERO).count();
        if used(&wrapped) <= used(&magnitude) && self.terms() > 2 {
            sides[0].add(0, &wrapped, false);
        } else {
            sides[0].add(0, &magnitude, constant.is_negative());
        }
        for product in products {
            let x = words_of(b, &product.x);
            let y = if product.is_square() {
                x.clone()
            } else {
                words_of(b, &product.y)
            };
            let method = method.unwrap_or(Method::for_limbs(x.len().min(y.len())));
            add_product(b, &mut sides[usize::from(product.negative)], &x, &y, method);
        }
        let [mut total, subtracted] = sides;
        total.add(0, &subtracted.finish(b, 0), true);
        let limbs = total.finish(b, 0);
        Number::new(b, &limbs, range)
    }
}
