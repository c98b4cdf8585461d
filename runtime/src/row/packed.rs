//! The types that can be copied to and from a device as bytes.

use std::alloc::{Layout, alloc_zeroed};

use cudarc::driver::{DeviceRepr, ValidAsZeroBits};

use super::Holds;
use super::marker::Arrays;
use crate::Error;

/// A [`Row`](super::Row) whose bytes go to a device as they are, so that a [`Buffer`](crate::Buffer)
/// can hold it: every row but num-bigint's.
///
/// # Safety
/// Only carry-chain implements it. The type has no padding, and unless it holds `bool`s, every
/// pattern of bits is a value.
pub unsafe trait Packed: Copy + Send + Sync + 'static {
    #[doc(hidden)]
    type Family;
    /// Each byte must be 0 or 1.
    #[doc(hidden)]
    const IS_BOOL: bool = false;
    #[doc(hidden)]
    fn holds() -> Holds;
}

/// A row that cudarc takes too: an integer, a float, a `bool`, a type that `carry_chain!` declares, or
/// an array of these, such as `[u32; 8]`.
pub trait Element: Packed + DeviceRepr + ValidAsZeroBits {}

impl<T: Packed + DeviceRepr + ValidAsZeroBits> Element for T {}

macro_rules! primitives {
    ($holds:ident: $($type:ty),*) => {$(
        // SAFETY: a primitive has no padding, and only `bool` has patterns that are not values.
        unsafe impl Packed for $type {
            type Family = Arrays;
            const IS_BOOL: bool = matches!(Holds::$holds, Holds::Bools);
            fn holds() -> Holds {
                Holds::$holds
            }
        }
    )*};
}

primitives!(Bools: bool);
primitives!(Limb: u32, u64);
primitives!(Bytes: u8, u16, u128, i8, i16, i32, i64, i128, f32, f64);

// SAFETY: an array adds no padding and no invalid patterns to its elements.
unsafe impl<T: Packed, const N: usize> Packed for [T; N] {
    type Family = T::Family;
    const IS_BOOL: bool = T::IS_BOOL;
    fn holds() -> Holds {
        match T::holds() {
            Holds::Limb => Holds::Bytes,
            other => other,
        }
    }
}

pub(crate) fn bytes_of<T: Packed>(values: &[T]) -> &[u8] {
    // SAFETY: there is no padding, so every byte is initialised.
    unsafe { std::slice::from_raw_parts(values.as_ptr().cast(), size_of_val(values)) }
}

/// Elements borrowed as bytes that a device may fill with anything.
pub struct RawBytes<'a> {
    pub(crate) bytes: &'a mut [u8],
    are_bools: bool,
}

impl<'a> RawBytes<'a> {
    pub(crate) fn new<T: Packed>(values: &'a mut [T]) -> Self {
        // SAFETY: every byte is initialised. Any bytes written are a value, except of a `bool`,
        // which `drop` repairs before the borrow ends; nothing is written after a `forget`.
        let bytes = unsafe {
            std::slice::from_raw_parts_mut(values.as_mut_ptr().cast(), size_of_val(values))
        };
        Self {
            bytes,
            are_bools: T::IS_BOOL,
        }
    }
}

impl Drop for RawBytes<'_> {
    fn drop(&mut self) {
        if self.are_bools {
            self.bytes
                .iter_mut()
                .for_each(|byte| *byte = u8::from(*byte != 0));
        }
    }
}

/// `len` zeros, whose pages the system provides only when they are touched.
pub(crate) fn zeroed<T: Packed>(len: usize) -> Result<Vec<T>, Error> {
    let layout = Layout::array::<T>(len).map_err(|_| no_room::<T>(len))?;
    let start = match layout.size() {
        0 => std::ptr::dangling_mut(),
        // SAFETY: the size is not zero.
        _ => unsafe { alloc_zeroed(layout) }.cast::<T>(),
    };
    if start.is_null() {
        return Err(no_room::<T>(len));
    }
    // SAFETY: it has the layout of `len` elements, from the global allocator, and zero is a value.
    Ok(unsafe { Vec::from_raw_parts(start, len, len) })
}

pub(super) fn no_room<T>(len: usize) -> Error {
    let size = size_of::<T>();
    Error::OutOfMemory(format!(
        "the host has no room for {len} elements of {size} bytes: use smaller batches"
    ))
}
