//! Multi-limb integer arithmetic for NVIDIA GPUs.

#[cfg(feature = "runtime")]
mod runtime;
#[cfg(feature = "runtime")]
pub use carry_chain_compiler::cuda::{ExpandError, expand as expand_cuda};
#[cfg(feature = "runtime")]
pub use runtime::*;
