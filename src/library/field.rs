//! What a type with a modulus has.

use ::core::cmp::Ordering;
use ::core::fmt;
use ::core::ops::{Div, DivAssign, Mul, MulAssign};

use super::FieldExtras;
use super::formulas::{FieldFormulas, Formulas};
use super::limbs::{Array, repack};
use super::number::{Number, reversed};

/// A declared type that has a modulus: a prime field, an extension or a ring of residues.
///
/// ```
/// use carry_chain::{Field, carry_chain};
///
/// fn evaluate<F: Field>(coefficients: &[F], x: F) -> F {
///     coefficients.iter().rfold(F::ZERO, |sum, &coefficient| sum * x + coefficient)
/// }
///
/// carry_chain! { struct Fr mod bn254::Scalar over 8 limbs, montgomery }
/// assert_eq!(evaluate(&[Fr::new(1), Fr::new(2), Fr::new(3)], Fr::new(10)), Fr::new(321));
/// ```
///
/// Generic code does not build if it calls a method that its type cannot have, such as a square root
/// modulo 15.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a field that `carry_chain!` declares",
    note = "declare one as in `carry_chain! {{ struct Fr mod bn254::Scalar over 8 limbs, montgomery }}`"
)]
pub trait Field:
    Number<Formulas: FieldFormulas<Self>>
    + Div<Output = Self>
    + DivAssign
    + Mul<Factor<Self>, Output = Self>
    + MulAssign<Factor<Self>>
    + FieldExtras
{
    /// The limbs of the modulus, least significant first.
    const MODULUS: &'static [Self::Limb] = Self::Formulas::MODULUS;

    /// How many coefficients a value has: 1 unless it is of an extension.
    const DEGREE: usize = Self::Formulas::DEGREE;

    /// The greatest `log_n` that [`Self::root_of_unity`] has an answer for.
    const TWO_ADICITY: u32 = greatest_root::<Self>().0;

    /// The residue with this plain value, or `None` if that is not below the modulus.
    #[inline(always)]
    fn from_limbs(limbs: Self::Limbs) -> Option<Self> {
        let plain = Self::from_raw(limbs);
        if !Self::Formulas::is_reduced(plain) {
            return None;
        }
        Some(match Self::Formulas::RADIX {
            Some(radix) => Self::Formulas::scale(plain, radix),
            None => plain,
        })
    }

    /// As [`Self::from_limbs`], from the bytes of [`Number::to_le_bytes`].
    #[inline(always)]
    fn from_le_bytes(bytes: Self::Bytes) -> Option<Self> {
        Self::from_limbs(repack(bytes.flat()))
    }

    /// As [`Self::from_limbs`], from the bytes of [`Number::to_be_bytes`].
    #[inline(always)]
    fn from_be_bytes(bytes: Self::Bytes) -> Option<Self> {
        Self::from_le_bytes(reversed::<Self>(bytes))
    }

    /// `self / 2`, for an odd modulus.
    #[inline(always)]
    fn half(self) -> Self {
        const { assert!(Self::Formulas::HAS_HALF, "`half` needs an odd modulus") };
        Self::Formulas::half(self)
    }

    /// The inverse, or 0 if there is none.
    #[inline(always)]
    fn inv(self) -> Self {
        const { assert!(Self::Formulas::HAS_INV, "this type has no inverses") };
        Self::Formulas::inv(self)
    }

    /// The smaller square root, or 0 if there is none. It needs a prime field.
    #[inline(always)]
    fn sqrt(self) -> Self {
        const { assert!(Self::Formulas::HAS_SQRT, "`sqrt` needs a prime field") };
        Self::Formulas::sqrt(self)
    }

    /// A root of unity of order 2^`log_n`, or 0 if there is none. It needs a prime modulus.
    ///
    /// It is a power of the least generator, as in arkworks and Plonky3.
    #[inline(always)]
    fn root_of_unity(log_n: u32) -> Self {
        let (greatest, mut root) = const { greatest_root::<Self>() };
        if log_n > greatest {
            return Self::ZERO;
        }
        for _ in log_n..greatest {
            root = root.square();
        }
        root
    }

    /// The same value in a larger form, for which `x * factor` takes fewer multiplications.
    #[inline(always)]
    fn factor(self) -> Factor<Self> {
        Factor(Self::Formulas::factor(self))
    }
}

impl<T> Field for T
where
    T: Number<Formulas: FieldFormulas<T>> + Div<Output = T> + DivAssign,
    T: Mul<Factor<T>, Output = T> + MulAssign<Factor<T>> + FieldExtras,
{
}

const fn greatest_root<T: Number<Formulas: FieldFormulas<T>>>() -> (u32, T) {
    T::Formulas::ROOT_OF_UNITY.expect("roots of unity need a prime modulus")
}

/// A value that will multiply many others, such as a twiddle factor: see [`Field::factor`].
///
/// It is limbs and nothing else, and has the same layout in C++.
#[repr(transparent)]
pub struct Factor<T: Number<Formulas: FieldFormulas<T>>>(<T::Formulas as FieldFormulas<T>>::Parts);

impl<T: Number<Formulas: FieldFormulas<T>>> Clone for Factor<T> {
    #[inline(always)]
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: Number<Formulas: FieldFormulas<T>>> Copy for Factor<T> {}

impl<T: Field> fmt::Debug for Factor<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let value = T::ONE * *self;
        formatter.debug_tuple("Factor").field(&value).finish()
    }
}

/// `x * factor`
#[inline(always)]
pub fn times_factor<T: Field>(x: T, factor: Factor<T>) -> T {
    T::Formulas::mul_factor(x, factor.0)
}

/// By plain value, and in an extension by the highest coefficient first.
#[inline(always)]
pub fn compare<T: Number>(x: T, y: T) -> Ordering {
    let x = x.to_limbs();
    let y = y.to_limbs();
    let mut order = Ordering::Equal;
    for (x, y) in x.flat().iter().zip(y.flat()) {
        order = x.cmp(y).then(order);
    }
    order
}

/// The residue of a signed integer.
#[inline(always)]
pub fn from_signed<T: Number>(value: i64) -> T {
    let magnitude = T::new(value.unsigned_abs());
    if value < 0 { -magnitude } else { magnitude }
}
