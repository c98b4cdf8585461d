//! Picks a schedule for each count of rows, and makes code for it that passes its test.
//!
//! Code that is wrong is compiled again at lower levels of optimisation. After that, or if the device
//! refuses it, the tensor cores give way to the multiplier, any other schedule to a row a thread, and
//! that to code without the carry flag. If none of these is right, the call fails.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use carry_chain_compiler::kernel as generate;
use carry_chain_compiler::machine::Machine;
use carry_chain_compiler::schedule::{Choices, Schedule, Tuning};
use carry_chain_syntax::Spec;

use super::program::{Layout, Program};
use super::trial::{Trial, emulated};
use super::{Kernel, race};
use crate::processor::Processor;
use crate::{Error, say};

/// Code that is loaded serves a new count of rows if it should take at most this much longer than the best.
const NEARLY_AS_FAST: f64 = 1.1;
/// The most counts of rows whose code is remembered.
const MOST_REMEMBERED: usize = 256;
/// The driver's own level of optimisation, and then the lower ones.
const LEVELS: [Option<u32>; 3] = [None, Some(1), Some(0)];
/// What a long loop is cut to for a test: more passes than a compiler writes out.
const SHORT_LOOP: u32 = 19;

/// The count of rows that a schedule should suit.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Rows {
    Actual(usize),
    /// The user asks for the very best schedule for these.
    PlannedFor(usize),
}

/// One kernel's code on one processor, for batches of one layout.
pub(super) struct Menu {
    pub layout: Layout,
    choices: Choices,
    programs: HashMap<Schedule, Arc<Program>>,
    chosen: HashMap<Rows, Arc<Program>>,
    /// Whether code for the tensor cores was wrong or refused.
    tensor_cores_failed: bool,
    /// For schedules on the tensor cores, by [`race::size`]: whether they beat the multiplier.
    races: HashMap<(Schedule, u64), bool>,
    /// Takes the place of every schedule, once one for the multiplier has failed.
    last_resort: Option<Result<Arc<Program>, Error>>,
    /// Made for the first code that is tested.
    test: Option<Test>,
    /// How long the choices took.
    setup: Duration,
}

/// What stands for the kernel in its test.
enum Test {
    Itself(Trial),
    /// One row would take too long, so a twin with shorter loops is compiled and tested in its place.
    Twin(Trial),
    /// Even the twin would.
    Nothing,
}

/// The work of one call on a menu.
struct Maker<'a> {
    kernel: &'a Kernel,
    processor: &'a Processor,
    menu: &'a mut Menu,
    rows: u64,
    start: Instant,
    /// What went wrong on the way, first to last.
    faults: Vec<Error>,
}

impl Menu {
    pub fn new(kernel: &Kernel, processor: &Processor, layout: &Layout) -> Result<Self, Error> {
        let start = Instant::now();
        let choices = generate::choices(&kernel.0.spec, &layout.on(processor.machine));
        Ok(Self {
            layout: layout.clone(),
            choices: choices.map_err(|error| kernel.draw(error))?,
            programs: HashMap::new(),
            chosen: HashMap::new(),
            tensor_cores_failed: false,
            races: HashMap::new(),
            last_resort: None,
            test: None,
            setup: start.elapsed(),
        })
    }

    /// The code for `rows`, which is compiled if none that is loaded will do.
    pub fn program(
        &mut self,
        kernel: &Kernel,
        processor: &Processor,
        rows: Rows,
    ) -> Result<Arc<Program>, Error> {
        if let Some(program) = self.chosen.get(&rows) {
            return Ok(program.clone());
        }
        let (Rows::Actual(count) | Rows::PlannedFor(count)) = rows;
        let had_failed = self.tensor_cores_failed;
        let maker = Maker {
            kernel,
            processor,
            menu: self,
            rows: count as u64,
            start: Instant::now(),
            faults: Vec::new(),
        };
        let made = maker.make(matches!(rows, Rows::Actual(_)));
        // If the multiplier failed too, the tensor cores may not have been at fault.
        let program = made.inspect_err(|_| self.tensor_cores_failed = had_failed)?;
        if self.chosen.len() == MOST_REMEMBERED {
            self.chosen.clear();
        }
        self.chosen.insert(rows, program.clone());
        Ok(program)
    }

    /// The code that calls have been given.
    pub fn in_use(&self) -> impl Iterator<Item = &Arc<Program>> {
        self.chosen.values()
    }

    /// The best that may be used, or if it `may_settle`, one that is loaded and nearly as fast.
    fn pick(&self, rows: u64, may_settle: bool, with_tensor_cores: bool) -> Schedule {
        let mut ranked = self.choices.ranked(rows);
        let has_lost = |&schedule: &Schedule| self.has_won(schedule, rows) == Some(false);
        ranked.retain(|each| !each.uses_tensor_cores() || with_tensor_cores && !has_lost(each));
        let best = ranked[0];
        let loaded = ranked
            .into_iter()
            .find(|schedule| may_settle && self.programs.contains_key(schedule));
        let is_near = |loaded: &Schedule| {
            self.seconds(loaded, rows) <= NEARLY_AS_FAST * self.seconds(&best, rows)
        };
        loaded.filter(is_near).unwrap_or(best)
    }

    /// `None` unless it was timed for about this many `rows`.
    fn has_won(&self, schedule: Schedule, rows: u64) -> Option<bool> {
        self.races.get(&(schedule, race::size(rows))).copied()
    }

    fn seconds(&self, schedule: &Schedule, rows: u64) -> f64 {
        self.choices.seconds(schedule, rows).unwrap_or_default()
    }
}

impl Maker<'_> {
    fn make(mut self, may_settle: bool) -> Result<Arc<Program>, Error> {
        let program = loop {
            if let Some(outcome) = &self.menu.last_resort {
                break outcome.clone()?;
            }
            let with_tensor_cores = !self.menu.tensor_cores_failed;
            let schedule = self.menu.pick(self.rows, may_settle, with_tensor_cores);
            let must_race =
                race::is_needed(self.processor) && self.menu.has_won(schedule, self.rows).is_none();
            match (self.on_the_menu(schedule)?, schedule.uses_tensor_cores()) {
                (Some(_), true) if must_race => {
                    let wins = self.beats_the_multiplier(schedule)?;
                    self.menu
                        .races
                        .insert((schedule, race::size(self.rows)), wins);
                }
                (Some(program), _) => break program,
                (None, true) => self.menu.tensor_cores_failed = true,
                (None, false) => self.menu.last_resort = Some(self.last_resort(schedule)?),
            }
        };
        if let Some(fault) = self.faults.first() {
            say(format_args!(
                "{}. Other code passes its test and will be used, though it may be slower ({}). \
                 Update the driver, or run `carry-chain doctor`.",
                self.describe(fault),
                program.description
            ));
        }
        Ok(program)
    }

    /// The code of `schedule`, unless it cannot be made right.
    fn on_the_menu(&mut self, schedule: Schedule) -> Result<Option<Arc<Program>>, Error> {
        if let Some(program) = self.menu.programs.get(&schedule) {
            return Ok(Some(program.clone()));
        }
        let program = self.tested(schedule, self.processor.machine)?;
        self.menu
            .programs
            .extend(program.clone().map(|program| (schedule, program)));
        Ok(program)
    }

    /// The outer error may pass, as a lack of memory does. The inner one is final.
    fn last_resort(&mut self, failed: Schedule) -> Result<Result<Arc<Program>, Error>, Error> {
        let plain = Schedule::plain(&self.kernel.0.spec, Tuning::default());
        let plain = plain.map_err(|error| self.kernel.draw(error))?;
        for carry_flag in [true, false] {
            let machine = Machine {
                carry_flag,
                ..self.processor.machine
            };
            if (plain != failed || !carry_flag)
                && let Some(program) = self.tested(plain, machine)?
            {
                return Ok(Ok(program));
            }
        }
        Ok(Err(
            match self
                .faults
                .iter()
                .find(|fault| matches!(fault, Error::FaultyCompiler(_)))
            {
                Some(fault) => Error::FaultyCompiler(format!(
                    "{}. Plainer code fails too. Update the driver, or run `carry-chain doctor` \
                 to see whether code built ahead of time is right",
                    self.describe(fault)
                )),
                None => self.faults.pop().expect("each failure is kept"),
            },
        ))
    }

    /// Code that passes its test, at the highest level at which any does.
    fn tested(
        &mut self,
        schedule: Schedule,
        machine: Machine,
    ) -> Result<Option<Arc<Program>>, Error> {
        let generated = self.generate(&self.kernel.0.spec, schedule, machine)?;
        for level in LEVELS {
            match self.load_and_test(&generated, machine, level) {
                Ok(program) => return Ok(Some(Arc::new(program))),
                Err(fault @ Error::FaultyCompiler(_)) => self.faults.push(fault),
                // These may pass. But a launch that fails on the tensor cores is taken for a refusal.
                Err(error @ Error::OutOfMemory(_)) => return Err(error),
                Err(error @ Error::Run(_)) if !schedule.uses_tensor_cores() => return Err(error),
                Err(refusal) => {
                    self.faults.push(refusal);
                    break;
                }
            }
        }
        Ok(None)
    }

    fn load_and_test(
        &mut self,
        generated: &generate::Kernel,
        machine: Machine,
        level: Option<u32>,
    ) -> Result<Program, Error> {
        let program = self.load(generated, machine, level)?;
        if self.processor.is_trusted() {
            return Ok(program);
        }
        let spec = &self.kernel.0.spec;
        if emulated::is_needed(spec, &self.menu.layout) {
            // SAFETY: it has just been loaded.
            unsafe { emulated::run(spec, generated, self.processor, &program) }?;
            return Ok(program);
        }
        if self.menu.test.is_none() {
            self.menu.test = Some(self.new_test(generated.schedule));
        }
        match &self.menu.test {
            // SAFETY: the code is for the trial's spec and layout.
            Some(Test::Itself(trial)) => unsafe { trial.run(self.processor, &program) }?,
            Some(Test::Twin(trial)) => {
                let twin = self.generate(trial.spec(), generated.schedule, machine)?;
                // SAFETY: as above.
                unsafe { trial.run(self.processor, &self.load(&twin, machine, level)?) }?;
            }
            Some(Test::Nothing) | None => {}
        }
        Ok(program)
    }

    fn new_test(&self, schedule: Schedule) -> Test {
        let spec = &self.kernel.0.spec;
        // The estimate knows nothing of the values, so it adds only so much.
        let run = Duration::from_secs_f64(self.menu.seconds(&schedule, self.rows).min(1.0));
        let budget = Trial::budget(self.menu.setup + self.start.elapsed() + run);
        let trial = |spec: &Spec| Trial::new(spec, &self.menu.layout, budget);
        match trial(spec) {
            Some(trial) => Test::Itself(trial),
            None => trial(&spec.with_short_loops(SHORT_LOOP)).map_or(Test::Nothing, Test::Twin),
        }
    }

    /// Times `tensor`, which is loaded, against the best schedule for the multiplier.
    fn beats_the_multiplier(&mut self, tensor: Schedule) -> Result<bool, Error> {
        let integer = self.menu.pick(self.rows, true, false);
        let machine = self.processor.machine;
        let (spec, programs) = match &self.menu.test {
            Some(Test::Itself(_)) => {
                let Some(rival) = self.on_the_menu(integer)? else {
                    return Ok(true);
                };
                (
                    &self.kernel.0.spec,
                    [self.menu.programs[&tensor].clone(), rival],
                )
            }
            Some(Test::Twin(trial)) => {
                let twin = |schedule| {
                    self.load(
                        &self.generate(trial.spec(), schedule, machine)?,
                        machine,
                        None,
                    )
                };
                (
                    trial.spec(),
                    [Arc::new(twin(tensor)?), Arc::new(twin(integer)?)],
                )
            }
            Some(Test::Nothing) | None => return Ok(false),
        };
        let rows = race::size(self.rows) as usize;
        // SAFETY: both are for this spec and layout.
        unsafe { race::clearly_wins(self.processor, spec, &self.menu.layout, &programs, rows) }
    }

    fn generate(
        &self,
        spec: &Spec,
        schedule: Schedule,
        machine: Machine,
    ) -> Result<generate::Kernel, Error> {
        let generated = generate::map(
            spec,
            &self.kernel.0.name,
            &self.menu.layout.on(machine),
            schedule,
        );
        generated.map_err(|error| self.kernel.draw(error))
    }

    fn load(
        &self,
        generated: &generate::Kernel,
        machine: Machine,
        level: Option<u32>,
    ) -> Result<Program, Error> {
        let code = self.processor.compile(&generated.ptx, level)?;
        let mut program =
            Program::generated(&code, generated, &self.kernel.0.spec, &self.menu.layout)?;
        if !machine.carry_flag {
            program.description += "; without the carry flag";
        }
        if let Some(level) = level {
            program.description += &format!("; at -O{level}");
        }
        Ok(program)
    }

    fn describe(&self, fault: &Error) -> String {
        let spec = self.kernel.spec();
        match fault {
            Error::FaultyCompiler(_) => {
                format!("{} computes `{spec:.200}` wrongly: {fault}", self.processor)
            }
            _ => format!(
                "{} refuses the fastest code for `{spec:.200}`: {fault}",
                self.processor
            ),
        }
    }
}
