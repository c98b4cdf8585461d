//! A kernel that is `over` a type. A macro cannot see what a type is, so the runtime puts the spec
//! together at the first call.
//!
//! Here the formula is checked over a stand-in, which also shows which operands and results are
//! values of the type: those that are of the stand-in at two different widths.

use carry_chain_syntax::{Column, OverType, Reach, Spec, parse};
use proc_macro2::TokenStream;
use quote::quote;
use syn::{Error, Result, Type, Visibility};

use super::launchers::Kernel;
use super::read::{Declaration, GENERIC_EXAMPLE, Sort};
use super::rows::{Rows, Values, primitive};
use crate::tokens::Tokens;

/// Each sort, with the clauses before `over N limbs` and after it. The first that takes the formula
/// stands in.
const STAND_INS: [(Sort, &str, &str); 5] = [
    (Sort::Field, "mod babybear::Fq", ", montgomery"),
    (
        Sort::Field,
        "mod babybear::Fq",
        ", montgomery, adjoin _generator.pow(2) = 31",
    ),
    (
        Sort::Field,
        "mod babybear::Fq",
        ", montgomery, adjoin _generator.pow(12) = 31",
    ),
    (Sort::Integer, "", ""),
    (Sort::Integer, "", ", signed"),
];

/// The formula over a stand-in of one width.
struct Trial {
    spec: Spec,
    /// A value of the stand-in.
    own: Column,
}

impl Trial {
    fn new(formula: &OverType, clauses: &str, tokens: &Tokens) -> Result<Self> {
        let value = parse(&format!("a {clauses}")).expect("a stand-in is a type");
        Ok(Self {
            spec: formula
                .with(clauses)
                .map_err(|errors| tokens.errors(&errors))?,
            own: value.result_columns().remove(0),
        })
    }

    fn columns(&self) -> Vec<Column> {
        [self.spec.operand_columns(), self.spec.result_columns()].concat()
    }
}

/// The formula at two widths, or the errors of the first stand-in if none takes it.
fn trials(formula: &OverType, sort: Sort, tokens: &Tokens) -> Result<[Trial; 2]> {
    let mut first_error = None;
    for (_, before, after) in STAND_INS
        .iter()
        .filter(|x| sort == Sort::Either || sort == x.0)
    {
        let over = |limbs| {
            Trial::new(
                formula,
                &format!("{before} over {limbs} limbs{after}"),
                tokens,
            )
        };
        match over(13).and_then(|narrow| Ok([narrow, over(14)?])) {
            Ok(both) => return Ok(both),
            Err(error) => first_error = first_error.or(Some(error)),
        }
    }
    Err(first_error.expect("each sort has a stand-in"))
}

pub fn kernel(
    facade: &TokenStream,
    declaration: &Declaration,
    tokens: &Tokens,
    formula: &OverType,
) -> Result<Kernel> {
    let written = tokens.get(formula.type_span);
    if syn::parse2::<Type>(written.clone()).is_err() {
        return Err(tokens.parse().expect_err("it has no count of limbs"));
    }
    let generic = declaration.generic.as_ref();
    if let Some(generic) = generic.filter(|generic| generic.name != written.to_string()) {
        return Err(Error::new(generic.name.span(), GENERIC_EXAMPLE));
    }
    let sort = generic.map_or(Sort::Either, |generic| generic.sort);
    let [narrow, wide] = trials(formula, sort, tokens)?;
    let places = declaration.operand_places(&narrow.spec, tokens)?;

    let runtime = quote!(#facade::__runtime);
    let naming = Naming::new(facade, declaration, &written);
    let own = &naming.own;
    let rows = |(column, at_other_width): (Column, Column)| {
        let is_own = column.value == narrow.own.value && at_other_width.value == wide.own.value;
        let values = match primitive(&narrow.spec, &column) {
            Some(fixed) => Values::Fixed(fixed),
            None if is_own => Values::Fixed(own.clone()),
            None => Values::Chosen {
                key: format!("{} {}", column.value, at_other_width.value),
                marker: None,
                limbs: quote!(<#own as #runtime::Over>::Words),
            },
        };
        let lengths = column.lengths;
        Rows { values, lengths }
    };
    let mut operands = Vec::from_iter(narrow.columns().into_iter().zip(wide.columns()).map(rows));
    let results = operands.split_off(narrow.spec.operands.len());

    let Naming {
        parameter,
        argument,
        outside,
        inside,
        ..
    } = &naming;
    let entry = declaration.entry();
    let text = formula.formula();
    let items = formula.items();
    Ok(Kernel {
        text: format!(
            "{text} over {}{items}",
            written.to_string().replace(" :: ", "::")
        ),
        operands: places
            .iter()
            .map(|&place| operands[place].clone())
            .collect(),
        results,
        gives_one_row: narrow.spec.reach() == Reach::OneRow,
        type_parameter: parameter.clone(),
        untyped: quote!(kernel::<#argument>()?),
        outside: outside.clone(),
        items: quote! {
            #inside

            /// The untyped kernel behind the launchers, unless the type cannot have this formula.
            pub fn kernel<#parameter>() -> ::core::result::Result<&'static #facade::Kernel, #facade::Error> {
                static KERNELS: #runtime::Kernels = #runtime::Kernels::new(#entry, #text, #items);
                KERNELS.over::<#own>()
            }
        },
    })
}

/// How the launchers name the type, both in the kernel's module and outside it.
#[derive(Default)]
struct Naming {
    own: TokenStream,
    /// If it is a type parameter: with its bound and a comma, and alone.
    parameter: TokenStream,
    argument: TokenStream,
    /// The items that this takes.
    outside: TokenStream,
    inside: TokenStream,
}

impl Naming {
    fn new(facade: &TokenStream, declaration: &Declaration, written: &TokenStream) -> Self {
        let runtime = quote!(#facade::__runtime);
        if let Some(generic) = &declaration.generic {
            let bound = match generic.sort {
                Sort::Field => quote!(#runtime::OverField),
                Sort::Integer => quote!(#runtime::OverInteger),
                Sort::Either => quote!(#runtime::Over),
            };
            return Self {
                own: written.clone(),
                parameter: quote!(#written: #bound,),
                argument: written.clone(),
                ..Self::default()
            };
        }
        // A module cannot see the names of a function around it, so the type comes in by an impl.
        let module = &declaration.name;
        let visibility = match declaration.visibility {
            Visibility::Inherited => quote!(pub(super)),
            _ => quote!(pub),
        };
        Self {
            own: quote!(#module::Value),
            outside: quote!(impl #runtime::Named for #module::Marker { type Type = #written; }),
            inside: quote! {
                // The launchers have the same signatures here as outside.
                mod #module { pub use super::Value; }

                #[doc(hidden)]
                #visibility enum Marker {}

                /// The type after `over`.
                pub type Value = <Marker as #runtime::Named>::Type;
            },
            ..Self::default()
        }
    }
}
