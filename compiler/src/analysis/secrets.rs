//! Which steps depend on an operand that `constant_time` protects.

use carry_chain_syntax::{Error, Kind, Modulus, NodeId, Op, Spec};

/// Whether the modulus is such an operand.
pub fn has_secret_modulus(spec: &Spec) -> bool {
    matches!(spec.modulus, Some(Modulus::Operand(index)) if is_secret(spec, index))
}

fn is_secret(spec: &Spec, operand: usize) -> bool {
    spec.constant_time && !spec.operands[operand].public
}

/// For each node, whether it is secret. Refuses a loop whose count is.
pub fn secrets(spec: &Spec) -> Result<Vec<bool>, Error> {
    let mut secret = vec![false; spec.nodes.len()];
    let mut grew = spec.constant_time;
    // A loop's variable can become secret in a later pass.
    while std::mem::take(&mut grew) {
        for (index, node) in spec.nodes.iter().enumerate() {
            let from_operands = match node.op {
                Op::Operand(operand) | Op::Element(operand, _) => is_secret(spec, operand),
                Op::InLoop(looped, slot) | Op::AfterLoop(looped, slot) => {
                    let variable = spec.loops[looped.0].variables[slot];
                    secret[variable.initial.0] || secret[variable.next.0]
                }
                _ => spec.arguments(NodeId(index)).iter().any(|x| secret[x.0]),
            };
            let is = from_operands || (node.kind == Kind::Residue && has_secret_modulus(spec));
            grew |= is && !std::mem::replace(&mut secret[index], true);
        }
    }
    match spec.loops.iter().find(|looped| secret[looped.count.0]) {
        None => Ok(secret),
        Some(looped) => Err(Error::new(
            spec.node(looped.count).span,
            "under `constant_time` a loop's count cannot depend on a secret operand; declare \
             the operand like `n: public`, or count to a constant and use `if`",
        )),
    }
}
