//! Which steps depend on an operand that is not `public`, and what must then be hidden.
//!
//! A power hides the bits of such an exponent. Under `constant_time` it hides its length too, and no
//! loop may have such a count.

use carry_chain_syntax::{Binary, Error, Kind, Modulus, Op, Spec};

/// What a power may not show of its exponent, by its branches or its addresses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Secrecy {
    /// Nothing is hidden.
    Public,
    /// Only its length may show.
    Bits,
    /// Nothing may.
    LengthToo,
}

/// That of each node, were it an exponent.
pub fn secrets(spec: &Spec) -> Result<Vec<Secrecy>, Error> {
    let secret = dependents(spec);
    let counts = spec.loops.iter().map(|looped| looped.count);
    if let Some(count) = counts
        .filter(|_| spec.constant_time)
        .find(|id| secret[id.0])
    {
        return Err(Error::new(
            spec.node(count).span,
            "under `constant_time` a loop's count cannot depend on a secret operand; declare \
             the operand like `n: public`, or count to a constant and use `if`",
        ));
    }
    let secrecy = |is_secret| match (is_secret, spec.constant_time) {
        (false, _) => Secrecy::Public,
        (true, false) => Secrecy::Bits,
        (true, true) => Secrecy::LengthToo,
    };
    Ok(secret.into_iter().map(secrecy).collect())
}

/// That of the modulus, which is public unless `constant_time` protects it.
pub fn of_modulus(spec: &Spec) -> Secrecy {
    match spec.constant_time && has_secret_modulus(spec) {
        true => Secrecy::LengthToo,
        false => Secrecy::Public,
    }
}

/// Whether `spec` has a value that must steer no branch and no address.
pub fn has_secrets(spec: &Spec) -> bool {
    let secret = dependents(spec);
    let is_secret_power = |op: &Op| matches!(*op, Op::Binary(Binary::Power | Binary::WrappingPower, _, y) if secret[y.0]);
    spec.constant_time || spec.nodes.iter().any(|node| is_secret_power(&node.op))
}

fn has_secret_modulus(spec: &Spec) -> bool {
    matches!(spec.modulus, Some(Modulus::Operand(index)) if is_secret(spec, index))
}

fn is_secret(spec: &Spec, operand: usize) -> bool {
    !spec.operands[operand].public
}

/// For each node, whether it depends on an operand that is not `public`.
fn dependents(spec: &Spec) -> Vec<bool> {
    spec.dependents(|node| {
        let reads_secret = node
            .op
            .operand()
            .is_some_and(|operand| is_secret(spec, operand));
        reads_secret || (node.kind == Kind::Residue && has_secret_modulus(spec))
    })
}
