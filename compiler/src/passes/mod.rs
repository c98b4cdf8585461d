//! From a program whose flags are plain values to one that a machine with one flag can run.

mod dead_code;
mod flag_free;
mod flags;
mod temporaries;
mod verify;

pub use dead_code::remove_dead_code;

use crate::ir::Program;
use carry_chain_syntax::Spec;

/// Removes dead code, places the flags as `spec` asks, and verifies the outcome.
pub fn finish(mut program: Program, spec: &Spec) -> Program {
    program.header.insert(0, spec.text.clone());
    remove_dead_code(&mut program);
    temporaries::share(&mut program);
    let split = spec
        .split
        .map(|limbs| limbs.saturating_mul(spec.limb_bits / 32));
    flags::place(&mut program, split, spec.flag_free);
    if let Err(fault) = verify::verify(&program, split, spec.flag_free) {
        // No code is better than code that may be wrong.
        panic!("carry-chain has a fault: {fault}, in `{}`", spec.text);
    }
    program
}
