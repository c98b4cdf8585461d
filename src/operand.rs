//! What `carry_chain!` takes as an operand.
//!
//! `Modulus` and `Form` are types of [`crate::kinds`] that say what the formula takes the limbs to
//! mean. Bare limbs can mean anything.

use crate::Prepared;

/// A value of the type `Wanted`, a declared type that is stored so, or a reference to either.
#[diagnostic::on_unimplemented(
    message = "this operand must be `{Wanted}`, or a type with the formula's modulus, length and form, but it is `{Self}`",
    label = "not `{Wanted}`",
    note = "declare another width or type with an item such as `b: 8`, `k: u32` or `c: bool`, and write `u64 limbs` for arrays of `u64`"
)]
pub trait Operand<Wanted, Modulus, Form> {
    /// A copy, so that a result may overwrite the original.
    fn read(&self) -> Wanted;
}

/// What can be an element of an array that is an operand.
///
/// # Safety
///
/// `Self` has the size of `Raw`, and its bytes are a valid `Raw`.
#[diagnostic::on_unimplemented(
    message = "this operand's elements must be `{Raw}`, but they are `{Self}`",
    label = "not an array of `{Raw}`"
)]
pub unsafe trait Stored<Raw, Modulus, Form>: Copy {}

macro_rules! operands {
    ($([$($parameters:tt)*] $wanted:ty),*) => {$(
        #[diagnostic::do_not_recommend]
        impl<Modulus, Form, $($parameters)*> Operand<$wanted, Modulus, Form> for $wanted {
            #[inline(always)]
            fn read(&self) -> Self {
                *self
            }
        }
    )*};
}

// An array of integers has only this one way to be an operand, so that their type can be inferred.
macro_rules! integers {
    ($($integer:ty),*) => {$(
        operands!([] $integer, [const N: usize] [$integer; N]);

        // SAFETY: the two types are the same.
        #[diagnostic::do_not_recommend]
        unsafe impl<Modulus, Form> Stored<$integer, Modulus, Form> for $integer {}
    )*};
}

operands!([] bool, [Limb: Copy, const N: usize] Prepared<N, Limb>);
integers!(u32, u64, i64, u128, i128);

// SAFETY: an array is its elements in a row, and each has the size and the bytes of a `Raw`.
unsafe impl<Raw, Modulus, Form, T, const N: usize> Stored<[Raw; N], Modulus, Form> for [T; N] where
    T: Stored<Raw, Modulus, Form>
{
}

impl<Raw, Modulus, Form, T, const M: usize, const N: usize> Operand<[[Raw; M]; N], Modulus, Form>
    for [T; N]
where
    T: Stored<[Raw; M], Modulus, Form>,
{
    #[inline(always)]
    fn read(&self) -> [[Raw; M]; N] {
        // SAFETY: `Stored` promises the size and the bytes, and this needs no alignment.
        unsafe { core::mem::transmute_copy(self) }
    }
}

macro_rules! references {
    ($($reference:ty),*) => {$(
        impl<Wanted, Modulus, Form, T> Operand<Wanted, Modulus, Form> for $reference
        where
            T: Operand<Wanted, Modulus, Form> + ?Sized,
        {
            #[inline(always)]
            fn read(&self) -> Wanted {
                T::read(self)
            }
        }
    )*};
}

references!(&T, &mut T);
