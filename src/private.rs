//! What the expansion of `carry_chain!` uses. None of it is part of the API.

pub use carry_chain_macros::expression;

pub mod library {
    pub use crate::library::*;
}
pub use crate::declared::*;
#[allow(unused_imports, reason = "it is empty where every feature is off")]
pub use crate::features::exports::*;
pub use crate::operand::*;

use crate::Prepared;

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
