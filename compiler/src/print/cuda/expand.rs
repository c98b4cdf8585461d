//! Finds each `carry_chain!< >;` in CUDA C++ source, and leaves every other byte as it is.

use super::statement;
use carry_chain_syntax::{Error, Lexer, Span, Token, render, statement_end};
use std::fmt;

/// Drawing an error reads the source up to it, and nobody reads more than these.
const MOST_ERRORS: usize = 50;

/// The faults in a source's statements. It displays as a compiler would draw them.
#[derive(Clone)]
pub struct ExpandError(String);

impl fmt::Display for ExpandError {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

/// The drawing again, since this is what `unwrap` and a failing `main` print.
impl fmt::Debug for ExpandError {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "\n{self}\n")
    }
}

impl std::error::Error for ExpandError {}

/// Expands each `carry_chain!< d = a - b over 4 limbs >;` in the CUDA C++ `source`.
///
/// The rest of the text is kept, and every line keeps its number. `path` is only the name that
/// errors give the source: no file is read.
///
/// # Errors
///
/// Those of all the faulty statements, drawn on `source`.
pub fn expand(source: &str, path: &str) -> Result<String, ExpandError> {
    let (mut output, mut errors) = (String::new(), vec![]);
    let (mut copied, mut position) = (0, 0);
    while let Some((name, opener)) = next_call(source, position) {
        position = opener.span.end;
        let expansion = extent(source, name, &opener).and_then(|end| {
            position = end.end;
            let inside = Span {
                start: opener.span.end,
                end: end.start,
            };
            statement::expand(source, name.to(end), inside)
        });
        match expansion {
            Ok(text) => {
                output += &source[copied..name.start];
                output += &text;
                copied = position;
            }
            Err(found) => errors.extend(found),
        }
        if errors.len() >= MOST_ERRORS {
            break;
        }
    }
    if !errors.is_empty() {
        errors.truncate(MOST_ERRORS);
        return Err(ExpandError(render(&errors, source, path)));
    }
    Ok(output + &source[copied..])
}

/// The next `carry_chain!` from byte `start` on, and the bracket after it.
fn next_call(source: &str, start: usize) -> Option<(Span, Token)> {
    let end = source.len();
    let (mut name, mut call) = (None, None);
    for token in Lexer::new(source, Span { start, end }) {
        if let Some(call) = call
            && ["<", "(", "[", "{"].contains(&&*token.text)
        {
            return Some((call, token));
        }
        call = name
            .filter(|_| token.text == "!")
            .map(|name: Span| name.to(token.span));
        name = (token.text == "carry_chain").then_some(token.span);
    }
    None
}

/// Where the `>;` is that ends the statement.
fn extent(source: &str, name: Span, opener: &Token) -> Result<Span, Vec<Error>> {
    let example = "`carry_chain!< d = a - b over 4 limbs >;`";
    if opener.text != "<" {
        let message = format!("in CUDA C++ this is a statement in angle brackets: write {example}");
        return Err(Error::new(opener.span, message).into());
    }
    let message = format!("this statement has no `>;` outside brackets: end it as in {example}");
    let unended = || Error::new(name.to(opener.span), message).into();
    statement_end(source, opener.span.end).ok_or_else(unended)
}
