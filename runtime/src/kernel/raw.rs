//! Calls on bare pointers, for C and Python. What Rust's borrows ensure is checked here.

use std::slice;

use super::{Kernel, Settings};
use crate::batch::{Bytes, Input, Sink};
use crate::gpu::{Region, driver};
use crate::processor::RawStream;
use crate::{Device, Error};

/// Memory of another library.
#[derive(Clone, Copy, Debug)]
pub struct Pointer {
    /// Where it starts.
    pub address: usize,
    /// In bytes.
    pub size: usize,
    /// Whose address that is.
    pub location: Location,
}

/// Where memory is.
#[derive(Clone, Copy, Debug)]
pub enum Location {
    /// On the host.
    Host,
    /// In the primary context of a GPU.
    Gpu {
        /// Which GPU.
        ordinal: usize,
        /// The stream of its owner's work, if that may not be the call's. Each then waits for the other.
        stream: Option<RawStream>,
    },
}

/// An operand of [`Kernel::run_raw`].
#[derive(Clone, Copy, Debug)]
pub struct RawOperand {
    /// Its bytes.
    pub pointer: Pointer,
    /// They are one value for all rows.
    pub is_shared: bool,
}

impl Pointer {
    /// Asks the driver, if there is one, where `size` bytes at `address` are. `what` names them.
    pub fn locate(address: usize, size: usize, what: &str) -> Result<Self, Error> {
        let location = match driver::allocation_at(address)? {
            None => Location::Host,
            Some((_, room)) if room < size => {
                return Err(Error::Argument(format!(
                    "{what} has {size} bytes, but its allocation on the GPU ends after {room}"
                )));
            }
            Some((ordinal, _)) => Location::Gpu {
                ordinal,
                stream: None,
            },
        };
        Ok(Self {
            address,
            size,
            location,
        })
    }

    /// The host and the GPUs of a process share one space of addresses.
    fn overlaps(&self, other: &Self) -> bool {
        let end = |pointer: &Self| pointer.address.saturating_add(pointer.size);
        self.address.max(other.address) < end(self).min(end(other))
    }

    /// The memory as a region, unless it is on the host or is empty.
    ///
    /// # Safety
    /// As for [`Kernel::run_raw`].
    unsafe fn region<'a>(&self, device: &Device) -> Option<Region<'a>> {
        let Location::Gpu { ordinal, stream } = self.location else {
            return None;
        };
        let mut gpus = device.processors().iter().filter_map(|each| each.gpu());
        let owner = gpus.find(|gpu| gpu.ordinal() == ordinal).zip(stream);
        let stream = owner.map(|(gpu, stream)| stream.beside(gpu.stream()));
        // SAFETY: the caller's promise.
        Some(unsafe { Region::from_raw(self.address as u64, self.size, ordinal, stream) })
    }

    /// Never null, even if it is empty.
    fn on_the_host(&self) -> *mut u8 {
        match self.size {
            0 => std::ptr::dangling_mut(),
            _ => std::ptr::with_exposed_provenance_mut(self.address),
        }
    }
}

impl Kernel {
    /// As [`Self::run_untyped`]. An operand may be exactly a result, but nothing else may overlap one.
    /// The thread's current context stays as it is.
    ///
    /// # Safety
    /// Each pointer is to that much memory, where it says, which stays until the work on it is done.
    /// Nothing else writes it meanwhile, and a result may be written.
    #[doc(hidden)]
    pub unsafe fn run_raw(
        &self,
        device: &Device,
        operands: &[RawOperand],
        results: &[Pointer],
        settings: &Settings<'_>,
    ) -> Result<(), Error> {
        let mut inputs = Vec::new();
        for (RawOperand { pointer, is_shared }, name) in operands.iter().zip(self.operands()) {
            if let Some(index) = results.iter().position(|result| result.overlaps(pointer)) {
                let result = &results[index];
                if *is_shared || result.address != pointer.address || result.size != pointer.size {
                    return Err(Error::Argument(format!(
                        "operand `{name}` overlaps result {index}: they must be the same rows, or apart"
                    )));
                }
                inputs.push(Input::InPlace(index));
                continue;
            }
            // SAFETY: the caller's promise, and no result overlaps it.
            let bytes = unsafe {
                match pointer.region(device) {
                    Some(region) => Bytes::Gpu(region),
                    None => Bytes::Host(slice::from_raw_parts(pointer.on_the_host(), pointer.size)),
                }
            };
            inputs.push(Input::new(bytes, *is_shared));
        }
        let mut sinks = Vec::new();
        for (index, pointer) in results.iter().enumerate() {
            if let Some(other) = results[..index]
                .iter()
                .position(|other| other.overlaps(pointer))
            {
                return Err(Error::Argument(format!(
                    "results {other} and {index} overlap"
                )));
            }
            // SAFETY: the caller's promise, and nothing else that is borrowed overlaps it.
            sinks.push(unsafe {
                match pointer.region(device) {
                    Some(region) => Sink::Gpu(region),
                    None => Sink::Host(slice::from_raw_parts_mut(
                        pointer.on_the_host(),
                        pointer.size,
                    )),
                }
            });
        }
        let _keep = device.is_gpu().then(driver::KeepContext::new);
        self.run_untyped(device, inputs, sinks, settings)
    }
}
