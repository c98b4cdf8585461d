//! The rings that use the shape of a constant modulus, in one thread's registers.

use super::{Own, builder, inline, rules};
use crate::formula::lower_formula;
use crate::ir::{Builder, Program, Statement, Storage, Tables, Word};
use crate::limbs::Number;
use crate::machine::Cost;
use crate::machine::tuned::field::LONGEST_COMPARED;
use crate::machine::tuned::pipes::UNKNOWN_PASSES;
use crate::machine::tuned::tensor::FEWEST_USES;
use crate::passes;
use crate::ring::field::{Field, OnHost, Plan};
use crate::ring::rescaled::Rescaled;
use crate::ring::tensor::{Fold, Shape, Tensor};
use crate::ring::word::OneWord;
use crate::ring::{Policy, Reduced, Ring};
use crate::schedule::Tuning;
use crate::tower::in_coefficients;
use carry_chain_syntax::{Binary, Error, Kind, Modulus, Node, Op, Spec};
use num_bigint::BigInt;

fn modulus(spec: &Spec) -> BigInt {
    match &spec.modulus {
        Some(Modulus::Constant(modulus)) => modulus.clone().into(),
        _ => unreachable!("only a constant has a shape"),
    }
}

fn radix(spec: &Spec) -> usize {
    spec.words(&spec.limbs).expect("its lengths are literals")
}

fn field(spec: &Spec, radix: usize, tuning: Tuning) -> Field {
    let field = Field::new(modulus(spec), radix, spec.montgomery);
    field.serving(spec, tuning.plan, tuning.shares_registers)
}

/// Each way in which the products of `spec`, or its squares, might be done modulo its constant.
pub fn plans(spec: &Spec, is_square: bool) -> Vec<Plan> {
    field(spec, radix(spec), Tuning::default()).candidates(is_square)
}

/// The ring with an R of `radix` words.
pub fn ring(spec: &Spec, radix: usize, tuning: Tuning) -> Box<dyn Ring> {
    let modulus = modulus(spec);
    match OneWord::suits(&modulus, radix) && tuning.plan.is_none() {
        true => Box::new(OneWord::new(modulus, spec, tuning.shares_registers)),
        false => Box::new(field(spec, radix, tuning)),
    }
}

/// [`ring`], under the policy that leaves least work if `spec` is short and straight-line.
pub fn cheapest(spec: &Spec, tuning: Tuning) -> Result<Box<dyn Ring>, Error> {
    let is_step = |node: &&Node| {
        node.kind == Kind::Residue && matches!(node.op, Op::Unary(..) | Op::Binary(..))
    };
    let is_short = (2..=LONGEST_COMPARED).contains(&spec.nodes.iter().filter(is_step).count());
    if !is_short || tuning.plan.is_some() || modulus(spec).bits() < 32 {
        return Ok(ring(spec, radix(spec), tuning));
    }
    let field = field(spec, radix(spec), tuning);
    let planned = trial(spec, &field.under(Policy::Planned))?;
    let mut best = (Policy::Planned, Cost::of_body(&planned.body).slots());
    if matches!(planned.body[..], [Statement::Run(_)]) {
        for policy in [Policy::Stepwise, Policy::OnDemand] {
            let slots = Cost::of_body(&trial(spec, &field.under(policy))?.body).slots();
            if slots < best.1 {
                best = (policy, slots);
            }
        }
    }
    Ok(Box::new(field.under(best.0)))
}

/// The program of `spec` by itself, in `ring`.
fn trial(spec: &Spec, ring: &dyn Ring) -> Result<Program, Error> {
    let b = builder(spec);
    let operands = inline::declare_operands(&b, spec);
    b.offer_tables(StandIns(operands.clone()));
    let results = lower_formula::<Number>(&b, spec, &operands, Some(ring))?;
    let mut program = b.finish(inline::stored(results));
    passes::finish(&mut program, rules(spec));
    Ok(program)
}

/// The program of `spec` with each product as a call of its one routine, which the host can replace
/// with 64-bit code. It is `None` if the field does not suit that, or nothing is multiplied.
pub fn lower_for_host(spec: &Spec) -> Option<Program> {
    // Lazy results must have the same limbs as on the GPU.
    if spec.lazy || !matches!(spec.modulus, Some(Modulus::Constant(_))) {
        return None;
    }
    let ring = OnHost::new(Field::new(modulus(spec), radix(spec), spec.montgomery))?;
    let program = trial(&*in_coefficients(spec).ok()?, &ring).ok()?;
    let routine = program.routines.first()?;
    let is_whole =
        routine.parameters.len() == 2 * ring.words() && routine.results.len() == ring.words();
    is_whole.then_some(program)
}

/// What a value of the field of `spec` is multiplied by to give each part of its `Factor`.
pub fn factor_weights(spec: &Spec) -> [BigInt; 2] {
    field(spec, radix(spec), Tuning::default()).factor_weights()
}

/// The product of the first operand of `spec` and the `Factor` whose parts are the second.
pub fn lower_by_factor(spec: &Spec) -> Program {
    let tuning = Tuning {
        shares_registers: true,
        ..Tuning::default()
    };
    let field = field(spec, radix(spec), tuning);
    let b = builder(spec);
    let operands = inline::declare_operands(&b, spec);
    let (x, reduced) = match spec.lazy {
        true => (
            field.enter_lazy(&b, &operands[0][0], Reduced::Loosely),
            Reduced::Lazily,
        ),
        false => (field.enter(&b, &operands[0][0]), Reduced::Fully),
    };
    let low = field.enter(&b, &operands[1][0]);
    let high = field.enter(&b, &operands[1][1]);
    let product = field.times_factor(&b, &x, [&low, &high], reduced);
    let limbs = product.words(&b, radix(spec));
    let mut program = b.finish(vec![Storage::Words(limbs)]);
    passes::finish(&mut program, rules(spec));
    program
}

/// For a trial, in which only the cost of the arithmetic matters: any entry of a table is its operand.
struct StandIns(Vec<Own>);

impl Tables for StandIns {
    fn length(&self, _: &Builder, table: usize) -> Word {
        self.0[table][0][0]
    }

    fn entry(&self, _: &Builder, table: usize, _: Word, _: Word) -> Own {
        self.0[table].clone()
    }
}

/// The ring whose products are reduced on the tensor cores. Those of the `fixed` operands that are
/// often factors get matrices of their own.
pub fn on_tensor_cores(
    b: &Builder,
    spec: &Spec,
    shape: Shape,
    fixed: &[Option<&Own>],
) -> Box<dyn Ring> {
    let fold = Fold::new(b, shape, Number::constant(modulus(spec)).limbs);
    let tensor = Tensor::new(fold, modulus(spec), radix(spec));
    let ring = Rescaled::new(tensor, radix(spec), spec.montgomery);
    let factors = (fixed.iter().enumerate())
        .filter_map(|(index, own)| own.filter(|_| is_frequent_factor(spec, index)));
    for own in factors.take(shape.spare_matrices()) {
        ring.working()
            .prepare_factor(b, ring.enter_once(b, &own[0]));
    }
    Box::new(ring)
}

/// Whether enough products have the operand `index` as a factor to repay a matrix of its own.
fn is_frequent_factor(spec: &Spec, index: usize) -> bool {
    let is_it = |id| spec.node(id).op == Op::Operand(index);
    let uses = spec.nodes.iter().map(|node| match node.op {
        Op::Binary(Binary::Multiply, x, y) if is_it(x) || is_it(y) => {
            node.scope.map_or(1, |_| UNKNOWN_PASSES)
        }
        _ => 0,
    });
    let operand = &spec.operands[index];
    operand.is_residue && !operand.lazy && uses.sum::<usize>() >= FEWEST_USES
}
