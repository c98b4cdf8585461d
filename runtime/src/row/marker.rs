//! Types that tell rustc which rows a launcher of `kernel!` takes.
//!
//! A launcher is generic over a row type `T` for each kind of value, with the bound
//! `Scalar<..>: Takes<T>`. Every impl names its `T`, and none is a blanket. So where only arrays of limbs
//! will do, rustc sees one impl, and infers `T` as if the launcher were not generic.
//!
//! `Modulus` and `Form` are types of the facade's `kinds`. These make most mistakes a compile error,
//! and the call still compares the kinds exactly.

use std::marker::PhantomData;

/// A number that is stored in `Limbs`.
pub struct Scalar<Limbs, Width, Modulus, Form>(PhantomData<(Limbs, Width, Modulus, Form)>);

/// A member of an extension, with `DEGREE` coefficients that are each a `Base`.
pub struct Tower<Base, const DEGREE: usize, Modulus>(PhantomData<(Base, Modulus)>);

/// A width. `U64S` is `BITS / 64`, rounded up.
pub struct Bits<const BITS: usize, const U64S: usize>;

/// Any width that takes this many `u64`s.
pub struct U64s<const COUNT: usize>;

/// A `T` can stand for this kind of value.
#[diagnostic::on_unimplemented(
    message = "this kernel's rows cannot be `{T}`",
    label = "the spec needs `{Self}`",
    note = "a row is limbs or a declared type; the features `arkworks`, `plonky3`, `ruint` and `num-bigint` add those crates' numbers, and `#[derive(Row)]` a struct"
)]
pub trait Takes<T> {}

/// This is the width of `T`, which is `Own`.
#[diagnostic::on_unimplemented(
    message = "`{T}` has another width than the spec",
    label = "the spec needs `{Self}`"
)]
pub trait WidthOf<T, Own> {}

impl<T, const BITS: usize, const U64S: usize> WidthOf<T, Self> for Bits<BITS, U64S> {}

#[diagnostic::do_not_recommend]
impl<T, const BITS: usize, const U64S: usize> WidthOf<T, U64s<U64S>> for Bits<BITS, U64S> {}

/// How another crate's type stores a number.
pub mod stored {
    /// In Montgomery's form, and fully reduced.
    pub enum Scaled {}
    /// As it is, with room for any value of its limbs.
    pub enum Natural {}
    /// As it is, with no room for a lazy result.
    pub enum Reduced {}
    /// With a sign.
    pub enum Signed {}
}

/// This form suits another crate's type `T`, which is `Stored` so.
#[diagnostic::on_unimplemented(
    message = "`{T}` has another form than the spec",
    label = "the spec needs `{Self}`",
    note = "the two must agree on `montgomery`, `signed` and `lazy`"
)]
pub trait Suits<T, Stored> {}

/// Chooses a type by the form.
pub trait Choice {
    /// The one for a number that is stored as it is, for one with a sign, or for one that is scaled.
    type Of<Natural, Signed, Scaled>;
}

/// The type of a result that is of no operand's kind, when the first operand is of `Family`.
pub trait Beside<Family> {
    /// Of that family if it has such a type, or else limbs.
    type Row;
}

/// The family of rows whose other results are arrays of limbs.
pub struct Arrays;

#[diagnostic::do_not_recommend]
impl<Limb, const N: usize, Width, Modulus, Form> Takes<[Limb; N]>
    for Scalar<[Limb; N], Width, Modulus, Form>
{
}

impl<T, Base: Takes<T>, const DEGREE: usize, Modulus> Takes<[T; DEGREE]>
    for Tower<Base, DEGREE, Modulus>
{
}

impl<Limbs, Width, Modulus, Form> Beside<Arrays> for Scalar<Limbs, Width, Modulus, Form> {
    type Row = Limbs;
}

impl<Family, Base: Beside<Family>, const DEGREE: usize, Modulus> Beside<Family>
    for Tower<Base, DEGREE, Modulus>
{
    type Row = [Base::Row; DEGREE];
}

/// An array's lengths: `LENGTH`, and then those of `Inner`, which ends in `()`.
pub struct Lengths<const LENGTH: usize, Inner = ()>(PhantomData<Inner>);

/// `Row` is an array with these lengths whose values are `T`s, or a struct that is laid out as one.
#[diagnostic::on_unimplemented(
    message = "this kernel's rows are arrays, and cannot be `{Row}`",
    label = "the spec needs `{Self}`",
    note = "pass arrays of that length, or a struct with `#[derive(Row)]` and as many fields of one type"
)]
pub trait ArrayOf<Row, T> {}

#[diagnostic::do_not_recommend]
impl<T> ArrayOf<T, T> for () {}

#[diagnostic::do_not_recommend]
impl<T, Element, Inner: ArrayOf<Element, T>, const LENGTH: usize> ArrayOf<[Element; LENGTH], T>
    for Lengths<LENGTH, Inner>
{
}
