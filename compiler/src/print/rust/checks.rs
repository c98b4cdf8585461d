//! The host's debug assertions that residues are below the modulus.

use carry_chain_syntax::{Modulus, Shape, Spec};

use super::names::Names;
use crate::limbs::symbolic::prepared;

pub fn residues(spec: &Spec, names: &Names) -> Vec<String> {
    let bits = spec.limb_bits;
    let limbs = |index: usize| match (names.parameter(index), &spec.operands[index].shape) {
        (name, Shape::Limbs(_)) => format!("&{name}"),
        (name, Shape::Prepared) => format!("&{name}.0[{}]", prepared::MODULUS),
        (name, _) => format!("&[{name} as u{bits}]"),
    };
    let modulus = match &spec.modulus {
        None => return Vec::new(),
        Some(Modulus::Operand(index)) => limbs(*index),
        Some(Modulus::Constant(modulus)) => {
            let digits: Vec<String> = match bits {
                32 => modulus
                    .iter_u32_digits()
                    .map(|digit| format!("{digit:#x}"))
                    .collect(),
                _ => modulus
                    .iter_u64_digits()
                    .map(|digit| format!("{digit:#x}"))
                    .collect(),
            };
            format!("&[{}]", digits.join(", "))
        }
    };
    let residues = spec
        .operands
        .iter()
        .enumerate()
        .filter(|(_, operand)| operand.is_residue);
    let check = |(index, operand): (usize, &carry_chain_syntax::Operand)| {
        let message = format!("`{}` is not below the modulus", operand.name);
        format!(
            "::core::debug_assert!(is_below({}, {modulus}), {message:?});",
            limbs(index)
        )
    };
    residues.map(check).collect()
}
