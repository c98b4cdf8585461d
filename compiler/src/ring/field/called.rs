//! Sums of products as calls, for a formula that would be too long if each were written out.
//!
//! One routine multiplies and another reduces, so a sum of products is still reduced once. A routine
//! is built for a range that covers its arguments' own, so that a few serve the whole formula.

use super::Field;
use crate::analysis::Range;
use crate::ir::{Builder, RoutineId, Word};
use crate::limbs::{Number, Product, Sum};
use crate::machine::tuned::field::CALLED_FROM;
use crate::ring::Reduced;

#[derive(Clone, Copy, PartialEq)]
enum Task {
    Multiply,
    Square,
    Reduce(Reduced),
}

/// A routine that has been built.
pub struct Routine {
    task: Task,
    parameters: Vec<Range>,
    id: RoutineId,
    result: Range,
}

impl Field {
    pub(super) fn calls_for(&self, b: &Builder, sum: &Sum) -> bool {
        let is_long = |product: &Product| self.is_long(product);
        b.prefers_calls() && self.words >= CALLED_FROM && sum.products.iter().any(is_long)
    }

    fn is_long(&self, product: &Product) -> bool {
        2 * product.x.limbs.len().min(product.y.limbs.len()) > self.words
    }

    /// [`Self::sum_of_products`], by calls.
    pub(super) fn sum_by_calls(&self, b: &Builder, sum: &Sum, reduced: Reduced) -> Number {
        let mut wide = Sum::default();
        for product in &sum.products {
            let whole = self.once(b, &[&product.x, &product.y], || self.whole(b, product));
            wide = wide.plus(product.sign, whole);
        }
        let wide = wide.exact(b);

        let wanted = if sum.multiples.is_empty() {
            reduced
        } else {
            Reduced::Loosely
        };
        let covered = covering(&wide.range, 1);
        let residue = self.call(b, Task::Reduce(wanted), &[(&wide, covered)]);
        if sum.multiples.is_empty() {
            return residue;
        }
        let mut multiples = sum.multiples.clone();
        multiples.push((1.into(), residue));
        self.normalise(b, self.linear(b, &multiples), reduced)
    }

    /// The product at double length, without its sign.
    fn whole(&self, b: &Builder, product: &Product) -> Number {
        let Product { x, y, .. } = product;
        if !self.is_long(product) {
            return Sum::product(x, y).exact(b);
        }
        let factors = [x, y].map(|factor| (factor, covering(&factor.range, 32)));
        let (whole, range) = if product.is_square() {
            (self.call(b, Task::Square, &factors[..1]), x.range.square())
        } else {
            let range = x.range.multiply(&y.range);
            (self.call(b, Task::Multiply, &factors), range)
        };
        Number::new(b, &whole.words(b, range.words()), range)
    }

    /// The outcome of `task`. Each argument comes with the range that the routine must serve.
    fn call(&self, b: &Builder, task: Task, arguments: &[(&Number, Range)]) -> Number {
        let parameters = Vec::from_iter(arguments.iter().map(|(_, range)| range.clone()));
        let is_it = |routine: &Routine| routine.task == task && routine.parameters == parameters;
        if !self.routines.borrow().iter().any(is_it) {
            let routine = self.define(b, task, &parameters);
            self.routines.borrow_mut().push(routine);
        }
        let routines = self.routines.borrow();
        let routine = routines.iter().find(|routine| is_it(routine));
        let routine = routine.expect("it has been defined");
        let words = |(x, range): &(&Number, Range)| x.words(b, range.words());
        let words = Vec::from_iter(arguments.iter().flat_map(words));
        Number::new(b, &b.call(routine.id, &words), routine.result.clone())
    }

    fn define(&self, b: &Builder, task: Task, parameters: &[Range]) -> Routine {
        let mut result = None;
        let body = |mut words: &[Word]| {
            let number = |range: &Range| {
                let own = words.split_off(..range.words()).expect("a word for each");
                Number::new(b, own, range.clone())
            };
            let numbers = Vec::from_iter(parameters.iter().map(number));
            let value = match task {
                Task::Multiply => self.unreduced(b, &numbers[0], &numbers[1]),
                Task::Square => self.unreduced(b, &numbers[0], &numbers[0]),
                Task::Reduce(reduced) => {
                    let wide = numbers[0].clone().into();
                    self.run(b, wide, &[], self.own_steps(), reduced)
                }
            };
            result = Some(value.range);
            value.limbs
        };
        let name = match task {
            Task::Multiply => "multiply",
            Task::Square => "square",
            Task::Reduce(_) => "reduce",
        };
        let id = b.routine(name, parameters.iter().map(Range::words).sum(), body);
        Routine {
            task,
            parameters: parameters.to_vec(),
            id,
            result: result.expect("the body has been built"),
        }
    }
}

/// Every number that has the bits of `range`, once those are rounded up to a multiple of `step`.
fn covering(range: &Range, step: usize) -> Range {
    let bits = range.magnitude_bits() + usize::from(range.is_signed());
    Range::of_integer(bits.max(1).next_multiple_of(step), range.is_signed())
}
