//! Copies into shared memory that run beside a block's threads, and the barriers that pace them.
//!
//! An *mbarrier* is eight bytes of shared memory that count arrivals. Once enough have come, and so have
//! the bytes of each copy among them, a phase ends and the next begins. Phases are counted from 0.

use super::{Access, Word};
use std::fmt::{self, Display, Formatter};

/// What a thread does with an mbarrier.
#[derive(Clone, Copy, Debug)]
pub enum Transfer {
    /// Makes it, with this many arrivals in each phase.
    Open(u32),
    /// Frees its memory for another use.
    Close,
    Arrive,
    /// Waits for the end of a phase of this parity: the current one, or the one before. A whole warp
    /// does it together.
    Await(u32),
    /// Arrives, and starts to copy a multiple of 16 bytes from global memory to shared memory.
    Copy {
        to: Access,
        from: Access,
        bytes: Word,
    },
}

impl Transfer {
    pub(super) fn reads(&self) -> Vec<Word> {
        match self {
            Self::Copy { to, from, bytes } => [to.reads(), from.reads(), vec![*bytes]].concat(),
            _ => Vec::new(),
        }
    }
}

impl Display for Transfer {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Open(arrivals) => write!(f, "open for {arrivals} arrivals"),
            Self::Close => write!(f, "close"),
            Self::Arrive => write!(f, "arrive at"),
            Self::Await(parity) => write!(f, "await parity {parity} of"),
            Self::Copy { to, from, bytes } => {
                write!(f, "copy {bytes} bytes from {from} to {to}, and tell")
            }
        }
    }
}
