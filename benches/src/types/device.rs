//! Each operator in a loop on the GPU.

use carry_chain_syntax::catalogue;
use carry_chain_testkit::Random;
use num_bigint::BigUint;

use crate::gpu::Gpu;
use crate::looped::{Looped, PERIOD};
use crate::report::{Cell, Report, Table};
use crate::rows::{pack, uniform};
use crate::toolchain::Cubin;
use crate::{Plan, Result, expand};

pub struct Field {
    pub title: &'static str,
    path: &'static str,
    limbs: usize,
    items: &'static str,
}

#[rustfmt::skip]
pub static FIELDS: [Field; 6] = [
    Field { title: "BabyBear", path: "babybear::Fq", limbs: 1, items: ", montgomery" },
    Field { title: "Goldilocks", path: "goldilocks::Fq", limbs: 2, items: "" },
    Field { title: "Goldilocks, lazy", path: "goldilocks::Fq", limbs: 2, items: ", lazy" },
    Field { title: "BN254", path: "bn254::Scalar", limbs: 8, items: ", montgomery" },
    Field { title: "BN254, plain", path: "bn254::Scalar", limbs: 8, items: "" },
    Field { title: "BLS12-381", path: "bls12_381::Base", limbs: 12, items: ", montgomery" },
];

/// What a step does to x, given y.
#[derive(Clone, Copy)]
enum Effect {
    Adds(fn(&BigUint) -> BigUint),
    SubtractsY,
    Multiplies(fn(&BigUint) -> BigUint),
}

/// `factor` is `y.factor()`, and `k` is the low word of y.
const OPERATORS: [(&str, Effect); 7] = [
    ("x + y", Effect::Adds(BigUint::clone)),
    ("x - y", Effect::SubtractsY),
    ("x + 5", Effect::Adds(|_| 5u32.into())),
    ("2 * x", Effect::Multiplies(|_| 2u32.into())),
    ("x * k", Effect::Multiplies(|y| y % (1u64 << 32))),
    ("x * y", Effect::Multiplies(BigUint::clone)),
    ("x * factor", Effect::Multiplies(BigUint::clone)),
];

/// So many that the conversions around the loop take under 1% of its time.
const ROUNDS: u32 = 2048;

impl Field {
    /// A thread's values of x, and the steps in a round: enough that the loop's own instructions vanish.
    fn chains_and_steps(&self) -> (usize, usize) {
        if self.limbs <= 2 { (4, 8) } else { (1, 2) }
    }
}

/// A kernel for each operator.
pub struct Loops {
    field: &'static Field,
    cubins: Vec<Cubin>,
}

impl Loops {
    pub fn compile(field: &'static Field, plan: &Plan) -> Result<Self> {
        let Field {
            path, limbs, items, ..
        } = field;
        let (chains, steps) = field.chains_and_steps();
        let mut source = expand(&format!(
            "carry_chain!< struct F mod {path} over {limbs} limbs{items} >;\n"
        ))?;
        source += &format!("#define CHAINS {chains}\n#define STEPS {steps}\n");
        source += include_str!("../../kernels/type_loop.cu");
        for (index, (expression, _)) in OPERATORS.iter().enumerate() {
            source += &format!("KERNEL(operator{index}, {expression})\n");
        }
        let ptx = plan.toolchain.ptx(&source)?;
        let assemble = |index| {
            plan.toolchain
                .assemble(&ptx, &format!("operator{index}"), None)
        };
        let cubins = (0..OPERATORS.len()).map(assemble).collect::<Result<_>>()?;
        Ok(Self { field, cubins })
    }

    pub fn cubins(&self) -> impl Iterator<Item = (String, &Cubin)> {
        let name = |(expression, _)| format!("{}: {expression}", self.field.title);
        OPERATORS.into_iter().map(name).zip(&self.cubins)
    }

    /// Each operator's G steps a second, or `None` for wrong answers.
    fn rates(&self, gpu: &Gpu) -> Result<Vec<Option<f64>>> {
        let limbs = self.field.limbs;
        let modulus = &catalogue::find(self.field.path).ok_or("the field is in the catalogue")?;
        let (chains, steps) = self.field.chains_and_steps();
        let mut random = Random::new(3);
        let values = (0..PERIOD * (chains + 1)).map(|_| uniform(&mut random, limbs + 2) % modulus);
        let values = Vec::from_iter(values);
        let batch = Looped::new(gpu, &pack(&values, limbs), (chains + 1) * limbs, ROUNDS)?;

        let kernels = self.cubins.iter().map(|cubin| gpu.load(cubin));
        let kernels = kernels.collect::<Result<Vec<_>>>()?;
        let times = batch.time(&Vec::from_iter(&kernels), 5)?;
        let count = &BigUint::from(steps * ROUNDS as usize);
        let mut rates = Vec::new();
        for (((_, effect), kernel), seconds) in OPERATORS.iter().zip(&kernels).zip(times) {
            let mut expected = values.clone();
            for row in expected.chunks_mut(chains + 1) {
                let (y, chains) = row.split_last_mut().expect("a row has a y");
                for x in chains {
                    let exact = match effect {
                        Effect::Adds(addend) => &*x + addend(y) * count,
                        Effect::SubtractsY => &*x + (modulus - &*y) * count,
                        Effect::Multiplies(factor) => &*x * factor(y).modpow(count, modulus),
                    };
                    *x = exact % modulus;
                }
            }
            let rate = batch.rounds() * (chains * steps) as f64 / seconds / 1e9;
            rates.push(
                batch
                    .is_right(kernel, &pack(&expected, limbs))?
                    .then_some(rate),
            );
        }
        Ok(rates)
    }
}

pub fn measure(all: &[Loops], gpu: &Gpu, report: &mut Report) -> Result<()> {
    let mut columns = vec!["G/s"];
    columns.extend(OPERATORS.map(|(expression, _)| expression));
    let mut table = Table::new("types", "The operators of types", &columns);
    for loops in all {
        let mut row = vec![loops.field.title.into()];
        for (rate, (name, _)) in loops.rates(gpu)?.into_iter().zip(loops.cubins()) {
            if rate.is_none() {
                report.faults.push(format!("{name}: wrong answers"));
            }
            row.push(Cell::maybe(rate, 1));
        }
        table.push(row);
    }
    report.add(table);
    Ok(())
}
