//! A formula that runs over batches, generated again for whatever layout a call needs.

mod batch;
mod cache;
mod call;
mod prebuilt;
mod range;
mod results;

use std::fmt;
use std::sync::Arc;

use carry_chain_compiler::kernel as generate;
use carry_chain_compiler::target::BLOCK;
use carry_chain_syntax::{self as syntax, Column, Shape, Spec};
use num_bigint::BigUint;

pub(crate) use batch::{Batch, Geometry};
pub(crate) use cache::Cache;
pub use call::Call;
pub use results::Results;

use crate::row::bytes_of;
use crate::{Device, Error, Packed};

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
    origin: Origin,
}

/// What was made when the spec was checked, and so need not be made again.
enum Origin {
    Checked(Box<generate::Lowered>),
    /// By `kernel!`: the plain module, and whether it is the fastest when no operand is shared.
    Declared {
        ptx: &'static str,
        is_best: bool,
    },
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
        Self::checked(spec, name).map_err(|error| draw(&[error], text))
    }

    /// For `kernel!`, which has compiled this spec already.
    #[doc(hidden)]
    pub fn declared(text: &str, name: &str, ptx: &'static str, is_best: bool) -> Self {
        let spec = syntax::parse(text).expect("`kernel!` has checked the spec");
        Self::define(spec, name, Origin::Declared { ptx, is_best })
    }

    /// Reports now what the first call would find.
    fn checked(spec: Spec, name: &str) -> Result<Self, syntax::Error> {
        if let Some(span) = spec.operands.iter().find_map(|operand| operand.binding) {
            let message = "a kernel has no bindings: pass the value as an operand";
            return Err(syntax::Error::new(span, message));
        }
        let prepared = spec
            .operands
            .iter()
            .find(|operand| spec.is_prepare() || operand.shape == Shape::Prepared);
        if prepared.is_some() || spec.is_prepare() {
            let message = "a kernel prepares its modulus itself: write `mod m`, without `prepare` or `prepared`";
            return Err(syntax::Error::new(
                prepared.map_or(spec.modulus_span, |operand| operand.span),
                message,
            ));
        }
        let lowered = Box::new(generate::Lowered::new(&spec, Default::default())?);
        Ok(Self::define(spec, name, Origin::Checked(lowered)))
    }

    fn define(spec: Spec, name: &str, origin: Origin) -> Self {
        Self(Arc::new(Definition {
            name: name.to_owned(),
            operands: spec.operand_columns(),
            results: spec.result_columns(),
            spec,
            origin,
        }))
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
    pub fn with_modulus<T: Packed>(&self, limbs: &[T]) -> Result<Self, Error> {
        let spec = self
            .0
            .spec
            .with_modulus(&BigUint::from_bytes_le(bytes_of(limbs)));
        spec.and_then(|spec| Self::checked(spec, &self.0.name))
            .map_err(undrawn)
    }

    pub(crate) fn plain(&self) -> Result<generate::Kernel, Error> {
        match self.0.origin {
            Origin::Checked(ref lowered) => lowered.plain(&self.0.name, None).map_err(undrawn),
            Origin::Declared { ptx, .. } => Ok(generate::Kernel {
                ptx: ptx.into(),
                name: self.0.name.clone(),
                block: BLOCK,
                rows_per_block: BLOCK,
                uses_tensor_cores: false,
            }),
        }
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

fn draw(errors: &[syntax::Error], text: &str) -> Error {
    let drawn = syntax::render(errors, text, "spec");
    // Whoever prints an error adds this heading.
    Error::Spec(drawn.strip_prefix("error: ").unwrap_or(&drawn).to_owned())
}

/// For a spec whose source is no longer at hand.
fn undrawn(error: syntax::Error) -> Error {
    Error::Spec(error.message)
}
