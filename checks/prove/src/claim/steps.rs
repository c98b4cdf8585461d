//! Each step of the formula as a polynomial.

use super::Claim;
use super::needs::{ALL, needs};
use crate::algebra::{Dyadic, Interval, Modulus, Poly};
use crate::core::BitOp;
use carry_chain_syntax::{Binary, Kind, NodeId, Op, Unary};

/// Limits on a step of the formula, once it is multiplied out.
const MAX_DEGREE: usize = 256;
const MAX_TERMS: usize = 1 << 20;
/// A longer sum is looked for among the code's numbers.
const SHORT_SUM: usize = 3;
/// No step is wider, so a longer shift to the left is out of every result's reach.
const MAX_BITS: i64 = 1 << 20;

impl Claim<'_> {
    /// Each result in its stored form, before it is wrapped or reduced.
    pub(super) fn results(&mut self) -> Result<Vec<Poly>, String> {
        let spec = self.spec;
        self.needs = needs(spec, self.bits);
        let factors = Modulus::factors(&self.modulus.as_constant().unwrap_or(1.into()));
        for (index, node) in spec.nodes.iter().enumerate() {
            let value = self.value(&node.op, node.kind, self.needs[index])?;
            let value = match (node.kind, &factors[..]) {
                (Kind::Residue, [odd @ Modulus::Odd(_)]) => value.reduced(odd),
                _ => value,
            };
            self.values.push(value);
            // Neither products nor sums may pile up from one round to the next.
            if self.values[index].degree() > 1 || self.values[index].terms().len() > SHORT_SUM {
                self.held(NodeId(index));
            }
        }
        let stored = |&id: &NodeId| self.values[id.0].shifted(self.scale(spec.node(id).kind));
        let mut results: Vec<Poly> = spec.results.iter().map(stored).collect();
        if spec.carry_out {
            let exact = self.held(spec.results[0]);
            results.push(self.overflows(&exact));
        }
        Ok(results)
    }

    /// A stored value is its plain one times 2^this.
    pub(super) fn scale(&self, kind: Kind) -> i64 {
        if kind == Kind::Residue && self.spec.montgomery {
            self.bits
        } else {
            0
        }
    }

    fn of(&self, id: NodeId) -> Poly {
        self.values[id.0].clone()
    }

    /// The value of `id`, which from now on is one number if the code holds it as one.
    pub(super) fn held(&mut self, id: NodeId) -> Poly {
        let value = self.of(id);
        let is_single = value.degree() < 2 && value.terms().len() < 2;
        if !is_single && self.looked_for.insert(id) {
            let found = match self.spec.node(id).kind {
                Kind::Residue => self.held_residue(&value),
                Kind::Integer => self.held_integer(&value, self.needs[id.0], None),
                Kind::Bool | Kind::Member => None,
            };
            self.values[id.0] = found.unwrap_or(value);
        }
        self.of(id)
    }

    /// `x * y`, with the range that its factors give it.
    fn multiply(&mut self, x: NodeId, y: NodeId) -> Result<Poly, String> {
        let [x, y] = match [x, y].map(|id| self.values[id.0].as_constant().is_some()) {
            [false, false] => [self.held(x), self.held(y)],
            _ => [self.of(x), self.of(y)],
        };
        product(&x, &y)
    }

    /// An integer need only be right modulo 2^`need`.
    fn value(&mut self, op: &Op, kind: Kind, need: i64) -> Result<Poly, String> {
        Ok(match *op {
            Op::Operand(index) => self.operands[index][0].shifted(-self.scale(kind)),
            Op::Element(index, place) => self.operands[index][place].shifted(-self.scale(kind)),
            Op::Literal(ref value) => Poly::constant(value.clone()),
            Op::Select(condition, x, y) => {
                self.of(y) + product(&self.of(condition), &(self.of(x) - self.of(y)))?
            }
            Op::Unary(op, x) => self.unary(op, kind, x, need)?,
            Op::Binary(op, x, y) => self.binary(op, x, y, need)?,
            _ => return Err("loops are not covered".to_owned()),
        })
    }

    /// The operations that divide by 2 have an odd modulus.
    fn unary(&mut self, op: Unary, kind: Kind, id: NodeId, need: i64) -> Result<Poly, String> {
        let x = self.of(id);
        Ok(match op {
            Unary::Negate => x.negated(),
            Unary::Not if kind == Kind::Bool => x.complement(),
            Unary::Not => Poly::constant(-1) - x,
            Unary::FromBool | Unary::Residue | Unary::Rare => x,
            Unary::Wrap if need <= self.bits => x,
            Unary::Wrap if self.spec.signed => self.signed_remainder(&x),
            Unary::Wrap => self.remainder(&x, &Dyadic::power(self.bits)),
            Unary::Integer => self.plain_value(id),
            Unary::Half => x.shifted(-1),
            Unary::ToMontgomery => x.shifted(self.bits),
            Unary::FromMontgomery => x.shifted(-self.bits),
            _ => return Err(format!("the operation {op:?} is not covered")),
        })
    }

    fn binary(&mut self, op: Binary, x: NodeId, y: NodeId, need: i64) -> Result<Poly, String> {
        let kind = self.spec.node(x).kind;
        match op {
            Binary::Add => return Ok(self.of(x) + self.of(y)),
            Binary::Subtract => return Ok(self.of(x) - self.of(y)),
            Binary::Multiply => return self.multiply(x, y),
            _ => {}
        }
        let (x, y) = (self.held(x), self.held(y));
        let constant = || {
            let constant = y.as_constant().filter(|constant| !constant.is_negative());
            constant.ok_or(format!(
                "the operation {op:?} is covered only with a constant"
            ))
        };
        let at_most = |most: i64| {
            let small = i64::try_from(constant()?.integer())
                .ok()
                .filter(|&small| small <= most);
            small.ok_or(format!(
                "the operation {op:?} is covered only with a constant up to {most}"
            ))
        };
        let least = self.facts.range(&y).low;
        let Interval { low, high } = self.facts.range(&x);
        let width = low.bits().max(high.bits());
        Ok(match op {
            Binary::ShiftLeft if y.as_constant().is_none() && least >= need.into() => {
                Poly::default()
            }
            Binary::ShiftRight if y.as_constant().is_none() && least >= width.into() => {
                self.shift_right(&x, width)
            }
            Binary::Power => (0..at_most(MAX_DEGREE as i64)?)
                .try_fold(Poly::constant(1), |power, _| product(&power, &x))?,
            Binary::ShiftLeft => x.shifted(at_most(MAX_BITS)?),
            Binary::ShiftRight => self.shift_right(&x, at_most(MAX_BITS)?),
            Binary::Divide if y.is_zero() => y,
            Binary::Remainder if y.is_zero() => x,
            Binary::Divide => self.quotient(&x, &constant()?, need),
            Binary::Remainder => self.remainder(&x, &constant()?),
            Binary::And | Binary::Or | Binary::Xor => {
                let op = match op {
                    Binary::And => BitOp::And,
                    Binary::Or => BitOp::Or,
                    _ => BitOp::Xor,
                };
                match kind {
                    Kind::Bool => op.in_terms_of_and(&x, &y, &product(&x, &y)?),
                    _ => self.bitwise(op, &x, &y, need),
                }
            }
            Binary::Equal => self.is_zero(&(x - y), kind),
            Binary::Less => self.is_negative(&(x - y)),
            Binary::Min | Binary::Max => {
                let (difference, ranges) = (&x - &y, [&x, &y].map(|side| self.facts.range(side)));
                let change = product(&self.is_negative_or_either(&difference), &difference)?;
                let [Interval { low, high }, other] = ranges;
                let (value, range) = match op {
                    Binary::Min => (
                        y + change,
                        Interval::new(low.min(other.low), high.min(other.high)),
                    ),
                    _ => (
                        x - change,
                        Interval::new(low.max(other.low), high.max(other.high)),
                    ),
                };
                let held = (value.degree() > 1)
                    .then(|| self.held_integer(&value, ALL, Some(&range)))
                    .flatten();
                held.unwrap_or_else(|| self.facts.name(value, range))
            }
            _ => return Err(format!("the operation {op:?} is not covered")),
        })
    }
}

fn product(x: &Poly, y: &Poly) -> Result<Poly, String> {
    if x.terms().len() * y.terms().len() > MAX_TERMS || x.degree() + y.degree() > MAX_DEGREE {
        return Err("the formula is too large when it is multiplied out".to_owned());
    }
    Ok(x * y)
}
