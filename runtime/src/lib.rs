//! Internal to carry-chain: devices, buffers and launches. Use it through the `carry-chain` crate.
//!
//! A [`Device`] is a GPU or the emulator, and both run the same PTX text. A [`Kernel`] keeps a spec
//! and generates the layout that suits each [`Call`]. A [`Module`] is code from anywhere else.

mod argument;
pub mod binary;
mod buffer;
#[cfg(feature = "build")]
pub mod build;
mod device;
mod element;
mod emulator;
mod error;
mod gpu;
pub mod health;
mod kernel;
mod module;
pub mod tools;

pub use argument::{Operand, Output, Shared};
pub use buffer::Buffer;
pub use cudarc;
pub use device::Device;
pub use element::Element;
pub use error::Error;
pub use gpu::driver;
pub use kernel::{Call, Kernel, Results};
pub use module::{Launch, Module};
