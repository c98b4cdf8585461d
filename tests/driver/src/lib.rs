//! A stand-in for `libcuda.so` with one H100, for tests of the code that talks to the driver.
//!
//! It runs kernels on the emulator, and logs each piece of work on standard error. A line with `RACE`
//! follows work that nothing orders with other work on the same memory.

mod gpu;
mod order;

use std::alloc::{Layout, alloc_zeroed};
use std::ffi::{CStr, c_char};
use std::slice::{from_raw_parts, from_raw_parts_mut};
use std::sync::{LazyLock, Mutex};

use carry_chain_ptx::emulator::Launch;
use gpu::{Code, Gpu, INVALID_VALUE, MOST_SHARED_BYTES, NO_BINARY_FOR_GPU};

static GPU: LazyLock<Mutex<Gpu>> = LazyLock::new(Mutex::default);

/// Exports each function. Its body has the GPU under the name that comes first, and may use `?`.
macro_rules! driver {
    ($gpu:ident; $($name:ident($($parameter:ident: $type:ty),*) $body:block)*) => {$(
        #[unsafe(no_mangle)]
        #[allow(unused_variables, unused_unsafe)]
        unsafe extern "C" fn $name($($parameter: $type),*) -> Code {
            let call = |$gpu: &mut Gpu| {
                $gpu.check_uploads();
                $gpu.sticky.map_or(Ok(()), Err)?;
                // SAFETY: the caller's pointers are what NVIDIA's manual asks for.
                unsafe { $body };
                Ok(())
            };
            call(&mut GPU.lock().expect("a panic here aborts")).err().unwrap_or(0)
        }
    )*};
}

driver! { gpu;
    cuInit(flags: u32) {}
    cuDriverGetVersion(version: *mut i32) { *version = 13_000 }
    cuDeviceGetCount(count: *mut i32) { *count = 1 }
    cuDeviceGet(device: *mut i32, ordinal: i32) { *device = ordinal }
    cuDeviceGetName(name: *mut c_char, size: i32, device: i32) { name.copy_from(c"stand-in".as_ptr(), 9) }
    cuDeviceTotalMem_v2(size: *mut usize, device: i32) { *size = 1 << 34 }
    cuDeviceGetAttribute(value: *mut u32, attribute: u32, device: i32) {
        *value = match attribute {
            // The compute capability, the most shared memory, and whether there are memory pools.
            75 => 9,
            76 => 0,
            97 => MOST_SHARED_BYTES,
            115 => 1,
            _ => return Err(INVALID_VALUE),
        }
    }

    cuDevicePrimaryCtxRetain(context: *mut usize, device: i32) { *context = 1 }
    cuDevicePrimaryCtxRelease_v2(device: i32) {}
    cuCtxGetCurrent(context: *mut usize) { *context = 1 }
    cuCtxSetCurrent(context: usize) {}
    cuCtxSynchronize() { gpu.order.synchronize(None) }

    cuStreamCreate(stream: *mut usize, flags: u32) { *stream = gpu.new_handle() }
    cuStreamDestroy_v2(stream: usize) {}
    cuStreamSynchronize(stream: usize) { gpu.order.synchronize(Some(stream)) }
    cuStreamWaitEvent(stream: usize, event: usize, flags: u32) { gpu.order.wait(stream, event) }
    cuEventCreate(event: *mut usize, flags: u32) { *event = gpu.new_handle() }
    cuEventDestroy_v2(event: usize) {}
    cuEventRecord(event: usize, stream: usize) { gpu.order.record(event, stream) }
    cuEventSynchronize(event: usize) { gpu.order.synchronize(Some(event)) }

    cuMemAllocAsync(address: *mut u64, size: usize, stream: usize) { *address = gpu.allocate(size, stream)? }
    cuMemFreeAsync(address: u64, stream: usize) { gpu.free(address, stream)? }
    cuMemHostAlloc(start: *mut *mut u8, size: usize, flags: u32) {
        *start = alloc_zeroed(Layout::from_size_align(size.max(1), 256).map_err(|_| INVALID_VALUE)?);
        gpu.pinned.push((*start).addr()..(*start).addr() + size)
    }
    cuMemFreeHost(start: *mut u8) {}
    cuMemsetD8Async(address: u64, byte: u8, size: usize, stream: usize) {
        gpu.write(address, &vec![byte; size], stream)?
    }
    cuMemcpyHtoDAsync_v2(to: u64, from: *const u8, size: usize, stream: usize) {
        gpu.write(to, from_raw_parts(from, size), stream)?
    }
    cuMemcpyDtoHAsync_v2(to: *mut u8, from: u64, size: usize, stream: usize) {
        let bytes = from_raw_parts_mut(to, size);
        gpu.read(from, bytes, stream)?;
        if !gpu.is_pinned(bytes) {
            gpu.order.synchronize(Some(stream))
        }
    }
    cuMemcpyDtoDAsync_v2(to: u64, from: u64, size: usize, stream: usize) {
        let mut bytes = vec![0; size];
        gpu.read(from, &mut bytes, stream)?;
        gpu.write(to, &bytes, stream)?
    }

    cuModuleLoadDataEx(module: *mut usize, image: *const c_char, count: u32, options: usize, values: usize) {
        let ptx = CStr::from_ptr(image).to_str().ok().filter(|text| text.contains(".entry"));
        *module = gpu.load(ptx.ok_or(NO_BINARY_FOR_GPU)?)?
    }
    cuModuleUnload(module: usize) {}
    cuModuleGetFunction(function: *mut usize, module: usize, name: *const c_char) {
        *function = gpu.function(module, &CStr::from_ptr(name).to_string_lossy())?
    }
    cuFuncGetAttribute(value: *mut u32, attribute: u32, function: usize) {
        *value = match attribute {
            1 => gpu.functions[function].static_shared_bytes,
            8 => gpu.functions[function].most_dynamic_bytes,
            _ => return Err(INVALID_VALUE),
        }
    }
    cuFuncSetAttribute(function: usize, attribute: u32, value: u32) {
        let function = &mut gpu.functions[function];
        if attribute != 8 || value.saturating_add(function.static_shared_bytes) > MOST_SHARED_BYTES {
            return Err(INVALID_VALUE);
        }
        function.most_dynamic_bytes = value
    }
    cuLaunchKernel(
        function: usize, grid_x: u32, grid_y: u32, grid_z: u32, x: u32, y: u32, z: u32,
        shared_bytes: u32, stream: usize, parameters: *const *const u8, extra: usize
    ) {
        let launch = Launch { grid: [grid_x, grid_y, grid_z], block: [x, y, z], shared_bytes };
        gpu.launch(function, launch, stream, |index, size| from_raw_parts(*parameters.add(index), size))?
    }
}
