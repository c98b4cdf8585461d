//! Lengths, positions and counts.

use super::{Value, Word};
use carry_chain_syntax::Span;

/// Arithmetic that back ends print in the host language, outside any asm statement, so that the
/// host's compiler can fold it once it knows a symbolic length.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Index {
    /// A word, such as a loop's counter.
    Word(Word),
    /// The user's expression for a count of limbs.
    Symbol(Span),
    /// An operation on two indices.
    Binary(IndexOp, Box<Index>, Box<Index>),
}

/// An operation on indices, which are unsigned, never negative, and stay below 2^32.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IndexOp {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    Min,
    Max,
}

impl Index {
    /// `op` of this and `other`, folded where that is plain.
    fn apply(self, op: IndexOp, other: impl Into<Index>) -> Self {
        use IndexOp::*;
        let other = other.into();
        let folded = match (op, self.constant(), other.constant()) {
            (Add | Subtract, _, Some(0)) | (Multiply | Divide, _, Some(1)) => return self,
            (Add, Some(0), _) | (Multiply, Some(1), _) => return other,
            (Add, Some(x), Some(y)) => x.checked_add(y),
            (Subtract, Some(x), Some(y)) => x.checked_sub(y),
            (Multiply, Some(x), Some(y)) => x.checked_mul(y),
            (Divide, Some(x), Some(y)) => x.checked_div(y),
            (Remainder, Some(x), Some(y)) => x.checked_rem(y),
            (Min, Some(x), Some(y)) => Some(x.min(y)),
            (Max, Some(x), Some(y)) => Some(x.max(y)),
            _ => None,
        };
        match folded {
            Some(constant) => Self::Word(Word::Constant(constant)),
            None => Self::Binary(op, Box::new(self), Box::new(other)),
        }
    }

    /// The constant, if this is one.
    pub fn constant(&self) -> Option<u32> {
        match self {
            Self::Word(word) => word.constant(),
            _ => None,
        }
    }

    /// The constant that this is, as the place of a word in registers must be.
    pub fn expect_constant(&self) -> usize {
        self.constant().expect("a register's place is known") as usize
    }

    /// The values that it reads.
    pub fn values(&self) -> Vec<Value> {
        match self {
            Self::Word(word) => Vec::from_iter(word.value()),
            Self::Symbol(_) => Vec::new(),
            Self::Binary(_, x, y) => [x.values(), y.values()].concat(),
        }
    }

    /// The smaller.
    pub fn min(&self, other: impl Into<Index>) -> Self {
        self.clone().apply(IndexOp::Min, other)
    }

    /// The larger.
    pub fn max(&self, other: impl Into<Index>) -> Self {
        self.clone().apply(IndexOp::Max, other)
    }
}

impl From<Word> for Index {
    fn from(word: Word) -> Self {
        Self::Word(word)
    }
}

impl From<&Index> for Index {
    fn from(index: &Index) -> Self {
        index.clone()
    }
}

impl From<usize> for Index {
    fn from(constant: usize) -> Self {
        Self::Word(Word::Constant(constant as u32))
    }
}

macro_rules! operators {
    ($left:ty: $($trait:ident $method:ident $op:ident),*) => {$(
        impl<T: Into<Index>> std::ops::$trait<T> for $left {
            type Output = Index;

            fn $method(self, other: T) -> Index {
                Index::from(self).apply(IndexOp::$op, other)
            }
        }
    )*};
}

operators!(Index: Add add Add, Sub sub Subtract, Mul mul Multiply, Div div Divide, Rem rem Remainder);
operators!(&Index: Add add Add, Sub sub Subtract, Mul mul Multiply, Div div Divide, Rem rem Remainder);
