//! What can be told of a spec before any code is read.

use crate::counts::Counts;
use crate::interface::Interface;
use crate::kernel::Landmarks;
use carry_chain_syntax::{Binary, Kind, NodeId, Op, Spec, Unary};
use num_bigint::BigUint;

/// The reference is not asked for a step that may be wider.
const MAX_EVALUATED_BITS: u64 = 1 << 20;

pub const TRY_TESTING: &str = "test it with `run`, or prove the straight-line steps around it";

/// `spec` with its loops written out, or what keeps every proof of it out of reach.
pub fn straight(spec: &Spec) -> Result<Spec, String> {
    let spec = spec.unrolled(|_| true).map_err(|cause| {
        format!(
            "the loops are too long to write out ({cause}); prove one pass as a spec of its own"
        )
    })?;
    let is_literal = |id: NodeId| matches!(spec.node(id).op, Op::Literal(_));
    for node in &spec.nodes {
        let what = match node.op {
            Op::InLoop(..) | Op::AfterLoop(..) => {
                return Err("loops with a run-time count are not covered; prove one pass as a spec of its own".to_owned());
            }
            Op::Unary(Unary::BitLen | Unary::CountOnes | Unary::TrailingZeros, _) => {
                "counts of bits are"
            }
            Op::Unary(Unary::Isqrt | Unary::Sqrt | Unary::IsSquare, _) => "square roots are",
            Op::Unary(Unary::Inverse, _) | Op::Binary(Binary::Gcd, ..) => {
                "inverses and `.gcd()` are"
            }
            Op::Binary(Binary::WrappingPower, ..) => "powers that wrap are",
            Op::Binary(_, _, y) if is_literal(y) => continue,
            Op::Binary(Binary::Divide | Binary::Remainder, ..) => "division by a run-time value is",
            Op::Binary(Binary::Power, ..) => "powers with a run-time exponent are",
            _ => continue,
        };
        return Err(format!("{what} not covered; {TRY_TESTING}"));
    }
    let spec = spec.multiplied_out().map_err(|cause| {
        format!("the products in the extension are too many to write out ({cause}); {TRY_TESTING}")
    })?;
    Counts::of(&spec)?;
    match widths(&spec)
        .into_iter()
        .all(|bits| bits <= MAX_EVALUATED_BITS)
    {
        true => Ok(spec),
        false => Err(format!(
            "an exact step may have more than {MAX_EVALUATED_BITS} bits; keep it in a `let mut`, which wraps"
        )),
    }
}

/// The value of a literal, as a count of bits.
pub fn count(spec: &Spec, id: NodeId) -> Option<i64> {
    match &spec.node(id).op {
        Op::Literal(value) => u32::try_from(value).ok().map(i64::from),
        _ => None,
    }
}

/// For each node, a count of bits that it cannot exceed.
pub fn widths(spec: &Spec) -> Vec<u64> {
    let words = spec
        .operands
        .iter()
        .filter_map(|operand| spec.shape_words(&operand.element_shape()));
    let stored = 32 * words.chain(spec.words(&spec.limbs)).max().unwrap_or(0) as u64;
    let mut widths: Vec<u64> = Vec::new();
    for (index, node) in spec.nodes.iter().enumerate() {
        let literal = |id| count(spec, id).map_or(u64::MAX, i64::unsigned_abs);
        let widest = spec
            .arguments(NodeId(index))
            .iter()
            .map(|id| widths[id.0])
            .max();
        widths.push(match node.op {
            _ if node.kind != Kind::Integer => stored,
            Op::Literal(ref value) => value.bits(),
            Op::Unary(Unary::Wrap, _) => stored,
            Op::Binary(Binary::Multiply, x, y) => widths[x.0].saturating_add(widths[y.0]),
            Op::Binary(Binary::Power, x, y) => widths[x.0].saturating_mul(literal(y)),
            // It goes only where it wraps.
            Op::Binary(Binary::ShiftLeft, _, y) if !matches!(spec.node(y).op, Op::Literal(_)) => {
                stored
            }
            Op::Binary(Binary::ShiftLeft, x, y) => widths[x.0].saturating_add(literal(y)),
            _ => widest.map_or(stored, |widest| widest.saturating_add(1)),
        });
    }
    widths
}

/// The values that the steps of `spec` have on `guides`, and `with_rows` those inside its products.
pub fn landmarks(
    spec: &Spec,
    interface: &Interface,
    guides: &[Vec<BigUint>],
    with_rows: bool,
) -> Landmarks {
    let is_step = |&id: &NodeId| spec.node(id).kind != Kind::Bool;
    let mut steps = spec.clone();
    steps.carry_out = false;
    steps.results = (0..spec.nodes.len()).map(NodeId).filter(is_step).collect();
    let output = |index| {
        let mut output = spec.outputs[0].clone();
        output.results = index..index + 1;
        output
    };
    steps.outputs = (0..steps.results.len()).map(output).collect();
    let values = Vec::from_iter(guides.iter().map(|guide| steps.evaluate(guide)));
    let moduli = Vec::from_iter(guides.iter().map(|guide| interface.modulus(guide).clone()));
    let of = |id: NodeId| {
        let index = steps.results.partition_point(|step| step.0 < id.0);
        Vec::from_iter(values.iter().map(|row| row[index].clone()))
    };
    let mut landmarks = Landmarks::modulo(moduli.clone(), interface.greatest_modulus.clone());
    for &id in steps
        .results
        .iter()
        .filter(|&&id| !spec.arguments(id).is_empty())
    {
        let node = spec.node(id);
        if node.kind != Kind::Residue {
            landmarks.add_integer(of(id), spec.signed);
            continue;
        }
        landmarks.add_residue(of(id));
        if let Op::Binary(Binary::Multiply, x, y) = node.op
            && with_rows
            && spec.montgomery
            && [x, y]
                .iter()
                .all(|&factor| spec.node(factor).kind == Kind::Residue)
        {
            let words = spec.words(&spec.limbs).unwrap_or(0);
            let rows =
                [(x, y), (y, x)].map(|(x, y)| montgomery_rows(&of(x), &of(y), &moduli, words));
            rows.into_iter()
                .flatten()
                .for_each(|row| landmarks.add_residue(row));
        }
    }
    landmarks
}

/// What Montgomery's product of `x` and `y` has come to after each word of `y` but the last.
fn montgomery_rows(
    x: &[BigUint],
    y: &[BigUint],
    moduli: &[BigUint],
    words: usize,
) -> Vec<Vec<BigUint>> {
    let row = |done: usize| {
        let radix = BigUint::from(1u32) << (32 * done);
        let value = |((x, y), modulus)| {
            x * (y % &radix) * radix.modinv(modulus).unwrap_or_default() % modulus
        };
        x.iter().zip(y).zip(moduli).map(value).collect()
    };
    (1..words).map(row).collect()
}
