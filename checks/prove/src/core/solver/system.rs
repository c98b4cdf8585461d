//! The equations behind some values, written as a linear problem in integers.
//!
//! Each variable and each product is an unknown. Whatever is left out only admits more solutions.

use super::search::{Bound, Problem};
use crate::algebra::{Dyadic, Interval, Monomial, Poly, Var};
use crate::core::{Definition, Facts, Number};
use std::collections::{BTreeSet, HashMap};

/// The variables that a problem is about.
#[derive(Default)]
pub struct Cone {
    pub vars: BTreeSet<Var>,
    /// Those whose equations are in it.
    opened: BTreeSet<Var>,
    /// The numbers whose limbs are taken as inputs though they have equations.
    pub cut: BTreeSet<usize>,
}

impl Cone {
    /// All that `values` depend on, down to the limbs of the first `closed` numbers.
    pub fn of(facts: &Facts, values: &[&Poly], closed: usize) -> Self {
        let mut waiting = Vec::from_iter(values.iter().flat_map(|value| value.vars()));
        let mut cone = Self::default();
        while let Some(var) = waiting.pop() {
            if !cone.vars.insert(var) {
                continue;
            }
            let variable = facts.variable(var);
            waiting.extend(facts.excess_over_modulus(var).iter().flat_map(Poly::vars));
            waiting.extend(
                facts
                    .as_number(var)
                    .iter()
                    .flat_map(|number| number.limbs.vars()),
            );
            // A number says more of its limbs than their own ranges do.
            let is_input = |var| matches!(facts.variable(var).definition, Definition::Free);
            let numbers = variable
                .numbers
                .iter()
                .map(|&index| (index, facts.numbers[index].var));
            let known = numbers.filter(|&(index, number)| index < closed || is_input(number));
            waiting.extend(known.map(|number| number.1));
            if facts.is_in_number(var, closed) {
                if !is_input(var) || !variable.at_least_zero.is_empty() {
                    cone.cut.insert(variable.numbers[0]);
                }
                continue;
            }
            cone.opened.insert(var);
            waiting.extend(variable.at_least_zero.iter().flat_map(Poly::vars));
            match &variable.definition {
                Definition::Free => {}
                Definition::Equal(value) => waiting.extend(value.vars()),
                Definition::Quotient(division) | Definition::Remainder(division) => {
                    waiting.extend(division.dividend.vars());
                    waiting.extend([division.quotient, division.remainder]);
                }
            }
        }
        cone
    }
}

pub struct System<'a> {
    facts: &'a Facts,
    cone: &'a Cone,
    pub problem: Problem,
    unknowns: HashMap<Monomial, usize>,
}

impl<'a> System<'a> {
    pub fn new(facts: &'a Facts, cone: &'a Cone) -> Self {
        let mut system = Self {
            facts,
            cone,
            problem: Problem::default(),
            unknowns: HashMap::new(),
        };
        for &var in &cone.vars {
            system.unknown(&[var]);
        }
        for &var in &cone.vars {
            system.add_side_facts(var);
        }
        let numbers = facts
            .numbers
            .iter()
            .filter(|number| cone.vars.contains(&number.var));
        for number in numbers {
            system.confine(
                &(Poly::from(number.var) - &number.limbs),
                &Interval::new(0, 0),
            );
            system.add_products_of(number);
        }
        system.add_zero_tests();
        system
    }

    /// The value of `var` in `solution`, if it is in the system.
    pub fn value(&self, var: Var, solution: &[Dyadic]) -> Option<Dyadic> {
        Some(solution[*self.unknowns.get(&[var][..])?].clone())
    }

    /// An unknown that may be any integer in `range`.
    pub fn free(&mut self, range: Interval, start: Dyadic) -> usize {
        self.problem.simplex.add_free(start);
        self.problem.ranges.push(range);
        self.problem.ranges.len() - 1
    }

    /// An unknown for the sum of `value` and `more`, which must be an integer in `range`.
    pub fn sum(&mut self, value: &Poly, more: Option<(usize, Dyadic)>, range: Interval) -> usize {
        let terms = value
            .terms()
            .map(|(monomial, factor)| (self.unknown(monomial), factor.clone()));
        let mut terms = Vec::from_iter(terms.chain(more));
        terms.sort_by_key(|term| term.0);
        self.problem.simplex.add_sum(terms);
        self.problem.ranges.push(range);
        self.problem.ranges.len() - 1
    }

    /// An unknown for `value`, which has integer values.
    pub fn integer(&mut self, value: &Poly) -> usize {
        self.sum(value, None, self.facts.range(value))
    }

    /// Admits only the solutions in which `value`, an integer, is in `range`.
    pub fn confine(&mut self, value: &Poly, range: &Interval) {
        let range = self.facts.range(value).intersection(range.clone());
        self.sum(value, None, range);
    }

    fn confine_to_naturals(&mut self, value: &Poly) {
        self.confine(value, &Interval::new(0, self.facts.range(value).high));
    }

    /// Admits no solution in which the bounds of `condition` hold and `unknown` is not 0.
    fn require_zero(&mut self, unknown: usize, condition: Bound) {
        for other in [Bound::at_least(unknown, 1), Bound::at_most(unknown, -1)] {
            self.problem.clashes.push(vec![condition.clone(), other]);
        }
    }

    fn unknown(&mut self, monomial: &[Var]) -> usize {
        if let Some(&known) = self.unknowns.get(monomial) {
            return known;
        }
        let facts = self.facts;
        let range = Poly::monomial_range(monomial, |var| &facts.variable(var).range);
        let definition = match monomial {
            [var] if self.cone.opened.contains(var) => &facts.variable(*var).definition,
            _ => &Definition::Free,
        };
        let unknown = match definition {
            Definition::Equal(value) => self.sum(value, None, range),
            Definition::Remainder(division) => {
                self.sum(&division.solved_for_remainder(), None, range)
            }
            Definition::Free | Definition::Quotient(_) => {
                // The point starts as a sample, at which every equation holds.
                let samples = monomial.iter().map(|&var| &facts.variable(var).samples[0]);
                self.free(range, samples.fold(Dyadic::power(0), |x, y| x * y))
            }
        };
        self.unknowns.insert(monomial.into(), unknown);
        if monomial.len() > 1 {
            self.relate_to_factors(monomial, unknown);
        }
        unknown
    }

    /// A product with a bit is 0, or the rest of it.
    fn relate_to_factors(&mut self, monomial: &[Var], product: usize) {
        let Some(place) = monomial.iter().position(|&var| self.facts.is_boolean(var)) else {
            return;
        };
        let mut rest = Monomial::from(monomial);
        let bit = self.unknown(&[rest.remove(place)]);
        let terms = [(monomial.into(), 1.into()), (rest, (-1).into())];
        let difference = self.integer(&Poly::from_iter(terms));
        self.require_zero(product, Bound::at_most(bit, 0));
        self.require_zero(difference, Bound::at_least(bit, 1));
    }

    fn add_side_facts(&mut self, var: Var) {
        let facts = self.facts;
        if let Some(excess) = facts.excess_over_modulus(var) {
            self.confine_to_naturals(&(Poly::constant(-1) - excess));
        }
        if !self.cone.opened.contains(&var) {
            return;
        }
        for value in &facts.variable(var).at_least_zero {
            self.confine_to_naturals(value);
        }
        // A remainder is the sum that holds its quotient, unless it is cut off or has a later one.
        if let Definition::Quotient(division) = &facts.variable(var).definition {
            let is_held = self.cone.opened.contains(&division.remainder)
                && matches!(&facts.variable(division.remainder).definition, Definition::Remainder(own) if own.quotient == var);
            if !is_held {
                let zero = division.solved_for_remainder() - Poly::from(division.remainder);
                self.confine(&zero, &Interval::new(0, 0));
            }
        }
    }

    /// Where a word multiplies all the limbs of `number`: the product of their distances from
    /// either end of their ranges is not negative.
    fn add_products_of(&mut self, number: &Number) {
        let distances = |value: &Poly, range: &Interval| {
            [
                value - Poly::constant(range.low.clone()),
                Poly::constant(range.high.clone()) - value,
            ]
        };
        let Some(&limb) = number.limbs.vars().first() else {
            return;
        };
        for &word in self
            .cone
            .vars
            .iter()
            .filter(|&&word| !self.facts.is_boolean(word))
        {
            let is_known = |term: (&Monomial, _)| self.unknowns.contains_key(term.0);
            let word_value = Poly::from(word);
            if !self
                .unknowns
                .contains_key(&[limb.max(word), limb.min(word)][..])
                || !(&number.limbs * &word_value).terms().all(is_known)
            {
                continue;
            }
            for x in distances(&number.limbs, &self.facts.variable(number.var).range) {
                for y in distances(&word_value, &self.facts.variable(word).range) {
                    self.confine_to_naturals(&(&x * y));
                }
            }
        }
    }

    /// What `xor` has to do with equality is not linear.
    fn add_zero_tests(&mut self) {
        for (bit, differences) in self.facts.zero_tests() {
            let values = differences.iter().chain([&bit]);
            if !values
                .flat_map(Poly::vars)
                .all(|var| self.cone.vars.contains(&var))
            {
                continue;
            }
            let differs = self.integer(&bit);
            let mut all_zero = vec![Bound::at_least(differs, 1)];
            for difference in &differences {
                let difference = self.integer(difference);
                self.require_zero(difference, Bound::at_most(differs, 0));
                all_zero.extend([
                    Bound::at_least(difference, 0),
                    Bound::at_most(difference, 0),
                ]);
            }
            self.problem.clashes.push(all_zero);
        }
    }
}
