//! What all the kernels of one spec have in common: its formulas, and how its state is stored.

use super::plan::Planner;
use crate::ir::Program;
use crate::kernel::build::{least_blocks, requests};
use crate::kernel::column::Column;
use crate::kernel::inputs::Operands;
use crate::kernel::map::suited;
use crate::machine::tuned::across::{
    ENOUGH_BLOCKS, MOST_LIGHT_PRODUCTS, MOST_LIGHT_STEPS, MOST_ROWS_IN_FLIGHT, SQUEEZED_REGISTERS,
    USUAL_PASSES, WIDEST_LIGHT,
};
use crate::machine::tuned::pipes;
use crate::machine::{BLOCK, Estimate, Grid, Machine};
use crate::schedule::{Batch, MultiplierKind, Schedule, Staging, Work};
use carry_chain_syntax::{Error, Reach, Spec};

/// What a kernel goes through.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Items {
    /// The rows of the batch.
    Rows,
    /// The states that an earlier kernel left.
    States,
}

/// How the holders of a block go through their items: see [`Staging::Teams`].
#[derive(Clone, Copy, Debug)]
pub struct Teams {
    pub size: usize,
    pub rows: usize,
}

/// A spec's formulas in scalars, under a schedule.
pub struct Formulas {
    pub reach: Reach,
    pub commutes: bool,
    pub identity: Spec,
    pub absorb: Spec,
    pub combine: Spec,
    pub finish: Spec,
    pub schedule: Schedule,
    pub results: Vec<Column>,
    pub operands: Operands,
    /// Each value of a state, and how many bytes into a stored state it starts.
    pub state: Vec<(Column, usize)>,
    pub state_bytes: usize,
    machine: Machine,
    row_teams: Teams,
    is_light: bool,
}

impl Formulas {
    /// A `schedule` for one row stands for the same with teams of one.
    pub fn new(spec: &Spec, batch: &Batch, schedule: Schedule) -> Result<Self, Error> {
        let across = spec.across.as_ref().expect("it works across rows");
        let batch = &batch.suited_to(spec);
        let formula = |formula| suited(formula, batch.machine).map(|own| own.into_owned());
        let (size, rows) = match schedule.staging {
            Staging::Teams { size, rows } => (size, rows),
            _ => (1, 1),
        };
        let results = Column::of_results(spec, batch);
        let columns = Column::of_operands(spec, batch, results.len());
        // The count of items comes between the operands and the lengths of the tables.
        let first_length = results.len() + columns.len() + 1;
        let (state, state_bytes) = lay_out_state(&across.combine, batch);
        Ok(Self {
            reach: across.reach,
            commutes: across.commutes,
            identity: formula(&across.identity)?,
            absorb: formula(&across.absorb)?,
            combine: formula(&across.combine)?,
            finish: formula(&across.finish)?,
            schedule: Schedule {
                staging: Staging::Teams { size, rows },
                ..schedule
            },
            results,
            operands: Operands::new(columns, first_length),
            state,
            state_bytes,
            machine: batch.machine,
            row_teams: Teams {
                size: size as usize,
                rows: rows as usize,
            },
            is_light: is_light(&across.combine)?,
        })
    }

    /// How many holders a block has.
    pub fn holders(&self) -> usize {
        (BLOCK / self.schedule.lanes()) as usize
    }

    pub fn teams(&self, items: Items) -> Teams {
        match items {
            Items::Rows => self.row_teams,
            Items::States => Teams {
                size: 1,
                rows: if self.is_light {
                    MOST_ROWS_IN_FLIGHT
                } else {
                    1
                },
            },
        }
    }

    /// The time of a `program` that goes through the rows.
    pub fn estimate(&self, program: &Program) -> Estimate {
        let loaded = &self.operands.columns[..];
        let stored = match self.reach {
            Reach::EachRow => &self.results[..],
            Reach::OneRow | Reach::EachKey(_) => &[],
        };
        let requests =
            |columns: &[Column]| columns.iter().map(|x| requests(x, &self.schedule)).sum();
        let grid = Grid {
            threads: BLOCK,
            products_per_tile: pipes::PRODUCTS_PER_TILE,
            rows_per_block: self.planner().rows_per_pass() as u32,
            bytes_per_row: loaded.iter().chain(stored).map(Column::stride).sum(),
            loads_per_row: requests(loaded),
            stores_per_row: requests(stored),
            convolves: self.schedule.multiplier == MultiplierKind::Convolution,
        };
        Estimate::new(program, grid, self.machine).for_one_of(USUAL_PASSES)
    }

    /// How many blocks of a `program` that applies the formulas ptxas is told to fit on a multiprocessor.
    pub fn least_blocks(&self, program: &Program) -> Result<Option<u32>, Error> {
        let usual = least_blocks(&self.absorb, &self.schedule, || self.estimate(program))?;
        Ok(usual.or_else(|| self.squeezed_blocks(program)))
    }

    /// Under a key, the count of blocks that just fails to fit with the registers of `program`.
    fn squeezed_blocks(&self, program: &Program) -> Option<u32> {
        let is_keyed = matches!(self.reach, Reach::EachKey(_));
        if !is_keyed || self.is_light || self.schedule.uses_tensor_cores() {
            return None;
        }
        let estimate = self.estimate(program);
        let squeezed = estimate.resident_with(SQUEEZED_REGISTERS);
        (squeezed > estimate.resident && squeezed <= ENOUGH_BLOCKS).then_some(squeezed as u32)
    }

    pub fn planner(&self) -> Planner {
        Planner {
            reach: self.reach,
            results: self.results.len(),
            operands: self.operands.columns.len(),
            tables: Vec::from_iter(self.absorb.table_operands()),
            holders: self.holders(),
            row_teams: self.teams(Items::Rows),
            state_teams: self.teams(Items::States),
            is_light: self.is_light,
            multiprocessors: self.machine.multiprocessors as usize,
            state_bytes: self.state_bytes,
            shared_bytes: Vec::new(),
        }
    }
}

/// The values of the state that `combine` gives, one after another, and the size of them all. This is
/// the same under every schedule, so that one GPU can go on from another's states.
fn lay_out_state(combine: &Spec, batch: &Batch) -> (Vec<(Column, usize)>, usize) {
    let mut state = Vec::new();
    let mut end = 0usize;
    let mut alignment = 4;
    for column in Column::of_results(combine, batch) {
        let column = Column {
            is_bool: false,
            is_aligned: true,
            ..column
        };
        let access = 4 * column.unit(&[column.row_words()]);
        let start = end.next_multiple_of(access);
        alignment = alignment.max(access);
        end = start + column.row_bytes();
        state.push((column, start));
    }
    (state, end.next_multiple_of(alignment))
}

/// Whether `formula` takes less time than a load from memory.
pub fn is_light(formula: &Spec) -> Result<bool, Error> {
    let work = Work::of(formula)?;
    let products = work.products.max(1) * work.quadratic.pow(2);
    let is_short = work.steps <= MOST_LIGHT_STEPS && !work.has_loops;
    let has_few_products =
        work.products == 0 && work.modulus > 0 || products <= MOST_LIGHT_PRODUCTS;
    Ok(is_short && has_few_products && work.widest <= WIDEST_LIGHT)
}
