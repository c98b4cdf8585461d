//! Sums, scans and sums by key: several kernels in one module, and the [`plan`] that launches them.
//!
//! A *holder* is the thread or the lanes that have one row, and a *state* is what goes from row to row.
//! Holders take equal shares of the rows, and leave a far shorter array of states. The same code then
//! runs on that, until one is left. No kernel waits for another block, and no atomic touches a state,
//! so the order of the operations depends only on the counts of rows and blocks.
//!
//! | Shape | Kernels |
//! |---|---|
//! | one row | `runs::fold` |
//! | a row each | `runs::fold` up the levels, and `runs::scan` down them |
//! | a row for each key | `sort`, and then `segments` |

mod crew;
mod formulas;
pub mod plan;
mod runs;
mod segments;
mod sort;

use super::build::{arch_for, check_name, live_part};
use super::column::Column;
use super::frame::Failure;
use super::{Hints, Kernel};
use crate::ir::Entry;
use crate::machine::tuned::across::{BYTES_IN_FLIGHT, MOST_ROWS_IN_FLIGHT, WIDEST_UNFOLDED_BY_KEY};
use crate::machine::{Arch, BLOCK, Estimate, WARP};
use crate::print::ptx;
use crate::schedule::{Batch, MultiplierKind, Refusal, Schedule, Staging};
use carry_chain_syntax::{Error, Reach, Spec};
use crew::Draft;
use formulas::{Formulas, Items};
use plan::{Planner, Role};

/// The schedules for `spec`, from those that could run one of its rows.
pub(super) fn offered(
    spec: &Spec,
    batch: &Batch,
    for_a_row: Vec<Result<Schedule, Refusal>>,
) -> Result<Vec<Result<Schedule, Refusal>>, Error> {
    let across = spec.across.as_ref().expect("it works across rows");
    let is_light = formulas::is_light(&across.absorb)?;
    let columns = Column::of_operands(spec, &batch.suited_to(spec), 0);
    let row_bytes: usize = columns.iter().map(Column::stride).sum();
    let rows = match (is_light, across.reach) {
        (false, _) => 1,
        // Their keys are then one access.
        (true, Reach::EachKey(_)) => MOST_ROWS_IN_FLIGHT,
        (true, _) => {
            1 << (BYTES_IN_FLIGHT / row_bytes.max(1))
                .clamp(1, MOST_ROWS_IN_FLIGHT)
                .ilog2()
        }
    };
    let mut offered = Vec::new();
    for candidate in for_a_row {
        let schedule = match candidate {
            Ok(schedule) if matches!(schedule.staging, Staging::Tiles { .. }) => continue,
            Ok(schedule) => schedule,
            Err(refusal) => {
                offered.push(Err(refusal));
                continue;
            }
        };
        if let (Reach::EachKey(_), MultiplierKind::Fold(shape)) =
            (across.reach, schedule.multiplier)
            && shape.words <= WIDEST_UNFOLDED_BY_KEY
        {
            let reason = "its rows are scattered, and a whole block would wait for each";
            offered.push(Err(Refusal::new(schedule, reason)));
            continue;
        }
        // A warp reads adjacent rows, but to keep them in order it joins states at every pass.
        let warp = WARP as u32 / schedule.lanes();
        let sizes = match across.reach {
            Reach::EachKey(_) => vec![1],
            Reach::OneRow if across.commutes => vec![warp],
            _ if warp > 1 && formulas::is_light(&across.combine)? => vec![warp, 1],
            _ => vec![1],
        };
        for size in sizes {
            let rows = rows as u32;
            let staging = Staging::Teams { size, rows };
            offered.push(Ok(Schedule {
                staging,
                ..schedule
            }));
        }
    }
    Ok(offered)
}

/// The estimated time of the kernel that has most to do.
pub(super) fn price(spec: &Spec, batch: &Batch, schedule: Schedule) -> Result<Estimate, Failure> {
    let formulas = Formulas::new(spec, batch, schedule)?;
    let main = draft(&formulas, formulas.planner().main())?;
    Ok(formulas.estimate(&live_part(&main.b)))
}

/// Each kernel of `spec`, verified, and named by its role after `name`.
pub(super) fn entries(
    spec: &Spec,
    name: &str,
    batch: &Batch,
    schedule: Schedule,
) -> Result<(Vec<Entry>, Planner), Error> {
    check_name(name)?;
    let formulas = Formulas::new(spec, batch, schedule)?;
    let mut planner = formulas.planner();
    let mut entries = Vec::new();
    for &role in planner.roles() {
        let entry = draft(&formulas, role)?.finish(role.entry(name), &formulas)?;
        let shared_bytes = ptx::dynamic_shared_bytes(&entry.program);
        planner.shared_bytes.push((role, shared_bytes));
        entries.push(entry);
    }
    Ok((entries, planner))
}

/// The module of those, whose heading ends with these `notes`.
pub(super) fn module(
    spec: &Spec,
    name: &str,
    batch: &Batch,
    schedule: Schedule,
    notes: Vec<String>,
    hints: Hints,
) -> Result<Kernel, Error> {
    let (entries, planner) = entries(spec, name, batch, schedule)?;
    let mut header = vec![
        spec.text.clone(),
        format!("schedule: {schedule}"),
        format!("grid: blocks of {BLOCK} threads; a call launches several of these kernels"),
    ];
    header.extend(notes);
    let arch = arch_for(&schedule, Arch::OLDEST);
    Ok(Kernel {
        ptx: ptx::module_of_all(&header, &entries, arch, hints),
        name: name.to_owned(),
        schedule,
        block: BLOCK,
        rows_per_block: planner.rows_per_pass() as u32,
        shared_bytes: planner.shared_bytes(planner.main()),
        scratch_bytes_per_block: 0,
        across: Some(planner),
    })
}

fn draft(formulas: &Formulas, role: Role) -> Result<Draft, Error> {
    let draft = match role {
        Role::CountDigits | Role::SumCounts | Role::Scatter => Draft::plain(formulas),
        _ => Draft::of(formulas),
    };
    match role {
        Role::FoldRows => runs::fold(&draft, formulas, Items::Rows)?,
        Role::FoldStates => runs::fold(&draft, formulas, Items::States)?,
        Role::ScanStates => runs::scan(&draft, formulas, Items::States)?,
        Role::ScanRows => runs::scan(&draft, formulas, Items::Rows)?,
        Role::CountDigits => sort::count(&draft),
        Role::SumCounts => sort::sum_counts(&draft),
        Role::Scatter => sort::scatter(&draft),
        Role::ClearGroups => segments::clear(&draft, formulas)?,
        Role::GroupRows => segments::group(&draft, formulas, Items::Rows)?,
        Role::GroupStates => segments::group(&draft, formulas, Items::States)?,
        Role::FinishGroups => segments::finish(&draft, formulas)?,
    }
    Ok(draft)
}
