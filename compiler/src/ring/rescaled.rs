//! The adapter between the form in which residues are stored and the one in which they multiply best.
//!
//! Both are the plain value times a power of 2^32. A plain formula gains by working in Montgomery's
//! form, and any gains by an R that has just the words of its multiplier.

use super::{Policy, Reduced, Ring};
use crate::analysis::Width;
use crate::ir::{Builder, Word};
use crate::limbs::{Integer, Sum, Whole};
use num_bigint::BigInt;
use std::cell::RefCell;

/// A ring in Montgomery's form, whose residues can be scaled by any power of 2^32 up to its own R.
pub trait Scaling<N: Integer>: Ring<N> {
    /// The words of its R.
    fn scale(&self) -> usize;

    /// `x 2^(32 words)`
    fn times_power(&self, b: &Builder, x: &N, words: usize, reduced: Reduced) -> N;

    /// `x / 2^(32 words)`
    fn over_power(&self, b: &Builder, x: &N, words: usize, reduced: Reduced) -> N;
}

pub struct Rescaled<N: Integer, R> {
    working: R,
    /// The words of the spec's R.
    radix: usize,
    /// The words by which the working form is scaled more than the stored one.
    gap: usize,
    /// The operands that have come in, so that none is converted twice.
    entered: RefCell<Vec<(N::Limbs, N)>>,
}

impl<N: Integer, R: Scaling<N>> Rescaled<N, R> {
    /// For a spec whose R has `radix` words, and whose residues are stored times that if `montgomery`.
    pub fn new(working: R, radix: usize, montgomery: bool) -> Self {
        let stored = if montgomery { radix } else { 0 };
        Self {
            gap: working.scale() - stored,
            working,
            radix,
            entered: RefCell::default(),
        }
    }

    pub fn working(&self) -> &R {
        &self.working
    }

    /// [`Ring::enter`], whose outcome later entries of the same `limbs` reuse. It must stay visible.
    pub fn enter_once(&self, b: &Builder, limbs: &N::Limbs) -> N {
        let residue = self.enter(b, limbs);
        (self.entered.borrow_mut()).push((limbs.clone(), residue.clone()));
        residue
    }

    fn raised(&self, b: &Builder, x: N) -> N {
        match self.gap {
            0 => x,
            gap => b.seldom(|| self.working.times_power(b, &x, gap, Reduced::Fully)),
        }
    }
}

impl<N: Integer, R: Scaling<N>> Ring<N> for Rescaled<N, R> {
    fn words(&self) -> usize {
        self.working.words()
    }

    fn modulus(&self) -> N {
        self.working.modulus()
    }

    fn enter(&self, b: &Builder, limbs: &N::Limbs) -> N {
        if let Some((_, known)) = self.entered.borrow().iter().find(|each| each.0 == *limbs) {
            return known.clone();
        }
        self.raised(b, self.working.enter(b, limbs))
    }

    fn enter_lazy(&self, b: &Builder, limbs: &N::Limbs, reduced: Reduced) -> N {
        self.raised(b, self.working.enter_lazy(b, limbs, reduced))
    }

    fn resume(&self, b: &Builder, limbs: &N::Limbs) -> N {
        self.working.resume(b, limbs)
    }

    fn leave(&self, b: &Builder, x: &N, width: &Width) -> N::Limbs {
        let stored = match self.gap {
            0 => x.clone(),
            gap => b.seldom(|| self.working.over_power(b, x, gap, Reduced::Fully)),
        };
        self.working.leave(b, &stored, width).resized(b, width)
    }

    fn residue(&self, b: &Builder, x: &N, reduced: Reduced) -> N {
        self.working.residue(b, x, reduced)
    }

    fn small_factor(&self, literal: &BigInt) -> Option<BigInt> {
        self.working.small_factor(literal)
    }

    fn times_word(&self, b: &Builder, x: &N, word: Word, reduced: Reduced) -> Option<N> {
        self.working.times_word(b, x, word, reduced)
    }

    fn combine(&self, b: &Builder, sum: &Sum<N>, reduced: Reduced) -> N {
        self.working.combine(b, sum, reduced)
    }

    fn policy(&self) -> Policy {
        self.working.policy()
    }

    fn half(&self, b: &Builder, x: &N) -> N {
        self.working.half(b, x)
    }

    fn times_r(&self, b: &Builder, x: &N, reduced: Reduced) -> N {
        self.working.times_power(b, x, self.radix, reduced)
    }

    fn over_r(&self, b: &Builder, x: &N, reduced: Reduced) -> N {
        self.working.over_power(b, x, self.radix, reduced)
    }

    fn equal(&self, b: &Builder, x: &N, y: &N) -> Word {
        self.working.equal(b, x, y)
    }

    fn inverse(&self, b: &Builder, x: &N) -> N {
        self.working.inverse(b, x)
    }

    fn agree(&self, b: &Builder, count: Word) -> Word {
        self.working.agree(b, count)
    }
}
