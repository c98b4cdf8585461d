//! Puts a job in its layout, and makes a module of that.

use super::ballast::ballast;
use super::column::Column;
use super::frame::{Failure, Frame, Job};
use super::{Hints, Kernel, direct, tiles, together};
use crate::function::{builder, rules};
use crate::ir::{Builder, Entry, LongOp, Parameter, Program, Scope, Special, Word};
use crate::machine::tuned::{convolution, tensor};
use crate::machine::{Arch, BLOCK, Cost, Estimate, Grid, Machine, WARP};
use crate::passes::{self, Rules};
use crate::print::ptx;
use crate::schedule::{Holder, MultiplierKind, Schedule, Staging, Work};
use carry_chain_syntax::{Error, Span, Spec};

/// All that decides a kernel's code.
pub struct Design<'a> {
    /// What heads it, and whose items it keeps to.
    pub spec: &'a Spec,
    pub schedule: Schedule,
    pub machine: Machine,
    pub job: &'a dyn Job,
    /// The names of the pointers that come before the operands'.
    pub outputs: Vec<String>,
    /// Those of them that are columns.
    pub results: Vec<Column>,
    pub operands: Vec<Column>,
    /// Whether it may ask for scratch memory, which is a further parameter.
    pub may_use_scratch: bool,
}

/// A kernel before its passes.
struct Draft {
    b: Builder,
    /// In a layout that can take ballast, a word that is never 0.
    never_zero: Option<Word>,
}

impl Design<'_> {
    /// The estimated time of the kernel.
    pub fn price(&self) -> Result<Estimate, Failure> {
        Ok(self.estimate(&live_part(&self.draft(0)?.b)))
    }

    /// The verified kernel, with these `notes` after its heading.
    pub fn entry(&self, name: &str, notes: &[String]) -> Result<(Entry, usize), Error> {
        let is_identifier = name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
            && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        if !is_identifier || name == "_" || name == "WARP_SZ" {
            let message =
                format!("{name:?} cannot name a kernel; use ASCII letters, digits and `_`");
            return Err(Error::new(Span::default(), message));
        }
        let as_error = |failure| match failure {
            Failure::Spec(error) => error,
            Failure::Schedule(refusal) => Error::new(Span::default(), refusal.to_string()),
        };
        let mut draft = self.draft(0).map_err(as_error)?;
        // How much scratch memory a thread needs shows only once the code is there.
        let units = draft.b.scratch_units();
        if units > 0 {
            draft = self.draft(units).map_err(as_error)?;
        }
        if let Some(never_zero) = draft.never_zero {
            let program = live_part(&draft.b);
            if self.estimate(&program).is_bound_by_the_multiplier() {
                let cost = Cost::of_body(&program.bodies().flatten().cloned().collect::<Vec<_>>());
                ballast(&draft.b, cost, never_zero);
            }
        }
        let mut program = draft.b.finish(Vec::new());
        let rules = Rules {
            is_kernel: true,
            ..rules(self.spec)
        };
        passes::finish(&mut program, rules);
        program.header.extend_from_slice(notes);
        let entry = Entry {
            name: name.to_owned(),
            parameters: self.parameters(&program, units > 0),
            block: (!self.takes_any_block(units)).then_some(BLOCK),
            least_blocks: self.least_blocks(&program)?,
            program,
        };
        Ok((entry, 16 * units * BLOCK as usize))
    }

    /// The module for `arch`, or for the oldest architecture that can run it if that is later.
    pub fn module(&self, built: (Entry, usize), arch: Arch, hints: Hints) -> Kernel {
        let (entry, scratch_bytes_per_block) = built;
        let arch = match self.schedule.multiplier {
            MultiplierKind::Fold(shape) => shape.arch(),
            MultiplierKind::Convolution => Arch::FIRST_WITH_MMA,
            MultiplierKind::Integer => arch,
        };
        Kernel {
            ptx: ptx::module(&entry, arch, hints),
            schedule: self.schedule,
            block: BLOCK,
            rows_per_block: self.rows_per_block(),
            shared_bytes: ptx::dynamic_shared_bytes(&entry.program),
            scratch_bytes_per_block,
            name: entry.name,
        }
    }

    pub fn rows_per_block(&self) -> u32 {
        match self.schedule.staging {
            Staging::Direct { rows } => rows * BLOCK / self.schedule.lanes(),
            Staging::Tiles { .. } => BLOCK,
        }
    }

    /// How many blocks of `program` ptxas is told to fit on a multiprocessor.
    fn least_blocks(&self, program: &Program) -> Result<Option<u32>, Error> {
        Ok(match self.schedule.multiplier {
            MultiplierKind::Fold(shape) => (shape.words > tensor::WIDEST_FRUGAL).then_some(1),
            MultiplierKind::Convolution => {
                let factor = Work::of(self.spec)?.factor;
                let wanted = convolution::least_blocks(factor, self.spec.modulus.is_some());
                Some(wanted.min(self.estimate(program).resident) as u32)
            }
            MultiplierKind::Integer => (self.schedule.holder != Holder::Thread).then_some(1),
        })
    }

    fn takes_any_block(&self, scratch_units: usize) -> bool {
        let is_alone = self.schedule.holder == Holder::Thread && !self.schedule.uses_tensor_cores();
        is_alone && self.schedule.staging == (Staging::Direct { rows: 1 }) && scratch_units == 0
    }

    /// The kernel in which each thread has this many units of scratch memory.
    fn draft(&self, scratch_units: usize) -> Result<Draft, Failure> {
        let mut b = builder(self.spec);
        b.may_call = true;
        let block = b.special(Special::Block, u32::MAX);
        if self.may_use_scratch {
            self.offer_scratch(&b, block, scratch_units);
        }
        if scratch_units == 0 {
            let never_zero = self.turn(&b, block, scratch_units)?;
            return Ok(Draft { b, never_zero });
        }
        // A block keeps its scratch memory, and takes one turn after another until the batch ends.
        let blocks = b.special(Special::Blocks, u32::MAX);
        let never_zero = b.repeat_about(1, Word::ONES, |turn| {
            let never_zero = self.turn(
                &b,
                b.wrapping_multiply_add(turn, blocks, block),
                scratch_units,
            );
            if self.schedule.shares_a_matrix() {
                // The next turn makes its matrix again.
                b.barrier(Scope::Block);
            }
            never_zero
        })?;
        let never_zero = never_zero.map(|_| blocks);
        Ok(Draft { b, never_zero })
    }

    fn offer_scratch(&self, b: &Builder, block: Word, units: usize) {
        let thread = b.special(Special::Thread, BLOCK - 1);
        let start = b.long(LongOp::Parameter(self.count_parameter() + 1));
        let warps = BLOCK as usize / WARP;
        let warp = b.element(b.shift_right(thread, 5), block, warps);
        let start = b.long_element(start, warp, units * Builder::SCRATCH_STRIDE);
        b.offer_scratch(b.long_element(start, b.digit(thread, 1, WARP), 16));
    }

    /// The code for one block of rows.
    fn turn(
        &self,
        b: &Builder,
        block: Word,
        scratch_units: usize,
    ) -> Result<Option<Word>, Failure> {
        let frame = Frame {
            b,
            results: &self.results,
            operands: &self.operands,
            count: self.count_parameter(),
            block,
        };
        let schedule = &self.schedule;
        match schedule.staging {
            // On the tensor cores the adder is as busy as the multiplier, so there is no ballast.
            _ if schedule.uses_tensor_cores() => {
                together::lay_out(&frame, self.job, schedule).map(|_| None)
            }
            _ if schedule.holder != Holder::Thread => {
                together::lay_out(&frame, self.job, schedule).map(Some)
            }
            Staging::Tiles { words } => tiles::lay_out(&frame, self.job, words).map(|()| None),
            Staging::Direct { rows } => {
                direct::lay_out(&frame, self.job, rows, self.takes_any_block(scratch_units))
                    .map(|()| None)
            }
        }
    }

    fn count_parameter(&self) -> usize {
        self.outputs.len() + self.operands.len()
    }

    fn parameters(&self, program: &Program, has_scratch: bool) -> Vec<Parameter> {
        let pointer = |name: String| Parameter {
            name,
            is_pointer: true,
        };
        let operands = program
            .operands
            .iter()
            .map(|operand| format!("in_{}", operand.name));
        let mut parameters =
            Vec::from_iter(self.outputs.iter().cloned().chain(operands).map(pointer));
        parameters.push(Parameter {
            name: "count".to_owned(),
            is_pointer: false,
        });
        parameters.extend(has_scratch.then(|| pointer("scratch".to_owned())));
        parameters
    }

    fn estimate(&self, program: &Program) -> Estimate {
        let requests = |columns: &[Column]| {
            columns
                .iter()
                .map(|column| requests(column, &self.schedule))
                .sum()
        };
        let columns = self.results.iter().chain(&self.operands);
        let grid = Grid {
            rows_per_block: self.rows_per_block(),
            bytes_per_row: columns.map(Column::stride).sum(),
            loads_per_row: requests(&self.operands),
            stores_per_row: requests(&self.results),
            convolves: self.schedule.multiplier == MultiplierKind::Convolution,
        };
        Estimate::new(program, grid, self.machine)
    }
}

/// What a row of `column` asks of memory: one request for each cache line that each access touches.
fn requests(column: &Column, schedule: &Schedule) -> f64 {
    const LINE: f64 = 128.0;
    let stride = column.stride() as f64;
    let (lanes, part) = match (schedule.holder, schedule.staging) {
        (Holder::Lanes { count, words }, _) => (count as usize, words),
        (_, Staging::Direct { .. }) => (1, column.row_words()),
        (_, Staging::Tiles { .. }) => return stride / LINE,
    };
    let unit = column.unit(&[column.row_words(), part]);
    let accesses = column.row_words().div_ceil(lanes * part) * part / unit;
    let span = (4 * part * (lanes - 1)) as f64;
    // A row that is not a whole number of lines may start anywhere in one.
    let lines = if stride % LINE == 0.0 {
        (span / LINE).floor() + 1.0
    } else {
        span / LINE + 1.0
    };
    accesses as f64 * lines.min(stride / LINE)
}

/// The program that `b` has so far, without its dead code, and with its true arrays.
fn live_part(b: &Builder) -> Program {
    let mut program = b.inspect(|program| Program {
        hints: Vec::new(),
        ..program.clone()
    });
    passes::trim(&mut program);
    program
}
