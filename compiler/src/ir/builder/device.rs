//! The statements of whole kernels.

use super::Builder;
use crate::ir::{
    Access, Device, Long, LongOp, Scope, Slice, Special, Statement, Value, WarpProduct,
    WarpgroupProduct, Word,
};

/// Global memory that is the thread's own, in units of 16 bytes.
#[derive(Clone, Copy)]
pub struct Scratch {
    /// The address of the first unit.
    start: Long,
    /// How many units are claimed now, and the most that ever were.
    claimed: usize,
    peak: usize,
}

impl Builder {
    /// The bytes from one unit of a thread's scratch memory to its next. Those of the other lanes lie
    /// between, so that a warp reads whole cache lines.
    pub const SCRATCH_STRIDE: usize = 16 * 32;

    /// Appends `device`.
    pub fn device(&self, device: Device) {
        self.push(Statement::Device(device));
    }

    /// A word that the launch gives, which is at most `max`.
    pub fn special(&self, special: Special, max: u32) -> Word {
        let value = self.value(max);
        self.device(Device::Special(value, special));
        Word::Value(value)
    }

    /// The value of `op`.
    pub fn long(&self, op: LongOp) -> Long {
        let long = Long(self.value(u32::MAX));
        self.device(Device::Long(long, op));
        long
    }

    /// `base + index * size`
    pub fn long_element(&self, base: Long, index: Word, size: usize) -> Long {
        match index {
            Word::ZERO => base,
            _ => self.long(LongOp::ProductOfWords {
                x: index,
                y: Word::Constant(size as u32),
                addend: base,
            }),
        }
    }

    /// The smaller of `long` and `most`.
    pub fn at_most(&self, long: Long, most: u32) -> Word {
        let word = self.low_word(self.long(LongOp::Min(long, most)));
        self.narrow(word, most);
        word
    }

    /// `long`, wrapped to 32 bits.
    pub fn low_word(&self, long: Long) -> Word {
        let value = self.value(u32::MAX);
        self.device(Device::Narrow(value, long));
        Word::Value(value)
    }

    /// The address of `bytes` new bytes of shared memory, which is a multiple of 128.
    pub fn reserve(&self, bytes: usize) -> Word {
        let area = self.program.borrow().shared_areas.len();
        (self.program.borrow_mut().shared_areas).push(bytes.next_multiple_of(128));
        // Above the offset, an address says which block of a cluster it is in.
        let value = self.value(1 << 30);
        self.device(Device::SharedMemory(value, area));
        Word::Value(value)
    }

    /// Offers the global memory at `start` to [`Self::claim_scratch`].
    pub fn offer_scratch(&self, start: Long) {
        self.scratch.set(Some(Scratch {
            start,
            claimed: 0,
            peak: 0,
        }));
    }

    /// The first of `units` units of scratch memory, if the kernel has any.
    pub fn claim_scratch(&self, units: usize) -> Option<Access> {
        let mut scratch = self.scratch.get()?;
        let first = Access::global(scratch.start, scratch.claimed * Self::SCRATCH_STRIDE);
        scratch.claimed += units;
        scratch.peak = scratch.peak.max(scratch.claimed);
        self.scratch.set(Some(scratch));
        Some(first)
    }

    /// Gives back the `units` that were claimed last.
    pub fn release_scratch(&self, units: usize) {
        self.scratch.set(self.scratch.get().map(|scratch| Scratch {
            claimed: scratch.claimed - units,
            ..scratch
        }));
    }

    /// The address of the first unit of scratch memory, which the kernel must have.
    pub fn scratch_start(&self) -> Long {
        self.scratch.get().expect("a launcher has scratch").start
    }

    /// How many units of scratch memory are claimed now.
    pub fn claimed_scratch(&self) -> usize {
        self.scratch.get().map_or(0, |scratch| scratch.claimed)
    }

    /// The most units of scratch memory that have been claimed at once.
    pub fn scratch_units(&self) -> usize {
        self.scratch.get().map_or(0, |scratch| scratch.peak)
    }

    /// The `count` words at `access`.
    pub fn fetch(&self, access: Access, count: usize) -> Vec<Word> {
        let values = self.new_values(count, u32::MAX);
        self.device(Device::Load(values.clone(), access));
        words(&values)
    }

    /// Puts `words` at `access`.
    pub fn put(&self, access: Access, words: &[Word]) {
        self.device(Device::Store(access, words.to_vec()));
    }

    /// Waits for the threads in `scope`.
    pub fn barrier(&self, scope: Scope) {
        self.device(Device::Barrier(scope));
    }

    /// This lane's word of each of `count` matrices: see `Device::LoadMatrices`.
    pub fn load_matrices(&self, access: Access, count: usize) -> Vec<Word> {
        let values = self.new_values(count, u32::MAX);
        self.device(Device::LoadMatrices(values.clone(), access));
        words(&values)
    }

    /// The sums of a `WarpProduct`, which the caller knows to be at most `max`.
    pub fn warp_product(
        &self,
        left: &[Word],
        right: &[Word],
        addend: [Word; 4],
        max: u32,
    ) -> [Word; 4] {
        let sums = [(); 4].map(|()| self.value(max));
        self.device(Device::WarpProduct(WarpProduct {
            sums,
            left: left.to_vec(),
            right: right.to_vec(),
            addend,
        }));
        sums.map(Word::Value)
    }

    /// Starts a `WarpgroupProduct` for each list of slices. Gives the `count` sums of each, which will
    /// be at most `max`.
    pub fn warpgroup_products(
        &self,
        factors: Vec<Vec<Slice>>,
        count: usize,
        max: u32,
    ) -> Vec<Vec<Word>> {
        let product = |slices| WarpgroupProduct {
            sums: self.new_values(count, max),
            slices,
        };
        let products = Vec::from_iter(factors.into_iter().map(product));
        let sums = products
            .iter()
            .map(|product| words(&product.sums))
            .collect();
        self.device(Device::WarpgroupProducts(products));
        sums
    }
}

fn words(values: &[Value]) -> Vec<Word> {
    values.iter().copied().map(Word::Value).collect()
}
