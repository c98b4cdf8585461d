//! From a program whose flags are plain values to one that a machine with one flag can run.

mod dead_code;
mod flag_free;
mod flags;
mod temporaries;
mod verify;

pub use dead_code::remove_dead_code;

use crate::ir::Program;
use carry_chain_syntax::Spec;
use verify::Rules;

/// Removes dead code, places the flags as `spec` asks, and verifies the outcome.
pub fn finish(mut program: Program, spec: &Spec) -> Program {
    program.header.insert(0, spec.text.clone());
    remove_dead_code(&mut program);
    temporaries::share(&mut program);
    let split = spec
        .split
        .map(|limbs| limbs.saturating_mul(spec.limb_bits / 32));
    flags::place(&mut program, split, spec.flag_free);
    let rules = Rules {
        split,
        flag_free: spec.flag_free,
        is_kernel: false,
    };
    check(&program, rules);
    program
}

/// Verifies a finished program once more, with a layout's statements around and inside it.
pub fn check_kernel(program: &Program) {
    let rules = Rules {
        is_kernel: true,
        ..Rules::default()
    };
    check(program, rules);
}

fn check(program: &Program, rules: Rules) {
    if let Err(fault) = verify::verify(program, rules) {
        // No code is better than code that may be wrong.
        panic!(
            "carry-chain has a fault: {fault:?}, in `{}`",
            program.header[0]
        );
    }
}
