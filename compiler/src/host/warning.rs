//! What a user is told of code that is right, but needlessly slow.

use crate::function::width_note;
use carry_chain_syntax::{Error, Spec, TypeSpec};

/// The warning for a formula in a user's own kernel, if it has one.
pub fn of_formula(spec: &Spec) -> Option<Error> {
    Some(Error::new(spec.limbs_span, width_note(spec)?))
}

/// The same for a type, which is judged by its product.
pub fn of_type(declaration: &TypeSpec) -> Option<Error> {
    of_formula(&declaration.formula("a * b", "").ok()?)
}
