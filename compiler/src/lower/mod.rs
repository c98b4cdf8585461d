//! From a spec to the limb IR.

use crate::ir::Program;
use carry_chain_syntax::{Error, Span, Spec};

/// The verified program for `spec`, with its flags placed.
pub fn lower(spec: &Spec) -> Result<Program, Error> {
    if !spec.results.is_empty() {
        return Err(Error::new(
            Span::default(),
            "this operation is not lowered yet",
        ));
    }
    let program = crate::build::Builder::default().finish(Vec::new());
    Ok(crate::passes::finish(program, spec))
}
