//! A number that a kernel lowers and the host then waits for: the first bad row of a range check.
//!
//! It nearly always stays at its greatest value. So it is kept for the next call, which then costs
//! only the launch, one copy to pinned memory, and one wait.

use std::sync::Arc;

use cudarc::driver::{CudaStream, PinnedHostSlice, result};

use super::driver::explain;
use super::{Allocation, Gpu, Region};
use crate::batch::{Batch, Sink};
use crate::plan::Plan;
use crate::{Error, lock};

/// Between calls it holds `u64::MAX`, and no work is using it.
pub(super) struct Least {
    on_gpu: Allocation,
    on_host: PinnedHostSlice<u64>,
}

impl Gpu {
    /// Runs `plan` with one `u64` as the batch's result, and gives that if it was lowered from `u64::MAX`.
    ///
    /// # Safety
    /// As for [`Self::run`].
    pub unsafe fn run_for_least(
        &self,
        stream: &Arc<CudaStream>,
        plan: &Plan<'_>,
        mut batch: Batch<'_>,
    ) -> Result<Option<u64>, Error> {
        let idle = lock(&self.idle_leasts).pop();
        let mut least = idle.map_or_else(|| self.new_least(), Ok)?;
        let address = least.on_gpu.address;
        let on_host = least.on_host.as_mut_slice().map_err(explain)?;
        // SAFETY: the caller's promise. Nothing else uses either memory, until we have waited.
        let queued = unsafe {
            let region = Region::from_raw(address, size_of::<u64>(), self.ordinal(), None);
            batch.results = vec![Sink::Gpu(region)];
            self.run(stream, plan, &mut batch).and_then(|()| {
                result::memcpy_dtoh_async(on_host, address, stream.cu_stream()).map_err(explain)
            })
        };
        queued.and(stream.synchronize().map_err(explain))?;
        if on_host[0] != u64::MAX {
            return Ok(Some(on_host[0]));
        }
        lock(&self.idle_leasts).push(least);
        Ok(None)
    }

    fn new_least(&self) -> Result<Least, Error> {
        let on_gpu = self.pool.allocate(&self.stream, size_of::<u64>())?;
        on_gpu
            .region()
            .upload(&u64::MAX.to_le_bytes(), &self.stream)?;
        // SAFETY: it is written before it is read.
        let on_host = unsafe {
            let mut pinned = self
                .stream
                .context()
                .alloc_pinned_with_flags::<u64>(1, 0)
                .map_err(explain)?;
            pinned.as_mut_ptr().map_err(explain)?.write(u64::MAX);
            pinned
        };
        Ok(Least { on_gpu, on_host })
    }
}
