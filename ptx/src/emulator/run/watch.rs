//! The rules of `wgmma` that span the warps of a block: that the four of a warpgroup do the same,
//! and that a proxy fence follows each store to a matrix.

use std::cell::Cell;

use super::Task;
use super::rows::{Lanes, each, join};
use super::warp::Warp;
use crate::emulator::address::{SHARED_END, Space};
use crate::emulator::code::{Access, Code, Value};
use crate::emulator::{Error, ErrorKind};

/// Stands for a sequence of values, to tell whether any has changed.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Digest(u64);

impl Digest {
    fn with(self, value: u64) -> Self {
        Self(
            (self.0 ^ value)
                .wrapping_add(1)
                .wrapping_mul(0x9e37_79b9_7f4a_7c15)
                .rotate_left(29),
        )
    }

    pub fn of<'a>(blocks: impl IntoIterator<Item = &'a Lanes>) -> Self {
        let pairs = blocks.into_iter().flat_map(|block| block.0.as_chunks().0);
        pairs.fold(Self::default(), |digest, &[low, high]| {
            digest.with(join(low, high))
        })
    }
}

/// The `wgmma` instructions that a warp has run, with their descriptors.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Trace {
    count: u64,
    digest: Digest,
    last_line: u32,
}

/// What is checked across the warps of a block.
pub struct Watch {
    /// How many proxy fences there have been, plus one.
    epoch: Cell<u64>,
    /// The epoch of the last store to each 16 bytes of shared memory.
    stores: Vec<Cell<u64>>,
    traces: [Cell<Trace>; 32],
}

impl Watch {
    pub fn new(code: &Code) -> Option<Self> {
        (!code.async_products.is_empty()).then(|| Self {
            epoch: Cell::new(1),
            stores: vec![Cell::new(0); SHARED_END as usize / 16],
            traces: Default::default(),
        })
    }

    pub fn proxy_fence(&self) {
        self.epoch.set(self.epoch.get() + 1);
    }

    /// Whether these 16 bytes were written since the last proxy fence.
    pub fn is_unfenced(&self, address: u64) -> bool {
        self.stores[address as usize / 16] == self.epoch
    }

    /// Checks that the warps of each warpgroup did the same, and gets ready for another block.
    pub fn finish_block(&self, block: u64) -> Result<(), Error> {
        self.proxy_fence();
        let traces = self.traces.each_ref().map(Cell::take);
        let Some(odd) = (0..32).find(|&warp| traces[warp] != traces[warp & !3]) else {
            return Ok(());
        };
        let (first, [ours, theirs]) = (odd & !3, [traces[odd], traces[odd & !3]]);
        let difference = match (ours.count, theirs.count) {
            (ours, theirs) if ours != theirs => {
                format!("warp {odd} ran {ours} and warp {first} ran {theirs}")
            }
            _ => format!("warp {odd} and warp {first} differ, here or earlier"),
        };
        let message = format!(
            "the four warps of a warpgroup must run the same `wgmma` instructions with the same descriptors, but {difference}"
        );
        Err(Error {
            thread: Some((block, 32 * odd as u32)),
            ..Error::new(ErrorKind::Diverged, message).at(ours.last_line.max(theirs.last_line))
        })
    }
}

impl Warp<'_> {
    pub fn note_store(&self, access: &Access, base: Value, lanes: u32, task: &Task) {
        let Some(watch) = &task.watch else { return };
        for lane in each(lanes) {
            if let (Space::Shared, address) = self.address(access, base, lane) {
                watch.stores[address as usize / 16].set(watch.epoch.get());
            }
        }
    }

    pub fn trace(&self, operands: &[u64], task: &Task) {
        if let Some(watch) = &task.watch {
            watch.traces[self.first_thread as usize / 32].update(|trace| Trace {
                count: trace.count + 1,
                digest: operands
                    .iter()
                    .copied()
                    .fold(trace.digest.with(self.at.into()), Digest::with),
                last_line: self.code.lines[self.at as usize],
            });
        }
    }
}
