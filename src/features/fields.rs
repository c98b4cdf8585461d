//! Between a declared field and the same field of arkworks or Plonky3, by way of the plain value. So
//! the two may differ in form, and in the size of their limbs.

use carry_chain_runtime::row::foreign::{Foreign, PrimeField, assert_same_tower};

use crate::Field;
use crate::library::limbs::{Array, fill, word};

/// Whether two numbers in limbs are equal, however many zeros lead them.
pub const fn is_same_number(x: &[u64], y: &[u64]) -> bool {
    match (x, y) {
        ([], []) => true,
        ([x, x_rest @ ..], [y, y_rest @ ..]) => *x == *y && is_same_number(x_rest, y_rest),
        ([first, rest @ ..], []) | ([], [first, rest @ ..]) => {
            *first == 0 && is_same_number(rest, &[])
        }
    }
}

/// `theirs` as a declared type of the same modulus and degree.
#[track_caller]
pub fn from_foreign<Theirs: Foreign, Ours: Field>(theirs: Theirs) -> Ours {
    assert_same_tower::<Theirs, Ours>();
    let mut limbs = Ours::Limbs::ZERO;
    let places = limbs.flat_mut().chunks_mut(Ours::MODULUS.len());
    for (place, coefficient) in places.zip(theirs.coefficients()) {
        let plain = coefficient.to_plain();
        fill(place, |index| word(plain.as_ref(), index));
    }
    Ours::from_limbs(limbs).expect("the modulus is the same")
}

/// The reverse.
#[track_caller]
pub fn to_foreign<Theirs: Foreign, Ours: Field>(ours: Ours) -> Theirs {
    assert_same_tower::<Theirs, Ours>();
    let limbs = ours.to_limbs();
    let length = Ours::MODULUS.len();
    Theirs::from_coefficients(|index| {
        let plain = &limbs.flat()[index * length..][..length];
        PrimeField::from_plain(|limb| {
            u64::from(word(plain, 2 * limb + 1)) << 32 | u64::from(word(plain, 2 * limb))
        })
    })
}

/// Implements `From` both ways for each foreign type. Another modulus or degree fails the build.
#[doc(hidden)]
#[macro_export]
macro_rules! __conversions {
    ($name:ident: $([$($parameters:tt)*] $theirs:ty),*) => {$(
        impl<$($parameters)*> ::core::convert::From<$theirs> for $name {
            #[track_caller]
            fn from(value: $theirs) -> Self {
                $crate::__conversions!(@check $name, $theirs);
                $crate::__private::from_foreign(value)
            }
        }

        impl<$($parameters)*> ::core::convert::From<$name> for $theirs {
            #[track_caller]
            fn from(value: $name) -> Self {
                $crate::__conversions!(@check $name, $theirs);
                $crate::__private::to_foreign(value)
            }
        }
    )*};
    (@check $name:ident, $theirs:ty) => {
        const {
            let modulus = <<$theirs as __Foreign>::Prime as $crate::__private::row::foreign::PrimeField>::MODULUS;
            ::core::assert!($crate::__private::is_same_number(modulus, __VALUES.modulus()), "the two fields have different moduli");
            ::core::assert!(<$theirs as __Foreign>::DEGREE == <$name as $crate::Field>::DEGREE, "the two extensions have different degrees");
        }
    };
}

/// The conversions of arkworks' types.
#[cfg(feature = "arkworks")]
#[doc(hidden)]
#[macro_export]
macro_rules! __arkworks_for {
    ($shape:ident $name:ident) => {
        $crate::__arkworks_for!($shape $name, v0_5);
        $crate::__arkworks_for!($shape $name, v0_6);
    };
    (prime $name:ident, $version:ident) => {
        const _: () = {
            use $crate::__private::row::{arkworks::$version as ark, foreign::Foreign as __Foreign};
            $crate::__conversions!($name: [__Config: ark::MontConfig<__N>, const __N: usize] ark::Prime<__Config, __N>);
        };
    };
    (extension $name:ident, $version:ident) => {
        const _: () = {
            use $crate::__private::row::{arkworks::$version as ark, foreign::Foreign as __Foreign};
            $crate::__conversions!($name:
                [__Config: ark::QuadExtConfig<BaseField: __Foreign>] ark::QuadExtField<__Config>,
                [__Config: ark::CubicExtConfig<BaseField: __Foreign>] ark::CubicExtField<__Config>);
        };
    };
    ($($integer:tt)*) => {};
}

/// The conversions of Plonky3's types.
#[cfg(feature = "plonky3")]
#[doc(hidden)]
#[macro_export]
macro_rules! __plonky3_for {
    ($shape:ident $name:ident) => {
        $crate::__plonky3_for!($shape $name, v0_4);
        $crate::__plonky3_for!($shape $name, v0_8);
        $crate::__plonky3_for!(cubic $shape $name, v0_8);
    };
    (prime $name:ident, $version:ident) => {
        $crate::__plonky3_for!(@ $name, $version: [__Parameters: p3::FieldParameters] p3::MontyField31<__Parameters>);
    };
    (mersenne $name:ident, $version:ident) => {
        $crate::__plonky3_for!(@ $name, $version: [] p3::Mersenne31);
    };
    (goldilocks $name:ident, $version:ident) => {
        $crate::__plonky3_for!(@ $name, $version: [] p3::Goldilocks);
    };
    (extension $name:ident, $version:ident) => {
        $crate::__plonky3_for!(@ $name, $version:
            [__Base: p3::BinomiallyExtendable<__D> + __Foreign, const __D: usize] p3::BinomialExtensionField<__Base, __D>,
            [__Base: p3::QuinticTrinomialExtendable + __Foreign] p3::QuinticTrinomialExtensionField<__Base>);
    };
    (cubic extension $name:ident, $version:ident) => {
        $crate::__plonky3_for!(@ $name, $version:
            [__Base: p3::CubicTrinomialExtendable + __Foreign] p3::CubicTrinomialExtensionField<__Base>);
    };
    (@ $name:ident, $version:ident: $($types:tt)*) => {
        const _: () = {
            use $crate::__private::row::{foreign::Foreign as __Foreign, plonky3::$version as p3};
            $crate::__conversions!($name: $($types)*);
        };
    };
    ($($other:tt)*) => {};
}
