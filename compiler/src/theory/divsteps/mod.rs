//! Greatest common divisors and inverses by Bernstein and Yang's division steps ("Fast constant-time
//! gcd computation and modular inversion", 2019).
//!
//! A step maps (delta, f, g), with f odd, to (1 - delta, g, (g - f) / 2) if delta is positive and g
//! odd, and else to (1 + delta, f, (g + f (g mod 2)) / 2). The 30 or 60 steps of a *pass* depend only on
//! the lowest words, and give a matrix that is then applied to the whole numbers. Their count is fixed.

mod matrix;
mod pair;
mod symbol;

pub use symbol::has_positive_symbol;

use super::division::{Divisor, divide};
use crate::analysis::Width;
use crate::ir::{Builder, Index, Word};
use crate::limbs::bits::{is_one, most_bits, odd_mask, with_bits};
use crate::limbs::fixed::padded;
use crate::limbs::modular::{self, negated_inverse};
use crate::limbs::{Integer, Limbs, Parts, Whole};
use crate::machine::tuned::theory::LONG_MATRICES_FROM;
use matrix::{Entry, Matrix, STEPS_PER_WORD, dot, multiply_add};
use pair::Pair;

/// How the steps are grouped.
struct Passes {
    count: Index,
    /// The words of each entry of a pass's matrix.
    entry: usize,
}

impl Passes {
    /// Those that bring g to 0 from any f and g as long as `rows`, with delta starting at 1/2.
    fn for_rows<L: Parts>(b: &Builder, rows: [&L; 2]) -> Self {
        let width = rows[0].width().max(&rows[1].width());
        let is_long = L::own_width(b, &width).known() >= Some(LONG_MATRICES_FROM);
        Self::with_entries(b, rows, if is_long { 2 } else { 1 })
    }

    /// The same, with `entry` words in each entry.
    fn with_entries<L: Parts>(b: &Builder, rows: [&L; 2], entry: usize) -> Self {
        let bits = most_bits(b, rows[0]).max(most_bits(b, rows[1]));
        // (45907 bits + 30179) / 19929, in a way that does not overflow. The bound is proved in
        // Wuille's safegcd-bounds.
        let steps = bits.clone() * 2 + (bits * 6049 + 30179) / 19929;
        let each = STEPS_PER_WORD as usize * entry;
        let count = (steps + (each - 1)) / each;
        if let Some(count) = count.constant() {
            b.note(format!("{} division steps", count as usize * each));
        }
        Self { count, entry }
    }
}

/// `x.gcd(y)`, for unsigned numbers.
pub fn gcd<N: Integer>(b: &Builder, x: &N, y: &N) -> N {
    let rows = [x, y].map(|x| x.unsigned_limbs(b));
    let width = rows[0].width().max(&rows[1].width());
    for (long, short) in [(0, 1), (1, 0)] {
        let pair = [x, y];
        let narrow = rows[short].width();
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
    let passes = Passes::for_rows(b, rows.each_ref());
    let rows = rows.map(|x| x.resized(b, &width));
    let twos = (rows[0].zip(b, &rows[1], |x, y| b.or(x, y))).trailing_zeros(b);
    let [x, y] = rows.map(|x| x.shifted_down(b, twos));
    let x_is_odd = odd_mask(b, &x);
    let [f, g] = [(&x, &y), (&y, &x)].map(|(x, y)| Limbs::select(b, x_is_odd, x, y));
    let (odd_part, _) = run(b, [&f, &g], &passes, |_| {});
    N::from_limbs(b, &odd_part.shifted_up(b, twos, &width))
}

/// `1 / x` for any modulus, or 0 if there is no such residue.
pub fn invert<L: Parts>(b: &Builder, x: &L, modulus: &L) -> L {
    let width = modulus.width();
    let one = L::from(vec![Word::ONE]);
    let is_odd = odd_mask(b, modulus);
    if is_odd == Word::ONES {
        return divide_odd(b, &one, x, modulus);
    }
    // For an even modulus x must be odd, and the two change places: z = -1 / modulus, modulo x.
    let x = x.resized(b, &width);
    let [odd, other] = [(modulus, &x), (&x, modulus)].map(|(x, y)| Limbs::select(b, is_odd, x, y));
    let either_is_odd = odd_mask(b, &odd);
    let odd = with_bits(b, &odd, Word::ONE);
    let is_even = b.not(is_odd);
    let (z, is_coprime) = solve(b, &one, is_even, &other, &odd);
    let for_any = || {
        b.step("for an even modulus, the inverse is (1 + modulus z) / x");
        // That division is exact, so without the 1 its quotient is one less.
        let multiple = other.partial_product(b, &z, 0.into(), &width.plus(&width));
        let (quotient, _) = Divisor::new(b, &odd, 1).divide(b, &multiple, &width);
        Limbs::select(b, is_odd, &z, &quotient.add(b, &one, Word::ZERO).0)
    };
    let inverse = match is_odd == Word::ZERO || b.constant_time {
        true => for_any(),
        false => z.replace_if(b, L::agree(b, is_even), for_any),
    };
    inverse.masked(b, b.and(is_coprime, either_is_odd))
}

/// `numerator / x` for an odd modulus, or 0 if `x` has no inverse.
pub fn divide_odd<L: Parts>(b: &Builder, numerator: &L, x: &L, modulus: &L) -> L {
    let (limbs, exists) = solve(b, numerator, Word::ZERO, x, modulus);
    limbs.masked(b, exists)
}

/// `numerator / x` modulo the odd `modulus` m, negated if the mask `negates` is set; and a mask that
/// says whether there is such a residue.
///
/// It keeps d x = f numerator and e x = g numerator. In one thread, d and e stay from -m up to 2m. Lanes
/// do not know their signs, and let them grow by m in each pass.
fn solve<L: Parts>(b: &Builder, numerator: &L, negates: Word, x: &L, modulus: &L) -> (L, Word) {
    let width = modulus.width();
    let passes = Passes::for_rows(b, [modulus, x]);
    let factor = long_negated_inverse(b, modulus.words(b, passes.entry));
    let modulus = &modulus.resident(b);
    let own_modulus = modulus.part_of(b);
    let start = [&modulus.zeroed(), &numerator.resized(b, &width)];
    let cofactors = Pair::new(b, start, passes.entry);
    let follow = |matrix: &Matrix| {
        b.step("apply the matrix to the cofactors");
        let [d, e] = cofactors.read(b);
        let (sum, _) = d.add(b, &e, Word::ZERO).0.add(b, &own_modulus, Word::ZERO);
        let lowest = [&d, &e].map(|part| cofactors.lowest(b, part));
        let not_negative = [&d, &e].map(|part| match L::IS_SHARED {
            true => Word::ZERO,
            false => b.not(b.sign_mask(part.top(b, 0))),
        });
        for (index, row @ [u, v]) in matrix.iter().enumerate() {
            // Taking m from each that is not negative brings both within m of 0.
            let (taken, _) =
                (u.masked(b, not_negative[0])).add(b, &v.masked(b, not_negative[1]), Word::ZERO);
            // Then less than 2^S times m makes the division by 2^S exact.
            let total = dot(b, row, &lowest, factor.zeroed());
            let mut added = multiply_add(b, &total, &factor, taken.clone());
            let top_bits = STEPS_PER_WORD as usize * passes.entry % 32;
            added[passes.entry - 1] = b.digit(added[passes.entry - 1], 1, 1 << top_bits);
            let (multiple, _) = added.subtract(b, &taken, Word::ZERO);
            let terms = [(&d, u.clone()), (&e, v.clone()), (&own_modulus, multiple)];
            cofactors.set(b, index, &terms, &sum);
        }
    };
    let (common, sign) = run(b, [modulus, &x.resized(b, &width)], &passes, follow);
    b.step("reduce the cofactor, and give it the sign of f");
    let d = cofactors.first(b, &width.plus(1));
    let d = match L::IS_SHARED {
        true => reduce_by_halving(b, &d, modulus, passes.count.expect_constant() + 1),
        false => {
            let top = d.top(b, 0);
            let lifted =
                modular::add_masked(b, (d.resized(b, &width), top), modulus, b.sign_mask(top));
            modular::reduce_once(b, lifted, modulus)
        }
    };
    let d = modular::negate_if(b, b.xor(sign, negates), &d, modulus);
    (d, is_one(b, &common))
}

/// -1 / `odd`, modulo 2^32 for each of its one or two words.
fn long_negated_inverse(b: &Builder, odd: Entry) -> Entry {
    let inverse = padded(&[negated_inverse(b, odd[0])], odd.len());
    if odd.len() == 1 {
        return inverse;
    }
    // One more of Newton's steps.
    let error = multiply_add(b, &odd, &inverse, padded(&[2.into()], 2));
    multiply_add(b, &error, &inverse, inverse.zeroed())
}

/// The residue of `x`, a signed number of a word more than `modulus`, and at most `moduli` of those
/// from 0.
fn reduce_by_halving<L: Parts>(b: &Builder, x: &L, modulus: &L, moduli: usize) -> L {
    let bits = (moduli + 1).next_power_of_two().ilog2();
    let multiple = modulus.shifted_up(b, bits.into(), &x.width());
    let (lifted, _) = x.add(b, &multiple, Word::ZERO);
    let multiple = multiple.cell(b);
    let reduced = lifted.iterate(b, (bits as usize + 1).into(), |_, x| {
        let taken = L::read(b, &multiple);
        taken
            .funnel_right(b, Word::ZERO, Word::ONE)
            .write(b, &multiple);
        modular::reduce_once(b, (x, Word::ZERO), &taken)
    });
    reduced.resized(b, &modulus.width())
}

/// Takes steps from f and g until g is 0, showing `follow` each matrix. Gives the magnitude and the
/// sign of f.
fn run<L: Parts>(
    b: &Builder,
    start: [&L; 2],
    passes: &Passes,
    follow: impl FnOnce(&Matrix),
) -> (L, Word) {
    let width: Width = start[0].width();
    let pair = Pair::new(b, start, passes.entry);
    let zeta = b.variable(Word::ONES);
    let next_matrix = || {
        b.step("take division steps on the lowest words");
        let lowest = pair.read(b).map(|part| pair.lowest(b, &part));
        let mut state = b.read(zeta);
        let matrix = matrix::of_pass(b, &mut state, &lowest);
        b.write(zeta, state);
        matrix
    };
    if L::IS_SHARED || passes.entry > 1 {
        // The steps are one long chain, and few warps fit beside these numbers to hide it. So each pass
        // finds the next matrix, which needs only the first of its products, while it does the rest.
        let cells = next_matrix().map(|row| row.map(|entry| entry.cell(b)));
        b.repeat(&passes.count, |_| {
            let matrix = cells
                .each_ref()
                .map(|row| row.each_ref().map(|cell| Vec::read(b, cell)));
            pair.apply(b, &matrix);
            for (entry, cell) in next_matrix()
                .as_flattened()
                .iter()
                .zip(cells.as_flattened())
            {
                entry.write(b, cell);
            }
            follow(&matrix);
        });
    } else {
        b.repeat(&passes.count, |_| {
            let matrix = next_matrix();
            pair.apply(b, &matrix);
            follow(&matrix);
        });
    }
    let f = pair.first(b, &width.plus(1));
    let sign = f.top(b, 0);
    let f = f.resized(b, &width);
    (L::select(b, sign, &f.negated(b), &f), sign)
}
