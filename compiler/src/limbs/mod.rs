//! How a number is held.

pub mod fixed;
pub mod lanes;
pub mod symbolic;
