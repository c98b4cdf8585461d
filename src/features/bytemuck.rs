//! Declared types as plain data. Their bytes are the stored form, as for `raw` and `from_raw`.

/// Implements `Pod`.
#[doc(hidden)]
#[macro_export]
macro_rules! __bytemuck_for {
    ($name:ident) => {
        // SAFETY: a declared type is its limbs, with no padding, and `from_raw` takes any.
        unsafe impl $crate::__private::bytemuck::Zeroable for $name {}
        // SAFETY: as above.
        unsafe impl $crate::__private::bytemuck::Pod for $name {}
    };
}
