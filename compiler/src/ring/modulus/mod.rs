//! Residues modulo a number whose shape is of no use: an operand, or a very wide constant.
//!
//! The modulus may have any size within its n words, from 1 up. Residues are always fully reduced.

mod barrett;
pub mod linear;
mod montgomery;
mod setup;

pub use setup::{Setup, negated_inverse};

use crate::analysis::range::Range;
use crate::ir::Builder;
use crate::ir::Word;
use crate::limbs::fixed::bits::padded;
use crate::limbs::fixed::number::Number;
use crate::limbs::fixed::product::{Method, whole};
use crate::limbs::fixed::sum::{Product, Sum};
use crate::ring::{Reduced, Ring};
use crate::theory::divsteps;
use num_bigint::BigInt;
use num_traits::{One, Signed, ToPrimitive};

/// The widest modulus, in words, whose reduction is written out.
pub const MOST_UNROLLED: usize = 32;

/// The widest modulus whose products are interleaved with their reduction. Karatsuba wins above.
const MOST_INTERLEAVED: usize = 11;

/// Literals up to this size are multiplied in by doubling and adding.
const SMALL_FACTOR: u32 = 8;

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
pub struct AnyModulus {
    setup: Setup,
    reducer: Reducer,
    modulus: Number,
}

impl Setup {
    fn is_looped(&self) -> bool {
        self.modulus.len() > MOST_UNROLLED
    }
}

impl AnyModulus {
    pub fn new(b: &Builder, setup: Setup, reducer: Reducer) -> Self {
        let modulus = Number::unsigned(b, &setup.modulus);
        Self {
            setup,
            reducer,
            modulus,
        }
    }

    /// `x * y`, reduced. One factor is below the modulus, and the other below R.
    fn multiply(&self, b: &mut Builder, x: &[Word], y: &[Word]) -> Vec<Word> {
        if self.reducer == Reducer::Montgomery && self.words() <= MOST_INTERLEAVED {
            b.note("a product: interleaved Montgomery".to_owned());
            return self.setup.interleaved(b, x, y);
        }
        let product = self.product(b, x, y);
        self.reduce(b, &product)
    }

    fn product(&self, b: &mut Builder, x: &[Word], y: &[Word]) -> Vec<Word> {
        b.step(if x == y { "square" } else { "multiply" });
        // A square has half the products to save, so Karatsuba pays from twice the size.
        let mut method = Method::for_limbs(x.len().min(y.len()) >> usize::from(x == y));
        // With the modulus in registers too, a second level spills.
        method.karatsuba = method.karatsuba.min(1);
        padded(&whole(b, x, y, method), 2 * self.words())
    }

    /// The residue of a product, or of anything else below R times the modulus.
    fn reduce(&self, b: &mut Builder, x: &[Word]) -> Vec<Word> {
        let (name, limbs) = match self.reducer {
            Reducer::Montgomery => ("Montgomery", self.setup.montgomery(b, x)),
            Reducer::Barrett => ("Barrett", self.setup.barrett(b, x)),
            Reducer::Division => {
                let (_, remainder) = self.setup.divisor.divide(b, x, self.words());
                ("long division", remainder)
            }
        };
        let loops = if self.setup.is_looped() {
            ", in loops"
        } else {
            ""
        };
        b.note(format!("a product: {name} after the product{loops}"));
        limbs
    }

    /// The sum of `products`, reduced once. Those that are not of the sign `negative` are subtracted.
    fn sum_of(&self, b: &mut Builder, products: &[Product], negative: bool) -> Vec<Word> {
        if let [only] = products {
            return self.multiply(b, &only.x.limbs, &only.y.limbs);
        }
        let (modulus, count) = (&self.setup.modulus, self.words());
        let mut total = Vec::new();
        for product in products {
            let x = if product.negative == negative {
                product.x.limbs.clone()
            } else {
                b.subtract_limbs(modulus, &product.x.limbs, None).0
            };
            let term = self.product(b, &x, &product.y.limbs);
            if total.is_empty() {
                total = term;
                continue;
            }
            // Each term is below R times the modulus, and the total is kept so.
            (total, _) = b.add_limbs(&padded(&total, 2 * count + 1), &term, None);
            let high = total.split_off(count);
            total.extend(linear::reduce_once(b, &high, modulus));
        }
        self.reduce(b, &total)
    }

    /// The residue of an integer that is not negative.
    fn unsigned_residue(&self, b: &mut Builder, x: &Number) -> Vec<Word> {
        let (setup, montgomery) = (&self.setup, self.reducer == Reducer::Montgomery);
        let remainder = |b: &mut Builder| setup.divisor.divide(b, &x.limbs, x.limbs.len()).1;
        match (x.range.constant().is_some_and(One::is_one), montgomery) {
            _ if x.limbs.is_empty() => Vec::new(),
            (true, true) => setup.one.clone(),
            (true, false) => vec![setup.plain_one],
            (false, true) if x.limbs.len() <= self.words() => {
                self.multiply(b, &setup.r_squared, &x.limbs)
            }
            (false, true) => {
                let plain = remainder(b);
                self.multiply(b, &setup.r_squared, &plain)
            }
            // A remainder is no longer than its dividend.
            (false, false) => padded(&remainder(b), x.limbs.len().min(self.words())),
        }
    }
}

impl Ring for AnyModulus {
    fn words(&self) -> usize {
        self.setup.modulus.len()
    }

    fn modulus(&self) -> Number {
        self.modulus.clone()
    }

    fn enter(&self, b: &mut Builder, limbs: &[Word]) -> Number {
        Number::unsigned(b, &padded(limbs, self.words()))
    }

    fn residue(&self, b: &mut Builder, x: &Number, _: Reduced) -> Number {
        if let Some((value, modulus)) = x.range.constant().zip(self.modulus.range.constant()) {
            let scale = usize::from(self.reducer == Reducer::Montgomery) * 32 * self.words();
            return Number::constant(num_integer::mod_floor(value << scale, modulus.clone()));
        }
        if !x.range.is_signed() {
            let limbs = self.unsigned_residue(b, x);
            return Number::unsigned(b, &limbs);
        }
        let negated = Sum::from(x.clone()).negate().exact(b);
        let range = Range::new(0, x.range.union(&negated.range).high);
        let magnitude =
            crate::limbs::fixed::integer::select_within(b, x.sign_word(), [&negated, x], range);
        let limbs = self.unsigned_residue(b, &magnitude);
        let limbs = linear::negate_if(b, x.sign_word(), &limbs, &self.setup.modulus);
        Number::unsigned(b, &limbs)
    }

    fn small_factor(&self, literal: &BigInt) -> Option<BigInt> {
        (literal.abs() <= SMALL_FACTOR.into()).then(|| literal.clone())
    }

    fn combine(&self, b: &mut Builder, sum: &Sum, _: Reduced) -> Number {
        let modulus = &self.setup.modulus;
        let mut terms = Vec::new();
        if !sum.products.is_empty() {
            let negative = sum.products.iter().all(|product| product.negative);
            terms.push((negative, self.sum_of(b, &sum.products, negative)));
        }
        b.step("add");
        for (factor, x) in &sum.multiples {
            let size = factor.abs().to_u32().expect("a small factor");
            terms.push((
                factor.is_negative(),
                linear::scale(b, &x.limbs, size, modulus),
            ));
        }
        // The first term that is added needs no reduction.
        terms.sort_by_key(|term| term.0);
        let total = terms
            .into_iter()
            .fold(Vec::new(), |total, (negative, term)| match negative {
                true => linear::subtract(b, &total, &term, modulus),
                false if total.is_empty() => term,
                false => linear::add(b, &total, &term, modulus),
            });
        Number::unsigned(b, &total)
    }

    fn half(&self, b: &mut Builder, x: &Number) -> Number {
        b.step("halve, adding the modulus to an odd value");
        let limbs = linear::half(b, &x.limbs, &self.setup.modulus);
        Number::unsigned(b, &limbs)
    }

    fn times_r(&self, b: &mut Builder, x: &Number, _: Reduced) -> Number {
        let limbs = if self.reducer == Reducer::Montgomery {
            self.multiply(b, &self.setup.r_squared, &x.limbs)
        } else {
            self.reduce(b, &[&padded(&[], self.words()), &x.limbs[..]].concat())
        };
        Number::unsigned(b, &limbs)
    }

    fn over_r(&self, b: &mut Builder, x: &Number, _: Reduced) -> Number {
        let limbs = self.setup.montgomery(b, &x.limbs);
        Number::unsigned(b, &limbs)
    }

    fn inverse(&self, b: &mut Builder, x: &Number) -> Number {
        let setup = &self.setup;
        let limbs = if self.reducer == Reducer::Montgomery {
            divsteps::divide_odd(b, &setup.r_squared, &x.limbs, &setup.modulus)
        } else {
            divsteps::invert(b, &x.limbs, &setup.modulus)
        };
        Number::unsigned(b, &limbs)
    }
}
