//! Programs written against version 0.1.0, and files that it stored. They work in every later
//! version, so what is here is added to and never changed. `cli/tests/cli/release.rs` does the same
//! for the command line.

mod expressions;
#[cfg(feature = "runtime")]
mod launchers;
#[cfg(feature = "runtime")]
mod runtime;
#[cfg(feature = "runtime")]
mod stored;
