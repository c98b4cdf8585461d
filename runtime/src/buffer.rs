//! Batches that stay on a device between launches, and parts of them.

use std::fmt;
use std::ops::{Bound, Range, RangeBounds};

use cudarc::driver::{CudaSlice, CudaView, CudaViewMut};

use crate::argument::{Place, Sink, Source};
use crate::row::{RawBytes, bytes_of, zeroed};
use crate::{Device, Error, Operand, Output, Packed, gpu};

/// A batch in a device's memory, from [`Device::upload`], [`Device::zeros`] or a kernel.
pub struct Buffer<T>(Storage<Vec<T>, CudaSlice<u8>>);

/// Rows of a [`Buffer`] that a kernel can read, from [`Buffer::slice`].
pub struct BufferSlice<'a, T>(Storage<&'a [T], CudaView<'a, u8>>);

/// Rows of a [`Buffer`] that a kernel can read or write, from [`Buffer::slice_mut`].
pub struct BufferSliceMut<'a, T>(Storage<&'a mut [T], CudaViewMut<'a, u8>>);

enum Storage<Rows, Bytes> {
    /// The emulator's memory is the host's. A buffer of no bytes is always here.
    Host(Rows),
    Gpu(Bytes),
}

impl Device {
    /// Copies `values` to this device.
    pub fn upload<T: Packed>(&self, values: &[T]) -> Result<Buffer<T>, Error> {
        Ok(Buffer(match self.gpu() {
            Some(gpu) if size_of_val(values) > 0 => Storage::Gpu(gpu.upload(bytes_of(values))?),
            _ => Storage::Host(BufferSlice(Storage::Host(values)).to_vec()?),
        }))
    }

    /// A buffer of `len` zeros on this device.
    pub fn zeros<T: Packed>(&self, len: usize) -> Result<Buffer<T>, Error> {
        Ok(Buffer(
            match (self.gpu(), len.saturating_mul(size_of::<T>())) {
                (Some(gpu), size @ 1..) => Storage::Gpu(gpu.zeros(size)?),
                _ => Storage::Host(zeroed(len)?),
            },
        ))
    }
}

/// `rows` of the `len` that there are as a plain range, and their bytes.
fn locate<T>(
    rows: impl RangeBounds<usize>,
    len: usize,
) -> Result<(Range<usize>, Range<usize>), Error> {
    let start = match rows.start_bound() {
        Bound::Included(&start) => start,
        Bound::Excluded(before) => before.saturating_add(1),
        Bound::Unbounded => 0,
    };
    let end = match rows.end_bound() {
        Bound::Included(last) => last.saturating_add(1),
        Bound::Excluded(&end) => end,
        Bound::Unbounded => len,
    };
    if start > end || end > len {
        return Err(Error::Argument(format!(
            "a buffer of {len} rows has no rows {start}..{end}"
        )));
    }
    Ok((start..end, start * size_of::<T>()..end * size_of::<T>()))
}

macro_rules! readable {
    ($($name:ident $(<$lifetime:lifetime>)?),*) => {$(
        impl<T: Packed> $name<$($lifetime,)? T> {
            /// The count of elements.
            pub fn len(&self) -> usize {
                match &self.0 {
                    Storage::Host(values) => values.len(),
                    Storage::Gpu(memory) => memory.len() / size_of::<T>(),
                }
            }

            /// Whether it has no elements.
            pub fn is_empty(&self) -> bool {
                self.len() == 0
            }

            /// Copies the elements to the host, after the launches that write them have finished.
            pub fn to_vec(&self) -> Result<Vec<T>, Error> {
                let mut values = zeroed(self.len())?;
                match &self.0 {
                    Storage::Host(stored) => values.copy_from_slice(stored),
                    Storage::Gpu(memory) => gpu::download(memory, 0, RawBytes::new(&mut values).bytes)?,
                }
                Ok(values)
            }

            /// These rows, without a copy. It is an error if some are not there.
            pub fn slice(&self, rows: impl RangeBounds<usize>) -> Result<BufferSlice<'_, T>, Error> {
                let (rows, bytes) = locate::<T>(rows, self.len())?;
                Ok(BufferSlice(match &self.0 {
                    Storage::Host(values) => Storage::Host(&values[rows]),
                    Storage::Gpu(memory) => Storage::Gpu(memory.slice(bytes)),
                }))
            }

            /// The same memory as rows of `K` elements, such as the pairs on a level of a tree.
            /// It is an error if some would be left over.
            pub fn as_chunks<const K: usize>(&self) -> Result<BufferSlice<'_, [T; K]>, Error> {
                const { assert!(K > 0, "a chunk needs at least one element") };
                let len = self.len();
                if !len.is_multiple_of(K) {
                    return Err(Error::Argument(format!("{len} rows are not a whole number of chunks of {K}")));
                }
                Ok(BufferSlice(match &self.0 {
                    Storage::Host(values) => Storage::Host(values.as_chunks().0),
                    Storage::Gpu(memory) => Storage::Gpu(memory.slice(..)),
                }))
            }
        }

        impl<T: Packed> fmt::Debug for $name<$($lifetime,)? T> {
            fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                formatter.debug_struct(stringify!($name)).field("len", &self.len()).finish_non_exhaustive()
            }
        }

        #[diagnostic::do_not_recommend]
        impl<'a, T: Packed> Operand<'a, T> for &'a $name<$($lifetime,)? T> {
            fn source(self, _: usize) -> Result<Source<'a>, usize> {
                Ok(match &self.0 {
                    Storage::Host(values) => Source::Host(bytes_of(&values[..]).into()),
                    Storage::Gpu(memory) => Source::Gpu(memory),
                })
            }
        }
    )*};
}

readable!(Buffer, BufferSlice<'_>, BufferSliceMut<'_>);

macro_rules! writable {
    ($($type:ty),*) => {$(
        impl<T: Packed> $type {
            /// As [`Self::slice`], for results.
            pub fn slice_mut(&mut self, rows: impl RangeBounds<usize>) -> Result<BufferSliceMut<'_, T>, Error> {
                let (rows, bytes) = locate::<T>(rows, self.len())?;
                Ok(BufferSliceMut(match &mut self.0 {
                    Storage::Host(values) => Storage::Host(&mut values[rows]),
                    Storage::Gpu(memory) => Storage::Gpu(memory.slice_mut(bytes)),
                }))
            }

            /// The rows before `middle` and the rest, so that a launch can read one and write the other.
            pub fn split_at_mut(&mut self, middle: usize) -> Result<(BufferSliceMut<'_, T>, BufferSliceMut<'_, T>), Error> {
                let (_, bytes) = locate::<T>(..middle, self.len())?;
                let (low, high) = match &mut self.0 {
                    Storage::Host(values) => {
                        let (low, high) = values.split_at_mut(middle);
                        (Storage::Host(low), Storage::Host(high))
                    }
                    Storage::Gpu(memory) => {
                        let (low, high) = memory.split_at_mut(bytes.end);
                        (Storage::Gpu(low), Storage::Gpu(high))
                    }
                };
                Ok((BufferSliceMut(low), BufferSliceMut(high)))
            }
        }

        #[diagnostic::do_not_recommend]
        impl<'a, T: Packed> Output<'a, T> for &'a mut $type {
            fn place(self) -> Place<'a> {
                Place::Direct(match &mut self.0 {
                    Storage::Host(values) => Sink::Host(RawBytes::new(&mut values[..])),
                    Storage::Gpu(memory) => Sink::Gpu(memory),
                })
            }
        }
    )*};
}

writable!(Buffer<T>, BufferSliceMut<'_, T>);
