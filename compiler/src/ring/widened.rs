//! A constant modulus under a symbolic length.
//!
//! Residues stay in the modulus's own words, so they get the code of a literal length. Only R can
//! differ, by a factor of 2^32 for each further word, and the loops that make up for that are gone
//! once the host's compiler sees that there is none.

use super::{Reduced, Ring};
use crate::analysis::width::Width;
use crate::ir::{Builder, Index, IndexOp, Word};
use crate::limbs::fixed::montgomery::{Step, clear_low};
use crate::limbs::fixed::number::Number as Fixed;
use crate::limbs::sum::{Product, Sum};
use crate::limbs::symbolic::{Number, Row};
use crate::limbs::{Integer, Whole, modular};
use crate::theory::division::{Divisor, divide};
use num_bigint::BigInt;

pub struct Widened<'a> {
    /// Its R has as many words as the modulus.
    inner: &'a dyn Ring,
    /// How many more words N has.
    extra: Index,
    montgomery: bool,
}

impl<'a> Widened<'a> {
    pub fn new(inner: &'a dyn Ring, width: &Width, montgomery: bool) -> Self {
        let extra = width.index().apply(IndexOp::Max, inner.words()) - inner.words();
        Self {
            inner,
            extra,
            montgomery,
        }
    }

    /// The words of a row that is below the modulus.
    fn words_of(&self, b: &mut Builder, row: &Row) -> Vec<Word> {
        let row = row.resized(b, &self.width());
        (0..self.words()).map(|at| row.word(b, at.into())).collect()
    }

    fn fixed(&self, b: &mut Builder, x: &Number) -> Fixed {
        x.value(b).map(Fixed::constant).unwrap_or_else(|| {
            let row = x.unsigned_limbs(b);
            let words = self.words_of(b, &row);
            self.inner.resume(b, &words)
        })
    }

    /// `x` times 2^32 for each extra word if `up`, and else divided by as much.
    fn rescaled(&self, b: &mut Builder, x: &Fixed, up: bool) -> Number {
        if self.extra.constant() == Some(0) {
            return x.clone().into();
        }
        let (modulus, count) = (self.inner.modulus().limbs, self.words());
        let cell = x.words(b, count).cell(b);
        b.repeat(self.extra.clone(), |b, _| {
            b.step("make up for a word by which N exceeds the modulus");
            let x = b.read_all(&cell);
            let next = if up {
                let raised = vec![Word::ZERO].followed_by(b, &x);
                Divisor::new(b, &modulus, 1).divide(b, &raised, &1.into()).1
            } else {
                let step = Step::dense(&modulus, modular::negated_inverse(b, modulus[0]));
                // Below (m + (2^32 - 1) m) / 2^32, and so below m.
                clear_low(b, &x, 1, &step).1
            };
            next.write(b, &cell);
        });
        let words = b.read_all(&cell);
        Fixed::unsigned(b, &words).into()
    }
}

impl Ring<Number> for Widened<'_> {
    fn words(&self) -> usize {
        self.inner.words()
    }

    fn modulus(&self) -> Number {
        self.inner.modulus().into()
    }

    fn enter(&self, b: &mut Builder, limbs: &Row) -> Number {
        let words = self.words_of(b, limbs);
        let x = self.inner.enter(b, &words);
        match self.montgomery {
            true => self.rescaled(b, &x, false),
            false => x.into(),
        }
    }

    fn leave(&self, b: &mut Builder, x: &Number, width: &Width) -> Row {
        if !self.montgomery {
            return x.wrapped(b, width);
        }
        let x = self.fixed(b, x);
        self.rescaled(b, &x, true).wrapped(b, width)
    }

    fn residue(&self, b: &mut Builder, x: &Number, _: Reduced) -> Number {
        let x = x.known(b).unwrap_or_else(|| {
            let (magnitude, sign) = x.magnitude(b);
            let [_, remainder] = divide(b, &magnitude, &self.modulus());
            let remainder = remainder.unsigned_limbs(b);
            let remainder = self.words_of(b, &remainder);
            let words = modular::negate_if(b, sign, &remainder, &self.inner.modulus().limbs);
            Fixed::unsigned(b, &words)
        });
        self.inner.residue(b, &x, Reduced::Fully).into()
    }

    fn small_factor(&self, literal: &BigInt) -> Option<BigInt> {
        self.inner.small_factor(literal)
    }

    fn combine(&self, b: &mut Builder, sum: &Sum<Number>, _: Reduced) -> Number {
        let mut fixed = Sum::default();
        for (factor, x) in &sum.multiples {
            fixed = fixed.plus(factor.clone(), self.fixed(b, x));
        }
        for product in &sum.products {
            let x = self.fixed(b, &product.x);
            let y = match product.is_square() {
                true => x.clone(),
                false => self.fixed(b, &product.y),
            };
            let (negative, sharing) = (product.negative, product.sharing);
            fixed.products.push(Product {
                negative,
                x,
                y,
                sharing,
            });
        }
        self.inner.combine(b, &fixed, Reduced::Fully).into()
    }

    fn half(&self, b: &mut Builder, x: &Number) -> Number {
        let x = self.fixed(b, x);
        self.inner.half(b, &x).into()
    }

    fn times_r(&self, b: &mut Builder, x: &Number, _: Reduced) -> Number {
        let x = self.fixed(b, x);
        let x = self.inner.times_r(b, &x, Reduced::Fully);
        self.rescaled(b, &x, true)
    }

    fn over_r(&self, b: &mut Builder, x: &Number, _: Reduced) -> Number {
        let x = self.fixed(b, x);
        let x = self.inner.over_r(b, &x, Reduced::Fully);
        self.rescaled(b, &x, false)
    }

    fn inverse(&self, b: &mut Builder, x: &Number) -> Number {
        let x = self.fixed(b, x);
        self.inner.inverse(b, &x).into()
    }
}
