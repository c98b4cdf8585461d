//! From a spec to the limb IR.

pub(crate) mod analysis;
pub(crate) mod columns;
pub(crate) mod digits;
pub(crate) mod field;
pub(crate) mod formula;
pub(crate) mod integer;
pub(crate) mod number;
pub(crate) mod product;
pub(crate) mod range;
pub(crate) mod ring;
pub(crate) mod shift;
pub(crate) mod sum;
mod uses;

pub use field::{Multiple, Order, Plan, Reduction};
pub use product::Method;

use crate::build::Builder;
use crate::ir::{Program, Storage, Word};
use carry_chain_syntax::{Error, Modulus, Shape, Span, Spec};
use field::Field;
use ring::Ring;

/// Choices that the compiler makes by itself unless a test or a benchmark forces them.
#[derive(Clone, Copy, Debug, Default)]
pub struct Tuning {
    /// How to multiply modulo a constant.
    pub plan: Option<Plan>,
}

impl Tuning {
    /// Each way in which the products of `spec`, or its squares, might be done.
    pub fn candidates(spec: &Spec, is_square: bool) -> Vec<Self> {
        let plans = field(spec, None).map_or(Vec::new(), |field| field.candidates(is_square));
        plans
            .into_iter()
            .map(|plan| Self { plan: Some(plan) })
            .collect()
    }
}

/// The verified program for `spec`, with its flags placed.
pub fn lower(spec: &Spec) -> Result<Program, Error> {
    lower_tuned(spec, Tuning::default())
}

/// [`lower`], with some choices forced.
pub fn lower_tuned(spec: &Spec, tuning: Tuning) -> Result<Program, Error> {
    if crate::generic::is_generic(spec) {
        return crate::generic::lower(spec);
    }
    let mut b = Builder::default();
    let operands = declare_operands(&mut b, spec)?;
    let ring: Option<Box<dyn Ring>> = match spec.modulus {
        Some(Modulus::Operand(_)) => return Err(not_yet()),
        _ => field(spec, tuning.plan).map(|field| Box::new(field) as _),
    };
    let results = formula::lower_formula(&mut b, spec, &operands, ring.as_deref())?;
    let program = b.finish(results.into_iter().map(Storage::Words).collect());
    Ok(crate::passes::finish(program, spec))
}

fn not_yet() -> Error {
    Error::new(Span::default(), "this operation is not lowered yet")
}

fn declare_operands(b: &mut Builder, spec: &Spec) -> Result<Vec<Vec<Word>>, Error> {
    spec.words(&spec.limbs).ok_or_else(not_yet)?;
    let mut operands = Vec::new();
    for operand in &spec.operands {
        let count = match &operand.shape {
            Shape::Bool | Shape::Word => 1,
            Shape::Limbs(length) => spec.words(length).ok_or_else(not_yet)?,
            Shape::Prepared => return Err(not_yet()),
        };
        operands.push(b.operand_words(&operand.name, count));
    }
    Ok(operands)
}

/// The arithmetic of a constant modulus.
fn field(spec: &Spec, plan: Option<Plan>) -> Option<Field> {
    let Some(Modulus::Constant(modulus)) = &spec.modulus else {
        return None;
    };
    let words = spec.words(&spec.limbs)?;
    Some(Field::new(modulus.clone().into(), words, spec.montgomery, plan).serving(spec))
}
