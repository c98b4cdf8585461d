//! Sums and differences modulo a number of n words, on the words themselves.

use crate::ir::Builder;
use crate::ir::Word;
use crate::limbs::fixed::bits::{odd_mask, padded, shifted_down};

/// `x - modulus` if that is not negative, else `x`, in n + 1 words. The top word of `x` is small.
pub fn subtract_if_fits(b: &mut Builder, x: &[Word], modulus: &[Word]) -> Vec<Word> {
    let x = padded(x, modulus.len() + 1);
    let (difference, _) = b.subtract_limbs(&x, modulus, None);
    b.select_limbs(difference[modulus.len()], &x, &difference)
}

/// `x` modulo `modulus`, if it is below twice that.
pub fn reduce_once(b: &mut Builder, x: &[Word], modulus: &[Word]) -> Vec<Word> {
    padded(&subtract_if_fits(b, x, modulus), modulus.len())
}

/// `x + modulus` if `mask` is all ones, and `x` if it is 0, in as many words as `x` or the modulus.
pub fn add_masked(b: &mut Builder, x: &[Word], modulus: &[Word], mask: Word) -> Vec<Word> {
    let addend = b.mask_limbs(modulus, mask);
    b.add_limbs(x, &addend, None).0
}

/// `x + y`
pub fn add(b: &mut Builder, x: &[Word], y: &[Word], modulus: &[Word]) -> Vec<Word> {
    let (sum, _) = b.add_limbs(&padded(x, modulus.len() + 1), y, None);
    reduce_once(b, &sum, modulus)
}

/// `x - y`
pub fn subtract(b: &mut Builder, x: &[Word], y: &[Word], modulus: &[Word]) -> Vec<Word> {
    let (difference, borrow) = b.subtract_limbs(&padded(x, modulus.len()), y, None);
    let mask = b.capture(borrow);
    add_masked(b, &difference, modulus, mask)
}

/// `-x` if the top bit of `condition` is set, else `x`.
pub fn negate_if(b: &mut Builder, condition: Word, x: &[Word], modulus: &[Word]) -> Vec<Word> {
    let negated = subtract(b, &[], x, modulus);
    b.select_limbs(condition, &negated, &padded(x, modulus.len()))
}

/// `factor * x`, by doubling and adding.
pub fn scale(b: &mut Builder, x: &[Word], factor: u32, modulus: &[Word]) -> Vec<Word> {
    match factor {
        0 => Vec::new(),
        1 => x.to_vec(),
        _ if factor.is_multiple_of(2) => {
            let half = scale(b, x, factor / 2, modulus);
            add(b, &half, &half, modulus)
        }
        _ => {
            let rest = scale(b, x, factor - 1, modulus);
            add(b, &rest, x, modulus)
        }
    }
}

/// `x / 2`, for an odd modulus.
pub fn half(b: &mut Builder, x: &[Word], modulus: &[Word]) -> Vec<Word> {
    let x = padded(x, modulus.len() + 1);
    let mask = odd_mask(b, x[0]);
    let even = add_masked(b, &x, modulus, mask);
    padded(&shifted_down(b, &even, Word::Constant(1)), modulus.len())
}
