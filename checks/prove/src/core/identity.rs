//! Congruences: remainders are replaced until nothing is left.

use super::{Definition, Facts, Number};
use crate::algebra::{Dyadic, Interval, Modulus, Monomial, Poly, Var};
use num_bigint::BigInt;

/// A substitution that would make more terms than this is not made.
const MAX_TERMS: usize = 200_000;
/// How many numbers are looked into to be rid of selectors.
const MAX_ROUNDS: usize = 12;

impl Facts {
    /// Shows that `value` is a multiple of `modulus` for every input, or gives what is left of it.
    ///
    /// If the modulus is odd, `value` may be a fraction.
    pub fn is_multiple(&self, value: &Poly, modulus: &Poly) -> Result<(), Poly> {
        for factor in self.factors(modulus) {
            let residual = self.residual(value, &factor);
            let vanishes = |residual| self.vanishes(value, residual, &factor).then_some(());
            if self.limited(|| vanishes(residual.as_ref()?)).is_none()
                && !self.solves_multiple(value, residual.as_ref(), &factor)
            {
                return Err(residual.unwrap_or_default());
            }
        }
        Ok(())
    }

    /// What is left of `value` modulo `modulus` once it is rewritten, unless that is out of reach.
    pub(super) fn residual(&self, value: &Poly, modulus: &Modulus) -> Option<Poly> {
        self.limited(|| Some(self.without_remainders(value.clone(), modulus, false, |_| false)))
    }

    /// Whether `residual`, which is what is left of `value` modulo `modulus`, is 0 after all.
    fn vanishes(&self, value: &Poly, residual: &Poly, modulus: &Modulus) -> bool {
        let is_bounded = |bits| {
            [value, residual]
                .iter()
                .any(|form| self.is_bounded_to_zero(form, bits))
        };
        self.with_constants(residual).reduced(modulus).is_zero()
            || self
                .without_remainders(residual.clone(), modulus, true, |_| false)
                .is_zero()
            || matches!(*modulus, Modulus::Power(bits) if is_bounded(bits))
            || self.is_always_zero(residual)
    }

    /// Whether no sample says that `value` is not a multiple of `modulus`.
    pub fn may_be_multiple(&self, value: &Poly, modulus: &Poly) -> bool {
        let is_multiple = |(sample, modulus): (Dyadic, Dyadic)| {
            Modulus::factors(&modulus)
                .iter()
                .all(|factor| factor.reduce(sample.clone()).is_zero())
        };
        self.samples(value)
            .into_iter()
            .zip(self.samples(modulus))
            .all(is_multiple)
    }

    /// The least residue of each sample of `value`.
    pub fn residues(&self, value: &Poly, modulus: &Poly) -> Vec<BigInt> {
        let pairs = self.samples(value).into_iter().zip(self.samples(modulus));
        pairs
            .map(|(sample, modulus)| Modulus::least_residue(&sample, &modulus.integer()))
            .collect()
    }

    /// `value` modulo `modulus` in terms of inputs and quotients alone, and of selectors unless
    /// they are to be opened too. Before it looks into a number, it asks `is_enough`.
    fn without_remainders(
        &self,
        mut value: Poly,
        modulus: &Modulus,
        open_selectors: bool,
        mut is_enough: impl FnMut(&Poly) -> bool,
    ) -> Poly {
        let mut closed = self.numbers.len();
        loop {
            value = value.rewrite(Some(modulus), |var, terms| {
                let replacement = match &self.variable(var).definition {
                    _ if self.is_in_number(var, closed) => return None,
                    _ if self.variable(var).is_selector && !open_selectors => return None,
                    Definition::Free | Definition::Quotient(_) => return None,
                    _ if self.holds_limbs_of(terms, modulus) => return None,
                    Definition::Equal(equal) => self
                        .unwrapped(var, terms, modulus)
                        .unwrap_or_else(|| equal.clone()),
                    Definition::Remainder(division) => division.solved_for_remainder(),
                };
                is_affordable(terms, var, &replacement).then_some(replacement)
            });
            let Some(index) = self
                .latest_number(&value, closed)
                .filter(|_| !is_enough(&value))
            else {
                return value;
            };
            closed = index;
            let number = &self.numbers[index];
            let top = number
                .solved_for_top(&number.limbs)
                .filter(|top| value.contains(top.0));
            let bottom = number
                .solved_for_bottom()
                .filter(|bottom| value.contains(bottom.0));
            // The low limbs may be there under a name of their own, which is opened next.
            let has_low_part = || {
                value
                    .vars()
                    .into_iter()
                    .filter_map(|var| self.as_number(var))
                    .any(|low| low.var != number.var && low.words[0] == number.words[0])
            };
            let has_top = top.is_some();
            let limb = bottom.or(top.filter(|_| has_low_part()));
            if let Some((limb, solved)) =
                limb.filter(|(limb, solved)| is_affordable(&value, *limb, solved))
            {
                // Without its top, this is more likely another number that shares the low limb.
                let folded = value.substitute(limb, &solved).reduced(modulus);
                let is_input = matches!(self.variable(number.var).definition, Definition::Free);
                if has_top || is_input || folded.terms().len() <= value.terms().len() {
                    value = folded;
                }
            }
        }
    }

    /// Whether `terms` are a multiple of a modulus that is an operand, written out in its limbs.
    fn holds_limbs_of(&self, terms: &Poly, modulus: &Modulus) -> bool {
        let &Modulus::Operand { var, .. } = modulus else {
            return false;
        };
        let bottom = self.as_number(var).and_then(Number::solved_for_bottom);
        bottom.is_some_and(|(limb, solved)| {
            terms.contains(limb) && terms.substitute(limb, &solved).reduced(modulus).is_zero()
        })
    }

    /// `value` modulo 2^bits in terms of selectors alone, if it is no more than that.
    pub fn in_selectors(&self, value: &Poly, bits: i64) -> Option<Poly> {
        let is_done = |value: &Poly| {
            value
                .vars()
                .into_iter()
                .all(|var| var.is_bit && self.variable(var).is_selector)
        };
        Some(self.without_remainders(value.clone(), &Modulus::Power(bits), false, is_done))
            .filter(is_done)
    }

    /// `value` modulo 2^bits in terms of the latest numbers, if every carry cancels on the way.
    pub(super) fn without_carries(&self, value: &Poly, bits: i64) -> Option<Poly> {
        let (modulus, count) = (Modulus::Power(bits), self.numbers.len());
        let in_limbs = self.without_remainders(value.clone(), &modulus, false, |_| true);
        let is_known = |var: Var| {
            var.is_bit && self.variable(var).is_selector
                || self.is_in_number(var, count)
                || matches!(self.variable(var).definition, Definition::Free)
        };
        in_limbs
            .vars()
            .into_iter()
            .all(is_known)
            .then(|| self.fold_whole_numbers(&in_limbs, count, Some(&modulus)))
    }

    /// `value` modulo 2^bits without its selectors, if they cancel within a few numbers. That
    /// turns the masked terms of Karatsuba's method back into a plain product.
    pub(super) fn without_selectors(&self, value: &Poly, bits: i64) -> Option<Poly> {
        let is_plain = |value: &Poly| {
            let is_carry = |var: Var| {
                matches!(self.variable(var).definition, Definition::Quotient(_))
                    && self.variable(var).numbers.is_empty()
            };
            value
                .vars()
                .into_iter()
                .all(|var| !self.variable(var).is_selector && !is_carry(var))
        };
        let mut rounds = 0..MAX_ROUNDS;
        let is_enough =
            |value: &Poly| is_plain(value) || value.degree() > 3 || rounds.next().is_none();
        Some(self.without_remainders(value.clone(), &Modulus::Power(bits), true, is_enough))
            .filter(is_plain)
    }

    /// Whether bounds show that `value` is 0, as a word is beside the bit that says so.
    fn is_always_zero(&self, value: &Poly) -> bool {
        self.is_easily_within(&value.without_twos(), &Interval::new(0, 0))
    }

    fn with_constants(&self, value: &Poly) -> Poly {
        value.clone().rewrite(None, |var, _| {
            self.variable(var)
                .range
                .single()
                .cloned()
                .map(Poly::constant)
        })
    }

    /// Whether bounds pin `value` to a multiple of 2^bits. This settles what is equal for reasons
    /// of size, such as two floors of one fraction.
    fn is_bounded_to_zero(&self, value: &Poly, bits: i64) -> bool {
        let in_input_limbs = |form: &Poly| {
            let inputs = self
                .numbers
                .iter()
                .filter(|number| matches!(self.variable(number.var).definition, Definition::Free));
            inputs
                .fold(form.clone(), |form, input| {
                    form.substitute(input.var, &input.limbs)
                })
                .reduced(&Modulus::Power(bits))
        };
        let mut forms = self.forms_modulo(value, bits);
        forms.extend(forms.last().map(in_input_limbs));
        forms
            .iter()
            .any(|form| self.move_into(form, bits, &Interval::new(0, 0)).is_some())
    }
}

fn is_affordable(terms: &Poly, var: Var, replacement: &Poly) -> bool {
    let growth = |monomial: &Monomial| {
        let power = monomial.iter().filter(|&&other| other == var).count();
        replacement.terms().len().saturating_pow(power as u32)
    };
    terms
        .terms()
        .map(|term| growth(term.0))
        .fold(0, usize::saturating_add)
        <= MAX_TERMS
}
