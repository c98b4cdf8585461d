//! Internal to carry-chain: turns a spec into PTX, Rust and CUDA C++. It does no I/O, and nothing
//! here is a stable interface.

mod analysis;
mod formula;
mod function;
mod host;
mod ir;
pub mod kernel;
mod limbs;
pub mod machine;
mod passes;
mod print;
mod ring;
pub mod schedule;
mod theory;
mod tower;

pub use function::{lower, lower_tuned, plans};
pub use host::{cuda, form, kind, rust, warning};
pub use ir::{Array, Builder, Index, Program, Storage};
pub use limbs::fixed::Method;
pub use limbs::symbolic as generic;
pub use print::ptx;
pub use ring::field::{Multiple, Order, Plan, Reduction};
pub use schedule::Tuning;
