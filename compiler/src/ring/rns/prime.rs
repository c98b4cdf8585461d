//! Arithmetic modulo a prime of the form p = c 2^16 - 1, for which 1 / 2^16 is c.
//!
//! [`Prime`] does it when compiling, and gives the bound on each result of [`Channel`], which does it in a
//! kernel. No result is fully reduced unless it says so.

use crate::ir::{Builder, Word};

/// Every word in the second base is at most this, so that two add up without a carry.
pub const GREATEST_WORD: u32 = u32::MAX / 2;

/// A prime of the form c 2^16 - 1.
#[derive(Clone, Copy, PartialEq)]
pub struct Prime(pub u32);

impl Prime {
    /// All those below `limit`, from the greatest.
    pub fn below(limit: u32) -> impl Iterator<Item = Self> {
        let is_prime = |&p: &u32| (3..=p.isqrt()).step_by(2).all(|d| !p.is_multiple_of(d));
        let candidates = (1..=limit >> 16).rev().map(|c| (c << 16) - 1);
        candidates.filter(is_prime).map(Self)
    }

    /// Its c.
    pub fn multiplier(self) -> u32 {
        (self.0 >> 16) + 1
    }

    pub fn multiply(self, x: u32, y: u32) -> u32 {
        (u64::from(x) * u64::from(y) % u64::from(self.0)) as u32
    }

    /// `x 2^bits`, for up to 32 bits.
    pub fn shift(self, x: u32, bits: u32) -> u32 {
        ((u64::from(x) << bits) % u64::from(self.0)) as u32
    }

    /// `-x`, for an `x` that is below the prime and not 0.
    pub fn negate(self, x: u32) -> u32 {
        self.0 - x
    }

    /// `1 / x`, by Fermat's little theorem.
    pub fn invert(self, x: u32) -> u32 {
        (0..32).rev().fold(1, |power, bit| {
            let factor = if (self.0 - 2) >> bit & 1 == 1 { x } else { 1 };
            self.multiply(self.multiply(power, power), factor)
        })
    }

    /// The product of all `others`.
    pub fn product(self, others: &[Self]) -> u32 {
        (others.iter()).fold(1, |product, other| self.multiply(product, other.0))
    }

    /// For each of `others`, the product of the rest.
    pub fn cofactors(self, others: &[Self]) -> Vec<u32> {
        let mut cofactors = Vec::new();
        let mut before = 1;
        for other in others {
            cofactors.push(before);
            before = self.multiply(before, other.0);
        }
        let mut after = 1;
        for (cofactor, other) in cofactors.iter_mut().zip(others).rev() {
            *cofactor = self.multiply(*cofactor, after);
            after = self.multiply(after, other.0);
        }
        cofactors
    }

    /// The greatest result of a step on `low + high 2^16`, for these greatest parts.
    pub fn greatest_step(self, [low, high]: [u64; 2]) -> u64 {
        0xffff * u64::from(self.multiplier()) + (low >> 16) + high
    }

    /// The greatest result of [`Channel::reduce`], for this greatest `product`.
    pub fn greatest_reduced(self, product: u64) -> u64 {
        let first = self.greatest_step([u32::MAX.into(), 0]);
        self.greatest_step([first, product >> 32])
    }
}

/// The prime of a lane's slot, in a kernel.
#[derive(Clone, Copy)]
pub struct Channel<'a> {
    pub b: &'a Builder,
    /// Its c.
    pub multiplier: Word,
}

impl Channel<'_> {
    /// `count` times the prime.
    pub fn multiple(self, count: u32) -> Word {
        let size = Word::Constant(count << 16);
        (self.b).wrapping_multiply_add(self.multiplier, size, count.wrapping_neg().into())
    }

    /// `(low + high 2^16) / 2^16`
    fn step(self, low: Word, high: Word) -> Word {
        let b = self.b;
        let above = b.wrapping_add(b.shift_right(low, 16), high);
        b.wrapping_multiply_add(b.and(low, 0xffff.into()), self.multiplier, above)
    }

    /// The number with these four columns of bytes, over 2^16. It is a step whose low part may have more
    /// than 32 bits.
    pub fn fold(self, [first, second, third, fourth]: [Word; 4]) -> Word {
        let b = self.b;
        let second = b.wrapping_add(b.shift_right(first, 8), second);
        // The top two bytes are filled with the sign of a sum, which is 0.
        let low = b.permute(first, second, [0, 4, 11, 11]);
        let above = b.wrapping_add(b.shift_right(second, 8), b.element(third, fourth, 256));
        b.wrapping_multiply_add(low, self.multiplier, above)
    }

    /// A number of two words, over 2^32.
    pub fn reduce(self, [low, high]: [Word; 2]) -> Word {
        self.step(self.step(low, Word::ZERO), high)
    }

    /// `x y / 2^32`
    pub fn multiply(self, x: Word, y: Word) -> Word {
        self.reduce(self.b.multiply_add(x, y, [Word::ZERO; 2], None).0)
    }

    /// `x`, less `multiple` if that fits in it.
    pub fn lessen(self, x: Word, multiple: Word) -> Word {
        self.b.min(x, self.b.wrapping_subtract(x, multiple))
    }

    /// `x`, fully reduced, if it is below four times the prime.
    pub fn canonical(self, x: Word) -> Word {
        self.lessen(self.lessen(x, self.multiple(2)), self.multiple(1))
    }
}
