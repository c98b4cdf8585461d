//! A CUDA GPU, through cudarc.

mod code;
pub mod driver;
mod least;
mod memory;
pub(crate) mod pipeline;
mod recent;
mod region;
mod scratch;

use std::fmt;
use std::sync::{Arc, Mutex};

use cudarc::driver::CudaStream;

pub(crate) use code::{Code, Function};
use driver::explain;
pub(crate) use memory::Allocation;
use memory::Pool;
use recent::{Held, Recent};
use region::Loan;
pub use region::Region;

use crate::Error;
use crate::batch::{Batch, Bytes, Input, Sink};
use crate::plan::{Entry, Parameter, Plan};

pub(crate) struct Gpu {
    stream: Arc<CudaStream>,
    name: String,
    /// The compute capability, such as 90.
    pub arch: u32,
    pub multiprocessors: u32,
    /// The most shared memory that a block can have.
    pub shared_bytes: usize,
    pub memory_bytes: usize,
    pool: Pool,
    /// That of the largest sort so far, on its own stream.
    kept_scratch: Mutex<Option<Allocation>>,
    recent: Recent,
    /// Pinned memory is slow to allocate, so it is kept for the next call.
    idle_lanes: Mutex<Vec<pipeline::Lane>>,
    idle_leasts: Mutex<Vec<least::Least>>,
}

/// Where a batch's arguments are on the GPU. For a range, that is its first value.
#[derive(Default)]
struct Addresses {
    operands: Vec<u64>,
    results: Vec<u64>,
}

impl Gpu {
    pub fn new(stream: Arc<CudaStream>) -> Result<Self, Error> {
        let stream = driver::same_on_all_threads(stream);
        let context = stream.context();
        let (major, minor) = context.compute_capability().map_err(explain)?;
        let pool = Pool::of(context).map_err(explain)?;
        Ok(Self {
            name: context.name().map_err(explain)?,
            arch: (10 * major + minor) as u32,
            multiprocessors: driver::multiprocessors(context)?,
            shared_bytes: driver::most_shared_bytes(context)? as usize,
            recent: Recent::new(&pool, &stream)?,
            memory_bytes: context.total_mem().map_err(explain)?,
            pool,
            kept_scratch: Mutex::default(),
            idle_lanes: Mutex::default(),
            idle_leasts: Mutex::default(),
            stream,
        })
    }

    pub fn stream(&self) -> &Arc<CudaStream> {
        &self.stream
    }

    pub fn ordinal(&self) -> usize {
        self.stream.context().ordinal()
    }

    pub fn synchronize(&self) -> Result<(), Error> {
        self.stream.synchronize().map_err(explain)
    }

    /// Whether its kernels can address `region`.
    pub fn owns(&self, region: &Region<'_>) -> bool {
        match region.stream() {
            Some(stream) => stream.context() == self.stream.context(),
            None => region.ordinal() == self.ordinal(),
        }
    }

    /// Runs `plan` on `stream`. Rows on the host are copied whole, and only they make this wait.
    ///
    /// # Safety
    /// As for [`Self::queue`].
    pub unsafe fn run(
        &self,
        stream: &Arc<CudaStream>,
        plan: &Plan<'_>,
        batch: &mut Batch<'_>,
    ) -> Result<(), Error> {
        let _loans = lend(batch, stream)?;
        let mut copies = Copies {
            gpu: self,
            stream,
            allocations: Vec::new(),
            held: Vec::new(),
            reads_the_host: false,
        };
        let mut addresses = Addresses::default();
        for sink in &batch.results {
            addresses.results.push(copies.of_rows(&sink.bytes())?);
        }
        for input in &batch.operands {
            addresses.operands.push(match input {
                Input::Shared(Bytes::Host(value)) => copies.of_shared(value)?,
                Input::Rows(bytes) | Input::Shared(bytes) => copies.of_rows(bytes)?,
                Input::InPlace(result) => addresses.results[*result],
                Input::Range(range) => range.start.into(),
            });
        }
        // SAFETY: the caller's promise. Copies are freed in the stream's order, and loans order the rest.
        unsafe { self.queue(stream, plan, &addresses) }?;

        // The results' copies were made first.
        let on_host = batch.results.iter_mut().filter_map(|sink| match sink {
            Sink::Host(bytes) => Some(bytes),
            Sink::Gpu(_) => None,
        });
        for (bytes, copy) in on_host.zip(&copies.allocations) {
            copy.region().part(0..bytes.len()).download(bytes, stream)?;
        }
        Ok(())
    }

    /// Queues the launches of `plan`, with scratch memory that is freed behind them.
    ///
    /// # Safety
    /// Its kernels are loaded on this GPU, and have the parameters that it gives them. They touch no
    /// other memory than that, and write no operand.
    unsafe fn queue(
        &self,
        stream: &Arc<CudaStream>,
        plan: &Plan<'_>,
        addresses: &Addresses,
    ) -> Result<(), Error> {
        let scratch = self.scratch(stream, plan)?;
        for step in &plan.steps {
            let Entry::Gpu(function) = step.entry else {
                unreachable!("code stays with its device");
            };
            let parameters = step.parameters.iter().map(|parameter| match parameter {
                Parameter::Operand(index) => bytemuck::bytes_of(&addresses.operands[*index]),
                Parameter::Result(index) => bytemuck::bytes_of(&addresses.results[*index]),
                Parameter::Scratch(index) => bytemuck::bytes_of(&scratch.addresses[*index]),
                Parameter::Number(number) => bytemuck::bytes_of(number),
                Parameter::Bytes(bytes) => bytes,
            });
            // SAFETY: the caller's promise.
            unsafe { function.launch(stream, step.grid, parameters) }?;
        }
        Ok(())
    }
}

/// Lends all that `batch` has on a GPU to the work on `stream`.
fn lend<'l, 'a: 'l>(batch: &Batch<'a>, stream: &'l CudaStream) -> Result<Vec<Loan<'l>>, Error> {
    let mut loans = Vec::new();
    for region in batch.results.iter().filter_map(Sink::region) {
        loans.push(region.lend_mut(stream)?);
    }
    for region in batch.operands.iter().filter_map(Input::region) {
        loans.push(region.lend(stream)?);
    }
    Ok(loans)
}

/// The host's memory, copied to the GPU for the work that is queued on one stream while this lives.
struct Copies<'a> {
    gpu: &'a Gpu,
    stream: &'a Arc<CudaStream>,
    allocations: Vec<Allocation>,
    held: Vec<Held<'a>>,
    /// The stream may yet read the caller's memory.
    reads_the_host: bool,
}

impl Copies<'_> {
    fn of_rows(&mut self, bytes: &Bytes<'_>) -> Result<u64, Error> {
        match bytes {
            Bytes::Gpu(region) => Ok(region.address()),
            Bytes::Host(bytes) => {
                self.reads_the_host = true;
                // SAFETY: `drop` waits, and the batch is borrowed until then.
                unsafe { self.send(bytes) }
            }
        }
    }

    fn of_shared(&mut self, value: &[u8]) -> Result<u64, Error> {
        if scratch::is_capturing(self.stream)? {
            return Err(Error::Argument(
                "a CUDA graph would outlive a shared value on the host: put the value on the GPU"
                    .into(),
            ));
        }
        if *self.stream == self.gpu.stream
            && !value.is_empty()
            && let Some(held) = self.gpu.recent.hold(value)?
        {
            let address = held.address();
            self.held.push(held);
            return Ok(address);
        }
        let pageable = value.to_vec();
        // SAFETY: a vector is pageable.
        unsafe { self.send(&pageable) }
    }

    /// # Safety
    /// As for [`Region::start_upload`].
    unsafe fn send(&mut self, bytes: &[u8]) -> Result<u64, Error> {
        let copy = self.gpu.pool.allocate(self.stream, bytes.len().max(1))?;
        // SAFETY: the caller's promise.
        unsafe {
            copy.region()
                .part(0..bytes.len())
                .start_upload(bytes, self.stream)
        }?;
        let address = copy.address;
        self.allocations.push(copy);
        Ok(address)
    }
}

impl Drop for Copies<'_> {
    fn drop(&mut self) {
        // Freed first, since the pool shrinks only when the host waits.
        self.allocations.clear();
        if self.reads_the_host {
            // A failure here is one of a kernel, which every later call reports.
            let _ = self.stream.synchronize();
        }
    }
}

impl fmt::Display for Gpu {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "cuda:{} ({})", self.ordinal(), self.name)
    }
}
