//! Internal to carry-chain: parses and checks a spec. Nothing here is a stable interface.
//!
//! A spec passes through four stages, which `parse` and `check` join:
//!
//! 1. `read` turns tokens into a small tree, and knows nothing of what names mean.
//! 2. `expand` runs the tree. Variables, arrays and functions vanish, and a graph of steps is left.
//! 3. `kinds` finds which steps are integers, which residues, and which members of an extension.
//! 4. `emit` writes each step as a typed node, through the builder in `nodes`.
//!
//! `operations` lists what the steps can be, and `evaluate` gives a [`Spec`] its reference meaning,
//! with `tower` for extensions. `across` describes a spec whose results take in many rows, and
//! `rewrite` makes a checked spec into a simpler one.

mod across;
pub mod catalogue;
mod check;
mod column;
mod emit;
mod error;
mod evaluate;
mod expand;
mod facts;
mod kinds;
mod limits;
pub mod modular;
mod node;
mod nodes;
mod operations;
mod parse;
mod read;
mod render;
mod rewrite;
mod shorten;
mod spec;
mod splice;
mod statement;
mod tower;
mod types;

pub use across::{Across, Reach};
pub use column::{Column, Value};
pub use error::{Error, Span};
pub use evaluate::batch::{Batch, Fault};
use limits::MAX_STEPS;
pub use limits::{MAX_DEGREE, MAX_DEPTH, MAX_ENTRIES, MAX_LIMBS, MAX_ROW_LIMBS};
pub use node::*;
pub use nodes::Nodes;
pub use operations::square_and_multiply;
pub use parse::{parse, parse_tokens};
pub use read::lex::Lexer;
pub use read::token::{Token, TokenKind};
pub use render::{render, render_warnings};
pub use rewrite::{Method, Replace};
pub use spec::*;
pub use splice::Splice;
pub use statement::{Destination, Statement, parse_cuda, parse_statement, statement_end};
pub use tower::Tower;
pub use types::{Constant, Function, OverType, Parsed, TypeSpec, parse_any, parse_any_tokens};
