//! Borrowed memory on a GPU, and the order of our work with everything else that uses it.
//!
//! Memory belongs to a stream. Work on any other poses as work on that one: it waits for the owner
//! before, and the owner waits for it after. cudarc's own events are not enough, since it keeps them
//! only inside one `CudaContext` value, and only while that has several streams.

use std::mem;
use std::ops::Range;
use std::sync::Arc;

use cudarc::driver::{
    CudaEvent, CudaSlice, CudaStream, DevicePtr, DevicePtrMut, SyncOnDrop, result,
};

use super::Allocation;
use super::driver::{explain, same_on_all_threads};
use crate::Error;
use crate::known::Known;

/// A stretch of a GPU's memory.
#[derive(Clone)]
pub struct Region<'a> {
    address: u64,
    size: usize,
    owner: Owner<'a>,
}

#[derive(Clone)]
enum Owner<'a> {
    Ours(&'a Allocation),
    /// A slice of cudarc, with the event that marks its last read, or its last write.
    Cudarc {
        stream: Arc<CudaStream>,
        last_use: Option<&'a CudaEvent>,
    },
    /// Another library. Without a stream of its own, its work is on that of the call.
    Caller {
        ordinal: usize,
        stream: Option<Arc<CudaStream>>,
    },
}

impl Allocation {
    pub fn region(&self) -> Region<'_> {
        Region {
            address: self.address,
            size: self.size,
            owner: Owner::Ours(self),
        }
    }
}

impl<'a> Region<'a> {
    /// Memory that another library allocated, on the GPU with this ordinal.
    ///
    /// # Safety
    /// It is in that GPU's primary context, and stays there until the work on it is done. Other work
    /// on it is on `stream` or the call's. As a result, it overlaps no other argument.
    pub(crate) unsafe fn from_raw(
        address: u64,
        size: usize,
        ordinal: usize,
        stream: Option<Arc<CudaStream>>,
    ) -> Self {
        Self {
            address,
            size,
            owner: Owner::Caller { ordinal, stream },
        }
    }

    /// A slice to read, whose stream now waits for its last writer.
    pub(crate) fn reading<T>(slice: &'a impl DevicePtr<T>) -> Self {
        let stream = slice.stream();
        Self::of_cudarc(slice.device_ptr(stream), slice.num_bytes(), stream.clone())
    }

    /// A slice to write, whose stream now waits for its readers too.
    pub(crate) fn writing<T>(slice: &'a mut impl DevicePtrMut<T>) -> Self {
        let stream = slice.stream().clone();
        let size = slice.num_bytes();
        // SAFETY: the slice keeps its stream for as long as it is borrowed.
        let borrowed: &'a CudaStream = unsafe { &*Arc::as_ptr(&stream) };
        Self::of_cudarc(slice.device_ptr_mut(borrowed), size, stream)
    }

    fn of_cudarc(
        (address, guard): (u64, SyncOnDrop<'a>),
        size: usize,
        stream: Arc<CudaStream>,
    ) -> Self {
        let last_use = match guard {
            SyncOnDrop::Record(Some((event, _))) => Some(event),
            _ => None,
        };
        // `Loan` records the event, once the work is queued.
        mem::forget(guard);
        let stream = same_on_all_threads(stream);
        Self {
            address,
            size,
            owner: Owner::Cudarc { stream, last_use },
        }
    }

    pub(crate) fn address(&self) -> u64 {
        self.address
    }

    pub(crate) fn size(&self) -> usize {
        self.size
    }

    pub(crate) fn addresses(&self) -> Range<u64> {
        self.address..self.address + self.size as u64
    }

    pub(crate) fn part(&self, bytes: Range<usize>) -> Self {
        assert!(bytes.start <= bytes.end && bytes.end <= self.size);
        Self {
            address: self.address + bytes.start as u64,
            size: bytes.len(),
            owner: self.owner.clone(),
        }
    }

    pub(crate) fn split_front(&mut self, size: usize) -> Self {
        let front = self.part(0..size);
        *self = self.part(size..self.size);
        front
    }

    /// The stream that it belongs to, unless the caller orders the work on it.
    pub(crate) fn stream(&self) -> Option<&Arc<CudaStream>> {
        match &self.owner {
            Owner::Ours(allocation) => Some(&allocation.stream),
            Owner::Cudarc { stream, .. } => Some(stream),
            Owner::Caller { stream, .. } => stream.as_ref(),
        }
    }

    /// Which GPU it is on.
    pub(crate) fn ordinal(&self) -> usize {
        match &self.owner {
            Owner::Ours(allocation) => allocation.stream.context().ordinal(),
            Owner::Cudarc { stream, .. } => stream.context().ordinal(),
            Owner::Caller { ordinal, .. } => *ordinal,
        }
    }

    /// Nothing is remembered of memory that others can write.
    pub(crate) fn known(&self) -> Option<&'a Known> {
        match self.owner {
            Owner::Ours(allocation) => Some(&allocation.known),
            Owner::Cudarc { .. } | Owner::Caller { .. } => None,
        }
    }

    /// Lends it to the work that is queued on `stream` while the loan lives, which only reads it.
    pub(crate) fn lend<'l>(&self, stream: &'l CudaStream) -> Result<Loan<'l>, Error>
    where
        'a: 'l,
    {
        stream.context().bind_to_thread().map_err(explain)?;
        if let Some(owner) = self.stream() {
            owner.context().check_err().map_err(explain)?;
            if **owner != *stream {
                stream.join(owner).map_err(explain)?;
            }
        }
        Ok(Loan {
            region: self.clone(),
            stream,
        })
    }

    /// The same for work that may write it.
    pub(crate) fn lend_mut<'l>(&self, stream: &'l CudaStream) -> Result<Loan<'l>, Error>
    where
        'a: 'l,
    {
        if let Some(known) = self.known() {
            known.forget(self.addresses());
        }
        self.lend(stream)
    }

    /// Fills `bytes` from it, and waits.
    pub(crate) fn download(&self, bytes: &mut [u8], stream: &CudaStream) -> Result<(), Error> {
        assert_eq!(bytes.len(), self.size);
        let _loan = self.lend(stream)?;
        // SAFETY: the sizes agree, and we wait before either is used again.
        let queued = unsafe { result::memcpy_dtoh_async(bytes, self.address, stream.cu_stream()) };
        queued.and(stream.synchronize()).map_err(explain)
    }

    /// Fills it from `bytes`, and waits: the driver reads pinned memory only when the stream gets there.
    pub(crate) fn upload(&self, bytes: &[u8], stream: &CudaStream) -> Result<(), Error> {
        // SAFETY: we wait.
        let queued = unsafe { self.start_upload(bytes, stream) };
        queued.and(stream.synchronize().map_err(explain))
    }

    /// # Safety
    /// `bytes` is pageable memory, which the driver reads before it returns, or else stays as it is
    /// until the stream has been waited for.
    pub(super) unsafe fn start_upload(
        &self,
        bytes: &[u8],
        stream: &CudaStream,
    ) -> Result<(), Error> {
        assert_eq!(bytes.len(), self.size);
        let _loan = self.lend_mut(stream)?;
        // SAFETY: the sizes agree, and the caller's promise.
        unsafe { result::memcpy_htod_async(self.address, bytes, stream.cu_stream()) }
            .map_err(explain)
    }

    pub(crate) fn zero(&self, stream: &CudaStream) -> Result<(), Error> {
        let _loan = self.lend_mut(stream)?;
        // SAFETY: these are its bytes.
        unsafe { result::memset_d8_async(self.address, 0, self.size, stream.cu_stream()) }
            .map_err(explain)
    }

    /// A new allocation on `stream`, with the same bytes.
    pub(crate) fn duplicate(&self, stream: &Arc<CudaStream>) -> Result<Allocation, Error> {
        let copy = Allocation::new(stream, self.size)?;
        let _loan = self.lend(stream)?;
        // SAFETY: both have this size.
        unsafe {
            result::memcpy_dtod_async(copy.address, self.address, self.size, stream.cu_stream())
        }
        .map_err(explain)?;
        Ok(copy)
    }
}

/// Gives a region back to its owner when it is dropped.
#[must_use]
pub(crate) struct Loan<'a> {
    region: Region<'a>,
    stream: &'a CudaStream,
}

impl Drop for Loan<'_> {
    fn drop(&mut self) {
        let Some(owner) = self.region.stream() else {
            return;
        };
        if **owner != *self.stream && owner.join(self.stream).is_err() {
            self.stream.context().record_err(self.stream.synchronize());
        }
        if let Owner::Cudarc {
            last_use: Some(event),
            ..
        } = self.region.owner
            && owner.context().is_managing_stream_synchronization()
        {
            // One event stands for all readers, so its new record must follow the old one.
            let recorded = owner.wait(event).and_then(|()| event.record(owner));
            owner.context().record_err(recorded);
        }
    }
}

/// Lent memory as a slice of cudarc, which gives it back rather than free it.
pub(crate) struct LentSlice<'a, T> {
    slice: Option<CudaSlice<T>>,
    _loan: Loan<'a>,
}

impl<'a> Loan<'a> {
    /// `stream` is the loan's, and a `T` has a size.
    pub fn into_slice<T>(self, stream: &Arc<CudaStream>) -> LentSlice<'a, T> {
        let len = self.region.size / size_of::<T>();
        // SAFETY: the memory has that length, and outlives the slice, which is never freed.
        let mut slice = unsafe { stream.upgrade_device_ptr(self.region.address, len) };
        // Records a write, for which the program's other streams will wait.
        drop(slice.device_ptr_mut(stream));
        LentSlice {
            slice: Some(slice),
            _loan: self,
        }
    }
}

impl<T> LentSlice<'_, T> {
    pub fn get(&mut self) -> &mut CudaSlice<T> {
        self.slice.as_mut().expect("only `drop` takes it")
    }
}

impl<T> Drop for LentSlice<'_, T> {
    fn drop(&mut self) {
        // This makes the loan's stream wait for the slice's uses on others.
        self.slice.take().map(CudaSlice::leak);
    }
}
