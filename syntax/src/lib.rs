//! Internal to carry-chain: parses and checks a spec. Nothing here is a stable interface.
//!
//! Text is cut into tokens by `lex`; a macro brings its own. `parse` finds the clauses, `items`
//! reads the declarations, and `expression` and `block` turn the formula into an untyped `graph`.
//! `kinds` then keeps what the results need, as integers or as residues, which gives a [`Spec`].

mod block;
pub mod catalogue;
mod clauses;
mod error;
mod evaluate;
mod expression;
mod graph;
mod integer;
mod items;
mod kinds;
mod lex;
pub mod modular;
mod node;
mod parse;
mod render;
mod spec;
mod statement;
mod text;
mod token;

pub use error::{Error, Span};
pub use lex::Lexer;
pub use node::*;
pub use parse::{parse, parse_tokens};
pub use render::render;
pub use spec::*;
pub use statement::{Destination, Statement, parse_statement, statement_end};
pub use token::{Token, TokenKind};

/// The largest N, and the largest declared width.
pub const MAX_LIMBS: u32 = 1024;

/// How deep brackets and operators may nest.
pub const MAX_DEPTH: usize = 256;
