//! `integer(r)`: a residue as the integer from 0 up to the modulus.
//!
//! Code keeps only the limbs of it that it goes on to read, so it may hold no such number. The value
//! is then built from what came before the last step.

use super::{Claim, power};
use crate::algebra::{Dyadic, Interval, Poly};
use carry_chain_syntax::NodeId;

impl Claim<'_> {
    pub(super) fn plain_value(&mut self, id: NodeId) -> Poly {
        let value = self.held(id);
        let modulus = self.modulus.clone();
        let range = Interval::new(0, self.facts.range(&modulus).high - Dyadic::from(1));
        let samples = self.facts.residues(&value, &modulus);
        if value.as_constant().is_some() && modulus.as_constant().is_some() {
            return Poly::constant(samples[0].clone());
        }
        let is_congruent = |number: &Poly| self.is_congruent(number, &value, &modulus);
        let mut candidates = Vec::from_iter(self.numbers().filter(is_congruent));
        if !candidates
            .iter()
            .any(|number| self.is_between(number, 0, 1))
        {
            candidates.extend(self.montgomery_quotient(&value));
        }
        if let Some(number) = candidates
            .iter()
            .find(|number| self.is_between(number, 0, 1))
        {
            return number.clone();
        }
        for least in [0, -1] {
            if let Some(number) = candidates
                .iter()
                .rfind(|number| self.is_between(number, least, least + 2))
            {
                let excess = number - modulus.scaled(&(least + 1).into());
                let plain = self.is_negative(&excess) * &modulus + excess;
                return self.facts.name(plain, range);
            }
        }
        self.missing
            .get_or_insert("the code computes the plain value of `integer(..)`");
        self.facts
            .input(range, samples.into_iter().map(Dyadic::from).collect())
    }

    /// Whether `number` is at least `low` times the modulus, and below `high` times it.
    fn is_between(&self, number: &Poly, low: i32, high: i32) -> bool {
        let times = |factor: i32| self.modulus.scaled(&factor.into());
        self.is_below(&(times(low) - Poly::constant(1)), number)
            && self.is_below(number, &times(high))
    }

    /// For `x / R`: the integer `(x + Q * modulus) / R`, if the code holds the words of such a Q.
    fn montgomery_quotient(&mut self, value: &Poly) -> Option<Poly> {
        let stored = Some(value.shifted(self.bits)).filter(|x| x.is_multiple_of_power(0))?;
        let radix = Dyadic::power(self.bits).integer();
        let pairs = self
            .facts
            .samples(&stored)
            .into_iter()
            .zip(self.facts.samples(&self.modulus));
        let factor = |(x, modulus): (Dyadic, Dyadic)| {
            Some(Dyadic::from(
                -x.integer() * modulus.integer().modinv(&radix)?,
            ))
        };
        let factors: Vec<Dyadic> = pairs.map(factor).collect::<Option<_>>()?;
        let word = |index: i64| {
            let own = |factor: &Dyadic| factor.divide(32 * index).0.divide(32).1;
            self.facts
                .with_samples(&Vec::from_iter(factors.iter().map(own)))
        };
        let words: Vec<Poly> = (0..self.bits / 32).map(word).collect::<Option<_>>()?;
        let sum = stored + Poly::pack(&words) * &self.modulus;
        self.facts.is_multiple(&sum, &power(self.bits)).ok()?;
        let quotient = sum.shifted(-self.bits);
        let range = self.facts.range(&quotient);
        Some(self.facts.name(quotient, range))
    }
}
