//! Internal to carry-chain: turns a spec into PTX, Rust and CUDA C++. It does no I/O, and nothing
//! here is a stable interface.

pub mod build;
pub mod cost;
pub mod cuda;
pub mod generic;
pub mod ir;
pub mod kernel;
mod lanes;
mod lower;
mod passes;
pub mod ptx;
pub mod rust;

pub use lower::{Method, Multiple, Order, Plan, Reduction, Tuning, lower, lower_tuned};
