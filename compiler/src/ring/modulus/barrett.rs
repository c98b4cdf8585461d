//! Barrett's reduction by any modulus of n words, odd or even.

use super::Setup;
use super::linear::{reduce_once, subtract_if_fits};
use crate::ir::Builder;
use crate::ir::Word;
use crate::limbs::fixed::bits::{padded, shifted_up};
use crate::limbs::fixed::looped::partial_product;

impl Setup {
    /// `x` modulo the modulus, if it is below 2^(32 n) times that.
    pub(super) fn barrett(&self, b: &mut Builder, x: &[Word]) -> Vec<Word> {
        let count = self.modulus.len();
        b.step("estimate the quotient");
        // The top n words, and one more below the point, as if the modulus had its top bit set.
        let top = &shifted_up(b, x, self.shift, 2 * count)[count - 1..];
        let product = partial_product(b, top, &self.reciprocal, count - 1..2 * count + 1);
        // The reciprocal's leading 1 is implied. Its rounding loses under 1, and the words and
        // products that are left out under (n + 3) / 2^32, so the floor is at most 2 short.
        let (quotient, _) = b.add_limbs(&product[count..], top, None);
        b.step("subtract the quotient's multiple, and the modulus up to twice more");
        let multiple = partial_product(b, &self.modulus, &quotient[1..], 0..count + 1);
        let (rest, _) = b.subtract_limbs(&padded(x, count + 1), &multiple, None);
        let rest = subtract_if_fits(b, &rest, &self.modulus);
        reduce_once(b, &rest, &self.modulus)
    }
}
