//! A stand-in for `libcuda.so` with two small H100s, for tests of the code that talks to the driver.
//!
//! It runs kernels on the emulator, and logs each piece of work on standard error. A line with `RACE`
//! follows work that nothing orders with other work on the same memory. As in the driver, each thread
//! has a current context, which says whose default stream is meant.
//!
//! | Variable | Makes it |
//! |---|---|
//! | `STAND_IN_ARCH=80` | another architecture |
//! | `STAND_IN_MEMORY=1000000` | so many bytes on each GPU |
//! | `STAND_IN_REFUSES=mma` | refuse PTX that has these words |
//! | `STAND_IN_TENSOR_TIME=2` | say that a row on the tensor cores takes so many times as long as on the multiplier |

mod gpu;
mod order;
mod streams;

use std::alloc::{Layout, alloc_zeroed};
use std::ffi::{CStr, c_char};
use std::slice::{from_raw_parts, from_raw_parts_mut};
use std::sync::{LazyLock, Mutex};

use carry_chain_ptx::emulator::Launch;
use gpu::{Code, Gpus, INVALID_VALUE, MOST_SHARED_BYTES, NO_BINARY_FOR_GPU};
use streams::{GPU_COUNT, Streams};

static GPUS: LazyLock<Mutex<Gpus>> = LazyLock::new(Mutex::default);

fn memory() -> usize {
    setting("MEMORY").unwrap_or(1 << 34)
}

fn setting<T: std::str::FromStr>(name: &str) -> Option<T> {
    std::env::var(format!("STAND_IN_{name}")).ok()?.parse().ok()
}

/// Exports each function. Its body has the GPUs under the name that comes first, and may use `?`.
macro_rules! driver {
    ($gpu:ident; $($name:ident($($parameter:ident: $type:ty),*) $body:block)*) => {$(
        #[unsafe(no_mangle)]
        #[allow(unused_variables, unused_unsafe)]
        unsafe extern "C" fn $name($($parameter: $type),*) -> Code {
            let call = |$gpu: &mut Gpus| {
                $gpu.check_uploads();
                $gpu.sticky.map_or(Ok(()), Err)?;
                // SAFETY: the caller's pointers are what NVIDIA's manual asks for.
                unsafe { $body };
                Ok(())
            };
            call(&mut GPUS.lock().expect("a panic here aborts")).err().unwrap_or(0)
        }
    )*};
}

driver! { gpu;
    cuInit(flags: u32) {}
    cuDriverGetVersion(version: *mut i32) { *version = 13_000 }
    cuDeviceGetCount(count: *mut i32) { *count = GPU_COUNT as i32 }
    cuDeviceGet(device: *mut i32, ordinal: i32) { *device = ordinal }
    cuDeviceGetName(name: *mut c_char, size: i32, device: i32) { name.copy_from(c"stand-in".as_ptr(), 9) }
    cuDeviceTotalMem_v2(size: *mut usize, device: i32) { *size = memory() }
    cuDeviceGetAttribute(value: *mut u32, attribute: u32, device: i32) {
        *value = match attribute {
            // The multiprocessors.
            16 => 2,
            // The compute capability.
            75 => setting("ARCH").unwrap_or(90) / 10,
            76 => setting("ARCH").unwrap_or(90) % 10,
            // The most shared memory of a multiprocessor, and of a block.
            81 => MOST_SHARED_BYTES + 1024,
            97 => MOST_SHARED_BYTES,
            // Whether there are memory pools.
            115 => 1,
            _ => return Err(INVALID_VALUE),
        }
    }

    // A GPU has one context, whose handle is 1 more than its ordinal.
    cuDevicePrimaryCtxRetain(context: *mut usize, device: i32) { *context = device as usize + 1 }
    cuDevicePrimaryCtxRelease_v2(device: i32) {}
    cuCtxGetCurrent(context: *mut usize) { *context = Streams::current().map_or(0, |ordinal| ordinal + 1) }
    cuCtxSetCurrent(context: usize) { Streams::make_current(context.checked_sub(1)) }
    cuCtxSynchronize() {
        for stream in gpu.streams.of_this_context()? {
            gpu.order.synchronize(stream)
        }
    }

    cuStreamCreate(stream: *mut usize, flags: u32) { *stream = gpu.streams.new_stream()? }
    cuStreamDestroy_v2(stream: usize) {}
    cuStreamIsCapturing(stream: usize, status: *mut u32) { *status = 0 }
    cuStreamSynchronize(stream: usize) {
        let stream = gpu.stream(stream)?;
        gpu.order.synchronize(stream.id)
    }
    cuStreamWaitEvent(stream: usize, event: usize, flags: u32) {
        let stream = gpu.stream(stream)?;
        gpu.order.wait(stream.id, event)
    }
    cuEventCreate(event: *mut usize, flags: u32) { *event = gpu.streams.new_event()? }
    cuEventDestroy_v2(event: usize) {}
    cuEventRecord(event: usize, stream: usize) {
        let stream = gpu.stream(stream)?;
        gpu.streams.check_event(event, stream)?;
        gpu.event_times.insert(event, gpu.time);
        gpu.order.record(event, stream.id)
    }
    cuEventSynchronize(event: usize) { gpu.order.synchronize(event) }
    cuEventElapsedTime(milliseconds: *mut f32, start: usize, end: usize) {
        *milliseconds = gpu.event_times[&end] - gpu.event_times[&start]
    }

    cuMemGetInfo_v2(free: *mut usize, total: *mut usize) {
        *total = memory();
        *free = memory() - gpu.in_use(Streams::current()?)
    }
    cuPointerGetAttributes(count: u32, attributes: *const u32, values: *const *mut u8, address: u64) {
        let Some((ordinal, extent)) = gpu.allocation_at(address) else { return Ok(()) };
        for index in 0..count as usize {
            let value = *values.add(index);
            match *attributes.add(index) {
                // The type of memory, its GPU, and where its allocation starts and how long it is.
                2 => *value.cast() = 2u32,
                9 => *value.cast() = ordinal as i32,
                11 => *value.cast() = extent.start,
                12 => *value.cast() = extent.end - extent.start,
                _ => return Err(INVALID_VALUE),
            }
        }
    }
    cuMemPoolCreate(pool: *mut usize, properties: usize) { *pool = 1 }
    cuMemPoolDestroy(pool: usize) {}
    cuMemPoolSetAttribute(pool: usize, attribute: u32, value: usize) {}
    cuMemAllocFromPoolAsync(address: *mut u64, size: usize, pool: usize, stream: usize) {
        *address = gpu.allocate(size, stream)?
    }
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
            let stream = gpu.stream(stream)?;
            gpu.order.synchronize(stream.id)
        }
    }
    cuMemcpyDtoDAsync_v2(to: u64, from: u64, size: usize, stream: usize) {
        let mut bytes = vec![0; size];
        gpu.read(from, &mut bytes, stream)?;
        gpu.write(to, &bytes, stream)?
    }

    cuModuleLoadDataEx(module: *mut usize, image: *const c_char, count: u32, options: *const u32, values: *const usize) {
        // The option with this number is the level of optimisation.
        let level = (0..count as usize).find(|&index| *options.add(index) == 7).map_or(4, |index| *values.add(index));
        let ptx = CStr::from_ptr(image).to_str().ok().filter(|text| text.contains(".entry"));
        *module = gpu.load(ptx.ok_or(NO_BINARY_FOR_GPU)?, level)?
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
    cuOccupancyMaxActiveBlocksPerMultiprocessor(blocks: *mut i32, function: usize, threads: i32, shared_bytes: usize) {
        *blocks = 1
    }
    cuLaunchKernel(
        function: usize, grid_x: u32, grid_y: u32, grid_z: u32, x: u32, y: u32, z: u32,
        shared_bytes: u32, stream: usize, parameters: *const *const u8, extra: usize
    ) {
        let launch = Launch { grid: [grid_x, grid_y, grid_z], block: [x, y, z], shared_bytes };
        gpu.launch(function, launch, stream, |index, size| from_raw_parts(*parameters.add(index), size))?
    }
}
