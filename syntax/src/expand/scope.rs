//! What names stand for.

use std::collections::{BTreeSet, HashMap};

use super::value::Value;
use crate::Token;

/// A spelling and its hygiene. As in Rust, a `const` or a `fn` has none.
type Name<'a> = (&'a str, Option<u32>);

#[derive(Clone)]
pub(super) enum Binding {
    /// A `let`, a parameter or a loop's index.
    Fixed(Value),
    /// A `let mut`.
    Mutable(Value),
    /// A `const` or a generator.
    Constant(Value),
    /// A `fn`, by its place among all that have been defined.
    Function(usize),
}

impl Binding {
    fn is_item(&self) -> bool {
        matches!(self, Self::Constant(_) | Self::Function(..))
    }
}

#[derive(Clone)]
struct Entry<'a> {
    name: Name<'a>,
    binding: Binding,
    shadows: Option<usize>,
}

#[derive(Clone, Default)]
pub(super) struct Scope<'a> {
    stack: Vec<Entry<'a>>,
    visible: HashMap<Name<'a>, usize>,
    /// Why a free name is no operand here, if it is not.
    pub closed: Option<&'static str>,
}

impl<'a> Scope<'a> {
    fn position(&self, token: &Token) -> Option<usize> {
        let find = |hygiene| self.visible.get(&(token.name(), hygiene)).copied();
        find(Some(token.hygiene)).max(find(None))
    }

    pub fn find(&self, token: &Token) -> Option<&Binding> {
        Some(&self.stack[self.position(token)?].binding)
    }

    /// The place of the `let mut` that `token` names.
    pub fn variable(&self, token: &Token) -> Option<usize> {
        let is_mutable = |&place: &usize| matches!(self.stack[place].binding, Binding::Mutable(_));
        self.position(token).filter(is_mutable)
    }

    /// The places of the `let mut`s among `names`.
    pub fn variables(&self, names: &[&Token]) -> Vec<usize> {
        let places = names.iter().filter_map(|token| self.variable(token));
        BTreeSet::from_iter(places).into_iter().collect()
    }

    pub fn value_mut(&mut self, place: usize) -> &mut Value {
        match &mut self.stack[place].binding {
            Binding::Mutable(value) => value,
            _ => unreachable!("only a `let mut` has a place"),
        }
    }

    pub fn values(&mut self, places: &[usize]) -> Vec<Value> {
        let values = places.iter().map(|&place| self.value_mut(place).clone());
        values.collect()
    }

    pub fn set(&mut self, places: &[usize], values: Vec<Value>) {
        for (&place, value) in places.iter().zip(values) {
            *self.value_mut(place) = value;
        }
    }

    pub fn declare(&mut self, token: &'a Token, binding: Binding) {
        let name = (token.name(), (!binding.is_item()).then_some(token.hygiene));
        let shadows = self.visible.insert(name, self.stack.len());
        self.stack.push(Entry {
            name,
            binding,
            shadows,
        });
    }

    pub fn height(&self) -> usize {
        self.stack.len()
    }

    /// Forgets what was declared since it had this `height`.
    pub fn leave(&mut self, height: usize) {
        for entry in self.stack.drain(height..).rev() {
            match entry.shadows {
                Some(place) => self.visible.insert(entry.name, place),
                None => self.visible.remove(&entry.name),
            };
        }
    }

    /// What the body of a `fn` or a `const` sees: the constants and functions that it mentions.
    pub fn capture(&self, body: &'a [Token], closed: &'static str) -> Self {
        let mut inner = Self {
            closed: Some(closed),
            ..Self::default()
        };
        for token in body.iter().filter(|token| token.is_name()) {
            if let Some(&place) = self.visible.get(&(token.name(), None))
                && inner.find(token).is_none()
            {
                inner.declare(token, self.stack[place].binding.clone());
            }
        }
        inner
    }
}
