//! The generators of a tower, and the polynomials that define them.

use num_traits::ToPrimitive;

use super::Expander;
use super::graph::Form;
use super::scope::Binding;
use super::value::Value;
use crate::operations::Action;
use crate::read::items::Adjoin;
use crate::{Binary, Error, NodeId, Unary};

impl<'a> Expander<'a> {
    /// Declares the generators, and gives the step of each `adjoin`.
    pub fn adjoin(&mut self, tower: &'a [Adjoin<'a>]) -> Result<Vec<NodeId>, Error> {
        self.scope.closed = Some("`adjoin` takes a constant, made of literals and generators");
        let mut steps = vec![];
        for (level, adjoin) in tower.iter().enumerate() {
            let name = adjoin.name;
            let generator = self
                .graph
                .push(Form::Generator(level), &[], false, name.span);
            self.scope
                .declare(name, Binding::Constant(Value::One(generator)));
            let value = self.whole(&adjoin.value)?.single(name)?;
            let value = self.graph.number(value);
            let span = adjoin.value.span;
            let step = self.graph.push(Form::Adjoin, &[value], false, span);
            if self.degree_of(value, level) >= adjoin.degree {
                let name = name.name();
                let degree = adjoin.degree;
                let message = format!(
                    "this must be a polynomial in `{name}` of degree below {degree}: write it with `+ - *` and lower powers"
                );
                return Err(Error::new(span, message));
            }
            self.degree *= adjoin.degree;
            steps.push(step);
        }
        self.scope.closed = None;
        Ok(steps)
    }

    /// A bound on the degree of `value` in the generator of `level`. It is huge for no polynomial.
    fn degree_of(&self, value: NodeId, level: usize) -> usize {
        use {Binary::*, Unary::*};
        let mut degrees: Vec<usize> = vec![];
        for step in &self.graph.steps[..=value.0] {
            let of = |place: usize| degrees[step.arguments[place].0];
            let highest = (0..step.arguments.len()).map(of).max().unwrap_or(0);
            degrees.push(match step.form {
                Form::Generator(own) => usize::from(own == level),
                _ if highest == 0 => 0,
                Form::Apply(
                    Action::Binary(Add | Subtract) | Action::Unary(Negate | Half | Wrap),
                ) => highest,
                Form::Apply(Action::Binary(Multiply)) => of(0).saturating_add(of(1)),
                Form::Apply(Action::Binary(Power)) => {
                    let exponent = self.graph[step.arguments[1]].constant.as_ref();
                    let exponent = exponent.and_then(ToPrimitive::to_usize);
                    exponent.map_or(usize::MAX, |exponent| exponent.saturating_mul(highest))
                }
                _ => usize::MAX,
            });
        }
        degrees[value.0]
    }
}
