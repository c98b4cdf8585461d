//! The decoded form of a kernel.
//!
//! Everything that a thread owns is a row: registers (two rows if they have 64 bits), predicates
//! (0 or all ones), the carry flag (0 or 1), literals, and each word of local memory.

use super::Parameter;
use super::address::{Region, Space};
use super::scalar::{Compute, Type};

/// An index into a warp's rows.
pub type Row = u32;

pub const ZERO: Row = 0;
pub const ONES: Row = 1;
pub const FLAG: Row = 2;
/// Takes results that nothing reads.
pub const SINK: Row = 3;

/// The low and high rows of a value. A narrower one is zero-extended.
pub type Value = [Row; 2];

/// One operation on the active lanes.
#[derive(Clone, Copy, Debug)]
pub struct Op {
    pub kind: Kind,
    /// `d` and `e`. All sources are read before either is written.
    pub results: [Row; 2],
    /// `a`, `b`, `c` and `f`.
    pub sources: [Row; 4],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// d = a, which may be unset.
    Move,
    /// d = c ? a : b, of which either may be unset.
    Select,
    /// e:d = a + b + c
    Add,
    /// e:d = a + !b + c
    Subtract,
    /// e:d = low(a * b) + c + f
    MadLow,
    /// e:d = high(a * b) + c + f
    MadHigh,
    /// A `MadLow` that the `MadHigh` of the same factors follows, so both can share one product.
    MadPair,
    /// e:d = a * b
    Multiply,
    MultiplySigned,
    And,
    Or,
    Xor,
    /// e:d = b:a << c
    ShiftLeft,
    ShiftRight,
    ShiftSigned,
    /// d = (a == b) ^ c
    Equal,
    /// d = (a ^ f < b ^ f) ^ c
    Less,
    /// Indexes [`Code::scalars`].
    Scalar(u32),
    /// These index [`Code::accesses`], at the address in b:a.
    Load(u32),
    Store(u32),
    /// Loads the old value, and stores [`Access::update`] of it.
    Atomic(u32),
    Fence,
    /// Jumps where a ^ b holds.
    Branch(u32),
    /// Jumps to a.
    Return,
    Exit,
    Trap,
    /// Makes rows d up to e unset.
    Forget,
    /// Indexes [`Code::refusals`].
    Refuse(u32),
    ActiveMask,
    /// Waits for the lanes in f, as do the next two.
    WarpBarrier,
    /// d = a from the lane that b and c choose, and e says whether that lane was in range.
    Shuffle(Shuffle),
    /// e = the lanes of f that take part, and d = those of them where a holds.
    Ballot,
    /// Waits at barrier a for b threads, or for all if b is 0. Then e counts the threads that
    /// came, and d those of them where c holds.
    BlockBarrier,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shuffle {
    Up,
    Down,
    Butterfly,
    Index,
}

/// An operation that is rare enough to run one lane at a time.
#[derive(Debug)]
pub struct Scalar {
    pub compute: Compute,
    pub ty: Type,
    pub sources: [Value; 4],
    pub result_bits: u32,
}

/// What a load, store or atomic touches.
#[derive(Debug)]
pub struct Access {
    /// `None` for a generic address.
    pub space: Option<Space>,
    pub offset: i64,
    /// One for each consecutive part.
    pub rows: Vec<Row>,
    /// 1, 2 or 4 bytes.
    pub part_size: usize,
    /// An atomic's new value, with the old one in place of its first source.
    pub update: Option<Scalar>,
}

/// A special register. The number is an axis.
#[derive(Clone, Copy, Debug)]
pub enum Special {
    Thread(usize),
    BlockSize(usize),
    Block(usize),
    GridSize(usize),
    Warp,
    DynamicShared,
    /// One that depends on the lane alone.
    OfLane(fn(u32) -> u32),
}

#[derive(Debug, Default)]
pub struct Code {
    /// Functions come before their callers, so that lanes in a call finish it first.
    pub ops: Vec<Op>,
    /// The line of each op.
    pub lines: Vec<u32>,
    pub start: u32,
    pub scalars: Vec<Scalar>,
    pub accesses: Vec<Access>,
    pub refusals: Vec<String>,

    /// For each row, the lanes in which it is set when a thread starts.
    pub initially_set: Vec<u32>,
    pub literals: Vec<(Row, u32)>,
    pub specials: Vec<(Row, Special)>,
    /// The first row of each register, in rising order.
    pub registers: Vec<(Row, String)>,

    pub parameters: Vec<Parameter>,
    pub parameter_regions: Vec<Region>,
    /// Each with the row of its first word.
    pub locals: Vec<(Region, Row)>,
    pub shared: Vec<Region>,
    /// Which of those gets its size from the launch.
    pub dynamic_shared: Option<usize>,
    pub has_barrier: bool,
}
