//! Every tuned number, with its reason. Unless one says otherwise, it was measured on an H100 by
//! `carry-chain-bench`.

mod arch;

pub use arch::{Arch, UnknownArch};

// Kernels

/// Lanes in a warp.
pub const WARP: usize = 32;

/// Threads in a block: few enough that a kernel with 255 registers can still be launched, and the
/// four warps that `wgmma` needs.
pub const BLOCK: u32 = 128;

/// Up to this many words a row, threads that load their own rows reach the memory's speed.
pub const NARROW_ROW: usize = 6;

/// With more products than this for each word that it moves, a kernel does not wait for memory.
pub const PRODUCTS_PER_WORD: usize = 8;

/// Tiles of two cache lines matter from 2048 bits. They fit the 48 KiB that every GPU gives a block.
pub const STAGING: Staging = Staging {
    tile_words: 64,
    ahead: 64,
};

/// How a staged kernel moves its rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Staging {
    /// The most words of a row in one tile, a multiple of 4.
    pub tile_words: usize,
    /// How many words each thread keeps in flight from global memory.
    pub ahead: usize,
}

/// The GPU that a launcher's kernel is for. By default it runs on any.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Target {
    /// Its compute capability, such as 90.
    pub arch: u32,
    /// Whether reductions may use its tensor cores.
    pub tensor_cores: bool,
}

impl Target {
    /// A GPU of this compute capability, with all that it has.
    pub fn new(arch: u32) -> Self {
        Self {
            arch,
            tensor_cores: true,
        }
    }
}
