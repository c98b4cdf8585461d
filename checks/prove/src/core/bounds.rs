//! Bounds: quotients are replaced until intervals are tight, case by case if need be.

use super::{Definition, Facts};
use crate::algebra::{Dyadic, Interval, Modulus, Monomial, Poly, Var};

const MAX_ASSUMPTIONS: usize = 8;
/// How many numbers one sweep looks into.
const MAX_ROUNDS: usize = 40;
/// A guess gets this much less effort.
const GUESS_SHARE: usize = 32;

/// Says whether an interval is tight enough.
pub type Accept<'a> = &'a dyn Fn(&Interval) -> bool;

/// Bits that are assumed to have these values.
pub type Case = Vec<(Var, Dyadic)>;

fn assumed(var: Var, case: &Case) -> Option<Poly> {
    case.iter()
        .find(|bit| bit.0 == var)
        .map(|bit| Poly::constant(bit.1.clone()))
}

fn in_case(value: &Poly, case: &Case) -> Poly {
    value.clone().rewrite(None, |var, _| assumed(var, case))
}

/// An attempt to bound one value in one case.
struct Sweep<'a> {
    facts: &'a Facts,
    case: &'a Case,
    /// The value, and then for each assumption something that it confines to one of `limits`.
    /// They are rewritten together, so that they stay in the same variables.
    polys: Vec<Poly>,
    limits: Vec<Interval>,
    /// The limbs of this many numbers are still left alone.
    closed: usize,
    best: Interval,
    /// The first selector that was in the way.
    obstacle: Option<Var>,
    /// No sample is in this case, so it may be impossible.
    is_unseen: bool,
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
        self.is_plausible(value, &case, &accept) && self.bound_cases(value, case, &accept).is_some()
    }

    /// [`Self::is_within`] for a guess, which is seldom true unless it is easy.
    pub(super) fn is_easily_within(&self, value: &Poly, range: &Interval) -> bool {
        self.briefly(|| self.is_within(value, range))
    }

    pub(super) fn briefly<T>(&self, work: impl FnOnce() -> T) -> T {
        let effort = self.effort.replace(self.effort.get() / GUESS_SHARE);
        let outcome = work();
        self.effort.set(effort);
        outcome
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
        let cases = self.split_cases(value, case, accept);
        self.gave_up
            .update(|before| before || cases.is_none() && self.is_spent());
        cases
    }

    fn is_spent(&self) -> bool {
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

    fn sampled_range(&self, value: &Poly, case: &Case) -> Option<Interval> {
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

impl<'a> Sweep<'a> {
    fn new(facts: &'a Facts, value: &Poly, case: &'a Case) -> Self {
        let (mut polys, mut limits) = (vec![in_case(value, case)], Vec::new());
        for (bit, assumed) in case {
            for number in facts
                .variable(*bit)
                .numbers
                .iter()
                .map(|&index| &facts.numbers[index])
            {
                polys.push(in_case(&number.var.into(), case));
                limits.push(facts.range(&in_case(&number.limbs, case)));
            }
            let (poly, limit) = match &facts.variable(*bit).definition {
                Definition::Quotient(division) => (
                    &division.dividend,
                    Interval::unsigned(division.bits).moved(&assumed.shifted(division.bits)),
                ),
                Definition::Equal(equal) => (equal, Interval::point(assumed.clone())),
                Definition::Free | Definition::Remainder(_) => continue,
            };
            polys.push(in_case(poly, case));
            limits.push(limit);
        }
        let (closed, best) = (facts.numbers.len(), facts.range(&polys[0]));
        Self {
            facts,
            case,
            polys,
            limits,
            closed,
            best,
            obstacle: None,
            is_unseen: facts.sampled_range(&Poly::default(), case).is_none(),
        }
    }

    /// Rewrites step by step, until `best` is acceptable or empty. A rounded range in hand can beat
    /// the equation behind it, so each stage is evaluated.
    fn run(&mut self, accept: Accept) -> bool {
        let facts = self.facts;
        let latest = self
            .polys
            .iter()
            .flat_map(Poly::vars)
            .max()
            .map_or(0, |var| var.index);
        if self.evaluate(accept) {
            return true;
        }
        for depth in [4, 32, u32::MAX] {
            if self.replace_from(latest.saturating_sub(depth)) && self.evaluate(accept) {
                return true;
            }
        }
        for _ in 0..MAX_ROUNDS {
            let closed = self.closed;
            if self.change(|poly| facts.fold_whole_numbers(poly, closed, None))
                && self.evaluate(accept)
            {
                return true;
            }
            let Some(index) = self
                .polys
                .iter()
                .filter_map(|poly| facts.latest_number(poly, self.closed))
                .max()
                .filter(|_| !facts.is_spent())
            else {
                break;
            };
            let number = &facts.numbers[index];
            self.closed = index;
            if let Some((top, value)) = number.solved_for_top(&in_case(&number.limbs, self.case)) {
                // A sign, or a carry on top, says much about the limbs below it.
                let has_limbs = || {
                    self.polys
                        .iter()
                        .any(|poly| poly.vars().iter().any(|&var| number.limbs.contains(var)))
                };
                self.obstacle = self
                    .obstacle
                    .or(Some(top).filter(|&top| facts.is_boolean(top) && has_limbs()));
                if self.change(|poly| poly.substitute(top, &value)) && self.evaluate(accept) {
                    return true;
                }
            }
            if self.replace_from(0) && self.evaluate(accept) {
                return true;
            }
        }
        false
    }

    /// Eliminates the quotients from `first` on, and says whether anything changed.
    fn replace_from(&mut self, first: u32) -> bool {
        let (facts, case, closed, mut obstacle) =
            (self.facts, self.case, self.closed, self.obstacle);
        let mut rule = |var: Var, terms: &Poly| {
            if let Some(value) = assumed(var, case) {
                return Some(value);
            }
            if facts.variable(var).is_selector {
                obstacle = obstacle.or(Some(var));
            }
            if var.index < first || facts.is_in_number(var, closed) {
                return None;
            }
            let value = facts.without_quotient(var, terms, case, None)?;
            let is_open =
                |&var: &Var| facts.variable(var).is_selector && assumed(var, case).is_none();
            let selector = value.vars().into_iter().rfind(is_open);
            obstacle = obstacle.or(selector);
            let is_select =
                selector.is_some() && (value.degree() > 1 || facts.as_number(var).is_some());
            // Intervals say nothing useful about products of products.
            let degree = |poly: &Poly| {
                poly.terms()
                    .map(|term| term.0.iter().filter(|var| !var.is_bit).count())
                    .max()
            };
            (!is_select && (degree(terms) < Some(2) || degree(&value) < Some(2))).then_some(value)
        };
        let changed = self.change(|poly| poly.clone().rewrite(None, &mut rule));
        self.obstacle = obstacle;
        changed
    }

    fn change(&mut self, change: impl FnMut(&Poly) -> Poly) -> bool {
        let changed: Vec<Poly> = self.polys.iter().map(change).collect();
        let terms = changed.iter().map(|poly| poly.terms().len()).sum();
        self.facts
            .effort_left
            .update(|left| left.saturating_sub(terms));
        std::mem::replace(&mut self.polys, changed) != self.polys
    }

    /// Narrows `best` by the polynomials as they stand, and says whether the sweep is done.
    fn evaluate(&mut self, accept: Accept) -> bool {
        // Each assumption becomes `poly - slack = 0`, where the slack is a variable in its limit.
        let work = self
            .polys
            .iter()
            .map(|poly| poly.terms().len())
            .sum::<usize>()
            * self.polys.len().saturating_sub(3);
        self.facts
            .effort_left
            .update(|left| left.saturating_sub(work));
        let first_slack = self.facts.variables.len();
        let range = |var: Var| match (var.index as usize).checked_sub(first_slack) {
            Some(slack) => &self.limits[slack],
            None => &self.facts.variable(var).range,
        };
        let slack = |index: usize| {
            Poly::from(Var {
                index: (first_slack + index) as u32,
                is_bit: false,
            })
        };
        let zeros: Vec<Poly> = self.polys[1..]
            .iter()
            .enumerate()
            .map(|(index, poly)| poly - slack(index))
            .collect();
        let is_impossible = |(index, zero): (usize, &Poly)| {
            // Only assumptions that share a variable can contradict each other.
            let vars = zero.vars();
            let shares = |other: &&Poly| !other.vars().is_disjoint(&vars);
            let others = Vec::from_iter(
                zeros[index + 1..]
                    .iter()
                    .filter(shares)
                    .filter(|_| self.is_unseen)
                    .cloned(),
            );
            [zero.clone(), zero.negated()]
                .iter()
                .any(|zero| upper_bound(zero, &others, range).is_negative())
        };
        if zeros.iter().enumerate().any(is_impossible) {
            self.best = Interval::new(1, 0);
            return true;
        }
        let mut found = self.polys[0].range(range);
        if !zeros.is_empty() {
            found.high = upper_bound(&self.polys[0], &zeros, range);
            found.low = upper_bound(&self.polys[0].negated(), &zeros, range).negated();
        }
        if let Some(greatest) = self.facts.greatest_given_modulus(&self.polys[0]) {
            let least = self.facts.greatest_given_modulus(&self.polys[0].negated());
            found = Interval::new(
                least.map_or(found.low.clone(), |least| least.negated()),
                greatest,
            )
            .intersection(found);
        }
        self.best = found.integers().intersection(self.best.clone());
        self.best.is_empty() || accept(&self.best)
    }
}

/// An upper bound on `value`, given polynomials that are 0. Adding any multiples of them is sound,
/// so this only searches for good multiples, starting from each in turn.
fn upper_bound<'a>(
    value: &Poly,
    zeros: &[Poly],
    range: impl Fn(Var) -> &'a Interval + Copy,
) -> Dyadic {
    let from = |start: usize| {
        let order = zeros.iter().cycle().skip(start).take(zeros.len());
        let sum = order.fold(value.clone(), |sum, zero| {
            &sum + zero.scaled(&best_multiple(&sum, zero, range))
        });
        sum.range(range).high
    };
    (0..zeros.len())
        .map(from)
        .fold(value.range(range).high, Dyadic::min)
}

/// The `k` that makes the upper bound on `value + k * zero` least. That bound is convex in `k`, and
/// bends where a term cancels.
fn best_multiple<'a>(
    value: &Poly,
    zero: &Poly,
    range: impl Fn(Var) -> &'a Interval + Copy,
) -> Dyadic {
    let bend = |(monomial, factor): (&Monomial, &Dyadic)| {
        let term = Poly::monomial_range(monomial, range).scaled(factor);
        (
            value
                .coefficient(monomial)
                .approximate_ratio(factor)
                .negated(),
            term.high - term.low,
        )
    };
    let mut bends: Vec<(Dyadic, Dyadic)> = zero.terms().map(bend).collect();
    bends.sort();
    let mut slope = zero.range(range).low;
    let lowest = bends.into_iter().find(|(_, rise)| {
        slope = &slope + rise;
        !slope.is_negative()
    });
    lowest.map(|bend| bend.0).unwrap_or_default()
}
