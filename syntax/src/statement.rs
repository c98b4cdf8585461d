//! The CUDA C++ form, `carry_chain!< d, borrow = SPEC >;`.

use crate::parse::read;
use crate::token::{Cursor, assemble};
use crate::{Error, Lexer, Span, Spec, TokenKind};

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
    let tokens = assemble(Lexer::new(source, within))?;
    let mut input = Cursor::new(&tokens, within);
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
    let spellings: Vec<_> = names.iter().map(|token| token.name()).collect();
    let (spec, declarations) = read(input, &spellings)?;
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
    let mut destinations = vec![];
    for (index, (token, shape)) in names.iter().zip(shapes).enumerate() {
        let name = token.name();
        if name != "_" && spellings[..index].contains(&name) {
            return Err(token
                .error(format!(
                    "`{name}` is a destination twice: give each result its own"
                ))
                .into());
        }
        let declaration = declarations.get(name);
        if let Some((declared, span)) =
            declaration.and_then(|declaration| declaration.shape.as_ref())
            && *declared != shape
            && spec.operands.iter().all(|operand| operand.name != name)
        {
            return Err(Error::new(
                *span,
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
