//! Modules loaded on a GPU. cudarc's own give neither the compiler's log nor its optimisation level.

use std::ffi::{CStr, CString, c_void};
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use cudarc::driver::sys::{self, CUfunction_attribute, CUjit_option, CUresult};
use cudarc::driver::{CudaContext, CudaStream, DriverError, result};

use super::driver::{self, explain, explain_load};
use crate::Error;
use crate::plan::Grid;

pub(crate) struct Code {
    module: sys::CUmodule,
    context: Arc<CudaContext>,
}

// SAFETY: the driver's handles may be used from any thread that has bound their context.
unsafe impl Send for Code {}
// SAFETY: as above, and the driver does its own locking.
unsafe impl Sync for Code {}

/// A kernel of a loaded module.
pub(crate) struct Function {
    function: sys::CUfunction,
    code: Arc<Code>,
    /// Dynamic shared memory up to this size needs no more asking.
    allowed_bytes: AtomicU32,
}

// SAFETY: as for `Code`.
unsafe impl Send for Function {}
// SAFETY: as for `Code`.
unsafe impl Sync for Function {}

impl Code {
    /// Compiles PTX with the driver, at its default optimisation level unless `level` is given.
    pub fn compile(
        context: &Arc<CudaContext>,
        ptx: &str,
        level: Option<u32>,
    ) -> Result<Self, Error> {
        // Bytes that begin like machine code would be trusted for their length.
        if ptx.starts_with('\x7f') || ptx.contains('\0') {
            return Err(Error::Load("this is not PTX text".into()));
        }
        // SAFETY: it is text, and `load` ends it with a zero.
        unsafe { Self::load(context, ptx.as_bytes(), level) }
    }

    /// # Safety
    /// `image` is PTX text, or a whole cubin or fat binary: the driver is given no length.
    pub unsafe fn load(
        context: &Arc<CudaContext>,
        image: &[u8],
        level: Option<u32>,
    ) -> Result<Self, Error> {
        context.bind_to_thread().map_err(explain)?;
        // The headers of machine code must be aligned, which `include_bytes!` does not ensure.
        let mut aligned = vec![0u64; image.len() / 8 + 1];
        bytemuck::cast_slice_mut(&mut aligned)[..image.len()].copy_from_slice(image);
        let mut log = vec![0u8; 8192];
        let mut options = [
            CUjit_option::CU_JIT_ERROR_LOG_BUFFER,
            CUjit_option::CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES,
            CUjit_option::CU_JIT_OPTIMIZATION_LEVEL,
        ];
        let number = std::ptr::without_provenance_mut::<c_void>;
        let mut values = [
            log.as_mut_ptr().cast(),
            number(log.len() - 1),
            number(level.unwrap_or(0) as usize),
        ];
        let count = 2 + u32::from(level.is_some());
        let mut module = std::ptr::null_mut();
        // SAFETY: the image is whole, each option has its value, and the log is as long as stated.
        let status = unsafe {
            sys::cuModuleLoadDataEx(
                &mut module,
                aligned.as_ptr().cast(),
                count,
                options.as_mut_ptr(),
                values.as_mut_ptr(),
            )
        };
        let log = CStr::from_bytes_until_nul(&log).unwrap_or_default();
        status
            .result()
            .map_err(|error| explain_load(error, &log.to_string_lossy()))?;
        Ok(Self {
            module,
            context: context.clone(),
        })
    }

    pub fn function(self: &Arc<Self>, name: &str) -> Result<Function, Error> {
        let missing = || Error::Argument(format!("the module has no kernel called `{name}`"));
        let name = CString::new(name).map_err(|_| missing())?;
        self.context.bind_to_thread().map_err(explain)?;
        // SAFETY: the module is loaded for as long as `self` lives.
        match unsafe { result::module::get_function(self.module, name) } {
            Ok(function) => Ok(Function {
                function,
                code: self.clone(),
                allowed_bytes: AtomicU32::new(0),
            }),
            Err(DriverError(CUresult::CUDA_ERROR_NOT_FOUND)) => Err(missing()),
            Err(error) => Err(explain_load(error, "")),
        }
    }
}

impl Drop for Code {
    fn drop(&mut self) {
        // This fails only after a fault that has ended every kernel of the context.
        if self.context.synchronize().is_ok() {
            // SAFETY: no kernel is running, and no `Function` outlives `self`.
            let _ = unsafe { result::module::unload(self.module) };
        }
    }
}

impl Function {
    /// Queues the kernel on `stream`, with the bytes of each parameter.
    ///
    /// # Safety
    /// The parameters are those that the kernel declares, and it touches only memory that they
    /// give it, which stays allocated until it ends.
    pub unsafe fn launch<'a>(
        &self,
        stream: &CudaStream,
        grid: Grid,
        parameters: impl Iterator<Item = &'a [u8]>,
    ) -> Result<(), Error> {
        self.code.context.bind_to_thread().map_err(explain)?;
        self.reserve(grid.shared_bytes)?;
        let mut pointers: Vec<*mut c_void> = parameters
            .map(|bytes| bytes.as_ptr().cast_mut().cast())
            .collect();
        let (blocks, threads) = (grid.blocks.into(), grid.threads.into());
        // SAFETY: the caller's promise. The driver only reads the parameters, before it returns.
        unsafe {
            result::launch_kernel(
                self.function,
                blocks,
                threads,
                grid.shared_bytes,
                stream.cu_stream(),
                &mut pointers,
            )
        }
        .map_err(explain)
    }

    /// How many blocks of `threads` threads the GPU holds at once, with this much dynamic shared memory.
    pub fn resident_blocks(&self, threads: u32, shared_bytes: u32) -> Result<usize, Error> {
        let context = &self.code.context;
        context.bind_to_thread().map_err(explain)?;
        self.reserve(shared_bytes)?;
        let mut each = 0;
        // SAFETY: the function's module is loaded.
        let status = unsafe {
            sys::cuOccupancyMaxActiveBlocksPerMultiprocessor(
                &mut each,
                self.function,
                threads as i32,
                shared_bytes as usize,
            )
        };
        status.result().map_err(explain)?;
        Ok(each.max(1) as usize * driver::multiprocessors(context)? as usize)
    }

    fn reserve(&self, shared_bytes: u32) -> Result<(), Error> {
        if shared_bytes > self.allowed_bytes.load(Ordering::Acquire) {
            self.allow_shared_memory(shared_bytes)?;
            self.allowed_bytes
                .fetch_max(shared_bytes, Ordering::Release);
        }
        Ok(())
    }

    /// A kernel must ask if its static and dynamic shared memory together pass 48 KiB.
    fn allow_shared_memory(&self, dynamic: u32) -> Result<(), Error> {
        let limit = driver::most_shared_bytes(&self.code.context)?;
        let size = CUfunction_attribute::CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES;
        // SAFETY: the function's module is loaded.
        let fixed = unsafe { result::function::get_function_attribute(self.function, size) }
            .map_err(explain)?;
        let total = i64::from(fixed) + i64::from(dynamic);
        if total > limit.into() {
            return Err(Error::Argument(format!(
                "{fixed} bytes of static shared memory and {dynamic} of dynamic are more than the {limit} that this GPU gives a block"
            )));
        } else if total <= 48 << 10 {
            return Ok(());
        }
        // Asking for all of it, always, means that no thread lowers what another has just raised.
        let most = CUfunction_attribute::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
        // SAFETY: as above.
        unsafe { result::function::set_function_attribute(self.function, most, limit - fixed) }
            .map_err(explain)
    }
}
