//! Sums, scans, keys and shared inverses over 2^24 rows on the GPU, each beside a yardstick.
//!
//! The rows repeat, and the answers are checked by the types' arithmetic on the host.

#[path = "../../../examples/sumcheck/src/prover.rs"]
mod prover;

use std::cell::RefCell;
use std::path::PathBuf;

use carry_chain::{Buffer, Device, Field, Keys, Number, Packed, carry_chain, kernel};
use carry_chain_testkit::Random;

use super::{PERIOD, check, host_milliseconds, repeated};
use crate::bandwidth::copy_rate;
use crate::ceiling::Ceiling;
use crate::gpu::Gpu;
use crate::report::{Cell, Report, Table};
use crate::toolchain::Cubin;
use crate::{Plan, Result, Section, expand, provers};

const LOG_ROWS: u32 = 24;
const ROWS: usize = 1 << LOG_ROWS;

carry_chain! { struct Bn254 mod bn254::Scalar over 8 limbs, montgomery }
carry_chain! { struct Quartic mod babybear::Fq over 1 limb, montgomery, adjoin u.pow(4) = 11 }
carry_chain! { struct U256 over 8 limbs }

const BN254: Bn254 = Bn254::new(5);
const QUARTIC: Quartic = Quartic::parse("[1, 2, 3, 4]");

kernel! {
    fn dot<F: Field>(a, b) = sum(a * b) over F;
    fn invert<F: Field>(a) = a.inv() over F;
    fn running(a) = running_sum(a) over U256;
    fn totals(a, key) = sum(a) over U256, by key;
}

/// Our milliseconds, and those of the yardstick.
type Times = Result<(f64, Option<f64>)>;

struct Case {
    name: &'static str,
    yardstick: &'static str,
    time: fn(&Bench) -> Times,
}

const LIMIT: &str = "the slower of memory and the multiplier";
const SORT: &str = "CUB's sort and reduce-by-key";
const UNSHARED: &str = "an inversion for each row";

#[rustfmt::skip]
static CASES: [Case; 10] = [
    // The counts are of wide multiplies in a schoolbook product and its reduction.
    Case { name: "dot.bn254", yardstick: LIMIT, time: |bench| bench.dot(BN254, 132) },
    Case { name: "dot.quartic", yardstick: LIMIT, time: |bench| bench.dot(QUARTIC, 27) },
    Case { name: "running_sum.256", yardstick: "CUB's scan", time: |bench| bench.running_sum() },
    Case { name: "by_key.2^7", yardstick: SORT, time: |bench| bench.by_key(7, false) },
    Case { name: "by_key.2^16", yardstick: SORT, time: |bench| bench.by_key(16, false) },
    Case { name: "by_key.2^16.skewed", yardstick: SORT, time: |bench| bench.by_key(16, true) },
    Case { name: "by_key.2^20", yardstick: SORT, time: |bench| bench.by_key(20, false) },
    Case { name: "inverse.bn254", yardstick: UNSHARED, time: |bench| bench.inverse(BN254) },
    Case { name: "inverse.quartic", yardstick: UNSHARED, time: |bench| bench.inverse(QUARTIC) },
    Case { name: "sumcheck.bn254", yardstick: "", time: |bench| bench.sumcheck(BN254) },
];

pub struct Rows {
    cases: Vec<&'static Case>,
    ceiling: Ceiling,
    /// The program that times CUB, if a case needs it.
    cub: Option<PathBuf>,
}

impl Rows {
    pub fn compile(plan: &Plan) -> Result<Self> {
        let cases = Vec::from_iter(CASES.iter().filter(|case| plan.wants(case.name)));
        let needs_cub = cases.iter().any(|case| case.yardstick.contains("CUB"));
        let build = || {
            let source = expand(include_str!("../../kernels/cub.cu"))?;
            plan.toolchain.program(&source, &[])
        };
        Ok(Self {
            cases,
            ceiling: Ceiling::compile(plan)?,
            cub: needs_cub.then(build).transpose()?,
        })
    }
}

struct Bench<'a> {
    gpu: &'a Gpu,
    device: Device,
    section: &'a Rows,
}

/// The distinct values of a column: high powers of `seed`, which fill all their bits and coefficients.
fn pattern<T: Number>(seed: T) -> Vec<T> {
    let step = seed.pow_vartime(1_000_003u32);
    let powers = std::iter::successors(Some(step), |&power| Some(power * step));
    powers.take(PERIOD).collect()
}

impl Bench<'_> {
    fn column<T: Number + Packed>(&self, pattern: &[T]) -> Result<Buffer<T>> {
        Ok(self.device.upload(&repeated(pattern, ROWS))?)
    }

    /// By device events. `work` queues launches that write to `output`.
    fn milliseconds<T>(
        &self,
        output: &mut Buffer<T>,
        work: impl Fn(&mut Buffer<T>) -> std::result::Result<(), carry_chain::Error>,
    ) -> Result<f64> {
        let output = RefCell::new(output);
        let work = || Ok(work(&mut output.borrow_mut())?);
        Ok(1e3 * self.gpu.medians(&[&work], 11)?[0])
    }

    fn cub(&self, options: &[&str]) -> Result<Option<f64>> {
        let program = self.section.cub.as_ref().expect("a case needs it");
        Ok(Some(provers::run(program, LOG_ROWS, options)?.0))
    }

    fn dot<F: Field>(&self, seed: F, multiplies: usize) -> Times {
        let a = pattern(seed);
        let b = pattern(seed + 1);
        let a_column = self.column(&a)?;
        let b_column = self.column(&b)?;
        let mut sum = self.device.zeros(1)?;
        let ours = self.milliseconds(&mut sum, |sum| {
            dot::launch_unchecked(&self.device, sum, &a_column, &b_column)
        })?;
        check(sum.to_vec()? == [inner_product(&a, &b)])?;

        let memory = (2 * size_of::<F>() * ROWS) as f64 / copy_rate(self.gpu)?;
        let multiplier = (multiplies * ROWS) as f64 / self.section.ceiling.rate(self.gpu)?;
        Ok((ours, Some(1e3 * memory.max(multiplier))))
    }

    fn running_sum(&self) -> Times {
        let values = pattern(U256::new(3));
        let column = self.column(&values)?;
        let mut sums = self.device.zeros(ROWS)?;
        let ours = self.milliseconds(&mut sums, |sums| {
            running::launch_unchecked(&self.device, sums, &column)
        })?;
        let mut expected = U256::ZERO;
        for (sum, value) in sums.to_vec()?.iter().zip(values.iter().cycle()) {
            expected += *value;
            check(*sum == expected)?;
        }
        Ok((ours, self.cub(&[])?))
    }

    /// If the keys are skewed, nine rows in ten have the same one.
    fn by_key(&self, log_groups: u32, is_skewed: bool) -> Times {
        let groups = 1 << log_groups;
        let mut random = Random::new(3);
        let key = |_| match is_skewed && !random.uniform().is_multiple_of(10) {
            true => 0,
            false => random.uniform() % groups as u32,
        };
        let keys = Vec::from_iter((0..ROWS).map(key));
        let values = pattern(U256::new(3));
        let mut expected = vec![U256::ZERO; groups];
        for (&key, value) in keys.iter().zip(values.iter().cycle()) {
            expected[key as usize] += *value;
        }

        let keys = self.device.upload(&keys)?;
        let column = self.column(&values)?;
        let mut sums = self.device.zeros(groups)?;
        let ours = self.milliseconds(&mut sums, |sums| {
            totals::launch_unchecked(&self.device, sums, &column, Keys(&keys, groups))
        })?;
        check(sums.to_vec()? == expected)?;
        let options = [&log_groups.to_string(), "skewed"];
        Ok((ours, self.cub(&options[..1 + usize::from(is_skewed)])?))
    }

    /// The yardstick is the kernel of `emit ptx`, which has a row for each thread.
    fn inverse<F: Field>(&self, seed: F) -> Times {
        let values = pattern(seed);
        let column = self.column(&values)?;
        let expected = repeated(&Vec::from_iter(values.iter().map(|x| x.inv())), ROWS);
        let mut inverses = self.device.zeros(ROWS)?;
        let ours = self.milliseconds(&mut inverses, |inverses| {
            invert::launch_unchecked(&self.device, inverses, &column)
        })?;
        check(inverses.to_vec()? == expected)?;

        let module = self.device.load_ptx(&invert::kernel::<F>()?.ptx()?)?;
        let mut inverses = self.device.zeros::<F>(ROWS)?;
        let unshared = self.milliseconds(&mut inverses, |inverses| {
            let launch = module.launch("invert").output(inverses).input(&column);
            // SAFETY: these are the kernel's parameters, and both buffers have that many rows.
            unsafe { launch.value(ROWS as u64).run(ROWS) }
        })?;
        check(inverses.to_vec()? == expected)?;
        Ok((ours, Some(unshared)))
    }

    /// All the rounds, by the host's clock, with a verifier that checks each message.
    fn sumcheck<F: Field>(&self, seed: F) -> Times {
        let a = pattern(seed);
        let b = pattern(seed + 1);
        let total = inner_product(&a, &b);
        let a_column = self.column(&a)?;
        let b_column = self.column(&b)?;
        let copies = || {
            let copies = (a_column.try_clone()?, b_column.try_clone()?);
            self.device.synchronize()?;
            Ok(copies)
        };
        let prove = |(a_column, b_column)| {
            let mut claim = total;
            let mut is_right = true;
            let verifier = |[at_0, at_1, at_2]: [F; 3]| {
                is_right &= at_0 + at_1 == claim;
                let r = claim + a[0];
                let second_difference = at_2 - at_1.double() + at_0;
                claim = at_0 + r * (at_1 - at_0) + (r * (r - F::ONE) * second_difference).half();
                r
            };
            let [a, b] = prover::prove(&self.device, a_column, b_column, verifier)?;
            check(is_right && a * b == claim)
        };
        Ok((host_milliseconds(copies, prove)?, None))
    }
}

/// That of the two columns in which these repeat.
fn inner_product<F: Field>(a: &[F], b: &[F]) -> F {
    let first = |rows: usize| -> F { (0..rows).map(|row| a[row] * b[row]).sum() };
    first(PERIOD) * (ROWS / PERIOD) as u32 + first(ROWS % PERIOD)
}

impl Section for Rows {
    fn cubins(&self) -> Vec<(String, &Cubin)> {
        vec![]
    }

    fn measure(&self, gpu: &Gpu, report: &mut Report) -> Result<()> {
        let columns = ["Case", "Ours ms", "Yardstick", "Its ms", "Over it"];
        let mut table = Table::new("across", "Work across 2^24 rows", &columns);
        let bench = Bench {
            gpu,
            device: Device::from_stream(gpu.stream.clone())?,
            section: self,
        };
        for case in &self.cases {
            match (case.time)(&bench) {
                Ok((ours, theirs)) => table.push([
                    case.name.into(),
                    Cell::Number(ours, 3),
                    case.yardstick.into(),
                    Cell::maybe(theirs, 3),
                    Cell::maybe(theirs.map(|theirs| theirs / ours), 2),
                ]),
                Err(error) => report.faults.push(format!("{}: {error}", case.name)),
            }
        }
        report.add(table);
        Ok(())
    }
}
