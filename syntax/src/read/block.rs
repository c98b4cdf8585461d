//! Reads blocks, their statements, `if` and `for`.

use super::declaration::dimensions;
use super::expression::{Reader, infix, stray};
use super::token::Cursor;
use super::tree::{Block, Definition, Expression, For, If, Parameter, Pattern, Primary, Statement};
use crate::{Binary, Error, Token};

impl Token {
    /// The operation of `+=` and its like.
    pub(crate) fn compound(&self) -> Option<Binary> {
        let (_, op) = infix(self.text.strip_suffix('=')?)?;
        infix(&self.text).is_none().then_some(op)
    }
}

fn starts_assignment(mut input: Cursor) -> bool {
    if input.take().is_some_and(Token::is_name) {
        while input.eat("[").is_some() {}
    }
    let is_operator = |token: &Token| token.is("=") || token.compound().is_some();
    input.peek().is_some_and(is_operator)
}

/// `fn` and `const` are also fine names for operands, so they are keywords only before a name.
fn starts_definition(input: Cursor) -> bool {
    let is_named = input.tokens.get(1).is_some_and(Token::is_free_name);
    is_named && (input.has(0, "fn") || input.has(0, "const"))
}

impl<'a> Reader<'a> {
    /// A block in braces.
    pub(super) fn body(&mut self, input: &mut Cursor<'a>) -> Result<Block<'a>, Error> {
        let mut inside = input.group("{").ok_or_else(|| stray(*input, "`{`"))?;
        let mut statements = vec![];
        while !inside.is_empty() {
            if inside.eat(";").is_some() {
                continue;
            }
            match self.statement(&mut inside)? {
                Statement::Expression(value) if !value.gives_nothing() => {
                    expect_end(inside)?;
                    if let Some(semicolon) = inside.peek() {
                        let advice = "remove it, or keep the value with `let`";
                        return Err(
                            semicolon.error(format!("this `;` throws a value away: {advice}"))
                        );
                    }
                    let value = Some(value.into());
                    return Ok(Block { statements, value });
                }
                statement => statements.push(statement),
            }
        }
        let value = None;
        Ok(Block { statements, value })
    }

    fn statement(&mut self, input: &mut Cursor<'a>) -> Result<Statement<'a>, Error> {
        if starts_definition(*input) {
            self.definition(input)
        } else if input.has(0, "let") || starts_assignment(*input) {
            self.binding(input)
        } else {
            self.expression(input).map(Statement::Expression)
        }
    }

    /// A `let` or an assignment.
    fn binding(&mut self, input: &mut Cursor<'a>) -> Result<Statement<'a>, Error> {
        let is_new = input.eat("let").is_some();
        let pattern = self.pattern(input, !is_new)?;
        let statement = if is_new {
            Statement::Let(pattern, self.initial("let", input)?)
        } else {
            let operator = input.take().expect("the caller saw the operator");
            Statement::Assign(pattern, operator, self.expression(input)?)
        };
        expect_end(*input).map(|()| statement)
    }

    /// The `= VALUE` of a `let` or a `const`.
    fn initial(&mut self, keyword: &str, input: &mut Cursor<'a>) -> Result<Expression<'a>, Error> {
        expect_equals(keyword, input)?;
        self.expression(input)
    }

    /// A `fn` or a `const`.
    pub(crate) fn definition(&mut self, input: &mut Cursor<'a>) -> Result<Statement<'a>, Error> {
        if !starts_definition(*input) {
            return Err(input.expected("`fn NAME(..) = ..;` or `const NAME = ..;`"));
        }
        let [keyword, name] = [(); 2].map(|()| input.take().expect("two names"));
        let is_function = keyword.is("fn");
        let mut parameters = vec![];
        if is_function {
            let inside = input.group("(");
            parameters =
                self.parameters(inside.ok_or_else(|| input.expected("`(` and the parameters"))?)?;
        }
        let is_braced = is_function && input.has(0, "{");
        if !is_braced {
            expect_equals(&keyword.text, input)?;
        }
        let start = *input;
        let body = if is_braced {
            self.expression(&mut input.take_until(|at| at > 0))?
        } else {
            self.expression(input)?
        };
        if !is_braced {
            expect_end(*input)?;
        }
        let definition = Definition {
            name,
            parameters,
            body,
            tokens: input.since(start).tokens,
        };
        Ok(if is_function {
            Statement::Function(definition)
        } else {
            Statement::Const(definition)
        })
    }

    fn parameters(&mut self, mut inside: Cursor<'a>) -> Result<Vec<Parameter<'a>>, Error> {
        let mut parameters = vec![];
        while !inside.is_empty() {
            let pattern = self.pattern(&mut inside, false)?;
            let mut declaration = &[][..];
            let mut lengths = vec![];
            if inside.eat(":").is_some() {
                let rest = inside;
                let width = inside.take_until(|at| rest.has(at, ","));
                (declaration, lengths) = (width.tokens, dimensions(width)?);
            }
            if !inside.is_empty() {
                inside.expect(",", "between parameters")?;
            }
            parameters.push(Parameter {
                pattern,
                declaration,
                dimensions: lengths,
            });
        }
        Ok(parameters)
    }

    fn pattern(&mut self, input: &mut Cursor<'a>, assigns: bool) -> Result<Pattern<'a>, Error> {
        let is_array = input.has(0, "[");
        if let Some(mut inside) = input.group("(").or_else(|| input.group("[")) {
            let span = inside.span();
            let mut parts = vec![];
            while !inside.is_empty() {
                let part = self.pattern(&mut inside, assigns)?;
                if !inside.is_empty() {
                    inside.expect(",", "between names")?;
                } else if parts.is_empty() && !is_array {
                    return Ok(part);
                }
                parts.push(part);
            }
            let group = if is_array {
                Pattern::Array
            } else {
                Pattern::Tuple
            };
            return Ok(group(parts, span));
        }
        let is_mutable = input.eat("mut").is_some();
        let Some(token) = name_or_blank(input)? else {
            return Ok(Pattern::Ignore);
        };
        let mut indices = vec![];
        if assigns {
            self.assigned.push(token);
            while let Some(index) = self.index(input)? {
                indices.push(index);
            }
        }
        Ok(Pattern::Name {
            token,
            is_mutable,
            indices,
        })
    }

    pub(super) fn conditional(&mut self, input: &mut Cursor<'a>) -> Result<Primary<'a>, Error> {
        let keyword = input.expect("if", "here")?;
        let condition = self.expression(input)?;
        let before = self.assigned.len();
        let if_true = self.body(input)?;
        let if_false = match input.eat("else") {
            Some(_) if input.has(0, "if") => Some(self.nested(input, Self::else_if)?),
            Some(_) => Some(self.body(input)?),
            None if if_true.value.is_none() => None,
            None => return Err(keyword.error("this `if` gives a value, so it needs an `else`")),
        };
        Ok(Primary::If(Box::new(If {
            keyword,
            condition,
            if_true,
            if_false,
            assigned: self.assigned[before..].to_vec(),
        })))
    }

    fn else_if(&mut self, input: &mut Cursor<'a>) -> Result<Block<'a>, Error> {
        let span = input.here();
        let value = Some(Expression::new(self.conditional(input)?, span).into());
        let statements = vec![];
        Ok(Block { statements, value })
    }

    pub(super) fn repetition(&mut self, input: &mut Cursor<'a>) -> Result<Primary<'a>, Error> {
        const FORM: &str = "as in `for i in 0..COUNT`";
        let keyword = input.expect("for", "here")?;
        let index = name_or_blank(input)?;
        input.expect("in", FORM)?;
        let start = self.expression(input)?;
        let includes_end = input.eat("..=").is_some();
        if !includes_end {
            input.expect("..", FORM)?;
        }
        let end = self.expression(input)?;
        let before = self.assigned.len();
        let body = self.body(input)?;
        if let Some(value) = &body.value {
            let message = "a loop's body gives no value: assign it to a `let mut`";
            return Err(Error::new(value.span, message));
        }
        Ok(Primary::For(Box::new(For {
            keyword,
            index,
            start,
            end,
            includes_end,
            body,
            assigned: self.assigned[before..].to_vec(),
        })))
    }
}

/// A name, or nothing for `_`.
fn name_or_blank<'a>(input: &mut Cursor<'a>) -> Result<Option<&'a Token>, Error> {
    match input.peek() {
        Some(token) if token.is_free_name() || token.is("_") => {
            Ok(input.take().filter(|token| !token.is("_")))
        }
        _ => Err(input.expected("a name")),
    }
}

fn expect_equals(keyword: &str, input: &mut Cursor) -> Result<(), Error> {
    if let Some(mark) = input.eat(":").or_else(|| input.eat("->")) {
        let message =
            format!("a `{keyword}` has no type, since its value is exact: remove the type");
        return Err(mark.error(message));
    }
    input.expect("=", "and a value").map(drop)
}

fn expect_end(input: Cursor) -> Result<(), Error> {
    match input.is_empty() || input.has(0, ";") {
        true => Ok(()),
        false => Err(stray(input, "an operator or `;`")),
    }
}
