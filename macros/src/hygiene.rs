//! Tells apart names that are spelled alike but were written by different macros.
//!
//! They may be different variables, and taking two variables for one operand would be a wrong
//! answer. Stable Rust cannot compare two spans' contexts, and shows one only in `Debug`, as in
//! `#4 bytes(10..11)`. Nothing else here reads that text. If a compiler changes it,
//! `names_from_different_macros_are_different_variables` in `tests/macros/hygiene.rs` fails.

use proc_macro2::Span;

/// A number for the expansion that wrote the token at `span`. It is 0 under an editor's own
/// macro server, which shows no context, and whose expansions are never run.
pub fn context(span: Span) -> u32 {
    let shown = format!("{span:?}");
    let number = shown
        .strip_prefix('#')
        .and_then(|rest| rest.split(' ').next());
    number.and_then(|number| number.parse().ok()).unwrap_or(0)
}
