//! From a spec to the limb IR: chooses how its numbers are held, and its ring.

pub mod lanes;
mod options;
pub mod tensor;

pub use options::Options;

use crate::analysis::{Width, words_in};
use crate::cost::Cost;
use crate::formula::lower_formula;
use crate::ir::{Array, ArrayId, Builder, Program, Statement, Storage, Word};
use crate::limbs::symbolic::{self, Row, prepared};
use crate::limbs::{Integer, Number, Whole};
use crate::passes::{self, Rules};
use crate::ring::field::{Field, Plan};
use crate::ring::modulus::{AnyModulus, Reducer};
use crate::ring::setup::Setup;
use crate::ring::widened::Widened;
use crate::ring::word::OneWord;
use crate::ring::{Policy, Ring};
use crate::target::field::LONGEST_COMPARED;
use crate::target::ring::{MANY_PRODUCTS, PRODUCTS_PER_RECIPROCAL, WIDEST_UNROLLED};
use carry_chain_syntax::{Binary, Error, Kind, Modulus, Node, Op, Operand, Shape, Spec, Unary};
use num_bigint::BigUint;

/// Choices that the compiler makes by itself unless a test or a benchmark forces them.
#[derive(Clone, Copy, Debug, Default)]
pub struct Tuning {
    /// How to multiply modulo a constant.
    pub plan: Option<Plan>,
    /// Whether the code is one step of someone else's kernel, as a type's operators are. It then
    /// spares registers and additions, rather than only its own time.
    pub shares_registers: bool,
}

impl Tuning {
    /// Each way in which the products of `spec`, or its squares, might be done.
    pub fn candidates(spec: &Spec, is_square: bool) -> Vec<Self> {
        let field = constant(spec).zip(spec.words(&spec.limbs));
        let field = field.map(|(modulus, radix)| Self::default().field(spec, modulus, radix));
        let plans = field.flatten().map(|field| field.candidates(is_square));
        let forced = |plan| Self {
            plan: Some(plan),
            shares_registers: false,
        };
        plans.into_iter().flatten().map(forced).collect()
    }

    /// The arithmetic of a constant modulus that is narrow enough to write out.
    fn field(self, spec: &Spec, modulus: &BigUint, radix: usize) -> Option<Field> {
        let field = Field::new(modulus.clone().into(), radix, spec.montgomery);
        let is_narrow = words_in(modulus) <= WIDEST_UNROLLED;
        is_narrow.then(|| field.serving(spec, self.plan, self.shares_registers))
    }
}

/// The verified program for `spec`, with its flags placed.
///
/// An operand or a result of symbolic length is an array of exactly its words. The body never
/// writes to an operand's array, and each result has an array of its own.
pub fn lower(spec: &Spec) -> Result<Program, Error> {
    lower_tuned(spec, Tuning::default())
}

/// [`lower`], with some choices forced.
pub fn lower_tuned(spec: &Spec, tuning: Tuning) -> Result<Program, Error> {
    let spec = &*crate::tower::in_coefficients(spec)?;
    if !spec.symbols.is_empty() {
        return build(spec, |b| in_arrays(b, spec, tuning));
    }
    let Some(modulus) = constant(spec) else {
        return in_registers(spec, None, |b, operands| {
            with_run_time_modulus::<Number>(b, spec, operands)
        });
    };
    let radix = Width::of(spec, &spec.limbs).at(0);
    match tuning.field(spec, modulus, radix) {
        Some(field) if tuning.plan.is_none() && modulus.bits() >= 32 => cheapest(spec, &field),
        _ => in_registers(spec, None, |b, operands| {
            let ring = constant_ring(b, spec, (modulus, radix), tuning);
            lower_formula(b, spec, operands, Some(&*ring))
        }),
    }
}

/// The planned program, unless `spec` is short and straight-line and another policy leaves less work.
fn cheapest(spec: &Spec, field: &Field) -> Result<Program, Error> {
    let with = |policy| {
        in_registers(spec, None, |b, operands| {
            lower_formula(b, spec, operands, Some(&field.under(policy)))
        })
    };
    let is_step = |node: &&Node| {
        node.kind == Kind::Residue && matches!(node.op, Op::Unary(..) | Op::Binary(..))
    };
    let mut best = with(Policy::Planned)?;
    if (2..=LONGEST_COMPARED).contains(&spec.nodes.iter().filter(is_step).count())
        && matches!(best.body[..], [Statement::Run(_)])
    {
        for policy in [Policy::Stepwise, Policy::OnDemand] {
            best = std::cmp::min_by_key(best, with(policy)?, |x| Cost::of_body(&x.body).slots());
        }
    }
    Ok(best)
}

/// The finished program whose `results` come from a builder that keeps to the items of `spec`.
fn build(
    spec: &Spec,
    results: impl FnOnce(&Builder) -> Results<Storage<Word>>,
) -> Result<Program, Error> {
    let (mut b, mut rules) = (Builder::default(), Rules::default());
    b.split = (spec.split).map(|limbs| limbs as usize * (spec.limb_bits as usize / 32));
    b.constant_time = spec.constant_time;
    b.may_guard = spec.split.is_none() && !spec.flag_free && !spec.constant_time;
    (rules.split, rules.flag_free) = (b.split, spec.flag_free);
    b.note(&spec.text);
    let mut program = b.finish(results(&b)?);
    passes::finish(&mut program, rules);
    Ok(program)
}

type Results<T = Vec<Word>> = Result<Vec<T>, Error>;

/// [`build`], for literal lengths. With `part`, only that many words of each residue are declared.
fn in_registers(
    spec: &Spec,
    part: Option<usize>,
    results: impl FnOnce(&Builder, &[Vec<Word>]) -> Results,
) -> Result<Program, Error> {
    build(spec, |b| {
        let words =
            |x: &Operand| (part.filter(|_| x.is_residue)).unwrap_or(width(spec, &x.shape).at(0));
        let operands = (spec.operands.iter()).map(|x| b.operand_words(&x.name, words(x)));
        let results = results(b, &Vec::from_iter(operands))?;
        Ok(results.into_iter().map(Storage::Words).collect())
    })
}

fn in_arrays(b: &Builder, spec: &Spec, tuning: Tuning) -> Results<Storage<Word>> {
    let mut operands: Vec<Row> = Vec::new();
    for operand in &spec.operands {
        let width = width(spec, &operand.shape);
        operands.push(match width.known() {
            Some(count) => b.operand_words(&operand.name, count).into(),
            None => {
                let array = b.array(Array::Scratch(width.index()));
                b.operand(&operand.name, Storage::Array(array));
                Row::of(array, &width)
            }
        });
    }
    let results = match constant(spec) {
        Some(modulus) => {
            let inner = constant_ring(b, spec, (modulus, words_in(modulus)), tuning);
            let ring = Widened::new(&*inner, &Width::of(spec, &spec.limbs), spec.montgomery);
            lower_formula(b, spec, &operands, Some(&ring))?
        }
        None => with_run_time_modulus::<symbolic::Number>(b, spec, &operands)?,
    };
    let mut taken: Vec<ArrayId> = operands.iter().filter_map(Row::array).collect();
    let store = |row: Row| {
        if let Some(count) = row.width().known() {
            return Storage::Words(row.words(b, count));
        }
        let is_free =
            |id: &ArrayId| !taken.contains(id) && b.array_length(*id) == row.width().index();
        let array = row.array().filter(is_free).unwrap_or_else(|| row.cell(b).0);
        taken.push(array);
        Storage::Array(array)
    };
    Ok(results.into_iter().map(store).collect())
}

/// The words of an operand.
fn width(spec: &Spec, shape: &Shape) -> Width {
    let modulus = Width::of(spec, &spec.limbs);
    match shape {
        Shape::Bool | Shape::Word => 1.into(),
        Shape::Limbs(length) => Width::of(spec, length),
        Shape::Prepared => {
            (0..prepared::NUMBERS).fold(prepared::WORDS.into(), |all, _| modulus.plus(all))
        }
    }
}

/// The results of a spec whose modulus, if it has one, is an operand or is being prepared.
fn with_run_time_modulus<N: Integer>(
    b: &Builder,
    spec: &Spec,
    operands: &[N::Limbs],
) -> Results<N::Limbs> {
    let width = Width::of(spec, &spec.limbs);
    let set_up = |limbs: &N::Limbs| Setup::new(b, limbs.resized(b, &width));
    let setup = match &spec.modulus {
        None => return lower_formula::<N>(b, spec, operands, None),
        Some(Modulus::Constant(value)) => set_up(&Number::constant(value.clone()).limbs.into()),
        Some(Modulus::Operand(index)) => match spec.operands[*index].shape {
            Shape::Prepared => Setup::prepared(b, &operands[*index], &width),
            _ => set_up(&operands[*index]),
        },
    };
    if spec.is_prepare() {
        return Ok(vec![setup.words(b)]);
    }
    let ring = AnyModulus::<N>::new(b, setup, reducer(spec));
    lower_formula(b, spec, operands, Some(&ring))
}

/// The modulus of a formula, if it is a constant.
fn constant(spec: &Spec) -> Option<&BigUint> {
    match &spec.modulus {
        Some(Modulus::Constant(modulus)) if !spec.is_prepare() => Some(modulus),
        _ => None,
    }
}

/// The arithmetic of a constant modulus, with an R of `radix` words.
fn constant_ring(
    b: &Builder,
    spec: &Spec,
    (modulus, radix): (&BigUint, usize),
    tuning: Tuning,
) -> Box<dyn Ring> {
    let signed = modulus.clone().into();
    if OneWord::suits(&signed, radix) && tuning.plan.is_none() {
        return Box::new(OneWord::new(signed, spec, tuning.shares_registers));
    }
    if let Some(field) = tuning.field(spec, modulus, radix) {
        return Box::new(field);
    }
    let setup = Setup::new(b, Number::constant(modulus.clone()).words(b, radix));
    Box::new(AnyModulus::new(b, setup, reducer(spec)))
}

/// Roughly how many products of residues a row takes, with one for each of `conversions`.
fn products(spec: &Spec, conversions: &[Unary]) -> usize {
    let weight = |node: &Node| match node.op {
        Op::Binary(Binary::Power, ..) | Op::Unary(Unary::IsSquare, _) => MANY_PRODUCTS,
        Op::Unary(op, _) if !conversions.contains(&op) => 0,
        Op::Binary(Binary::Multiply, ..) | Op::Unary(..) if node.kind == Kind::Residue => {
            node.scope.map_or(1, |_| MANY_PRODUCTS)
        }
        _ => 0,
    };
    spec.nodes.iter().map(weight).sum()
}

fn reducer(spec: &Spec) -> Reducer {
    let are_few = products(spec, &[Unary::ToMontgomery]) < PRODUCTS_PER_RECIPROCAL;
    match spec.modulus {
        _ if spec.montgomery => Reducer::Montgomery,
        Some(Modulus::Operand(at)) if are_few && spec.operands[at].shape != Shape::Prepared => {
            Reducer::Division
        }
        _ => Reducer::Barrett,
    }
}
