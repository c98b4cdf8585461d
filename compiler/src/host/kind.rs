//! What an operand's limbs mean, which decides whether a declared type can stand for them.

use carry_chain_syntax::{Value, catalogue};
use num_bigint::{BigInt, BigUint};

/// All that a value is but its width.
#[derive(Clone, Debug, PartialEq)]
pub struct Kind {
    /// A residue's modulus, if that is a constant.
    pub modulus: Option<BigUint>,
    /// As [`Value::tower`].
    pub tower: Vec<(usize, Vec<BigInt>)>,
    /// How it is stored.
    pub encoding: Encoding,
    /// How far it is reduced.
    pub reduction: Reduction,
}

/// How a number is stored.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Encoding {
    /// An integer, or a plain residue whose modulus is an operand.
    Unsigned,
    /// An integer in two's complement.
    Signed,
    /// A residue as it is.
    Plain,
    /// A residue times 2^bits.
    Montgomery,
    /// A residue times the R of a formula of another width, as no type is.
    OtherRadix,
}

/// Whether a residue may be at or above its modulus.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reduction {
    /// It may not. An integer counts as such.
    Full,
    /// It may: a lazy type, or a lazy result.
    Lazy,
    /// A lazy operand, which takes values of both sorts.
    Either,
}

impl Kind {
    /// That of a type or a result that holds `value`.
    pub fn of(value: &Value) -> Self {
        let encoding = if value.signed {
            Encoding::Signed
        } else if value.scale == 0 && value.modulus.is_none() {
            Encoding::Unsigned
        } else if value.scale == 0 {
            Encoding::Plain
        } else if value.scale == value.bits {
            Encoding::Montgomery
        } else {
            Encoding::OtherRadix
        };
        Self {
            modulus: value.modulus.clone(),
            tower: value.tower.clone(),
            encoding,
            reduction: match value.lazy {
                true => Reduction::Lazy,
                false => Reduction::Full,
            },
        }
    }

    /// The same for something that is only read.
    pub fn as_operand(mut self) -> Self {
        if self.reduction == Reduction::Lazy {
            self.reduction = Reduction::Either;
        }
        self
    }

    /// That of one coefficient.
    pub fn base(&self) -> Self {
        Self {
            tower: Vec::new(),
            ..self.clone()
        }
    }

    /// Whether a type of this kind can stand for what is `wanted`.
    pub fn suits(&self, wanted: &Self) -> bool {
        let is_reduced_enough = [self.reduction, Reduction::Either].contains(&wanted.reduction);
        let is_same_ring = self.modulus == wanted.modulus && self.tower == wanted.tower;
        is_same_ring && self.encoding == wanted.encoding && is_reduced_enough
    }

    /// The modulus's path in the catalogue, if it is there.
    pub fn path(&self) -> Option<&'static str> {
        catalogue::path_of(self.modulus.as_ref()?)
    }
}
