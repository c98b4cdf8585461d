//! Proves an inner product with the sumcheck of `prover.rs`, which is the part to copy, to a verifier
//! that is written with arkworks.

mod prover;

use std::time::Instant;

use ark_bn254::Fr;
use ark_ff::{Field, UniformRand};
use ark_poly::{DenseMultilinearExtension, MultilinearExtension, Polynomial};
use carry_chain::{Device, Error};

fn main() -> Result<(), Error> {
    let device = Device::auto();
    run(&device, if device.is_gpu() { 22 } else { 8 })
}

fn run(device: &Device, variables: usize) -> Result<(), Error> {
    // A seeded generator is for show. A real challenge is a secret coin, or a hash of all that was said.
    let mut random = ark_std::test_rng();
    let a = DenseMultilinearExtension::<Fr>::rand(variables, &mut random);
    let b = DenseMultilinearExtension::<Fr>::rand(variables, &mut random);

    let mut claim: Fr = a.iter().zip(b.iter()).map(|(a, b)| a * b).sum();
    let mut point = Vec::new();
    let verifier = |message: [Fr; 3]| {
        assert_eq!(message[0] + message[1], claim, "round {}", point.len());
        let challenge = Fr::rand(&mut random);
        claim = interpolate(message, challenge);
        point.push(challenge);
        challenge
    };

    let a_values = device.upload(&a.evaluations)?;
    let b_values = device.upload(&b.evaluations)?;
    let start = Instant::now();
    let [a_at_point, b_at_point] = prover::prove(device, a_values, b_values, verifier)?;
    let time = start.elapsed();
    println!("{variables} rounds took {time:.1?}, compilation included");

    assert_eq!(a_at_point * b_at_point, claim);
    assert_eq!(a_at_point, a.evaluate(&point));
    assert_eq!(b_at_point, b.evaluate(&point));
    println!("the verifier accepts, and arkworks has the same values at its point");
    Ok(())
}

/// The value at x of the quadratic that has these values at 0, 1 and 2, by Newton's differences.
fn interpolate([at_0, at_1, at_2]: [Fr; 3], x: Fr) -> Fr {
    let second_difference = (at_2 - at_1) - (at_1 - at_0);
    at_0 + x * (at_1 - at_0) + x * (x - Fr::ONE) * second_difference / Fr::from(2)
}

#[test]
fn is_accepted_on_the_emulator() {
    let device = Device::emulator();
    for variables in [0, 1, 9] {
        run(&device, variables).unwrap();
    }
}

#[test]
#[ignore = "needs a GPU"]
fn gpu_is_accepted() {
    run(&Device::cuda(0).unwrap(), 17).unwrap();
}
