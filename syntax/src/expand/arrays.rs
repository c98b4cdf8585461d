//! Arrays and their indices.

use num_bigint::BigInt;
use num_traits::ToPrimitive;

use super::graph::Form;
use super::value::Value;
use super::{Expander, Outcome};
use crate::read::expression::BIND_IT;
use crate::read::tree::{Expression, Index};
use crate::{Binary, Error, MAX_DEPTH, MAX_ENTRIES, NodeId, Span, Token};

const INDEX: &str = "an index is a constant or is made of loop indices: choose at run time with `if`, or declare a table, as in `t: [_]`";

impl<'a> Expander<'a> {
    pub(super) fn array(&mut self, elements: &'a [Expression<'a>], span: Span) -> Outcome {
        let values = self.all(elements)?;
        let Some(first) = values.first() else {
            return Err(Error::new(span, "an array needs at least one value").into());
        };
        let dimensions = outer_dimensions(first, values.len(), span)?;
        let mut leaves = vec![];
        for (value, element) in values.iter().zip(elements) {
            let Some((_, row)) = value.as_array().filter(|array| *array.0 == dimensions[1..])
            else {
                let found = value.describe();
                let wanted = first.describe();
                let message =
                    format!("this is {found}, but the first element is {wanted}: make them alike");
                return Err(Error::new(element.span, message).into());
            };
            leaves.extend(row);
        }
        if leaves.iter().any(|&id| !self.graph[id].is_bool) {
            leaves = leaves.into_iter().map(|id| self.graph.number(id)).collect();
        }
        self.spend(leaves.len() / 16, span)?;
        Ok(Value::array(&dimensions, leaves))
    }

    /// `[element; count]`
    pub(super) fn repeat(
        &mut self,
        element: &'a Expression<'a>,
        count: &'a Expression<'a>,
    ) -> Outcome {
        const LENGTH: &str = "an array's length is a constant from 1 up";
        let value = self.expression(element)?;
        let id = self.scalar(count, LENGTH)?;
        let length = self.value_of(id, count.span, LENGTH)?;
        if length < BigInt::from(1) {
            return Err(Error::new(count.span, LENGTH).into());
        }
        let length = length.to_usize().unwrap_or(usize::MAX);
        let dimensions = outer_dimensions(&value, length, element.span.to(count.span))?;
        let leaves = value.leaves().repeat(length);
        self.spend(leaves.len() / 16, count.span)?;
        Ok(Value::array(&dimensions, leaves))
    }

    pub(super) fn arrays_equal(
        &mut self,
        token: &Token,
        left: &Value,
        right: &Value,
    ) -> Outcome<NodeId> {
        let graph = &mut self.graph;
        let span = token.span;
        let Some(each) = left.zip(right, &mut |x, y| {
            Some(graph.binary(Binary::Equal, x, y, span))
        }) else {
            let left = left.describe();
            let right = right.describe();
            return Err(token
                .error(format!(
                    "this compares {left} with {right}: make them alike"
                ))
                .into());
        };
        let all = each
            .leaves()
            .into_iter()
            .reduce(|x, y| graph.binary(Binary::And, x, y, span));
        Ok(all.expect("an array has a value"))
    }

    /// `value[index]`
    pub(super) fn element(&mut self, value: &Value, index: &'a Index<'a>) -> Outcome {
        let span = index.index.span;
        let (dimensions, leaves) = match *value {
            Value::Array(ref dimensions, ref leaves) => (dimensions, leaves),
            Value::One(x) if self.degree > 1 => {
                let id = self.scalar(&index.index, INDEX)?;
                let place = self.checked(id, self.degree, span)?;
                let x = self.graph.number(x);
                return Ok(Value::One(self.graph.push(
                    Form::Coefficient(place),
                    &[x],
                    false,
                    index.bracket,
                )));
            }
            _ => return Err(not_an_array(value, index).into()),
        };
        let id = self.scalar(&index.index, INDEX)?;
        let width = leaves.len() / dimensions[0];
        self.spend(width / 16, span)?;
        let row = match self.look_up(leaves, width, id, span)? {
            Some(row) => row,
            None => leaves[width * self.checked(id, dimensions[0], span)?..][..width].to_vec(),
        };
        Ok(Value::array(&dimensions[1..], row))
    }

    /// The part of a `let mut` that `indices` pick, and where that starts among its scalars.
    pub(super) fn place(
        &mut self,
        variable: usize,
        indices: &'a [Index<'a>],
    ) -> Outcome<(Value, usize)> {
        let ids = indices.iter().map(|index| self.scalar(&index.index, INDEX));
        let ids = ids.collect::<Outcome<Vec<_>>>()?;
        let mut part = self.scope.value_mut(variable).clone();
        let mut start = 0;
        for (index, id) in indices.iter().zip(ids) {
            let Value::Array(dimensions, leaves) = &part else {
                return Err(not_an_array(&part, index).into());
            };
            let width = leaves.len() / dimensions[0];
            let offset = width * self.checked(id, dimensions[0], index.index.span)?;
            self.spend(width / 16, index.bracket)?;
            part = Value::array(&dimensions[1..], leaves[offset..][..width].to_vec());
            start += offset;
        }
        Ok((part, start))
    }

    pub(super) fn scalar(&mut self, expression: &'a Expression<'a>, rule: &str) -> Outcome<NodeId> {
        match self.expression(expression)? {
            Value::One(id) => Ok(self.graph.number(id)),
            _ => Err(Error::new(expression.span, rule).into()),
        }
    }

    /// The value of the index `id`, which must be below `length`.
    fn checked(&mut self, id: NodeId, length: usize, span: Span) -> Outcome<usize> {
        if self.position.is_dead && self.recipe(&[id]).is_some() {
            return Ok(0);
        }
        let value = self.value_of(id, span, INDEX)?;
        match value.to_usize().filter(|&place| place < length) {
            Some(place) => Ok(place),
            None => {
                let shown = value
                    .to_i64()
                    .map_or("this index".into(), |value| format!("index {value}"));
                Err(Error::new(
                    span,
                    format!(
                        "{shown} is out of range: there are {length} values, from 0 to {}",
                        length - 1
                    ),
                )
                .into())
            }
        }
    }
}

/// The dimensions of an array of `length` values like `element`.
fn outer_dimensions(element: &Value, length: usize, span: Span) -> Result<Vec<usize>, Error> {
    let message = match element.as_array() {
        None => "an array holds numbers or arrays: write `[x, y]` in place of a tuple".into(),
        Some((_, leaves)) if leaves.len().saturating_mul(length) > MAX_ENTRIES => {
            format!("an array or a table holds at most {MAX_ENTRIES} values")
        }
        Some((inner, _)) if inner.len() == MAX_DEPTH => {
            format!("arrays nest at most {MAX_DEPTH} deep")
        }
        Some((inner, _)) => return Ok([&[length], inner].concat()),
    };
    Err(Error::new(span, message))
}

fn not_an_array(value: &Value, index: &Index) -> Error {
    let message = match value {
        Value::Tuple(_) => "a tuple is no array: take a part with `.0`".into(),
        _ => {
            format!("this is no array: declare one with an item such as `s: [_; 4]`, or {BIND_IT}")
        }
    };
    Error::new(index.bracket, message)
}
