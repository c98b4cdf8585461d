//! CUDA C++ through the real compilers: their PTX runs on the emulator, and their host code here.

pub mod case;
pub mod compilers;
mod expansion;
mod formulas;
pub mod machine;
mod statements;
mod types;
