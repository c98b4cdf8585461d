//! The IR as PTX text: single instructions for asm statements, and whole modules for kernels.

mod body;
mod device;
mod hints;
mod inline;
mod inner;
mod instruction;
mod memory;
mod module;
mod registers;
mod shared;
mod transfer;

pub use hints::Hints;
pub use inline::device_lines;
pub use instruction::{lines, literal};
pub use module::{module, module_of_all};
pub use shared::dynamic_shared_bytes;
