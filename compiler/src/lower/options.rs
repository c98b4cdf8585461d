//! What holds for a whole batch.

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
}
