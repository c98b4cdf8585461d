//! `#[derive(Row)]`: a struct of rows as a row.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::punctuated::Punctuated;
use syn::{Data, DeriveInput, Error, Meta, Result, Token, Type, parse_quote};

pub fn derive(input: &DeriveInput) -> Result<TokenStream> {
    let refuse = |message| Err(Error::new(input.ident.span(), message));
    let Data::Struct(data) = &input.data else {
        return refuse("only a struct can be a row");
    };
    let types = Vec::from_iter(data.fields.iter().map(|field| &field.ty));
    let Some(&first) = types.first() else {
        return refuse("a row needs at least one field");
    };
    let layouts = layouts(input)?;
    let is_in_order = |layout: &Meta| {
        ["C", "transparent"]
            .iter()
            .any(|x| layout.path().is_ident(x))
    };
    if !layouts.iter().any(is_in_order) {
        return refuse("a row's fields must be in the order written: add `#[repr(C)]`");
    }
    let spelled = |kind: &Type| kind.to_token_stream().to_string();
    let is_uniform = types.iter().all(|&each| spelled(each) == spelled(first));
    // Padding is found by a constant, which a generic struct cannot have.
    let is_generic = !input.generics.params.is_empty();
    if is_generic && !(is_uniform && layouts.iter().all(is_in_order)) {
        return refuse(
            "a generic row has fields of one type, and no `repr` but `C`, so that it has no padding",
        );
    }

    let count = types.len();
    let like: Option<Type> = match count {
        1 => Some(first.clone()),
        _ => is_uniform.then(|| parse_quote!([#first; #count])),
    };
    let mut code = packed(input, &types, like.as_ref());
    if !is_generic {
        code.extend(checks(input, &types, is_uniform));
    }
    if let Some(like) = &like {
        code.extend(stands_for(input, like));
    }
    Ok(code)
}

/// What is inside each `#[repr(..)]`.
fn layouts(input: &DeriveInput) -> Result<Vec<Meta>> {
    let mut layouts = Vec::new();
    for attribute in input.attrs.iter().filter(|x| x.path().is_ident("repr")) {
        layouts.extend(attribute.parse_args_with(Punctuated::<Meta, Token![,]>::parse_terminated)?);
    }
    Ok(layouts)
}

/// A struct whose fields are all alike holds what the type that it is `like` does.
fn packed(input: &DeriveInput, types: &[&Type], like: Option<&Type>) -> TokenStream {
    let name = &input.ident;
    let mut generics = input.generics.clone();
    let bounds = &mut generics.make_where_clause().predicates;
    for kind in types {
        bounds.push(parse_quote!(#kind: ::carry_chain::Packed));
    }
    bounds.push(parse_quote!(Self: ::core::marker::Copy + ::core::marker::Send + ::core::marker::Sync + 'static));
    let (parameters, arguments, bounds) = generics.split_for_impl();
    let like = like.cloned().unwrap_or(parse_quote!(::core::primitive::u8));
    quote! {
        // SAFETY: each field is `Packed`, and there is no padding between them.
        unsafe impl #parameters ::carry_chain::Packed for #name #arguments #bounds {
            type Family = <#like as ::carry_chain::Packed>::Family;
            const IS_BOOL: ::core::primitive::bool = <#like as ::carry_chain::Packed>::IS_BOOL;
            fn holds() -> ::carry_chain::__runtime::Holds {
                <#like as ::carry_chain::Packed>::holds()
            }
        }
        // SAFETY: as above.
        unsafe impl #parameters ::carry_chain::cudarc::driver::DeviceRepr for #name #arguments #bounds {}
        // SAFETY: as above.
        unsafe impl #parameters ::carry_chain::cudarc::driver::ValidAsZeroBits for #name #arguments #bounds {}
    }
}

fn checks(input: &DeriveInput, types: &[&Type], is_uniform: bool) -> TokenStream {
    let name = &input.ident;
    let has_no_padding =
        quote!(::core::mem::size_of::<#name>() == 0 #(+ ::core::mem::size_of::<#types>())*);
    let has_bools = quote!(false #(|| <#types as ::carry_chain::Packed>::IS_BOOL)*);
    quote! {
        const _: () = {
            ::core::assert!(#has_no_padding, "a row cannot have padding: reorder its fields, or fill the gaps");
            ::core::assert!(#is_uniform || !(#has_bools), "a row cannot mix `bool`s with other fields: use a `u32`");
        };
    }
}

/// A launcher takes the struct wherever it takes the type that it is `like`.
fn stands_for(input: &DeriveInput, like: &Type) -> TokenStream {
    let name = &input.ident;
    let runtime = quote!(::carry_chain::__runtime);
    let (_, arguments, _) = input.generics.split_for_impl();
    let implement = |more: Punctuated<syn::GenericParam, Token![,]>,
                     marker: TokenStream,
                     of: &dyn Fn(TokenStream) -> TokenStream| {
        let mut generics = input.generics.clone();
        generics.params.extend(more);
        let inner = of(quote!(#like));
        let outer = of(quote!(#name #arguments));
        generics
            .make_where_clause()
            .predicates
            .push(parse_quote!(Self: #inner));
        let (parameters, _, bounds) = generics.split_for_impl();
        quote!(#[doc(hidden)] impl #parameters #outer for #marker #bounds {})
    };
    let takes = |row| quote!(#runtime::Takes<#row>);
    let array_of = |row| quote!(#runtime::ArrayOf<#row, __Value>);
    let count = quote!(const __COUNT: ::core::primitive::usize);
    let scalar = implement(
        parse_quote!(__Limbs, __Width, __Modulus, __Form),
        quote!(#runtime::Scalar<__Limbs, __Width, __Modulus, __Form>),
        &takes,
    );
    let tower = implement(
        parse_quote!(__Base, #count, __Modulus),
        quote!(#runtime::Tower<__Base, __COUNT, __Modulus>),
        &takes,
    );
    let array = implement(
        parse_quote!(__Value, #count, __Inner),
        quote!(#runtime::Lengths<__COUNT, __Inner>),
        &array_of,
    );
    quote!(#scalar #tower #array)
}
