//! Runs the tree at compile time, and records the arithmetic that it meets in a graph.
//!
//! Variables, tuples, arrays and functions leave no trace: they only say which step is meant.

mod adjoin;
mod arrays;
mod control;
pub(crate) mod folds;
mod functions;
pub(crate) mod graph;
mod indices;
mod scope;
mod statements;
pub(crate) mod tables;
pub(crate) mod value;

use std::collections::{HashMap, HashSet};

use num_bigint::BigInt;

use crate::limits::{self, MAX_STEPS};
use crate::operations::Action;
use crate::read::expression::{BIND_IT, infix};
use crate::read::items::Declarations;
use crate::read::token::too_deep;
use crate::read::tree::{Definition, Expression, Primary, Suffix};
use crate::{Binary, Error, LoopId, MAX_DEPTH, MAX_ENTRIES, NodeId, Op, Shape, Span, Token, Unary};
use graph::{Form, Graph};
use scope::{Binding, Scope};
use tables::Guard;
use value::Value;

const MAX_TUPLE: usize = 1024;
const MAKE_A_BOOL: &str = "compare, as in `x != 0`, or declare an operand as `c: bool`";

/// Why expanding ended early.
enum Stop {
    Error(Error),
    /// This loop must be written out, since something in it needs the value of its index.
    Unroll(LoopId),
    /// This loop is better as two, of which the first has this many passes.
    Cut(LoopId, usize),
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Error(error)
    }
}

type Outcome<T = Value> = Result<T, Stop>;

/// Where in the formula the expander is.
#[derive(Clone, Copy, Default)]
struct Position {
    depth: usize,
    current_loop: Option<LoopId>,
    /// In a branch that a loop's index rules out, where an index need not be in range.
    is_dead: bool,
    /// The outermost loop or call that is being written out.
    repeated: Option<Span>,
    /// The innermost of [`Graph::guards`] around it.
    guard: Option<usize>,
}

pub(crate) struct Expander<'a> {
    pub graph: Graph,
    /// The first use of each operand.
    pub operands: Vec<&'a Token>,
    declarations: &'a Declarations<'a>,
    operand_indices: HashMap<(&'a str, u32), usize>,
    /// The operands that are arrays, so that each is made once.
    arrays: HashMap<usize, Value>,
    /// The coefficients in a member of the tower.
    degree: usize,
    scope: Scope<'a>,
    /// Each `fn`, with the constants and functions that it mentions.
    functions: Vec<(&'a Definition<'a>, Scope<'a>)>,
    position: Position,
    /// The `for`s that could not be kept, by the address of their keyword.
    unrolled: HashSet<*const Token>,
    /// Work that made no step.
    spent: usize,
    budget: usize,
}

/// The value of `expression`, unless it has an operand or is not one number.
pub(crate) fn constant(expression: &Expression) -> Result<Option<BigInt>, Error> {
    let declarations = Declarations::new();
    let mut expander = Expander::new(&declarations, Graph::default(), 0);
    Ok(match expander.whole(expression)? {
        Value::One(id) if !expander.graph[id].is_bool => expander.graph[id].constant.clone(),
        _ => None,
    })
}

impl<'a> Expander<'a> {
    /// An expander that adds to `graph`, for a formula of this many `tokens`.
    pub fn new(declarations: &'a Declarations<'a>, graph: Graph, tokens: usize) -> Self {
        Self {
            graph,
            operands: vec![],
            declarations,
            operand_indices: HashMap::new(),
            arrays: HashMap::new(),
            degree: 1,
            scope: Scope::default(),
            functions: vec![],
            position: Position::default(),
            unrolled: HashSet::new(),
            spent: 0,
            // No token makes more than a few steps by itself.
            budget: MAX_STEPS + 4 * tokens,
        }
    }

    pub fn whole(&mut self, expression: &'a Expression<'a>) -> Result<Value, Error> {
        self.expression(expression).map_err(|stop| match stop {
            Stop::Error(error) => error,
            Stop::Unroll(_) | Stop::Cut(..) => {
                unreachable!("an index is seen only inside its loop")
            }
        })
    }

    /// The index of the operand that `token` names, which is added if this is its first use.
    pub fn operand(&mut self, token: &'a Token) -> usize {
        let declared = self.declarations.get(token.name());
        // Items match by spelling, so a bound name is one operand wherever it comes from.
        let is_bound = declared.is_some_and(|declared| declared.binding.is_some());
        let hygiene = if is_bound { 0 } else { token.hygiene };
        let entry = self.operand_indices.entry((token.name(), hygiene));
        *entry.or_insert_with(|| {
            self.operands.push(token);
            self.operands.len() - 1
        })
    }

    /// Counts `work` against the limit.
    fn spend(&mut self, work: usize, span: Span) -> Result<(), Error> {
        self.spent = self.spent.saturating_add(work);
        let span = self.position.repeated.unwrap_or(span);
        if self.spent.saturating_add(self.graph.steps.len()) > self.budget {
            return Err(limits::too_many_steps(span));
        }
        limits::check_constants(self.graph.constant_bits, span)
    }

    /// All recursion goes through here.
    fn expression(&mut self, expression: &'a Expression<'a>) -> Outcome {
        let position = self.position;
        if position.depth == MAX_DEPTH {
            return Err(too_deep(expression.span).into());
        }
        self.spend(1, expression.span)?;
        self.position.depth += 1;
        let mut value = self.primary(&expression.primary, expression.span)?;
        for suffix in &expression.suffixes {
            value = self.suffix(value, suffix)?;
            self.spend(0, expression.span)?;
        }
        for (token, right) in &expression.operators {
            let (_, op) = infix(&token.text).expect("it was read as an operator");
            let right = self.right_side(&value, token, right)?;
            value = Value::One(self.operator(token, op, &value, &right)?);
        }
        self.position = position;
        Ok(value)
    }

    /// What follows `operator`. After `&&` and `||` it counts only if `left` leaves the outcome open.
    fn right_side(&mut self, left: &Value, operator: &Token, right: &'a Expression<'a>) -> Outcome {
        let position = self.position;
        match (left, &*operator.text) {
            (&Value::One(id), "&&") => self.enter(Guard::Holds(id)),
            (&Value::One(id), "||") => self.enter(Guard::Fails(id)),
            _ => {}
        }
        let value = self.expression(right);
        self.position = position;
        value
    }

    /// The one number that `user` needs `expression` to give.
    fn number(&mut self, expression: &'a Expression<'a>, user: &Token) -> Outcome<NodeId> {
        let id = self.expression(expression)?.single(user)?;
        Ok(self.graph.number(id))
    }

    fn all(&mut self, expressions: &'a [Expression<'a>]) -> Outcome<Vec<Value>> {
        let mut values = vec![];
        for expression in expressions {
            values.push(self.expression(expression)?);
        }
        Ok(values)
    }

    fn primary(&mut self, primary: &'a Primary<'a>, span: Span) -> Outcome {
        match primary {
            Primary::Number(value, span) => {
                Ok(Value::One(self.graph.literal(value.clone(), *span)))
            }
            &Primary::Bool(value, span) => Ok(Value::One(self.graph.leaf(
                Op::Literal(value.into()),
                true,
                span,
            ))),
            Primary::Name(token) => self.name(token),
            Primary::Prefix(token, operand) => self.prefix(token, operand),
            Primary::Call(name, parenthesis, arguments) => self.call(name, *parenthesis, arguments),
            Primary::Group(inner) => self.expression(inner),
            Primary::Tuple(parts) => self.tuple(parts, span),
            Primary::Array(elements) => self.array(elements, span),
            Primary::Repeat(both) => self.repeat(&both[0], &both[1]),
            Primary::Block(block) => self.block(block),
            Primary::If(choice) => self.conditional(choice),
            Primary::For(repetition) => self.repetition(repetition),
        }
    }

    fn name(&mut self, token: &'a Token) -> Outcome {
        let name = token.name();
        let refuse = |message: String| Err(token.error(message).into());
        match (self.scope.find(token), self.scope.closed) {
            (Some(&Binding::Constant(Value::One(id))), _)
                if let Form::Generator(level) = self.graph[id].form =>
            {
                // Each use is a step of its own, so that an error can point to it.
                Ok(Value::One(self.graph.push(
                    Form::Generator(level),
                    &[],
                    false,
                    token.span,
                )))
            }
            (Some(Binding::Function(..)), _) => refuse(format!(
                "`{name}` is a function: call it, as in `{name}(x)`"
            )),
            (
                Some(Binding::Fixed(value) | Binding::Mutable(value) | Binding::Constant(value)),
                _,
            ) => Ok(value.clone()),
            (None, Some(reason)) => refuse(format!("`{name}` is not known here: {reason}")),
            (None, None) => Ok(self.operand_value(token)),
        }
    }

    fn operand_value(&mut self, token: &'a Token) -> Value {
        let index = self.operand(token);
        let graph = &mut self.graph;
        let declared = self.declarations.get(token.name());
        match declared.and_then(|declared| declared.layout.as_ref()) {
            Some(layout) if layout.is_table => {
                Value::One(graph.push(Form::Table(index), &[], false, token.span))
            }
            Some(layout) if !layout.dimensions.is_empty() => {
                let element = |place| graph.leaf(Op::Element(index, place), false, token.span);
                let elements = (0..layout.dimensions.iter().product()).map(element);
                let make = || Value::array(&layout.dimensions, elements.collect());
                self.arrays.entry(index).or_insert_with(make).clone()
            }
            layout => {
                let is_bool = layout.is_some_and(|layout| layout.shape == Some(Shape::Bool));
                Value::One(graph.leaf(Op::Operand(index), is_bool, token.span))
            }
        }
    }

    fn prefix(&mut self, token: &Token, operand: &'a Expression<'a>) -> Outcome {
        let x = self.expression(operand)?.single(token)?;
        let op = if token.is("-") {
            Unary::Negate
        } else {
            Unary::Not
        };
        Ok(Value::One(self.graph.unary(op, x, token.span)))
    }

    fn tuple(&mut self, parts: &'a [Expression<'a>], span: Span) -> Outcome {
        let mut values = vec![];
        let mut size = 0;
        let mut entries = 0;
        for part in parts {
            let value = self.expression(part)?;
            let arrays = value.parts().into_iter().filter_map(Value::as_array);
            entries += arrays.map(|(_, leaves)| leaves.len()).sum::<usize>();
            size += value.size();
            if size > MAX_TUPLE || entries > MAX_ENTRIES {
                let message = format!(
                    "a tuple holds at most {MAX_TUPLE} values, with {MAX_ENTRIES} in its arrays"
                );
                return Err(Error::new(span, message).into());
            }
            values.push(value);
        }
        Ok(Value::Tuple(values))
    }

    fn suffix(&mut self, value: Value, suffix: &'a Suffix<'a>) -> Outcome {
        match (suffix, &value) {
            (Suffix::Index(index), _) if let Some(table) = self.table(&value) => {
                self.entry(table, index)
            }
            (Suffix::Length(token), _) if let Some(table) = self.table(&value) => {
                Ok(Value::One(self.length(table, token.span)))
            }
            (Suffix::Index(index), _) => self.element(&value, index),
            (Suffix::Field(token), _) => Ok(field(value, token)?),
            (Suffix::Length(token), Value::Array(dimensions, _)) => Ok(Value::One(
                self.graph.index(dimensions[0], false, token.span),
            )),
            (Suffix::Length(token), _) => {
                let found = value.describe();
                Err(token
                    .error(format!("`.len()` needs an array, but has {found}"))
                    .into())
            }
            (Suffix::Method(token, action, argument), _) => {
                let mut arguments = vec![value.single(token)?];
                if let Some(argument) = argument {
                    arguments.push(self.expression(argument)?.single(token)?);
                }
                if *action == Action::Binary(Binary::Power) && !self.graph.has_modulus {
                    self.prefer_constant(arguments[1])?;
                }
                Ok(Value::One(
                    self.graph.apply(*action, &arguments, token.span),
                ))
            }
        }
    }

    fn operator(
        &mut self,
        token: &Token,
        op: Binary,
        left: &Value,
        right: &Value,
    ) -> Outcome<NodeId> {
        let text = &*token.text;
        let span = token.span;
        let id = if op == Binary::Equal
            && [left, right]
                .iter()
                .any(|side| matches!(side, Value::Array(..)))
        {
            self.arrays_equal(token, left, right)?
        } else {
            let x = left.single(token)?;
            let y = right.single(token)?;
            if matches!(text, "&&" | "||") && !(self.graph[x].is_bool && self.graph[y].is_bool) {
                let message = format!("`{text}` needs a `bool` on each side: {MAKE_A_BOOL}");
                return Err(token.error(message).into());
            }
            if op == Binary::ShiftLeft {
                self.prefer_constant(y)?;
            }
            match text {
                ">" | "<=" => self.graph.binary(op, y, x, span),
                _ => self.graph.binary(op, x, y, span),
            }
        };
        Ok(match text {
            "!=" | "<=" | ">=" => self.graph.unary(Unary::Not, id, span),
            _ => id,
        })
    }
}

fn field(value: Value, token: &Token) -> Result<Value, Error> {
    // `pair.0.1` ends in the one token `0.1`.
    let mut names = token.text.split('.');
    names.try_fold(value, |value, name| match &value {
        Value::Tuple(parts) => {
            let part = name.parse().ok().and_then(|place: usize| parts.get(place));
            let missing = || {
                token.error(format!(
                    "this tuple of {} has no field `{name}`",
                    parts.len()
                ))
            };
            part.cloned().ok_or_else(missing)
        }
        Value::Array(..) => Err(token.error("an array has no fields: index it, as in `s[0]`")),
        Value::One(_) => Err(token.error(format!(
            "an operand has no fields, and a method needs `()`: {BIND_IT}"
        ))),
    })
}
