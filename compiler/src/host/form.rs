//! How the host language holds an operand or a result.

use super::kind::{Encoding, Kind};
use crate::ir::Index;
use crate::limbs::symbolic::{self, prepared};
use carry_chain_syntax::{Column, Shape, Spec};

/// Nested arrays of one scalar type, or that scalar alone.
#[derive(Clone, PartialEq)]
pub struct Form {
    /// The arrays' lengths, outermost first. Only the last can be symbolic.
    pub lengths: Vec<Index>,
    /// How many of them are outside a value of a declared type.
    pub outer: usize,
    /// The scalar's width, which is 1 for a `bool`.
    pub bits: u32,
    /// Whether the scalar is one of the host's signed integers.
    pub signed: bool,
    /// It is the numbers and words of `prepare`, which are here all words.
    pub is_prepared: bool,
    /// What its values are.
    pub kind: Kind,
}

impl Form {
    /// That of each operand.
    pub fn operands(spec: &Spec) -> Vec<Self> {
        let form = |column| {
            let mut form = Self::new(spec, column);
            form.kind = form.kind.as_operand();
            form
        };
        spec.operand_columns().into_iter().map(form).collect()
    }

    /// That of each result, the flag of `carry_out` included.
    pub fn results(spec: &Spec) -> Vec<Self> {
        let form = |column| Self::new(spec, column);
        spec.result_columns().into_iter().map(form).collect()
    }

    fn new(spec: &Spec, column: Column) -> Self {
        let Column { scalar, value, .. } = &column;
        let is_native = spec.native_type(scalar, false).is_some();
        let mut lengths = Vec::from_iter(column.lengths.iter().copied().map(Index::from));
        if !value.tower.is_empty() {
            lengths.push(value.degree().into());
        }
        let bits = match scalar {
            Shape::Limbs(length) if !is_native => {
                lengths.push(symbolic::limbs(length));
                spec.limb_bits
            }
            Shape::Prepared => {
                let words = symbolic::limbs(&spec.limbs) * (spec.limb_bits as usize / 32);
                lengths.push(prepared::length(words));
                32
            }
            _ => value.bits as u32,
        };
        let mut kind = Kind::of(value);
        if column.is_residue && spec.montgomery {
            // N may be symbolic, so R is compared as a length.
            kind.encoding = match *scalar == Shape::Limbs(spec.limbs.clone()) {
                true => Encoding::Montgomery,
                false => Encoding::OtherRadix,
            };
        }
        Self {
            lengths,
            outer: column.lengths.len(),
            bits,
            signed: is_native && value.signed,
            is_prepared: *scalar == Shape::Prepared,
            kind,
        }
    }

    /// Whether its innermost values are limbs, and so could be a declared type's.
    pub fn has_limbs(&self) -> bool {
        self.lengths.len() > self.outer && !self.is_prepared
    }

    /// Whether it is stored as one of `own` is, or as arrays of those.
    pub(super) fn is_stored_as(&self, own: &Self) -> bool {
        self.bits == own.bits && self.lengths.ends_with(&own.lengths)
    }

    /// Whether its values are those of the type that has the form `own`.
    pub(super) fn is_of(&self, own: &Self) -> bool {
        let is_one_value = self.lengths.len() == self.outer + own.lengths.len();
        self.is_stored_as(own) && is_one_value && own.kind.suits(&self.kind)
    }

    /// How many words a scalar has.
    pub(super) fn words(&self) -> usize {
        self.bits.div_ceil(32) as usize
    }
}
