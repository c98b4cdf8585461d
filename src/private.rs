//! What the expansion of `carry_chain!` uses. None of it is part of the API.

pub use carry_chain_macros::expression;

use crate::Prepared;

/// A value of the type `Wanted`, or a reference to one.
#[diagnostic::on_unimplemented(
    message = "this operand must be `{Wanted}`, but it is `{Self}`",
    label = "not `{Wanted}`",
    note = "declare another width or type with an item such as `b: 8`, `k: u32` or `c: bool`, and write `u64 limbs` for arrays of `u64`"
)]
pub trait Operand<Wanted> {
    /// A copy, so that a result may overwrite the original.
    fn read(&self) -> Wanted;
}

macro_rules! operands {
    ($([$($parameters:tt)*] $wanted:ty),*) => {$(
        #[diagnostic::do_not_recommend]
        impl<$($parameters)*> Operand<$wanted> for $wanted {
            #[inline(always)]
            fn read(&self) -> Self {
                *self
            }
        }
    )*};
}

operands!([] bool, [] u32, [Limb: Copy, const N: usize] [Limb; N], [Limb: Copy, const N: usize] Prepared<N, Limb>);

#[diagnostic::do_not_recommend]
impl<Wanted, T: Operand<Wanted> + ?Sized> Operand<Wanted> for &T {
    #[inline(always)]
    fn read(&self) -> Wanted {
        T::read(self)
    }
}

#[diagnostic::do_not_recommend]
impl<Wanted, T: Operand<Wanted> + ?Sized> Operand<Wanted> for &mut T {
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
    ($($spec:tt)*) => { $crate::__private::expression!($crate gpu $($spec)*) };
}

/// Expands for the target that this crate is compiled for.
#[cfg(not(target_arch = "nvptx64"))]
#[doc(hidden)]
#[macro_export]
macro_rules! __carry_chain_for_target {
    ($($spec:tt)*) => { $crate::__private::expression!($crate host $($spec)*) };
}
