//! Powers in any [`Monoid`]: an addition chain for a constant exponent, and windows for any other.
//!
//! Both are in Knuth's "Seminumerical Algorithms", 4.6.3.

mod chain;
mod entries;
mod held;
mod monoid;
mod windows;

pub use entries::{Entries, Tables};
pub use held::{Held, Table, pick};
pub use monoid::{Monoid, Residues};

use crate::analysis::secrets::Secrecy;
use crate::ir::{Array, Builder, Index, Word};
use crate::limbs::Integer;
use crate::machine::tuned::theory::{MOST_UNROLLED_CHAIN, PRODUCT_OVERHEAD};
use chain::{Chain, Step};
use entries::entries;
use num_bigint::BigUint;

/// `x` to the power of an integer that is not negative.
pub fn power<M: Monoid>(
    b: &Builder,
    monoid: M,
    x: &M::Element,
    exponent: &impl Integer,
    secrecy: Secrecy,
) -> M::Element {
    match exponent.value(b) {
        Some(exponent) => constant_power(b, monoid, x, exponent.magnitude()),
        None => windows::power(b, monoid, x, exponent, secrecy),
    }
}

/// [`power`], for a constant.
pub fn constant_power<M: Monoid>(
    b: &Builder,
    monoid: M,
    x: &M::Element,
    exponent: &BigUint,
) -> M::Element {
    if *exponent == BigUint::ZERO {
        return monoid.one(b);
    }
    let chain = Chain::new(exponent);
    let steps = format!(
        "{} squares and {} products",
        chain.squares(),
        chain.products()
    );
    b.note(format!("a power: an addition chain of {steps}"));
    let copies = chain.products() + chain.steps.iter().filter(|step| step.squares > 0).count();
    if copies > 3 && copies * (monoid.words().pow(2) + PRODUCT_OVERHEAD) > MOST_UNROLLED_CHAIN {
        return follow_table(b, monoid, x, &chain.steps);
    }
    follow(b, monoid, x, &chain.steps, |source, count| match count {
        0 => source.clone(),
        1 => monoid.multiply(b, source, source),
        _ => Held::new(b, monoid, source).square_times(count).get(),
    })
}

/// [`constant_power`] for a small exponent, with no loop. Only its last product need be reduced, and
/// `x` need not be.
pub fn written_power<M: Monoid>(
    b: &Builder,
    monoid: M,
    x: &M::Element,
    exponent: u32,
) -> M::Element {
    let steps = Chain::new(&exponent.into()).steps;
    follow(b, monoid, x, &Step::one_at_a_time(&steps), |source, _| {
        source.clone()
    })
}

/// Writes out `steps`, where `squared` squares a value some times.
fn follow<M: Monoid>(
    b: &Builder,
    monoid: M,
    x: &M::Element,
    steps: &[Step],
    squared: impl Fn(&M::Element, usize) -> M::Element,
) -> M::Element {
    let mut powers = vec![x.clone()];
    for step in steps {
        let first = squared(&powers[step.source], step.squares);
        let is_last = powers.len() == steps.len();
        powers.push(match step.factor {
            Some(factor) => monoid.multiply_in_line(b, [&first, &powers[factor]], is_last),
            None => first,
        });
    }
    powers.swap_remove(steps.len())
}

/// Runs `steps` from a table, so that the code has one square and one product.
fn follow_table<M: Monoid>(b: &Builder, monoid: M, x: &M::Element, steps: &[Step]) -> M::Element {
    // The place of each power that is wanted again later, counted from 1.
    let mut places = vec![0; steps.len() + 1];
    let mut kept = 0;
    let mut place = |power: Option<usize>| {
        if let Some(power) = power.filter(|&power| places[power] == 0) {
            kept += 1;
            places[power] = kept;
        }
        power.map_or(0, |power| places[power])
    };
    place(Some(0));
    let mut lines = Vec::new();
    for (index, step) in steps.iter().enumerate() {
        let source = place(Some(step.source).filter(|&source| source != index));
        lines.push([source, step.squares as u32, place(step.factor), 0]);
    }
    for (line, &destination) in lines.iter_mut().zip(&places[1..]) {
        line[3] = destination;
    }
    let squares: usize = steps.iter().map(|step| step.squares).sum();
    let usual_squares = squares.div_ceil(steps.len());
    let program = b.array(Array::Constant(lines.concat()));
    let table = entries(b, &monoid, kept as usize, true);
    let held = Held::new(b, monoid, x);
    table.set(Word::ZERO, x);
    b.repeat(steps.len(), |pass| {
        let [source, squares, factor, destination] =
            [0, 1, 2, 3].map(|field| b.load(program, Index::from(pass) * 4 + field));
        let at = |place| b.wrapping_subtract(place, Word::ONE);
        b.if_less(0, source, || held.set(&table.get(at(source))));
        b.repeat_about(usual_squares, squares, |_| held.square());
        b.if_less(0, factor, || {
            held.set(&table.times(&held.get(), at(factor)))
        });
        b.if_less(0, destination, || table.set(at(destination), &held.get()));
    });
    held.get()
}
