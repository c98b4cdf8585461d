//! What a kernel can read and write, and the untyped form that launches work with.

use std::borrow::Cow;

use cudarc::driver::{CudaSlice, CudaView, CudaViewMut};

use crate::gpu::{self, Memory, MemoryMut};
use crate::row::{Numbers, RawBytes, bytes_of, zeroed};
use crate::{Error, Packed, Row};

/// One value for the whole batch: `sub256(&device, &batch, Shared(value))`.
#[derive(Clone, Copy, Debug)]
pub struct Shared<T>(pub T);

/// An operand that is now in the place of the result with this index, which then overwrites it:
/// `sub256::launch(&device, &mut a, InPlace(0), &b)` is `a -= b`.
#[derive(Clone, Copy, Debug)]
pub struct InPlace(pub usize);

/// A batch of `T` that a kernel reads: a borrowed slice, vector or array, a [`Shared`] value, a
/// borrowed [`Buffer`](crate::Buffer) or slice of one, [`InPlace`], or a borrowed `CudaSlice` or
/// `CudaView` of cudarc.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a batch of `{T}`",
    label = "this operand's rows are `{T}`",
    note = "pass `&[{T}]` or `&Buffer<{T}>`, or `Shared(value)` for one value in every row"
)]
pub trait Operand<'a, T: Row> {
    /// As [`Row::encode`].
    #[doc(hidden)]
    fn source(self, size: usize) -> Result<Source<'a>, usize>;
}

/// A batch of `T` that a kernel writes: a mutably borrowed slice, vector, array,
/// [`Buffer`](crate::Buffer), slice of a buffer, `CudaSlice` or `CudaViewMut`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot hold a batch of `{T}`",
    label = "this result's rows are `{T}`",
    note = "pass `&mut [{T}]` or `&mut Buffer<{T}>`"
)]
pub trait Output<'a, T: Row> {
    #[doc(hidden)]
    fn place(self) -> Place<'a>;
}

/// Memory that a kernel reads.
#[derive(Clone)]
pub enum Source<'a> {
    Host(Cow<'a, [u8]>),
    /// One row, which stands for all of them.
    Shared(Vec<u8>),
    Gpu(&'a dyn Memory),
    /// The place of the result with this index. By the time of a launch, that is on a GPU.
    Result(usize),
}

/// Memory that a kernel writes.
pub enum Sink<'a> {
    Host(RawBytes<'a>),
    Gpu(&'a mut dyn MemoryMut),
}

/// Where a result goes.
pub enum Place<'a> {
    Direct(Sink<'a>),
    Converted(Box<dyn Numbers + 'a>),
}

/// One parameter of a launch.
pub(crate) enum Argument<'a> {
    Read(Source<'a>),
    Write(Sink<'a>),
    Value(Vec<u8>),
}

impl Source<'_> {
    /// Its bytes, if it has rows of its own.
    pub(crate) fn batch_size(&self) -> Option<usize> {
        match self {
            Self::Host(bytes) => Some(bytes.len()),
            Self::Gpu(memory) => Some(memory.size()),
            Self::Shared(_) | Self::Result(_) => None,
        }
    }

    pub(crate) fn is_shared(&self) -> bool {
        matches!(self, Self::Shared(_))
    }

    pub(crate) fn gpu(&self) -> Option<&dyn Memory> {
        match self {
            Self::Gpu(memory) => Some(*memory),
            _ => None,
        }
    }

    /// The same memory, without a copy of a batch.
    pub(crate) fn reborrow(&self) -> Source<'_> {
        match self {
            Self::Host(bytes) => Source::Host(Cow::Borrowed(bytes)),
            other => other.clone(),
        }
    }

    /// `count` rows of `width` bytes from row `first`, on the host; of a shared value, its one row.
    pub(crate) fn rows(
        &self,
        first: usize,
        count: usize,
        width: usize,
    ) -> Result<Cow<'_, [u8]>, Error> {
        Ok(match self {
            Self::Host(bytes) => Cow::Borrowed(&bytes[first * width..][..count * width]),
            Self::Shared(bytes) => Cow::Borrowed(bytes),
            Self::Gpu(memory) => {
                let mut bytes = zeroed(count * width)?;
                gpu::download(*memory, first * width, &mut bytes)?;
                Cow::Owned(bytes)
            }
            Self::Result(_) => unreachable!("`Batch::operand` gives the result's memory"),
        })
    }
}

impl Sink<'_> {
    pub(crate) fn reborrow(&mut self) -> Sink<'_> {
        match self {
            Self::Host(raw) => Sink::Host(RawBytes::new(raw.bytes)),
            Self::Gpu(memory) => Sink::Gpu(&mut **memory),
        }
    }

    pub(crate) fn size(&self) -> usize {
        match self {
            Self::Host(raw) => raw.bytes.len(),
            Self::Gpu(memory) => memory.size(),
        }
    }

    pub(crate) fn gpu(&self) -> Option<&dyn Memory> {
        match self {
            Self::Gpu(memory) => Some(&**memory),
            Self::Host(_) => None,
        }
    }
}

impl Place<'_> {
    pub(crate) fn reborrow(&mut self) -> Place<'_> {
        match self {
            Self::Direct(sink) => Place::Direct(sink.reborrow()),
            Self::Converted(numbers) => Place::Converted(numbers.reborrow()),
        }
    }
}

impl Argument<'_> {
    pub(crate) fn value<T: Packed>(value: T) -> Self {
        Self::Value(bytes_of(&[value]).to_vec())
    }

    pub(crate) fn gpu(&self) -> Option<&dyn Memory> {
        match self {
            Self::Read(source) => source.gpu(),
            Self::Write(sink) => sink.gpu(),
            Self::Value(_) => None,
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
        Ok(Source::Result(self.0))
    }
}

macro_rules! on_the_host {
    ($($type:ty $(where $length:ident)?),*) => {$(
        #[diagnostic::do_not_recommend]
        impl<'a, T: Row $(, const $length: usize)?> Operand<'a, T> for &'a $type {
            fn source(self, size: usize) -> Result<Source<'a>, usize> {
                T::encode(self, size).map(Source::Host)
            }
        }

        #[diagnostic::do_not_recommend]
        impl<'a, T: Row $(, const $length: usize)?> Output<'a, T> for &'a mut $type {
            fn place(self) -> Place<'a> {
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
                Ok(Source::Gpu(self))
            }
        })*

        $(#[diagnostic::do_not_recommend]
        impl<'a, T: Packed> Output<'a, T> for &'a mut $writable {
            fn place(self) -> Place<'a> {
                Place::Direct(Sink::Gpu(self))
            }
        })*
    };
}

on_a_gpu!(CudaSlice<T>, CudaView<'_, T>, CudaViewMut<'_, T>; writable: CudaSlice<T>, CudaViewMut<'_, T>);
