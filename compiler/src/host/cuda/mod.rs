//! CUDA C++: whole functions, types, and statements expanded in a user's source.
//!
//! Each asm statement stands beside plain C++ that does the same on the host. All of it is standard
//! C++11, and needs no include.

mod binding;
mod body;
mod check;
mod expand;
mod function;
mod grouped;
mod scan;
mod statement;
mod types;

pub use expand::{ExpandError, Expanded, expand, expand_and_warn};
pub use function::{function, function_from};
pub use types::declaration;
