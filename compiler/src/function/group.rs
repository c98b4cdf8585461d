//! One application of a formula by a group of lanes, as a program of its own, for a type with `lanes`.
//!
//! It runs inside a user's kernel, of which nothing is known. So its program asks for no more than the
//! lanes of the group: shuffles and votes name only those, and loops do not wait for the rest of the warp.
//! Beside that it has a *shortcut*, a faster program for the usual case, which the kernel tests for at each call.

use super::{Function, Own, builder, inline, rules, scalar_width};
use crate::ir::{Builder, Device, Program, Statement, Word, walk};
use crate::limbs::lanes::Share;
use crate::limbs::lanes::convolution::Montgomery;
use crate::machine::WARP;
use crate::machine::tuned::convolution::IN_A_TYPE;
use crate::passes;
use crate::schedule::{Batch, MultiplierKind, Reducer, RingKind, Schedule, Work, candidates};
use carry_chain_syntax::{Error, Operand, Spec};

/// How the numbers of a type are dealt.
#[derive(Clone, Copy)]
pub struct Lanes {
    /// How many lanes share each.
    pub count: u32,
    /// The words in a part. A value is one block.
    pub words: usize,
}

/// A second program for a formula, with the same operands and results.
pub struct Shortcut {
    pub program: Program,
    pub condition: Condition,
}

/// When a [`Shortcut`] may run.
#[derive(Clone, Copy)]
pub enum Condition {
    /// All the lanes of the warp have come to it together, so one mask serves them all. Where masks differ,
    /// ptxas compares them before each run of shuffles, which takes as long as the arithmetic of a short part.
    WholeWarp,
    /// The GPU has tensor cores, and the warp this much shared memory. Products are convolutions.
    WarpMemory { bytes: usize },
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

    /// Whether a product of the residues that `spec` stores is three convolutions, with no change of R.
    pub fn convolves_as_stored(self, spec: &Spec) -> bool {
        let radix = spec
            .words(&spec.limbs)
            .expect("a type has a literal length");
        let has_its_radix = Montgomery::radix(radix, WARP * self.words) == radix;
        self.may_convolve(spec) && spec.montgomery && has_its_radix
    }

    fn may_convolve(self, spec: &Spec) -> bool {
        let radix = spec
            .words(&spec.limbs)
            .expect("a type has a literal length");
        self.count as usize == WARP && IN_A_TYPE.contains(&radix)
    }

    /// The verified program for `spec`, on any GPU. Its operands and results are the words that one lane holds.
    pub fn lower(self, spec: &Spec) -> Result<Program, Error> {
        let mut b = builder(spec);
        b.groups_may_part = true;
        self.lower_in(&b, spec, &self.schedule(spec)?)
    }

    /// Its shortcut, if that gains anything.
    pub fn shortcut(self, spec: &Spec) -> Result<Option<Shortcut>, Error> {
        match self.count as usize {
            WARP => self.as_convolutions(spec),
            _ => self.for_a_whole_warp(spec),
        }
    }

    fn for_a_whole_warp(self, spec: &Spec) -> Result<Option<Shortcut>, Error> {
        let program = self.lower_in(&builder(spec), spec, &self.schedule(spec)?)?;
        let has_masks =
            (walk(&program.body).flat_map(Statement::lines)).any(|line| line.op.is_collective());
        let condition = Condition::WholeWarp;
        Ok(has_masks.then_some(Shortcut { program, condition }))
    }

    fn as_convolutions(self, spec: &Spec) -> Result<Option<Shortcut>, Error> {
        if !self.may_convolve(spec) {
            return Ok(None);
        }
        let mut schedule = self.schedule(spec)?;
        schedule.multiplier = MultiplierKind::Convolution;
        let as_stored = RingKind::Stored(Reducer::Montgomery);
        if self.convolves_as_stored(spec) {
            schedule.ring = as_stored;
        } else if schedule.ring == as_stored {
            // It needs another R, and has too few products to repay the change of form.
            return Ok(None);
        }
        if schedule.prefers_calls(&Work::of(spec)?) {
            return Ok(None);
        }
        let mut b = builder(spec);
        b.borrows_memory = true;
        let program = self.lower_in(&b, spec, &schedule)?;
        let condition = Condition::WarpMemory {
            bytes: program.shared_areas[0],
        };
        let multiplies =
            walk(&program.body).any(|x| matches!(x, Statement::Device(Device::WarpProduct(_))));
        Ok(multiplies.then_some(Shortcut { program, condition }))
    }

    fn schedule(self, spec: &Spec) -> Result<Schedule, Error> {
        spec.check_inline()?;
        let batch = Batch::default();
        let schedule = candidates(spec, &batch)?.in_group(self.count, self.words);
        schedule.map_err(|refusal| {
            let message = format!("this is too wide for {refusal}");
            Error::new(spec.node(spec.results[0]).span, message)
        })
    }

    fn lower_in(self, b: &Builder, spec: &Spec, schedule: &Schedule) -> Result<Program, Error> {
        let declare = |operand: &Operand| -> Own {
            let own = self.own(scalar_width(spec, &operand.element_shape()).at(0));
            let words = b.operand_words(&operand.name, own * operand.count());
            words.chunks(own).map(<[Word]>::to_vec).collect()
        };
        let operands = Vec::from_iter(spec.operands.iter().map(declare));
        let fixed = Vec::from_iter(operands.iter().map(Some));
        let results = Function::set_up(b, spec, schedule, &fixed)?.apply(b, &operands)?;
        let mut program = b.finish(inline::stored(results));
        passes::finish(&mut program, rules(spec));
        Ok(program)
    }
}
