//! arkworks' prime fields and their towers as rows. They are in Montgomery's form, so nothing is
//! converted. The modulus and the tower are compared with the spec's when the call runs.

use std::mem::offset_of;

use carry_chain_syntax::Value;
use num_bigint::BigUint;

use super::marker::{Arrays, Limbs, Montgomery, Takes, Tower};
use super::{Holds, Packed, bytes_of};

fn number(limbs: &[u64]) -> BigUint {
    BigUint::from_bytes_le(bytes_of(limbs))
}

macro_rules! packed {
    ($([$($parameters:tt)*] $type:ty),*) => {$(
        // SAFETY: it is `u64`s, with no padding, and safe code can give it any of them.
        unsafe impl<$($parameters)*> Packed for $type {
            type Family = Arrays;
            fn holds() -> Holds {
                Holds::Values(Self::value().to_string().into())
            }
        }
    )*};
}

/// To rustc each version of the crate has other types.
macro_rules! version {
    ($module:ident: $library:ident) => {
        mod $module {
            use ::$library::{CubicExtConfig, CubicExtField, Field, Fp, MontBackend, MontConfig};
            use ::$library::{PrimeField, QuadExtConfig, QuadExtField};

            use super::*;

            /// A field that is the limbs of its coefficients and nothing else, lowest first.
            pub trait Known: Field {
                fn value() -> Value;
            }

            type Prime<Config, const N: usize> = Fp<MontBackend<Config, N>, N>;

            impl<Config: MontConfig<N>, const N: usize> Known for Prime<Config, N> {
                fn value() -> Value {
                    const { assert!(size_of::<Self>() == 8 * N) };
                    Value {
                        bits: 64 * N,
                        modulus: Some(number(&Config::MODULUS.0)),
                        scale: 64 * N,
                        ..Value::default()
                    }
                }
            }

            impl<Config: QuadExtConfig<BaseField: Known>> Known for QuadExtField<Config> {
                fn value() -> Value {
                    // Rust does not promise the order of the fields, so it is checked.
                    const { assert!(size_of::<Self>() == 2 * offset_of!(Self, c1)) };
                    extend(2, Config::NONRESIDUE)
                }
            }

            impl<Config: CubicExtConfig<BaseField: Known>> Known for CubicExtField<Config> {
                fn value() -> Value {
                    const { assert!(offset_of!(Self, c0) == 0 && size_of::<Self>() == 3 * offset_of!(Self, c1)) };
                    extend(3, Config::NONRESIDUE)
                }
            }

            fn extend<Base: Known>(degree: usize, power: Base) -> Value {
                let coefficients = power.to_base_prime_field_elements();
                let coefficients = coefficients.map(|coefficient| number(coefficient.into_bigint().as_ref()).into());
                let mut value = Base::value();
                value.tower.push((degree, coefficients.collect()));
                value
            }

            packed!(
                [Config: MontConfig<N>, const N: usize] Prime<Config, N>,
                [Config: QuadExtConfig<BaseField: Known>] QuadExtField<Config>,
                [Config: CubicExtConfig<BaseField: Known>] CubicExtField<Config>
            );

            #[diagnostic::do_not_recommend]
            impl<
                Config: MontConfig<U64S>,
                Limb,
                const N: usize,
                const BITS: usize,
                const U64S: usize,
                const FIELD: u64,
            > Takes<Prime<Config, U64S>> for Limbs<Limb, N, Montgomery<BITS, U64S, FIELD>>
            {
            }

            #[diagnostic::do_not_recommend]
            impl<Config: QuadExtConfig, Base, const DEGREE: usize, const FIELD: u64> Takes<QuadExtField<Config>>
                for Tower<Base, DEGREE, FIELD>
            {
            }

            #[diagnostic::do_not_recommend]
            impl<Config: CubicExtConfig, Base, const DEGREE: usize, const FIELD: u64>
                Takes<CubicExtField<Config>> for Tower<Base, DEGREE, FIELD>
            {
            }
        }
    };
}

version!(v0_5: ark_ff);
version!(v0_6: ark_ff_06);
