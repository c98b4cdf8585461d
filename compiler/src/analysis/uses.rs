//! How each node is used, which decides what can be put off.

use carry_chain_syntax::{Binary, NodeId, Op, Spec, Unary};

/// How far a residue must be reduced.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reduced {
    /// Any representative that its ring takes back.
    Loosely,
    /// Below the modulus.
    Fully,
}

/// Facts about each node, by its index.
pub struct Uses {
    /// Whether its only user is a sum in the same loop, which can take its terms uncomputed.
    pub joins_a_sum: Vec<bool>,
    /// For a residue, how far its users need it reduced.
    pub reduced: Vec<Reduced>,
}

impl Uses {
    pub fn new(spec: &Spec) -> Self {
        let count = spec.nodes.len();
        let (mut users, mut joins_a_sum) = (vec![0; count], vec![false; count]);
        let mut reduced = vec![Reduced::Loosely; count];
        for result in &spec.results {
            users[result.0] += 1;
            reduced[result.0] = Reduced::Fully;
        }
        for (index, node) in spec.nodes.iter().enumerate().rev() {
            let is_sum = matches!(
                node.op,
                Op::Unary(Unary::Negate, _) | Op::Binary(Binary::Add | Binary::Subtract, ..)
            );
            let wants = match node.op {
                Op::Select(..) | Op::Unary(Unary::Half, _) => reduced[index],
                Op::Binary(Binary::Multiply, ..)
                | Op::Unary(Unary::ToMontgomery | Unary::FromMontgomery, _) => Reduced::Loosely,
                _ if is_sum => Reduced::Loosely,
                _ => Reduced::Fully,
            };
            for x in spec.arguments(NodeId(index)) {
                users[x.0] += 1;
                joins_a_sum[x.0] = users[x.0] == 1 && is_sum && spec.node(x).scope == node.scope;
                if wants == Reduced::Fully {
                    reduced[x.0] = wants;
                }
            }
        }
        Self {
            joins_a_sum,
            reduced,
        }
    }
}
