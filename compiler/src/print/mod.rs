//! Text is the last step: nothing reads back what these write.

pub mod cuda;
pub mod ptx;
pub mod rust;
