//! The nodes of number theory: division, counts of bits, roots, powers and inverses.

use super::Formula;
use crate::ir::Builder;
use crate::limbs::fixed::bits;
use crate::limbs::fixed::number::Number;
use crate::ring::field::{self, Field};
use crate::ring::modulus::MOST_UNROLLED;
use crate::theory::division;
use crate::theory::isqrt;
use crate::theory::sqrt;
use carry_chain_syntax::{Binary, Modulus, NodeId, Op, Unary};
use num_bigint::BigInt;
use num_traits::One;

/// A division by a constant is written out if that takes up to about this many products.
const MOST_PRODUCTS: usize = 2500;

impl Formula<'_> {
    /// A method of an integer that has no other argument.
    pub(super) fn method(&self, b: &mut Builder, op: Unary, x: NodeId) -> Number {
        let x = self.number(x);
        let count = match op {
            Unary::Isqrt => return isqrt::isqrt(b, x),
            Unary::BitLen => bits::bit_len(b, &x.limbs),
            Unary::CountOnes => bits::count_ones(b, &x.limbs),
            Unary::TrailingZeros => bits::trailing_zeros(b, &x.limbs),
            _ => unreachable!("{op:?} gives no integer"),
        };
        Number::unsigned(b, &[count])
    }

    /// The quotient and the remainder, computed once for both.
    pub(super) fn division(&mut self, b: &mut Builder, x: NodeId, y: NodeId) -> (Number, Number) {
        if !self.divisions.contains_key(&(x, y)) {
            let both = match self.unrolled_divisor(x, y) {
                Some(divisor) => field::divide(b, self.number(x), divisor),
                None => division::divide(b, self.number(x), self.number(y)),
            };
            self.divisions.insert((x, y), both);
        }
        self.divisions[&(x, y)].clone()
    }

    /// `x % y`, which can fold by the shape of a constant if the quotient is not wanted.
    pub(super) fn remainder(&mut self, b: &mut Builder, x: NodeId, y: NodeId) -> Number {
        let quotient = Op::Binary(Binary::Divide, x, y);
        let is_alone = self.spec.nodes.iter().all(|node| node.op != quotient);
        match self.unrolled_divisor(x, y) {
            Some(modulus) if is_alone && *modulus > BigInt::one() => {
                Field::remainder(b, self.number(x), modulus)
            }
            _ => self.division(b, x, y).1,
        }
    }

    /// The divisor, if it is a constant that needs no loop.
    fn unrolled_divisor(&self, x: NodeId, y: NodeId) -> Option<&BigInt> {
        let (x, y) = (self.number(x), self.number(y));
        let (divisor, words) = (y.range.constant()?, y.limbs.len());
        let is_small = words <= MOST_UNROLLED && x.limbs.len() * (words + 4) <= MOST_PRODUCTS;
        (is_small || divisor.magnitude().count_ones() <= 1).then_some(divisor)
    }

    pub(super) fn sqrt(&self, b: &mut Builder, x: NodeId) -> Number {
        let Some(Modulus::Constant(prime)) = &self.spec.modulus else {
            unreachable!("a checked spec takes roots only modulo a constant");
        };
        sqrt::sqrt(b, self.ring(), self.number(x), prime, self.spec.montgomery)
    }
}
