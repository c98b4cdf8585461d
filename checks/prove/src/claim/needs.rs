//! How many low bits of each integer the results depend on.

use crate::formula::count;
use carry_chain_syntax::{Binary, Kind, NodeId, Op, Spec, Unary};

/// The need of a value that must be exact.
pub const ALL: i64 = i64::MAX;

/// For each node, a count k such that any value congruent to it modulo 2^k gives the same results.
pub fn needs(spec: &Spec, bits: i64) -> Vec<i64> {
    let mut needs = vec![0; spec.nodes.len()];
    for id in &spec.results {
        needs[id.0] = if spec.carry_out { ALL } else { bits };
    }
    for (index, node) in spec.nodes.iter().enumerate().rev() {
        if node.kind != Kind::Integer {
            needs[index] = ALL;
        }
        let own = needs[index];
        let mask = |id: NodeId| match &spec.node(id).op {
            Op::Literal(value) => value.to_biguint(),
            _ => None,
        };
        let need = match node.op {
            _ if node.kind != Kind::Integer => ALL,
            Op::Unary(Unary::Negate | Unary::Not, _) | Op::Select(..) => own,
            Op::Unary(Unary::Wrap, _) => own.min(bits),
            Op::Binary(Binary::And, x, y) => mask(x)
                .or(mask(y))
                .map_or(own, |mask| own.min(mask.bits() as i64)),
            Op::Binary(
                Binary::Add | Binary::Subtract | Binary::Multiply | Binary::Or | Binary::Xor,
                ..,
            ) => own,
            Op::Binary(Binary::Power, ..) => own,
            Op::Binary(Binary::ShiftLeft, ..) if own == ALL => ALL,
            Op::Binary(Binary::ShiftLeft, _, y) => own - count(spec, y).unwrap_or(0),
            Op::Binary(Binary::ShiftRight, _, y) => {
                own.saturating_add(count(spec, y).unwrap_or(ALL))
            }
            _ => ALL,
        };
        // Code computes whole words.
        let need = need
            .max(1)
            .checked_add(31)
            .map_or(ALL, |need| need / 32 * 32);
        for argument in spec.arguments(NodeId(index)) {
            needs[argument.0] = needs[argument.0].max(need);
        }
    }
    needs
}
