//! Numbers with a length that only the host's compiler knows, such as a const generic.
//!
//! Numbers live in arrays. Every loop over them has a count that depends on the lengths alone and
//! is marked for unrolling, and every other condition on a position is a guard. Once the lengths
//! are known, all of that folds away and the arrays become registers.

mod chain;
mod number;
pub mod prepared;
mod product;
mod row;

pub(crate) use number::Number;
pub(crate) use row::Row;

use crate::ir::Index;
use carry_chain_syntax::{Length, MAX_LIMBS, Modulus, Shape, Span, Spec};

/// `length` as a count of limbs.
pub fn limbs(length: &Length) -> Index {
    match *length {
        Length::Literal(limbs) => Index::from(limbs as usize),
        Length::Symbolic(span) => Index::Symbol(span),
    }
}

/// Something that the host's compiler must check, once it knows the lengths.
#[derive(Clone, Debug)]
pub struct Requirement {
    /// Counts of limbs, each of which must be at most the next.
    pub ascending: Vec<Index>,
    /// The length or the modulus to blame.
    pub span: Span,
    /// What to say if not. It has no quotes, braces or backslashes.
    pub message: String,
}

/// What the symbolic lengths of `spec` must satisfy.
pub fn requirements(spec: &Spec) -> Vec<Requirement> {
    let in_range = |&(span, _): &(Span, String)| Requirement {
        ascending: vec![1.into(), Index::Symbol(span), (MAX_LIMBS as usize).into()],
        span,
        message: format!("this count of limbs must be from 1 to {MAX_LIMBS}"),
    };
    let modulus_limbs = match spec.modulus {
        Some(Modulus::Constant(ref modulus)) => {
            Some((modulus.bits().div_ceil(spec.limb_bits.into()) as usize).into())
        }
        Some(Modulus::Operand(index)) => match &spec.operands[index].shape {
            Shape::Limbs(length) if *length != spec.limbs => Some(limbs(length)),
            _ => None,
        },
        None => None,
    };
    let fits = modulus_limbs
        .filter(|count| !spec.symbols.is_empty() && *count != 1.into())
        .map(|count| Requirement {
            ascending: vec![count, limbs(&spec.limbs)],
            span: spec.modulus_span,
            message: "the modulus is wider than N limbs: raise N".to_owned(),
        });
    spec.symbols.iter().map(in_range).chain(fits).collect()
}
