//! Multi-limb integer arithmetic for NVIDIA GPUs. You write the formula; it writes the carry chains.
//!
//! ```
//! use carry_chain::carry_chain;
//!
//! let (a, b) = ([0, 0, 0, 1], [1, 0, 0, 0]);
//! assert_eq!(carry_chain!(a - b over 4 limbs), [u32::MAX, u32::MAX, u32::MAX, 0]);
//! ```
//!
//! On nvptx64 that is one `asm!` statement, and on any other target it is plain Rust with the same
//! result, so the logic of a kernel can be tested on the host.
//!
//! ```text
//! sub.cc.s32  d0, a0, b0;
//! subc.cc.u32 d1, a1, b1;
//! subc.cc.u32 d2, a2, b2;
//! subc.u32    d3, a3, b3;
//! ```
//!
//! # Ways in
//!
//! | To | Use |
//! |---|---|
//! | compute inside any Rust function, a GPU kernel or not | [`carry_chain!`] |
//! | declare a field or an integer with operators | [`carry_chain!`] with `struct`, and the traits [`Field`] and [`Integer`] |
//! | run a formula over a batch, on stable Rust with only a driver or with no GPU | `kernel!` |
//! | do the same for a formula or a modulus that is known only at run time | `Kernel` |
//! | expand `carry_chain!< d = a - b over 4 limbs >;` in CUDA C++ | `expand_cuda` |
//!
//! The repository's `docs/tutorial.md` goes through them with whole programs.
//!
//! # Formulas
//!
//! ```text
//! a - b over 10 limbs, b: 8, carry_out              unequal lengths, and the borrow
//! (a * b) >> 256 over 8 limbs                       the high half of a product
//! (a / b, a % b) over 8 limbs, b: 4                 several results
//! a * b + c mod bn254::Fq over 8 limbs, montgomery  a field from the catalogue
//! s.pow(e) mod m over 64 limbs, e: 1                a modulus that is an operand
//! ```
//!
//! Without `mod`, an expression is evaluated exactly and then wrapped to N limbs. With `mod`, its
//! operands and results are below the modulus.
//!
//! # Features
//!
//! | Feature | Gives |
//! |---|---|
//! | none | [`carry_chain!`], the traits of its types, [`Prepared`] and [`mod@slice`], all `no_std`: what a kernel crate needs |
//! | `runtime` (default) | `kernel!`, devices, launchers and `expand_cuda` |
//! | `cuda-12000` (default) | cudarc's bindings for CUDA 12.0; leave it out to choose others |
//! | `arkworks`, `plonky3`, `ruint`, `num-bigint` | those crates' numbers as the rows of a kernel, and for the first three `From` to and from declared types |
//! | `rand`, `serde`, `bytemuck` | those crates' traits for declared types, all `no_std` |
//! | `build` | `build`, with which a build script compiles a kernel crate to PTX |

#![no_std]
#![cfg_attr(target_arch = "nvptx64", feature(asm_experimental_arch, linkage))]

#[doc(hidden)]
#[path = "private.rs"]
pub mod __private;
mod declared;
mod expression;
mod features;
pub mod kinds;
#[cfg(target_arch = "nvptx64")]
mod libc;
mod library;
mod operand;
pub mod slice;

pub use expression::Prepared;
pub use library::field::{Factor, Field};
pub use library::integer::Integer;
pub use library::number::Number;

#[cfg(feature = "runtime")]
mod runtime;
#[cfg(feature = "runtime")]
pub use carry_chain_compiler::cuda::{ExpandError, expand as expand_cuda};
#[cfg(feature = "runtime")]
pub use runtime::*;
