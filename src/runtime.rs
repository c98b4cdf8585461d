//! `kernel!`, and the runtime's share of the public API.

#[cfg(feature = "build")]
pub use carry_chain_runtime::build;
pub use carry_chain_runtime::{
    Buffer, BufferSlice, BufferSliceMut, Call, Device, Element, Error, InPlace, Kernel, Launch,
    Module, Operand, Output, Packed, Results, Row, Shared, binary, cudarc,
};

/// Declares kernels: for each, a PTX module and safe, typed launchers over batches.
///
/// ```
/// use carry_chain::{Device, Shared, kernel};
///
/// kernel! {
///     /// A difference, and whether it is negative.
///     pub fn sub64(a, b) = a - b over 2 limbs, carry_out;
/// }
///
/// let device = Device::auto();
/// let (differences, borrows) = sub64(&device, &[[0, 1], [0, 0]], Shared([1, 0]))?;
/// assert_eq!(differences, [[u32::MAX, 0], [u32::MAX, u32::MAX]]);
/// assert_eq!(borrows, [false, true]);
/// # Ok::<(), carry_chain::Error>(())
/// ```
///
/// Each parameter is an [`Operand`] whose rows are `[u32; N]`, `[u64; N]`, `u32` or `bool`, as the
/// spec declares, or arrays of them. In place of limbs it takes any other [`Row`] that has the spec's
/// modulus, length and form, and results of that kind then have the same type.
///
/// Beside the function is a module of the same name:
///
/// | Item | Gives |
/// |---|---|
/// | `sub64(&device, a, b)` | a `Vec` for each result |
/// | `sub64::on_device(&device, a, b)` | a [`Buffer`] for each result |
/// | `sub64::launch(&device, &mut d, &mut borrow, a, b)` | results in any [`Output`] |
/// | `sub64::launch_unchecked(..)` | the same, without the checks of [`Call::unchecked`] |
/// | `sub64::SPEC`, `sub64::PTX` | the spec, and the module that `carry-chain emit ptx` prints |
/// | `sub64::kernel()` | the untyped [`Kernel`] |
#[macro_export]
macro_rules! kernel {
    ($($declarations:tt)*) => {
        $crate::__runtime::kernel! { $crate $($declarations)* }
    };
}

/// Makes a declared type a row: of the kind that displays as `$kind`, and that `$marker` stands for.
#[doc(hidden)]
#[macro_export]
macro_rules! __row {
    ($name:ty, $kind:literal, [$($parameters:tt)*] $marker:ty) => {
        // SAFETY: a declared type is its limbs, with no padding, and `from_raw` takes any.
        unsafe impl $crate::Packed for $name {
            type Family = $crate::__runtime::Arrays;
            fn holds() -> $crate::__runtime::Holds {
                $crate::__runtime::Holds::Values(::core::convert::From::from($kind))
            }
        }
        // SAFETY: as above.
        unsafe impl $crate::cudarc::driver::DeviceRepr for $name {}
        // SAFETY: as above.
        unsafe impl $crate::cudarc::driver::ValidAsZeroBits for $name {}

        #[diagnostic::do_not_recommend]
        impl<$($parameters)*> $crate::__runtime::Takes<$name> for $marker {}
    };
}

/// What the expansion of `kernel!` uses.
#[doc(hidden)]
pub mod __runtime {
    extern crate std;

    pub use carry_chain_macros::kernel;
    pub use carry_chain_runtime::Holds;
    pub use carry_chain_runtime::marker::*;
    pub use std::sync::OnceLock;
    pub use std::vec::Vec;
}
