//! Constants, functions and calls. A function is written out at each call.

use super::scope::{Binding, Scope};
use super::value::{Value, describe};
use super::{Expander, Outcome, folds};
use crate::read::expression::BIND_IT;
use crate::read::tree::{Definition, Expression};
use crate::{Error, Span, Token, Unary};

const IN_FUNCTION: &str = "a `fn` sees only its parameters and earlier `fn`s and `const`s";
const IN_CONSTANT: &str = "a `const` sees only earlier `fn`s and `const`s, so use `let`";

/// A value, and where it is written.
type Argument = (Value, Span);

impl<'a> Expander<'a> {
    /// Runs `expand` where only `scope` is seen.
    fn within(&mut self, scope: Scope<'a>, expand: impl FnOnce(&mut Self) -> Outcome) -> Outcome {
        let outer = std::mem::replace(&mut self.scope, scope);
        let value = expand(self);
        self.scope = outer;
        value
    }

    pub(super) fn define_constant(&mut self, definition: &'a Definition<'a>) -> Outcome<()> {
        let scope = self.scope.capture(definition.tokens, IN_CONSTANT);
        let value = self.within(scope, |this| this.expression(&definition.body))?;
        self.scope
            .declare(definition.name, Binding::Constant(value));
        Ok(())
    }

    pub(super) fn define_function(&mut self, definition: &'a Definition<'a>) -> Outcome<()> {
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
        let spans = arguments.iter().map(|argument| argument.span);
        let values = self.all(arguments)?;
        self.call_function(name, place, values.into_iter().zip(spans).collect())
    }

    /// Writes out the `fn` at `place` among all that have been defined.
    pub(super) fn call_function(
        &mut self,
        name: &Token,
        place: usize,
        arguments: Vec<Argument>,
    ) -> Outcome {
        let (definition, scope) = self.functions[place].clone();
        self.spend(scope.height(), name.span)?;
        check_arguments(name, definition, &arguments)?;
        self.position.repeated.get_or_insert(name.span);
        self.within(scope, |this| {
            for (parameter, (value, _)) in definition.parameters.iter().zip(arguments) {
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
        let text = &*name.text;
        if let Some((operator, is_running)) = folds::built_in(text) {
            return self.fold(name, operator, is_running, arguments);
        }
        let conversion = match text {
            "residue" => Some(Unary::Residue),
            "integer" => Some(Unary::Integer),
            _ => None,
        };
        let message = match (conversion, arguments) {
            (Some(op), [argument]) => {
                let x = self.number(argument, name)?;
                return Ok(Value::One(self.graph.unary(op, x, name.span)));
            }
            (Some(_), _) => format!("`{text}` takes one argument: write `{text}(x)`"),
            _ if text == "rare" => {
                "`rare` stands only around a whole condition: write `if rare(a && b) { .. }`".into()
            }
            _ if self.scope.closed.is_some() => format!(
                "there is no earlier `fn {text}`, and functions cannot call each other in a circle: define it first"
            ),
            _ => format!("there is no earlier `fn {text}`: define it, or {BIND_IT}"),
        };
        Err(Error::new(name.span.to(parenthesis), message).into())
    }
}

fn check_arguments(
    name: &Token,
    function: &Definition,
    arguments: &[Argument],
) -> Result<(), Error> {
    let wanted = function.parameters.len();
    if wanted != arguments.len() {
        let noun = if wanted == 1 { "argument" } else { "arguments" };
        let message = format!(
            "`{}` takes {wanted} {noun}, not {}",
            name.name(),
            arguments.len()
        );
        return Err(name.error(message));
    }
    for (parameter, (value, span)) in function.parameters.iter().zip(arguments) {
        let fits = value
            .as_array()
            .is_some_and(|(dimensions, _)| dimensions == parameter.dimensions);
        if !parameter.declaration.is_empty() && !fits {
            let wanted = describe(&parameter.dimensions);
            let found = value.describe();
            return Err(Error::new(
                *span,
                format!("`{}` takes {wanted} here, not {found}", name.name()),
            ));
        }
    }
    Ok(())
}
