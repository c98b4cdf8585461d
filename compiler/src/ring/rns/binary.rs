//! What is done with binary numbers on the integer multiplier.

use super::inner::Inner;
use super::shape::Shape;
use crate::analysis::words_in;
use crate::ir::{Builder, Word};
use crate::limbs::lanes::{Number, Row, Scalar, in_more_lanes};
use crate::limbs::modular::{negated_inverse, reduce_once, subtract_if_fits};
use crate::limbs::{Integer, Limbs, Parts, Whole};
use crate::theory::division::Divisor;
use crate::theory::divsteps;
use num_bigint::BigUint;

/// The modulus in binary. Each result has its width.
pub struct Binary {
    shape: Shape,
    pub modulus: Row,
    routines: Inner,
}

impl Binary {
    pub fn new(shape: Shape, modulus: Row) -> Self {
        Self {
            shape,
            modulus,
            routines: Inner::new(shape),
        }
    }

    /// The rows that a routine's `operation` makes of the modulus and of `x`.
    fn call(
        &self,
        b: &Builder,
        name: &str,
        x: &Row,
        operation: impl FnOnce(&Row, &Row) -> Vec<Row>,
    ) -> Vec<Row> {
        let width = self.modulus.width();
        let modulus = self.modulus.own(b);
        let arguments = [&modulus[..], &x.own(b)].concat();
        let words = self.routines.call(b, name, &arguments, |words| {
            let (own_modulus, own) = words.split_at(modulus.len());
            let modulus = Row::from_own(b, &own_modulus.to_vec(), &width);
            let results = operation(&modulus, &Row::from_own(b, &own.to_vec(), &x.width()));
            results
                .iter()
                .flat_map(|row| row.resized(b, &width).own(b))
                .collect()
        });
        let row = |own: &[Word]| Row::from_own(b, &own.to_vec(), &width);
        words.chunks(modulus.len()).map(row).collect()
    }

    /// [`Self::call`], for an operation with `count` results that wants more lanes for each row.
    fn spread(
        &self,
        b: &Builder,
        name: &str,
        x: &Row,
        count: usize,
        operation: impl FnOnce(&Row, &Row) -> Vec<Row>,
    ) -> Vec<Row> {
        self.call(b, name, x, |modulus, x| {
            let width = modulus.width();
            let inputs = [modulus, x].map(|row| Scalar::new(row.own(b), row.width().at(0)));
            let work = |own: &[Vec<Word>]| {
                let modulus = Row::from_own(b, &own[0], &width);
                let results = operation(&modulus, &Row::from_own(b, &own[1], &x.width()));
                Vec::from_iter(results.iter().map(|row| row.resized(b, &width).own(b)))
            };
            let widths = vec![width.at(0); count];
            let results = in_more_lanes(b, self.shape.spread(), &inputs, &widths, work);
            Vec::from_iter(results.iter().map(|own| Row::from_own(b, own, &width)))
        })
    }

    /// A number that is congruent to `square`, and then if it `divides_by_r` one that is congruent to that
    /// over R. They are below R, but need not be below a modulus that is short.
    pub fn scales(&self, b: &Builder, square: &BigUint, divides_by_r: bool) -> Vec<Row> {
        let count = 1 + usize::from(divides_by_r);
        self.spread(b, "scales", &Vec::new().into(), count, |modulus, _| {
            // The top words are too few to reach the divisor, which is the modulus with its top bit set.
            let width = modulus.width();
            let below = words_in(square) - (width.at(0) - 1);
            let dividend = Number::literal(square.clone()).unsigned_limbs(b);
            let high = dividend.part(b, below.into(), &width);
            let low = dividend.resized(b, &below.into());
            let (_, rest) = Divisor::new(b, modulus, 1).bring_down(b, &high, &low);
            let over_r = divides_by_r.then(|| {
                let factor = negated_inverse(b, modulus.lowest(b));
                reduce_once(b, modulus.montgomery(b, factor, &rest, None), modulus)
            });
            [rest].into_iter().chain(over_r).collect()
        })
    }

    /// The residue of any `x`.
    pub fn remainder(&self, b: &Builder, x: &Row) -> Row {
        let name = format!("remainder_of_{}_words", x.width().at(0));
        let divide =
            |modulus: &Row, x: &Row| vec![Divisor::new(b, modulus, 1).divide(b, x, &x.width()).1];
        self.spread(b, &name, x, 1, divide).swap_remove(0)
    }

    /// The residue of a signed `x` that has a word more than the modulus. With the modulus added, it is not
    /// negative, and its quotient has at most so many `bits`.
    pub fn tidy(&self, b: &Builder, x: &Row, bits: u32) -> Row {
        let divide = |modulus: &Row, x: &Row| {
            b.step("divide by the modulus, a bit at a time");
            let rest = x.add(b, modulus, Word::ZERO).0.cell(b);
            let highest = modulus.shifted_up(b, (bits - 1).into(), &x.width());
            highest.iterate(b, (bits as usize).into(), |_, multiple| {
                let (less, _) = subtract_if_fits(b, (Row::read(b, &rest), Word::ZERO), &multiple);
                less.write(b, &rest);
                multiple.funnel_right(b, Word::ZERO, Word::ONE)
            });
            vec![Row::read(b, &rest)]
        };
        self.call(b, "tidy", x, divide).swap_remove(0)
    }

    /// `1 / x`, or 0 if there is no such residue.
    pub fn inverse(&self, b: &Builder, x: &Row) -> Row {
        let invert = |modulus: &Row, x: &Row| vec![divsteps::invert(b, x, modulus)];
        self.spread(b, "inverse", x, 1, invert).swap_remove(0)
    }
}
