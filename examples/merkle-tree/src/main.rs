//! Builds a Poseidon2 Merkle tree over BN254 on the device, and checks it against taceo-poseidon2.
//!
//! The whole tree is one buffer: the root is node 1, and the children of node i are 2i and 2i + 1.

use std::time::Instant;

use carry_chain::{Buffer, Device, Error, Kernel, carry_chain};

carry_chain! { struct Fr mod bn254::Scalar over 4 u64 limbs, montgomery }

/// The permutation of three elements `s`, with its round constants.
const POSEIDON2: &str = include_str!("../poseidon2-bn254.spec");

/// The paths from this many leaves to the root are checked.
const CHECKED: usize = 64;

fn main() -> Result<(), Error> {
    let device = Device::auto();
    run(&device, if device.is_gpu() { 1 << 22 } else { 1 << 6 })
}

/// A parent is the first element of the permutation of its children and a zero.
fn compression() -> Result<Kernel, Error> {
    let (permutation, _) = POSEIDON2.rsplit_once(" mod ").expect("it has a modulus");
    Kernel::new(&format!(
        "{{ let s = [children[0], children[1], 0]; let permuted = {permutation}; permuted[0] }}
         mod bn254::Scalar over 8 limbs, montgomery, children: [_; 2]"
    ))
}

/// The count of `leaves` is a power of two.
fn build(device: &Device, compress: &Kernel, leaves: &[Fr]) -> Result<Buffer<Fr>, Error> {
    let mut tree = device.upload(&[&vec![Fr::ZERO; leaves.len()], leaves].concat())?;
    for width in (0..leaves.len().ilog2()).rev().map(|level| 1 << level) {
        let (mut above, below) = tree.split_at_mut(2 * width)?;
        let (children, mut parents) = (below.slice(..2 * width)?, above.slice_mut(width..)?);
        let pairs = children.as_chunks::<2>()?;
        let call = compress.on(device).operand("children", &pairs);
        // An `Fr` is always in range, and with no check the levels are queued without a wait.
        call.output(&mut parents).unchecked().launch()?;
    }
    Ok(tree)
}

fn run(device: &Device, count: usize) -> Result<(), Error> {
    let leaves = Vec::from_iter((0..count as u64).map(Fr::from));
    let compress = compression()?;
    for remark in [", compilation included", ""] {
        let start = Instant::now();
        let root = build(device, &compress, &leaves)?.slice(1..2)?.to_vec()?[0];
        println!(
            "the root of {count} leaves is {root:#x}; it took {:.1?}{remark}",
            start.elapsed()
        );
    }

    let tree = build(device, &compress, &leaves)?.to_vec()?;
    let ark = |node: usize| ark_bn254::Fr::from(tree[node]);
    for leaf in (0..count).step_by((count / CHECKED) | 1) {
        assert_eq!(ark(count + leaf), (leaf as u64).into());
        for parent in (1..=count.ilog2()).map(|height| (count + leaf) >> height) {
            let state = [ark(2 * parent), ark(2 * parent + 1), 0.into()];
            assert_eq!(
                ark(parent),
                taceo_poseidon2::bn254::t3::permutation(&state)[0],
                "node {parent}"
            );
        }
    }
    println!(
        "the paths from {} leaves agree with taceo-poseidon2",
        count.div_ceil((count / CHECKED) | 1)
    );
    Ok(())
}

#[test]
fn agrees_on_the_emulator() {
    run(&Device::emulator(), 8).unwrap();
}

#[test]
#[ignore = "needs a GPU"]
fn gpu_agrees() {
    run(&Device::cuda(0).unwrap(), 1 << 14).unwrap();
}
