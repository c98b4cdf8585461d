//! Programs written against each release, and files that it stored. They work in every later
//! version, so what is here is added to, and changed only with a step in CHANGELOG.md.
//! `cli/tests/cli/release.rs` does the same for the command line and C++, and
//! `tests/catalogue/tests/release.rs` for other crates' numbers.
//!
//! The modules beside this file are of version 0.1.0, and those in `second` of commit 7629183.

mod expressions;
#[cfg(feature = "runtime")]
mod launchers;
#[cfg(feature = "runtime")]
mod runtime;
mod second;
#[cfg(feature = "runtime")]
mod stored;
