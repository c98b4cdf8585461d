//! `carry_chain! { struct .. }`: a type in a module of its own, where no name of the user's reaches.

use carry_chain_compiler::rust::{self, Target};
use carry_chain_syntax::{Span, TypeSpec};
use proc_macro2::{TokenStream, TokenTree};
use quote::{format_ident, quote};
use syn::parse::{ParseStream, Parser};
use syn::{Attribute, Visibility};

use crate::tokens::{Tokens, lex};

pub fn expand(
    facade: &TokenTree,
    tokens: &Tokens,
    declaration: &TypeSpec,
    target: Target,
) -> syn::Result<TokenStream> {
    let parts =
        rust::macro_type(declaration, Some(target)).map_err(|error| tokens.error(&error))?;
    let (attributes, visibility) = prefix(tokens, declaration.prefix)?;
    let (conditions, attributes): (Vec<_>, Vec<_>) =
        (attributes.into_iter()).partition(|attribute| attribute.path().is_ident("cfg"));
    let mut functions = TokenStream::new();
    for (function, text) in declaration.functions.iter().zip(&parts.functions) {
        let ((attributes, _), function) = (prefix(tokens, function.prefix)?, lex(text));
        functions.extend(quote!(#(#attributes)* #[doc = ""] #function));
    }
    let [item, rest, raw] = [&parts.item, &parts.rest, &parts.raw].map(|text| lex(text));
    let (name, meanings) = (tokens.get(declaration.name_span), &parts.meanings);
    let module = format_ident!("__carry_chain_{}", declaration.name);
    let row = crate::row::implement(&quote!(#facade), &name, &declaration.value);
    Ok(quote! {
        #(#conditions)*
        #[allow(unused_imports)]
        #visibility use #module::#name;

        #(#conditions)*
        #[allow(non_snake_case, unused, clippy::all, clippy::pedantic)]
        mod #module {
            use #facade::__private::{Operand, Stored};

            #(#attributes)*
            #[doc = ""]
            #item
            impl #name { #functions }
            #rest
            #row

            #(
                // SAFETY: the struct is its limbs, and is aligned to no more than its size allows.
                unsafe impl Stored<#raw, #meanings> for #name {}

                #[diagnostic::do_not_recommend]
                impl Operand<#raw, #meanings> for #name {
                    #[inline(always)]
                    fn read(&self) -> #raw {
                        self.0
                    }
                }
            )*
        }
    })
}

/// What stands before a `struct` or a `fn`.
fn prefix(tokens: &Tokens, span: Option<Span>) -> syn::Result<(Vec<Attribute>, Visibility)> {
    let parse = |input: ParseStream| Ok((input.call(Attribute::parse_outer)?, input.parse()?));
    parse.parse2(span.map(|span| tokens.get(span)).unwrap_or_default())
}
