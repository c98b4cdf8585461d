//! Declared types as the rows of a kernel, and as what it can be over.

use carry_chain_runtime::row::Holds;
use carry_chain_runtime::row::marker::{Arrays, Choice, Suits, stored};

use crate::kinds::{Lazy, MaybeLazy, Montgomery, OtherRadix, Plain, Signed, Unsigned};
use crate::{Factor, Field, Packed, cudarc};

/// `$shown` is how the runtime displays the type's values. `$bits` are those of one coefficient.
#[doc(hidden)]
#[macro_export]
macro_rules! __runtime_for {
    ($name:ident: $over:ident, $shown:literal, $clauses:literal, $bits:literal, $u64s:literal) => {
        // SAFETY: a declared type is its limbs, with no padding, and `from_raw` takes any.
        unsafe impl $crate::Packed for $name {
            type Family = $crate::__runtime::Arrays;
            fn holds() -> $crate::__runtime::Holds {
                $crate::__runtime::Holds::Values($crate::__runtime::Cow::Borrowed($shown))
            }
        }
        // SAFETY: as above.
        unsafe impl $crate::cudarc::driver::DeviceRepr for $name {}
        // SAFETY: as above.
        unsafe impl $crate::cudarc::driver::ValidAsZeroBits for $name {}

        #[doc(hidden)]
        #[diagnostic::do_not_recommend]
        impl $crate::__runtime::Over for $name {
            type Words = __Coefficient;
            fn clauses() -> $crate::__runtime::Cow<'static, str> {
                $crate::__runtime::Cow::Borrowed($clauses)
            }
        }
        #[doc(hidden)]
        #[diagnostic::do_not_recommend]
        impl $crate::__runtime::$over for $name {}

        $crate::__runtime_for!(@takes $name, $bits, $u64s, [__Array],
            $crate::__runtime::Scalar<__Array, __Width, __Modulus, __Form>);
        $crate::__runtime_for!(@takes $name, $bits, $u64s, [__Array, __Base, const __DEGREE: usize],
            $crate::__runtime::Tower<$crate::__runtime::Scalar<__Array, __Width, __Base, __Form>, __DEGREE, __Modulus>);
    };
    (@takes $name:ident, $bits:literal, $u64s:literal, [$($parameters:tt)*], $marker:ty) => {
        #[doc(hidden)]
        impl<__Modulus, __Width, __Form, $($parameters)*> $crate::__runtime::Takes<$name> for $marker
        where
            __Modulus: $crate::kinds::ModulusOf<$name>,
            __Modulus::Then<__Width>: $crate::__runtime::WidthOf<$name, $crate::__runtime::Bits<$bits, $u64s>>,
            __Modulus::Then<__Form>: $crate::kinds::FormOf<$name>,
        {
        }
    };
}

// SAFETY: it is values of a declared type, with nothing between them.
unsafe impl<T: Field> Packed for Factor<T> {
    type Family = Arrays;
    fn holds() -> Holds {
        Holds::Bytes
    }
}
// SAFETY: as above.
unsafe impl<T: Field> cudarc::driver::DeviceRepr for Factor<T> {}
// SAFETY: as above.
unsafe impl<T: Field> cudarc::driver::ValidAsZeroBits for Factor<T> {}

/// Says which forms suit the types of other crates.
macro_rules! suits {
    ($($stored:ident: $($form:ty),*;)*) => {$($(
        #[diagnostic::do_not_recommend]
        impl<T> Suits<T, stored::$stored> for $form {}
    )*)*};
}

suits! {
    Scaled: Montgomery, MaybeLazy<Montgomery>;
    Natural: Unsigned, Lazy<Unsigned>, MaybeLazy<Unsigned>, Plain, Lazy<Plain>, MaybeLazy<Plain>;
    Reduced: Plain, MaybeLazy<Plain>;
    Signed: Signed;
}

/// Says which of its three types each form chooses.
macro_rules! choices {
    ($($chosen:ident: $($form:ty),*;)*) => {$($(
        impl Choice for $form {
            type Of<IfNatural, IfSigned, IfScaled> = $chosen;
        }
    )*)*};
}

choices! {
    IfNatural: Unsigned, Plain;
    IfSigned: Signed;
    IfScaled: Montgomery, OtherRadix;
}

impl<Form: Choice> Choice for Lazy<Form> {
    type Of<IfNatural, IfSigned, IfScaled> = Form::Of<IfNatural, IfSigned, IfScaled>;
}
