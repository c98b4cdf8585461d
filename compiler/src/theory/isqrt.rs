//! Integer square roots by Newton's method, with twice the precision in each step.

use super::division::divide;
use crate::analysis::range::{Range, power_of_two};
use crate::ir::{Builder, Op, Word};
use crate::limbs::bits::{at_least_one, bit_len, capacity};
use crate::limbs::sum::Sum;
use crate::limbs::{Integer, Limbs, Whole};

const ONE: Word = Word::Constant(1);

/// The greatest integer whose square is at most the unsigned `x`.
pub fn isqrt<N: Integer>(b: &mut Builder, x: &N) -> N {
    let limbs = x.unsigned_limbs(b);
    let bits = match x.known(b).map(|x| x.range.magnitude_bits()) {
        Some(0) => return N::literal(0),
        Some(bits) => Word::Constant(bits as u32),
        None => capacity(b, &limbs),
    };
    // The position of the highest bit that a root can have.
    let last = b.wrapping_subtract(bits, ONE);
    let (last, width) = (b.shift_right(last, 1), limbs.width());
    let twice = b.shift_left(last, 1);
    b.step("shift up by an even count");
    // 0 is taken as 1 until the end.
    let (limbs, is_zero) = at_least_one(b, &limbs);
    let (length, even) = (bit_len(b, &limbs), b.wrapping_add(twice, 2.into()));
    let spare = b.emit(Op::Subtract, &[even, length], b.max(even) - 1);
    let halved = b.shift_right(spare, 1);
    let doubled = b.shift_left(halved, 1);
    let limbs = limbs.shifted_up(b, doubled, &width);
    let mut x = N::from_limbs(b, &limbs);
    if let Word::Constant(twice) = twice {
        let low = power_of_two(twice as usize);
        x = x.within(b, &Range::new(low.clone(), 4 * low - 1));
    }

    // The root of the top 2 `bits` + 2 bits of x is always less than 1 away from `root`.
    let zeros = b.emit(Op::LeadingZeros, &[last], 32);
    let steps = b.wrapping_subtract(32.into(), zeros);
    let refine = |b: &mut Builder, root: &N, pass: Word| {
        let halvings = b.wrapping_subtract(steps, pass);
        let fewer = b.wrapping_subtract(halvings, ONE);
        let [before, bits] = [halvings, fewer].map(|count| b.shift_right(last, count));
        let mut count = |start: Word, taken: [Word; 2]| {
            let rest = (taken.iter()).fold(start, |rest, &x| b.wrapping_subtract(rest, x));
            N::from_word(b, rest)
        };
        let dropped = count(twice, [before, bits]);
        let gained = count(bits, [before, ONE]);
        let dropped = N::sum(b, &Sum::from(dropped).plus(1, N::literal(1)), None);
        let top = x.shift_right(b, &dropped, None);
        let [quotient, _] = divide(b, &top, root);
        let raised = root.shift_left(b, &gained, Some(&width));
        let sum = N::sum(b, &Sum::from(raised).plus(1, quotient), None);
        match bits.constant().map(|bits| power_of_two(bits as usize)) {
            Some(low) => sum.within(b, &Range::new(low.clone(), 2 * low)),
            None => sum,
        }
    };
    let root = match steps {
        Word::Constant(steps) => {
            (0..steps).fold(N::literal(1), |root, pass| refine(b, &root, pass.into()))
        }
        _ => {
            let cell = N::literal(1).wrapped(b, &width).cell(b);
            b.repeat(steps, |b, pass| {
                let root = Whole::read(b, &cell);
                let next = refine(b, &N::from_limbs(b, &root), pass);
                next.wrapped(b, &width).write(b, &cell);
            });
            let root = Whole::read(b, &cell);
            N::from_limbs(b, &root)
        }
    };

    b.step("take 1 off a root that is too large, and shift down");
    let square = N::sum(b, &Sum::product(root.clone(), root.clone()), None);
    let is_over = x.is_less(b, &square);
    let excess = vec![b.and(is_over, ONE)].into();
    let (limbs, _) = root.unsigned_limbs(b).subtract(b, &excess, Word::ZERO);
    let width = (last.constant()).map_or(width, |last| (last as usize / 32 + 1).into());
    let limbs = limbs.resized(b, &width).shifted_down(b, halved);
    let is_positive = b.not(is_zero);
    let limbs = limbs.masked(b, is_positive);
    N::from_limbs(b, &limbs)
}
