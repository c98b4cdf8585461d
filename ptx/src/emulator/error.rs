//! What can go wrong in loading or running a kernel.

use std::fmt::{self, Display};

/// The kind of an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The text is not valid PTX.
    Invalid,
    /// The text may be valid, but the emulator cannot run it.
    Unsupported,
    /// The module has no kernel of that name.
    NoSuchKernel,
    /// The grid, block or arguments do not suit the kernel.
    BadLaunch,
    /// The host would not give that much memory.
    OutOfMemory,
    /// The carry flag was read before anything set it, or after a call.
    UnsetFlag,
    /// A value that nothing had set was used.
    UnsetRegister,
    /// An access fell outside its buffer or variable, or wrote to a constant.
    OutOfBounds,
    /// An address was not a multiple of the size accessed.
    Misaligned,
    /// Threads wait for others that will never come.
    Deadlock,
    /// Some of the threads that must run a matrix instruction together did not.
    Diverged,
    /// A `wgmma` lacks a fence or a wait, so that what it reads or writes depends on timing.
    Race,
    /// A number was outside the range that a [`Hint`](crate::Hint) claims for it.
    FalseHint,
    /// A thread ran `trap`, as a Rust kernel does when it panics.
    Trap,
    /// A warp ran past [`Options::step_limit`](super::Options::step_limit), or is in a loop
    /// with no way out.
    StepLimit,
}

/// Why a kernel could not be loaded, or did not run to its end.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub struct Error {
    /// For callers that treat some kinds apart.
    pub kind: ErrorKind,
    /// The line of the PTX text, counted from 1.
    pub line: Option<u32>,
    /// The linear indices of the block, and of the thread in it.
    pub thread: Option<(u64, u32)>,
    /// The cause, without the place.
    pub message: String,
}

impl Error {
    pub(super) fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self {
            kind,
            line: None,
            thread: None,
            message: message.into(),
        }
    }

    pub(super) fn at(self, line: u32) -> Self {
        Self {
            line: Some(line),
            ..self
        }
    }
}

impl From<crate::Error> for Error {
    fn from(error: crate::Error) -> Self {
        Self::new(ErrorKind::Invalid, error.message).at(error.line)
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if let Some(line) = self.line {
            write!(f, "PTX line {line}: ")?;
        }
        f.write_str(&self.message)?;
        match self.thread {
            Some((block, thread)) => write!(f, " (block {block}, thread {thread})"),
            None => Ok(()),
        }
    }
}
