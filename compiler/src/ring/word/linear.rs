//! Sums of words with constant factors.
//!
//! `factor * x - quotient * modulus` is small for any good estimate of the quotient, so its low word
//! is all of it, and narrow products are enough.

use super::{OneWord, span, word, wrapped};
use crate::analysis::{Range, power_of_two};
use crate::ir::{Builder, Word};
use crate::limbs::{Number, Sum};
use crate::machine::tuned::word::{LONG_SUM, ROOMY_BITS};
use crate::ring::Reduced;
use crate::ring::field::estimate;
use num_bigint::BigInt;
use num_integer::Integer;
use num_traits::{One, Signed, Zero};

/// A word of a sum.
struct Term {
    is_subtracted: bool,
    x: Number,
}

impl Term {
    fn plus(x: Number) -> Self {
        Self {
            is_subtracted: false,
            x,
        }
    }

    fn minus(x: Number) -> Self {
        Self {
            is_subtracted: true,
            x,
        }
    }
}

impl OneWord {
    /// A word that is congruent to the sum of `multiples`.
    pub(super) fn linear(&self, b: &Builder, multiples: &[(BigInt, Number)]) -> Number {
        let mut terms = Vec::new();
        let mut constant = BigInt::zero();
        for (factor, x) in multiples {
            let factor = self.field.balanced(factor);
            match x.range.constant() {
                Some(value) => constant += factor * value,
                None if factor.is_zero() => {}
                None => terms.push(Term {
                    is_subtracted: factor.is_negative(),
                    x: self.times(b, &factor.abs(), x),
                }),
            }
        }
        // A sum that starts with a positive term needs no negation.
        terms.sort_by_key(|term| term.is_subtracted);
        let total = if terms.len() >= LONG_SUM {
            self.long_sum(b, terms)
        } else {
            let add = |total, term| self.add(b, total, term);
            terms.into_iter().fold(Number::constant(0), add)
        };
        self.add_constant(b, &total, constant.mod_floor(&self.modulus))
    }

    /// Whether a value should be left in `range`. With few spare bits, a second step that is put off
    /// is soon taken, and perhaps by several users.
    fn is_worthwhile(&self, range: &Range) -> bool {
        let is_roomy = self.modulus.bits() <= ROOMY_BITS;
        self.fits(range) && (is_roomy || self.steps(range, Reduced::Fully) <= 1)
    }

    /// `total + term`, with the wider of the two tightened for as long as that would not fit.
    fn add(&self, b: &Builder, total: Number, term: Term) -> Number {
        let mut left = self.best(b, &total);
        let mut right = self.best(b, &term.x);
        let sign = BigInt::from(if term.is_subtracted { -1 } else { 1 });
        loop {
            let range = left.range.add(&right.range.times(&sign));
            if self.is_worthwhile(&range) {
                let sum = match term.is_subtracted {
                    true => b.wrapping_subtract(word(&left), word(&right)),
                    false => b.wrapping_add(word(&left), word(&right)),
                };
                return Number::new(b, &[sum], range);
            }
            let both = [&mut left, &mut right].into_iter();
            let loose = both.filter(|x| !self.is_reduced(&x.range, Reduced::Fully));
            let widest = loose.max_by_key(|x| span(&x.range));
            let widest = widest.expect("the sum or difference of two reduced words fits");
            *widest = self.tighten(b, widest);
        }
    }

    /// Adds `constant`, or that less the modulus: a sum around 0 is ready for a signed product.
    fn add_constant(&self, b: &Builder, x: &Number, constant: BigInt) -> Number {
        if x.range.constant().is_some() || constant.is_zero() {
            return self.add(b, x.clone(), Term::plus(Number::constant(constant)));
        }
        let x = self.unsigned(b, x);
        self.add(
            b,
            x,
            Term::minus(Number::constant(&self.modulus - constant)),
        )
    }

    /// Lets the sum grow to two words, after joining the neighbours that fit in one.
    fn long_sum(&self, b: &Builder, terms: Vec<Term>) -> Number {
        let mut parts: Vec<Number> = Vec::new();
        for term in terms {
            let mut x = self.unsigned(b, &term.x);
            if term.is_subtracted {
                x = self.negated(b, &x);
            }
            if let Some(last) = parts.pop_if(|last| self.fits(&last.range.add(&x.range))) {
                x = self.add(b, last, Term::plus(x));
            }
            parts.push(x);
        }
        let total = parts
            .into_iter()
            .fold(Sum::default(), |sum, part| sum.plus(1, part));
        self.narrow(b, total.exact(b))
    }

    /// `-x`, as a word that is at most the modulus.
    pub(super) fn negated(&self, b: &Builder, x: &Number) -> Number {
        let x = self.reduce(b, x, Reduced::Fully);
        self.add(b, Number::constant(self.modulus.clone()), Term::minus(x))
    }

    /// A word that is congruent to `factor * x`, for a positive factor below half the modulus.
    fn times(&self, b: &Builder, factor: &BigInt, x: &Number) -> Number {
        let scaled = |range: &Range| range.times(factor);
        let is_direct = |range: &Range| self.is_worthwhile(&scaled(range));
        let method = |range: &Range| (is_direct(range), self.shift_for(factor, range).is_some());
        let mut x = self.best(b, x);
        let is_one_step =
            !factor.is_one() && !is_direct(&x.range) && self.steps(&x.range, Reduced::Fully) == 1;
        if is_one_step && method(&self.tightening(&x.range).1) > method(&x.range) {
            x = self.tighten(b, &x);
        }
        if factor.is_one() {
            return x;
        }
        if *factor == 3.into() && !is_direct(&x.range) {
            // These are no more instructions than a quotient takes, and leave the multiplier free.
            let twice = self.times(b, &2.into(), &x);
            return self.add(b, twice, Term::plus(x));
        }
        if is_direct(&x.range) {
            let product = b.wrapping_multiply(word(&x), wrapped(factor));
            return Number::new(b, &[product], scaled(&x.range));
        }
        (self.by_shift(b, factor, &x)).unwrap_or_else(|| self.by_reciprocal(b, factor, &x))
    }

    /// If `factor << bits` is near enough to the modulus for `x >> bits` to be the quotient: `bits`,
    /// and the range that is left. That holds for most tiny factors, for the powers of 1/2 in a field
    /// with many roots of unity, and for every power of two modulo 2^k - 1.
    fn shift_for(&self, factor: &BigInt, x: &Range) -> Option<(usize, Range)> {
        let above = (&self.modulus / factor).bits() as usize;
        let left = |bits: usize| {
            let low = Range::of_bits(bits).times(factor);
            let quotient = x.shift_right(bits);
            let range = low.add(&quotient.times(&((factor << bits) - &self.modulus)));
            (self.fits(&range) && quotient.words() <= 1).then_some((bits, range))
        };
        let best = [above - 1, above].into_iter().filter_map(left);
        best.min_by_key(|(_, range)| span(range))
    }

    fn by_shift(&self, b: &Builder, factor: &BigInt, x: &Number) -> Option<Number> {
        let (bits, range) = self.shift_for(factor, &x.range)?;
        let quotient = match x.range.is_signed() {
            true => b.shift_right_signed(word(x), bits as u32),
            false => word(&x.right_by(b, bits, 1)),
        };
        Some(self.remainder(b, factor, x, quotient, range))
    }

    /// Shoup's method: the quotient is the high word of a product with `2^32 factor / modulus`.
    /// See Harvey, "Faster arithmetic for number-theoretic transforms", 2014.
    pub(super) fn by_reciprocal(&self, b: &Builder, factor: &BigInt, x: &Number) -> Number {
        let x = self.unsigned(b, x);
        let (ratio, lost) = (factor << 32u32).div_rem(&self.modulus);
        let high = (&x.range.high * lost + (power_of_two(32) - 1) * &self.modulus) >> 32;
        let quotient = b.multiply_high(word(&x), wrapped(&ratio), Word::ZERO);
        self.remainder(b, factor, &x, quotient, Range::new(0, high))
    }

    /// `factor * x - quotient * modulus`, which is in `range`.
    fn remainder(
        &self,
        b: &Builder,
        factor: &BigInt,
        x: &Number,
        quotient: Word,
        range: Range,
    ) -> Number {
        let product = b.wrapping_multiply(word(x), wrapped(factor));
        let rest = b.wrapping_multiply_add(quotient, wrapped(&-&self.modulus), product);
        Number::new(b, &[rest], range)
    }

    /// A word that is congruent to `x`, which is not negative and has up to two.
    pub(super) fn narrow(&self, b: &Builder, x: Number) -> Number {
        if self.fits(&x.range) {
            return x;
        }
        if let Some(rest) = self.by_shift(b, &BigInt::one(), &x) {
            return rest;
        }
        let bits = self.modulus.bits() as usize;
        let length = x.range.magnitude_bits();
        let is_mersenne = self.modulus.magnitude().count_ones() == bits as u64;
        if !is_mersenne && length < bits + 32 {
            let (_, rest) = estimate(b, &x, &self.modulus);
            if self.fits(&rest.range) {
                return rest;
            }
        }
        let cuts_at_modulus = is_mersenne && length <= bits + 32;
        let cut = if cuts_at_modulus { bits } else { 32 };
        let high = (power_of_two(cut), x.right_by(b, cut, 1));
        let multiples = [high, (BigInt::one(), x.low_bits(b, cut))];
        self.linear(b, &multiples)
    }
}
