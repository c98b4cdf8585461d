//! How a formula is run, as a value apart from the formula.
//!
//! `candidates` lists the schedules that could run a spec on a GPU, with a reason for each that
//! cannot. `choice` prices them, and ranks them for a count of rows.

mod candidates;
mod choice;
mod convolved;
mod residues;
mod work;

pub use crate::ring::modulus::Reducer;
pub use crate::ring::rns::{Routines, Shape as System};
pub use crate::ring::tensor::{Engine, Shape};
pub use candidates::{Candidates, Refusal, candidates};
pub use choice::Choices;
pub(crate) use work::Work;

use crate::machine::tuned::rows::FEWEST_BYTES;
use crate::machine::{BLOCK, Machine};
use crate::ring::field::Plan;
use carry_chain_syntax::{Modulus, Spec};
use std::fmt;

/// What a launcher knows of its arguments and its GPU before it sees their values or their count.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Batch {
    /// For each operand, whether it is one value for all rows. Missing entries are false.
    pub shared: Vec<bool>,
    /// For each, whether it is a `u32` that counts up from row to row, and is passed as its first value.
    pub ranges: Vec<bool>,
    /// Whether every pointer is a multiple of 16.
    pub aligned: bool,
    /// Whether the modulus is a shared operand whose value is odd.
    pub odd_modulus: bool,
    /// The GPU that will run it.
    pub machine: Machine,
}

/// How a kernel runs a formula.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Schedule {
    /// Where the words of a number are.
    pub holder: Holder,
    /// How residues are kept and reduced.
    pub ring: RingKind,
    /// What multiplies them.
    pub multiplier: MultiplierKind,
    /// How rows come from memory, and go back.
    pub staging: Staging,
}

/// Where the words of a number are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Holder {
    /// All in one thread.
    Thread,
    /// In a group of adjacent lanes.
    Lanes {
        /// How many, a power of two from 2 to 32.
        count: u32,
        /// The words in a part, an even number.
        words: usize,
    },
}

/// How residues are kept and reduced.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum RingKind {
    /// There is no modulus.
    Integers,
    /// By the shape of a constant that fits in one thread's registers.
    Shaped(Tuning),
    /// In the form in which they are stored, whatever the modulus.
    Stored(Reducer),
    /// In Montgomery's form, with an R that has just the words of the holder. The modulus is odd.
    Rescaled,
    /// As `Rescaled` where the modulus is odd, and elsewhere in the plain form, by this reducer.
    ByParity(Reducer),
}

/// Choices for a constant modulus, which the compiler makes by itself unless a caller forces them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Tuning {
    /// How to multiply.
    pub plan: Option<Plan>,
    /// Whether the code is one step of someone else's kernel, as a type's operators are. It then
    /// spares registers and additions, rather than only its own time.
    pub shares_registers: bool,
}

/// What multiplies residues.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum MultiplierKind {
    /// The integer multiplier alone.
    Integer,
    /// The tensor cores reduce each product, by a matrix that is made from the one modulus.
    Fold(Shape),
    /// The tensor cores do whole products, as convolutions of bytes, with a warp for each row.
    Convolution,
    /// The tensor cores do most of each product, in a residue number system. The schedule's ring is for a
    /// block with a modulus that the system cannot serve.
    Residues(System),
}

/// How rows come from memory, and go back.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Staging {
    /// Each thread loads and stores what it holds of this many rows.
    Direct {
        /// More than one only in a thread that works alone.
        rows: u32,
    },
    /// A warp moves its 32 rows together, through shared memory.
    Tiles {
        /// The most words of a row in one tile, a multiple of 4.
        words: usize,
    },
    /// For work across rows. A *holder* is the thread or the lanes that have a row, and a *team* of
    /// adjacent holders goes through a run of rows side by side.
    Teams {
        /// The holders in a team: a power of two, up to all of a block.
        size: u32,
        /// How many rows each loads at once, a power of two.
        rows: u32,
    },
    /// Each holder takes this many rows, one after another, and inverts for all of them at once.
    SharedInverse {
        /// At least 2.
        rows: u32,
    },
}

impl Staging {
    /// As many rows for each thread as keep memory busy, if each moves only `bytes`.
    pub(crate) fn for_short_rows(bytes: usize) -> Self {
        let rows = FEWEST_BYTES.div_ceil(bytes.max(4)).next_power_of_two();
        Self::Direct {
            rows: rows.min(8) as u32,
        }
    }
}

impl Batch {
    /// Aligned rows on `machine`, of which no operand is shared.
    pub fn on(machine: Machine) -> Self {
        Self {
            aligned: true,
            machine,
            ..Self::default()
        }
    }

    /// Whether the operand with this index is one value for all rows.
    pub fn is_shared(&self, operand: usize) -> bool {
        self.shared.get(operand) == Some(&true)
    }

    /// The same, in which all that `spec` needs to be shared is.
    pub(crate) fn suited_to(&self, spec: &Spec) -> Self {
        let is_shared = |index| self.is_shared(index) || spec.must_be_shared(index);
        Self {
            shared: (0..spec.operands.len()).map(is_shared).collect(),
            ..self.clone()
        }
    }

    /// Whether every row of `spec` is known to have an odd modulus.
    fn has_odd_moduli(&self, spec: &Spec) -> bool {
        match &spec.modulus {
            Some(Modulus::Constant(modulus)) => modulus.bit(0),
            Some(Modulus::Operand(_)) => spec.needs_odd_modulus() || self.odd_modulus,
            None => false,
        }
    }

    /// Whether all the rows of `spec` have the same modulus.
    fn has_one_modulus(&self, spec: &Spec) -> bool {
        match spec.modulus {
            Some(Modulus::Operand(index)) => self.is_shared(index) || spec.must_be_shared(index),
            _ => true,
        }
    }
}

impl Holder {
    /// The threads that share a row.
    pub fn lanes(self) -> u32 {
        match self {
            Self::Thread => 1,
            Self::Lanes { count, .. } => count,
        }
    }
}

impl Schedule {
    /// The threads that share a row.
    pub fn lanes(&self) -> u32 {
        self.holder.lanes()
    }

    /// The threads in a block.
    pub fn block(&self) -> u32 {
        match self.multiplier {
            MultiplierKind::Residues(system) => system.threads() as u32,
            _ => BLOCK,
        }
    }

    /// Whether it uses the tensor cores.
    pub fn uses_tensor_cores(&self) -> bool {
        self.multiplier != MultiplierKind::Integer
    }

    /// Whether the warps of a block share a matrix, and so must stay in step.
    pub(crate) fn shares_a_matrix(&self) -> bool {
        !matches!(
            self.multiplier,
            MultiplierKind::Integer | MultiplierKind::Convolution
        )
    }
}

impl fmt::Display for Schedule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.holder, self.staging) {
            (Holder::Lanes { count, words }, _) => {
                write!(f, "a row has {count} lanes, each with {words} words")?
            }
            (_, Staging::Direct { rows: 1 } | Staging::Teams { rows: 1, .. }) => {
                write!(f, "a row a thread")?
            }
            (_, Staging::Direct { rows } | Staging::Teams { rows, .. }) => {
                write!(f, "{rows} rows a thread")?
            }
            (_, Staging::SharedInverse { .. }) => write!(f, "a row a thread")?,
            (_, Staging::Tiles { .. }) => write!(
                f,
                "a row a thread; a warp moves its rows together, through shared memory"
            )?,
        }
        match self.staging {
            Staging::Teams { size, .. } if size > 1 => write!(f, "; teams of {size}")?,
            Staging::SharedInverse { rows } => write!(f, "; {rows} rows share an inversion")?,
            _ => {}
        }
        match self.ring {
            RingKind::Rescaled => write!(f, "; it works in a Montgomery form of its own")?,
            RingKind::ByParity(_) => {
                write!(f, "; it works in Montgomery form if the modulus is odd")?
            }
            _ => {}
        }
        match self.multiplier {
            MultiplierKind::Integer => Ok(()),
            MultiplierKind::Convolution => {
                write!(f, "; products are convolutions on the tensor cores")
            }
            MultiplierKind::Residues(system) => write!(
                f,
                "; products are in a residue number system for {} bits, on the tensor cores",
                32 * system.words
            ),
            MultiplierKind::Fold(shape) => {
                write!(
                    f,
                    "; products are reduced on the tensor cores, by {}",
                    shape.engine
                )
            }
        }
    }
}
