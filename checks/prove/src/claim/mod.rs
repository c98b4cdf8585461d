//! What the spec says, in the same variables as the code, and whether the two agree.

mod counterparts;

use crate::Obligation;
use crate::algebra::{Dyadic, Interval, Modulus, Poly};
use crate::core::{BitOp, Facts};
use crate::interface::{Column, Interface};
use carry_chain_syntax::{Binary, Kind, NodeId, Op, Spec, Unary};
use num_bigint::BigInt;
use std::collections::HashMap;

/// Limits on a step of the formula, once it is multiplied out.
const MAX_DEGREE: usize = 256;
const MAX_TERMS: usize = 1 << 20;
/// No step is wider, so a longer shift to the left is out of every result's reach.
const MAX_BITS: i64 = 1 << 18;

const TRY_HINTS: &str =
    "name the numbers before it in `// number` comments, or prove the formula in parts";

struct Claim<'a> {
    facts: &'a mut Facts,
    spec: &'a Spec,
    /// A constant, which is 1 for a spec without `mod`, or the operand.
    modulus: Poly,
    /// Of N limbs.
    bits: i64,
    /// The numbers of each operand.
    operands: &'a [Vec<Poly>],
    /// Each node so far. A residue is any value that is congruent to its plain one.
    values: Vec<Poly>,
    /// The code's numbers, by the residues of their samples.
    residues: HashMap<Vec<BigInt>, Vec<Poly>>,
}

/// One number or `bool` of a result.
struct Stored<'a> {
    column: &'a Column,
    value: Poly,
    line: u32,
}

/// Shows that `results`, each cells and a line, are what `spec` gives for the numbers `operands`.
pub fn check(
    facts: &mut Facts,
    spec: &Spec,
    interface: &Interface,
    operands: &[Vec<Poly>],
    results: &[(Vec<Poly>, u32)],
) -> Result<(), Obligation> {
    let modulus = match interface.modulus_operand {
        Some(index) => operands[index][0].clone(),
        None => Poly::constant(interface.greatest_modulus.clone()),
    };
    let mut stored = Vec::new();
    for (column, &(ref cells, line)) in interface.results.iter().zip(results) {
        let range = Interval::new(0, column.limit(&interface.greatest_modulus) - 1u32);
        for words in cells.chunks(cells.len() / column.count) {
            let value = match column.bytes {
                1 => words[0].clone(),
                _ => facts.number(words, &range),
            };
            if column.bytes == 1 {
                facts.mark_selector(&value);
            }
            stored.push(Stored {
                column,
                value,
                line,
            });
        }
    }
    let bits = 32 * spec.words(&spec.limbs).unwrap_or_default() as i64;
    let mut claim = Claim {
        facts,
        spec,
        modulus,
        bits,
        operands,
        values: Vec::new(),
        residues: HashMap::new(),
    };
    claim.index_residues();
    let last_line = results
        .iter()
        .map(|result| result.1)
        .max()
        .unwrap_or_default();
    let expected = claim
        .results()
        .map_err(|reason| Obligation::new(last_line, format!("{reason}; {TRY_HINTS}")))?;
    stored
        .iter()
        .zip(&expected)
        .try_for_each(|(stored, expected)| claim.compare(stored, expected))
}

impl Claim<'_> {
    fn compare(
        &self,
        &Stored {
            column,
            ref value,
            line,
        }: &Stored,
        expected: &Poly,
    ) -> Result<(), Obligation> {
        let (facts, name) = (&*self.facts, &column.name);
        let left = |line, what: String| {
            Err(Obligation::new(
                line,
                format!("it is left to show that {what}; {TRY_HINTS}"),
            ))
        };
        let (modulus, modulo) = match column.multiple {
            Some(_) => (self.modulus.clone(), " modulo the modulus"),
            // Both sides are in range, so being congruent is being equal.
            None => (power(column.bits().max(32) as i64), ""),
        };
        if let Err(residual) = facts.is_multiple(&(value - expected), &modulus) {
            return match facts.suspect_line(&residual) {
                Some(line) => left(
                    line,
                    format!(
                        "the carry which this instruction drops is always 0, as {name} depends on it"
                    ),
                ),
                None => left(
                    line,
                    format!("{name}, stored here, equals the formula{modulo}"),
                ),
            };
        }
        match column.multiple {
            Some(multiple) if !self.is_below(value, &modulus.scaled(&multiple.into())) => {
                let times = if multiple > 1 { "twice " } else { "" };
                left(
                    line,
                    format!("{name}, stored here, is below {times}the modulus"),
                )
            }
            _ => Ok(()),
        }
    }

    fn is_below(&self, value: &Poly, limit: &Poly) -> bool {
        let excess = value - limit;
        self.facts
            .is_within(&excess, &Interval::new(self.facts.range(&excess).low, -1))
    }

    /// Each result in its stored form, before it is wrapped or reduced.
    fn results(&mut self) -> Result<Vec<Poly>, String> {
        let spec = self.spec;
        let factors = Modulus::factors(&self.modulus.as_constant().unwrap_or(1.into()));
        for node in &spec.nodes {
            let mut value = self.value(&node.op, node.kind)?;
            if let (Kind::Residue, [odd @ Modulus::Odd(_)]) = (node.kind, &factors[..]) {
                value = value.reduced(odd);
            }
            self.values.push(value);
        }
        let stored = |&id: &NodeId| self.values[id.0].shifted(self.scale(spec.node(id).kind));
        let mut results: Vec<Poly> = spec.results.iter().map(stored).collect();
        if spec.carry_out {
            results.push(self.overflows(&results[0])?);
        }
        Ok(results)
    }

    /// A stored value is its plain one times 2^this.
    fn scale(&self, kind: Kind) -> i64 {
        if kind == Kind::Residue && self.spec.montgomery {
            self.bits
        } else {
            0
        }
    }

    fn value(&mut self, op: &Op, kind: Kind) -> Result<Poly, String> {
        let of = |id: NodeId| self.values[id.0].clone();
        match *op {
            Op::Operand(index) => Ok(self.operands[index][0].shifted(-self.scale(kind))),
            Op::Element(index, place) => Ok(self.operands[index][place].shifted(-self.scale(kind))),
            Op::Literal(ref value) => Ok(Poly::constant(value.clone())),
            Op::Select(condition, x, y) => Ok(of(y) + product(&of(condition), &(of(x) - of(y)))?),
            Op::Unary(op, x) => self.unary(op, kind, of(x)),
            Op::Binary(op, x, y) => self.binary(op, self.spec.node(x).kind, of(x), of(y)),
            Op::InLoop(..) | Op::AfterLoop(..) | Op::LoopIndex(_) | Op::Lookup(..) => {
                Err("loops are not covered".to_owned())
            }
        }
    }

    /// The parser allows the operations that divide by 2 only for an odd modulus.
    fn unary(&mut self, op: Unary, kind: Kind, x: Poly) -> Result<Poly, String> {
        Ok(match op {
            Unary::Negate => x.negated(),
            Unary::Not if kind == Kind::Bool => x.complement(),
            Unary::Not => Poly::constant(-1) - x,
            Unary::FromBool | Unary::Residue => x,
            Unary::Wrap if self.spec.signed => self.signed_remainder(&x)?,
            Unary::Wrap => self.remainder(&x, &Dyadic::power(self.bits))?,
            Unary::Half => x.shifted(-1),
            Unary::ToMontgomery => x.shifted(self.bits),
            Unary::FromMontgomery => x.shifted(-self.bits),
            _ => return Err(format!("the operation {op:?} is not covered")),
        })
    }

    /// `kind` is that of `x`.
    fn binary(&mut self, op: Binary, kind: Kind, x: Poly, y: Poly) -> Result<Poly, String> {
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
        Ok(match op {
            Binary::Add => x + y,
            Binary::Subtract => x - y,
            Binary::Multiply if kind == Kind::Residue => self.residue_as_number(product(
                &self.residue_as_factor(&x, &y),
                &self.residue_as_factor(&y, &x),
            )?),
            Binary::Multiply => product(&x, &y)?,
            Binary::Power => {
                let x = if kind == Kind::Residue {
                    self.residue_as_factor(&x, &x)
                } else {
                    x
                };
                let power = (0..at_most(MAX_DEGREE as i64)?)
                    .try_fold(Poly::constant(1), |power, _| product(&power, &x));
                if kind == Kind::Residue {
                    self.residue_as_number(power?)
                } else {
                    power?
                }
            }
            Binary::ShiftLeft => x.shifted(at_most(MAX_BITS)?),
            Binary::ShiftRight => self.shift_right(&x, at_most(MAX_BITS)?),
            Binary::Divide if y.is_zero() => y,
            Binary::Remainder if y.is_zero() => x,
            Binary::Divide => self.quotient(&x, &constant()?)?,
            Binary::Remainder => self.remainder(&x, &constant()?)?,
            Binary::And | Binary::Or | Binary::Xor => {
                let and = if kind == Kind::Bool {
                    product(&x, &y)?
                } else {
                    self.and(&x, &y)?
                };
                let op = match op {
                    Binary::And => BitOp::And,
                    Binary::Or => BitOp::Or,
                    _ => BitOp::Xor,
                };
                op.in_terms_of_and(&x, &y, &and)
            }
            Binary::Equal => self.is_zero(&(x - y), kind)?,
            Binary::Less => self.is_negative(&(x - y)),
            Binary::Min => &y + product(&self.is_negative_or_either(&(&x - &y)), &(&x - &y))?,
            Binary::Max => &x - product(&self.is_negative_or_either(&(&x - &y)), &(&x - &y))?,
            Binary::Gcd => return Err("`.gcd()` is not covered".to_owned()),
        })
    }
}

fn power(bits: i64) -> Poly {
    Poly::constant(Dyadic::power(bits))
}

fn product(x: &Poly, y: &Poly) -> Result<Poly, String> {
    if x.terms().len() * y.terms().len() > MAX_TERMS || x.degree() + y.degree() > MAX_DEGREE {
        return Err("the formula is too large when it is multiplied out".to_owned());
    }
    Ok(x * y)
}
