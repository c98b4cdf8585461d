//! The Rust back end: its output is compiled by rustc, for the host and for nvptx64, and run.

pub mod cases;
pub mod gpu;
pub mod host;
mod snapshots;
