//! Whole PTX modules that run a spec over a batch.
//!
//! Every kernel takes the results' pointers, the operands' pointers and a `u64` count of rows.

mod ballast;
mod module;
mod per_thread;
mod spread;
mod staged;
mod tile;

pub use staged::Staging;

use crate::cost::Cost;
use crate::ir::Program;
use carry_chain_syntax::{Error, Spec};

/// Threads in a block: few enough that a kernel with 255 registers can still be launched.
const BLOCK: u32 = 128;

/// Up to this many words a row, threads that load their own rows reach the memory's speed.
const NARROW_ROW: usize = 6;

/// With more products than this for each word that it moves, a kernel does not wait for memory.
const PRODUCTS_PER_WORD: usize = 8;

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
    /// This many lanes, a power of two up to 32, share each row of a modular formula.
    Spread(u32),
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
    if let Some(lanes) = crate::limbs::lanes::best_count(spec) {
        return batch_in(spec, name, options, Layout::Spread(lanes));
    }
    let program = module::lower_fixed(spec)?;
    let (results, operands) = module::columns(spec, &program, name);
    let words = || results.iter().chain(&operands).map(|column| column.words);
    let waits_for_memory = Cost::of(&program).wide <= PRODUCTS_PER_WORD * words().sum::<usize>();
    let is_wide = words().any(|words| words > NARROW_ROW);
    let staging = (is_wide && waits_for_memory).then(Staging::default);
    row_per_thread(spec, &program, name, options, staging)
}

/// [`batch`] in `layout`, for tests and tuning. A layout that cannot run `spec` gives way to
/// [`Layout::PerThread`].
pub fn batch_in(
    spec: &Spec,
    name: &str,
    options: &Options,
    layout: Layout,
) -> Result<Kernel, Error> {
    let staging = match (layout, crate::limbs::lanes::widths(spec)) {
        (Layout::Spread(lanes), Some((words, _))) => {
            return spread::kernel(spec, words, name, options, lanes);
        }
        (Layout::Staged(staging), _) => Some(staging),
        _ => None,
    };
    row_per_thread(spec, &module::lower_fixed(spec)?, name, options, staging)
}

fn row_per_thread(
    spec: &Spec,
    program: &Program,
    name: &str,
    options: &Options,
    staging: Option<Staging>,
) -> Result<Kernel, Error> {
    match staging.and_then(|staging| Some((staging, staged::straight_line(program)?))) {
        Some((staging, code)) => staged::kernel(spec, program, &code, name, options, staging),
        None => per_thread::kernel(spec, program, name, None, options, false),
    }
}
