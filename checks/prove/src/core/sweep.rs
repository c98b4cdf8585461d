//! One attempt at a bound, in one case: rewrites a value step by step, and evaluates each form.

use super::bounds::{Accept, Case, assumed, in_case};
use super::{Definition, Facts};
use crate::algebra::{Dyadic, Interval, Monomial, Poly, Var};

/// How many numbers one sweep looks into.
const MAX_ROUNDS: usize = 40;

/// An attempt to bound one value in one case.
pub struct Sweep<'a> {
    facts: &'a Facts,
    case: &'a Case,
    /// The value, and then for each assumption something that it confines to one of `limits`.
    /// They are rewritten together, so that they stay in the same variables.
    pub polys: Vec<Poly>,
    limits: Vec<Interval>,
    /// The limbs of this many numbers are still left alone.
    pub closed: usize,
    pub best: Interval,
    /// The first selector that was in the way.
    pub obstacle: Option<Var>,
    /// No sample is in this case, so it may be impossible.
    is_unseen: bool,
}

impl<'a> Sweep<'a> {
    pub fn new(facts: &'a Facts, value: &Poly, case: &'a Case) -> Self {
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
    pub fn run(&mut self, accept: Accept) -> bool {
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
    pub fn replace_from(&mut self, first: u32) -> bool {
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
    pub fn evaluate(&mut self, accept: Accept) -> bool {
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
