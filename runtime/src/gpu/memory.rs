//! Memory that we allocate on a GPU. It is used, and freed, in the order of the stream that made it.

use std::collections::BTreeMap;
use std::ptr;
use std::sync::{Arc, Mutex};

use cudarc::driver::sys::{self, CUmemPool_attribute, CUresult};
use cudarc::driver::{CudaContext, CudaStream, DriverError, result};

use super::driver::{KeepContext, explain};
use crate::known::Known;
use crate::{Error, lock};

/// The driver calls a larger size invalid, where a user expects to hear that it is too much.
const ABSURD_SIZE: usize = 1 << 48;

/// The most scratch memory that stays reserved between calls.
pub(super) const KEPT_SCRATCH: u64 = 48 << 20;

pub(crate) struct Allocation {
    pub(super) address: u64,
    pub(super) size: usize,
    pub(super) stream: Arc<CudaStream>,
    pub(super) known: Known,
}

impl Allocation {
    /// `size` bytes, at least one, which hold anything.
    pub fn new(stream: &Arc<CudaStream>, size: usize) -> Result<Self, Error> {
        Self::by(stream, size, || {
            // SAFETY: the stream is alive and its context is current.
            unsafe {
                if stream.context().has_async_alloc() {
                    result::malloc_async(stream.cu_stream(), size)
                } else {
                    result::malloc_sync(size)
                }
            }
        })
    }

    fn by(
        stream: &Arc<CudaStream>,
        size: usize,
        allocate: impl FnOnce() -> Result<u64, DriverError>,
    ) -> Result<Self, Error> {
        if size > ABSURD_SIZE {
            return Err(explain(DriverError(CUresult::CUDA_ERROR_OUT_OF_MEMORY)));
        }
        stream.context().bind_to_thread().map_err(explain)?;
        Ok(Self {
            address: allocate().map_err(explain)?,
            size,
            stream: stream.clone(),
            known: Known::nothing(),
        })
    }

    fn free(&self) -> Result<(), DriverError> {
        let context = self.stream.context();
        // The default stream is that of whichever context is current, and any thread may drop this.
        let _keep = KeepContext::new();
        // SAFETY: the context is alive, and all work on the memory is ordered before this on its stream.
        unsafe {
            result::ctx::set_current(context.cu_ctx())?;
            if context.has_async_alloc() {
                return result::free_async(self.address, self.stream.cu_stream());
            }
            result::stream::synchronize(self.stream.cu_stream())?;
            result::free_sync(self.address)
        }
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        self.stream.context().record_err(self.free());
    }
}

/// Scratch memory. The driver's own pool gives all its spare memory back whenever the host waits,
/// and mapping it again would cost a small call many times its work.
///
/// A pool belongs to a GPU and not to a context. Each GPU gets one, for the life of the process.
#[derive(Clone, Copy)]
pub(super) struct Pool {
    /// Null if the GPU has no pools.
    handle: sys::CUmemoryPool,
}

// SAFETY: the driver's handles may be used from any thread, and it does its own locking.
unsafe impl Send for Pool {}
// SAFETY: as above.
unsafe impl Sync for Pool {}

/// `CUmemPoolProps`, whose fields have other names in each of cudarc's bindings.
#[repr(C)]
#[derive(Default)]
struct PoolProperties {
    allocation_type: u32,
    handle_types: u32,
    location_type: u32,
    location: i32,
    zeros: [u64; 9],
}

impl Pool {
    pub fn of(context: &CudaContext) -> Result<Self, DriverError> {
        static POOLS: Mutex<BTreeMap<usize, Pool>> = Mutex::new(BTreeMap::new());
        let mut pools = lock(&POOLS);
        match pools.get(&context.ordinal()) {
            Some(pool) => Ok(*pool),
            None => Ok(*pools
                .entry(context.ordinal())
                .or_insert(Self::new(context)?)),
        }
    }

    fn new(context: &CudaContext) -> Result<Self, DriverError> {
        const { assert!(size_of::<PoolProperties>() == size_of::<sys::CUmemPoolProps>()) };
        let mut pool = Self {
            handle: ptr::null_mut(),
        };
        if !context.has_async_alloc() {
            return Ok(pool);
        }
        let properties = PoolProperties {
            allocation_type: sys::CUmemAllocationType::CU_MEM_ALLOCATION_TYPE_PINNED as u32,
            location_type: sys::CUmemLocationType::CU_MEM_LOCATION_TYPE_DEVICE as u32,
            location: context.cu_device(),
            ..PoolProperties::default()
        };
        let threshold = CUmemPool_attribute::CU_MEMPOOL_ATTR_RELEASE_THRESHOLD;
        let mut kept = KEPT_SCRATCH;
        context.bind_to_thread()?;
        // SAFETY: the properties have the driver's layout, and the threshold is a `u64`.
        unsafe {
            pool.handle = result::mem_pool::create((&raw const properties).cast())?;
            result::mem_pool::set_attribute(pool.handle, threshold, (&raw mut kept).cast())?;
        }
        Ok(pool)
    }

    /// As [`Allocation::new`].
    pub fn allocate(&self, stream: &Arc<CudaStream>, size: usize) -> Result<Allocation, Error> {
        if self.handle.is_null() {
            return Allocation::new(stream, size);
        }
        Allocation::by(stream, size, || {
            // SAFETY: the pool and the stream are alive.
            unsafe { result::mem_pool::alloc_async(self.handle, size, stream.cu_stream()) }
        })
    }
}
