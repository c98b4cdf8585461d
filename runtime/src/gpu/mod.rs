//! A CUDA GPU, through cudarc.

mod code;
pub mod driver;
mod memory;
mod pipeline;

use std::fmt;
use std::sync::{Arc, Mutex};

use cudarc::driver::{CudaSlice, CudaStream, DriverError};

pub(crate) use code::{Code, Function};
use driver::explain;
use memory::Loans;
pub(crate) use memory::{Memory, MemoryMut, download};

use crate::Error;
use crate::argument::{Argument, Sink, Source};
use crate::module::Grid;

pub(crate) struct Gpu {
    stream: Arc<CudaStream>,
    name: String,
    /// The compute capability, such as 90.
    pub arch: u32,
    /// Pinned memory is slow to allocate, so it is kept for the next call.
    idle_lanes: Mutex<Vec<pipeline::Lane>>,
}

impl Gpu {
    pub fn new(stream: Arc<CudaStream>) -> Result<Self, Error> {
        let name = stream.context().name().map_err(explain)?;
        let (major, minor) = stream.context().compute_capability().map_err(explain)?;
        let (arch, idle_lanes) = ((10 * major + minor) as u32, Mutex::default());
        Ok(Self {
            stream,
            name,
            arch,
            idle_lanes,
        })
    }

    /// Another on the same stream.
    pub fn twin(&self) -> Self {
        let (stream, name) = (self.stream.clone(), self.name.clone());
        Self {
            stream,
            name,
            arch: self.arch,
            idle_lanes: Mutex::default(),
        }
    }

    pub fn stream(&self) -> &Arc<CudaStream> {
        &self.stream
    }

    pub fn synchronize(&self) -> Result<(), Error> {
        self.stream.synchronize().map_err(explain)
    }

    /// Waits, since the driver would read pinned memory only when the stream gets that far.
    pub fn upload(&self, bytes: &[u8]) -> Result<CudaSlice<u8>, Error> {
        let copy = self.stream.clone_htod(bytes).map_err(explain);
        self.synchronize().and(copy)
    }

    /// Does not wait: a vector is pageable memory, which the driver has read when it returns.
    #[allow(clippy::ptr_arg)]
    fn upload_shared(&self, bytes: &Vec<u8>) -> Result<CudaSlice<u8>, Error> {
        self.stream.clone_htod(bytes).map_err(explain)
    }

    pub fn zeros(&self, size: usize) -> Result<CudaSlice<u8>, Error> {
        // The driver calls an absurd size invalid.
        if size > 1 << 48 {
            return Err(explain(DriverError(
                cudarc::driver::sys::CUresult::CUDA_ERROR_OUT_OF_MEMORY,
            )));
        }
        self.stream.alloc_zeros(size).map_err(explain)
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
            Argument::Read(Source::Shared(bytes)) if bytes.is_empty() => copy(bytes),
            Argument::Read(Source::Shared(bytes)) => self.upload_shared(bytes).map(Some),
            Argument::Write(Sink::Host(raw)) => copy(raw.bytes),
            _ => Ok(None),
        });
        let copies = copies.collect::<Result<Vec<_>, _>>()?;

        let (mut parameters, mut loans) = (Vec::<Vec<u8>>::new(), Loans::to(&self.stream));
        for (argument, copy) in arguments.iter_mut().zip(&copies) {
            let address = match (argument, copy) {
                (_, Some(copy)) => copy.address(),
                (Argument::Read(Source::Gpu(memory)), _) => loans.read(*memory)?,
                (Argument::Write(Sink::Gpu(memory)), _) => loans.write(*memory)?,
                (Argument::Read(Source::Result(index)), _) => {
                    parameters.push(parameters[*index].clone());
                    continue;
                }
                (Argument::Value(bytes), _) => {
                    parameters.push(bytes.clone());
                    continue;
                }
                _ => unreachable!("host memory has a copy"),
            };
            parameters.push(address.to_le_bytes().to_vec());
        }
        // SAFETY: the caller's promise. Copies are freed in stream order, and `loans` orders the rest.
        unsafe { function.launch(&self.stream, grid, &parameters) }?;
        drop(loans);

        for (argument, copy) in arguments.iter_mut().zip(&copies) {
            if let (Argument::Write(Sink::Host(raw)), Some(copy)) = (argument, copy) {
                download(copy, 0, raw.bytes)?;
            }
        }
        Ok(())
    }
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
