//! Internal to carry-chain: parses and checks a spec. Nothing here is a stable interface.
//!
//! A spec passes through three stages, which `parse` and `check` join:
//!
//! 1. `read` turns tokens into a small tree, and knows nothing of what names mean.
//! 2. `expand` runs the tree. Variables, arrays and functions vanish, and a graph of steps is left.
//! 3. `emit` finds which steps are integers and which residues, and writes each as scalar nodes.
//!
//! `operations` lists what the steps can be, and `evaluate` gives a [`Spec`] its reference meaning.

pub mod catalogue;
mod check;
mod column;
mod emit;
mod error;
mod evaluate;
mod expand;
pub mod modular;
mod node;
mod operations;
mod parse;
mod read;
mod render;
mod spec;
mod statement;
mod types;

pub use column::{Column, Value};
pub use error::{Error, Span};
pub use node::*;
pub use parse::{parse, parse_tokens};
pub use read::lex::Lexer;
pub use read::token::{Token, TokenKind};
pub use render::render;
pub use spec::*;
pub use statement::{Destination, Statement, parse_cuda, parse_statement, statement_end};
pub use types::{Function, Parsed, TypeSpec, parse_any, parse_any_tokens};

/// The largest N, and the largest declared width.
pub const MAX_LIMBS: u32 = 1024;

/// The most limbs in an operand or a result that is an array.
pub const MAX_ROW_LIMBS: u32 = 4096;

/// The most values in an array or a table.
pub const MAX_ENTRIES: usize = 65_536;

/// The most coefficients in a member of an extension.
pub const MAX_DEGREE: usize = 12;

/// How deep brackets, operators and calls may nest.
pub const MAX_DEPTH: usize = 256;

/// The most steps that writing out loops, calls, arrays and extensions may add to a spec.
const MAX_STEPS: usize = 500_000;

fn too_many_steps(span: Span) -> Error {
    let advice = "keep long loops by indexing only `const` tables in them, or use several formulas";
    let message = format!("written out, this takes more than {MAX_STEPS} steps: {advice}");
    Error::new(span, message)
}
