//! Sums of products, gathered in a pair of words and reduced once.
//!
//! The pair's high word is a residue like any other, so tightening it makes room for more products.

use super::{OneWord, span, word, wrapped};
use crate::analysis::Range;
use crate::ir::{Builder, Word};
use crate::limbs::{Number, Product, Sum};
use crate::ring::Reduced;
use crate::ring::field::negated_inverse;
use num_bigint::BigInt;

/// Two words, and the range of the number that they make.
struct Pair {
    words: [Word; 2],
    range: Range,
}

fn is_signed_word(range: &Range) -> bool {
    range.magnitude_bits() < 32
}

impl OneWord {
    /// A factor of 1 or -1, and a word, whose product is the sum of `products` in the ring's form.
    pub(super) fn products(
        &self,
        b: &Builder,
        products: &[Product],
        reduced: Reduced,
    ) -> (BigInt, Number) {
        b.step("multiply");
        let sign = if products.iter().any(|x| x.sign > 0) {
            1
        } else {
            -1
        };
        let mut total = Pair {
            words: [Word::ZERO; 2],
            range: Range::new(0, 0),
        };
        for product in products {
            let [x, y] = match products {
                [_] if self.montgomery => self.lone_factors(b, product),
                _ => self.unsigned_factors(b, product, product.sign != sign),
            };
            let range = Sum::product(&x, &y).range();
            while !self.has_room(&total, &range) {
                total = self.tighten_high(b, total);
            }
            let signed = x.range.is_signed() || y.range.is_signed();
            total = Pair {
                words: b.multiply_add_wrapping(word(&x), word(&y), total.words, signed),
                range: total.range.add(&range),
            };
        }
        b.step("reduce");
        let (method, rest) = match self.montgomery {
            true if self.is_one_product && reduced != Reduced::Lazily => {
                ("Montgomery by subtraction", self.by_subtraction(b, total))
            }
            true => (
                "Montgomery in one word",
                self.divide_by_r(b, total, reduced),
            ),
            false => ("an estimated quotient", self.plain(b, total)),
        };
        b.note(format!("a product: {method}, then unsigned minima"));
        (sign.into(), rest)
    }

    /// A word that is congruent to `x * factor`, with no division by R.
    pub(super) fn plain_product(&self, b: &Builder, x: &Number, factor: Word) -> Number {
        b.step("multiply by a word");
        let factor = Number::unsigned(b, &[factor]);
        let [x, factor] = [x, &factor].map(|x| self.reduce(b, x, Reduced::Fully));
        self.narrow(b, Sum::product(&x, &factor).exact(b))
    }

    /// Factors whose product's high word is below the modulus: both unsigned, or both signed words.
    fn lone_factors(&self, b: &Builder, product: &Product) -> [Number; 2] {
        let [x, y] = [&product.x, &product.y].map(|x| self.best(b, x));
        let is_small = &x.range.high * &y.range.high < &self.modulus << 32;
        if is_small && !x.range.is_signed() && !y.range.is_signed() {
            return [x, y];
        }
        Sum::product(&x, &y).products[0].factors(|x| self.signed_factor(b, x))
    }

    fn signed_factor(&self, b: &Builder, x: &Number) -> Number {
        let centred = x.range.plus(&-&self.modulus);
        if is_signed_word(&x.range) || !is_signed_word(&centred) {
            return self.until(b, x, is_signed_word);
        }
        // ptxas makes this part of the addition that gave `x`.
        let difference = b.wrapping_add(word(x), wrapped(&-&self.modulus));
        Number::new(b, &[difference], centred)
    }

    fn unsigned_factors(&self, b: &Builder, product: &Product, negate: bool) -> [Number; 2] {
        let is_short = |range: &Range| !range.is_signed() && is_signed_word(range);
        let [x, y] = [&product.x, &product.y].map(|x| self.until(b, x, is_short));
        [x, if negate { self.negated(b, &y) } else { y }]
    }

    fn has_room(&self, total: &Pair, added: &Range) -> bool {
        // An empty pair has room for any product of factors that were made ready.
        total.words == [Word::ZERO; 2] || self.fits(&total.range.add(added).shift_right(32))
    }

    fn tighten_high(&self, b: &Builder, total: Pair) -> Pair {
        let high = Number::new(b, &total.words[1..], total.range.shift_right(32));
        let high = self.tighten(b, &high);
        Pair {
            words: [total.words[0], word(&high)],
            range: high.range.shift_left(32).add(&Range::of_bits(32)),
        }
    }

    /// Montgomery's reduction. A signed factor of the modulus centres the result on the high word, so
    /// that a chain of products needs no other reduction; an unsigned one keeps it from being negative.
    /// See Seiler, "Faster AVX2 optimized NTT multiplication for Ring-LWE lattice cryptography", 2018.
    fn divide_by_r(&self, b: &Builder, mut total: Pair, reduced: Reduced) -> Number {
        loop {
            let outcome = |signed: bool| {
                let factor = Range::of_integer(32, signed);
                let range = total
                    .range
                    .add(&factor.times(&self.modulus))
                    .divide_exactly(32);
                self.fits(&range).then_some((signed, range))
            };
            // The fewest steps now, then the fewest later, and then the narrower range.
            let work_left = |(_, range): &(bool, Range)| {
                let is_wide = span(range) > &self.modulus * 2;
                (
                    self.steps(range, reduced),
                    self.steps(range, Reduced::Fully),
                    is_wide,
                )
            };
            let outcomes = [true, false].into_iter().filter_map(outcome);
            let best = outcomes.min_by_key(work_left);
            let Some((signed, range)) = best else {
                total = self.tighten_high(b, total);
                continue;
            };
            let factor = b.wrapping_multiply(total.words[0], negated_inverse(&self.modulus).into());
            let [_, high] =
                b.multiply_add_wrapping(factor, wrapped(&self.modulus), total.words, signed);
            return Number::new(b, &[high], range);
        }
    }

    /// Montgomery's reduction as a difference of high words. That is an instruction more for the
    /// adder, but the multiplier is 3% faster without an addend.
    fn by_subtraction(&self, b: &Builder, total: Pair) -> Number {
        let high = Number::new(b, &total.words[1..], total.range.shift_right(32));
        let high = self.reduce(b, &high, Reduced::Fully);
        let inverse = negated_inverse(&self.modulus).wrapping_neg();
        let factor = b.wrapping_multiply(total.words[0], inverse.into());
        let taken = b.multiply_high(factor, wrapped(&self.modulus), Word::ZERO);
        let range = Range::new(1 - &self.modulus, high.range.high.clone());
        Number::new(b, &[b.wrapping_subtract(word(&high), taken)], range)
    }

    /// The reduction of the plain form. A high word below the modulus leaves a quotient of one word.
    fn plain(&self, b: &Builder, mut total: Pair) -> Number {
        if total.range.magnitude_bits() == 64 {
            total = self.tighten_high(b, total);
        }
        let total = Number::new(b, &total.words, total.range);
        self.narrow(b, total)
    }
}
