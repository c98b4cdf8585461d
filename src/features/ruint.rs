//! Between an unsigned declared integer and ruint's `Uint` of the same width.

/// Implements `From` both ways.
#[doc(hidden)]
#[macro_export]
macro_rules! __ruint_for {
    (unsigned $name:ident, $bits:literal, $u64s:literal) => {
        impl ::core::convert::From<$crate::__private::row::ruint::Uint<$bits, $u64s>> for $name {
            #[inline]
            fn from(value: $crate::__private::row::ruint::Uint<$bits, $u64s>) -> Self {
                Self($crate::__private::library::limbs::repack(value.as_limbs()))
            }
        }

        impl ::core::convert::From<$name> for $crate::__private::row::ruint::Uint<$bits, $u64s> {
            #[inline]
            fn from(value: $name) -> Self {
                Self::from_limbs($crate::__private::library::limbs::repack(&value.0))
            }
        }
    };
    ($($other:tt)*) => {};
}
