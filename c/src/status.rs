//! How a failure reaches C: a status, and details that each thread keeps.

use std::cell::RefCell;
use std::ffi::{CString, c_char};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr;

use carry_chain_runtime::Error;

use crate::c_string;

/// What became of a call. After a failure, `carry_chain_error_message` says what to do.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(non_camel_case_types, reason = "the header has these names")]
pub enum Status {
    /// It succeeded.
    CARRY_CHAIN_OK = 0,
    /// The spec does not compile.
    CARRY_CHAIN_BAD_SPEC = 1,
    /// The arguments do not fit the kernel or each other.
    CARRY_CHAIN_BAD_ARGUMENT = 2,
    /// A value failed its range check, and nothing was written.
    CARRY_CHAIN_OUT_OF_RANGE = 3,
    /// There is no driver, or no such GPU.
    CARRY_CHAIN_NO_GPU = 4,
    /// The GPU or the host has no room.
    CARRY_CHAIN_OUT_OF_MEMORY = 5,
    /// The driver, its compiler or the kernel failed.
    CARRY_CHAIN_DEVICE_FAILED = 6,
    /// carry-chain has a bug.
    CARRY_CHAIN_BUG = 7,
}

#[derive(Default)]
struct Failure {
    message: CString,
    /// The operand and the row of a value that is out of range.
    place: Option<(CString, usize)>,
}

thread_local! {
    static LAST: RefCell<Failure> = RefCell::default();
}

/// The message of this thread's last failure. It lasts until the next.
#[unsafe(no_mangle)]
pub extern "C" fn carry_chain_error_message() -> *const c_char {
    last(|failure| Some(failure.message.as_ptr())).unwrap_or(c"".as_ptr())
}

/// The operand, if this thread's last failure was `CARRY_CHAIN_OUT_OF_RANGE`, and otherwise null.
#[unsafe(no_mangle)]
pub extern "C" fn carry_chain_error_operand() -> *const c_char {
    last(|failure| Some(failure.place.as_ref()?.0.as_ptr())).unwrap_or(ptr::null())
}

/// The first bad row of that operand, counted from 0.
#[unsafe(no_mangle)]
pub extern "C" fn carry_chain_error_row() -> usize {
    last(|failure| Some(failure.place.as_ref()?.1)).unwrap_or(0)
}

/// A thread that is ending may have lost its failure already.
fn last<T>(read: impl FnOnce(&Failure) -> Option<T>) -> Option<T> {
    LAST.try_with(|last| read(&last.borrow())).ok()?
}

/// Does `work`, and keeps its error or its panic from crossing into C.
pub(crate) fn guard(work: impl FnOnce() -> Result<(), Error>) -> Status {
    let mut place = None;
    // The runtime's caches are whole between statements, so they can be used after a panic.
    let (status, message) = match catch_unwind(AssertUnwindSafe(work)) {
        Ok(Ok(())) => return Status::CARRY_CHAIN_OK,
        Ok(Err(mut error)) => {
            place = error
                .place()
                .map(|(operand, row)| (c_string(operand), *row));
            let status = match error {
                _ if place.is_some() => Status::CARRY_CHAIN_OUT_OF_RANGE,
                Error::Spec(_) => Status::CARRY_CHAIN_BAD_SPEC,
                Error::Argument(_) => Status::CARRY_CHAIN_BAD_ARGUMENT,
                Error::NoGpu(_) => Status::CARRY_CHAIN_NO_GPU,
                Error::OutOfMemory(_) => Status::CARRY_CHAIN_OUT_OF_MEMORY,
                _ => Status::CARRY_CHAIN_DEVICE_FAILED,
            };
            (status, error.to_string())
        }
        Err(panic) => {
            let owned = panic.downcast_ref::<String>().map(String::as_str);
            let cause = owned.or(panic.downcast_ref().copied()).unwrap_or("a panic");
            (
                Status::CARRY_CHAIN_BUG,
                format!("carry-chain has a bug: {cause}"),
            )
        }
    };
    let message = c_string(&message);
    let _ = LAST.try_with(|last| last.replace(Failure { message, place }));
    status
}

#[cfg(test)]
mod tests {
    use std::ffi::CStr;

    use super::*;

    #[test]
    fn a_panic_becomes_a_status() {
        assert_eq!(guard(|| panic!("lost a carry")), Status::CARRY_CHAIN_BUG);
        // SAFETY: it is a string, until this thread fails again.
        let message = unsafe { CStr::from_ptr(carry_chain_error_message()) };
        assert_eq!(message, c"carry-chain has a bug: lost a carry");
    }
}
