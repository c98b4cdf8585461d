//! Runs the multi-scalar multiplication of `msm.rs`, which is the part to copy, in both groups of
//! BN254 and BLS12-381, and checks each answer against arkworks.

mod msm;
#[cfg(test)]
mod tests;

use std::time::Instant;

use ark_ec::short_weierstrass::{Affine, Projective, SWCurveConfig};
use ark_ec::{CurveGroup, VariableBaseMSM};
use ark_ff::UniformRand;
use carry_chain::{Device, Error, OverField};
use msm::Msm;

fn main() -> Result<(), Error> {
    let device = Device::auto();
    let count = if device.is_gpu() { 1 << 18 } else { 30 };
    run::<ark_bn254::g1::Config>(&device, "BN254's G1", count)?;
    run::<ark_bn254::g2::Config>(&device, "BN254's G2", count)?;
    run::<ark_bls12_381::g1::Config>(&device, "BLS12-381's G1", count)?;
    run::<ark_bls12_381::g2::Config>(&device, "BLS12-381's G2", count)
}

fn run<C>(device: &Device, group: &str, count: usize) -> Result<(), Error>
where
    C: SWCurveConfig<BaseField: OverField, ScalarField: OverField>,
{
    let (points, scalars) = random_terms::<C>(count);
    let expected = Projective::msm_unchecked(&points, &scalars);

    let mut msm = Msm::new(device, &points)?;
    let scalars = device.upload(&scalars)?;
    // The first run compiles the kernels.
    assert_eq!(msm.run(&scalars)?, expected);
    let start = Instant::now();
    let sum = msm.run(&scalars)?;
    let time = start.elapsed();
    assert_eq!(sum, expected);
    println!("{group}: {count} points took {time:.1?}, and the sum agrees with arkworks");
    Ok(())
}

/// Distinct points, and a scalar for each.
fn random_terms<C: SWCurveConfig>(count: usize) -> (Vec<Affine<C>>, Vec<C::ScalarField>) {
    let mut random = ark_std::test_rng();
    let step = C::GENERATOR * C::ScalarField::rand(&mut random);
    let points = std::iter::successors(Some(step), |point| Some(*point + C::GENERATOR));
    let points = Projective::normalize_batch(&Vec::from_iter(points.take(count)));
    let scalars = (0..count).map(|_| UniformRand::rand(&mut random));
    (points, scalars.collect())
}
