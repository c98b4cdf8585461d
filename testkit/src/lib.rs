//! What the tests of carry-chain share.

pub mod carries;
pub mod emulate;
pub mod formula;
pub mod operands;
mod patterns;
mod random;
pub mod sweep;
pub mod tools;

pub use patterns::expand;
pub use random::Random;
