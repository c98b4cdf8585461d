//! Lowers a modular formula so that a group of lanes shares each row.
//!
//! Residues are spread over the group. Integers and `bool`s, such as exponents and conditions, are
//! whole in every lane, so the one-thread code serves them.

use super::{Options, Results, in_registers};
use crate::analysis::secrets::has_secret_modulus;
use crate::analysis::words_in;
use crate::formula::lower_formula;
use crate::ir::{Builder, Program, Word};
use crate::limbs::lanes::{Group, Part};
use crate::limbs::{Number, Whole};
use crate::ring::spread::{Residues, Scales};
use crate::ring::tensor::{Fold, Shape};
use crate::target::lanes::{PRODUCTS_PER_RESCALING, WHOLE_PARTS};
use crate::target::ring::WIDEST_UNROLLED;
use carry_chain_syntax::{Binary, Error, Modulus, Node, Op, Operand, Spec, Unary};

/// N in words and the words of the modulus, if `spec` can be spread over lanes.
pub fn widths(spec: &Spec) -> Option<(usize, usize)> {
    let words = spec.words(&spec.limbs)?;
    let modulus = match spec.modulus.as_ref()? {
        Modulus::Constant(modulus) => words_in(modulus),
        Modulus::Operand(index) => spec.shape_words(&spec.operands[*index].shape)?,
    };
    let needs_one_thread = |node: &Node| {
        matches!(
            node.op,
            Op::Unary(
                Unary::Inverse | Unary::Sqrt | Unary::IsSquare | Unary::Integer,
                _
            )
        )
    };
    let is_plain =
        |x: &Operand| spec.shape_words(&x.shape).is_some() && x.dimensions.is_empty() && !x.lazy;
    let is_scalar = spec.operands.iter().all(is_plain) && spec.outputs.len() == spec.results.len();
    let is_possible = is_scalar && !spec.is_prepare() && !spec.nodes.iter().any(needs_one_thread);
    (is_possible && modulus <= words).then_some((words, modulus))
}

/// How many lanes should share a row of `spec`, if it is too wide for one thread and can be spread.
pub fn best_count(spec: &Spec) -> Option<u32> {
    let (words, modulus) = widths(spec)?;
    // Squares gain most from large parts, and other products from parts that are multiplied whole.
    let has_power = (spec.nodes.iter()).any(|x| matches!(x.op, Op::Binary(Binary::Power, ..)));
    let part = [*WHOLE_PARTS.end(), WIDEST_UNROLLED][usize::from(has_power)];
    let lanes = words.div_ceil(part).next_power_of_two().min(32) as u32;
    (modulus > WIDEST_UNROLLED && products(spec) > 0).then_some(lanes)
}

/// Across lanes, every conversion is a product.
pub fn products(spec: &Spec) -> usize {
    let conversions = [Unary::ToMontgomery, Unary::FromMontgomery, Unary::Residue];
    super::products(spec, &conversions)
}

/// The program for one of `lanes` lanes, for a spec that has [`widths`].
///
/// It takes and gives only this lane's part of each residue. A modulus that is an operand comes
/// whole in its place, and its part comes after the last operand. With `tensor`, the modulus is odd.
pub fn lower(
    spec: &Spec,
    lanes: u32,
    tensor: Option<Shape>,
    options: &Options,
) -> Result<Program, Error> {
    let (radix, _) = widths(spec).expect("the caller has asked");
    // Products need an even count of words.
    let part = tensor.map_or(radix.div_ceil(lanes as usize).next_multiple_of(2), |x| {
        x.words
    });
    in_registers(spec, Some(part), |b, operands| {
        b.note(format!(
            "a row has {lanes} lanes, each with {part} words of a residue"
        ));
        let group = Group::new(b, lanes, part);
        let (whole, words) = match spec.modulus.as_ref().expect("the caller has asked") {
            Modulus::Constant(m) => (
                Number::constant(m.clone()),
                group.constant(b, &m.clone().into()),
            ),
            Modulus::Operand(at) => (
                Number::unsigned(b, &operands[*at]),
                b.operand_words("modulus", part),
            ),
        };
        let (modulus, uniform) = (Part { group, words }, options.uniform_words(spec, operands));
        let fold = tensor.map(|shape| Fold::new(b, shape, &modulus));
        let (stored, cheapest) = (radix * usize::from(spec.montgomery), group.capacity());
        let formula = |working| {
            let scales = Scales {
                radix,
                stored,
                working,
            };
            let ring = Residues::new(b, scales, (&whole, &modulus), fold.as_ref(), &uniform);
            lower_formula(b, spec, operands, Some(&ring))
        };
        // Scaling an operand or a result costs about as much as it saves on a product.
        let conversions = spec.operands.iter().filter(|each| each.is_residue).count();
        let repaying = conversions * PRODUCTS_PER_RESCALING[usize::from(spec.montgomery)];
        match whole.limbs[0] {
            _ if products(spec) <= repaying => formula(stored),
            _ if options.has_one_odd_modulus(spec) || spec.montgomery => formula(cheapest),
            lowest @ Word::Value(_) if !has_secret_modulus(spec) => {
                by_parity(b, lowest, || formula(0), || formula(cheapest))
            }
            _ => formula(stored),
        }
    })
}

/// The results of `odd` if `word` is odd in the whole warp, and else those of `any`.
fn by_parity(
    b: &Builder,
    word: Word,
    any: impl Fn() -> Results,
    odd: impl Fn() -> Results,
) -> Results {
    b.note("Montgomery's reduction, or long division if a warp has an even modulus");
    let evens = b.ballot(b.xor(b.and(word, Word::ONE), Word::ONE));
    let (mut cells, mut outcome) = (Ok(Vec::new()), Ok(()));
    // The slow branch is first, so that no operand stays alive through the fast one.
    b.if_less(0, evens, || {
        cells = any().map(|all| Vec::from_iter(all.iter().map(|x| x.cell(b))))
    });
    let cells = cells?;
    b.if_less(evens, 1, || {
        outcome = odd().map(|all| all.concat().write(b, &cells.concat()))
    });
    outcome.map(|()| cells.iter().map(|cell| Vec::read(b, cell)).collect())
}
