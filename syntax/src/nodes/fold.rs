//! Works out the operations whose arguments are constants, where that is quick.

use num_bigint::BigInt;
use num_integer::Integer;
use num_traits::{Signed, Zero};

use super::Nodes;
use crate::operations::{Action, fits};
use crate::{Binary, Kind, NodeId, Op, Unary};

/// The most bits in the modulus and the exponent of a power that is worked out here.
const WIDEST_FOLDED_POWER: u64 = 1024;

/// The same for the exponent of a member, whose products are slow.
const WIDEST_FOLDED_EXPONENT_OF_MEMBER: u64 = 4;

/// The most bits in the coefficients of members that are worked out with no modulus to reduce them.
const WIDEST_UNREDUCED_COEFFICIENT: u64 = 8192;

impl Nodes {
    /// A simpler node with the value of `op`, if there is one.
    pub(super) fn fold(&mut self, op: &Op, kind: Kind) -> Option<NodeId> {
        let (action, x, y) = match *op {
            Op::Literal(ref value) => return Some(self.literal(value.clone(), kind)),
            Op::Select(condition, x, y) => {
                return match self.constant(condition) {
                    Some(holds) if holds.is_zero() => Some(y),
                    Some(_) => Some(x),
                    None => (x == y).then_some(x),
                };
            }
            Op::Lookup(table, index) => {
                let place = usize::try_from(self.constant(index)?).ok()?;
                return Some(self.literal(self.tables[table][place].clone(), kind));
            }
            Op::Coefficient(x, place) => {
                let Op::Member(coefficients) = &self[x].op else {
                    return None;
                };
                let given = coefficients.get(place).copied();
                return Some(given.unwrap_or_else(|| self.literal(0, kind)));
            }
            Op::Unary(op, x) => (Action::Unary(op), x, x),
            Op::Binary(op, x, y) => (Action::Binary(op), x, y),
            _ => return None,
        };
        if self[x].kind == Kind::Member {
            let coefficients = self.fold_members(action, x, y)?;
            return Some(self.constant_member(coefficients));
        }
        let value = self.fold_scalars(action, x, y, kind)?;
        Some(self.literal(value, kind))
    }

    fn fold_scalars(&self, action: Action, x: NodeId, y: NodeId, kind: Kind) -> Option<BigInt> {
        use {Binary::*, Unary::*};
        let on_residues = self[x].kind == Kind::Residue;
        let x = self.constant(x)?;
        let y = self.constant(y)?;
        let is_cheap = |modulus: &BigInt| modulus.bits().max(y.bits()) <= WIDEST_FOLDED_POWER;
        match (action, self.modulus().filter(|_| on_residues)) {
            (Action::Unary(Residue), _) => Some(x),
            // It fits in one limb, signed or not.
            (Action::Unary(Wrap), _) => (!x.is_negative() && x.bits() < 32).then_some(x),
            // These are stored as one word, and the others need R or take long.
            (Action::Unary(BitLen | CountOnes | TrailingZeros), _) => None,
            (Action::Unary(ToMontgomery | FromMontgomery | Sqrt | IsSquare), _) => None,
            (Action::Binary(Power), Some(modulus)) if y.is_negative() || !is_cheap(modulus) => None,
            (_, Some(modulus)) => {
                let value = self.setting.on_scalars(action, &x, &y);
                Some(value.mod_floor(modulus))
            }
            (Action::Binary(Equal | Power), None) if on_residues => None,
            (_, None) => action.fold(&x, &y, kind == Kind::Bool).filter(fits),
        }
    }

    fn fold_members(&self, action: Action, x: NodeId, y: NodeId) -> Option<Vec<BigInt>> {
        use {Binary::*, Unary::*};
        let x = self.coefficients(x)?;
        let y = self.coefficients(y)?;
        let has_modulus = self.modulus().is_some();
        let is_possible = match action {
            Action::Binary(Add | Subtract | Multiply) | Action::Unary(Negate) => true,
            Action::Binary(Power) => {
                !y[0].is_negative() && y[0].bits() <= WIDEST_FOLDED_EXPONENT_OF_MEMBER
            }
            Action::Unary(Half | Inverse) => has_modulus,
            _ => false,
        };
        let is_narrow = |each: &BigInt| has_modulus || each.bits() <= WIDEST_UNREDUCED_COEFFICIENT;
        let is_quick = x.iter().chain(&y).all(is_narrow);
        (is_possible && is_quick).then(|| self.setting.on_members(action, &x, &y))
    }

    /// The coefficients of a constant member, or the value of a constant scalar.
    pub(crate) fn coefficients(&self, id: NodeId) -> Option<Vec<BigInt>> {
        match &self[id].op {
            Op::Member(coefficients) => coefficients.iter().map(|&id| self.constant(id)).collect(),
            _ => Some(vec![self.constant(id)?]),
        }
    }

    pub(crate) fn constant_member(&mut self, coefficients: Vec<BigInt>) -> NodeId {
        let literals = coefficients
            .into_iter()
            .map(|each| self.literal(each, Kind::Residue));
        let member = Op::Member(literals.collect());
        self.add(member, Kind::Member)
    }
}
