//! Bounds: quotients are replaced until intervals are tight, case by case if need be.

use super::sweep::Sweep;
use super::{Definition, Facts};
use crate::algebra::{Dyadic, Interval, Modulus, Poly, Var, clock};

const MAX_ASSUMPTIONS: usize = 8;
/// A guess gets this much less effort.
pub const GUESS_SHARE: usize = 32;
/// How many limbs may be computed for each term of effort, in the shortest code.
const LIMBS_PER_TERM: usize = 50;

/// Says whether an interval is tight enough.
pub type Accept<'a> = &'a dyn Fn(&Interval) -> bool;

/// Bits that are assumed to have these values.
pub type Case = Vec<(Var, Dyadic)>;

pub fn assumed(var: Var, case: &Case) -> Option<Poly> {
    case.iter()
        .find(|bit| bit.0 == var)
        .map(|bit| Poly::constant(bit.1.clone()))
}

pub fn in_case(value: &Poly, case: &Case) -> Poly {
    value.clone().rewrite(None, |var, _| assumed(var, case))
}

impl Facts {
    /// Whether `value` is shown to be in `range` for every input.
    pub fn is_within(&self, value: &Poly, range: &Interval) -> bool {
        self.is_within_if(value, range, &Poly::default(), 0)
    }

    /// Whether `value` is shown to be in `range` for every input on which `bit` is `assumed`.
    pub fn is_within_if(&self, value: &Poly, range: &Interval, bit: &Poly, assumed: u32) -> bool {
        let case = match self.two_values(bit).zip(bit.sole_var()) {
            Some(((_, values), var)) if values[0] == assumed.into() => vec![(var, 0.into())],
            Some((_, var)) => vec![(var, 1.into())],
            None if bit
                .as_constant()
                .is_some_and(|constant| constant != assumed.into()) =>
            {
                return true;
            }
            None => Case::new(),
        };
        let accept = |found: &Interval| found.is_within(range);
        let condition = if assumed == 1 {
            bit.clone()
        } else {
            bit.complement()
        };
        self.is_plausible(value, &case, &accept)
            && (self.bound_cases(value, case, &accept).is_some()
                || self.solves_within(value, range, &condition))
    }

    /// [`Self::is_within`] for a guess, which is seldom true unless it is easy.
    pub(super) fn is_easily_within(&self, value: &Poly, range: &Interval) -> bool {
        self.briefly(|| self.is_within(value, range))
    }

    pub(super) fn briefly<T>(&self, work: impl FnOnce() -> T) -> T {
        let effort = self.effort.replace(self.effort.get() / GUESS_SHARE);
        let solver_effort = self.solver_effort.take();
        let outcome = work();
        self.solver_effort.set(solver_effort);
        self.effort.set(effort);
        outcome
    }

    /// What `rewriting` gives, unless its polynomials grow out of proportion to the code, as they do
    /// when selects are nested deep.
    pub(super) fn limited<T>(&self, rewriting: impl FnOnce() -> Option<T>) -> Option<T> {
        let effort = self.effort.get();
        let solver_effort = self.solver_effort.take();
        let limbs = effort.saturating_mul(LIMBS_PER_TERM + self.variables.len() / 2);
        let outcome = clock::within(limbs as u64, rewriting);
        self.effort.set(effort);
        self.solver_effort.set(solver_effort);
        self.gave_up.update(|before| before || outcome.is_none());
        outcome.flatten()
    }

    /// An acceptable interval that holds `value`, if one is found.
    pub(super) fn bound(&self, value: &Poly, accept: Accept) -> Option<Interval> {
        let case = Some(Case::new()).filter(|case| self.is_plausible(value, case, accept))?;
        // Each part must then agree with the samples, which ends a hopeless search at its first part.
        let sampled = self.sampled_range(value, &case)?;
        let cases = self.bound_cases(value, case, &|part| {
            accept(&part.clone().hull(sampled.clone()))
        })?;
        cases
            .into_iter()
            .map(|case| case.1)
            .reduce(Interval::hull)
            .filter(accept)
    }

    fn is_plausible(&self, value: &Poly, case: &Case, accept: Accept) -> bool {
        self.sampled_range(value, case)
            .is_none_or(|range| accept(&range))
    }

    /// Splits `case` into parts, each with an acceptable interval that holds `value`. Parts that
    /// cannot happen are left out.
    pub(super) fn bound_cases(
        &self,
        value: &Poly,
        case: Case,
        accept: Accept,
    ) -> Option<Vec<(Case, Interval)>> {
        self.effort_left.set(self.effort.get());
        let cases = self.limited(|| self.split_cases(value, case, accept));
        self.gave_up
            .update(|before| before || cases.is_none() && self.is_spent());
        cases
    }

    pub(super) fn is_spent(&self) -> bool {
        self.effort_left.get() == 0
    }

    fn split_cases(
        &self,
        value: &Poly,
        case: Case,
        accept: Accept,
    ) -> Option<Vec<(Case, Interval)>> {
        let mut sweep = Sweep::new(self, value, &case);
        let bits: Vec<Var> = sweep.polys[0]
            .vars()
            .into_iter()
            .filter(|&var| self.is_boolean(var))
            .collect();
        if self.is_plausible(value, &case, accept) && sweep.run(accept) {
            let best = sweep.best;
            return Some(if best.is_empty() {
                Vec::new()
            } else {
                vec![(case, best)]
            });
        }
        let selector = bits.iter().rfind(|&&bit| self.variable(bit).is_selector);
        let bit = selector
            .copied()
            .or(sweep.obstacle)
            .or(bits.last().copied())?;
        if case.len() == MAX_ASSUMPTIONS || self.is_spent() {
            return None;
        }
        let mut parts = Vec::new();
        for guess in [1, 0] {
            let part = [case.clone(), vec![(bit, guess.into())]].concat();
            match self.split_cases(value, part, accept) {
                Some(found) => parts.extend(found),
                None if self.is_forced(bit, 1 - guess, &case) => {}
                None => return None,
            }
        }
        Some(parts)
    }

    /// Whether the sum of two bits is at most 1, as is seen from the last few steps alone.
    pub(super) fn are_exclusive(&self, sum: &Poly) -> bool {
        let (case, accept) = (Case::new(), |range: &Interval| range.high <= 1.into());
        let mut sweep = Sweep::new(self, sum, &case);
        sweep.closed = 0;
        sum.vars().into_iter().rev().any(|var| {
            sweep.replace_from(var.index);
            sweep.evaluate(&accept)
        })
    }

    fn is_forced(&self, bit: Var, value: i32, case: &Case) -> bool {
        let (bit, only) = (Poly::from(bit), Interval::new(value, value));
        let is_plausible = !case.is_empty()
            && self
                .sampled_range(&bit, case)
                .is_none_or(|range| range == only);
        is_plausible && Sweep::new(self, &bit, case).run(&|range| *range == only)
    }

    pub(super) fn sampled_range(&self, value: &Poly, case: &Case) -> Option<Interval> {
        let is_in_case = |index: usize| {
            case.iter()
                .all(|(bit, value)| self.variable(*bit).samples[index] == *value)
        };
        let samples = self.samples(value).into_iter().enumerate();
        samples
            .filter(|sample| is_in_case(sample.0))
            .map(|sample| Interval::point(sample.1))
            .reduce(Interval::hull)
    }

    /// What replaces `var` when quotients are eliminated. A remainder stays, unless its quotient is
    /// known, or would vanish from `terms` modulo `modulus`.
    pub(super) fn without_quotient(
        &self,
        var: Var,
        terms: &Poly,
        case: &Case,
        modulus: Option<&Modulus>,
    ) -> Option<Poly> {
        match &self.variable(var).definition {
            Definition::Free => None,
            Definition::Equal(value) => Some(value.clone()),
            Definition::Quotient(division) => Some(division.solved_for_quotient()),
            Definition::Remainder(division) => {
                let is_known = assumed(division.quotient, case).is_some();
                let vanishes = modulus
                    .is_some_and(|modulus| terms.shifted(division.bits).reduced(modulus).is_zero());
                (is_known || vanishes).then(|| in_case(&division.solved_for_remainder(), case))
            }
        }
    }
}
