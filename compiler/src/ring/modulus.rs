//! Residues modulo a number whose shape is of no use: an operand, or a very wide constant.
//!
//! The modulus may have any size within its n words, from 1 up. Residues are always fully reduced.

use super::calls::Calls;
use super::rescaled::Scaling;
use super::setup::Setup;
use super::{Reduced, Ring};
use crate::analysis::{Width, power_of_two};
use crate::ir::{Builder, Word};
use crate::limbs::fixed::constant_words;
use crate::limbs::modular::{self, reduce_once, subtract_if_fits};
use crate::limbs::{Integer, Parts, Product, Sum, Whole};
use crate::machine::tuned::ring::{
    CALLED_FROM, LARGEST_DOUBLED_FACTOR, WIDEST_INTERLEAVED, WIDEST_UNROLLED, WORD_FACTORS_FROM,
};
use crate::theory::barrett::Reciprocal;
use crate::theory::divsteps;
use num_bigint::BigInt;
use num_traits::{One, Signed, Zero};

/// How a product becomes a residue.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Reducer {
    /// Divides by R, so residues are in Montgomery form ("Modular multiplication without trial
    /// division", 1985).
    Montgomery,
    /// Multiplies by a reciprocal, which costs one long division to find.
    Barrett,
    /// Long division, for a formula with too few products to repay that, or across lanes.
    Division,
}

/// Something that does Montgomery's product in place of the integer multiplier.
pub trait Multiplier {
    /// This thread's words of `x y / R`, from its words of `x` and `y`. It is fully reduced if `x` is.
    fn multiply(&self, b: &Builder, x: &[Word], y: &[Word]) -> Vec<Word>;

    /// The greatest `count` among the threads that must all multiply together.
    fn agree(&self, b: &Builder, count: Word) -> Word;
}

/// Arithmetic modulo the number that a [`Setup`] was made for.
pub struct AnyModulus<N: Integer> {
    setup: Setup<N::Limbs>,
    reducer: Reducer,
    multiplier: Option<Box<dyn Multiplier>>,
    /// The modulus as it was given, which may be a constant. The set-up's is kept in registers.
    modulus: N,
    calls: Calls,
}

impl<N: Integer<Limbs = L>, L: Parts> AnyModulus<N> {
    pub fn new(b: &Builder, mut setup: Setup<L>, reducer: Reducer) -> Self {
        let modulus = N::from_limbs(b, &setup.modulus);
        setup.modulus = setup.modulus.resident(b);
        Self {
            setup,
            reducer,
            multiplier: None,
            modulus,
            calls: Calls::default(),
        }
    }

    /// The same ring in Montgomery's form, with the `multiplier` made for this thread's words of the
    /// modulus.
    pub fn with_multiplier(
        self,
        b: &Builder,
        multiplier: impl FnOnce(Vec<Word>) -> Box<dyn Multiplier>,
    ) -> Self {
        Self {
            reducer: Reducer::Montgomery,
            multiplier: Some(multiplier(self.own_words(b, &self.setup.modulus))),
            ..self
        }
    }

    /// This thread's words of `x`, in the width of the modulus.
    pub fn own_words(&self, b: &Builder, x: &L) -> Vec<Word> {
        let own = x.resized(b, &self.width()).own(b);
        own.known().expect("a kernel's lengths are known")
    }

    /// The residue that `operation` makes of `rows`, by a call if the builder prefers one.
    fn call(&self, b: &Builder, name: &str, rows: &[&L], operation: impl FnOnce(&[L]) -> L) -> L {
        self.calls.apply(b, name, rows, &self.width(), operation)
    }

    /// `x * y`, reduced. `x` is below the modulus, and `y` below R.
    fn product(&self, b: &Builder, x: &L, y: &L) -> L {
        if let Some(multiplier) = &self.multiplier {
            let own = self.own_words(b, x);
            let other = if x == y {
                own.clone()
            } else {
                self.own_words(b, y)
            };
            return L::from_own(
                b,
                &multiplier.multiply(b, &own, &other).into(),
                &self.width(),
            );
        }
        if self.reducer == Reducer::Division && b.prefers_calls() {
            // Other steps call the same division.
            let double = self.width().plus(self.width());
            let whole = |rows: &[L]| self.unreduced(b, &rows[0], &rows[1]);
            return self.reduce(
                b,
                &self
                    .calls
                    .apply(b, "whole_product", &[x, y], &double, whole),
            );
        }
        match x == y {
            true => self.call(b, "square", &[x], |x| self.written_product(b, &x[0], &x[0])),
            false => self.call(b, "product", &[x, y], |x| {
                self.written_product(b, &x[0], &x[1])
            }),
        }
    }

    fn written_product(&self, b: &Builder, x: &L, y: &L) -> L {
        let interleaves = L::IS_SHARED || self.width().known().unwrap_or(0) <= WIDEST_INTERLEAVED;
        if self.reducer == Reducer::Montgomery && interleaves {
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
        let has_loops = !L::IS_SHARED && self.words() > WIDEST_UNROLLED;
        let loops = if has_loops { ", in loops" } else { "" };
        b.note(format!("a product: {name} after the product{loops}"));
        limbs
    }

    fn montgomery(&self, b: &Builder, x: &L, y: Option<&L>) -> L {
        let total = self.setup.modulus.montgomery(b, self.setup.factor, x, y);
        b.step("subtract the modulus, unless that borrows");
        reduce_once(b, total, &self.setup.modulus)
    }

    fn barrett(&self, b: &Builder, x: &L) -> L {
        let setup = &self.setup;
        let width = self.width();
        let words = width.index();
        // The top n words, and one more below the point, as if the modulus had its top bit set.
        let longer = width.plus(1);
        let shifted = x.shifted_up(b, setup.shift, &width.plus(&width));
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
        let name = format!("remainder_after_{}_words", width.typical());
        self.call(b, &name, &[x], |x| {
            self.setup.divisor.divide(b, &x[0], width).1
        })
    }

    /// `x * word`, which takes one step of long division.
    fn multiple(&self, b: &Builder, x: &L, word: Word) -> L {
        self.call(b, "multiple", &[x, &vec![word].into()], |rows| {
            self.remainder(b, &rows[0].product(b, &rows[1]), &1.into())
        })
    }

    /// The sum of residues times literals of one word.
    fn sum_of_multiples(&self, b: &Builder, mut terms: Vec<(BigInt, L)>) -> L {
        // A call of one routine is shorter than the additions for each factor.
        let largest = if b.prefers_calls() {
            2
        } else {
            LARGEST_DOUBLED_FACTOR
        };
        for (factor, x) in terms
            .iter_mut()
            .filter(|term| term.0.abs() > largest.into())
        {
            *x = self.multiple(b, x, constant_words(&factor.abs(), 1)[0]);
            *factor = factor.signum();
        }
        if let [(factor, x)] = &terms[..]
            && factor.is_one()
        {
            return x.clone();
        }
        let (factors, rows): (Vec<BigInt>, Vec<L>) = terms.into_iter().unzip();
        let name = factors.iter().fold("sum".to_owned(), |name, factor| {
            let sign = if factor.is_negative() {
                "minus"
            } else {
                "plus"
            };
            format!("{name}_{sign}_{}", factor.abs())
        });
        self.call(b, &name, &Vec::from_iter(&rows), |rows| {
            let terms = factors.into_iter().zip(rows.iter().cloned()).collect();
            modular::combination(b, terms, &self.setup.modulus)
        })
    }

    /// One product, which is cheaper if a factor is a plain word.
    fn lone_product(&self, b: &Builder, product: &Product<N>) -> L {
        let [x, y] = product.factors(|x| x.unsigned_limbs(b));
        let is_word = |row: &L| row.width().known() == Some(1);
        let takes_words = self.reducer != Reducer::Montgomery && self.words() >= WORD_FACTORS_FROM;
        match (takes_words, is_word(&x), is_word(&y)) {
            (true, false, true) => self.multiple(b, &x, y.lowest(b)),
            (true, true, false) => self.multiple(b, &y, x.lowest(b)),
            _ => self.product(b, &x, &y),
        }
    }

    /// The terms that make the sum of `products`: one, if they can be reduced together.
    fn products(&self, b: &Builder, sum: &Sum<N>) -> Vec<(BigInt, L)> {
        let is_long = self.words() >= CALLED_FROM;
        if sum.products.len() <= 1 || self.multiplier.is_some() || b.prefers_calls() && is_long {
            let term = |product: &Product<N>| (product.sign.into(), self.lone_product(b, product));
            return sum.products.iter().map(term).collect();
        }
        let modulus = &self.setup.modulus;
        let width = self.width();
        let sign = sum.sign_of_products();
        let unreduced = |product: &Product<N>| {
            let [mut x, y] = product.factors(|x| x.unsigned_limbs(b));
            if product.sign != sign {
                (x, _) = modulus.subtract(b, &x, Word::ZERO);
            }
            self.unreduced(b, &x, &y)
        };
        // Each term is below R times the modulus, and the total is kept so.
        let add = |total: L, term: L| {
            let (sum, top) = total.add(b, &term, Word::ZERO);
            let high = reduce_once(b, (sum.part(b, width.index(), &width), top), modulus);
            sum.resized(b, &width).followed_by(b, &high)
        };
        let total = sum.products.iter().map(unreduced).reduce(add);
        vec![(sign.into(), self.reduce(b, &total.expect("a product")))]
    }

    /// The residue of an integer that is not negative.
    fn unsigned_residue(&self, b: &Builder, x: &N) -> L {
        let setup = &self.setup;
        let limbs = x.unsigned_limbs(b);
        let own = limbs.width();
        let fits = own.is_at_most(&self.width());
        let is_word = own.known() == Some(1) && self.words() >= WORD_FACTORS_FROM;
        // A product on the tensor cores uses memory, and so stays even if its result is not read.
        let avoids_products = !setup.is_prepared || self.multiplier.is_some();
        match (x.value(b), self.reducer == Reducer::Montgomery) {
            (Some(value), _) if value.is_zero() => limbs,
            (Some(value), true) if value.is_one() || value.bits() <= 32 && avoids_products => {
                self.sum_of_multiples(b, vec![(value, setup.one.clone())])
            }
            (Some(value), false) if value.is_one() => setup.plain_one.clone(),
            (_, true) if is_word && avoids_products => {
                self.multiple(b, &setup.one, limbs.lowest(b))
            }
            (_, true) if fits => self.product(b, &setup.r_squared, &limbs),
            (_, true) => self.product(b, &setup.r_squared, &self.remainder(b, &limbs, &own)),
            // A remainder is no longer than its dividend.
            (_, false) if fits => self.remainder(b, &limbs, &own).resized(b, &own),
            (_, false) => self.remainder(b, &limbs, &own),
        }
    }
}

impl<N: Integer<Limbs = L>, L: Parts> Scaling<N> for AnyModulus<N> {
    fn scale(&self) -> usize {
        self.words()
    }

    fn times_power(&self, b: &Builder, x: &N, words: usize, reduced: Reduced) -> N {
        if self.modulus.value(b).is_some() {
            let power = self.residue(b, &N::literal(power_of_two(32 * words)), reduced);
            return self.multiply(b, x, &power);
        }
        let raised = x.wrapped(b, &self.width()).raised(b, words);
        N::from_limbs(b, &self.remainder(b, &raised, &words.into()))
    }

    fn over_power(&self, b: &Builder, x: &N, words: usize, _: Reduced) -> N {
        let power = N::literal(power_of_two(32 * (self.words() - words)));
        let [x, power] = [x, &power].map(|each| each.wrapped(b, &self.width()));
        N::from_limbs(b, &self.product(b, &x, &power))
    }
}

impl<N: Integer<Limbs = L>, L: Parts> Ring<N> for AnyModulus<N> {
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

    fn times_word(&self, b: &Builder, x: &N, word: Word, _: Reduced) -> Option<N> {
        let multiple = || self.multiple(b, &x.wrapped(b, &self.width()), word);
        (self.words() >= WORD_FACTORS_FROM).then(|| N::from_limbs(b, &multiple()))
    }

    fn combine(&self, b: &Builder, sum: &Sum<N>, _: Reduced) -> N {
        let mut terms = self.products(b, sum);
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
        let x = x.unsigned_limbs(b);
        let modulus = self.modulus.wrapped(b, &self.width());
        let limbs = match self.reducer {
            Reducer::Montgomery => divsteps::divide_odd(b, &self.setup.r_squared, &x, &modulus),
            _ => divsteps::invert(b, &x, &modulus),
        };
        N::from_limbs(b, &limbs)
    }

    fn agree(&self, b: &Builder, count: Word) -> Word {
        match &self.multiplier {
            Some(multiplier) => multiplier.agree(b, count),
            None => L::agree(b, count),
        }
    }
}
