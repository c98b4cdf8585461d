//! The kernels that launchers choose for one modulus, with and without the tensor cores.

use std::time::Instant;

use carry_chain::{Device, Kernel};
use carry_chain_compiler::machine::Machine;
use carry_chain_syntax::Modulus;
use carry_chain_testkit::Random;
use num_bigint::BigUint;
use rayon::prelude::*;

use crate::batch::{Compiled, Problem};
use crate::fields::Peer;
use crate::gpu::Gpu;
use crate::report::{Cell, Report, Table};
use crate::rows::{odd, pack, uniform};
use crate::toolchain::Cubin;
use crate::wide::{PERIOD, run};
use crate::{Plan, Result, Section, parse};

/// Products in one row of a loop: as many as each thread has in `fields`.
const PRODUCTS: usize = 192;

const POSEIDON: &str = include_str!("../../examples/specs/poseidon2-bn254.spec");

/// The widths of the powers whose first call is timed.
const FIRST_CALLS: [usize; 5] = [1024, 2048, 3072, 4096, 8192];
/// Enough rows for the schedule of the highest rate.
const LARGE_BATCH: usize = 1 << 20;

pub struct Tensor {
    races: Vec<Race>,
    first_calls: Vec<usize>,
}

struct Race {
    case: Case,
    problem: Problem,
    /// Without the tensor cores, and with.
    kernels: [Compiled; 2],
    peer: Option<Peer>,
}

#[derive(Clone, Copy)]
struct Case {
    /// `multiply`, `square`, `horner` (by a shared factor), `power` or `poseidon2`.
    operation: &'static str,
    /// A path in the catalogue, `constant` for a random literal, or `shared` for an operand.
    modulus: &'static str,
    bits: usize,
}

impl Case {
    fn all() -> Vec<Self> {
        let (products, wide) = (&["multiply", "square"][..], &["multiply", "power"][..]);
        let groups = [
            (products, "bn254::Fq", 254),
            (products, "bls12_381::Fq", 381),
            (&["poseidon2"], "bn254::Fr", 254),
            (&["horner"], "bn254::Fq", 254),
            (&["horner"], "secp256k1::Fq", 256),
            (&["multiply", "square", "horner"], "constant", 753),
            (products, "shared", 256),
            (products, "shared", 512),
            (wide, "shared", 1024),
            (wide, "shared", 2048),
            (wide, "shared", 2304),
            (wide, "shared", 3072),
            (wide, "shared", 4096),
        ];
        let cases = |(operations, modulus, bits): (&'static [_], _, _)| {
            (operations.iter()).map(move |&operation| Self {
                operation,
                modulus,
                bits,
            })
        };
        groups.into_iter().flat_map(cases).collect()
    }

    /// As in `fields`, such as `bn254_fq.multiply`, or `shared_1024.power`.
    fn name(&self) -> String {
        let modulus = match self.modulus.contains("::") {
            true => self.modulus.replace("::", "_").to_lowercase(),
            false => format!("{}_{}", self.modulus, self.bits),
        };
        format!("{modulus}.{}", self.operation)
    }

    /// Operations in a row.
    fn count(&self) -> f64 {
        match self.operation {
            "multiply" | "square" | "horner" => PRODUCTS as f64,
            _ => 1.0,
        }
    }

    fn problem(&self) -> Result<Problem> {
        let (limbs, random) = (self.bits.div_ceil(32), &mut Random::new(7));
        let drawn = odd(random, self.bits);
        let modulus = match self.modulus {
            "shared" => "m",
            "constant" => &drawn.to_string(),
            path => path,
        };
        let tail = format!("mod {modulus} over {limbs} limbs, montgomery");
        let looped = |pass: &str| {
            let passes = PRODUCTS / 2;
            format!(
                "{{ let mut x = a; let mut y = b; for _ in 0..{passes} {{ {pass} }} (x, y) }} {tail}"
            )
        };
        let text = match self.operation {
            "multiply" => looped("x = x * y; y = y * x;"),
            "square" => looped("x = x * x; y = y * y;"),
            "horner" => looped("x = x * z + b; y = y * z + a;"),
            "power" => format!("a.pow(e) {tail}, e: public"),
            _ => POSEIDON.to_owned(),
        };
        let m = match parse(&text)?.modulus {
            Some(Modulus::Constant(modulus)) => modulus,
            _ => drawn,
        };
        let e = Vec::from_iter((0..PERIOD).map(|_| odd(random, self.bits)));
        let mut rows = |count: usize| {
            let residues =
                Vec::from_iter((0..PERIOD * count).map(|_| uniform(random, limbs + 2) % &m));
            Vec::from_iter(
                residues
                    .chunks(count)
                    .map(|row| BigUint::new(pack(row, limbs))),
            )
        };
        let [a, b, s] = [1, 1, 3].map(&mut rows);
        Problem::new(
            &text,
            &[
                ("a", &a),
                ("b", &b),
                ("s", &s),
                ("e", &e),
                ("z", &a[..1]),
                ("m", &[m]),
            ],
        )
    }
}

impl Tensor {
    pub fn compile(plan: &Plan) -> Self {
        let build = |case: Case| {
            let problem = case.problem()?;
            let compile = |machine| problem.launched_on(machine, &plan.toolchain);
            let ((integer, tensor), peer) = rayon::join(
                || {
                    rayon::join(
                        || compile(Machine::default()),
                        || compile(plan.toolchain.machine()?),
                    )
                },
                || Peer::compile(&case.name(), plan),
            );
            Ok(Race {
                kernels: [integer?, tensor?],
                peer: peer?,
                case,
                problem,
            })
        };
        let cases = Case::all()
            .into_par_iter()
            .filter(|case| plan.wants(&case.name()));
        let is_wanted = |bits: &usize| plan.wants(&format!("first_call.{bits}"));
        Self {
            races: cases
                .filter_map(|case| plan.or_fault(&case.name(), build(case)))
                .collect(),
            first_calls: FIRST_CALLS.into_iter().filter(is_wanted).collect(),
        }
    }
}

impl Race {
    fn run(&self, gpu: &Gpu) -> Result<Vec<Cell>> {
        let [integer, tensor] =
            (self.kernels.each_ref()).map(|kernel| run(&self.problem, kernel, gpu));
        let ((integer, _), (tensor, resources)) = (integer?, tensor?);
        let [integer, tensor] = [integer, tensor].map(|rows| rows * self.case.count() / 1e6);
        let peer = self.peer.as_ref().map(|peer| peer.rate(gpu)).transpose()?;
        let decimals = if integer < 100.0 { 4 } else { 0 };
        let mut cells = vec![
            self.case.name().into(),
            Cell::Number(integer, decimals),
            Cell::Number(tensor, decimals),
            Cell::Number(tensor / integer, 3),
            Cell::maybe(peer.map(|peer| tensor / peer / 1e3), 3),
            if self.kernels[1].uses_tensor_cores {
                "yes"
            } else {
                "no"
            }
            .into(),
        ];
        cells.extend(resources);
        Ok(cells)
    }
}

/// The seconds from a spec to the right answer for one row, with the driver's compilation. The code is
/// that for a batch of `rows`, each with a modulus of its own.
fn first_call(bits: usize, rows: usize, device: &Device) -> Result<Cell> {
    let (limbs, random) = (bits / 32, &mut Random::new(8));
    let [a, e, m] = [bits - 1, bits, bits].map(|bits| odd(random, bits));
    let expected = pack([&a.modpow(&e, &m)], limbs);
    let [a, e, m] = [a, e, m].map(|number| pack([&number], limbs));
    let start = Instant::now();
    let kernel = Kernel::new(&format!("a.pow(e) mod m over {limbs} limbs, e: public"))?;
    let call = kernel.on(device).plan_for(Some(rows));
    let call = call.operand("a", &a).operand("e", &e).operand("m", &m);
    match call.run::<Vec<u32>>()? == expected {
        true => Ok(Cell::Number(start.elapsed().as_secs_f64(), 2)),
        false => Err(format!("first_call.{bits}: a wrong answer").into()),
    }
}

impl Section for Tensor {
    fn cubins(&self) -> Vec<(String, &Cubin)> {
        let races = self.races.iter();
        Vec::from_iter(races.map(|race| (race.case.name(), &race.kernels[1].cubin)))
    }

    fn measure(&self, gpu: &Gpu, report: &mut Report) -> Result<()> {
        let columns = [
            "Case",
            "Integer M/s",
            "Launcher M/s",
            "Over integer",
            "Over sppark",
            "Tensor cores",
            "Registers",
            "Local bytes",
        ];
        let mut rates = Table::new("tensor", "One modulus, in Montgomery form", &columns);
        for race in &self.races {
            match race.run(gpu) {
                Ok(cells) => rates.push(cells),
                Err(error) => report.faults.push(format!("{}: {error}", race.case.name())),
            }
        }
        report.add(rates);

        let title = "The first call of a power in plain form, with a modulus for each row";
        let columns = ["Bits", "Integer s", "Launcher s", "Launcher s, 256 rows"];
        let mut calls = Table::new("first_call", title, &columns);
        for &bits in &self.first_calls {
            // A new device has loaded nothing.
            let device = || Device::from_stream(gpu.stream.clone());
            calls.push([
                bits.to_string().into(),
                first_call(bits, LARGE_BATCH, &device()?.without_tensor_cores())?,
                first_call(bits, LARGE_BATCH, &device()?)?,
                first_call(bits, 256, &device()?)?,
            ]);
        }
        report.add(calls);
        Ok(())
    }
}
