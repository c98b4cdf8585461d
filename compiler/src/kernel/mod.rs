//! Whole PTX modules that run a spec over a batch.
//!
//! Every kernel takes the results' pointers, the operands' pointers and a `u64` count of rows.

mod ballast;
mod module;
mod per_thread;
mod spread;
mod staged;
mod tile;

pub use spread::Spreading;
pub use staged::Staging;

use crate::ir::Program;
use carry_chain_syntax::{Error, Spec};

/// A module with one entry, and how to launch it.
#[derive(Clone, Debug)]
pub struct Kernel {
    /// The module's text.
    pub ptx: String,
    /// The entry's name.
    pub name: String,
    /// Threads in a block.
    pub block: u32,
    /// Rows that one block computes.
    pub rows_per_block: u32,
}

/// What a launcher knows about its arguments.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Options {
    /// For each operand, whether it is one value for the whole batch. Missing entries are false.
    pub shared: Vec<bool>,
    /// Whether every pointer is a multiple of 16.
    pub aligned: bool,
}

impl Options {
    pub(crate) fn is_shared(&self, operand: usize) -> bool {
        self.shared.get(operand) == Some(&true)
    }
}

/// How rows are given to threads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layout {
    /// Each thread loads, computes and stores one row.
    PerThread,
    /// Each thread computes one row, but a warp loads and stores its rows together.
    Staged(Staging),
    /// A group of lanes shares each row of a modular formula.
    Spread(Spreading),
}

/// The kernel with one row for each thread, for any block size. `arch` is a number such as 90.
pub fn plain(spec: &Spec, name: &str, arch: Option<u32>) -> Result<Kernel, Error> {
    plain_from(spec, &module::lower_fixed(spec)?, name, arch)
}

/// [`plain`], around a program that was lowered from `spec` with literal lengths.
pub fn plain_from(
    spec: &Spec,
    program: &Program,
    name: &str,
    arch: Option<u32>,
) -> Result<Kernel, Error> {
    let options = Options {
        shared: Vec::new(),
        aligned: true,
    };
    per_thread::kernel(spec, program, name, arch, &options, true)
}

/// The fastest kernel for `options`. It must be launched with its own block size.
pub fn batch(spec: &Spec, name: &str, options: &Options) -> Result<Kernel, Error> {
    let words = spec.words(&spec.limbs).unwrap_or(0);
    let layout = if words > 12 {
        Layout::Staged(Staging {
            block: 128,
            tile_words: 32,
            ahead: 64,
            hint: 0,
        })
    } else {
        Layout::PerThread
    };
    batch_in(spec, name, options, layout)
}

/// [`batch`] in `layout`, for tests and tuning. A layout that cannot run `spec` gives way to
/// [`Layout::PerThread`].
pub fn batch_in(
    spec: &Spec,
    name: &str,
    options: &Options,
    layout: Layout,
) -> Result<Kernel, Error> {
    if let (Layout::Spread(spreading), Some((words, _))) = (layout, crate::lanes::widths(spec)) {
        return spread::kernel(spec, words, name, options, spreading);
    }
    let program = module::lower_fixed(spec)?;
    match (layout, staged::straight_line(&program)) {
        (Layout::Staged(staging), Some(code)) => {
            staged::kernel(spec, &program, &code, name, options, staging)
        }
        _ => per_thread::kernel(spec, &program, name, None, options, false),
    }
}
