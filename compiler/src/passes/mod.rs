//! From a program whose flags are plain values to one that a machine with one flag can run.

mod dead_code;
mod flag_free;
mod flags;
mod park;
mod steering;
mod temporaries;
mod verify;

pub use dead_code::{needed_for, remove_dead_code};
pub use park::park;
pub use verify::Rules;

use crate::ir::Program;

/// Removes dead code, and gives temporary arrays their memory.
pub fn trim(program: &mut Program) {
    remove_dead_code(program);
    temporaries::share(program);
    temporaries::keep_in_memory(program);
}

/// Trims the program, places the flags as `rules` ask, and verifies the outcome.
///
/// Stops the compiler if that breaks a promise: no code is better than code that may be wrong.
pub fn finish(program: &mut Program, rules: Rules) {
    trim(program);
    flags::place(program, rules);
    if let Err(fault) = verify::verify(program, rules) {
        let spec = &program.header[0];
        panic!("carry-chain has a fault: {fault:?}, in `{spec}`");
    }
}
