//! The kernels that apply a formula to each row.

use super::build::Design;
use super::column::Column;
use super::frame::{Failure, Frame, Job};
use super::inputs::Operands;
use super::{Hints, Kernel, across, inverse};
use crate::function::{Function, Own};
use crate::ir::{Builder, Entry, Long, Variable};
use crate::machine::{Arch, Estimate, Machine};
use crate::schedule::{Batch, Choices, Refusal, Schedule, Tuning, candidates};
use crate::tower::in_coefficients;
use carry_chain_syntax::{Error, Modulus, Spec};
use std::borrow::Cow;

/// A formula under a schedule.
pub(super) struct Map<'a> {
    /// With the items that the GPU calls for.
    spec: Cow<'a, Spec>,
    batch: Batch,
    schedule: Schedule,
    operands: Operands,
}

impl<'a> Map<'a> {
    fn new(spec: &'a Spec, batch: &Batch, schedule: Schedule) -> Result<Self, Error> {
        Self::after(spec.result_shapes().len(), spec, batch, schedule)
    }

    /// For a kernel whose operands follow this many other `pointers`.
    pub(super) fn after(
        pointers: usize,
        spec: &'a Spec,
        batch: &Batch,
        schedule: Schedule,
    ) -> Result<Self, Error> {
        let batch = batch.suited_to(spec);
        let columns = Column::of_operands(spec, &batch, pointers);
        Ok(Self {
            // The count of rows comes between the operands and the lengths.
            operands: Operands::new(columns, pointers + spec.operands.len() + 1),
            spec: suited(spec, batch.machine)?,
            batch,
            schedule,
        })
    }

    pub(super) fn design(&self, may_use_scratch: bool) -> Design<'_> {
        let results = Column::of_results(&self.spec, &self.batch);
        Design {
            spec: &self.spec,
            schedule: self.schedule,
            machine: self.batch.machine,
            job: self,
            outputs: Vec::from_iter((0..results.len()).map(|index| format!("out{index}"))),
            operands: self.operands.columns.clone(),
            numbers: self.operands.length_names().collect(),
            results,
            may_use_scratch,
        }
    }

    /// The results of `row`, from those of its operands that are in `arrays`. `outside` is as for
    /// [`Operands::offer_tables`].
    pub(super) fn apply(
        &self,
        b: &Builder,
        row: Long,
        arrays: &[Own],
        outside: Option<Variable>,
    ) -> Result<Vec<Own>, Error> {
        self.operands.offer_tables(b, self.schedule.holder, outside);
        let operands = self.operands.around(b, row, arrays);
        let is_fixed = |index: usize| {
            self.batch.is_shared(index) || self.spec.modulus == Some(Modulus::Operand(index))
        };
        let fixed = |(index, own)| is_fixed(index).then_some(own);
        let fixed = Vec::from_iter(operands.iter().enumerate().map(fixed));
        Function::set_up(b, &self.spec, &self.schedule, &fixed)?.apply(b, &operands)
    }

    /// The kernel, whose heading gives its schedule and its grid, and then has these `notes`.
    fn kernel(&self, name: &str, notes: Vec<String>, hints: Hints) -> Result<Kernel, Error> {
        let design = self.design(true);
        let (mut entry, scratch_bytes) =
            design.entry(name, &[format!("schedule: {}", self.schedule)])?;
        let mut grid = format!(
            "grid: blocks of {} threads, each for {} rows",
            self.schedule.block(),
            design.rows_per_block()
        );
        match crate::print::ptx::dynamic_shared_bytes(&entry.program) {
            0 => {}
            bytes => grid += &format!(", with {bytes} bytes of dynamic shared memory"),
        }
        if scratch_bytes > 0 {
            grid += &format!(
                "; any count of blocks will do, each with {scratch_bytes} bytes of scratch"
            );
        }
        let header = &mut entry.program.header;
        header.push(grid);
        if !self.batch.machine.carry_flag {
            header.push(
                "it is free of the carry flag, which this GPU's compiler gets wrong".to_owned(),
            );
        }
        header.extend(notes);
        Ok(design.module((entry, scratch_bytes), Arch::OLDEST, hints))
    }
}

impl Job for Map<'_> {
    fn compute(&self, b: &Builder, row: Long, operands: &[Own]) -> Result<Vec<Own>, Error> {
        self.apply(b, row, operands, None)
    }

    fn share_inversions(&self, frame: &Frame, rows: u32) -> Result<(), Failure> {
        inverse::lay_out(frame, &self.spec, &self.operands, &self.schedule, rows)
    }
}

/// `spec` in scalars, and free of the carry flag if `machine` cannot be trusted with it.
pub(super) fn suited(spec: &Spec, machine: Machine) -> Result<Cow<'_, Spec>, Error> {
    let mut spec = in_coefficients(spec)?;
    if !machine.carry_flag {
        spec.to_mut().flag_free = true;
        spec.to_mut().split = None;
    }
    Ok(spec)
}

/// Fails unless `spec` can be a kernel.
pub fn check(spec: &Spec) -> Result<(), Error> {
    let batch = Batch::default();
    let offered = candidates(spec, &batch)?.offered();
    // The most lanes have the shortest code.
    let schedule = offered.into_iter().flatten().next_back();
    let schedule = schedule.expect("one thread or 32 lanes can run any spec");
    match price(spec, &batch, schedule) {
        Err(Failure::Spec(error)) => Err(error),
        Ok(_) | Err(Failure::Schedule(_)) => Ok(()),
    }
}

/// Every schedule that is worth pricing for `spec` on `batch`, and the refusals of the rest.
pub fn offered(spec: &Spec, batch: &Batch) -> Result<Vec<Result<Schedule, Refusal>>, Error> {
    let spec = &*in_coefficients(spec)?;
    let mut offered = candidates(spec, batch)?.offered();
    if spec.across.is_some() {
        return across::offered(spec, batch, offered);
    }
    let sharing = inverse::offered(spec, &offered);
    offered.extend(sharing);
    Ok(offered)
}

fn price(spec: &Spec, batch: &Batch, schedule: Schedule) -> Result<Estimate, Failure> {
    match spec.across {
        Some(_) => across::price(spec, batch, schedule),
        None => Map::new(spec, batch, schedule)?.design(true).price(),
    }
}

/// Prices every schedule that could run `spec` on `batch`. Fails unless the spec compiles.
pub fn choices(spec: &Spec, batch: &Batch) -> Result<Choices, Error> {
    let spec = &*in_coefficients(spec)?;
    let mut outcomes = Vec::new();
    for candidate in offered(spec, batch)? {
        let priced = candidate.map_err(Failure::Schedule);
        let priced = priced.and_then(|schedule| Ok((schedule, price(spec, batch, schedule)?)));
        outcomes.push(match priced {
            Ok(priced) => Ok(priced),
            Err(Failure::Schedule(refusal)) => Err(refusal),
            Err(Failure::Spec(error)) => return Err(error),
        });
    }
    Ok(Choices::new(outcomes))
}

/// The kernel that runs `spec` on `batch` under `schedule`.
pub fn map(spec: &Spec, name: &str, batch: &Batch, schedule: Schedule) -> Result<Kernel, Error> {
    map_with_hints(spec, name, batch, schedule, Hints::None)
}

/// [`map`], with claims of ranges for the emulator to check.
pub fn map_with_hints(
    spec: &Spec,
    name: &str,
    batch: &Batch,
    schedule: Schedule,
    hints: Hints,
) -> Result<Kernel, Error> {
    module(spec, name, batch, schedule, Vec::new(), hints)
}

fn module(
    spec: &Spec,
    name: &str,
    batch: &Batch,
    schedule: Schedule,
    notes: Vec<String>,
    hints: Hints,
) -> Result<Kernel, Error> {
    match spec.across {
        Some(_) => across::module(spec, name, batch, schedule, notes, hints),
        None => Map::new(spec, batch, schedule)?.kernel(name, notes, hints),
    }
}

/// The IR from which [`map`] prints its kernel, as text.
pub fn map_ir(spec: &Spec, batch: &Batch, schedule: Schedule) -> Result<String, Error> {
    if spec.across.is_some() {
        let (entries, _) = across::entries(spec, "kernel", batch, schedule)?;
        let text = |entry: &Entry| format!("{}:\n{}", entry.name, entry.program);
        return Ok(Vec::from_iter(entries.iter().map(text)).join("\n"));
    }
    let (entry, _) = Map::new(spec, batch, schedule)?
        .design(true)
        .entry("kernel", &[])?;
    Ok(entry.program.to_string())
}

/// The fastest kernel for `rows` rows. Its heading says why the other schedules were passed over.
pub fn launcher(spec: &Spec, name: &str, batch: &Batch, rows: u64) -> Result<Kernel, Error> {
    let choices = choices(spec, batch)?;
    let best = choices.best(rows);
    let others = choices.passed_over(&best, rows);
    let notes = others.iter().map(|other| format!("passed over: {other}"));
    module(spec, name, batch, best, notes.collect(), Hints::None)
}

/// The kernel with one row for each thread, for any block size, and by default for any GPU. It has the
/// prover's hints, and needs no scratch memory.
pub fn plain(spec: &Spec, name: &str, arch: Option<Arch>) -> Result<Kernel, Error> {
    plain_tuned(spec, name, arch, Tuning::default())
}

/// [`plain`], with some choices forced.
pub fn plain_tuned(
    spec: &Spec,
    name: &str,
    arch: Option<Arch>,
    tuning: Tuning,
) -> Result<Kernel, Error> {
    spec.check_inline()?;
    let batch = Batch::on(Machine::default());
    candidates(spec, &batch)?;
    let map = Map::new(spec, &batch, Schedule::plain(spec, tuning)?)?;
    let design = map.design(false);
    let built = design.entry(name, &[])?;
    Ok(design.module(built, arch.unwrap_or(Arch::OLDEST), Hints::Numbers))
}
