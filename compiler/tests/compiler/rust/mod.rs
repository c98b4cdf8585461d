//! The Rust back end: its output is compiled by rustc, for the host and for nvptx64, and run.

mod cases;
mod gpu;
mod host;
mod snapshots;
