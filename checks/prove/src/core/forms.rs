//! Candidates for a number's equation: what its limbs are congruent to, in terms of earlier numbers.

use super::bounds::Case;
use super::{Definition, Facts, Number};
use crate::algebra::{Dyadic, Interval, Modulus, Monomial, Poly, Var};
use std::collections::BTreeSet;

/// How many numbers are looked into for a new one's equation.
const MAX_DEPTH: usize = 5;
/// A value that wraps in more ways than this is not split into cases.
const MAX_OFFSETS: usize = 3;

impl Facts {
    /// If `words` are selected from two numbers: that select, modulo 2^bits.
    pub(super) fn as_select(&self, words: &[Poly]) -> Option<Poly> {
        let (bit, arms) = self.arms(words)?;
        let [clear, set] = arms.map(|arm| {
            let (packed, modulus) = (Poly::pack(&arm), Modulus::Power(32 * arm.len() as i64));
            let is_it = |number: &&Number| (&number.limbs - &packed).reduced(&modulus).is_zero();
            let sharing = packed
                .vars()
                .into_iter()
                .flat_map(|var| &self.variable(var).numbers);
            let mut sharing = Vec::from_iter(sharing.map(|&index| &self.numbers[index]));
            sharing.sort_by_key(|number| (number.words.len(), number.var));
            sharing.dedup_by_key(|number| number.var);
            let known = sharing
                .into_iter()
                .rfind(is_it)
                .map(|number| Poly::from(number.var));
            known.or_else(|| {
                let count = self.numbers.len();
                let form = self.fold_whole_numbers(
                    &self.in_limbs(&packed, &modulus, count),
                    count,
                    Some(&modulus),
                );
                let is_whole = |var: Var| var.is_bit || self.as_number(var).is_some();
                form.vars().into_iter().all(is_whole).then_some(form)
            })
        });
        let (clear, set) = clear.zip(set)?;
        Some(&clear + bit * (set - &clear))
    }

    /// Polynomials that are congruent to `value` modulo 2^bits, in terms of earlier numbers.
    pub(super) fn forms_modulo(&self, value: &Poly, bits: i64) -> Vec<Poly> {
        let (modulus, count) = (Modulus::Power(bits), self.numbers.len());
        let in_limbs = self.in_limbs(value, &modulus, count);
        let in_numbers = self.fold_whole_numbers(&in_limbs, count, Some(&modulus));
        let mut unwrapped = in_numbers.clone().rewrite(Some(&modulus), |var, terms| {
            // Products of products would grow without end.
            self.unwrapped(var, terms, &modulus)
                .filter(|_| terms.degree() == 1)
        });
        let is_select = |var: Var| matches!(&self.variable(var).definition, Definition::Equal(value) if self.has_mask(value));
        let may_cancel = self.has_mask(&in_limbs) && !value.vars().into_iter().any(is_select);
        let plain = may_cancel
            .then(|| self.without_selectors(value, bits))
            .flatten();
        let plain = plain.map(|plain| self.fold_whole_numbers(&plain, count, Some(&modulus)));
        let flipped = flipped(&in_numbers, bits);
        // A product that serves several columns, the top one among them, leaves its low half behind.
        let is_left_behind = |var: Var| {
            matches!(self.variable(var).definition, Definition::Remainder(_))
                && !self.is_in_number(var, count)
        };
        let whole = (in_numbers.vars().into_iter().any(is_left_behind))
            .then(|| self.without_carries(value, bits))
            .flatten();
        if let Some(whole) = &whole {
            unwrapped = whole.clone();
        }
        let with_whole_quotients = [&flipped, &in_numbers].map(|form| {
            let is_named = |whole: &Poly| whole.sole_var().is_some();
            form.clone().rewrite(None, |var, terms| {
                self.unwrapped(var, terms, &modulus).filter(is_named)
            })
        });
        let with_whole_quotients = with_whole_quotients
            .into_iter()
            .filter(|form| *form != flipped && *form != in_numbers);
        let with_whole_quotients = Vec::from_iter(with_whole_quotients);
        let mut forms: Vec<Poly> = plain
            .into_iter()
            .chain(whole)
            .chain(with_whole_quotients)
            .chain([in_numbers, flipped, in_limbs, unwrapped])
            .collect();
        forms.dedup();
        forms
    }

    /// `value` modulo `modulus`, without quotients down to the limbs of the first `closed` numbers.
    fn in_limbs(&self, value: &Poly, modulus: &Modulus, closed: usize) -> Poly {
        value.clone().rewrite(Some(modulus), |var, terms| {
            self.opened(var, terms, modulus, closed)
        })
    }

    fn opened(&self, var: Var, terms: &Poly, modulus: &Modulus, closed: usize) -> Option<Poly> {
        if self.is_in_number(var, closed) || self.variable(var).is_selector {
            return None;
        }
        self.without_quotient(var, terms, &Case::new(), Some(modulus))
    }

    /// As [`Self::forms_modulo`], in the limbs of ever earlier numbers. Of a quotient only the low
    /// words may be computed, but in terms of the dividend a remainder has only small factors.
    pub(super) fn deeper_forms(&self, value: &Poly, bits: i64) -> impl Iterator<Item = Poly> {
        let (modulus, count) = (Modulus::Power(bits), self.numbers.len());
        let in_limbs = self.in_limbs(value, &modulus, count);
        let in_numbers = self.fold_whole_numbers(&in_limbs, count, Some(&modulus));
        // A divisor must stay whole until it has met the fractions in its quotient.
        let starts = [
            (in_limbs, true),
            (flipped(&in_numbers, bits), false),
            (in_numbers, false),
        ];
        starts.into_iter().flat_map(move |(first, reduces)| {
            let (modulus, mut closed) = (Modulus::Power(bits), count);
            let deeper = move |form: &Poly| {
                closed = self
                    .latest_number(form, closed)
                    .filter(|_| form.degree() == 1)?;
                Some(
                    form.clone()
                        .rewrite(reduces.then_some(&modulus), |var, terms| {
                            self.opened(var, terms, &modulus, closed)
                        }),
                )
            };
            let forms = std::iter::successors(Some(first), deeper)
                .skip(1)
                .take(MAX_DEPTH);
            forms.map(move |form| form.reduced(&Modulus::Power(bits)))
        })
    }

    /// Whether some word of `value` is multiplied by a selector.
    fn has_mask(&self, value: &Poly) -> bool {
        let is_masked = |monomial: &Monomial| {
            monomial.iter().any(|&var| self.variable(var).is_selector)
                && monomial.iter().any(|var| !var.is_bit)
        };
        value.terms().any(|term| is_masked(term.0))
    }

    /// What a wrapped number was before it wrapped, if `terms` are the same with either.
    pub(super) fn unwrapped(&self, var: Var, terms: &Poly, modulus: &Modulus) -> Option<Poly> {
        let number = self.as_number(var)?;
        let wrapped = number.wrapped.as_ref()?;
        terms
            .shifted(number.bits())
            .reduced(modulus)
            .is_zero()
            .then(|| wrapped.clone())
    }

    /// `value` less the multiple of 2^bits that puts it in `target`, and its range there. The
    /// multiple may differ from case to case.
    pub(super) fn move_into(
        &self,
        value: &Poly,
        bits: i64,
        target: &Interval,
    ) -> Option<(Poly, Interval)> {
        let offset = |range: &Interval| {
            (&range.low - &target.low)
                .shifted(-bits)
                .floor()
                .shifted(bits)
                .negated()
        };
        let fits = |range: &Interval| range.moved(&offset(range)).is_within(target);
        let samples = self.samples(value).into_iter().map(Interval::point);
        let offsets = samples.map(|sample| fits(&sample).then(|| offset(&sample)));
        if offsets.collect::<Option<BTreeSet<Dyadic>>>()?.len() > MAX_OFFSETS {
            return None;
        }
        let cases = self.bound_cases(value, Case::new(), &fits)?;
        // One case's offset serves as the default, so that a common offset stays a constant.
        let usual = offset(&cases.first()?.1);
        let mut moved = value + Poly::constant(usual.clone());
        for (case, range) in &cases {
            let literal = |(bit, value): &(Var, Dyadic)| match value.is_zero() {
                true => Poly::from(*bit).complement(),
                false => Poly::from(*bit),
            };
            let extra = Poly::constant(offset(range) - &usual);
            moved = moved
                + case
                    .iter()
                    .map(literal)
                    .fold(extra, |product, bit| product * bit);
        }
        let ranges = cases.iter().map(|(_, range)| range.moved(&offset(range)));
        Some((moved, ranges.reduce(Interval::hull)?))
    }

    /// Puts each of the first `count` numbers in place of its limbs, where they occur only as a whole.
    pub(super) fn fold_whole_numbers(
        &self,
        value: &Poly,
        count: usize,
        modulus: Option<&Modulus>,
    ) -> Poly {
        let (mut value, mut present) = (value.clone(), value.vars());
        let involved: BTreeSet<usize> = present
            .iter()
            .flat_map(|&var| self.variable(var).numbers.clone())
            .collect();
        for &index in involved.range(..count).rev() {
            let number = &self.numbers[index];
            let fold = |(limb, solved): (Var, Poly)| {
                let folded = present
                    .contains(&limb)
                    .then(|| value.substitute(limb, &solved))?;
                Some(modulus.map_or_else(|| folded.clone(), |modulus| folded.reduced(modulus)))
            };
            let is_whole = |folded: &Poly| {
                number
                    .limbs
                    .vars()
                    .intersection(&folded.vars())
                    .all(|var| var.is_bit)
            };
            // The two sides of a select may share their low limbs, which then cancel beside its bit.
            let is_select = |folded: &Poly| {
                value.degree() == 2
                    && self.has_mask(&value)
                    && folded.terms().len() < value.terms().len()
            };
            let from_bottom = number.solved_for_bottom().and_then(fold).filter(is_whole);
            if let Some(folded) = from_bottom.or_else(|| {
                number
                    .solved_for_top_word()
                    .and_then(fold)
                    .filter(is_select)
            }) {
                (present, value) = (folded.vars(), folded);
            }
        }
        value
    }
}

/// A factor above half of 2^bits, such as a modulus with no spare bit, comes out of a reduction negated.
fn flipped(form: &Poly, bits: i64) -> Poly {
    form.map(|monomial, factor| {
        match factor.bits() + 32 > bits && factor.inverse().is_none() && !monomial.is_empty() {
            true if factor.is_negative() => factor + Dyadic::power(bits),
            true => factor - Dyadic::power(bits),
            false => factor.clone(),
        }
    })
}
