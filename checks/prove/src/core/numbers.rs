//! Names for many limbs at once, each with an equation in terms of earlier numbers.

use super::bounds::Case;
use super::{Definition, Facts};
use crate::algebra::{Dyadic, Interval, Modulus, Monomial, Poly, Var};
use std::collections::BTreeSet;

/// How many numbers are looked into for a new one's equation.
const MAX_DEPTH: usize = 5;
/// A value that wraps in more ways than this is not split into cases.
const MAX_OFFSETS: usize = 3;

/// A variable that stands for some limbs.
pub struct Number {
    pub var: Var,
    /// Its 32-bit words, least significant first.
    pub words: Vec<Poly>,
    /// What it equals: the words with their weights, and a negative weight on a sign.
    pub limbs: Poly,
    /// If no exact equation was found: what it is congruent to, modulo 2^bits.
    pub(super) wrapped: Option<Poly>,
}

impl Number {
    pub fn bits(&self) -> i64 {
        32 * self.words.len() as i64
    }

    /// Solves `var = limbs` for the limb with the greatest weight.
    pub(super) fn solved_for_top(&self, limbs: &Poly) -> Option<(Var, Poly)> {
        self.solved_for(
            limbs,
            limbs
                .terms()
                .filter(|term| !term.0.is_empty())
                .max_by_key(|term| term.1.abs())?,
        )
    }

    /// Solves `var = limbs` for the limb with the least weight.
    pub(super) fn solved_for_bottom(&self) -> Option<(Var, Poly)> {
        self.solved_for(
            &self.limbs,
            self.word_terms().min_by_key(|term| term.1.abs())?,
        )
    }

    /// Solves `var = limbs` for the heaviest limb that is not a sign.
    fn solved_for_top_word(&self) -> Option<(Var, Poly)> {
        self.solved_for(
            &self.limbs,
            self.word_terms().max_by_key(|term| term.1.abs())?,
        )
    }

    fn word_terms(&self) -> impl Iterator<Item = (&Monomial, &Dyadic)> {
        self.limbs
            .terms()
            .filter(|term| term.0.iter().any(|var| !var.is_bit))
    }

    fn solved_for(
        &self,
        limbs: &Poly,
        (limb, weight): (&Monomial, &Dyadic),
    ) -> Option<(Var, Poly)> {
        let &[limb] = limb.as_slice() else {
            return None;
        };
        let zero = Poly::from(self.var) - limbs;
        Some((limb, Poly::from(limb) + zero.scaled(&weight.inverse()?)))
    }
}

impl Facts {
    pub fn numbers(&self) -> &[Number] {
        &self.numbers
    }

    /// An operand made of the inputs `words`, which is promised to be in `range`.
    pub fn input_number(&mut self, words: &[Poly], range: Interval) -> Poly {
        let limbs = self.limbs(words, range.low.is_negative()).0;
        self.add_number(words, limbs, Definition::Free, range, None)
    }

    /// The number whose limbs are the 32-bit `words`, in two's complement if `claim` goes below 0.
    /// The claim is only what to aim for: the number gets the range that is proved.
    pub fn number(&mut self, words: &[Poly], claim: &Interval) -> Poly {
        let (bits, unsigned) = (32 * words.len() as i64, Poly::pack(words));
        let (limbs, storable) = self.limbs(words, claim.low.is_negative());
        if limbs.as_constant().is_some() {
            return limbs;
        }
        let index = self
            .numbers
            .iter()
            .rposition(|number| number.limbs == limbs)
            .unwrap_or_else(|| {
                let selected = self.as_select(words);
                let range = self.range(&limbs).intersection(storable.clone());
                let mut targets = vec![claim.clone().intersection(storable.clone()), storable];
                targets.drain(..usize::from(range.is_within(claim)));
                // Two values that are congruent modulo 2^bits, and can both be stored, are equal.
                let mut forms = self.forms_modulo(&unsigned, bits);
                let wrapped = selected.clone().or(forms.last().cloned());
                forms.splice(..0, selected);
                let mut attempts = targets
                    .iter()
                    .flat_map(|target| forms.iter().map(move |form| (form, target)));
                let is_plausible = |form: &Poly| {
                    self.samples(&(form - &limbs))
                        .windows(2)
                        .all(|pair| pair[0] == pair[1])
                };
                let deeper = || {
                    let mut forms = self.deeper_forms(&unsigned, bits).filter(is_plausible);
                    forms.find_map(|form| {
                        targets
                            .iter()
                            .find_map(|target| self.move_into(&form, bits, target))
                    })
                };
                match attempts
                    .find_map(|(form, target)| self.move_into(form, bits, target))
                    .or_else(deeper)
                {
                    Some((value, found)) => self.add_number(
                        words,
                        limbs,
                        Definition::Equal(value),
                        range.intersection(found),
                        None,
                    ),
                    None => {
                        let wrapped = wrapped.map(|whole| self.name_if_floor(whole));
                        self.add_number(
                            words,
                            limbs.clone(),
                            Definition::Equal(limbs),
                            range,
                            wrapped,
                        )
                    }
                };
                self.numbers.len() - 1
            });
        let number = Poly::from(self.numbers[index].var);
        if !self.range(&number).is_within(claim) && self.is_within(&number, claim) {
            self.narrow(index, claim.clone());
        }
        self.relate_to_modulus(self.numbers[index].var);
        number
    }

    /// A quotient whose low limbs alone are computed gets a name all the same, so that its multiples
    /// of a modulus can be seen to be that.
    fn name_if_floor(&mut self, whole: Poly) -> Poly {
        let range = self.range(&whole);
        if whole.is_multiple_of_power(0) {
            whole
        } else {
            self.name(whole, range)
        }
    }

    /// `value` with the limbs of each of its numbers in that number's place.
    pub fn in_limbs_of_numbers(&self, value: &Poly) -> Poly {
        value
            .clone()
            .rewrite(None, |var, _| Some(self.as_number(var)?.limbs.clone()))
    }

    /// If `words` are selected from two numbers: that select, modulo 2^bits.
    fn as_select(&self, words: &[Poly]) -> Option<Poly> {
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

    /// The value of `words`, and all the values that so many can have.
    fn limbs(&mut self, words: &[Poly], is_signed: bool) -> (Poly, Interval) {
        let (bits, unsigned) = (32 * words.len() as i64, Poly::pack(words));
        match words.last().filter(|_| is_signed) {
            Some(top) => (
                unsigned - self.divide(top, 31).0.shifted(bits),
                Interval::signed(bits),
            ),
            None => (unsigned, Interval::unsigned(bits)),
        }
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
        // A factor above half of 2^bits, such as a modulus with no spare bit, has come out negated.
        let flipped = in_numbers.map(|monomial, factor| {
            match factor.bits() + 32 > bits && factor.inverse().is_none() && !monomial.is_empty() {
                true if factor.is_negative() => factor + Dyadic::power(bits),
                true => factor - Dyadic::power(bits),
                false => factor.clone(),
            }
        });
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
            let stays = self.is_in_number(var, closed) || self.variable(var).is_selector;
            if stays {
                None
            } else {
                self.without_quotient(var, terms, &Case::new(), Some(modulus))
            }
        })
    }

    /// As [`Self::forms_modulo`], in the limbs of ever earlier numbers. Of a quotient only the low
    /// words may be computed, but in terms of the dividend a remainder has only small factors.
    fn deeper_forms(&self, value: &Poly, bits: i64) -> impl Iterator<Item = Poly> {
        let (modulus, mut closed) = (Modulus::Power(bits), self.numbers.len());
        let first = self.in_limbs(value, &modulus, closed);
        let deeper = move |form: &Poly| {
            closed = self
                .latest_number(form, closed)
                .filter(|_| form.degree() == 1)?;
            Some(self.in_limbs(form, &modulus, closed))
        };
        std::iter::successors(Some(first), deeper)
            .skip(1)
            .take(MAX_DEPTH)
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

    pub(super) fn as_number(&self, var: Var) -> Option<&Number> {
        Some(&self.numbers[*self.variable(var).numbers.first()?]).filter(|number| number.var == var)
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

    /// The latest of the first `count` numbers that occurs in `value`, or has a limb that does.
    pub(super) fn latest_number(&self, value: &Poly, count: usize) -> Option<usize> {
        let numbers = value
            .vars()
            .into_iter()
            .flat_map(|var| &self.variable(var).numbers);
        numbers.copied().filter(|&index| index < count).max()
    }

    fn add_number(
        &mut self,
        words: &[Poly],
        limbs: Poly,
        definition: Definition,
        range: Interval,
        wrapped: Option<Poly>,
    ) -> Poly {
        let (samples, index) = (self.samples(&limbs), self.numbers.len());
        if let Definition::Equal(value) = &definition {
            assert!(
                self.samples(value) == samples,
                "the prover derived an equation that a sample breaks"
            );
        }
        let var = self.define(definition, range.clone(), samples);
        for member in limbs.vars().into_iter().chain([var]) {
            self.variables[member.index as usize].numbers.push(index);
        }
        self.numbers.push(Number {
            var,
            words: words.to_vec(),
            limbs,
            wrapped,
        });
        self.narrow(index, range);
        var.into()
    }

    /// Records a proved range of a number, and what follows for its top limbs.
    fn narrow(&mut self, index: usize, range: Interval) {
        let (var, mut limbs) = (self.numbers[index].var, self.numbers[index].limbs.clone());
        self.learn(var, range);
        while let Some((top, value)) = self.numbers[index].solved_for_top(&limbs) {
            // A top limb that turns out to be constant makes the next one the top.
            let Some(constant) = self.learn(top, self.range(&value)) else {
                break;
            };
            limbs = limbs.substitute(top, &Poly::constant(constant));
        }
    }

    /// Records a proved range, and gives the only value that is left, if there is just one.
    fn learn(&mut self, var: Var, range: Interval) -> Option<Dyadic> {
        let known = &mut self.variables[var.index as usize].range;
        *known = range.intersection(known.clone());
        known.single().cloned()
    }
}
