//! The decoded form of a kernel.
//!
//! Everything that a thread owns is a row: registers (two rows if they have 64 bits), predicates
//! (0 or all ones), the carry flag (0 or 1), literals, and each word of local memory.

use std::ops::Range;

use super::Parameter;
use super::address::{Region, Space};
use super::claim::Claim;
use super::scalar::{Compute, Type};

/// An index into a warp's rows.
pub type Row = u32;

pub const ZERO: Row = 0;
pub const ONES: Row = 1;
pub const FLAG: Row = 2;
/// Takes results that nothing reads.
pub const SINK: Row = 3;
/// Where lanes that meet at different instructions pool their four sources and two results.
pub const POOL: [Row; 6] = [4, 5, 6, 7, 8, 9];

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
    /// d = the bytes of b:a that the nibbles of c choose
    Permute,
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
    /// Shows earlier stores in shared memory to `wgmma`.
    ProxyFence,
    /// Indexes [`Code::paced`]. Its barrier is at b:a, and c is its count, its bytes or its parity.
    Paced(u32),
    /// Needs every lane of the warp.
    Matrix(Matrix),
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
    /// Indexes [`Code::claims`].
    Check(u32),
    ActiveMask,
    /// Waits for the lanes in f, as do the next three.
    WarpBarrier,
    /// d = a from the lane that b and c choose, and e says whether that lane was in range.
    Shuffle(Shuffle),
    /// e = the lanes of f that take part, and d = those of them where a holds.
    Ballot(Vote),
    /// d = the a of all the lanes of f that take part, joined.
    Reduce(Reduction),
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

/// A vote meets only others of its own mode.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Vote {
    Ballot,
    Any,
    All,
    Uniform,
}

/// How `redux.sync` joins words. It too meets only others of its own mode.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reduction {
    Add { is_signed: bool },
    Min { is_signed: bool },
    Max { is_signed: bool },
    And,
    Or,
    Xor,
}

/// An instruction of the tensor cores.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Matrix {
    /// These index [`Code::transfers`], with each row's address in b:a.
    Load(u32),
    Store(u32),
    /// d = a, as a matrix of 8 by 8 halfwords.
    Transpose,
    /// Indexes [`Code::products`].
    Multiply(u32),
    /// Indexes [`Code::async_products`], and adds the accumulators where a holds.
    Start(u32),
    /// Indexes [`Code::fences`].
    Fence(u32),
    Commit,
    /// Leaves this many groups running.
    Wait(u32),
}

/// What `ldmatrix` or `stmatrix` moves.
#[derive(Debug)]
pub struct Transfer {
    /// That of one row of a matrix.
    pub access: Access,
    /// One for each matrix.
    pub registers: Vec<Row>,
    pub is_transposed: bool,
}

/// How a product of matrices reads its bytes, and what it does on overflow.
#[derive(Clone, Copy, Debug)]
pub struct Arithmetic {
    /// For A and for B.
    pub is_signed: [bool; 2],
    pub saturates: bool,
    /// For [`Fault::BrokenMatrix`](super::Fault::BrokenMatrix).
    pub is_broken: bool,
}

/// `mma`: d = a b + c. The lengths give the shape.
#[derive(Debug)]
pub struct Product {
    pub arithmetic: Arithmetic,
    pub a: Vec<Row>,
    pub b: Vec<Row>,
    pub c: Vec<Row>,
    pub d: Vec<Row>,
}

/// `wgmma.mma_async`.
#[derive(Debug)]
pub struct AsyncProduct {
    pub arithmetic: Arithmetic,
    /// Empty if A has a descriptor.
    pub a_registers: Vec<Row>,
    pub a_descriptor: Option<Value>,
    pub b_descriptor: Value,
    pub accumulators: Vec<Row>,
}

/// An instruction on an mbarrier.
#[derive(Debug)]
pub struct Paced {
    pub signal: Signal,
    pub barrier: Place,
}

#[derive(Debug)]
pub enum Signal {
    Open,
    Close,
    /// Also expects some bytes.
    Arrive,
    Await {
        is_over: Row,
    },
    Copy {
        to: Box<Place>,
        from: Box<Place>,
    },
}

/// An address.
#[derive(Debug)]
pub struct Place {
    pub base: Value,
    pub access: Access,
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
    pub claims: Vec<Claim>,
    pub transfers: Vec<Transfer>,
    pub products: Vec<Product>,
    pub async_products: Vec<AsyncProduct>,
    /// For each `wgmma.fence`, the products between it and the next in the text.
    pub fences: Vec<Range<usize>>,
    pub paced: Vec<Paced>,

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
    /// Whether the warps of a block must run together, even with no shared memory.
    pub warps_meet: bool,
    /// The 90 of `.target sm_90`, or the largest number if the module does not say.
    pub architecture: u32,
}

impl Code {
    pub fn static_shared_bytes(&self) -> usize {
        self.shared.iter().map(|region| region.size).sum()
    }
}
