//! `over F` in `kernel!`: a kernel whose modulus, width and form are those of a type.
//!
//! A macro cannot see what a type is, so the spec is put together at the first call.

use std::any::TypeId;
use std::borrow::Cow;
use std::sync::Mutex;

use carry_chain_syntax::{self as syntax, OverType};

use super::Packed;
use crate::{Error, Kernel, lock};

/// A type that can follow `over`.
#[diagnostic::on_unimplemented(
    message = "a kernel cannot be over `{Self}`",
    note = "write `over N limbs`, or name a declared type, or with their features a field of arkworks or Plonky3 or a `Uint` of ruint"
)]
pub trait Over: Packed {
    /// One coefficient's limbs, in which `integer(..)` gives its result.
    type Words: Packed;

    /// Whether values that come in may be at or above the modulus, though results may not.
    const HAS_LAZY_OPERANDS: bool = false;

    /// As in `mod bn254::Fr over 8 limbs, montgomery`.
    fn clauses() -> Cow<'static, str>;
}

/// One that has a modulus.
#[diagnostic::on_unimplemented(
    message = "this kernel is over a field, and `{Self}` is not one",
    note = "pass a declared type that has a modulus, or with their features a field of arkworks or Plonky3"
)]
pub trait OverField: Over {}

/// One that has none.
#[diagnostic::on_unimplemented(
    message = "this kernel is over integers, and `{Self}` is not one",
    note = "pass a declared type that has no modulus, or with its feature a `Uint` of ruint"
)]
pub trait OverInteger: Over {}

/// The kernels of one declaration: one for each type that it has been called with.
pub struct Kernels {
    name: &'static str,
    /// What stands before `over`, and what after the type.
    formula: &'static str,
    items: &'static str,
    made: Mutex<Vec<(TypeId, &'static Kernel)>>,
}

impl Kernels {
    /// For a `static`.
    pub const fn new(name: &'static str, formula: &'static str, items: &'static str) -> Self {
        Self {
            name,
            formula,
            items,
            made: Mutex::new(Vec::new()),
        }
    }

    /// The kernel over `T`, unless `T` cannot have this formula.
    pub fn over<T: Over>(&self) -> Result<&'static Kernel, Error> {
        let mut made = lock(&self.made);
        if let Some(&(_, kernel)) = made.iter().find(|(id, _)| *id == TypeId::of::<T>()) {
            return Ok(kernel);
        }
        let kernel = Box::leak(Box::new(self.make::<T>()?));
        made.push((TypeId::of::<T>(), kernel));
        Ok(kernel)
    }

    fn make<T: Over>(&self) -> Result<Kernel, Error> {
        let text = OverType::spec_text(self.formula, &T::clauses(), self.items);
        match syntax::parse(&text) {
            Ok(mut spec) if T::HAS_LAZY_OPERANDS => {
                for operand in &mut spec.operands {
                    operand.lazy = operand.is_residue;
                }
                Kernel::from_spec(spec, self.name)
            }
            _ => Kernel::named(&text, self.name),
        }
    }
}
