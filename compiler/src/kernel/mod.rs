//! Whole kernels over a batch of rows, built as IR.
//!
//! A *job* says what is done with one row: `map` applies a formula to it, and `range_check` compares
//! its residues with their modulus. A *layout* gives rows to threads and moves their words: `direct`,
//! `tiles`, `together` or `inverse`, as the schedule says. The passes run once, on the whole.
//!
//! Work [`across`] rows takes several kernels, and a plan that says how to launch them.

pub mod across;
mod ballast;
mod build;
mod column;
mod direct;
mod frame;
mod index_check;
mod inputs;
mod inverse;
mod map;
mod range_check;
mod seat;
mod tiles;
mod together;

pub use crate::print::ptx::Hints;
pub use index_check::{index_check, operands_of_indices};
pub use map::{check, choices, launcher, map, map_ir, map_with_hints, offered, plain, plain_tuned};
pub use range_check::range_check;

use crate::schedule::Schedule;

/// A module with one entry, and how to launch it.
///
/// The kernel of a formula takes the results' pointers, the operands' pointers, a `u64` count of rows,
/// one of entries for each table, and a pointer to scratch memory if it needs any. A range is passed as
/// its first value. A result may be the same array as an operand whose rows have its size.
#[derive(Clone, Debug)]
pub struct Kernel {
    /// The module's text.
    pub ptx: String,
    /// The entry's name.
    pub name: String,
    /// How it runs.
    pub schedule: Schedule,
    /// Threads in a block.
    pub block: u32,
    /// Rows that one block computes at a time.
    pub rows_per_block: u32,
    /// The dynamic shared memory to launch it with.
    pub shared_bytes: usize,
    /// The global scratch memory that it needs for each block, aligned to 16 bytes. If that is not 0,
    /// any count of blocks covers the batch, since each goes on to further rows. So launch no more
    /// than the GPU holds at once.
    pub scratch_bytes_per_block: usize,
    /// Work across rows has several entries, and this says how to launch them. The fields above are then
    /// of the main one, but `name` is only how their names start.
    pub across: Option<across::plan::Planner>,
}
