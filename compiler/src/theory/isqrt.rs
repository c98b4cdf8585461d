//! Integer square roots by Newton's method, with twice the precision in each step.

use crate::analysis::range::{Range, power_of_two};
use crate::ir::Builder;
use crate::ir::{Op, Word};
use crate::limbs::fixed::bits::{bit_len, shifted_down, shifted_up};
use crate::limbs::fixed::integer;
use crate::limbs::fixed::number::Number;
use crate::limbs::fixed::shift;
use crate::limbs::fixed::sum::Sum;
use crate::theory::division;

/// The greatest integer whose square is at most the unsigned `x`.
pub fn isqrt(b: &mut Builder, x: &Number) -> Number {
    let Some(last) = x.range.magnitude_bits().div_ceil(2).checked_sub(1) else {
        return Number::constant(0);
    };
    b.step("shift up by an even count");
    // 0 is taken as 1 until the end.
    let mut limbs = x.limbs.clone();
    let is_zero = b.all_zero(&limbs);
    limbs[0] = b.select(is_zero, Word::Constant(1), limbs[0]);
    let (length, width) = (bit_len(b, &limbs), 2 * last as u32 + 2);
    let spare = b.emit(Op::Subtract, &[Word::Constant(width), length], width - 1);
    let halved = b.shift_right(spare, 1);
    let doubled = b.shift_left(halved, 1);
    let limbs = shifted_up(b, &limbs, doubled, limbs.len());
    let range = Range::new(power_of_two(2 * last), power_of_two(2 * last + 2) - 1);
    let x = Number::new(b, &limbs, range);

    // The root of the top 2 `bits` + 2 bits of x is always less than 1 away from `root`.
    let (mut root, mut bits) = (Number::constant(1), 0);
    for halvings in (0..usize::BITS - last.leading_zeros()).rev() {
        let before = std::mem::replace(&mut bits, last >> halvings);
        let top = shift::right_by(b, &x, 2 * last - before - bits + 1, usize::MAX);
        let (quotient, _) = division::divide(b, &top, &root);
        let raised = shift::left_by(b, &root, bits - before - 1, usize::MAX);
        let sum = Sum::from(raised).plus(1, quotient).exact(b);
        let range = Range::new(power_of_two(bits), power_of_two(bits + 1));
        root = Number::new(b, &sum.limbs, range);
    }

    b.step("take 1 off a root that is too large, and shift down");
    let square = Sum::product(root.clone(), root.clone()).exact(b);
    let is_over = integer::less(b, &x, &square).bit;
    let (limbs, _) = b.subtract_limbs(&root.limbs, &[is_over], None);
    let limbs = shifted_down(b, &limbs[..(last + 1).div_ceil(32)], halved);
    let is_positive = b.not(is_zero);
    let limbs = b.mask_limbs(&limbs, is_positive);
    Number::unsigned(b, &limbs)
}
