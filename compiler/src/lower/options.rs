//! What holds for a whole batch.

use crate::ir::Word;
use crate::target::Target;
use carry_chain_syntax::{Modulus, Spec};

/// What a launcher knows about its arguments and its GPU.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Options {
    /// For each operand, whether it is one value for the whole batch. Missing entries are false.
    pub shared: Vec<bool>,
    /// Whether every pointer is a multiple of 16.
    pub aligned: bool,
    /// Whether the modulus is a shared operand whose value is odd.
    pub odd_modulus: bool,
    /// The GPU that will run it.
    pub target: Target,
}

impl From<Target> for Options {
    fn from(target: Target) -> Self {
        Self {
            target,
            ..Self::default()
        }
    }
}

impl Options {
    /// Whether all rows of `spec` are known to have the same odd modulus.
    pub(crate) fn has_one_odd_modulus(&self, spec: &Spec) -> bool {
        match &spec.modulus {
            Some(Modulus::Constant(modulus)) => modulus.bit(0),
            Some(Modulus::Operand(at)) => {
                self.is_shared(*at) && (spec.montgomery || self.odd_modulus)
            }
            None => false,
        }
    }

    pub(crate) fn is_shared(&self, operand: usize) -> bool {
        self.shared.get(operand) == Some(&true)
    }

    /// The words of `operands` that are the same in every thread, as those of a residue need not be.
    pub(crate) fn uniform_words(&self, spec: &Spec, operands: &[Vec<Word>]) -> Vec<Word> {
        let is_uniform = |&at: &usize| self.is_shared(at) && !spec.operands[at].is_residue;
        let uniform = (0..operands.len()).filter(is_uniform);
        uniform.flat_map(|at| operands[at].clone()).collect()
    }
}
