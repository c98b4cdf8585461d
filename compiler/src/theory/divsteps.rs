//! Greatest common divisors and inverses by Bernstein and Yang's division steps.
//!
//! A step maps (delta, f, g), with f odd, to (1 - delta, g, (g - f) / 2) if delta is positive and g
//! odd, and else to (1 + delta, f, (g + f (g mod 2)) / 2). Thirty steps depend only on the lowest
//! words, and give a matrix that is then applied to the whole numbers. Their count is fixed.

use crate::ir::Builder;
use crate::ir::{Op, Variable, Word};
use crate::limbs::fixed::bits::{
    is_one, odd_mask, padded, shifted_down, shifted_up, trailing_zeros,
};
use crate::limbs::fixed::columns::Columns;
use crate::limbs::fixed::number::Number;
use crate::limbs::fixed::product::{Method, add_product, row};
use crate::ring::modulus::{linear, negated_inverse};
use crate::theory::division::{self, Divisor};

/// Steps in a pass. The entries of a row of its matrix sum to at most 2^STEPS in magnitude.
const STEPS: u32 = 30;

/// Two rows of two signed words.
type Matrix = [[Word; 2]; 2];

/// The passes that bring g to 0 from any f and g of `bits` bits, with delta starting at 1/2.
///
/// The bound is proved in Wuille's safegcd-bounds.
fn passes(bits: usize) -> usize {
    ((45907 * bits as u64 + 30179) / 19929).div_ceil(STEPS.into()) as usize
}

/// `x.gcd(y)`, for unsigned numbers.
pub fn gcd(b: &mut Builder, x: &Number, y: &Number) -> Number {
    let (long, short) = if x.limbs.len() >= y.limbs.len() {
        (x, y)
    } else {
        (y, x)
    };
    let count = long.limbs.len();
    if short.limbs.is_empty() {
        return long.clone();
    }
    if 2 * short.limbs.len() <= count {
        // One division is much cheaper than steps on the long number.
        let (_, remainder) = division::divide(b, long, short);
        let remainder = Number::unsigned(b, &padded(&remainder.limbs, short.limbs.len()));
        let common = gcd(b, &remainder, short);
        let is_zero = b.all_zero(&short.limbs);
        let limbs = b.select_limbs(is_zero, &long.limbs, &padded(&common.limbs, count));
        return Number::unsigned(b, &limbs);
    }
    b.step("take out the common power of two");
    let bits = x.range.union(&y.range).magnitude_bits();
    let (x, y) = (x.words(b, count), y.words(b, count));
    let either: Vec<Word> = x.iter().zip(&y).map(|(&x, &y)| b.or(x, y)).collect();
    let twos = trailing_zeros(b, &either);
    let (x, y) = (shifted_down(b, &x, twos), shifted_down(b, &y, twos));
    let x_is_odd = odd_mask(b, x[0]);
    let f = b.select_limbs(x_is_odd, &x, &y);
    let g = b.select_limbs(x_is_odd, &y, &x);
    let (odd_part, _) = run(b, &f, &g, bits, |_, _| {});
    let limbs = shifted_up(b, &odd_part, twos, count);
    Number::unsigned(b, &limbs)
}

/// `1 / x` for any modulus, or 0 if there is no such residue.
pub fn invert(b: &mut Builder, x: &[Word], modulus: &[Word]) -> Vec<Word> {
    let (count, one) = (modulus.len(), Word::Constant(1));
    let is_odd = odd_mask(b, modulus[0]);
    if is_odd == Word::ONES {
        return divide_odd(b, &[one], x, modulus);
    }
    // For an even modulus x must be odd, and the two change places: z = -1 / modulus, modulo x.
    let x = padded(x, count);
    let mut odd = b.select_limbs(is_odd, modulus, &x);
    let other = b.select_limbs(is_odd, &x, modulus);
    let either_is_odd = odd_mask(b, odd[0]);
    odd[0] = b.or(odd[0], one);
    let is_even = b.not(is_odd);
    let mut numerator = vec![is_even; count + 1];
    numerator[0] = b.or(is_even, one);
    let (z, is_coprime) = solve(b, &numerator, &other, &odd);
    let inverse = b.variables(&z);
    let finish = |b: &mut Builder| {
        b.step("for an even modulus, the inverse is (1 + modulus z) / x");
        let mut columns = Columns::new(2 * count);
        columns.add(0, &[one], false);
        add_product(b, &mut columns, &other, &z, Method::default());
        let multiple = columns.finish(b, 0);
        let (quotient, _) = Divisor::new(b, &odd, 1).divide(b, &multiple, count);
        b.write_all(&inverse, &quotient);
    };
    match is_odd {
        Word::ZERO => finish(b),
        _ => b.if_less(0, is_even, finish),
    }
    let (limbs, exists) = (b.read_all(&inverse), b.and(is_coprime, either_is_odd));
    b.mask_limbs(&limbs, exists)
}

/// `numerator / x` for an odd modulus, or 0 if `x` has no inverse.
pub fn divide_odd(b: &mut Builder, numerator: &[Word], x: &[Word], modulus: &[Word]) -> Vec<Word> {
    let (limbs, exists) = solve(b, numerator, x, modulus);
    b.mask_limbs(&limbs, exists)
}

/// `numerator / x` modulo the odd `modulus` m, and a mask that says whether there is such a residue.
///
/// It keeps d x = f numerator and e x = g numerator, with d and e from -m up to 2m.
fn solve(b: &mut Builder, numerator: &[Word], x: &[Word], modulus: &[Word]) -> (Vec<Word>, Word) {
    let count = modulus.len();
    let factor = negated_inverse(b, modulus[0]);
    let pair = [&[], numerator].map(|start| b.variables(&padded(start, count + 1)));
    let bits = [modulus, x].map(|limbs| Number::unsigned(b, limbs).range.magnitude_bits());
    let follow = |b: &mut Builder, matrix: &Matrix| {
        b.step("apply the matrix to the cofactors");
        let [d, e] = pair.each_ref().map(|each| b.read_all(each));
        let (sum, _) = b.add_limbs(&d, &e, None);
        let (sum, _) = b.add_limbs(&sum, modulus, None);
        let is_negative = [&d, &e].map(|each| b.sign_mask(each[count]));
        let not_negative = is_negative.map(|mask| b.not(mask));
        for (variables, &[u, v]) in pair.iter().zip(matrix) {
            // Taking m from each that is not negative brings both within m of 0.
            let (of_d, of_e) = (b.and(u, not_negative[0]), b.and(v, not_negative[1]));
            let taken = b.wrapping_add(of_d, of_e);
            // Then less than 2^STEPS times m makes the division exact.
            let lowest = dot(b, [u, v], [d[0], e[0]]);
            let added = multiply_add(b, lowest, factor, taken);
            let added = b.and(added, Word::Constant((1 << STEPS) - 1));
            let multiple = b.wrapping_subtract(added, taken);
            let next = combination(b, &[(&d, u), (&e, v), (modulus, multiple)], &sum);
            b.write_all(variables, &next);
        }
    };
    let (common, sign) = run(b, modulus, x, bits[0].max(bits[1]), follow);
    b.step("reduce the cofactor, and give it the sign of f");
    let d = b.read_all(&pair[0]);
    let is_negative = b.sign_mask(d[count]);
    let d = linear::add_masked(b, &d, modulus, is_negative);
    let d = linear::reduce_once(b, &d, modulus);
    (linear::negate_if(b, sign, &d, modulus), is_one(b, &common))
}

/// Takes steps until g is 0, showing `follow` each matrix. Gives the magnitude and the sign of f.
fn run(
    b: &mut Builder,
    f: &[Word],
    g: &[Word],
    bits: usize,
    follow: impl FnOnce(&mut Builder, &Matrix),
) -> (Vec<Word>, Word) {
    let count = f.len();
    let pair: [Vec<Variable>; 2] = [f, g].map(|start| b.variables(&padded(start, count + 1)));
    // -delta - 1/2, which is negative when delta is positive.
    let zeta = b.variable(Word::ONES);
    b.note(format!("{} division steps", passes(bits) * STEPS as usize));
    b.repeat(passes(bits), |b, _| {
        b.step("take division steps on the lowest words");
        let [f, g] = pair.each_ref().map(|each| b.read_all(each));
        let mut state = [b.read(zeta), f[0], g[0]];
        let ([[p, q], [r, s]], second) = (half_pass(b, &mut state), half_pass(b, &mut state));
        let matrix = second.map(|row| [dot(b, row, [p, r]), dot(b, row, [q, s])]);
        b.write(zeta, state[0]);
        b.step("apply the matrix to f and g");
        let (sum, _) = b.add_limbs(&f, &g, None);
        for (variables, &[u, v]) in pair.iter().zip(&matrix) {
            let next = combination(b, &[(&f, u), (&g, v)], &sum);
            b.write_all(variables, &next);
        }
        follow(b, &matrix);
    });
    let f = b.read_all(&pair[0]);
    let (negated, _) = b.subtract_limbs(&[], &f[..count], None);
    (b.select_limbs(f[count], &negated, &f[..count]), f[count])
}

/// Takes half of a pass's steps on zeta and the lowest words of f and g. Gives their matrix, negated.
///
/// Its entries are above -2^15 and at most 2^15, so a negated row fits in the halves of one word.
/// The instructions are split evenly between the multiplier and the adder.
fn half_pass(b: &mut Builder, [zeta, f, g]: &mut [Word; 3]) -> Matrix {
    let (mut f_row, mut g_row) = (Word::ONES, Word::Constant(u32::MAX << 16));
    for _ in 0..STEPS / 2 {
        let (odd, delta_is_positive) = (b.and(*g, Word::Constant(1)), b.sign_mask(*zeta));
        let swaps = b.wrapping_multiply(delta_is_positive, odd);
        let times = multiply_add(b, swaps, Word::Constant(2), odd);
        for (upper, lower) in [(&mut *f, &mut *g), (&mut f_row, &mut g_row)] {
            let difference = b.xor(*upper, *lower);
            let change = b.and(difference, swaps);
            *lower = multiply_add(b, times, *upper, *lower);
            *upper = b.xor(*upper, change);
        }
        (*g, f_row) = (b.shift_right(*g, 1), b.shift_left(f_row, 1));
        let flipped = b.xor(*zeta, swaps);
        *zeta = b.wrapping_add(flipped, Word::ONES);
    }
    [f_row, g_row].map(|row| {
        let low = sign_extended(b, row, 16);
        let high = b.wrapping_subtract(row, low);
        let sixteen = Word::Constant(16);
        [
            low,
            b.emit(Op::ShiftRightSigned, &[high, sixteen], u32::MAX),
        ]
    })
}

/// The sum of `terms`, each a number and a signed word, over 2^STEPS. `sum` is that of the numbers.
///
/// The multiplier is unsigned, so each word is raised by 2^STEPS, and `sum` taken off at the end.
/// The result's top word must be from -2 to 1.
fn combination(b: &mut Builder, terms: &[(&[Word], Word)], sum: &[Word]) -> Vec<Word> {
    let mut columns = Columns::new(sum.len());
    for &(limbs, factor) in terms {
        let raised = b.wrapping_add(factor, Word::Constant(1 << STEPS));
        columns.add_row(b, row(0, limbs, raised));
    }
    let total = columns.finish(b, 0);
    let shifted = shifted_down(b, &total, Word::Constant(STEPS));
    let (mut limbs, _) = b.subtract_limbs(&shifted, sum, None);
    let top = sum.len() - 1;
    limbs[top] = sign_extended(b, limbs[top], 32 - STEPS);
    limbs
}

/// The low `bits` bits of `word`, as a signed number.
fn sign_extended(b: &mut Builder, word: Word, bits: u32) -> Word {
    let (count, raised) = (Word::Constant(32 - bits), b.shift_left(word, 32 - bits));
    b.emit(Op::ShiftRightSigned, &[raised, count], u32::MAX)
}

/// `x * y + z`, wrapping.
fn multiply_add(b: &mut Builder, x: Word, y: Word, z: Word) -> Word {
    b.emit(Op::MultiplyLow, &[x, y, z], u32::MAX)
}

/// `x[0] * y[0] + x[1] * y[1]`, wrapping.
fn dot(b: &mut Builder, x: [Word; 2], y: [Word; 2]) -> Word {
    let first = b.wrapping_multiply(x[0], y[0]);
    multiply_add(b, x[1], y[1], first)
}
