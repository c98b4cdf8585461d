//! Memory on a GPU, and the order of our work with everything else that uses it.
//!
//! cudarc orders streams with events only inside one `CudaContext` value, and only while that has
//! several streams. A program's slice may come from another value for the same context. So our work
//! poses as work on the stream that owns the memory: ours waits for that stream before, that stream
//! waits for ours after, and cudarc keeps its books on the owner.

use std::mem;
use std::sync::Arc;

use cudarc::driver::{
    CudaSlice, CudaStream, CudaView, CudaViewMut, DevicePtr, DevicePtrMut, DeviceSlice, SyncOnDrop,
    result,
};

use super::driver::explain;
use crate::Error;

/// Memory on a GPU, whatever its element type.
pub trait Memory: Sync {
    /// In bytes.
    fn size(&self) -> usize;
    /// The stream that owns it.
    fn stream(&self) -> &Arc<CudaStream>;
    /// Its address, after making its stream wait for its last writer. The guard records a read.
    fn read(&self) -> (u64, SyncOnDrop<'_>);

    /// As [`Self::read`], with nothing recorded.
    fn address(&self) -> u64 {
        let (address, guard) = self.read();
        mem::forget(guard);
        address
    }
}

/// Memory on a GPU that may be written.
pub trait MemoryMut: Memory {
    /// Makes its stream wait for its readers and its last writer, and records a write there.
    fn mark_written(&mut self);
}

macro_rules! memory {
    ($($type:ty),*; writable: $($writable:ty),*) => {
        $(impl<T: Sync> Memory for $type {
            fn size(&self) -> usize {
                DeviceSlice::num_bytes(self)
            }
            fn stream(&self) -> &Arc<CudaStream> {
                DeviceSlice::stream(self)
            }
            fn read(&self) -> (u64, SyncOnDrop<'_>) {
                self.device_ptr(DeviceSlice::stream(self))
            }
        })*
        $(impl<T: Sync> MemoryMut for $writable {
            fn mark_written(&mut self) {
                let stream = DeviceSlice::stream(self).clone();
                drop(self.device_ptr_mut(&stream));
            }
        })*
    };
}

memory!(CudaSlice<T>, CudaView<'_, T>, CudaViewMut<'_, T>; writable: CudaSlice<T>, CudaViewMut<'_, T>);

/// Memory that is lent to the work that is queued on one stream while this lives.
pub(super) struct Loans<'a> {
    stream: &'a CudaStream,
    read: Vec<&'a dyn Memory>,
    written: Vec<&'a mut dyn MemoryMut>,
}

impl<'a> Loans<'a> {
    pub fn to(stream: &'a CudaStream) -> Self {
        Self {
            stream,
            read: Vec::new(),
            written: Vec::new(),
        }
    }

    /// The address of memory that the work reads.
    pub fn read(&mut self, memory: &'a dyn Memory) -> Result<u64, Error> {
        let address = self.follow(memory)?;
        self.read.push(memory);
        Ok(address)
    }

    /// The address of memory that the work may read and write.
    pub fn write(&mut self, memory: &'a mut dyn MemoryMut) -> Result<u64, Error> {
        memory.mark_written();
        let address = self.follow(memory)?;
        self.written.push(memory);
        Ok(address)
    }

    fn follow(&self, memory: &dyn Memory) -> Result<u64, Error> {
        let (address, owner) = (memory.address(), &**memory.stream());
        owner.context().check_err().map_err(explain)?;
        if owner != self.stream {
            self.stream.join(owner).map_err(explain)?;
        }
        Ok(address)
    }
}

impl Drop for Loans<'_> {
    fn drop(&mut self) {
        let stream = self.stream;
        let give_back = |owner: &CudaStream| {
            if owner != stream && owner.join(stream).is_err() {
                stream.context().record_err(stream.synchronize());
            }
        };
        for memory in &mut self.written {
            give_back(memory.stream());
            memory.mark_written();
        }
        for memory in &self.read {
            let (owner, (_, guard)) = (memory.stream(), memory.read());
            give_back(owner);
            // One event stands for all readers, so its new record must follow the old one.
            if let SyncOnDrop::Record(Some((readers, _))) = &guard
                && owner.context().is_managing_stream_synchronization()
            {
                owner.context().record_err(owner.wait(readers));
            }
        }
    }
}

/// Fills `bytes` from `memory`, starting at byte `offset`, and waits.
pub(crate) fn download(memory: &dyn Memory, offset: usize, bytes: &mut [u8]) -> Result<(), Error> {
    assert!(
        offset + bytes.len() <= memory.size(),
        "a read past a buffer"
    );
    let (stream, address) = (memory.stream(), memory.address() + offset as u64);
    stream.context().bind_to_thread().map_err(explain)?;
    // SAFETY: the range is inside `memory`, and we wait before either is used again.
    let queued = unsafe { result::memcpy_dtoh_async(bytes, address, stream.cu_stream()) };
    queued.and(stream.synchronize()).map_err(explain)
}
