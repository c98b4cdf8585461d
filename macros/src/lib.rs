//! Internal to carry-chain: the procedural macros.

mod kernel;
mod tokens;

/// The work of `carry_chain::kernel!`, which passes its `$crate` first.
#[proc_macro]
pub fn kernel(input: proc_macro::TokenStream) -> proc_macro::TokenStream {
    kernel::expand(input.into()).into()
}
