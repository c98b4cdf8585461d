//! What the spec says, in the same variables as the code, and whether the two agree.

mod counterparts;

use crate::algebra::{Dyadic, Interval, Modulus, Poly};
use crate::core::{BitOp, Facts};
use crate::interface::Interface;
use crate::{OUT_OF_TIME, Obligation};
use carry_chain_syntax::{Binary, Kind, NodeId, Op, Spec, Unary};

/// Limits on a step of the formula, once it is multiplied out.
const MAX_DEGREE: usize = 256;
const MAX_TERMS: usize = 1 << 20;
/// No step is wider, so a longer shift to the left is out of every result's reach.
const MAX_BITS: i64 = 1 << 18;

struct Claim<'a> {
    facts: &'a mut Facts,
    spec: &'a Spec,
    /// 1 for a spec without `mod`.
    modulus: Dyadic,
    /// Of N limbs.
    bits: i64,
    operands: &'a [Poly],
    /// Each node so far. A residue is any value that is congruent to its plain one.
    values: Vec<Poly>,
}

/// What keeps every proof of `spec` out of reach, whatever the code.
pub fn uncovered(spec: &Spec) -> Option<String> {
    if matches!(spec.modulus, Some(carry_chain_syntax::Modulus::Operand(_))) {
        return Some("a modulus that is an operand is not covered".to_owned());
    }
    let is_literal = |id: NodeId| matches!(spec.node(id).op, Op::Literal(_));
    spec.nodes.iter().find_map(|node| {
        let what = match node.op {
            Op::InLoop(..) | Op::AfterLoop(..) => "loops are",
            Op::Unary(Unary::BitLen | Unary::CountOnes | Unary::TrailingZeros, _) => {
                "counts of bits are"
            }
            Op::Unary(Unary::Isqrt | Unary::Sqrt | Unary::IsSquare, _) => "square roots are",
            Op::Unary(Unary::Inverse, _) | Op::Binary(Binary::Gcd, ..) => {
                "inverses and `.gcd()` are"
            }
            Op::Binary(Binary::Divide | Binary::Remainder, _, y) if !is_literal(y) => {
                "division by a run-time value is"
            }
            Op::Binary(Binary::ShiftLeft | Binary::ShiftRight, _, y) if !is_literal(y) => {
                "shifts by a run-time count are"
            }
            Op::Binary(Binary::Power, _, y) if !is_literal(y) => {
                "powers with a run-time exponent are"
            }
            _ => return None,
        };
        Some(format!("{what} not covered"))
    })
}

/// Shows that `results`, each words and a line, are what `spec` gives for the numbers `operands`.
pub fn check(
    facts: &mut Facts,
    spec: &Spec,
    interface: &Interface,
    operands: &[Poly],
    results: &[(Vec<Poly>, u32)],
) -> Result<(), Obligation> {
    let modulus = match &spec.modulus {
        Some(carry_chain_syntax::Modulus::Constant(modulus)) => modulus.clone().into(),
        _ => Dyadic::from(1),
    };
    let residues = Interval::new(0, &modulus - Dyadic::from(1));
    let kinds: Vec<Kind> = spec
        .results
        .iter()
        .map(|&id| spec.node(id).kind)
        .chain([Kind::Bool])
        .collect();
    let stored = results
        .iter()
        .zip(&kinds)
        .map(|((words, _), kind)| match kind {
            Kind::Bool => {
                facts.mark_selector(&words[0]);
                words[0].clone()
            }
            Kind::Integer => facts.number(words, &Interval::unsigned(32 * words.len() as i64)),
            Kind::Residue => facts.number(words, &residues),
        });
    let stored: Vec<Poly> = stored.collect();

    let bits = 32 * spec.words(&spec.limbs).unwrap_or_default() as i64;
    let mut claim = Claim {
        facts,
        spec,
        modulus,
        bits,
        operands,
        values: Vec::new(),
    };
    let last_line = results
        .iter()
        .map(|result| result.1)
        .max()
        .unwrap_or_default();
    let expected = claim
        .results()
        .map_err(|reason| Obligation::new(last_line, reason))?;
    for (index, (words, line)) in results.iter().enumerate() {
        let (facts, name) = (&*claim.facts, &interface.results[index].name);
        let (modulus, modulo) = match kinds[index] {
            Kind::Residue => (claim.modulus.clone(), " modulo the modulus"),
            // Both sides are in range, so being congruent is being equal.
            _ => (Dyadic::power(32 * words.len() as i64), ""),
        };
        let left = |line, what| {
            Obligation::new(
                line,
                if facts.is_out_of_time() {
                    OUT_OF_TIME.to_owned()
                } else {
                    what
                },
            )
        };
        if let Err(residual) = facts.is_multiple(&(&stored[index] - &expected[index]), &modulus) {
            return Err(match facts.suspect_line(&residual) {
                Some(line) => left(
                    line,
                    format!(
                        "it is left to show that the carry which this instruction drops is always 0; {name} depends on it"
                    ),
                ),
                None => left(
                    *line,
                    format!(
                        "it is left to show that {name}, stored here, equals the formula{modulo}"
                    ),
                ),
            });
        }
        if kinds[index] == Kind::Residue && !facts.range(&stored[index]).is_within(&residues) {
            return Err(left(
                *line,
                format!("it is left to show that {name}, stored here, is below the modulus"),
            ));
        }
    }
    Ok(())
}

impl Claim<'_> {
    /// Each result in its stored form, before it is wrapped or reduced.
    fn results(&mut self) -> Result<Vec<Poly>, String> {
        let spec = self.spec;
        for node in &spec.nodes {
            let mut value = self.value(&node.op, node.kind)?;
            if let (Kind::Residue, [odd @ Modulus::Odd(_)]) =
                (node.kind, &Modulus::factors(&self.modulus)[..])
            {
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
            _ if self.facts.is_out_of_time() => Err(OUT_OF_TIME.to_owned()),
            Op::Operand(index) => Ok(self.operands[index].shifted(-self.scale(kind))),
            Op::Literal(ref value) => Ok(Poly::constant(value.clone())),
            Op::Select(condition, x, y) => Ok(of(y) + product(&of(condition), &(of(x) - of(y)))?),
            Op::Unary(op, x) => self.unary(op, kind, of(x)),
            Op::Binary(op, x, y) => self.binary(op, self.spec.node(x).kind, of(x), of(y)),
            Op::Element(..) => Err("arrays are not covered".to_owned()),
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
            Binary::Multiply if kind == Kind::Residue => self.residue_as_number(product(&x, &y)?),
            Binary::Multiply => product(&x, &y)?,
            Binary::Power => {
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

fn product(x: &Poly, y: &Poly) -> Result<Poly, String> {
    if x.terms().len() * y.terms().len() > MAX_TERMS || x.degree() + y.degree() > MAX_DEGREE {
        return Err("the formula is too large when it is multiplied out".to_owned());
    }
    Ok(x * y)
}
