//! Exact intervals of integers.

use num_bigint::{BigInt, BigUint};
use num_traits::{Signed, ToPrimitive, Zero};

/// 2^`bits`
pub fn power_of_two(bits: usize) -> BigInt {
    BigInt::from(1) << bits
}

/// The 32-bit words of `value` modulo 2^(32 `count`).
pub fn words_of(value: &BigInt, count: usize) -> Vec<u32> {
    let (_, mut words) = (value & (power_of_two(32 * count) - 1u32)).to_u32_digits();
    words.resize(count, 0);
    words
}

/// How many 32-bit words hold `value`.
pub fn words_in(value: &BigUint) -> usize {
    (value.bits() as usize).div_ceil(32)
}

/// A count of bits that is not negative, capped far above any width.
pub fn capped(count: &BigInt) -> usize {
    count.to_usize().map_or(1 << 30, |count| count.min(1 << 30))
}

/// The integers from `low` to `high`, both included.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Range {
    pub low: BigInt,
    pub high: BigInt,
}

impl Range {
    pub fn new(low: impl Into<BigInt>, high: impl Into<BigInt>) -> Self {
        let low = low.into();
        let high = high.into();
        Self { low, high }
    }

    pub fn point(value: BigInt) -> Self {
        Self::new(value.clone(), value)
    }

    /// The least range that holds all of `values`.
    pub fn of(values: &[BigInt]) -> Self {
        let ends = [values.iter().min(), values.iter().max()];
        let [low, high] = ends.map(|end| end.cloned().unwrap_or_default());
        Self { low, high }
    }

    /// Every unsigned number of `bits` bits.
    pub fn of_bits(bits: usize) -> Self {
        Self::new(0, power_of_two(bits) - 1)
    }

    /// Every number of `bits` bits, in two's complement if it is `signed`.
    pub fn of_integer(bits: usize, signed: bool) -> Self {
        if signed {
            Self::new(-power_of_two(bits - 1), power_of_two(bits - 1) - 1)
        } else {
            Self::of_bits(bits)
        }
    }

    /// Its only member, if it has just one.
    pub fn constant(&self) -> Option<&BigInt> {
        (self.low == self.high).then_some(&self.low)
    }

    pub fn is_signed(&self) -> bool {
        self.low.is_negative()
    }

    /// Bits that hold every member, leaving out a sign bit.
    pub fn magnitude_bits(&self) -> usize {
        let bits = |end: &BigInt| (!end).max(end.clone()).bits() as usize;
        bits(&self.low).max(bits(&self.high))
    }

    /// Words that hold every member, in two's complement if any is negative.
    pub fn words(&self) -> usize {
        (self.magnitude_bits() + usize::from(self.is_signed())).div_ceil(32)
    }

    /// The range of what is left when at most `words` words are kept.
    pub fn clip(self, words: usize) -> Self {
        if self.words() <= words {
            self
        } else {
            Self::of_bits(32 * words)
        }
    }

    /// The range of the members modulo 2^`bits`.
    pub fn wrap(&self, bits: usize) -> Self {
        let all = Self::of_bits(bits);
        match self.constant() {
            Some(value) => Self::point(value & all.high),
            None if self.is_signed() || self.high > all.high => all,
            None => self.clone(),
        }
    }

    pub fn union(&self, other: &Self) -> Self {
        Self::new(self.min(other).low, self.max(other).high)
    }

    /// `op` of the low ends, and of the high ends.
    fn ends(&self, other: &Self, op: fn(&BigInt, &BigInt) -> BigInt) -> Self {
        Self::new(op(&self.low, &other.low), op(&self.high, &other.high))
    }

    pub fn add(&self, other: &Self) -> Self {
        self.ends(other, |x, y| x + y)
    }

    pub fn plus(&self, constant: &BigInt) -> Self {
        Self::new(&self.low + constant, &self.high + constant)
    }

    pub fn times(&self, constant: &BigInt) -> Self {
        self.multiply(&Self::point(constant.clone()))
    }

    pub fn negate(&self) -> Self {
        Self::new(-&self.high, -&self.low)
    }

    pub fn not(&self) -> Self {
        Self::new(!&self.high, !&self.low)
    }

    pub fn multiply(&self, other: &Self) -> Self {
        let ends = [&self.low, &self.high].map(|x| [x * &other.low, x * &other.high]);
        Self::of(ends.as_flattened())
    }

    pub fn square(&self) -> Self {
        let product = self.multiply(self);
        Self::new(product.low.max(BigInt::zero()), product.high)
    }

    pub fn shift_left(&self, bits: usize) -> Self {
        Self::new(&self.low << bits, &self.high << bits)
    }

    pub fn shift_right(&self, bits: usize) -> Self {
        Self::new(&self.low >> bits, &self.high >> bits)
    }

    /// The range of `x >> bits`, where that division is exact, so that the low end rounds up.
    pub fn divide_exactly(&self, bits: usize) -> Self {
        Self::new(-(-&self.low >> bits), &self.high >> bits)
    }

    /// The range of `x >> count`.
    pub fn shift_right_by(&self, count: &Self) -> Self {
        (self.shift_right(capped(&count.low))).union(&self.shift_right(capped(&count.high)))
    }

    /// The range of `x / y` for unsigned values, which is 0 if `y` is.
    pub fn quotient(&self, y: &Self) -> Self {
        match () {
            _ if y.low.is_positive() => Self::new(&self.low / &y.high, &self.high / &y.low),
            _ if y.high.is_zero() => Self::new(0, 0),
            _ => Self::new(0, self.high.clone()),
        }
    }

    /// The range of `x % y` for unsigned values, which is `x` if `y` is 0.
    pub fn remainder(&self, y: &Self) -> Self {
        match self.constant().zip(y.constant()) {
            _ if y.low.is_zero() => Self::new(0, self.high.clone()),
            Some((x, y)) => Self::point(x % y),
            None => Self::new(0, self.high.clone().min(&y.high - 1)),
        }
    }

    pub fn min(&self, other: &Self) -> Self {
        self.ends(other, |x, y| x.min(y).clone())
    }

    pub fn max(&self, other: &Self) -> Self {
        self.ends(other, |x, y| x.max(y).clone())
    }

    /// The range of `x & y`.
    pub fn and(&self, other: &Self) -> Self {
        if let Some((x, y)) = self.constant().zip(other.constant()) {
            return Self::point(x & y);
        }
        let unsigned = [self, other].into_iter().filter(|range| !range.is_signed());
        match unsigned.map(|range| &range.high).min() {
            Some(high) => Self::new(0, high.clone()),
            None => self.xor(other),
        }
    }

    /// The range of `x | y`.
    pub fn or(&self, other: &Self) -> Self {
        match self.constant().zip(other.constant()) {
            Some((x, y)) => Self::point(x | y),
            None if self.is_signed() || other.is_signed() => self.xor(other),
            None => Self::new(self.max(other).low, self.xor(other).high),
        }
    }

    /// The range of `x ^ y`. Unless both are constants, it holds `x & y` and `x | y` too.
    pub fn xor(&self, other: &Self) -> Self {
        if let Some((x, y)) = self.constant().zip(other.constant()) {
            return Self::point(x ^ y);
        }
        let both = self.union(other);
        let unsigned = Self::of_bits(both.magnitude_bits());
        if both.is_signed() {
            unsigned.union(&unsigned.not())
        } else {
            unsigned
        }
    }
}
