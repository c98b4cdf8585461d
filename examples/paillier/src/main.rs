//! Encrypts a batch with Paillier's scheme, decrypts it by the Chinese remainder theorem, and checks
//! both against the fast-paillier crate. `scheme.rs` is the part to copy.

mod scheme;

use std::time::Instant;

use carry_chain::{Device, Error};
use fast_paillier::DecryptionKey;
use fast_paillier::backend::Integer;
use num_bigint::{BigUint, RandBigInt};
use scheme::PrivateKey;

/// fast-paillier repeats this many of the encryptions.
const CHECKED: usize = 16;

fn main() -> Result<(), Error> {
    let device = Device::auto();
    run(&device, if device.is_gpu() { 1 << 16 } else { 2 })
}

fn run(device: &Device, count: usize) -> Result<(), Error> {
    // A key for show, not for secrets: its primes are the first above two powers.
    let p = BigUint::from(3u32).pow(646) + 314u32;
    let q = BigUint::from(5u32).pow(441) + 254u32;
    let theirs = DecryptionKey::from_primes(integer(&p), integer(&q)).expect("they are prime");
    let private = PrivateKey::new(p, q);
    let public = private.public();

    let mut random = rand::thread_rng();
    let mut below = |bound: &BigUint| -> Vec<BigUint> {
        let draw = |_| random.gen_biguint_range(&1u32.into(), bound);
        (0..count).map(draw).collect()
    };
    // fast-paillier takes the upper half of the messages for negative.
    let messages = below(&(&public.n / 2u32));
    let nonces = below(&public.n);

    let start = Instant::now();
    let mut ciphertexts = public.encrypt(device, &messages, &nonces)?;
    let time = start.elapsed();
    println!("{count} encryptions took {time:.1?}, compilation included");
    for row in (0..count).step_by(count.div_ceil(CHECKED)) {
        let expected = theirs.encrypt_with(&integer(&messages[row]), &integer(&nonces[row]));
        let expected = expected.expect("both are in range");
        assert_eq!(integer(&ciphertexts[row]), expected, "row {row}");
    }

    // A product of ciphertexts holds the sum of their messages.
    ciphertexts[0] = &ciphertexts[0] * &ciphertexts[1] % public.n.pow(2);
    let start = Instant::now();
    let decrypted = private.decrypt(device, &ciphertexts)?;
    let time = start.elapsed();
    println!("{count} decryptions took {time:.1?}, compilation included");
    assert_eq!(decrypted[0], &messages[0] + &messages[1]);
    assert!(decrypted[1..] == messages[1..]);
    let expected = theirs.decrypt(&integer(&ciphertexts[1]));
    assert_eq!(
        integer(&decrypted[1]),
        expected.expect("it is a ciphertext")
    );
    println!("every message came back, and a sample agrees with fast-paillier");
    Ok(())
}

fn integer(number: &BigUint) -> Integer {
    Integer::from_num_bigint(number.clone().into())
}

#[test]
fn agrees_on_the_emulator() {
    run(&Device::emulator(), 2).unwrap();
}

#[test]
#[ignore = "needs a GPU"]
fn gpu_agrees() {
    let device = Device::cuda(0).unwrap();
    for count in [101, 1 << 15] {
        run(&device, count).unwrap();
    }
}
