//! Divisions in the form that suits the solver, which can split cases only on a quotient that has
//! few values. Where the remainder can be had another way, the quotient needs no unknown of its own.

use super::{Definition, Facts};
use crate::algebra::{Interval, Modulus, Poly, Var};

/// A quotient is narrow if it has at most 2^this values.
pub const NARROW_BITS: i64 = 6;
/// How many names are looked through for a wrapped word, and how many terms each may have.
const DEPTH: usize = 4;

impl Facts {
    /// The quotient and the remainder of `dividend`, which is in `range`, if there is such a way.
    pub(super) fn divide_for_solver(
        &mut self,
        dividend: &Poly,
        bits: i64,
        range: &Interval,
    ) -> Option<(Poly, Poly)> {
        if !self.is_thorough() || is_narrow(range, bits) {
            return None;
        }
        let remainder = self
            .remainder_by_cases(dividend, bits)
            .or_else(|| self.earlier_remainder(dividend, bits))?;
        let quotient = (dividend - &remainder).shifted(-bits);
        Some((self.name(quotient, range.quotients(bits)), remainder))
    }

    /// Compilers select whole 64-bit registers, of which only the low half is a limb.
    fn remainder_by_cases(&mut self, dividend: &Poly, bits: i64) -> Option<Poly> {
        let (bit, arms) = self.arms(std::slice::from_ref(dividend))?;
        let [clear, set] = arms.map(|arm| self.divide(&arm[0], bits).1);
        Some(self.select(&bit, &set, &clear))
    }

    /// A small negative value is a large word, but it is congruent to what it was before it wrapped.
    /// So a sum in a signed register is divided as the small sum that it stands for.
    pub(super) fn divide_as_smaller(
        &mut self,
        dividend: &Poly,
        bits: i64,
        range: &Interval,
    ) -> Option<(Poly, Poly)> {
        let modulus = Modulus::Power(bits);
        let is_smaller = |form: &Poly, range: &Interval| {
            width(&self.range(&form.reduced(&modulus))) + 1 < width(range)
        };
        let mut exact = dividend.clone();
        for var in dividend.vars() {
            let form = self.unwrapped_form(var, bits, DEPTH);
            if is_smaller(&form, &self.variable(var).range) {
                exact = exact.substitute(var, &form);
            }
        }
        let smaller = exact.reduced(&modulus);
        if !is_smaller(&smaller, range) || !is_narrow(&self.range(&smaller), bits) {
            return None;
        }
        let (quotient, remainder) = self.divide(&smaller, bits);
        let quotient = quotient + (exact - smaller).shifted(-bits);
        Some((self.name(quotient, range.quotients(bits)), remainder))
    }

    /// What `var` equals, in terms of the small values that wrapped at `bits` or above to make it.
    fn unwrapped_form(&self, var: Var, bits: i64, depth: usize) -> Poly {
        match &self.variable(var).definition {
            _ if var.is_bit || depth == 0 => var.into(),
            Definition::Remainder(division)
                if division.bits >= bits
                    && width(&self.range(&division.dividend)) < division.bits =>
            {
                division.solved_for_remainder()
            }
            Definition::Equal(value)
                if value.degree() == 1
                    && value.is_multiple_of_power(0)
                    && value.terms().len() <= DEPTH =>
            {
                let open = |form: Poly, var| {
                    form.substitute(var, &self.unwrapped_form(var, bits, depth - 1))
                };
                value.vars().into_iter().fold(value.clone(), open)
            }
            _ => var.into(),
        }
    }

    /// Montgomery's multiple of the modulus has the low word of the number that it is taken from.
    fn earlier_remainder(&mut self, dividend: &Poly, bits: i64) -> Option<Poly> {
        let samples = self
            .samples(dividend)
            .into_iter()
            .map(|sample| sample.divide(bits).1);
        let earlier = Poly::from(*self.remainders.get(&(bits, samples.collect()))?);
        let difference = dividend - &earlier;
        let (_, rest) =
            self.divide_by_known_remainder(&difference, bits, &self.range(&difference))?;
        rest.is_zero().then_some(earlier)
    }
}

fn is_narrow(range: &Interval, bits: i64) -> bool {
    width(&range.quotients(bits)) <= NARROW_BITS
}

fn width(range: &Interval) -> i64 {
    (&range.high - &range.low).bits()
}
