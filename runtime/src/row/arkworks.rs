//! arkworks' prime fields and their towers as rows. They are in Montgomery's form, so nothing is
//! converted. The modulus and the tower are compared with the spec's when the call runs.

use std::mem::offset_of;

use carry_chain_syntax::Value;
use num_bigint::BigUint;

use super::bytes_of;
use super::foreign::{Foreign, PrimeField, extended, rows};
use super::marker::{Scalar, Suits, Takes, Tower, U64s, WidthOf, stored};

/// To rustc each version of the crate has other types.
macro_rules! version {
    ($module:ident: $library:ident) => {
        /// One version's types.
        pub mod $module {
            pub use ::$library::{CubicExtConfig, CubicExtField, QuadExtConfig, QuadExtField};
            pub use ::$library::{Fp, MontBackend, MontConfig};

            use super::*;

            /// A prime field.
            pub type Prime<Config, const N: usize> = Fp<MontBackend<Config, N>, N>;

            impl<Config: MontConfig<N>, const N: usize> PrimeField for Prime<Config, N> {
                const MODULUS: &'static [u64] = &Config::MODULUS.0;
                type Words = [u64; N];

                fn to_plain(self) -> impl AsRef<[u64]> {
                    ::$library::PrimeField::into_bigint(self).0
                }

                fn from_plain(limb: impl Fn(usize) -> u64) -> Self {
                    Self::from(::$library::BigInt(std::array::from_fn(limb)))
                }
            }

            // SAFETY: it is its own one coefficient.
            unsafe impl<Config: MontConfig<N>, const N: usize> Foreign for Prime<Config, N> {
                type Prime = Self;
                const DEGREE: usize = 1;

                fn value() -> Value {
                    const { assert!(size_of::<Self>() == 8 * N) };
                    Value {
                        bits: 64 * N,
                        modulus: Some(BigUint::from_bytes_le(bytes_of(&Config::MODULUS.0))),
                        scale: 64 * N,
                        ..Value::default()
                    }
                }
            }

            // SAFETY: Rust does not promise the order of the fields, so `DEGREE` checks it.
            unsafe impl<Config: QuadExtConfig<BaseField: Foreign>> Foreign for QuadExtField<Config> {
                type Prime = <Config::BaseField as Foreign>::Prime;
                const DEGREE: usize = {
                    assert!(size_of::<Self>() == 2 * offset_of!(Self, c1));
                    2 * <Config::BaseField as Foreign>::DEGREE
                };

                fn value() -> Value {
                    let _ = Self::DEGREE;
                    extended(2, &[Config::NONRESIDUE])
                }
            }

            // SAFETY: as above.
            unsafe impl<Config: CubicExtConfig<BaseField: Foreign>> Foreign for CubicExtField<Config> {
                type Prime = <Config::BaseField as Foreign>::Prime;
                const DEGREE: usize = {
                    assert!(offset_of!(Self, c0) == 0 && size_of::<Self>() == 3 * offset_of!(Self, c1));
                    3 * <Config::BaseField as Foreign>::DEGREE
                };

                fn value() -> Value {
                    let _ = Self::DEGREE;
                    extended(3, &[Config::NONRESIDUE])
                }
            }

            rows!(
                [Config: MontConfig<N>, const N: usize] Prime<Config, N>,
                [Config: QuadExtConfig<BaseField: Foreign>] QuadExtField<Config>,
                [Config: CubicExtConfig<BaseField: Foreign>] CubicExtField<Config>
            );

            impl<Config: MontConfig<N>, const N: usize, Limbs, Width, Modulus, Form>
                Takes<Prime<Config, N>> for Scalar<Limbs, Width, Modulus, Form>
            where
                Width: WidthOf<Prime<Config, N>, U64s<N>>,
                Form: Suits<Prime<Config, N>, stored::Scaled>,
            {
            }

            #[diagnostic::do_not_recommend]
            impl<Config: QuadExtConfig, Base, const DEGREE: usize, Modulus>
                Takes<QuadExtField<Config>> for Tower<Base, DEGREE, Modulus>
            {
            }

            #[diagnostic::do_not_recommend]
            impl<Config: CubicExtConfig, Base, const DEGREE: usize, Modulus>
                Takes<CubicExtField<Config>> for Tower<Base, DEGREE, Modulus>
            {
            }
        }
    };
}

version!(v0_5: ark_ff);
version!(v0_6: ark_ff_06);
