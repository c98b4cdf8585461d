//! Sums and differences of rows below a modulus of the same width, however they are held.

use super::bits::odd_mask;
use super::{Limbs, Whole};
use crate::ir::{Builder, Word};
use num_bigint::BigInt;
use num_traits::{Signed, Zero};

/// `top:x - modulus` if that is not negative, else `top:x`. `top` is small.
pub fn subtract_if_fits<L: Limbs>(b: &Builder, (x, top): (L, Word), modulus: &L) -> (L, Word) {
    let (difference, sign) = x.subtract(b, modulus, top);
    let rest = L::select(b, sign, &x, &difference);
    (rest, b.select(sign, top, sign))
}

/// `top:x` modulo `modulus`, if it is below twice that.
pub fn reduce_once<L: Limbs>(b: &Builder, x: (L, Word), modulus: &L) -> L {
    let (residue, _) = subtract_if_fits(b, x, modulus);
    residue.hint(b);
    residue
}

/// `top:x`, plus the modulus if `mask` is all ones.
pub fn add_masked<L: Limbs>(b: &Builder, x: (L, Word), modulus: &L, mask: Word) -> (L, Word) {
    x.0.add(b, &modulus.masked(b, mask), x.1)
}

/// `x + y`
pub fn add<L: Limbs>(b: &Builder, x: &L, y: &L, modulus: &L) -> L {
    reduce_once(b, x.add(b, y, Word::ZERO), modulus)
}

/// `x - y`
pub fn subtract<L: Limbs>(b: &Builder, x: &L, y: &L, modulus: &L) -> L {
    let (difference, borrowed) = x.subtract(b, y, Word::ZERO);
    let (residue, _) = add_masked(b, (difference, Word::ZERO), modulus, borrowed);
    residue.hint(b);
    residue
}

/// `-x` if the top bit of `condition` is set, else `x`.
pub fn negate_if<L: Limbs>(b: &Builder, condition: Word, x: &L, modulus: &L) -> L {
    L::select(b, condition, &subtract(b, &modulus.zeroed(), x, modulus), x)
}

/// `x / 2`, for an odd modulus.
pub fn half<L: Whole>(b: &Builder, x: L, modulus: &L) -> L {
    b.step("halve, adding the modulus to an odd value");
    let is_odd = odd_mask(b, &x);
    let (even, top) = add_masked(b, (x, Word::ZERO), modulus, is_odd);
    even.funnel_right(b, top, Word::ONE)
}

/// The sum of rows times small factors, by doubling and adding.
pub fn combination<L: Limbs>(b: &Builder, terms: Vec<(BigInt, L)>, modulus: &L) -> L {
    b.step("add");
    let mut scaled = Vec::new();
    for (factor, x) in terms.into_iter().filter(|term| !term.0.is_zero()) {
        let mut multiple = x.clone();
        for bit in (0..factor.bits() - 1).rev() {
            multiple = add(b, &multiple, &multiple, modulus);
            if factor.magnitude().bit(bit) {
                multiple = add(b, &multiple, &x, modulus);
            }
        }
        scaled.push((factor.is_negative(), multiple));
    }
    // The first term that is added needs no reduction.
    scaled.sort_by_key(|term| term.0);
    let zero = modulus.zeroed();
    let join = |total: L, (negative, term): (bool, L)| match negative {
        true => subtract(b, &total, &term, modulus),
        false if total == zero => term,
        false => add(b, &total, &term, modulus),
    };
    scaled.into_iter().fold(modulus.zeroed(), join)
}

/// -1 / `odd`, modulo 2^32. Each of Newton's steps doubles the five bits that start out right.
pub fn negated_inverse(b: &Builder, odd: Word) -> Word {
    b.step("invert the modulus's lowest word");
    let start = b.negate(b.xor(b.wrapping_multiply(odd, 3.into()), 2.into()));
    let refine = |x, _| b.wrapping_multiply(x, b.wrapping_multiply_add(odd, x, 2.into()));
    (0..3).fold(start, refine)
}

/// -1 / `odd`, in as many words. Newton's step from x to x (odd x + 2) doubles the words that are right.
pub fn negated_inverse_of_row<L: Whole>(b: &Builder, odd: &L) -> L {
    let words = odd.width().known().expect("its length is a literal");
    let mut x = L::from(vec![negated_inverse(b, odd.word(b, 0.into()))]);
    b.step("invert the modulus");
    let mut known = 1;
    while known < words {
        known = words.min(2 * known);
        let width = known.into();
        let product = odd.partial_product(b, &x, 0.into(), &width);
        let (factor, _) = product.add(b, &vec![2.into()].into(), Word::ZERO);
        x = factor.partial_product(b, &x, 0.into(), &width);
    }
    x
}
