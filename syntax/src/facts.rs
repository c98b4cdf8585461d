//! What can be told of a spec's nodes without their values.

use num_traits::ToPrimitive;

use crate::{Binary, Kind, LoopId, Node, NodeId, Op, Spec, Unary};

impl Spec {
    /// The nodes that the value of `id` is made from. A loop's variable has its own first and next
    /// values, and the count.
    pub fn sources(&self, id: NodeId) -> Vec<NodeId> {
        match self.node(id).op {
            Op::InLoop(LoopId(index), slot) | Op::AfterLoop(LoopId(index), slot) => {
                let written = &self.loops[index];
                let variable = written.variables[slot];
                vec![variable.initial, variable.next, written.count]
            }
            ref op => op.arguments(),
        }
    }

    /// For each node, whether it is a seed or is made from one, however indirectly.
    pub fn dependents(&self, is_seed: impl Fn(&Node) -> bool) -> Vec<bool> {
        let all = || (0..self.nodes.len()).map(NodeId);
        let mut users = vec![vec![]; self.nodes.len()];
        for user in all() {
            for source in self.sources(user) {
                users[source.0].push(user);
            }
        }
        let mut depends = vec![false; self.nodes.len()];
        let mut pending = Vec::from_iter(all().filter(|&id| is_seed(self.node(id))));
        while let Some(id) = pending.pop() {
            depends[id.0] = true;
            pending.append(&mut users[id.0]);
        }
        depends
    }

    /// For each node, a k for which it is at least -2^k and below 2^k. It is `u64::MAX` where
    /// nothing bounds it. These are quick to find, and not tight.
    ///
    /// # Panics
    /// If a length is symbolic.
    pub fn bit_bounds(&self) -> Vec<u64> {
        let bits_in = |words: Option<usize>| 32 * words.expect("a literal length") as u64;
        let stored = bits_in(self.words(&self.limbs));
        let mut bounds: Vec<u64> = vec![];
        for node in &self.nodes {
            let of = |id: NodeId| bounds[id.0];
            let literal = |id: NodeId| match &self.node(id).op {
                Op::Literal(value) => value.to_u64(),
                _ => None,
            };
            let mask = |id: NodeId| match &self.node(id).op {
                Op::Literal(value) => value.to_biguint().map(|mask| mask.bits()),
                _ => None,
            };
            let widest = node
                .op
                .arguments()
                .into_iter()
                .map(of)
                .max()
                .unwrap_or(stored);
            bounds.push(match node.op {
                _ if node.kind == Kind::Bool => 1,
                _ if node.kind != Kind::Integer => stored,
                Op::Length(_) | Op::LoopIndex(_) => 64,
                ref op if let Some(index) = op.operand() => {
                    let operand = &self.operands[index];
                    let words = self.shape_words(&operand.element_shape());
                    operand
                        .bits
                        .map_or(words.map_or(stored, |words| 32 * words as u64), u64::from)
                }
                Op::Literal(ref value) => value.bits(),
                Op::Lookup(table, _) => self.tables[table]
                    .iter()
                    .map(|entry| entry.bits())
                    .max()
                    .unwrap_or(0),
                Op::Unary(Unary::Wrap, _) => stored,
                Op::Binary(Binary::WrappingPower, ..) => u64::MAX,
                Op::Binary(Binary::Multiply, x, y) => of(x).saturating_add(of(y)).saturating_add(1),
                Op::Binary(Binary::ShiftLeft, x, y) => {
                    of(x).saturating_add(literal(y).unwrap_or(u64::MAX))
                }
                Op::Binary(Binary::ShiftRight, x, y) if of(x) < u64::MAX => {
                    of(x).saturating_sub(literal(y).unwrap_or(0))
                }
                Op::Binary(Binary::And, x, y) => mask(x).or(mask(y)).unwrap_or(widest),
                Op::Unary(Unary::Negate, _) | Op::Binary(Binary::Add | Binary::Subtract, ..) => {
                    widest.saturating_add(1)
                }
                _ => widest,
            });
        }
        bounds
    }
}
