//! The operations that are not sums, by the kind of their result.

use super::{Formula, Operands, Truth};
use crate::analysis::secrets;
use crate::analysis::uses::{Policy, Reduced, written_power};
use crate::analysis::{Range, words_in};
use crate::ir::{Builder, Word};
use crate::limbs::{Bitwise, Integer, Limbs, Number, Parts};
use crate::machine::tuned::ring::WIDEST_UNROLLED;
use crate::machine::tuned::theory::MOST_UNROLLED_RECIPROCAL;
use crate::ring::field::{self, Field};
use crate::ring::power::{self, Residues};
use crate::ring::sqrt;
use crate::theory::{division, divsteps, isqrt};
use carry_chain_syntax::{Binary, Kind, Modulus, NodeId, Op, Shape, Unary};
use num_bigint::BigInt;
use num_traits::{One, Zero};

impl<N: Integer> Formula<'_, N> {
    pub(super) fn boolean(&self, id: NodeId) -> Truth {
        let b = self.b;
        let mask = |x| self.truth(x).mask;
        let number = |x| self.number(x);
        let mask = match self.spec.node(id).op {
            Op::Operand(_) | Op::Entry { .. } => {
                return Truth::from_bit(b, self.scalar(id).lowest(b));
            }
            Op::Literal(ref value) => Word::Constant(u32::from(!value.is_zero()).wrapping_neg()),
            Op::Unary(Unary::Rare, x) => return self.truth(x),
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
                sqrt::is_square(b, self.ring(), number(x), secrets::of_modulus(self.spec))
            }
            ref op => unreachable!("{op:?} gives no `bool`"),
        };
        Truth::from_mask(b, mask)
    }

    pub(super) fn integer(&mut self, id: NodeId) -> N {
        let b = self.b;
        let op = &self.spec.node(id).op;
        if let Op::Binary(op @ (Binary::Divide | Binary::Remainder), x, y) = *op {
            return self.division(op, x, y);
        }
        let needed = self.analysis.needed(id);
        let number = |x| self.number(x);
        let bitwise = |op: Bitwise, x, y| number(x).bitwise(b, op, y, needed);
        let count = |op: fn(&N::Limbs, &Builder) -> Word, x| {
            N::from_word(b, op(&number(x).unsigned_limbs(b), b))
        };
        let choose = |mask, x, y| N::choose(b, mask, [number(x), number(y)], needed);
        let one_word = |x| {
            let known = number(x).known(b)?;
            (!known.range.is_signed() && known.limbs.len() == 1).then(|| known.limbs[0])
        };
        match *op {
            Op::Operand(index) if self.spec.operands[index].shape == Shape::Prepared => {
                self.ring().modulus()
            }
            Op::Operand(index) | Op::Element(index, _) | Op::Entry { table: index, .. } => {
                self.stored(&self.scalar(id), self.spec.operands[index].signed)
            }
            Op::Length(table) => self.table_length(table),
            Op::LoopIndex(looped) => N::from_word(b, self.loops[&looped].1),
            Op::Select(condition, x, y) => choose(self.truth(condition).mask, x, y),
            Op::Unary(Unary::FromBool, x) => N::from_word(b, self.truth(x).bit),
            Op::Unary(Unary::Not, x) => bitwise((Builder::xor, Range::xor), x, &N::literal(-1)),
            Op::Unary(Unary::Wrap, x) => self.wrap(number(x)),
            Op::Unary(Unary::Integer, x) => {
                let ring = self.ring();
                // Under `montgomery`, what stores x / R is the plain value of x.
                let unscaled = match self.spec.montgomery {
                    true => ring.over_r(b, number(x), Reduced::Fully),
                    false => number(x).clone(),
                };
                N::from_limbs(b, &ring.leave(b, &unscaled, &self.analysis.width))
            }
            Op::Unary(Unary::Isqrt, x) => isqrt::isqrt(b, number(x)),
            Op::Unary(Unary::BitLen, x) => count(Parts::bit_len, x),
            Op::Unary(Unary::CountOnes, x) => count(Parts::count_ones, x),
            Op::Unary(Unary::TrailingZeros, x) => count(Parts::trailing_zeros, x),
            Op::Binary(Binary::And, x, y) => bitwise((Builder::and, Range::and), x, number(y)),
            Op::Binary(Binary::Or, x, y) => bitwise((Builder::or, Range::or), x, number(y)),
            Op::Binary(Binary::Xor, x, y) => bitwise((Builder::xor, Range::xor), x, number(y)),
            Op::Binary(Binary::ShiftLeft, x, y) => number(x).shift_left(b, number(y), needed),
            Op::Binary(Binary::ShiftRight, x, y) => number(x).shift_right(b, number(y), needed),
            Op::Binary(Binary::Min, x, y)
                if let (Some(x), Some(y)) = (one_word(x), one_word(y)) =>
            {
                N::from_word(b, b.min(x, y))
            }
            Op::Binary(Binary::Min, x, y) => choose(number(x).is_less(b, number(y)), x, y),
            Op::Binary(Binary::Max, x, y) => choose(number(x).is_less(b, number(y)), y, x),
            Op::Binary(Binary::WrappingPower, x, y) => self.wrapping_power(id, x, y),
            Op::Binary(Binary::Gcd, x, y) => divsteps::gcd(b, number(x), number(y)),
            _ => unreachable!("{op:?} is a sum, or gives no integer"),
        }
    }

    pub(super) fn residue(&self, id: NodeId) -> N {
        let b = self.b;
        let ring = self.ring();
        let reduced = self.uses.reduced[id.0];
        let number = |x| self.number(x);
        match self.spec.node(id).op {
            Op::Element(index, place) if let Operands::Residues(last) = self.operands => {
                last[index + last.len() - self.spec.operands.len()][place].clone()
            }
            Op::Coefficient(x, place) => self.member(x)[place].clone(),
            Op::Operand(index) | Op::Element(index, _) | Op::Entry { table: index, .. } => {
                match self.spec.operands[index].lazy {
                    true => ring.enter_lazy(b, &self.scalar(id), reduced),
                    false => ring.enter(b, &self.scalar(id)),
                }
            }
            Op::Literal(ref value) => ring.residue(b, &N::literal(value.clone()), reduced),
            Op::Unary(Unary::FromBool, x) => {
                let one = ring.residue(b, &N::literal(1), reduced);
                ring.select(b, self.truth(x).mask, &one, &N::literal(0))
            }
            Op::Select(condition, x, y) => {
                ring.select(b, self.truth(condition).mask, number(x), number(y))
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
                Some(exponent) => {
                    let earlier = match ring.policy() {
                        Policy::Stepwise => reduced,
                        _ => Reduced::Loosely,
                    };
                    let residues = Residues::loose(ring, earlier, reduced);
                    power::written_power(b, residues, number(x), exponent)
                }
                None => power::power(
                    b,
                    Residues::of(ring),
                    number(x),
                    number(y),
                    self.secrets[y.0],
                ),
            },
            ref op => unreachable!("{op:?} is a sum, or gives no residue"),
        }
    }

    /// The words of an operand, or of a scalar in one.
    fn scalar(&self, id: NodeId) -> N::Limbs {
        match (&self.spec.node(id).op, &self.operands) {
            (&Op::Operand(index), Operands::Stored(all)) => all[index][0].clone(),
            (&Op::Element(index, place), Operands::Stored(all)) => all[index][place].clone(),
            (
                &Op::Entry {
                    table,
                    index,
                    place,
                },
                _,
            ) => self.entry(table, index, place),
            (op, _) => unreachable!("{op:?} is no stored operand"),
        }
    }

    /// `x / y` or `x % y`, computed once for both.
    fn division(&mut self, op: Binary, x: NodeId, y: NodeId) -> N {
        let b = self.b;
        if !self.divisions.contains_key(&(x, y)) {
            let quotient = Op::Binary(Binary::Divide, x, y);
            let has_quotient = self.spec.nodes.iter().any(|node| node.op == quotient);
            let both = match self.by_constant(x, y) {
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
    fn by_constant(&self, x: NodeId, y: NodeId) -> Option<(Number, BigInt)> {
        let (x, divisor) = (self.number(x).known(self.b)?, self.number(y).value(self.b)?);
        let words = words_in(divisor.magnitude());
        let is_small =
            words <= WIDEST_UNROLLED && x.limbs.len() * (words + 4) <= MOST_UNROLLED_RECIPROCAL;
        (is_small || divisor.magnitude().count_ones() <= 1).then_some((x, divisor))
    }
}
