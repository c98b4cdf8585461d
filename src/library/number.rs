//! What every declared type has.

use ::core::fmt::{Debug, Display, LowerHex};
use ::core::hash::Hash;
use ::core::iter::{Product, Sum};
use ::core::num::ParseIntError;
use ::core::ops::{Add, AddAssign, Mul, MulAssign, Neg, Sub, SubAssign};
use ::core::str::FromStr;

use super::Extras;
use super::formulas::Formulas;
use super::limbs::{Array, Limb, repack};
use super::power::{Base, Exponent, Secrecy, power};

/// A type that `carry_chain!` declares: what a [`Field`](super::field::Field) and an
/// [`Integer`](super::integer::Integer) have in common. Nothing else can implement it.
///
/// A declared type has all of these as methods of its own, so only generic code names the traits.
pub trait Number:
    Copy
    + Default
    + Ord
    + Hash
    + Debug
    + Display
    + LowerHex
    + FromStr<Err = ParseIntError>
    + From<u32>
    + From<u64>
    + From<i32>
    + From<i64>
    + Neg<Output = Self>
    + Arithmetic<Self>
    + Arithmetic<u32>
    + for<'a> Arithmetic<&'a Self>
    + Sum
    + Product
    + for<'a> Sum<&'a Self>
    + for<'a> Product<&'a Self>
    + Send
    + Sync
    + Extras
    + 'static
{
    /// `u32` or `u64`.
    type Limb: Limb;
    /// `[Self::Limb; N]`, least significant first. For an extension, one such for each coefficient.
    type Limbs: Array<Self::Limb>;
    /// The same with bytes in place of limbs.
    type Bytes: Array<u8>;
    #[doc(hidden)]
    type Formulas: Formulas<Self>;

    /// 0
    const ZERO: Self;
    /// 1
    const ONE: Self;
    /// How many bits an integer has, or a field's modulus.
    const BITS: u32;

    /// The value that is stored as `raw`. Nothing is converted or checked.
    fn from_raw(raw: Self::Limbs) -> Self;

    /// The limbs as they are stored.
    fn raw(self) -> Self::Limbs;

    /// `value`, reduced or wrapped. On a declared type itself this is a `const fn`.
    #[inline(always)]
    fn new(value: u64) -> Self {
        Self::from(value)
    }

    /// The plain value, fully reduced.
    #[inline(always)]
    fn to_limbs(self) -> Self::Limbs {
        Self::Formulas::decode(self).raw()
    }

    /// The plain value, least significant byte first.
    #[inline(always)]
    fn to_le_bytes(self) -> Self::Bytes {
        repack(self.to_limbs().flat())
    }

    /// The plain value, most significant byte first. Coefficients stay in their order.
    #[inline(always)]
    fn to_be_bytes(self) -> Self::Bytes {
        reversed::<Self>(self.to_le_bytes())
    }

    /// Whether it is 0.
    #[inline(always)]
    fn is_zero(self) -> bool {
        self == Self::ZERO
    }

    /// `self + self`
    #[inline(always)]
    fn double(self) -> Self {
        self + self
    }

    /// `self * self`, in fewer multiplications.
    #[inline(always)]
    fn square(self) -> Self {
        Self::Formulas::square(self)
    }

    /// The power of a secret exponent: the time taken shows only its length and its sign, and under
    /// `constant_time` not its length.
    ///
    /// The exponent is an integer of Rust's or a declared one, or limbs with the least significant
    /// first. A negative one gives a power of the inverse.
    ///
    /// # Panics
    ///
    /// If the exponent is negative, and the type has no inverses.
    #[inline(always)]
    fn pow<Sort>(self, exponent: impl Exponent<Self, Sort>) -> Self {
        power(self, exponent, Secrecy::Secret)
    }

    /// As [`Self::pow`] and faster, but the time taken and the addresses read show the exponent.
    #[inline(always)]
    fn pow_vartime<Sort>(self, exponent: impl Exponent<Self, Sort>) -> Self {
        power(self, exponent, Secrecy::Public)
    }
}

/// `+`, `-`, `*` and their assigning forms, with a `Right` on the right.
pub trait Arithmetic<Right>:
    Add<Right, Output = Self>
    + Sub<Right, Output = Self>
    + Mul<Right, Output = Self>
    + AddAssign<Right>
    + SubAssign<Right>
    + MulAssign<Right>
{
}

impl<T, Right> Arithmetic<Right> for T
where
    T: Add<Right, Output = T> + Sub<Right, Output = T> + Mul<Right, Output = T>,
    T: AddAssign<Right> + SubAssign<Right> + MulAssign<Right>,
{
}

/// `a * k`
#[inline(always)]
pub fn times_word<T: Base>(a: T, k: u32) -> T {
    // Nothing can see into the formula on a GPU, so this is what makes `2 * x` a sum.
    if !T::Formulas::IS_CONSTANT_TIME && k == 2 {
        return T::Formulas::add(a, a);
    }
    T::Formulas::mul_word(a, k)
}

/// `a * k`, by words. For an `a` of 1 that is cheaper than a product by R^2.
#[inline(always)]
pub fn multiple<T: Base>(a: T, k: u64) -> T {
    let may_look = !T::Formulas::IS_CONSTANT_TIME;
    let high = (k >> 32) as u32;
    let low = match k as u32 {
        1 if may_look => a,
        word => times_word(a, word),
    };
    if may_look && high == 0 {
        return low;
    }
    let raised = times_word(times_word(times_word(a, high), 1 << 16), 1 << 16);
    T::Formulas::add(low, raised)
}

/// With the bytes of each coefficient in the other order.
#[inline(always)]
pub fn reversed<T: Number>(mut bytes: T::Bytes) -> T::Bytes {
    let size = ::core::mem::size_of::<T>() / T::Formulas::DEGREE;
    for coefficient in bytes.flat_mut().chunks_mut(size) {
        coefficient.reverse();
    }
    bytes
}
