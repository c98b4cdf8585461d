//! Montgomery's reduction: word by word, add the multiple of the modulus that clears the lowest
//! word, and drop that word.
//!
//! Any odd multiple `q` of the modulus will do. If `q` ends in a limb of all ones, the lowest word
//! is itself the factor that clears it, which saves the product that would find that factor.

use super::plan::Job;
use super::{Field, Multiple, Order};
use crate::analysis::range::{Range, power_of_two, words_of};
use crate::ir::Builder;
use crate::ir::Word;
use crate::limbs::fixed::columns::{self, Columns};
use crate::limbs::fixed::digits::Digits;
use crate::limbs::fixed::montgomery::{self, clear_words, product_rows};
use crate::limbs::fixed::number::Number;
use crate::limbs::fixed::product::Method;
use crate::limbs::fixed::shift;
use crate::limbs::modular;
use crate::limbs::sum::{Product, Sum};
use crate::ring::Reduced;
use num_bigint::BigInt;
use num_traits::{Signed, Zero};

/// One multiple of the modulus, ready to be added.
#[derive(Clone)]
struct Step {
    multiple: BigInt,
    step: montgomery::Step,
}

impl Step {
    fn new(multiple: BigInt, may_shift: impl Fn(usize) -> bool) -> Self {
        let step = montgomery::Step {
            digits: Digits::recode(&multiple, may_shift),
            factor: negated_inverse(words_of(&multiple, 1)[0]).into(),
            complements: false,
        };
        Self { multiple, step }
    }
}

/// -1 / `odd`, modulo 2^32.
pub fn negated_inverse(odd: u32) -> u32 {
    let folded = modular::negated_inverse(&mut Builder::default(), odd.into());
    folded.constant().expect("constants fold")
}

/// The range of `(total + the multiples that steps add) / R`.
fn range_after(total: &Range, steps: &[Step]) -> Range {
    let added = steps.iter().enumerate().map(|(index, step)| {
        Range::of_bits(32).multiply(&Range::point(&step.multiple << (32 * index)))
    });
    let sum = added.fold(total.clone(), |sum, term| sum.add(&term));
    // The division is exact, so the low end rounds up.
    let radix_bits = 32 * steps.len();
    Range::new(
        (sum.low + power_of_two(radix_bits) - 1) >> radix_bits,
        sum.high >> radix_bits,
    )
}

impl Field {
    /// A factor of 1 or -1, and a number, whose product is congruent to `wide` after the job's steps.
    pub(super) fn divide_by_steps(
        &self,
        b: &mut Builder,
        mut wide: Sum,
        job: &Job,
        multiple: Multiple,
        order: Order,
        method: Method,
    ) -> (BigInt, Number) {
        let all_negative =
            wide.multiples.is_empty() && wide.products.iter().all(|product| product.negative);
        if all_negative {
            wide = wide.negate();
        }
        let has_constant = |p: &Product| p.x.range.constant().or(p.y.range.constant()).is_some();
        let has_only_rows = wide.multiples.is_empty() && !wide.products.iter().any(has_constant);
        let result = if order == Order::Interleaved && has_only_rows {
            self.interleaved(b, wide, job, multiple)
        } else {
            b.step("multiply");
            let total = wide.evaluate(b, usize::MAX, Some(method));
            let total = self.lift_high_half(b, total, job);
            let steps = self.steps(&total.range, job, multiple);
            self.separate(b, &total, &steps, order != Order::Apart)
        };
        (BigInt::from(if all_negative { -1 } else { 1 }), result)
    }

    /// Corrects a negative `total` now, if its result would otherwise need correcting both ways.
    fn lift_high_half(&self, b: &mut Builder, total: Number, job: &Job) -> Number {
        let (high, bits) = (total.range.shift_right(32 * job.steps), 32 * job.steps);
        let is_near = high.high < self.modulus && -&high.low <= self.modulus;
        if job.reduced != Reduced::Fully || !high.is_signed() || !is_near {
            return total;
        }
        let high = shift::right_by(b, &total, bits, usize::MAX);
        let high = self.normalise(b, high, Reduced::Fully);
        let range = high.range.shift_left(bits).add(&Range::of_bits(bits));
        let limbs = [total.words(b, job.steps), high.limbs].concat();
        Number::new(b, &limbs, range)
    }

    fn steps(&self, total: &Range, job: &Job, multiple: Multiple) -> Vec<Step> {
        let (modulus, count) = (self.modulus.clone(), job.steps);
        let usual = match multiple {
            Multiple::Sparse => Step::new(modulus, |_| true),
            Multiple::Negated => Step::new(-modulus, |_| true),
            Multiple::Unit => Step::new(modulus, |position| position == 0),
            _ => Step::new(modulus, |_| false),
        };
        let mut steps = vec![usual.clone(); count];
        if multiple == Multiple::Overshooting {
            steps[count - 1] = Step::new(-&self.modulus, |_| false);
        }
        if matches!(multiple, Multiple::Scaled | Multiple::Overshooting) {
            // The scaled multiple is a word longer, so the last steps keep the result small.
            let moduli = |steps: &[Step]| range_after(total, steps).high / &self.modulus;
            let unscaled = moduli(&steps);
            let factor = negated_inverse(words_of(&self.modulus, 1)[0]);
            steps[..count - 1].fill(Step::new(&self.modulus * factor, |position| position == 0));
            if count > 1 && (moduli(&steps) > unscaled || job.reduced == Reduced::Loosely) {
                steps[count - 2] = usual;
            }
        }
        steps
    }

    /// Alternates rows of the products with steps of the reduction, in one pair of accumulators.
    fn interleaved(&self, b: &mut Builder, mut sum: Sum, job: &Job, multiple: Multiple) -> Number {
        for product in sum.products.iter_mut().filter(|product| product.negative) {
            let negated = Sum::from(product.x.clone()).negate().exact(b);
            product.x = self.normalise(b, negated, Reduced::Loosely);
            product.negative = false;
        }
        let total = sum.range();
        let mut steps = self.steps(&total, job, multiple);
        // If q ends in a limb of 1, a step's factor is -w, and w + -w carries unless w is 0. The
        // complement never carries. It makes the low words all ones rather than 0, which q - 1 + R,
        // added first, makes up for: the whole factor is then its complemented words plus one.
        let complements =
            steps[0].step.factor == Word::ONES && steps[0].step.digits.dense[0] == Word::ZERO;
        let complements = complements && steps[0].multiple.is_positive();
        steps
            .iter_mut()
            .for_each(|each| each.step.complements = complements);
        let extra = if complements {
            steps[0].multiple.clone()
        } else {
            BigInt::zero()
        };
        let range = range_after(&total.add(&Range::point(extra.clone())), &steps);
        b.step("multiply and reduce");
        let mut rows: Vec<Vec<Vec<columns::Product>>> = Vec::new();
        for Product { x, y, .. } in &sum.products {
            // The longer factor goes along the rows, or else the smaller, whose top limb has room for carries.
            let (x, y) = if (y.limbs.len(), &x.range.high) <= (x.limbs.len(), &y.range.high) {
                (x, y)
            } else {
                (y, x)
            };
            rows.push(product_rows(b, &x.limbs, &y.limbs));
        }
        let mut columns = Columns::new(steps.len() + range.words());
        if complements {
            let start = extra - 1 + power_of_two(32 * steps.len());
            columns.add(0, &Number::constant(start).limbs, false);
        }
        let each = Vec::from_iter(steps.iter().map(|each| &each.step));
        let factors = clear_words(b, &mut columns, &rows, &each, self.words);
        finish(b, columns, &steps, &factors, range)
    }

    /// Reduces the low half of `total` by itself, and then adds the high half.
    fn separate(&self, b: &mut Builder, total: &Number, steps: &[Step], absorbs: bool) -> Number {
        let range = range_after(&total.range, steps);
        b.step("reduce");
        let mut columns = Columns::new(steps.len() + range.words());
        columns.absorbs = absorbs;
        columns.add(0, &total.words(b, steps.len()), false);
        let each = Vec::from_iter(steps.iter().map(|each| &each.step));
        let factors = clear_words(b, &mut columns, &[], &each, self.words);
        let high = shift::right_by(b, total, 32 * steps.len(), range.words());
        columns.add(steps.len(), &high.words(b, range.words()), false);
        finish(b, columns, steps, &factors, range)
    }
}

/// Adds the bits that shifts pushed out of the last factor, and sums what is left.
///
/// Only a multiple that is the same in every step has such shifts.
fn finish(
    b: &mut Builder,
    mut columns: Columns,
    steps: &[Step],
    factors: &[Word],
    range: Range,
) -> Number {
    let count = steps.len();
    for power in &steps[count - 1].step.digits.powers {
        let spilled = b.funnel_left(factors[count - 1], Word::ZERO, power.bits);
        columns.add(count + power.position, &[spilled], power.negative);
    }
    let limbs = columns.finish(b, count);
    Number::new(b, &limbs, range)
}
