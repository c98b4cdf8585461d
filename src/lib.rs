//! Multi-limb integer arithmetic for NVIDIA GPUs.

#[cfg(feature = "runtime")]
mod runtime;
#[cfg(feature = "runtime")]
pub use runtime::*;
