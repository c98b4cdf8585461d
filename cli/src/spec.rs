//! The spec on the command line, with its errors drawn on it.

use std::ops::Deref;
use std::path::Path;
use std::str::FromStr;

use carry_chain_syntax::{Error, Spec};

use crate::{Failure, input};

/// The text of a spec: the argument itself, or for `@FILE` what that file holds.
#[derive(Clone)]
pub struct Source {
    text: String,
    /// What errors call it.
    name: String,
}

impl FromStr for Source {
    type Err = std::io::Error;

    fn from_str(argument: &str) -> Result<Self, Self::Err> {
        let (text, name) = match argument.strip_prefix('@') {
            Some(path) => (input::text(&input::read(Path::new(path))?)?, path),
            None => (argument.to_owned(), "spec"),
        };
        let name = name.to_owned();
        Ok(Self { text, name })
    }
}

impl Deref for Source {
    type Target = str;

    fn deref(&self) -> &str {
        &self.text
    }
}

/// Checks a spec.
pub fn parse(source: &Source) -> Result<Spec, Failure> {
    carry_chain_syntax::parse(source).map_err(|errors| draw(&errors, source))
}

/// Draws the errors of a later stage on the spec.
pub fn draw(errors: &[Error], source: &Source) -> Failure {
    Failure::rendered(carry_chain_syntax::render(errors, source, &source.name))
}

/// Draws a warning on the spec, if there is one.
pub fn warn(warning: Option<Error>, source: &Source) {
    if let Some(warning) = warning {
        let drawn = carry_chain_syntax::render_warnings(&[warning], source, &source.name);
        eprintln!("{drawn}");
    }
}
