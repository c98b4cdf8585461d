//! The formula before anything says which of its numbers are integers and which are residues.

use num_bigint::BigInt;
use num_traits::Zero;

use crate::{Binary, Loop, LoopId, NodeId, Op, Span, Unary, integer};

/// An operation as written. Its [`NodeId`]s index [`Graph::steps`].
pub(crate) struct Step {
    pub op: Op,
    pub is_bool: bool,
    pub span: Span,
    /// Its value as an integer, if no operand affects that.
    pub constant: Option<BigInt>,
}

#[derive(Default)]
pub(crate) struct Graph {
    pub steps: Vec<Step>,
    /// Each loop, with the one around it.
    pub loops: Vec<(Loop, Option<LoopId>)>,
}

impl std::ops::Index<NodeId> for Graph {
    type Output = Step;

    fn index(&self, id: NodeId) -> &Step {
        &self.steps[id.0]
    }
}

impl Graph {
    pub fn push(&mut self, op: Op, is_bool: bool, span: Span) -> NodeId {
        let constant = self.fold(&op, is_bool);
        self.steps.push(Step {
            op,
            is_bool,
            span,
            constant,
        });
        NodeId(self.steps.len() - 1)
    }

    fn fold(&self, op: &Op, is_bool: bool) -> Option<BigInt> {
        let of = |id: NodeId| self[id].constant.as_ref();
        match *op {
            Op::Literal(ref value) => Some(value.clone()),
            Op::Unary(Unary::Not, x) if is_bool => Some(of(x)?.is_zero().into()),
            Op::Unary(op, x) => integer::fold_unary(op, of(x)?),
            Op::Binary(op, x, y) => integer::fold_binary(op, of(x)?, of(y)?),
            Op::Select(condition, x, y) => {
                let (x, y) = (of(x)?, of(y)?);
                Some(if of(condition)?.is_zero() { y } else { x }.clone())
            }
            _ => None,
        }
    }

    /// `x`, with a `bool` counted as 0 or 1.
    pub fn number(&mut self, x: NodeId) -> NodeId {
        if self[x].is_bool {
            self.push(Op::Unary(Unary::FromBool, x), false, self[x].span)
        } else {
            x
        }
    }

    pub fn unary(&mut self, op: Unary, x: NodeId, span: Span) -> NodeId {
        let is_logic = op == Unary::Not && self[x].is_bool;
        let x = if is_logic { x } else { self.number(x) };
        self.push(Op::Unary(op, x), is_logic || op == Unary::IsSquare, span)
    }

    pub fn binary(&mut self, op: Binary, x: NodeId, y: NodeId, span: Span) -> NodeId {
        let are_bools = self[x].is_bool && self[y].is_bool;
        match op {
            Binary::And | Binary::Or | Binary::Xor if are_bools => {
                self.push(Op::Binary(op, x, y), true, span)
            }
            Binary::Equal if are_bools => {
                let differ = self.binary(Binary::Xor, x, y, span);
                self.unary(Unary::Not, differ, span)
            }
            Binary::Less if are_bools => {
                let not_x = self.unary(Unary::Not, x, span);
                self.binary(Binary::And, not_x, y, span)
            }
            _ => {
                let op_on_numbers = Op::Binary(op, self.number(x), self.number(y));
                self.push(
                    op_on_numbers,
                    matches!(op, Binary::Equal | Binary::Less),
                    span,
                )
            }
        }
    }

    pub fn select(&mut self, condition: NodeId, x: NodeId, y: NodeId, span: Span) -> NodeId {
        let is_bool = self[x].is_bool && self[y].is_bool;
        let (x, y) = if is_bool {
            (x, y)
        } else {
            (self.number(x), self.number(y))
        };
        self.push(Op::Select(condition, x, y), is_bool, span)
    }
}

/// What an expression gives. A statement gives the empty tuple.
#[derive(Clone, PartialEq)]
pub(crate) enum Value {
    One(NodeId),
    Tuple(Vec<Value>),
}

impl Value {
    pub const NOTHING: Self = Self::Tuple(vec![]);

    /// How many values and tuples it is made of.
    pub fn size(&self) -> usize {
        match self {
            Self::One(_) => 1,
            Self::Tuple(parts) => 1 + parts.iter().map(Self::size).sum::<usize>(),
        }
    }

    pub fn leaves(&self) -> Vec<NodeId> {
        match self {
            Self::One(id) => vec![*id],
            Self::Tuple(parts) => parts.iter().flat_map(Self::leaves).collect(),
        }
    }

    pub fn map(&self, change: &mut impl FnMut(NodeId) -> NodeId) -> Self {
        match self {
            Self::One(id) => Self::One(change(*id)),
            Self::Tuple(parts) => Self::Tuple(parts.iter().map(|part| part.map(change)).collect()),
        }
    }

    /// Combines two values leaf by leaf, unless they differ in shape or `combine` refuses.
    pub fn zip(
        &self,
        other: &Self,
        combine: &mut impl FnMut(NodeId, NodeId) -> Option<NodeId>,
    ) -> Option<Self> {
        match (self, other) {
            (Self::One(x), Self::One(y)) => combine(*x, *y).map(Self::One),
            (Self::Tuple(xs), Self::Tuple(ys)) if xs.len() == ys.len() => {
                let parts = xs.iter().zip(ys).map(|(x, y)| x.zip(y, combine));
                parts.collect::<Option<_>>().map(Self::Tuple)
            }
            _ => None,
        }
    }
}
