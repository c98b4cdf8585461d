//! A constant modulus under a symbolic length.
//!
//! Residues stay in the modulus's own words, so they get the code of a literal length. Only R can
//! differ, by a factor of 2^32 for each further word, and the loops that make up for that are gone
//! once the host's compiler sees that there is none.

use super::{Reduced, Ring};
use crate::analysis::Width;
use crate::ir::{Builder, Index, Word};
use crate::limbs::fixed::montgomery::{Step, clear_low};
use crate::limbs::symbolic::{Number, Row};
use crate::limbs::{Integer, Number as Fixed, Sum, Whole, modular};
use crate::theory::division::{Divisor, divide};
use num_bigint::BigInt;

pub struct Widened {
    /// Its R has as many words as the modulus.
    inner: Box<dyn Ring>,
    /// How many more words N has.
    extra: Index,
    montgomery: bool,
}

impl Widened {
    pub fn new(inner: Box<dyn Ring>, width: &Width, montgomery: bool) -> Self {
        let extra = width.index().max(inner.words()) - inner.words();
        Self {
            inner,
            extra,
            montgomery,
        }
    }

    /// The words of a row that is below the modulus.
    fn words_of(&self, b: &Builder, row: &Row) -> Vec<Word> {
        row.resized(b, &self.width()).words(b, self.words())
    }

    fn fixed(&self, b: &Builder, x: &Number) -> Fixed {
        let resumed = || {
            self.inner
                .resume(b, &self.words_of(b, &x.unsigned_limbs(b)))
        };
        x.value(b).map_or_else(resumed, Fixed::constant)
    }

    /// `x` times 2^32 for each extra word if `up`, and else divided by as much.
    fn rescaled(&self, b: &Builder, x: &Fixed, up: bool) -> Number {
        if self.extra.constant() == Some(0) {
            return x.clone().into();
        }
        let modulus = self.inner.modulus().limbs;
        let count = self.words();
        let words = x.words(b, count).iterate(b, self.extra.clone(), |_, x| {
            b.step("make up for a word by which N exceeds the modulus");
            if up {
                let raised = vec![Word::ZERO].followed_by(b, &x);
                return Divisor::new(b, &modulus, 1).divide(b, &raised, &1.into()).1;
            }
            let step = Step::dense(&modulus, modular::negated_inverse(b, modulus[0]));
            // Below (m + (2^32 - 1) m) / 2^32, and so below m.
            clear_low(b, &x, 1, &step).1
        });
        Fixed::unsigned(b, &words).into()
    }
}

impl Ring<Number> for Widened {
    fn words(&self) -> usize {
        self.inner.words()
    }

    fn modulus(&self) -> Number {
        self.inner.modulus().into()
    }

    fn enter(&self, b: &Builder, limbs: &Row) -> Number {
        let x = self.inner.enter(b, &self.words_of(b, limbs));
        match self.montgomery {
            true => self.rescaled(b, &x, false),
            false => x.into(),
        }
    }

    fn leave(&self, b: &Builder, x: &Number, width: &Width) -> Row {
        match self.montgomery {
            true => self.rescaled(b, &self.fixed(b, x), true).wrapped(b, width),
            false => x.wrapped(b, width),
        }
    }

    fn residue(&self, b: &Builder, x: &Number, _: Reduced) -> Number {
        let x = x.known(b).unwrap_or_else(|| {
            let (magnitude, sign) = x.magnitude(b);
            let [_, remainder] = divide(b, &magnitude, &self.modulus());
            let remainder = self.words_of(b, &remainder.unsigned_limbs(b));
            let words = modular::negate_if(b, sign, &remainder, &self.inner.modulus().limbs);
            Fixed::unsigned(b, &words)
        });
        self.inner.residue(b, &x, Reduced::Fully).into()
    }

    fn small_factor(&self, literal: &BigInt) -> Option<BigInt> {
        self.inner.small_factor(literal)
    }

    fn times_word(&self, b: &Builder, x: &Number, word: Word, _: Reduced) -> Option<Number> {
        let multiple = (self.inner).times_word(b, &self.fixed(b, x), word, Reduced::Fully)?;
        Some(multiple.into())
    }

    fn combine(&self, b: &Builder, sum: &Sum<Number>, _: Reduced) -> Number {
        let fixed = sum.try_map(|x| Some(self.fixed(b, x)));
        let fixed = fixed.expect("each residue has the modulus's words");
        self.inner.combine(b, &fixed, Reduced::Fully).into()
    }

    fn half(&self, b: &Builder, x: &Number) -> Number {
        self.inner.half(b, &self.fixed(b, x)).into()
    }

    fn times_r(&self, b: &Builder, x: &Number, _: Reduced) -> Number {
        let x = self.inner.times_r(b, &self.fixed(b, x), Reduced::Fully);
        self.rescaled(b, &x, true)
    }

    fn over_r(&self, b: &Builder, x: &Number, _: Reduced) -> Number {
        let x = self.inner.over_r(b, &self.fixed(b, x), Reduced::Fully);
        self.rescaled(b, &x, false)
    }

    fn inverse(&self, b: &Builder, x: &Number) -> Number {
        self.inner.inverse(b, &self.fixed(b, x)).into()
    }
}
