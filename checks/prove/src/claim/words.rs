//! The steps of a formula that work on limbs, in the limbs that the code holds.

use super::{Claim, power};
use crate::algebra::{Dyadic, Interval, Poly};
use crate::core::{BitOp, Number};

/// An integer as its low words, and what is above them.
type Split = (Vec<Poly>, Poly);

impl Claim<'_> {
    /// The floor of `value / 2^bits`.
    pub(super) fn shift_right(&mut self, value: &Poly, bits: i64) -> Poly {
        let range = self.facts.range(value).quotients(bits);
        if let Some(only) = range.single() {
            return Poly::constant(only.clone());
        }
        let (word, bit) = ((bits / 32) as usize, bits % 32);
        let quotient = match self.held_words(value, word + 1) {
            Some((words, above)) => {
                self.facts.divide(&words[word], bit).0
                    + Poly::pack(&words[word + 1..]).shifted(32 - bit)
                    + above.shifted(32 * words.len() as i64 - bits)
            }
            None => {
                let quotient = self.facts.divide(value, bits).0;
                match self.held_words(&quotient, 1) {
                    Some((words, above)) => {
                        Poly::pack(&words) + above.shifted(32 * words.len() as i64)
                    }
                    None => quotient,
                }
            }
        };
        if self.facts.range(&quotient).is_within(&range) {
            quotient
        } else {
            self.facts.name(quotient, range)
        }
    }

    /// `op` on integers in two's complement. It need only be right modulo 2^`need`.
    pub(super) fn bitwise(&mut self, op: BitOp, x: &Poly, y: &Poly, need: i64) -> Poly {
        let ranges = [x, y].map(|side| self.facts.range(side));
        let width = |range: &Interval| range.low.bits().max(range.high.bits());
        let natural = ranges
            .iter()
            .filter(|range| op == BitOp::And && !range.low.is_negative());
        let bits = natural
            .map(width)
            .min()
            .unwrap_or(width(&ranges[0]).max(width(&ranges[1])));
        let count = (bits.min(need).max(1) as usize).div_ceil(32);
        let [(x, x_above), (y, y_above)] = [x, y].map(|side| self.words(side, count));
        let low = Vec::from_iter(
            x.iter()
                .zip(&y)
                .map(|(x, y)| self.facts.bitwise(op, x, y, 32)),
        );
        let above = match need <= 32 * count as i64 {
            true => Poly::default(),
            false => {
                let and = self.facts.and_of_integers(&x_above, &y_above);
                let above = op.in_terms_of_and(&x_above, &y_above, &and);
                let signs = Interval::new(-1, 0);
                match [&x_above, &y_above]
                    .iter()
                    .all(|above| self.facts.range(above).is_within(&signs))
                {
                    true => self.facts.name(above, signs),
                    false => above,
                }
            }
        };
        let value = Poly::pack(&low) + above.shifted(32 * count as i64);
        self.splits.insert(value.clone(), (low, above));
        value
    }

    /// Exactly `count` low words of `value`, and what is above them.
    fn words(&mut self, value: &Poly, count: usize) -> Split {
        let held = self.held_words(value, 1);
        let (mut words, mut above) =
            held.unwrap_or_else(|| (Vec::new(), self.facts.in_limbs_of_numbers(value)));
        while words.len() < count {
            let (rest, word) = self.facts.divide(&above, 32);
            words.push(word);
            above = rest;
        }
        let extra = words.split_off(count);
        let above = Poly::pack(&extra) + above.shifted(32 * extra.len() as i64);
        let range = self.facts.range(value).quotients(32 * count as i64);
        let above = match range.single() {
            Some(only) => Poly::constant(only.clone()),
            None => self.facts.name(above, range),
        };
        (words, above)
    }

    /// At least `count` low words of `value`, if the code holds them, and what is above them.
    fn held_words(&mut self, value: &Poly, count: usize) -> Option<Split> {
        if let Some(known) = self
            .splits
            .get(value)
            .filter(|known| known.0.len() >= count)
        {
            return Some(known.clone());
        }
        if value.as_constant().is_some() || self.facts.as_scaled_bit(value).is_some() {
            return None;
        }
        let mut numbers: Vec<&Number> = self
            .facts
            .numbers()
            .iter()
            .filter(|number| number.words.len() >= count)
            .collect();
        numbers.sort_by_key(|number| {
            (
                *value != number.var.into(),
                std::cmp::Reverse(number.bits()),
            )
        });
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
        let range = self.facts.range(value).quotients(bits);
        Some((words, self.facts.name(above, range)))
    }
}
