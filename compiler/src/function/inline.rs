//! One application of a formula in one thread, as a program of its own, for the printers of Rust and C++.

use super::rings::Rings;
use super::{Function, Own, builder, rules, scalar_width, shaped};
use crate::analysis::{Width, words_in};
use crate::formula::lower_formula;
use crate::ir::{Array, ArrayId, Builder, Program, Storage, Word};
use crate::limbs::symbolic::{self, Row};
use crate::limbs::{Number, Whole};
use crate::machine::tuned::convolution::ADVISED_FOR_A_TYPE;
use crate::machine::tuned::lanes::USUAL_PART;
use crate::passes;
use crate::ring::modulus::AnyModulus;
use crate::ring::setup::Setup;
use crate::ring::widened::Widened;
use crate::schedule::{RingKind, Schedule, Tuning, Work};
use crate::tower::in_coefficients;
use carry_chain_syntax::{Error, Modulus, Operand, Spec};

/// The verified program for `spec`, with its flags placed.
///
/// An operand or a result of symbolic length is an array of exactly its words. The body never
/// writes to an operand's array, and each result has an array of its own.
pub fn lower(spec: &Spec) -> Result<Program, Error> {
    lower_tuned(spec, Tuning::default())
}

/// [`lower`], with some choices forced.
pub fn lower_tuned(spec: &Spec, tuning: Tuning) -> Result<Program, Error> {
    spec.check_inline()?;
    let spec = &*in_coefficients(spec)?;
    let schedule = Schedule::plain(spec, tuning)?;
    let b = builder(spec);
    if let Some(note) = width_note(spec) {
        b.note(note);
    }
    let results = if spec.symbols.is_empty() {
        let operands = declare_operands(&b, spec);
        let fixed = Vec::from_iter(operands.iter().map(Some));
        stored(Function::set_up(&b, spec, &schedule, &fixed)?.apply(&b, &operands)?)
    } else {
        in_arrays(&b, spec, &schedule)?
    };
    let mut program = b.finish(results);
    passes::finish(&mut program, rules(spec));
    Ok(program)
}

/// What to tell the user of `spec`, if its numbers are too wide for the one thread that inline code has.
pub fn width_note(spec: &Spec) -> Option<String> {
    let work = Work::of(spec).ok()?;
    if spec.lanes.is_some() || !work.is_too_wide_for_a_thread() {
        return None;
    }
    let lanes = work
        .quadratic
        .div_ceil(USUAL_PART)
        .next_power_of_two()
        .min(32);
    let has_plain_products = spec.modulus.is_some() && !spec.montgomery;
    let form = if has_plain_products {
        " and `montgomery`"
    } else {
        ""
    };
    let on_tensor_cores = match ADVISED_FOR_A_TYPE.contains(&work.quadratic) {
        true => ". From sm_80, `lanes 32` is faster still",
        false => "",
    };
    Some(format!(
        "too wide for one GPU thread's registers: a type with `lanes {lanes}`{form} is faster, and so is a launcher{on_tensor_cores}"
    ))
}

/// The operands of a spec whose lengths are literals.
pub(super) fn declare_operands(b: &Builder, spec: &Spec) -> Vec<Own> {
    let declare = |operand: &Operand| {
        let scalar = scalar_width(spec, &operand.element_shape()).at(0);
        let words = b.operand_words(&operand.name, scalar * operand.count());
        words.chunks(scalar).map(<[Word]>::to_vec).collect()
    };
    spec.operands.iter().map(declare).collect()
}

/// Each result's scalars in a row.
pub(super) fn stored(results: Vec<Own>) -> Vec<Storage<Word>> {
    let store = |own: Own| Storage::Words(own.concat());
    results.into_iter().map(store).collect()
}

/// The results of a spec that has a symbolic length, and so no arrays of numbers.
fn in_arrays(b: &Builder, spec: &Spec, schedule: &Schedule) -> Result<Vec<Storage<Word>>, Error> {
    let declare = |operand: &Operand| {
        let width = scalar_width(spec, &operand.shape);
        if let Some(count) = width.known() {
            let words = b.operand_words(&operand.name, count);
            let scalars = words.chunks(count / operand.count());
            return scalars.map(|words| Row::from(words.to_vec())).collect();
        }
        let array = b.array(Array::Scratch(width.index()));
        b.operand(&operand.name, Storage::Array(array));
        vec![Row::of(array, &width)]
    };
    let operands = Vec::from_iter(spec.operands.iter().map(declare));
    let rings: Rings<symbolic::Number> = match &spec.modulus {
        Some(Modulus::Constant(modulus)) if !spec.is_prepare() => {
            let words = words_in(modulus);
            let inner = match schedule.ring {
                RingKind::Shaped(tuning) => shaped::ring(spec, words, tuning),
                RingKind::Stored(reducer) => {
                    let setup = Setup::new(b, Number::constant(modulus.clone()).limbs);
                    Box::new(AnyModulus::new(b, setup, reducer))
                }
                _ => unreachable!("inline code works in the stored form"),
            };
            let radix = Width::of(spec, &spec.limbs);
            Rings::One(Box::new(Widened::new(inner, &radix, spec.montgomery)))
        }
        modulus => {
            let row = |modulus: &Modulus| match modulus {
                Modulus::Constant(modulus) => Number::constant(modulus.clone()).limbs.into(),
                Modulus::Operand(index) => operands[*index][0].clone(),
            };
            Rings::for_any_modulus(b, spec, schedule, modulus.as_ref().map(row))
        }
    };
    let results = rings.with_each(b, |ring| lower_formula(b, spec, &operands, ring))?;
    let mut taken: Vec<ArrayId> = operands.iter().flatten().filter_map(Row::array).collect();
    let store = |scalars: Vec<Row>| {
        let row = (scalars
            .into_iter()
            .reduce(|low, high| low.followed_by(b, &high)))
        .expect("a result has a scalar");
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
