//! The operations on integers that are written in terms of others.

use std::collections::HashMap;

use num_traits::{Signed, ToPrimitive};

use crate::{Binary, Kind, NodeId, Nodes, Op, Spec, Unary, square_and_multiply};

#[derive(Default)]
pub(super) struct Signs {
    /// Whether each node so far may be negative. Where it says no, interval arithmetic agrees.
    negative: Vec<bool>,
    /// For each magnitude, a cheaper node of the same value whose range includes negatives.
    unclamped: HashMap<NodeId, NodeId>,
}

impl Signs {
    fn may_be_negative(&mut self, nodes: &Nodes, spec: &Spec, id: NodeId) -> bool {
        use {Binary::*, Unary::*};
        for node in &nodes.nodes[self.negative.len()..] {
            let of = |id: NodeId| self.negative[id.0];
            self.negative.push(match node.op {
                _ if node.kind != Kind::Integer => false,
                Op::Operand(index) | Op::Element(index, _) | Op::Entry { table: index, .. } => {
                    spec.operands[index].signed
                }
                Op::Literal(ref value) => value.is_negative(),
                Op::Lookup(table, _) => nodes.tables[table].iter().any(Signed::is_negative),
                Op::Unary(Wrap, _)
                | Op::Binary(WrappingPower, ..)
                | Op::InLoop(..)
                | Op::AfterLoop(..) => spec.signed,
                Op::Unary(Negate | Not, _) | Op::Binary(Subtract, ..) => true,
                Op::Unary(..)
                | Op::LoopIndex(_)
                | Op::Length(_)
                | Op::Member(_)
                | Op::Coefficient(..) => false,
                Op::Binary(And | Max, x, y) => of(x) && of(y),
                Op::Binary(_, x, y) | Op::Select(_, x, y) => of(x) || of(y),
            });
        }
        self.negative[id.0]
    }

    /// Whether `x` is negative, and its magnitude.
    pub fn split(&mut self, nodes: &mut Nodes, spec: &Spec, x: NodeId) -> (NodeId, NodeId) {
        if !self.may_be_negative(nodes, spec, x) {
            return (nodes.literal(0, Kind::Bool), x);
        }
        let zero = nodes.literal(0, Kind::Integer);
        let is_negative = nodes.binary(Binary::Less, x, zero);
        let magnitude = negate_if(nodes, is_negative, x);
        // This changes no value, but lets interval arithmetic see that none is negative.
        let clamped = nodes.binary(Binary::Max, magnitude, zero);
        self.unclamped.insert(clamped, magnitude);
        (is_negative, clamped)
    }

    /// `x`, for a user that needs its value but not its range.
    pub fn unclamped(&self, x: NodeId) -> NodeId {
        *self.unclamped.get(&x).unwrap_or(&x)
    }

    /// `x / y` or `x % y`, rounded toward zero.
    pub fn truncate(
        &mut self,
        nodes: &mut Nodes,
        spec: &Spec,
        op: Binary,
        [x, y]: [NodeId; 2],
    ) -> NodeId {
        let [(x_sign, x), (y_sign, y)] = [x, y].map(|id| self.split(nodes, spec, id));
        let sign = match op {
            Binary::Divide => nodes.binary(Binary::Xor, x_sign, y_sign),
            _ => x_sign,
        };
        let magnitude = nodes.binary(op, x, y);
        negate_if(nodes, sign, magnitude)
    }
}

fn negate_if(nodes: &mut Nodes, condition: NodeId, x: NodeId) -> NodeId {
    let negative = nodes.unary(Unary::Negate, x);
    nodes.select(condition, negative, x)
}

/// Whether bit `place` of `x` is set.
pub(super) fn bit(nodes: &mut Nodes, x: NodeId, place: NodeId) -> NodeId {
    let one = nodes.literal(1, Kind::Integer);
    let shifted = nodes.binary(Binary::ShiftRight, x, place);
    let lowest = nodes.binary(Binary::And, shifted, one);
    nodes.binary(Binary::Equal, lowest, one)
}

/// The exact power if the exponent is a constant of one word, and else the wrapping one.
pub(super) fn power(nodes: &mut Nodes, x: NodeId, exponent: NodeId) -> NodeId {
    let Some(small) = nodes.constant(exponent).and_then(|value| value.to_u32()) else {
        return nodes.binary(Binary::WrappingPower, x, exponent);
    };
    let multiply = |x: &NodeId, y: &NodeId| nodes.binary(Binary::Multiply, *x, *y);
    let power = square_and_multiply(&x, &small.into(), multiply);
    power.unwrap_or_else(|| nodes.literal(1, Kind::Integer))
}
