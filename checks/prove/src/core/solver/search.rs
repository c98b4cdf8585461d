//! Whether linear equations have a solution in integers.
//!
//! While the solution in fractions is not one, a bound is assumed that rules it out. When the bounds
//! leave no solution, the few that are to blame are learnt as a *clash*, which keeps every later case
//! from the same dead end (Marques-Silva and Sakallah, "GRASP", IEEE Trans. Computers, 1999).

use super::simplex::{Check, Simplex, Terms};
use crate::algebra::{Dyadic, Interval};
use crate::core::narrow::NARROW_BITS;
use std::cmp::Reverse;
use std::collections::BTreeSet;

/// How many assumptions about unknowns that are not narrow may be open. Splitting them seldom ends.
const MAX_WIDE_SPLITS: usize = 48;
/// Each dead end counts this much more than the one before, in choosing what to split.
const RECENCY: f64 = 1.05;

/// `unknown <= value`, or `unknown >= value`.
#[derive(Clone)]
pub struct Bound {
    pub unknown: usize,
    pub is_upper: bool,
    pub value: Dyadic,
}

impl Bound {
    pub fn at_most(unknown: usize, value: impl Into<Dyadic>) -> Self {
        Self {
            unknown,
            is_upper: true,
            value: value.into(),
        }
    }

    pub fn at_least(unknown: usize, value: impl Into<Dyadic>) -> Self {
        Self {
            is_upper: false,
            ..Self::at_most(unknown, value)
        }
    }

    /// Every unknown is an integer.
    fn opposite(&self) -> Self {
        match self.is_upper {
            true => Self::at_least(self.unknown, &self.value + Dyadic::power(0)),
            false => Self::at_most(self.unknown, &self.value - Dyadic::power(0)),
        }
    }

    fn admits(&self, value: &Dyadic) -> bool {
        match self.is_upper {
            true => *value <= self.value,
            false => *value >= self.value,
        }
    }

    fn holds(&self, ranges: &[Interval]) -> bool {
        self.admits(end(&ranges[self.unknown], self.is_upper))
    }

    fn fails(&self, ranges: &[Interval]) -> bool {
        !self.admits(end(&ranges[self.unknown], !self.is_upper))
    }
}

fn end(range: &Interval, is_upper: bool) -> &Dyadic {
    if is_upper { &range.high } else { &range.low }
}

/// Bounds that cannot all hold.
pub type Clash = Vec<Bound>;

/// Integers in `ranges` that satisfy the rows of `simplex`, and avoid each of `clashes`.
#[derive(Default)]
pub struct Problem {
    pub simplex: Simplex,
    pub ranges: Vec<Interval>,
    pub clashes: Vec<Clash>,
}

pub enum Outcome {
    Impossible,
    /// The value of each unknown.
    Solved(Vec<Dyadic>),
    GaveUp,
}

/// A bound that holds in the case in hand.
struct Entry {
    bound: Bound,
    replaced: Dyadic,
    /// The bounds that it follows from, unless it is assumed.
    reason: Option<Vec<Bound>>,
    /// How many assumptions there are, up to and with it.
    depth: usize,
}

struct Search<'a> {
    problem: &'a mut Problem,
    /// The ranges that need no assumption.
    certain: Vec<Interval>,
    trail: Vec<Entry>,
    /// The clashes have been read for this many entries.
    propagated: usize,
    /// For each unknown, its entries, and the clashes that it is in.
    entries: Vec<Vec<usize>>,
    clashes_with: Vec<Vec<usize>>,
    /// For each unknown, how much it has had to do with dead ends.
    blame: Vec<f64>,
    next_blame: f64,
}

impl Problem {
    /// Gives up once the simplex has done `most_work`.
    pub fn solve(&mut self, most_work: usize) -> Outcome {
        if self.ranges.iter().any(Interval::is_empty) {
            return Outcome::Impossible;
        }
        let count = self.ranges.len();
        let clashes = std::mem::take(&mut self.clashes);
        let mut search = Search {
            certain: self.ranges.clone(),
            problem: self,
            trail: Vec::new(),
            propagated: 0,
            entries: vec![Vec::new(); count],
            clashes_with: vec![Vec::new(); count],
            blame: vec![0.0; count],
            next_blame: 1.0,
        };
        for clash in clashes {
            if search.add_clash(clash).is_err() {
                return Outcome::Impossible;
            }
        }
        search.run(most_work)
    }
}

impl Search<'_> {
    fn run(&mut self, most_work: usize) -> Outcome {
        loop {
            let dead_end = match self.propagate() {
                Err(clash) => clash,
                Ok(()) => match self.problem.simplex.check(&self.problem.ranges, most_work) {
                    Check::Impossible(terms) => self.explain(&terms),
                    Check::OutOfEffort => return Outcome::GaveUp,
                    Check::Solved => match self.split() {
                        Some(outcome) => return outcome,
                        None => continue,
                    },
                },
            };
            if !self.learn(&dead_end) {
                return Outcome::Impossible;
            }
        }
    }

    fn depth(&self) -> usize {
        self.trail.last().map_or(0, |entry| entry.depth)
    }

    fn add_clash(&mut self, clash: Clash) -> Result<(), Clash> {
        let index = self.problem.clashes.len();
        for bound in &clash {
            self.clashes_with[bound.unknown].push(index);
        }
        self.problem.clashes.push(clash);
        self.avoid(index)
    }

    /// If all but one of a clash's bounds hold, the last does not. Fails if all do.
    fn avoid(&mut self, index: usize) -> Result<(), Clash> {
        let Problem {
            ranges, clashes, ..
        } = &*self.problem;
        let clash = &clashes[index];
        let mut open = (0..clash.len()).filter(|&place| !clash[place].holds(ranges));
        match (open.next(), open.next()) {
            (None, _) => return Err(clash.clone()),
            (Some(last), None) if !clash[last].fails(ranges) => {
                let mut reason = clash.clone();
                let bound = reason.swap_remove(last).opposite();
                self.push(bound, Some(reason));
            }
            _ => {}
        }
        Ok(())
    }

    fn propagate(&mut self) -> Result<(), Clash> {
        while let Some(entry) = self.trail.get(self.propagated) {
            let clashes = self.clashes_with[entry.bound.unknown].clone();
            self.problem.simplex.work += clashes.len();
            self.propagated += 1;
            clashes
                .into_iter()
                .try_for_each(|index| self.avoid(index))?;
        }
        Ok(())
    }

    /// `bound` neither holds nor fails yet.
    fn push(&mut self, bound: Bound, reason: Option<Vec<Bound>>) {
        let depth = self.depth() + usize::from(reason.is_none());
        let replaced = self.set_end(&bound, bound.value.clone());
        if depth == 0 {
            self.certain[bound.unknown] = self.problem.ranges[bound.unknown].clone();
        }
        self.entries[bound.unknown].push(self.trail.len());
        self.trail.push(Entry {
            bound,
            replaced,
            reason,
            depth,
        });
    }

    /// Moves the end of a range that `bound` is about, and gives where it was.
    fn set_end(&mut self, bound: &Bound, value: Dyadic) -> Dyadic {
        let Interval { low, high } = &mut self.problem.ranges[bound.unknown];
        std::mem::replace(if bound.is_upper { high } else { low }, value)
    }

    /// The first entry that makes `bound` hold, unless it needs no assumption.
    fn cause(&self, bound: &Bound) -> Option<usize> {
        let implies = |&index: &usize| {
            let own = &self.trail[index].bound;
            own.is_upper == bound.is_upper && bound.admits(&own.value)
        };
        let mut entries = self.entries[bound.unknown].iter().copied();
        (!bound.holds(&self.certain)).then(|| entries.find(implies).expect("the bound holds"))
    }

    /// Few bounds that keep the sum of `terms` below 0.
    fn explain(&self, terms: &Terms) -> Clash {
        let mut margin = Dyadic::default();
        let mut assumed = Vec::new();
        for (unknown, factor) in terms {
            let is_upper = !factor.is_negative();
            let bound = Bound {
                unknown: *unknown,
                is_upper,
                value: end(&self.problem.ranges[*unknown], is_upper).clone(),
            };
            margin = margin - factor * &bound.value;
            let gain = factor * (end(&self.certain[*unknown], is_upper) - &bound.value);
            assumed.extend(self.cause(&bound).map(|cause| (cause, bound, gain)));
        }
        assert!(margin > Dyadic::default(), "the row can be satisfied");
        assumed.sort_by_key(|bound| Reverse(bound.0));
        let mut clash = Clash::new();
        for (_, bound, gain) in assumed {
            match gain < margin {
                true => margin = margin - gain,
                false => clash.push(bound),
            }
        }
        clash
    }

    /// Backs out of `dead_end`, all of whose bounds hold, unless it needs no assumption.
    fn learn(&mut self, dead_end: &Clash) -> bool {
        let mut causes = BTreeSet::from_iter(dead_end.iter().filter_map(|bound| self.cause(bound)));
        self.next_blame *= RECENCY;
        // Reasons take the place of bounds, until only one is left from after the last assumption.
        let (last, depth) = loop {
            let Some(last) = causes.pop_last() else {
                return false;
            };
            let entry = &self.trail[last];
            self.blame[entry.bound.unknown] += self.next_blame;
            let depth = causes.last().map_or(0, |&other| self.trail[other].depth);
            match &entry.reason {
                Some(reason) if depth == entry.depth => {
                    causes.extend(reason.iter().filter_map(|bound| self.cause(bound)))
                }
                _ => break (last, depth),
            }
        };
        for &index in &causes {
            self.blame[self.trail[index].bound.unknown] += self.next_blame;
        }
        if self.next_blame > 1e100 {
            self.blame
                .iter_mut()
                .for_each(|blame| *blame /= self.next_blame);
            self.next_blame = 1.0;
        }
        causes.insert(last);
        let clash = Vec::from_iter(causes.iter().map(|&index| self.trail[index].bound.clone()));
        while let Some(entry) = self.trail.pop_if(|entry| entry.depth > depth) {
            self.set_end(&entry.bound, entry.replaced);
            self.entries[entry.bound.unknown].pop();
        }
        self.propagated = self.propagated.min(self.trail.len());
        assert!(
            self.add_clash(clash).is_ok(),
            "the last bound was taken back"
        );
        true
    }

    /// Assumes a bound that leads away from the point in hand, unless the search ends here.
    fn split(&mut self) -> Option<Outcome> {
        let Problem {
            simplex,
            ranges,
            clashes,
        } = &mut *self.problem;
        simplex.work += ranges.len() + clashes.len();
        let point = Vec::from_iter((0..ranges.len()).map(|unknown| simplex.floor(unknown)));
        let fractions = (0..ranges.len()).filter(|&unknown| !point[unknown].1);
        let to_floor = fractions.map(|unknown| Bound::at_most(unknown, point[unknown].0.clone()));
        let is_met =
            |bound: &Bound| point[bound.unknown].1 && bound.admits(&point[bound.unknown].0);
        let met = clashes.iter().filter(|clash| clash.iter().all(is_met));
        let into_clash = met.flatten().filter(|bound| !bound.holds(ranges)).cloned();

        let is_narrow = |bound: &Bound| {
            let Interval { low, high } = &self.certain[bound.unknown];
            (high - low).bits() <= NARROW_BITS
        };
        // Wide ones take turns, since the one whose value is all but settled cannot be told from the rest.
        let rank = |bound: &Bound| {
            let turns = (!is_narrow(bound)).then(|| self.entries[bound.unknown].len());
            (
                Reverse(turns),
                self.blame[bound.unknown].to_bits(),
                bound.unknown,
            )
        };
        let Some(bound) = to_floor.chain(into_clash).max_by_key(rank) else {
            return Some(Outcome::Solved(
                point.into_iter().map(|value| value.0).collect(),
            ));
        };
        let assumptions = self.trail.iter().filter(|entry| entry.reason.is_none());
        if assumptions.filter(|entry| !is_narrow(&entry.bound)).count() > MAX_WIDE_SPLITS {
            return Some(Outcome::GaveUp);
        }
        self.push(bound, None);
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Four small unknowns, some sums of them, and some clashes: as few as can all be tried.
    #[test]
    fn the_outcome_is_that_of_trying_every_point() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut counts = [0, 0];
        for _ in 0..3000 {
            let mut problem = Problem::default();
            let mut ranges = vec![(-1, 2); 4];
            let mut sums: Vec<Vec<i64>> = Vec::new();
            (0..4).for_each(|_| problem.simplex.add_free(0.into()));
            for _ in 0..random.usize(1..5) {
                let factor = |_| random.i64(-7..8) * random.i64(0..2);
                let factors = Vec::from_iter((0..ranges.len()).map(factor));
                let terms = factors.iter().enumerate().filter(|term| *term.1 != 0);
                let terms = terms.map(|(unknown, &factor)| (unknown, factor.into()));
                problem.simplex.add_sum(terms.collect());
                sums.push(factors);
                let low = random.i64(-9..6);
                ranges.push((low, low + random.i64(0..12)));
            }
            problem.ranges = ranges
                .iter()
                .map(|&(low, high)| Interval::new(low, high))
                .collect();
            for _ in 0..random.usize(..6) {
                let bound = |_| Bound {
                    unknown: random.usize(..ranges.len()),
                    is_upper: random.bool(),
                    value: random.i64(-1..3).into(),
                };
                problem.clashes.push((0..3).map(bound).collect());
            }
            let clashes = problem.clashes.clone();
            let point = |code: i64| {
                let mut point = Vec::from_iter((0..4).map(|place| (code >> (2 * place) & 3) - 1));
                for factors in &sums {
                    point.push(factors.iter().zip(&point).map(|(x, y)| x * y).sum());
                }
                let mut pairs = point.iter().zip(&ranges);
                let is_inside = pairs.all(|(value, (low, high))| low <= value && value <= high);
                let point = Vec::from_iter(point.into_iter().map(Dyadic::from));
                let is_met = |bound: &Bound| bound.admits(&point[bound.unknown]);
                let clashes = clashes.iter().any(|clash| clash.iter().all(is_met));
                (is_inside && !clashes).then_some(point)
            };
            let solutions = Vec::from_iter((0..256).filter_map(point));
            match problem.solve(usize::MAX) {
                Outcome::Impossible => assert_eq!(solutions.len(), 0),
                Outcome::Solved(point) => assert!(solutions.contains(&point)),
                Outcome::GaveUp => panic!("the search gave up"),
            }
            counts[usize::from(solutions.is_empty())] += 1;
        }
        assert!(counts.iter().all(|&count| count > 500), "{counts:?}");
    }
}
