//! CUDA C++ through the real compilers: their PTX runs on the emulator, and their host code here.

mod case;
mod compilers;
mod expansion;
mod formulas;
mod machine;
mod statements;
