//! Builds a spec's nodes: folds constants, keeps each distinct operation once, and at the end drops
//! whatever no result needs.

use std::collections::HashMap;

use num_bigint::BigInt;
use num_integer::Integer;
use num_traits::{Signed, Zero};

use crate::operations::{Action, Setting, fits};
use crate::{
    Binary, Error, Kind, Loop, LoopId, LoopVariable, Modulus, Node, NodeId, Op, Span, Spec, Unary,
    limits,
};

/// The most bits in the modulus and the exponent of a power that is worked out here.
const WIDEST_FOLDED_POWER: u64 = 1024;

#[derive(Default)]
pub(crate) struct Nodes {
    pub nodes: Vec<Node>,
    /// Each loop, with the one around it.
    pub loops: Vec<(Loop, Option<LoopId>)>,
    pub tables: Vec<Vec<BigInt>>,
    /// What new nodes are blamed on.
    pub span: Span,
    /// The bits in all the literals.
    constant_bits: u64,
    distinct: HashMap<(Op, Kind), NodeId>,
    /// Its modulus is 0 unless that is a constant.
    setting: Setting,
}

impl std::ops::Index<NodeId> for Nodes {
    type Output = Node;

    fn index(&self, id: NodeId) -> &Node {
        &self.nodes[id.0]
    }
}

impl Nodes {
    pub fn new(spec: &Spec, tables: Vec<Vec<BigInt>>) -> Self {
        let mut nodes = Self {
            tables,
            ..Self::default()
        };
        if let Some(Modulus::Constant(modulus)) = &spec.modulus {
            nodes.setting.modulus = modulus.clone().into();
        }
        nodes
    }

    /// Refuses to go on if there are more than `most` nodes, or their constants are too large.
    pub fn check_size(&self, most: usize) -> Result<(), Error> {
        if self.nodes.len() > most {
            return Err(limits::too_many_steps(self.span));
        }
        limits::check_constants(self.constant_bits, self.span)
    }

    /// The modulus, if it is a constant.
    pub fn modulus(&self) -> Option<&BigInt> {
        Some(&self.setting.modulus).filter(|modulus| !modulus.is_zero())
    }

    /// The value of a constant, reduced if it is a residue and the modulus is known.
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

    /// A constant. That of a residue is never a negative literal.
    pub fn literal(&mut self, value: impl Into<BigInt>, kind: Kind) -> NodeId {
        let value = value.into();
        match self.modulus() {
            _ if kind != Kind::Residue || !value.is_negative() => {
                self.add(Op::Literal(value), kind)
            }
            Some(modulus) => self.add(Op::Literal(value.mod_floor(modulus)), kind),
            None => {
                let magnitude = self.add(Op::Literal(-value), kind);
                self.add(Op::Unary(Unary::Negate, magnitude), kind)
            }
        }
    }

    pub fn unary(&mut self, op: Unary, x: NodeId) -> NodeId {
        self.push(Op::Unary(op, x), self[x].kind)
    }

    pub fn binary(&mut self, op: Binary, x: NodeId, y: NodeId) -> NodeId {
        let compares = matches!(op, Binary::Equal | Binary::Less);
        let kind = if compares { Kind::Bool } else { self[x].kind };
        self.push(Op::Binary(op, x, y), kind)
    }

    pub fn select(&mut self, condition: NodeId, x: NodeId, y: NodeId) -> NodeId {
        self.push(Op::Select(condition, x, y), self[x].kind)
    }

    pub fn push(&mut self, op: Op, kind: Kind) -> NodeId {
        let folded = match op {
            Op::Literal(value) => return self.literal(value, kind),
            Op::Select(condition, x, y) => match self.constant(condition) {
                Some(holds) => return if holds.is_zero() { y } else { x },
                None if x == y => return x,
                None => None,
            },
            Op::Unary(op, x) => self.fold(Action::Unary(op), x, x, kind),
            Op::Binary(op, x, y) => self.fold(Action::Binary(op), x, y, kind),
            Op::Lookup(table, index) => {
                let place = self
                    .constant(index)
                    .and_then(|place| usize::try_from(place).ok());
                place.map(|place| self.tables[table][place].clone())
            }
            _ => None,
        };
        match folded {
            Some(value) => self.literal(value, kind),
            None => self.add(op, kind),
        }
    }

    fn fold(&self, action: Action, x: NodeId, y: NodeId, kind: Kind) -> Option<BigInt> {
        use {Binary::*, Unary::*};
        let on_residues = self[x].kind == Kind::Residue;
        let (x, y) = (self.constant(x)?, self.constant(y)?);
        let is_cheap = |modulus: &BigInt| modulus.bits().max(y.bits()) <= WIDEST_FOLDED_POWER;
        match (action, self.modulus().filter(|_| on_residues)) {
            (Action::Unary(Residue), _) => Some(x),
            // It fits in one limb, signed or not.
            (Action::Unary(Wrap), _) => (!x.is_negative() && x.bits() < 32).then_some(x),
            // These are stored as one word, and the others need R or take long.
            (Action::Unary(BitLen | CountOnes | TrailingZeros), _) => None,
            (Action::Unary(ToMontgomery | FromMontgomery | Sqrt | IsSquare), _) => None,
            (Action::Binary(Power), Some(modulus)) if y.is_negative() || !is_cheap(modulus) => None,
            (_, Some(modulus)) => {
                let value = (action.operation().meaning)(&self.setting, &x, &y);
                Some(value.mod_floor(modulus))
            }
            (Action::Binary(Equal | Power), None) if on_residues => None,
            (_, None) => action.fold(&x, &y, kind == Kind::Bool).filter(fits),
        }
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
    pub fn scope(&self, ids: &[NodeId]) -> Option<LoopId> {
        ids.iter().filter_map(|&id| self[id].scope).max()
    }

    /// Starts a loop inside `outer`, and gives its variables as they are at the start of a pass.
    pub fn open_loop(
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
    pub fn close_loop(&mut self, id: LoopId, next: &[NodeId]) -> Vec<NodeId> {
        let last = |(slot, &next): (usize, &NodeId)| {
            self.loops[id.0].0.variables[slot].next = next;
            self.add(Op::AfterLoop(id, slot), self[next].kind)
        };
        next.iter().enumerate().map(last).collect()
    }

    /// Which nodes `results` need.
    fn needed(&self, results: &[NodeId]) -> Vec<bool> {
        let (mut needed, mut pending) = (vec![false; self.nodes.len()], results.to_vec());
        while let Some(id) = pending.pop() {
            match self[id].op {
                _ if std::mem::replace(&mut needed[id.0], true) => {}
                Op::InLoop(id, slot) | Op::AfterLoop(id, slot) => {
                    let (Loop { count, variables }, _) = &self.loops[id.0];
                    pending.extend([*count, variables[slot].initial, variables[slot].next]);
                }
                ref op => pending.extend(op.arguments()),
            }
        }
        needed
    }

    /// Gives `spec` these results, and the nodes, loops and tables that they need.
    pub fn finish(self, results: &[NodeId], spec: &mut Spec) {
        let needed = self.needed(results);
        let mut slots: Vec<_> = self
            .loops
            .iter()
            .map(|each| vec![false; each.0.variables.len()])
            .collect();
        for (node, _) in self.nodes.iter().zip(&needed).filter(|pair| *pair.1) {
            if let Op::InLoop(id, slot) | Op::AfterLoop(id, slot) = node.op {
                slots[id.0][slot] = true;
            }
        }
        let is_run: Vec<_> = slots.iter().map(|slots| slots.contains(&true)).collect();
        let (node_ranks, loop_ranks) = (ranks(&needed), ranks(&is_run));
        let slot_ranks: Vec<_> = slots.iter().map(|slots| ranks(slots)).collect();
        let (node, repeated) = (
            |id: NodeId| NodeId(node_ranks[id.0]),
            |id: LoopId| LoopId(loop_ranks[id.0]),
        );

        let (mut tables, mut table_ranks) = (vec![], HashMap::new());
        let renumber = |old: &Node| Node {
            op: match old.op {
                Op::InLoop(id, slot) => Op::InLoop(repeated(id), slot_ranks[id.0][slot]),
                Op::AfterLoop(id, slot) => Op::AfterLoop(repeated(id), slot_ranks[id.0][slot]),
                Op::LoopIndex(id) => Op::LoopIndex(repeated(id)),
                Op::Lookup(table, index) => {
                    let rank = table_ranks.entry(&self.tables[table]).or_insert_with(|| {
                        tables.push(self.tables[table].clone());
                        tables.len() - 1
                    });
                    Op::Lookup(*rank, node(index))
                }
                ref op => op.map(node),
            },
            scope: old.scope.map(repeated),
            ..*old
        };
        spec.nodes = kept(&self.nodes, &needed).map(renumber).collect();
        spec.tables = tables;
        let renumber = |((old, _), slots): (&(Loop, _), &Vec<bool>)| Loop {
            count: node(old.count),
            variables: kept(&old.variables, slots)
                .map(|old| LoopVariable {
                    initial: node(old.initial),
                    next: node(old.next),
                })
                .collect(),
        };
        spec.loops = kept(&self.loops, &is_run)
            .zip(kept(&slots, &is_run))
            .map(renumber)
            .collect();
        spec.results = results.iter().copied().map(node).collect();
    }
}

fn kept<'a, T>(all: &'a [T], is_kept: &'a [bool]) -> impl Iterator<Item = &'a T> {
    all.iter()
        .zip(is_kept)
        .filter_map(|(each, &is_kept)| is_kept.then_some(each))
}

/// For each place, how many are kept before it.
fn ranks(is_kept: &[bool]) -> Vec<usize> {
    let rank = |count: &mut usize, &is_kept: &bool| {
        Some(std::mem::replace(count, *count + usize::from(is_kept)))
    };
    is_kept.iter().scan(0, rank).collect()
}
