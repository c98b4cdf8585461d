//! Names for many limbs at once, each with an equation in terms of earlier numbers.

use super::{Definition, Facts};
use crate::algebra::{Dyadic, Interval, Monomial, Poly, Var};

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
    pub(super) fn solved_for_top_word(&self) -> Option<(Var, Poly)> {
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
        let (limbs, storable) = self.limbs(words, claim.low.is_negative());
        if limbs.as_constant().is_some() {
            return limbs;
        }
        let index = self
            .numbers
            .iter()
            .rposition(|number| number.limbs == limbs)
            .unwrap_or_else(|| {
                let range = self.range(&limbs).intersection(storable.clone());
                let mut targets = vec![claim.clone().intersection(storable.clone()), storable];
                targets.drain(..usize::from(range.is_within(claim)));
                let mut wrapped = None;
                match self.limited(|| self.find_equation(words, &limbs, &targets, &mut wrapped)) {
                    Some((value, found)) => {
                        let range = range.intersection(found);
                        self.add_number(words, limbs, Definition::Equal(value), range, None)
                    }
                    None => {
                        let wrapped = wrapped.map(|whole| self.name_if_floor(whole));
                        let definition = Definition::Equal(limbs.clone());
                        self.add_number(words, limbs, definition, range, wrapped)
                    }
                };
                self.numbers.len() - 1
            });
        let number = Poly::from(self.numbers[index].var);
        if !self.range(&number).is_within(claim)
            && self.sparingly(|| self.is_within(&number, claim))
        {
            self.narrow(index, claim.clone());
        }
        self.shorten_sign(index);
        self.relate_to_modulus(self.numbers[index].var);
        number
    }

    /// What `limbs`, the value of `words`, equals in terms of earlier numbers, and its range within
    /// one of `targets`. Failing that, `wrapped` gets something that it is congruent to.
    fn find_equation(
        &self,
        words: &[Poly],
        limbs: &Poly,
        targets: &[Interval],
        wrapped: &mut Option<Poly>,
    ) -> Option<(Poly, Interval)> {
        let (bits, unsigned) = (32 * words.len() as i64, Poly::pack(words));
        let selected = self.as_select(words);
        // Two values that are congruent modulo 2^bits, and can both be stored, are equal.
        let mut forms = self.forms_modulo(&unsigned, bits);
        *wrapped = selected.clone().or(forms.last().cloned());
        forms.splice(..0, selected);
        let mut attempts = targets
            .iter()
            .flat_map(|target| forms.iter().map(move |form| (form, target)));
        let is_plausible = |form: &Poly| {
            self.samples(&(form - limbs))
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
        attempts
            .find_map(|(form, target)| self.move_into(form, bits, target))
            .or_else(deeper)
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

    /// The top word of a signed number that does not reach into it is a mask.
    fn shorten_sign(&mut self, index: usize) {
        let number = &self.numbers[index];
        let (mut words, below_top) = (number.words.clone(), number.bits() - 32);
        let (range, top) = (
            self.range(&number.var.into()),
            words.pop().unwrap_or_default(),
        );
        if range.low.is_negative()
            && range.is_within(&Interval::signed(below_top + 1))
            && top.vars().iter().any(|var| !var.is_bit)
        {
            let sign = self.divide(&top, 31).0;
            let (limbs, mask) = (
                Poly::pack(&words) - sign.shifted(below_top),
                sign.scaled(&Dyadic::ones(32)),
            );
            self.note_mask(top, mask.clone());
            words.push(mask);
            (self.numbers[index].limbs, self.numbers[index].words) = (limbs, words);
        }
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

    pub(super) fn as_number(&self, var: Var) -> Option<&Number> {
        Some(&self.numbers[*self.variable(var).numbers.first()?]).filter(|number| number.var == var)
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
