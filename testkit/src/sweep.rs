//! The random sweep: specs from the whole language, each under a random schedule, on a ragged batch.
//!
//! The same cases run on the emulator, which also checks every range that the compiler relied on, and on
//! a GPU.

use std::fmt::Display;

use carry_chain_compiler::kernel::{self, Hints, Kernel};
use carry_chain_compiler::machine::Machine;
use carry_chain_compiler::schedule::{self, Candidates, Engine, Routines, Schedule, System};
use carry_chain_syntax::{Column, Kind, Modulus, Spec};
use num_bigint::BigUint;

use crate::emulate::Batch;
use crate::{Random, formula, operands};

const FAMILIES: [fn(&mut Random) -> String; 12] = [
    formula::chains,
    formula::whole_language,
    formula::products,
    formula::wide_integers,
    formula::modular,
    formula::whole_language,
    formula::number_theory,
    formula::signed,
    formula::whole_language,
    formula::arrays,
    formula::towers,
    formula::whole_language,
];

/// A kernel, and rows to run it on.
pub struct Case {
    /// What it computes.
    pub spec: Spec,
    /// Its code, with all of its hints.
    pub kernel: Kernel,
    /// How it is launched.
    pub launch: Batch,
    /// Operands in range. A shared one is the same in each.
    pub rows: Vec<Vec<BigUint>>,
}

impl Case {
    /// The case with this `seed`, for a Hopper GPU.
    pub fn draw(seed: u64) -> Self {
        let random = &mut Random::new(seed);
        let text = FAMILIES[seed as usize % FAMILIES.len()](random);
        let count = random.pick(&[1, 37, 37, 70, 150]);
        Self::of(&text, count, random, any_schedule)
    }

    /// `text` on `count` random rows, with some operands shared, under the schedule that `choose` gives.
    pub fn of(
        text: &str,
        count: usize,
        random: &mut Random,
        choose: impl FnOnce(&Candidates, &mut Random) -> Schedule,
    ) -> Self {
        let choose =
            |candidates: &Candidates, random: &mut Random| Some(choose(candidates, random));
        Self::try_of(text, count, random, choose).expect("a schedule was chosen")
    }

    /// [`Self::of`], unless `choose` finds no schedule.
    pub fn try_of(
        text: &str,
        count: usize,
        random: &mut Random,
        choose: impl FnOnce(&Candidates, &mut Random) -> Option<Schedule>,
    ) -> Option<Self> {
        let spec =
            carry_chain_syntax::parse(text).unwrap_or_else(|errors| panic!("{text}: {errors:?}"));
        let is_modulus = |index| spec.modulus == Some(Modulus::Operand(index));
        let has_one_modulus =
            !matches!(spec.modulus, Some(Modulus::Operand(_))) || random.below(2) == 0;
        let is_shared = |index: usize| match spec.operands[index].is_residue {
            _ if is_modulus(index) => has_one_modulus,
            true => has_one_modulus && random.below(5) == 0,
            false => random.below(5) == 0,
        };
        let shared = Vec::from_iter((0..spec.operands.len()).map(is_shared));
        let rows = operands::rows(&spec, &shared, count, random);
        let is_odd_modulus =
            |index: usize| is_modulus(index) && shared[index] && rows[0][index].bit(0);
        let batch = schedule::Batch {
            odd_modulus: (0..shared.len()).any(is_odd_modulus),
            shared,
            aligned: random.below(4) > 0,
            ..schedule::Batch::on(Machine::new(90))
        };
        let candidates = schedule::candidates(&spec, &batch);
        let schedule = choose(
            &candidates.unwrap_or_else(|error| panic!("{text}: {error}")),
            random,
        )?;
        Some(Self::new(spec, &batch, schedule, rows))
    }

    /// `spec` under `schedule`. If that is in tiles and the code cannot be, each thread moves its own row.
    pub fn new(
        spec: Spec,
        batch: &schedule::Batch,
        schedule: Schedule,
        rows: Vec<Vec<BigUint>>,
    ) -> Self {
        let compile = |schedule| kernel::map_with_hints(&spec, "k", batch, schedule, Hints::All);
        let staging = schedule::Staging::Direct { rows: 1 };
        let kernel = compile(schedule).or_else(|_| {
            compile(Schedule {
                staging,
                ..schedule
            })
        });
        let kernel = kernel.unwrap_or_else(|error| panic!("{}: {error}", spec.text));
        let mut launch = columns(&spec).of_kernel(&kernel);
        launch.shared[..batch.shared.len()].copy_from_slice(&batch.shared);
        launch.misalignment = if batch.aligned { 16 } else { 4 };
        launch.checks_hints = true;
        Self {
            spec,
            kernel,
            launch,
            rows,
        }
    }

    /// Panics unless the emulator gives the spec's meaning.
    pub fn check_on_the_emulator(&self) {
        if let Some(fault) = self.fault_on_the_emulator() {
            panic!("{fault}");
        }
    }

    /// What goes wrong on the emulator, in words.
    pub fn fault_on_the_emulator(&self) -> Option<String> {
        self.fault(self.launch.try_run(&self.kernel.ptx, &self.rows))
    }

    /// What is wrong with these `results`, one list for each row, in words.
    pub fn fault(&self, results: Result<Vec<Vec<BigUint>>, impl Display>) -> Option<String> {
        let fault = match results {
            Ok(results) => first_fault(&self.spec, &self.rows, results)?,
            Err(error) => error.to_string(),
        };
        Some(format!(
            "{}\n{}\n{fault}",
            self.spec.text, self.kernel.schedule
        ))
    }
}

/// One of the schedules that can run a spec, whether or not it would be chosen.
pub fn any_schedule(candidates: &Candidates, random: &mut Random) -> Schedule {
    let engine = random.pick(&[Engine::Warp, Engine::Block]);
    let count = random.pick(&[2, 2, 4, 4, 8, 16, 32]);
    let least = random.pick(&[2, 2, 4, 6, 12, 16]);
    let across_lanes = || {
        let mut sizes = (least..=32).step_by(2);
        sizes.find_map(|words| candidates.across_lanes(count, words).ok())
    };
    let drawn = match random.below(10) {
        0 => None,
        1 => Some(candidates.in_tiles(random.pick(&[4, 8, 64]))),
        2..=4 => (candidates.folded(engine, random.pick(&[1, 1, 2])).ok()).or_else(across_lanes),
        5 => random.pick(&candidates.offered()).ok(),
        6 => (least.min(4)..=32)
            .step_by(2)
            .find_map(|words| candidates.convolved(words).ok()),
        7 => in_residues(candidates, random).or_else(across_lanes),
        _ => across_lanes(),
    };
    drawn.unwrap_or_else(|| candidates.in_one_thread())
}

/// The narrowest residue number system that can run a spec, in a small block, with any kind of routines.
pub fn in_residues(candidates: &Candidates, random: &mut Random) -> Option<Schedule> {
    let routines = random.pick(&[Routines::Separate, Routines::One]);
    let streams = random.below(3) == 0;
    System::ALL.into_iter().find_map(|system| {
        let system = System {
            warpgroups: 1,
            stages: system.stages.max(2 * usize::from(streams)),
            routines,
            ..system
        };
        candidates.in_residues(system).ok()
    })
}

/// How to launch the kernel of `emit ptx` for `spec`.
pub fn columns(spec: &Spec) -> Batch {
    let sizes = |columns: Vec<Column>| Vec::from_iter(columns.iter().map(Column::size));
    Batch::new(
        &sizes(spec.result_columns()),
        &sizes(spec.operand_columns()),
    )
}

/// The first of `rows` whose `results` are not the meaning of `spec`, in words.
pub fn first_fault(
    spec: &Spec,
    rows: &[Vec<BigUint>],
    results: Vec<Vec<BigUint>>,
) -> Option<String> {
    assert_eq!(rows.len(), results.len());
    rows.iter().zip(results).find_map(|(row, results)| {
        let wanted = spec.evaluate(row);
        let results = reduced(spec, results);
        (results != wanted).then(|| format!("on {row:x?}\ngave {results:x?}\nnot  {wanted:x?}"))
    })
}

/// `results`, with the modulus taken once from each lazy residue that it fits in.
fn reduced(spec: &Spec, mut results: Vec<BigUint>) -> Vec<BigUint> {
    let (true, Some(Modulus::Constant(modulus))) = (spec.lazy, &spec.modulus) else {
        return results;
    };
    let bits = 32 * spec.words(&spec.limbs).expect("a literal length");
    for (result, output) in results.iter_mut().zip(&spec.outputs) {
        for (place, &id) in spec.results[output.results.clone()].iter().enumerate() {
            let scalar = (&*result >> (bits * place)) % (BigUint::from(1u32) << bits);
            if spec.node(id).kind == Kind::Residue && scalar >= *modulus {
                *result -= modulus << (bits * place);
            }
        }
    }
    results
}
