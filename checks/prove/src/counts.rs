//! A shift by a run-time count is proved once for each count.
//!
//! Those that leave nothing of any word are too many to take singly. Code reads only the low bits of
//! such a count, and whether it is large, so all that have the same low bits make one case.

use crate::algebra::{Dyadic, Interval, Poly};
use crate::core::Facts;
use crate::formula::{TRY_TESTING, count, widths};
use carry_chain_syntax::{Binary, Modulus, NodeId, Op, Spec};
use num_bigint::BigUint;
use std::collections::BTreeSet;

/// The most counts that are taken singly.
const MAX_COUNTS: u64 = 4096;

/// The one operand that all counts are made from.
#[derive(Clone, Copy)]
pub struct Counts {
    pub operand: usize,
    /// It is large from 2^this on.
    low_bits: i64,
}

/// Some values of that operand: `least`, and if that is large, all above it with the same low bits.
#[derive(Clone, Copy)]
pub struct Case {
    pub operand: usize,
    low_bits: i64,
    least: u32,
}

impl Counts {
    /// There is none if every count is a literal.
    pub fn of(spec: &Spec) -> Result<Option<Self>, String> {
        let widths = widths(spec);
        let result_bits = 32 * spec.words(&spec.limbs).unwrap_or(1) as u64;
        let literal = |id| count(spec, id).map(i64::unsigned_abs);
        // A shift within a word reads five bits of its count.
        let mut large = 32;
        let mut is_in_count = vec![false; spec.nodes.len()];
        let mut operands = BTreeSet::new();
        for (index, node) in spec.nodes.iter().enumerate().rev() {
            match node.op {
                Op::Operand(operand) | Op::Element(operand, _) if is_in_count[index] => {
                    operands.insert(operand);
                }
                // As in `k & 127`.
                Op::Literal(_) if is_in_count[index] => {
                    large = large.max(literal(NodeId(index)).unwrap_or(0).min(MAX_COUNTS));
                }
                Op::Binary(op @ (Binary::ShiftLeft | Binary::ShiftRight), x, y)
                    if literal(y).is_none() =>
                {
                    is_in_count[y.0] = true;
                    let bits = if op == Binary::ShiftLeft {
                        result_bits
                    } else {
                        widths[x.0]
                    };
                    // As in `16 * window`.
                    let step = match spec.node(y).op {
                        Op::Binary(Binary::Multiply, first, second) => {
                            literal(first).or(literal(second))
                        }
                        _ => None,
                    };
                    large = large.max(bits.div_ceil(step.unwrap_or(1).max(1)));
                }
                _ => {}
            }
            if is_in_count[index] {
                for argument in spec.arguments(NodeId(index)) {
                    is_in_count[argument.0] = true;
                }
            }
        }
        let is_plain = |index: usize| {
            let operand = &spec.operands[index];
            let is_modulus = matches!(spec.modulus, Some(Modulus::Operand(own)) if own == index);
            operand.dimensions.is_empty() && !operand.signed && !operand.is_residue && !is_modulus
        };
        match Vec::from_iter(operands)[..] {
            [] => Ok(None),
            [operand] if is_plain(operand) && large <= MAX_COUNTS => Ok(Some(Self {
                operand,
                low_bits: large.next_power_of_two().ilog2().into(),
            })),
            _ => Err(format!(
                "shifts by a run-time count are covered only if every count is made from one unsigned \
                 operand, and on at most {MAX_COUNTS} bits; {TRY_TESTING}"
            )),
        }
    }

    /// Cases that cover every value below `limit`, which is a power of two.
    pub fn cases(self, limit: BigUint) -> impl Iterator<Item = Case> {
        let values = (0..2u32 << self.low_bits).take_while(move |&least| limit > least.into());
        values.map(move |least| Case {
            operand: self.operand,
            low_bits: self.low_bits,
            least,
        })
    }
}

impl Case {
    /// The low bits of its values, if they are large.
    fn low_part(self) -> Option<u32> {
        self.least.checked_sub(1 << self.low_bits)
    }

    /// A value in the case, as like `value` as may be.
    pub fn near(self, value: &BigUint) -> BigUint {
        let least = BigUint::from(self.least);
        match self.low_part() {
            Some(low) => ((value >> self.low_bits << self.low_bits) + low).max(least),
            None => least,
        }
    }

    /// The operand as a number, if it is at most `greatest`. Its `words` were inputs, and become
    /// what the case makes them.
    pub fn number(self, facts: &mut Facts, words: &mut [Poly], greatest: Dyadic) -> Poly {
        let Some(low) = self.low_part() else {
            words.fill(Poly::default());
            words[0] = Poly::constant(self.least);
            return words[0].clone();
        };
        let samples = facts.samples(&words[0]).into_iter();
        let samples = samples
            .map(|sample| sample.divide(self.low_bits).0)
            .collect();
        let above = facts.input(facts.range(&words[0]).quotients(self.low_bits), samples);
        words[0] = above.shifted(self.low_bits) + Poly::constant(low);
        facts.input_number(words, Interval::new(self.least, greatest))
    }
}
