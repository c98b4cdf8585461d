//! Seeded values that favour the limbs on which carries go wrong.

use num_bigint::BigUint;

/// A seeded source of test values.
pub struct Random(fastrand::Rng);

impl Random {
    /// The same seed gives the same values.
    pub fn new(seed: u64) -> Self {
        Self(fastrand::Rng::with_seed(seed))
    }

    /// A number below `bound`.
    pub fn below(&mut self, bound: usize) -> usize {
        self.0.usize(..bound)
    }

    /// One of `choices`.
    pub fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())].clone()
    }

    /// A word with no bias.
    pub fn uniform(&mut self) -> u32 {
        self.0.u32(..)
    }

    /// A word that is often 0, 1 or all ones.
    pub fn word(&mut self) -> u32 {
        match self.below(10) {
            0 | 1 => 0,
            2 => 1,
            3..=5 => u32::MAX,
            6 => self.pick(&[u32::MAX - 1, 1 << 31, (1 << 31) - 1, 2]),
            _ => self.uniform(),
        }
    }

    /// `count` limbs: a mix of edge values, all ones, a short number, or no bias at all.
    pub fn words(&mut self, count: usize) -> Vec<u32> {
        let (style, used) = (self.below(10), self.below(count + 1));
        let word = |index| match style {
            0 => u32::MAX,
            1 if index >= used => 0,
            2 | 3 => self.uniform(),
            _ => self.word(),
        };
        (0..count).map(word).collect()
    }

    /// [`Self::words`] as an array.
    pub fn limbs<const N: usize>(&mut self) -> [u32; N] {
        let words = self.words(N);
        std::array::from_fn(|index| words[index])
    }

    /// [`Self::words`] as a number.
    pub fn number(&mut self, words: usize) -> BigUint {
        BigUint::new(self.words(words))
    }

    /// A number below `modulus`, often near 0 or near the modulus.
    pub fn residue(&mut self, modulus: &BigUint) -> BigUint {
        let small = BigUint::from(self.below(3)) % modulus;
        match self.below(8) {
            0 => small,
            1 | 2 => modulus - 1u32 - small,
            _ => self.number(modulus.to_u32_digits().len()) % modulus,
        }
    }
}
