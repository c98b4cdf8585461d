//! Adds up encrypted amounts in each bin of a histogram, and decrypts only the totals.
//!
//! Paillier's scheme (Eurocrypt 1999) encrypts v as (1 + v n) r^n mod n^2, for a random r. So a product
//! of ciphertexts holds the sum of their amounts, and the whole tally is one product by key.

use std::time::Instant;

use carry_chain::{Device, Error, Keys, Shared, kernel};
use num_bigint::BigUint;

kernel! {
    fn tally(ciphertext, n2, bin) = product(ciphertext) mod n2 over 128 limbs, by bin;
}

/// The rows repeat this many ciphertexts, since the host is slow to make them.
const DISTINCT: usize = 8;

fn main() -> Result<(), Error> {
    let device = Device::auto();
    let rows = if device.is_gpu() { 1 << 20 } else { 40 };
    run(&device, rows, 16)
}

fn run(device: &Device, rows: usize, bins: usize) -> Result<(), Error> {
    // A key for show, not for secrets: its primes are the first above two powers, and the nonces are small.
    let p = BigUint::from(3u32).pow(646) + 314u32;
    let q = BigUint::from(5u32).pow(441) + 254u32;
    let n = &p * &q;
    let n2 = &n * &n;
    let mut random = fastrand::Rng::with_seed(1);
    let mut encrypt = |amount: u32| {
        let nonce = BigUint::from(random.u128(1..));
        (amount * &n + 1u32) * nonce.modpow(&n, &n2) % &n2
    };
    let amounts = [0, 1, 2, 50, 999, 1 << 20, 1 << 31, u32::MAX];
    let encrypted: [BigUint; DISTINCT] = amounts.map(&mut encrypt);

    let mut ciphertexts = Vec::new();
    let mut keys = Vec::new();
    let mut expected = vec![0u64; bins];
    for _ in 0..rows {
        let choice = random.usize(..DISTINCT);
        // The low bins are the fuller, and the last is empty.
        let bin = random.usize(..bins - 1).min(random.usize(..bins - 1));
        ciphertexts.push(encrypted[choice].clone());
        keys.push(bin as u32);
        expected[bin] += u64::from(amounts[choice]);
    }

    let start = Instant::now();
    let totals = tally(device, &ciphertexts, Shared(n2.clone()), Keys(&keys, bins))?;
    let time = start.elapsed();
    println!("{rows} ciphertexts into {bins} bins took {time:.1?}, compilation included");

    let secret = (p - 1u32) * (q - 1u32);
    let inverse = secret.modinv(&n).expect("neither prime divides it");
    for (bin, total) in totals.iter().enumerate() {
        let amount = (total.modpow(&secret, &n2) - 1u32) / &n * &inverse % &n;
        assert_eq!(amount, expected[bin].into(), "bin {bin}");
    }
    println!("num-bigint decrypts each to the sum of its amounts: {expected:?}");
    Ok(())
}

#[test]
fn agrees_on_the_emulator() {
    run(&Device::emulator(), 20, 4).unwrap();
}

#[test]
#[ignore = "needs a GPU"]
fn gpu_agrees() {
    run(&Device::cuda(0).unwrap(), 100_003, 16).unwrap();
}
