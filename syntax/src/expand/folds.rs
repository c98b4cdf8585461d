//! `sum`, `product`, `reduce` and their running forms.
//!
//! A call adds a [`Fold`] to the graph, with its operation written out twice: between two states,
//! and between a state and a row. Its own value is only a mark, which must reach a result untouched.

use super::graph::Form;
use super::scope::Binding;
use super::value::Value;
use super::{Expander, Outcome};
use crate::read::tree::{Expression, Primary};
use crate::{Binary, Error, NodeId, Span, Token};

/// A call that works across rows.
pub(crate) struct Fold {
    pub span: Span,
    pub operator: Operator,
    /// It gives a row for each row.
    pub is_running: bool,
    pub totals: Vec<Total>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Operator {
    Sum,
    Product,
    /// A `fn` of the user's.
    Function,
}

/// The steps of one value in the state of a fold.
#[derive(Clone, Copy)]
pub(crate) struct Total {
    /// Its value for no rows, and for one.
    pub identity: NodeId,
    pub row: NodeId,
    /// The [`Form::State`]s of an earlier and of a later run of rows.
    pub earlier: NodeId,
    pub later: NodeId,
    /// The operation on `earlier` and `row`, and on `earlier` and `later`.
    pub absorbed: NodeId,
    pub combined: NodeId,
    /// The [`Form::Across`] that the call gives.
    pub result: NodeId,
}

/// What the built-in function `name` folds by, and whether it is running.
pub(super) fn built_in(name: &str) -> Option<(Operator, bool)> {
    Some(match name {
        "sum" => (Operator::Sum, false),
        "product" => (Operator::Product, false),
        "reduce" => (Operator::Function, false),
        "running_sum" => (Operator::Sum, true),
        "running_product" => (Operator::Product, true),
        "scan" => (Operator::Function, true),
        _ => return None,
    })
}

/// How two states become one.
#[derive(Clone, Copy)]
enum Operation<'a> {
    EachValue(Binary),
    /// The name of a `fn`, and its place among all that have been defined.
    Call(&'a Token, usize),
}

impl<'a> Expander<'a> {
    pub(super) fn fold(
        &mut self,
        name: &Token,
        operator: Operator,
        is_running: bool,
        arguments: &'a [Expression<'a>],
    ) -> Outcome {
        let span = name.span;
        let (operation, identity, row) = match (operator, arguments) {
            (Operator::Sum, [each]) => self.arithmetic(Binary::Add, 0, each, span)?,
            (Operator::Product, [each]) => self.arithmetic(Binary::Multiply, 1, each, span)?,
            (Operator::Function, [each, function, identity]) => {
                self.by_function(each, function, identity)?
            }
            (Operator::Function, _) => {
                let form = format!("`{}(VALUE, FUNCTION, IDENTITY)`", name.text);
                return Err(name
                    .error(format!("this takes three arguments: write {form}"))
                    .into());
            }
            _ => {
                let form = format!("`{0}(x)`, or `{0}([x, y])` for several", name.text);
                return Err(name
                    .error(format!("this takes one argument: write {form}"))
                    .into());
            }
        };
        if row.leaves().is_empty() {
            return Err(Error::new(arguments[0].span, "this gives no value to work on").into());
        }

        let earlier = self.marks(&identity, Form::State, span);
        let later = self.marks(&identity, Form::State, span);
        let absorbed = self.combine(operation, &earlier, &row, span)?;
        let combined = self.combine(operation, &earlier, &later, span)?;
        let result = self.marks(&identity, Form::Across(self.graph.folds.len()), span);

        let [identity, row, earlier, later, absorbed, combined, results] = [
            &identity, &row, &earlier, &later, &absorbed, &combined, &result,
        ]
        .map(Value::leaves);
        let total = |place: usize| Total {
            identity: identity[place],
            row: row[place],
            earlier: earlier[place],
            later: later[place],
            absorbed: absorbed[place],
            combined: combined[place],
            result: results[place],
        };
        self.graph.folds.push(Fold {
            span,
            operator,
            is_running,
            totals: (0..results.len()).map(total).collect(),
        });
        self.spend(0, span)?;
        Ok(result)
    }

    /// The operation, the identity and a row's value of a sum or a product.
    fn arithmetic(
        &mut self,
        op: Binary,
        identity: u32,
        each: &'a Expression<'a>,
        span: Span,
    ) -> Outcome<(Operation<'a>, Value, Value)> {
        let row = self.expression(each)?.map(&mut |id| self.graph.number(id));
        let identity = row.map(&mut |_| self.graph.literal(identity, span));
        Ok((Operation::EachValue(op), identity, row))
    }

    /// The same of `reduce` or `scan`.
    fn by_function(
        &mut self,
        each: &'a Expression<'a>,
        function: &'a Expression<'a>,
        identity: &'a Expression<'a>,
    ) -> Outcome<(Operation<'a>, Value, Value)> {
        let operation = match function.primary {
            Primary::Name(name)
                if function.is_bare()
                    && let Some(&Binding::Function(place)) = self.scope.find(name) =>
            {
                Operation::Call(name, place)
            }
            _ => {
                let advice = "as in `{ fn larger(x, y) = x.max(y); reduce(a, larger, 0) }`";
                let message = format!("this must name an earlier `fn`, {advice}");
                return Err(Error::new(function.span, message).into());
            }
        };
        let row = self.expression(each)?;
        let first = self.expression(identity)?;
        Ok((
            operation,
            self.state_like(&first, &first, identity.span)?,
            self.state_like(&first, &row, each.span)?,
        ))
    }

    /// A new step of this `form` for each scalar of `model`.
    fn marks(&mut self, model: &Value, form: Form, span: Span) -> Value {
        model.map(&mut |id| {
            self.graph
                .push(form.clone(), &[], self.graph[id].is_bool, span)
        })
    }

    fn combine(&mut self, operation: Operation<'a>, x: &Value, y: &Value, span: Span) -> Outcome {
        match operation {
            Operation::EachValue(op) => {
                let each = x.zip(y, &mut |x, y| Some(self.graph.binary(op, x, y, span)));
                Ok(each.expect("both have the shape of a row's value"))
            }
            Operation::Call(name, place) => {
                let arguments = vec![(x.clone(), name.span), (y.clone(), name.span)];
                let value = self.call_function(name, place, arguments)?;
                Ok(self.state_like(x, &value, name.span)?)
            }
        }
    }

    /// `value` as a state of the shape of `model` holds it, which is as a `let mut` would.
    fn state_like(&mut self, model: &Value, value: &Value, span: Span) -> Result<Value, Error> {
        self.stored_like(model, value, span).ok_or_else(|| {
            let wanted = model.describe();
            let found = value.describe();
            let message = if wanted == found {
                "this must give a `bool` wherever the identity has one, and have its shape".into()
            } else {
                format!("this gives {found}, but the identity is {wanted}: make them alike")
            };
            Error::new(span, message)
        })
    }
}
