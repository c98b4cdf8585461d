//! Products that are reduced on the tensor cores, against big integers.

use carry_chain_compiler::kernel::{self, Kernel};
use carry_chain_compiler::machine::Machine;
use carry_chain_compiler::schedule::{Batch, Engine, candidates};
use carry_chain_syntax::{Modulus, Spec};
use num_bigint::BigUint;

use super::probe::{Answer, Kind, Loaded, Probe};
use crate::kernel::Geometry;
use crate::processor::Processor;
use crate::{Device, Error};

/// More than a block's, and ragged, so that idle lanes take part too.
const ROWS: usize = 133;

/// The instruction, the lanes of a row, and its limbs.
type Way = (Engine, u32, u32);
const WAYS: [Way; 2] = [(Engine::Block, 1, 12), (Engine::Warp, 2, 24)];

/// A product in this way, if `machine` has it.
fn product(machine: Machine, (engine, lanes, limbs): Way) -> Option<(Spec, Kernel)> {
    let modulus = format!("((1 << {}) / 7 | 1)", 32 * limbs + 2);
    let text = format!("a * b mod {modulus} over {limbs} limbs, montgomery");
    let spec = carry_chain_syntax::parse(&text).expect("a valid spec");
    let batch = Batch::on(machine);
    let schedule = candidates(&spec, &batch).ok()?.folded(engine, lanes).ok()?;
    let kernel = kernel::map(&spec, "tensor_probe", &batch, schedule).ok()?;
    Some((spec, kernel))
}

/// A kernel for `a * b` with a constant modulus.
pub(super) struct Product {
    spec: Spec,
    entry: String,
    geometry: Geometry,
}

impl Probe {
    /// One for each way in which kernels on `device` may use its tensor cores.
    pub fn tensor(device: &Device) -> Vec<Self> {
        Self::tensor_on(device.first())
    }

    pub(super) fn tensor_on(processor: &Processor) -> Vec<Self> {
        let probes = WAYS
            .into_iter()
            .filter_map(|way| product(processor.machine, way));
        Vec::from_iter(probes.map(|(spec, kernel)| {
            let (geometry, entry) = (Geometry::of(&kernel), kernel.name);
            let kind = Kind::Tensor(Box::new(Product {
                spec,
                entry,
                geometry,
            }));
            Self {
                ptx: kernel.ptx,
                kind,
            }
        }))
    }
}

impl Product {
    pub(super) fn run(&self, loaded: Loaded<'_>) -> Result<Vec<Answer>, Error> {
        let (Some(Modulus::Constant(modulus)), Some(words)) =
            (&self.spec.modulus, self.spec.words(&self.spec.limbs))
        else {
            unreachable!("a probe has a constant modulus and a literal length");
        };
        // The largest residue and one whose bytes are nearly all 0xff, and then cubes that look random.
        let (ones, mut last) = (
            (BigUint::from(1u32) << (modulus.bits() - 1)) - 1u32,
            modulus / 3u32,
        );
        let mut pairs = vec![
            [modulus - 1u32, modulus - 1u32],
            [ones.clone(), 1u32.into()],
            [ones.clone(), ones],
        ];
        pairs.resize_with(ROWS, || {
            [(); 2].map(|()| {
                last = (last.pow(3) + 5u32) % modulus;
                last.clone()
            })
        });
        let limbs = |number: &BigUint| {
            Vec::from_iter(
                number
                    .iter_u32_digits()
                    .chain(std::iter::repeat(0))
                    .take(words),
            )
        };
        let [a, b] =
            [0, 1].map(|side| Vec::from_iter(pairs.iter().flat_map(|pair| limbs(&pair[side]))));
        let mut products = vec![0u32; ROWS * words];
        let results = vec![bytemuck::cast_slice_mut(&mut products)];
        let operands = [bytemuck::cast_slice(&a), bytemuck::cast_slice(&b)];
        // SAFETY: these are the kernel's parameters, and each has `ROWS` rows.
        unsafe { loaded.launch(&self.entry, self.geometry, ROWS, results, &operands) }?;

        let answer = |(row, (pair, got)): (usize, (&[BigUint; 2], &[u32]))| {
            let want = limbs(&self.spec.evaluate(pair)[0]);
            let limb = (0..words)
                .find(|&limb| got[limb] != want[limb])
                .unwrap_or(0);
            Answer {
                group: "tensor cores",
                chain: format!("limb {limb} of product {row} of {words} limbs"),
                got: got[limb].into(),
                want: want[limb].into(),
            }
        };
        Ok(pairs
            .iter()
            .zip(products.chunks(words))
            .enumerate()
            .map(answer)
            .collect())
    }
}
