//! Why a command stopped early, and the exit status that says so.

use std::fmt::Display;
use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

/// A message for standard error and an exit status.
///
/// `?` makes one from any error. Write results with `writeln!(stdout, ..)?`, since `println!` panics on a closed pipe.
#[derive(Debug)]
pub struct Failure {
    message: String,
    status: u8,
}

impl Failure {
    /// Bad usage or input: exit status 2.
    pub fn input(message: impl Display) -> Self {
        Self::rendered(format!("error: {message}"))
    }

    /// A check found a fault: exit status 1.
    pub fn fault(message: impl Display) -> Self {
        Self {
            status: 1,
            ..Self::input(message)
        }
    }

    /// Bad input, as a finished diagnostic that has its own heading.
    pub fn rendered(message: String) -> Self {
        Self { message, status: 2 }
    }

    /// A file that could not be used.
    pub fn file(path: &Path, cause: impl Display) -> Self {
        Self::input(format_args!("{}: {cause}", path.display()))
    }

    /// Prints the message and gives the exit status.
    pub fn report(self) -> ExitCode {
        if !self.message.is_empty() {
            // Without standard error, the status is all that can be said.
            let _ = writeln!(io::stderr(), "{}", self.message.trim_end());
        }
        ExitCode::from(self.status)
    }
}

impl<E: std::error::Error + 'static> From<E> for Failure {
    fn from(error: E) -> Self {
        match (&error as &dyn std::error::Error).downcast_ref::<io::Error>() {
            // The reader has all that it wants, as with `| head`.
            Some(error) if error.kind() == io::ErrorKind::BrokenPipe => Self {
                message: String::new(),
                status: 0,
            },
            _ => Self::input(error),
        }
    }
}

/// Lets a closed pipe pass, for a command whose exit status is its verdict even if the reader has
/// seen enough.
pub fn ignore_closed_pipe(written: io::Result<()>) -> io::Result<()> {
    match written {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        other => other,
    }
}
