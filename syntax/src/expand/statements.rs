//! Blocks, `let`, assignments, constants and functions.

use std::rc::Rc;

use super::scope::{Binding, Scope};
use super::value::{Value, describe};
use super::{Expander, Outcome};
use crate::read::expression::BIND_IT;
use crate::read::tree::{Block, Definition, Expression, Index, Pattern, Statement};
use crate::{Error, Span, Token, Unary};

const IN_FUNCTION: &str = "a `fn` sees only its parameters and earlier `fn`s and `const`s";
const IN_CONSTANT: &str = "a `const` sees only earlier `fn`s and `const`s, so use `let`";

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
            let (length, found) = (patterns.len(), value.describe());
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

    fn declare(&mut self, pattern: &'a Pattern<'a>, value: Value) -> Outcome<()> {
        let mut found = vec![];
        matches(pattern, value, &mut found)?;
        for Match {
            token,
            is_mutable,
            value,
            ..
        } in found
        {
            let mut wrap = |id| match self.graph[id].is_bool {
                true => id,
                false => self.graph.unary(Unary::Wrap, id, token.span),
            };
            let binding = match is_mutable {
                true => Binding::Mutable(value.map(&mut wrap)),
                false => Binding::Fixed(value),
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
            let stored = old.zip(&value, &mut |old, new| match self.graph[old].is_bool {
                true => self.graph[new].is_bool.then_some(new),
                false => Some(self.graph.unary(Unary::Wrap, new, operator.span)),
            });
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

    /// Runs `expand` where only `scope` is seen.
    fn within(&mut self, scope: Scope<'a>, expand: impl FnOnce(&mut Self) -> Outcome) -> Outcome {
        let outer = std::mem::replace(&mut self.scope, scope);
        let value = expand(self);
        self.scope = outer;
        value
    }

    fn define_constant(&mut self, definition: &'a Definition<'a>) -> Outcome<()> {
        let scope = self.scope.capture(definition.tokens, IN_CONSTANT);
        let value = self.within(scope, |this| this.expression(&definition.body))?;
        self.scope
            .declare(definition.name, Binding::Constant(value));
        Ok(())
    }

    fn define_function(&mut self, definition: &'a Definition<'a>) -> Outcome<()> {
        let Definition { name, tokens, .. } = definition;
        self.spend(tokens.len() / 16, name.span)?;
        let scope = self.scope.capture(tokens, IN_FUNCTION);
        let calls_itself = |&at: &usize| {
            let is_call = tokens[at].name() == name.name() && tokens[at + 1].is("(");
            is_call && !(at > 0 && tokens[at - 1].is("."))
        };
        if let Some(at) = (0..tokens.len() - 1).find(calls_itself) {
            let message = format!("`{}` cannot call itself: write a `for` loop", name.name());
            return Err(tokens[at].error(message).into());
        }
        self.scope
            .declare(name, Binding::Function(self.functions.len()));
        self.functions.push((definition, scope));
        Ok(())
    }

    pub(super) fn call(
        &mut self,
        name: &Token,
        parenthesis: Span,
        arguments: &'a [Expression<'a>],
    ) -> Outcome {
        let Some(&Binding::Function(place)) = self.scope.find(name) else {
            return self.call_built_in(name, parenthesis, arguments);
        };
        let (definition, scope) = self.functions[place].clone();
        self.spend(scope.height(), name.span)?;
        let values = self.all(arguments)?;
        check_arguments(name, definition, arguments, &values)?;
        self.position.repeated.get_or_insert(name.span);
        self.within(scope, |this| {
            for (parameter, value) in definition.parameters.iter().zip(values) {
                this.declare(&parameter.pattern, value)?;
            }
            this.expression(&definition.body)
        })
    }

    fn call_built_in(
        &mut self,
        name: &Token,
        parenthesis: Span,
        arguments: &'a [Expression<'a>],
    ) -> Outcome {
        let message = match (&*name.text, arguments, self.scope.closed) {
            ("residue", [argument], _) => {
                let x = self.number(argument, name)?;
                return Ok(Value::One(self.graph.unary(Unary::Residue, x, name.span)));
            }
            ("integer", [argument], _) => {
                let x = self.number(argument, name)?;
                return Ok(Value::One(self.graph.unary(Unary::Integer, x, name.span)));
            }
            (name @ ("residue" | "integer"), ..) => {
                format!("`{name}` takes one argument: write `{name}(x)`")
            }
            (name, _, Some(_)) => format!(
                "there is no earlier `fn {name}`, and functions cannot call each other in a circle: define it first"
            ),
            (name, ..) => format!("there is no earlier `fn {name}`: define it, or {BIND_IT}"),
        };
        Err(Error::new(name.span.to(parenthesis), message).into())
    }
}

fn check_arguments(
    name: &Token,
    function: &Definition,
    arguments: &[Expression],
    values: &[Value],
) -> Result<(), Error> {
    let (wanted, given) = (function.parameters.len(), values.len());
    if wanted != given {
        let noun = if wanted == 1 { "argument" } else { "arguments" };
        return Err(name.error(format!(
            "`{}` takes {wanted} {noun}, not {given}",
            name.name()
        )));
    }
    for ((parameter, argument), value) in function.parameters.iter().zip(arguments).zip(values) {
        let fits = value
            .as_array()
            .is_some_and(|array| array.0 == parameter.dimensions);
        if !parameter.declaration.is_empty() && !fits {
            let (wanted, found) = (describe(&parameter.dimensions), value.describe());
            return Err(Error::new(
                argument.span,
                format!("`{}` takes {wanted} here, not {found}", name.name()),
            ));
        }
    }
    Ok(())
}

fn changed_type(token: &Token, old: &Value, new: &Value) -> Error {
    let (name, old, new) = (token.name(), old.describe(), new.describe());
    token.error(match old == new {
        true => format!("`{name}` must keep its first type, be it a `bool`, a number or a tuple: use a new `let`"),
        false => format!("`{name}` has {old} here, and cannot take {new}: use a new `let`"),
    })
}
