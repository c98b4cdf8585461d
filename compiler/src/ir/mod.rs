//! The limb IR: 32-bit words assigned once, flags as typed values, and structured loops.
//!
//! A [`Program`] that has been through the passes has its flags placed: each is set and read inside
//! one [`Statement::Run`], with no other flag set in between. Back ends only print it, and so does
//! its `Display`.

mod builder;
mod device;
mod display;
mod index;
mod instruction;
mod transfer;

pub use builder::{Builder, Group, Tables};
pub use device::{
    Access, Base, Device, Entry, Long, LongOp, Parameter, Scope, Slice, Special, WarpProduct,
    WarpgroupProduct,
};
pub use index::{Index, IndexOp};
pub use instruction::{Family, Flag, Instruction, Op, Value, Word, values};
pub use transfer::Transfer;

use num_bigint::BigInt;
use std::collections::BTreeSet;

/// The code for one row: operands in, results out.
#[derive(Clone, Debug, Default)]
pub struct Program {
    /// Lines for a comment: the spec, then what was chosen for it and what that costs.
    pub header: Vec<String>,
    /// One for each of the spec's operands. A `bool` is a word that is 0 or 1.
    pub operands: Vec<Operand>,
    /// One for each of the spec's result shapes. Results are written after the whole body has run.
    pub results: Vec<Storage<Word>>,
    /// What to run.
    pub body: Vec<Statement>,
    /// What the body calls, dead ones included. Each calls only earlier ones.
    pub routines: Vec<Routine>,
    /// How many values there are, dead ones included.
    pub value_count: u32,
    /// How many variables there are, dead ones included.
    pub variable_count: u32,
    /// Every array, by its number, dead ones included.
    pub arrays: Vec<Array>,
    /// Scratch arrays whose words matter only from their first access in the text to their last.
    pub temporaries: Vec<ArrayId>,
    /// Labels for the parts of the algorithm.
    pub steps: Vec<String>,
    /// What some values are to their algorithm, as a name and a position: `("even", 3)`.
    pub labels: std::collections::HashMap<Value, (&'static str, usize)>,
    /// Claims for the prover to check.
    pub hints: Vec<Hint>,
    /// The greatest that each value can be, as far as its builder knew or was told.
    pub bounds: Vec<u32>,
    /// The size of each area of a block's shared memory, a multiple of 128 bytes.
    pub shared_areas: Vec<usize>,
}

/// Code that is written once and called from several places.
///
/// Its values are numbered with its caller's. Besides its parameters, it may read any value that is
/// visible at each of its calls. Unless it is inner, it has no effect but to give its results.
#[derive(Clone, Debug, Default)]
pub struct Routine {
    /// What it does, as an identifier.
    pub name: String,
    /// Whether it stands inside the kernel, which reaches it by a jump. That is the only place for
    /// `wgmma`: ptxas runs all of a kernel's one at a time if a function has any. A whole warp makes each
    /// call, from the kernel's own body, and no call is dead code.
    pub is_inner: bool,
    pub parameters: Vec<Value>,
    pub body: Vec<Statement>,
    pub results: Vec<Word>,
}

/// An index into [`Program::routines`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RoutineId(pub usize);

/// An input of a program.
#[derive(Clone, Debug)]
pub struct Operand {
    /// The user's name for it if that is plain ASCII, else one made up. No two are the same.
    pub name: String,
    pub storage: Storage<Value>,
}

/// The words of an operand or a result, least significant first.
#[derive(Clone, Debug)]
pub enum Storage<T> {
    /// A known number of them.
    Words(Vec<T>),
    /// A symbolic number of them.
    Array(ArrayId),
}

impl<T> Storage<T> {
    /// The words, or none for an array.
    pub fn words(&self) -> &[T] {
        match self {
            Self::Words(words) => words,
            Self::Array(_) => &[],
        }
    }

    /// The array, if it is one.
    pub fn array(&self) -> Option<ArrayId> {
        match self {
            Self::Words(_) => None,
            Self::Array(array) => Some(*array),
        }
    }
}

/// A word that can be assigned again. It is written before it is read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Variable(pub u32);

/// An index into [`Program::arrays`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ArrayId(pub u32);

/// Words that can be indexed at run time. No access is out of bounds, whatever the operands.
#[derive(Clone, Debug)]
pub enum Array {
    /// This many words, each written before it is read.
    Scratch(Index),
    /// A table that is only read.
    Constant(Vec<u32>),
}

impl Array {
    /// How many words it has.
    pub fn length(&self) -> Index {
        match self {
            Self::Scratch(length) => length.clone(),
            Self::Constant(words) => words.len().into(),
        }
    }
}

/// A piece of a body. A value is visible from its definition to the end of the body that holds it.
#[derive(Clone, Debug)]
pub enum Statement {
    /// Straight-line code.
    Run(Vec<Instruction>),
    Read(Value, Variable),
    Write(Variable, Word),
    Load(Value, ArrayId, Index),
    Store(ArrayId, Index, Word),
    Loop(Loop),
    Branch(Branch),
    /// Occurs only in whole kernels, and in a declared type's code for the host.
    Call(Call),
    /// Occurs only in whole kernels.
    Device(Device),
}

/// `for counter in 0..count`, whose count is evaluated once.
#[derive(Clone, Debug)]
pub struct Loop {
    pub counter: Value,
    pub count: Index,
    /// Whether the passes should be written out once the count is known, so that arrays can stay in
    /// registers. If not, the loop should stay a loop.
    pub unroll: bool,
    /// The count to expect, where that is not a constant and something is known of it.
    pub usual_count: Option<usize>,
    pub body: Vec<Statement>,
}

/// `if x < y`
#[derive(Clone, Debug)]
pub struct Branch {
    pub x: Index,
    pub y: Index,
    /// Whether the body runs so seldom that its time does not matter.
    pub is_rare: bool,
    pub body: Vec<Statement>,
}

/// `results = routine(arguments)`
#[derive(Clone, Debug)]
pub struct Call {
    pub routine: RoutineId,
    pub arguments: Vec<Word>,
    pub results: Vec<Value>,
}

impl Statement {
    /// The statements inside this one.
    pub fn body(&self) -> &[Statement] {
        match self {
            Self::Loop(Loop { body, .. }) | Self::Branch(Branch { body, .. }) => body,
            _ => &[],
        }
    }

    /// The statements inside this one, if it can hold any.
    pub fn body_mut(&mut self) -> Option<&mut Vec<Statement>> {
        match self {
            Self::Loop(Loop { body, .. }) | Self::Branch(Branch { body, .. }) => Some(body),
            _ => None,
        }
    }

    /// The instructions of a run, and none of any other statement.
    pub fn lines(&self) -> &[Instruction] {
        match self {
            Self::Run(run) => run,
            _ => &[],
        }
    }

    /// The values that it reads, leaving out the statements inside it.
    pub fn reads(&self) -> Vec<Value> {
        match self {
            Self::Run(run) => run.iter().flat_map(Instruction::read_values).collect(),
            Self::Device(device) => device.reads(),
            Self::Call(call) => values(&call.arguments).collect(),
            Self::Read(..) => Vec::new(),
            Self::Write(_, word) => Vec::from_iter(word.value()),
            Self::Load(_, _, index) | Self::Loop(Loop { count: index, .. }) => index.values(),
            Self::Store(_, at, word) => at.values().into_iter().chain(word.value()).collect(),
            Self::Branch(branch) => [branch.x.values(), branch.y.values()].concat(),
        }
    }

    /// The values that it defines, leaving out the statements inside it.
    pub fn defines(&self) -> Vec<Value> {
        match self {
            Self::Device(device) => device.defines(),
            Self::Call(call) => call.results.clone(),
            Self::Read(value, _) | Self::Load(value, ..) => vec![*value],
            Self::Loop(looped) => vec![looped.counter],
            _ => self.lines().iter().flat_map(Instruction::defines).collect(),
        }
    }
}

/// Every statement of `body`, at any depth, in the order of the text.
pub fn walk(body: &[Statement]) -> impl Iterator<Item = &Statement> {
    let mut waiting = Vec::from_iter(body.iter().rev());
    std::iter::from_fn(move || {
        let statement = waiting.pop()?;
        waiting.extend(statement.body().iter().rev());
        Some(statement)
    })
}

/// The arrays that `body` loads from, stores to or points at.
pub fn arrays_in(body: &[Statement]) -> BTreeSet<ArrayId> {
    let array = |statement: &Statement| match statement {
        Statement::Load(_, array, _) | Statement::Store(array, ..) => Some(*array),
        Statement::Device(Device::Long(_, LongOp::Table(array))) => Some(*array),
        _ => None,
    };
    walk(body).filter_map(array).collect()
}

/// Calls `visit` with each statement that [`walk`] gives.
pub fn walk_mut(body: &mut [Statement], visit: &mut impl FnMut(&mut Statement)) {
    for statement in body {
        visit(statement);
        walk_mut(statement.body_mut().map_or(&mut [], |inner| inner), visit);
    }
}

/// A claim that some words, read as one number, lie in a range.
#[derive(Clone, Debug)]
pub struct Hint {
    /// Least significant first; two's complement if `low` is negative.
    pub limbs: Vec<Word>,
    pub low: BigInt,
    pub high: BigInt,
}

impl Program {
    /// A value that nothing defines yet.
    pub fn new_value(&mut self) -> Value {
        self.value_count += 1;
        Value(self.value_count - 1)
    }

    /// The values that its results hold.
    pub fn result_values(&self) -> impl Iterator<Item = Value> {
        self.results.iter().flat_map(|each| values(each.words()))
    }

    /// The body of each routine, and then its own.
    pub fn bodies(&self) -> impl Iterator<Item = &[Statement]> {
        let routines = self.routines.iter().map(|routine| &routine.body[..]);
        routines.chain([&self.body[..]])
    }

    /// The arrays that it loads from or stores to.
    pub fn arrays_in_use(&self) -> BTreeSet<ArrayId> {
        self.bodies().flat_map(arrays_in).collect()
    }

    /// The arrays that the kernel's own body and its inner routines use.
    pub fn own_arrays(&self) -> BTreeSet<ArrayId> {
        let inner = self.routines.iter().filter(|routine| routine.is_inner);
        let bodies = inner.map(|routine| &routine.body).chain([&self.body]);
        bodies.flat_map(|body| arrays_in(body)).collect()
    }

    /// For each routine, the values of its callers that it reads, in rising order.
    pub fn captures(&self) -> Vec<Vec<Value>> {
        let mut captures: Vec<Vec<Value>> = Vec::new();
        for routine in &self.routines {
            let mut read = BTreeSet::from_iter(values(&routine.results));
            let mut defined = BTreeSet::from_iter(routine.parameters.iter().copied());
            for statement in walk(&routine.body) {
                read.extend(statement.reads());
                defined.extend(statement.defines());
                if let Statement::Call(call) = statement {
                    read.extend(&captures[call.routine.0]);
                }
            }
            captures.push(read.difference(&defined).copied().collect());
        }
        captures
    }
}
