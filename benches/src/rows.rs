//! Random rows of numbers, and their layout in memory.

use carry_chain_testkit::Random;
use num_bigint::BigUint;

/// A number of `words` words with no bias: edge values could run faster than real data.
pub fn uniform(random: &mut Random, words: usize) -> BigUint {
    BigUint::new((0..words).map(|_| random.uniform()).collect())
}

/// A random odd number of exactly `bits` bits.
pub fn odd(random: &mut Random, bits: usize) -> BigUint {
    let top = BigUint::from(1u32) << (bits - 1);
    (uniform(random, bits.div_ceil(32)) % &top) | top | BigUint::from(1u32)
}

/// The numbers one after another, each as `words` words, least significant first.
pub fn pack<'a>(numbers: impl IntoIterator<Item = &'a BigUint>, words: usize) -> Vec<u32> {
    let padded = |number: &BigUint| {
        let mut digits = number.to_u32_digits();
        assert!(digits.len() <= words, "the number fits");
        digits.resize(words, 0);
        digits
    };
    numbers.into_iter().flat_map(padded).collect()
}
