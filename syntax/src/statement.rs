//! The CUDA C++ form, `carry_chain!< d, borrow = SPEC >;`.

use std::collections::HashSet;

use crate::check::check;
use crate::parse::Tree;
use crate::read::declaration::Layout;
use crate::read::token::{Cursor, assemble};
use crate::{Error, Length, Lexer, Parsed, Shape, Span, Spec, Token, TokenKind, TypeSpec};

/// A spec with the places that its results go to.
#[derive(Clone, Debug)]
pub struct Statement {
    /// One for each of [`Spec::result_shapes`].
    pub destinations: Vec<Destination>,
    /// What follows `=`.
    pub spec: Spec,
}

/// Where a result goes. One that is also an operand has that operand's binding.
#[derive(Clone, Debug)]
pub struct Destination {
    /// Its name, which is `_` if the result is not wanted.
    pub name: String,
    /// Where it is named, before `=`.
    pub span: Span,
    /// The C++ after `name =` among the items.
    pub binding: Option<Span>,
}

/// The place of the first `>;` outside brackets, strings and comments, from byte `start` on.
/// There is none if another `;` or an unopened bracket comes first.
pub fn statement_end(source: &str, start: usize) -> Option<Span> {
    let (mut depth, mut angle) = (0usize, None);
    for token in Lexer::new(
        source,
        Span {
            start,
            end: source.len(),
        },
    ) {
        match token.kind {
            TokenKind::Open => depth += 1,
            TokenKind::Close => depth = depth.checked_sub(1)?,
            _ if depth == 0 && token.is(";") => {
                return angle.map(|angle: Span| angle.to(token.span));
            }
            _ => {}
        }
        angle = token.is(">").then_some(token.span);
    }
    None
}

/// Parses the bytes `within` of `source`, which lie between `!<` and `>;`. Spans are bytes of `source`.
pub fn parse_statement(source: &str, within: Span) -> Result<Statement, Vec<Error>> {
    statement(Cursor::new(&tokens(source, within)?, within))
}

/// [`parse_statement`], for what may also be the declaration of a type.
pub fn parse_cuda(source: &str, within: Span) -> Result<Parsed<Statement>, Vec<Error>> {
    let tokens = tokens(source, within)?;
    let input = Cursor::new(&tokens, within);
    match TypeSpec::read(input) {
        Some(declared) => declared.map(Parsed::Type),
        None => statement(input).map(Parsed::Formula),
    }
}

fn tokens(source: &str, within: Span) -> Result<Vec<Token>, Error> {
    assemble(Lexer::new(source, within).map(|mut token| {
        token.in_cpp = true;
        token
    }))
}

fn statement(mut input: Cursor) -> Result<Statement, Vec<Error>> {
    let (start, mut names) = (input.here(), vec![]);
    loop {
        let name = input
            .take()
            .filter(|token| token.is_name() && (input.has(0, ",") || input.has(0, "=")));
        let advice = "start with plain names and `=`, as in `d, borrow = a - b over 4 limbs, carry_out`, and bind a name to anything else with an item such as `d = r.limbs`";
        names
            .push(name.ok_or_else(|| Error::new(start, format!("missing destination: {advice}")))?);
        if input.take().is_some_and(|token| token.is("=")) {
            break;
        }
    }
    let tree = Tree::read(input)?;
    let spec = check(&tree, &names.iter().map(|token| token.name()).collect())?;
    let shapes = spec.result_shapes();
    if shapes.len() != names.len() {
        let (results, span) = (shapes.len(), start.to(names[names.len() - 1].span));
        let noun = if results == 1 { "result" } else { "results" };
        let message = format!(
            "the spec has {results} {noun}: name one destination for each, not {}",
            names.len()
        );
        return Err(Error::new(span, message).into());
    }
    let operands: HashSet<_> = spec.operands.iter().map(|operand| &*operand.name).collect();
    let (mut destinations, mut seen) = (vec![], HashSet::new());
    for (token, shape) in names.iter().zip(shapes) {
        let name = token.name();
        if name != "_" && !seen.insert(name) {
            return Err(token
                .error(format!(
                    "`{name}` is a destination twice: give each result its own"
                ))
                .into());
        }
        let declaration = tree.items.declarations.get(name);
        if let Some(layout) = declaration.and_then(|declaration| declaration.layout.as_ref())
            && whole(layout, &spec) != shape
            && !operands.contains(name)
        {
            return Err(Error::new(
                layout.span,
                format!("the result that goes to `{name}` has another width: remove this one"),
            )
            .into());
        }
        let binding = declaration.and_then(|declaration| declaration.binding);
        destinations.push(Destination {
            name: name.to_owned(),
            span: token.span,
            binding,
        });
    }
    Ok(Statement { destinations, spec })
}

/// How a result that is declared with `layout` would be stored.
fn whole(layout: &Layout, spec: &Spec) -> Shape {
    let count = layout.dimensions.iter().product::<usize>() * spec.degree();
    match layout
        .shape
        .clone()
        .unwrap_or(Shape::Limbs(spec.limbs.clone()))
    {
        Shape::Limbs(Length::Literal(limbs)) => Shape::Limbs(Length::Literal(limbs * count as u32)),
        shape => shape,
    }
}
