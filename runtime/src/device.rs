//! Where kernels run: a GPU or the emulator.

use std::fmt;
use std::io::{self, Write};
use std::str::FromStr;
use std::sync::{Arc, Mutex, MutexGuard, Once, OnceLock, PoisonError};

use carry_chain_compiler::target::Target;
use carry_chain_ptx::emulator::Options;
use cudarc::driver::CudaStream;

use crate::Error;
use crate::gpu::{Gpu, Memory, driver};
use crate::health::Findings;
use crate::kernel::Cache;
use crate::module::Code;

/// The emulator runs the code that a launcher picks for this architecture.
const EMULATED_ARCH: u32 = 90;

/// A CUDA GPU or the emulator. Clones are cheap, and share their loaded kernels.
///
/// It parses from `auto`, `cuda`, `cuda:N` or `emulator`, and displays as what it is.
#[derive(Clone)]
pub struct Device(pub(crate) Arc<State>);

pub(crate) struct State {
    pub backend: Backend,
    /// What generated code may use.
    pub target: Target,
    pub findings: Arc<Findings>,
    pub kernels: Cache,
    /// The kernel of the range checks.
    pub first_bad: OnceLock<Code>,
}

pub(crate) enum Backend {
    Gpu(Gpu),
    Emulator(Options),
}

impl Device {
    /// The first GPU if it can be used, or else the emulator.
    ///
    /// The first call says on standard error which it picked, and why if not a GPU.
    /// `Device::cuda(0).unwrap_or_else(|_| Device::emulator())` is the silent form.
    pub fn auto() -> Self {
        static SAID: Once = Once::new();
        let gpu = Self::cuda(0);
        SAID.call_once(|| match &gpu {
            Ok(gpu) => say(format_args!("running on {gpu}")),
            Err(cause) => say(format_args!("running on the emulator: {cause}")),
        });
        gpu.unwrap_or_else(|_| Self::emulator())
    }

    /// The GPU with this ordinal, on its primary context and default stream. Never the emulator.
    pub fn cuda(ordinal: usize) -> Result<Self, Error> {
        Self::from_stream(driver::open(ordinal)?.default_stream())
    }

    /// The GPU of your own cudarc stream. Launches are ordered with your other work on that stream.
    pub fn from_stream(stream: Arc<CudaStream>) -> Result<Self, Error> {
        Ok(Self::new(Backend::Gpu(Gpu::new(stream)?)))
    }

    /// The emulator, which runs PTX text on all of the host's cores.
    pub fn emulator() -> Self {
        Self::new(Backend::Emulator(Options::default()))
    }

    /// The same GPU and stream, or the emulator, with generated code that never uses the tensor cores.
    ///
    /// The environment variable `CARRY_CHAIN_TENSOR_CORES=off` does this to every device.
    #[must_use]
    pub fn without_tensor_cores(&self) -> Self {
        let backend = match &self.0.backend {
            Backend::Gpu(gpu) => Backend::Gpu(gpu.twin()),
            Backend::Emulator(options) => Backend::Emulator(*options),
        };
        Self::with_tensor_cores(backend, false)
    }

    pub(crate) fn new(backend: Backend) -> Self {
        Self::with_tensor_cores(backend, allows_tensor_cores())
    }

    fn with_tensor_cores(backend: Backend, tensor_cores: bool) -> Self {
        let arch = match &backend {
            Backend::Gpu(gpu) => gpu.arch,
            Backend::Emulator(_) => EMULATED_ARCH,
        };
        Self(Arc::new(State {
            findings: Findings::of(&backend),
            backend,
            target: Target { arch, tensor_cores },
            kernels: Cache::default(),
            first_bad: OnceLock::new(),
        }))
    }

    /// Whether this is a GPU.
    pub fn is_gpu(&self) -> bool {
        self.gpu().is_some()
    }

    /// The stream that launches are ordered on, unless this is the emulator.
    pub fn stream(&self) -> Option<&Arc<CudaStream>> {
        self.gpu().map(Gpu::stream)
    }

    /// Waits for the launches so far. Only those that use buffers alone return before they finish.
    pub fn synchronize(&self) -> Result<(), Error> {
        self.gpu().map_or(Ok(()), Gpu::synchronize)
    }

    pub(crate) fn gpu(&self) -> Option<&Gpu> {
        match &self.0.backend {
            Backend::Gpu(gpu) => Some(gpu),
            Backend::Emulator(_) => None,
        }
    }

    /// Refuses memory that this device cannot address.
    pub(crate) fn check_owns(
        &self,
        memory: Option<&dyn Memory>,
        what: impl fmt::Display,
    ) -> Result<(), Error> {
        let Some(context) = memory.map(|memory| memory.stream().context()) else {
            return Ok(());
        };
        if self
            .stream()
            .is_some_and(|stream| stream.context() == context)
        {
            return Ok(());
        }
        Err(Error::Argument(format!(
            "{what} is in the memory of another context, on cuda:{}: upload it to {self}",
            context.ordinal()
        )))
    }
}

impl FromStr for Device {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        match (name, name.strip_prefix("cuda:").map(str::parse)) {
            ("auto", _) => Ok(Self::auto()),
            ("emulator", _) => Ok(Self::emulator()),
            ("cuda", _) => Self::cuda(0),
            (_, Some(Ok(ordinal))) => Self::cuda(ordinal),
            _ => Err(Error::Argument(format!(
                "`{name}` is not a device: use auto, cuda, cuda:N or emulator"
            ))),
        }
    }
}

impl fmt::Display for Device {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.gpu() {
            Some(gpu) => gpu.fmt(formatter),
            None => formatter.write_str("the emulator"),
        }
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Device({self})")
    }
}

/// Whether the environment leaves the tensor cores on.
#[doc(hidden)]
pub fn allows_tensor_cores() -> bool {
    let setting = std::env::var("CARRY_CHAIN_TENSOR_CORES").unwrap_or_default();
    match &*setting.trim().to_lowercase() {
        "" | "on" | "1" | "true" => true,
        "off" | "0" | "false" => false,
        _ => {
            static SAID: Once = Once::new();
            SAID.call_once(|| {
                say(format_args!(
                    "CARRY_CHAIN_TENSOR_CORES is {setting:?}, not `on` or `off`: taking it as `off`"
                ))
            });
            false
        }
    }
}

/// Tells the user something that must not go unnoticed. A closed standard error is no failure.
pub(crate) fn say(message: fmt::Arguments<'_>) {
    let _ = writeln!(io::stderr(), "carry-chain: {message}");
}

/// Locks a cache. Each is whole between statements, so another thread's panic cannot spoil it.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
