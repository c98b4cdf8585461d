//! carry-chain's kernels as a C library. `include/carry_chain.h` is generated from this crate, so its
//! comments are written for C.

mod launch;
mod status;

use std::ffi::{CStr, CString, c_char};
use std::ptr;

use carry_chain_runtime::driver::KeepContext;
use carry_chain_runtime::{self as runtime, Error};
pub use launch::*;
pub use status::*;

/// A GPU, several of them, or the emulator. It keeps the code that was compiled for it.
pub struct Device {
    device: runtime::Device,
    name: CString,
}

/// A formula over batches. It is compiled for a device when it is first launched there.
pub struct Kernel {
    kernel: runtime::Kernel,
    operand_names: Vec<CString>,
}

/// Opens "auto", "cuda", "cuda:N", "cuda:all", a list such as "cuda:0,2", or "emulator".
/// On failure `*device` is null.
///
/// # Safety
/// `name` is a string, and `device` can be written.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn carry_chain_device_open(
    name: *const c_char,
    device: *mut *mut Device,
) -> Status {
    let open = || {
        // SAFETY: the caller's promise.
        let name = unsafe { text(name, "the device's name") }?;
        let _keep = (name != "emulator").then(KeepContext::new);
        let device: runtime::Device = name.parse()?;
        Ok(Device {
            name: c_string(&device.to_string()),
            device,
        })
    };
    // SAFETY: the caller's promise.
    unsafe { create(device, open) }
}

/// Waits for the GPU, and frees the device's code and memory. Null is ignored.
///
/// # Safety
/// The device is not used again.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn carry_chain_device_close(device: *mut Device) {
    if device.is_null() {
        return;
    }
    // SAFETY: the caller's promise.
    let device = unsafe { Box::from_raw(device) };
    guard(|| {
        let _keep = device.device.is_gpu().then(KeepContext::new);
        drop(device);
        Ok(())
    });
}

/// What the device is, such as "cuda:0 (NVIDIA H100)". It lasts as long as the device.
#[unsafe(no_mangle)]
pub extern "C" fn carry_chain_device_name(device: Option<&Device>) -> *const c_char {
    device.map_or(ptr::null(), |device| device.name.as_ptr())
}

/// Whether the device is not the emulator.
#[unsafe(no_mangle)]
pub extern "C" fn carry_chain_device_is_gpu(device: Option<&Device>) -> bool {
    device.is_some_and(|device| device.device.is_gpu())
}

/// Checks a spec such as "a * b mod m over 64 limbs". On failure `*kernel` is null.
///
/// # Safety
/// `spec` is a string, and `kernel` can be written.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn carry_chain_kernel_new(
    spec: *const c_char,
    kernel: *mut *mut Kernel,
) -> Status {
    let new = || {
        // SAFETY: the caller's promise.
        let kernel = runtime::Kernel::new(unsafe { text(spec, "the spec") }?)?;
        Ok(Kernel {
            operand_names: kernel.operands().map(c_string).collect(),
            kernel,
        })
    };
    // SAFETY: the caller's promise.
    unsafe { create(kernel, new) }
}

/// Frees a kernel. Launches that are queued still run. Null is ignored.
///
/// # Safety
/// The kernel is not used again.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn carry_chain_kernel_free(kernel: *mut Kernel) {
    if !kernel.is_null() {
        // SAFETY: the caller's promise.
        drop(unsafe { Box::from_raw(kernel) });
    }
}

/// The name of an operand, in order of first use, or null past the last. It lasts as long as the kernel.
#[unsafe(no_mangle)]
pub extern "C" fn carry_chain_operand_name(kernel: Option<&Kernel>, index: usize) -> *const c_char {
    let name = kernel.and_then(|kernel| kernel.operand_names.get(index));
    name.map_or(ptr::null(), |name| name.as_ptr())
}

/// The bytes in a row of an operand, or 0 past the last.
#[unsafe(no_mangle)]
pub extern "C" fn carry_chain_operand_size(kernel: Option<&Kernel>, index: usize) -> usize {
    let column = kernel.and_then(|kernel| kernel.kernel.operand_columns().get(index));
    column.map_or(0, |column| column.size())
}

/// The bytes in a row of a result, or 0 past the last.
#[unsafe(no_mangle)]
pub extern "C" fn carry_chain_result_size(kernel: Option<&Kernel>, index: usize) -> usize {
    let column = kernel.and_then(|kernel| kernel.kernel.result_columns().get(index));
    column.map_or(0, |column| column.size())
}

/// Gives the caller what `make` makes, or else null.
///
/// # Safety
/// `place` is null, or can be written.
unsafe fn create<T>(place: *mut *mut T, make: impl FnOnce() -> Result<T, Error>) -> Status {
    guard(|| {
        if place.is_null() {
            return Err(null("the place for the new object"));
        }
        // SAFETY: the caller's promise.
        unsafe {
            place.write(ptr::null_mut());
            place.write(Box::into_raw(Box::new(make()?)));
        }
        Ok(())
    })
}

/// # Safety
/// `text` is null, or a string that lasts for `'a`.
unsafe fn text<'a>(text: *const c_char, what: &str) -> Result<&'a str, Error> {
    if text.is_null() {
        return Err(null(what));
    }
    // SAFETY: the caller's promise.
    let text = unsafe { CStr::from_ptr(text) }.to_str();
    text.map_err(|_| Error::Argument(format!("{what} is not UTF-8")))
}

fn null(what: &str) -> Error {
    Error::Argument(format!("{what} is a null pointer"))
}

fn c_string(text: &str) -> CString {
    CString::new(text.replace('\0', "")).unwrap_or_default()
}
