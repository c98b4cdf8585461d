//! What a call does with a batch: a list of launches, and the scratch memory that they share.
//!
//! A plan names memory by its role, so one plan runs on the emulator, on buffers, or on a piece of a
//! batch that has been staged from the host.

use crate::{Error, emulator, gpu};

/// Launches that run in order.
pub(crate) struct Plan<'a> {
    /// The size of each area of scratch memory, which holds anything at first and is freed after.
    pub scratch: Vec<usize>,
    /// Whether a GPU should keep that memory for the next such plan, even if it is large.
    pub keeps_scratch: bool,
    pub steps: Vec<Step<'a>>,
}

/// One launch.
pub(crate) struct Step<'a> {
    pub entry: &'a Entry,
    pub grid: Grid,
    pub parameters: Vec<Parameter>,
}

/// A kernel that is loaded.
pub(crate) enum Entry {
    Gpu(gpu::Function),
    Emulated(Box<emulator::Kernel>),
}

/// What a kernel is given.
pub(crate) enum Parameter {
    /// The address of the batch's operand with this index, or the first value of a range.
    Operand(usize),
    /// The same for a result.
    Result(usize),
    /// The same for an area of [`Plan::scratch`].
    Scratch(usize),
    Number(u64),
    /// A value of any other size.
    Bytes(Vec<u8>),
}

/// The shape of a launch.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Grid {
    pub blocks: [u32; 3],
    pub threads: [u32; 3],
    /// Dynamic shared memory, for each block.
    pub shared_bytes: u32,
}

impl<'a> Plan<'a> {
    /// One launch, with no scratch memory.
    pub fn of(step: Step<'a>) -> Self {
        Self {
            scratch: Vec::new(),
            keeps_scratch: false,
            steps: vec![step],
        }
    }
}

impl Grid {
    pub fn linear(blocks: usize, threads: u32) -> Result<Self, Error> {
        let blocks = i32::try_from(blocks).map_err(|_| {
            Error::Argument(format!(
                "{blocks} blocks are too many for one launch: use smaller batches"
            ))
        })?;
        Ok(Self {
            blocks: [blocks as u32, 1, 1],
            threads: [threads, 1, 1],
            shared_bytes: 0,
        })
    }
}
