//! From a spec to the limb IR.

use crate::formula;
use crate::ir::Builder;
use crate::ir::{Program, Storage, Word};
use crate::limbs::fixed::{bits, number};
use crate::limbs::symbolic::prepared;
use crate::ring::Ring;
use crate::ring::field::{Field, Plan};
use crate::ring::modulus::{self, AnyModulus, Reducer, Setup};
use carry_chain_syntax::{Binary, Error, Kind, Modulus, Op, Shape, Spec, Unary};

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
    if crate::limbs::symbolic::is_generic(spec) {
        return crate::limbs::symbolic::lower(spec);
    }
    let mut b = Builder::default();
    let operands = declare_operands(&mut b, spec);
    let results = match (field(spec, tuning.plan), setup(&mut b, spec, &operands)) {
        (_, Some(setup)) if spec.is_prepare() => vec![setup.words()],
        (_, Some(setup)) => {
            let ring = AnyModulus::new(&b, setup, reducer(spec));
            formula::lower_formula(&mut b, spec, &operands, Some(&ring))?
        }
        (field, None) => {
            let ring = field.as_ref().map(|field| field as &dyn Ring);
            formula::lower_formula(&mut b, spec, &operands, ring)?
        }
    };
    let program = b.finish(results.into_iter().map(Storage::Words).collect());
    Ok(crate::passes::finish(program, spec))
}

/// N in 32-bit words.
fn words(spec: &Spec) -> usize {
    spec.words(&spec.limbs).expect("a literal N")
}

fn declare_operands(b: &mut Builder, spec: &Spec) -> Vec<Vec<Word>> {
    let mut operands = Vec::new();
    for operand in &spec.operands {
        let count = match &operand.shape {
            Shape::Bool | Shape::Word => 1,
            Shape::Limbs(length) => spec.words(length).expect("a literal width"),
            Shape::Prepared => prepared::NUMBERS * words(spec) + prepared::WORDS,
        };
        operands.push(b.operand_words(&operand.name, count));
    }
    operands
}

/// The set-up for a modulus that has no [`field`], or that is being prepared.
fn setup(b: &mut Builder, spec: &Spec, operands: &[Vec<Word>]) -> Option<Setup> {
    let limbs = match spec.modulus.as_ref()? {
        Modulus::Constant(modulus) if is_unrolled(modulus) && !spec.is_prepare() => return None,
        Modulus::Constant(modulus) => &number::Number::constant(modulus.clone()).limbs,
        Modulus::Operand(index) if spec.operands[*index].shape == Shape::Prepared => {
            return Some(Setup::prepared(b, &operands[*index]));
        }
        Modulus::Operand(index) => &operands[*index],
    };
    Some(Setup::new(b, &bits::padded(limbs, words(spec))))
}

fn is_unrolled(modulus: &num_bigint::BigUint) -> bool {
    modulus.bits() as usize <= 32 * modulus::MOST_UNROLLED
}

/// Barrett's reduction saves about a third of a long division, and its reciprocal costs a whole one.
fn reducer(spec: &Spec) -> Reducer {
    let reductions = spec.nodes.iter().map(|node| match node.op {
        Op::Binary(Binary::Power, ..) | Op::Unary(Unary::IsSquare, _) => 3,
        Op::Binary(Binary::Multiply, ..) | Op::Unary(Unary::ToMontgomery, _)
            if node.kind == Kind::Residue =>
        {
            if node.scope.is_some() {
                3
            } else {
                1
            }
        }
        _ => 0,
    });
    let is_raw = |index: usize| spec.operands[index].shape != Shape::Prepared;
    match spec.modulus {
        _ if spec.montgomery => Reducer::Montgomery,
        Some(Modulus::Operand(index)) if is_raw(index) && reductions.sum::<usize>() < 3 => {
            Reducer::Division
        }
        _ => Reducer::Barrett,
    }
}

/// The arithmetic of a constant modulus that is narrow enough to write out.
fn field(spec: &Spec, plan: Option<Plan>) -> Option<Field> {
    let Some(Modulus::Constant(modulus)) = &spec.modulus else {
        return None;
    };
    let words = spec.words(&spec.limbs).filter(|_| is_unrolled(modulus))?;
    Some(Field::new(modulus.clone().into(), words, spec.montgomery, plan).serving(spec))
}
