//! Searches for 1024-bit primes with the Miller-Rabin test, and checks the result against num-bigint-dig.

use std::time::Instant;

use carry_chain::{Device, Error, Shared, carry_chain, kernel};
use num_bigint_dig::BigUint;
use num_bigint_dig::prime::probably_prime;

carry_chain! { struct U1024 over 32 limbs }

kernel! {
    /// Whether the odd number `n` is a strong probable prime to `base`. Each row is its own modulus.
    ///
    /// For the primes of a key, leave out `n: public`, so that the exponent does not show.
    fn miller_rabin(n, base) = {
        let mut x = base.pow((n ^ 1) >> (n ^ 1).trailing_zeros());
        let mut passes = x == 1;
        for _ in 0..(n ^ 1).trailing_zeros() {
            passes = passes || x == -1;
            x = x * x;
        }
        passes
    } mod n over 32 limbs, base: u32, n: public;
}

const BASES: [u32; 4] = [2, 3, 5, 7];
/// The sieve strikes out the multiples of the odd numbers below this.
const SIEVE_BOUND: usize = 10_000;
/// num-bigint-dig tests this many of the primes, and of the composites.
const CHECKED: usize = 24;

fn main() -> Result<(), Error> {
    let device = Device::auto();
    run(&device, if device.is_gpu() { 1 << 20 } else { 320 })
}

/// Searches the `span` numbers from 3^646.
fn run(device: &Device, span: usize) -> Result<(), Error> {
    let first = U1024::from(3u32).pow(646u32);
    let number = |offset: usize| first + U1024::from(offset as u64);
    let offsets = sieve(first, span);
    let mut survivors: Vec<_> = offsets
        .iter()
        .map(|&offset| (offset, number(offset)))
        .collect();

    let start = Instant::now();
    for base in BASES {
        let numbers: Vec<_> = survivors.iter().map(|&(_, number)| number).collect();
        let mut passes = miller_rabin(device, &numbers, Shared(base))?.into_iter();
        survivors.retain(|_| passes.next() == Some(true));
    }
    let primes: Vec<_> = survivors.iter().map(|&(offset, _)| offset).collect();
    println!(
        "{} of {} candidates are probable primes; it took {:.1?}, compilation included",
        primes.len(),
        offsets.len(),
        start.elapsed()
    );
    println!("the first is 3^646 + {}", primes[0]);

    let composites: Vec<_> = offsets
        .into_iter()
        .filter(|offset| primes.binary_search(offset).is_err())
        .collect();
    for (offsets, are_prime) in [(primes, true), (composites, false)] {
        for &offset in offsets.iter().step_by(offsets.len().div_ceil(CHECKED)) {
            assert_eq!(
                probably_prime(&BigUint::from_slice(&number(offset).to_limbs()), 0),
                are_prime,
                "3^646 + {offset}"
            );
        }
    }
    println!("a sample of each kind agrees with num-bigint-dig");
    Ok(())
}

/// The offsets below `span` at which `first + offset` has no small factor.
fn sieve(first: U1024, span: usize) -> Vec<usize> {
    let mut is_left = vec![true; span];
    for divisor in (3..SIEVE_BOUND).step_by(2).chain([2]) {
        let remainder =
            carry_chain!(first % d over 1 limb, first: 32, d: u32 = divisor as u32)[0] as usize;
        is_left
            .iter_mut()
            .skip((divisor - remainder) % divisor)
            .step_by(divisor)
            .for_each(|is_left| *is_left = false);
    }
    (0..span).filter(|&offset| is_left[offset]).collect()
}

#[test]
fn agrees_on_the_emulator() {
    run(&Device::emulator(), 320).unwrap();
}

#[test]
#[ignore = "needs a GPU"]
fn gpu_agrees() {
    run(&Device::cuda(0).unwrap(), 1 << 16).unwrap();
}
