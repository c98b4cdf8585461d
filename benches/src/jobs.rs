//! Whole jobs as a user runs them, from vectors on the host to a vector on the host, beside GMP on
//! all of the host's cores.

use std::time::Instant;

use carry_chain::{Device, Kernel};
use carry_chain_syntax::Modulus;
use carry_chain_testkit::Random;
use num_bigint::BigUint;
use rayon::prelude::*;

use crate::gmp::{Function, Gmp};
use crate::gpu::{Gpu, median};
use crate::report::{Cell, Report, Table};
use crate::rows::{odd, uniform};
use crate::toolchain::Cubin;
use crate::{Plan, Result, Section, parse};

/// Distinct rows.
const PERIOD: usize = 13;
const REPEATS: usize = 3;

struct Job {
    name: &'static str,
    /// Its operands are among `a`, `b` and `m`.
    spec: &'static str,
    function: Function,
    /// The value of `b` for GMP, if the spec has it as a literal.
    literal: Option<u32>,
    /// Rows on the GPU and on the host: enough for each to take a tenth of a second or so.
    rows: [usize; 2],
}

const JOBS: [Job; 7] = [
    Job {
        name: "multiply.256",
        spec: "a * b mod bn254::Fq over 4 u64 limbs",
        function: Function::Multiply,
        literal: None,
        rows: [1 << 23, 1 << 23],
    },
    Job {
        name: "inverse.256",
        spec: "a.inv() mod bn254::Fq over 4 u64 limbs",
        function: Function::Invert,
        literal: None,
        rows: [1 << 23, 1 << 20],
    },
    Job {
        name: "rsa_verify.2048",
        spec: "a.pow(65537) mod m over 32 u64 limbs",
        function: Function::Power,
        literal: Some(65537),
        rows: [1 << 20, 1 << 16],
    },
    Job {
        name: "power.1024",
        spec: "a.pow(b) mod m over 16 u64 limbs, b: public",
        function: Function::Power,
        literal: None,
        rows: [1 << 18, 1 << 12],
    },
    Job {
        name: "power.2048",
        spec: "a.pow(b) mod m over 32 u64 limbs, b: public",
        function: Function::Power,
        literal: None,
        rows: [1 << 17, 1 << 10],
    },
    Job {
        name: "secret_power.2048",
        spec: "a.pow(b) mod m over 32 u64 limbs",
        function: Function::Power,
        literal: None,
        rows: [1 << 17, 1 << 10],
    },
    Job {
        name: "power.4096",
        spec: "a.pow(b) mod m over 64 u64 limbs, b: public",
        function: Function::Power,
        literal: None,
        rows: [1 << 15, 1 << 8],
    },
];

/// The distinct rows of a job, with their answers by num-bigint.
struct Rows {
    limbs: usize,
    operands: [Vec<BigUint>; 3],
    answers: Vec<BigUint>,
}

impl Rows {
    fn new(job: &Job) -> Result<Self> {
        let (spec, mut random) = (parse(job.spec)?, Random::new(6));
        let words = spec.words(&spec.limbs).expect("N is a literal");
        let m = match &spec.modulus {
            Some(Modulus::Constant(modulus)) => vec![modulus.clone(); PERIOD],
            _ => (0..PERIOD).map(|_| odd(&mut random, 32 * words)).collect(),
        };
        let mut residues = || Vec::from_iter(m.iter().map(|m| uniform(&mut random, words) % m));
        let a = residues();
        let b = job
            .literal
            .map_or_else(residues, |b| vec![b.into(); PERIOD]);
        let answer = |row: usize| match job.function {
            Function::Multiply => &a[row] * &b[row] % &m[row],
            Function::Invert => a[row].modinv(&m[row]).unwrap_or_default(),
            Function::Power => a[row].modpow(&b[row], &m[row]),
        };
        Ok(Self {
            limbs: words / 2,
            answers: (0..PERIOD).map(answer).collect(),
            operands: [a, b, m],
        })
    }

    /// `count` rows in which `numbers` repeat.
    fn tiled(&self, numbers: &[BigUint], count: usize) -> Vec<u64> {
        let limbs = |x: &BigUint| {
            Vec::from_iter(
                x.iter_u64_digits()
                    .chain(std::iter::repeat(0))
                    .take(self.limbs),
            )
        };
        let mut rows =
            Vec::from_iter(numbers.iter().flat_map(limbs)).repeat(count.div_ceil(PERIOD));
        rows.truncate(count * self.limbs);
        rows
    }

    /// Rows a second of `work`, which fills in `count` results, and the seconds of its first call.
    fn time(&self, count: usize, work: impl Fn(&mut [u64]) -> Result<()>) -> Result<[f64; 2]> {
        let (expected, mut seconds) = (self.tiled(&self.answers, count), vec![]);
        let mut results = expected.clone();
        for _ in 0..=REPEATS {
            results.fill(u64::MAX);
            let start = Instant::now();
            work(&mut results)?;
            seconds.push(start.elapsed().as_secs_f64());
            if results != expected {
                return Err("wrong answers".into());
            }
        }
        Ok([count as f64 / median(seconds.split_off(1)), seconds[0]])
    }

    fn on_gpu(&self, job: &Job, device: &Device) -> Result<[f64; 2]> {
        let (kernel, count) = (Kernel::new(job.spec)?, job.rows[0]);
        let named = ["a", "b", "m"].into_iter().zip(&self.operands);
        let columns: Vec<_> = named
            .filter(|(name, _)| kernel.operands().any(|operand| operand == *name))
            .map(|(name, numbers)| (name, self.tiled(numbers, count)))
            .collect();
        self.time(count, |results| {
            let columns = columns.iter();
            let call = columns.fold(kernel.on(device), |call, (name, rows)| {
                call.operand(name, rows)
            });
            Ok(call.output(results).launch()?)
        })
    }

    fn on_host(&self, job: &Job, gmp: &Gmp) -> Result<[f64; 2]> {
        let (count, limbs) = (job.rows[1], self.limbs);
        let columns = self.operands.each_ref().map(|x| self.tiled(x, count));
        let piece = count.div_ceil(8 * rayon::current_num_threads()) * limbs;
        self.time(count, |results| {
            let pieces = results.par_chunks_mut(piece).enumerate();
            pieces.for_each(|(index, results)| {
                let starts = (index * piece..).step_by(limbs);
                let operands = starts.map(|at| columns.each_ref().map(|x| &x[at..at + limbs]));
                gmp.map(job.function, results.chunks_mut(limbs).zip(operands));
            });
            Ok(())
        })
    }
}

pub struct Jobs(Vec<(&'static Job, Rows)>);

impl Jobs {
    pub fn prepare(plan: &Plan) -> Result<Self> {
        let wanted = JOBS.par_iter().filter(|job| plan.wants(job.name));
        let jobs: Result<_> = wanted.map(|job| Ok((job, Rows::new(job)?))).collect();
        Ok(Self(jobs?))
    }
}

impl Section for Jobs {
    /// The driver compiles these kernels, as it does for a user.
    fn cubins(&self) -> Vec<(String, &Cubin)> {
        vec![]
    }

    fn measure(&self, gpu: &Gpu, report: &mut Report) -> Result<()> {
        let gmp = Gmp::load().map_err(|error| format!("`jobs` needs GMP: {error}"))?;
        let device = Device::from_stream(gpu.stream.clone())?;
        let threads = rayon::current_num_threads();
        let title = format!("Whole jobs, transfers included, beside GMP on {threads} threads");
        let columns = [
            "Job",
            "Rows",
            "GPU M/s",
            "GMP M/s",
            "Over GMP",
            "First call s",
        ];
        let mut table = Table::new("jobs", title, &columns);
        for (job, rows) in &self.0 {
            let named = |error| format!("{}: {error}", job.name);
            let [ours, first] = rows.on_gpu(job, &device).map_err(named)?;
            let [theirs, _] = rows.on_host(job, &gmp).map_err(named)?;
            table.push([
                job.name.into(),
                Cell::Number(job.rows[0] as f64, 0),
                Cell::Number(ours / 1e6, 3),
                Cell::Number(theirs / 1e6, 4),
                Cell::Number(ours / theirs, 1),
                Cell::Number(first, 2),
            ]);
        }
        report.add(table);
        Ok(())
    }
}
