//! One application of a formula by a group of lanes, as a program of its own, for a type with `lanes`.
//!
//! It runs inside a user's kernel, where each group of a warp may be at another place. So its shuffles
//! and votes name only the lanes of the group, and its loops do not wait for the slowest of the warp.

use super::{Function, Own, builder, inline, rules, scalar_width};
use crate::ir::{Program, Word};
use crate::limbs::lanes::Share;
use crate::passes;
use crate::schedule::{Batch, candidates};
use carry_chain_syntax::{Error, Operand, Spec};

/// How the numbers of a type are dealt.
#[derive(Clone, Copy)]
pub struct Lanes {
    /// How many lanes share each.
    pub count: u32,
    /// The words in a part. A value is one block.
    pub words: usize,
}

impl Lanes {
    /// That of the type that `spec` belongs to. It has none without `lanes`, or if its values are so
    /// short that each lane keeps all of one.
    pub fn of(spec: &Spec) -> Option<Self> {
        let count = spec.lanes?;
        let radix = spec.words(&spec.limbs)?;
        let lanes = Self {
            count,
            words: radix.div_ceil(count as usize).next_multiple_of(2),
        };
        (lanes.share(radix).blocks > 0).then_some(lanes)
    }

    /// How a number of `width` words is dealt.
    pub fn share(self, width: usize) -> Share {
        Share::of(width, self.count as usize * self.words)
    }

    /// How many of `width` words each lane holds.
    pub fn own(self, width: usize) -> usize {
        let share = self.share(width);
        share.blocks * self.words + share.common
    }

    /// The verified program for `spec`. Its operands and results are the words that one lane holds.
    pub fn lower(self, spec: &Spec) -> Result<Program, Error> {
        spec.check_inline()?;
        let batch = Batch::default();
        let schedule = candidates(spec, &batch)?.in_group(self.count, self.words);
        let schedule = schedule.map_err(|refusal| {
            let message = format!("this is too wide for {refusal}");
            Error::new(spec.node(spec.results[0]).span, message)
        })?;
        let mut b = builder(spec);
        b.groups_may_part = true;
        let declare = |operand: &Operand| -> Own {
            let own = self.own(scalar_width(spec, &operand.element_shape()).at(0));
            let words = b.operand_words(&operand.name, own * operand.count());
            words.chunks(own).map(<[Word]>::to_vec).collect()
        };
        let operands = Vec::from_iter(spec.operands.iter().map(declare));
        let fixed = Vec::from_iter(operands.iter().map(Some));
        let results = Function::set_up(&b, spec, &schedule, &fixed)?.apply(&b, &operands)?;
        let mut program = b.finish(inline::stored(results));
        passes::finish(&mut program, rules(spec));
        Ok(program)
    }
}
