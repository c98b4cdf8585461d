//! Machine code that version 0.1.0 built, with ptxas 13.0. It cannot be built again.
//!
//! | File | From |
//! |---|---|
//! | `subtract.cubin` | `emit cubin SUBTRACT --arch sm_90` |
//! | `multiply.fatbin` | `emit fatbin MULTIPLY --name multiply --arch sm_75,sm_80,sm_90,sm_120` |
//! | `wide.fatbin` | `binary::fatbin` of `ptx_for_binary(&["m"])` for `WIDE` and the same targets; lanes share its rows |

use carry_chain::{Device, Error, Kernel};
use carry_chain_testkit::Random;
use num_bigint::BigUint;

const SUBTRACT: (&str, &[u8]) = (
    "a - b over 4 limbs, carry_out",
    include_bytes!("stored/subtract.cubin"),
);
const MULTIPLY: (&str, &[u8]) = (
    "(a*b + -c) mod goldilocks::Fq over 1 u64 limb",
    include_bytes!("stored/multiply.fatbin"),
);
const WIDE: (&str, &[u8]) = (
    "a * a mod m over 40 limbs, montgomery",
    include_bytes!("stored/wide.fatbin"),
);

pub fn load(device: &Device, (spec, image): (&str, &[u8])) -> Result<Kernel, Error> {
    let kernel = Kernel::new(spec)?;
    // SAFETY: the files are as they were built.
    unsafe { kernel.use_binary(device, image) }.map(|()| kernel)
}

#[test]
fn each_file_is_known_to_be_for_its_own_spec() {
    assert_labels(&[SUBTRACT, MULTIPLY, WIDE]);
}

/// Each file passes every check for its own spec, and is refused for the others.
pub fn assert_labels(files: &[(&str, &[u8])]) {
    for &(spec, _) in files {
        for &(own, image) in files {
            let refusal = load(&Device::emulator(), (spec, image)).unwrap_err();
            let words = if own == spec {
                "the emulator runs PTX"
            } else {
                "another spec"
            };
            assert!(refusal.to_string().contains(words), "{spec}: {refusal}");
        }
    }
}

#[test]
#[ignore = "needs a GPU"]
fn gpu_runs_each_file() -> Result<(), Error> {
    const ROWS: usize = 300;
    let (device, mut random) = (Device::cuda(0)?, Random::new(1));
    let words = random.words(4 * ROWS);
    let numbers = Vec::from_iter(
        words
            .chunks(4)
            .map(|row| u128::try_from(BigUint::from_slice(row)).unwrap()),
    );
    let (a, b) = (&numbers[1..], &numbers[..ROWS - 1]);

    match load(&device, SUBTRACT) {
        Ok(kernel) => {
            let found = kernel.on(&device).operand("a", a).operand("b", b).run()?;
            let wanted: (Vec<_>, Vec<_>) =
                a.iter().zip(b).map(|(a, b)| a.overflowing_sub(*b)).unzip();
            assert_eq!(wanted, found);
        }
        Err(refusal) => assert_ne!(
            carry_chain_runtime::health::target(&device)?,
            "sm_90",
            "{refusal}"
        ),
    }

    let p = 0xffff_ffff_0000_0001;
    let a = Vec::from_iter(numbers.iter().map(|a| (a % p) as u64));
    let kernel = load(&device, MULTIPLY)?;
    let call = kernel.on(&device).operand("a", &a).operand("b", &a);
    let found: Vec<u64> = call.shared("c", &[1u64]).run()?;
    let wanted = a
        .iter()
        .map(|&a| ((u128::from(a).pow(2) + p - 1) % p) as u64);
    assert_eq!(found, Vec::from_iter(wanted));

    // Modulo R - 1, a residue's Montgomery form is its plain value.
    let m = BigUint::from_slice(&[u32::MAX; 40]);
    let mut a = random.words(40 * ROWS);
    a.iter_mut().step_by(40).for_each(|low| *low &= !1);
    let kernel = load(&device, WIDE)?;
    let call = kernel.on(&device).operand("a", &a);
    let found: Vec<u32> = call.shared("m", &[u32::MAX; 40]).run()?;
    for (a, found) in a.chunks(40).zip(found.chunks(40)) {
        assert_eq!(
            BigUint::from_slice(found),
            BigUint::from_slice(a).pow(2) % &m
        );
    }
    Ok(())
}
