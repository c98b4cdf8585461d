//! Hands an exponent of any type and length to a type's formulas for powers.

use super::formulas::{Formulas, Signed};
use super::integer::{Integer, is_negative};
use super::limbs::{Limb, from_words, repack, word, words_in};
use super::number::Number;

/// What a power needs of its base. A grouped type is one too, though it is no [`Number`].
pub trait Base: Copy {
    /// `u32` or `u64`.
    type Limb: Limb;
    /// What the compiler wrote for it.
    type Formulas: Formulas<Self, Self::Limb>;

    /// The words in a whole exponent of `pow_long`.
    const ROOM: usize;

    /// The 1 that has the modulus of this value.
    fn one(self) -> Self;

    /// The first of the words of that exponent that this thread holds.
    #[inline(always)]
    fn first_word() -> usize {
        0
    }
}

impl<T: Number> Base for T {
    type Limb = T::Limb;
    type Formulas = T::Formulas;

    const ROOM: usize = ::core::mem::size_of::<<T::Formulas as Formulas<T>>::LongExponent>() / 4;

    #[inline(always)]
    fn one(self) -> Self {
        T::ONE
    }
}

/// What `pow` takes for a `T`. `Sort` only keeps the impls apart, and is inferred.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be an exponent of `{T}`",
    note = "pass an integer, or limbs as wide as those of `{T}`"
)]
pub trait Exponent<T, Sort> {
    /// What its magnitude is made of.
    type Part: Limb;

    /// Whether it is negative, and its magnitude with the least significant part first.
    fn split(self) -> (bool, impl AsRef<[Self::Part]>);
}

/// The sort of Rust's own integers.
pub enum Primitive {}

/// The sort of limbs, and of unsigned declared integers.
pub enum Limbs {}

/// The sort of integers with `lanes`.
pub enum Gathered {}

/// The sort of signed declared integers.
pub enum TwosComplement {}

impl<T: Base, E: AsRef<[T::Limb]>> Exponent<T, Limbs> for E {
    type Part = T::Limb;

    #[inline(always)]
    fn split(self) -> (bool, impl AsRef<[T::Limb]>) {
        (false, self)
    }
}

impl<T, E> Exponent<T, TwosComplement> for E
where
    E: Integer<Formulas: Signed, Limbs: AsRef<[E::Limb]>>,
{
    type Part = E::Limb;

    #[inline(always)]
    fn split(self) -> (bool, impl AsRef<[E::Limb]>) {
        (is_negative(self), self.abs().raw())
    }
}

macro_rules! primitives {
    ($($unsigned:ident $signed:ident),*) => {$(
        impl<T> Exponent<T, Primitive> for $unsigned {
            type Part = u8;

            #[inline(always)]
            fn split(self) -> (bool, impl AsRef<[u8]>) {
                (false, self.to_le_bytes())
            }
        }

        impl<T> Exponent<T, Primitive> for $signed {
            type Part = u8;

            #[inline(always)]
            fn split(self) -> (bool, impl AsRef<[u8]>) {
                (self < 0, self.unsigned_abs().to_le_bytes())
            }
        }
    )*};
}

primitives!(u32 i32, u64 i64, u128 i128, usize isize);

/// Whether an exponent's bits may steer the code.
#[derive(Clone, Copy, PartialEq)]
pub enum Secrecy {
    /// They may not.
    Secret,
    /// They may.
    Public,
}

/// `base` to the power of `exponent`.
#[inline(always)]
pub fn power<T: Base, Sort>(mut base: T, exponent: impl Exponent<T, Sort>, secrecy: Secrecy) -> T {
    let (is_negative, magnitude) = exponent.split();
    if is_negative {
        assert!(T::Formulas::HAS_INV, "a negative exponent needs inverses");
        base = T::Formulas::inv(base);
    }
    let exponent = magnitude.as_ref();
    // A short exponent does not repay a large table of powers.
    if T::Formulas::HAS_POW_SHORT && words_in(exponent) <= 2 {
        return match secrecy {
            Secrecy::Secret => T::Formulas::pow_short(base, repack(exponent)),
            Secrecy::Public => T::Formulas::pow_short_vartime(base, repack(exponent)),
        };
    }

    // The formula takes the top words, which are all of them unless the exponent is wider than a value.
    let room = if T::Formulas::HAS_POW_LONG {
        T::ROOM
    } else {
        0
    };
    let hides_length = T::Formulas::IS_CONSTANT_TIME && secrecy == Secrecy::Secret;
    let mut length = words_in(exponent);
    while length > room && !hides_length && word(exponent, length - 1) == 0 {
        length -= 1;
    }
    let rest = length.saturating_sub(room);
    let top = from_words(|index| word(exponent, rest + T::first_word() + index));
    let mut power = match secrecy {
        _ if room == 0 => base.one(),
        Secrecy::Secret => T::Formulas::pow_long(base, top),
        Secrecy::Public => T::Formulas::pow_long_vartime(base, top),
    };
    for place in (0..32 * rest).rev() {
        let is_set = word(exponent, place / 32) >> (place % 32) & 1 == 1;
        power = T::Formulas::square(power);
        power = T::Formulas::choose(is_set, T::Formulas::mul(power, base), power);
    }
    power
}
