//! The spec on the command line, with its errors drawn on it.

use carry_chain_syntax::{Error, Spec};

use crate::Failure;

/// Checks a spec.
pub fn parse(text: &str) -> Result<Spec, Failure> {
    carry_chain_syntax::parse(text).map_err(|errors| draw(&errors, text))
}

/// Draws the errors of a later stage on the spec's `text`.
pub fn draw(errors: &[Error], text: &str) -> Failure {
    Failure::rendered(carry_chain_syntax::render(errors, text, "spec"))
}
