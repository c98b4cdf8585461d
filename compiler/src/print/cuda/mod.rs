//! The IR as CUDA C++: whole functions, and statements expanded in a user's source.
//!
//! Either has two bodies printed from one program: asm statements for the device, and plain C++ for
//! the host. Neither needs an include, and everything in them is C++11.

mod assembly;
mod body;
mod code;
mod expand;
mod function;
mod place;
mod portable;
mod side;
mod statement;

pub use expand::{ExpandError, expand};
pub use function::{function, function_from};
