//! The prover's core: what is known about one thread's values, and how more is derived from it.
//!
//! # The method
//!
//! **Every value is a polynomial in integer variables, and every variable has an exact equation.**
//! An instruction that wraps divides an exact sum by a power of two. `addc.cc d, a, b` is
//!
//! ```text
//! a + b + carry_in = 2^32 * carry_out + d        0 <= d < 2^32
//! ```
//!
//! and the halves of a product, shifts, signs and comparisons are the same equation with other
//! dividends ([`divide`]). A select is `bit * x + (1 - bit) * y` ([`logic`]). Each equation can be
//! solved for either unknown, and the two ways answer the two kinds of question:
//!
//! - **Is it congruent to 0?** Replace each *remainder*, latest first. Along a chain the carries
//!   cancel, and what is left is the formula that the code computes, plus its dropped carries.
//!   Terms that are multiples of the modulus go, and the rest must be nothing ([`identity`]).
//! - **How large can it be?** Replace each *quotient*, latest first. The carries cancel again, and
//!   what is left is all that went into the sum, less the words that it left behind, which are
//!   not negative. Interval arithmetic on that is tight. Where it is not enough, split cases on the
//!   bit of a select, and add a multiple of the equation that the bit's value gives ([`bounds`]).
//!
//! A dropped carry is 0 if the second method shows that its sum fits. If not, it stays a variable,
//! and the first method fails unless it is harmless, as above the top of a wrapped result.
//!
//! **Numbers keep the polynomials small.** Some limbs can be named as one variable. Its equation is
//! found modulo 2^bits, where no top carry matters, and is exact if bounds show that it fits
//! ([`numbers`]). A product of two numbers is then one term, however they were computed.
//!
//! **Where rewriting fails, the same equations go to a [`solver`]**, which is slower but does not
//! depend on the shape of the code.
//!
//! # Why it is sound
//!
//! There are four kinds of step: defining a fresh variable, replacing a variable by what it equals,
//! evaluating a polynomial on intervals, and splitting cases. Each is valid whenever it is taken, so the
//! choice of steps can make a proof fail but never make one wrong. Hints, sample values, the
//! `is_selector` mark, and size limits only steer that choice.

mod bounds;
mod divide;
mod forms;
mod identity;
mod logic;
mod modulus;
mod narrow;
mod numbers;
mod order;
mod remake;
mod solver;
mod sweep;

pub use logic::BitOp;
pub use numbers::Number;

use crate::algebra::{Dyadic, Interval, Poly, Var};
use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;

/// `dividend = 2^bits * quotient + remainder`, with the remainder in `0..2^bits`.
struct Division {
    dividend: Poly,
    bits: i64,
    quotient: Var,
    remainder: Var,
}

impl Division {
    fn solved_for_quotient(&self) -> Poly {
        (&self.dividend - Poly::from(self.remainder)).shifted(-self.bits)
    }

    fn solved_for_remainder(&self) -> Poly {
        &self.dividend - Poly::from(self.quotient).shifted(self.bits)
    }
}

/// A variable's equation, which holds only earlier variables and its partner in a division.
enum Definition {
    /// An input, or a function of which only the range is known.
    Free,
    Equal(Poly),
    Quotient(Rc<Division>),
    Remainder(Rc<Division>),
}

struct Variable {
    var: Var,
    definition: Definition,
    /// Holds for every input.
    range: Interval,
    /// Its value on each of a few inputs, so that no time goes into what is plainly false.
    samples: Vec<Dyadic>,
    /// The numbers that it is a limb of, or is, in order.
    numbers: Vec<usize>,
    /// It chooses between values, so it is better to split cases on it than to replace it.
    is_selector: bool,
    /// If it has no equation: some values that hold it, and are never negative.
    at_least_zero: Vec<Poly>,
}

/// Variables and their equations. Each polynomial that goes in or comes out has integer values.
pub struct Facts {
    variables: Vec<Variable>,
    numbers: Vec<Number>,
    /// The quotient and the remainder, by dividend and bits.
    divisions: HashMap<(Poly, i64), (Poly, Poly)>,
    /// For a polynomial, the bit that says that it is not negative.
    thresholds: HashMap<Poly, Poly>,
    /// For the solver: the remainders, by their bits and samples.
    remainders: HashMap<(i64, Vec<Dyadic>), Var>,
    /// What [`Self::tightened`] has named.
    names: HashMap<Poly, Poly>,
    logic: logic::Tables,
    orders: order::Tables,
    modulus: modulus::Tables,
    /// The quotients that were thrown away and not shown to be constant, with their lines.
    dropped: Vec<(Var, u32)>,
    sample_count: usize,
    /// How many terms one bound may rewrite, and how many the one in hand still may.
    effort: Cell<usize>,
    effort_left: Cell<usize>,
    /// How many terms the solver may still compute. With none, it is not asked.
    solver_effort: Cell<usize>,
    gave_up: Cell<bool>,
    /// Values of the inputs on which the solver's last solution would break a claim.
    suspect: RefCell<HashMap<Var, Dyadic>>,
}

impl Facts {
    pub fn new(sample_count: usize, effort: usize, solver_effort: usize) -> Self {
        Self {
            variables: Vec::new(),
            numbers: Vec::new(),
            divisions: HashMap::new(),
            thresholds: HashMap::new(),
            remainders: HashMap::new(),
            names: HashMap::new(),
            logic: logic::Tables::default(),
            orders: order::Tables::default(),
            modulus: modulus::Tables::default(),
            dropped: Vec::new(),
            sample_count,
            effort: Cell::new(effort),
            effort_left: Cell::new(effort),
            solver_effort: Cell::new(solver_effort),
            gave_up: Cell::new(false),
            suspect: RefCell::default(),
        }
    }

    /// Whether a bound was left unfinished, so that more effort might prove more.
    pub fn gave_up(&self) -> bool {
        self.gave_up.get()
    }

    /// Whether the solver is asked where rewriting fails.
    pub fn is_thorough(&self) -> bool {
        self.solver_effort.get() > 0
    }

    /// The value of the input `word` on which a claim may be false, or else any that it can have.
    pub fn suspect_value(&self, word: &Poly) -> Dyadic {
        let suspect = self.suspect.borrow();
        word.evaluate(|var| suspect.get(&var).unwrap_or(&self.variable(var).range.low))
    }

    fn note_suspect(&self, value: impl Fn(Var) -> Option<Dyadic>) {
        let inputs = self
            .variables
            .iter()
            .filter(|each| matches!(each.definition, Definition::Free));
        let values = inputs.filter_map(|input| Some((input.var, value(input.var)?)));
        self.suspect.replace(values.collect());
    }

    /// Notes that `values`, which hold the input `var`, are never negative.
    fn note_at_least_zero(&mut self, var: &Poly, values: Vec<Poly>) {
        let mut samples = values.iter().flat_map(|value| self.samples(value));
        assert!(
            !samples.any(|sample| sample.is_negative()),
            "the prover stated a bound that a sample breaks"
        );
        if let Some(var) = var.sole_var() {
            self.variables[var.index as usize].at_least_zero = values;
        }
    }

    /// A variable that can be anything in `range`.
    pub fn input(&mut self, range: Interval, samples: Vec<Dyadic>) -> Poly {
        match range.single() {
            Some(constant) => Poly::constant(constant.clone()),
            None => self.define(Definition::Free, range, samples).into(),
        }
    }

    /// `value`, which the caller knows to be an integer in `range`, as one variable with that range.
    pub fn name(&mut self, value: Poly, range: Interval) -> Poly {
        let own = self.range(&value);
        // A value that is found to be constant is still named, or its equation would be lost.
        // So is a word that is counted from another origin, or two numbers would share its variable.
        let is_simple = value.vars().is_empty()
            || self.two_values(&value).is_some()
            || value.sole_var().is_some() && value.coefficient(&[]).is_zero();
        if is_simple && value.is_multiple_of_power(0) && own.is_within(&range) {
            return value;
        }
        // With two values, it is a constant plus a bit.
        let range = own.intersection(range);
        let offset = if &range.high - &range.low == 1.into() {
            range.low.clone()
        } else {
            0.into()
        };
        let excess = value - Poly::constant(offset.clone());
        let samples = self.samples(&excess);
        Poly::from(self.define(
            Definition::Equal(excess),
            range.moved(&offset.negated()),
            samples,
        )) + Poly::constant(offset)
    }

    /// `x * y`, under a name if multiplying it out would loosen its range.
    pub fn multiply(&mut self, x: &Poly, y: &Poly) -> Poly {
        self.tightened(x * y, self.known_range(x) * self.known_range(y))
    }

    /// The bit that says that all of `bits` are set.
    pub fn all(&mut self, bits: &[Poly]) -> Poly {
        bits.iter().fold(Poly::constant(1), |all, bit| {
            self.name(all * bit, Interval::unsigned(1))
        })
    }

    /// `value`, which is in `range`: under a name if that is not plain to see, and always the same.
    fn tightened(&mut self, value: Poly, range: Interval) -> Poly {
        if self.range(&value).is_within(&range) {
            return value;
        }
        if let Some(known) = self.names.get(&value) {
            return known.clone();
        }
        let named = self.name(value.clone(), range);
        self.names.insert(value, named.clone());
        named
    }

    /// As [`Self::range`], but `value` may be the limbs of a number that has a tighter one.
    fn known_range(&self, value: &Poly) -> Interval {
        let sharing = value
            .vars()
            .into_iter()
            .flat_map(|var| &self.variable(var).numbers);
        let numbers = sharing
            .map(|&index| &self.numbers[index])
            .filter(|number| number.limbs == *value);
        numbers.fold(self.range(value), |range, number| {
            range.intersection(self.variable(number.var).range.clone())
        })
    }

    /// What interval arithmetic says of `value` as it stands.
    pub fn range(&self, value: &Poly) -> Interval {
        value.range(|var| &self.variable(var).range).integers()
    }

    pub fn samples(&self, value: &Poly) -> Vec<Dyadic> {
        let sample = |index: usize| value.evaluate(|var| &self.variable(var).samples[index]);
        (0..self.sample_count).map(sample).collect()
    }

    /// The first variable that has these samples.
    pub fn with_samples(&self, samples: &[Dyadic]) -> Option<Poly> {
        let found = self.variables.iter().find(|each| each.samples == samples)?;
        Some(found.var.into())
    }

    /// The bits that choose between values or are signs of numbers, in order.
    pub fn selectors(&self) -> Vec<Poly> {
        let selectors = self.variables.iter().filter(|variable| {
            variable.is_selector || variable.var.is_bit && self.is_sign(variable)
        });
        selectors.map(|variable| variable.var.into()).collect()
    }

    fn is_sign(&self, bit: &Variable) -> bool {
        let mut numbers = bit.numbers.iter().map(|&index| &self.numbers[index]);
        numbers.any(|number| number.limbs.coefficient(&[bit.var]).is_negative())
    }

    /// Notes that the bit in `condition`, if it holds one, chooses between values.
    pub fn mark_selector(&mut self, condition: &Poly) {
        let Some(var) = condition.sole_var().filter(|&var| self.is_boolean(var)) else {
            return;
        };
        // Logic on bits is replaced by the bits that it is made of, which are marked already.
        let is_logic =
            |value: &Poly| value.degree() > 1 && value.vars().iter().all(|var| var.is_bit);
        let variable = &mut self.variables[var.index as usize];
        variable.is_selector =
            !matches!(&variable.definition, Definition::Equal(value) if is_logic(value));
    }

    /// The line of the first dropped carry in `residual` that few samples set.
    pub fn suspect_line(&self, residual: &Poly) -> Option<u32> {
        let present = residual.vars();
        let is_rare = |var| {
            let samples = &self.variable(var).samples;
            let unusual = samples.iter().filter(|&sample| *sample != samples[0]);
            2 * unusual.count() < samples.len()
        };
        let mut suspects = self
            .dropped
            .iter()
            .filter(|(var, _)| present.contains(var) && is_rare(*var));
        suspects.next().map(|suspect| suspect.1)
    }

    fn define(&mut self, definition: Definition, range: Interval, samples: Vec<Dyadic>) -> Var {
        // A wrong range here would be a fault in the prover, and must not become a proof.
        let is_inside = |sample| &range.low <= sample && sample <= &range.high;
        assert!(
            samples.iter().all(is_inside),
            "the prover derived a range that a sample is outside of"
        );
        let var = self.next_var(0, &range);
        let numbers = Vec::new();
        self.variables.push(Variable {
            var,
            definition,
            range,
            samples,
            numbers,
            is_selector: false,
            at_least_zero: Vec::new(),
        });
        var
    }

    /// The variable that will have `range`, after `skipped` others.
    fn next_var(&self, skipped: usize, range: &Interval) -> Var {
        let index = (self.variables.len() + skipped) as u32;
        let is_bit = range.is_within(&Interval::unsigned(1));
        Var { index, is_bit }
    }

    fn variable(&self, var: Var) -> &Variable {
        &self.variables[var.index as usize]
    }

    /// Unlike `is_bit`, this sees what was learned after the variable was made.
    fn is_boolean(&self, var: Var) -> bool {
        self.variable(var).range == Interval::unsigned(1)
    }

    /// Whether `var` is a limb of one of the first `count` numbers, or is one of them.
    fn is_in_number(&self, var: Var, count: usize) -> bool {
        self.variable(var)
            .numbers
            .first()
            .is_some_and(|&first| first < count)
    }
}
