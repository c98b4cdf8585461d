//! A kernel whose spec says everything, and so is checked and compiled now.

use carry_chain_compiler::kernel::{check, plain};
use carry_chain_compiler::kind::Kind;
use carry_chain_compiler::rust::{form_type, modulus_type};
use carry_chain_syntax::{Column, Reach, Spec};
use proc_macro2::{Literal, TokenStream};
use quote::{format_ident, quote};
use syn::{Error, Result};

use super::launchers::Kernel;
use super::read::{Declaration, GENERIC_EXAMPLE};
use super::rows::{Rows, Values, coefficients, nest, primitive};
use crate::tokens::{Tokens, lex};

pub fn kernel(facade: &TokenStream, declaration: &Declaration, tokens: &Tokens) -> Result<Kernel> {
    if let Some(generic) = &declaration.generic {
        return Err(Error::new(generic.name.span(), GENERIC_EXAMPLE));
    }
    let spec = tokens.parse()?;
    let places = declaration.operand_places(&spec, tokens)?;
    let entry = declaration.entry();
    let located = |error| tokens.error(&error);
    // Work across rows, and with tables, has no module that others could launch.
    let ptx = match spec.check_inline() {
        Ok(()) => Some(plain(&spec, &entry, None).map_err(located)?.ptx),
        Err(_) => check(&spec).map(|()| None).map_err(located)?,
    };
    let ptx = ptx.iter();

    let operands = spec.operand_columns();
    let results = spec.result_columns();
    let rows = |column: &Column| Rows {
        values: values(facade, &spec, column, &results),
        lengths: column.lengths.clone(),
    };
    let text = &spec.text;
    Ok(Kernel {
        text: text.clone(),
        operands: places.iter().map(|&place| rows(&operands[place])).collect(),
        results: results.iter().map(rows).collect(),
        gives_one_row: spec.reach() == Reach::OneRow,
        type_parameter: TokenStream::new(),
        untyped: quote!(kernel()),
        outside: TokenStream::new(),
        items: quote! {
            /// The spec, on one line.
            pub const SPEC: &::core::primitive::str = #text;

            #(
            /// A module with one number a thread: result pointers, operand pointers in order
            /// of first use, then a `u64` count. The launchers may use a faster layout.
            pub const PTX: &::core::primitive::str = #ptx;
            )*

            /// The untyped kernel behind the launchers.
            pub fn kernel() -> &'static #facade::Kernel {
                static KERNEL: #facade::__runtime::OnceLock<#facade::Kernel> = #facade::__runtime::OnceLock::new();
                KERNEL.get_or_init(|| #facade::Kernel::declared(SPEC, #entry))
            }
        },
    })
}

fn values(facade: &TokenStream, spec: &Spec, column: &Column, results: &[Column]) -> Values {
    if let Some(fixed) = primitive(spec, column) {
        return Values::Fixed(fixed);
    }
    let value = &column.value;
    let mut kind = Kind::of(value);
    // Operands and results of one kind have one type, which must then suit the results.
    if results.iter().all(|result| result.value != *value) {
        kind = kind.as_operand();
    }
    let limb = format_ident!("u{}", spec.limb_bits);
    let limbs = nest(
        quote!(::core::primitive::#limb),
        &[value.bits / spec.limb_bits as usize],
    );
    let [bits, u64s, degree] =
        [value.bits, value.bits.div_ceil(64), value.degree()].map(Literal::usize_unsuffixed);
    let base = lex(&modulus_type(&kind.base()), facade);
    let form = lex(&form_type(&kind), facade);

    let path = quote!(#facade::__runtime);
    let mut marker = quote!(#path::Scalar<#limbs, #path::Bits<#bits, #u64s>, #base, #form>);
    if !value.tower.is_empty() {
        let tower = lex(&modulus_type(&kind), facade);
        marker = quote!(#path::Tower<#marker, #degree, #tower>);
    }
    Values::Chosen {
        key: value.to_string(),
        marker: Some(marker),
        limbs: coefficients(limbs, column),
    }
}
