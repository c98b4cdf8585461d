//! The MSM of examples/msm beside sppark's, on inputs like those of examples/sppark/msm.cu.

#[path = "../../../examples/msm/src/msm.rs"]
mod example;

use std::path::PathBuf;

use ark_ec::CurveGroup;
use ark_ec::short_weierstrass::{Projective, SWCurveConfig};
use ark_ff::PrimeField;
use carry_chain::{Device, OverField};
use carry_chain_testkit::Random;
use rayon::prelude::*;

use super::{PERIOD, check, host_milliseconds, repeated};
use crate::gpu::Gpu;
use crate::report::{Cell, Report, Table};
use crate::toolchain::Cubin;
use crate::{Plan, Result, Section, provers};

struct Group {
    name: &'static str,
    is_in_sppark: bool,
    time: fn(&Device, Input) -> Result<f64>,
    inputs: &'static [Input],
}

#[derive(Clone, Copy)]
struct Input {
    log_size: u32,
    is_skewed: bool,
}

const fn uniform(log_size: u32) -> Input {
    Input {
        log_size,
        is_skewed: false,
    }
}

const SKEWED: Input = Input {
    log_size: 22,
    is_skewed: true,
};

static GROUPS: [Group; 3] = [
    Group {
        name: "bn254",
        is_in_sppark: true,
        time: time::<ark_bn254::g1::Config>,
        inputs: &[uniform(16), uniform(20), uniform(22), SKEWED],
    },
    Group {
        name: "bls12_381",
        is_in_sppark: true,
        time: time::<ark_bls12_381::g1::Config>,
        inputs: &[uniform(16), uniform(20), uniform(22), SKEWED],
    },
    Group {
        name: "bn254_g2",
        is_in_sppark: false,
        time: time::<ark_bn254::g2::Config>,
        inputs: &[uniform(20)],
    },
];

pub struct Msms(Vec<Case>);

struct Case {
    name: String,
    group: &'static Group,
    input: Input,
    sppark: Option<PathBuf>,
    /// From `--peers`.
    other: Option<PathBuf>,
}

impl Msms {
    pub fn compile(plan: &Plan) -> Self {
        let cases = |group: &'static Group| {
            let name = |input: &Input| {
                let skew = if input.is_skewed { "skewed" } else { "uniform" };
                format!("msm.{}.{}.{skew}", group.name, input.log_size)
            };
            let inputs = group.inputs.iter();
            let wanted = Vec::from_iter(inputs.filter(|input| plan.wants(&name(input))));
            let sppark = (group.is_in_sppark && !wanted.is_empty())
                .then(|| provers::sppark(&plan.toolchain, "msm", group.name))
                .and_then(|built| plan.or_fault(group.name, built));
            let other = plan.peers.as_ref();
            let other = other.map(|folder| folder.join(format!("msm.{}", group.name)));
            let case = |input: &Input| Case {
                name: name(input),
                group,
                input: *input,
                sppark: sppark.clone(),
                other: other.clone().filter(|path| path.exists()),
            };
            Vec::from_iter(wanted.into_iter().map(case))
        };
        Self(GROUPS.par_iter().flat_map(cases).collect())
    }
}

/// As a prover's witness might be: 40% zeros, 25% ones, 15% bytes, 10% words and 10% uniform.
fn scalar<F: PrimeField>(random: &mut Random, is_skewed: bool) -> F {
    match random.uniform() % 100 {
        0..40 if is_skewed => F::ZERO,
        40..65 if is_skewed => F::ONE,
        65..80 if is_skewed => F::from(random.uniform() % 256),
        80..90 if is_skewed => F::from(random.uniform()),
        _ => {
            let words: [_; 8] = std::array::from_fn(|_| random.uniform().to_le_bytes());
            F::from_le_bytes_mod_order(words.as_flattened())
        }
    }
}

/// The points are the first multiples of the generator, over and over, so the host knows the answer.
fn time<C>(device: &Device, input: Input) -> Result<f64>
where
    C: SWCurveConfig<BaseField: OverField, ScalarField: OverField>,
{
    let count = 1 << input.log_size;
    let mut random = Random::new(1);
    let scalars: Vec<C::ScalarField> =
        Vec::from_iter((0..count).map(|_| scalar(&mut random, input.is_skewed)));
    let multiple = |row: usize| C::ScalarField::from((row % PERIOD + 1) as u64);
    let terms = scalars.par_iter().enumerate();
    let total: C::ScalarField = terms.map(|(row, scalar)| multiple(row) * scalar).sum();
    let expected = C::GENERATOR * total;

    let next = |point: &Projective<C>| Some(*point + C::GENERATOR);
    let multiples = std::iter::successors(Some(C::GENERATOR.into()), next);
    let multiples = Projective::normalize_batch(&Vec::from_iter(multiples.take(PERIOD)));
    let mut msm = example::Msm::new(device, &repeated(&multiples, count))?;
    let scalars = device.upload(&scalars)?;
    host_milliseconds(|| Ok(()), |()| check(msm.run(&scalars)? == expected))
}

impl Case {
    fn row(&self, device: &Device) -> Result<Vec<Cell>> {
        let ours = (self.group.time)(device, self.input)?;
        let mut row = vec![self.name.as_str().into(), Cell::Number(ours, 2)];
        // With skewed scalars the other two would take longer than all the rest together.
        let peers: &[(_, &[&str])] = match self.input.is_skewed {
            true => &[(&self.sppark, &["skewed"])],
            false => &[
                (&self.sppark, &[]),
                (&self.sppark, &["best"]),
                (&self.other, &[]),
            ],
        };
        for (program, options) in peers {
            let run = |program: &PathBuf| provers::run(program, self.input.log_size, options);
            let theirs = program.as_ref().map(run).transpose()?;
            let theirs = theirs.map(|(milliseconds, _)| milliseconds);
            row.push(Cell::maybe(theirs, 2));
            row.push(Cell::maybe(theirs.map(|theirs| theirs / ours), 2));
        }
        Ok(row)
    }
}

impl Section for Msms {
    fn cubins(&self) -> Vec<(String, &Cubin)> {
        vec![]
    }

    fn measure(&self, gpu: &Gpu, report: &mut Report) -> Result<()> {
        let columns = [
            "Case",
            "Ours ms",
            "sppark ms",
            "Over sppark",
            "Its best window ms",
            "Over its best",
            "Other ms",
            "Over other",
        ];
        let mut table = Table::new("msm", "Multi-scalar multiplication", &columns);
        let device = Device::from_stream(gpu.stream.clone())?;
        for case in &self.0 {
            match case.row(&device) {
                Ok(row) => table.push(row),
                Err(error) => report.faults.push(format!("{}: {error}", case.name)),
            }
        }
        report.add(table);
        Ok(())
    }
}
