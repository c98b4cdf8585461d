//! The rate of the 32x32->64 multiplier, which bounds every product.

use carry_chain_testkit::Random;

use crate::gpu::Gpu;
use crate::looped::{Looped, PERIOD};
use crate::report::{Cell, Report, Table};
use crate::toolchain::Cubin;
use crate::{Plan, Result, Section};

const SUMS: usize = 8;
const STEPS: usize = 256;
const ROUNDS: u32 = 128;
const FACTOR: u32 = 0x5e37_79b1;

pub struct Ceiling(Cubin);

impl Ceiling {
    pub fn compile(plan: &Plan) -> Result<Self> {
        let kernel = include_str!("../kernels/ceiling.cu");
        let source = format!(
            "#define SUMS {SUMS}\n#define STEPS {STEPS}\n#define FACTOR {FACTOR}\n{kernel}"
        );
        let ptx = plan.toolchain.ptx(&source)?;
        Ok(Self(plan.toolchain.assemble(&ptx, "timed", None)?))
    }

    /// Multiply-adds a second.
    pub fn rate(&self, gpu: &Gpu) -> Result<f64> {
        let mut random = Random::new(1);
        let words = 0..PERIOD * 2 * SUMS;
        let rows: Vec<_> = words.map(|_| random.uniform()).collect();
        let expected: Vec<_> = rows.chunks(2 * SUMS).flat_map(reference).collect();
        let (batch, kernel) = (
            Looped::new(gpu, &rows, 2 * SUMS, ROUNDS)?,
            gpu.load(&self.0)?,
        );
        if !batch.is_right(&kernel, &expected)? {
            return Err("the ceiling's kernel gave wrong answers".into());
        }
        Ok(batch.rounds() * STEPS as f64 / batch.time(&[&kernel], 11)?[0])
    }
}

fn reference(row: &[u32]) -> Vec<u32> {
    let join = |pair: &[u32]| u64::from(pair[0]) | u64::from(pair[1]) << 32;
    let mut sums: Vec<_> = row.chunks(2).map(join).collect();
    for step in 0..ROUNDS as usize * STEPS {
        let product = u64::from(sums[(step + 1) % SUMS] as u32) * u64::from(FACTOR);
        sums[step % SUMS] = sums[step % SUMS].wrapping_add(product);
    }
    let halves = |sum: u64| [sum as u32, (sum >> 32) as u32];
    sums.into_iter().flat_map(halves).collect()
}

impl Section for Ceiling {
    fn cubins(&self) -> Vec<(String, &Cubin)> {
        vec![("ceiling".into(), &self.0)]
    }

    fn measure(&self, gpu: &Gpu, report: &mut Report) -> Result<()> {
        let mut table = Table::new("ceiling", "The multiplier's ceiling", &["Operation", "T/s"]);
        let rate = Cell::Number(self.rate(gpu)? / 1e12, 2);
        table.push(["32x32->64 multiply-add".into(), rate]);
        report.add(table);
        Ok(())
    }
}
