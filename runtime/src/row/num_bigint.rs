//! num-bigint's integers as rows: `BigUint` for unsigned integers and plain residues, and `BigInt`
//! for signed ones. One that is too wide for the spec is an error.

use std::borrow::Cow;

use super::marker::{Beside, Choice, Scalar, Suits, Takes, stored};
use super::numbers::{self, Number};
use super::packed::no_room;
use super::{Holds, Row};
use crate::Error;
use crate::argument::Place;

fn filled<T: Clone>(zero: T, len: usize) -> Result<Vec<T>, Error> {
    let mut zeros = Vec::new();
    zeros
        .try_reserve_exact(len)
        .map_err(|_| no_room::<T>(len))?;
    zeros.resize(len, zero);
    Ok(zeros)
}

macro_rules! rows {
    ($type:ident, $stored:ty, signed: $signed:literal) => {
        impl<Limbs, Width, Modulus, Form> Takes<$type> for Scalar<Limbs, Width, Modulus, Form> where
            Form: Suits<$type, $stored>
        {
        }

        #[diagnostic::do_not_recommend]
        impl Row for $type {
            type Family = BigIntegers;

            fn holds() -> Holds {
                Holds::Numbers {
                    signed: $signed,
                    count: 1,
                }
            }

            fn zeros(len: usize) -> Result<Vec<Self>, Error> {
                filled($type::ZERO, len)
            }

            fn encode(rows: &[Self], size: usize) -> Result<Cow<'_, [u8]>, usize> {
                numbers::encode(rows, size).map(Cow::Owned)
            }

            fn place(rows: &mut [Self]) -> Place<'_> {
                Place::Converted(Box::new(rows))
            }
        }

        #[diagnostic::do_not_recommend]
        impl<const N: usize> Row for [$type; N] {
            type Family = BigIntegers;

            fn holds() -> Holds {
                Holds::Numbers {
                    signed: $signed,
                    count: N,
                }
            }

            fn zeros(len: usize) -> Result<Vec<Self>, Error> {
                filled([$type::ZERO; N], len)
            }

            fn encode(rows: &[Self], size: usize) -> Result<Cow<'_, [u8]>, usize> {
                $type::encode(rows.as_flattened(), size)
            }

            fn place(rows: &mut [Self]) -> Place<'_> {
                $type::place(rows.as_flattened_mut())
            }
        }
    };
}

/// To rustc each version of the crate has other types.
macro_rules! version {
    ($module:ident: $library:ident) => {
        mod $module {
            use ::$library::{BigInt, BigUint};

            use super::*;

            pub struct BigIntegers;

            impl Number for BigUint {
                fn to_bytes(&self) -> (Vec<u8>, u8) {
                    (self.to_bytes_le(), 0)
                }

                fn from_bytes(bytes: &[u8]) -> Self {
                    Self::from_bytes_le(bytes)
                }
            }

            impl Number for BigInt {
                fn to_bytes(&self) -> (Vec<u8>, u8) {
                    let fill = if *self < Self::ZERO { 0xff } else { 0 };
                    (self.to_signed_bytes_le(), fill)
                }

                fn from_bytes(bytes: &[u8]) -> Self {
                    Self::from_signed_bytes_le(bytes)
                }
            }

            rows!(BigUint, stored::Natural, signed: false);
            rows!(BigInt, stored::Signed, signed: true);

            impl<Limbs, Width, Modulus, Form: Choice> Beside<BigIntegers>
                for Scalar<Limbs, Width, Modulus, Form>
            {
                type Row = Form::Of<BigUint, BigInt, Limbs>;
            }
        }
    };
}

version!(v0_4: num_bigint);
version!(v0_5: num_bigint_05);
