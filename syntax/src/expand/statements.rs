//! Blocks, `let` and assignments.

use std::rc::Rc;

use super::scope::Binding;
use super::value::Value;
use super::{Expander, Outcome};
use crate::read::tree::{Block, Index, Pattern, Statement};
use crate::{Error, Span, Token, Unary};

/// A name in a pattern, with its part of the value.
struct Match<'a> {
    token: &'a Token,
    is_mutable: bool,
    indices: &'a [Index<'a>],
    value: Value,
}

fn matches<'a>(
    pattern: &'a Pattern<'a>,
    value: Value,
    found: &mut Vec<Match<'a>>,
) -> Result<(), Error> {
    let (patterns, parts) = match (pattern, value) {
        (Pattern::Ignore, _) => return Ok(()),
        (
            &Pattern::Name {
                token,
                is_mutable,
                ref indices,
            },
            value,
        ) => {
            found.push(Match {
                token,
                is_mutable,
                indices,
                value,
            });
            return Ok(());
        }
        (Pattern::Tuple(patterns, _), Value::Tuple(parts)) if patterns.len() == parts.len() => {
            (patterns, parts)
        }
        (Pattern::Array(patterns, _), Value::Array(dimensions, leaves))
            if patterns.len() == dimensions[0] =>
        {
            let rows = leaves.chunks(leaves.len() / dimensions[0]);
            (
                patterns,
                rows.map(|row| Value::array(&dimensions[1..], row.to_vec()))
                    .collect(),
            )
        }
        (Pattern::Tuple(patterns, span), _) => {
            let message = format!("this pattern needs a tuple of {} values", patterns.len());
            return Err(Error::new(*span, message));
        }
        (Pattern::Array(patterns, span), value) => {
            let length = patterns.len();
            let found = value.describe();
            return Err(Error::new(
                *span,
                format!("this pattern needs an array of {length}, but has {found}"),
            ));
        }
    };
    let mut pairs = patterns.iter().zip(parts);
    pairs.try_for_each(|(pattern, part)| matches(pattern, part, found))
}

impl<'a> Expander<'a> {
    pub(super) fn block(&mut self, block: &'a Block<'a>) -> Outcome {
        let height = self.scope.height();
        for statement in &block.statements {
            self.statement(statement)?;
        }
        let value = match &block.value {
            Some(value) => self.expression(value)?,
            None => Value::NOTHING,
        };
        self.scope.leave(height);
        Ok(value)
    }

    fn statement(&mut self, statement: &'a Statement<'a>) -> Outcome<()> {
        match statement {
            Statement::Let(pattern, value) => {
                let value = self.expression(value)?;
                self.declare(pattern, value)
            }
            Statement::Assign(pattern, operator, value) => {
                let value = self.expression(value)?;
                self.assign(pattern, operator, value)
            }
            Statement::Const(definition) => self.define_constant(definition),
            Statement::Function(definition) => self.define_function(definition),
            Statement::Expression(expression) => self.expression(expression).map(drop),
        }
    }

    pub(super) fn declare(&mut self, pattern: &'a Pattern<'a>, value: Value) -> Outcome<()> {
        let mut found = vec![];
        matches(pattern, value, &mut found)?;
        for Match {
            token,
            is_mutable,
            value,
            ..
        } in found
        {
            let mut wrap = |id| {
                if self.graph[id].is_bool {
                    id
                } else {
                    self.graph.unary(Unary::Wrap, id, token.span)
                }
            };
            let binding = if is_mutable {
                Binding::Mutable(value.map(&mut wrap))
            } else {
                Binding::Fixed(value)
            };
            self.scope.declare(token, binding);
        }
        Ok(())
    }

    fn assign(&mut self, pattern: &'a Pattern<'a>, operator: &Token, value: Value) -> Outcome<()> {
        let mut found = vec![];
        matches(pattern, value, &mut found)?;
        for Match {
            token,
            indices,
            mut value,
            ..
        } in found
        {
            let name = token.name();
            let variable = self.scope.variable(token).ok_or_else(|| {
                token.error(format!(
                    "`{name}` cannot be assigned: declare it with `let mut {name} = ..;`"
                ))
            })?;
            let (old, start) = self.place(variable, indices)?;
            if let Some(op) = operator.compound() {
                value = Value::One(self.operator(operator, op, &old, &value)?);
            }
            let stored = self.stored_like(&old, &value, operator.span);
            let stored = stored.ok_or_else(|| changed_type(token, &old, &value))?;
            match (self.scope.value_mut(variable), stored.as_array()) {
                (Value::Array(_, leaves), Some((_, new))) if !indices.is_empty() => {
                    Rc::make_mut(leaves)[start..][..new.len()].copy_from_slice(new);
                }
                (whole, _) => *whole = stored,
            }
        }
        Ok(())
    }

    /// `value` as a variable that holds `old` would keep it, unless it has another type.
    pub(super) fn stored_like(&mut self, old: &Value, value: &Value, span: Span) -> Option<Value> {
        old.zip(value, &mut |old, new| {
            if self.graph[old].is_bool {
                self.graph[new].is_bool.then_some(new)
            } else {
                Some(self.graph.unary(Unary::Wrap, new, span))
            }
        })
    }
}

fn changed_type(token: &Token, old: &Value, new: &Value) -> Error {
    let name = token.name();
    let old = old.describe();
    let new = new.describe();
    token.error(if old == new { format!("`{name}` must keep its first type, be it a `bool`, a number or a tuple: use a new `let`") } else { format!("`{name}` has {old} here, and cannot take {new}: use a new `let`") })
}
