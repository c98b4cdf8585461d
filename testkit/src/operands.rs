//! Random operands that a spec accepts.

use carry_chain_syntax::{Modulus, Operand, Shape, Spec};
use num_bigint::BigUint;

use crate::Random;

/// One valid value for each operand, as [`Spec::evaluate`] takes them. Half of the `u32`s are
/// small, as counts are.
pub fn row(spec: &Spec, random: &mut Random) -> Vec<BigUint> {
    row_with(spec, &vec![None; spec.operands.len()], random)
}

/// `count` rows in which each operand that is `shared` has one value. A residue can be shared only if its
/// modulus is.
pub fn rows(spec: &Spec, shared: &[bool], count: usize, random: &mut Random) -> Vec<Vec<BigUint>> {
    let first = row(spec, random).into_iter().zip(shared);
    let given = Vec::from_iter(first.map(|(value, is_shared)| is_shared.then_some(value)));
    (0..count).map(|_| row_with(spec, &given, random)).collect()
}

/// A row that has the values which are `given`.
fn row_with(spec: &Spec, given: &[Option<BigUint>], random: &mut Random) -> Vec<BigUint> {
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
    let drawn = spec.operands.iter().map(draw).zip(given);
    let mut values = Vec::from_iter(drawn.map(|(drawn, given)| given.clone().unwrap_or(drawn)));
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
    for (index, operand) in spec.operands.iter().enumerate() {
        if operand.is_residue && given[index].is_none() {
            let bound = (&modulus << u32::from(operand.lazy)).min(limit(operand));
            values[index] = joined(operand.count(), words(operand), || random.residue(&bound));
        }
    }
    values
}

/// `count` numbers of `words` words each, in a row.
fn joined(count: usize, words: usize, mut draw: impl FnMut() -> BigUint) -> BigUint {
    (0..count).map(|place| draw() << (32 * words * place)).sum()
}
