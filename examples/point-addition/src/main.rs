//! Adds points of BN254 in one kernel, and checks every sum against arkworks.
//!
//! The kernel is over arkworks' own field, whose values it takes as they are.

use std::time::Instant;

use ark_bn254::{Fq, G1Affine, G1Projective};
use ark_ec::{AdditiveGroup, AffineRepr, CurveGroup};
use carry_chain::{Device, Error, kernel};

/// Projective coordinates: the point is (x/z, y/z).
type Point = [Fq; 3];

kernel! {
    /// The complete projective addition law for y^2 = x^3 + 3: it also doubles, and takes infinity.
    fn add(p, q) = {
        let (x1, y1, z1) = (p[0], p[1], p[2]);
        let (x2, y2, z2) = (q[0], q[1], q[2]);
        let xx = x1 * x2;
        let yy = y1 * y2;
        let zz = z1 * z2;
        let xy = (x1 + y1) * (x2 + y2) - xx - yy;
        let yz = (y1 + z1) * (y2 + z2) - yy - zz;
        let xz = 9 * ((x1 + z1) * (x2 + z2) - xx - zz);
        let minus = yy - 9 * zz;
        let plus = yy + 9 * zz;
        [xy * minus - yz * xz, plus * minus + 3 * xx * xz, yz * plus + 3 * xx * xy]
    } over Fq, p: [_; 3], q: [_; 3];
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
    let [p, q] = [&left, &right].map(|points| Vec::from_iter(points.iter().map(projective)));

    let start = Instant::now();
    let sums = add(device, &p, &q)?;
    println!(
        "added {} pairs of points in {:.1?}, compilation included",
        sums.len(),
        start.elapsed()
    );

    for (row, &[x, y, z]) in sums.iter().enumerate() {
        // arkworks divides by z^2 and z^3 where the kernel divides by z.
        let sum = G1Projective::new_unchecked(x * z, y * z * z, z);
        assert_eq!(sum, left[row] + right[row], "row {row}");
    }
    println!("all agree with arkworks");
    Ok(())
}

fn projective(point: &G1Affine) -> Point {
    match point.xy() {
        Some((x, y)) => [x, y, 1.into()],
        None => [0, 1, 0].map(Fq::from),
    }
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
