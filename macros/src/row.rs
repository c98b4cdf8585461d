//! The Rust types of a kernel's rows, and what lets a declared type be one.
//!
//! The runtime's `row::marker` explains the traits that are named here.

use std::hash::{DefaultHasher, Hash, Hasher};

use carry_chain_syntax::{Column, Shape, Spec, Value};
use proc_macro2::{Ident, Literal, Span, TokenStream};
use quote::{format_ident, quote};

/// The type parameters of one launcher: one for each kind of value that has limbs.
#[derive(Clone)]
pub struct Generics<'a> {
    facade: &'a TokenStream,
    spec: &'a Spec,
    kinds: Vec<(Value, Ident)>,
    bounds: Vec<TokenStream>,
}

impl<'a> Generics<'a> {
    pub fn new(facade: &'a TokenStream, spec: &'a Spec) -> Self {
        Self {
            facade,
            spec,
            kinds: Vec::new(),
            bounds: Vec::new(),
        }
    }

    /// The type of a row that the caller passes. A new kind of value gets a parameter.
    pub fn given(&mut self, column: &Column) -> TokenStream {
        if self.fixed(column).is_none() && self.parameter(&column.value).is_none() {
            let name = format_ident!("Row{}", self.kinds.len(), span = Span::mixed_site());
            let (facade, marker) = (self.facade, self.marker(&column.value));
            self.bounds
                .push(quote!(#marker: #facade::__runtime::Takes<#name>, #name: #facade::Row));
            self.kinds.push((column.value.clone(), name));
        }
        self.returned(column, "Row")
    }

    /// The type of a row that a launcher makes, with the trait `bound`. It follows from those given.
    pub fn returned(&mut self, column: &Column, bound: &str) -> TokenStream {
        if let Some(fixed) = self.fixed(column) {
            return nest(fixed, &column.lengths);
        }
        let (facade, marker) = (self.facade, self.marker(&column.value));
        let value = match (self.parameter(&column.value), self.kinds.first()) {
            (Some(parameter), _) => quote!(#parameter),
            (None, Some((_, first))) => {
                let beside = quote!(#facade::__runtime::Beside<<#first as #facade::Row>::Family>);
                self.bounds.push(quote!(#marker: #beside));
                quote!(<#marker as #beside>::Row)
            }
            (None, None) => {
                let (limb, count) = limbs(self.spec, &column.value);
                let degree = (!column.value.tower.is_empty()).then(|| column.value.degree());
                return nest(
                    nest(quote!([#limb; #count]), degree.as_slice()),
                    &column.lengths,
                );
            }
        };
        let (row, bound) = (nest(value, &column.lengths), format_ident!("{bound}"));
        self.bounds.push(quote!(#row: #facade::#bound));
        row
    }

    /// What follows a function's name, and its `where` clause.
    pub fn split(&self) -> (TokenStream, TokenStream) {
        let (names, bounds) = (self.kinds.iter().map(|kind| &kind.1), &self.bounds);
        (quote!(<'a, #(#names),*>), quote!(where #(#bounds),*))
    }

    fn parameter(&self, value: &Value) -> Option<Ident> {
        self.kinds
            .iter()
            .find(|kind| kind.0 == *value)
            .map(|kind| kind.1.clone())
    }

    /// The type of a value that is one of Rust's own.
    fn fixed(&self, column: &Column) -> Option<TokenStream> {
        let name = match &column.scalar {
            Shape::Bool => "bool",
            Shape::Word => "u32",
            limbs => self.spec.native_type(limbs, column.value.signed)?,
        };
        let degree = (!column.value.tower.is_empty()).then(|| column.value.degree());
        let name = format_ident!("{name}");
        Some(nest(quote!(::core::primitive::#name), degree.as_slice()))
    }

    fn marker(&self, value: &Value) -> TokenStream {
        let (limb, count) = limbs(self.spec, value);
        marker(self.facade, value, &quote!(#limb, #count))
    }
}

fn limbs(spec: &Spec, value: &Value) -> (TokenStream, Literal) {
    let limb = format_ident!("u{}", spec.limb_bits);
    (
        quote!(::core::primitive::#limb),
        Literal::usize_unsuffixed(value.bits / spec.limb_bits as usize),
    )
}

/// Arrays with these lengths, outermost first.
fn nest(element: TokenStream, lengths: &[usize]) -> TokenStream {
    let lengths = lengths
        .iter()
        .map(|&length| Literal::usize_unsuffixed(length));
    lengths.rfold(element, |inner, length| quote!([#inner; #length]))
}

/// `limbs` is the type and the count of a scalar's limbs.
fn marker(facade: &TokenStream, value: &Value, limbs: &TokenStream) -> TokenStream {
    let (path, mut hasher) = (quote!(#facade::__runtime), DefaultHasher::new());
    value.to_string().hash(&mut hasher);
    let field = Literal::u64_unsuffixed(hasher.finish());
    let [bits, u64s, degree] =
        [value.bits, value.bits.div_ceil(64), value.degree()].map(Literal::usize_unsuffixed);
    if !value.tower.is_empty() {
        let base = marker(facade, &value.base(), limbs);
        return quote!(#path::Tower<#base, #degree, #field>);
    }
    let form = match value {
        Value { scale: 1.., .. } => quote!(Montgomery<#bits, #u64s, #field>),
        Value {
            modulus: Some(_), ..
        }
        | Value { lazy: true, .. } => quote!(Plain<#bits, #u64s, #field>),
        Value { signed: true, .. } => quote!(Signed<#bits, #u64s>),
        _ => quote!(Unsigned<#bits, #u64s>),
    };
    quote!(#path::Limbs<#limbs, #path::#form>)
}

/// Makes the declared type `name`, whose formula `a` is `spec`, a row wherever there is a runtime.
pub fn implement(facade: &TokenStream, name: &TokenStream, spec: &Spec) -> TokenStream {
    let value = spec.result_columns().remove(0).value;
    let (kind, marker) = (
        value.to_string(),
        marker(facade, &value, &quote!(__Limb, __N)),
    );
    quote!(#facade::__row!(#name, #kind, [__Limb, const __N: ::core::primitive::usize] #marker);)
}
