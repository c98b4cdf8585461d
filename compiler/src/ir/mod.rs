//! The limb IR: 32-bit words assigned once, flags as typed values, and structured loops.
//!
//! A [`Program`] that [`crate::lower`] returns has its flags placed: each is set and read inside
//! one [`Statement::Run`], with no other flag set in between. Back ends only print it.

mod builder;
mod device;
mod index;
mod instruction;

pub use builder::Builder;
pub use device::{Access, Column, Device, DeviceOp, Entry, Scope};
pub use index::{Index, IndexOp};
pub use instruction::{Family, Flag, Instruction, Op, Value, Word};

use num_bigint::BigInt;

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
    /// How many [`Value`]s there are, dead ones included.
    pub value_count: u32,
    /// How many [`Variable`]s there are, dead ones included.
    pub variable_count: u32,
    /// What [`ArrayId`]s name, dead arrays included.
    pub arrays: Vec<Array>,
    /// Scratch arrays whose words matter only from their first access in the text to their last.
    pub temporaries: Vec<ArrayId>,
    /// Labels for the parts of the algorithm. The first is empty.
    pub steps: Vec<String>,
    /// What some values are to their algorithm, as a name and a position: `("even", 3)`.
    pub labels: std::collections::HashMap<Value, (&'static str, usize)>,
    /// Claims for the prover to check.
    pub hints: Vec<Hint>,
}

/// An input of a program.
#[derive(Clone, Debug)]
pub struct Operand {
    /// The user's name for it if that is plain ASCII, else one made up. No two are the same.
    pub name: String,
    /// Where the body finds it.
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

/// A piece of a body. A value is visible from its definition to the end of the body that holds it.
#[derive(Clone, Debug)]
pub enum Statement {
    /// Straight-line code: one asm statement.
    Run(Vec<Instruction>),
    /// Gives the value what the variable now holds.
    Read(Value, Variable),
    /// Assigns to a variable.
    Write(Variable, Word),
    /// Gives the value a word of an array.
    Load(Value, ArrayId, Index),
    /// Assigns to a word of an array.
    Store(ArrayId, Index, Word),
    /// `for counter in 0..count`
    Loop {
        /// Counts the passes from 0.
        counter: Value,
        /// Evaluated once.
        count: Index,
        /// Whether the passes should be written out once the count is known, so that arrays can
        /// stay in registers. If not, the loop should stay a loop.
        unroll: bool,
        /// One pass.
        body: Vec<Statement>,
    },
    /// Runs the body if the first index is less than the second.
    IfLess(Index, Index, Vec<Statement>),
    /// Occurs only in whole kernels.
    Device(Device),
}

impl Statement {
    /// The statements inside this one.
    pub fn body(&self) -> &[Statement] {
        match self {
            Self::Loop { body, .. } | Self::IfLess(_, _, body) => body,
            _ => &[],
        }
    }

    /// The statements inside this one, if it can hold any.
    pub fn body_mut(&mut self) -> Option<&mut Vec<Statement>> {
        match self {
            Self::Loop { body, .. } | Self::IfLess(_, _, body) => Some(body),
            _ => None,
        }
    }

    /// Calls `visit` with each value that it reads, leaving out the statements inside it.
    pub fn for_each_read(&self, visit: &mut impl FnMut(Value)) {
        match self {
            Self::Run(run) => {
                let words = run.iter().flat_map(Instruction::reads);
                words.filter_map(|word| word.value()).for_each(visit);
            }
            Self::Device(device) => device.all_reads().filter_map(Word::value).for_each(visit),
            Self::Read(..) => {}
            Self::Write(_, word) => word.value().into_iter().for_each(visit),
            Self::Load(_, _, index) | Self::Loop { count: index, .. } => {
                index.for_each_value(visit);
            }
            Self::Store(_, index, word) => {
                index.for_each_value(visit);
                word.value().into_iter().for_each(visit);
            }
            Self::IfLess(x, y, _) => {
                x.for_each_value(visit);
                y.for_each_value(visit);
            }
        }
    }
}

/// Calls `visit` with every statement of `body`, at any depth, in the order of the text.
pub fn walk<'a>(body: &'a [Statement], visit: &mut impl FnMut(&'a Statement)) {
    for statement in body {
        visit(statement);
        walk(statement.body(), visit);
    }
}

/// A claim that some words, read as one number, lie in a range.
#[derive(Clone, Debug)]
pub struct Hint {
    /// Least significant first; two's complement if `low` is negative.
    pub limbs: Vec<Word>,
    /// The least value.
    pub low: BigInt,
    /// The greatest value.
    pub high: BigInt,
}

impl Program {
    /// A value that nothing defines yet.
    pub fn new_value(&mut self) -> Value {
        self.value_count += 1;
        Value(self.value_count - 1)
    }

    /// A name for each value, by its number: `a_0` for a word of the operand `a`, and `t0`, `t1`
    /// and so on for the rest, in the order of their definitions. Dead values have empty names.
    pub fn value_names(&self) -> Vec<String> {
        let mut names = vec![String::new(); self.value_count as usize];
        for operand in &self.operands {
            for (index, value) in operand.storage.words().iter().enumerate() {
                names[value.0 as usize] = format!("{}_{index}", operand.name);
            }
        }
        let mut count = 0;
        let mut define = |value: Value| {
            if names[value.0 as usize].is_empty() {
                names[value.0 as usize] = format!("t{count}");
                count += 1;
            }
        };
        walk(&self.body, &mut |statement| match statement {
            Statement::Run(run) => run
                .iter()
                .flat_map(Instruction::defines)
                .for_each(&mut define),
            Statement::Device(device) => device.defines.iter().copied().for_each(&mut define),
            Statement::Read(value, _)
            | Statement::Load(value, ..)
            | Statement::Loop { counter: value, .. } => define(*value),
            _ => {}
        });
        names
    }
}
