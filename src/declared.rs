//! What a type has only when the macro declares it, and not from `emit rust`: whatever involves
//! other types, or `unsafe`.

use core::sync::atomic::{AtomicU32, Ordering};

use crate::library::formulas::FieldFormulas;
use crate::library::limbs::{Array, from_words, repack, word, words_in};
use crate::{Field, Integer};

/// An extension, and what its coefficients are.
pub trait Extension {
    /// Their modulus and their form, from [`crate::kinds`], and their limbs.
    type Coefficients;
}

/// A declared type for the coefficients of the extension `E`.
///
/// Each prime field has an impl of its own. One for all of them would overlap with every other impl
/// of `From` or `Mul` that an extension might have.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not the base field of `{E}`",
    note = "the base field is declared with the same modulus, limbs and form, and no `adjoin`"
)]
pub trait BaseOf<E>: Field {}

/// Coefficient `index` of `value`.
#[inline(always)]
pub fn coefficient<E: Field, Base: BaseOf<E>>(value: E, index: usize) -> Base {
    let limbs = value.raw();
    let start = index * size_of::<Base>() / 4;
    Base::from_raw(from_words(|place| word(limbs.flat(), start + place)))
}

/// The member of `E` whose first coefficients are these, and whose others are 0.
#[inline(always)]
pub fn from_coefficients<E: Field, Base: BaseOf<E>>(coefficients: &[Base]) -> E {
    let length = size_of::<Base>() / 4;
    E::from_raw(from_words(|place| match coefficients.get(place / length) {
        Some(coefficient) => word(coefficient.raw().flat(), place % length),
        None => 0,
    }))
}

/// `value * factor`, in one product for each coefficient.
#[inline(always)]
pub fn scale<E: Field, Base: BaseOf<E>>(value: E, factor: Base) -> E {
    E::Formulas::scale(value, repack(factor.raw().flat()))
}

/// Adds `x` word by word, each atomically, and takes each carry along.
///
/// # Safety
///
/// `total` is valid for writes, and nothing else reads or writes it meanwhile but this function.
#[inline(always)]
pub unsafe fn atomic_add<T: Integer>(total: *mut T, x: T) {
    let limbs = x.raw();
    let mut carry = false;
    for index in 0..words_in(limbs.flat()) {
        let (addend, wrapped) = word(limbs.flat(), index).overflowing_add(u32::from(carry));
        carry = wrapped;
        if addend != 0 {
            let is_swapped = cfg!(target_endian = "big") && size_of::<T::Limb>() == 8;
            let place = index ^ usize::from(is_swapped);
            // SAFETY: the type is its words, and every access to them is atomic.
            let word = unsafe { AtomicU32::from_ptr(total.cast::<u32>().add(place)) };
            carry = word
                .fetch_add(addend, Ordering::Relaxed)
                .overflowing_add(addend)
                .1;
        }
    }
}

/// The impls of one declared type. `__Limbs` and `__Coefficient` are its arrays.
#[doc(hidden)]
#[macro_export]
macro_rules! __declared {
    (number $name:ident, $modulus:ty, $form:ty, $lazy_operand:ty) => {
        #[doc(hidden)]
        impl $crate::kinds::ModulusOf<$name> for $modulus {
            type Then<__Next> = __Next;
        }
        #[doc(hidden)]
        impl $crate::kinds::FormOf<$name> for $form {}
        #[doc(hidden)]
        #[diagnostic::do_not_recommend]
        impl $crate::kinds::FormOf<$name> for $lazy_operand {}
        #[doc(hidden)]
        impl $crate::kinds::LimbsOf<$name> for __Limbs {
            #[inline(always)]
            fn of(value: &$name) -> Self {
                value.0
            }
        }

        #[doc(hidden)]
        impl<__Wanted, __Modulus, __Form> $crate::__private::Operand<__Wanted, __Modulus, __Form>
            for $name
        where
            __Modulus: $crate::kinds::ModulusOf<$name>,
            __Wanted: $crate::kinds::LimbsOf<$name>,
            __Modulus::Then<__Form>: $crate::kinds::FormOf<$name>,
        {
            #[inline(always)]
            fn read(&self) -> __Wanted {
                __Wanted::of(self)
            }
        }

        // SAFETY: the struct is its limbs, and an attribute that would change its size is refused.
        #[doc(hidden)]
        unsafe impl<__Modulus, __Form> $crate::__private::Stored<__Limbs, __Modulus, __Form>
            for $name
        where
            __Modulus: $crate::kinds::ModulusOf<$name>,
            __Modulus::Then<__Form>: $crate::kinds::FormOf<$name>,
        {
        }
    };
    (atomic_add $name:ident) => {
        impl $name {
            /// Adds `x` to `*total`, in any number of threads at once. The total is exact once all have
            /// finished, in whatever order they ran.
            ///
            /// # Safety
            ///
            /// `total` is valid for writes, and until then nothing else reads or writes it.
            #[inline(always)]
            pub unsafe fn atomic_add(total: *mut Self, x: Self) {
                // SAFETY: the caller's promise is the same.
                unsafe { $crate::__private::atomic_add(total, x) }
            }
        }
    };
    (base $name:ident, $modulus:ty, $form:ty) => {
        #[doc(hidden)]
        #[diagnostic::do_not_recommend]
        impl<__Extension> $crate::__private::BaseOf<__Extension> for $name where
            __Extension: $crate::__private::Extension<Coefficients = ($modulus, $form, __Limbs)>
        {
        }
    };
    (extension $name:ident, $modulus:ty, $form:ty) => {
        #[doc(hidden)]
        impl $crate::__private::Extension for $name {
            type Coefficients = ($modulus, $form, __Coefficient);
        }

        /// From the type of its coefficients.
        impl<__Base: $crate::__private::BaseOf<$name>> ::core::convert::From<__Base> for $name {
            #[inline(always)]
            fn from(value: __Base) -> Self {
                $crate::__private::from_coefficients(&[value])
            }
        }

        /// By the type of its coefficients.
        impl<__Base: $crate::__private::BaseOf<$name>> ::core::ops::Mul<__Base> for $name {
            type Output = Self;

            #[inline(always)]
            fn mul(self, factor: __Base) -> Self {
                $crate::__private::scale(self, factor)
            }
        }

        impl<__Base: $crate::__private::BaseOf<$name>> ::core::ops::MulAssign<__Base> for $name {
            #[inline(always)]
            fn mul_assign(&mut self, factor: __Base) {
                *self = $crate::__private::scale(*self, factor);
            }
        }
    };
    (coefficients $name:ident, $degree:literal) => {
        impl $name {
            /// Its coefficients, lowest first, as the type that is declared with no `adjoin`.
            #[inline(always)]
            pub fn coefficients<Base: $crate::__private::BaseOf<Self>>(self) -> [Base; $degree] {
                ::core::array::from_fn(|index| $crate::__private::coefficient(self, index))
            }
        }
    };
    (from_coefficients $name:ident, $degree:literal) => {
        impl $name {
            /// The value with these coefficients, lowest first.
            #[inline(always)]
            pub fn from_coefficients<Base: $crate::__private::BaseOf<Self>>(
                coefficients: [Base; $degree],
            ) -> Self {
                $crate::__private::from_coefficients(&coefficients)
            }
        }
    };
}
