//! Names as a number the limbs that a comment lists.
//!
//! Nothing is taken on trust, since any words make a number and its range is proved.

use super::Thread;
use crate::algebra::{Interval, Poly};
use crate::flow::Program;
use carry_chain_ptx::ast::{Operand, StatementKind};
use num_bigint::BigInt;

/// The widest step that a spec can have.
const MAX_WORDS: usize = 8192;

/// `number %r1 %r2 0 %r4 in LOW..=HIGH`, as limbs and range.
fn parse(comment: &str) -> Option<(Vec<Operand>, Interval)> {
    let (limbs, range) = comment.strip_prefix("number ")?.split_once(" in ")?;
    let (low, high) = range.split_once("..=")?;
    let limb = |text: &str| match integer(text).and_then(|literal| literal.try_into().ok()) {
        Some(literal) => Operand::Integer(literal),
        None => Operand::Name(text.to_owned()),
    };
    let limbs: Vec<Operand> = limbs.split_whitespace().map(limb).collect();
    let range = Interval::new(integer(low)?, integer(high)?);
    (limbs.len() <= MAX_WORDS && !range.is_empty()).then_some((limbs, range))
}

fn integer(text: &str) -> Option<BigInt> {
    let text = Some(text.trim()).filter(|text| text.len() <= 10 * MAX_WORDS)?;
    let (sign, magnitude) = text.strip_prefix('-').map_or((1, text), |rest| (-1, rest));
    let (digits, radix) = magnitude
        .strip_prefix("0x")
        .map_or((magnitude, 10), |rest| (rest, 16));
    Some(BigInt::parse_bytes(digits.as_bytes(), radix)? * sign)
}

pub fn has_hints(program: &Program) -> bool {
    let mut statements = program
        .codes
        .iter()
        .flat_map(|code| &code.scoped.statements);
    statements.any(|statement| matches!(&statement.kind, StatementKind::Comment(text) if parse(text).is_some()))
}

impl Thread<'_> {
    /// Whether the next statement is a hint whose top limb is `register`.
    pub(super) fn ends_hint(&self, register: Option<&Operand>) -> bool {
        match self
            .frame
            .code
            .scoped
            .statements
            .get(self.frame.position + 1)
            .map(|next| &next.kind)
        {
            Some(StatementKind::Comment(text)) => {
                parse(text).is_some_and(|(limbs, _)| limbs.last() == register)
            }
            _ => false,
        }
    }

    pub(super) fn take_hint(&mut self, comment: &str) {
        let Some((limbs, claim)) = parse(comment) else {
            return;
        };
        let words: Result<Vec<Poly>, _> = limbs.iter().map(|limb| self.read(limb, 32)).collect();
        if let Ok(mut words) = words {
            let below_top = Interval::signed(32 * words.len() as i64 - 31);
            if let Some(top) = words
                .last_mut()
                .filter(|_| claim.low.is_negative() && claim.is_within(&below_top))
            {
                *top = self.facts.as_mask_if_it_is(top, 32);
            }
            self.facts.number(&words, &claim);
        }
    }
}
