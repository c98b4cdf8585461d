//! The names by which rustc's messages say what a spec needs, and what a type is.
//!
//! A formula takes a declared type only if that has the formula's modulus, limbs and form. A program
//! has no need to name any of these.

use core::marker::PhantomData;

carry_chain_macros::catalogue!();

/// In place of a modulus: an integer, or a residue whose modulus is an operand.
pub enum NoModulus {}

/// A modulus that is not in the catalogue. `Number` is an [`Int`].
pub struct Modulus<Number>(PhantomData<Number>);

/// A number. A longer one is a tuple of these, with 38 of its digits in each.
pub enum Int<const VALUE: i128> {}

/// The ring `Below` with a generator whose power of `DEGREE` has the coefficients `Power`.
pub struct Adjoin<Below, const DEGREE: usize, Power>(PhantomData<(Below, Power)>);

/// The form of an unsigned integer, or of a plain residue whose modulus is an operand.
pub enum Unsigned {}

/// The form of an integer in two's complement.
pub enum Signed {}

/// The form of a residue that is stored as it is.
pub enum Plain {}

/// The form of a residue that is stored times 2 to the power of its width.
pub enum Montgomery {}

/// The form of a residue under `montgomery` that is not of N limbs, as no type's is.
pub enum OtherRadix {}

/// `Form`, for a residue that need not be fully reduced.
pub struct Lazy<Form>(PhantomData<Form>);

/// What a lazy operand takes: `Form` or [`Lazy<Form>`].
pub struct MaybeLazy<Form>(PhantomData<Form>);

/// `T` has this modulus, and these generators.
#[diagnostic::on_unimplemented(
    message = "`{T}` has another modulus than the spec, or another extension",
    label = "the spec needs `{Self}`"
)]
pub trait ModulusOf<T> {
    /// `Next` itself. The form is checked through this, so that one mistake gives one message.
    type Then<Next>;
}

/// `T` is stored in this form.
#[diagnostic::on_unimplemented(
    message = "`{T}` has another form than the spec",
    label = "the spec needs `{Self}`",
    note = "the two must agree on `montgomery`, `signed` and `lazy`, but a lazy operand takes reduced values too"
)]
pub trait FormOf<T> {}

/// `T` is stored in these limbs.
#[diagnostic::on_unimplemented(
    message = "`{T}` has another width than the spec, or limbs of another size",
    label = "the spec needs `{Self}`"
)]
pub trait LimbsOf<T> {
    #[doc(hidden)]
    fn of(value: &T) -> Self;
}
