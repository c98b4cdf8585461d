//! The IR as PTX text: single instructions for asm statements, and whole bodies for kernels.

mod body;
mod instruction;

pub use body::{Body, body};
pub use instruction::{instruction, lines, literal};
