//! A formula in a residue number system, with the integer multiplier behind it.
//!
//! The system cannot serve a modulus that one of its primes divides. A block that has such a row runs the
//! formula for all of its rows on the integer multiplier instead, with more lanes for each.

use super::{Function, Own, apply_in, modulus_of, scalar_width};
use crate::analysis::Width;
use crate::formula::lower_formula;
use crate::ir::{Builder, Word};
use crate::limbs::fixed::padded;
use crate::limbs::lanes::{Number, Row, Scalar, in_more_lanes};
use crate::limbs::{Parts, Whole};
use crate::ring::rns::{Form, Screened, Shape};
use crate::schedule::{Holder, MultiplierKind, Schedule};
use carry_chain_syntax::{Error, Op, Spec, Unary};

/// The results of `spec` for these `operands`, under a `schedule` whose multiplier has this `shape`.
pub fn apply(
    b: &Builder,
    spec: &Spec,
    schedule: &Schedule,
    shape: Shape,
    operands: &[Own],
) -> Result<Vec<Own>, Error> {
    b.note("a product: in a residue number system");
    let fixed = Vec::from_iter(operands.iter().map(Some));
    let modulus: Row = modulus_of(b, spec, &fixed).expect("only residues are multiplied so");
    let screened = Screened::new(b, shape, modulus.resized(b, &Width::of(spec, &spec.limbs)));

    let (counts, widths) = result_sizes(spec);
    let cell = |&width: &usize| padded(&[], Row::own_width(b, &width.into()).at(0)).cell(b);
    let cells = Vec::from_iter(widths.iter().map(cell));
    let mut outcome = Ok(());
    let mut keep = |scalars: Result<Vec<Vec<Word>>, Error>| match scalars {
        Ok(scalars) => (scalars.iter().zip(&cells)).for_each(|(own, cell)| own.write(b, cell)),
        Err(error) => outcome = Err(error),
    };
    let fails = screened.fails;
    b.if_rare(fails, || {
        keep(on_integers(b, spec, schedule, shape, operands, &widths))
    });
    b.if_less(fails, 1, || {
        keep(in_the_system(b, spec, screened, operands).map(|results| results.concat()))
    });
    outcome?;
    let scalars = cells.iter().map(|cell| Vec::read(b, cell));
    Ok(grouped(scalars, &counts))
}

fn in_the_system(
    b: &Builder,
    spec: &Spec,
    screened: Screened,
    operands: &[Own],
) -> Result<Vec<Own>, Error> {
    let form = match spec.montgomery {
        true => Form::Montgomery,
        false => Form::Plain,
    };
    let divides = |op: &Op| matches!(op, Op::Unary(Unary::FromMontgomery, _));
    let divides_by_r = spec.nodes.iter().any(|node| divides(&node.op));
    screened.with_ring(b, form, divides_by_r, |ring| {
        apply_in::<Number>(b, spec, operands, |rows| {
            lower_formula(b, spec, rows, Some(ring))
        })
    })
}

/// The scalars of the results, which have these `widths`.
fn on_integers(
    b: &Builder,
    spec: &Spec,
    schedule: &Schedule,
    shape: Shape,
    operands: &[Own],
    widths: &[usize],
) -> Result<Vec<Vec<Word>>, Error> {
    let (count, words) = shape.spread();
    let schedule = Schedule {
        holder: Holder::Lanes { count, words },
        multiplier: MultiplierKind::Integer,
        ..*schedule
    };
    let mut inputs = Vec::new();
    for (operand, own) in spec.operands.iter().zip(operands) {
        let width = scalar_width(spec, &operand.element_shape()).at(0);
        inputs.extend(own.iter().map(|words| Scalar::new(words.clone(), width)));
    }
    let counts = Vec::from_iter(operands.iter().map(Vec::len));
    let mut outcome = Ok(());
    let scalars = in_more_lanes(b, (count, words), &inputs, widths, |inputs| {
        let own_width = |&width: &usize| Row::own_width(b, &width.into()).at(0);
        let lengths = Vec::from_iter(widths.iter().map(own_width));
        let arguments = inputs.concat();
        // As an inner routine, it has the registers in which the other rows would wait.
        let routine = b.inner_routine("on_integers", arguments.len(), |parameters| {
            let sizes = Vec::from_iter(inputs.iter().map(Vec::len));
            let operands = grouped(grouped(parameters.iter().copied(), &sizes), &counts);
            let fixed = Vec::from_iter(operands.iter().map(Some));
            let formula = || Function::set_up(b, spec, &schedule, &fixed)?.apply(b, &operands);
            match b.in_group(count, words, |_| b.seldom(formula)) {
                Ok(results) => results.concat().concat(),
                Err(error) => {
                    outcome = Err(error);
                    padded(&[], lengths.iter().sum())
                }
            }
        });
        grouped(b.call(routine, &arguments), &lengths)
    });
    outcome.map(|()| scalars)
}

/// How many scalars each result has, and the width of each scalar.
fn result_sizes(spec: &Spec) -> (Vec<usize>, Vec<usize>) {
    let mut counts = Vec::new();
    let mut widths = Vec::new();
    for (index, shape) in spec.result_shapes().iter().enumerate() {
        let count = (spec.outputs.get(index)).map_or(1, |output| output.results.len());
        counts.push(count);
        widths.extend(vec![scalar_width(spec, shape).at(0) / count; count]);
    }
    (counts, widths)
}

/// `items` in runs of these `lengths`.
fn grouped<T>(items: impl IntoIterator<Item = T>, lengths: &[usize]) -> Vec<Vec<T>> {
    let mut items = items.into_iter();
    let run = |&length: &usize| items.by_ref().take(length).collect();
    lengths.iter().map(run).collect()
}
