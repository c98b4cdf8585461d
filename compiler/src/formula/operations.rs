//! The operations that are not sums, by the kind of their result.

use super::{Formula, Truth};
use crate::analysis::range::words_in;
use crate::analysis::secrets::has_secret_modulus;
use crate::analysis::uses::written_power;
use crate::ir::{Builder, Word};
use crate::limbs::fixed::number::Number;
use crate::limbs::{Bitwise, Integer, Limbs, Whole, bits};
use crate::ring::field::{self, Field};
use crate::ring::{power, sqrt};
use crate::target::ring::WIDEST_UNROLLED;
use crate::target::theory::MOST_UNROLLED_RECIPROCAL;
use crate::theory::{division, divsteps, isqrt};
use carry_chain_syntax::{Binary, Kind, Modulus, NodeId, Op, Shape, Unary};
use num_bigint::BigInt;
use num_traits::{One, Zero};

impl<N: Integer> Formula<'_, N> {
    pub(super) fn boolean(&self, b: &mut Builder, id: NodeId) -> Truth {
        let (mask, number) = (|x| self.truth(x).mask, |x| self.number(x));
        let mask = match self.spec.node(id).op {
            Op::Operand(index) => {
                let bit = self.operands[index].lowest(b);
                return Truth::from_bit(b, bit);
            }
            Op::Literal(ref value) => Word::Constant(u32::from(!value.is_zero()).wrapping_neg()),
            Op::Unary(Unary::Not, x) => b.not(mask(x)),
            Op::Binary(Binary::And, x, y) => b.and(mask(x), mask(y)),
            Op::Binary(Binary::Or, x, y) => b.or(mask(x), mask(y)),
            Op::Binary(Binary::Xor, x, y) => b.xor(mask(x), mask(y)),
            Op::Select(condition, x, y) => b.select(mask(condition), mask(x), mask(y)),
            Op::Binary(Binary::Less, x, y) => number(x).is_less(b, number(y)),
            Op::Binary(Binary::Equal, x, y) if self.spec.node(x).kind == Kind::Residue => {
                self.ring().equal(b, number(x), number(y))
            }
            Op::Binary(Binary::Equal, x, y) => number(x).equals(b, number(y)),
            Op::Unary(Unary::IsSquare, x) => {
                sqrt::is_square(b, self.ring(), number(x), has_secret_modulus(self.spec))
            }
            ref op => unreachable!("{op:?} gives no `bool`"),
        };
        Truth::from_mask(b, mask)
    }

    pub(super) fn integer(&mut self, b: &mut Builder, id: NodeId) -> N {
        let needed = self.analysis.needed(id);
        let (op, left, right) = match self.spec.node(id).op {
            Op::Binary(op @ (Binary::Divide | Binary::Remainder), x, y) => {
                return self.division(b, op, x, y);
            }
            Op::Binary(op, x, y) => (op, x, y),
            Op::Operand(index) if self.spec.operands[index].shape == Shape::Prepared => {
                return self.ring().modulus();
            }
            Op::Operand(index) | Op::Element(index, _) => {
                let limbs = self.scalar(b, id);
                return match self.spec.operands[index].signed {
                    true => N::from_signed(b, &limbs),
                    false => N::from_limbs(b, &limbs),
                };
            }
            Op::LoopIndex(looped) => return N::from_word(b, self.loops.passes[&looped]),
            Op::Select(condition, x, y) => {
                let pair = [self.number(x), self.number(y)];
                return N::choose(b, self.truth(condition).mask, pair, needed);
            }
            Op::Unary(Unary::FromBool, x) => return N::from_word(b, self.truth(x).bit),
            Op::Unary(Unary::Not, x) => {
                return (self.number(x)).bitwise(b, Bitwise::Xor, &N::literal(-1), needed);
            }
            Op::Unary(Unary::Wrap, x) => return self.wrap(b, self.number(x)),
            Op::Unary(Unary::Isqrt, x) => return isqrt::isqrt(b, self.number(x)),
            Op::Unary(op, x) => {
                let limbs = self.number(x).unsigned_limbs(b);
                let count = match op {
                    Unary::BitLen => bits::bit_len(b, &limbs),
                    Unary::CountOnes => bits::count_ones(b, &limbs),
                    Unary::TrailingZeros => bits::trailing_zeros(b, &limbs),
                    _ => unreachable!("{op:?} gives no integer"),
                };
                return N::from_word(b, count);
            }
            ref op => unreachable!("{op:?} is lowered by `node`"),
        };
        let (x, y) = (self.number(left), self.number(right));
        match op {
            Binary::And => x.bitwise(b, Bitwise::And, y, needed),
            Binary::Or => x.bitwise(b, Bitwise::Or, y, needed),
            Binary::Xor => x.bitwise(b, Bitwise::Xor, y, needed),
            Binary::ShiftLeft => x.shift_left(b, y, needed),
            Binary::ShiftRight => x.shift_right(b, y, needed),
            Binary::Min | Binary::Max => {
                let is_less = x.is_less(b, y);
                N::choose(
                    b,
                    is_less,
                    if op == Binary::Min { [x, y] } else { [y, x] },
                    needed,
                )
            }
            Binary::Gcd => divsteps::gcd(b, x, y),
            _ => unreachable!("{op:?} is a sum, or gives no integer"),
        }
    }

    pub(super) fn residue(&self, b: &mut Builder, id: NodeId) -> N {
        let (ring, reduced, number) = (self.ring(), self.uses.reduced[id.0], |x| self.number(x));
        match self.spec.node(id).op {
            Op::Operand(index) | Op::Element(index, _) => {
                let limbs = self.scalar(b, id);
                match self.spec.operands[index].lazy {
                    true => ring.enter_lazy(b, &limbs, reduced),
                    false => ring.enter(b, &limbs),
                }
            }
            Op::Literal(ref value) => ring.residue(b, &N::literal(value.clone()), reduced),
            Op::Unary(Unary::FromBool, x) => {
                let one = ring.residue(b, &N::literal(1), reduced);
                N::choose(b, self.truth(x).mask, [&one, &N::literal(0)], None)
            }
            Op::Select(condition, x, y) => {
                N::choose(b, self.truth(condition).mask, [number(x), number(y)], None)
            }
            Op::Unary(Unary::Residue, x) => ring.residue(b, number(x), reduced),
            Op::Unary(Unary::Half, x) => ring.half(b, number(x)),
            Op::Unary(Unary::ToMontgomery, x) => ring.times_r(b, number(x), reduced),
            Op::Unary(Unary::FromMontgomery, x) => ring.over_r(b, number(x), reduced),
            Op::Unary(Unary::Inverse, x) => ring.inverse(b, number(x)),
            Op::Unary(Unary::Sqrt, x) => {
                let Some(Modulus::Constant(prime)) = &self.spec.modulus else {
                    unreachable!("a checked spec takes roots only modulo a constant");
                };
                sqrt::sqrt(b, ring, number(x), prime, self.spec.montgomery)
            }
            Op::Binary(Binary::Power, x, y) => match written_power(self.spec, y, ring.policy()) {
                Some(exponent) => power::written_out(b, ring, number(x), exponent, reduced),
                None => power::power(b, ring, [number(x), number(y)], self.secrets[y.0]),
            },
            ref op => unreachable!("{op:?} is a sum, or gives no residue"),
        }
    }

    /// The words of an operand, or of an element of one.
    fn scalar(&self, b: &mut Builder, id: NodeId) -> N::Limbs {
        match self.spec.node(id).op {
            Op::Operand(index) => self.operands[index].clone(),
            Op::Element(index, place) => {
                let row = &self.operands[index];
                let words = row.width().at(0) / self.spec.operands[index].count();
                row.part(b, (place * words).into(), &words.into())
            }
            ref op => unreachable!("{op:?} is no operand"),
        }
    }

    /// `x / y` or `x % y`, computed once for both.
    fn division(&mut self, b: &mut Builder, op: Binary, x: NodeId, y: NodeId) -> N {
        if !self.divisions.contains_key(&(x, y)) {
            let quotient = Op::Binary(Binary::Divide, x, y);
            let has_quotient = self.spec.nodes.iter().any(|node| node.op == quotient);
            let both = match self.by_constant(b, x, y) {
                // A remainder alone can fold by the shape of the constant.
                Some((x, modulus)) if !has_quotient && modulus > BigInt::one() => {
                    return Field::remainder(b, &x, &modulus).into();
                }
                Some((x, divisor)) => <[_; 2]>::from(field::divide(b, &x, &divisor)).map(N::from),
                None => division::divide(b, self.number(x), self.number(y)),
            };
            self.divisions.insert((x, y), both);
        }
        self.divisions[&(x, y)][usize::from(op == Binary::Remainder)].clone()
    }

    /// The dividend and the divisor, if that is a constant and needs no loop.
    fn by_constant(&self, b: &Builder, x: NodeId, y: NodeId) -> Option<(Number, BigInt)> {
        let (x, divisor) = (self.number(x).known(b)?, self.number(y).value(b)?);
        let words = words_in(divisor.magnitude());
        let is_small =
            words <= WIDEST_UNROLLED && x.limbs.len() * (words + 4) <= MOST_UNROLLED_RECIPROCAL;
        (is_small || divisor.magnitude().count_ones() <= 1).then_some((x, divisor))
    }
}
