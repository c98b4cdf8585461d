//! A CUDA GPU, through cudarc.

mod code;
pub mod driver;
mod pipeline;

use std::fmt;
use std::sync::{Arc, Mutex};

use cudarc::driver::{
    CudaSlice, CudaStream, CudaView, CudaViewMut, DevicePtr, DevicePtrMut, DeviceSlice,
    DriverError, SyncOnDrop, result,
};

pub(crate) use code::{Code, Function};
use driver::explain;

use crate::argument::{Argument, Sink, Source};
use crate::module::Grid;
use crate::{Element, Error};

/// Memory on a GPU, whatever its element type.
pub trait Memory: Sync {
    /// In bytes.
    fn size(&self) -> usize;
    /// The stream that owns it.
    fn stream(&self) -> &Arc<CudaStream>;
    /// Its address, for work that is queued on `stream` before the guard drops.
    fn read<'a>(&'a self, stream: &'a CudaStream) -> (u64, SyncOnDrop<'a>);
}

/// Memory on a GPU that may be written.
pub trait MemoryMut: Memory {
    /// As [`Memory::read`], and ordered after earlier readers too.
    fn write<'a>(&'a mut self, stream: &'a CudaStream) -> (u64, SyncOnDrop<'a>);
}

macro_rules! memory {
    ($($type:ty),*; writable: $($writable:ty),*) => {
        $(impl<T: Element> Memory for $type {
            fn size(&self) -> usize {
                DeviceSlice::num_bytes(self)
            }
            fn stream(&self) -> &Arc<CudaStream> {
                DeviceSlice::stream(self)
            }
            fn read<'a>(&'a self, stream: &'a CudaStream) -> (u64, SyncOnDrop<'a>) {
                self.device_ptr(stream)
            }
        })*
        $(impl<T: Element> MemoryMut for $writable {
            fn write<'a>(&'a mut self, stream: &'a CudaStream) -> (u64, SyncOnDrop<'a>) {
                self.device_ptr_mut(stream)
            }
        })*
    };
}

memory!(CudaSlice<T>, CudaView<'_, T>, CudaViewMut<'_, T>; writable: CudaSlice<T>, CudaViewMut<'_, T>);

pub(crate) struct Gpu {
    stream: Arc<CudaStream>,
    name: String,
    /// Pinned memory is slow to allocate, so it is kept for the next call.
    idle_lanes: Mutex<Vec<pipeline::Lane>>,
}

impl Gpu {
    pub fn new(stream: Arc<CudaStream>) -> Result<Self, Error> {
        let name = stream.context().name().map_err(explain)?;
        Ok(Self {
            stream,
            name,
            idle_lanes: Mutex::default(),
        })
    }

    pub fn stream(&self) -> &Arc<CudaStream> {
        &self.stream
    }

    pub fn synchronize(&self) -> Result<(), Error> {
        self.stream.synchronize().map_err(explain)
    }

    pub fn upload<T: Element>(&self, values: &[T]) -> Result<CudaSlice<T>, Error> {
        // The driver has copied pageable memory by the time that this returns.
        self.stream.clone_htod(values).map_err(explain)
    }

    pub fn zeros<T: Element>(&self, len: usize) -> Result<CudaSlice<T>, Error> {
        // cudarc multiplies without a check.
        if len
            .checked_mul(size_of::<T>())
            .is_none_or(|size| size > 1 << 48)
        {
            return Err(explain(DriverError(
                cudarc::driver::sys::CUresult::CUDA_ERROR_OUT_OF_MEMORY,
            )));
        }
        self.stream.alloc_zeros(len).map_err(explain)
    }

    /// Launches once, with host memory copied whole. Waits only if a result is on the host.
    ///
    /// # Safety
    /// As for [`Function::launch`].
    pub unsafe fn launch(
        &self,
        function: &Function,
        grid: Grid,
        arguments: &mut [Argument<'_>],
    ) -> Result<(), Error> {
        let copy = |bytes: &[u8]| {
            self.upload(if bytes.is_empty() { &[0] } else { bytes })
                .map(Some)
        };
        let copies = arguments.iter().map(|argument| match argument {
            Argument::Read(Source::Host(bytes)) => copy(bytes),
            Argument::Read(Source::Shared(bytes)) => copy(bytes),
            Argument::Write(Sink::Host(raw)) => copy(raw.bytes),
            _ => Ok(None),
        });
        let mut copies = copies.collect::<Result<Vec<_>, _>>()?;

        let (mut parameters, mut guards) = (Vec::new(), Vec::new());
        for (argument, copy) in arguments.iter_mut().zip(&mut copies) {
            let (address, guard) = match (argument, copy) {
                (_, Some(copy)) => copy.write(&self.stream),
                (Argument::Read(Source::Gpu(memory)), _) => memory.read(&self.stream),
                (Argument::Write(Sink::Gpu(memory)), _) => memory.write(&self.stream),
                (Argument::Value(bytes), _) => {
                    parameters.push(bytes.clone());
                    continue;
                }
                _ => unreachable!("host memory has a copy"),
            };
            parameters.push(address.to_le_bytes().to_vec());
            guards.push(guard);
        }
        // SAFETY: the caller's promise; memory is freed in stream order, so after the kernel.
        unsafe { function.launch(&self.stream, grid, &parameters) }?;
        drop(guards);

        for (argument, copy) in arguments.iter_mut().zip(&copies) {
            if let (Argument::Write(Sink::Host(raw)), Some(copy)) = (argument, copy) {
                download(copy, 0, raw.bytes)?;
            }
        }
        Ok(())
    }
}

/// Fills `bytes` from `memory`, starting at byte `offset`, and waits.
pub(crate) fn download(memory: &dyn Memory, offset: usize, bytes: &mut [u8]) -> Result<(), Error> {
    assert!(
        offset + bytes.len() <= memory.size(),
        "a read past a buffer"
    );
    let stream = memory.stream();
    stream.context().bind_to_thread().map_err(explain)?;
    let (address, _guard) = memory.read(stream);
    // SAFETY: the range is inside `memory`, and we wait before `bytes` is used again.
    let queued =
        unsafe { result::memcpy_dtoh_async(bytes, address + offset as u64, stream.cu_stream()) };
    queued.and(stream.synchronize()).map_err(explain)
}

impl fmt::Display for Gpu {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            formatter,
            "cuda:{} ({})",
            self.stream.context().ordinal(),
            self.name
        )
    }
}
