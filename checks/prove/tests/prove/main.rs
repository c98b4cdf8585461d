//! What is proved, what is refuted, and what is left open.

mod by_value;
mod control;
mod generated;
mod hand_written;
mod idioms;
mod kernels;
mod mutants;

use carry_chain_compiler::kernel;
use carry_chain_prove::{Obligation, Options, Verdict, prove};
use carry_chain_syntax::Spec;

fn parse(text: &str) -> Spec {
    carry_chain_syntax::parse(text).unwrap_or_else(|errors| panic!("{text}: {errors:?}"))
}

/// The text of `emit ptx`.
fn emitted(text: &str) -> String {
    kernel::plain(&parse(text), "k", None).unwrap().ptx
}

fn judge(text: &str, ptx: &str) -> Verdict {
    prove(&parse(text), ptx, Options::default())
        .unwrap()
        .verdict
}

/// What the proof alone, with no search, cannot show.
fn obligation(text: &str, ptx: &str) -> Obligation {
    let options = Options {
        search_batches: 0,
        attempts: 1,
        ..Options::default()
    };
    match prove(&parse(text), ptx, options).unwrap().verdict {
        Verdict::Undecided(left) => left,
        verdict => panic!("{verdict:?}:\n{ptx}"),
    }
}

fn is_proved(verdict: &Verdict) -> bool {
    matches!(verdict, Verdict::Proved(_))
}
