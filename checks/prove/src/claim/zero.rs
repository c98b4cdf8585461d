//! Tests for equality, found among those that the code makes.

use super::{Claim, power};
use crate::algebra::{Dyadic, Interval, Modulus, Poly};
use carry_chain_syntax::Kind;
use std::collections::BTreeSet;

/// How many bits a test for zero is split on.
const MAX_CASE_BITS: usize = 6;

impl Claim<'_> {
    /// The bit that says that `value`, an integer or a residue, is 0.
    pub(super) fn is_zero(&mut self, value: &Poly, kind: Kind) -> Poly {
        let stored = value.shifted(self.scale(kind));
        if let Some(is_zero) = self.is_zero_by_cases(&stored, kind) {
            return is_zero;
        }
        // A multiple of 2^k cannot cancel a constant that is none.
        let constant = value.coefficient(&[]);
        let is_above = (value - Poly::constant(constant.clone()))
            .is_multiple_of_power(constant.trailing_zeros() + 1);
        if kind != Kind::Residue && !constant.is_zero() && is_above {
            return Poly::default();
        }
        if let Some(differs) = self.tested(&stored, kind) {
            return differs.complement();
        }
        if kind != Kind::Residue {
            return (self.is_negative(value) + self.is_negative(&value.negated())).complement();
        }
        self.missing
            .get_or_insert("the code tests the residues of `==` for equality");
        let residues = self.facts.residues(value, &self.modulus).into_iter();
        let samples = residues.map(|residue| u32::from(residue == 0.into()).into());
        self.facts.input(Interval::unsigned(1), samples.collect())
    }

    /// The same for a value that depends on a few bits alone.
    fn is_zero_by_cases(&self, value: &Poly, kind: Kind) -> Option<Poly> {
        let bits = value.vars();
        let Some(&bit) = bits.first() else {
            let constant = value.as_constant()?;
            return Some(Poly::constant(u32::from(match kind {
                Kind::Residue => {
                    Modulus::least_residue(&constant, &self.modulus.as_constant()?.integer())
                        == 0.into()
                }
                _ => constant.is_zero(),
            })));
        };
        let case =
            |set: u32| self.is_zero_by_cases(&value.substitute(bit, &Poly::constant(set)), kind);
        let are_few = bits.len() <= MAX_CASE_BITS && bits.iter().all(|bit| bit.is_bit);
        let (clear, set) = are_few.then(|| case(0).zip(case(1)))??;
        Some(&clear + Poly::from(bit) * (set - &clear))
    }

    /// A bit of the code that says that the stored `value` is not 0.
    fn tested(&self, value: &Poly, kind: Kind) -> Option<Poly> {
        let limbs = self.facts.in_limbs_of_numbers(value);
        let limbs = limbs.rewrite(None, |var, _| Some(self.facts.as_known_mask(&var.into())));
        let word = Interval::new(Dyadic::ones(32).negated(), Dyadic::ones(32));
        let is_it = |(_, differences): &(Poly, Vec<Poly>)| {
            // Each difference is of two words, and each has a place of its own. So their weighted sum
            // is 0 only if all of them are.
            let is_sum = |(sum, words): (Poly, i64)| {
                let modulus = if kind == Kind::Residue {
                    self.modulus.clone()
                } else {
                    power(32 * words)
                };
                let is_small = |value: &Poly| {
                    self.is_below(value, &modulus) && self.is_below(&value.negated(), &modulus)
                };
                self.is_congruent(&sum, value, &modulus)
                    && is_small(&sum)
                    && (kind == Kind::Residue || is_small(value))
            };
            let in_order = || {
                let words = differences.len() as i64;
                let modulus = if kind == Kind::Residue {
                    self.modulus.clone()
                } else {
                    power(32 * words)
                };
                (self.orient(differences, value, &modulus), words)
            };
            differences
                .iter()
                .all(|difference| self.facts.range(difference).is_within(&word))
                && (self.place(differences, &limbs).is_some_and(is_sum) || is_sum(in_order()))
        };
        Some(self.facts.zero_tests().into_iter().find(is_it)?.0)
    }

    /// The sum of `differences`, each with the weight that it has in `limbs`, and how many words that spans.
    fn place(&self, differences: &[Poly], limbs: &Poly) -> Option<(Poly, i64)> {
        let (mut sum, mut places) = (Poly::default(), BTreeSet::new());
        for difference in differences
            .iter()
            .filter(|difference| !difference.is_zero())
        {
            let difference = self
                .facts
                .as_scaled_bit(difference)
                .map_or(difference.clone(), |mask| mask.0);
            let (monomial, factor) = difference.terms().next_back()?;
            let weight = limbs.coefficient(monomial) * factor.inverse()?;
            let place = weight.inverse().map(|_| weight.trailing_zeros());
            place.filter(|&bits| bits >= 0 && bits % 32 == 0 && places.insert(bits / 32))?;
            sum = sum + difference.scaled(&weight);
        }
        Some((sum, places.last()? + 1))
    }

    /// The weighted sum of `differences`, each with the sign that brings it closest to `value`.
    /// `x ^ y` does not say whether it stands for `x - y` or for `y - x`.
    fn orient(&self, differences: &[Poly], value: &Poly, modulus: &Poly) -> Poly {
        let distance = |sum: &Poly| -> num_bigint::BigInt {
            let [above, below] =
                [value - sum, sum - value].map(|gap| self.facts.residues(&gap, modulus));
            above
                .into_iter()
                .zip(below)
                .map(|(above, below)| above.min(below))
                .sum()
        };
        differences
            .iter()
            .enumerate()
            .rev()
            .fold(Poly::default(), |sum, (index, difference)| {
                let term = difference.shifted(32 * index as i64);
                let (plus, minus) = (&sum + &term, &sum - &term);
                if distance(&minus) < distance(&plus) {
                    minus
                } else {
                    plus
                }
            })
    }
}
