//! From text to tokens, and from tokens to a tree.

mod block;
pub(crate) mod clauses;
pub(crate) mod declaration;
pub(crate) mod expression;
pub(crate) mod items;
pub(crate) mod lex;
pub(crate) mod slips;
pub(crate) mod text;
pub(crate) mod token;
pub(crate) mod tree;
