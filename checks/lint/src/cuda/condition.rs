//! The conditions of `#if`, and the settings that make them true.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use super::macros::Macros;
use super::token::{self, Kind, Token};
use crate::Finding;
use crate::expression::Term;

/// The macros that the command line defines, with their values.
pub type Settings = BTreeMap<Rc<str>, i64>;

const MAX_TRIALS: usize = 20_000;
const DEFINED: &str = "defined . ";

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

/// A condition in which only the settings are left to decide.
#[derive(Clone)]
pub struct Condition(Rc<str>);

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
        let tokens = macros.expand(tokens)?;
        let (mut words, mut index) = (Vec::new(), 0);
        while let Some(token) = tokens.get(index) {
            let is_call =
                token.kind == Kind::Word && tokens.get(index + 1).is_some_and(|next| next.is("("));
            let argument = tokens.get(index + 1 + usize::from(is_call));
            words.push(match argument.filter(|_| token.is("defined")) {
                Some(name) if macros.defined.contains_key(&name.text) => "1".to_owned(),
                Some(name) => format!("{DEFINED}{}", name.text),
                None => token.text.to_string(),
            });
            index = match is_call {
                true => token::closing(&tokens, index + 1) + 1,
                false => index + 1 + usize::from(token.is("defined")),
            };
        }
        Ok(Self(words.join(" ").into()))
    }

    pub fn holds(&self, settings: &Settings) -> bool {
        holds(&Term::parse(&self.0), settings)
    }

    /// The macros whose settings it depends on.
    pub fn names(&self) -> Vec<&str> {
        let term = Term::parse(&self.0);
        term.names()
            .map(|name| name.trim_start_matches(DEFINED))
            .collect()
    }
}

fn holds(term: &Term, settings: &Settings) -> bool {
    term.holds(|leaf| match leaf {
        Term::Name(name) => match name.strip_prefix(DEFINED) {
            Some(name) => settings.contains_key(name).into(),
            None => settings.get(*name).copied().unwrap_or(0),
        },
        _ => 0,
    })
}

/// Settings as near as may be to `settings`, under which each condition has the outcome beside it.
pub fn satisfy(wanted: &[(Condition, bool)], settings: &Settings) -> Option<Settings> {
    // Only the conditions that fail are searched, with those that a change to them may upset.
    let (mut bound, mut free): (Vec<_>, Vec<_>) =
        wanted.iter().partition(|it| it.0.holds(settings) != it.1);
    let mut names = BTreeSet::new();
    let mut terms = Vec::new();
    while let Some((condition, outcome)) = bound.pop() {
        names.extend(condition.names());
        terms.push((Term::parse(&condition.0), *outcome));
        bound.extend(free.extract_if(.., |it| {
            it.0.names().iter().any(|name| names.contains(name))
        }));
    }
    let mut values = BTreeSet::from([None, Some(1)]);
    values.extend(terms.iter().flat_map(|it| it.0.boundaries()).map(Some));
    // Breadth first, so that the fewest settings change.
    let mut trials = vec![(0, settings.clone())];
    for trial in 0..MAX_TRIALS {
        let (first_free, settings) = trials.get(trial)?.clone();
        if terms
            .iter()
            .all(|(term, outcome)| holds(term, &settings) == *outcome)
        {
            return Some(settings);
        }
        for (position, &name) in names.iter().enumerate().skip(first_free) {
            let others = values
                .iter()
                .filter(|value| value.as_ref() != settings.get(name));
            for &value in others.take(MAX_TRIALS.saturating_sub(trials.len())) {
                let mut changed = settings.clone();
                changed.remove(name);
                changed.extend(value.map(|value| (name.into(), value)));
                trials.push((position + 1, changed));
            }
        }
    }
    None
}
