//! The conditions of `#if`, and the settings that make them true.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use super::macros::Macros;
use super::token::{self, Kind, Token};
use crate::{Finding, expression};

/// The macros that the command line defines, with their values.
pub type Settings = BTreeMap<Rc<str>, i64>;

const MAX_TRIALS: usize = 20_000;
const MAX_TOKENS: usize = 10_000;

/// What nvcc defines for device code.
pub fn nvcc() -> Settings {
    let names = [
        ("__CUDACC__", 1),
        ("__NVCC__", 1),
        ("__CUDA_ARCH__", 900),
        ("__CUDACC_VER_MAJOR__", 13),
        ("__GNUC__", 12),
        ("__cplusplus", 201_703),
    ];
    names
        .into_iter()
        .map(|(name, value)| (name.into(), value))
        .collect()
}

enum Term {
    Number(i64),
    /// A macro that the source does not define.
    Value(Rc<str>),
    Defined(Rc<str>),
    Operator(Rc<str>),
}

/// A condition in which only the settings are left to decide.
pub struct Condition(Vec<Term>);

impl Condition {
    /// `is_open` says whether a macro of the source is only a default, which a setting replaces.
    pub fn new(
        tokens: &[Token],
        macros: &mut Macros,
        is_open: impl Fn(&str) -> bool,
    ) -> Result<Self, Box<Finding>> {
        let mut tokens = tokens.to_vec();
        for index in 0..tokens.len() {
            let follows = |back, text| index >= back && tokens[index - back].is(text);
            let is_asked_after =
                follows(1, "defined") || (follows(1, "(") && follows(2, "defined"));
            tokens[index].is_final = is_asked_after || is_open(&tokens[index].text);
        }
        let mut tokens = macros.expand(tokens)?;
        tokens.truncate(MAX_TOKENS);
        let (mut terms, mut index) = (Vec::new(), 0);
        while let Some(token) = tokens.get(index) {
            let is_call =
                token.kind == Kind::Word && tokens.get(index + 1).is_some_and(|next| next.is("("));
            let argument = tokens.get(index + 1 + usize::from(is_call));
            terms.push(match (token.kind, &*token.text, argument) {
                (_, "defined", Some(name)) if macros.defined.contains_key(&name.text) => {
                    Term::Number(1)
                }
                (_, "defined", Some(name)) => Term::Defined(name.text.clone()),
                (_, "true" | "false", _) => Term::Number(token.is("true").into()),
                (Kind::Word, ..) => Term::Value(token.text.clone()),
                (Kind::Number, text, _) => {
                    Term::Number(expression::integer(text).unwrap_or(1) as i64)
                }
                _ => Term::Operator(token.text.clone()),
            });
            index = match is_call {
                true => token::closing(&tokens, index + 1) + 1,
                false => index + 1 + usize::from(token.is("defined")),
            };
        }
        Ok(Self(terms))
    }

    pub fn holds(&self, settings: &Settings) -> bool {
        Reader {
            terms: &self.0,
            settings,
        }
        .choice()
            != 0
    }

    /// The macros whose settings it depends on.
    pub fn names(&self) -> impl Iterator<Item = &Rc<str>> {
        self.0.iter().filter_map(|term| match term {
            Term::Value(name) | Term::Defined(name) => Some(name),
            _ => None,
        })
    }
}

/// Settings as near as may be to `settings`, under which `wanted` holds and none of `earlier` does.
pub fn satisfy(wanted: &Condition, earlier: &[Condition], settings: &Settings) -> Option<Settings> {
    let all = || earlier.iter().chain([wanted]);
    let names: BTreeSet<_> = all().flat_map(Condition::names).collect();
    let mut values = BTreeSet::from([None, Some(1)]);
    for term in all().flat_map(|condition| &condition.0) {
        if let &Term::Number(number) = term {
            values.extend([number.wrapping_sub(1), number, number.wrapping_add(1)].map(Some));
        }
    }
    // Breadth first, so that the fewest settings change.
    let mut trials = vec![(0, settings.clone())];
    for trial in 0..MAX_TRIALS {
        let (first_free, settings) = trials.get(trial)?.clone();
        if wanted.holds(&settings) && !earlier.iter().any(|condition| condition.holds(&settings)) {
            return Some(settings);
        }
        for (position, &name) in names.iter().enumerate().skip(first_free) {
            let others = values
                .iter()
                .filter(|value| value.as_ref() != settings.get(name));
            for &value in others.take(MAX_TRIALS.saturating_sub(trials.len())) {
                let mut changed = settings.clone();
                changed.remove(name);
                changed.extend(value.map(|value| (name.clone(), value)));
                trials.push((position + 1, changed));
            }
        }
    }
    None
}

/// Evaluates without complaint: a condition that the compiler would refuse has some value.
struct Reader<'a> {
    terms: &'a [Term],
    settings: &'a Settings,
}

impl Reader<'_> {
    fn eat(&mut self, operator: &str) -> bool {
        let is_next = matches!(self.terms, [Term::Operator(next), ..] if **next == *operator);
        self.terms = &self.terms[usize::from(is_next)..];
        is_next
    }

    fn choice(&mut self) -> i64 {
        let condition = self.binary(0);
        if !self.eat("?") {
            return condition;
        }
        let (then, _, otherwise) = (self.choice(), self.eat(":"), self.choice());
        if condition != 0 { then } else { otherwise }
    }

    fn binary(&mut self, weakest: usize) -> i64 {
        type Operation = fn(i64, i64) -> i64;
        const OPERATORS: [(usize, &str, Operation); 18] = [
            (0, "||", |a, b| (a != 0 || b != 0).into()),
            (1, "&&", |a, b| (a != 0 && b != 0).into()),
            (2, "|", |a, b| a | b),
            (3, "^", |a, b| a ^ b),
            (4, "&", |a, b| a & b),
            (5, "==", |a, b| (a == b).into()),
            (5, "!=", |a, b| (a != b).into()),
            (6, "<", |a, b| (a < b).into()),
            (6, ">", |a, b| (a > b).into()),
            (6, "<=", |a, b| (a <= b).into()),
            (6, ">=", |a, b| (a >= b).into()),
            (7, "<<", |a, b| a.wrapping_shl(b as u32)),
            (7, ">>", |a, b| a.wrapping_shr(b as u32)),
            (8, "+", i64::wrapping_add),
            (8, "-", i64::wrapping_sub),
            (9, "*", i64::wrapping_mul),
            (9, "/", |a, b| a.checked_div(b).unwrap_or(0)),
            (9, "%", |a, b| a.checked_rem(b).unwrap_or(0)),
        ];
        let mut left = self.unary();
        while let Some((level, _, apply)) = OPERATORS
            .iter()
            .find(|it| it.0 >= weakest && self.eat(it.1))
        {
            left = apply(left, self.binary(level + 1));
        }
        left
    }

    fn unary(&mut self) -> i64 {
        match self.terms.split_off_first() {
            Some(Term::Number(number)) => *number,
            Some(Term::Value(name)) => self.settings.get(name).copied().unwrap_or(0),
            Some(Term::Defined(name)) => self.settings.contains_key(name).into(),
            Some(Term::Operator(operator)) => match &**operator {
                "!" => (self.unary() == 0).into(),
                "~" => !self.unary(),
                "-" => self.unary().wrapping_neg(),
                "(" => (self.choice(), self.eat(")")).0,
                _ => self.unary(),
            },
            None => 0,
        }
    }
}
