//! What can go wrong, and what to do about it.

use std::fmt;

/// Why a device, a kernel or a launch could not be used. The message says what to do.
///
/// Rows count from 0. `Debug` prints the message too, so that `main` can return this.
#[derive(Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The spec does not compile. The text is drawn on the spec, as rustc would draw it.
    #[error("{0}")]
    Spec(String),
    /// The driver is missing, a stub or too old, or there is no such GPU.
    #[error("{0}")]
    NoGpu(String),
    /// The device does not accept this PTX or machine code.
    #[error("{0}")]
    Load(String),
    /// The arguments do not fit the kernel or each other.
    #[error("{0}")]
    Argument(String),
    /// A residue is not below the modulus.
    #[error("operand `{operand}` is not below the modulus in row {row}")]
    #[non_exhaustive]
    NotReduced {
        /// The residue's name.
        operand: String,
        /// The first row with a fault.
        row: usize,
    },
    /// A modulus that is an operand is zero.
    #[error("the modulus `{operand}` is zero in row {row}")]
    #[non_exhaustive]
    ZeroModulus {
        /// The modulus's name.
        operand: String,
        /// The first row with a fault.
        row: usize,
    },
    /// A modulus that is an operand is even, and the spec divides by 2 or by R.
    #[error(
        "the modulus `{operand}` is even in row {row}, but `montgomery`, `.half()` and `.from_montgomery()` need an odd one"
    )]
    #[non_exhaustive]
    EvenModulus {
        /// The modulus's name.
        operand: String,
        /// The first row with a fault.
        row: usize,
    },
    /// A number has more bits than the spec declares, as in `m: 63 bits`.
    #[error("operand `{operand}` does not fit in {bits} bits in row {row}")]
    #[non_exhaustive]
    TooWide {
        /// The operand's name.
        operand: String,
        /// How many it may have.
        bits: u32,
        /// The first row with a fault.
        row: usize,
    },
    /// A key is not below the count of groups.
    #[error("the key `{operand}` is not below the count of groups in row {row}")]
    #[non_exhaustive]
    NoSuchGroup {
        /// The key's name.
        operand: String,
        /// The first row with a fault.
        row: usize,
    },
    /// A row reads a table at an index that has no entry.
    #[error("an index is outside the table `{operand}` in row {row}")]
    #[non_exhaustive]
    NoSuchEntry {
        /// The table's name.
        operand: String,
        /// The first row with a fault.
        row: usize,
    },
    /// There is not enough memory on the device or the host.
    #[error("{0}")]
    OutOfMemory(String),
    /// The driver's compiler gives wrong answers, and there is no way around it.
    #[error("{0}")]
    FaultyCompiler(String),
    /// The kernel or the driver failed.
    #[error("{0}")]
    Run(String),
    /// The caller asked a call to stop. Only some of its results were written.
    #[doc(hidden)]
    #[error("the call was interrupted")]
    Interrupted,
    /// A tool such as ptxas is missing, or failed.
    #[error("{0}")]
    Tool(String),
}

impl Error {
    /// The operand and the row, if this is a fault that a range check found.
    #[doc(hidden)]
    pub fn place(&mut self) -> Option<(&str, &mut usize)> {
        match self {
            Self::NotReduced { operand, row }
            | Self::ZeroModulus { operand, row }
            | Self::EvenModulus { operand, row }
            | Self::NoSuchGroup { operand, row }
            | Self::NoSuchEntry { operand, row }
            | Self::TooWide { operand, row, .. } => Some((operand, row)),
            _ => None,
        }
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}
