//! Every operation at many widths, in small and large batches, each beside its floor.

mod case;

use carry_chain_compiler::schedule::{Choices, Schedule};
use rayon::prelude::*;

use crate::bandwidth::copy_rate;
use crate::batch::{Compiled, Loaded, Problem};
use crate::ceiling::Ceiling;
use crate::gpu::Gpu;
use crate::report::{Cell, Report, Table};
use crate::toolchain::Cubin;
use crate::{Plan, Result, Section};
use case::Case;

/// The counts of rows of the small batches.
const SMALL: [usize; 2] = [256, 4096];
/// A large batch has enough rows for about this long at its floor, and at least to fill the GPU twice.
const LARGE_SECONDS: f64 = 5e-4;

pub struct Breadth {
    ceiling: Ceiling,
    races: Vec<Race>,
    has_all_schedules: bool,
}

struct Race {
    case: Case,
    problem: Problem,
    choices: Choices,
    ours: Vec<(Schedule, Compiled)>,
    peers: Vec<Compiled>,
}

/// What bounds any kernel on this GPU, in a second.
#[derive(Clone, Copy)]
struct Limits {
    bytes: f64,
    products: f64,
}

/// The times of one batch, in seconds.
struct Heat {
    rows: usize,
    /// The schedule that a launcher takes.
    chosen: Schedule,
    ours: Vec<(Schedule, f64)>,
    best_peer: Option<f64>,
}

impl Breadth {
    pub fn compile(plan: &Plan) -> Result<Self> {
        let cases = Case::all()
            .into_par_iter()
            .filter(|case| plan.wants(&case.name()));
        let races = cases.filter_map(|case| plan.or_fault(&case.name(), Race::compile(case, plan)));
        Ok(Self {
            races: races.collect(),
            ceiling: Ceiling::compile(plan)?,
            has_all_schedules: plan.all_schedules,
        })
    }
}

impl Race {
    fn compile(case: Case, plan: &Plan) -> Result<Self> {
        let problem = case.problem()?;
        let machine = plan.machine()?;
        let choices = problem.choices(machine)?;
        let mut schedules = choices.ranked(Choices::LARGE_BATCH);
        if !plan.all_schedules {
            let is_small_choice = |schedule: &Schedule| {
                SMALL
                    .iter()
                    .any(|&rows| choices.best(rows as u64) == *schedule)
            };
            let large = schedules[0];
            schedules.retain(|schedule| *schedule == large || is_small_choice(schedule));
        }
        let compile = |schedule| Ok((schedule, problem.under(schedule, machine, &plan.toolchain)?));
        Ok(Self {
            ours: schedules
                .into_par_iter()
                .map(compile)
                .collect::<Result<_>>()?,
            peers: plan.peers_for(case.operation, case.bits)?,
            case,
            problem,
            choices,
        })
    }

    /// The least time of a row.
    fn floor(&self, limits: Limits) -> f64 {
        let moving = self.problem.bytes_per_row() as f64 / limits.bytes;
        moving.max(self.case.products() / limits.products)
    }

    /// The small batches, and then the large one.
    fn run(&self, gpu: &Gpu, limits: Limits, has_all_schedules: bool) -> Result<Vec<Heat>> {
        let mut ours = Vec::new();
        for (schedule, compiled) in &self.ours {
            ours.push((*schedule, compiled.load(gpu)?));
        }
        let peers = self
            .peers
            .iter()
            .map(|peer| peer.load(gpu))
            .collect::<Result<Vec<_>>>()?;
        let wave = ours[0].1.rows_per_wave;
        let waves = (LARGE_SECONDS / self.floor(limits) / wave as f64)
            .ceil()
            .max(2.0);
        let large = (waves as usize * wave, self.ours[0].0);
        let small = SMALL.map(|rows| (rows, self.choices.best(rows as u64)));
        let mut heats = Vec::new();
        for (rows, chosen) in small.into_iter().chain([large]) {
            let time = |kernel: &Loaded| self.problem.seconds(kernel, rows, gpu);
            let timed = ours
                .iter()
                .filter(|(schedule, _)| has_all_schedules || *schedule == chosen);
            let timed = timed.map(|(schedule, kernel)| Ok((*schedule, time(kernel)?)));
            let of_peers = peers.iter().map(time).collect::<Result<Vec<_>>>()?;
            heats.push(Heat {
                rows,
                chosen,
                ours: timed.collect::<Result<_>>()?,
                best_peer: of_peers.into_iter().reduce(f64::min),
            });
        }
        Ok(heats)
    }
}

impl Heat {
    fn seconds(&self) -> f64 {
        let chosen = self
            .ours
            .iter()
            .find(|(schedule, _)| *schedule == self.chosen);
        chosen.expect("the chosen schedule is timed").1
    }

    fn over_peer(&self) -> Cell {
        Cell::maybe(self.best_peer.map(|peer| peer / self.seconds()), 2)
    }
}

impl Section for Breadth {
    fn cubins(&self) -> Vec<(String, &Cubin)> {
        let mut cubins = Vec::new();
        for race in &self.races {
            let named = |(schedule, _): &(Schedule, _)| format!("{} {schedule}", race.case.name());
            cubins.extend(race.ours.iter().map(|each| (named(each), &each.1.cubin)));
        }
        cubins
    }

    fn measure(&self, gpu: &Gpu, report: &mut Report) -> Result<()> {
        let limits = Limits {
            bytes: copy_rate(gpu)?,
            products: self.ceiling.rate(gpu)?,
        };
        let title = format!(
            "Each operation; the floor is from {:.0} GB/s or {:.2} T products/s",
            limits.bytes / 1e9,
            limits.products / 1e12
        );
        let columns = [
            "Case",
            "256 rows, us",
            "4096 rows, us",
            "M/s",
            "Floor over time",
            "Lanes",
            "Over peer, 256",
            "Over peer, 4096",
            "Over peer",
        ];
        let mut table = Table::new("breadth", title, &columns);
        let columns = ["Case", "Rows", "Schedule", "Chosen", "us", "Estimated us"];
        let mut schedules = Table::new("schedules", "Every schedule beside its estimate", &columns);
        for race in &self.races {
            let name = format!("{}.{}", race.case.operation, race.case.bits);
            let heats = match race.run(gpu, limits, self.has_all_schedules) {
                Ok(heats) => heats,
                Err(error) => {
                    report.faults.push(format!("{name}: {error}"));
                    continue;
                }
            };
            let [few, some, many] = &heats[..] else {
                unreachable!("there are three batches");
            };
            let each = many.seconds() / many.rows as f64;
            let lanes = [few, some, many].map(|heat| heat.chosen.lanes().to_string());
            table.push([
                name.as_str().into(),
                Cell::Number(few.seconds() * 1e6, 1),
                Cell::Number(some.seconds() * 1e6, 1),
                Cell::Number(1e-6 / each, if each < 1e-8 { 0 } else { 4 }),
                Cell::Number(race.floor(limits) / each, 2),
                lanes.join(", ").into(),
                few.over_peer(),
                some.over_peer(),
                many.over_peer(),
            ]);
            for heat in heats.iter().filter(|_| self.has_all_schedules) {
                for (schedule, seconds) in &heat.ours {
                    let estimate = race.choices.seconds(schedule, heat.rows as u64);
                    schedules.push([
                        name.as_str().into(),
                        Cell::Number(heat.rows as f64, 0),
                        schedule.to_string().into(),
                        if *schedule == heat.chosen { "yes" } else { "" }.into(),
                        Cell::Number(seconds * 1e6, 1),
                        Cell::maybe(estimate.map(|seconds| seconds * 1e6), 1),
                    ]);
                }
            }
        }
        report.add(table);
        report.add(schedules);
        Ok(())
    }
}
