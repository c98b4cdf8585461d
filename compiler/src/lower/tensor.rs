//! Lowers a modular formula so that its products are reduced on the tensor cores, where that pays.

use super::{Options, builder, lanes, width};
use crate::cost::Cost;
use crate::formula::lower_formula;
use crate::ir::{Device, DeviceOp, Program, Statement, Storage};
use crate::limbs::fixed::number::Number;
use crate::limbs::lanes::Part;
use crate::limbs::lanes::group::Group;
use crate::ring::tensor::{Engine, Fold, Shape, Tensor};
use crate::target::ring::WIDEST_UNROLLED;
use crate::target::tensor::{
    FEWEST_PRODUCTS, FEWEST_USES, FEWEST_WORDS, MOST_LOSS, PRODUCTS_PER_LOAD, PRODUCTS_PER_TILE,
    UNKNOWN_PASSES,
};
use carry_chain_syntax::{Binary, Error, Modulus, Op, Operand, Spec, Unary};

/// The program on the tensor cores, if it should beat `integer`, in which a row has `lanes` lanes.
pub fn faster(
    spec: &Spec,
    options: &Options,
    integer: &Program,
    lanes: u32,
) -> Option<(Program, Shape)> {
    let shape = candidate(spec, options)?;
    let program = lower(spec, shape, options).ok()?;
    let own = cycles(&program) * shape.lanes as u128;
    (100 * own <= (100 + MOST_LOSS) * cycles(integer) * u128::from(lanes))
        .then_some((program, shape))
}

/// The best [`shape`], unless `spec` is too small to gain from any.
pub fn candidate(spec: &Spec, options: &Options) -> Option<Shape> {
    let is_large =
        spec.words(&spec.limbs)? >= FEWEST_WORDS && lanes::products(spec) >= FEWEST_PRODUCTS;
    let ways = [1, 2, 4]
        .into_iter()
        .flat_map(|lanes| [(Engine::Block, lanes), (Engine::Warp, lanes)]);
    ways.filter(|_| is_large)
        .find_map(|(engine, lanes)| shape(spec, options, engine, lanes))
}

/// An estimate of one warp's time in `program`, in which each pass of a loop counts.
fn cycles(program: &Program) -> u128 {
    fn add(body: &[Statement], times: usize, total: &mut Cost) {
        for statement in body {
            let mut own = Cost::default();
            match statement {
                Statement::Run(_) => {
                    let body = vec![statement.clone()];
                    own = Cost::of(&Program {
                        body,
                        ..Program::default()
                    });
                }
                Statement::Device(Device {
                    op: DeviceOp::LoadMatrices(_),
                    ..
                }) => own.wide = PRODUCTS_PER_LOAD,
                Statement::Device(device) => own.wide = PRODUCTS_PER_TILE * device.tiles(),
                Statement::Loop { count, body, .. } => {
                    let passes = count
                        .constant()
                        .map_or(UNKNOWN_PASSES, |count| count as usize);
                    add(body, times.saturating_mul(passes).min(1 << 24), total);
                }
                _ => add(statement.body(), times, total),
            }
            total.wide += times * own.wide;
            total.narrow += times * own.narrow;
            total.carries += times * own.carries;
            total.other += times * own.other;
        }
    }
    let mut total = Cost::default();
    add(&program.body, 1, &mut total);
    // The estimate takes fourth powers, so it is made for a small share of the work.
    let shares = 1 + (total.wide + total.narrow + total.carries + total.other) / (1 << 20);
    for count in [
        &mut total.wide,
        &mut total.narrow,
        &mut total.carries,
        &mut total.other,
    ] {
        *count /= shares;
    }
    total.cycles() * shares as u128
}

/// The reduction by `engine` over `lanes` lanes, if it can serve `spec` on the GPU of `options`.
pub fn shape(spec: &Spec, options: &Options, engine: Engine, lanes: u32) -> Option<Shape> {
    let (radix, lanes) = (spec.words(&spec.limbs)?, lanes as usize);
    let words = radix.div_ceil(lanes).next_multiple_of(4).max(FEWEST_WORDS);
    let shape = Shape {
        engine,
        lanes,
        words,
    };
    let has_ring = match spec.modulus.as_ref()? {
        Modulus::Constant(modulus) if lanes == 1 => modulus.bits() as usize <= 32 * radix,
        _ => lanes::widths(spec).is_some(),
    };
    // A square root has products in loops that differ from row to row.
    let diverges = |op: &Op| matches!(op, Op::Unary(Unary::Sqrt | Unary::IsSquare, _));
    let is_uniform = options.has_one_odd_modulus(spec)
        && !spec.is_prepare()
        && !spec.nodes.iter().any(|node| diverges(&node.op));
    let has_engine = match engine {
        Engine::Block => options.target.has_wgmma() && lanes <= 2,
        Engine::Warp => options.target.has_mma() && lanes <= 4,
    };
    let fits = words <= WIDEST_UNROLLED && shape.shared_bytes() <= options.target.shared_bytes();
    (has_ring && is_uniform && has_engine && fits).then_some(shape)
}

/// The program for a [`shape`] of `spec`, whose operands and results are as [`lanes::lower`] says.
pub fn lower(spec: &Spec, shape: Shape, options: &Options) -> Result<Program, Error> {
    let (Some(Modulus::Constant(modulus)), 1) = (&spec.modulus, shape.lanes) else {
        return lanes::lower(spec, shape.lanes as u32, Some(shape), options);
    };
    let mut b = builder(spec);
    let declare = |x: &Operand| b.operand_words(&x.name, width(spec, &x.shape).at(0));
    let operands = Vec::from_iter(spec.operands.iter().map(declare));
    let shared = operands
        .iter()
        .enumerate()
        .filter(|each| options.is_shared(each.0));
    let uniform = Vec::from_iter(shared.flat_map(|each| each.1).copied());
    let part = Part {
        group: Group::new(&mut b, 1, shape.words),
        words: Number::constant(modulus.clone()).words(&mut b, shape.words),
    };
    let radix = spec.words(&spec.limbs).expect("it has a shape");
    let fold = Fold::new(&mut b, shape, &part);
    let mut ring = Tensor::new(
        fold,
        modulus.clone().into(),
        radix,
        !spec.montgomery,
        &uniform,
    );
    let factors =
        (0..operands.len()).filter(|&at| options.is_shared(at) && is_frequent_factor(spec, at));
    for index in factors.take(shape.spare_matrices()) {
        ring.prepare_factor(&mut b, &operands[index]);
    }
    let results = lower_formula(&mut b, spec, &operands, Some(&ring))?;
    let program = b.finish(results.into_iter().map(Storage::Words).collect());
    Ok(crate::passes::finish(program, spec))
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
