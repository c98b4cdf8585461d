//! Derives secp256k1 public keys with the Rust kernel in `kernel/`, and checks them against k256.
//!
//! `cargo run --release -p secp256k1-keys` needs rust-src: `rustup component add rust-src`.

use std::time::Instant;

use carry_chain::{Device, Error};
use k256::elliptic_curve::sec1::ToEncodedPoint;

const PTX: &str = include_str!(concat!(env!("OUT_DIR"), "/kernel.ptx"));

/// k256 derives this many of the keys again, spread over the batch.
const CHECKED: usize = 32;

fn main() -> Result<(), Error> {
    let device = Device::auto();
    run(&device, if device.is_gpu() { 1 << 20 } else { 32 })
}

fn run(device: &Device, count: usize) -> Result<(), Error> {
    let module = device.load_ptx(PTX)?;
    // A seeded generator suits a demonstration. Real keys come from the system's.
    let mut random = fastrand::Rng::with_seed(1);
    let mut keys: Vec<[u32; 8]> = (0..count)
        .map(|_| std::array::from_fn(|_| random.u32(..)))
        .collect();
    keys[0] = [1, 0, 0, 0, 0, 0, 0, 0];

    let (mut points, start) = (vec![[[0u32; 8]; 2]; count], Instant::now());
    // SAFETY: these are the kernel's parameters, and both batches have `count` rows.
    unsafe {
        module
            .launch("public_keys")
            .output(&mut points)
            .input(&keys)
            .value(count as u64)
            .run(count)
    }?;
    println!("derived {count} public keys in {:.1?}", start.elapsed());

    for (key, [x, y]) in keys.iter().zip(&points).step_by(count.div_ceil(CHECKED)) {
        let expected = k256::SecretKey::from_slice(&big_endian(key))
            .expect("it is below the order")
            .public_key();
        assert_eq!(
            [vec![4], big_endian(x), big_endian(y)].concat(),
            expected.to_encoded_point(false).as_bytes()
        );
    }
    println!("a sample of {CHECKED} agrees with k256");
    Ok(())
}

fn big_endian(limbs: &[u32; 8]) -> Vec<u8> {
    limbs
        .iter()
        .rev()
        .flat_map(|limb| limb.to_be_bytes())
        .collect()
}

#[test]
fn agrees_on_the_emulator() {
    run(&Device::emulator(), 32).unwrap();
}

#[test]
#[ignore = "needs a GPU"]
fn gpu_agrees() {
    run(&Device::cuda(0).unwrap(), 1 << 16).unwrap();
}
