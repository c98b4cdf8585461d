//! Launches on the caller's pointers.

use std::ffi::{c_char, c_void};

use carry_chain_runtime::Error;
use carry_chain_runtime::untyped::{Pointer, RawOperand, RawStream, Settings};

use crate::{Device, Kernel, Status, guard, null, text};

/// A flag of `carry_chain_launch`: skips the range checks. A bad row then gets unspecified limbs.
pub const CARRY_CHAIN_UNCHECKED: u32 = 1;

/// An operand's rows, one after another, each with its least significant limb first.
#[repr(C)]
pub struct Operand {
    /// As in the spec.
    pub name: *const c_char,
    /// On the host or on a GPU.
    pub data: *const c_void,
    /// In bytes.
    pub size: usize,
    /// It is one value, which stands for all rows. A table is all its entries, whatever this says.
    pub shared: bool,
}

/// Room for a result's rows: one for a sum, and under `by` one for each group, which sets their count.
#[repr(C)]
pub struct Output {
    /// On the host or on a GPU. It may be exactly an operand's rows, which it then overwrites.
    pub data: *mut c_void,
    /// In bytes.
    pub size: usize,
}

/// Runs a kernel over a batch. The operands may be in any order, and the results are in the spec's.
///
/// The work is ordered on `stream`, a `cudaStream_t` or `CUstream`, which may be null. If rows are on
/// the host, this returns when the results are written. Otherwise it waits only for the range checks.
/// `flags` is 0 or `CARRY_CHAIN_UNCHECKED`.
///
/// # Safety
/// The arrays have these lengths, and each pointer in them is to `size` bytes. Memory on a GPU, and
/// the stream, are in that GPU's primary context, as those of the CUDA runtime are.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn carry_chain_launch(
    kernel: Option<&Kernel>,
    device: Option<&Device>,
    results: *const Output,
    result_count: usize,
    operands: *const Operand,
    operand_count: usize,
    stream: *mut c_void,
    flags: u32,
) -> Status {
    guard(|| {
        let kernel = &kernel.ok_or_else(|| null("the kernel"))?.kernel;
        let device = &device.ok_or_else(|| null("the device"))?.device;
        if flags & !CARRY_CHAIN_UNCHECKED != 0 {
            return Err(Error::Argument(format!("{flags:#x} is not a set of flags")));
        }
        let mut given = vec![None; kernel.operand_columns().len()];
        // SAFETY: the caller's promise.
        for operand in unsafe { array(operands, operand_count, "`operands`") }? {
            // SAFETY: the caller's promise.
            let name = unsafe { text(operand.name, "an operand's name") }?;
            let raw = RawOperand {
                pointer: locate(operand.data, operand.size, &format!("operand `{name}`"))?,
                is_shared: operand.shared,
            };
            kernel.give(&mut given, name, raw)?;
        }
        let operands = kernel.all_given(given)?;

        // SAFETY: the caller's promise.
        let results = unsafe { array(results, result_count, "`results`") }?
            .iter()
            .enumerate();
        let results = results
            .map(|(index, result)| locate(result.data, result.size, &format!("result {index}")));
        let results = results.collect::<Result<Vec<_>, _>>()?;
        // SAFETY: the caller's promise.
        unsafe {
            let settings = Settings {
                is_unchecked: flags & CARRY_CHAIN_UNCHECKED != 0,
                stream: Some(RawStream::new(stream.expose_provenance())),
                ..Settings::default()
            };
            kernel.run_raw(device, &operands, &results, &settings)
        }
    })
}

fn locate(data: *const c_void, size: usize, what: &str) -> Result<Pointer, Error> {
    if data.is_null() && size > 0 {
        return Err(null(what));
    } else if isize::try_from(size).is_err() {
        return Err(Error::Argument(format!("{what} cannot have {size} bytes")));
    }
    Pointer::locate(data.expose_provenance(), size, what)
}

/// # Safety
/// `start` is null, or the first of `count` that last for `'a`.
unsafe fn array<'a, T>(start: *const T, count: usize, what: &str) -> Result<&'a [T], Error> {
    match count {
        0 => Ok(&[]),
        _ if start.is_null() => Err(null(what)),
        // SAFETY: the caller's promise.
        _ => Ok(unsafe { std::slice::from_raw_parts(start, count) }),
    }
}
