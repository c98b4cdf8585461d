//! A formula that runs over batches, generated again for whatever layout a call needs.

mod batch;
mod cache;
mod call;
mod prebuilt;
mod range;
mod results;

use std::fmt;
use std::sync::{Arc, OnceLock};

use carry_chain_compiler::kernel as generate;
use carry_chain_syntax::{self as syntax, Shape, Spec};
use num_bigint::BigUint;

pub(crate) use batch::{Batch, Geometry};
pub(crate) use cache::Cache;
pub use call::Call;
pub use results::Results;

use crate::element::bytes_of;
use crate::{Device, Element, Error};

/// A formula over batches, from a spec that is known only at run time. `kernel!` is the typed form.
///
/// It is compiled for a device when it is first used there. Clones share what was compiled.
#[derive(Clone)]
pub struct Kernel(Arc<Definition>);

struct Definition {
    spec: Spec,
    name: String,
    operands: Vec<Column>,
    results: Vec<Column>,
    /// Finds the rows that are out of range, in batches that are on a GPU.
    comparison: OnceLock<Result<Kernel, Error>>,
}

/// How the rows of an operand or a result are stored.
#[derive(Clone, Copy, Debug)]
struct Column {
    /// In bytes.
    width: usize,
    is_bool: bool,
}

impl Kernel {
    /// Checks a spec such as `a * b mod bn254::Fq over 8 limbs, montgomery`.
    pub fn new(spec: &str) -> Result<Self, Error> {
        Self::named(spec, "carry_chain")
    }

    /// As [`Self::new`], with the name that the PTX and profilers show.
    #[doc(hidden)]
    pub fn named(text: &str, name: &str) -> Result<Self, Error> {
        let spec = syntax::parse(text).map_err(|errors| draw(&errors, text))?;
        Self::from_spec(spec, name)
            .and_then(Self::compiling)
            .map_err(|error| draw(&[error], text))
    }

    /// For `kernel!`, which has compiled this spec already.
    #[doc(hidden)]
    pub fn declared(text: &str, name: &str) -> Self {
        let spec = syntax::parse(text).expect("`kernel!` has checked the spec");
        Self::from_spec(spec, name).expect("`kernel!` has checked the shapes")
    }

    /// Reports now what the first call would find.
    fn compiling(self) -> Result<Self, syntax::Error> {
        carry_chain_compiler::lower(&self.0.spec).map(|_| self)
    }

    fn from_spec(spec: Spec, name: &str) -> Result<Self, syntax::Error> {
        if let Some(span) = spec.operands.iter().find_map(|operand| operand.binding) {
            return Err(syntax::Error::new(
                span,
                "a kernel has no bindings: pass the value as an operand",
            ));
        }
        let operands = spec
            .operands
            .iter()
            .map(|operand| Column::new(&spec, &operand.shape, operand.span));
        let operands = operands.collect::<Result<_, _>>()?;
        let first = spec
            .operands
            .first()
            .map(|operand| operand.span)
            .unwrap_or_default();
        let results = spec
            .result_shapes()
            .iter()
            .map(|shape| Column::new(&spec, shape, first))
            .collect::<Result<_, _>>()?;
        let (name, comparison) = (name.to_owned(), OnceLock::new());
        Ok(Self(Arc::new(Definition {
            spec,
            name,
            operands,
            results,
            comparison,
        })))
    }

    /// The spec, on one line.
    pub fn spec(&self) -> &str {
        &self.0.spec.text
    }

    /// The names of the operands, in order of first use.
    pub fn operands(&self) -> impl Iterator<Item = &str> {
        self.0
            .spec
            .operands
            .iter()
            .map(|operand| operand.name.as_str())
    }

    /// The module that `carry-chain emit ptx` prints: one number a thread, with result pointers,
    /// operand pointers and a `u64` count as parameters. A call may use a faster layout.
    pub fn ptx(&self) -> Result<String, Error> {
        Ok(self.plain()?.ptx)
    }

    /// Starts to describe a call on `device`.
    pub fn on<'a>(&'a self, device: &'a Device) -> Call<'a> {
        Call::new(self, device)
    }

    /// This kernel with its modulus, an operand, replaced by the constant with these limbs, least
    /// significant first. The reduction is then chosen for that constant, as for a literal.
    pub fn with_modulus<T: Element>(&self, limbs: &[T]) -> Result<Self, Error> {
        let spec = self
            .0
            .spec
            .with_modulus(&BigUint::from_bytes_le(bytes_of(limbs)));
        spec.and_then(|spec| Self::from_spec(spec, &self.0.name)?.compiling())
            .map_err(undrawn)
    }

    pub(crate) fn plain(&self) -> Result<generate::Kernel, Error> {
        generate::plain(&self.0.spec, &self.0.name, None).map_err(undrawn)
    }

    fn position(&self, name: &str) -> Result<usize, Error> {
        self.operands()
            .position(|operand| operand == name)
            .ok_or_else(|| {
                let names = self.operands().collect::<Vec<_>>().join(", ");
                Error::Argument(format!(
                    "`{name}` is not an operand of this kernel, which has: {names}"
                ))
            })
    }
}

impl fmt::Debug for Kernel {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_tuple("Kernel").field(&self.spec()).finish()
    }
}

impl Column {
    fn new(spec: &Spec, shape: &Shape, span: syntax::Span) -> Result<Self, syntax::Error> {
        let width = match shape {
            Shape::Bool => 1,
            Shape::Word => 4,
            Shape::Limbs(syntax::Length::Symbolic(span)) => {
                return Err(syntax::Error::new(
                    *span,
                    "a kernel needs a number here, as in `8`",
                ));
            }
            Shape::Limbs(length) => 4 * spec.words(length).expect("the length is a literal"),
            Shape::Prepared => {
                let message = "a kernel prepares its modulus itself: write `mod m`, without `prepare` or `prepared`";
                return Err(syntax::Error::new(span, message));
            }
        };
        Ok(Self {
            width,
            is_bool: *shape == Shape::Bool,
        })
    }

    /// A row is one `T`, or a whole number of `u32` or `u64` limbs.
    fn check_holds<T: Element>(self, what: impl fmt::Display) -> Result<(), Error> {
        let fits = size_of::<T>() == self.width
            || (T::IS_LIMB && self.width.is_multiple_of(size_of::<T>()));
        if fits && T::IS_BOOL == self.is_bool {
            return Ok(());
        }
        let wanted = if self.is_bool {
            "bool".into()
        } else {
            format!("[u32; {}]", self.width / 4)
        };
        let given = std::any::type_name::<T>();
        Err(Error::Argument(format!(
            "{what} has rows of `{wanted}`, not `{given}`"
        )))
    }

    fn rows_in(self, size: usize, what: impl fmt::Display) -> Result<usize, Error> {
        if size.is_multiple_of(self.width) {
            return Ok(size / self.width);
        }
        let width = self.width;
        Err(Error::Argument(format!(
            "{what} has {size} bytes, which is not a whole number of rows of {width}"
        )))
    }
}

fn draw(errors: &[syntax::Error], text: &str) -> Error {
    let drawn = syntax::render(errors, text, "spec");
    // Whoever prints an error adds this heading.
    Error::Spec(drawn.strip_prefix("error: ").unwrap_or(&drawn).to_owned())
}

/// For a spec whose source is no longer at hand.
fn undrawn(error: syntax::Error) -> Error {
    Error::Spec(error.message)
}
