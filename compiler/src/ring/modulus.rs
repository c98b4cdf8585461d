//! Residues modulo a number whose shape is of no use: an operand, or a very wide constant.
//!
//! The modulus may have any size within its n words, from 1 up. Residues are always fully reduced.

use super::setup::Setup;
use super::{Reduced, Ring};
use crate::analysis::Width;
use crate::ir::{Builder, Word};
use crate::limbs::fixed::constant_words;
use crate::limbs::modular::{self, reduce_once, subtract_if_fits};
use crate::limbs::{Integer, Product, Sum, Whole};
use crate::target::ring::{
    LARGEST_DOUBLED_FACTOR, WIDEST_INTERLEAVED, WIDEST_UNROLLED, WORD_FACTORS_FROM,
};
use crate::theory::barrett::Reciprocal;
use crate::theory::divsteps;
use num_bigint::BigInt;
use num_traits::{One, Signed, Zero};

/// How a product becomes a residue.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reducer {
    /// Divides by R, so residues are in Montgomery form.
    Montgomery,
    /// Multiplies by a reciprocal, which costs one long division to find.
    Barrett,
    /// Long division, for a formula with too few products to repay that.
    Division,
}

/// Arithmetic modulo the number that a [`Setup`] was made for.
pub struct AnyModulus<N: Integer> {
    setup: Setup<N::Limbs>,
    reducer: Reducer,
    modulus: N,
}

impl<N: Integer<Limbs = L>, L: Whole> AnyModulus<N> {
    pub fn new(b: &Builder, setup: Setup<L>, reducer: Reducer) -> Self {
        let modulus = N::from_limbs(b, &setup.modulus);
        Self {
            setup,
            reducer,
            modulus,
        }
    }

    /// `x * y`, reduced. One factor is below the modulus, and the other below R.
    fn product(&self, b: &Builder, x: &L, y: &L) -> L {
        let words = self.width().known().unwrap_or(0);
        if self.reducer == Reducer::Montgomery && words <= WIDEST_INTERLEAVED {
            b.note("a product: interleaved Montgomery");
            b.step("multiply and reduce");
            return self.montgomery(b, x, Some(y));
        }
        self.reduce(b, &self.unreduced(b, x, y))
    }

    fn unreduced(&self, b: &Builder, x: &L, y: &L) -> L {
        b.step(if x == y { "square" } else { "multiply" });
        x.product(b, y).resized(b, &self.width().plus(self.width()))
    }

    /// The residue of a product, or of anything else below R times the modulus.
    fn reduce(&self, b: &Builder, x: &L) -> L {
        b.step("reduce");
        let (name, limbs) = match self.reducer {
            Reducer::Montgomery => ("Montgomery", self.montgomery(b, x, None)),
            Reducer::Barrett => ("Barrett", self.barrett(b, x)),
            Reducer::Division => ("long division", self.remainder(b, x, &self.width())),
        };
        let loops = ["", ", in loops"][usize::from(self.words() > WIDEST_UNROLLED)];
        b.note(format!("a product: {name} after the product{loops}"));
        limbs
    }

    fn montgomery(&self, b: &Builder, x: &L, y: Option<&L>) -> L {
        let total = self.setup.modulus.montgomery(b, self.setup.factor, x, y);
        b.step("subtract the modulus, unless that borrows");
        reduce_once(b, total, &self.setup.modulus)
    }

    fn barrett(&self, b: &Builder, x: &L) -> L {
        let (setup, width, words) = (&self.setup, self.width(), self.width().index());
        // The top n words, and one more below the point, as if the modulus had its top bit set.
        let (longer, shifted) = (
            width.plus(1),
            x.shifted_up(b, setup.shift, &width.plus(&width)),
        );
        let top = shifted.part(b, &words - 1, &longer);
        let reciprocal = Reciprocal {
            divisor: &self.modulus,
            limbs: &setup.reciprocal,
            has_leading_one: true,
            first: &words - 1,
        };
        // Its rounding loses under 1, and the words and products that are left out under
        // (n + 3) / 2^32, so the floor is at most 2 short.
        let scale = |product: L| N::from_limbs(b, &product.part(b, words + 1, &width));
        let (_, rest) = reciprocal.estimate(b, &N::from_limbs(b, x), &top, scale, &longer);
        b.step("subtract the modulus up to twice more");
        let rest = subtract_if_fits(b, (rest.resized(b, &width), rest.top(b, 0)), &setup.modulus);
        reduce_once(b, rest, &setup.modulus)
    }

    /// `x` modulo the modulus, for a quotient that fits in `width`.
    fn remainder(&self, b: &Builder, x: &L, width: &Width) -> L {
        self.setup.divisor.divide(b, x, width).1
    }

    /// The sum of residues times literals of one word. A large one takes a step of long division.
    fn sum_of_multiples(&self, b: &Builder, mut terms: Vec<(BigInt, L)>) -> L {
        for (factor, x) in terms
            .iter_mut()
            .filter(|x| x.0.abs() > LARGEST_DOUBLED_FACTOR.into())
        {
            let product = x.product(b, &constant_words(&factor.abs(), 1).into());
            (*x, *factor) = (self.remainder(b, &product, &1.into()), factor.signum());
        }
        modular::combination(b, terms, &self.setup.modulus)
    }

    /// The sum of `products`, reduced once. Those that do not have this `sign` are subtracted.
    fn sum_of(&self, b: &Builder, products: &[Product<N>], sign: i32) -> L {
        let (modulus, width) = (&self.setup.modulus, self.width());
        let mut total: Option<L> = None;
        for product in products {
            let [mut x, y] = [&product.x, &product.y].map(|x| x.unsigned_limbs(b));
            if products.len() == 1 {
                return self.product(b, &x, &y);
            }
            if product.sign != sign {
                (x, _) = modulus.subtract(b, &x, Word::ZERO);
            }
            let term = self.unreduced(b, &x, &y);
            total = Some(total.map_or(term.clone(), |total| {
                // Each term is below R times the modulus, and the total is kept so.
                let (sum, top) = total.add(b, &term, Word::ZERO);
                let high = (sum.part(b, width.index(), &width), top);
                let high = reduce_once(b, high, modulus);
                sum.resized(b, &width).followed_by(b, &high)
            }));
        }
        self.reduce(b, &total.expect("a product"))
    }

    /// The residue of an integer that is not negative.
    fn unsigned_residue(&self, b: &Builder, x: &N) -> L {
        let (setup, limbs) = (&self.setup, x.unsigned_limbs(b));
        let (own, fits) = (limbs.width(), limbs.width().is_at_most(&self.width()));
        match (x.value(b), self.reducer == Reducer::Montgomery) {
            (Some(value), _) if value.is_zero() => limbs,
            (Some(value), true) if value.is_one() || value.bits() <= 32 && !setup.is_prepared => {
                self.sum_of_multiples(b, vec![(value, setup.one.clone())])
            }
            (Some(value), false) if value.is_one() => setup.plain_one.clone(),
            (_, true) if fits => self.product(b, &setup.r_squared, &limbs),
            (_, true) => self.product(b, &setup.r_squared, &self.remainder(b, &limbs, &own)),
            // A remainder is no longer than its dividend.
            (_, false) if fits => self.remainder(b, &limbs, &own).resized(b, &own),
            (_, false) => self.remainder(b, &limbs, &own),
        }
    }
}

impl<N: Integer<Limbs = L>, L: Whole> Ring<N> for AnyModulus<N> {
    fn words(&self) -> usize {
        self.width().typical()
    }

    fn width(&self) -> Width {
        self.setup.modulus.width()
    }

    fn modulus(&self) -> N {
        self.modulus.clone()
    }

    fn enter(&self, b: &Builder, limbs: &L) -> N {
        N::from_limbs(b, &limbs.resized(b, &self.width()))
    }

    fn residue(&self, b: &Builder, x: &N, _: Reduced) -> N {
        if let Some((value, modulus)) = x.value(b).zip(self.modulus.value(b)) {
            let scale = usize::from(self.reducer == Reducer::Montgomery) * 32 * self.words();
            return N::literal(num_integer::mod_floor(value << scale, modulus));
        }
        let (magnitude, sign) = x.magnitude(b);
        let mut limbs = self.unsigned_residue(b, &magnitude);
        if sign != Word::ZERO {
            limbs = modular::negate_if(b, sign, &limbs, &self.setup.modulus);
        }
        N::from_limbs(b, &limbs)
    }

    fn small_factor(&self, literal: &BigInt) -> Option<BigInt> {
        let is_word = self.words() >= WORD_FACTORS_FROM && literal.bits() <= 32;
        (is_word || literal.abs() <= LARGEST_DOUBLED_FACTOR.into()).then(|| literal.clone())
    }

    fn combine(&self, b: &Builder, sum: &Sum<N>, _: Reduced) -> N {
        let mut terms = Vec::new();
        if !sum.products.is_empty() {
            let sign = sum.sign_of_products();
            terms.push((sign.into(), self.sum_of(b, &sum.products, sign)));
        }
        for (factor, x) in &sum.multiples {
            terms.push((factor.clone(), x.wrapped(b, &self.width())));
        }
        N::from_limbs(b, &self.sum_of_multiples(b, terms))
    }

    fn half(&self, b: &Builder, x: &N) -> N {
        let x = x.wrapped(b, &self.width());
        N::from_limbs(b, &modular::half(b, x, &self.setup.modulus))
    }

    fn times_r(&self, b: &Builder, x: &N, _: Reduced) -> N {
        let x = x.unsigned_limbs(b);
        let limbs = match self.reducer {
            Reducer::Montgomery => self.product(b, &self.setup.r_squared, &x),
            _ => self.reduce(b, &self.setup.modulus.zeroed().followed_by(b, &x)),
        };
        N::from_limbs(b, &limbs)
    }

    fn over_r(&self, b: &Builder, x: &N, _: Reduced) -> N {
        b.step("reduce");
        N::from_limbs(b, &self.montgomery(b, &x.wrapped(b, &self.width()), None))
    }

    fn inverse(&self, b: &Builder, x: &N) -> N {
        let (setup, x) = (&self.setup, x.unsigned_limbs(b));
        let limbs = match self.reducer {
            Reducer::Montgomery => divsteps::divide_odd(b, &setup.r_squared, &x, &setup.modulus),
            _ => divsteps::invert(b, &x, &setup.modulus),
        };
        N::from_limbs(b, &limbs)
    }
}
