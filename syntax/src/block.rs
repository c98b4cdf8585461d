//! Reads blocks, `let`, assignments, `if` and `for`. Variables leave no trace in the graph: an `if`
//! becomes selects, and a loop names the values that go from one pass to the next.

use std::collections::{BTreeSet, HashMap};

use crate::expression::{MAKE_A_BOOL, Parser, infix, single, stray};
use crate::graph::Value;
use crate::token::Cursor;
use crate::{Binary, Error, Loop, LoopId, LoopVariable, NodeId, Op, Span, Token, Unary};

/// A spelling and its hygiene.
type Name<'a> = (&'a str, u32);

struct Variable<'a> {
    name: Name<'a>,
    value: Value,
    is_mutable: bool,
    shadows: Option<usize>,
}

/// The variables in scope.
#[derive(Default)]
pub(crate) struct Variables<'a> {
    stack: Vec<Variable<'a>>,
    visible: HashMap<Name<'a>, usize>,
}

impl<'a> Variables<'a> {
    fn find(&self, token: &Token) -> Option<usize> {
        self.visible.get(&(token.name(), token.hygiene)).copied()
    }

    pub fn value(&self, token: &Token) -> Option<&Value> {
        Some(&self.stack[self.find(token)?].value)
    }

    fn declare(&mut self, token: &'a Token, value: Value, is_mutable: bool) {
        let name = (token.name(), token.hygiene);
        let shadows = self.visible.insert(name, self.stack.len());
        self.stack.push(Variable {
            name,
            value,
            is_mutable,
            shadows,
        });
    }

    fn leave(&mut self, kept: usize) {
        for variable in self.stack.drain(kept..).rev() {
            match variable.shadows {
                Some(index) => self.visible.insert(variable.name, index),
                None => self.visible.remove(&variable.name),
            };
        }
    }

    /// The mutable variables that `tokens` mention, which are all that they can assign.
    fn mutable_in(&self, tokens: &[Token]) -> Vec<usize> {
        let names = tokens.iter().filter(|token| token.is_name());
        let mentioned: BTreeSet<_> = names.filter_map(|token| self.find(token)).collect();
        mentioned
            .into_iter()
            .filter(|&index| self.stack[index].is_mutable)
            .collect()
    }

    /// The mutable variables whose names stand before an assignment's operator somewhere in `body`.
    fn assigned_in(&self, body: Cursor) -> Vec<usize> {
        let mut assigned = BTreeSet::new();
        for start in 0..body.tokens.len() {
            let mut rest = Cursor::new(&body.tokens[start..], body.here());
            if starts_assignment(rest) {
                assigned.extend(self.mutable_in(rest.take_until(|offset| offset > 0).tokens));
            }
        }
        assigned.into_iter().collect()
    }

    fn values(&self, indices: &[usize]) -> Vec<Value> {
        indices
            .iter()
            .map(|&index| self.stack[index].value.clone())
            .collect()
    }

    fn set(&mut self, indices: &[usize], values: Vec<Value>) {
        for (&index, value) in indices.iter().zip(values) {
            self.stack[index].value = value;
        }
    }
}

enum Pattern<'a> {
    Ignore,
    Name { token: &'a Token, is_mutable: bool },
    Tuple(Vec<Pattern<'a>>, Span),
}

impl<'a> Pattern<'a> {
    fn parse(input: &mut Cursor<'a>) -> Result<Self, Error> {
        if let Some(mut inside) = input.group("(") {
            let (span, mut parts) = (inside.span(), vec![]);
            while !inside.is_empty() {
                let part = Self::parse(&mut inside)?;
                if !inside.is_empty() {
                    inside.expect(",", "between names")?;
                } else if parts.is_empty() {
                    return Ok(part);
                }
                parts.push(part);
            }
            return Ok(Self::Tuple(parts, span));
        }
        let is_mutable = input.eat("mut").is_some();
        let is_free = |token: &&Token| {
            token.is_name() && token.ends_value() && !token.is("true") && !token.is("false")
        };
        let token = input
            .peek()
            .filter(is_free)
            .ok_or_else(|| input.expected("a name"))?;
        input.take();
        Ok(if token.is("_") {
            Self::Ignore
        } else {
            Self::Name { token, is_mutable }
        })
    }

    /// Each name, whether it is `mut`, and its part of `value`.
    fn matches(&self, value: Value) -> Result<Vec<(&'a Token, bool, Value)>, Error> {
        match (self, value) {
            (Self::Ignore, _) => Ok(vec![]),
            (&Self::Name { token, is_mutable }, value) => Ok(vec![(token, is_mutable, value)]),
            (Self::Tuple(patterns, _), Value::Tuple(parts)) if patterns.len() == parts.len() => {
                let names = patterns
                    .iter()
                    .zip(parts)
                    .map(|(pattern, part)| pattern.matches(part));
                Ok(names.collect::<Result<Vec<_>, _>>()?.concat())
            }
            (Self::Tuple(patterns, span), _) => {
                let message = format!("this pattern needs a tuple of {} values", patterns.len());
                Err(Error::new(*span, message))
            }
        }
    }
}

/// The operation of `+=` and its like.
fn compound(token: &Token) -> Option<Binary> {
    let (_, op) = infix(token.text.strip_suffix('=')?)?;
    infix(&token.text).is_none().then_some(op)
}

fn starts_assignment(mut input: Cursor) -> bool {
    input.take();
    input
        .peek()
        .is_some_and(|token| token.is("=") || compound(token).is_some())
}

impl<'a> Parser<'a> {
    pub fn block(&mut self, mut inside: Cursor<'a>) -> Result<Value, Error> {
        let outer = self.variables.stack.len();
        let mut value = Value::NOTHING;
        while !inside.is_empty() {
            if inside.eat(";").is_some() {
                continue;
            }
            if inside.eat("let").is_some() {
                self.declaration(&mut inside)?;
            } else if starts_assignment(inside) {
                self.assignment(&mut inside)?;
            } else {
                value = self.expression(&mut inside, 0)?;
                if value == Value::NOTHING {
                    continue;
                }
                if let Some(semicolon) = inside.eat(";") {
                    return Err(semicolon.error(
                        "this `;` throws a value away: remove it, or keep the value with `let`",
                    ));
                }
            }
            if !inside.is_empty() && !inside.has(0, ";") {
                return Err(stray(inside, "an operator or `;`"));
            }
        }
        self.variables.leave(outer);
        Ok(value)
    }

    fn declaration(&mut self, input: &mut Cursor<'a>) -> Result<(), Error> {
        let pattern = Pattern::parse(input)?;
        if let Some(colon) = input.eat(":") {
            return Err(
                colon.error("a `let` has no type, since its value is exact: remove the type")
            );
        }
        input.expect("=", "and a value")?;
        for (token, is_mutable, mut value) in pattern.matches(self.expression(input, 0)?)? {
            if is_mutable {
                value = value.map(&mut |id| {
                    if self.graph[id].is_bool {
                        id
                    } else {
                        self.graph.unary(Unary::Wrap, id, token.span)
                    }
                });
            }
            self.variables.declare(token, value, is_mutable);
        }
        Ok(())
    }

    fn assignment(&mut self, input: &mut Cursor<'a>) -> Result<(), Error> {
        let pattern = Pattern::parse(input)?;
        let operator = input.take().expect("the caller saw the operator");
        for (token, _, mut value) in pattern.matches(self.expression(input, 0)?)? {
            let name = token.name();
            let index = self
                .variables
                .find(token)
                .filter(|&index| self.variables.stack[index].is_mutable);
            let index = index.ok_or_else(|| {
                token.error(format!(
                    "`{name}` cannot be assigned: declare it with `let mut {name} = ..;`"
                ))
            })?;
            let old = self.variables.stack[index].value.clone();
            if let Some(op) = compound(operator) {
                value = Value::One(self.operator(operator, op, &old, &value)?);
            }
            let stored = old.zip(&value, &mut |old, new| match self.graph[old].is_bool {
                true => self.graph[new].is_bool.then_some(new),
                false => Some(self.graph.unary(Unary::Wrap, new, operator.span)),
            });
            self.variables.stack[index].value = stored.ok_or_else(|| {
                token.error(format!("`{name}` must keep its first type, be it a `bool`, a number or a tuple: use a new `let`"))
            })?;
        }
        Ok(())
    }

    pub fn conditional(&mut self, input: &mut Cursor<'a>) -> Result<Value, Error> {
        let keyword = input.expect("if", "here")?;
        let start = input.here();
        let condition = single(&self.expression(input, 0)?, keyword)?;
        if !self.graph[condition].is_bool {
            return Err(Error::new(
                start,
                format!("`if` needs a `bool`: {MAKE_A_BOOL}"),
            ));
        }
        let assigned = self.variables.mutable_in(branches(*input));
        let before = self.variables.values(&assigned);
        let if_true = self.block(body(input)?)?;
        let after_true = self.variables.values(&assigned);
        self.variables.set(&assigned, before);
        let if_false = match input.eat("else") {
            Some(_) if input.has(0, "if") => self.nested(input, Self::conditional)?,
            Some(_) => self.block(body(input)?)?,
            None if if_true == Value::NOTHING => Value::NOTHING,
            None => return Err(keyword.error("this `if` gives a value, so it needs an `else`")),
        };
        let after_false = self.variables.values(&assigned);
        let mut choose = |x: &Value, y: &Value, is_result: bool| {
            let mut select = |x, y| {
                Some(if x == y && !is_result {
                    x
                } else {
                    self.graph.select(condition, x, y, keyword.span)
                })
            };
            x.zip(y, &mut select).ok_or_else(|| {
                keyword.error("both branches of this `if` must give the same number of values")
            })
        };
        let merged = after_true
            .iter()
            .zip(&after_false)
            .map(|(x, y)| choose(x, y, false));
        self.variables
            .set(&assigned, merged.collect::<Result<_, _>>()?);
        choose(&if_true, &if_false, true)
    }

    pub fn repetition(&mut self, input: &mut Cursor<'a>) -> Result<Value, Error> {
        let keyword = input.expect("for", "here")?;
        for text in ["_", "in", "0", ".."] {
            input.expect(text, "as in `for _ in 0..COUNT`")?;
        }
        let count = single(&self.expression(input, 0)?, keyword)?;
        let count = self.graph.number(count);
        let inside = body(input)?;
        let id = LoopId(self.graph.loops.len());
        let outer = self.current_loop.replace(id);
        self.graph.loops.push((
            Loop {
                count,
                variables: vec![],
            },
            outer,
        ));

        let assigned = self.variables.assigned_in(inside);
        let initial = self.rename(&assigned, |variable| Op::InLoop(id, variable), keyword.span);
        if self.block(inside)? != Value::NOTHING {
            return Err(inside.error("a loop's body gives no value: assign it to a `let mut`"));
        }
        let next = self.rename(
            &assigned,
            |variable| Op::AfterLoop(id, variable),
            keyword.span,
        );
        let variables = initial
            .into_iter()
            .zip(next)
            .map(|(initial, next)| LoopVariable { initial, next });
        self.graph.loops[id.0].0.variables = variables.collect();
        self.current_loop = outer;
        Ok(Value::NOTHING)
    }

    /// Replaces each leaf of these variables by a new step, and gives the old leaves.
    fn rename(&mut self, indices: &[usize], op: impl Fn(usize) -> Op, span: Span) -> Vec<NodeId> {
        let mut old = vec![];
        for &index in indices {
            let variable = &mut self.variables.stack[index];
            variable.value = variable.value.map(&mut |id| {
                old.push(id);
                self.graph
                    .push(op(old.len() - 1), self.graph[id].is_bool, span)
            });
        }
        old
    }
}

fn body<'a>(input: &mut Cursor<'a>) -> Result<Cursor<'a>, Error> {
    input.group("{").ok_or_else(|| stray(*input, "`{`"))
}

/// At least the tokens of an `if`'s branches, given those after its condition.
fn branches<'a>(mut input: Cursor<'a>) -> &'a [Token] {
    let rest = input;
    let follows_branch =
        |offset| offset > 1 && rest.has(offset - 1, "}") && !rest.has(offset, "else");
    let ends = |offset| rest.has(offset, ";") || (rest.has(offset, "if") && follows_branch(offset));
    input.take_until(ends).tokens
}
