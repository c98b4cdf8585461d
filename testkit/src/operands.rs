//! Random operands that a spec accepts.

use carry_chain_syntax::{Modulus, Operand, Shape, Spec};
use num_bigint::BigUint;

use crate::Random;

/// One valid value for each operand, as [`Spec::evaluate`] takes them. Half of the `u32`s are
/// small, as counts are.
pub fn row(spec: &Spec, random: &mut Random) -> Vec<BigUint> {
    let words = |operand: &Operand| {
        let words = spec.shape_words(&operand.element_shape());
        words.expect("a prepared or symbolic operand cannot be drawn")
    };
    let limit = |operand: &Operand| {
        let stored = 32 * words(operand);
        BigUint::from(1u32)
            << operand
                .bits
                .map_or(stored, |bits| stored.min(bits as usize))
    };
    let draw = |operand: &Operand| match operand.shape {
        Shape::Bool => BigUint::from(random.below(2)),
        Shape::Word if random.below(2) == 0 => BigUint::from(random.below(300)),
        _ => joined(operand.count(), words(operand), || {
            random.number(words(operand)) % limit(operand)
        }),
    };
    let mut values: Vec<BigUint> = spec.operands.iter().map(draw).collect();
    let modulus = match &spec.modulus {
        None => return values,
        Some(Modulus::Constant(modulus)) => modulus.clone(),
        Some(Modulus::Operand(index)) => {
            if spec.needs_odd_modulus() || values[*index] == BigUint::ZERO {
                values[*index].set_bit(0, true);
            }
            values[*index].clone()
        }
    };
    for (value, operand) in values.iter_mut().zip(&spec.operands) {
        if operand.is_residue {
            let bound = (&modulus << u32::from(operand.lazy)).min(limit(operand));
            *value = joined(operand.count(), words(operand), || random.residue(&bound));
        }
    }
    values
}

/// `count` numbers of `words` words each, in a row.
fn joined(count: usize, words: usize, mut draw: impl FnMut() -> BigUint) -> BigUint {
    (0..count).map(|place| draw() << (32 * words * place)).sum()
}
