//! The steps of a checked spec. Each is one scalar, or one member of an extension.

use num_bigint::BigInt;

use crate::Span;
#[cfg(doc)]
use crate::{Operand, Spec};

/// An index into [`Spec::nodes`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct NodeId(pub usize);

/// An index into [`Spec::loops`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct LoopId(pub usize);

/// One step of the formula.
#[derive(Clone, Debug)]
pub struct Node {
    /// What it computes.
    pub op: Op,
    /// What it gives.
    pub kind: Kind,
    /// Its operator, method name or literal.
    pub span: Span,
    /// The innermost loop in which its value can change; it is evaluated once in each pass of that
    /// loop. For [`Op::AfterLoop`], the loop around that loop.
    pub scope: Option<LoopId>,
}

/// The type of a step.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    /// True or false.
    Bool,
    /// An exact integer.
    Integer,
    /// A residue, always meant by its plain value.
    Residue,
    /// A member of [`Spec::tower`]. It takes `+ - * ==`, [`Binary::Power`], [`Unary::Inverse`] and
    /// the linear operations of residues, and goes through selects and loops. Operands and results
    /// are its coefficients.
    Member,
}

/// An operation. Conversions are explicit, so both sides of a binary operation have one [`Kind`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// An index into [`Spec::operands`]. A modulus that is an operand is an integer.
    Operand(usize),
    /// A scalar of an operand that has [`Operand::dimensions`], by its place in storage.
    Element(usize, usize),
    /// A scalar of an entry of an operand for which [`Operand::is_table`] holds. An index that has no
    /// entry is a fault of the row. Where the formula would not take this read, its index is 0.
    Entry {
        /// An index into [`Spec::operands`].
        table: usize,
        /// Any integer, which may be negative or wide.
        index: NodeId,
        /// As for [`Self::Element`], and 0 if an entry is one scalar.
        place: usize,
    },
    /// The integer that counts the entries of such an operand.
    Length(usize),
    /// A constant of any kind: 0 or 1 for a `bool`, and not yet reduced for a residue.
    Literal(BigInt),
    /// The member with these residues as its lowest coefficients, and 0 for the rest.
    Member(Vec<NodeId>),
    /// A coefficient of a member, by its place in storage.
    Coefficient(NodeId, usize),
    /// An operation on one value.
    Unary(Unary, NodeId),
    /// An operation on two values. `a > b` is `b < a`, and `a <= b` is `!(b < a)`.
    Binary(Binary, NodeId, NodeId),
    /// A condition, the value if it holds, and the value if not.
    Select(NodeId, NodeId, NodeId),
    /// A loop's variable, by its index, at the start of a pass.
    InLoop(LoopId, usize),
    /// A loop's variable after the last pass. It comes after every node that the loop uses.
    AfterLoop(LoopId, usize),
    /// The integer that counts a loop's passes from 0.
    LoopIndex(LoopId),
    /// An entry of one of [`Spec::tables`]. The index is an integer made of [`Op::LoopIndex`]es and
    /// literals by `+` and `*`, and is always in range.
    Lookup(usize, NodeId),
}

impl Op {
    /// This operation on other nodes.
    pub(crate) fn map(&self, mut change: impl FnMut(NodeId) -> NodeId) -> Self {
        match *self {
            Self::Member(ref coefficients) => {
                Self::Member(coefficients.iter().copied().map(change).collect())
            }
            Self::Entry {
                table,
                index,
                place,
            } => Self::Entry {
                table,
                index: change(index),
                place,
            },
            Self::Coefficient(x, place) => Self::Coefficient(change(x), place),
            Self::Unary(op, x) => Self::Unary(op, change(x)),
            Self::Binary(op, x, y) => Self::Binary(op, change(x), change(y)),
            Self::Select(condition, x, y) => Self::Select(change(condition), change(x), change(y)),
            Self::Lookup(table, index) => Self::Lookup(table, change(index)),
            _ => self.clone(),
        }
    }

    /// The operand that it reads, if it reads one.
    pub fn operand(&self) -> Option<usize> {
        match *self {
            Self::Operand(operand) | Self::Element(operand, _) | Self::Length(operand) => {
                Some(operand)
            }
            Self::Entry { table, .. } => Some(table),
            _ => None,
        }
    }

    /// The nodes that it names.
    pub(crate) fn arguments(&self) -> Vec<NodeId> {
        match *self {
            Self::Member(ref coefficients) => coefficients.clone(),
            Self::Unary(_, x) | Self::Lookup(_, x) | Self::Coefficient(x, _) => vec![x],
            Self::Entry { index, .. } => vec![index],
            Self::Binary(_, x, y) => vec![x, y],
            Self::Select(condition, x, y) => vec![condition, x, y],
            _ => vec![],
        }
    }
}

/// An operation on one value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Unary {
    /// Of an integer or a residue.
    Negate,
    /// Logical on a `bool`, `-x - 1` on an integer.
    Not,
    /// A `bool` as the integer or residue 0 or 1.
    FromBool,
    /// An integer modulo 2^(bits of N limbs), as in `let mut`: two's complement if [`Spec::signed`].
    Wrap,
    /// `rare(c)`, which has the value of `c`. Only selects read it, as their condition, and their
    /// first sides are to be computed in a branch.
    Rare,
    /// `.bit_len()`
    BitLen,
    /// `.count_ones()`
    CountOnes,
    /// `.trailing_zeros()`
    TrailingZeros,
    /// `.isqrt()`
    Isqrt,
    /// `residue(E)`
    Residue,
    /// `integer(r)`: the plain value of a residue, from 0 up to the modulus.
    Integer,
    /// `.half()`
    Half,
    /// `.inv()`
    Inverse,
    /// `.sqrt()`
    Sqrt,
    /// `.is_square()`
    IsSquare,
    /// `.to_montgomery()`
    ToMontgomery,
    /// `.from_montgomery()`
    FromMontgomery,
}

/// An operation on two values.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Binary {
    /// `+`
    Add,
    /// `-`
    Subtract,
    /// `*`
    Multiply,
    /// `/`, of values that are not negative.
    Divide,
    /// `%`, of values that are not negative.
    Remainder,
    /// `<<`
    ShiftLeft,
    /// `>>`
    ShiftRight,
    /// `&` on integers or `bool`s, and `&&`.
    And,
    /// `|` on integers or `bool`s, and `||`.
    Or,
    /// `^` on integers or `bool`s.
    Xor,
    /// `==` on integers or residues.
    Equal,
    /// `<` on integers.
    Less,
    /// `.min()`
    Min,
    /// `.max()`
    Max,
    /// `.gcd()`
    Gcd,
    /// `.pow()` of an integer by a run-time exponent, wrapped to N limbs as by [`Unary::Wrap`].
    WrappingPower,
    /// `.pow()`: a residue or a member to the power of an integer.
    Power,
}

/// `for _ in 0..count { .. }`
#[derive(Clone, Debug)]
pub struct Loop {
    /// An integer.
    pub count: NodeId,
    /// The `let mut`s that the body assigns.
    pub variables: Vec<LoopVariable>,
}

/// A value that goes from one pass of a loop to the next. An integer is already wrapped.
#[derive(Clone, Copy, Debug)]
pub struct LoopVariable {
    /// Before the first pass.
    pub initial: NodeId,
    /// At the end of a pass.
    pub next: NodeId,
}
