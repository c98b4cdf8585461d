//! How the warps of a block agree on a count, so that they take the same branches round `wgmma`.

use crate::ir::{Access, Builder, Scope, Special, Word};
use crate::machine::WARP;

/// A word of shared memory for each warp. Nothing else is there, so a checker sees no secret in it.
pub struct Agreement {
    counts: Word,
    threads: usize,
}

impl Agreement {
    /// For a block of whole warpgroups.
    pub fn new(b: &Builder, threads: usize) -> Self {
        Self {
            counts: b.reserve(4 * threads / WARP),
            threads,
        }
    }

    /// The greatest `count` of any warp. All the lanes of one have the same.
    pub fn greatest(&self, b: &Builder, count: Word) -> Word {
        let thread = b.special(Special::Thread, self.threads as u32 - 1);
        let warp = b.shift_right(thread, WARP.ilog2());
        let own = Access::shared(b.element(self.counts, warp, 4), 0);
        b.put(own.if_less(b.digit(thread, 1, WARP), 1), &[count]);
        b.barrier(Scope::Block);
        let load = |warpgroup: usize| b.fetch(Access::shared(self.counts, 16 * warpgroup), 4);
        let counts = Vec::from_iter((0..self.threads / (4 * WARP)).flat_map(load));
        b.barrier(Scope::Block);
        b.of_first_lane(counts.into_iter().fold(Word::ZERO, |x, y| b.greater(x, y)))
    }
}
