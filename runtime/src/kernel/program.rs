//! A kernel's code once it is loaded, what that may assume of a batch, and its plan for one.

use carry_chain_compiler::kernel as generate;
use carry_chain_compiler::machine::Machine;
use carry_chain_compiler::schedule;
use carry_chain_syntax::{Modulus, Spec};

use super::Kernel;
use crate::Error;
use crate::batch::{Batch, Bytes, Input};
use crate::plan::{Entry, Grid, Parameter, Plan, Step};
use crate::processor::Code;

/// The most blocks with scratch memory that the emulator is given at once.
const EMULATED_BLOCKS: usize = 16;

/// What code may assume of its arguments.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Layout {
    /// For each operand, whether one value stands for the whole batch.
    pub shared: Vec<bool>,
    /// Every pointer is a multiple of 16.
    pub aligned: bool,
    /// The modulus is a shared operand, and is odd.
    pub odd_modulus: bool,
}

/// How rows are dealt to blocks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Geometry {
    pub block: u32,
    pub rows_per_block: u32,
    /// Dynamic shared memory.
    pub shared_bytes: u32,
    /// If this is not 0, a last parameter points to so much for each block, and any count of blocks
    /// covers a batch.
    pub scratch_bytes_per_block: usize,
}

/// Code with a batch's parameters, ready to launch.
pub(crate) struct Program {
    pub entry: Entry,
    pub geometry: Geometry,
    pub layout: Layout,
    /// How many results the kernel has.
    results: usize,
    /// How many blocks the processor holds at once.
    pub resident_blocks: usize,
    /// How it runs, in words.
    pub description: String,
}

impl Layout {
    /// Every operand has aligned rows of its own.
    pub fn unshared(spec: &Spec) -> Self {
        Self {
            shared: vec![false; spec.operands.len()],
            aligned: true,
            odd_modulus: false,
        }
    }

    /// What the compiler is told.
    pub fn on(&self, machine: Machine) -> schedule::Batch {
        schedule::Batch {
            shared: self.shared.clone(),
            aligned: self.aligned,
            odd_modulus: self.odd_modulus,
            machine,
        }
    }
}

impl Geometry {
    pub fn of(kernel: &generate::Kernel) -> Self {
        Self {
            block: kernel.block,
            rows_per_block: kernel.rows_per_block,
            shared_bytes: kernel.shared_bytes as u32,
            scratch_bytes_per_block: kernel.scratch_bytes_per_block,
        }
    }

    /// Blocks that need no memory of their own.
    pub fn plain(block: u32, rows_per_block: u32) -> Self {
        Self {
            block,
            rows_per_block,
            shared_bytes: 0,
            scratch_bytes_per_block: 0,
        }
    }

    /// How many blocks cover `rows` rows, if each takes one turn.
    pub fn blocks(&self, rows: usize) -> usize {
        rows.div_ceil(self.rows_per_block as usize)
    }

    /// The launch of `blocks` blocks.
    pub fn grid(&self, blocks: usize) -> Result<Grid, Error> {
        Ok(Grid {
            shared_bytes: self.shared_bytes,
            ..Grid::linear(blocks, self.block)?
        })
    }
}

impl Program {
    pub fn new(
        entry: Entry,
        geometry: Geometry,
        spec: &Spec,
        layout: &Layout,
    ) -> Result<Self, Error> {
        let resident_blocks = match &entry {
            Entry::Gpu(function) => {
                function.resident_blocks(geometry.block, geometry.shared_bytes)?
            }
            Entry::Emulated(_) => EMULATED_BLOCKS,
        };
        Ok(Self {
            entry,
            geometry,
            layout: layout.clone(),
            results: spec.result_shapes().len(),
            resident_blocks,
            description: String::new(),
        })
    }

    /// `code` is the module of `generated`.
    pub fn generated(
        code: &Code,
        generated: &generate::Kernel,
        spec: &Spec,
        layout: &Layout,
    ) -> Result<Self, Error> {
        let entry = code.entry(&generated.name)?;
        Ok(Self {
            description: generated.schedule.to_string(),
            ..Self::new(entry, Geometry::of(generated), spec, layout)?
        })
    }

    /// The launches for a batch of `rows`, or for a piece of one.
    pub fn plan(&self, rows: usize) -> Result<Plan<'_>, Error> {
        let mut blocks = self.geometry.blocks(rows);
        if self.geometry.scratch_bytes_per_block > 0 {
            // More blocks would only take more scratch memory.
            blocks = blocks.min(self.resident_blocks);
        }
        let results = (0..self.results).map(Parameter::Result);
        let operands = (0..self.layout.shared.len()).map(Parameter::Operand);
        let count = Parameter::Number(rows as u64);
        let mut plan = Plan::of(Step {
            entry: &self.entry,
            grid: self.geometry.grid(blocks)?,
            parameters: results.chain(operands).chain([count]).collect(),
        });
        if self.geometry.scratch_bytes_per_block > 0 {
            plan.scratch
                .push(blocks * self.geometry.scratch_bytes_per_block);
            plan.steps[0].parameters.push(Parameter::Scratch(0));
        }
        Ok(plan)
    }
}

impl Kernel {
    pub(super) fn layout_of(&self, batch: &Batch<'_>) -> Result<Layout, Error> {
        let results = batch.results.iter().map(|sink| sink.region());
        let operands = batch.operands.iter().map(Input::region);
        let columns = self.0.results.iter().chain(&self.0.operands);
        let mut aligned = true;
        for (region, column) in results.chain(operands).zip(columns) {
            let address = region.map_or(0, |region| region.address());
            if column.scalar_size() > 1 && !address.is_multiple_of(4) {
                return Err(Error::Argument(
                    "limbs in a view of GPU memory must start on a multiple of 4 bytes".into(),
                ));
            }
            aligned &= address.is_multiple_of(16);
        }
        let odd_modulus = match self.0.spec.modulus {
            Some(Modulus::Operand(index)) => {
                matches!(batch.operands[index], Input::Shared(Bytes::Host(bytes)) if bytes[0] % 2 == 1)
            }
            _ => false,
        };
        Ok(Layout {
            shared: batch.operands.iter().map(Input::is_shared).collect(),
            aligned,
            odd_modulus,
        })
    }
}
