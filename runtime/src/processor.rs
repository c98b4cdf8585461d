//! One GPU or the emulator, behind one interface: it loads code, and runs plans.

use std::borrow::Cow;
use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use carry_chain_compiler::machine::Machine;
use carry_chain_ptx::emulator::{Options, Program};
use cudarc::driver::CudaStream;

use crate::batch::{Batch, Bytes, Sink};
use crate::gpu::{self, Gpu};
use crate::health::{Findings, Tamper};
use crate::kernel::Cache;
use crate::plan::{Entry, Plan};
use crate::row::zeroed;
use crate::{Error, emulator};

/// The emulator runs the code that a launcher picks for this architecture.
const EMULATED_ARCH: u32 = 90;

pub(crate) struct Processor {
    pub backend: Backend,
    /// What generated code may use.
    pub machine: Machine,
    pub findings: Arc<Findings>,
    pub kernels: Cache,
    /// Only in tests.
    pub tamper: Option<Tamper>,
}

#[derive(Clone)]
pub(crate) enum Backend {
    Gpu(Arc<Gpu>),
    Emulator(Options),
}

/// A module that is loaded.
pub(crate) enum Code {
    Gpu(Arc<gpu::Code>),
    Emulated(Box<Program>),
}

/// A `CUstream` or `cudaStream_t` of another library.
#[derive(Clone, Copy, Debug)]
pub struct RawStream(usize);

/// A processor, and on a GPU the stream that one call's work is ordered on.
#[derive(Clone)]
pub(crate) struct Queue<'a> {
    pub processor: &'a Processor,
    pub stream: Option<Arc<CudaStream>>,
}

impl Processor {
    pub fn new(backend: Backend, tensor_cores: bool) -> Self {
        let machine = match &backend {
            Backend::Gpu(gpu) => Machine {
                multiprocessors: gpu.multiprocessors,
                shared_bytes: gpu.shared_bytes,
                ..Machine::new(gpu.arch)
            },
            Backend::Emulator(_) => Machine::new(EMULATED_ARCH),
        };
        Self {
            findings: Findings::of(&backend),
            backend,
            machine: Machine {
                tensor_cores,
                ..machine
            },
            kernels: Cache::default(),
            tamper: None,
        }
    }

    pub fn gpu(&self) -> Option<&Gpu> {
        match &self.backend {
            Backend::Gpu(gpu) => Some(gpu),
            Backend::Emulator(_) => None,
        }
    }

    /// Whether its kernels need no test: the emulator runs their very text.
    pub fn is_trusted(&self) -> bool {
        matches!(self.backend, Backend::Emulator(Options { fault: None, .. }))
            && self.tamper.is_none()
    }

    /// Compiles PTX, at the driver's default optimisation level unless `level` is given.
    pub fn compile(&self, ptx: &str, level: Option<u32>) -> Result<Code, Error> {
        let tampered = self.tamper.map(|tamper| tamper(ptx, level));
        let ptx = tampered.as_deref().unwrap_or(ptx);
        match &self.backend {
            Backend::Gpu(gpu) => {
                let code = gpu::Code::compile(gpu.stream().context(), ptx, level)?;
                Ok(Code::Gpu(Arc::new(code)))
            }
            Backend::Emulator(options) => Code::emulated(ptx, *options),
        }
    }

    /// # Safety
    /// `image` is a whole cubin or fat binary.
    pub unsafe fn load_binary(&self, image: &[u8]) -> Result<Code, Error> {
        let gpu = self.gpu().ok_or_else(|| {
            Error::Load(
                "the emulator runs PTX, not machine code: use a GPU, or load the PTX".into(),
            )
        })?;
        // SAFETY: the caller's promise.
        let code = unsafe { gpu::Code::load(gpu.stream().context(), image, None) }?;
        Ok(Code::Gpu(Arc::new(code)))
    }

    /// Work on its own stream.
    pub fn queue(&self) -> Queue<'_> {
        self.queue_on(None)
    }

    /// Work on `stream`, if one is given. The emulator has none.
    pub fn queue_on(&self, stream: Option<RawStream>) -> Queue<'_> {
        let stream = self.gpu().map(|gpu| match stream {
            Some(stream) => stream.beside(gpu.stream()),
            None => gpu.stream().clone(),
        });
        Queue {
            processor: self,
            stream,
        }
    }
}

impl fmt::Display for Processor {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.gpu() {
            Some(gpu) => gpu.fmt(formatter),
            None => formatter.write_str("the emulator"),
        }
    }
}

impl Code {
    pub fn emulated(ptx: &str, options: Options) -> Result<Self, Error> {
        let program = Program::load(ptx, options).map_err(emulator::explain)?;
        Ok(Self::Emulated(Box::new(program)))
    }

    /// The kernel with this name, which keeps what it needs of the module.
    pub fn entry(&self, name: &str) -> Result<Entry, Error> {
        Ok(match self {
            Self::Gpu(code) => Entry::Gpu(code.function(name)?),
            Self::Emulated(program) => {
                Entry::Emulated(Box::new(program.kernel(name).map_err(emulator::explain)?))
            }
        })
    }
}

impl RawStream {
    /// 0 and 1 are the legacy default stream, and 2 is that of the calling thread.
    ///
    /// # Safety
    /// Any other is a stream in the primary context of the GPU that it is used on, and outlives the call.
    pub unsafe fn new(handle: usize) -> Self {
        Self(if handle == 1 { 0 } else { handle })
    }

    /// As a stream of cudarc, in the context of `other`.
    pub(crate) fn beside(self, other: &CudaStream) -> Arc<CudaStream> {
        let handle = std::ptr::with_exposed_provenance_mut(self.0);
        // SAFETY: the promise of `new`.
        unsafe { other.context().wrap_borrowed_stream(handle) }
    }
}

impl Queue<'_> {
    pub fn on_gpu(&self) -> Option<(&Gpu, &Arc<CudaStream>)> {
        self.processor.gpu().zip(self.stream.as_ref())
    }

    /// Runs `plan` on the whole of `batch`, and waits only if that has rows on the host.
    ///
    /// # Safety
    /// The processor has loaded the plan's kernels, and owns what the batch has on a GPU. The kernels
    /// have the parameters that the plan gives them, touch no other memory, and write no operand.
    pub unsafe fn run(&self, plan: &Plan<'_>, batch: &mut Batch<'_>) -> Result<(), Error> {
        match self.on_gpu() {
            // SAFETY: the caller's promise.
            Some((gpu, stream)) => unsafe { gpu.run(stream, plan, batch) },
            None => emulator::run(plan, batch),
        }
    }

    /// Runs `plan` with one `u64` as the batch's result, and gives that if it was lowered from `u64::MAX`.
    ///
    /// # Safety
    /// As for [`Self::run`].
    pub unsafe fn run_for_least(
        &self,
        plan: &Plan<'_>,
        batch: Batch<'_>,
    ) -> Result<Option<u64>, Error> {
        if let Some((gpu, stream)) = self.on_gpu() {
            // SAFETY: the caller's promise.
            return unsafe { gpu.run_for_least(stream, plan, batch) };
        }
        let mut least = u64::MAX.to_le_bytes();
        let results = vec![Sink::Host(&mut least)];
        emulator::run(plan, &mut Batch { results, ..batch })?;
        Ok(Some(u64::from_le_bytes(least)).filter(|&least| least != u64::MAX))
    }

    pub fn synchronize(&self) -> Result<(), Error> {
        let waited = self
            .stream
            .as_deref()
            .map_or(Ok(()), CudaStream::synchronize);
        waited.map_err(gpu::driver::explain)
    }

    /// Part of `bytes`, on the host.
    pub fn fetch<'a>(&self, bytes: &Bytes<'a>, part: Range<usize>) -> Result<Cow<'a, [u8]>, Error> {
        match bytes {
            Bytes::Host(bytes) => Ok(Cow::Borrowed(&bytes[part])),
            Bytes::Gpu(region) => {
                let stream = self.stream.as_ref().expect("a GPU owns the region");
                let mut copy = zeroed(part.len())?;
                region.part(part).download(&mut copy, stream)?;
                Ok(Cow::Owned(copy))
            }
        }
    }
}
