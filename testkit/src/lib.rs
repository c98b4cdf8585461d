//! What the tests of carry-chain share.

pub mod emulate;
pub mod formula;
mod random;
pub mod tools;

pub use random::Random;
