//! Internal to carry-chain: turns a spec into PTX, Rust and CUDA C++. It does no I/O, and nothing
//! here is a stable interface.

mod analysis;
pub mod cost;
mod formula;
mod host;
mod ir;
pub mod kernel;
mod limbs;
mod lower;
mod passes;
mod print;
mod ring;
pub mod target;
mod theory;
mod tower;

pub use host::{cuda, form, kind, rust};
pub use ir::{Array, Builder, Index, Program, Storage};
pub use limbs::fixed::Method;
pub use limbs::symbolic as generic;
pub use lower::{Tuning, lower, lower_tuned};
pub use print::ptx;
pub use ring::field::{Multiple, Order, Plan, Reduction};
