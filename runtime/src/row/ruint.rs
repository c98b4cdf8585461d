//! ruint's `Uint` as a row: an unsigned integer or a plain residue of the same width.

use std::borrow::Cow;

pub use ruint::Uint;

use super::marker::{Beside, Bits, Choice, Scalar, Suits, Takes, WidthOf, stored};
use super::{Holds, Over, OverInteger, Packed};

/// The family of its rows.
pub struct Uints;

// SAFETY: it is `repr(transparent)` over its limbs. Where `BITS` does not fill them, the spare bits
// should be zero, but nothing unsafe relies on that, and no kernel takes such a row.
unsafe impl<const BITS: usize, const U64S: usize> Packed for Uint<BITS, U64S> {
    type Family = Uints;
    fn holds() -> Holds {
        Holds::Unsigned(BITS)
    }
}

#[diagnostic::do_not_recommend]
impl<const BITS: usize, const U64S: usize> Over for Uint<BITS, U64S> {
    type Words = [u64; U64S];
    fn clauses() -> Cow<'static, str> {
        format!("over {U64S} u64 limbs").into()
    }
}

#[diagnostic::do_not_recommend]
impl<const BITS: usize, const U64S: usize> OverInteger for Uint<BITS, U64S> {}

impl<Limbs, Width, Modulus, Form, const BITS: usize, const U64S: usize> Takes<Uint<BITS, U64S>>
    for Scalar<Limbs, Width, Modulus, Form>
where
    Width: WidthOf<Uint<BITS, U64S>, Bits<BITS, U64S>>,
    Form: Suits<Uint<BITS, U64S>, stored::Natural>,
{
}

impl<Limbs, Modulus, Form: Choice, const BITS: usize, const U64S: usize> Beside<Uints>
    for Scalar<Limbs, Bits<BITS, U64S>, Modulus, Form>
{
    type Row = Form::Of<Uint<BITS, U64S>, Limbs, Limbs>;
}
