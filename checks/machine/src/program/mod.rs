//! PTX and machine code in one form: blocks of [`Action`]s over registers and one flat memory.

mod blocks;
mod loops;
pub mod memory;
pub mod ptx;
pub mod sass;
mod trips;

use std::collections::HashMap;

use carry_chain_sass::exact::{Action, Effect, Formula};

pub use self::blocks::{Block, End};
use self::memory::{Content, Region};

/// The source of the end, which is no instruction.
pub const NOWHERE: u32 = u32::MAX;

/// One instruction, or a part of one.
pub struct Step {
    /// The line of the PTX, or the index of the instruction in the listing.
    pub source: u32,
    pub kind: StepKind,
}

pub enum StepKind {
    /// Assigns and stores, and goes on to the next step.
    Act(Action),
    /// Goes to this step if the truth holds.
    Jump(Formula, usize),
    /// Goes to a function that starts at `target`.
    Call {
        target: usize,
        /// The address that it must return to, if it is given one.
        return_address: Option<u64>,
    },
    /// Goes back to the caller, by this address if it has one. The outermost function ends.
    Return(Option<Formula>),
    Exit,
    /// Something that is not understood, and why. It matters only if it is reached.
    Unknown(String),
}

impl StepKind {
    pub fn unguarded(effects: Vec<Effect>) -> Self {
        let guard = Formula::Truth(true);
        Self::Act(Action { guard, effects })
    }
}

/// What one thread runs.
pub struct Program {
    pub steps: Vec<Step>,
    /// The first is the start and the last is the end, which is empty. Each loop is a range of
    /// them, and only the last block of a loop goes backwards.
    pub blocks: Vec<Block>,
    /// By the first block of each loop, its last, which does nothing but go back to the first.
    pub latches: HashMap<usize, usize>,
    /// All of memory, but for the arrays that the parameters point to.
    pub regions: Vec<Region>,
    /// Special registers and symbols.
    pub names: HashMap<String, Content>,
}

/// Why some code cannot be followed.
#[derive(Clone, Debug)]
pub struct Refusal {
    pub source: u32,
    pub reason: String,
}

impl Program {
    /// A program that starts at the first of `steps`.
    fn new(
        steps: Vec<Step>,
        regions: Vec<Region>,
        names: HashMap<String, Content>,
    ) -> Result<Self, Refusal> {
        let (blocks, latches) = loops::arrange(blocks::find(&steps)?)?;
        Ok(Self {
            steps,
            blocks,
            latches,
            regions,
            names,
        })
    }

    pub fn region(&self, address: u64) -> Option<&Region> {
        let mut regions = self.regions.iter();
        regions.find(|region| region.addresses.contains(&address))
    }
}
