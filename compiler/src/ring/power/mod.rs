//! Powers in any [`Ring`]: an addition chain for a constant exponent, and windows for any other.

mod chain;

use super::held::{Held, Table};
use super::{Policy, Reduced, Ring};
use crate::ir::{Array, Builder, Index, Word};
use crate::limbs::bits::{bit_len, capacity, scratch, with_bits};
use crate::limbs::{Integer, Sum, Whole};
use crate::target::theory::{
    LARGEST_POWER_TABLE, MOST_UNROLLED_CHAIN, PRODUCT_OVERHEAD, WIDEST_SECRET_WINDOW,
    WIDEST_WINDOW, WIDEST_WORD_WINDOW,
};
use chain::{Chain, Step};
use num_bigint::BigUint;

/// `x` to the power of an integer that is not negative. Nothing is steered by a `secret` one.
pub fn power<N: Integer>(
    b: &Builder,
    ring: &dyn Ring<N>,
    [x, exponent]: [&N; 2],
    secret: bool,
) -> N {
    match exponent.value(b) {
        Some(exponent) => constant_power(b, ring, x, exponent.magnitude()),
        None => by_windows(b, ring, [x, exponent], secret),
    }
}

/// A loosely reduced `x` to a small power of at least 2, with only the last step reduced as asked.
pub fn written_out<N: Integer>(
    b: &Builder,
    ring: &dyn Ring<N>,
    x: &N,
    exponent: u32,
    reduced: Reduced,
) -> N {
    let to = |exponent| match exponent {
        1 => x.clone(),
        _ if ring.policy() == Policy::Stepwise => written_out(b, ring, x, exponent, reduced),
        _ => written_out(b, ring, x, exponent, Reduced::Loosely),
    };
    let first = to([exponent / 2, exponent - 1][exponent as usize % 2]);
    let second = if exponent % 2 == 1 { x } else { &first };
    ring.combine(b, &Sum::product(&first, second), reduced)
}

/// [`power`], for a constant.
pub fn constant_power<N: Integer>(b: &Builder, ring: &dyn Ring<N>, x: &N, exponent: &BigUint) -> N {
    if *exponent == BigUint::ZERO {
        return ring.one(b);
    }
    let chain = Chain::new(exponent);
    let (squares, products) = (chain.squares(), chain.products());
    let steps = format!("{squares} squares and {products} products");
    b.note(format!("a power: an addition chain of {steps}"));
    let copies = products + chain.steps.iter().filter(|step| step.squares > 0).count();
    if copies > 3 && copies * (ring.words().pow(2) + PRODUCT_OVERHEAD) > MOST_UNROLLED_CHAIN {
        return follow_table(b, ring, x, &chain.steps);
    }
    let mut powers = vec![x.clone()];
    for step in &chain.steps {
        let source = &powers[step.source];
        let squared = match step.squares {
            0 => source.clone(),
            1 => ring.multiply(b, source, source),
            count => Held::new(b, ring, source).square(count).get(),
        };
        powers.push(match step.factor {
            Some(factor) => ring.multiply(b, &squared, &powers[factor]),
            None => squared,
        });
    }
    powers.swap_remove(chain.steps.len())
}

/// Runs `steps` from a table, so that the code has one square and one product.
fn follow_table<N: Integer>(b: &Builder, ring: &dyn Ring<N>, x: &N, steps: &[Step]) -> N {
    // The place of each power that is wanted again later, counted from 1.
    let (mut places, mut kept) = (vec![0; steps.len() + 1], 0);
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
    let program = b.array(Array::Constant(lines.concat()));
    let (table, held) = (Table::new(b, ring, kept as usize), Held::new(b, ring, x));
    table.set(0, x);
    b.repeat(steps.len(), |pass| {
        let [source, squares, factor, destination] =
            [0, 1, 2, 3].map(|field| b.load(program, Index::from(pass) * 4 + field));
        let at = |place| Index::from(place) - 1;
        b.if_less(0, source, || held.set(&table.get(at(source))));
        held.square(squares);
        b.if_less(0, factor, || held.multiply(&table.get(at(factor))));
        b.if_less(0, destination, || table.set(at(destination), &held.get()));
    });
    held.get()
}

/// The bits in a window, for exponents of up to `bits` bits.
fn window_for(bits: usize, words: usize, secret: bool) -> usize {
    let widest = match bits {
        ..=32 => WIDEST_WORD_WINDOW,
        _ if secret => WIDEST_SECRET_WINDOW,
        _ => WIDEST_WINDOW,
    };
    let fits = |&window: &usize| window == 1 || words << window <= LARGEST_POWER_TABLE;
    let cost = |&window: &usize| (5 << window) / 4 + bits / window;
    (1..=widest).filter(fits).min_by_key(cost).unwrap_or(1)
}

/// Fixed windows from the top, so that the threads of a warp multiply at the same moments. For a
/// `secret` exponent every window that it might have is taken, and the table is read whole.
fn by_windows<N: Integer>(
    b: &Builder,
    ring: &dyn Ring<N>,
    [x, exponent]: [&N; 2],
    secret: bool,
) -> N {
    let limbs = exponent.unsigned_limbs(b);
    let most = exponent.known(b).map(|known| known.range.magnitude_bits());
    let typical = most.unwrap_or(32 * limbs.width().typical());
    let window = window_for(typical, ring.words(), secret);
    b.note(format!("a power: windows of {window} bits"));
    b.step("find the exponent's top window");
    let padded = limbs.resized(b, &limbs.width().plus(1));
    let words = match b.constant_time && !secret {
        // It steers addresses, so it shares no memory with secrets: then a checker can see that too.
        true => b.array(Array::Scratch(padded.width().index())),
        false => scratch(b, 1, &padded.width()),
    };
    padded.store(b, words, 0.into());
    let length = match most {
        Some(bits) if secret => Word::Constant(bits as u32),
        None if secret => capacity(b, &limbs),
        _ => bit_len(b, &with_bits(b, &padded, Word::ONE)),
    };
    // (length - 1) / window, as the high word of (2 length - 2) (2^31 / window + 1).
    let twice = b.wrapping_multiply_add(length, 2.into(), 2u32.wrapping_neg().into());
    let reciprocal = Word::Constant((1 << 31) / window as u32 + 1);
    let top = ring.agree(b, b.multiply_high(twice, reciprocal, Word::ZERO));
    let digit = |place: Word| {
        b.step("read a window");
        let bit = b.wrapping_multiply(place, Word::Constant(window as u32));
        let pair = b.load_all(words, Index::from(bit) / 32, 2);
        b.digit(b.funnel_right(pair[0], pair[1], bit), 1, 1 << window)
    };

    let table = Table::new(b, ring, 1 << window);
    table.set(0, &ring.one(b));
    table.set(1, x);
    let held = Held::new(b, ring, x);
    if window > 1 {
        b.repeat((1 << window) - 2, |pass| {
            held.multiply(x);
            table.set(Index::from(pass) + 2, &held.get());
        });
    }

    let entry = |digit: Word| match secret {
        true => table.pick(0.into(), 1 << window, digit),
        false => table.get(digit),
    };
    held.set(&entry(digit(top)));
    let next = b.wrapping_add(top, Word::ONES);
    b.repeat(top, |pass| {
        held.square(window);
        let own = digit(b.wrapping_subtract(next, pass));
        let any = ring.agree(b, if secret { Word::ONE } else { own });
        b.if_less(0, any, || held.multiply(&entry(own)));
    });
    held.get()
}
