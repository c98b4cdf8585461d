//! Types that tell rustc which rows a launcher of `kernel!` takes.
//!
//! A launcher is generic over a row type `T` for each kind of value, with the bound
//! `Limbs<..>: Takes<T>`. Every impl names its `T`, and none is a blanket. So where only arrays of limbs
//! will do, rustc sees one impl, and infers `T` as if the launcher were not generic.
//!
//! `FIELD` is a hash of all that the kind says. It makes a mistake a compile error, and the call
//! still compares the kinds exactly.

use std::marker::PhantomData;

/// `N` limbs that hold a value of the form `Form`.
pub struct Limbs<Limb, const N: usize, Form>(PhantomData<(Limb, Form)>);

/// A member of an extension field, with `DEGREE` coefficients that are each a `Base`.
pub struct Tower<Base, const DEGREE: usize, const FIELD: u64>(PhantomData<Base>);

/// An integer, or a plain residue whose modulus is an operand. `U64S` is `BITS / 64`, rounded up.
pub struct Unsigned<const BITS: usize, const U64S: usize>;

/// An integer in two's complement.
pub struct Signed<const BITS: usize, const U64S: usize>;

/// A residue as its plain value.
pub struct Plain<const BITS: usize, const U64S: usize, const FIELD: u64>;

/// A residue in Montgomery's form.
pub struct Montgomery<const BITS: usize, const U64S: usize, const FIELD: u64>;

/// A `T` can stand for this kind of value.
#[diagnostic::on_unimplemented(
    message = "this kernel's rows cannot be `{T}`",
    label = "its modulus, length, sign or form is not the spec's",
    note = "the spec needs `{Self}`"
)]
pub trait Takes<T> {}

/// The type of a result that is of no operand's kind, when the first operand is of `Family`.
pub trait Beside<Family> {
    /// Of that family if it has such a type, or else limbs.
    type Row;
}

/// The family of rows whose other results are arrays of limbs.
pub struct Arrays;

#[diagnostic::do_not_recommend]
impl<Limb, const N: usize, Form> Takes<[Limb; N]> for Limbs<Limb, N, Form> {}

#[diagnostic::do_not_recommend]
impl<T, Base: Takes<T>, const DEGREE: usize, const FIELD: u64> Takes<[T; DEGREE]>
    for Tower<Base, DEGREE, FIELD>
{
}

impl<Limb, const N: usize, Form> Beside<Arrays> for Limbs<Limb, N, Form> {
    type Row = [Limb; N];
}

impl<Family, Base: Beside<Family>, const DEGREE: usize, const FIELD: u64> Beside<Family>
    for Tower<Base, DEGREE, FIELD>
{
    type Row = [Base::Row; DEGREE];
}
