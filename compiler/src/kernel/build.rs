//! Puts a job in its layout, and makes a module of that.

use super::ballast::ballast;
use super::column::{Column, Source};
use super::frame::{Failure, Frame, Job};
use super::{Hints, Kernel, direct, tiles, together};
use crate::function::{builder, rules};
use crate::ir::{Access, Builder, Entry, LongOp, Parameter, Program, Scope, Special, Word};
use crate::machine::tuned::{convolution, pipes, residues, tensor};
use crate::machine::{Arch, Cost, Estimate, Grid, Machine, WARP};
use crate::passes::{self, Rules};
use crate::print::ptx;
use crate::schedule::{Holder, MultiplierKind, Refusal, Schedule, Staging, Work};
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
    /// The names of the numbers that follow the count of rows.
    pub numbers: Vec<String>,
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
        check_name(name)?;
        let mut draft = self.draft(0).map_err(Failure::into_error)?;
        // How much scratch memory a thread needs shows only once the code is there.
        let units = draft.b.scratch_units();
        if units > 0 {
            draft = self.draft(units).map_err(Failure::into_error)?;
            assert_eq!(draft.b.scratch_units(), units);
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
            parameters: self.parameters(units > 0),
            block: (!self.takes_any_block(units)).then_some(self.schedule.block()),
            least_blocks: least_blocks(self.spec, &self.schedule, || self.estimate(&program))?,
            program,
        };
        Ok((entry, 16 * units * self.schedule.block() as usize))
    }

    /// The module for `arch`, or for the oldest architecture that can run it if that is later.
    pub fn module(&self, built: (Entry, usize), arch: Arch, hints: Hints) -> Kernel {
        let (entry, scratch_bytes_per_block) = built;
        let arch = arch_for(&self.schedule, arch);
        Kernel {
            ptx: ptx::module(&entry, arch, hints),
            schedule: self.schedule,
            block: self.schedule.block(),
            rows_per_block: self.rows_per_block(),
            shared_bytes: ptx::dynamic_shared_bytes(&entry.program),
            scratch_bytes_per_block,
            name: entry.name,
            across: None,
        }
    }

    pub fn rows_per_block(&self) -> u32 {
        match self.schedule.staging {
            Staging::Direct { rows }
            | Staging::SharedInverse { rows }
            | Staging::Teams { rows, .. } => rows * self.schedule.block() / self.schedule.lanes(),
            Staging::Tiles { .. } => self.schedule.block(),
        }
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
        // What is parked depends on the loop of turns, so such a kernel has that in each draft.
        let parks = matches!(self.schedule.multiplier, MultiplierKind::Residues(_));
        if scratch_units == 0 && !parks {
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
        if parks {
            park(&b);
        }
        Ok(Draft { b, never_zero })
    }

    fn offer_scratch(&self, b: &Builder, block: Word, units: usize) {
        let thread = b.special(Special::Thread, self.schedule.block() - 1);
        let start = b.long(LongOp::Parameter(
            self.count_parameter() + 1 + self.numbers.len(),
        ));
        let warps = self.schedule.block() as usize / WARP;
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
        let mut arrays = self.operands.clone();
        arrays.retain(|column| column.source == Source::Array);
        let frame = Frame {
            b,
            results: &self.results,
            operands: &arrays,
            count: self.count_parameter(),
            block,
        };
        let schedule = &self.schedule;
        match schedule.staging {
            Staging::SharedInverse { rows } => {
                self.job.share_inversions(&frame, rows).map(|()| None)
            }
            Staging::Teams { .. } => {
                let reason = "teams are for work across rows";
                Err(Failure::Schedule(Refusal::new(schedule, reason)))
            }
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

    fn parameters(&self, has_scratch: bool) -> Vec<Parameter> {
        let mut parameters = Vec::from_iter(self.outputs.iter().map(Parameter::pointer));
        parameters.extend(self.operands.iter().map(Column::as_parameter));
        parameters.push(Parameter::number("count"));
        parameters.extend(self.numbers.iter().map(Parameter::number));
        parameters.extend(has_scratch.then(|| Parameter::pointer("scratch")));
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
            threads: self.schedule.block(),
            products_per_tile: match self.schedule.multiplier {
                MultiplierKind::Residues(_) => residues::PRODUCTS_PER_TILE,
                _ => pipes::PRODUCTS_PER_TILE,
            },
            rows_per_block: self.rows_per_block(),
            bytes_per_row: columns.map(Column::stride).sum(),
            loads_per_row: requests(&self.operands),
            stores_per_row: requests(&self.results),
            convolves: self.schedule.multiplier == MultiplierKind::Convolution,
        };
        Estimate::new(program, grid, self.machine)
    }
}

/// How many blocks ptxas is told to fit on a multiprocessor.
pub fn least_blocks(
    spec: &Spec,
    schedule: &Schedule,
    estimate: impl FnOnce() -> Estimate,
) -> Result<Option<u32>, Error> {
    Ok(match schedule.multiplier {
        MultiplierKind::Fold(shape) => (shape.words > tensor::WIDEST_FRUGAL).then_some(1),
        MultiplierKind::Convolution => {
            let wanted = convolution::least_blocks(Work::of(spec)?.factor, spec.modulus.is_some());
            Some(wanted.min(estimate().resident) as u32)
        }
        MultiplierKind::Residues(_) => Some(1),
        MultiplierKind::Integer => (schedule.holder != Holder::Thread).then_some(1),
    })
}

/// `arch`, or the oldest architecture that can run `schedule` if that is later.
pub fn arch_for(schedule: &Schedule, arch: Arch) -> Arch {
    match schedule.multiplier {
        MultiplierKind::Fold(shape) => shape.arch(),
        MultiplierKind::Convolution => Arch::FIRST_WITH_MMA,
        MultiplierKind::Residues(_) => Arch::HOPPER,
        MultiplierKind::Integer => arch,
    }
}

/// Refuses a `name` that no kernel can have.
pub fn check_name(name: &str) -> Result<(), Error> {
    let is_identifier = name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    if !is_identifier || name == "_" || name == "WARP_SZ" {
        let message = format!("{name:?} cannot name a kernel; use ASCII letters, digits and `_`");
        return Err(Error::new(Span::default(), message));
    }
    Ok(())
}

/// What a row of `column` asks of memory: one request for each cache line that each access touches.
pub fn requests(column: &Column, schedule: &Schedule) -> f64 {
    const LINE: f64 = 128.0;
    let stride = column.stride() as f64;
    let (lanes, part) = match (schedule.holder, schedule.staging) {
        (Holder::Lanes { count, words }, _) => (count as usize, words),
        (_, Staging::Tiles { .. }) => return stride / LINE,
        (Holder::Thread, _) => (1, column.row_words()),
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
    // Rows share a line only within a team.
    let least = match schedule.staging {
        Staging::Teams { size, .. } if stride > 0.0 => 1.0 / f64::from(size),
        _ => 0.0,
    };
    accesses as f64 * lines.min(stride / LINE).max(least)
}

/// Parks what outlives the calls of inner routines in further scratch memory.
fn park(b: &Builder) {
    let taken = b.scratch_units();
    let first = Access::global(b.scratch_start(), taken * Builder::SCRATCH_STRIDE);
    let units = b.rewrite(|program| passes::park(program, first, b.constant_time));
    b.claim_scratch(taken + units);
}

/// The program that `b` has so far, without its dead code, and with its true arrays.
pub fn live_part(b: &Builder) -> Program {
    let mut program = b.inspect(|program| Program {
        hints: Vec::new(),
        ..program.clone()
    });
    passes::trim(&mut program);
    program
}
