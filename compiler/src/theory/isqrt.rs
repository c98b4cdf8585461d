//! Integer square roots by Newton's method, with twice the precision in each step, as in Brent and
//! Zimmermann's "Modern Computer Arithmetic" (2010).

use super::division::divide;
use crate::analysis::{Range, power_of_two};
use crate::ir::{Builder, Op, Word};
use crate::limbs::bits::at_least_one;
use crate::limbs::{Integer, Limbs, Parts, Sum, Whole};

/// The greatest integer whose square is at most the unsigned `x`.
pub fn isqrt<N: Integer>(b: &Builder, x: &N) -> N {
    let limbs = x.unsigned_limbs(b);
    let minus = |x, y| b.wrapping_subtract(x, y);
    let bits = match x.range(b).map(|range| range.magnitude_bits()) {
        Some(0) => return N::literal(0),
        Some(bits) => Word::Constant(bits as u32),
        None => limbs.capacity(b),
    };
    // The position of the highest bit that a root can have.
    let last = b.shift_right(minus(bits, Word::ONE), 1);
    let width = limbs.width();
    let twice = b.shift_left(last, 1);
    b.step("shift up by an even count");
    // 0 is taken as 1 until the end.
    let (limbs, is_zero) = at_least_one(b, &limbs);
    let length = limbs.bit_len(b);
    let even = b.wrapping_add(twice, 2.into());
    let halved = b.shift_right(b.emit(Op::Subtract, &[even, length], b.max(even) - 1), 1);
    let mut x = N::from_limbs(b, &limbs.shifted_up(b, b.shift_left(halved, 1), &width));
    if let Some(low) = twice.constant().map(|twice| power_of_two(twice as usize)) {
        x = x.within(b, &Range::new(low.clone(), 4 * low - 1));
    }

    // The root of the top 2 `bits` + 2 bits of x is always less than 1 away from `root`.
    let steps = minus(32.into(), b.leading_zeros(last));
    let refine = |root: N, pass: Word| {
        let halvings = minus(steps, pass);
        let [before, bits] = [halvings, minus(halvings, Word::ONE)].map(|x| b.shift_right(last, x));
        let dropped = N::from_word(b, minus(minus(twice, before), bits));
        let gained = N::from_word(b, minus(minus(bits, before), Word::ONE));
        let dropped = N::sum(b, &Sum::from(dropped).plus(1, N::literal(1)), None);
        let [quotient, _] = divide(b, &x.shift_right(b, &dropped, None), &root);
        let raised = root.shift_left(b, &gained, Some(&width));
        let sum = N::sum(b, &Sum::from(raised).plus(1, quotient), None);
        match bits.constant().map(|bits| power_of_two(bits as usize)) {
            Some(low) => sum.within(b, &Range::new(low.clone(), 2 * low)),
            None => sum,
        }
    };
    let root = match steps {
        Word::Constant(steps) => (0..steps).map(Word::from).fold(N::literal(1), refine),
        _ => {
            let pass = |pass, root| refine(N::from_limbs(b, &root), pass).wrapped(b, &width);
            let start = N::literal(1).wrapped(b, &width);
            N::from_limbs(b, &start.iterate(b, steps.into(), pass))
        }
    };

    b.step("take 1 off a root that is too large, and shift down");
    let is_over = x.is_less(b, &N::sum(b, &Sum::product(&root, &root), None));
    let excess = vec![b.and(is_over, Word::ONE)].into();
    let (limbs, _) = root.unsigned_limbs(b).subtract(b, &excess, Word::ZERO);
    let width = (last.constant()).map_or(width, |last| (last as usize / 32 + 1).into());
    let limbs = limbs.resized(b, &width).shifted_down(b, halved);
    N::from_limbs(b, &limbs.masked(b, b.not(is_zero)))
}
