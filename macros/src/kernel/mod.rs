//! `kernel!`: for each declaration, a typed launcher and a module of the same name.
//!
//! `read` takes a declaration apart. Its spec is either whole, as in `over 8 limbs`, or takes its
//! clauses from a type, as in `over Fr`: see `whole` and `over`. Each says what its rows are, and
//! `launchers` writes the functions.

mod launchers;
mod over;
mod read;
mod rows;
mod whole;

use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;
use syn::parse::{Parse, Parser};
use syn::{Error, Result};

use crate::tokens::Tokens;
use read::Declaration;

/// `input` is the facade's `$crate`, and then the user's tokens.
pub fn expand(input: TokenStream) -> TokenStream {
    let mut trees = input.into_iter();
    let facade = trees.next().into_token_stream();
    let trees: Vec<_> = trees.collect();
    let is_end = |tree: &TokenTree| matches!(tree, TokenTree::Punct(mark) if mark.as_char() == ';');
    let declarations = trees.split(is_end).filter(|trees| !trees.is_empty());
    let expanded = declarations.map(|trees| declaration(&facade, trees));
    expanded
        .map(|code| code.unwrap_or_else(Error::into_compile_error))
        .collect()
}

fn declaration(facade: &TokenStream, trees: &[TokenTree]) -> Result<TokenStream> {
    let declaration = Declaration::parse.parse2(trees.iter().cloned().collect())?;
    let tokens = Tokens::new(declaration.spec.clone());
    let kernel = match tokens.over_type() {
        Some(formula) => over::kernel(facade, &declaration, &tokens, &formula)?,
        None => whole::kernel(facade, &declaration, &tokens)?,
    };
    Ok(launchers::write(facade, &declaration, kernel))
}
