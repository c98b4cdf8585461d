//! Arithmetic in a tower of extensions, written as operations on coefficients.
//!
//! An `adjoin` of composite degree is held as several levels of prime degree: `u^4 = 11` is
//! `v^2 = 11` and then `u^2 = v`. A member of a level is that many blocks, each a member of the
//! level below, so a member of a subfield is a prefix. Only operands and results are in the
//! user's order.

mod inverse;
mod power;
mod product;

use num_bigint::BigInt;
use num_traits::{One, Signed, Zero};

use super::nodes::Nodes;
use crate::{Binary, Kind, NodeId, Op, Unary};

type Member = Vec<NodeId>;

/// The extension by a root of `x^degree = value`.
struct Level {
    /// The user's name for the generator that it belongs to.
    name: String,
    /// A prime.
    degree: usize,
    /// A constant of the level below.
    value: Member,
}

pub(super) struct Tower {
    levels: Vec<Level>,
    /// Where each coefficient is stored.
    pub order: Vec<usize>,
    /// For each level, a root of unity of its degree, once they have shown that this is a field.
    roots: Vec<Member>,
}

/// A tower, with the nodes that its arithmetic adds to.
pub(super) struct Field<'a> {
    levels: &'a [Level],
    roots: &'a mut Vec<Member>,
    nodes: &'a mut Nodes,
}

impl Default for Tower {
    fn default() -> Self {
        Self {
            levels: vec![],
            order: vec![0],
            roots: vec![],
        }
    }
}

impl Tower {
    /// Adds a root of `x^degree = value`, and gives it.
    pub fn adjoin(
        &mut self,
        nodes: &mut Nodes,
        name: &str,
        degree: usize,
        mut value: Member,
    ) -> Member {
        let [zero, one] = [0, 1].map(|value| nodes.literal(value, Kind::Residue));
        let (below, mut power) = (self.order.len(), degree);
        while let Some(degree) = [11, 7, 5, 3, 2]
            .into_iter()
            .find(|prime| power % prime == 0)
        {
            // This level's generator is that power of the user's.
            power /= degree;
            let block = |digit| {
                self.order
                    .iter()
                    .map(move |place| place + digit * power * below)
            };
            self.order = (0..degree).flat_map(block).collect();
            let mut generator = vec![zero; self.order.len()];
            generator[value.len()] = one;
            let (name, value) = (name.to_owned(), std::mem::replace(&mut value, generator));
            self.levels.push(Level {
                name,
                degree,
                value,
            });
        }
        value
    }

    /// The coefficients of `x` in the user's order.
    pub fn stored(&self, x: &[NodeId]) -> Member {
        let mut stored = x[..self.order.len()].to_vec();
        for (&place, &coefficient) in self.order.iter().zip(x) {
            stored[place] = coefficient;
        }
        stored
    }

    pub fn over<'a>(&'a mut self, nodes: &'a mut Nodes) -> Field<'a> {
        let (levels, roots) = (&self.levels, &mut self.roots);
        Field {
            levels,
            roots,
            nodes,
        }
    }
}

impl<'a> Field<'a> {
    /// The level whose members have `length` coefficients, which is more than 1.
    fn level(&self, length: usize) -> &'a Level {
        let mut levels = self.levels.iter();
        let level = levels.find(|level| level.degree * level.value.len() == length);
        level.expect("a member's length is that of a level")
    }

    fn constant(&mut self, value: impl Into<BigInt>) -> NodeId {
        self.nodes.literal(value, Kind::Residue)
    }

    fn is_zero(&self, x: NodeId) -> bool {
        self.nodes.constant(x).is_some_and(|value| value.is_zero())
    }

    fn is_constant(&self, x: &[NodeId]) -> bool {
        x.iter().all(|&id| self.nodes.constant(id).is_some())
    }

    /// `x` as a member of the smallest level that is seen to hold it.
    fn trimmed<'x>(&self, x: &'x [NodeId]) -> &'x [NodeId] {
        let used = x.iter().rposition(|&id| !self.is_zero(id)).unwrap_or(0) + 1;
        let lengths = self
            .levels
            .iter()
            .map(|level| level.degree * level.value.len());
        let length = [1]
            .into_iter()
            .chain(lengths)
            .find(|&length| length >= used);
        &x[..length.expect("it is a member of the tower")]
    }

    fn padded(&mut self, mut x: Member, length: usize) -> Member {
        x.resize(length, self.constant(0));
        x
    }

    /// Whether `x` is better subtracted, and what is then left of it.
    fn signed(&mut self, x: NodeId) -> (bool, NodeId) {
        let negated = self.nodes.constant(x).zip(self.nodes.modulus());
        match (
            &self.nodes[x].op,
            negated.map(|(value, modulus)| (modulus - &value, value)),
        ) {
            (&Op::Unary(Unary::Negate, x), _) => (true, x),
            (_, Some((negated, value))) if negated < value => (true, self.constant(negated)),
            _ => (false, x),
        }
    }

    /// The sum of `terms`, of which those marked are subtracted. The compiler reduces it once.
    fn sum(&mut self, terms: impl IntoIterator<Item = (bool, NodeId)>) -> NodeId {
        let mut signed = vec![];
        for (subtracts, term) in terms {
            let (is_negative, term) = self.signed(term);
            signed.extend((!self.is_zero(term)).then_some((subtracts != is_negative, term)));
        }
        signed.sort_by_key(|term| term.0);
        let Some((&(is_negative, first), rest)) = signed.split_first() else {
            return self.constant(0);
        };
        let total = rest.iter().fold(first, |total, &(subtracts, term)| {
            let op = if subtracts == is_negative {
                Binary::Add
            } else {
                Binary::Subtract
            };
            self.nodes.binary(op, total, term)
        });
        if is_negative {
            self.nodes.unary(Unary::Negate, total)
        } else {
            total
        }
    }

    /// A term of a sum.
    fn product(&mut self, x: NodeId, y: NodeId) -> (bool, NodeId) {
        let [(x_sign, x), (y_sign, y)] = [x, y].map(|id| self.signed(id));
        let small = |id| {
            self.nodes
                .constant(id)
                .filter(|value| value.abs() <= BigInt::one())
        };
        let product = match (small(x), small(y)) {
            (Some(value), _) => {
                if value.is_zero() {
                    x
                } else {
                    y
                }
            }
            (_, Some(value)) => {
                if value.is_zero() {
                    y
                } else {
                    x
                }
            }
            _ => self.nodes.binary(Binary::Multiply, x, y),
        };
        (x_sign != y_sign, product)
    }

    /// The sum of members of one length, of which those marked are subtracted.
    fn total(&mut self, terms: &[(bool, &[NodeId])]) -> Member {
        let column = |at: usize| self.sum(terms.iter().map(|&(subtracts, x)| (subtracts, x[at])));
        (0..terms[0].1.len()).map(column).collect()
    }

    pub fn add(&mut self, x: &[NodeId], y: &[NodeId]) -> Member {
        self.total(&[(false, x), (false, y)])
    }

    pub fn subtract(&mut self, x: &[NodeId], y: &[NodeId]) -> Member {
        self.total(&[(false, x), (true, y)])
    }

    /// A linear `op`, on each coefficient.
    pub fn each(&mut self, op: Unary, x: &[NodeId]) -> Member {
        let apply = |&id: &NodeId| {
            if self.is_zero(id) {
                id
            } else {
                self.nodes.unary(op, id)
            }
        };
        x.iter().map(apply).collect()
    }

    pub fn equal(&mut self, x: &[NodeId], y: &[NodeId]) -> NodeId {
        let mut all = None;
        for (&x, &y) in x.iter().zip(y) {
            let same = self.nodes.binary(Binary::Equal, x, y);
            all = Some(all.map_or(same, |all| self.nodes.binary(Binary::And, all, same)));
        }
        all.expect("a member has a coefficient")
    }
}
