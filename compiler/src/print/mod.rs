//! The IR as text, and nothing else: these modules know no spec, and nothing reads back what they write.
//!
//! `ptx` prints instructions and whole kernels. `rust` and `cuda` print a program as statements that
//! stand inside a host's function, and share every decision: `names` says what values are called,
//! `piece` where an asm statement ends, and `body` what comes in which order.

pub mod body;
pub mod code;
pub mod cuda;
mod names;
pub mod piece;
pub mod ptx;
pub mod rust;
pub mod scope;
mod tables;
