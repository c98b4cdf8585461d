//! What the expansion of `carry_chain!` uses. None of it is part of the API.

pub use carry_chain_macros::expression;

use crate::Prepared;

/// A value of the type `Wanted`, a declared type that is stored so, or a reference to either.
///
/// `MEANING` is a hash of what the formula takes the limbs to mean. Bare limbs can mean anything.
#[diagnostic::on_unimplemented(
    message = "this operand must be `{Wanted}`, or a type with the formula's modulus, length and form, but it is `{Self}`",
    label = "not `{Wanted}`",
    note = "declare another width or type with an item such as `b: 8`, `k: u32` or `c: bool`, and write `u64 limbs` for arrays of `u64`"
)]
pub trait Operand<Wanted, const MEANING: u32> {
    /// A copy, so that a result may overwrite the original.
    fn read(&self) -> Wanted;
}

/// What can be an element of an array that is an operand.
///
/// # Safety
///
/// `Self` has the size of `Raw`, and its bytes are a valid `Raw`.
pub unsafe trait Stored<Raw, const MEANING: u32>: Copy {}

macro_rules! operands {
    ($([$($parameters:tt)*] $wanted:ty),*) => {$(
        #[diagnostic::do_not_recommend]
        impl<const MEANING: u32, $($parameters)*> Operand<$wanted, MEANING> for $wanted {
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
        unsafe impl<const MEANING: u32> Stored<$integer, MEANING> for $integer {}
    )*};
}

operands!([] bool, [Limb: Copy, const N: usize] Prepared<N, Limb>);
integers!(u32, u64, i64, u128, i128);

// SAFETY: an array is its elements in a row, and each has the size and the bytes of a `Raw`.
#[diagnostic::do_not_recommend]
unsafe impl<Raw, T: Stored<Raw, MEANING>, const N: usize, const MEANING: u32>
    Stored<[Raw; N], MEANING> for [T; N]
{
}

#[diagnostic::do_not_recommend]
impl<Raw, T: Stored<[Raw; M], MEANING>, const M: usize, const N: usize, const MEANING: u32>
    Operand<[[Raw; M]; N], MEANING> for [T; N]
{
    #[inline(always)]
    fn read(&self) -> [[Raw; M]; N] {
        // SAFETY: `Stored` promises the size and the bytes, and this needs no alignment.
        unsafe { core::mem::transmute_copy(self) }
    }
}

#[diagnostic::do_not_recommend]
impl<Wanted, T: Operand<Wanted, MEANING> + ?Sized, const MEANING: u32> Operand<Wanted, MEANING>
    for &T
{
    #[inline(always)]
    fn read(&self) -> Wanted {
        T::read(self)
    }
}

#[diagnostic::do_not_recommend]
impl<Wanted, T: Operand<Wanted, MEANING> + ?Sized, const MEANING: u32> Operand<Wanted, MEANING>
    for &mut T
{
    #[inline(always)]
    fn read(&self) -> Wanted {
        T::read(self)
    }
}

/// How generated functions take and give a prepared modulus.
type Parts<const N: usize, Limb> = ([[Limb; N]; 4], [u32; 2]);

/// Makes the result of `prepare` opaque.
#[inline(always)]
pub fn seal<const N: usize, Limb>((numbers, words): Parts<N, Limb>) -> Prepared<N, Limb> {
    Prepared { numbers, words }
}

/// Undoes [`seal`].
#[inline(always)]
pub fn open<const N: usize, Limb>(prepared: Prepared<N, Limb>) -> Parts<N, Limb> {
    (prepared.numbers, prepared.words)
}

/// Whether each count is at most the next.
pub const fn is_ascending(counts: &[usize]) -> bool {
    match counts {
        [first, rest @ ..] if !rest.is_empty() => *first <= rest[0] && is_ascending(rest),
        _ => true,
    }
}

/// Expands for the target that this crate is compiled for.
#[cfg(target_arch = "nvptx64")]
#[doc(hidden)]
#[macro_export]
macro_rules! __carry_chain_for_target {
    ($($spec:tt)*) => { $crate::__private::expression! { $crate gpu $($spec)* } };
}

/// Expands for the target that this crate is compiled for.
#[cfg(not(target_arch = "nvptx64"))]
#[doc(hidden)]
#[macro_export]
macro_rules! __carry_chain_for_target {
    ($($spec:tt)*) => { $crate::__private::expression! { $crate host $($spec)* } };
}
