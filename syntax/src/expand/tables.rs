//! Tables that are operands, as in `t: [_]`, and the conditions under which they are read.
//!
//! Both sides of an `if` are computed, but only a read on the side that is taken may be a fault.
//! So each read keeps the guards around it, and reads entry 0 unless all of them hold.

use super::graph::{Form, Source};
use super::value::Value;
use super::{Expander, Outcome};
use crate::read::tree::Index;
use crate::{NodeId, Op, Shape, Span};

/// Something that must hold for a part of the formula to count.
#[derive(Clone, Copy)]
pub(crate) enum Guard {
    Holds(NodeId),
    Fails(NodeId),
    /// This count of a loop is not 0.
    Repeats(NodeId),
}

impl<'a> Expander<'a> {
    /// Puts what follows under `guard`, until the position is set back.
    pub(super) fn enter(&mut self, guard: Guard) {
        self.graph.guards.push((guard, self.position.guard));
        self.position.guard = Some(self.graph.guards.len() - 1);
    }

    /// The operand that `value` is, if it is a table.
    pub(super) fn table(&self, value: &Value) -> Option<usize> {
        match *value {
            Value::One(id) if let Form::Table(operand) = self.graph[id].form => Some(operand),
            _ => None,
        }
    }

    /// `table[index]`
    pub(super) fn entry(&mut self, table: usize, index: &'a Index<'a>) -> Outcome {
        let position = self.scalar(&index.index, "an index is one number")?;
        let declaration = &self.declarations[self.operands[table].name()];
        let layout = declaration.layout.as_ref().expect("a table is declared");
        let is_bool = layout.shape == Some(Shape::Bool);
        let guard = self.position.guard;
        let scalar = |place| {
            let form = Form::Entry {
                table,
                place,
                guard,
            };
            self.graph.push(form, &[position], is_bool, index.bracket)
        };
        let scalars = (0..layout.dimensions.iter().product())
            .map(scalar)
            .collect();
        Ok(Value::array(&layout.dimensions, scalars))
    }

    /// `table.len()`, which like an index is an integer even under a modulus.
    pub(super) fn length(&mut self, table: usize, span: Span) -> NodeId {
        let id = self.graph.leaf(Op::Length(table), false, span);
        self.graph.steps[id.0].source = Source::Indices;
        id
    }
}
