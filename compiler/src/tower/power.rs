//! Powers, by squaring and multiplying.

use num_bigint::BigInt;
use num_traits::Signed;

use super::field::{Field, Member};
use carry_chain_syntax::{Binary, Kind, NodeId, Op, Unary};

/// A power by a constant is written out if it costs up to this, in the units of [`Field::plan`].
const MOST_UNROLLED: usize = 20_000;

/// A loop has a square and a product, so it saves no code on a power of this many.
const FEWEST_LOOPED: usize = 3;

impl Field<'_> {
    pub fn power(&mut self, x: &[NodeId], exponent: NodeId) -> Result<Member, String> {
        let length = x.len();
        let x = self.trimmed(x);
        let constant = self.nodes.constant(exponent);
        if constant.as_ref().is_some_and(Signed::is_negative) {
            return Err("an exponent cannot be negative: take a power of `.inv()`".into());
        }
        let is_short = |exponent: &&BigInt| {
            let products = (exponent.bits() + exponent.magnitude().count_ones()).saturating_sub(2);
            products as usize <= FEWEST_LOOPED.max(MOST_UNROLLED / self.plan(x.len(), false).cost)
        };
        let power = match (x, constant.as_ref().filter(is_short)) {
            (&[x], _) => vec![self.nodes.binary(Binary::Power, x, exponent)],
            (_, Some(exponent)) => self.unrolled_power(x, exponent),
            (_, None) => self.looped_power(x, exponent),
        };
        Ok(self.padded(power, length))
    }

    fn unrolled_power(&mut self, x: &[NodeId], exponent: &BigInt) -> Member {
        let mut power = self.one(x.len());
        for bit in (0..exponent.bits()).rev() {
            power = self.multiply(&power, &power);
            if exponent.bit(bit) {
                power = self.multiply(&power, x);
            }
        }
        power
    }

    fn looped_power(&mut self, x: &[NodeId], exponent: NodeId) -> Member {
        let (count, initial) = (self.bits(exponent), self.one(x.len()));
        let outer = self.nodes.scope(&[x, &[exponent]].concat());
        let (id, power) = self.nodes.open_loop(count, &initial, outer);
        let square = self.multiply(&power, &power);
        let product = self.multiply(&square, x);

        let nodes = &mut *self.nodes;
        let pass = nodes.push(Op::LoopIndex(id), Kind::Integer);
        let [zero, one] = [0, 1].map(|value| nodes.literal(value, Kind::Integer));
        let bit = if let Some(exponent) = nodes.constant(exponent) {
            let bits = (0..exponent.bits())
                .rev()
                .map(|bit| exponent.bit(bit).into());
            nodes.look_up(bits.collect(), pass)
        } else {
            let top = nodes.binary(Binary::Subtract, count, one);
            let place = nodes.binary(Binary::Subtract, top, pass);
            let place = nodes.binary(Binary::Max, place, zero);
            let shifted = nodes.binary(Binary::ShiftRight, exponent, place);
            nodes.binary(Binary::And, shifted, one)
        };
        let is_set = nodes.binary(Binary::Equal, bit, one);
        let next: Vec<_> = product
            .into_iter()
            .zip(square)
            .map(|(x, y)| nodes.select(is_set, x, y))
            .collect();
        nodes.close_loop(id, &next)
    }

    /// How many bits of `exponent` to go through. For a secret operand that is all of them.
    fn bits(&mut self, exponent: NodeId) -> NodeId {
        let spec = self.tower.spec;
        let known = match self.nodes[exponent].op {
            Op::Literal(ref value) => Some(value.bits() as usize),
            Op::Operand(index) | Op::Element(index, _) => {
                let operand = &spec.operands[index];
                let is_secret = spec.constant_time && !operand.public && !operand.signed;
                let words = spec.shape_words(&operand.shape).filter(|_| is_secret);
                words.map(|words| 32 * words)
            }
            _ => None,
        };
        match known {
            Some(bits) => self.nodes.literal(bits, Kind::Integer),
            None => self.nodes.unary(Unary::BitLen, exponent),
        }
    }
}
