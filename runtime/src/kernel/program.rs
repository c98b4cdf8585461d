//! A kernel's code once it is loaded, what that may assume of a batch, and its plan for one.

use carry_chain_compiler::kernel as generate;
use carry_chain_syntax::Modulus;

use super::Kernel;
use crate::Error;
use crate::batch::{Batch, Bytes, Input};
use crate::plan::{Entry, Grid, Parameter, Plan, Step};

/// What code may assume of its arguments.
#[derive(Clone, PartialEq, Eq)]
pub(crate) struct Layout {
    /// For each operand, whether one value stands for the whole batch.
    pub shared: Vec<bool>,
    /// Every pointer is a multiple of 16.
    pub aligned: bool,
    /// The modulus is a shared operand, and is odd.
    pub odd_modulus: bool,
}

/// How rows are dealt to blocks.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Geometry {
    pub block: u32,
    pub rows_per_block: u32,
}

/// Code with a batch's parameters, ready to launch.
pub(crate) struct Program {
    pub entry: Entry,
    pub geometry: Geometry,
    pub layout: Layout,
    /// How many results the kernel has.
    pub results: usize,
}

impl Geometry {
    pub fn of(kernel: &generate::Kernel) -> Self {
        Self {
            block: kernel.block,
            rows_per_block: kernel.rows_per_block,
        }
    }
}

impl Program {
    /// The launches for a batch of `rows`, or for a piece of one.
    pub fn plan(&self, rows: usize) -> Result<Plan<'_>, Error> {
        let Geometry {
            block,
            rows_per_block,
        } = self.geometry;
        let results = (0..self.results).map(Parameter::Result);
        let operands = (0..self.layout.shared.len()).map(Parameter::Operand);
        let count = Parameter::Number(rows as u64);
        Ok(Plan::of(Step {
            entry: &self.entry,
            grid: Grid::linear(rows.div_ceil(rows_per_block as usize), block)?,
            parameters: results.chain(operands).chain([count]).collect(),
        }))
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

    /// Every operand has rows of its own.
    pub(crate) fn unshared(&self) -> Layout {
        Layout {
            shared: vec![false; self.0.operands.len()],
            aligned: true,
            odd_modulus: false,
        }
    }
}
