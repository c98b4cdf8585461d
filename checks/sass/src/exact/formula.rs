//! The values of instructions, in the terms in which people explain them.

use super::{Access, Place};

/// How two integers are compared.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the names say it all")]
pub enum Relation {
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
}

/// An integer. A register is never negative, a truth is 0 or 1, and nothing wraps unless it says so.
#[derive(Clone, Debug, PartialEq)]
pub enum Formula {
    /// Itself.
    Number(i128),
    /// A number as an instruction holds it, modulo 2 to this power: -1 is all ones.
    Immediate(i128, u8),
    /// `PT` or `!PT`.
    Truth(bool),
    /// What a register holds.
    Read(Place),
    /// A special register, such as `SR_TID.X`.
    Special(String),
    /// The address of a variable, a function or a label.
    Symbol(String),
    /// What memory holds, without a sign.
    Load(Box<Access>),
    /// Something that is only described, and has no value here.
    Words(String),

    /// A high word and a low word.
    Pair(Box<[Self; 2]>),
    /// This many low bits.
    Low(u8, Box<Self>),
    /// Bits 32 to 63.
    High(Box<Self>),
    /// A value of this many bits, whose top one counts as negative.
    Signed(u8, Box<Self>),
    /// Every one of this many bits, flipped. One bit is a truth.
    Complement(u8, Box<Self>),
    /// The complement plus 1, which does not wrap. So a negated 0 makes a sum carry.
    Negated(u8, Box<Self>),
    /// A truth that a sum takes in.
    Carry(Box<Self>),

    /// Of any number of terms.
    Sum(Vec<Self>),
    /// Of two factors.
    Product(Box<[Self; 2]>),
    /// A value and a count of at most 64, modulo 2^64.
    ShiftLeft(Box<[Self; 2]>),
    /// A value and a count of at most 64.
    ShiftRight(Box<[Self; 2]>),
    /// The lesser of two.
    Least(Box<[Self; 2]>),
    /// The greater of two.
    Greatest(Box<[Self; 2]>),
    /// Without its sign.
    Absolute(Box<Self>),

    /// A truth table, at each bit of three words.
    Bitwise(u8, Box<[Self; 3]>),
    /// A truth table of three truths.
    Logic(u8, Box<[Self; 3]>),
    /// The bytes of a pair that the digits of a word pick. A digit from 8 picks a byte's sign.
    Permute(Box<[Self; 2]>),
    /// Of a word.
    CountOnes(Box<Self>),
    /// Of a word: 0 for 0, and 32 if its top bit is set.
    BitLength(Box<Self>),
    /// A word with its bits in the opposite order.
    Reversed(Box<Self>),

    /// A truth about two values.
    Compare(Relation, Box<[Self; 2]>),
    /// The same for two high words, and then the outcome for the words below, which decides a tie.
    CompareHigh(Relation, Box<[Self; 3]>),
    /// The second if the first is true, or else the third.
    Select(Box<[Self; 3]>),
}

impl Formula {
    /// 0
    pub const ZERO: Self = Self::Number(0);

    /// Its value, if it is written as one.
    pub fn constant(&self) -> Option<i128> {
        match *self {
            Self::Number(value) => Some(value),
            Self::Immediate(value, bits) => Some(value & ((1 << bits) - 1)),
            Self::Truth(truth) => Some(truth.into()),
            _ => None,
        }
    }

    /// A value from its words, least significant first. There are one or two.
    pub fn of_words(words: impl IntoIterator<Item = Self>) -> Self {
        let value = words.into_iter().reduce(|low, high| high.above(low));
        value.unwrap_or(Self::ZERO)
    }

    /// The pair of which this is the high word.
    pub fn above(self, low: Self) -> Self {
        Self::Pair(Box::new([self, low]))
    }

    /// See [`Self::Low`].
    pub fn low(self, bits: u8) -> Self {
        match self.constant() {
            Some(value) => Self::Number(value & ((1 << bits) - 1)),
            None => Self::Low(bits, Box::new(self)),
        }
    }

    /// See [`Self::High`].
    pub fn high(self) -> Self {
        Self::High(Box::new(self))
    }

    /// See [`Self::Signed`].
    pub fn signed(self, bits: u8) -> Self {
        match self.constant() {
            Some(value) => Self::Number(value - (value >> (bits - 1) << bits)),
            None => Self::Signed(bits, Box::new(self)),
        }
    }

    /// With a sign only if `is_signed`.
    pub fn signed_if(self, is_signed: bool, bits: u8) -> Self {
        if is_signed { self.signed(bits) } else { self }
    }

    /// See [`Self::Complement`].
    pub fn complement(self, bits: u8) -> Self {
        match self {
            Self::Truth(truth) => Self::Truth(!truth),
            _ => Self::Complement(bits, Box::new(self)),
        }
    }

    /// See [`Self::Negated`].
    pub fn negated(self, bits: u8) -> Self {
        Self::Negated(bits, Box::new(self))
    }

    /// The sum of those terms that are not written as 0.
    pub fn sum(terms: impl IntoIterator<Item = Self>) -> Self {
        let mut terms = Vec::from_iter(terms);
        terms.retain(|term| term.constant() != Some(0));
        match terms.len() {
            0 | 1 => terms.pop().unwrap_or(Self::ZERO),
            _ => Self::Sum(terms),
        }
    }

    /// The product, without a factor that is written as 1.
    pub fn times(self, other: Self) -> Self {
        match (self.constant(), other.constant()) {
            (Some(0), _) | (_, Some(0)) => Self::ZERO,
            (_, Some(1)) => self,
            _ => Self::Product(Box::new([self, other])),
        }
    }

    /// See [`Self::ShiftLeft`].
    pub fn shifted_left(self, count: Self) -> Self {
        Self::ShiftLeft(Box::new([self, count]))
    }

    /// See [`Self::ShiftRight`].
    pub fn shifted_right(self, count: Self) -> Self {
        Self::ShiftRight(Box::new([self, count]))
    }

    /// The count of a shift, which either wraps at `limit`, a power of two, or stops there.
    pub fn as_count(self, limit: u8, wraps: bool) -> Self {
        match self.constant() {
            _ if wraps => self.low(limit.ilog2() as u8),
            Some(count) => Self::Number(count.min(limit.into())),
            None => Self::Least(Box::new([self, Self::Number(limit.into())])),
        }
    }

    /// A word with only its `count` low bits set, for a count of at most 32.
    pub fn mask(count: Self) -> Self {
        Self::sum([Self::Number(1).shifted_left(count), Self::Number(-1)])
    }

    /// A function of two words, by one of [`super::tables`].
    pub fn bitwise(self, table: u8, other: Self) -> Self {
        Self::Bitwise(table, Box::new([self, other, Self::ZERO]))
    }

    /// A function of two truths, by one of [`super::tables`].
    pub fn logic(self, table: u8, other: Self) -> Self {
        Self::Logic(table, Box::new([self, other, Self::Truth(false)]))
    }

    /// See [`Self::Compare`].
    pub fn compare(self, relation: Relation, other: Self) -> Self {
        Self::Compare(relation, Box::new([self, other]))
    }

    /// `then` if this is true, or else `otherwise`.
    pub fn select(self, then: Self, otherwise: Self) -> Self {
        match self {
            Self::Truth(true) => then,
            Self::Truth(false) => otherwise,
            _ => Self::Select(Box::new([self, then, otherwise])),
        }
    }

    /// The position of the highest bit of a word that differs from its sign, or all ones if none
    /// does. With `from_top` it is the left shift that takes that bit to the top.
    pub fn leading_bit(self, is_signed: bool, from_top: bool) -> Self {
        let magnitude = if is_signed {
            let is_negative = self.clone().signed(32).compare(Relation::Less, Self::ZERO);
            is_negative.select(self.clone().complement(32), self)
        } else {
            self
        };
        let length = Self::BitLength(Box::new(magnitude.clone()));
        if from_top {
            let distance = Self::sum([Self::Number(32), length.negated(32)]).low(32);
            let is_zero = magnitude.compare(Relation::Equal, Self::ZERO);
            is_zero.select(Self::Immediate(-1, 32), distance)
        } else {
            Self::sum([length, Self::Number(-1)])
        }
    }

    /// The formulas that it is made of.
    pub fn parts(&self) -> &[Self] {
        match self {
            Self::Number(_)
            | Self::Immediate(..)
            | Self::Truth(_)
            | Self::Read(_)
            | Self::Special(_)
            | Self::Symbol(_)
            | Self::Words(_) => &[],
            Self::Load(access) => std::slice::from_ref(&access.address),
            Self::Low(_, part)
            | Self::High(part)
            | Self::Signed(_, part)
            | Self::Complement(_, part)
            | Self::Negated(_, part)
            | Self::Carry(part)
            | Self::Absolute(part)
            | Self::CountOnes(part)
            | Self::BitLength(part)
            | Self::Reversed(part) => std::slice::from_ref(part),
            Self::Sum(terms) => terms,
            Self::Pair(parts)
            | Self::Product(parts)
            | Self::ShiftLeft(parts)
            | Self::ShiftRight(parts)
            | Self::Least(parts)
            | Self::Greatest(parts)
            | Self::Permute(parts)
            | Self::Compare(_, parts) => &parts[..],
            Self::Bitwise(_, parts)
            | Self::Logic(_, parts)
            | Self::CompareHigh(_, parts)
            | Self::Select(parts) => &parts[..],
        }
    }
}
