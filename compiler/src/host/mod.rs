//! Code for a host language: a formula as a function of Rust or C++, a declared type, and a statement
//! in a user's CUDA source. These modules lower specs, and put what `print` makes of the programs
//! between the host's variables and its results.
//!
//! The two languages share `form` for how an operand is held, `kind` for what its limbs mean,
//! `interface` for a function's parameters, and `types` for what a type is made of.

pub mod cuda;
pub mod form;
mod interface;
pub mod kind;
mod names;
mod place;
pub mod rust;
mod types;
pub mod warning;
