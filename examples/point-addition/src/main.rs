//! Adds points of BN254 in one kernel, and checks every sum against arkworks.
//!
//! The limbs go to the device just as arkworks holds them: both use the same Montgomery form.

use std::time::Instant;

use ark_bn254::{Fq, G1Affine, G1Projective};
use ark_ec::{AdditiveGroup, AffineRepr, CurveGroup};
use ark_ff::{BigInt, Field};
use carry_chain::{Device, Error, kernel};

kernel! {
    /// The complete projective addition law for y^2 = x^3 + 3: it also doubles, and takes infinity.
    fn add(x1, y1, z1, x2, y2, z2) = {
        let xx = x1 * x2;
        let yy = y1 * y2;
        let zz = z1 * z2;
        let xy = (x1 + y1) * (x2 + y2) - xx - yy;
        let yz = (y1 + z1) * (y2 + z2) - yy - zz;
        let xz = 9 * ((x1 + z1) * (x2 + z2) - xx - zz);
        let minus = yy - 9 * zz;
        let plus = yy + 9 * zz;
        (xy * minus - yz * xz, plus * minus + 3 * xx * xz, yz * plus + 3 * xx * xy)
    } mod bn254::Fq over 4 u64 limbs, montgomery;
}

fn main() -> Result<(), Error> {
    let device = Device::auto();
    run(&device, if device.is_gpu() { 100 } else { 20 })
}

/// Adds every pair of `count` points, among them equal ones, opposite ones and infinity.
fn run(device: &Device, count: usize) -> Result<(), Error> {
    let step = G1Affine::generator().mul_bigint([0x9e37_79b9_7f4a_7c15]);
    let multiples = std::iter::successors(Some(G1Projective::ZERO), |point| Some(*point + step));
    let points: Vec<_> = multiples
        .flat_map(|point| [point, -point])
        .take(count)
        .map(G1Projective::into_affine)
        .collect();
    let (left, right): (Vec<G1Affine>, Vec<G1Affine>) = points
        .iter()
        .flat_map(|&p| points.iter().map(move |&q| (p, q)))
        .unzip();
    let ([x1, y1, z1], [x2, y2, z2]) = (coordinates(&left), coordinates(&right));

    let start = Instant::now();
    let (x, y, z) = add(device, &x1, &y1, &z1, &x2, &y2, &z2)?;
    println!(
        "added {} pairs of points in {:.1?}, compilation included",
        x.len(),
        start.elapsed()
    );

    for row in 0..left.len() {
        let [x, y, z] = [x[row], y[row], z[row]].map(|limbs| Fq::new_unchecked(BigInt(limbs)));
        // arkworks divides by z^2 and z^3 where the kernel divides by z.
        assert_eq!(
            G1Projective::new_unchecked(x * z, y * z.square(), z),
            left[row] + right[row],
            "row {row}"
        );
    }
    println!("all agree with arkworks");
    Ok(())
}

/// A batch of limbs for each of x, y and z.
fn coordinates(points: &[G1Affine]) -> [Vec<[u64; 4]>; 3] {
    let projective = |point: &G1Affine| {
        point
            .xy()
            .map_or([Fq::ZERO, Fq::ONE, Fq::ZERO], |(x, y)| [x, y, Fq::ONE])
    };
    [0, 1, 2].map(|axis| {
        points
            .iter()
            .map(|point| projective(point)[axis].0.0)
            .collect()
    })
}

#[test]
fn agrees_on_the_emulator() {
    run(&Device::emulator(), 20).unwrap();
}

#[test]
#[ignore = "needs a GPU"]
fn gpu_agrees() {
    run(&Device::cuda(0).unwrap(), 100).unwrap();
}
