//! Powers of members. A short one is written out as products, which fold and share their sums with
//! what is around them. Any other stays whole, for the one power of `ring/power`.

use carry_chain_syntax::{Binary, Kind, NodeId, Op, square_and_multiply};
use num_bigint::BigUint;

use super::field::{Field, Member};

/// A power by a constant is written out if it costs up to this, in the units of [`Field::plan`].
const MOST_WRITTEN: usize = 20_000;

/// A loop has a square and a product, so it saves no code on a power of this many.
const FEWEST_LOOPED: usize = 3;

impl Field<'_> {
    pub fn power(&mut self, x: &[NodeId], exponent: NodeId) -> Member {
        let least = self.trimmed(x);
        let constant = self
            .nodes
            .constant(exponent)
            .and_then(|value| value.to_biguint());
        let power = match (least, constant) {
            (&[x], _) => vec![self.nodes.binary(Binary::Power, x, exponent)],
            (_, Some(exponent)) if self.is_short(least.len(), &exponent) => {
                let multiply = |x: &Member, y: &Member| self.multiply(x, y);
                square_and_multiply(&least.to_vec(), &exponent, multiply)
                    .unwrap_or_else(|| self.one(1))
            }
            _ => self.whole_power(x, exponent),
        };
        self.padded(power, x.len())
    }

    /// Whether to write out a power of a member of `length` coefficients.
    fn is_short(&self, length: usize, exponent: &BigUint) -> bool {
        let products = (exponent.bits() + exponent.count_ones()).saturating_sub(2);
        products as usize <= FEWEST_LOOPED.max(MOST_WRITTEN / self.plan(length, false).cost)
    }

    fn whole_power(&mut self, x: &[NodeId], exponent: NodeId) -> Member {
        let base = self
            .nodes
            .push(Op::Member(self.tower.stored(x)), Kind::Member);
        let power = self.nodes.binary(Binary::Power, base, exponent);
        let coefficient = |&place: &usize| {
            self.nodes
                .push(Op::Coefficient(power, place), Kind::Residue)
        };
        self.tower.order.iter().map(coefficient).collect()
    }
}
