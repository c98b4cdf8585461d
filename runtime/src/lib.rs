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
mod emulator;
mod error;
mod gpu;
pub mod health;
mod kernel;
mod module;
mod row;
pub mod tools;

pub use argument::{InPlace, Operand, Output, Shared};
pub use buffer::{Buffer, BufferSlice, BufferSliceMut};
pub use cudarc;
pub use device::{Device, allows_tensor_cores};
pub use error::Error;
pub use gpu::driver;
pub use kernel::{Call, Kernel, Results};
pub use module::{Launch, Module};
pub use row::{Element, Holds, Packed, Row, marker};
