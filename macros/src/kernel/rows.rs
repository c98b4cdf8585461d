//! The Rust types of a launcher's rows. The runtime's `row::marker` explains the traits named here.

use carry_chain_syntax::{Column, Shape, Spec};
use proc_macro2::{Ident, Literal, Span, TokenStream};
use quote::{format_ident, quote};

/// What the values of an operand or a result can be.
#[derive(Clone)]
pub enum Values {
    /// Only this type.
    Fixed(TokenStream),
    /// Any type that the caller chooses, and the same for all that have this `key`.
    Chosen {
        key: String,
        /// What must take that type, if the spec is known well enough.
        marker: Option<TokenStream>,
        /// The type of a result, if there is nothing to choose by.
        limbs: TokenStream,
    },
}

/// An operand or a result.
#[derive(Clone)]
pub struct Rows {
    pub values: Values,
    /// An array's lengths, outermost first.
    pub lengths: Vec<usize>,
}

/// The type parameters of one launcher.
#[derive(Clone)]
pub struct Generics<'a> {
    facade: &'a TokenStream,
    /// One for each kind of value, and one for each shape of array of it, by their keys.
    parameters: Vec<(String, Ident)>,
    bounds: Vec<TokenStream>,
}

impl<'a> Generics<'a> {
    pub fn new(facade: &'a TokenStream) -> Self {
        Self {
            facade,
            parameters: Vec::new(),
            bounds: Vec::new(),
        }
    }

    /// The type of a row that the caller passes. What is new gets a parameter.
    pub fn given(&mut self, rows: &Rows) -> TokenStream {
        let facade = self.facade;
        if let Values::Chosen { key, marker, .. } = &rows.values
            && self.find(key).is_none()
        {
            let name = self.add(key.clone());
            if let Some(marker) = marker {
                self.bounds
                    .push(quote!(#marker: #facade::__runtime::Takes<#name>));
            }
        }
        let value = self.value(&rows.values);
        if rows.lengths.is_empty() {
            return value;
        }
        let key = rows.array_key();
        let name = self.find(&key).unwrap_or_else(|| {
            let name = self.add(key);
            let wrap = |inner, length| quote!(#facade::__runtime::Lengths<#length, #inner>);
            let lengths = literals(&rows.lengths).rfold(quote!(()), wrap);
            self.bounds
                .push(quote!(#lengths: #facade::__runtime::ArrayOf<#name, #value>));
            name
        });
        quote!(#name)
    }

    /// The type of a row that a launcher makes, with the trait `bound`. It follows from those given.
    pub fn returned(&mut self, rows: &Rows, bound: &Ident) -> TokenStream {
        let facade = self.facade;
        let row = match self.find(&rows.array_key()) {
            Some(name) => quote!(#name),
            None => nest(self.value(&rows.values), &rows.lengths),
        };
        if !self.parameters.is_empty() {
            self.bounds.push(quote!(#row: #facade::#bound));
        }
        row
    }

    pub fn names(&self) -> impl Iterator<Item = &Ident> {
        self.parameters.iter().map(|(_, name)| name)
    }

    pub fn bounds(&self) -> &[TokenStream] {
        &self.bounds
    }

    /// A result of a kind that no operand has is of the first operand's family.
    fn value(&mut self, values: &Values) -> TokenStream {
        let facade = self.facade;
        let (key, marker, limbs) = match values {
            Values::Fixed(fixed) => return fixed.clone(),
            Values::Chosen { key, marker, limbs } => (key, marker, limbs),
        };
        match (self.find(key), marker, self.parameters.first()) {
            (Some(name), ..) => quote!(#name),
            (None, Some(marker), Some((_, first))) => {
                let beside = quote!(#facade::__runtime::Beside<<#first as #facade::Row>::Family>);
                self.bounds.push(quote!(#marker: #beside));
                quote!(<#marker as #beside>::Row)
            }
            _ => limbs.clone(),
        }
    }

    fn find(&self, key: &str) -> Option<Ident> {
        let parameter = self.parameters.iter().find(|(each, _)| each == key);
        parameter.map(|(_, name)| name.clone())
    }

    fn add(&mut self, key: String) -> Ident {
        let facade = self.facade;
        let name = format_ident!("Row{}", self.parameters.len(), span = Span::mixed_site());
        self.parameters.push((key, name.clone()));
        self.bounds.push(quote!(#name: #facade::Row));
        name
    }
}

impl Rows {
    fn array_key(&self) -> String {
        match &self.values {
            Values::Fixed(fixed) => format!("{:?} {fixed}", self.lengths),
            Values::Chosen { key, .. } => format!("{:?} {key}", self.lengths),
        }
    }
}

/// The type of a value that is one of Rust's own.
pub fn primitive(spec: &Spec, column: &Column) -> Option<TokenStream> {
    let name = match &column.scalar {
        Shape::Bool => "bool",
        Shape::Word => "u32",
        limbs => spec.native_type(limbs, column.value.signed)?,
    };
    let name = format_ident!("{name}");
    Some(coefficients(quote!(::core::primitive::#name), column))
}

/// `scalar`, or for an extension an array of it.
pub fn coefficients(scalar: TokenStream, column: &Column) -> TokenStream {
    match column.value.tower.is_empty() {
        true => scalar,
        false => nest(scalar, &[column.value.degree()]),
    }
}

/// Arrays with these lengths, outermost first.
pub fn nest(element: TokenStream, lengths: &[usize]) -> TokenStream {
    literals(lengths).rfold(element, |inner, length| quote!([#inner; #length]))
}

fn literals(lengths: &[usize]) -> impl DoubleEndedIterator<Item = Literal> {
    lengths.iter().copied().map(Literal::usize_unsuffixed)
}
