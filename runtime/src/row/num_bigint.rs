//! num-bigint's integers as rows: `BigUint` for unsigned integers and plain residues, and `BigInt`
//! for signed ones. One that is too wide for the spec is an error.

use std::borrow::Cow;

use super::marker::{Beside, Limbs, Montgomery, Plain, Signed, Takes, Unsigned};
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
    ($type:ident, signed: $signed:literal) => {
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

macro_rules! forms {
    ($($form:ident $($field:ident)?: $type:ty),*) => {$(
        #[diagnostic::do_not_recommend]
        impl<Limb, const N: usize, const BITS: usize, const U64S: usize $(, const $field: u64)?>
            Takes<$type> for Limbs<Limb, N, $form<BITS, U64S $(, $field)?>> {}

        impl<Limb, const N: usize, const BITS: usize, const U64S: usize $(, const $field: u64)?>
            Beside<BigIntegers> for Limbs<Limb, N, $form<BITS, U64S $(, $field)?>>
        {
            type Row = $type;
        }
    )*};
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

            rows!(BigUint, signed: false);
            rows!(BigInt, signed: true);
            forms!(Unsigned: BigUint, Plain FIELD: BigUint, Signed: BigInt);

            impl<Limb, const N: usize, const BITS: usize, const U64S: usize, const FIELD: u64>
                Beside<BigIntegers> for Limbs<Limb, N, Montgomery<BITS, U64S, FIELD>>
            {
                type Row = [Limb; N];
            }
        }
    };
}

version!(v0_4: num_bigint);
version!(v0_5: num_bigint_05);
