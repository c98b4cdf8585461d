//! Powers in any [`Ring`]: an addition chain for a constant exponent, and windows for any other.

mod chain;

use crate::ir::Builder;
use crate::ir::{Array, Index, Op, Word};
use crate::limbs::fixed::bits::{bit_len, padded};
use crate::limbs::fixed::number::Number;
use crate::ring::{Held, Ring, Table};
use chain::{Chain, Step};
use num_bigint::BigUint;

/// A chain is written out if that takes at most this many products of words.
const MOST_UNROLLED: usize = 1000;

/// The instructions around the products of one multiplication, counted as products.
const OVERHEAD: usize = 16;

/// The most words in the table of a window's powers, which each thread keeps in local memory.
const LARGEST_TABLE: usize = 4096;

/// `x` to the power of an integer that is not negative.
pub fn power(b: &mut Builder, ring: &dyn Ring, x: &Number, exponent: &Number) -> Number {
    match exponent.range.constant() {
        Some(exponent) => constant_power(b, ring, x, exponent.magnitude()),
        None => by_windows(b, ring, x, exponent),
    }
}

/// [`power`], for a constant.
pub fn constant_power(b: &mut Builder, ring: &dyn Ring, x: &Number, exponent: &BigUint) -> Number {
    if *exponent == BigUint::ZERO {
        return ring.one(b);
    }
    let chain = Chain::new(exponent);
    let (squares, products) = (chain.squares(), chain.products());
    b.note(format!(
        "a power: an addition chain of {squares} squares and {products} products"
    ));
    let copies = products + chain.steps.iter().filter(|step| step.squares > 0).count();
    if copies > 3 && copies * (ring.products() + OVERHEAD) > MOST_UNROLLED {
        return follow_table(b, ring, x, &chain.steps);
    }
    let mut powers = vec![x.clone()];
    for step in &chain.steps {
        let source = &powers[step.source];
        let squared = match step.squares {
            0 => source.clone(),
            1 => ring.multiply(b, source, source),
            count => {
                let held = Held::new(b, ring, source);
                held.square(b, count);
                held.get(b)
            }
        };
        powers.push(match step.factor {
            Some(factor) => ring.multiply(b, &squared, &powers[factor]),
            None => squared,
        });
    }
    powers.swap_remove(chain.steps.len())
}

/// Runs `steps` from a table, so that the code has one square and one product.
fn follow_table(b: &mut Builder, ring: &dyn Ring, x: &Number, steps: &[Step]) -> Number {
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
    table.set(b, 0, x);
    b.repeat(steps.len(), |b, pass| {
        let [source, squares, factor, destination] =
            [0, 1, 2, 3].map(|field| b.load(program, Index::from(pass) * 4 + field));
        b.if_less(0, source, |b| {
            let source = table.get(b, Index::from(source) - 1);
            held.set(b, &source);
        });
        held.square(b, squares);
        b.if_less(0, factor, |b| {
            let factor = table.get(b, Index::from(factor) - 1);
            held.multiply(b, &factor);
        });
        b.if_less(0, destination, |b| {
            let power = held.get(b);
            table.set(b, Index::from(destination) - 1, &power);
        });
    });
    held.get(b)
}

/// The bits in a window, for exponents of up to `bits` bits.
fn window_for(bits: usize, words: usize) -> usize {
    // An exponent of one word is most often 65537, which a larger table would slow.
    let widest = if bits <= 32 { 2 } else { 6 };
    let windows = (1..=widest).filter(|&window| window == 1 || words << window <= LARGEST_TABLE);
    let cost = |&window: &usize| (5 << window) / 4 + bits / window;
    windows.min_by_key(cost).unwrap_or(1)
}

/// Fixed windows from the top, so that the threads of a warp multiply at the same moments.
fn by_windows(b: &mut Builder, ring: &dyn Ring, x: &Number, exponent: &Number) -> Number {
    let window = window_for(exponent.range.magnitude_bits(), ring.words());
    b.note(format!("a power: windows of {window} bits"));
    b.step("find the exponent's top window");
    let mut limbs = padded(&exponent.limbs, exponent.limbs.len() + 1);
    let words = b.temporary(limbs.len());
    b.store_all(words, 0, &limbs);
    limbs[0] = b.or(limbs[0], Word::Constant(1));
    let length = bit_len(b, &limbs);
    // (length - 1) / window, as the high word of (2 length - 2) (2^31 / window + 1).
    let twice = [
        length,
        Word::Constant(2),
        Word::Constant(2u32.wrapping_neg()),
    ];
    let twice = b.emit(Op::MultiplyLow, &twice, u32::MAX);
    let reciprocal = Word::Constant((1 << 31) / window as u32 + 1);
    let top = b.emit(Op::MultiplyHigh, &[twice, reciprocal], u32::MAX);
    let top = ring.agree(b, top);
    let digit = |b: &mut Builder, place: Word| {
        b.step("read a window");
        let bit = b.wrapping_multiply(place, Word::Constant(window as u32));
        let pair = b.load_all(words, Index::from(bit) / 32, 2);
        let bits = b.funnel_right(pair[0], pair[1], bit);
        b.and(bits, Word::Constant((1 << window) - 1))
    };

    let (table, one) = (Table::new(b, ring, 1 << window), ring.one(b));
    table.set(b, 0, &one);
    table.set(b, 1, x);
    let held = Held::new(b, ring, x);
    if window > 1 {
        b.repeat((1 << window) - 2, |b, pass| {
            held.multiply(b, x);
            let power = held.get(b);
            table.set(b, Index::from(pass) + 2, &power);
        });
    }

    let first = digit(b, top);
    let first = table.get(b, first);
    held.set(b, &first);
    let next = b.wrapping_add(top, Word::ONES);
    b.repeat(top, |b, pass| {
        held.square(b, window);
        let place = b.wrapping_subtract(next, pass);
        let own = digit(b, place);
        let any = ring.agree(b, own);
        b.if_less(0, any, |b| {
            let factor = table.get(b, own);
            held.multiply(b, &factor);
        });
    });
    held.get(b)
}
