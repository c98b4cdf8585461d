//! The types that a batch can be made of, and whether one suits an operand or a result.

#[cfg(feature = "arkworks")]
pub mod arkworks;
#[cfg(any(feature = "arkworks", feature = "plonky3"))]
pub mod foreign;
pub mod marker;
#[cfg(feature = "num-bigint")]
mod num_bigint;
mod numbers;
mod over;
mod packed;
#[cfg(feature = "plonky3")]
pub mod plonky3;
#[cfg(feature = "ruint")]
pub mod ruint;

use std::any::type_name;
use std::borrow::Cow;
use std::fmt::Display;

use carry_chain_syntax::{Column, Shape, Value};

pub(crate) use numbers::Numbers;
pub use over::{Kernels, Over, OverField, OverInteger};
pub use packed::{Element, Packed};
pub(crate) use packed::{RawBytes, bytes_of, zeroed};

use crate::Error;
use crate::argument::Place;

/// What a batch is made of: any [`Element`], and with the features of the same names the fields of
/// `arkworks` and `plonky3`, the `Uint`s of `ruint` and the integers of `num-bigint`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be a row of a batch",
    note = "a row is limbs or a declared type; the features `arkworks`, `plonky3`, `ruint` and `num-bigint` add those crates' numbers, and `#[derive(Row)]` a struct"
)]
pub trait Row: Sized + Send + Sync + 'static {
    #[doc(hidden)]
    type Family;
    #[doc(hidden)]
    fn holds() -> Holds;
    #[doc(hidden)]
    fn zeros(len: usize) -> Result<Vec<Self>, Error>;
    /// With `size` bytes for each scalar, or else the index of one that does not fit.
    #[doc(hidden)]
    fn encode(rows: &[Self], size: usize) -> Result<Cow<'_, [u8]>, usize>;
    #[doc(hidden)]
    fn place(rows: &mut [Self]) -> Place<'_>;
}

#[diagnostic::do_not_recommend]
impl<T: Packed> Row for T {
    type Family = <T as Packed>::Family;

    fn holds() -> Holds {
        <T as Packed>::holds()
    }

    fn zeros(len: usize) -> Result<Vec<Self>, Error> {
        zeroed(len)
    }

    fn encode(rows: &[Self], _: usize) -> Result<Cow<'_, [u8]>, usize> {
        Ok(bytes_of(rows).into())
    }

    fn place(rows: &mut [Self]) -> Place<'_> {
        Place::Host(RawBytes::new(rows))
    }
}

/// What a type says of its contents.
pub enum Holds {
    /// Only `bool`s.
    Bools,
    /// Whatever the spec takes it for.
    Bytes,
    /// One limb, of which a row may take several.
    Limb,
    /// Values of one kind, as [`Value`] displays it.
    Values(Cow<'static, str>),
    /// Lazy values of one kind. They are usually reduced, so a spec that is not lazy takes them too,
    /// and its range check refuses one that is not.
    LazyOrNot(String),
    /// Unsigned integers of this many bits, which may stand for plain residues.
    Unsigned(usize),
    /// Integers of any size, which are converted.
    Numbers {
        /// They may be negative. If not, they may stand for plain residues.
        signed: bool,
        /// How many the type has.
        count: usize,
    },
}

/// How many `T`s make a row of `column`, if they can. `what` names the column.
pub(crate) fn count_in<T: Row>(
    column: &Column,
    is_operand: bool,
    what: impl Display,
) -> Result<usize, Error> {
    let value = &column.value;
    let size = column.size();
    let holds = T::holds();
    let is_bool = column.scalar == Shape::Bool;
    let is_plain = |signed| !is_bool && value.signed == signed && value.scale == 0;
    let is_kind = |kind: &str, lazy: bool| {
        let whole = Value {
            lazy,
            ..value.clone()
        };
        whole.to_string() == kind || whole.base().to_string() == kind
    };
    let (suits, own_size) = match &holds {
        Holds::Bools => (is_bool && size == size_of::<T>(), size),
        Holds::Bytes => (!is_bool && size == size_of::<T>(), size),
        Holds::Limb => (!is_bool, size_of::<T>()),
        // A reduced value can be a lazy operand, but cannot take a lazy result.
        Holds::Values(kind) => (
            is_kind(kind, value.lazy) || (is_operand && is_kind(kind, false)),
            size_of::<T>(),
        ),
        Holds::LazyOrNot(kind) => (is_kind(kind, true), size_of::<T>()),
        Holds::Unsigned(bits) => (
            is_plain(false) && value.bits == *bits && bits % 64 == 0,
            size_of::<T>(),
        ),
        Holds::Numbers { signed, count } => (is_plain(*signed), count * column.scalar_size()),
    };
    if suits && size.is_multiple_of(own_size) {
        return Ok(size / own_size);
    }
    let given = type_name::<T>();
    let wanted = match (&holds, column.lengths.iter().product()) {
        _ if is_bool => "`bool`".into(),
        (Holds::Bools | Holds::Bytes | Holds::Limb, _) => format!("`[u32; {}]`", size / 4),
        (_, 1usize) => value.to_string(),
        (_, count) => format!("{count} {value}"),
    };
    let detail = match holds {
        Holds::Values(kind) => format!(", which holds {kind}"),
        Holds::LazyOrNot(kind) => format!(", which holds {kind}"),
        Holds::Unsigned(bits) if bits % 64 != 0 => ", whose bits do not fill its limbs".into(),
        _ => String::new(),
    };
    Err(Error::Argument(format!(
        "{what} has rows of {wanted}, not `{given}`{detail}"
    )))
}
