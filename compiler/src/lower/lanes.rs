//! Lowers a modular formula so that a group of lanes shares each row.
//!
//! Residues are spread over the group. Integers and `bool`s, such as exponents and conditions, are
//! whole in every lane, so the one-thread code serves them.

use super::Options;
use crate::analysis::range::words_in;
use crate::analysis::secrets::has_secret_modulus;
use crate::formula::lower_formula;
use crate::ir::{Builder, Op, Program, Storage, Word};
use crate::limbs::fixed::number::Number;
use crate::limbs::lanes::Part;
use crate::limbs::lanes::group::Group;
use crate::ring::spread::{Residues, Scales};
use crate::ring::tensor::{self, Fold};
use crate::target::lanes::{PRODUCTS_PER_RESCALING, WHOLE_PARTS};
use crate::target::ring::WIDEST_UNROLLED;
use carry_chain_syntax::{self as syntax, Binary, Error, Kind, Modulus, Shape, Spec, Unary};
use num_bigint::BigInt;

/// N in words and the words of the modulus, if `spec` can be spread over lanes.
pub fn widths(spec: &Spec) -> Option<(usize, usize)> {
    let words = spec.words(&spec.limbs)?;
    let modulus = match spec.modulus.as_ref()? {
        Modulus::Constant(modulus) => words_in(modulus),
        Modulus::Operand(index) => operand_words(spec, *index)?,
    };
    let needs_one_thread = |node: &syntax::Node| {
        use Unary::{Inverse, IsSquare, Sqrt};
        matches!(node.op, syntax::Op::Unary(Inverse | Sqrt | IsSquare, _))
    };
    let is_fixed = (0..spec.operands.len()).all(|index| operand_words(spec, index).is_some());
    let is_plain = |each: &syntax::Operand| each.dimensions.is_empty() && !each.lazy;
    let is_scalar = spec.operands.iter().all(is_plain) && spec.outputs.len() == spec.results.len();
    let is_possible =
        is_fixed && is_scalar && !spec.is_prepare() && !spec.nodes.iter().any(needs_one_thread);
    (is_possible && modulus <= words).then_some((words, modulus))
}

/// Words in an operand, unless it is prepared or has a symbolic length.
pub fn operand_words(spec: &Spec, index: usize) -> Option<usize> {
    match &spec.operands[index].shape {
        Shape::Bool | Shape::Word => Some(1),
        Shape::Limbs(length) => spec.words(length),
        Shape::Prepared => None,
    }
}

/// How many lanes should share a row of `spec`, if it is too wide for one thread and can be spread.
pub fn best_count(spec: &Spec) -> Option<u32> {
    let (words, modulus) = widths(spec)?;
    // Squares gain most from large parts, and other products from parts that are multiplied whole.
    let is_power = |node: &syntax::Node| matches!(node.op, syntax::Op::Binary(Binary::Power, ..));
    let part = match spec.nodes.iter().any(is_power) {
        true => WIDEST_UNROLLED,
        false => *WHOLE_PARTS.end(),
    };
    let lanes = words.div_ceil(part).next_power_of_two().min(32) as u32;
    (modulus > WIDEST_UNROLLED && products(spec) > 0).then_some(lanes)
}

/// Roughly how many products of residues a row takes. One in a loop, or a power, counts as many.
pub fn products(spec: &Spec) -> usize {
    const MANY: usize = 100;
    let weight = |node: &syntax::Node| match node.op {
        syntax::Op::Binary(Binary::Power, ..) => MANY,
        syntax::Op::Binary(Binary::Multiply, ..) if node.scope.is_some() => MANY,
        syntax::Op::Binary(Binary::Multiply, ..) => 1,
        syntax::Op::Unary(Unary::ToMontgomery | Unary::FromMontgomery | Unary::Residue, _) => 1,
        _ => 0,
    };
    let residues = spec.nodes.iter().filter(|node| node.kind == Kind::Residue);
    residues.map(weight).sum()
}

/// Words in each lane's part of a number of `words` words. Products need an even count.
fn part_words(words: usize, lanes: u32) -> usize {
    words.div_ceil(lanes as usize).next_multiple_of(2)
}

/// The program for one of `lanes` lanes, for a spec that has [`widths`].
///
/// It takes and gives only this lane's part of each residue. A modulus that is an operand comes
/// whole in its place, and its part comes after the last operand. With `tensor`, the modulus is odd.
pub fn lower(
    spec: &Spec,
    lanes: u32,
    tensor: Option<tensor::Shape>,
    options: &Options,
) -> Result<Program, Error> {
    let (words, _) = widths(spec).expect("the caller has asked");
    let b = &mut super::builder(spec);
    let part = tensor.map_or(part_words(words, lanes), |shape| shape.words);
    let group = Group::new(b, lanes, part);
    b.note(format!(
        "a row has {lanes} lanes, each with {} words of a residue",
        group.words
    ));
    let (mut operands, mut uniform) = (Vec::new(), Vec::new());
    for (index, operand) in spec.operands.iter().enumerate() {
        let whole = operand_words(spec, index).filter(|_| !operand.is_residue);
        operands.push(b.operand_words(&operand.name, whole.unwrap_or(group.words)));
        if whole.is_some() && options.is_shared(index) {
            uniform.extend(&operands[index]);
        }
    }
    let modulus = match spec.modulus.as_ref().expect("the caller has asked") {
        Modulus::Constant(modulus) => {
            let modulus = BigInt::from(modulus.clone());
            (
                Number::constant(modulus.clone()),
                group.constant(b, &modulus),
            )
        }
        Modulus::Operand(index) => {
            let part = b.operand_words("modulus", group.words);
            (Number::unsigned(b, &operands[*index]), part)
        }
    };

    let part = Part {
        group,
        words: modulus.1.clone(),
    };
    let fold = tensor.map(|shape| Fold::new(b, shape, &part));
    let stored = if spec.montgomery { words } else { 0 };
    let formula = |b: &mut Builder, working| {
        let scales = Scales {
            radix: words,
            stored,
            working,
        };
        let ring = Residues::new(b, group, scales, modulus.clone(), fold.as_ref(), &uniform);
        lower_formula(b, spec, &operands, Some(&ring))
    };
    // Scaling an operand or a result costs about as much as it saves on a product.
    let conversions = spec.operands.iter().filter(|each| each.is_residue).count();
    let is_worth_scaling =
        products(spec) > conversions * PRODUCTS_PER_RESCALING[usize::from(spec.montgomery)];
    let results = match modulus.0.limbs[0] {
        _ if !is_worth_scaling => formula(b, stored)?,
        _ if options.has_one_odd_modulus(spec) => formula(b, group.capacity())?,
        Word::Constant(lowest) if lowest % 2 == 0 => formula(b, stored)?,
        Word::Value(_) if !spec.montgomery && has_secret_modulus(spec) => formula(b, stored)?,
        lowest @ Word::Value(_) if !spec.montgomery => {
            b.note("Montgomery's reduction, or long division if a warp has an even modulus".into());
            by_parity(b, lowest, |b, is_odd| {
                formula(b, if is_odd { group.capacity() } else { 0 })
            })?
        }
        _ => formula(b, group.capacity())?,
    };
    let program = std::mem::take(b).finish(results.into_iter().map(Storage::Words).collect());
    Ok(crate::passes::finish(program, spec))
}

/// The results of `formula`, which is told whether `word` is odd in the whole warp.
fn by_parity(
    b: &mut Builder,
    word: Word,
    formula: impl Fn(&mut Builder, bool) -> Result<Vec<Vec<Word>>, Error>,
) -> Result<Vec<Vec<Word>>, Error> {
    let bit = b.and(word, 1.into());
    let is_even = b.xor(bit, 1.into());
    let evens = b.emit(Op::Ballot, &[is_even], u32::MAX);
    let mut outcome = Ok(Vec::new());
    // The slow branch is first, so that no operand stays alive through the fast one.
    b.if_less(0, evens, |b| {
        outcome = formula(b, false).map(|all| all.iter().map(|words| b.variables(words)).collect());
    });
    let variables: Vec<Vec<_>> = outcome?;
    let mut outcome = Ok(());
    b.if_less(evens, 1, |b| {
        outcome = formula(b, true).map(|all| b.write_all(&variables.concat(), &all.concat()));
    });
    outcome.map(|()| variables.iter().map(|each| b.read_all(each)).collect())
}
