//! The scratch memory of a plan: one allocation, cut into its areas.

use std::sync::{Arc, MutexGuard};

use cudarc::driver::CudaStream;
use cudarc::driver::sys::CUstreamCaptureStatus;

use super::driver::explain;
use super::memory::KEPT_SCRATCH;
use super::{Allocation, Gpu};
use crate::plan::Plan;
use crate::{Error, lock};

const ALIGNMENT: usize = 256;
/// The most that is kept for the next sort, as a share of the GPU's memory.
const KEPT_SHARE: usize = 16;

/// It serves the work that is queued on one stream while it lives.
pub(super) struct Scratch<'a> {
    /// Of each area.
    pub addresses: Vec<u64>,
    _own: Option<Allocation>,
    _kept: Option<MutexGuard<'a, Option<Allocation>>>,
}

impl Gpu {
    pub(super) fn scratch(
        &self,
        stream: &Arc<CudaStream>,
        plan: &Plan<'_>,
    ) -> Result<Scratch<'_>, Error> {
        let mut offsets = Vec::new();
        let mut size = 0;
        for area in &plan.scratch {
            offsets.push(size as u64);
            size += area.max(&1).next_multiple_of(ALIGNMENT);
        }
        let mut own = None;
        let mut kept = None;
        // The pool would give so much back at each wait, and mapping it again takes longer than a sort.
        let is_large = (KEPT_SCRATCH as usize..self.memory_bytes / KEPT_SHARE).contains(&size);
        let start = if size == 0 {
            0
        } else if plan.keeps_scratch && is_large && *stream == self.stream && !is_capturing(stream)?
        {
            let kept = kept.insert(lock(&self.kept_scratch));
            kept.take_if(|memory| memory.size < size);
            match &mut **kept {
                Some(memory) => memory.address,
                none => none.insert(self.pool.allocate(stream, size)?).address,
            }
        } else {
            own.insert(self.pool.allocate(stream, size)?).address
        };
        Ok(Scratch {
            addresses: offsets.iter().map(|offset| start + offset).collect(),
            _own: own,
            _kept: kept,
        })
    }
}

/// Whether work on `stream` goes into a CUDA graph, which may outlive any memory of ours.
pub(super) fn is_capturing(stream: &CudaStream) -> Result<bool, Error> {
    let status = stream.capture_status().map_err(explain)?;
    Ok(status != CUstreamCaptureStatus::CU_STREAM_CAPTURE_STATUS_NONE)
}
