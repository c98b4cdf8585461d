//! Batches that stay on a device between launches.

use std::fmt;

use cudarc::driver::CudaSlice;

use crate::element::{RawBytes, zeroed};
use crate::{Device, Element, Error, gpu};

/// A batch in a device's memory, from [`Device::upload`], [`Device::zeros`] or a kernel.
pub struct Buffer<T>(pub(crate) Storage<T>);

pub(crate) enum Storage<T> {
    /// The emulator's memory is the host's. An empty buffer is always here.
    Host(Vec<T>),
    Gpu(CudaSlice<T>),
}

impl Device {
    /// Copies `values` to this device.
    pub fn upload<T: Element>(&self, values: &[T]) -> Result<Buffer<T>, Error> {
        Ok(Buffer(match self.gpu() {
            Some(gpu) if size_of_val(values) > 0 => Storage::Gpu(gpu.upload(values)?),
            _ => {
                let mut copy = zeroed(values.len())?;
                copy.copy_from_slice(values);
                Storage::Host(copy)
            }
        }))
    }

    /// A buffer of `len` zeros on this device.
    pub fn zeros<T: Element>(&self, len: usize) -> Result<Buffer<T>, Error> {
        Ok(Buffer(match self.gpu() {
            Some(gpu) if len > 0 && size_of::<T>() > 0 => Storage::Gpu(gpu.zeros(len)?),
            _ => Storage::Host(zeroed(len)?),
        }))
    }
}

impl<T: Element> Buffer<T> {
    /// The count of elements.
    pub fn len(&self) -> usize {
        match &self.0 {
            Storage::Host(values) => values.len(),
            Storage::Gpu(slice) => slice.len(),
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
            Storage::Gpu(slice) => gpu::download(slice, 0, RawBytes::new(&mut values).bytes)?,
        }
        Ok(values)
    }
}

impl<T: Element> fmt::Debug for Buffer<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Buffer")
            .field("len", &self.len())
            .finish_non_exhaustive()
    }
}
