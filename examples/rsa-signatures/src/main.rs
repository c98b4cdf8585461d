//! Verifies a batch of RSA-2048 signatures (PKCS #1 v1.5 with SHA-256) under several keys, and
//! checks the verdicts against the rsa crate.

use std::time::Instant;

use carry_chain::{Device, Error, carry_chain, kernel};
use rsa::sha2::{Digest, Sha256};
use rsa::traits::PublicKeyParts;
use rsa::{BigUint, Pkcs1v15Sign, RsaPrivateKey};

carry_chain! { struct U2048 over 64 limbs }

kernel! {
    /// Each row has its own key `n`, and every key has the usual exponent.
    fn verify(signature, padded, n) = signature.pow(65537) == padded mod n over 64 limbs;
}

fn main() -> Result<(), Error> {
    let device = Device::auto();
    run(&device, if device.is_gpu() { 1 << 20 } else { 32 })
}

fn run(device: &Device, count: usize) -> Result<(), Error> {
    // Signing is the slow part, so the batch repeats a few cases.
    let cases: Vec<Case> = keys().iter().flat_map(cases).collect();
    let column = |field: fn(&Case) -> U2048| {
        cases
            .iter()
            .map(field)
            .cycle()
            .take(count)
            .collect::<Vec<_>>()
    };
    let (signatures, padded, moduli) = (
        column(|case| case.signature),
        column(|case| case.padded),
        column(|case| case.modulus),
    );

    // A signature that is not below its modulus is an error that names the row.
    let start = Instant::now();
    let verdicts = verify(device, &signatures, &padded, &moduli)?;
    let valid = verdicts.iter().filter(|&&verdict| verdict).count();
    println!(
        "{valid} of {count} signatures are valid; it took {:.1?}, compilation included",
        start.elapsed()
    );

    assert!(
        verdicts
            .into_iter()
            .eq(cases.iter().map(|case| case.is_valid).cycle().take(count))
    );
    println!("every verdict agrees with the rsa crate");
    Ok(())
}

struct Case {
    signature: U2048,
    padded: U2048,
    modulus: U2048,
    /// What the rsa crate says.
    is_valid: bool,
}

/// A good signature, the same on another message, and one with a bit flipped.
fn cases(key: &RsaPrivateKey) -> [Case; 3] {
    let scheme = Pkcs1v15Sign::new::<Sha256>;
    let signature = key
        .sign(scheme(), &Sha256::digest("pay 10"))
        .expect("the key is long enough");
    let mut damaged = signature.clone();
    damaged[200] ^= 1;
    [
        ("pay 10", &signature),
        ("pay 1000", &signature),
        ("pay 10", &damaged),
    ]
    .map(|(message, signature)| {
        let digest = Sha256::digest(message);
        let tail = [&[0], &scheme().prefix[..], &digest[..]].concat();
        Case {
            signature: number(signature),
            padded: number(&[vec![0, 1], vec![0xff; 254 - tail.len()], tail].concat()),
            modulus: number(&key.n().to_bytes_be()),
            is_valid: key
                .to_public_key()
                .verify(scheme(), &digest, signature)
                .is_ok(),
        }
    })
}

/// Keys for show, not for secrets: their primes are the first above three powers.
fn keys() -> [RsaPrivateKey; 3] {
    let primes =
        [(3u32, 646, 314u32), (5, 441, 254), (11, 296, 532)].map(|(base, exponent, offset)| {
            std::iter::repeat_n(base, exponent).product::<BigUint>() + offset
        });
    [0, 1, 2].map(|index| {
        RsaPrivateKey::from_p_q(
            primes[index].clone(),
            primes[(index + 1) % 3].clone(),
            65537u32.into(),
        )
        .expect("they are prime")
    })
}

/// From 256 big-endian bytes.
fn number(bytes: &[u8]) -> U2048 {
    let (words, _) = bytes.as_chunks();
    U2048::from_raw(std::array::from_fn(|limb| {
        u32::from_be_bytes(words[63 - limb])
    }))
}

#[test]
fn agrees_on_the_emulator() {
    run(&Device::emulator(), 32).unwrap();
}

#[test]
#[ignore = "needs a GPU"]
fn gpu_agrees() {
    run(&Device::cuda(0).unwrap(), 1 << 14).unwrap();
}
