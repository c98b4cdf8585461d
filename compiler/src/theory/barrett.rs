//! Barrett's estimate of a quotient, by a product with a reciprocal that was found beforehand
//! ("Implementing the Rivest Shamir and Adleman public key encryption algorithm", 1986).

use crate::analysis::Width;
use crate::ir::{Builder, Index, Word};
use crate::limbs::{Integer, Limbs, Sum, Whole};

/// A divisor's reciprocal, scaled for dividends of some size.
pub struct Reciprocal<'a, N: Integer> {
    pub divisor: &'a N,
    pub limbs: &'a N::Limbs,
    /// Whether a 1 above the limbs is implied.
    pub has_leading_one: bool,
    /// Word products below this position are left out, as they can barely reach the quotient.
    pub first: Index,
}

impl<N: Integer> Reciprocal<'_, N> {
    /// The quotient that `scale` makes of the reciprocal's product with `top`, which stands for `x`;
    /// and `width` words of what that quotient leaves of `x`.
    pub fn estimate(
        &self,
        b: &Builder,
        x: &N,
        top: &N::Limbs,
        scale: impl FnOnce(N::Limbs) -> N,
        width: &Width,
    ) -> (N, N::Limbs) {
        b.step("estimate the quotient");
        let own = self.limbs.width();
        let whole = top.width().plus(self.limbs.width());
        // The longer factor goes along the rows.
        let (long, short) = match top.width().is_at_most(&own) {
            true => (self.limbs, top),
            false => (top, self.limbs),
        };
        let mut product = long.partial_product(b, short, self.first.clone(), &whole);
        if self.has_leading_one {
            let (high, _) = (product.part(b, own.index(), &top.width())).add(b, top, Word::ZERO);
            product = product.resized(b, &own).followed_by(b, &high);
        }
        let quotient = scale(product);
        b.step("subtract the quotient's multiple");
        let rest = Sum::from(x.clone()).join(Sum::product(self.divisor, &quotient).signed(-1));
        (quotient, N::sum(b, &rest, Some(width)).wrapped(b, width))
    }
}
