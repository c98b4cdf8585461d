//! Wide products and powers against the multiplier's ceiling, and inverses against products.

use carry_chain_testkit::Random;
use rayon::prelude::*;

use crate::batch::{Compiled, Problem};
use crate::ceiling::Ceiling;
use crate::gpu::Gpu;
use crate::report::{Cell, Report, Table};
use crate::rows::{odd, uniform};
use crate::toolchain::Cubin;
use crate::{Plan, Result, Section};

/// Distinct rows: few, since a 4096-bit power costs the host tens of milliseconds.
pub const PERIOD: usize = 13;
/// Passes of `x = x * y; y = y * x`.
const ROUNDS: usize = 64;
/// A batch grows by whole waves until a launch takes about this many seconds.
const LAUNCH: f64 = 0.01;

pub struct Wide {
    ceiling: Ceiling,
    cases: Vec<(Case, Problem, Compiled)>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Operation {
    Multiply,
    Power,
    Inverse,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Modulus {
    /// An operand with one value for the batch.
    Shared,
    /// An operand with a value for each row.
    PerRow,
    /// A path in the catalogue.
    Constant(&'static str),
}

#[derive(Clone, Copy, PartialEq, Eq)]
struct Case {
    operation: Operation,
    bits: usize,
    modulus: Modulus,
}

impl Case {
    fn all() -> Vec<Self> {
        let mut all = vec![];
        let mut add = |operation, sizes: &[usize], moduli: &[Modulus]| {
            for &modulus in moduli {
                all.extend(sizes.iter().map(|&bits| Self {
                    operation,
                    bits,
                    modulus,
                }));
            }
        };
        let (wide, narrow) = ([1024, 2048, 4096], [256]);
        let run_time = [Modulus::Shared, Modulus::PerRow];
        let fields = [Modulus::Constant("bn254::Fq"), Modulus::Shared];
        add(Operation::Multiply, &wide, &run_time);
        add(Operation::Power, &wide, &run_time);
        add(Operation::Multiply, &narrow, &fields);
        add(Operation::Inverse, &narrow, &fields);
        all
    }

    fn name(&self) -> String {
        let operation = match self.operation {
            Operation::Multiply => "multiply",
            Operation::Power => "power",
            Operation::Inverse => "inverse",
        };
        let modulus = match self.modulus {
            Modulus::Shared => "one_modulus".into(),
            Modulus::PerRow => "modulus_per_row".into(),
            Modulus::Constant(path) => path.replace("::", "_").to_lowercase(),
        };
        format!("{operation}.{}.{modulus}", self.bits)
    }

    fn problem(&self) -> Result<Problem> {
        let formula = match self.operation {
            Operation::Multiply => &format!(
                "{{ let mut x = a; let mut y = b; \
                 for _ in 0..{ROUNDS} {{ x = x * y; y = y * x; }} (x, y) }}"
            ),
            Operation::Power => "a.pow(e)",
            Operation::Inverse => "a.inv()",
        };
        let (modulus, count) = match self.modulus {
            Modulus::Shared => ("m", 1),
            Modulus::PerRow => ("m", PERIOD),
            Modulus::Constant(path) => (path, 0),
        };
        let (limbs, mut random) = (self.bits / 32, Random::new(5));
        // Moduli and exponents are odd and have their top bit set; residues are below any modulus here.
        let [m, e] =
            [count, PERIOD].map(|n| Vec::from_iter((0..n).map(|_| odd(&mut random, self.bits))));
        let [a, b] =
            [(); 2].map(|()| Vec::from_iter((0..PERIOD).map(|_| uniform(&mut random, limbs) >> 3)));
        let public = if self.operation == Operation::Power {
            ", e: public"
        } else {
            ""
        };
        let spec = format!("{formula} mod {modulus} over {limbs} limbs, montgomery{public}");
        Problem::new(&spec, &[("a", &a), ("b", &b), ("e", &e), ("m", &m)])
    }

    /// Squarings and multiplications in a row. A power is credited with those of the best fixed
    /// window, whatever it really does, so that a poor choice of window cannot look fast.
    fn products(&self) -> Option<usize> {
        let windows =
            |width: usize| self.bits - width + self.bits.div_ceil(width) + (1 << width) - 3;
        match self.operation {
            Operation::Multiply => Some(2 * ROUNDS),
            Operation::Power => (1..=8).map(windows).min(),
            Operation::Inverse => None,
        }
    }
}

impl Wide {
    pub fn compile(plan: &Plan) -> Result<Self> {
        let build = |case: Case| {
            let problem = case.problem()?;
            let compiled = problem.fastest(&plan.toolchain)?;
            Ok((case, problem, compiled))
        };
        let cases = (Case::all().into_par_iter())
            .filter(|case| plan.wants(&case.name()))
            .filter_map(|case| plan.or_fault(&case.name(), build(case)));
        Ok(Self {
            cases: cases.collect(),
            ceiling: Ceiling::compile(plan)?,
        })
    }
}

/// Rows a second, with the kernel's registers and bytes of local memory.
pub fn run(problem: &Problem, compiled: &Compiled, gpu: &Gpu) -> Result<(f64, [Cell; 2])> {
    let kernel = compiled.load(gpu)?;
    let time = |rows, repeats| -> Result<f64> {
        let batch = problem.upload(gpu, rows)?;
        let seconds = gpu.medians(&[&|| batch.launch(&kernel)], repeats)?;
        batch.check().map(|()| seconds[0])
    };
    let mut rows = kernel.rows_per_wave;
    let mut seconds = time(rows, 1)?;
    // A launch of a tenth of a second is steady enough to stand alone.
    if seconds < 10.0 * LAUNCH {
        rows *= (LAUNCH / seconds).ceil() as usize;
        seconds = time(rows, if seconds < LAUNCH { 5 } else { 3 })?;
    }
    let function = &kernel.function;
    let resources = [function.num_regs()?, function.local_size_bytes()?];
    let resources = resources.map(|count| Cell::Number(count.into(), 0));
    Ok((rows as f64 / seconds, resources))
}

impl Section for Wide {
    fn cubins(&self) -> Vec<(String, &Cubin)> {
        let cases = self.cases.iter();
        Vec::from_iter(cases.map(|(case, _, compiled)| (case.name(), &compiled.cubin)))
    }

    fn measure(&self, gpu: &Gpu, report: &mut Report) -> Result<()> {
        let ceiling = self.ceiling.rate(gpu)?;
        let title = format!(
            "Montgomery products and powers; the baseline is {:.2} T/s over 2n^2 + n/2",
            ceiling / 1e12
        );
        let columns = [
            "Case",
            "M/s",
            "Products G/s",
            "Over baseline",
            "Registers",
            "Local bytes",
        ];
        let mut products = Table::new("wide", title, &columns);
        let columns = [
            "Case",
            "M/s",
            "Cost in multiplies",
            "Registers",
            "Local bytes",
        ];
        let mut inverses = Table::new("inverse", "Inverses", &columns);
        let mut product_rates: Vec<(Case, f64)> = vec![];
        for (case, problem, compiled) in &self.cases {
            let (rows, [registers, local]) = match run(problem, compiled, gpu) {
                Ok(figures) => figures,
                Err(error) => {
                    report.faults.push(format!("{}: {error}", case.name()));
                    continue;
                }
            };
            let name = case.name().into();
            let Some(count) = case.products() else {
                let operation = Operation::Multiply;
                let multiply = Case { operation, ..*case };
                let multiply = product_rates.iter().find(|(case, _)| *case == multiply);
                let cost = Cell::maybe(multiply.map(|(_, rate)| rate / rows), 1);
                inverses.push([name, Cell::Number(rows / 1e6, 1), cost, registers, local]);
                continue;
            };
            let (rate, limbs) = (rows * count as f64, case.bits as f64 / 32.0);
            let baseline = ceiling / (2.0 * limbs * limbs + limbs / 2.0);
            let operations = if case.operation == Operation::Power {
                rows
            } else {
                rate
            };
            product_rates.push((*case, rate));
            products.push([
                name,
                Cell::Number(operations / 1e6, 3),
                Cell::Number(rate / 1e9, 3),
                Cell::Number(rate / baseline, 3),
                registers,
                local,
            ]);
        }
        report.add(products);
        report.add(inverses);
        Ok(())
    }
}
