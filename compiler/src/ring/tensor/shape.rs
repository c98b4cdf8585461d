//! The size of a reduction on the tensor cores, and where its bytes lie in shared memory.
//!
//! Numbers and sums cross it in *planes*, each with 16 bytes for every lane of a warp.
//!
//! The matrix is kept as `ldmatrix` and `wgmma` read it, in *cores* of 8 columns by 16 rows. Its
//! columns are shuffled so that a thread gets the sums of two adjacent bytes, which it joins into a
//! *pair*, and up to four adjacent pairs, which it stores at once.

use crate::limbs::fixed::Method;
use crate::machine::tuned::tensor::{CROSS_DOUBLED_FROM, KARATSUBA_FROM, SLAB_WORDS};
use crate::machine::{Arch, BLOCK, STATIC_SHARED_BYTES, WARP};

/// Bytes in a core.
pub const CORE: usize = 128;

/// Shared memory that is kept for a modulus, and for the counts of warps.
const KEPT_BYTES: usize = 1024;

/// Which instruction multiplies, and on which side the numbers stand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Engine {
    /// `mma.sync`, with eight numbers as its right factor.
    Warp,
    /// `wgmma`, with sixteen of each warp's numbers as its left factor.
    Block,
}

impl std::fmt::Display for Engine {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Self::Warp => "mma.sync",
            Self::Block => "wgmma",
        })
    }
}

/// The size of a reduction on the tensor cores.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Shape {
    /// What multiplies.
    pub engine: Engine,
    /// Lanes that share a number: 1 or 2.
    pub lanes: usize,
    /// L, the words in each: a multiple of 4, from 8 to 32.
    pub words: usize,
}

impl Shape {
    /// The oldest architecture that runs it.
    pub fn arch(self) -> Arch {
        match self.engine {
            Engine::Warp => Arch::FIRST_WITH_MMA,
            Engine::Block => Arch::HOPPER,
        }
    }

    /// How to multiply parts of `words` words.
    pub(super) fn method(self, words: usize, is_square: bool) -> Method {
        Method {
            karatsuba: u32::from(!is_square && words >= KARATSUBA_FROM),
            doubles_operand: words < CROSS_DOUBLED_FROM,
        }
    }

    /// Bytes of shared memory that a block needs.
    pub fn shared_bytes(self) -> usize {
        self.matrix_bytes() + self.stages_bytes() + KEPT_BYTES
    }

    /// How many further matrices fit in the shared memory that every GPU gives a block.
    pub fn spare_matrices(self) -> usize {
        STATIC_SHARED_BYTES.saturating_sub(self.shared_bytes()) / self.matrix_bytes()
    }

    /// Bytes in the planes of all warps.
    pub(super) fn stages_bytes(self) -> usize {
        self.stage_bytes() * BLOCK as usize / WARP
    }

    /// Bytes in the matrix: a row for each byte of a part, and a column for each byte of a number.
    pub(super) fn matrix_bytes(self) -> usize {
        16 * self.words * self.words * self.lanes
    }

    /// Bytes in a warp's planes.
    pub(super) fn stage_bytes(self) -> usize {
        (self.words / 4).max(self.words.min(SLAB_WORDS) / 2) * self.plane_bytes()
    }

    /// Numbers in a warp.
    pub(super) fn numbers(self) -> usize {
        WARP / self.lanes
    }

    /// Threads among which the sums of one number are dealt. A *tile* has a pair for each.
    pub(super) fn sharers(self) -> usize {
        if self.engine == Engine::Warp { 8 } else { 4 }
    }

    /// Bytes from a lane's place in a plane to that of the next lane of its group. The gap here and
    /// the one after a plane keep the eight threads of one access in different banks.
    pub(super) fn part_bytes(self) -> usize {
        16 * (self.numbers() + 8 / self.lanes)
    }

    pub(super) fn plane_bytes(self) -> usize {
        let gap = 8 / self.sharers();
        let places = self.numbers() + (self.lanes - 1) * self.part_bytes() / 16;
        16 * (places.next_multiple_of(2 * gap) + gap)
    }

    /// Bytes from a core to that of the next eight columns.
    pub(super) fn column_bytes(self) -> usize {
        CORE * self.words / 4
    }

    /// For each byte of a part, where its column starts among the part's.
    pub(super) fn columns(self) -> Vec<usize> {
        let (sharers, mut places) = (self.sharers(), Vec::new());
        for (first, count) in vectors(2 * self.words / sharers) {
            for sharer in 0..sharers {
                for tile in first..first + count {
                    places.extend([0, 1].map(|byte| match self.engine {
                        Engine::Warp => (2 * tile + byte) * self.column_bytes() + 16 * sharer,
                        Engine::Block => tile * self.column_bytes() + 16 * (2 * sharer + byte),
                    }));
                }
            }
        }
        places
    }
}

/// `0..count` in runs of 4, then of 2 and 1: the start and the length of each.
pub fn vectors(count: usize) -> impl Iterator<Item = (usize, usize)> {
    let run = move |start: usize| Some((start, 1 << (count - start).min(4).checked_ilog2()?));
    std::iter::successors(run(0), move |&(start, length)| run(start + length))
}
