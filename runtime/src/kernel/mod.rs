//! A formula that runs over batches, generated again for whatever layout a call needs.

mod across;
mod cache;
mod call;
mod label;
mod menu;
mod prebuilt;
mod program;
mod race;
mod range;
mod raw;
mod results;
mod run;
mod shape;
mod trial;

use std::fmt;
use std::sync::Arc;

use carry_chain_compiler::kernel as generate;
use carry_chain_syntax::{self as syntax, Column, Shape, Spec};
use num_bigint::BigUint;

pub(crate) use cache::Cache;
pub use call::Call;
use call::UsualType;
pub(crate) use program::{Layout, Program};
use range::Rules;
pub use raw::{Location, Pointer, RawOperand};
pub use results::Results;
pub use run::Settings;
pub(crate) use trial::Trial;

use crate::row::bytes_of;
use crate::{Device, Error, Packed};

/// A formula over batches, from a spec that is known only at run time. `kernel!` is the typed form.
///
/// It is compiled for a device when it is first used there. Clones share what was compiled, so keep
/// a kernel for as long as you have work for it.
///
/// ```
/// # use carry_chain_runtime as carry_chain;
/// use carry_chain::{Device, Kernel};
///
/// let limbs = 2;
/// let kernel = Kernel::new(&format!("a * b mod m over {limbs} limbs"))?;
///
/// // Two rows, each of two limbs with the least significant first. All rows share the modulus.
/// let products: Vec<u32> = kernel
///     .on(&Device::auto())
///     .operand("a", &[3u32, 0, 0, 1])
///     .operand("b", &[5u32, 0, 0, 1])
///     .shared("m", &[1u32, 1])
///     .run()?;
/// assert_eq!(products, [15, 0, 1, 0]);
/// # Ok::<(), carry_chain::Error>(())
/// ```
#[derive(Clone)]
pub struct Kernel(Arc<Definition>);

struct Definition {
    spec: Spec,
    /// The text that the spec's spans are in, if it is at hand.
    source: Option<String>,
    name: String,
    operands: Vec<Column>,
    results: Vec<Column>,
    operand_types: Vec<UsualType>,
    result_types: Vec<UsualType>,
    rules: Rules,
}

impl Kernel {
    /// Checks a spec such as `a * b mod bn254::Fq over 8 limbs, montgomery`.
    pub fn new(spec: &str) -> Result<Self, Error> {
        Self::named(spec, "carry_chain")
    }

    /// As [`Self::new`], with the name that the PTX and profilers show.
    #[doc(hidden)]
    pub fn named(text: &str, name: &str) -> Result<Self, Error> {
        Self::parse(text, name).map_err(|errors| draw(&errors, text))
    }

    /// As [`Self::named`], with errors as data. Their spans are bytes of `text`.
    #[doc(hidden)]
    pub fn parse(text: &str, name: &str) -> Result<Self, Vec<syntax::Error>> {
        Ok(Self::checked(syntax::parse(text)?, Some(text), name)?)
    }

    /// For a spec that was not read from text.
    #[doc(hidden)]
    pub fn from_spec(spec: Spec, name: &str) -> Result<Self, Error> {
        Self::checked(spec, None, name).map_err(|error| Error::Spec(error.message))
    }

    /// For `kernel!`, which has compiled this spec already.
    #[doc(hidden)]
    pub fn declared(text: &str, name: &str) -> Self {
        let spec = syntax::parse(text).expect("`kernel!` has checked the spec");
        Self::define(spec, Some(text), name)
    }

    /// Reports now what the first call would find.
    fn checked(spec: Spec, source: Option<&str>, name: &str) -> Result<Self, syntax::Error> {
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
        generate::check(&spec)?;
        Ok(Self::define(spec, source, name))
    }

    fn define(spec: Spec, source: Option<&str>, name: &str) -> Self {
        let operands = spec.operand_columns();
        let results = spec.result_columns();
        Self(Arc::new(Definition {
            source: source.map(str::to_owned),
            name: name.to_owned(),
            operand_types: operands.iter().map(|_| UsualType::default()).collect(),
            result_types: results.iter().map(|_| UsualType::default()).collect(),
            rules: Rules::of(&spec),
            operands,
            results,
            spec,
        }))
    }

    /// The spec, on one line.
    pub fn spec(&self) -> &str {
        &self.0.spec.text
    }

    /// The spec, as it was checked.
    #[doc(hidden)]
    pub fn parsed(&self) -> &Spec {
        &self.0.spec
    }

    /// The names of the operands, in order of first use.
    pub fn operands(&self) -> impl Iterator<Item = &str> {
        self.0
            .spec
            .operands
            .iter()
            .map(|operand| operand.name.as_str())
    }

    /// What each of [`Self::operands`] holds.
    #[doc(hidden)]
    pub fn operand_columns(&self) -> &[Column] {
        &self.0.operands
    }

    /// What each result holds.
    #[doc(hidden)]
    pub fn result_columns(&self) -> &[Column] {
        &self.0.results
    }

    /// The module that `carry-chain emit ptx` prints: one number a thread, with result pointers,
    /// operand pointers and a `u64` count as parameters. A call may use a faster layout. There is none for
    /// work across rows, or with a table.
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
        Self::from_spec(
            spec.map_err(|error| Error::Spec(error.message))?,
            &self.0.name,
        )
    }

    pub(crate) fn plain(&self) -> Result<generate::Kernel, Error> {
        generate::plain(&self.0.spec, &self.0.name, None).map_err(|error| self.draw(error))
    }

    fn draw(&self, error: syntax::Error) -> Error {
        match &self.0.source {
            Some(text) => draw(&[error], text),
            None => Error::Spec(error.message),
        }
    }

    /// Where the operand `name` is among [`Self::operands`].
    #[doc(hidden)]
    pub fn position(&self, name: &str) -> Result<usize, Error> {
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
