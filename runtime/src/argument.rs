//! The Rust values that a kernel can read and write, and how each lends its bytes.

use std::borrow::Cow;
use std::ops::Range;

use cudarc::driver::{CudaSlice, CudaView, CudaViewMut};

use crate::batch::{Bytes, Input};
use crate::gpu::Region;
use crate::row::{Numbers, RawBytes};
use crate::{Packed, Row};

/// One value for the whole batch: `sub256(&device, &batch, Shared(value))`.
///
/// `Shared(&buffer)` does the same for a [`Buffer`](crate::Buffer) of one row, with no copy and no wait.
#[derive(Clone, Copy, Debug)]
pub struct Shared<T>(pub T);

/// An operand that is now in the place of the result with this index, which then overwrites it:
/// `sub256::launch(&device, &mut a, InPlace(0), &b)` is `a -= b`.
#[derive(Clone, Copy, Debug)]
pub struct InPlace(pub usize);

/// The operand after `by`, and the count of groups: `tally(&device, &votes, Keys(&districts, 50))`.
/// Each result has a row for each group, and each key must be below their count.
#[derive(Clone, Copy, Debug)]
pub struct Keys<K>(pub K, pub usize);

/// A batch of `T` that a kernel reads: a borrowed slice, vector or array, a [`Shared`] value, a
/// borrowed [`Buffer`](crate::Buffer) or slice of one, [`InPlace`], or a borrowed `CudaSlice` or
/// `CudaView` of cudarc. For `u32` it may also be a range such as `0..n`, which takes no memory, or
/// [`Keys`].
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a batch of `{T}`",
    label = "this operand's rows are `{T}`",
    note = "pass `&[{T}]` or `&Buffer<{T}>`, or `Shared(value)` for one value in every row"
)]
pub trait Operand<'a, T> {
    /// As [`Row::encode`]. The bound is here so that a type that is no row is reported as that.
    #[doc(hidden)]
    fn source(self, size: usize) -> Result<Source<'a>, usize>
    where
        T: Row;
}

/// A batch of `T` that a kernel writes: a mutably borrowed slice, vector, array,
/// [`Buffer`](crate::Buffer), slice of a buffer, `CudaSlice` or `CudaViewMut`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot hold a batch of `{T}`",
    label = "this result's rows are `{T}`",
    note = "pass `&mut [{T}]` or `&mut Buffer<{T}>`"
)]
pub trait Output<'a, T> {
    #[doc(hidden)]
    fn place(self) -> Place<'a>
    where
        T: Row;
}

/// An operand, which may own its bytes.
pub enum Source<'a> {
    Borrowed(Input<'a>),
    /// Rows that had to be converted.
    Rows(Vec<u8>),
    Shared(Vec<u8>),
    /// With the count of groups.
    Keys(Box<Source<'a>>, usize),
}

/// Where a result goes.
pub enum Place<'a> {
    Host(RawBytes<'a>),
    Gpu(Region<'a>),
    Converted(Box<dyn Numbers + 'a>),
}

impl Source<'_> {
    pub(crate) fn input(&self) -> Input<'_> {
        match self {
            Self::Borrowed(input) => input.clone(),
            Self::Rows(bytes) => Input::Rows(Bytes::Host(bytes)),
            Self::Shared(bytes) => Input::Shared(Bytes::Host(bytes)),
            Self::Keys(keys, _) => keys.input(),
        }
    }
}

impl<'a, T: Row> Operand<'a, T> for Shared<T> {
    fn source(self, size: usize) -> Result<Source<'a>, usize> {
        Ok(Source::Shared(T::encode(&[self.0], size)?.into()))
    }
}

#[diagnostic::do_not_recommend]
impl<'a, T: Row> Operand<'a, T> for InPlace {
    fn source(self, _: usize) -> Result<Source<'a>, usize> {
        Ok(Source::Borrowed(Input::InPlace(self.0)))
    }
}

#[diagnostic::do_not_recommend]
impl<'a> Operand<'a, u32> for Range<u32> {
    fn source(self, _: usize) -> Result<Source<'a>, usize> {
        Ok(Source::Borrowed(Input::Range(self)))
    }
}

#[diagnostic::do_not_recommend]
impl<'a, K: Operand<'a, u32>> Operand<'a, u32> for Keys<K> {
    fn source(self, size: usize) -> Result<Source<'a>, usize> {
        Ok(Source::Keys(Box::new(self.0.source(size)?), self.1))
    }
}

macro_rules! on_the_host {
    ($($type:ty $(where $length:ident)?),*) => {$(
        #[diagnostic::do_not_recommend]
        impl<'a, T $(, const $length: usize)?> Operand<'a, T> for &'a $type {
            fn source(self, size: usize) -> Result<Source<'a>, usize> where T: Row {
                Ok(match T::encode(self, size)? {
                    Cow::Borrowed(bytes) => Source::Borrowed(Input::Rows(Bytes::Host(bytes))),
                    Cow::Owned(bytes) => Source::Rows(bytes),
                })
            }
        }

        #[diagnostic::do_not_recommend]
        impl<'a, T $(, const $length: usize)?> Output<'a, T> for &'a mut $type {
            fn place(self) -> Place<'a> where T: Row {
                T::place(self)
            }
        }
    )*};
}

on_the_host!([T], Vec<T>, [T; N] where N);

macro_rules! on_a_gpu {
    ($($type:ty),*; writable: $($writable:ty),*) => {
        $(#[diagnostic::do_not_recommend]
        impl<'a, T: Packed> Operand<'a, T> for &'a $type {
            fn source(self, _: usize) -> Result<Source<'a>, usize> {
                Ok(Source::Borrowed(Input::Rows(Bytes::Gpu(Region::reading(self)))))
            }
        })*

        $(#[diagnostic::do_not_recommend]
        impl<'a, T: Packed> Output<'a, T> for &'a mut $writable {
            fn place(self) -> Place<'a> {
                Place::Gpu(Region::writing(self))
            }
        })*
    };
}

on_a_gpu!(CudaSlice<T>, CudaView<'_, T>, CudaViewMut<'_, T>; writable: CudaSlice<T>, CudaViewMut<'_, T>);
