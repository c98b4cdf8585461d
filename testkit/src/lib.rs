//! What the tests of carry-chain share.

mod random;
pub mod tools;

pub use random::Random;
