//! Lowers a modular formula so that its products are reduced on the tensor cores, where that pays.

use super::{Options, in_registers, lanes};
use crate::cost::Cost;
use crate::formula::lower_formula;
use crate::ir::{DeviceOp, Program, Statement};
use crate::limbs::Number;
use crate::limbs::lanes::{Group, Part};
use crate::ring::tensor::{Engine, Fold, Shape, Tensor};
use crate::target::ring::WIDEST_UNROLLED;
use crate::target::tensor::{
    FEWEST_PRODUCTS, FEWEST_USES, FEWEST_WORDS, MOST_LOSS, PRODUCTS_PER_LOAD, PRODUCTS_PER_TILE,
    UNKNOWN_PASSES,
};
use carry_chain_syntax::{Binary, Error, Modulus, Op, Spec, Unary};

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
    fn add(body: &[Statement], times: usize, total: &mut [usize; 4]) {
        for statement in body {
            let (mut own, mut passes) = (Cost::default(), 1);
            match statement {
                Statement::Run(_) => own = Cost::of_body(std::slice::from_ref(statement)),
                Statement::Device(device) => match device.op {
                    DeviceOp::LoadMatrices(_) => own.wide = PRODUCTS_PER_LOAD,
                    _ => own.wide = PRODUCTS_PER_TILE * device.tiles(),
                },
                Statement::Loop(looped) => {
                    passes = (looped.count.constant()).map_or(UNKNOWN_PASSES, |x| x as usize);
                }
                _ => {}
            }
            add(
                statement.body(),
                times.saturating_mul(passes).min(1 << 24),
                total,
            );
            let counts = [own.wide, own.narrow, own.carries, own.other];
            *total = std::array::from_fn(|at| total[at] + times * counts[at]);
        }
    }
    let (mut total, mut share) = ([0; 4], Cost::default());
    add(&program.body, 1, &mut total);
    // The estimate takes fourth powers, so it is made for a small share of the work.
    let shares = 1 + total.iter().sum::<usize>() / (1 << 20);
    [share.wide, share.narrow, share.carries, share.other] = total.map(|count| count / shares);
    share.cycles() * shares as u128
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
    in_registers(spec, None, |b, operands| {
        let radix = spec.words(&spec.limbs).expect("it has a shape");
        let uniform = options.uniform_words(spec, operands);
        let part = Part {
            group: Group::new(b, 1, shape.words),
            words: Number::constant(modulus.clone()).words(b, shape.words),
        };
        let (fold, modulus) = (Fold::new(b, shape, &part), modulus.clone().into());
        let mut ring = Tensor::new(fold, modulus, radix, !spec.montgomery, &uniform);
        let is_factor = |&at: &usize| options.is_shared(at) && is_frequent_factor(spec, at);
        for index in (0..operands.len())
            .filter(is_factor)
            .take(shape.spare_matrices())
        {
            ring.prepare_factor(b, &operands[index]);
        }
        lower_formula(b, spec, operands, Some(&ring))
    })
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
