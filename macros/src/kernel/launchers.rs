//! The function that a declaration becomes, and the module beside it.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote};
use syn::Ident;
use syn::ext::IdentExt;

use super::read::Declaration;
use super::rows::{Generics, Rows};
use crate::tokens::unlinted;

/// All that the launchers need to know of a spec.
pub struct Kernel {
    /// For the docs.
    pub text: String,
    /// In the order of the parameters.
    pub operands: Vec<Rows>,
    pub results: Vec<Rows>,
    /// Whether each result is one row for the whole batch.
    pub gives_one_row: bool,
    /// The user's, with its bound and a comma, or nothing.
    pub type_parameter: TokenStream,
    /// The expression that gives the untyped kernel, inside the module.
    pub untyped: TokenStream,
    /// What else is in the module, and what is beside it.
    pub items: TokenStream,
    pub outside: TokenStream,
}

/// What follows the name of each launcher.
struct Signatures<'a> {
    facade: &'a TokenStream,
    kernel: &'a Kernel,
    /// The type parameters that the operands need.
    generics: Generics<'a>,
    operands: TokenStream,
}

pub fn write(facade: &TokenStream, declaration: &Declaration, kernel: Kernel) -> TokenStream {
    let Declaration {
        attributes,
        visibility,
        name,
        ..
    } = declaration;
    let parameters = Vec::from_iter(declaration.parameters.iter().map(unlinted));
    let results = Vec::from_iter((0..kernel.results.len()).map(result_name));
    let signatures = Signatures::new(facade, &kernel, &parameters);
    let to_vectors = signatures.returning("Row", |row| match kernel.gives_one_row {
        true => row,
        false => quote!(#facade::__runtime::Vec<#row>),
    });
    let to_buffers = signatures.returning("Packed", |row| quote!(#facade::Buffer<#row>));
    let to_places = signatures.writing(&results);

    let Kernel {
        text,
        untyped,
        items,
        outside,
        ..
    } = &kernel;
    let device = device_name();
    let names = parameters.iter().map(|name| name.unraw().to_string());
    let call = quote!(#untyped.on(#device) #(.operand(#names, #parameters))*);
    // Pairs nest to any depth, so there is no limit on the count of results.
    let nested = results
        .iter()
        .rfold(quote!(()), |rest, result| quote!((#result, #rest)));
    let flat = tuple(results.iter().map(ToTokens::to_token_stream));
    let on_the_host = match kernel.gives_one_row {
        true => tuple((results.iter()).map(|rows| quote!(#facade::__runtime::only_row(#rows)))),
        false => flat.clone(),
    };

    let conditions = Vec::from_iter(attributes.iter().filter(|x| x.path().is_ident("cfg")));
    let outside = (!outside.is_empty()).then(|| quote!(#(#conditions)* #outside));
    let module = unlinted(name);
    let summary = format!(
        "\n\nRuns this over batches, and returns the results on the host:\n\n```text\n{text}\n```"
    );
    let module_summary = format!("The code of the kernel `{name}`, and other ways to launch it.");
    quote! {
        #[allow(clippy::multiple_bound_locations, clippy::too_many_arguments, clippy::type_complexity)]
        #(#attributes)*
        #[doc = #summary]
        #visibility fn #name #to_vectors {
            #name::#call.run().map(|#nested| #on_the_host)
        }

        #outside

        #(#conditions)*
        #[doc = #module_summary]
        #[allow(clippy::multiple_bound_locations, clippy::too_many_arguments, clippy::type_complexity)]
        #visibility mod #module {
            #items

            /// Returns the results in new buffers on the device.
            pub fn on_device #to_buffers {
                self::#call.run().map(|#nested| #flat)
            }

            /// Writes the results to places that already have their length.
            pub fn launch #to_places {
                self::#call #(.output(#results))*.launch()
            }

            /// As `launch`, without the checks of residues and modulus: a bad row gets unspecified limbs.
            pub fn launch_unchecked #to_places {
                self::#call #(.output(#results))*.unchecked().launch()
            }
        }
    }
}

impl<'a> Signatures<'a> {
    fn new(facade: &'a TokenStream, kernel: &'a Kernel, parameters: &[Ident]) -> Self {
        let mut generics = Generics::new(facade);
        let rows = Vec::from_iter(kernel.operands.iter().map(|rows| generics.given(rows)));
        Self {
            facade,
            kernel,
            generics,
            operands: quote!(#(#parameters: impl #facade::Operand<'a, #rows>),*),
        }
    }

    /// For a launcher that gives each result as what `container` makes of its row, which has the trait `bound`.
    fn returning(
        &self,
        bound: &str,
        container: impl Fn(TokenStream) -> TokenStream,
    ) -> TokenStream {
        let mut generics = self.generics.clone();
        let bound = format_ident!("{bound}");
        let rows = self
            .kernel
            .results
            .iter()
            .map(|rows| generics.returned(rows, &bound));
        let returned = tuple(rows.map(container));
        self.signature(&generics, TokenStream::new(), returned)
    }

    /// For a launcher that takes a place for each result.
    fn writing(&self, results: &[Ident]) -> TokenStream {
        let facade = self.facade;
        let mut generics = self.generics.clone();
        let rows = Vec::from_iter(self.kernel.results.iter().map(|rows| generics.given(rows)));
        let outputs = quote!(#(#results: impl #facade::Output<'a, #rows>,)*);
        self.signature(&generics, outputs, quote!(()))
    }

    fn signature(
        &self,
        generics: &Generics,
        outputs: TokenStream,
        returned: TokenStream,
    ) -> TokenStream {
        let Self {
            facade, operands, ..
        } = self;
        let device = device_name();
        let own = &self.kernel.type_parameter;
        let names = generics.names();
        let bounds = generics.bounds();
        quote! {
            <'a, #own #(#names),*>(#device: &'a #facade::Device, #outputs #operands)
                -> ::core::result::Result<#returned, #facade::Error>
            where #(#bounds),*
        }
    }
}

fn device_name() -> Ident {
    Ident::new("device", Span::mixed_site())
}

fn result_name(index: usize) -> Ident {
    format_ident!("result_{index}", span = Span::mixed_site())
}

/// One thing alone, or several in parentheses.
fn tuple(parts: impl ExactSizeIterator<Item = TokenStream>) -> TokenStream {
    if parts.len() == 1 {
        quote!(#(#parts)*)
    } else {
        quote!((#(#parts),*))
    }
}
