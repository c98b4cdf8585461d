//! Internal to carry-chain: devices, buffers and launches. Use it through the `carry-chain` crate.
//!
//! A [`Device`] is GPUs or the emulator, and both run the same PTX text. A [`Kernel`] keeps a spec,
//! and generates the code that suits each call. A [`Module`] is code from anywhere else.
//!
//! Every call goes through [`untyped`], where arguments are bytes. It checks them, picks the code,
//! and makes a plan: a list of launches with scratch memory. [`Call`] only adds Rust's types to that.

mod argument;
mod batch;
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
mod known;
mod module;
mod plan;
mod processor;
#[doc(hidden)]
pub mod row;
pub mod tools;

use std::fmt;
use std::io::{self, Write};
use std::sync::{Mutex, MutexGuard, PoisonError};

pub use argument::{InPlace, Keys, Operand, Output, Shared};
pub use buffer::{Buffer, BufferSlice, BufferSliceMut};
pub use cudarc;
pub use device::{Device, allows_tensor_cores};
pub use error::Error;
pub use gpu::driver;
pub use kernel::{Call, Kernel, Results};
pub use module::{Launch, Module};
pub use row::{Element, Packed, Row};

/// The arguments of [`Kernel::run_untyped`], on which Rust, C and Python all stand.
pub mod untyped {
    pub use crate::batch::{Bytes, Input, Sink};
    pub use crate::gpu::Region;
    pub use crate::kernel::{Location, Pointer, RawOperand, Settings};
    pub use crate::processor::RawStream;
}

/// Tells the user something that must not go unnoticed. A closed standard error is no failure.
fn say(message: fmt::Arguments<'_>) {
    let _ = writeln!(io::stderr(), "carry-chain: {message}");
}

/// Locks a cache. Each is whole between statements, so another thread's panic cannot spoil it.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
