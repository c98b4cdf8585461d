//! Runs the Rust kernels of `kernel/`, and checks them against num-bigint.
//!
//! `cargo run -p rust-kernel` needs rust-src: `rustup component add rust-src`.

use carry_chain::{Device, Error, Module};
use carry_chain_testkit::Random;
use num_bigint::{BigInt, BigUint};

const PTX: &str = include_str!(concat!(env!("OUT_DIR"), "/kernel.ptx"));

fn main() -> Result<(), Error> {
    let device = Device::auto();
    run(&device, if device.is_gpu() { 10_000 } else { 500 })
}

fn run(device: &Device, rows: usize) -> Result<(), Error> {
    let kernels = Kernels {
        module: device.load_ptx(PTX)?,
        rows,
    };
    kernels.check::<4, 4, 4>("sub128", |a, b| vec![a - b; 3])?;
    kernels.check::<10, 8, 11>("sub_8_from_10", |a, b| vec![a - b])?;
    kernels.check::<6, 6, 6>("in_place", |a, b| {
        let rounds = u32::try_from(&b % 4).expect("it is below 4");
        vec![(0..rounds).fold(a, |x, _| &b - 2 * (x - &b))]
    })?;
    kernels.check::<3, 3, 3>("sub_reversed", |a, b| {
        let mut reversed = wrap::<3>(&b);
        reversed.reverse();
        vec![a - number(&reversed)]
    })?;
    kernels.check::<21, 21, 21>("slices", |a, b| {
        let bits = 32 * (wrap::<1>(&b)[0] % 22);
        let low = (&a - &b) & ((BigInt::from(1) << bits) - 1);
        vec![low + (((a >> bits) + (b >> bits)) << bits)]
    })?;
    kernels.check::<8, 8, 1>("equal", |a, b| vec![(a == b).into()])?;
    kernels.check::<3, 3, 3>("generic_3", |a, b| vec![&a - &b, a * b])?;
    kernels.check::<19, 19, 19>("generic_19", |a, b| vec![&a - &b, a * b])
}

struct Kernels {
    module: Module,
    rows: usize,
}

impl Kernels {
    /// Runs a kernel on operands of `A` and `B` limbs. Its results, of `R` limbs each, must be those of `exact`.
    fn check<const A: usize, const B: usize, const R: usize>(
        &self,
        name: &str,
        exact: fn(BigInt, BigInt) -> Vec<BigInt>,
    ) -> Result<(), Error> {
        let mut random = Random::new(1);
        let (a, b): (Vec<[u32; A]>, Vec<[u32; B]>) = (0..self.rows)
            .map(|_| (random.limbs(), random.limbs()))
            .unzip();
        let expected = a
            .iter()
            .zip(&b)
            .flat_map(|(a, b)| exact(number(a), number(b)));
        let expected: Vec<[u32; R]> = expected.map(|result| wrap(&result)).collect();

        let mut results = vec![[0; R]; expected.len()];
        let launch = self
            .module
            .launch(name)
            .output(&mut results)
            .input(&a)
            .input(&b)
            .value(self.rows as u64);
        // SAFETY: these are the parameters of each kernel in `entries.rs`, with its widths.
        unsafe { launch.run(self.rows) }?;

        assert!(results == expected, "{name} disagrees with num-bigint");
        println!("{name}: {} rows agree with num-bigint", self.rows);
        Ok(())
    }
}

fn number(limbs: &[u32]) -> BigInt {
    BigUint::from_slice(limbs).into()
}

/// The low `N` limbs of `number` in two's complement.
fn wrap<const N: usize>(number: &BigInt) -> [u32; N] {
    std::array::from_fn(|limb| {
        u32::try_from((number >> (32 * limb)) & BigInt::from(u32::MAX)).expect("it is masked")
    })
}

#[test]
fn agrees_on_the_emulator() {
    run(&Device::emulator(), 500).unwrap();
}

#[test]
#[ignore = "needs a GPU"]
fn gpu_agrees() {
    run(&Device::cuda(0).unwrap(), 10_000).unwrap();
}

#[test]
#[ignore = "needs NVIDIA's tools"]
fn tools_assemble_what_rustc_wrote() {
    for target in ["sm_75", "sm_90", "sm_120"] {
        let sass = carry_chain_testkit::tools::assemble(PTX, target).sass();
        assert!(
            sass.iter().any(|instruction| instruction.contains(".X ")),
            "no carry chain for {target}"
        );
    }
}
