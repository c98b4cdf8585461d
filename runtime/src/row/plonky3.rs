//! Plonky3's fields and their extensions as rows, with nothing converted. The modulus and the
//! extension are compared with the spec's when the call runs.

use carry_chain_syntax::Value;

use super::foreign::{Foreign, PrimeField, extended, rows};
use super::marker::{Bits, Scalar, Suits, Takes, Tower, WidthOf, stored};

/// A prime field that is one integer of `$bits` bits, and is stored times 2^`$scale`.
macro_rules! prime {
    ([$($parameters:tt)*] $type:ty: $limb:ident of $bits:literal, mod $modulus:expr, scale $scale:expr,
        $stored:ident, lazy $lazy:literal, second zero $has_second_zero:literal) => {
        impl<$($parameters)*> PrimeField for $type {
            const MODULUS: &'static [u64] = &[$modulus];
            const HAS_SECOND_ZERO: bool = $has_second_zero;
            type Words = [$limb; 1];

            fn to_plain(self) -> impl AsRef<[u64]> {
                [PrimeField64::as_canonical_u64(&self)]
            }

            fn from_plain(limb: impl Fn(usize) -> u64) -> Self {
                PrimeCharacteristicRing::from_u64(limb(0))
            }
        }

        // SAFETY: it is its own one coefficient.
        unsafe impl<$($parameters)*> Foreign for $type {
            type Prime = Self;
            const DEGREE: usize = 1;

            fn value() -> Value {
                Value {
                    bits: $bits,
                    modulus: Some(Self::MODULUS[0].into()),
                    scale: $scale,
                    lazy: $lazy,
                    ..Value::default()
                }
            }
        }

        rows!([$($parameters)*] $type);

        impl<Limbs, Width, Modulus, Form, $($parameters)*> Takes<$type> for Scalar<Limbs, Width, Modulus, Form>
        where
            Width: WidthOf<$type, Bits<$bits, 1>>,
            Form: Suits<$type, stored::$stored>,
        {
        }
    };
}

/// An extension of `Base` by a generator whose power of `$degree` is the polynomial `$power` in it.
macro_rules! extension {
    ([$($parameters:tt)*] $type:ty: $degree:expr, $power:expr) => {
        // SAFETY: it is `repr(transparent)` over an array of its coefficients in `Base`.
        unsafe impl<$($parameters)*> Foreign for $type {
            type Prime = <Base as Foreign>::Prime;
            const DEGREE: usize = $degree * <Base as Foreign>::DEGREE;

            fn value() -> Value {
                extended($degree, &$power)
            }
        }

        rows!([$($parameters)*] $type);

        #[diagnostic::do_not_recommend]
        impl<Marker, const DEGREE: usize, Modulus, $($parameters)*> Takes<$type> for Tower<Marker, DEGREE, Modulus> {}
    };
}

/// To rustc each version of the crates has other types.
macro_rules! version {
    ($field:ident, $monty:ident, $mersenne:ident, $goldilocks:ident) => {
        pub use ::$field::extension::{BinomialExtensionField, BinomiallyExtendable};
        pub use ::$field::extension::{QuinticTrinomialExtendable, QuinticTrinomialExtensionField};
        use ::$field::{PrimeCharacteristicRing, PrimeField64};
        pub use ::$goldilocks::Goldilocks;
        pub use ::$mersenne::Mersenne31;
        pub use ::$monty::{FieldParameters, MontyField31};

        prime!([P: FieldParameters] MontyField31<P>: u32 of 32, mod P::PRIME as u64,
            scale P::MONTY_BITS as usize, Scaled, lazy false, second zero false);
        prime!([] Mersenne31: u32 of 32, mod (1 << 31) - 1, scale 0, Reduced, lazy false, second zero true);
        prime!([] Goldilocks: u64 of 64, mod 0xffff_ffff_0000_0001, scale 0, Natural, lazy true, second zero false);

        extension!([Base: BinomiallyExtendable<D> + Foreign, const D: usize] BinomialExtensionField<Base, D>:
            D, [Base::W]);
        extension!([Base: QuinticTrinomialExtendable + Foreign] QuinticTrinomialExtensionField<Base>:
            5, [Base::ONE, Base::ZERO, Base::NEG_ONE]);
    };
}

/// The types of 0.4.
pub mod v0_4 {
    use super::*;

    version!(
        p3_field_04,
        p3_monty_31_04,
        p3_mersenne_31_04,
        p3_goldilocks_04
    );
}

/// The types of 0.8.
pub mod v0_8 {
    pub use p3_field_08::extension::{CubicTrinomialExtendable, CubicTrinomialExtensionField};

    use super::*;

    version!(
        p3_field_08,
        p3_monty_31_08,
        p3_mersenne_31_08,
        p3_goldilocks_08
    );
    extension!([Base: CubicTrinomialExtendable + Foreign] CubicTrinomialExtensionField<Base>:
        3, [Base::ONE, Base::ONE]);
}
