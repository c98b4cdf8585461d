//! `carry_chain! { struct .. }`: a type in a module of its own, where no name of the user's reaches.

use carry_chain_compiler::kind::{Kind, Reduction};
use carry_chain_compiler::rust::{self, Target, form_type, modulus_type};
use carry_chain_syntax::{Span, TypeSpec};
use proc_macro2::{Literal, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::parse::{ParseStream, Parser};
use syn::spanned::Spanned;
use syn::{Attribute, Visibility};

use crate::tokens::{Tokens, lex};

pub fn expand(
    facade: &TokenStream,
    tokens: &Tokens,
    declaration: &TypeSpec,
    target: Target,
) -> syn::Result<TokenStream> {
    let parts = rust::macro_type(declaration, target).map_err(|error| tokens.error(&error))?;
    let name = tokens.get(declaration.name_span);
    let (attributes, visibility) = prefix(tokens, declaration.prefix)?;
    let is_condition = |attribute: &Attribute| attribute.path().is_ident("cfg");
    let (conditions, attributes): (Vec<_>, Vec<_>) = attributes.into_iter().partition(is_condition);

    let constants = declaration.constants.iter().map(|each| each.prefix);
    let functions = declaration.functions.iter().map(|each| each.prefix);
    let texts = parts.constants.iter().chain(&parts.functions);
    let mut members = TokenStream::new();
    for (before, text) in constants.chain(functions).zip(texts) {
        let (attributes, _) = prefix(tokens, before)?;
        let member = lex(text, facade);
        members.extend(quote!(#(#attributes)* #[doc = ""] #member));
    }

    let module = format_ident!("__carry_chain_{}", declaration.name);
    let item = lex(&parts.item, facade);
    let rest = lex(&parts.rest, facade);
    let head = lex(&parts.head, facade);
    // All of these take a value to be its limbs.
    let mut as_limbs = TokenStream::new();
    if !declaration.is_grouped() {
        as_limbs.extend(size_check(&name, &attributes));
        as_limbs.extend(kinds(facade, &name, declaration, &parts.kind));
        as_limbs.extend(features(facade, &name, declaration, &parts.kind));
    }
    let modulus = parts.modulus.map(|modulus| {
        let modulus = format_ident!("{modulus}");
        quote!(#(#conditions)* #[allow(unused_imports)] #visibility use #module::#modulus;)
    });
    Ok(quote! {
        #(#conditions)*
        #visibility use #module::#name;
        #modulus

        #(#conditions)*
        #[allow(clippy::all, clippy::pedantic)]
        mod #module {
            use #facade::{__grouped, __member, __operators, __private::library};

            #(#attributes)*
            #[doc = ""]
            #item
            #head { #members }
            #as_limbs
            #rest
        }
    })
}

/// Refuses an attribute that gives the struct padding or fields, since its bytes are read as limbs.
fn size_check(name: &TokenStream, attributes: &[Attribute]) -> TokenStream {
    let culprit = attributes.iter().rfind(|x| !x.path().is_ident("doc"));
    let culprit = attributes
        .iter()
        .find(|x| x.path().is_ident("repr"))
        .or(culprit);
    let Some(culprit) = culprit else {
        return TokenStream::new();
    };
    let message = "this attribute changes the size of the type, which must be its limbs and nothing \
                   else: remove it, or put it on a struct that holds the type";
    let sizes_agree = quote!(::core::mem::size_of::<#name>() == ::core::mem::size_of::<__Limbs>());
    quote_spanned!(culprit.meta.span()=> const _: () = ::core::assert!(#sizes_agree, #message);)
}

/// The call of the facade's `__declared!`, which says what the type's values are.
fn kinds(
    facade: &TokenStream,
    name: &TokenStream,
    declaration: &TypeSpec,
    kind: &Kind,
) -> TokenStream {
    let as_lazy_operand = Kind {
        reduction: Reduction::Either,
        ..kind.clone()
    };
    let modulus = lex(&modulus_type(kind), facade);
    let form = lex(&form_type(kind), facade);
    let lazy_operand = lex(&form_type(&as_lazy_operand), facade);
    let mut all = quote!(#facade::__declared!(number #name, #modulus, #form, #lazy_operand););

    let member = |member: &str, call: TokenStream| match declaration.defines(member) {
        true => TokenStream::new(),
        false => quote!(#facade::__declared!(#call);),
    };
    if kind.modulus.is_none() {
        all.extend(member("atomic_add", quote!(atomic_add #name)));
    } else if kind.tower.is_empty() {
        all.extend(quote!(#facade::__declared!(base #name, #modulus, #form);));
    } else {
        let base = lex(&modulus_type(&kind.base()), facade);
        let degree = declaration.value.degree();
        all.extend(quote!(#facade::__declared!(extension #name, #base, #form);));
        all.extend(member("coefficients", quote!(coefficients #name, #degree)));
        all.extend(member(
            "from_coefficients",
            quote!(from_coefficients #name, #degree),
        ));
    }
    all
}

/// The calls that give the type what the facade's features add. Without its feature each is empty.
fn features(
    facade: &TokenStream,
    name: &TokenStream,
    declaration: &TypeSpec,
    kind: &Kind,
) -> TokenStream {
    let value = declaration.value.result_columns().remove(0).value;
    let shown = value.to_string();
    let clauses = declaration.clauses();
    let [bits, u64s] = [value.bits, value.bits.div_ceil(64)].map(Literal::usize_unsuffixed);
    let (sort, over) = match kind.modulus {
        Some(_) => (quote!(field), quote!(OverField)),
        None => (quote!(integer), quote!(OverInteger)),
    };
    let shape = match kind.modulus {
        None if value.signed => quote!(signed),
        None => quote!(unsigned),
        Some(_) if kind.tower.is_empty() => quote!(prime),
        Some(_) => quote!(extension),
    };
    // Plonky3 has a type of its own for each of these.
    let plonky3 = match kind.path() {
        Some("mersenne31::Fq") if kind.tower.is_empty() => quote!(mersenne),
        Some("goldilocks::Fq") if kind.tower.is_empty() => quote!(goldilocks),
        _ => shape.clone(),
    };
    quote! {
        #facade::__runtime_for!(#name: #over, #shown, #clauses, #bits, #u64s);
        #facade::__arkworks_for!(#shape #name);
        #facade::__plonky3_for!(#plonky3 #name);
        #facade::__ruint_for!(#shape #name, #bits, #u64s);
        #facade::__bytemuck_for!(#name);
        #facade::__rand_for!(#sort #name);
        #facade::__serde_for!(#sort #name);
    }
}

/// What stands before a `struct`, a `const` or a `fn`.
fn prefix(tokens: &Tokens, span: Option<Span>) -> syn::Result<(Vec<Attribute>, Visibility)> {
    let parse = |input: ParseStream| Ok((input.call(Attribute::parse_outer)?, input.parse()?));
    parse.parse2(span.map(|span| tokens.get(span)).unwrap_or_default())
}
