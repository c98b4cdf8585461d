//! What the spec says, in the same variables as the code, and whether the two agree.

mod counterparts;
mod needs;
mod plain;
mod steps;
mod words;
mod zero;

use crate::Obligation;
use crate::algebra::{Dyadic, Interval, Poly};
use crate::core::Facts;
use crate::interface::{Column, Interface};
use carry_chain_syntax::{NodeId, Spec};
use num_bigint::BigInt;
use std::collections::{HashMap, HashSet};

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
    /// Each node so far. A residue is any value that is congruent to its plain one, and an integer
    /// any that has the low bits that are needed.
    values: Vec<Poly>,
    needs: Vec<i64>,
    /// The nodes that have been looked for among the code's numbers.
    looked_for: HashSet<NodeId>,
    /// Values whose low words are known, and what is above those.
    splits: HashMap<Poly, (Vec<Poly>, Poly)>,
    /// The first step that was not found in the code, and so stands as a variable of its own.
    missing: Option<&'static str>,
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
        needs: Vec::new(),
        looked_for: HashSet::new(),
        splits: HashMap::new(),
        missing: None,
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
            if let Some(missing) = self.missing {
                return left(line, missing.to_owned());
            }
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
}

fn power(bits: i64) -> Poly {
    Poly::constant(Dyadic::power(bits))
}
