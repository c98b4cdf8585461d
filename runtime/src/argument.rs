//! What a kernel can read and write, and the untyped form that launches work with.

use std::borrow::Cow;

use cudarc::driver::{CudaSlice, CudaView, CudaViewMut};

use crate::buffer::Storage;
use crate::element::{RawBytes, bytes_of, zeroed};
use crate::gpu::{self, Memory, MemoryMut};
use crate::{Buffer, Element, Error};

/// One value for the whole batch: `sub256(&device, &batch, Shared(value))`.
#[derive(Clone, Copy, Debug)]
pub struct Shared<T>(pub T);

/// A batch of `T` that a kernel reads: a borrowed slice, vector or array, a [`Shared`] value, a
/// `&`[`Buffer`], or a borrowed `CudaSlice` or `CudaView` of cudarc.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a batch of `{T}`",
    label = "this operand's rows are `{T}`",
    note = "pass `&[{T}]` or `&Buffer<{T}>`, or `Shared(value)` for one value in every row"
)]
pub trait Operand<'a, T: Element> {
    #[doc(hidden)]
    fn source(self) -> Source<'a>;
}

/// A batch of `T` that a kernel writes: a mutably borrowed slice, vector, array, [`Buffer`],
/// `CudaSlice` or `CudaViewMut`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot hold a batch of `{T}`",
    label = "this result's rows are `{T}`",
    note = "pass `&mut [{T}]` or `&mut Buffer<{T}>`"
)]
pub trait Output<'a, T: Element> {
    #[doc(hidden)]
    fn sink(self) -> Sink<'a>;
}

/// Memory that a kernel reads.
#[derive(Clone)]
pub enum Source<'a> {
    Host(Cow<'a, [u8]>),
    /// One row, which stands for all of them.
    Shared(Vec<u8>),
    Gpu(&'a dyn Memory),
}

/// Memory that a kernel writes.
pub enum Sink<'a> {
    Host(RawBytes<'a>),
    Gpu(&'a mut dyn MemoryMut),
}

/// One parameter of a launch.
pub(crate) enum Argument<'a> {
    Read(Source<'a>),
    Write(Sink<'a>),
    Value(Vec<u8>),
}

impl Source<'_> {
    pub(crate) fn size(&self) -> usize {
        match self {
            Self::Host(bytes) => bytes.len(),
            Self::Shared(bytes) => bytes.len(),
            Self::Gpu(memory) => memory.size(),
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

impl Argument<'_> {
    pub(crate) fn gpu(&self) -> Option<&dyn Memory> {
        match self {
            Self::Read(source) => source.gpu(),
            Self::Write(sink) => sink.gpu(),
            Self::Value(_) => None,
        }
    }
}

impl<'a, T: Element> Operand<'a, T> for Shared<T> {
    fn source(self) -> Source<'a> {
        Source::Shared(bytes_of(&[self.0]).to_vec())
    }
}

macro_rules! on_the_host {
    ($($type:ty $(where $length:ident)?),*) => {$(
        #[diagnostic::do_not_recommend]
        impl<'a, T: Element $(, const $length: usize)?> Operand<'a, T> for &'a $type {
            fn source(self) -> Source<'a> {
                Source::Host(Cow::Borrowed(bytes_of(self)))
            }
        }

        #[diagnostic::do_not_recommend]
        impl<'a, T: Element $(, const $length: usize)?> Output<'a, T> for &'a mut $type {
            fn sink(self) -> Sink<'a> {
                Sink::Host(RawBytes::new(self))
            }
        }
    )*};
}

on_the_host!([T], Vec<T>, [T; N] where N);

macro_rules! on_a_gpu {
    ($trait:ident :: $method:ident -> $form:ident: $($type:ty),*) => {$(
        #[diagnostic::do_not_recommend]
        impl<'a, T: Element> $trait<'a, T> for $type {
            fn $method(self) -> $form<'a> {
                $form::Gpu(self)
            }
        }
    )*};
}

on_a_gpu!(Operand::source -> Source: &'a CudaSlice<T>, &'a CudaView<'_, T>, &'a CudaViewMut<'_, T>);
on_a_gpu!(Output::sink -> Sink: &'a mut CudaSlice<T>, &'a mut CudaViewMut<'_, T>);

impl<'a, T: Element> Operand<'a, T> for &'a Buffer<T> {
    fn source(self) -> Source<'a> {
        match &self.0 {
            Storage::Host(values) => values.source(),
            Storage::Gpu(slice) => slice.source(),
        }
    }
}

impl<'a, T: Element> Output<'a, T> for &'a mut Buffer<T> {
    fn sink(self) -> Sink<'a> {
        match &mut self.0 {
            Storage::Host(values) => values.sink(),
            Storage::Gpu(slice) => slice.sink(),
        }
    }
}
