//! Builds a spec's nodes. It folds constants, and keeps each distinct operation once.

mod fold;
mod prune;

use std::collections::HashMap;

use num_bigint::BigInt;
use num_integer::Integer;
use num_traits::{Signed, Zero};

use crate::operations::{Action, Setting};
use crate::{
    Binary, Error, Kind, Loop, LoopId, LoopVariable, Node, NodeId, Op, Span, Spec, Tower, Unary,
    limits,
};

/// The nodes of a spec that is being made.
pub struct Nodes {
    pub(crate) nodes: Vec<Node>,
    /// Each loop, with the one around it.
    pub(crate) loops: Vec<(Loop, Option<LoopId>)>,
    pub(crate) tables: Vec<Vec<BigInt>>,
    /// What new nodes are blamed on.
    pub(crate) span: Span,
    /// Its modulus is 0 unless that is a constant.
    pub(crate) setting: Setting,
    distinct: HashMap<(Op, Kind), NodeId>,
    /// The bits in all the literals.
    constant_bits: u64,
    most_nodes: usize,
}

impl std::ops::Index<NodeId> for Nodes {
    type Output = Node;

    fn index(&self, id: NodeId) -> &Node {
        &self.nodes[id.0]
    }
}

impl Nodes {
    pub(crate) fn new(spec: &Spec, tables: Vec<Vec<BigInt>>, most_nodes: usize) -> Self {
        Self {
            nodes: vec![],
            loops: vec![],
            tables,
            span: Span::default(),
            setting: Setting {
                tower: Tower::of(spec),
                ..Setting::default()
            },
            distinct: HashMap::new(),
            constant_bits: 0,
            most_nodes,
        }
    }

    /// Refuses to go on if there are too many nodes, or their constants are too large.
    pub(crate) fn check_size(&self) -> Result<(), Error> {
        if self.nodes.len() > self.most_nodes {
            return Err(limits::too_many_steps(self.span));
        }
        limits::check_constants(self.constant_bits, self.span)
    }

    /// The modulus, if it is a constant.
    pub fn modulus(&self) -> Option<&BigInt> {
        Some(self.setting.modulus()).filter(|modulus| !modulus.is_zero())
    }

    /// The value of a constant scalar, reduced if it is a residue and the modulus is known.
    pub fn constant(&self, id: NodeId) -> Option<BigInt> {
        match (&self[id].op, self[id].kind, self.modulus()) {
            (Op::Literal(value), Kind::Residue, Some(modulus)) => Some(value % modulus),
            (Op::Literal(value), ..) => Some(value.clone()),
            (&Op::Unary(Unary::Negate, x), ..) => match &self[x].op {
                Op::Literal(value) => Some(-value),
                _ => None,
            },
            _ => None,
        }
    }

    /// A constant scalar. That of a residue is never a negative literal.
    pub fn literal(&mut self, value: impl Into<BigInt>, kind: Kind) -> NodeId {
        let value = value.into();
        if kind != Kind::Residue || !value.is_negative() {
            return self.add(Op::Literal(value), kind);
        }
        match self.modulus() {
            Some(modulus) => self.add(Op::Literal(value.mod_floor(modulus)), kind),
            None => {
                let magnitude = self.add(Op::Literal(-value), kind);
                self.add(Op::Unary(Unary::Negate, magnitude), kind)
            }
        }
    }

    /// An operation that gives what it takes.
    pub fn unary(&mut self, op: Unary, x: NodeId) -> NodeId {
        self.push(Op::Unary(op, x), self[x].kind)
    }

    /// A comparison, or an operation that gives what `x` is.
    pub fn binary(&mut self, op: Binary, x: NodeId, y: NodeId) -> NodeId {
        let compares = Action::Binary(op).gives_bool();
        let kind = if compares { Kind::Bool } else { self[x].kind };
        self.push(Op::Binary(op, x, y), kind)
    }

    /// `x` if `condition` holds, and else `y`.
    pub fn select(&mut self, condition: NodeId, x: NodeId, y: NodeId) -> NodeId {
        self.push(Op::Select(condition, x, y), self[x].kind)
    }

    /// A node with the value of `op`, which is an earlier one or a constant if that will do.
    pub fn push(&mut self, op: Op, kind: Kind) -> NodeId {
        self.fold(&op, kind).unwrap_or_else(|| self.add(op, kind))
    }

    fn add(&mut self, op: Op, kind: Kind) -> NodeId {
        let key = match op {
            Op::Binary(op, x, y) if Action::Binary(op).is_commutative() => {
                Op::Binary(op, x.min(y), x.max(y))
            }
            _ => op.clone(),
        };
        let scope = match op {
            Op::InLoop(id, _) | Op::LoopIndex(id) => Some(id),
            Op::AfterLoop(id, _) => self.loops[id.0].1,
            _ => self.scope(&op.arguments()),
        };
        *self.distinct.entry((key, kind)).or_insert_with(|| {
            if let Op::Literal(value) = &op {
                self.constant_bits += value.bits();
            }
            let span = self.span;
            self.nodes.push(Node {
                op,
                kind,
                span,
                scope,
            });
            NodeId(self.nodes.len() - 1)
        })
    }

    /// The innermost loop in which one of `ids` can change.
    fn scope(&self, ids: &[NodeId]) -> Option<LoopId> {
        ids.iter().filter_map(|&id| self[id].scope).max()
    }

    /// Starts a loop inside `outer`, and gives its variables as they are at the start of a pass.
    pub(crate) fn open_loop(
        &mut self,
        count: NodeId,
        initial: &[NodeId],
        outer: Option<LoopId>,
    ) -> (LoopId, Vec<NodeId>) {
        let id = LoopId(self.loops.len());
        let variables = initial.iter().map(|&initial| LoopVariable {
            initial,
            next: initial,
        });
        let variables = variables.collect();
        self.loops.push((Loop { count, variables }, outer));
        let current =
            |(slot, &initial): (usize, &NodeId)| self.add(Op::InLoop(id, slot), self[initial].kind);
        (id, initial.iter().enumerate().map(current).collect())
    }

    /// Ends a loop, and gives its variables as they are after the last pass.
    pub(crate) fn close_loop(&mut self, id: LoopId, next: &[NodeId]) -> Vec<NodeId> {
        let last = |(slot, &next): (usize, &NodeId)| {
            self.loops[id.0].0.variables[slot].next = next;
            self.add(Op::AfterLoop(id, slot), self[next].kind)
        };
        next.iter().enumerate().map(last).collect()
    }
}
