//! Gives each name in a function one meaning, so that its readers can ignore braces.

use std::collections::HashMap;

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

/// What one pair of braces has declared so far, as indices into [`Scoped::variables`].
#[derive(Default)]
struct Scope {
    number: usize,
    single: HashMap<String, usize>,
    numbered: HashMap<String, usize>,
}

impl Scope {
    fn declare(&mut self, variable: &Variable, variables: &mut Vec<Variable>) {
        let names = match variable.count {
            Some(_) => &mut self.numbered,
            None => &mut self.single,
        };
        names.insert(variable.name.clone(), variables.len());
        variables.push(variable.clone());
    }

    fn find(&self, name: &str, variables: &[Variable]) -> Option<usize> {
        self.single.get(name).copied().or_else(|| {
            let stem = name.trim_end_matches(|c: char| c.is_ascii_digit()).len();
            (stem..name.len()).find_map(|split| {
                let index = *self.numbered.get(&name[..split])?;
                (name[split..].parse::<u32>().ok()? < variables[index].count?).then_some(index)
            })
        })
    }

    fn qualify(&self, name: &str) -> String {
        match self.number {
            0 => name.to_owned(),
            number => format!("{name}#{number}"),
        }
    }
}

impl Scoped {
    /// Resolves the names of `function`. A prototype has no statements.
    pub fn new(function: &Function) -> Self {
        let mut statements = function.body.clone().unwrap_or_default();
        let labels = qualify_labels(&mut statements);
        let (mut variables, mut indices) = (Vec::new(), HashMap::new());
        let mut scopes = vec![Scope::default()];
        for variable in function.returns.iter().chain(&function.parameters) {
            indices.insert(variable.name.clone(), variables.len());
            scopes[0].declare(variable, &mut variables);
        }
        for (position, statement) in statements.iter_mut().enumerate() {
            let innermost = scopes.len() - 1;
            match &mut statement.kind {
                StatementKind::Open => scopes.push(Scope {
                    number: position + 1,
                    ..Scope::default()
                }),
                StatementKind::Close => scopes.truncate(innermost.max(1)),
                StatementKind::Declaration(variable) => {
                    scopes[innermost].declare(variable, &mut variables)
                }
                StatementKind::Instruction(instruction) => {
                    let may_name_label =
                        matches!(instruction.opcode.as_str(), "bra" | "brx" | "call");
                    let mut resolve = |name: &mut String| {
                        let (stem, component) = name.split_at(name.find('.').unwrap_or(name.len()));
                        for scope in scopes.iter().rev() {
                            if let Some(index) = scope.find(stem, &variables) {
                                if scope.number != 0 {
                                    *name = scope.qualify(stem) + component;
                                }
                                if indices.get(name) != Some(&index) {
                                    indices.insert(name.clone(), index);
                                }
                                return;
                            }
                            if may_name_label && labels.contains_key(&scope.qualify(name)) {
                                *name = scope.qualify(name);
                                return;
                            }
                        }
                    };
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
        Self {
            statements,
            variables,
            indices,
            labels,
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

/// Labels come first, since a branch may go forwards. A scope is numbered by its opening brace.
fn qualify_labels(statements: &mut [Statement]) -> HashMap<String, usize> {
    let (mut labels, mut open) = (HashMap::new(), Vec::new());
    for (position, statement) in statements.iter_mut().enumerate() {
        match &mut statement.kind {
            StatementKind::Open => open.push(position + 1),
            StatementKind::Close => drop(open.pop()),
            StatementKind::Label(name) => {
                if let Some(number) = open.last() {
                    *name = format!("{name}#{number}");
                }
                labels.entry(name.clone()).or_insert(position);
            }
            _ => {}
        }
    }
    labels
}
