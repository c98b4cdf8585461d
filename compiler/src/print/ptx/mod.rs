//! The IR as PTX text: single instructions for asm statements, and whole modules for kernels.

mod body;
mod device;
mod instruction;
mod module;

pub use instruction::{lines, literal};
pub use module::module;
