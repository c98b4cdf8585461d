//! A kernel's code once it is loaded, what that may assume of a batch, and its plan for one.

use std::collections::BTreeMap;

use carry_chain_compiler::kernel as generate;
use carry_chain_compiler::kernel::across::plan::{Argument, Planner, Role, Stage};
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
    /// For each, whether it is a range.
    pub ranges: Vec<bool>,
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
    pub results: usize,
    /// The size of an entry of each operand that is a table, by its index.
    tables: BTreeMap<usize, usize>,
    /// For work across rows, `entry` is only the main one of these.
    across: Option<Across>,
    /// How many blocks the processor holds at once.
    pub resident_blocks: usize,
    /// How it runs, in words.
    pub description: String,
}

/// The kernels of a spec that works across rows.
struct Across {
    planner: Planner,
    entries: Vec<(Role, Entry)>,
}

impl Layout {
    /// Every operand has aligned rows of its own.
    pub fn unshared(spec: &Spec) -> Self {
        Self {
            shared: vec![false; spec.operands.len()],
            ranges: vec![false; spec.operands.len()],
            aligned: true,
            odd_modulus: false,
        }
    }

    /// What the compiler is told.
    pub fn on(&self, machine: Machine) -> schedule::Batch {
        schedule::Batch {
            shared: self.shared.clone(),
            ranges: self.ranges.clone(),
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
        let columns = spec.operand_columns();
        Ok(Self {
            entry,
            geometry,
            layout: layout.clone(),
            results: spec.result_shapes().len(),
            tables: BTreeMap::from_iter(spec.table_operands().map(|at| (at, columns[at].size()))),
            across: None,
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
        let name = &generated.name;
        let (entry, across) = match generated.across.clone() {
            None => (code.entry(name)?, None),
            Some(planner) => {
                let load = |&role: &Role| Ok((role, code.entry(&role.entry(name))?));
                let entries = planner
                    .roles()
                    .iter()
                    .map(load)
                    .collect::<Result<_, Error>>()?;
                let main = code.entry(&planner.main().entry(name))?;
                (main, Some(Across { planner, entries }))
            }
        };
        Ok(Self {
            across,
            description: generated.schedule.to_string(),
            ..Self::new(entry, Geometry::of(generated), spec, layout)?
        })
    }

    /// The launches for `batch`. Of a formula of one row, that may be a piece of another.
    pub fn plan(&self, batch: &Batch<'_>) -> Result<Plan<'_>, Error> {
        if self.across.is_some() {
            return self.plan_stage(Stage::Whole, batch);
        }
        let rows = batch.rows;
        let mut blocks = self.geometry.blocks(rows);
        if self.geometry.scratch_bytes_per_block > 0 {
            // More blocks would only take more scratch memory.
            blocks = blocks.min(self.resident_blocks);
        }
        let results = (0..self.results).map(Parameter::Result);
        let operands = (0..self.layout.shared.len()).map(Parameter::Operand);
        let count = Parameter::Number(rows as u64);
        let lengths = self.tables.keys().map(|&table| self.length(batch, table));
        let mut plan = Plan::of(Step {
            entry: &self.entry,
            grid: self.geometry.grid(blocks)?,
            parameters: results
                .chain(operands)
                .chain([count])
                .chain(lengths)
                .collect(),
        });
        if self.geometry.scratch_bytes_per_block > 0 {
            plan.scratch
                .push(blocks * self.geometry.scratch_bytes_per_block);
            plan.steps[0].parameters.push(Parameter::Scratch(0));
        }
        Ok(plan)
    }

    /// The launches for one `stage` of work across rows.
    pub fn plan_stage(&self, stage: Stage, batch: &Batch<'_>) -> Result<Plan<'_>, Error> {
        let Across { planner, entries } = self.across.as_ref().expect("only that has stages");
        let groups = batch.groups.unwrap_or(1);
        let plan = planner.plan(stage, batch.rows, groups, self.resident_blocks);
        let parameter = |argument: Argument| match argument {
            Argument::Result(index) => Parameter::Result(index),
            Argument::Operand(index) => Parameter::Operand(index),
            Argument::Length(table) => self.length(batch, table),
            Argument::Scratch(index) => Parameter::Scratch(index),
            Argument::Number(number) => Parameter::Number(number as u64),
        };
        let mut steps = Vec::new();
        for launch in plan.launches {
            let own = entries.iter().find(|(role, _)| *role == launch.role);
            steps.push(Step {
                entry: &own.expect("the module has every kernel of its plans").1,
                grid: Grid {
                    shared_bytes: planner.shared_bytes(launch.role) as u32,
                    ..Grid::linear(launch.blocks, self.geometry.block)?
                },
                parameters: launch.arguments.into_iter().map(parameter).collect(),
            });
        }
        Ok(Plan {
            scratch: plan.scratch,
            keeps_scratch: batch.groups.is_some() && batch.host_row_size() == 0,
            steps,
        })
    }

    /// The size of what goes from row to row.
    pub fn state_bytes(&self) -> usize {
        (self.across.as_ref()).map_or(0, |across| across.planner.state_bytes)
    }

    fn length(&self, batch: &Batch<'_>, table: usize) -> Parameter {
        Parameter::Number((batch.operand(table).size() / self.tables[&table]) as u64)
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
            ranges: Vec::from_iter(batch.operands.iter().map(|x| matches!(x, Input::Range(_)))),
            aligned,
            odd_modulus,
        })
    }

    /// `layout`, with rows in memory for the keys, which are sorted, and for a range that is checked.
    pub(super) fn with_rows_where_needed(&self, layout: &Layout) -> Layout {
        let mut layout = layout.clone();
        if let Some(key) = self.0.spec.key() {
            layout.shared[key] = false;
        }
        for operand in self.0.rules.operands() {
            layout.ranges[operand] = false;
        }
        layout
    }
}
