//! The steps of a formula that are not polynomials, found among what the code computed.
//!
//! Samples pick a candidate, and it is used only once it is proved to be that step.

use super::{Claim, power};
use crate::algebra::{Dyadic, Interval, Modulus, Poly};
use crate::core::{BitOp, Number};
use carry_chain_syntax::Kind;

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
    pub(super) fn overflows(&mut self, value: &Poly) -> Result<Poly, String> {
        let value = &match self.spec.signed {
            true => value + power(self.bits - 1),
            false => value.clone(),
        };
        let room = Poly::constant(Dyadic::ones(self.bits)) - value;
        if let Some((below, above)) = self
            .find_sign(value)
            .and_then(|below| Some((below, self.find_sign(&room)?)))
        {
            return Ok(below + above);
        }
        let excess = self.shift_right(value, self.bits);
        Ok(self.is_zero(&excess, Kind::Integer)?.complement())
    }

    /// The bit that says that `value`, an integer or a residue, is 0.
    pub(super) fn is_zero(&mut self, value: &Poly, kind: Kind) -> Result<Poly, String> {
        let stored = value.shifted(self.scale(kind));
        for (differs, differences) in self.facts.zero_tests() {
            let modulus = if kind == Kind::Residue {
                self.modulus.clone()
            } else {
                power(32 * differences.len() as i64)
            };
            // Each difference is of two words, so their weighted sum is 0 only if all of them are.
            let sum = self.orient(&differences, &stored, &modulus);
            let is_small = |value: &Poly| {
                self.is_below(value, &modulus) && self.is_below(&value.negated(), &modulus)
            };
            let are_words = differences.iter().all(|word| {
                self.facts
                    .range(word)
                    .is_within(&Interval::new(Dyadic::ones(32).negated(), Dyadic::ones(32)))
            });
            if are_words
                && self.is_congruent(&sum, &stored, &modulus)
                && is_small(&sum)
                && (kind == Kind::Residue || is_small(value))
            {
                return Ok(differs.complement());
            }
        }
        match (kind, value.as_constant().zip(self.modulus.as_constant())) {
            (Kind::Residue, Some((constant, modulus))) => Ok(Poly::constant(u32::from(
                Modulus::least_residue(&constant, &modulus.integer()) == 0.into(),
            ))),
            (Kind::Residue, _) => Err(
                "it is left to show that the code tests the residues of `==` for equality"
                    .to_owned(),
            ),
            _ => Ok((self.is_negative(value) + self.is_negative(&value.negated())).complement()),
        }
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

    /// A residue in terms of a number that the code holds, so that later products stay small.
    pub(super) fn residue_as_number(&self, value: Poly) -> Poly {
        if value.degree() < 2 {
            value
        } else {
            self.held_residue(&value).unwrap_or(value)
        }
    }

    /// The same for a sum that is multiplied by `other`.
    pub(super) fn residue_as_factor(&self, value: &Poly, other: &Poly) -> Poly {
        let is_plain =
            value.terms().len() < 2 && value.degree() < 2 || other.as_constant().is_some();
        if is_plain {
            None
        } else {
            self.held_residue(value)
        }
        .unwrap_or_else(|| value.clone())
    }

    fn held_residue(&self, value: &Poly) -> Option<Poly> {
        let mut candidates = self
            .residues
            .get(&self.facts.residues(value, &self.modulus))?
            .iter();
        candidates
            .find(|candidate| self.is_congruent(candidate, value, &self.modulus))
            .cloned()
    }

    /// `value` wrapped to N limbs in two's complement.
    pub(super) fn signed_remainder(&mut self, value: &Poly) -> Result<Poly, String> {
        let (storable, radix) = (Interval::signed(self.bits), power(self.bits));
        let found = [value.clone()]
            .into_iter()
            .chain(self.numbers())
            .find(|rest| {
                self.facts.range(rest).is_within(&storable)
                    && self.is_congruent(rest, value, &radix)
            });
        if let Some(found) = found {
            return Ok(found);
        }
        let unsigned = self.remainder(value, &Dyadic::power(self.bits))?;
        Ok(&unsigned
            - self
                .shift_right(&unsigned, self.bits - 1)
                .shifted(self.bits))
    }

    /// The floor of `value / divisor`.
    pub(super) fn quotient(&mut self, value: &Poly, divisor: &Dyadic) -> Result<Poly, String> {
        if divisor.inverse().is_some() {
            return Ok(self.shift_right(value, divisor.trailing_zeros()));
        }
        let remainders = Interval::new(0, divisor - Dyadic::from(1));
        let mut candidates = self.numbers().chain([Poly::default()]);
        let found = candidates.find(|quotient| {
            self.facts
                .is_within(&(value - quotient.scaled(divisor)), &remainders)
        });
        found.ok_or_else(|| {
            "it is left to show that the code computes the quotient of `/`".to_owned()
        })
    }

    /// `value` modulo `divisor`, from 0 up.
    pub(super) fn remainder(&mut self, value: &Poly, divisor: &Dyadic) -> Result<Poly, String> {
        let remainders = Interval::new(0, divisor - Dyadic::from(1));
        let mut candidates = [value.clone()].into_iter().chain(self.numbers());
        let found = candidates.find(|rest| {
            self.facts.range(rest).is_within(&remainders)
                && self.is_congruent(rest, value, &Poly::constant(divisor.clone()))
        });
        drop(candidates);
        match found {
            Some(remainder) => Ok(remainder),
            None => Ok(value
                - self
                    .quotient(value, divisor)
                    .map_err(|_| "it is left to show that the code computes the remainder of `%`")?
                    .scaled(divisor)),
        }
    }

    /// The floor of `value / 2^bits`.
    pub(super) fn shift_right(&mut self, value: &Poly, bits: i64) -> Poly {
        let (word, bit) = ((bits / 32) as usize, bits % 32);
        if let Some((words, above)) = self.words(value, word + 1) {
            let cut = self.facts.divide(&words[word], bit).0;
            return cut
                + Poly::pack(&words[word + 1..]).shifted(32 - bit)
                + above.shifted(32 * words.len() as i64 - bits);
        }
        let quotient = self.facts.divide(value, bits).0;
        match self.words(&quotient, 1) {
            Some((words, above)) => Poly::pack(&words) + above.shifted(32 * words.len() as i64),
            None => quotient,
        }
    }

    /// `x & y` on integers in two's complement.
    pub(super) fn and(&mut self, x: &Poly, y: &Poly) -> Result<Poly, String> {
        for (x, y) in [(x, y), (y, x)] {
            if let Some(mask) = y
                .as_constant()
                .filter(|mask| *mask == Dyadic::ones(mask.bits()))
            {
                return self.remainder(x, &Dyadic::power(mask.bits()));
            }
        }
        let missing =
            || "it is left to show that the code computes both sides of `&`, `|` or `^`".to_owned();
        let mut sides = [
            self.words(x, 1).ok_or_else(missing)?,
            self.words(y, 1).ok_or_else(missing)?,
        ];
        let length = sides[0].0.len().max(sides[1].0.len());
        for (words, above) in &mut sides {
            while words.len() < length {
                let (rest, word) = self.facts.divide(above, 32);
                words.push(word);
                *above = rest;
            }
        }
        let [(x, x_above), (y, y_above)] = sides;
        let low: Vec<Poly> = x
            .iter()
            .zip(&y)
            .map(|(x, y)| self.facts.bitwise(BitOp::And, x, y, 32))
            .collect();
        Ok(Poly::pack(&low)
            + self
                .facts
                .and_of_integers(&x_above, &y_above)
                .shifted(32 * length as i64))
    }

    /// At least `count` low words of `value`, as the code holds them, and what is above them.
    fn words(&mut self, value: &Poly, count: usize) -> Option<(Vec<Poly>, Poly)> {
        if let Some(constant) = value.as_constant() {
            let count = count.max(constant.bits() as usize / 32 + 1) as i64;
            let words =
                (0..count).map(|index| Poly::constant(constant.divide(32 * index).0.divide(32).1));
            return Some((
                words.collect(),
                Poly::constant(constant.divide(32 * count).0),
            ));
        }
        if self
            .facts
            .as_scaled_bit(value)
            .is_some_and(|(_, scale)| scale.bits() == 1)
        {
            // A bit or its negation.
            let (above, word) = self.facts.divide(value, 32);
            return Some((vec![word], above)).filter(|_| count == 1);
        }
        let mut numbers: Vec<&Number> = self
            .facts
            .numbers()
            .iter()
            .filter(|number| number.words.len() >= count)
            .collect();
        numbers.sort_by_key(|number| std::cmp::Reverse(number.bits()));
        let found = numbers
            .into_iter()
            .find(|number| self.is_congruent(&number.var.into(), value, &power(number.bits())))?;
        let (number, words, limbs, bits) = (
            Poly::from(found.var),
            found.words.clone(),
            found.limbs.clone(),
            found.bits(),
        );
        let within_one = Interval::new(Dyadic::ones(bits).negated(), Dyadic::ones(bits));
        let is_exact = self.facts.is_within(&(value - &number), &within_one);
        let whole = if is_exact { &limbs } else { value };
        let above = (whole - Poly::pack(&words)).shifted(-bits);
        let range = self.facts.range(&above);
        Some((words, self.facts.name(above, range)))
    }

    fn numbers(&self) -> impl Iterator<Item = Poly> {
        self.facts.numbers().iter().map(|number| number.var.into())
    }

    fn is_congruent(&self, x: &Poly, y: &Poly, modulus: &Poly) -> bool {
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
        [0, 1]
            .map(Poly::constant)
            .into_iter()
            .chain(bits)
            .find(is_sign)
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
