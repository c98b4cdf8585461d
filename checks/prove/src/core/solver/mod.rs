//! The thorough way to show that something cannot happen: no integers satisfy its equations.
//!
//! Rewriting is quick on code that computes with whole numbers, but it must guess where to split
//! cases, and so it is lost in a comparison that a compiler has rearranged, or a carry that may be
//! negative. Those are linear, though. [`system`] writes down the equations that a claim depends on,
//! with the opposite of the claim, and [`search`] shows that they have no solution in integers,
//! by [`simplex`] and by splitting cases. That assumes nothing about the shape of the code.
//!
//! Two things keep a problem small. It first ends at the limbs of the nearest numbers, of which it
//! knows only their ranges. And a congruence is first rewritten, so that only carries are left in it.

mod search;
mod simplex;
mod system;

use self::search::{Bound, Outcome};
use self::system::{Cone, System};
use super::Facts;
use super::bounds::GUESS_SHARE;
use crate::algebra::{Dyadic, Interval, Modulus, Poly};

/// A value is compared with each multiple of the modulus if its samples are at most 2^this of them.
const FEW_MULTIPLES_BITS: i64 = 4;

impl Facts {
    /// Does `work`, which is a guess, with a small part of the solver's effort.
    pub(super) fn sparingly<T>(&self, work: impl FnOnce() -> T) -> T {
        let kept = self.solver_effort.get() - self.solver_effort.get() / GUESS_SHARE;
        self.solver_effort.update(|effort| effort - kept);
        let outcome = work();
        self.solver_effort.update(|effort| effort + kept);
        outcome
    }

    /// Whether the solver shows that `bit` is never set.
    pub fn is_never_set(&self, bit: &Poly) -> bool {
        self.samples(bit).iter().all(Dyadic::is_zero)
            && self.solves_within(bit, &Interval::new(0, 0), &Poly::constant(1))
    }

    /// Whether the solver shows that `value` is in `range` wherever the bit `condition` is set.
    pub(super) fn solves_within(&self, value: &Poly, range: &Interval, condition: &Poly) -> bool {
        self.is_impossible(&[value, condition], |system| {
            system.confine(condition, &Interval::new(1, 1));
            let value = system.integer(value);
            system.problem.clashes.push(vec![
                Bound::at_least(value, range.low.clone()),
                Bound::at_most(value, range.high.clone()),
            ]);
        })
    }

    /// Whether the solver shows that `value` is a multiple of `modulus`. `residual` is congruent to
    /// it. They may be fractions only if the modulus is odd.
    pub(super) fn solves_multiple(
        &self,
        value: &Poly,
        residual: Option<&Poly>,
        factor: &Modulus,
    ) -> bool {
        let modulus = &factor.value();
        if !self.is_thorough() || !self.may_be_multiple(value, modulus) {
            return false;
        }
        if value.degree() == 1 && self.solves_few_multiples(value, modulus) {
            return true;
        }
        // The last correction of a product is linear, and all before it can be rewritten.
        if let Some(shorter) = self.after_last_twin(value, factor)
            && self.solves_few_multiples(&shorter, modulus)
        {
            return true;
        }
        let Some(residual) = residual else {
            return false;
        };
        // Each row of a reduction leaves terms of its own, which are easier one row at a time.
        let mut part = Poly::default();
        for (monomial, factor) in residual.terms().rev() {
            part = part + Poly::from_iter([(monomial.clone(), factor.clone())]);
            // The constants of all the rows are one term, so each part borrows its own from the rest.
            let usual = Poly::constant(self.samples(&part).swap_remove(0));
            let rest = [Poly::default(), usual]
                .into_iter()
                .find(|rest| self.may_be_multiple(&(&part - rest), modulus));
            if let Some(rest) =
                rest.filter(|rest| self.solves_few_multiples(&(&part - rest), modulus))
            {
                part = rest;
            }
        }
        part.is_zero() || part.as_constant().is_some() && self.solves_few_multiples(&part, modulus)
    }

    /// Something congruent to `value`. If its latest variable seems congruent to an earlier number,
    /// it is their difference, and what is left of the rest.
    fn after_last_twin(&self, value: &Poly, modulus: &Modulus) -> Option<Poly> {
        let latest = *value.vars().last()?;
        let numbers = self.numbers.iter().filter(|number| number.var < latest);
        let twin = numbers
            .map(|number| Poly::from(number.var))
            .rfind(|number| {
                self.may_be_multiple(&(Poly::from(latest) - number), &modulus.value())
            })?;
        let rest = value.substitute(latest, &twin);
        Some(value - &rest + self.residual(&rest, modulus)?)
    }

    fn solves_few_multiples(&self, value: &Poly, modulus: &Poly) -> bool {
        let value = match self.is_odd(modulus) {
            true => value.without_twos(),
            false => value.clone(),
        };
        let pairs = self.samples(&value).into_iter().zip(self.samples(modulus));
        let multiples =
            pairs.map(|(value, modulus)| Interval::point(value.floor_of_ratio(&modulus)));
        let Some(seen) = multiples.reduce(Interval::hull) else {
            return false;
        };
        // Samples seldom show the least multiple or the greatest.
        let Interval { low, high } = &seen + Interval::new(-2, 2);
        (&seen.high - &seen.low).bits() <= FEW_MULTIPLES_BITS
            && self.is_impossible(&[&value, modulus], |system| {
                let multiples =
                    std::iter::successors(Some(low.clone()), |k| Some(k + Dyadic::power(0)));
                for multiple in multiples.take_while(|k| *k <= high) {
                    let rest = &value - modulus.scaled(&multiple);
                    let rest = system.integer(&rest.without_twos());
                    let is_zero = vec![Bound::at_least(rest, 0), Bound::at_most(rest, 0)];
                    system.problem.clashes.push(is_zero);
                }
            })
    }

    /// Whether nothing satisfies the equations behind `values`, together with what `goal` adds.
    fn is_impossible(&self, values: &[&Poly], goal: impl Fn(&mut System)) -> bool {
        let own = values.iter().flat_map(|value| value.vars()).max();
        let mut closed = self
            .numbers
            .partition_point(|number| Some(number.var) < own);
        while self.is_thorough() {
            let cone = Cone::of(self, values, closed);
            // To fail on a part costs nearly as much as to succeed on a little more.
            let wider = cone
                .cut
                .last()
                .map(|&number| Cone::of(self, values, number));
            let cone = match wider {
                Some(wider) if 2 * wider.vars.len() < 3 * cone.vars.len() => wider,
                _ => cone,
            };
            let mut system = System::new(self, &cone);
            goal(&mut system);
            let budget = self.solver_effort.get();
            let outcome = system.problem.solve(budget);
            let work = system.problem.simplex.work;
            self.solver_effort.set(budget.saturating_sub(work));
            self.gave_up.update(|before| before || work > budget);
            match (outcome, cone.cut.last()) {
                (Outcome::Impossible, _) => return true,
                (_, Some(&number)) => closed = number,
                (Outcome::Solved(solution), None) => {
                    self.note_suspect(|var| system.value(var, &solution));
                    break;
                }
                (Outcome::GaveUp, None) => break,
            }
        }
        false
    }
}
