//! What a function's names stand for, and what its conditions say of them.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap};

use super::world::{self, Doubt, Subject, Value, Values, World};
use crate::expression::{self, Term};
use crate::graph::{Function, Program, Step};

/// A larger constant is taken for unknown.
const MAX_LEAVES: usize = 32;
/// How many constants deep a constant may be defined.
const MAX_DEPTH: usize = 8;

/// Stands in for a solver: a condition on one unknown is tried on 128 values, which are the small
/// numbers and those at which the program's own conditions change.
pub struct Solver<'a> {
    samples: Vec<i64>,
    terms: RefCell<HashMap<&'a str, Term<'a>>>,
    outcomes: RefCell<HashMap<Term<'a>, u128>>,
}

impl<'a> Solver<'a> {
    pub fn new(program: &'a Program) -> Self {
        let mut solver = Self {
            samples: Vec::new(),
            terms: RefCell::default(),
            outcomes: RefCell::default(),
        };
        let mut boundaries = BTreeSet::new();
        for node in program
            .functions
            .iter()
            .flat_map(|function| &function.nodes)
        {
            if let Step::Assume(condition) = &node.step {
                boundaries.extend(solver.parse(&condition.text).boundaries());
            }
        }
        boundaries.extend([64, 96, 128, 255, 256, 381, 384, 512, 1024, 2048, 4096]);
        let larger = boundaries.into_iter().filter(|&number| number > 33);
        solver.samples = (1..=33)
            .chain([0])
            .chain(larger)
            .chain(34..)
            .take(128)
            .collect();
        solver
    }

    pub fn parse(&self, text: &'a str) -> Term<'a> {
        self.terms
            .borrow_mut()
            .entry(text)
            .or_insert_with(|| Term::parse(text))
            .clone()
    }

    /// The first of some samples.
    pub fn example(&self, samples: u128) -> i64 {
        self.samples[samples.trailing_zeros() as usize]
    }

    /// The samples of its one unknown for which a condition holds.
    fn solve(&self, condition: &Term<'a>) -> u128 {
        let solve = || {
            let holds = |&sample: &i64| u128::from(condition.holds(|_| sample));
            self.samples
                .iter()
                .rev()
                .fold(0, |bits, sample| bits << 1 | holds(sample))
        };
        *self
            .outcomes
            .borrow_mut()
            .entry(condition.clone())
            .or_insert_with(solve)
    }
}

#[derive(Clone, Copy)]
pub struct Scope<'a, 's> {
    pub program: &'a Program,
    pub solver: &'s Solver<'a>,
    pub function: &'a Function,
}

impl<'a> Scope<'a, '_> {
    pub fn fold(&self, text: &'a str, values: &Values<'a>) -> Term<'a> {
        self.solver.parse(text).fold(&|leaf| match *leaf {
            Term::Name(name) if self.function.declares(name) => constant(values, name),
            Term::Name(name) if is_of_a_type(name) => Some(Term::Symbol(name)),
            Term::Name(name) => self.outer_name(name, values, 0),
            _ => None,
        })
    }

    pub fn value(&self, text: &'a str, values: &Values<'a>) -> Option<Value<'a>> {
        let term = self.fold(text, values);
        match self.is_run_time(&term, values) {
            true => Some(Value::RunTime),
            false => if_constant(term).map(Value::Constant),
        }
    }

    /// The value of a default, which sees none of the function's own names.
    pub fn outer_value(
        &self,
        text: &'a str,
        values: &Values<'a>,
        depth: usize,
    ) -> Option<Term<'a>> {
        if_constant(self.solver.parse(text).fold(&|leaf| match *leaf {
            Term::Name(name) if depth < MAX_DEPTH => self.outer_name(name, values, depth + 1),
            _ => None,
        }))
    }

    fn outer_name(&self, name: &'a str, values: &Values<'a>, depth: usize) -> Option<Term<'a>> {
        if values.contains_key(&world::slot(name)) {
            return constant(values, name);
        }
        let defined = |text: &'a Option<String>| self.outer_value(text.as_ref()?, values, depth);

        for (_, class) in self.function.nest() {
            if let Some(text) = class.constants.get(name) {
                return defined(text).or(Some(Term::Symbol(name)));
            } else if class.templates.iter().any(|it| it.name == name) {
                return Some(Term::Symbol(name));
            } else if class.fields.iter().any(|it| it.name == name) {
                return None;
            }
        }
        let global = self
            .function
            .classes
            .get("")
            .and_then(|it| it.constants.get(name));
        let is_macro =
            !name.contains(|c: char| c.is_lowercase() || " %".contains(c)) && !name.is_empty();
        let is_constant = (global.is_some() || is_macro) && !self.function.declares(name);
        global
            .and_then(defined)
            .or(is_constant.then_some(Term::Symbol(name)))
    }

    pub fn is_run_time(&self, term: &Term<'a>, values: &Values<'a>) -> bool {
        let varies = |variable| values.get(&(variable, "")) == Some(&Value::RunTime);
        term.names()
            .any(|name| self.function.is_run_time(name) || expression::variables(name).any(varies))
    }

    /// Adds to `out` the worlds in which a folded condition is `holds`.
    pub fn assume(
        &self,
        condition: &Term<'a>,
        holds: bool,
        mut world: World<'a>,
        out: &mut Vec<World<'a>>,
    ) {
        match condition {
            Term::Number(number) => return out.extend(((*number != 0) == holds).then_some(world)),
            Term::Binary(operator @ ("==" | "!="), sides) if sides[1] == Term::Number(0) => {
                return self.assume(&sides[0], holds == (*operator == "!="), world, out);
            }
            Term::Binary(operator @ ("&&" | "||"), sides)
                if condition.leaves().len() <= MAX_LEAVES =>
            {
                let (settling, mut open) = (*operator == "||", Vec::new());
                if holds == settling {
                    self.assume(&sides[0], settling, world.clone(), out);
                }
                self.assume(&sides[0], !settling, world, &mut open);
                let open = world::merge(open).into_iter();
                return open.for_each(|world| self.assume(&sides[1], holds, world, out));
            }
            _ => {}
        }
        let (subject, samples) = self.fact(condition, &world.values);
        if world.learn([(&subject, &if holds { samples } else { !samples })]) {
            out.push(world);
        }
    }

    /// What a condition speaks of, and the samples of that for which it holds.
    fn fact(&self, condition: &Term<'a>, values: &Values<'a>) -> (Subject<'a>, u128) {
        let doubt = match condition.names().next() {
            None => Doubt::Slight,
            Some(_) if self.is_run_time(condition, values) => Doubt::None,
            Some(_) => Doubt::Grave,
        };
        let mut unknowns = condition.leaves();
        unknowns.retain(|leaf| !matches!(leaf, Term::Number(_)));
        unknowns.dedup();
        if let [unknown] = unknowns[..]
            && let samples = self.solver.solve(condition)
            && ![0, u128::MAX].contains(&samples)
        {
            return ((unknown.clone(), doubt), samples);
        }
        // Otherwise the subject is the whole condition, in a form that its negation shares.
        let nonzero = self.solver.solve(&Term::Name(""));
        let (subject, samples) = match condition {
            Term::Binary("!=", sides) => (Term::Binary("==", sides.clone()), !nonzero),
            Term::Binary(">=", sides) => (Term::Binary("<", sides.clone()), !nonzero),
            Term::Binary("<=", sides) => (Term::Binary(">", sides.clone()), !nonzero),
            _ => (condition.clone(), nonzero),
        };
        ((subject, doubt), samples)
    }
}

/// `T :: BITS` or `sizeof ( T )`.
fn is_of_a_type(name: &str) -> bool {
    name.starts_with("sizeof (") || (name.contains(" :: ") && !name.contains(['(', '[', '.']))
}

fn constant<'a>(values: &Values<'a>, name: &'a str) -> Option<Term<'a>> {
    match values.get(&world::slot(name))? {
        Value::Constant(term) => Some(term.clone()),
        Value::RunTime => None,
    }
}

fn if_constant(term: Term) -> Option<Term> {
    let leaves = term.leaves();
    let is_constant =
        leaves.len() <= MAX_LEAVES && !leaves.iter().any(|it| matches!(it, Term::Name(_)));
    is_constant.then_some(term)
}
