//! What an instruction does, exactly enough to run it or to prove something about it.
//!
//! An instruction has [`Effect`]s, whose values are [`Formula`]s over integers that never wrap. A
//! formula displays as the text that explains the instruction, and evaluates in any [`Domain`]: on
//! numbers, or on symbols. So what is explained, what is tested on a GPU and what is proved are
//! one thing.

mod display;
mod evaluate;
mod formula;
mod operation;

use std::fmt::{self, Display};

pub use self::evaluate::Domain;
pub use self::formula::{Formula, Relation};
pub use self::operation::{Operation, tables};

/// A kind of register.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum File {
    /// `R0`, a word.
    General,
    /// `UR0`, a word that the warp shares.
    Uniform,
    /// `P0`, which is 0 or 1.
    Predicate,
    /// `UP0`
    UniformPredicate,
}

/// A register or a predicate.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Place {
    /// Its kind.
    pub file: File,
    /// Its number.
    pub index: u32,
}

impl Place {
    /// Whether it holds one bit.
    pub fn is_predicate(self) -> bool {
        matches!(self.file, File::Predicate | File::UniformPredicate)
    }
}

impl Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let prefix = match self.file {
            File::General => "R",
            File::Uniform => "UR",
            File::Predicate => "P",
            File::UniformPredicate => "UP",
        };
        write!(f, "{prefix}{}", self.index)
    }
}

/// What an address refers to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Space {
    /// Global memory, by 64 bits.
    Global,
    /// Any memory, by 64 bits.
    Generic,
    /// The thread's own stack, by 32 bits.
    Local,
    /// This bank of constants, by 32 bits.
    Constant(u8),
}

/// At most one word of a load or a store.
#[derive(Clone, Debug, PartialEq)]
pub struct Access {
    /// What the address refers to.
    pub space: Space,
    /// Of the first byte. It wraps at the width that its space has.
    pub address: Formula,
    /// 1, 2 or 4.
    pub bytes: u8,
    /// The instruction faults unless this divides the address.
    pub alignment: u8,
    /// The `desc[UR4]` that says how to make the access, if the listing shows it.
    pub descriptor: Option<Formula>,
}

impl Access {
    /// The words of an access to `bytes` bytes, which must be aligned as a whole.
    pub fn words(space: Space, address: &Formula, bytes: u8) -> impl Iterator<Item = Self> {
        (0..bytes).step_by(4).map(move |offset| Self {
            space,
            address: Formula::sum([address.clone(), Formula::Number(offset.into())]),
            bytes: bytes.min(4),
            alignment: 1 << (offset | bytes).trailing_zeros(),
            descriptor: None,
        })
    }
}

/// A value, and the registers that it goes to. `None` discards a part.
#[derive(Clone, Debug, PartialEq)]
pub struct Assignment {
    /// What is computed.
    pub value: Formula,
    /// Where its words go, least significant first. A predicate takes a whole 0 or 1.
    pub words: Vec<Option<Place>>,
    /// The first is set if anything is left above the words, and the second if that is 2 or more.
    pub carries: Vec<Option<Place>>,
}

/// One thing that an instruction does. All of its formulas see the state before it.
#[derive(Clone, Debug, PartialEq)]
pub enum Effect {
    /// Writes registers.
    Assign(Assignment),
    /// Writes the low bytes of a value to memory.
    Store(Access, Formula),
    /// Goes to an address of the code if a condition holds.
    Jump {
        /// 0 or 1.
        condition: Formula,
        /// A label, or an offset in the function.
        target: Formula,
    },
    /// Goes to a function, which will return to the next instruction.
    Call(Formula),
    /// Goes back to this address.
    Return(Formula),
    /// Ends the thread.
    Exit,
}

impl Effect {
    /// Writes `value` to `words`, with no carry.
    pub fn assign(words: impl IntoIterator<Item = Option<Place>>, value: Formula) -> Self {
        Self::Assign(Assignment {
            value,
            words: words.into_iter().collect(),
            carries: Vec::new(),
        })
    }

    /// What it evaluates.
    pub fn formulas(&self) -> Vec<&Formula> {
        match self {
            Self::Assign(assignment) => vec![&assignment.value],
            Self::Store(access, value) => vec![&access.address, value],
            Self::Jump { condition, target } => vec![condition, target],
            Self::Call(target) | Self::Return(target) => vec![target],
            Self::Exit => Vec::new(),
        }
    }
}

/// All that an instruction does.
#[derive(Clone, Debug, PartialEq)]
pub struct Action {
    /// It does nothing where this is 0.
    pub guard: Formula,
    /// What it does where the guard is 1.
    pub effects: Vec<Effect>,
}
