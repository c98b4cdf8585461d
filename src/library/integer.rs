//! What a type with no modulus has.

use ::core::ops::{BitAnd, BitAndAssign, BitOr, BitOrAssign, BitXor, BitXorAssign, Not};
use ::core::ops::{Div, DivAssign, Rem, RemAssign, Shl, ShlAssign, Shr, ShrAssign};

use super::IntegerExtras;
use super::formulas::{Formulas, IntegerFormulas};
use super::limbs::{Array, from_words, repack, word, words_in};
use super::number::{Number, reversed};

/// 2^32
const WORD: f64 = 4_294_967_296.0;

/// A declared type that has no modulus: an integer that wraps, unsigned or in two's complement.
///
/// ```
/// use carry_chain::{Integer, carry_chain};
///
/// fn lcm<I: Integer>(a: I, b: I) -> Option<I> {
///     (a / a.gcd(b)).checked_mul(b)
/// }
///
/// carry_chain! { struct U256 over 8 limbs }
/// assert_eq!(lcm(U256::new(4), U256::new(6)), Some(U256::new(12)));
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an integer that `carry_chain!` declares",
    note = "declare one as in `carry_chain! {{ struct U256 over 8 limbs }}`"
)]
pub trait Integer:
    Number<Formulas: IntegerFormulas<Self>> + From<u128> + From<i128> + Operators + IntegerExtras
{
    /// The least value.
    const MIN: Self = Self::Formulas::MIN;
    /// The greatest value.
    const MAX: Self = Self::Formulas::MAX;

    /// The integer with these limbs.
    #[inline(always)]
    fn from_limbs(limbs: Self::Limbs) -> Self {
        Self::from_raw(limbs)
    }

    /// The integer with these bytes, least significant first.
    #[inline(always)]
    fn from_le_bytes(bytes: Self::Bytes) -> Self {
        Self::from_raw(repack(bytes.flat()))
    }

    /// The integer with these bytes, most significant first.
    #[inline(always)]
    fn from_be_bytes(bytes: Self::Bytes) -> Self {
        Self::from_le_bytes(reversed::<Self>(bytes))
    }

    /// `value`, rounded toward zero. As with `as`, one out of range gives [`Self::MIN`] or
    /// [`Self::MAX`], and NaN gives 0.
    #[inline]
    fn from_f64(value: f64) -> Self {
        let is_negative = value < 0.0;
        let bits = value.to_bits();
        let exponent = (bits >> 52 & 0x7ff) as i32 - 1023;
        let magnitude_bits = Self::BITS as i32 - i32::from(Self::Formulas::IS_SIGNED);
        if value.is_nan() || exponent < 0 || (is_negative && !Self::Formulas::IS_SIGNED) {
            return Self::ZERO;
        }
        if value.is_infinite() || exponent >= magnitude_bits {
            return if is_negative { Self::MIN } else { Self::MAX };
        }
        let significand = bits & ((1 << 52) - 1) | 1 << 52;
        let magnitude = if exponent < 52 {
            Self::new(significand >> (52 - exponent))
        } else {
            Self::new(significand) << (exponent - 52) as u32
        };
        if is_negative { -magnitude } else { magnitude }
    }

    /// The nearest double, and of two such the even one.
    #[inline]
    fn to_f64(self) -> f64 {
        let magnitude = self.abs().raw();
        // The top three words that count, with a 1 at their end if anything below them is not 0.
        let mut top: u128 = 0;
        let mut scale = if is_negative(self) { -1.0 } else { 1.0 };
        for index in (0..words_in(magnitude.flat())).rev() {
            let next = word(magnitude.flat(), index);
            if top >> 64 == 0 {
                top = top << 32 | u128::from(next);
            } else {
                top |= u128::from(next != 0);
                scale *= WORD;
            }
        }
        // Each half is exact, so that only their sum is rounded.
        let high = (top >> 48) as u64 as f64 * (65_536.0 * WORD);
        let low = (top as u64 & ((1 << 48) - 1)) as f64;
        (high + low) * scale
    }

    /// Converts as `as` does, to another declared integer or to one of Rust's: it wraps, or extends
    /// the sign.
    #[inline(always)]
    fn cast<Target: FromWords>(self) -> Target {
        let limbs = self.raw();
        let fill = if is_negative(self) { u32::MAX } else { 0 };
        let count = words_in(limbs.flat());
        Target::from_words(|index| match index < count {
            true => word(limbs.flat(), index),
            false => fill,
        })
    }

    /// The magnitude, which wraps for the least signed value.
    #[inline(always)]
    fn abs(self) -> Self {
        Self::Formulas::abs(self)
    }

    /// `self / 2`, rounded down.
    #[inline(always)]
    fn half(self) -> Self {
        Self::Formulas::half(self)
    }

    /// The square root, rounded down, or 0 for a negative value.
    #[inline(always)]
    fn sqrt(self) -> Self {
        const { assert!(Self::Formulas::HAS_SQRT, "`sqrt` needs a narrower type") };
        Self::Formulas::sqrt(self)
    }

    /// What gives 1 when it is multiplied by `self` and wraps, or 0 if `self` is even.
    #[inline(always)]
    fn inv(self) -> Self {
        Self::Formulas::inv(self)
    }

    /// `(self / divisor, self % divisor)`, from one division.
    #[inline(always)]
    fn div_rem(self, divisor: Self) -> (Self, Self) {
        const { assert!(Self::Formulas::HAS_DIV_REM, "`/` needs a narrower type") };
        Self::Formulas::div_rem(self, divisor)
    }

    /// The greatest common divisor of the two magnitudes.
    #[inline(always)]
    fn gcd(self, other: Self) -> Self {
        const { assert!(Self::Formulas::HAS_GCD, "`gcd` needs a narrower type") };
        Self::Formulas::gcd(self, other)
    }

    /// Whether this bit is set. Past the end, that is whether the value is negative.
    #[inline(always)]
    fn bit(self, index: u32) -> bool {
        Self::Formulas::bit(self, index)
    }

    /// How many bits the magnitude needs.
    #[inline(always)]
    fn bit_len(self) -> u32 {
        Self::Formulas::bit_len(self)
    }

    /// How many of its [`Number::BITS`] bits are set.
    #[inline(always)]
    fn count_ones(self) -> u32 {
        Self::Formulas::count_ones(self)
    }

    /// The place of the lowest bit that is set. As in a formula, it is 0 for 0.
    #[inline(always)]
    fn trailing_zeros(self) -> u32 {
        Self::Formulas::trailing_zeros(self)
    }

    /// The wrapped sum, and whether the exact one is out of range.
    #[inline(always)]
    fn overflowing_add(self, other: Self) -> (Self, bool) {
        Self::Formulas::overflowing_add(self, other)
    }

    /// The wrapped difference, and whether the exact one is out of range.
    #[inline(always)]
    fn overflowing_sub(self, other: Self) -> (Self, bool) {
        Self::Formulas::overflowing_sub(self, other)
    }

    /// The wrapped product, and whether the exact one is out of range.
    #[inline(always)]
    fn overflowing_mul(self, other: Self) -> (Self, bool) {
        Self::Formulas::overflowing_mul(self, other)
    }

    /// The exact sum, or `None` if it is out of range.
    #[inline(always)]
    fn checked_add(self, other: Self) -> Option<Self> {
        checked(self.overflowing_add(other))
    }

    /// The exact difference, or `None` if it is out of range.
    #[inline(always)]
    fn checked_sub(self, other: Self) -> Option<Self> {
        checked(self.overflowing_sub(other))
    }

    /// The exact product, or `None` if it is out of range.
    #[inline(always)]
    fn checked_mul(self, other: Self) -> Option<Self> {
        checked(self.overflowing_mul(other))
    }
}

impl<T> Integer for T where
    T: Number<Formulas: IntegerFormulas<T>> + From<u128> + From<i128> + Operators + IntegerExtras
{
}

/// Defines a trait that stands for all of its supertraits.
macro_rules! all_of {
    ($(#[$doc:meta])* $name:ident: $($bounds:tt)*) => {
        $(#[$doc])*
        pub trait $name: Sized + $($bounds)* {}

        impl<T: $($bounds)*> $name for T {}
    };
}

all_of! {
    /// `/ % & | ^ ! << >>` and their assigning forms. A shift's count is a `u32` or another `Self`.
    Operators: Not<Output = Self>
        + Div<Output = Self> + DivAssign + Rem<Output = Self> + RemAssign
        + BitAnd<Output = Self> + BitAndAssign + BitOr<Output = Self> + BitOrAssign
        + BitXor<Output = Self> + BitXorAssign
        + Shl<Output = Self> + ShlAssign + Shl<u32, Output = Self> + ShlAssign<u32>
        + Shr<Output = Self> + ShrAssign + Shr<u32, Output = Self> + ShrAssign<u32>
}

/// What [`Integer::cast`] can give.
pub trait FromWords {
    /// The value with these words, least significant first.
    fn from_words(word: impl Fn(usize) -> u32) -> Self;
}

impl<T: Integer> FromWords for T {
    #[inline(always)]
    fn from_words(word: impl Fn(usize) -> u32) -> Self {
        Self::from_raw(from_words(word))
    }
}

macro_rules! primitives {
    ($($integer:ident),*) => {$(
        impl FromWords for $integer {
            #[inline(always)]
            fn from_words(word: impl Fn(usize) -> u32) -> Self {
                let [low, high]: [u64; 2] = from_words(word);
                (u128::from(high) << 64 | u128::from(low)) as $integer
            }
        }
    )*};
}

primitives!(u32, u64, u128, usize, i32, i64, i128, isize);

#[inline(always)]
fn checked<T>((wrapped, overflowed): (T, bool)) -> Option<T> {
    (!overflowed).then_some(wrapped)
}

/// Whether `x` is below 0.
#[inline(always)]
pub fn is_negative<T: Number>(x: T) -> bool {
    let limbs = x.raw();
    T::Formulas::IS_SIGNED && word(limbs.flat(), words_in(limbs.flat()) - 1) >> 31 == 1
}

/// The integer whose low bits are `low`, and whose others are all its sign.
#[inline(always)]
pub fn extended<T: Number>(low: u128, is_negative: bool) -> T {
    T::from_raw(from_words(|index| match index {
        0..=3 => (low >> (32 * index)) as u32,
        _ if is_negative => u32::MAX,
        _ => 0,
    }))
}

/// `x << count`. A negative count shifts the other way.
#[inline(always)]
pub fn shift_left<T: Integer>(x: T, count: T) -> T {
    match is_negative(count) {
        true => x >> distance(count),
        false => x << distance(count),
    }
}

/// `x >> count`. A negative count shifts the other way.
#[inline(always)]
pub fn shift_right<T: Integer>(x: T, count: T) -> T {
    match is_negative(count) {
        true => x << distance(count),
        false => x >> distance(count),
    }
}

/// The magnitude of `count`, or a word that shifts as far.
#[inline(always)]
fn distance<T: Integer>(count: T) -> u32 {
    let magnitude = count.abs().raw();
    let mut excess = 0;
    for index in 1..words_in(magnitude.flat()) {
        excess |= word(magnitude.flat(), index);
    }
    word(magnitude.flat(), 0) | u32::from(excess != 0).wrapping_neg()
}
