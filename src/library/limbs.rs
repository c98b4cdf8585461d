//! Arrays of limbs or bytes of any width, read and built by 32-bit words.

use ::core::fmt::Debug;
use ::core::hash::Hash;

/// `u32` or `u64`, or `u8` for bytes.
pub trait Limb: Copy + Ord + Hash + Debug + Into<u64> + Send + Sync + 'static {
    /// Its width.
    const BITS: usize;
    /// 0
    const ZERO: Self;

    /// The low bits of `value`.
    fn wrapping_from(value: u64) -> Self;
}

macro_rules! limbs {
    ($($limb:ident),*) => {$(
        impl Limb for $limb {
            const BITS: usize = $limb::BITS as usize;
            const ZERO: Self = 0;

            #[inline(always)]
            fn wrapping_from(value: u64) -> Self {
                value as $limb
            }
        }
    )*};
}

limbs!(u8, u32, u64);

/// `[L; N]`, or for an extension an array of such.
pub trait Array<L>: Copy + Eq + Hash + Debug + Send + Sync + 'static {
    /// All zeros.
    const ZERO: Self;

    /// Every limb, in the order of storage.
    fn flat(&self) -> &[L];

    /// The same, for writing.
    fn flat_mut(&mut self) -> &mut [L];
}

impl<L: Limb, const N: usize> Array<L> for [L; N] {
    const ZERO: Self = [L::ZERO; N];

    #[inline(always)]
    fn flat(&self) -> &[L] {
        self
    }

    #[inline(always)]
    fn flat_mut(&mut self) -> &mut [L] {
        self
    }
}

impl<L: Limb, const N: usize, const DEGREE: usize> Array<L> for [[L; N]; DEGREE] {
    const ZERO: Self = [[L::ZERO; N]; DEGREE];

    #[inline(always)]
    fn flat(&self) -> &[L] {
        self.as_flattened()
    }

    #[inline(always)]
    fn flat_mut(&mut self) -> &mut [L] {
        self.as_flattened_mut()
    }
}

/// How many words `limbs` reach into.
#[inline(always)]
pub fn words_in<L: Limb>(limbs: &[L]) -> usize {
    (limbs.len() * L::BITS).div_ceil(32)
}

/// A word of the number that `limbs` make, least significant first. It is 0 past their end.
#[inline(always)]
pub fn word<L: Limb>(limbs: &[L], index: usize) -> u32 {
    let mut word = 0;
    for part in 0..32usize.div_ceil(L::BITS) {
        let bit = 32 * index + part * L::BITS;
        let limb: u64 = limbs.get(bit / L::BITS).map_or(0, |&limb| limb.into());
        word |= ((limb >> (bit % L::BITS)) as u32) << (bit % 32);
    }
    word
}

/// The array that has these words.
#[inline(always)]
pub fn from_words<L: Limb, A: Array<L>>(word: impl Fn(usize) -> u32) -> A {
    let mut array = A::ZERO;
    fill(array.flat_mut(), word);
    array
}

/// Gives `limbs` these words.
#[inline(always)]
pub fn fill<L: Limb>(limbs: &mut [L], word: impl Fn(usize) -> u32) {
    for (index, limb) in limbs.iter_mut().enumerate() {
        let bit = index * L::BITS;
        let mut value = u64::from(word(bit / 32) >> (bit % 32));
        if L::BITS == 64 {
            value |= u64::from(word(bit / 32 + 1)) << 32;
        }
        *limb = L::wrapping_from(value);
    }
}

/// The same number in an array of another sort.
#[inline(always)]
pub fn repack<From: Limb, To: Limb, A: Array<To>>(limbs: &[From]) -> A {
    from_words(|index| word(limbs, index))
}

/// The low `M` words of `limbs`.
#[inline(always)]
pub const fn split<const N: usize, const M: usize>(limbs: [u64; N]) -> [u32; M] {
    let mut words = [0; M];
    let mut index = 0;
    while index < M {
        words[index] = (limbs[index / 2] >> (index % 2 * 32)) as u32;
        index += 1;
    }
    words
}
