//! Random formulas give the reference's answers on the emulator, and the emulator's on a GPU.

use carry_chain::{Device, Kernel};
use carry_chain_syntax::{Modulus, Shape, Spec};
use carry_chain_testkit::{Random, formula};
use num_bigint::BigUint;

/// More than a warp, and not a whole number of them.
const ROWS: usize = 70;

const FAMILIES: [fn(&mut Random) -> String; 4] = [
    formula::chains,
    formula::products,
    formula::modular,
    formula::number_theory,
];

/// Formulas whose rows a warp moves together, or shares out among its lanes.
const WIDE: [&str; 9] = [
    "a - b + c over 7 limbs, c: bool, carry_out",
    "(a + b, a < b) over 33 limbs, b: 20",
    "(a - b) >> 45 over 130 limbs, split 9",
    "(a * b, a - b, a == b) mod m over 40 limbs",
    "(a * b - a * a, (a + 5).half()) mod m over 64 limbs, montgomery",
    "a * b * a mod m over 100 limbs, montgomery, flag_free",
    "a.pow(k) + residue(k) mod m over 36 limbs, k: u32",
    "{ let mut x = a; for _ in 0..k & 7 { x = x * x - b; } x } mod m over 48 limbs, k: u32, montgomery",
    "a * b + 3 mod (1 << 1279) - 1 over 40 limbs",
];

struct Case {
    spec: Spec,
    kernel: Kernel,
    /// For each operand, `ROWS` values, or one if it is shared.
    columns: Vec<Vec<BigUint>>,
}

/// The words in a row, unless it is a `bool`.
fn words(spec: &Spec, shape: &Shape) -> Option<usize> {
    match shape {
        Shape::Bool => None,
        Shape::Limbs(length) => spec.words(length),
        _ => Some(1),
    }
}

impl Case {
    fn new(seed: u64) -> Self {
        let mut random = Random::new(seed);
        let text = FAMILIES[seed as usize % FAMILIES.len()](&mut random);
        Self::of(&text, &mut random)
    }

    fn of(text: &str, random: &mut Random) -> Self {
        let spec = carry_chain_syntax::parse(text).unwrap();
        let column = |operand: &carry_chain_syntax::Operand| {
            let rows = random.pick(&[ROWS, ROWS, ROWS, 1]);
            let value = |_| match (words(&spec, &operand.shape), &spec.modulus) {
                (None, _) => random.below(2).into(),
                (Some(words), Some(Modulus::Constant(modulus))) if operand.is_residue => {
                    random.residue(modulus) % (BigUint::from(1u32) << (32 * words))
                }
                // Any of these residues is below any of these moduli, whichever of them are shared.
                (Some(words), Some(Modulus::Operand(_))) if operand.is_residue => {
                    random.number(words) >> 1
                }
                (Some(words), Some(Modulus::Operand(_))) if operand.name == "m" => {
                    random.number(words)
                        | BigUint::from(1u32) << (32 * words - 1)
                        | BigUint::from(spec.montgomery)
                }
                (Some(words), _) => random.number(words),
            };
            (0..rows).map(value).collect()
        };
        let columns = spec.operands.iter().map(column).collect();
        Self {
            kernel: Kernel::new(text).unwrap(),
            spec,
            columns,
        }
    }

    fn reference(&self) -> Vec<Vec<BigUint>> {
        let row = |row: usize| {
            self.columns
                .iter()
                .map(|column| column[row % column.len()].clone())
                .collect::<Vec<_>>()
        };
        (0..ROWS)
            .map(|index| self.spec.evaluate(&row(index)))
            .collect()
    }

    fn run(&self, device: &Device) -> Vec<Vec<BigUint>> {
        let store = |shape, values: &[BigUint]| {
            let words = words(&self.spec, shape);
            let limbs = values.iter().flat_map(|value| {
                value
                    .iter_u32_digits()
                    .chain(std::iter::repeat(0))
                    .take(words.unwrap_or(0))
            });
            (
                words,
                limbs.collect::<Vec<_>>(),
                values.iter().map(|value| value.bit(0)).collect::<Vec<_>>(),
            )
        };
        let operands: Vec<_> = self
            .spec
            .operands
            .iter()
            .zip(&self.columns)
            .map(|(operand, values)| store(&operand.shape, values))
            .collect();
        let shapes = self.spec.result_shapes();
        let mut results: Vec<_> = shapes
            .iter()
            .map(|shape| store(shape, &[BigUint::ZERO; ROWS]))
            .collect();

        let mut call = self.kernel.on(device);
        for (name, (words, limbs, bools)) in self.kernel.operands().zip(&operands) {
            call = match (words, bools.len()) {
                (Some(_), 1) => call.shared(name, limbs),
                (Some(_), _) => call.operand(name, limbs),
                (None, 1) => call.shared(name, bools),
                (None, _) => call.operand(name, bools),
            };
        }
        for (words, limbs, bools) in &mut results {
            call = if words.is_some() {
                call.output(limbs)
            } else {
                call.output(bools)
            };
        }
        call.launch()
            .unwrap_or_else(|error| panic!("{}: {error}", self.spec.text));

        let load = |row: usize| {
            let value = move |(words, limbs, bools): &(Option<usize>, Vec<u32>, Vec<bool>)| {
                words.map_or(bools[row].into(), |words| {
                    BigUint::from_slice(&limbs[row * words..][..words])
                })
            };
            results.iter().map(value).collect()
        };
        (0..ROWS).map(load).collect()
    }
}

on_each_device!(wide_layouts_agree_with_the_reference);

fn wide_layouts_agree_with_the_reference(device: &Device) {
    for (text, seed) in WIDE.iter().zip(0..) {
        let case = Case::of(text, &mut Random::new(seed));
        assert_eq!(case.run(device), case.reference(), "{text}");
    }
}

#[test]
fn the_emulator_agrees_with_the_reference() {
    let emulator = Device::emulator();
    for case in (0..60).map(Case::new) {
        assert_eq!(case.run(&emulator), case.reference(), "{}", case.spec.text);
    }
}

#[test]
#[ignore = "needs a GPU"]
fn gpu_agrees_with_the_emulator_and_the_reference() {
    let (gpu, emulator) = (&crate::gpu(), &Device::emulator());
    std::thread::scope(|scope| {
        for first in (0..400).step_by(50) {
            scope.spawn(move || {
                for case in (first..first + 50).map(Case::new) {
                    let on_gpu = case.run(gpu);
                    assert_eq!(on_gpu, case.run(emulator), "{}", case.spec.text);
                    assert_eq!(on_gpu, case.reference(), "{}", case.spec.text);
                }
            });
        }
    });
}
