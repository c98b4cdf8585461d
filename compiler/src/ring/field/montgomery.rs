//! Montgomery's reduction: word by word, add the multiple of the modulus that clears the lowest
//! word, and drop that word.
//!
//! Any odd multiple `q` of the modulus will do. If `q` ends in a limb of all ones, the lowest word
//! is itself the factor that clears it, which saves the product that would find that factor.
//!
//! Montgomery, "Modular multiplication without trial division", 1985. The orders are the SOS and CIOS
//! of Koç, Acar and Kaliski, "Analyzing and comparing Montgomery multiplication algorithms", 1996, and
//! the multiple is from Orup, "Simplifying quotient determination in high-radix modular multiplication", 1995.

use super::plan::Job;
use super::{Field, Multiple, Order};
use crate::analysis::{Range, power_of_two, words_of};
use crate::ir::{Builder, Word};
use crate::limbs::fixed::montgomery::{self, clear_words, product_rows};
use crate::limbs::fixed::{Columns, Digits, Method};
use crate::limbs::{Number, Product, Sum, modular};
use crate::ring::Reduced;
use num_bigint::BigInt;
use num_traits::Signed;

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
            factor: negated_inverse(&multiple).into(),
            complements: false,
        };
        Self { multiple, step }
    }
}

/// -1 / `odd`, modulo 2^32.
pub fn negated_inverse(odd: &BigInt) -> u32 {
    let folded = modular::negated_inverse(&Builder::default(), words_of(odd, 1)[0].into());
    folded.constant().expect("constants fold")
}

/// The range of `(total + the multiples that steps add) / R`.
fn range_after(total: &Range, steps: &[Step]) -> Range {
    let added = |at: usize| Range::of_bits(32).times(&(&steps[at].multiple << (32 * at)));
    let sum = (0..steps.len()).fold(total.clone(), |sum, at| sum.add(&added(at)));
    sum.divide_exactly(32 * steps.len())
}

impl Field {
    /// A factor of 1 or -1, and a number, whose product is congruent to `wide` after the job's steps.
    pub(super) fn divide_by_steps(
        &self,
        b: &Builder,
        mut wide: Sum,
        job: &Job,
        (multiple, order): (Multiple, Order),
        method: Method,
    ) -> (BigInt, Number) {
        let is_negative = wide.multiples.is_empty() && wide.sign_of_products() < 0;
        let sign = if is_negative { -1 } else { 1 };
        wide = wide.signed(sign);
        // Rows would spend multiplies on the limbs of a constant that shifts can do.
        let is_dense = |x: &BigInt| x.is_positive() && Digits::sparse(x).powers.is_empty();
        let is_row = |Product { x, y, .. }: &Product| {
            x.range.constant().is_none_or(is_dense) && y.range.constant().is_none_or(is_dense)
        };
        let has_only_rows = wide.multiples.is_empty() && wide.products.iter().all(is_row);
        let result = if order == Order::Interleaved && has_only_rows {
            self.interleaved(b, wide, job, multiple)
        } else {
            b.step("multiply");
            let total = self.lift_high_half(b, wide.evaluate(b, usize::MAX, Some(method)), job);
            let steps = self.steps(&total.range, job, multiple);
            self.separate(b, &total, &steps, order != Order::Apart)
        };
        (sign.into(), result)
    }

    /// Corrects a negative `total` now, if its result would otherwise need correcting both ways.
    fn lift_high_half(&self, b: &Builder, total: Number, job: &Job) -> Number {
        let bits = 32 * job.steps;
        let high = total.range.shift_right(bits);
        let is_near = high.high < self.modulus && -&high.low <= self.modulus;
        if job.reduced != Reduced::Fully || !high.is_signed() || !is_near {
            return total;
        }
        let high = self.normalise(b, total.high_bits(b, bits), Reduced::Fully);
        let range = high.range.shift_left(bits).add(&Range::of_bits(bits));
        let limbs = [total.words(b, job.steps), high.limbs].concat();
        Number::new(b, &limbs, range)
    }

    /// The multiple that each of the job's steps adds to a number in the range `total`.
    fn steps(&self, total: &Range, job: &Job, multiple: Multiple) -> Vec<Step> {
        let modulus = self.modulus.clone();
        let count = job.steps;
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
            let factor = negated_inverse(&self.modulus);
            steps[..count - 1].fill(Step::new(&self.modulus * factor, |position| position == 0));
            if count > 1 && (moduli(&steps) > unscaled || job.reduced == Reduced::Loosely) {
                steps[count - 2] = usual;
            }
        }
        steps
    }

    /// Alternates rows of the products with steps of the reduction, in one pair of accumulators.
    fn interleaved(&self, b: &Builder, mut sum: Sum, job: &Job, multiple: Multiple) -> Number {
        for product in sum.products.iter_mut().filter(|product| product.sign < 0) {
            let negated = Sum::from(product.x.clone()).signed(-1).exact(b);
            product.sign = 1;
            product.x = self.normalise(b, negated, Reduced::Loosely);
        }
        let total = sum.range();
        let mut steps = self.steps(&total, job, multiple);
        // If q ends in a limb of 1, a step's factor is -w, and w + -w carries unless w is 0. The
        // complement never carries. It makes the low words all ones rather than 0, which q - 1 + R,
        // added first, makes up for: the whole factor is then its complemented words plus one.
        let Step { multiple, step } = &steps[0];
        let ends_in_one = step.factor == Word::ONES && step.digits.dense[0] == Word::ZERO;
        let complements = ends_in_one && multiple.is_positive();
        let extra = if complements {
            multiple.clone()
        } else {
            BigInt::ZERO
        };
        for each in &mut steps {
            each.step.complements = complements;
        }
        let range = range_after(&total.plus(&extra), &steps);
        b.step("multiply and reduce");
        // The longer factor goes along the rows, or else the smaller, whose top limb has room for carries.
        let rows = Vec::from_iter(sum.products.iter().map(|Product { x, y, .. }| {
            match (y.limbs.len(), &x.range.high) <= (x.limbs.len(), &y.range.high) {
                true => product_rows(b, &x.limbs, &y.limbs),
                false => product_rows(b, &y.limbs, &x.limbs),
            }
        }));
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
    fn separate(&self, b: &Builder, total: &Number, steps: &[Step], absorbs: bool) -> Number {
        let range = range_after(&total.range, steps);
        b.step("reduce");
        let mut columns = Columns::new(steps.len() + range.words());
        columns.absorbs = absorbs;
        columns.add(0, &total.words(b, steps.len()), false);
        let each = Vec::from_iter(steps.iter().map(|each| &each.step));
        let factors = clear_words(b, &mut columns, &[], &each, self.words);
        let high = total.right_by(b, 32 * steps.len(), range.words());
        columns.add(steps.len(), &high.words(b, range.words()), false);
        finish(b, columns, steps, &factors, range)
    }
}

/// Adds the bits that shifts pushed out of the last factor, and sums what is left.
///
/// Only a multiple that is the same in every step has such shifts.
fn finish(
    b: &Builder,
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
    Number::new(b, &columns.finish(b, count), range)
}
