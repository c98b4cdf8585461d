//! Walks the blocks of a function, and says what a name means at each statement.
//!
//! A variable is known from its declaration to the end of its block, and a label in all of its
//! block. That is ptxas's rule too, except in the cases that [`Scopes::check`] refuses.

use std::collections::{HashMap, HashSet};

use crate::Error;
use crate::ast::{Function, Statement, StatementKind, Variable};

/// A block is numbered by the position after its opening brace, so the outermost is 0.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Meaning {
    /// `index` is into [`Scopes::variables`].
    Variable {
        block: usize,
        index: usize,
    },
    Label {
        block: usize,
    },
    /// Something of the module, a special register, or nothing.
    Outside,
}

/// What one pair of braces has declared so far.
#[derive(Default)]
struct Block<'f> {
    number: usize,
    single: HashMap<&'f str, usize>,
    /// The `r` of each `r<9>`, with its index and its count.
    ranges: HashMap<&'f str, (usize, u32)>,
    /// For the single names `r3` and `r7`, `r` with 3.
    lowest: HashMap<&'f str, u32>,
}

/// A name's stem, and the number that ends it. ptxas takes all the digits, and lets them wrap.
fn split(name: &str) -> Option<(&str, u32)> {
    let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
    let digits = name[stem.len()..]
        .bytes()
        .map(|digit| u32::from(digit - b'0'));
    let number = digits.reduce(|sum, digit| sum.wrapping_mul(10).wrapping_add(digit))?;
    Some((stem, number))
}

impl Block<'_> {
    fn find(&self, name: &str) -> Option<usize> {
        self.single.get(name).copied().or_else(|| {
            let (stem, number) = split(name)?;
            let &(index, count) = self.ranges.get(stem)?;
            (number < count).then_some(index)
        })
    }
}

pub struct Scopes<'f> {
    body: &'f [Statement],
    /// Results, parameters, and then the declarations so far.
    pub variables: Vec<&'f Variable>,
    /// The position of each label, by its block and name.
    pub labels: HashMap<(usize, &'f str), usize>,
    /// The first name that was declared twice.
    pub fault: Option<Error>,
    label_names: HashSet<&'f str>,
    open: Vec<Block<'f>>,
}

impl<'f> Scopes<'f> {
    pub fn new(function: &'f Function) -> Self {
        let mut scopes = Self {
            body: function.body.as_deref().unwrap_or_default(),
            variables: Vec::new(),
            labels: HashMap::new(),
            fault: None,
            label_names: HashSet::new(),
            open: vec![Block::default()],
        };
        let mut blocks = Vec::new();
        for (position, statement) in scopes.body.iter().enumerate() {
            match &statement.kind {
                StatementKind::Open => blocks.push(position + 1),
                StatementKind::Close => drop(blocks.pop()),
                StatementKind::Label(name) => {
                    let key = (blocks.last().copied().unwrap_or(0), name.as_str());
                    scopes.label_names.insert(name);
                    if scopes.labels.insert(key, position).is_some() {
                        scopes.declared_twice(name, statement.line);
                    }
                }
                _ => {}
            }
        }
        for variable in function.returns.iter().chain(&function.parameters) {
            scopes.declare(variable);
        }
        scopes
    }

    fn declared_twice(&mut self, name: &str, line: u32) {
        let error = || Error::new(line, format!("`{name:.60}` is declared twice in one block"));
        self.fault.get_or_insert_with(error);
    }

    fn declare(&mut self, variable: &'f Variable) {
        let (name, index) = (variable.name.as_str(), self.variables.len());
        self.variables.push(variable);
        let Some(block) = self.open.last_mut() else {
            return;
        };
        let clashes = if let Some(count) = variable.count {
            block.ranges.insert(name, (index, count)).is_some()
                || block.lowest.get(name).is_some_and(|&lowest| lowest < count)
        } else {
            let is_known = block.find(name).is_some();
            block.single.insert(name, index);
            if let Some((stem, number)) = split(name) {
                let lowest = block.lowest.entry(stem).or_insert(number);
                *lowest = number.min(*lowest);
            }
            is_known || self.labels.contains_key(&(block.number, name))
        };
        if clashes {
            self.declared_twice(name, variable.line);
        }
    }

    /// Takes in the statement at `position`. Each must be entered, in order.
    pub fn enter(&mut self, position: usize) {
        match &self.body[position].kind {
            StatementKind::Open => self.open.push(Block {
                number: position + 1,
                ..Block::default()
            }),
            StatementKind::Close if self.open.len() > 1 => drop(self.open.pop()),
            StatementKind::Declaration(variable) => self.declare(variable),
            _ => {}
        }
    }

    /// All that has this name here, innermost first.
    fn candidates(&self, name: &str) -> impl Iterator<Item = Meaning> {
        let may_be_label = self.label_names.contains(name);
        self.open.iter().rev().flat_map(move |open| {
            let block = open.number;
            let variable = open
                .find(name)
                .map(|index| Meaning::Variable { block, index });
            let is_label = may_be_label && self.labels.contains_key(&(block, name));
            variable
                .into_iter()
                .chain(is_label.then_some(Meaning::Label { block }))
        })
    }

    pub fn resolve(&self, name: &str) -> Meaning {
        self.candidates(name).next().unwrap_or(Meaning::Outside)
    }

    /// Refuses a use of `name` that ptxas might not give this meaning.
    pub fn check(&self, name: &str, meaning: Meaning) -> Result<(), String> {
        if let Meaning::Variable { index, .. } = meaning
            && self.variables[index].count.is_some()
            && let Some((stem, number)) = split(name)
            && let digits = &name[stem.len()..]
            && (digits.parse() != Ok(number) || digits.len() > 1 && digits.starts_with('0'))
        {
            return Err(format!(
                "`{name:.60}` is another spelling of `{stem:.60}{number}`: write that"
            ));
        }
        if !self.label_names.contains(name) {
            return Ok(());
        }
        let is_label = |other: &Meaning| matches!(other, Meaning::Label { .. });
        let (labels, variables): (Vec<_>, Vec<_>) = self.candidates(name).partition(is_label);
        let is_own = self
            .open
            .last()
            .map(|open| Meaning::Label { block: open.number })
            == Some(meaning);
        match (labels.len(), variables.len()) {
            (0, _) | (1, 0) => Ok(()),
            (_, 0) if is_own => Ok(()),
            (_, 0) => Err(format!(
                "`{name:.60}` names a label in more than one of the blocks around this: rename one"
            )),
            _ => Err(format!(
                "`{name:.60}` names both a label and a variable here: rename one"
            )),
        }
    }
}
