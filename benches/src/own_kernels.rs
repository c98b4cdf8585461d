//! Kernels that a user would write with a type, at each count of lanes, beside another library's.

use carry_chain_testkit::Random;
use rayon::prelude::*;

use crate::batch::{Compiled, Problem};
use crate::gpu::Gpu;
use crate::report::{Cell, Report, Table};
use crate::rows::{odd, uniform};
use crate::toolchain::Cubin;
use crate::wide::PERIOD;
use crate::{Plan, Result, Section, expand};

/// Enough that the set-up of a modulus is lost among them.
const STEPS: usize = 1024;
/// The bits above a ladder's modulus. GMP-ECM keeps as many free, so that its sums need no carry.
const SPARE_BITS: usize = 6;
/// 64 for each multiprocessor of an H100.
const FEW_CURVES: usize = 8448;
const LANES: [usize; 6] = [1, 2, 4, 8, 16, 32];

/// What `own_ladder.cu` computes, for the constant `CURVE`. It takes the scalar's bits from the lowest.
const LADDER: &str = "{
    let curve = CURVE;
    let mut px = residue(1); let mut pz = residue(0); let mut qx = residue(2); let mut qz = residue(1);
    for place in 0..STEPS {
        let bit = scalar.bit(place);
        let x = if bit { qx } else { px };
        let z = if bit { qz } else { pz };
        let left = (px - pz) * (qx + qz);
        let right = (px + pz) * (qx - qz);
        let sum_x = (left + right) * (left + right);
        let sum_z = 2 * (left - right) * (left - right);
        let double_x = (x * x - z * z) * (x * x - z * z);
        let double_z = 4 * x * z * ((x - z) * (x - z) + 4 * x * z * curve);
        px = if bit { sum_x } else { double_x };
        pz = if bit { sum_z } else { double_z };
        qx = if bit { double_x } else { sum_x };
        qz = if bit { double_z } else { sum_z };
    }
    pz
} mod m over LIMBS limbs, d: u32, scalar: 32";

#[derive(Clone, Copy, PartialEq)]
enum Work {
    /// With `pow_vartime`.
    Power,
    SecretPower,
    Ladder,
    /// The same with too few curves to fill the GPU.
    FewLadders,
}

/// Each with its bits, and the counts of lanes that are worth trying.
const CASES: [(Work, usize, &[usize]); 12] = [
    (Work::Power, 2048, &[4, 8, 32]),
    (Work::Power, 4096, &[8, 32]),
    (Work::Power, 8192, &[16, 32]),
    (Work::SecretPower, 1024, &[1, 2, 32]),
    (Work::SecretPower, 2048, &[4, 32]),
    (Work::SecretPower, 4096, &[8, 32]),
    (Work::Ladder, 512, &[1, 2]),
    (Work::Ladder, 1024, &[2, 4, 32]),
    (Work::Ladder, 2048, &[4, 8, 32]),
    (Work::Ladder, 4096, &[8, 32]),
    (Work::Ladder, 8192, &[16, 32]),
    (Work::FewLadders, 1024, &[2, 4, 8, 32]),
];

pub struct OwnKernels(Vec<Race>);

struct Race {
    work: Work,
    name: String,
    problem: Problem,
    ours: Vec<Compiled>,
    peers: Vec<Compiled>,
    /// What the peers compute, if it is something else.
    peers_problem: Option<Problem>,
}

impl OwnKernels {
    pub fn compile(plan: &Plan) -> Self {
        let compile = |&(work, bits, lanes): &(Work, usize, &[usize])| {
            let name = format!("{}.{bits}", work.name());
            let is_wanted = plan.wants(&format!("own.{name}"));
            let race = is_wanted.then(|| Race::compile(name.clone(), work, bits, lanes, plan))?;
            plan.or_fault(&name, race)
        };
        Self(CASES.par_iter().filter_map(compile).collect())
    }
}

impl Work {
    fn name(self) -> &'static str {
        match self {
            Self::Power => "power",
            Self::SecretPower => "secret_power",
            Self::Ladder => "ladder",
            Self::FewLadders => "few_ladders",
        }
    }

    fn is_ladder(self) -> bool {
        matches!(self, Self::Ladder | Self::FewLadders)
    }

    fn source(self, limbs: usize, lanes: usize) -> String {
        let lanes = if lanes > 1 {
            format!(", lanes {lanes}")
        } else {
            String::new()
        };
        let power = if self == Self::Power {
            "pow_vartime"
        } else {
            "pow"
        };
        let kernel = match self.is_ladder() {
            true => include_str!("../kernels/own_ladder.cu"),
            false => include_str!("../kernels/own_power.cu"),
        };
        format!(
            "carry_chain!< struct Zn mod n over {limbs} limbs, montgomery{lanes} >;
            enum {{ LIMBS = {limbs}, STEPS = {STEPS} }};
            #define POWER {power}
            {kernel}"
        )
    }
}

fn powers(bits: usize) -> Result<Problem> {
    let random = &mut Random::new(bits as u64);
    let limbs = bits / 32;
    let moduli = Vec::from_iter((0..PERIOD).map(|_| odd(random, bits)));
    let bases = Vec::from_iter(moduli.iter().map(|m| uniform(random, limbs) % m));
    let exponents = Vec::from_iter((0..PERIOD).map(|_| uniform(random, limbs)));
    let text = format!("a.pow(e) mod m over {limbs} limbs");
    Problem::new(&text, &[("a", &bases), ("e", &exponents), ("m", &moduli)])
}

fn ladders(bits: usize, curve: &str) -> Result<Problem> {
    let random = &mut Random::new(bits as u64);
    let moduli = Vec::from_iter((0..PERIOD).map(|_| odd(random, bits - SPARE_BITS)));
    let curves = Vec::from_iter((0..PERIOD).map(|_| uniform(random, 1)));
    let scalar = [uniform(random, STEPS / 32)];
    let text = LADDER
        .replace("CURVE", curve)
        .replace("STEPS", &STEPS.to_string());
    let text = text.replace("LIMBS", &(bits / 32).to_string());
    Problem::new(
        &text,
        &[("d", &curves), ("scalar", &scalar), ("m", &moduli)],
    )
}

impl Race {
    fn compile(
        name: String,
        work: Work,
        bits: usize,
        lanes: &[usize],
        plan: &Plan,
    ) -> Result<Self> {
        let compile = |&lanes: &usize| {
            let ptx = plan
                .toolchain
                .ptx(&expand(&work.source(bits / 32, lanes))?)?;
            let cubin = plan.toolchain.assemble(&ptx, "timed", None)?;
            Ok(Compiled::of_cuda(cubin, lanes as u32))
        };
        let (problem, peers) = match work.is_ladder() {
            true => (
                ladders(bits, "residue(d)")?,
                plan.peers_for("ladder", bits)?,
            ),
            false => (powers(bits)?, plan.peers_for("power", bits)?),
        };
        // A peer may do as GMP-ECM does, and reduce a product by a word with one step of Montgomery's.
        let peers_problem = (work.is_ladder() && !peers.is_empty())
            .then(|| ladders(bits, "residue(d) * residue(1 << 32).inv()"));
        Ok(Self {
            work,
            name,
            problem,
            ours: lanes.par_iter().map(compile).collect::<Result<_>>()?,
            peers,
            peers_problem: peers_problem.transpose()?,
        })
    }

    /// For each of `kernels`, its lanes, and its thousands of powers or millions of steps in a second.
    fn rates(
        &self,
        kernels: &[Compiled],
        problem: &Problem,
        gpu: &Gpu,
    ) -> Result<Vec<(usize, f64)>> {
        let unit = if self.work.is_ladder() {
            STEPS as f64 / 1e6
        } else {
            1e-3
        };
        let rate = |compiled: &Compiled| {
            let kernel = compiled.load(gpu)?;
            let rows = match self.work {
                Work::FewLadders => FEW_CURVES,
                _ => 2 * kernel.rows_per_wave,
            };
            let seconds = problem.seconds(&kernel, rows, gpu)?;
            Ok((compiled.lanes(), unit * rows as f64 / seconds))
        };
        kernels.iter().map(rate).collect()
    }

    fn run(&self, gpu: &Gpu) -> Result<Vec<Cell>> {
        let ours = self.rates(&self.ours, &self.problem, gpu)?;
        let peers_problem = self.peers_problem.as_ref().unwrap_or(&self.problem);
        let peers = self.rates(&self.peers, peers_problem, gpu)?;
        let best = |rates: &[(usize, f64)]| rates.iter().map(|each| each.1).reduce(f64::max);
        let with = |lanes| ours.iter().find(|each| each.0 == lanes).map(|each| each.1);
        let ratio = best(&ours)
            .zip(best(&peers))
            .map(|(ours, peer)| ours / peer);
        let figures = LANES.map(with).into_iter().chain([best(&peers), ratio]);
        let cells = figures.map(|figure| Cell::maybe(figure, 2));
        Ok([self.name.as_str().into()]
            .into_iter()
            .chain(cells)
            .collect())
    }
}

impl Section for OwnKernels {
    fn cubins(&self) -> Vec<(String, &Cubin)> {
        let mut cubins = Vec::new();
        for race in &self.0 {
            let name = |kernel: &Compiled| format!("own.{}.{}", race.name, kernel.lanes());
            cubins.extend(race.ours.iter().map(|each| (name(each), &each.cubin)));
        }
        cubins
    }

    fn measure(&self, gpu: &Gpu, report: &mut Report) -> Result<()> {
        let title =
            "A type in a user's kernel: thousands of powers, or millions of steps, in a second";
        let columns = [
            "Case",
            "1 lane",
            "2",
            "4",
            "8",
            "16",
            "32",
            "Peer",
            "Over peer",
        ];
        let mut table = Table::new("own_kernels", title, &columns);
        for race in &self.0 {
            match race.run(gpu) {
                Ok(cells) => table.push(cells),
                Err(error) => report.faults.push(format!("own.{}: {error}", race.name)),
            }
        }
        report.add(table);
        Ok(())
    }
}
