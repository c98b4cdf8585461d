//! Whether linear equations have a solution in fractions, with each unknown between two bounds.
//!
//! This is the simplex method of Dutertre and de Moura, "A Fast Linear-Arithmetic Solver for
//! DPLL(T)" (CAV 2006), in exact arithmetic. Every row is a sum of multiples of the equations that
//! were given, so one that its bounds cannot satisfy shows that there is no solution.

use crate::algebra::{Dyadic, Interval};
use std::cmp::Ordering;

/// After this many pivots in one check, Bland's rule takes over, since it cannot go in a circle.
const GREEDY_PIVOTS: usize = 200;

/// Unknowns in order, each with a factor that is not 0.
pub type Terms = Vec<(usize, Dyadic)>;

/// `scale * basic` is the sum of `terms`, none of which is basic.
struct Row {
    basic: usize,
    /// Positive.
    scale: Dyadic,
    terms: Terms,
    /// The sum at the point in hand.
    sum: Dyadic,
}

/// Where an unknown is.
enum Role {
    /// At this integer.
    Free(Dyadic),
    /// Where the row with this index puts it.
    Basic(usize),
}

/// How a check ended.
pub enum Check {
    Solved,
    /// These terms add up to 0, but the most that their bounds allow is less.
    Impossible(Terms),
    OutOfEffort,
}

#[derive(Default)]
pub struct Simplex {
    rows: Vec<Row>,
    roles: Vec<Role>,
    /// How many terms have been computed.
    pub work: usize,
}

impl Simplex {
    /// A new unknown, which starts at `value`.
    pub fn add_free(&mut self, value: Dyadic) {
        self.roles.push(Role::Free(value));
    }

    /// A new unknown, which is the sum of `terms`.
    pub fn add_sum(&mut self, terms: Terms) {
        let index = self.add_row(self.roles.len(), terms);
        self.roles.push(Role::Basic(index));
    }

    fn add_row(&mut self, basic: usize, terms: Terms) -> usize {
        let basics = terms.iter().filter_map(|term| match self.roles[term.0] {
            Role::Basic(index) => Some(index),
            Role::Free(_) => None,
        });
        let basics = Vec::from_iter(basics);
        let mut row = Row {
            basic,
            scale: Dyadic::power(0),
            terms,
            sum: Dyadic::default(),
        };
        for index in basics {
            row.substitute(&self.rows[index]);
            self.work += row.terms.len();
        }
        row.evaluate(&self.roles);
        self.rows.push(row);
        self.rows.len() - 1
    }

    /// The floor of an unknown at the point in hand, and whether that is all of it.
    pub fn floor(&self, unknown: usize) -> (Dyadic, bool) {
        match &self.roles[unknown] {
            Role::Free(value) => (value.clone(), true),
            &Role::Basic(index) => {
                let Row { scale, sum, .. } = &self.rows[index];
                let floor = sum.floor_of_ratio(scale);
                let is_whole = &floor * scale == *sum;
                (floor, is_whole)
            }
        }
    }

    /// Moves the point until it is within `bounds`, or `work` passes `most_work`.
    pub fn check(&mut self, bounds: &[Interval], most_work: usize) -> Check {
        for (unknown, Interval { low, high }) in bounds.iter().enumerate() {
            match &self.roles[unknown] {
                Role::Free(value) if value < low => self.move_to(unknown, low),
                Role::Free(value) if value > high => self.move_to(unknown, high),
                _ => {}
            }
        }
        for pivots in 0.. {
            self.work += self.rows.len();
            let mut outside = (0..self.rows.len()).filter_map(|index| {
                let row = &self.rows[index];
                Some((index, row.bound_passed(&bounds[row.basic])?))
            });
            let is_greedy = pivots < GREEDY_PIVOTS;
            let chosen = match is_greedy {
                true => outside
                    .by_ref()
                    .min_by_key(|row| self.rows[row.0].terms.len()),
                false => outside.min_by_key(|row| self.rows[row.0].basic),
            };
            let Some((index, target)) = chosen else {
                break;
            };
            if self.work > most_work {
                return Check::OutOfEffort;
            }
            match self.entering(&self.rows[index], target, bounds, is_greedy) {
                Ok(unknown) => self.pivot(index, unknown, target.clone()),
                Err(terms) => return Check::Impossible(terms),
            }
        }
        Check::Solved
    }

    /// An unknown of `row` that can move its basic one towards `target`, if together they can reach it.
    fn entering(
        &self,
        row: &Row,
        target: &Dyadic,
        bounds: &[Interval],
        is_greedy: bool,
    ) -> Result<usize, Terms> {
        let shortfall = target * &row.scale - &row.sum;
        let must_fall = shortfall.is_negative();
        let reach = |(unknown, factor): &(usize, Dyadic)| {
            let Interval { low, high } = &bounds[*unknown];
            let end = if factor.is_negative() == must_fall {
                high
            } else {
                low
            };
            (
                *unknown,
                ((end - value(&self.roles, *unknown)) * factor).abs(),
            )
        };
        let mut reaches = Vec::from_iter(row.terms.iter().map(reach));
        reaches.retain(|reach| !reach.1.is_zero());
        let total = reaches
            .iter()
            .fold(Dyadic::default(), |sum, reach| sum + &reach.1);
        if total < shortfall.abs() {
            let terms = row
                .terms
                .iter()
                .cloned()
                .chain([(row.basic, row.scale.negated())]);
            let oriented = |(unknown, factor): (usize, Dyadic)| {
                (unknown, if must_fall { factor.negated() } else { factor })
            };
            return Err(terms.map(oriented).collect());
        }
        let furthest = reaches
            .iter()
            .max_by_key(|reach| &reach.1)
            .filter(|_| is_greedy);
        Ok(furthest.unwrap_or(&reaches[0]).0)
    }

    fn move_to(&mut self, unknown: usize, target: &Dyadic) {
        let change = target - value(&self.roles, unknown);
        for row in &mut self.rows {
            if let Ok(place) = row.find(unknown) {
                row.sum = &row.sum + &row.terms[place].1 * &change;
            }
        }
        self.roles[unknown] = Role::Free(target.clone());
    }

    /// Solves the row `index` for `entering`, and leaves the unknown that was basic at `target`.
    fn pivot(&mut self, index: usize, entering: usize, target: Dyadic) {
        let row = &mut self.rows[index];
        self.roles[row.basic] = Role::Free(target);
        self.roles[entering] = Role::Basic(index);
        row.solve_for(entering);
        row.evaluate(&self.roles);
        let (before, rest) = self.rows.split_at_mut(index);
        let (solved, after) = rest.split_first_mut().expect("the row is there");
        for row in before.iter_mut().chain(after) {
            if row.find(entering).is_ok() {
                row.substitute(solved);
                row.evaluate(&self.roles);
                self.work += row.terms.len();
            }
        }
    }
}

fn value(roles: &[Role], unknown: usize) -> &Dyadic {
    match &roles[unknown] {
        Role::Free(value) => value,
        Role::Basic(_) => unreachable!("no row has a basic unknown among its terms"),
    }
}

impl Row {
    fn find(&self, unknown: usize) -> Result<usize, usize> {
        self.terms.binary_search_by_key(&unknown, |term| term.0)
    }

    fn remove(&mut self, unknown: usize) -> Dyadic {
        let place = self.find(unknown).expect("the row has the unknown");
        self.terms.remove(place).1
    }

    fn evaluate(&mut self, roles: &[Role]) {
        let products = self.terms.iter().map(|term| &term.1 * value(roles, term.0));
        self.sum = products.fold(Dyadic::default(), |sum, product| sum + product);
    }

    /// The end of `range` that the basic unknown is beyond.
    fn bound_passed<'a>(&self, range: &'a Interval) -> Option<&'a Dyadic> {
        if self.sum < &range.low * &self.scale {
            Some(&range.low)
        } else if self.sum > &range.high * &self.scale {
            Some(&range.high)
        } else {
            None
        }
    }

    fn solve_for(&mut self, unknown: usize) {
        let factor = self.remove(unknown);
        let place = self.terms.partition_point(|term| term.0 < self.basic);
        self.terms.insert(place, (self.basic, self.scale.negated()));
        if !factor.is_negative() {
            self.terms
                .iter_mut()
                .for_each(|term| term.1 = term.1.negated());
        }
        self.basic = unknown;
        self.scale = factor.abs();
    }

    /// Puts the terms of `other` in place of its basic unknown.
    fn substitute(&mut self, other: &Self) {
        let factor = self.remove(other.basic);
        let mut own = std::mem::take(&mut self.terms).into_iter().peekable();
        let mut added = other.terms.iter().peekable();
        loop {
            let order = match (own.peek(), added.peek()) {
                (Some(x), Some(y)) => x.0.cmp(&y.0),
                (Some(_), None) => Ordering::Less,
                (None, Some(_)) => Ordering::Greater,
                (None, None) => break,
            };
            let x = own
                .next_if(|_| order.is_le())
                .map(|x| (x.0, x.1 * &other.scale));
            let y = added
                .next_if(|_| order.is_ge())
                .map(|y| (y.0, &y.1 * &factor));
            let term = match (x, y) {
                (Some(x), Some(y)) => Some((x.0, x.1 + y.1)),
                (x, y) => x.or(y),
            };
            self.terms.extend(term.filter(|term| !term.1.is_zero()));
        }
        self.scale = &self.scale * &other.scale;
        let factors = self.terms.iter().map(|term| &term.1);
        let common = self.scale.common_divisor(factors);
        self.scale = self.scale.exact_ratio(&common);
        for term in &mut self.terms {
            term.1 = term.1.exact_ratio(&common);
        }
    }
}
