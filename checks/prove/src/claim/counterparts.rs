//! The steps of a formula that are not polynomials, found among what the code computed.
//!
//! Samples pick a candidate, and it is used only once it is proved to be that step.

use super::needs::ALL;
use super::{Claim, power};
use crate::algebra::{Dyadic, Interval, Poly};
use carry_chain_syntax::Kind;

/// How many of the code's last remainders are tried for a quotient's.
const MAX_REMAINDERS: usize = 4;

impl Claim<'_> {
    /// The bit that says that `value` is negative.
    pub(super) fn is_negative(&mut self, value: &Poly) -> Poly {
        self.find_sign(value)
            .unwrap_or_else(|| self.new_sign(value))
    }

    /// As [`Self::is_negative`], but it may be anything where `value` is 0.
    pub(super) fn is_negative_or_either(&mut self, value: &Poly) -> Poly {
        let found = self
            .find_sign(value)
            .or_else(|| Some(self.find_sign(&value.negated())?.complement()));
        found.unwrap_or_else(|| self.new_sign(value))
    }

    /// The bit that says that `value` does not fit in N limbs.
    pub(super) fn overflows(&mut self, value: &Poly) -> Poly {
        if self.spec.signed {
            let low = self.signed_remainder(value);
            let excess = self
                .facts
                .in_limbs_of_numbers(&(value - low))
                .shifted(-self.bits);
            return self.is_zero(&excess, Kind::Integer).complement();
        }
        let room = Poly::constant(Dyadic::ones(self.bits)) - value;
        if let Some((below, above)) = self
            .find_sign(value)
            .and_then(|below| Some((below, self.find_sign(&room)?)))
        {
            return below + above;
        }
        let excess = self.shift_right(value, self.bits);
        self.is_zero(&excess, Kind::Integer).complement()
    }

    pub(super) fn index_residues(&mut self) {
        let scale = self.scale(Kind::Residue);
        for number in Vec::from_iter(self.numbers().filter(|_| self.spec.modulus.is_some())) {
            // A product that is not yet reduced is scaled twice.
            for times in 1..=if scale == 0 { 1 } else { 2 } {
                let plain = number.shifted(-times * scale);
                self.residues
                    .entry(self.facts.residues(&plain, &self.modulus))
                    .or_default()
                    .push(plain);
            }
        }
    }

    /// A number of the code that has the low `need` bits of `value`, and is not seen to leave `within`.
    pub(super) fn held_integer(
        &self,
        value: &Poly,
        need: i64,
        within: Option<&Interval>,
    ) -> Option<Poly> {
        let (range, samples) = (self.facts.range(value), self.facts.samples(value));
        let is_within =
            |number: &Poly| within.is_none_or(|within| self.facts.range(number).is_within(within));
        self.numbers().filter(is_within).find(|number| {
            // Two values whose difference is small are equal if they are congruent.
            let both = self.facts.range(number).hull(range.clone());
            let bits = need.min((both.high - both.low).bits().max(1));
            let mut pairs = self.facts.samples(number).into_iter().zip(&samples);
            pairs.all(|(own, other)| (own - other).is_multiple_of_power(bits))
                && self.is_congruent(number, value, &power(bits))
        })
    }

    /// A number of the code that is congruent to the residue `value`.
    pub(super) fn held_residue(&self, value: &Poly) -> Option<Poly> {
        let mut candidates = self
            .residues
            .get(&self.facts.residues(value, &self.modulus))?
            .iter();
        candidates
            .find(|candidate| self.is_congruent(candidate, value, &self.modulus))
            .cloned()
    }

    /// `value` wrapped to N limbs in two's complement.
    pub(super) fn signed_remainder(&mut self, value: &Poly) -> Poly {
        let (storable, radix) = (Interval::signed(self.bits), power(self.bits));
        let found = [value.clone()]
            .into_iter()
            .chain(self.numbers())
            .find(|rest| {
                self.facts.range(rest).is_within(&storable)
                    && self.is_congruent(rest, value, &radix)
            });
        found.unwrap_or_else(|| {
            let unsigned = self.remainder(value, &Dyadic::power(self.bits));
            let signed = &unsigned
                - self
                    .shift_right(&unsigned, self.bits - 1)
                    .shifted(self.bits);
            self.facts.name(signed, storable)
        })
    }

    /// The floor of `value / divisor`, or anything with its low `need` bits.
    pub(super) fn quotient(&mut self, value: &Poly, divisor: &Dyadic, need: i64) -> Poly {
        if divisor.inverse().is_some() {
            return self.shift_right(value, divisor.trailing_zeros());
        }
        let (remainders, range) = (
            Interval::new(0, divisor - Dyadic::from(1)),
            self.facts.range(value),
        );
        let is_it = |quotient: &Poly| {
            // Two values whose difference is small are equal if they are congruent.
            let both = self
                .facts
                .range(quotient)
                .hull(range.clone())
                .hull(Interval::new(-1, 0));
            let (rest, bits) = (
                value - quotient.scaled(divisor),
                need.min((both.high - both.low).bits()),
            );
            let modulus = Poly::constant(divisor.shifted(bits));
            let residues = self.facts.residues(&rest, &modulus);
            residues
                .into_iter()
                .all(|residue| Dyadic::from(residue) < *divisor)
                && (self.facts.range(&rest).is_within(&remainders)
                    || self.is_almost_held(&rest, divisor, bits)
                    || self.facts.is_within(&rest, &remainders))
        };
        let numbers = Vec::from_iter(self.numbers());
        let found = [Poly::default()]
            .into_iter()
            .chain(numbers.into_iter().rev())
            .find(is_it);
        found.unwrap_or_else(|| {
            self.missing
                .get_or_insert("the code computes the quotient of `/` or the remainder of `%`");
            self.facts.divide_by(value, divisor).0
        })
    }

    /// Whether `rest` is below `divisor` modulo 2^bits times that, being a number of the code less
    /// the multiples that correct its quotient. Long division ends with such a number.
    fn is_almost_held(&self, rest: &Poly, divisor: &Dyadic, bits: i64) -> bool {
        let (remainders, modulus) = (
            Interval::new(0, divisor - Dyadic::from(1)),
            Poly::constant(divisor.clone()),
        );
        let candidates = Vec::from_iter(
            self.numbers()
                .filter(|number| self.facts.may_be_multiple(&(rest - number), &modulus)),
        );
        candidates.iter().rev().take(MAX_REMAINDERS).any(|number| {
            let correction = self
                .facts
                .in_selectors(&(rest - number), bits + divisor.trailing_zeros());
            correction
                .map(|correction| number + correction)
                .is_some_and(|remainder| {
                    self.facts.is_within(&remainder, &remainders)
                        && self.is_congruent(rest, &remainder, &modulus.shifted(bits))
                })
        })
    }

    /// `value` modulo `divisor`, from 0 up.
    pub(super) fn remainder(&mut self, value: &Poly, divisor: &Dyadic) -> Poly {
        let (remainders, modulus) = (
            Interval::new(0, divisor - Dyadic::from(1)),
            Poly::constant(divisor.clone()),
        );
        let found = [value.clone()]
            .into_iter()
            .chain(self.numbers())
            .find(|rest| {
                self.facts.range(rest).is_within(&remainders)
                    && self.is_congruent(rest, value, &modulus)
            });
        found.unwrap_or_else(|| {
            let rest = value - self.quotient(value, divisor, ALL).scaled(divisor);
            self.facts.name(rest, remainders)
        })
    }

    pub(super) fn numbers(&self) -> impl Iterator<Item = Poly> {
        self.facts.numbers().iter().map(|number| number.var.into())
    }

    pub(super) fn is_congruent(&self, x: &Poly, y: &Poly, modulus: &Poly) -> bool {
        self.facts.may_be_multiple(&(x - y), modulus)
            && self.facts.is_multiple(&(x - y), modulus).is_ok()
    }

    fn new_sign(&mut self, value: &Poly) -> Poly {
        let sign = self.facts.is_negative(value);
        self.facts.mark_selector(&sign);
        sign
    }

    fn find_sign(&self, value: &Poly) -> Option<Poly> {
        let range = self.facts.range(value);
        if range.high.is_negative() || !range.low.is_negative() {
            return Some(Poly::constant(u32::from(range.high.is_negative())));
        }
        let (negative, rest) = (Interval::new(range.low, -1), Interval::new(0, range.high));
        let signs: Vec<Dyadic> = self
            .facts
            .samples(value)
            .iter()
            .map(|sample| u32::from(sample.is_negative()).into())
            .collect();
        let is_sign = |bit: &Poly| {
            self.facts.samples(bit) == signs
                && self.facts.is_within_if(value, &negative, bit, 1)
                && self.facts.is_within_if(value, &rest, bit, 0)
        };
        let bits = self
            .facts
            .selectors()
            .into_iter()
            .flat_map(|bit| [bit.complement(), bit]);
        // Where the code tests a sign that is always the same, its own bit keeps the two sides alike.
        bits.chain([0, 1].map(Poly::constant)).find(is_sign)
    }
}
