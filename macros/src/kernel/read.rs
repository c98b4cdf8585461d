//! `pub fn name<F: Field>(a, b) = SPEC`

use carry_chain_syntax::{Shape, Spec, catalogue};
use proc_macro2::{Span, TokenStream};
use syn::ext::IdentExt;
use syn::parse::{Parse, ParseStream};
use syn::punctuated::Punctuated;
use syn::{Attribute, Error, Ident, Path, Result, Token, Visibility};

use crate::tokens::Tokens;

const EXAMPLE: &str = "as in `fn sub256(a, b) = a - b over 8 limbs;`";

pub const GENERIC_EXAMPLE: &str = "a kernel can be generic only in the type after `over`, as in \
    `fn f<F: Field>(a, b) = a * b over F;`: for a length, use `macro_rules!`, or `Kernel::new` at run time";

pub struct Declaration {
    pub attributes: Vec<Attribute>,
    pub visibility: Visibility,
    pub name: Ident,
    pub generic: Option<Generic>,
    pub parameters: Vec<Ident>,
    pub spec: TokenStream,
}

/// `<F: Field>`
pub struct Generic {
    pub name: Ident,
    pub sort: Sort,
}

/// Which types a kernel can be over.
#[derive(Clone, Copy, PartialEq)]
pub enum Sort {
    Field,
    Integer,
    Either,
}

fn expected(span: Span, what: &str) -> Error {
    Error::new(span, format!("expected {what}, {EXAMPLE}"))
}

impl Parse for Declaration {
    fn parse(input: ParseStream) -> Result<Self> {
        let instead = |what: &'static str| move |error: Error| expected(error.span(), what);
        let attributes = input.call(Attribute::parse_outer)?;
        let visibility = input.parse()?;
        input.parse::<Token![fn]>().map_err(instead("`fn`"))?;
        let name: Ident = input.parse().map_err(instead("the kernel's name"))?;
        let generic = match input.peek(Token![<]) {
            true => Some(
                input
                    .parse()
                    .map_err(|x| Error::new(x.span(), GENERIC_EXAMPLE))?,
            ),
            false => None,
        };
        if !input.peek(syn::token::Paren) {
            return Err(expected(name.span(), "a list of operands after the name"));
        }
        let list;
        syn::parenthesized!(list in input);
        let parameters = Punctuated::<Ident, Token![,]>::parse_terminated(&list).map_err(
            instead("only the operands' names, whose types come from the spec"),
        )?;
        let equals = input
            .parse::<Token![=]>()
            .map_err(instead("`=` and the spec"))?;
        if input.is_empty() {
            return Err(expected(equals.span, "the spec after `=`"));
        }
        Ok(Self {
            attributes,
            visibility,
            name,
            generic,
            parameters: parameters.into_iter().collect(),
            spec: input.parse()?,
        })
    }
}

impl Parse for Generic {
    fn parse(input: ParseStream) -> Result<Self> {
        input.parse::<Token![<]>()?;
        let name = input.parse()?;
        input.parse::<Token![:]>()?;
        let bound = input.call(Path::parse_mod_style)?;
        let last = &bound.segments.last().expect("a path has a name").ident;
        let sort = match &*last.to_string() {
            "Field" => Sort::Field,
            "Integer" => Sort::Integer,
            "Number" => Sort::Either,
            _ => return Err(Error::new(last.span(), "not one of the traits")),
        };
        input.parse::<Token![>]>()?;
        Ok(Self { name, sort })
    }
}

impl Declaration {
    /// What the PTX and profilers call it.
    pub fn entry(&self) -> String {
        let name = self.name.unraw().to_string();
        if name.is_ascii() {
            name
        } else {
            "kernel".into()
        }
    }

    /// Checks that `spec` suits a kernel, and that the parameters are its operands, in any order.
    /// Gives the place of each among those.
    pub fn operand_places(&self, spec: &Spec, tokens: &Tokens) -> Result<Vec<usize>> {
        let names = Vec::from_iter(self.parameters.iter().map(|x| x.unraw().to_string()));
        for operand in &spec.operands {
            let name = &operand.name;
            let refuse = |span, message: String| {
                Err(tokens.error(&carry_chain_syntax::Error::new(span, message)))
            };
            if let Some(span) = operand.binding {
                let advice = format!("make `{name}` a parameter, and pass `Shared(value)`");
                return refuse(span, format!("a kernel has no bindings: {advice}"));
            }
            if !names.contains(name) {
                let advice = format!(
                    "add it to the list after `{}`{}",
                    self.name,
                    catalogue::hint(name)
                );
                return refuse(
                    operand.span,
                    format!("`{name}` is not a parameter: {advice}"),
                );
            }
        }
        if spec.is_prepare() || spec.operands.iter().any(|x| x.shape == Shape::Prepared) {
            let message = "a kernel prepares its modulus itself: write `mod m`, without `prepare` or `prepared`";
            return Err(Error::new(self.name.span(), message));
        }

        let place = |(index, name): (usize, &String)| {
            let refuse = |fault: &str| {
                Error::new(self.parameters[index].span(), format!("`{name}` {fault}"))
            };
            if names[..index].contains(name) {
                return Err(refuse("is listed twice: remove one"));
            }
            let place = spec
                .operands
                .iter()
                .position(|operand| operand.name == *name);
            place.ok_or_else(|| refuse("is not used by the spec: use it or remove it"))
        };
        names.iter().enumerate().map(place).collect()
    }
}
