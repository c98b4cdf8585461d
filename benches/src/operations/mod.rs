//! Small fields, extensions and hashes: each formula whole, and one operation at a time in sppark's
//! types, in plain C++ and in ours.

mod case;

use carry_chain_testkit::Random;
use num_bigint::BigUint;
use rayon::prelude::*;

use crate::gpu::Gpu;
use crate::looped::{Looped, PERIOD};
use crate::report::{Cell, Report, Table};
use crate::rows::{pack, uniform};
use crate::toolchain::Cubin;
use crate::{Plan, Result, Section};
use case::{Case, Contender};

/// The kernel that is timed is checked over this many rounds, which is what the host can afford.
const CHECKED_ROUNDS: u32 = 2;

pub struct Operations(Vec<Race>);

struct Race {
    case: Case,
    inputs: Vec<u32>,
    runners: Vec<Runner>,
}

struct Runner {
    contender: Contender,
    /// Each variant at each occupancy.
    cubins: Vec<Cubin>,
    expected: Vec<u32>,
}

/// What `contender` should make of the states in `inputs`, by the spec's meaning on big integers.
fn expected(case: Case, contender: Contender, inputs: &[u32]) -> Result<Vec<u32>> {
    let (spec, words) = (case.spec(contender)?, case.residues() * case.field.limbs);
    let steps = case.chains_and_steps().1 * CHECKED_ROUNDS as usize;
    let mut values: Vec<_> = inputs.chunks(words).map(BigUint::from_slice).collect();
    for state in values.chunks_mut(case.slots()) {
        for (results, operands) in case.calls().repeat(steps) {
            let operands = Vec::from_iter(operands.iter().map(|&slot| state[slot].clone()));
            for (&slot, value) in results.iter().zip(spec.evaluate(&operands)) {
                state[slot] = value;
            }
        }
    }
    Ok(pack(&values, words))
}

impl Race {
    fn compile(case: Case, plan: &Plan) -> Result<Self> {
        let (modulus, limbs, random) = (case.modulus()?, case.field.limbs, &mut Random::new(3));
        let count = PERIOD * case.chains_and_steps().0 * case.slots() * case.residues();
        let residues = Vec::from_iter((0..count).map(|_| uniform(random, limbs + 2) % &modulus));
        let inputs = pack(&residues, limbs);
        let occupancies: &[_] = if limbs > 2 {
            &[None, Some(3), Some(4)]
        } else {
            &[None, Some(8)]
        };
        let runner = |contender| -> Result<Runner> {
            let mut cubins = vec![];
            for source in case.sources(contender)? {
                let ptx = plan.toolchain.ptx(&source)?;
                for &resident in occupancies {
                    cubins.push(plan.toolchain.assemble(&ptx, "timed", resident)?);
                }
            }
            let expected = expected(case, contender, &inputs)?;
            Ok(Runner {
                contender,
                cubins,
                expected,
            })
        };
        let name = |contender| format!("{} {contender:?}", case.name());
        let wanted = case
            .contenders()
            .into_par_iter()
            .filter(|&each| plan.wants(&name(each)));
        let runners = wanted
            .filter_map(|each| plan.or_fault(&name(each), runner(each)))
            .collect();
        Ok(Self {
            case,
            inputs,
            runners,
        })
    }

    /// Each contender's G operations a second, or `None` for wrong answers.
    fn run(&self, gpu: &Gpu) -> Result<Vec<(Contender, Option<f64>)>> {
        let (case, words) = (self.case, self.inputs.len() / PERIOD);
        let mut batch = Looped::new(gpu, &self.inputs, words, case.rounds())?;
        let kernels = self
            .runners
            .iter()
            .map(|runner| batch.fastest(&runner.cubins));
        let kernels = kernels.collect::<Result<Vec<_>>>()?;
        let seconds = batch.time(&Vec::from_iter(&kernels), 7)?;
        let (chains, steps) = case.chains_and_steps();
        let operations = batch.rounds() * (chains * steps * case.calls().len()) as f64;
        batch.rounds = CHECKED_ROUNDS;
        let mut rates = vec![];
        for ((runner, kernel), seconds) in self.runners.iter().zip(&kernels).zip(seconds) {
            let is_right = batch.is_right(kernel, &runner.expected)?;
            rates.push((
                runner.contender,
                is_right.then_some(operations / seconds / 1e9),
            ));
        }
        Ok(rates)
    }
}

impl Operations {
    pub fn compile(plan: &Plan) -> Self {
        let race = |case: Case| plan.or_fault(&case.name(), Race::compile(case, plan));
        let races = Vec::from_iter(Case::all()).into_par_iter().filter_map(race);
        Self(races.filter(|race| !race.runners.is_empty()).collect())
    }
}

impl Section for Operations {
    fn cubins(&self) -> Vec<(String, &Cubin)> {
        let mut all = vec![];
        for race in &self.0 {
            let name = |runner: &Runner| format!("{} {:?}", race.case.name(), runner.contender);
            all.extend(
                race.runners
                    .iter()
                    .map(|runner| (name(runner), &runner.cubins[0])),
            );
        }
        all
    }

    fn measure(&self, gpu: &Gpu, report: &mut Report) -> Result<()> {
        let columns = [
            "G/s",
            "sppark",
            "Plain C++",
            "Our operators",
            "Our formula",
            "Over the better peer",
            "Over our operators",
        ];
        let mut table = Table::new("operations", "Operations in registers", &columns);
        for race in &self.0 {
            let rates = race.run(gpu)?;
            for (contender, _) in rates.iter().filter(|(_, rate)| rate.is_none()) {
                report
                    .faults
                    .push(format!("{} {contender:?}: wrong answers", race.case.name()));
            }
            let all = [
                Contender::Sppark,
                Contender::Plain,
                Contender::Operators,
                Contender::Formula,
            ];
            let rates = all.map(|contender| rates.iter().find(|each| each.0 == contender)?.1);
            let [sppark, plain, operators, formula] = rates;
            let peer = sppark.into_iter().chain(plain).reduce(f64::max);
            let over = |other: Option<f64>| Cell::maybe(formula.zip(other).map(|(x, y)| x / y), 3);
            // Four significant figures.
            let cell = |rate: Option<f64>| {
                Cell::maybe(rate, rate.map_or(0, |x| (3.0 - x.log10().floor()) as usize))
            };
            let row = [race.case.title().into()]
                .into_iter()
                .chain(rates.map(cell));
            table.push(Vec::from_iter(row.chain([over(peer), over(operators)])));
        }
        report.add(table);
        Ok(())
    }
}
