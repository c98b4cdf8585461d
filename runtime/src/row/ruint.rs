//! ruint's `Uint` as a row: an unsigned integer or a plain residue of the same width.

use ruint::Uint;

use super::marker::{Beside, Limbs, Montgomery, Plain, Signed, Takes, Unsigned};
use super::{Holds, Packed};

pub struct Uints;

// SAFETY: it is `repr(transparent)` over its limbs. Where `BITS` does not fill them, the spare bits
// should be zero, but nothing unsafe relies on that, and no kernel takes such a row.
unsafe impl<const BITS: usize, const U64S: usize> Packed for Uint<BITS, U64S> {
    type Family = Uints;
    fn holds() -> Holds {
        Holds::Unsigned(BITS)
    }
}

macro_rules! forms {
    (taken: $($taken:ident $($field:ident)?),*; others: $($other:ident $($other_field:ident)?),*) => {
        $(#[diagnostic::do_not_recommend]
        impl<Limb, const N: usize, const BITS: usize, const U64S: usize $(, const $field: u64)?>
            Takes<Uint<BITS, U64S>> for Limbs<Limb, N, $taken<BITS, U64S $(, $field)?>> {}

        impl<Limb, const N: usize, const BITS: usize, const U64S: usize $(, const $field: u64)?>
            Beside<Uints> for Limbs<Limb, N, $taken<BITS, U64S $(, $field)?>>
        {
            type Row = Uint<BITS, U64S>;
        })*

        $(impl<Limb, const N: usize, const BITS: usize, const U64S: usize $(, const $other_field: u64)?>
            Beside<Uints> for Limbs<Limb, N, $other<BITS, U64S $(, $other_field)?>>
        {
            type Row = [Limb; N];
        })*
    };
}

forms!(taken: Unsigned, Plain FIELD; others: Signed, Montgomery FIELD);
