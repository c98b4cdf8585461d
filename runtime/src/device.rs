//! Where kernels run: a GPU, several, or the emulator.

use std::fmt;
use std::str::FromStr;
use std::sync::{Arc, Once};

use carry_chain_ptx::emulator::Options;
use cudarc::driver::CudaStream;

use crate::gpu::{Gpu, Region, driver};
use crate::processor::{Backend, Processor};
use crate::{Error, say};

/// A CUDA GPU, several of them, or the emulator.
///
/// A device keeps the code that was compiled for it, so make one and clone it. Clones are cheap, and
/// may be used from any thread.
///
/// ```
/// # use carry_chain_runtime as carry_chain;
/// use carry_chain::Device;
///
/// let device = Device::auto(); // a GPU if there is one
/// println!("running on {device}");
///
/// // The names of the command line: auto, cuda, cuda:1, cuda:0,2, cuda:all or emulator.
/// let named: Device = "emulator".parse()?;
/// assert!(!named.is_gpu());
/// # Ok::<(), carry_chain::Error>(())
/// ```
#[derive(Clone)]
pub struct Device(Arc<[Arc<Processor>]>);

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

    /// Every GPU that the process can see, [as one device](Self::group).
    pub fn cuda_all() -> Result<Self, Error> {
        // With no GPU, opening the first says so.
        Self::cuda_list(0..driver::gpu_count()?.max(1))
    }

    /// The GPU of your own cudarc stream. Launches are ordered with your other work on that stream.
    ///
    /// For the per-thread stream they use the default one, which is ordered with that of every thread.
    pub fn from_stream(stream: Arc<CudaStream>) -> Result<Self, Error> {
        Ok(Self::new(Backend::Gpu(Arc::new(Gpu::new(stream)?))))
    }

    /// Several GPUs as one device, which shares out the rows of a batch that is wholly on the host.
    ///
    /// A call with an argument in a GPU's memory runs on that GPU alone. New buffers and modules go
    /// to the first.
    pub fn group(gpus: impl IntoIterator<Item = Self>) -> Result<Self, Error> {
        let processors = gpus.into_iter().flat_map(|device| device.0.to_vec());
        let group = Self(processors.collect());
        if group.0.is_empty() || group.0.iter().any(|each| each.gpu().is_none()) {
            return Err(Error::Argument(
                "a group is of one GPU or more, and the emulator cannot join it".into(),
            ));
        }
        Ok(group)
    }

    /// The emulator, which runs PTX text on all of the host's cores.
    pub fn emulator() -> Self {
        Self::new(Backend::Emulator(Options::default()))
    }

    /// The same GPUs and streams, or the emulator, with generated code that never uses the tensor cores.
    ///
    /// The environment variable `CARRY_CHAIN_TENSOR_CORES=off` does this to every device.
    #[must_use]
    pub fn without_tensor_cores(&self) -> Self {
        let twin = |each: &Arc<Processor>| Arc::new(Processor::new(each.backend.clone(), false));
        Self(self.0.iter().map(twin).collect())
    }

    /// Whether this is a GPU, or several.
    pub fn is_gpu(&self) -> bool {
        self.first().gpu().is_some()
    }

    /// How many GPUs it has.
    #[doc(hidden)]
    pub fn gpu_count(&self) -> usize {
        self.0.iter().filter(|each| each.gpu().is_some()).count()
    }

    /// The stream that launches are ordered on, unless this is the emulator. Of a group, the first.
    pub fn stream(&self) -> Option<&Arc<CudaStream>> {
        self.first().gpu().map(Gpu::stream)
    }

    /// Waits for the launches so far. Only those that use buffers alone return before they finish.
    pub fn synchronize(&self) -> Result<(), Error> {
        let mut gpus = self.0.iter().filter_map(|each| each.gpu());
        gpus.try_for_each(Gpu::synchronize)
    }

    pub(crate) fn new(backend: Backend) -> Self {
        Self::of(Processor::new(backend, allows_tensor_cores()))
    }

    pub(crate) fn of(processor: Processor) -> Self {
        Self(Arc::new([Arc::new(processor)]))
    }

    fn cuda_list(ordinals: impl IntoIterator<Item = usize>) -> Result<Self, Error> {
        let gpus = ordinals.into_iter().map(Self::cuda);
        Self::group(gpus.collect::<Result<Vec<_>, _>>()?)
    }

    pub(crate) fn processors(&self) -> &[Arc<Processor>] {
        &self.0
    }

    pub(crate) fn first(&self) -> &Processor {
        &self.0[0]
    }
}

impl Processor {
    pub(crate) fn owns(&self, region: &Region<'_>) -> bool {
        self.gpu().is_some_and(|gpu| gpu.owns(region))
    }

    /// Refuses memory that it cannot address.
    pub(crate) fn check_owns(
        &self,
        region: Option<&Region<'_>>,
        what: impl fmt::Display,
    ) -> Result<(), Error> {
        match region {
            Some(region) if !self.owns(region) => Err(Error::Argument(format!(
                "{what} is in the memory of another context, on cuda:{}: upload it to {self}",
                region.ordinal()
            ))),
            _ => Ok(()),
        }
    }
}

impl FromStr for Device {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        match name {
            "auto" => Ok(Self::auto()),
            "emulator" => Ok(Self::emulator()),
            "cuda" => Self::cuda(0),
            "cuda:all" => Self::cuda_all(),
            _ => Self::cuda_list(ordinals(name)?),
        }
    }
}

/// Those of `cuda:0,2`, or of `cuda:0,cuda:2`.
fn ordinals(name: &str) -> Result<Vec<usize>, Error> {
    let unknown = || {
        Error::Argument(format!(
            "`{name}` is not a device: use auto, cuda, cuda:N or emulator, \
             or for several GPUs cuda:all or a list such as cuda:0,2"
        ))
    };
    let mut ordinals = Vec::new();
    for item in name.strip_prefix("cuda:").ok_or_else(unknown)?.split(',') {
        let item = item.trim();
        let ordinal = item.strip_prefix("cuda:").unwrap_or(item).parse();
        let ordinal = ordinal.map_err(|_| unknown())?;
        if ordinals.contains(&ordinal) {
            return Err(Error::Argument(format!(
                "`{name}` names GPU {ordinal} twice"
            )));
        }
        ordinals.push(ordinal);
    }
    Ok(ordinals)
}

impl fmt::Display for Device {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names = Vec::from_iter(self.0.iter().map(ToString::to_string));
        formatter.write_str(&names.join(", "))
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
