//! `kernel!`, and the runtime's share of the public API.

pub use carry_chain_macros::Row;
#[cfg(feature = "build")]
pub use carry_chain_runtime::build;
pub use carry_chain_runtime::row::{Over, OverField, OverInteger};
pub use carry_chain_runtime::{
    Buffer, BufferSlice, BufferSliceMut, Call, Device, Element, Error, InPlace, Kernel, Keys,
    Launch, Module, Operand, Output, Packed, Results, Row, Shared, binary, cudarc,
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
/// After `over` there may be a type in place of the modulus, the width and the form: a declared one,
/// or with their features one of arkworks, Plonky3 or ruint. It may be a type parameter.
///
/// ```
/// use carry_chain::{Device, carry_chain, kernel};
///
/// carry_chain! { struct Fr mod bn254::Scalar over 8 limbs, montgomery }
/// kernel! {
///     fn axpy(a, x, y) = a * x + y over Fr;
///     fn cube<F: Field>(x) = x * x * x over F;
/// }
///
/// let device = Device::auto();
/// let sums = axpy(&device, &[Fr::new(2)], &[Fr::new(3)], &[Fr::new(4)])?;
/// assert_eq!(cube(&device, &sums)?, [Fr::new(1000)]);
/// # Ok::<(), carry_chain::Error>(())
/// ```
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
///
/// A kernel over a type is compiled at its first call. It has no `SPEC` or `PTX`, and its `kernel()`
/// is a `Result`.
#[macro_export]
macro_rules! kernel {
    ($($declarations:tt)*) => {
        $crate::__runtime::kernel! { $crate $($declarations)* }
    };
}

/// What the expansion of `kernel!` uses.
#[doc(hidden)]
pub mod __runtime {
    extern crate std;

    pub use carry_chain_macros::kernel;
    pub use carry_chain_runtime::row::marker::*;
    pub use carry_chain_runtime::row::{Holds, Kernels, Over, OverField, OverInteger};
    pub use std::borrow::Cow;
    pub use std::sync::OnceLock;
    pub use std::vec::Vec;

    /// The result of a kernel that gives one row.
    pub fn only_row<T>(mut rows: Vec<T>) -> T {
        rows.remove(0)
    }

    /// Carries the type after `over` into a kernel's module.
    pub trait Named {
        /// That type.
        type Type: Over;
    }
}
