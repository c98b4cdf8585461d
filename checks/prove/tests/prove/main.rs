//! What is proved, what is refuted, and what is left open.

mod generated;
mod hand_written;
mod mutants;

use carry_chain_compiler::kernel;
use carry_chain_prove::{Options, Verdict, prove};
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

fn is_proved(verdict: &Verdict) -> bool {
    matches!(verdict, Verdict::Proved(_))
}
