//! Refuses a branch or an address that the user asks for, if it would show a secret: `rare`, an
//! index into a table, and the key after `by`.
//!
//! Under `constant_time` every operand that is not `public` is a secret. Without it, such an operand
//! is one if it goes into an exponent.

use crate::{Binary, Error, Kind, Modulus, NodeId, Op, Spec, Unary};

/// `spec` has the nodes of every formula. Its operands from `first_state` on are those of states.
pub(super) fn check(spec: &Spec, key: Option<usize>, first_state: usize) -> Result<(), Error> {
    let steers = |op: &Op| matches!(op, Op::Unary(Unary::Rare, _) | Op::Entry { .. });
    if key.is_none() && !spec.nodes.iter().any(|node| steers(&node.op)) {
        return Ok(());
    }
    let mut operands = secret_operands(spec);
    if operands.contains(&true) {
        // Any of them may have gone into a state.
        operands[first_state..].fill(true);
    }
    let has_secret_modulus =
        matches!(spec.modulus, Some(Modulus::Operand(index)) if operands[index]);
    let is_secret = spec.dependents(|node| match node.op {
        Op::Length(_) => false,
        _ if node.kind == Kind::Residue && has_secret_modulus => true,
        ref op => op.operand().is_some_and(|index| operands[index]),
    });

    let cause = if spec.constant_time {
        "under `constant_time`"
    } else {
        "since exponents are secret"
    };
    let refuse = |span, what: &str| {
        let advice = "declare its operands like `k: public`";
        Err(Error::new(
            span,
            format!("{what} a secret, which is refused {cause}: {advice}"),
        ))
    };
    for node in &spec.nodes {
        match node.op {
            Op::Unary(Unary::Rare, condition) if is_secret[condition.0] => {
                return refuse(node.span, "`rare` would branch on");
            }
            Op::Entry { index, .. } if is_secret[index.0] => {
                return refuse(node.span, "this index would take an address from");
            }
            _ => {}
        }
    }
    match key.filter(|&key| operands[key]) {
        Some(key) => refuse(spec.operands[key].span, "`by` would take an address from"),
        None => Ok(()),
    }
}

/// For each operand, whether it is a secret.
fn secret_operands(spec: &Spec) -> Vec<bool> {
    let mut is_covered = vec![spec.constant_time; spec.operands.len()];
    let exponent = |op: &Op| match *op {
        Op::Binary(Binary::Power | Binary::WrappingPower, _, exponent) => Some(exponent),
        _ => None,
    };
    let mut pending: Vec<NodeId> = spec
        .nodes
        .iter()
        .filter_map(|node| exponent(&node.op))
        .collect();
    let mut is_seen = vec![false; spec.nodes.len()];
    while let Some(id) = pending.pop() {
        if std::mem::replace(&mut is_seen[id.0], true) {
            continue;
        }
        // An entry's index only says where the exponent is.
        match spec.node(id).op.operand() {
            Some(operand) => is_covered[operand] = true,
            None => pending.extend(spec.sources(id)),
        }
    }
    let operands = spec.operands.iter().zip(is_covered);
    operands
        .map(|(operand, is_covered)| is_covered && !operand.public)
        .collect()
}
