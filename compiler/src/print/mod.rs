//! Text is the last step: nothing reads back what these write.
//!
//! Rust and C++ share every decision: `form` says how operands are held, `names` what values are
//! called, `piece` where statements end, `body` what comes in which order, and `types` what a type
//! is made of. `spell` and `plain` hold the two spellings of each expression side by side.

mod body;
mod code;
pub mod cuda;
pub mod form;
mod interface;
mod names;
mod piece;
mod place;
mod plain;
pub mod ptx;
pub mod rust;
mod spell;
mod tables;
mod types;
