//! Sums and differences over arrays, against a device copy that moves as many bytes.

use std::cell::RefCell;

use carry_chain_testkit::Random;
use rayon::prelude::*;

use crate::batch::{Compiled, Problem};
use crate::gpu::Gpu;
use crate::report::{Cell, Report, Table};
use crate::rows::uniform;
use crate::toolchain::Cubin;
use crate::{Plan, Result, Section};

const BITS: [usize; 7] = [96, 128, 256, 384, 1024, 2048, 4096];
/// Words in each of the three arrays: 768 MiB, which is far past any cache and whole rows at each width.
const WORDS: usize = 3 << 26;
/// Distinct rows. A prime, so that no slip in indexing lands on an equal row.
const PERIOD: usize = 251;

pub struct Bandwidth(Vec<Case>);

struct Case {
    name: String,
    limbs: usize,
    problem: Problem,
    fastest: Compiled,
    plain: Compiled,
}

impl Bandwidth {
    pub fn compile(plan: &Plan) -> Self {
        let operations = [("add", '+'), ("subtract", '-')];
        let case = |(bits, (operation, sign))| {
            let name = format!("{operation}.{bits}");
            let case = plan
                .wants(&name)
                .then(|| Case::new(&name, sign, bits, plan));
            plan.or_fault(&name, case?)
        };
        let cases = BITS.map(|bits| operations.map(|operation| (bits, operation)));
        Self(cases.concat().into_par_iter().filter_map(case).collect())
    }
}

impl Case {
    fn new(name: &str, sign: char, bits: usize, plan: &Plan) -> Result<Self> {
        let (limbs, mut random) = (bits / 32, Random::new(3));
        // Every other row has the long runs of ones and zeros that carries travel through.
        let mut number = |row: usize| match row % 2 {
            0 => uniform(&mut random, limbs),
            _ => random.number(limbs),
        };
        let [a, b] = [(); 2].map(|()| Vec::from_iter((0..PERIOD).map(&mut number)));
        let spec = format!("a {sign} b over {limbs} limbs");
        let problem = Problem::new(&spec, &[("a", &a), ("b", &b)])?;
        Ok(Self {
            name: name.to_owned(),
            limbs,
            fastest: problem.fastest(&plan.toolchain)?,
            plain: problem.plain(&plan.toolchain)?,
            problem,
        })
    }
}

/// The bytes that a device copy reads and writes in a second.
pub fn copy_rate(gpu: &Gpu) -> Result<f64> {
    let mut random = Random::new(4);
    let noise = Vec::from_iter((0..4093).map(|_| random.uniform()));
    let source = gpu.tiled(&noise, WORDS * 3 / 2)?;
    let target = RefCell::new(gpu.poisoned(source.len())?);
    let copy = || Ok(gpu.stream.memcpy_dtod(&source, &mut *target.borrow_mut())?);
    Ok((2 * 4 * source.len()) as f64 / gpu.medians(&[&copy], 9)?[0])
}

impl Section for Bandwidth {
    fn cubins(&self) -> Vec<(String, &Cubin)> {
        let cases = self.0.iter();
        Vec::from_iter(cases.map(|case| (case.name.clone(), &case.fastest.cubin)))
    }

    fn measure(&self, gpu: &Gpu, report: &mut Report) -> Result<()> {
        let title = "Batches of sums and differences, bytes read plus written";
        let columns = [
            "Case",
            "GB/s",
            "Copy GB/s",
            "Over copy",
            "A number a thread, over copy",
        ];
        let mut table = Table::new("bandwidth", title, &columns);
        let copy = copy_rate(gpu)? / 1e9;
        for case in &self.0 {
            let upload = || case.problem.upload(gpu, WORDS / case.limbs);
            let (first, second) = (upload()?, upload()?);
            let (fastest, plain) = (case.fastest.load(gpu)?, case.plain.load(gpu)?);
            let (fastest, plain) = (|| first.launch(&fastest), || second.launch(&plain));
            let seconds = gpu.medians(&[&fastest, &plain], 9)?;
            if let Err(error) = first.check().and(second.check()) {
                report.faults.push(error.to_string());
                continue;
            }
            let rate = |index: usize| (3 * 4 * WORDS) as f64 / 1e9 / seconds[index];
            table.push([
                case.name.as_str().into(),
                Cell::Number(rate(0), 0),
                Cell::Number(copy, 0),
                Cell::Number(rate(0) / copy, 3),
                Cell::Number(rate(1) / copy, 3),
            ]);
        }
        report.add(table);
        Ok(())
    }
}
