//! `kernel!` and the runtime, through the public API, on the emulator and on a GPU.
#![cfg(feature = "runtime")]

/// Makes two tests of each `fn(&Device)`: `NAME::emulator` and `NAME::gpu_0`.
macro_rules! on_each_device {
    ($($name:ident),* $(,)?) => {$(
        mod $name {
            #[test]
            fn emulator() {
                super::$name(&carry_chain::Device::emulator());
            }

            #[test]
            #[ignore = "needs a GPU"]
            fn gpu_0() {
                super::$name(&crate::gpu());
            }
        }
    )*};
}

mod across;
mod ahead_of_time;
mod convolutions;
mod declared;
mod faulty_compiler;
mod foreign;
mod forms;
mod large;
mod moduli;
mod over;
mod own_cudarc;
mod places;
mod random_kernels;
mod ranges;
mod residues;
mod schedules;
mod strings;
mod tensor;
mod typed;

use carry_chain::{Device, Error, Kernel};
use carry_chain_runtime::untyped::{Bytes, Input, Settings, Sink};
use carry_chain_testkit::Random;
use carry_chain_testkit::emulate::Batch;
use num_bigint::BigUint;

fn gpu() -> Device {
    Device::cuda(0).unwrap()
}

/// The results of each of `rows`, in the schedule that suits `planned` of them.
fn launch(
    kernel: &Kernel,
    device: &Device,
    columns: &Batch,
    rows: &[Vec<BigUint>],
    planned: usize,
) -> Result<Vec<Vec<BigUint>>, Error> {
    let mut arrays = columns.arrays(rows);
    let (results, operands) = arrays.split_at_mut(columns.results.len());
    let operands = operands.iter().zip(&columns.shared);
    let inputs = operands.map(|(bytes, &is_shared)| Input::new(Bytes::Host(bytes), is_shared));
    let sinks = results.iter_mut().map(|bytes| Sink::Host(bytes));
    let settings = Settings {
        plan_for: Some(planned),
        ..Settings::default()
    };
    kernel.run_untyped(device, inputs.collect(), sinks.collect(), &settings)?;
    Ok(columns.answers(arrays, rows.len()))
}

fn batch<const N: usize>(seed: u64, rows: usize) -> Vec<[u32; N]> {
    let mut random = Random::new(seed);
    (0..rows).map(|_| random.limbs()).collect()
}

fn big(limbs: &[u32]) -> BigUint {
    BigUint::from_slice(limbs)
}

/// The low `N` limbs of `number`.
fn limbs<const N: usize>(number: &BigUint) -> [u32; N] {
    let mut digits = number.iter_u32_digits();
    std::array::from_fn(|_| digits.next().unwrap_or(0))
}

/// Each row's `a - b`, wrapped, by num-bigint.
fn differences<const N: usize>(a: &[[u32; N]], b: &[[u32; N]]) -> Vec<[u32; N]> {
    let wrap = BigUint::from(1u32) << (32 * N);
    a.iter()
        .zip(b)
        .map(|(a, b)| limbs(&(&wrap + big(a) - big(b))))
        .collect()
}

#[track_caller]
fn assert_refused<T: std::fmt::Debug>(result: Result<T, carry_chain::Error>, words: &str) {
    let message = result.unwrap_err().to_string();
    assert!(message.contains(words), "{message}");
}
