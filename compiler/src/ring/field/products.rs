//! Sums of products, and the work that several of them can share.
//!
//! A product that several sums use is kept at double length, so that only the sums are reduced.
//! A factor `y` that several products use is divided by H, the square root of R, once. Then
//! `x y / R` is `(x_low (y / H) + x_high y) / H`, which takes half of Montgomery's steps. A type's
//! `Factor` is that pair.

use super::plan::Job;
use super::{Field, Plan, Reduction};
use crate::analysis::power_of_two;
use crate::analysis::uses::Sharing;
use crate::ir::Builder;
use crate::limbs::{Number, Product, Sum};
use crate::machine::Crowd;
use crate::ring::Reduced;
use num_bigint::BigInt;

/// Numbers that have been computed, each with the factors that it came from.
#[derive(Default)]
pub struct Shared(Vec<Made>);

struct Made {
    factors: Vec<Number>,
    number: Number,
}

impl Field {
    /// [`crate::ring::Ring::combine`], for a sum that has products.
    pub(super) fn sum_of_products(&self, b: &Builder, sum: &Sum, reduced: Reduced) -> Number {
        let steps = self.own_steps();
        let half = self.words / 2;
        if let [product] = &sum.products[..]
            && let Sharing::Factor(users) = product.sharing
            && self.halving_pays(product, users)
        {
            let alone = Sum::product(&product.y, &Number::constant(1));
            let divide = || self.run(b, alone, &[], half, Reduced::Loosely);
            let divided = self.once(b, &[&product.y], divide);
            let wide = self
                .halves(b, &product.x, [&divided, &product.y])
                .signed(product.sign);
            return self.run(b, wide, &sum.multiples, steps - half, reduced);
        }
        let mut wide = Sum::of(sum.products.clone());
        if steps == 0 && sum.sign_of_products() < 0 {
            // It is cheaper to subtract a residue than a number of twice the length.
            let taken = self.sum_of_products(b, &wide.signed(-1), Reduced::Fully);
            let mut multiples = sum.multiples.clone();
            multiples.push(((-1).into(), taken));
            return self.normalise(b, self.linear(b, &multiples), reduced);
        }
        if sum.products.iter().any(|x| x.sharing == Sharing::Whole) {
            for Product { sign, x, y, .. } in std::mem::take(&mut wide.products) {
                let whole = self.once(b, &[&x, &y], || self.unreduced(b, &x, &y));
                wide = wide.plus(sign, whole);
            }
        }
        self.run(b, wide, &sum.multiples, steps, reduced)
    }

    /// `x * y`, at double length.
    pub(super) fn unreduced(&self, b: &Builder, x: &Number, y: &Number) -> Number {
        let alone = Sum::product(x, y);
        let job = self.job(&alone, self.own_steps(), Reduced::Loosely);
        let plan = self.choose(job).plan;
        b.step("multiply");
        alone.evaluate(b, usize::MAX, Some(plan.method))
    }

    /// What `make` gives, unless it has been made from these `factors` before.
    pub(super) fn once(
        &self,
        b: &Builder,
        factors: &[&Number],
        make: impl FnOnce() -> Number,
    ) -> Number {
        let factors: Vec<Number> = factors.iter().copied().cloned().collect();
        let is_usable = |made: &&Made| {
            made.factors == factors && made.number.limbs.iter().all(|&word| b.is_visible(word))
        };
        if let Some(made) = self.shared.borrow().0.iter().rfind(is_usable) {
            return made.number.clone();
        }
        let number = make();
        self.shared.borrow_mut().0.push(Made {
            factors,
            number: number.clone(),
        });
        number
    }

    /// The low half of `x` times the first of `parts`, plus its high half times the second.
    fn halves(&self, b: &Builder, x: &Number, parts: [&Number; 2]) -> Sum {
        let bits = 32 * (self.words / 2);
        let low = Sum::product(parts[0], &x.low_bits(b, bits));
        let high = Sum::product(parts[1], &x.high_bits(b, bits));
        low.join(high)
    }

    /// What a factor is multiplied by to give the parts of [`Self::times_factor`]. The modulus is odd.
    pub fn factor_weights(&self) -> [BigInt; 2] {
        let high = power_of_two(32 * (self.radix_words - self.own_steps())) % &self.modulus;
        let over_h = power_of_two(32 * (self.words / 2)).modinv(&self.modulus);
        let low = &high * over_h.expect("the modulus is odd") % &self.modulus;
        [low, high]
    }

    /// `x` times the factor that has these `parts`.
    pub fn times_factor(
        &self,
        b: &Builder,
        x: &Number,
        parts: [&Number; 2],
        reduced: Reduced,
    ) -> Number {
        let steps = self.radix_words - self.words / 2;
        self.run(b, self.halves(b, x, parts), &[], steps, reduced)
    }

    /// Whether dividing the second factor by H costs less than it saves its `users`.
    fn halving_pays(&self, product: &Product, users: usize) -> bool {
        let is_full = |x: &Number| x.limbs.len() == self.words && x.range.constant().is_none();
        if !self.montgomery || self.words < 2 || !is_full(&product.x) || !is_full(&product.y) {
            return false;
        }
        // The copy's registers cost less than the products that it saves, even in sppark's MSM.
        let crowd = Crowd {
            wants_registers: false,
            ..self.crowd
        };
        let price = |wide: Sum, steps, reduced| {
            let choice = self.choose(self.job(&wide, steps, reduced));
            choice.cost.cycles_among(crowd)
        };
        let Product { x, y, .. } = product;
        let half = self.words / 2;
        // Only ranges are priced, and what this builds is never read.
        let b = &Builder::default();
        let probe = self.below(b, &b.operand_words("x", self.words), 1);
        let halves = self.halves(b, &probe, [y, y]);
        let halved = price(halves, self.radix_words - half, Reduced::Fully);
        let dividing = price(
            Sum::product(y, &Number::constant(1)),
            half,
            Reduced::Loosely,
        );
        let whole = price(Sum::product(x, y), self.radix_words, Reduced::Fully);
        users as u128 * halved + dividing < users as u128 * whole
    }

    /// `wide`, divided by 2^32 in each of Montgomery's `steps` if there are any, plus `linear`.
    pub(super) fn run(
        &self,
        b: &Builder,
        wide: Sum,
        linear: &[(BigInt, Number)],
        steps: usize,
        reduced: Reduced,
    ) -> Number {
        // Only Montgomery's steps are done before the other terms are added.
        let waits = steps > 0 && !linear.is_empty() && !self.is_tight();
        let wanted = if waits { Reduced::Loosely } else { reduced };
        let choice = self.choose(self.job(&wide, steps, wanted));
        b.note(self.describe(&choice));
        self.follow(b, &choice.job, choice.plan, wide, linear, reduced)
    }

    /// [`Self::run`], by this `plan`.
    pub(super) fn follow(
        &self,
        b: &Builder,
        job: &Job,
        plan: Plan,
        mut wide: Sum,
        linear: &[(BigInt, Number)],
        reduced: Reduced,
    ) -> Number {
        let total = if let Reduction::Montgomery(multiple, order) = plan.reduction {
            let divided = self.divide_by_steps(b, wide, job, (multiple, order), plan.method);
            self.linear(b, &[&[divided], linear].concat())
        } else {
            b.step("multiply");
            wide.multiples.extend_from_slice(linear);
            match plan.reduction {
                Reduction::Goldilocks => self.goldilocks(b, wide, plan.method),
                _ => wide.evaluate(b, usize::MAX, Some(plan.method)),
            }
        };
        self.normalise_by(b, total, reduced, Some(plan.reduction))
    }
}
