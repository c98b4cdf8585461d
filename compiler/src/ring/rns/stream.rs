//! Brings the two extensions' matrices to shared memory.
//!
//! If they fit, they are copied once. If not, they pass through a ring of *stages*, a chunk in each, again
//! for every product. A stage has two mbarriers: one says that it is *full*, and the other that every warp
//! has *emptied* it. The block's last warp is the *feeder*, which then starts the copy of a later chunk.
//! Each matrix goes round the ring an even number of times, so every wait knows its parity.

use super::bases::Bases;
use super::matrix::{CORE, slot_bytes};
use super::shape::Shape;
use crate::ir::{Access, Array, ArrayId, Builder, Device, LongOp, Scope, Transfer, Word};
use crate::machine::{STATIC_SHARED_BYTES, WARP};
use std::ops::Range;

/// Where the matrices are in shared memory. Descriptors that are literals cost no registers, and ptxas
/// spills those that it has to compute.
const ADDRESS: usize = DRIVERS_BYTES + SLACK;

/// The start of shared memory that the driver keeps for itself on Hopper.
const DRIVERS_BYTES: usize = 1024;

/// The kernel's small areas follow that, and have fewer bytes than this. The large one comes next.
const SLACK: usize = 512;

/// An extension, by the base that it gives.
#[derive(Clone, Copy, PartialEq)]
pub enum To {
    First,
    Second,
}

impl Shape {
    fn outputs(self, to: To) -> usize {
        self.slots[to as usize]
    }

    pub(super) fn inputs(self, to: To) -> usize {
        self.slots[1 - to as usize]
    }

    /// The output slots of each chunk.
    pub(super) fn chunks(self, to: To) -> Vec<Range<usize>> {
        let slots = self.outputs(to);
        let count = (slots.div_ceil(self.chunk)).next_multiple_of((2 * self.stages).max(1));
        Vec::from_iter((0..count).map(|at| at * slots / count..(at + 1) * slots / count))
    }

    /// Where the columns of an output `slot` start, among both matrices.
    fn offset(self, to: To, slot: usize) -> usize {
        let before = match to {
            To::First => 0,
            To::Second => self.offset(To::First, self.outputs(To::First)),
        };
        before + slot * slot_bytes(self.inputs(to))
    }

    fn stage_bytes(self) -> usize {
        self.chunk * slot_bytes(self.slots[0].max(self.slots[1]))
    }

    /// The shared memory that the matrices take.
    fn matrix_bytes(self) -> usize {
        match self.stages {
            0 => self.offset(To::Second, self.outputs(To::Second)),
            stages => stages * self.stage_bytes(),
        }
    }

    /// The shared memory of a [`Stream`] with `extra` bytes after the matrices.
    pub(super) fn stream_bytes(self, extra: usize) -> usize {
        // With less, the area would not be in the memory that the launch gives.
        (SLACK + self.matrix_bytes() + extra).max(STATIC_SHARED_BYTES)
    }
}

pub struct Stream {
    shape: Shape,
    /// The warp's place in its block, and the lane's in its warp.
    warp: Word,
    lane: Word,
    /// [`ADDRESS`], as a pointer into its area.
    start: Word,
    barriers: Word,
    matrices: ArrayId,
}

impl Stream {
    /// Reserves its shared memory, with `extra` bytes after the matrices.
    pub fn new(b: &Builder, shape: Shape, bases: &Bases, thread: Word, extra: usize) -> Self {
        let area = b.reserve(shape.stream_bytes(extra));
        let mask = Word::Constant((SLACK as u32).wrapping_neg());
        let start = b.and(b.past(area, SLACK), mask);
        Self {
            shape,
            warp: b.of_first_lane(b.shift_right(thread, WARP.ilog2())),
            lane: b.digit(thread, 1, WARP),
            start,
            barriers: b.reserve(8 * (1 + 2 * shape.stages)),
            matrices: b.array(Array::Constant(bases.extensions.concat())),
        }
    }

    pub fn start(&self) -> Word {
        self.start
    }

    /// Not 0 if shared memory is laid out so that the descriptors would miss the matrices.
    pub fn is_misplaced(&self, b: &Builder) -> Word {
        b.not(b.equal(self.start, Word::Constant(ADDRESS as u32)))
    }

    /// The address of the extra bytes.
    pub fn extra(&self, b: &Builder) -> Word {
        b.past(self.start, self.shape.matrix_bytes())
    }

    /// The barrier of what is copied once.
    fn loaded(&self) -> Access {
        Access::shared(self.barriers, 0)
    }

    fn full(&self, stage: usize) -> Access {
        Access::shared(self.barriers, 8 + 16 * stage)
    }

    fn emptied(&self, stage: usize) -> Access {
        Access::shared(self.barriers, 16 + 16 * stage)
    }

    fn as_feeder(&self, b: &Builder, work: impl FnOnce()) {
        b.if_less(self.shape.threads() / WARP - 2, self.warp, work);
    }

    /// The whole warp waits, but only its first lane does anything else.
    fn transfer(&self, b: &Builder, transfer: Transfer, barrier: Access) {
        let barrier = match transfer {
            Transfer::Await(_) => barrier,
            _ => barrier.if_less(self.lane, 1),
        };
        b.device(Device::Transfer(transfer, barrier));
    }

    /// Starts the stream, and copies `constants` to the start of the extra bytes.
    pub fn open(&self, b: &Builder, constants: Vec<u32>) {
        b.step("bring the matrices to shared memory");
        let shape = self.shape;
        let transfer = |transfer, barrier| self.transfer(b, transfer, barrier);
        let copies = if shape.stages == 0 { 2 } else { 1 };
        self.as_feeder(b, || {
            transfer(Transfer::Open(copies), self.loaded());
            for stage in 0..shape.stages {
                transfer(Transfer::Open(1), self.full(stage));
                let warps = shape.threads() / WARP;
                transfer(Transfer::Open(warps as u32), self.emptied(stage));
            }
        });
        b.barrier(Scope::BlockAndTensorCores);
        self.as_feeder(b, || {
            let copy = |array, offset: usize, bytes: usize| {
                let whole = Transfer::Copy {
                    to: Access::shared(self.start, offset),
                    from: Access::global(b.long(LongOp::Table(array)), 0),
                    bytes: Word::Constant(bytes as u32),
                };
                transfer(whole, self.loaded());
            };
            let bytes = 4 * constants.len();
            copy(
                b.array(Array::Constant(constants)),
                shape.matrix_bytes(),
                bytes,
            );
            if shape.stages == 0 {
                copy(self.matrices, 0, shape.matrix_bytes());
            }
            for stage in 0..shape.stages {
                self.fill(b, stage, self.source(To::First, stage));
            }
        });
        transfer(Transfer::Await(0), self.loaded());
    }

    /// Waits for the copies that are still under way, which must not outlive the block.
    pub fn close(&self, b: &Builder) {
        b.barrier(Scope::Block);
        let transfer = |transfer, barrier| self.transfer(b, transfer, barrier);
        self.as_feeder(b, || {
            transfer(Transfer::Close, self.loaded());
            for stage in 0..self.shape.stages {
                transfer(Transfer::Await(0), self.full(stage));
                transfer(Transfer::Close, self.full(stage));
                transfer(Transfer::Close, self.emptied(stage));
            }
        });
    }

    /// The offset of a `chunk` among the matrices, and its bytes.
    fn source(&self, to: To, chunk: usize) -> [Word; 2] {
        let slots = &self.shape.chunks(to)[chunk];
        let [start, end] = [slots.start, slots.end].map(|slot| self.shape.offset(to, slot) as u32);
        [start.into(), (end - start).into()]
    }

    fn fill(&self, b: &Builder, stage: usize, [offset, bytes]: [Word; 2]) {
        let from = b.long_element(b.long(LongOp::Table(self.matrices)), offset, 1);
        let copy = Transfer::Copy {
            to: Access::shared(self.start, stage * self.shape.stage_bytes()),
            from: Access::global(from, 0),
            bytes,
        };
        self.transfer(b, copy, self.full(stage));
    }

    /// The stage of a `chunk`, and the parity of its phase there, unless it stays in shared memory.
    fn turn(&self, chunk: usize) -> Option<(usize, u32)> {
        let round = chunk.checked_div(self.shape.stages)?;
        Some((chunk % self.shape.stages, round as u32 % 2))
    }

    /// Waits for a `chunk`. Gives the descriptor of its rows from each input slot on.
    pub fn acquire(&self, b: &Builder, to: To, chunk: usize) -> impl Fn(usize) -> [Word; 2] {
        let shape = self.shape;
        let offset = match self.turn(chunk) {
            None => shape.offset(to, shape.chunks(to)[chunk].start),
            Some((stage, parity)) => {
                self.transfer(b, Transfer::Await(parity), self.full(stage));
                stage * shape.stage_bytes()
            }
        };
        // Its place, the step to the next rows and that to the next columns, in units of 16 bytes.
        move |slot| {
            let low = ((ADDRESS + offset + slot * CORE) / 16) | ((CORE / 16) << 16);
            [low, shape.inputs(to) * CORE / 16].map(|word| Word::Constant(word as u32))
        }
    }

    /// Says that this warp has finished with a `chunk`.
    pub fn release(&self, b: &Builder, chunk: usize) {
        if let Some((stage, _)) = self.turn(chunk) {
            self.transfer(b, Transfer::Arrive, self.emptied(stage));
        }
    }

    /// Replaces a `chunk`, once all have released it. The next extension is to the second base if the top
    /// bit of `goes_on` is set.
    pub fn refill(&self, b: &Builder, to: To, chunk: usize, goes_on: Word) {
        let Some((stage, parity)) = self.turn(chunk) else {
            return;
        };
        self.as_feeder(b, || {
            let later = chunk + self.shape.stages;
            let source = match later.checked_sub(self.shape.chunks(to).len()) {
                None => self.source(to, later),
                Some(next) => {
                    let [first, second] = [To::First, To::Second].map(|to| self.source(to, next));
                    [0, 1].map(|at| b.select(goes_on, second[at], first[at]))
                }
            };
            self.transfer(b, Transfer::Await(parity), self.emptied(stage));
            self.fill(b, stage, source);
        });
    }
}
