//! Integer square roots, as in Brent and Zimmermann's "Modern Computer Arithmetic" (2010).
//!
//! The number is shifted up by an even count until one of its top two bits is set. Newton's method, with
//! twice the precision in each step, then serves a short number or one of symbolic length. A long one
//! takes Zimmermann's "Karatsuba square root" (1999), which keeps the remainder, and so has no long square
//! to check at the end, and no divisor to shift.

use super::division::divide;
use crate::analysis::{Range, Width, power_of_two};
use crate::ir::{Builder, Op, Word};
use crate::limbs::bits::at_least_one;
use crate::limbs::{Integer, Limbs, Number, Parts, Sum, Whole};
use crate::machine::tuned::theory::LONGEST_COMMON_ROOT;

/// Up to this many bits, a number is short.
const LONGEST_SHORT: usize = 96;

/// The greatest integer whose square is at most the unsigned `x`.
pub fn isqrt<N: Integer>(b: &Builder, x: &N) -> N {
    let limbs = x.unsigned_limbs(b);
    let known_bits = x.range(b).map(|range| range.magnitude_bits());
    // The words of the root of a long number.
    let long = known_bits
        .filter(|&bits| bits > LONGEST_SHORT)
        .map(|bits| bits.div_ceil(64));
    let (bits, width) = match (known_bits, long) {
        (Some(0), _) => return N::literal(0),
        (_, Some(words)) => (Word::Constant(64 * words as u32), (2 * words).into()),
        (Some(bits), None) => (Word::Constant(bits as u32), limbs.width()),
        (None, None) => (limbs.capacity(b), limbs.width()),
    };
    // The position of the highest bit that a root can have.
    let last = b.shift_right(b.wrapping_subtract(bits, Word::ONE), 1);
    let twice = b.shift_left(last, 1);

    b.step("shift up by an even count");
    // 0 is taken as 1 until the end.
    let (limbs, is_zero) = at_least_one(b, &limbs);
    let even = b.wrapping_add(twice, 2.into());
    let spare = b.emit(Op::Subtract, &[even, limbs.bit_len(b)], b.max(even) - 1);
    let halved = b.shift_right(spare, 1);
    let mut x = N::from_limbs(b, &limbs.shifted_up(b, b.shift_left(halved, 1), &width));
    if let Some(twice) = twice.constant() {
        x = x.within(b, &with_top_bits(twice as usize + 2, 2));
    }
    let root = match long {
        Some(words) => by_halves(b, &x, words).0,
        None => by_newton(b, &x, last, &width),
    };

    b.step("shift the root down");
    let root = root.unsigned_limbs(b).shifted_down(b, halved);
    N::from_limbs(b, &root.masked(b, b.not(is_zero)))
}

/// The numbers of `bits` bits in which one of the top `count` is set.
fn with_top_bits(bits: usize, count: usize) -> Range {
    Range::new(power_of_two(bits - count), power_of_two(bits) - 1)
}

/// The root and the remainder of `x`, which has twice `words` words, and one of its top two bits set.
fn by_halves<N: Integer>(b: &Builder, x: &N, words: usize) -> (N, N) {
    let sum = |terms: Sum<N>| N::sum(b, &terms, None);
    let checked = |root: N, remainder: N| {
        let root = root.within(b, &with_top_bits(32 * words, 1));
        (root, remainder.within(b, &Range::of_bits(32 * words + 1)))
    };
    if words == 1 {
        let root = by_newton(b, x, 31.into(), &2.into());
        let remainder = sum(Sum::product(&root, &root).signed(-1).plus(1, x.clone()));
        return checked(root, remainder);
    }
    let limbs = x.unsigned_limbs(b);
    if N::Limbs::IS_SHARED && words <= LONGEST_COMMON_ROOT {
        let x = Number::new(b, &limbs.words(b, 2 * words), with_top_bits(64 * words, 2));
        let (root, remainder) = by_halves(b, &x, words);
        return (root.into(), remainder.into());
    }
    let low = words / 2;
    let top = limbs.part(b, (2 * low).into(), &(2 * (words - low)).into());
    let top = N::from_limbs(b, &top).within(b, &with_top_bits(64 * (words - low), 2));
    let (high, remainder) = by_halves(b, &top, words - low);

    // `above`, followed by `low` words of x.
    let bring_down = |above: &N, start: usize| {
        let next = limbs.part(b, start.into(), &low.into());
        let joined = N::from_limbs(b, &next.followed_by(b, &above.unsigned_limbs(b)));
        let bits = above.range(b).expect("the width is known").magnitude_bits();
        joined.within(b, &Range::of_bits(bits + 32 * low))
    };
    // The divisor is twice `high`, but the dividend is halved instead, so that its top bit stays set.
    let dividend = bring_down(&remainder, low);
    let [quotient, half] = divide(b, &dividend.shift_right(b, &N::literal(1), None), &high);
    let odd = N::from_word(b, b.and(dividend.unsigned_limbs(b).lowest(b), Word::ONE));
    let doubled = |x: &N| x.shift_left(b, &N::literal(1), None);
    let rest = sum(Sum::from(doubled(&half)).plus(1, odd));

    b.step("take off the square of the new words, and correct a root that is 1 too large");
    let remainder = sum(Sum::product(&quotient, &quotient)
        .signed(-1)
        .plus(1, bring_down(&rest, 0)));
    let is_over = remainder.is_negative(b);
    let excess = N::from_word(b, b.and(is_over, Word::ONE));
    let raised = high.shift_left(b, &N::literal(32 * low), None);
    let root = sum(Sum::from(raised).plus(1, quotient).plus(-1, excess.clone()));
    let root = root.within(b, &with_top_bits(32 * words, 1));
    let returned = N::choose(b, is_over, [&doubled(&root), &N::literal(0)], None);
    checked(
        root,
        sum(Sum::from(remainder).plus(1, returned).plus(1, excess)),
    )
}

/// The root of `x`, which has `width`. The highest bit of the root is at position `last`.
fn by_newton<N: Integer>(b: &Builder, x: &N, last: Word, width: &Width) -> N {
    let minus = |x, y| b.wrapping_subtract(x, y);
    let twice = b.shift_left(last, 1);
    // The root of the top 2 `bits` + 2 bits of x is always less than 1 away from `root`.
    let steps = minus(32.into(), b.leading_zeros(last));
    let refine = |root: N, pass: Word| {
        let halvings = minus(steps, pass);
        let before = b.shift_right(last, halvings);
        let bits = b.shift_right(last, minus(halvings, Word::ONE));
        let dropped = N::from_word(b, minus(minus(twice, before), bits));
        let gained = N::from_word(b, minus(minus(bits, before), Word::ONE));
        let dropped = N::sum(b, &Sum::from(dropped).plus(1, N::literal(1)), None);
        let [quotient, _] = divide(b, &x.shift_right(b, &dropped, None), &root);
        let raised = root.shift_left(b, &gained, Some(width));
        let sum = N::sum(b, &Sum::from(raised).plus(1, quotient), None);
        match bits.constant().map(|bits| power_of_two(bits as usize)) {
            Some(low) => sum.within(b, &Range::new(low.clone(), 2 * low)),
            None => sum,
        }
    };
    let root = match steps {
        Word::Constant(steps) => (0..steps).map(Word::from).fold(N::literal(1), refine),
        _ => {
            let pass = |pass, root| refine(N::from_limbs(b, &root), pass).wrapped(b, width);
            let start = N::literal(1).wrapped(b, width);
            N::from_limbs(b, &start.iterate(b, steps.into(), pass))
        }
    };

    b.step("take 1 off a root that is too large");
    let is_over = x.is_less(b, &N::sum(b, &Sum::product(&root, &root), None));
    let excess = vec![b.and(is_over, Word::ONE)].into();
    let (limbs, _) = root.unsigned_limbs(b).subtract(b, &excess, Word::ZERO);
    let width = (last.constant()).map_or(width.clone(), |last| (last as usize / 32 + 1).into());
    N::from_limbs(b, &limbs.resized(b, &width))
}
