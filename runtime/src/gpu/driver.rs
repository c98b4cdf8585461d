//! Finds NVIDIA's driver, and turns its codes into errors that say what to do.

use std::sync::{Arc, OnceLock};

use cudarc::driver::sys::{self, CUdevice_attribute, CUresult};
use cudarc::driver::{CudaContext, CudaStream, DriverError, result};
use libloading::Library;

use crate::Error;

/// CUDA 11.2, the first with every call that cudarc makes for us.
const OLDEST_DRIVER: i32 = 11_020;

/// `CU_STREAM_PER_THREAD`
const PER_THREAD_STREAM: usize = 2;

/// The driver's library, in the order in which cudarc tries them.
const LIBRARY_NAMES: &[&str] = if cfg!(windows) {
    &["nvcuda.dll"]
} else {
    &["libcuda.so", "libcuda.so.1"]
};

/// The newest CUDA version that the driver supports, as major and minor.
pub fn version() -> Result<(i32, i32), Error> {
    static VERSION: OnceLock<Result<i32, Error>> = OnceLock::new();
    let version = VERSION.get_or_init(start).clone()?;
    Ok((version / 1000, version % 1000 / 10))
}

/// The count of GPUs that this process can see.
pub fn gpu_count() -> Result<usize, Error> {
    version()?;
    Ok(result::device::get_count().map_err(explain)? as usize)
}

pub(crate) fn open(ordinal: usize) -> Result<Arc<CudaContext>, Error> {
    let count = gpu_count()?;
    if ordinal >= count {
        return Err(Error::NoGpu(format!(
            "there is no cuda:{ordinal}: the driver sees {count} GPU(s), numbered from 0; check CUDA_VISIBLE_DEVICES"
        )));
    }
    CudaContext::new(ordinal).map_err(explain)
}

pub(crate) fn multiprocessors(context: &CudaContext) -> Result<u32, Error> {
    let count = context.attribute(CUdevice_attribute::CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
    Ok(count.map_err(explain)?.max(1) as u32)
}

/// The shared memory that a block can have if its kernel asks. Every GPU gives 48 KiB unasked.
pub(crate) fn most_shared_bytes(context: &CudaContext) -> Result<i32, Error> {
    let most = CUdevice_attribute::CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN;
    Ok(context.attribute(most).map_err(explain)?.max(48 << 10))
}

/// The GPU whose memory `address` is in, and how many bytes follow it there. `None` for the host's.
pub(crate) fn allocation_at(address: usize) -> Result<Option<(usize, usize)>, Error> {
    use sys::CUpointer_attribute::*;

    if version().is_err() {
        return Ok(None);
    }
    let mut memory_type = 0u32;
    let mut ordinal = 0i32;
    let mut start = 0usize;
    let mut size = 0usize;
    let mut attributes = [
        CU_POINTER_ATTRIBUTE_MEMORY_TYPE,
        CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL,
        CU_POINTER_ATTRIBUTE_RANGE_START_ADDR,
        CU_POINTER_ATTRIBUTE_RANGE_SIZE,
    ];
    let mut values = [
        (&raw mut memory_type).cast(),
        (&raw mut ordinal).cast(),
        (&raw mut start).cast(),
        (&raw mut size).cast(),
    ];
    // SAFETY: each value has its attribute's type. An address that the driver does not know gets zeros.
    unsafe {
        sys::cuPointerGetAttributes(
            4,
            attributes.as_mut_ptr(),
            values.as_mut_ptr(),
            address as u64,
        )
    }
    .result()
    .map_err(explain)?;
    if memory_type != sys::CUmemorytype::CU_MEMORYTYPE_DEVICE as u32 {
        return Ok(None);
    }
    // The driver does not know the extent of every kind of memory.
    let room = (start + size).checked_sub(address).unwrap_or(usize::MAX);
    Ok(Some((ordinal as usize, room)))
}

/// The handle of the per-thread stream means another stream on each thread. The default stream is
/// ordered with all of those, so it stands in for them.
pub(crate) fn same_on_all_threads(stream: Arc<CudaStream>) -> Arc<CudaStream> {
    if stream.cu_stream().addr() == PER_THREAD_STREAM {
        stream.context().default_stream()
    } else {
        stream
    }
}

/// Makes the thread's context current again when it is dropped. To the CUDA runtime, and so to CuPy
/// and PyTorch, another context would be a change of the current device.
pub struct KeepContext(Option<sys::CUcontext>);

impl KeepContext {
    /// Starts the driver, if there is one.
    #[expect(clippy::new_without_default, reason = "it is not a value")]
    pub fn new() -> Self {
        let current = version().ok().and_then(|_| result::ctx::get_current().ok());
        Self(current.map(|context| context.unwrap_or(std::ptr::null_mut())))
    }
}

impl Drop for KeepContext {
    fn drop(&mut self) {
        if let Some(context) = self.0 {
            // SAFETY: it is null, or was current on this thread, whose owner keeps it alive.
            let _ = unsafe { result::ctx::set_current(context) };
        }
    }
}

/// cudarc panics on a missing library or symbol, so look before each first call. It offers no way to
/// look that exists however the program links it.
fn start() -> Result<i32, Error> {
    // SAFETY: loading runs the initialisers of the system's driver library, which we trust.
    let open = |name: &&str| unsafe { Library::new(*name) }.ok();
    let library = LIBRARY_NAMES.iter().find_map(open).ok_or_else(|| {
        Error::NoGpu(
            "no NVIDIA driver was found (libcuda.so.1 or nvcuda.dll); to use a GPU, install one, \
             or start the container with `--gpus all`"
                .into(),
        )
    })?;
    // SAFETY: a symbol is only looked up, never called.
    let has = |name: &str| unsafe { library.get::<unsafe extern "C" fn()>(name) }.is_ok();
    if !has("cuInit") {
        return Err(stub());
    }
    result::init().map_err(|error| match explain(error) {
        Error::Run(cause) => Error::NoGpu(format!("{cause}; check that `nvidia-smi` works")),
        explained => explained,
    })?;
    if !has("cuDriverGetVersion") || !has("cuDeviceGetCount") {
        return Err(stub());
    }
    let mut version = 0;
    // SAFETY: the symbol exists, and writes one integer.
    unsafe { sys::cuDriverGetVersion(&mut version) }
        .result()
        .map_err(explain)?;
    if version < OLDEST_DRIVER {
        return Err(Error::NoGpu(
            "the NVIDIA driver is older than CUDA 11.2: update it".into(),
        ));
    }
    Ok(version)
}

fn stub() -> Error {
    Error::NoGpu(
        "the libcuda that was found is a stub, not a driver: take the toolkit's `stubs` folder \
         out of LD_LIBRARY_PATH, or install NVIDIA's driver"
            .into(),
    )
}

pub(crate) fn explain(DriverError(code): DriverError) -> Error {
    // These are sticky, and may be reported by any call after the one that caused them.
    let lost = |cause: &str| {
        Error::Run(format!(
            "{cause} ({code:?}). The GPU's context is lost, with all its memory: every later call fails until the process starts again"
        ))
    };
    match code {
        CUresult::CUDA_ERROR_STUB_LIBRARY => stub(),
        CUresult::CUDA_ERROR_NO_DEVICE => {
            Error::NoGpu("the NVIDIA driver sees no GPU: check `nvidia-smi` and CUDA_VISIBLE_DEVICES".into())
        }
        CUresult::CUDA_ERROR_SYSTEM_DRIVER_MISMATCH => {
            Error::NoGpu("libcuda does not match the kernel's NVIDIA module: reboot, or install the driver again".into())
        }
        CUresult::CUDA_ERROR_OUT_OF_MEMORY => Error::OutOfMemory(
            "the GPU is out of memory: to make room, drop some buffers or stop other programs that use it, \
             or pass slices, which are processed in pieces"
                .into(),
        ),
        CUresult::CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES => {
            Error::Run("the kernel needs too many registers for a block this large: use fewer threads in a block".into())
        }
        CUresult::CUDA_ERROR_ILLEGAL_ADDRESS
        | CUresult::CUDA_ERROR_MISALIGNED_ADDRESS
        | CUresult::CUDA_ERROR_INVALID_ADDRESS_SPACE => {
            lost("a kernel used a bad address, whose line the emulator would show")
        }
        CUresult::CUDA_ERROR_LAUNCH_FAILED
        | CUresult::CUDA_ERROR_ASSERT
        | CUresult::CUDA_ERROR_ILLEGAL_INSTRUCTION
        | CUresult::CUDA_ERROR_INVALID_PC
        | CUresult::CUDA_ERROR_HARDWARE_STACK_ERROR => lost("a kernel trapped, panicked or crashed"),
        CUresult::CUDA_ERROR_LAUNCH_TIMEOUT => lost("a kernel ran for longer than the display's watchdog allows"),
        CUresult::CUDA_ERROR_ECC_UNCORRECTABLE | CUresult::CUDA_ERROR_NVLINK_UNCORRECTABLE => {
            lost("the GPU's hardware corrupted data")
        }
        _ => Error::Run(format!("the NVIDIA driver failed with {code:?}")),
    }
}

/// Explains a module that did not load. `log` is what the driver's compiler said.
pub(crate) fn explain_load(error: DriverError, log: &str) -> Error {
    let advice = match error.0 {
        CUresult::CUDA_ERROR_UNSUPPORTED_PTX_VERSION => {
            "this PTX is too new for the driver: update the driver, lower its `.version`, \
             or build a cubin ahead of time"
        }
        CUresult::CUDA_ERROR_INVALID_PTX => {
            "the driver refuses this PTX: check its text, and that its `.target` is not newer than the GPU"
        }
        CUresult::CUDA_ERROR_NO_BINARY_FOR_GPU => {
            "there is no code for this GPU: build for its target, which `carry-chain doctor` shows"
        }
        CUresult::CUDA_ERROR_INVALID_IMAGE | CUresult::CUDA_ERROR_INVALID_SOURCE => {
            "the driver cannot read this code: it is damaged, or from a toolkit newer than the driver"
        }
        CUresult::CUDA_ERROR_JIT_COMPILER_NOT_FOUND
        | CUresult::CUDA_ERROR_JIT_COMPILATION_DISABLED => {
            "the driver's PTX compiler is missing or turned off: restore it, or build a cubin ahead of time"
        }
        _ => return explain(error),
    };
    Error::Load(format!("{advice}\n{log}").trim_end().to_owned())
}
