//! `kernel!`: for each declaration, a typed launcher and a module of the same name.

use carry_chain_compiler::kernel;
use carry_chain_syntax::{Column, Shape, Spec, catalogue};
use proc_macro2::{Span, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote};
use syn::ext::IdentExt;
use syn::parse::{Parse, ParseStream, Parser};
use syn::punctuated::Punctuated;
use syn::{Attribute, Error, Ident, Result, Token, Visibility};

use crate::row::Generics;
use crate::tokens::{Tokens, unlinted};

const EXAMPLE: &str = "as in `fn sub256(a, b) = a - b over 8 limbs;`";

/// `input` is the facade's `$crate`, and then the user's tokens.
pub fn expand(input: TokenStream) -> TokenStream {
    let mut trees = input.into_iter();
    let facade = trees.next().into_token_stream();
    let trees: Vec<_> = trees.collect();
    let is_end = |tree: &TokenTree| matches!(tree, TokenTree::Punct(mark) if mark.as_char() == ';');
    let declaration = |trees: &[TokenTree]| {
        let declaration = Declaration::parse.parse2(trees.iter().cloned().collect());
        declaration
            .and_then(|declaration| declaration.expand(&facade))
            .unwrap_or_else(Error::into_compile_error)
    };
    trees
        .split(is_end)
        .filter(|trees| !trees.is_empty())
        .map(declaration)
        .collect()
}

/// `pub fn name(a, b) = SPEC`
struct Declaration {
    attributes: Vec<Attribute>,
    visibility: Visibility,
    name: Ident,
    parameters: Vec<Ident>,
    spec: TokenStream,
}

impl Parse for Declaration {
    fn parse(input: ParseStream) -> Result<Self> {
        let expected =
            |span: Span, what: &str| Error::new(span, format!("expected {what}, {EXAMPLE}"));
        let attributes = input.call(Attribute::parse_outer)?;
        let visibility = input.parse()?;
        input
            .parse::<Token![fn]>()
            .map_err(|error| expected(error.span(), "`fn`"))?;
        let name: Ident = input
            .parse()
            .map_err(|error| expected(error.span(), "the kernel's name"))?;
        if input.peek(Token![<]) {
            return Err(input.error(
                "a kernel cannot be generic: use `macro_rules!`, or `Kernel::new` at run time",
            ));
        } else if !input.peek(syn::token::Paren) {
            return Err(expected(name.span(), "a list of operands after the name"));
        }
        let list;
        syn::parenthesized!(list in input);
        let parameters =
            Punctuated::<Ident, Token![,]>::parse_terminated(&list).map_err(|error| {
                expected(
                    error.span(),
                    "only the operands' names, whose types come from the spec",
                )
            })?;
        let equals = input
            .parse::<Token![=]>()
            .map_err(|error| expected(error.span(), "`=` and the spec"))?;
        if input.is_empty() {
            return Err(expected(equals.span, "the spec after `=`"));
        }
        Ok(Self {
            attributes,
            visibility,
            name,
            parameters: parameters.into_iter().collect(),
            spec: input.parse()?,
        })
    }
}

impl Declaration {
    fn expand(&self, facade: &TokenStream) -> Result<TokenStream> {
        let tokens = Tokens::new(self.spec.clone());
        let spec = tokens.parse()?;
        let entry = Some(self.name.unraw().to_string())
            .filter(|name| name.is_ascii())
            .unwrap_or("kernel".into());
        let operand_columns = self.parameter_columns(&spec, &tokens)?;
        let located = |error| tokens.error(&error);
        let ptx = kernel::plain(&spec, &entry, None).map_err(located)?.ptx;
        let result_columns = spec.result_columns();
        if spec.is_prepare()
            || operand_columns
                .iter()
                .any(|column| column.scalar == Shape::Prepared)
        {
            let message = "a kernel prepares its modulus itself: write `mod m`, without `prepare` or `prepared`";
            return Err(Error::new(self.name.span(), message));
        }
        let mut generics = Generics::new(facade, &spec);
        let operand_types =
            Vec::from_iter(operand_columns.iter().map(|column| generics.given(column)));

        let Self {
            attributes,
            visibility,
            name,
            ..
        } = self;
        let parameters = Vec::from_iter(self.parameters.iter().map(unlinted));
        let module = unlinted(name);
        let device = Ident::new("device", Span::mixed_site());
        let results: Vec<_> = (0..result_columns.len())
            .map(|index| format_ident!("result_{index}", span = Span::mixed_site()))
            .collect();
        let names = parameters
            .iter()
            .map(|parameter| parameter.unraw().to_string());
        let operands = quote!(#(#parameters: impl #facade::Operand<'a, #operand_types>),*);
        let bind = quote!(on(#device) #(.operand(#names, #parameters))*);
        // Pairs nest to any depth, so there is no limit on the count of results.
        let nested = results
            .iter()
            .rfold(quote!(()), |rest, result| quote!((#result, #rest)));
        let returning = |container: TokenStream, bound: &str| {
            let mut generics = generics.clone();
            let rows = result_columns
                .iter()
                .map(|column| generics.returned(column, bound));
            let returned = tuple(rows.map(|row| quote!(#container<#row>)));
            let (parameters, bounds) = generics.split();
            quote!(#parameters(#device: &'a #facade::Device, #operands) -> ::core::result::Result<#returned, #facade::Error> #bounds)
        };
        let to_vectors = returning(quote!(#facade::__runtime::Vec), "Row");
        let to_buffers = returning(quote!(#facade::Buffer), "Packed");
        let to_places = {
            let rows = Vec::from_iter(result_columns.iter().map(|column| generics.given(column)));
            let (parameters, bounds) = generics.split();
            let outputs = quote!(#(#results: impl #facade::Output<'a, #rows>,)*);
            quote!(#parameters(#device: &'a #facade::Device, #outputs #operands) -> ::core::result::Result<(), #facade::Error> #bounds)
        };
        let flat = tuple(results.iter().map(ToTokens::to_token_stream));
        let conditions: Vec<_> = attributes
            .iter()
            .filter(|attribute| attribute.path().is_ident("cfg"))
            .collect();
        let text = &spec.text;
        let summary = format!(
            "\n\nRuns this over batches, and returns the results on the host:\n\n```text\n{text}\n```"
        );
        let module_summary =
            format!("The code of the kernel `{name}`, and other ways to launch it.");

        Ok(quote! {
            #[allow(clippy::too_many_arguments, clippy::type_complexity)]
            #(#attributes)*
            #[doc = #summary]
            #visibility fn #name #to_vectors {
                #name::kernel().#bind.run().map(|#nested| #flat)
            }

            #(#conditions)*
            #[doc = #module_summary]
            #[allow(clippy::too_many_arguments, clippy::type_complexity)]
            #visibility mod #module {
                /// The spec, on one line.
                pub const SPEC: &::core::primitive::str = #text;

                /// A module with one number a thread: result pointers, operand pointers in order
                /// of first use, then a `u64` count. The launchers may use a faster layout.
                pub const PTX: &::core::primitive::str = #ptx;

                /// The untyped kernel behind the launchers.
                pub fn kernel() -> &'static #facade::Kernel {
                    static KERNEL: #facade::__runtime::OnceLock<#facade::Kernel> = #facade::__runtime::OnceLock::new();
                    KERNEL.get_or_init(|| #facade::Kernel::declared(SPEC, #entry))
                }

                /// Returns the results in new buffers on the device.
                pub fn on_device #to_buffers {
                    self::kernel().#bind.run().map(|#nested| #flat)
                }

                /// Writes the results to places that already have the batch's length.
                pub fn launch #to_places {
                    self::kernel().#bind #(.output(#results))*.launch()
                }

                /// As `launch`, without the checks of residues and modulus: a bad row gets unspecified limbs.
                pub fn launch_unchecked #to_places {
                    self::kernel().#bind #(.output(#results))*.unchecked().launch()
                }
            }
        })
    }

    /// Checks that the parameters are the operands, in any order, and gives the column of each.
    fn parameter_columns(&self, spec: &Spec, tokens: &Tokens) -> Result<Vec<Column>> {
        let names: Vec<_> = self
            .parameters
            .iter()
            .map(|parameter| parameter.unraw().to_string())
            .collect();
        for operand in &spec.operands {
            let name = &operand.name;
            let (span, message) = match operand.binding {
                Some(span) => (
                    span,
                    format!(
                        "a kernel has no bindings: make `{name}` a parameter, and pass `Shared(value)`"
                    ),
                ),
                None if names.contains(name) => continue,
                None => (
                    operand.span,
                    format!(
                        "`{name}` is not a parameter: add it to the list after `{}`{}",
                        self.name,
                        catalogue::hint(name)
                    ),
                ),
            };
            return Err(tokens.error(&carry_chain_syntax::Error::new(span, message)));
        }
        let columns = spec.operand_columns();
        let column = |(index, name): (usize, &String)| {
            let refuse = |fault: &str| {
                Error::new(self.parameters[index].span(), format!("`{name}` {fault}"))
            };
            match spec
                .operands
                .iter()
                .position(|operand| operand.name == *name)
            {
                _ if names[..index].contains(name) => Err(refuse("is listed twice: remove one")),
                Some(position) => Ok(columns[position].clone()),
                None => Err(refuse("is not used by the spec: use it or remove it")),
            }
        };
        names.iter().enumerate().map(column).collect()
    }
}

/// One thing alone, or several in parentheses.
fn tuple(parts: impl ExactSizeIterator<Item = TokenStream>) -> TokenStream {
    if parts.len() == 1 {
        quote!(#(#parts)*)
    } else {
        quote!((#(#parts),*))
    }
}
