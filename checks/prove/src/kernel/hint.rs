//! Names as a number the limbs that a comment lists.
//!
//! Nothing is taken on trust, since any words make a number and its range is proved.

use super::Thread;
use crate::algebra::{Interval, Poly};
use crate::flow::Program;
use carry_chain_ptx::Hint;
use carry_chain_ptx::ast::{Operand, StatementKind};

/// The limbs that a comment names, and their range.
fn parse(comment: &str) -> Option<(Vec<Operand>, Interval)> {
    let hint = Hint::parse(comment)?;
    Some((hint.limbs, Interval::new(hint.low, hint.high)))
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
