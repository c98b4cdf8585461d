//! Residues modulo a constant. The constant need not be prime.
//!
//! Every number carries its exact range, and is reduced only as far as that range and its users
//! need. `plan` chooses how a product is reduced: by `montgomery`, `fold` or `barrett`. `products`
//! follows that plan, or `called` in a long formula, and `normalise` takes the last steps.

mod barrett;
mod called;
mod fold;
mod host;
mod montgomery;
mod normalise;
mod plan;
mod products;

pub use barrett::{divide, estimate};
pub use host::OnHost;
pub use montgomery::negated_inverse;
pub use plan::{Multiple, Order, Plan, Reduction};

use crate::analysis::uses::{Policy, factors, is_sum};
use crate::analysis::{Range, words_in};
use crate::ir::{Builder, Word};
use crate::limbs::bits::odd_mask;
use crate::limbs::{Limbs, Number, Sum};
use crate::machine::Crowd;
use crate::machine::tuned::field::{
    CROWD_PER_WORD, LOOSE_MODULI, ROOMY_PRODUCTS, SMALL_FACTOR, WIDEST_SUBTRACTED_SUM,
};
use crate::machine::tuned::ring::WORD_FACTORS_FROM;
use crate::ring::{Reduced, Ring};
use carry_chain_syntax::{Binary, Kind, Node, Op, Spec};
use num_bigint::BigInt;
use num_integer::Integer;
use num_traits::Signed;
use std::cell::RefCell;
use std::rc::Rc;

/// Arithmetic modulo a constant of at least 2.
pub struct Field {
    modulus: BigInt,
    /// The words of the modulus.
    words: usize,
    /// The words of R, which may be more.
    radix_words: usize,
    montgomery: bool,
    crowd: Crowd,
    policy: Policy,
    /// A plan to use wherever it applies, in place of the cheapest.
    forced: Option<Plan>,
    plans: Rc<RefCell<Vec<plan::Choice>>>,
    shared: RefCell<products::Shared>,
    routines: RefCell<Vec<called::Routine>>,
}

impl Field {
    pub fn new(modulus: BigInt, radix_words: usize, montgomery: bool) -> Self {
        Self {
            words: words_in(modulus.magnitude()),
            modulus,
            radix_words,
            montgomery,
            crowd: Crowd::default(),
            policy: Policy::Planned,
            forced: None,
            plans: Rc::default(),
            shared: RefCell::default(),
            routines: RefCell::default(),
        }
    }

    /// The same field, for the formula of `spec`.
    pub fn serving(mut self, spec: &Spec, forced: Option<Plan>, shares_registers: bool) -> Self {
        // The steps of a power keep no more alive than one product does.
        let is_power = |at: usize| matches!(spec.nodes[at].op, Op::Binary(Binary::Power, ..));
        let is_product = |&at: &usize| factors(spec, at).is_some() || is_power(at);
        let mut products = (0..spec.nodes.len()).filter(is_product).count();
        if spec.nodes.iter().any(|node| node.kind == Kind::Member) {
            products += spec.degree().pow(2);
        }
        let is_residue_sum = |node: &&Node| node.kind == Kind::Residue && is_sum(&node.op);
        let sums = spec.nodes.iter().filter(is_residue_sum).count();
        let wants_registers = shares_registers || products > ROOMY_PRODUCTS;
        // A reduced sum takes about three instructions a word.
        let own = (3 * sums / products.max(1)).min(CROWD_PER_WORD);
        let additions = self.words * if wants_registers { CROWD_PER_WORD } else { own };
        self.crowd = Crowd {
            additions,
            wants_registers,
        };
        self.forced = forced;
        self
    }

    /// The same field, for another build of its formula. No plan is priced twice.
    pub fn under(&self, policy: Policy) -> Self {
        Self {
            policy,
            modulus: self.modulus.clone(),
            plans: self.plans.clone(),
            shared: RefCell::default(),
            routines: RefCell::default(),
            ..*self
        }
    }

    /// `x % modulus`
    pub fn remainder(b: &Builder, x: &Number, modulus: &BigInt) -> Number {
        let words = words_in(modulus.magnitude());
        Self::new(modulus.clone(), words, false).normalise(b, x.clone(), Reduced::Fully)
    }

    /// R^`power` times `value`, fully reduced.
    fn scaled(&self, value: &BigInt, power: usize) -> Number {
        Number::constant((value << (32 * self.radix_words * power)).mod_floor(&self.modulus))
    }

    /// Montgomery's steps for a product in the field's own form.
    fn own_steps(&self) -> usize {
        if self.montgomery { self.radix_words } else { 0 }
    }

    /// The representative of `value` that is nearest to 0.
    pub(super) fn balanced(&self, value: &BigInt) -> BigInt {
        let half: BigInt = (&self.modulus - 1) / 2;
        (value + &half).mod_floor(&self.modulus) - half
    }

    /// The greatest residue that is as far reduced as asked.
    pub(super) fn goal(&self, reduced: Reduced) -> BigInt {
        let all = Range::of_bits(32 * self.words).high;
        match reduced {
            Reduced::Loosely => all,
            Reduced::Lazily => all.min(&self.modulus * 2 - 1),
            Reduced::Fully => &self.modulus - 1,
        }
    }

    /// Whether a loose value would cost its users more than the subtraction that it saves.
    fn is_tight(&self) -> bool {
        self.montgomery && self.goal(Reduced::Loosely) < &self.modulus * LOOSE_MODULI
    }

    /// `limbs`, which are below `moduli` times the modulus.
    pub(super) fn below(&self, b: &Builder, limbs: &[Word], moduli: u32) -> Number {
        let range = Range::new(0, &self.modulus * moduli - 1);
        Number::new(b, limbs, Range::of_bits(32 * limbs.len()).min(&range))
    }

    /// The exact sum of `multiples`, or one that is congruent and cheaper to reduce.
    fn linear(&self, b: &Builder, multiples: &[(BigInt, Number)]) -> Number {
        let mut sum = Sum::default();
        for (factor, x) in multiples {
            // Two shifts and an addition are cheaper than a long row of products.
            sum = match as_two_powers(factor) {
                Some([high, low]) if self.words > 2 => {
                    sum.plus(high, x.clone()).plus(low, x.clone())
                }
                _ => sum.plus(factor.clone(), x.clone()),
            };
        }
        // With no spare bit, `x - (modulus - y)` saves a word of `x + y - modulus`.
        if let [(one, x), (other, y)] = &sum.multiples[..]
            && [one, other] == [&1.into(); 2]
            && (self.words <= WIDEST_SUBTRACTED_SUM || y.range.constant().is_some())
            && sum.range().words() > self.words
            && !x.range.is_signed()
            && x.range.union(&y.range).high < self.modulus
        {
            let rest = Sum::difference(&self.modulus(), y).exact(b);
            sum = Sum::difference(x, &rest);
        }
        sum.exact(b)
    }
}

/// The two signed powers of two whose sum is `factor`, if it is no single one.
fn as_two_powers(factor: &BigInt) -> Option<[BigInt; 2]> {
    let is_power = |x: &BigInt| x.magnitude().count_ones() == 1;
    if is_power(factor) {
        return None;
    }
    let lowest = factor & -factor;
    let low = [lowest.clone(), -lowest]
        .into_iter()
        .find(|low| is_power(&(factor - low)))?;
    Some([factor - &low, low])
}

impl Ring for Field {
    fn words(&self) -> usize {
        self.words
    }

    fn modulus(&self) -> Number {
        Number::constant(self.modulus.clone())
    }

    fn enter(&self, b: &Builder, limbs: &Vec<Word>) -> Number {
        self.below(b, limbs, 1)
    }

    fn enter_lazy(&self, b: &Builder, limbs: &Vec<Word>, reduced: Reduced) -> Number {
        self.normalise(b, self.below(b, limbs, 2), reduced)
    }

    fn resume(&self, b: &Builder, limbs: &Vec<Word>) -> Number {
        self.enter(b, limbs)
    }

    fn residue(&self, b: &Builder, x: &Number, reduced: Reduced) -> Number {
        match x.range.constant() {
            Some(value) => self.scaled(value, usize::from(self.montgomery)),
            None if self.montgomery => {
                self.times_r(b, &self.normalise(b, x.clone(), Reduced::Loosely), reduced)
            }
            None => self.normalise(b, x.clone(), reduced),
        }
    }

    fn small_factor(&self, literal: &BigInt) -> Option<BigInt> {
        // Montgomery's form would make any other literal as long as the modulus.
        let saves_rows = self.montgomery && self.words >= WORD_FACTORS_FROM;
        let largest = if saves_rows { u32::MAX } else { SMALL_FACTOR };
        Some(self.balanced(literal)).filter(|factor| factor.abs() <= largest.into())
    }

    fn times_word(&self, b: &Builder, x: &Number, word: Word, reduced: Reduced) -> Option<Number> {
        // In the plain form a word is a short factor as it is, and can join a sum of products.
        if !self.montgomery {
            return None;
        }
        b.step("multiply by a word");
        let multiple = Sum::product(x, &Number::unsigned(b, &[word])).exact(b);
        Some(self.combine(b, &multiple.into(), reduced))
    }

    fn combine(&self, b: &Builder, sum: &Sum, reduced: Reduced) -> Number {
        // In a tight field a loose sum is sometimes cheaper all the same, which this build finds out.
        let stays_loose = self.policy == Policy::OnDemand && sum.products.is_empty();
        let reduced = match reduced {
            Reduced::Loosely if self.is_tight() && !stays_loose => Reduced::Fully,
            _ => reduced,
        };
        let mut total = if sum.products.is_empty() {
            b.step("add");
            self.normalise(b, self.linear(b, &sum.multiples), reduced)
        } else if self.calls_for(b, sum) {
            self.sum_by_calls(b, sum, reduced)
        } else {
            self.sum_of_products(b, sum, reduced)
        };
        // In Montgomery's form, products of values above R / 2 would grow until they needed a word more.
        let all = self.goal(Reduced::Loosely);
        let twice = self.goal(Reduced::Lazily);
        while self.montgomery && total.range.high > twice && &total.range.high * 2 > all {
            total = self.tighten(b, &total);
        }
        total
    }

    fn policy(&self) -> Policy {
        self.policy
    }

    fn half(&self, b: &Builder, x: &Number) -> Number {
        b.step("halve, adding the modulus to an odd value");
        let addend = Number {
            limbs: self.modulus().limbs.masked(b, odd_mask(b, &x.limbs)),
            range: Range::new(0, self.modulus.clone()),
        };
        let even = Sum::from(x.clone()).plus(1, addend).exact(b);
        even.high_bits(b, 1)
    }

    fn times_r(&self, b: &Builder, x: &Number, reduced: Reduced) -> Number {
        // Montgomery's steps need an odd modulus, and take one R away again.
        let (factor, steps) = match self.modulus.is_odd() {
            true => (self.scaled(&1.into(), 2), self.radix_words),
            false => (self.scaled(&1.into(), 1), 0),
        };
        self.run(b, Sum::product(x, &factor), &[], steps, reduced)
    }

    fn over_r(&self, b: &Builder, x: &Number, reduced: Reduced) -> Number {
        let wide = Sum::product(x, &Number::constant(1));
        self.run(b, wide, &[], self.radix_words, reduced)
    }
}
