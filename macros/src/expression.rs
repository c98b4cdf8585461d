//! `carry_chain!`: a call of a generated function.
//!
//! The function sits in a module of its own, where no name of the user's can reach it, and the
//! user's expressions are its arguments, outside the block that holds the module.

use carry_chain_compiler::Index;
use carry_chain_compiler::form::Form;
use carry_chain_compiler::generic::{self, Requirement};
use carry_chain_compiler::rust::{self, Target};
use carry_chain_syntax::{Parsed, Shape, Span, Spec};
use proc_macro2::{Literal, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::spanned::Spanned;

use crate::declaration;
use crate::tokens::{Tokens, lex};

/// `input` is `$crate`, then `host` or `gpu`, then what the user wrote.
pub fn expand(input: TokenStream) -> TokenStream {
    let mut input = input.into_iter();
    let (Some(facade), Some(target)) = (input.next(), input.next()) else {
        return quote!(::core::compile_error!("call this through `carry_chain!`"));
    };
    let facade = facade.into_token_stream();
    let target = if target.to_string() == "gpu" {
        Target::Gpu
    } else {
        Target::Host
    };
    let tokens = Tokens::new(input.collect()).with_hygiene();
    let expansion = tokens.parse_any().and_then(|parsed| match parsed {
        Parsed::Type(declaration) => declaration::expand(&facade, &tokens, &declaration, target),
        Parsed::Formula(spec) => {
            let tokens = &tokens;
            Call {
                facade,
                tokens,
                spec,
            }
            .expand(target)
        }
    });
    expansion.unwrap_or_else(|error| match error.into_compile_error() {
        errors if tokens.has_struct() => errors,
        errors => quote!({ #errors }),
    })
}

struct Call<'a> {
    facade: TokenStream,
    tokens: &'a Tokens,
    spec: Spec,
}

impl Call<'_> {
    fn expand(&self, target: Target) -> syn::Result<TokenStream> {
        let (spec, facade) = (&self.spec, &self.facade);
        // As in `format!`: bindings in the order written, then the names that are captured.
        let mut order: Vec<usize> = (0..spec.operands.len()).collect();
        order.sort_by_key(|&index| {
            spec.operands[index]
                .binding
                .map_or(usize::MAX, |span| span.start)
        });
        let function = rust::macro_function(spec, target, &order)
            .map_err(|error| self.tokens.error(&error))?;
        let function = lex(&function, facade);

        let checks = generic::requirements(spec)
            .into_iter()
            .map(|each| self.check(&each));
        let forms = Form::operands(spec);
        let operands = order
            .iter()
            .map(|&index| self.argument(index, &forms[index]));
        let lengths = spec.symbols.iter().map(|(span, _)| self.tokens.get(*span));
        let call = quote! {
            ({
                #(#checks)*
                { #[allow(clippy::all, clippy::pedantic)] mod carry_chain { #function } carry_chain::compute }
            })(#(#operands,)* #([(); #lengths],)*)
        };
        Ok(if spec.is_prepare() {
            quote!(#facade::__private::seal(#call))
        } else {
            call
        })
    }

    /// The user's tokens, and a span that blames them but draws no lint.
    fn blame(&self, span: Span) -> (TokenStream, proc_macro2::Span) {
        let tokens = self.tokens.get(span);
        let first = tokens
            .clone()
            .into_iter()
            .next()
            .expect("a span has a token");
        (
            tokens,
            proc_macro2::Span::call_site().located_at(first.span()),
        )
    }

    fn argument(&self, index: usize, form: &Form) -> TokenStream {
        let (operand, facade) = (&self.spec.operands[index], &self.facade);
        let (value, span) = self.blame(operand.binding.unwrap_or(operand.span));
        let primitive = |name: String| {
            let name = format_ident!("{name}");
            quote!(::core::primitive::#name)
        };
        let wanted = if form.is_prepared {
            let limb = primitive(format!("u{}", self.spec.limb_bits));
            let length = self.count(&generic::limbs(&self.spec.limbs));
            quote!(#facade::Prepared<{ #length }, #limb>)
        } else {
            let lengths = form.lengths.iter().map(|length| self.count(length));
            lengths.rfold(
                primitive(rust::scalar(form)),
                |inside, length| quote!([#inside; #length]),
            )
        };
        let modulus = lex(&rust::modulus_type(&form.kind), facade);
        let stored = lex(&rust::form_type(&form.kind), facade);
        // With the name's own span, an error underlines it. A binding's would draw lints.
        let reference = match operand.binding {
            Some(_) => quote_spanned!(span=> &(#value)),
            None => quote_spanned!(value.span()=> &#value),
        };
        let read = quote_spanned!(span=> #facade::__private::Operand::<#wanted, #modulus, #stored>::read(#reference));
        match operand.shape {
            Shape::Prepared => quote!(#facade::__private::open(#read)),
            _ => read,
        }
    }

    fn count(&self, count: &Index) -> TokenStream {
        match (count, count.constant()) {
            (Index::Symbol(span), _) => self.tokens.get(*span),
            (_, Some(limbs)) => Literal::u32_unsuffixed(limbs).into_token_stream(),
            _ => unreachable!("a length is a symbol or a number"),
        }
    }

    fn check(&self, requirement: &Requirement) -> TokenStream {
        let (message, (_, span)) = (&requirement.message, self.blame(requirement.span));
        let counts = requirement.ascending.iter().map(|count| self.count(count));
        let facade = &self.facade;
        quote_spanned! {span=>
            const { ::core::assert!(#facade::__private::is_ascending(&[#(#counts),*]), #message) };
        }
    }
}
