//! What the compiler writes for each type. Everything else that a type has is made of these.
//!
//! A formula that a type cannot have, such as a square root modulo 15, keeps its default here, and
//! its `HAS_` constant stays false.
#![allow(missing_docs)]

use super::limbs::Array;
use super::number::Number;

/// `L` is the limb of `T`.
pub trait Formulas<T, L = <T as Number>::Limb> {
    /// What `pow_long` takes: as many limbs as a value has, and at least 64 bits. With `lanes` it is
    /// one lane's part of those.
    type LongExponent: Array<L>;
    /// What `pow_short` takes: 64 bits.
    type ShortExponent: Array<L>;

    /// How many coefficients a value has.
    const DEGREE: usize;
    const IS_SIGNED: bool;
    const IS_CONSTANT_TIME: bool;

    const HAS_DIV_REM: bool = false;
    const HAS_HALF: bool = false;
    const HAS_INV: bool = false;
    const HAS_POW_LONG: bool = false;
    const HAS_POW_SHORT: bool = false;
    const HAS_SQRT: bool = false;

    fn add(a: T, b: T) -> T;
    fn sub(a: T, b: T) -> T;
    fn mul(a: T, b: T) -> T;
    fn mul_word(a: T, k: u32) -> T;
    fn neg(a: T) -> T;
    fn square(a: T) -> T;
    fn equal(a: T, b: T) -> bool;
    /// `a` if `c` holds and otherwise `b`, with no branch.
    fn choose(c: bool, a: T, b: T) -> T;

    /// What stores the plain value of `a` as it is, fully reduced.
    #[inline(always)]
    fn decode(a: T) -> T {
        a
    }

    fn div_rem(_: T, _: T) -> (T, T) {
        absent()
    }
    fn half(_: T) -> T {
        absent()
    }
    fn inv(_: T) -> T {
        absent()
    }
    fn sqrt(_: T) -> T {
        absent()
    }
    fn pow_long(_: T, _: Self::LongExponent) -> T {
        absent()
    }
    fn pow_long_vartime(_: T, _: Self::LongExponent) -> T {
        absent()
    }
    fn pow_short(_: T, _: Self::ShortExponent) -> T {
        absent()
    }
    fn pow_short_vartime(_: T, _: Self::ShortExponent) -> T {
        absent()
    }
}

pub trait FieldFormulas<T: Number> {
    /// The limbs of one coefficient.
    type Coefficient: Array<T::Limb>;
    /// What a `Factor` holds.
    type Parts: Copy + Send + Sync + 'static;

    const HAS_FACTOR: bool = false;
    const MODULUS: &'static [T::Limb];
    /// Under `montgomery`, the stored form of R.
    const RADIX: Option<Self::Coefficient>;
    /// For a prime modulus p, the greatest s for which 2^s divides p - 1, and a root of that order.
    const ROOT_OF_UNITY: Option<(u32, T)>;

    /// Whether each coefficient that `a` stores is below the modulus.
    fn is_reduced(a: T) -> bool;
    /// `a` times a member of the prime field, as that is stored.
    fn scale(a: T, k: Self::Coefficient) -> T;
    fn factor(a: T) -> Self::Parts;
    fn mul_factor(a: T, w: Self::Parts) -> T;
}

pub trait IntegerFormulas<T: Number> {
    const MIN: T;
    const MAX: T;
    const HAS_GCD: bool = false;

    fn less(a: T, b: T) -> bool;
    fn abs(a: T) -> T;
    fn shl(a: T, k: u32) -> T;
    fn shr(a: T, k: u32) -> T;
    fn bitwise_and(a: T, b: T) -> T;
    fn bitwise_or(a: T, b: T) -> T;
    fn bitwise_xor(a: T, b: T) -> T;
    fn bitwise_not(a: T) -> T;
    fn bit(a: T, k: u32) -> bool;
    fn bit_len(a: T) -> u32;
    fn count_ones(a: T) -> u32;
    fn trailing_zeros(a: T) -> u32;
    fn overflowing_add(a: T, b: T) -> (T, bool);
    fn overflowing_sub(a: T, b: T) -> (T, bool);
    fn overflowing_mul(a: T, b: T) -> (T, bool);

    fn gcd(_: T, _: T) -> T {
        absent()
    }
}

/// The formulas of a signed integer.
pub trait Signed {}

fn absent() -> ! {
    unreachable!("this type has no such formula")
}
