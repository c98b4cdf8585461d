//! Greatest common divisors and inverses by Bernstein and Yang's division steps.
//!
//! A step maps (delta, f, g), with f odd, to (1 - delta, g, (g - f) / 2) if delta is positive and g
//! odd, and else to (1 + delta, f, (g + f (g mod 2)) / 2). Thirty steps depend only on the lowest
//! words, and give a matrix that is then applied to the whole numbers. Their count is fixed.

use super::division::{Divisor, divide};
use crate::analysis::Width;
use crate::ir::{Builder, Index, Word};
use crate::limbs::bits::{is_one, most_bits, odd_mask, trailing_zeros, with_bits};
use crate::limbs::modular::{self, negated_inverse};
use crate::limbs::{Integer, Limbs, Whole};

/// Steps in a pass. The entries of a row of its matrix sum to at most 2^STEPS in magnitude.
const STEPS: u32 = 30;

/// Two rows of two signed words.
type Matrix = [[Word; 2]; 2];

/// The passes that bring g to 0 from any f and g of `bits` bits, with delta starting at 1/2.
///
/// The bound is proved in Wuille's safegcd-bounds.
fn passes(bits: Index) -> Index {
    // (45907 bits + 30179) / 19929, in a way that does not overflow.
    let steps = bits.clone() * 2 + (bits * 6049 + 30179) / 19929;
    (steps + (STEPS as usize - 1)) / STEPS as usize
}

/// `x.gcd(y)`, for unsigned numbers.
pub fn gcd<N: Integer>(b: &Builder, x: &N, y: &N) -> N {
    let rows = [x, y].map(|x| x.unsigned_limbs(b));
    let width = rows[0].width().max(&rows[1].width());
    for (long, short) in [(0, 1), (1, 0)] {
        let (pair, narrow) = ([x, y], rows[short].width());
        if narrow.known() == Some(0) {
            return pair[long].clone();
        }
        if narrow.plus(&narrow).is_at_most(&rows[long].width()) {
            // One division is much cheaper than steps on the long number.
            let [_, remainder] = divide(b, pair[long], pair[short]);
            let remainder = N::from_limbs(b, &remainder.wrapped(b, &narrow));
            let common = gcd(b, &remainder, pair[short]).wrapped(b, &width);
            let limbs = Limbs::select(b, rows[short].all_zero(b), &rows[long], &common);
            return N::from_limbs(b, &limbs);
        }
    }
    b.step("take out the common power of two");
    let bits = most_bits(b, &rows[0]).max(most_bits(b, &rows[1]));
    let rows = rows.map(|x| x.resized(b, &width));
    let twos = trailing_zeros(b, &rows[0].zip(b, &rows[1], |x, y| b.or(x, y)));
    let [x, y] = rows.map(|x| x.shifted_down(b, twos));
    let x_is_odd = odd_mask(b, &x);
    let [f, g] = [(&x, &y), (&y, &x)].map(|(x, y)| Limbs::select(b, x_is_odd, x, y));
    let (odd_part, _) = run(b, [&f, &g], bits, |_| {});
    N::from_limbs(b, &odd_part.shifted_up(b, twos, &width))
}

/// `1 / x` for any modulus, or 0 if there is no such residue.
pub fn invert<L: Whole>(b: &Builder, x: &L, modulus: &L) -> L {
    let (width, one, is_odd) = (modulus.width(), Word::ONE, odd_mask(b, modulus));
    if is_odd == Word::ONES {
        return divide_odd(b, &vec![one].into(), x, modulus);
    }
    // For an even modulus x must be odd, and the two change places: z = -1 / modulus, modulo x.
    let x = x.resized(b, &width);
    let [odd, other] = [(modulus, &x), (&x, modulus)].map(|(x, y)| Limbs::select(b, is_odd, x, y));
    let (either_is_odd, odd) = (odd_mask(b, &odd), with_bits(b, &odd, one));
    let is_even = b.not(is_odd);
    let numerator = with_bits(b, &L::filled(b, is_even, &width.plus(1)), one);
    let (z, is_coprime) = solve(b, &numerator, &other, &odd);
    let for_even = || {
        b.step("for an even modulus, the inverse is (1 + modulus z) / x");
        // That division is exact, so without the 1 its quotient is one less.
        let multiple = other.partial_product(b, &z, 0.into(), &width.plus(&width));
        let (quotient, _) = Divisor::new(b, &odd, 1).divide(b, &multiple, &width);
        quotient.add(b, &vec![one].into(), Word::ZERO).0
    };
    let inverse = match is_odd == Word::ZERO || b.constant_time {
        true => Limbs::select(b, is_odd, &z, &for_even()),
        false => z.replace_if(b, is_even, for_even),
    };
    inverse.masked(b, b.and(is_coprime, either_is_odd))
}

/// `numerator / x` for an odd modulus, or 0 if `x` has no inverse.
pub fn divide_odd<L: Whole>(b: &Builder, numerator: &L, x: &L, modulus: &L) -> L {
    let (limbs, exists) = solve(b, numerator, x, modulus);
    limbs.masked(b, exists)
}

/// `numerator / x` modulo the odd `modulus` m, and a mask that says whether there is such a residue.
///
/// It keeps d x = f numerator and e x = g numerator, with d and e from -m up to 2m.
fn solve<L: Whole>(b: &Builder, numerator: &L, x: &L, modulus: &L) -> (L, Word) {
    let (width, factor) = (modulus.width(), negated_inverse(b, modulus.lowest(b)));
    let pair = [&numerator.zeroed(), numerator].map(|x| x.resized(b, &width.plus(1)).cell(b));
    let bits = most_bits(b, modulus).max(most_bits(b, x));
    let follow = |matrix: &Matrix| {
        b.step("apply the matrix to the cofactors");
        let [d, e] = pair.each_ref().map(|cell| L::read(b, cell));
        let (sum, _) = d.add(b, &e, Word::ZERO).0.add(b, modulus, Word::ZERO);
        let not_negative = [&d, &e].map(|each| sign_of(b, each)).map(|x| b.not(x));
        let lowest = [&d, &e].map(|each| each.lowest(b));
        for (cell, &[u, v]) in pair.iter().zip(matrix) {
            // Taking m from each that is not negative brings both within m of 0.
            let taken = b.wrapping_add(b.and(u, not_negative[0]), b.and(v, not_negative[1]));
            // Then less than 2^STEPS times m makes the division exact.
            let added = b.wrapping_multiply_add(dot(b, [u, v], lowest), factor, taken);
            let multiple = b.wrapping_subtract(b.digit(added, 1, 1 << STEPS), taken);
            combination(b, [(&d, u), (&e, v), (modulus, multiple)], &sum, &width).write(b, cell);
        }
    };
    let (common, sign) = run(b, [modulus, x], bits, follow);
    b.step("reduce the cofactor, and give it the sign of f");
    let d = L::read(b, &pair[0]);
    let (is_negative, d) = (sign_of(b, &d), (d.resized(b, &width), d.top(b, 0)));
    let d = modular::reduce_once(b, modular::add_masked(b, d, modulus, is_negative), modulus);
    (modular::negate_if(b, sign, &d, modulus), is_one(b, &common))
}

fn sign_of(b: &Builder, x: &impl Whole) -> Word {
    b.sign_mask(x.top(b, 0))
}

/// Takes steps from f and g until g is 0, showing `follow` each matrix. Gives the magnitude and the
/// sign of f.
fn run<L: Whole>(
    b: &Builder,
    start: [&L; 2],
    bits: Index,
    follow: impl FnOnce(&Matrix),
) -> (L, Word) {
    let (width, passes) = (start[0].width(), passes(bits));
    let pair = start.map(|x| x.resized(b, &width.plus(1)).cell(b));
    // -delta - 1/2, which is negative when delta is positive.
    let zeta = b.variable(Word::ONES);
    if let Some(passes) = passes.constant() {
        b.note(format!("{} division steps", passes * STEPS));
    }
    b.repeat(passes, |_| {
        b.step("take division steps on the lowest words");
        let [f, g] = pair.each_ref().map(|cell| L::read(b, cell));
        let mut state = [b.read(zeta), f.lowest(b), g.lowest(b)];
        let ([[p, q], [r, s]], second) = (half_pass(b, &mut state), half_pass(b, &mut state));
        let matrix = second.map(|row| [dot(b, row, [p, r]), dot(b, row, [q, s])]);
        b.write(zeta, state[0]);
        b.step("apply the matrix to f and g");
        let (sum, _) = f.add(b, &g, Word::ZERO);
        for (cell, &[u, v]) in pair.iter().zip(&matrix) {
            combination(b, [(&f, u), (&g, v)], &sum, &width).write(b, cell);
        }
        follow(&matrix);
    });
    let f = L::read(b, &pair[0]);
    let (f, sign) = (f.resized(b, &width), f.top(b, 0));
    (L::select(b, sign, &f.negated(b), &f), sign)
}

/// Takes half of a pass's steps on zeta and the lowest words of f and g. Gives their matrix, negated.
///
/// Its entries are above -2^15 and at most 2^15, so a negated row fits in the halves of one word.
/// The instructions are split evenly between the multiplier and the adder.
fn half_pass(b: &Builder, [zeta, f, g]: &mut [Word; 3]) -> Matrix {
    let (mut f_row, mut g_row) = (Word::ONES, Word::Constant(u32::MAX << 16));
    for _ in 0..STEPS / 2 {
        let odd = b.and(*g, Word::ONE);
        let swaps = b.wrapping_multiply(b.sign_mask(*zeta), odd);
        let times = b.wrapping_multiply_add(swaps, Word::Constant(2), odd);
        for (upper, lower) in [(&mut *f, &mut *g), (&mut f_row, &mut g_row)] {
            let change = b.and(b.xor(*upper, *lower), swaps);
            *lower = b.wrapping_multiply_add(times, *upper, *lower);
            *upper = b.xor(*upper, change);
        }
        (*g, f_row) = (b.shift_right(*g, 1), b.shift_left(f_row, 1));
        *zeta = b.wrapping_add(b.xor(*zeta, swaps), Word::ONES);
    }
    [f_row, g_row].map(|row| {
        let low = sign_extended(b, row, 16);
        [low, b.shift_right_signed(b.wrapping_subtract(row, low), 16)]
    })
}

/// The sum of `terms`, each a number and a signed word, over 2^STEPS. `sum` is that of the numbers.
///
/// The multiplier is unsigned, so each word is raised by 2^STEPS, and `sum` taken off at the end.
/// The result's word above `width` must be from -2 to 1.
fn combination<L: Whole, const K: usize>(
    b: &Builder,
    terms: [(&L, Word); K],
    sum: &L,
    width: &Width,
) -> L {
    let raised = terms.map(|(x, factor)| (x, b.wrapping_add(factor, Word::Constant(1 << STEPS))));
    let total = sum.zeroed().add_multiples(b, &raised);
    let shifted = total.funnel_right(b, Word::ZERO, Word::Constant(STEPS));
    let (limbs, _) = shifted.subtract(b, sum, Word::ZERO);
    let top = vec![sign_extended(b, limbs.top(b, 0), 32 - STEPS)].into();
    limbs.resized(b, width).followed_by(b, &top)
}

/// The low `bits` bits of `word`, as a signed number.
fn sign_extended(b: &Builder, word: Word, bits: u32) -> Word {
    b.shift_right_signed(b.shift_left(word, 32 - bits), 32 - bits)
}

/// `x[0] * y[0] + x[1] * y[1]`, wrapping.
fn dot(b: &Builder, x: [Word; 2], y: [Word; 2]) -> Word {
    b.wrapping_multiply_add(x[1], y[1], b.wrapping_multiply(x[0], y[0]))
}
