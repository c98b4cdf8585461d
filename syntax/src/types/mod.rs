//! `struct NAME [mod MODULUS] over N limbs [, ITEM]... [{ fn NAME(OPERANDS) = EXPRESSION; ... }]`
//!
//! A type has no arithmetic of its own. Each operator and each `fn` is a formula whose tokens are
//! followed by those of the type's clauses.

mod body;
mod clauses;
mod over;

use num_bigint::BigUint;

use crate::parse::{lex, tokens_of};
use crate::read::text::spell;
use crate::read::token::{Cursor, assemble};
use crate::{Error, Modulus, Span, Spec, Token, parse_tokens};
use body::Body;
use clauses::Clauses;

pub use over::OverType;

/// What a macro or a command can be given.
#[derive(Clone, Debug)]
#[allow(
    clippy::large_enum_variant,
    reason = "there is one, and it is taken apart at once"
)]
pub enum Parsed<T> {
    /// Something to compute.
    Formula(T),
    /// A declaration that starts with `struct`.
    Type(TypeSpec),
}

/// A checked declaration of a type.
#[derive(Clone, Debug)]
pub struct TypeSpec {
    /// As the user spelled it, without `r#`.
    pub name: String,
    /// Where the name is written.
    pub name_span: Span,
    /// The attributes and the visibility before `struct`.
    pub prefix: Option<Span>,
    /// The clauses after the name, on one line: `mod bn254::Fq over 8 limbs, montgomery`.
    pub head: String,
    /// The declaration from `struct` on, on one line and without attributes.
    pub text: String,
    /// The end of that: the braces and what is in them, if anything is.
    pub body: String,
    /// The formula `a`, whose first operand and one result are values of the type. In every formula of
    /// the type, a run-time modulus is the last operand, and is prepared.
    pub value: Spec,
    /// In the order written.
    pub functions: Vec<Function>,
    /// The `const`s that are numbers or tables of them, in the order written.
    pub constants: Vec<Constant>,
    clauses: Clauses,
}

/// A `fn` of a type.
#[derive(Clone, Debug)]
pub struct Function {
    /// As the user spelled it, without `r#`.
    pub name: String,
    /// Where the name is written.
    pub span: Span,
    /// The attributes and the visibility before `fn`.
    pub prefix: Option<Span>,
    /// Its first operands are the parameters, in their order.
    pub spec: Spec,
    /// Whether its first parameter is `self`.
    pub is_method: bool,
}

/// A `const` of a type, as values of the type.
#[derive(Clone, Debug)]
pub struct Constant {
    /// As the user spelled it, without `r#`.
    pub name: String,
    /// Where the name is written.
    pub span: Span,
    /// The attributes and the visibility before `const`.
    pub prefix: Option<Span>,
    /// A table's lengths, outermost first.
    pub lengths: Vec<usize>,
    /// What each entry stores, in the order of storage.
    pub values: Vec<BigUint>,
}

/// Parses and checks a formula or a type. Spans are bytes of `source`.
pub fn parse_any(source: &str) -> Result<Parsed<Spec>, Vec<Error>> {
    parse_any_tokens(tokens_of(source)?)
}

/// Parses and checks a formula or a type. Spans are made from those of the tokens.
pub fn parse_any_tokens(
    tokens: impl IntoIterator<Item = Token>,
) -> Result<Parsed<Spec>, Vec<Error>> {
    let tokens = assemble(tokens)?;
    match TypeSpec::read(Cursor::new(&tokens, Span::default())) {
        Some(declared) => declared.map(Parsed::Type),
        None => parse_tokens(tokens).map(Parsed::Formula),
    }
}

/// Takes any attributes and a visibility.
fn take_prefix(input: &mut Cursor) -> Option<Span> {
    let start = *input;
    while input.has(0, "#") && input.has(1, "[") {
        input.take_until(|at| at > 1);
    }
    // A macro's `$vis` is in an invisible group, which may be empty.
    let mut rest = *input;
    if rest
        .group("(")
        .is_some_and(|inside| inside.is_empty() || inside.has(0, "pub"))
    {
        *input = rest;
    } else if input.eat("pub").is_some() {
        input.group("(");
    }
    let prefix = input.since(start);
    (!prefix.is_empty()).then(|| prefix.span())
}

/// Whether `input` starts with `struct` and a name. In `struct over 4 limbs` it is an operand.
pub(crate) fn declares_type(mut input: Cursor) -> bool {
    take_prefix(&mut input);
    let is_name = |name: &Token| name.is_free_name() && !name.is("over");
    input.has(0, "struct") && input.tokens.get(1).is_some_and(is_name)
}

/// The tokens of `text`, all at `span`.
fn placed(text: &str, span: Span) -> impl Iterator<Item = Token> {
    lex(text).map(move |token| Token::new(token.kind, token.text, span))
}

impl TypeSpec {
    /// The type that `input` declares, if it declares one.
    pub(crate) fn read(input: Cursor) -> Option<Result<Self, Vec<Error>>> {
        declares_type(input).then(|| Self::declaration(input))
    }

    fn declaration(mut input: Cursor) -> Result<Self, Vec<Error>> {
        let prefix = take_prefix(&mut input);
        let [_, name] = [(); 2].map(|()| input.take().expect("`struct` and a name"));
        if !input.has(0, "mod") && !input.has(0, "over") {
            return Err(input
                .expected("`mod MODULUS` or `over N limbs` after the name")
                .into());
        }
        let rest = input;
        let opens_body = |at: usize| {
            let last = &rest.tokens[at - 1];
            rest.has(at, "{") && !last.is("over") && (last.ends_value() || last.is(","))
        };
        let clauses = input.take_until(|at| at > 1 && opens_body(at) || rest.has(at, ";"));
        let body = match input.group("{") {
            Some(inside) => Body::read(inside, name)?,
            None => Body::default(),
        };
        input.eat(";");
        if !input.is_empty() {
            return Err(input.expected("the end of the type").into());
        }
        let clauses = match clauses.tokens {
            [clauses @ .., last] if last.is(",") => clauses,
            all => all,
        };
        let head = spell(clauses);
        let clauses = Clauses::read(clauses, name.span)?;
        Ok(Self {
            name: name.name().to_owned(),
            name_span: name.span,
            prefix,
            text: format!("struct {} {head}{}", name.text, body.text()),
            head,
            body: body.text(),
            value: clauses.formula("a", "", name.span)?,
            functions: body.functions(&clauses)?,
            constants: body.constants(&clauses.tokens),
            clauses,
        })
    }

    /// Whether it has `lanes` or a run-time modulus, so that a value is not just its limbs.
    pub fn is_grouped(&self) -> bool {
        self.value.lanes.is_some() || matches!(self.value.modulus, Some(Modulus::Operand(_)))
    }

    /// Whether one of its `fn`s or `const`s has this name.
    pub fn defines(&self, name: &str) -> bool {
        let mut functions = self.functions.iter();
        let mut constants = self.constants.iter();
        functions.any(|each| each.name == name) || constants.any(|each| each.name == name)
    }

    /// The spec of `expression` on values of this type, with any more `items`, such as `e: 2`.
    /// Every free name is an operand, whatever the generators are called, and is blamed on the
    /// type's name.
    pub fn formula(&self, expression: &str, items: &str) -> Result<Spec, Error> {
        let spec = self.clauses.formula(expression, items, self.name_span);
        spec.map_err(|mut errors| errors.remove(0))
    }
}
