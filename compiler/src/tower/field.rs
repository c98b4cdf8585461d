//! Sums of members, which leave out what is seen to be 0 and subtract rather than negate.

use carry_chain_syntax::{Binary, Kind, NodeId, Nodes, Op, Unary};
use num_bigint::BigInt;
use num_traits::{One, Zero};

use super::{Level, Levels};

/// Coefficients in the order of the levels.
pub type Member = Vec<NodeId>;

/// A tower, with the nodes that its arithmetic adds to.
pub struct Field<'a> {
    pub(super) tower: &'a Levels<'a>,
    pub nodes: &'a mut Nodes,
}

/// A term of a sum.
#[derive(Clone)]
pub struct Term<T> {
    pub is_subtracted: bool,
    pub value: T,
}

impl<T> Term<T> {
    pub fn plus(value: T) -> Self {
        Self {
            is_subtracted: false,
            value,
        }
    }

    pub fn minus(value: T) -> Self {
        Self {
            is_subtracted: true,
            value,
        }
    }
}

impl<'a> Field<'a> {
    /// The level whose members have `length` coefficients, which is more than 1.
    pub(super) fn level(&self, length: usize) -> &'a Level {
        let mut levels = self.tower.levels.iter();
        let level = levels.find(|level| level.length() == length);
        level.expect("a member's length is that of a level")
    }

    pub fn constant(&mut self, value: impl Into<BigInt>) -> NodeId {
        self.nodes.literal(value, Kind::Residue)
    }

    pub fn constants(&mut self, values: &[BigInt]) -> Member {
        values
            .iter()
            .map(|value| self.constant(value.clone()))
            .collect()
    }

    pub fn one(&mut self, length: usize) -> Member {
        let one = self.constant(1);
        self.padded(vec![one], length)
    }

    pub fn is_zero(&self, x: NodeId) -> bool {
        self.nodes.constant(x).is_some_and(|value| value.is_zero())
    }

    /// `x` as a member of the smallest level that is seen to hold it.
    pub fn trimmed<'x>(&self, x: &'x [NodeId]) -> &'x [NodeId] {
        let highest = x.iter().rposition(|&id| !self.is_zero(id)).unwrap_or(0);
        let lengths = self.tower.levels.iter().map(Level::length);
        let length = [1]
            .into_iter()
            .chain(lengths)
            .find(|&length| length > highest);
        &x[..length.expect("it is a member of the tower")]
    }

    pub fn padded(&mut self, mut x: Member, length: usize) -> Member {
        x.resize(length, self.constant(0));
        x
    }

    /// `x`, or minus its negative if that is simpler.
    fn signed(&mut self, x: NodeId) -> Term<NodeId> {
        if let Op::Unary(Unary::Negate, negative) = self.nodes[x].op {
            return Term::minus(negative);
        }
        if let (Some(value), Some(modulus)) = (self.nodes.constant(x), self.nodes.modulus()) {
            let negative = modulus - &value;
            if negative < value {
                return Term::minus(self.constant(negative));
            }
        }
        Term::plus(x)
    }

    /// The sum of `terms`, which the ring will reduce once.
    pub fn sum(&mut self, terms: impl IntoIterator<Item = Term<NodeId>>) -> NodeId {
        let mut kept = vec![];
        for written in terms {
            let mut term = self.signed(written.value);
            term.is_subtracted ^= written.is_subtracted;
            if !self.is_zero(term.value) {
                kept.push(term);
            }
        }
        kept.sort_by_key(|term| term.is_subtracted);
        let Some((first, rest)) = kept.split_first() else {
            return self.constant(0);
        };
        let mut total = first.value;
        for term in rest {
            let is_alike = term.is_subtracted == first.is_subtracted;
            let op = if is_alike {
                Binary::Add
            } else {
                Binary::Subtract
            };
            total = self.nodes.binary(op, total, term.value);
        }
        if first.is_subtracted {
            total = self.nodes.unary(Unary::Negate, total);
        }
        total
    }

    /// `x * y`, for a sum.
    pub fn product(&mut self, x: NodeId, y: NodeId) -> Term<NodeId> {
        let x = self.signed(x);
        let y = self.signed(y);
        let is_one = |id| self.nodes.constant(id).is_some_and(|value| value.is_one());
        let value = if self.is_zero(x.value) || is_one(y.value) {
            x.value
        } else if self.is_zero(y.value) || is_one(x.value) {
            y.value
        } else {
            self.nodes.binary(Binary::Multiply, x.value, y.value)
        };
        let is_subtracted = x.is_subtracted != y.is_subtracted;
        Term {
            is_subtracted,
            value,
        }
    }

    /// The sum of members of one length.
    pub fn total(&mut self, terms: &[Term<Member>]) -> Member {
        let column = |at: usize| {
            self.sum(terms.iter().map(|term| Term {
                is_subtracted: term.is_subtracted,
                value: term.value[at],
            }))
        };
        (0..terms[0].value.len()).map(column).collect()
    }

    pub fn add(&mut self, x: &[NodeId], y: &[NodeId]) -> Member {
        self.total(&[Term::plus(x.to_vec()), Term::plus(y.to_vec())])
    }

    pub fn subtract(&mut self, x: &[NodeId], y: &[NodeId]) -> Member {
        self.total(&[Term::plus(x.to_vec()), Term::minus(y.to_vec())])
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
}
