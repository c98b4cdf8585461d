//! Sums of products, and the work that several of them can share.
//!
//! A product that several sums use is kept at double length, so that only the sums are reduced.
//! A factor `y` that several products use is divided by H, the square root of R, once. Then
//! `x y / R` is `(x_low (y / H) + x_high y) / H`, which takes half of Montgomery's steps.

use super::plan::Job;
use super::{Field, Plan, Reduction};
use crate::cost::Crowd;
use crate::ir::Builder;
use crate::limbs::fixed::number::Number;
use crate::limbs::fixed::{integer, shift};
use crate::limbs::sum::{Product, Sharing, Sum};
use crate::ring::Reduced;
use num_bigint::BigInt;

/// Numbers that have been computed, each with the factors that it came from.
#[derive(Default)]
pub struct Shared(Vec<(Vec<Number>, Number)>);

impl Field {
    /// [`crate::ring::Ring::combine`], for a sum that has products.
    pub(super) fn sum_of_products(&self, b: &mut Builder, sum: &Sum, reduced: Reduced) -> Number {
        let steps = if self.montgomery { self.radix_words } else { 0 };
        if let [product] = &sum.products[..]
            && let Sharing::Factor(users) = product.sharing
            && self.halving_pays(product, users)
        {
            let divided = self.once(b, &[&product.y], |b| {
                let wide = Sum::product(product.y.clone(), Number::constant(1));
                self.run(b, wide, &[], self.words / 2, Reduced::Loosely)
            });
            let wide = self.halves(b, product, divided);
            return self.run(b, wide, &sum.multiples, steps - self.words / 2, reduced);
        }
        if steps == 0 && sum.products.iter().all(|product| product.negative) {
            // It is cheaper to subtract a residue than a number of twice the length.
            let products = Sum {
                multiples: Vec::new(),
                products: sum.products.clone(),
            };
            let taken = self.sum_of_products(b, &products.negate(), Reduced::Fully);
            let total = self.linear(b, &[&sum.multiples[..], &[((-1).into(), taken)]].concat());
            return self.normalise(b, total, reduced);
        }
        if !sum
            .products
            .iter()
            .any(|product| product.sharing == Sharing::Whole)
        {
            let (multiples, products) = (Vec::new(), sum.products.clone());
            return self.run(
                b,
                Sum {
                    multiples,
                    products,
                },
                &sum.multiples,
                steps,
                reduced,
            );
        }
        let mut wide = Sum::default();
        for product in &sum.products {
            let whole = self.once(b, &[&product.x, &product.y], |b| {
                let alone = Sum::product(product.x.clone(), product.y.clone());
                let plan = self.choose(self.job(&alone, steps, Reduced::Loosely)).plan;
                b.step("multiply");
                alone.evaluate(b, usize::MAX, Some(plan.method))
            });
            wide = wide.plus(if product.negative { -1 } else { 1 }, whole);
        }
        self.run(b, wide, &sum.multiples, steps, reduced)
    }

    /// What `make` gives, unless it has been made from these `factors` before.
    fn once(
        &self,
        b: &mut Builder,
        factors: &[&Number],
        make: impl FnOnce(&mut Builder) -> Number,
    ) -> Number {
        let factors: Vec<Number> = factors.iter().copied().cloned().collect();
        let is_it = |(key, made): &&(_, Number)| {
            *key == factors && made.limbs.iter().all(|&word| b.is_visible(word))
        };
        if let Some((_, made)) = self.shared.borrow().0.iter().rfind(is_it) {
            return made.clone();
        }
        let made = make(b);
        self.shared.borrow_mut().0.push((factors, made.clone()));
        made
    }

    /// The two products that stand for `product`, given its `y / H`.
    fn halves(&self, b: &mut Builder, product: &Product, divided: Number) -> Sum {
        let bits = 32 * (self.words / 2);
        let low = integer::wrap(b, &product.x, bits);
        let high = shift::right_by(b, &product.x, bits, usize::MAX);
        let both = Sum::product(divided, low).join(Sum::product(product.y.clone(), high));
        if product.negative {
            both.negate()
        } else {
            both
        }
    }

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
        let price = |job: Job| self.choose(job).cost.cycles_among(crowd);
        let cycles = |wide: &Sum, steps| price(self.job(wide, steps, Reduced::Fully));
        let (x, y, half) = (product.x.clone(), product.y.clone(), self.words / 2);
        // Only ranges are priced, and what this builds is never read.
        let b = &mut Builder::default();
        let limbs = b.operand_words("x", self.words);
        let probe = Sum::product(self.below(b, &limbs, 1), y.clone());
        let halves = self.halves(b, &probe.products[0], y.clone());
        let dividing = self.job(
            &Sum::product(y.clone(), Number::constant(1)),
            half,
            Reduced::Loosely,
        );
        let halved = users as u128 * cycles(&halves, self.radix_words - half);
        halved + price(dividing) < users as u128 * cycles(&Sum::product(x, y), self.radix_words)
    }

    /// `wide`, divided by 2^32 in each of Montgomery's `steps` if there are any, plus `linear`.
    pub(super) fn run(
        &self,
        b: &mut Builder,
        wide: Sum,
        linear: &[(BigInt, Number)],
        steps: usize,
        reduced: Reduced,
    ) -> Number {
        let wanted = if linear.is_empty() {
            reduced
        } else {
            Reduced::Loosely
        };
        let choice = self.choose(self.job(&wide, steps, wanted));
        b.note(choice.to_string());
        self.follow(b, &choice.job, choice.plan, wide, linear, reduced)
    }

    pub(super) fn follow(
        &self,
        b: &mut Builder,
        job: &Job,
        plan: Plan,
        mut wide: Sum,
        linear: &[(BigInt, Number)],
        reduced: Reduced,
    ) -> Number {
        let total = if let Reduction::Montgomery(multiple, order) = plan.reduction {
            let divided = self.divide_by_steps(b, wide, job, multiple, order, plan.method);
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
