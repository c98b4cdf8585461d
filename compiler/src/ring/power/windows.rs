//! A power by a run-time exponent, in fixed windows from the top, so that the threads of a warp multiply
//! at the same moments.
//!
//! For a secret exponent every window is multiplied in, even a window of zeros, and the table is read
//! whole for each. Only the count of windows then depends on it, and under `constant_time` not even that.

use super::{Held, Monoid, entries};
use crate::analysis::secrets::Secrecy;
use crate::ir::{Builder, Word};
use crate::limbs::bits::with_bits;
use crate::limbs::{Integer, Parts, Whole};
use crate::machine::tuned::theory::{
    LARGEST_POWER_TABLE, ROWS_PER_ENTRY, WIDEST_WINDOW, WIDEST_WORD_WINDOW,
};

/// The bits in a window that take least time, for an exponent of `bits` bits.
fn best_window(b: &Builder, monoid: impl Monoid, bits: usize, secrecy: Secrecy) -> usize {
    if let Some(tables) = monoid.tables() {
        return tables.window(bits, secrecy == Secrecy::Public);
    }
    let widest = match bits {
        ..=32 => WIDEST_WORD_WINDOW,
        _ => WIDEST_WINDOW,
    };
    let kept = monoid.kept_width(b).typical();
    let fits = |&window: &usize| window == 1 || kept << window <= LARGEST_POWER_TABLE;
    // In rows of a product. An entry is stored as well as made.
    let product = monoid.words();
    let cost = |&window: &usize| {
        let scan = match secrecy {
            Secrecy::Public => 0,
            _ => ROWS_PER_ENTRY << window,
        };
        (5 << window) / 4 * product + bits / window * (product + scan)
    };
    (1..=widest).filter(fits).min_by_key(cost).unwrap_or(1)
}

/// See [`super::power`].
pub fn power<M: Monoid, N: Integer>(
    b: &Builder,
    monoid: M,
    x: &M::Element,
    exponent: &N,
    secrecy: Secrecy,
) -> M::Element {
    let limbs = exponent.unsigned_limbs(b);
    let most = exponent.range(b).map(|range| range.magnitude_bits());
    let typical = most.unwrap_or(32 * limbs.width().typical());
    let window = best_window(b, monoid, typical, secrecy);
    let is_public = secrecy == Secrecy::Public;
    let kind = if is_public { "public" } else { "secret" };
    b.note(format!(
        "a power by a {kind} exponent: windows of {window} bits"
    ));

    b.step("find the exponent's top window");
    let shelf = (limbs.resized(b, &limbs.width().plus(1))).shelve(b, is_public);
    let length = match (secrecy, most) {
        (Secrecy::LengthToo, Some(bits)) => Word::Constant(bits as u32),
        (Secrecy::LengthToo, None) => limbs.capacity(b),
        _ => with_bits(b, &limbs, Word::ONE).bit_len(b),
    };
    let [top, _] = b.divide_small(b.wrapping_subtract(length, Word::ONE), window);
    let top = monoid.agree(b, top);
    let digit = |place: Word| {
        b.step("read a window");
        let bit = b.element(Word::ZERO, place, window);
        let pair = N::Limbs::fetch(b, shelf, b.shift_right(bit, 5), 1, &2.into()).words(b, 2);
        b.digit(b.funnel_right(pair[0], pair[1], bit), 1, 1 << window)
    };

    if window > 1 {
        monoid.expect_factor(b, x);
    }
    let table = entries(b, &monoid, 1 << window, is_public);
    table.set(Word::ZERO, &b.seldom(|| monoid.one(b)));
    table.set(Word::ONE, x);
    let held = Held::new(b, monoid, x);
    if window > 1 {
        b.repeat((1 << window) - 2, |pass| {
            b.seldom(|| held.multiply(x));
            table.set(b.past(pass, 2), &held.get());
        });
    }

    held.set(&table.get(digit(top)));
    let next = b.wrapping_add(top, Word::ONES);
    b.repeat_about(typical / window, top, |pass| {
        let read = || digit(b.wrapping_subtract(next, pass));
        if table.looks_ahead() {
            table.foresee(read());
        }
        held.square_times(window);
        let own = read();
        let any = if table.skips_zeros() { own } else { Word::ONE };
        b.if_less(0, monoid.agree(b, any), || {
            held.set(&table.times(&held.get(), own))
        });
    });
    held.get()
}
