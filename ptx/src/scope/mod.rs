//! Gives each name in a function one meaning, so that its readers can ignore braces.

mod blocks;

use std::collections::HashMap;

pub(crate) use self::blocks::{Meaning, Scopes};
use crate::ast::{Function, Statement, StatementKind, Variable};

/// A function's body in which a name declared inside braces has a suffix: `t` becomes `t#3`,
/// where 3 numbers the scope. Other names are as written.
#[derive(Clone, Debug)]
pub struct Scoped {
    /// One for each statement of the body. Instructions and labels have the new names.
    pub statements: Vec<Statement>,
    /// Results, parameters, and then the body's declarations in order, with their written names.
    pub variables: Vec<Variable>,
    indices: HashMap<String, usize>,
    labels: HashMap<String, usize>,
}

fn qualify(name: &str, block: usize) -> String {
    match block {
        0 => name.to_owned(),
        _ => format!("{name}#{block}"),
    }
}

impl Scoped {
    /// Resolves the names of `function`. A prototype has no statements.
    pub fn new(function: &Function) -> Self {
        let mut statements = function.body.clone().unwrap_or_default();
        let mut scopes = Scopes::new(function);
        let names = scopes.variables.iter().map(|known| known.name.clone());
        let mut indices: HashMap<_, _> = names.zip(0..).collect();
        for (position, statement) in statements.iter_mut().enumerate() {
            scopes.enter(position);
            let mut resolve = |name: &mut String| {
                let (stem, component) = name.split_at(name.find('.').unwrap_or(name.len()));
                let meaning = scopes.resolve(stem);
                if let Meaning::Variable { block, .. } | Meaning::Label { block } = meaning
                    && block != 0
                {
                    *name = qualify(stem, block) + component;
                }
                if let Meaning::Variable { index, .. } = meaning
                    && !indices.contains_key(name)
                {
                    indices.insert(name.clone(), index);
                }
            };
            match &mut statement.kind {
                StatementKind::Label(name) => resolve(name),
                StatementKind::Directive(list) if list.name == "branchtargets" => {
                    list.arguments.iter_mut().for_each(resolve);
                }
                StatementKind::Instruction(instruction) => {
                    if let Some(guard) = &mut instruction.guard {
                        resolve(&mut guard.predicate);
                    }
                    for operand in &mut instruction.operands {
                        operand.rename(&mut resolve);
                    }
                }
                _ => {}
            }
        }
        let labels = scopes.labels.into_iter();
        Self {
            statements,
            variables: scopes.variables.into_iter().cloned().collect(),
            indices,
            labels: labels
                .map(|((block, name), position)| (qualify(name, block), position))
                .collect(),
        }
    }

    /// The declaration of a name that an instruction uses. `None` for a special register, a
    /// label, something outside the function, or a name that was never declared.
    pub fn variable(&self, name: &str) -> Option<&Variable> {
        self.variable_index(name)
            .map(|index| &self.variables[index])
    }

    /// Where [`Self::variable`] is in [`Self::variables`].
    pub fn variable_index(&self, name: &str) -> Option<usize> {
        self.indices.get(name).copied()
    }

    /// Where a label is in [`Self::statements`].
    pub fn label(&self, name: &str) -> Option<usize> {
        self.labels.get(name).copied()
    }

    /// A name without its scope's suffix, for messages.
    pub fn written(name: &str) -> &str {
        name.split_once('#').map_or(name, |(written, _)| written)
    }
}
