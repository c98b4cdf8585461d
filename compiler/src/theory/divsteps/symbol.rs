//! Jacobi's symbol from the same steps, as in Hamburg's "Computing the Jacobi symbol using
//! Bernstein-Yang" (2021).
//!
//! The symbol of g over |f| changes sign when g is halved and f is 3 or 5 modulo 8. When the two change
//! places, it does so if f is 1 modulo 4 and g is 3, and again if f turns from positive to negative. A
//! pass sees no sign of f. But the first row of its matrix only ever turns one way, so f changes sign as
//! often as that row's second entry does, or once more. The sign of f after the pass says which.

use super::Passes;
use super::matrix::{self, DivisionStep};
use super::pair::Pair;
use crate::ir::{Builder, Word};
use crate::limbs::Local;

/// What a pass counts.
struct Tally {
    /// Bit 1 says whether the symbol has changed sign, leaving out the turns of f.
    flips: Word,
    /// How often f has changed sign, or one fewer.
    turns: Word,
    /// The second column of the matrix so far.
    of_f: Word,
    of_g: Word,
}

impl Tally {
    fn note(&mut self, b: &Builder, step: DivisionStep) {
        let by_swapping = b.and(step.swaps, b.and(b.not(step.f), step.g));
        let by_halving = b.xor(step.next_f, b.shift_right(step.next_f, 1));
        self.flips = b.xor(self.flips, b.xor(by_swapping, by_halving));
        let change = b.and(b.xor(self.of_f, self.of_g), step.swaps);
        self.turns = b.wrapping_add(self.turns, b.shift_right(change, 31));
        self.of_g = b.wrapping_multiply_add(step.times, self.of_f, self.of_g);
        self.of_f = b.shift_left(b.xor(self.of_f, change), 1);
    }
}

/// All ones if the symbol of `x` over the odd `modulus` is 1, and 0 if it is -1. They have no common factor.
pub fn has_positive_symbol<L: Local>(b: &Builder, x: &L, modulus: &L) -> Word {
    let x = x.resized(b, &modulus.width());
    let pair = Pair::new(b, [modulus, &x], 1);
    let zeta = b.variable(Word::ONES);
    let flips = b.variable(Word::ZERO);
    let turns = b.variable(Word::ZERO);
    b.repeat(Passes::with_entries(b, [modulus, &x], 1).count, |_| {
        b.step("take division steps on the lowest words, and follow the symbol");
        let mut tally = Tally {
            flips: b.read(flips),
            turns: b.read(turns),
            of_f: Word::ZERO,
            of_g: Word::ONE,
        };
        let mut state = b.read(zeta);
        let lowest = pair.read(b).map(|part| part.lowest(b));
        let matrix = matrix::of_word(b, &mut state, lowest, &mut |step| tally.note(b, step));
        b.write(zeta, state);
        pair.apply(b, &matrix.map(|row| row.map(|word| vec![word])));
        let [f, _] = pair.read(b);
        let is_negative = b.shift_right(f.top(b, 0), 31);
        let missed = b.and(b.xor(tally.turns, is_negative), Word::ONE);
        b.write(turns, b.wrapping_add(tally.turns, missed));
        b.write(flips, tally.flips);
    });
    // The first turn and every second one after it are to the negative.
    let all = b.xor(b.read(flips), b.wrapping_add(b.read(turns), Word::ONE));
    b.equal(b.and(all, 2.into()), Word::ZERO)
}
