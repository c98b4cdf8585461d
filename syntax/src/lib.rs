//! Internal to carry-chain: parses and checks a spec. Nothing here is a stable interface.

mod spec;

pub use spec::*;
