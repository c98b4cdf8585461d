//! Batches that stay on a device between launches, and parts of them.

use std::fmt;
use std::ops::{Bound, Range, RangeBounds};
use std::sync::Arc;

use cudarc::driver::{CudaStream, CudaView, CudaViewMut};

use crate::argument::{Place, Source};
use crate::batch::{Bytes, Input};
use crate::gpu::{Allocation, Region};
use crate::row::{RawBytes, bytes_of, zeroed};
use crate::{Device, Error, Operand, Output, Packed, Shared};

/// A batch in a device's memory, from [`Device::upload`], [`Device::zeros`] or a kernel.
///
/// A call whose arguments are all buffers returns once it is queued, so a chain of them keeps the GPU
/// busy. A buffer remembers that its residues are in range, and they are not checked again.
///
/// ```
/// # use carry_chain_runtime as carry_chain;
/// use carry_chain::{Buffer, Device, Kernel};
///
/// let device = Device::auto();
/// let add = Kernel::new("s[0] + s[1] mod 97 over 1 limb, s: [_; 2]")?;
///
/// // Adds neighbours until one row is left. Nothing comes back to the host before the end.
/// let mut level: Buffer<[u32; 1]> = device.upload(&[[10], [20], [30], [40]])?;
/// while level.len() > 1 {
///     level = add.on(&device).operand("s", &level.as_chunks::<2>()?).run()?;
/// }
/// assert_eq!(level.to_vec()?, [[3]]);
/// # Ok::<(), carry_chain::Error>(())
/// ```
pub struct Buffer<T>(Storage<Vec<T>, Allocation>);

/// Rows of a [`Buffer`] that a kernel can read, from [`Buffer::slice`].
pub struct BufferSlice<'a, T>(Storage<&'a [T], Region<'a>>);

/// Rows of a [`Buffer`] that a kernel can read or write, from [`Buffer::slice_mut`].
pub struct BufferSliceMut<'a, T>(Storage<&'a mut [T], Region<'a>>);

enum Storage<Rows, Memory> {
    /// The emulator's memory is the host's. A buffer of no bytes is always here.
    Host(Rows),
    Gpu(Memory),
}

impl Device {
    /// Copies `values` to this device.
    pub fn upload<T: Packed>(&self, values: &[T]) -> Result<Buffer<T>, Error> {
        let mut buffer = self.allocate(values.len())?;
        buffer.copy_from_slice(values)?;
        Ok(buffer)
    }

    /// A buffer of `len` zeros on this device.
    pub fn zeros<T: Packed>(&self, len: usize) -> Result<Buffer<T>, Error> {
        let buffer = self.allocate(len)?;
        if let Storage::Gpu(region) = buffer.view() {
            region.zero(stream_of(&region))?;
        }
        Ok(buffer)
    }

    fn allocate<T: Packed>(&self, len: usize) -> Result<Buffer<T>, Error> {
        Buffer::unwritten(self.stream(), len)
    }
}

impl<T: Packed> Buffer<T> {
    /// On the GPU of `stream` if there is one, where it holds anything until it is written.
    pub(crate) fn unwritten(stream: Option<&Arc<CudaStream>>, len: usize) -> Result<Self, Error> {
        Ok(Self(match (stream, len.saturating_mul(size_of::<T>())) {
            (Some(stream), size @ 1..) => Storage::Gpu(Allocation::new(stream, size)?),
            _ => Storage::Host(zeroed(len)?),
        }))
    }

    fn view(&self) -> Storage<&[T], Region<'_>> {
        match &self.0 {
            Storage::Host(values) => Storage::Host(values),
            Storage::Gpu(allocation) => Storage::Gpu(allocation.region()),
        }
    }

    fn view_mut(&mut self) -> Storage<&mut [T], Region<'_>> {
        match &mut self.0 {
            Storage::Host(values) => Storage::Host(values),
            Storage::Gpu(allocation) => Storage::Gpu(allocation.region()),
        }
    }
}

impl<T: Packed> Clone for Buffer<T> {
    /// # Panics
    /// Where [`Buffer::try_clone`] fails, as when the device has no room.
    fn clone(&self) -> Self {
        self.try_clone().unwrap_or_else(|error| panic!("{error}"))
    }
}

impl<T> BufferSlice<'_, T> {
    fn view(&self) -> Storage<&[T], Region<'_>> {
        match &self.0 {
            Storage::Host(values) => Storage::Host(values),
            Storage::Gpu(region) => Storage::Gpu(region.clone()),
        }
    }
}

impl<T> BufferSliceMut<'_, T> {
    fn view(&self) -> Storage<&[T], Region<'_>> {
        match &self.0 {
            Storage::Host(values) => Storage::Host(values),
            Storage::Gpu(region) => Storage::Gpu(region.clone()),
        }
    }

    fn view_mut(&mut self) -> Storage<&mut [T], Region<'_>> {
        match &mut self.0 {
            Storage::Host(values) => Storage::Host(values),
            Storage::Gpu(region) => Storage::Gpu(region.clone()),
        }
    }
}

impl<'a, Rows> Storage<Rows, Region<'a>> {
    /// The same bytes, which the host sees through `change`.
    fn regrouped<Others>(self, change: impl FnOnce(Rows) -> Others) -> Storage<Others, Region<'a>> {
        match self {
            Self::Host(values) => Storage::Host(change(values)),
            Self::Gpu(region) => Storage::Gpu(region),
        }
    }

    /// The memory to lend to cudarc's `stream`.
    fn in_context_of(self, stream: &CudaStream) -> Result<Region<'a>, Error> {
        match self {
            Self::Gpu(region) if stream_of(&region).context() == stream.context() => Ok(region),
            Self::Gpu(region) => Err(Error::Argument(format!(
                "this buffer is in another context than the stream, on cuda:{}",
                region.ordinal()
            ))),
            Self::Host(_) => Err(Error::Argument(
                "a buffer that is empty, or on the emulator, has no GPU memory to lend".into(),
            )),
        }
    }
}

impl<'a, T: Packed> Storage<&'a [T], Region<'a>> {
    fn bytes(self) -> Bytes<'a> {
        match self {
            Self::Host(values) => Bytes::Host(bytes_of(values)),
            Self::Gpu(region) => Bytes::Gpu(region),
        }
    }
}

fn stream_of<'a>(region: &'a Region<'_>) -> &'a Arc<CudaStream> {
    region.stream().expect("a buffer has a stream")
}

/// `rows` of the `len` that there are, as a plain range.
fn locate(rows: impl RangeBounds<usize>, len: usize) -> Result<Range<usize>, Error> {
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
    Ok(start..end)
}

fn rows_of<'a, T>(region: &Region<'a>, rows: Range<usize>) -> Region<'a> {
    region.part(rows.start * size_of::<T>()..rows.end * size_of::<T>())
}

fn check_chunks<const K: usize>(len: usize) -> Result<(), Error> {
    const { assert!(K > 0, "a chunk needs at least one element") };
    if len.is_multiple_of(K) {
        return Ok(());
    }
    Err(Error::Argument(format!(
        "{len} rows are not a whole number of chunks of {K}"
    )))
}

macro_rules! readable {
    ($($name:ident $(<$lifetime:lifetime>)?),*) => {$(
        impl<T: Packed> $name<$($lifetime,)? T> {
            /// The count of elements.
            pub fn len(&self) -> usize {
                match self.view() {
                    Storage::Host(values) => values.len(),
                    Storage::Gpu(region) => region.size() / size_of::<T>(),
                }
            }

            /// Whether it has no elements.
            pub fn is_empty(&self) -> bool {
                self.len() == 0
            }

            /// Copies the elements to the host, after the launches that write them have finished.
            pub fn to_vec(&self) -> Result<Vec<T>, Error> {
                let mut values = zeroed(self.len())?;
                match self.view() {
                    Storage::Host(stored) => values.copy_from_slice(stored),
                    Storage::Gpu(region) => region.download(RawBytes::new(&mut values).bytes, stream_of(&region))?,
                }
                Ok(values)
            }

            /// Copies the elements to a new buffer on the same device, without waiting.
            pub fn try_clone(&self) -> Result<Buffer<T>, Error> {
                Ok(Buffer(match self.view() {
                    Storage::Gpu(region) if region.size() > 0 => Storage::Gpu(region.duplicate(stream_of(&region))?),
                    _ => Storage::Host(self.to_vec()?),
                }))
            }

            /// These rows, without a copy. It is an error if some are not there.
            pub fn slice(&self, rows: impl RangeBounds<usize>) -> Result<BufferSlice<'_, T>, Error> {
                let rows = locate(rows, self.len())?;
                Ok(BufferSlice(match self.view() {
                    Storage::Host(values) => Storage::Host(&values[rows]),
                    Storage::Gpu(region) => Storage::Gpu(rows_of::<T>(&region, rows)),
                }))
            }

            /// The same memory as rows of `K` elements, such as the pairs on a level of a tree.
            /// It is an error if some would be left over.
            pub fn as_chunks<const K: usize>(&self) -> Result<BufferSlice<'_, [T; K]>, Error> {
                check_chunks::<K>(self.len())?;
                Ok(BufferSlice(self.view().regrouped(|values| values.as_chunks().0)))
            }

            /// Lends the memory to `work`, as a view of cudarc that belongs to `stream`.
            ///
            /// What `work` queues comes after the launches so far, and before later ones. The host
            /// does not wait. It is an error if the buffer is empty, or not in the stream's context.
            pub fn lend<R>(&self, stream: &Arc<CudaStream>, work: impl FnOnce(&CudaView<'_, T>) -> R) -> Result<R, Error> {
                let region = self.view().in_context_of(stream)?;
                let mut lent = region.lend(stream)?.into_slice(stream);
                Ok(work(&lent.get().as_view()))
            }
        }

        impl<T: Packed, const K: usize> $name<$($lifetime,)? [T; K]> {
            /// The same memory as one run of elements: the reverse of `as_chunks`.
            pub fn as_flattened(&self) -> BufferSlice<'_, T> {
                BufferSlice(self.view().regrouped(|values| values.as_flattened()))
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
                Ok(Source::Borrowed(Input::Rows(self.view().bytes())))
            }
        }

        #[diagnostic::do_not_recommend]
        impl<'a, T: Packed> Operand<'a, T> for Shared<&'a $name<$($lifetime,)? T>> {
            fn source(self, _: usize) -> Result<Source<'a>, usize> {
                Ok(Source::Borrowed(Input::Shared(self.0.view().bytes())))
            }
        }
    )*};
}

readable!(Buffer, BufferSlice<'_>, BufferSliceMut<'_>);

macro_rules! writable {
    ($($name:ident $(<$lifetime:lifetime>)?),*) => {$(
        impl<T: Packed> $name<$($lifetime,)? T> {
            /// Overwrites the elements from the host, after the launches that use them, and waits.
            /// It is an error if the lengths differ.
            pub fn copy_from_slice(&mut self, values: &[T]) -> Result<(), Error> {
                if values.len() != self.len() {
                    return Err(Error::Argument(format!("{} rows cannot fill a buffer of {}", values.len(), self.len())));
                }
                match self.view_mut() {
                    Storage::Host(stored) => stored.copy_from_slice(values),
                    Storage::Gpu(region) => region.upload(bytes_of(values), stream_of(&region))?,
                }
                Ok(())
            }

            /// As [`Self::slice`], for results.
            pub fn slice_mut(&mut self, rows: impl RangeBounds<usize>) -> Result<BufferSliceMut<'_, T>, Error> {
                let rows = locate(rows, self.len())?;
                Ok(BufferSliceMut(match self.view_mut() {
                    Storage::Host(values) => Storage::Host(&mut values[rows]),
                    Storage::Gpu(region) => Storage::Gpu(rows_of::<T>(&region, rows)),
                }))
            }

            /// The rows before `middle` and the rest, so that a launch can read one and write the other.
            pub fn split_at_mut(&mut self, middle: usize) -> Result<(BufferSliceMut<'_, T>, BufferSliceMut<'_, T>), Error> {
                locate(..middle, self.len())?;
                let (low, high) = match self.view_mut() {
                    Storage::Host(values) => {
                        let (low, high) = values.split_at_mut(middle);
                        (Storage::Host(low), Storage::Host(high))
                    }
                    Storage::Gpu(mut high) => {
                        let low = high.split_front(middle * size_of::<T>());
                        (Storage::Gpu(low), Storage::Gpu(high))
                    }
                };
                Ok((BufferSliceMut(low), BufferSliceMut(high)))
            }

            /// As [`Self::as_chunks`], for results that are arrays.
            pub fn as_chunks_mut<const K: usize>(&mut self) -> Result<BufferSliceMut<'_, [T; K]>, Error> {
                check_chunks::<K>(self.len())?;
                Ok(BufferSliceMut(self.view_mut().regrouped(|values| values.as_chunks_mut().0)))
            }

            /// As [`Self::lend`], for work that writes.
            pub fn lend_mut<R>(&mut self, stream: &Arc<CudaStream>, work: impl FnOnce(&mut CudaViewMut<'_, T>) -> R) -> Result<R, Error> {
                let region = self.view_mut().in_context_of(stream)?;
                let mut lent = region.lend_mut(stream)?.into_slice(stream);
                Ok(work(&mut lent.get().as_view_mut()))
            }
        }

        impl<T: Packed, const K: usize> $name<$($lifetime,)? [T; K]> {
            /// As [`Self::as_flattened`], for results.
            pub fn as_flattened_mut(&mut self) -> BufferSliceMut<'_, T> {
                BufferSliceMut(self.view_mut().regrouped(|values| values.as_flattened_mut()))
            }
        }

        #[diagnostic::do_not_recommend]
        impl<'a, T: Packed> Output<'a, T> for &'a mut $name<$($lifetime,)? T> {
            fn place(self) -> Place<'a> {
                match self.view_mut() {
                    Storage::Host(values) => Place::Host(RawBytes::new(values)),
                    Storage::Gpu(region) => Place::Gpu(region),
                }
            }
        }
    )*};
}

writable!(Buffer, BufferSliceMut<'_>);
