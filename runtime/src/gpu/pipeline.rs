//! Runs a batch that is wholly or partly on the host, in pieces, on one GPU or several.
//!
//! Each of several threads has a lane: a stream, pinned memory and as much memory on its GPU. It
//! takes the next piece, stages it, sends it, launches, and fetches the results. So host copies, both
//! directions of transfer and the kernels of different lanes all overlap, a faster GPU takes more
//! pieces, and a GPU holds only those in flight, however large the batch.

use std::num::NonZero;
use std::sync::{Arc, LazyLock, Mutex};
use std::thread;

use cudarc::driver::{CudaContext, CudaEvent, CudaStream, DriverError, PinnedHostSlice, result};

use super::driver::explain;
use super::{Addresses, Allocation, Gpu, lend};
use crate::batch::{Batch, Bytes, Input, Sink};
use crate::kernel::Program;
use crate::{Error, lock};

const MOST_LANES: usize = 8;
/// A smaller piece does not repay the start of a thread.
const SMALLEST_PIECE: usize = 1 << 20;
/// The pieces of all lanes then fit in the scratch memory that a GPU keeps between calls.
const LARGEST_PIECE: usize = 7 << 19;
/// A larger table is sent once, to one GPU, and does not travel with each piece.
const LARGEST_TRAVELLER: usize = SMALLEST_PIECE / 4;
/// Arrays in a lane start on a multiple of this many bytes, and pieces on a multiple of this many rows.
const ALIGNMENT: usize = 256;

/// For each GPU.
static LANES: LazyLock<usize> = LazyLock::new(|| {
    let cores = thread::available_parallelism().map_or(2, NonZero::get);
    cores.clamp(2, MOST_LANES)
});

/// A GPU, and its code for the batch.
pub(crate) struct Worker<'a> {
    pub gpu: &'a Gpu,
    /// The pieces come after the work that is queued here.
    pub stream: &'a CudaStream,
    pub program: &'a Program,
}

pub(super) struct Lane {
    stream: Arc<CudaStream>,
    pinned: PinnedHostSlice<u8>,
}

/// What all lanes share.
struct Work<'a> {
    /// The rows that no lane has taken.
    rest: Mutex<Batch<'a>>,
    piece_rows: usize,
    lane_size: usize,
}

/// How many of `gpus` have something to do for a batch of `rows`.
pub(crate) fn busy_gpus(rows: usize, gpus: usize) -> usize {
    rows.div_ceil(ALIGNMENT).min(gpus)
}

/// The most rows of `batch` that one GPU works on at once.
pub(crate) fn rows_in_flight(batch: &Batch<'_>) -> usize {
    let in_a_piece = LARGEST_PIECE.checked_div(batch.host_row_size());
    in_a_piece.map_or(usize::MAX, |rows| MOST_LANES * rows.max(ALIGNMENT))
}

/// Runs `batch` and waits for it. Between pieces, the calling thread asks whether it `is_interrupted`.
/// Pieces have the size that suits `rows_in_all`, of which other calls may be running the rest.
///
/// # Safety
/// Each program suits the batch. If any of that is on a GPU, there is one worker, which owns it.
pub(crate) unsafe fn run(
    workers: &[Worker<'_>],
    batch: Batch<'_>,
    rows_in_all: usize,
    is_interrupted: &dyn Fn() -> bool,
) -> Result<(), Error> {
    let tables = send_large_tables(workers[0].gpu, &batch)?;
    let workers = if tables.is_empty() {
        workers
    } else {
        &workers[..1]
    };
    let mut batch = batch;
    for (index, table) in &tables {
        batch.operands[*index] = Input::Shared(Bytes::Gpu(table.region()));
    }
    let _loans = lend(&batch, workers[0].stream)?;
    let earlier = workers
        .iter()
        .map(|worker| worker.stream.record_event(None));
    let earlier = earlier.collect::<Result<Vec<_>, _>>().map_err(explain)?;

    let most_lanes = *LANES * workers.len();
    let piece_rows = piece_rows(&batch, workers.len(), rows_in_all / most_lanes);
    let lane_size = lane_size(&batch, piece_rows);
    // Each lane is dealt its first piece, so that a small batch still reaches every GPU.
    let firsts = std::iter::from_fn(|| batch.next_piece(piece_rows));
    let mut firsts: Vec<_> = firsts.take(most_lanes).map(Some).map(Mutex::new).collect();
    let own = firsts.remove(0);
    let work = Work {
        rest: Mutex::new(batch),
        piece_rows,
        lane_size,
    };
    let serve = |lane: usize,
                 first: &Mutex<Option<Batch<'_>>>,
                 is_interrupted: &dyn Fn() -> bool| {
        let turn = lane % workers.len();
        let first = lock(first).take().expect("a lane starts once");
        // SAFETY: the caller's promise, and the loans last until every lane has been waited for.
        let served = unsafe { workers[turn].serve(&work, &earlier[turn], first, is_interrupted) };
        served.inspect_err(|_| lock(&work.rest).rows = 0)
    };
    thread::scope(|scope| {
        let others = Vec::from_iter((1..).zip(&firsts).map(|(lane, first)| {
            let job = move || serve(lane, first, &|| false);
            (job, thread::Builder::new().spawn_scoped(scope, job))
        }));
        let mut outcome = serve(0, &own, is_interrupted);
        for (job, thread) in others {
            outcome = match thread {
                Ok(thread) => outcome.and(thread.join().expect("a lane does not panic")),
                Err(_) => outcome.and_then(|()| job()),
            };
        }
        outcome
    })
}

/// A copy on `gpu` of each, with its place among the operands.
fn send_large_tables(gpu: &Gpu, batch: &Batch<'_>) -> Result<Vec<(usize, Allocation)>, Error> {
    let mut tables = Vec::new();
    for (index, input) in batch.operands.iter().enumerate() {
        if let Input::Shared(Bytes::Host(bytes)) = input
            && bytes.len() > LARGEST_TRAVELLER
        {
            let copy = gpu.pool.allocate(&gpu.stream, bytes.len())?;
            copy.region().upload(bytes, &gpu.stream)?;
            tables.push((index, copy));
        }
    }
    Ok(tables)
}

fn piece_rows(batch: &Batch<'_>, gpus: usize, rows_of_a_lane: usize) -> usize {
    let row_size = batch.host_row_size();
    let size = (rows_of_a_lane * row_size).clamp(SMALLEST_PIECE, LARGEST_PIECE);
    let rows = (size / row_size / ALIGNMENT).max(1) * ALIGNMENT;
    rows.min(batch.rows.div_ceil(gpus).next_multiple_of(ALIGNMENT))
}

/// The bytes that a piece of `rows` takes in a lane. Shared values travel with each piece.
fn lane_size(batch: &Batch<'_>, rows: usize) -> usize {
    let shared = batch.operands.iter().map(|input| match input {
        Input::Shared(Bytes::Host(value)) => value.len().next_multiple_of(ALIGNMENT),
        _ => 0,
    });
    rows * batch.host_row_size() + shared.sum::<usize>()
}

impl Worker<'_> {
    /// Runs `first` on one lane, and then pieces until none is left.
    unsafe fn serve(
        &self,
        work: &Work<'_>,
        earlier: &CudaEvent,
        mut first: Batch<'_>,
        is_interrupted: &dyn Fn() -> bool,
    ) -> Result<(), Error> {
        let idle = lock(&self.gpu.idle_lanes).pop();
        let mut lane = match idle.filter(|lane| lane.pinned.len() >= work.lane_size) {
            Some(lane) => lane,
            None => Lane::new(self.stream.context(), work.lane_size).map_err(explain)?,
        };
        lane.stream.wait(earlier).map_err(explain)?;
        let on_gpu = self.gpu.pool.allocate(&lane.stream, work.lane_size)?;
        // SAFETY: the promise of `run`, and both memories have the lane's size.
        let mut run = |piece: &mut Batch<'_>| unsafe { lane.run(self, on_gpu.address, piece) };
        let next = || lock(&work.rest).next_piece(work.piece_rows);
        let mut outcome = run(&mut first);
        while outcome.is_ok()
            && let Some(mut piece) = next()
        {
            outcome = if is_interrupted() {
                Err(Error::Interrupted)
            } else {
                run(&mut piece)
            };
        }
        // After a failure, copies may still be in flight. The wait also lets the pool shrink.
        drop(on_gpu);
        outcome.and(lane.stream.synchronize().map_err(explain))?;
        if lane.pinned.len() <= LARGEST_PIECE.next_power_of_two() {
            lock(&self.gpu.idle_lanes).push(lane);
        }
        Ok(())
    }
}

impl Lane {
    fn new(context: &Arc<CudaContext>, least_size: usize) -> Result<Self, DriverError> {
        let size = least_size.next_power_of_two();
        let stream = context.new_stream()?;
        // SAFETY: it is zeroed before anything else sees it. No flags: the host must read it quickly too.
        let pinned = unsafe {
            let mut pinned = context.alloc_pinned_with_flags::<u8>(size, 0)?;
            pinned.as_mut_ptr()?.write_bytes(0, size);
            pinned
        };
        Ok(Self { stream, pinned })
    }

    /// `base` is the address of the lane's memory on the GPU. After an error, the caller must wait
    /// for the stream before it frees the lane.
    unsafe fn run(
        &mut self,
        worker: &Worker<'_>,
        base: u64,
        piece: &mut Batch<'_>,
    ) -> Result<(), Error> {
        let pinned = self.pinned.as_mut_slice().map_err(explain)?;
        // Results come first, so that each direction is one stretch of the lane.
        let mut addresses = Addresses::default();
        let mut end = 0;
        for sink in &piece.results {
            addresses.results.push(match sink {
                Sink::Gpu(region) => region.address(),
                Sink::Host(bytes) => base + reserve(&mut end, bytes) as u64,
            });
        }
        let fetched_end = end;
        for index in 0..piece.operands.len() {
            addresses.operands.push(match piece.operand(index) {
                _ if let Input::Range(range) = &piece.operands[index] => range.start.into(),
                Bytes::Gpu(region) => region.address(),
                Bytes::Host(bytes) => {
                    let start = reserve(&mut end, bytes);
                    pinned[start..][..bytes.len()].copy_from_slice(bytes);
                    base + start as u64
                }
            });
        }

        let plan = worker.program.plan(piece)?;
        let stream = self.stream.cu_stream();
        let (fetched, sent) = pinned[..end].split_at_mut(fetched_end);
        // SAFETY: both memories are `end` bytes or longer, each argument has the piece's rows, and
        // neither memory is touched again before the stream has been waited for.
        unsafe {
            if !sent.is_empty() {
                result::memcpy_htod_async(base + fetched_end as u64, sent, stream)
                    .map_err(explain)?;
            }
            worker.gpu.queue(&self.stream, &plan, &addresses)?;
            if !fetched.is_empty() {
                result::memcpy_dtoh_async(fetched, base, stream).map_err(explain)?;
            }
        }
        self.stream.synchronize().map_err(explain)?;
        for (sink, address) in piece.results.iter_mut().zip(addresses.results) {
            if let Sink::Host(bytes) = sink {
                bytes.copy_from_slice(&fetched[(address - base) as usize..][..bytes.len()]);
            }
        }
        Ok(())
    }
}

/// The offset of room for `bytes` at the `end` of what a lane holds, which moves past it.
fn reserve(end: &mut usize, bytes: &[u8]) -> usize {
    let start = *end;
    *end += bytes.len().next_multiple_of(ALIGNMENT);
    start
}
