//! The types that can be copied to and from a device as bytes.

use cudarc::driver::{DeviceRepr, ValidAsZeroBits};

use crate::Error;

/// What a batch is made of: an integer, a float, a `bool`, or an array of these, such as `[u32; 8]`.
pub trait Element: Plain {}

impl<T: Plain> Element for T {}

/// The private half of [`Element`].
///
/// # Safety
/// The type has no padding. Unless `IS_BOOL`, every pattern of bits is a value.
pub unsafe trait Plain:
    Copy + Send + Sync + 'static + bytemuck::Zeroable + DeviceRepr + ValidAsZeroBits
{
    /// Each byte must be 0 or 1.
    const IS_BOOL: bool = false;
    /// A number may take several of these.
    const IS_LIMB: bool = false;
}

macro_rules! plain {
    ($($type:ty $(: $flag:ident)?),*) => {$(
        // SAFETY: a primitive has no padding, and only `bool` has patterns that are not values.
        unsafe impl Plain for $type {
            $(const $flag: bool = true;)?
        }
    )*};
}

plain!(bool: IS_BOOL, u32: IS_LIMB, u64: IS_LIMB);
plain!(u8, u16, u128, i8, i16, i32, i64, i128, f32, f64);

// SAFETY: an array adds no padding and no invalid patterns to its elements.
unsafe impl<T: Plain, const N: usize> Plain for [T; N] {
    const IS_BOOL: bool = T::IS_BOOL;
}

pub(crate) fn bytes_of<T: Element>(values: &[T]) -> &[u8] {
    // SAFETY: an element has no padding, so every byte is initialised.
    unsafe { std::slice::from_raw_parts(values.as_ptr().cast(), size_of_val(values)) }
}

/// Elements borrowed as bytes that a device may fill with anything.
pub struct RawBytes<'a> {
    pub(crate) bytes: &'a mut [u8],
    are_bools: bool,
}

impl<'a> RawBytes<'a> {
    pub(crate) fn new<T: Element>(values: &'a mut [T]) -> Self {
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
pub(crate) fn zeroed<T: Element>(len: usize) -> Result<Vec<T>, Error> {
    bytemuck::allocation::try_zeroed_vec(len).map_err(|()| {
        let size = size_of::<T>();
        Error::OutOfMemory(format!(
            "the host has no room for {len} elements of {size} bytes: use smaller batches"
        ))
    })
}
