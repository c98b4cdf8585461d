//! A type for each modulus of the catalogue, by which rustc's messages name it.

use std::collections::BTreeMap;

use carry_chain_syntax::catalogue;
use proc_macro2::TokenStream;
use quote::{format_ident, quote};

/// A module for each family. A modulus that has several paths is there under one of them.
pub fn modules() -> TokenStream {
    let mut families = BTreeMap::<&str, TokenStream>::new();
    for (path, digits) in catalogue::ALL {
        let (family, field) = path.split_once("::").expect("a path has two parts");
        let field = format_ident!("{field}");
        let summary = format!("0x{digits}");
        let item = quote!(#[doc = #summary] pub enum #field {});
        families.entry(family).or_default().extend(item);
    }
    let module = |(family, items): (&str, TokenStream)| {
        let family = format_ident!("{family}");
        // rustc gives the whole path of a hidden item, and then shortens that of a user's `Fr`.
        quote!(#[doc(hidden)] pub mod #family { #items })
    };
    families.into_iter().map(module).collect()
}
