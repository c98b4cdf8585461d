//! Division by a power of two, which is what wrapping, carrying, shifting and comparing all are.
//!
//! The work is in noticing that a quotient or a remainder is already known under another name.

use super::{Definition, Division, Facts};
use crate::algebra::{Dyadic, Interval, Modulus, Poly, Var};
use std::rc::Rc;

/// How many wrapped words are looked through, as a rule and when samples say that it will pay.
const SHALLOW: usize = 2;
const DEEP: usize = 40;

impl Facts {
    /// The floor of `dividend / 2^bits`, and the remainder.
    pub fn divide(&mut self, dividend: &Poly, bits: i64) -> (Poly, Poly) {
        if let Some(constant) = dividend.as_constant() {
            let (quotient, remainder) = constant.divide(bits);
            return (Poly::constant(quotient), Poly::constant(remainder));
        }
        let key = (dividend.clone(), bits);
        if let Some(known) = self.divisions.get(&key) {
            return known.clone();
        }
        let parts = self.divide_anew(dividend, bits);
        self.divisions.insert(key, parts.clone());
        parts
    }

    /// The floor of `dividend / divisor` and the remainder, for any positive divisor.
    pub fn divide_by(&mut self, dividend: &Poly, divisor: &Dyadic) -> (Poly, Poly) {
        if divisor.inverse().is_some() {
            return self.divide(dividend, divisor.trailing_zeros());
        }
        let floor = |value: &Dyadic| value.floor_of_ratio(divisor);
        let (range, samples) = (self.range(dividend), self.samples(dividend));
        let quotient = self.input(
            Interval::new(floor(&range.low), floor(&range.high)),
            samples.iter().map(floor).collect(),
        );
        let remainder = dividend - quotient.scaled(divisor);
        let room = Poly::constant(divisor - Dyadic::from(1)) - &remainder;
        self.note_at_least_zero(&quotient, vec![remainder.clone(), room]);
        (
            quotient,
            self.name(remainder, Interval::new(0, divisor - Dyadic::from(1))),
        )
    }

    /// `value` modulo 2^bits, where `line` throws the quotient away. Tries hard to show that it is
    /// a constant, unless the word `is_top` of a number, whose own equation will settle that.
    pub fn wrap(&mut self, value: &Poly, bits: i64, line: u32, is_top: bool) -> Poly {
        // Without the flag, a chain's last limb wraps twice, and only the whole sum is known to fit.
        let is_dropped = |var| {
            self.dropped
                .iter()
                .rev()
                .take(2)
                .any(|dropped| dropped.0 == var)
        };
        let whole = self
            .in_one_step(value, bits)
            .filter(|whole| is_dropped(whole.1));
        let value = &whole.map_or_else(|| value.clone(), |whole| whole.0);
        let fits = |range: &Interval| range.quotients(bits).single().is_some();
        let is_open = !fits(&self.range(value))
            && self.two_values(value).is_none()
            && !self.divisions.contains_key(&(value.clone(), bits));
        let bound = || self.bound(value, &fits);
        if is_open && let Some(range) = if is_top { self.briefly(bound) } else { bound() } {
            let parts = self.divide_within(value, bits, &range);
            self.divisions.insert((value.clone(), bits), parts);
        }
        let count = self.variables.len();
        let (quotient, remainder) = self.divide(value, bits);
        let is_new = |var: &Var| var.index as usize >= count;
        self.dropped
            .extend(quotient.sole_var().filter(is_new).map(|var| (var, line)));
        remainder
    }

    /// Notes that the wrapped `sum`, less its `term`, wraps to the rest of it with the same carry.
    /// That is how a comparison finds a carry.
    pub fn note_term(&mut self, sum: &Poly, term: &Poly, bits: i64) {
        if sum.as_constant().is_some() {
            return;
        }
        let ((carry, word), rest) = (self.divide(sum, bits), sum - term);
        let undone = [
            (&word - term, carry.negated(), rest.clone()),
            (term - &word, carry, rest.negated()),
        ];
        for (dividend, quotient, remainder) in undone {
            if self.range(&remainder).is_within(&Interval::unsigned(bits)) {
                self.divisions
                    .entry((dividend, bits))
                    .or_insert((quotient, remainder));
            }
        }
    }

    /// The bit that says that `value` is negative.
    pub fn is_negative(&mut self, value: &Poly) -> Poly {
        let range = self.range(value);
        let bits = range.low.bits().max(range.high.bits()).max(32);
        self.divide(value, bits).0.negated()
    }

    /// The top bit of a word of `bits` bits.
    ///
    /// If the word wraps a small signed sum, this is that sum's sign, and its equation says so.
    pub fn sign(&mut self, word: &Poly, bits: i64) -> Poly {
        let key = (word.clone(), bits - 1);
        let mut exact = word.clone();
        let is_plain =
            word.sole_var().is_none_or(|var| var.is_bit) || self.range(word).high.bits() < bits;
        for _ in 0..if is_plain || self.divisions.contains_key(&key) {
            0
        } else {
            DEEP
        } {
            let Some(unwrapped) = self.unwrap_latest(&exact, bits) else {
                break;
            };
            exact = unwrapped;
            let small = exact.reduced(&Modulus::Power(bits));
            if self.is_easily_within(&small, &Interval::signed(bits)) {
                let sign = self.quotient_of(word, &exact, &small, bits, Interval::unsigned(1));
                let rest = self.name(word - sign.shifted(bits - 1), Interval::unsigned(bits - 1));
                self.divisions.insert(key, (sign, rest));
                break;
            }
            if small.degree() > 2 {
                break;
            }
        }
        self.divide(word, bits - 1).0
    }

    /// A word of `bits` bits as two's complement, under a name that has its range.
    pub fn signed(&mut self, word: &Poly, bits: i64) -> Poly {
        let value = word - self.sign(word, bits).shifted(bits);
        if bits == 32 && value != *word && self.two_values(word).is_none() {
            return self.number(std::slice::from_ref(word), &Interval::signed(32));
        }
        let range = self
            .known_range(&value)
            .intersection(Interval::signed(bits));
        self.tightened(value, range)
    }

    /// `sum` is 0 or 1. If it adds the carries of a sum that was made in two steps, this is the one
    /// carry of the whole sum, as a carry flag would have given it.
    pub(super) fn join_carries(&mut self, sum: &Poly) -> Option<Poly> {
        let second = *sum.vars().last()?;
        let Definition::Quotient(division) = &self.variable(second).definition else {
            return None;
        };
        let (bits, remainder) = (division.bits, division.remainder);
        let (dividend, first) = self.in_one_step(&division.dividend, bits)?;
        let both = Poly::from(first) + Poly::from(second);
        // Borrows are counted from -1, so their sum is 2 less the quotients.
        let are_borrows = *sum == Poly::constant(2) - &both;
        if !are_borrows && *sum != both {
            return None;
        }
        let least = Poly::constant(u32::from(are_borrows));
        let (bit, samples) = (Interval::unsigned(1), self.samples(&(both - &least)));
        let (dividend, quotient) = (dividend - least.shifted(bits), self.next_var(0, &bit));
        let division = Rc::new(Division {
            dividend,
            bits,
            quotient,
            remainder,
        });
        self.variables[remainder.index as usize].definition =
            Definition::Remainder(division.clone());
        let quotient = Poly::from(self.define(Definition::Quotient(division), bit, samples));
        Some(if are_borrows {
            quotient.complement()
        } else {
            quotient
        })
    }

    /// If `value` is a wrapped word plus a carry: the same with the word not wrapped, which is larger
    /// by 2^bits times the variable that comes with it.
    fn in_one_step(&self, value: &Poly, bits: i64) -> Option<(Poly, Var)> {
        value.vars().into_iter().rev().find_map(|var| {
            let Definition::Remainder(division) = &self.variable(var).definition else {
                return None;
            };
            let carry = value - Poly::from(var);
            let is_carry = self
                .two_values(&carry)
                .is_some_and(|(_, [x, y])| (x - y).abs() == 1.into());
            let is_sum = division.bits == bits
                && division.dividend.degree() == 1
                && self.variable(var).numbers.is_empty();
            (is_sum && is_carry).then(|| (carry + &division.dividend, division.quotient))
        })
    }

    fn divide_anew(&mut self, dividend: &Poly, bits: i64) -> (Poly, Poly) {
        let range = self.range(dividend);
        if range.quotients(bits).single().is_some() {
            return self.divide_within(dividend, bits, &range);
        }
        if let Some((bit, [clear, set])) = self.two_values(dividend) {
            let (clear, set) = (clear.divide(bits), set.divide(bits));
            let between =
                |clear: Dyadic, set: Dyadic| bit.scaled(&(set - &clear)) + Poly::constant(clear);
            return (between(clear.0, set.0), between(clear.1, set.1));
        }
        // A product with 2^k is a shift, and shares its variables with other shifts.
        let zeros = dividend
            .terms()
            .map(|term| term.1.trailing_zeros())
            .min()
            .unwrap_or(0);
        if 0 < zeros && zeros < bits {
            let (quotient, remainder) = self.divide(&dividend.shifted(-zeros), bits - zeros);
            return (quotient, remainder.shifted(zeros));
        }
        match self.halves(dividend) {
            Some([low, high]) if bits < 32 => {
                let (quotient, remainder) = self.divide(&low, bits);
                return (quotient + high.shifted(32 - bits), remainder);
            }
            Some([low, high]) if bits > 32 => {
                let (quotient, remainder) = self.divide(&high, bits - 32);
                return (quotient, Poly::pack(&[low, remainder]));
            }
            _ => {}
        }
        let known = self
            .is_thorough()
            .then(|| self.divide_as_smaller(dividend, bits, &range))
            .flatten()
            .or_else(|| self.divide_by_known_remainder(dividend, bits, &range))
            .or_else(|| self.divide_for_solver(dividend, bits, &range));
        known.unwrap_or_else(|| self.divide_with_new_variables(dividend, bits, &range))
    }

    /// The two words that `value` is made of, if it is no more than that.
    fn halves(&self, value: &Poly) -> Option<[Poly; 2]> {
        let vars = Vec::from_iter(value.vars().into_iter().map(Poly::from));
        let [first, second] = <[Poly; 2]>::try_from(vars).ok()?;
        let is_it = |halves: &[Poly; 2]| {
            Poly::pack(halves) == *value
                && self.range(&halves[0]).is_within(&Interval::unsigned(32))
        };
        [[first.clone(), second.clone()], [second, first]]
            .into_iter()
            .find(is_it)
    }

    /// For a dividend whose `range` allows only one quotient.
    fn divide_within(&mut self, dividend: &Poly, bits: i64, range: &Interval) -> (Poly, Poly) {
        let quotient = range.quotients(bits).low;
        let offset = quotient.shifted(bits).negated();
        let remainder = self.name(
            dividend + Poly::constant(offset.clone()),
            range.moved(&offset),
        );
        (Poly::constant(quotient), remainder)
    }

    /// Finds the remainder by working modulo 2^bits. This sees that `a + b - a` is `b`, which is
    /// how a comparison finds a carry, and that a Montgomery step clears the low word.
    pub(super) fn divide_by_known_remainder(
        &mut self,
        dividend: &Poly,
        bits: i64,
        range: &Interval,
    ) -> Option<(Poly, Poly)> {
        let is_cleared = self
            .samples(dividend)
            .iter()
            .all(|sample| sample.is_multiple_of_power(bits));
        let mut exact = dividend.clone();
        for step in 0..=if is_cleared { DEEP } else { SHALLOW } {
            if step > 0 {
                exact = self.unwrap_latest(&exact, bits)?;
            }
            if is_cleared {
                self.find_inverses(&exact);
            }
            let low = self.low_bits(&exact, bits);
            let low_range = self.range(&low);
            if low_range.quotients(bits).single().is_some() {
                let (excess, remainder) = self.divide_within(&low, bits, &low_range);
                let low = low - excess.shifted(bits);
                return Some((
                    self.quotient_of(dividend, &exact, &low, bits, range.quotients(bits)),
                    remainder,
                ));
            }
            let is_negation = low
                .sole_var()
                .is_some_and(|var| low == Poly::from(var).negated());
            if step > 0 && (is_negation || self.two_values(&low).is_some()) {
                let remainder = self.divide(&low, bits).1;
                let quotient = (dividend - &remainder).shifted(-bits);
                return Some((self.name(quotient, range.quotients(bits)), remainder));
            }
        }
        None
    }

    /// `(value - low) / 2^bits`, which is in `range`. `exact` is another form of `value`.
    fn quotient_of(
        &mut self,
        value: &Poly,
        exact: &Poly,
        low: &Poly,
        bits: i64,
        range: Interval,
    ) -> Poly {
        let is_simple = (exact - low).sole_var().is_some();
        let difference = if is_simple { exact - low } else { value - low };
        self.name(difference.shifted(-bits), range)
    }

    /// `value` with one more of its words opened up: the latest that matters modulo 2^bits, and
    /// whose own wrapping does not.
    fn unwrap_latest(&self, value: &Poly, bits: i64) -> Option<Poly> {
        let low = self.low_bits(value, bits);
        let opened = low.vars().into_iter().rev().find_map(|var| {
            let is_lost = |lost: i64| {
                low.terms()
                    .all(|term| !term.0.contains(&var) || term.1.is_multiple_of_power(bits - lost))
            };
            match &self.variable(var).definition {
                Definition::Remainder(division) if is_lost(division.bits) => {
                    Some((var, division.solved_for_remainder()))
                }
                Definition::Equal(equal) if !var.is_bit && equal.is_multiple_of_power(0) => {
                    Some((var, equal.clone()))
                }
                _ => None,
            }
        })?;
        Some(value.substitute(opened.0, &opened.1))
            .filter(|value| value.degree() <= 3 && value.terms().len() <= 8 * DEEP)
    }

    fn divide_with_new_variables(
        &mut self,
        dividend: &Poly,
        bits: i64,
        range: &Interval,
    ) -> (Poly, Poly) {
        // The quotient is counted from its least value, so that a borrow is a bit too.
        let least = range.quotients(bits).low;
        let excess = range.quotients(bits).moved(&least.negated());
        let dividend = dividend - Poly::constant(least.shifted(bits));
        let least = Poly::constant(least);
        let threshold = (excess == Interval::unsigned(1))
            .then(|| &dividend - Poly::constant(Dyadic::power(bits)));
        if let Some(bit) = threshold
            .as_ref()
            .and_then(|threshold| self.thresholds.get(threshold))
            .cloned()
        {
            let remainder = self.name(dividend - bit.shifted(bits), Interval::unsigned(bits));
            return (least + bit, remainder);
        }

        let (quotients, remainders): (_, Vec<_>) = self
            .samples(&dividend)
            .iter()
            .map(|sample| sample.divide(bits))
            .unzip();
        let remainder = self.next_var(0, &Interval::unsigned(bits));
        if self.is_thorough() {
            self.remainders
                .insert((bits, remainders.clone()), remainder);
        }
        let quotient = self.next_var(1, &excess);
        let division = Rc::new(Division {
            dividend,
            bits,
            quotient,
            remainder,
        });
        self.define(
            Definition::Remainder(division.clone()),
            Interval::unsigned(bits),
            remainders,
        );
        self.define(Definition::Quotient(division), excess, quotients);
        let quotient = Poly::from(quotient);
        if let Some(threshold) = threshold {
            let opposite = Poly::constant(-1) - &threshold;
            self.thresholds.insert(opposite, quotient.complement());
            self.thresholds.insert(threshold, quotient.clone());
        }
        (least + quotient, remainder.into())
    }
}
