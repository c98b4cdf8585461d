//! Internal to carry-chain: reads PTX text and runs it.
//!
//! [`parse`] gives the [`ast`] of a module, whether or not its instructions are known, and
//! [`Scoped`] says what each name in a function means. Nothing here knows the compiler, so that it
//! can judge the compiler's output. The [`emulator`] runs integer kernels.

pub mod ast;
pub mod emulator;
mod hint;
mod read;
mod scope;

pub use ast::Module;
pub use hint::Hint;
pub use read::{MAX_BYTES, MAX_NESTING, parse, parse_statements};
pub use scope::Scoped;

/// Why some PTX could not be read.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("PTX line {line}: {message}")]
pub struct Error {
    /// Counted from 1.
    pub line: u32,
    /// The cause, without the place.
    pub message: String,
}

impl Error {
    pub(crate) fn new(line: u32, message: impl Into<String>) -> Self {
        let message = message.into();
        Self { line, message }
    }
}
