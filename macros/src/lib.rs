//! Internal to carry-chain: the procedural macros.

mod catalogue;
mod declaration;
mod expression;
mod hygiene;
mod kernel;
mod row;
mod tokens;

/// The work of `carry_chain::carry_chain!`, which passes its `$crate` and the target first.
#[proc_macro]
pub fn expression(input: proc_macro::TokenStream) -> proc_macro::TokenStream {
    expression::expand(input.into()).into()
}

/// The work of `carry_chain::kernel!`, which passes its `$crate` first.
#[proc_macro]
pub fn kernel(input: proc_macro::TokenStream) -> proc_macro::TokenStream {
    kernel::expand(input.into()).into()
}

/// The modules of `carry_chain::kinds` that name the catalogue's moduli.
#[proc_macro]
pub fn catalogue(_: proc_macro::TokenStream) -> proc_macro::TokenStream {
    catalogue::modules().into()
}

/// Makes a `#[repr(C)]` struct whose fields are rows a row itself, which a `Buffer` can hold.
///
/// If its fields are written with one type, a launcher takes it in place of an array of them: a
/// `Point { x: Fq, y: Fq }` for `p: [_; 2]`. It may have no padding.
#[proc_macro_derive(Row)]
pub fn row(input: proc_macro::TokenStream) -> proc_macro::TokenStream {
    let input = syn::parse_macro_input!(input as syn::DeriveInput);
    row::derive(&input)
        .unwrap_or_else(syn::Error::into_compile_error)
        .into()
}
