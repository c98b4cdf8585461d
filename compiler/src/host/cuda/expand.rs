//! Finds each `carry_chain!< >;` in CUDA C++ source, and leaves every other byte as it is.

use super::scan::Calls;
use super::statement;
use crate::print::cuda::PRELUDE;
use carry_chain_syntax::{Error, Span, Token, render, render_warnings, statement_end};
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
/// The rest of the text is kept, after what the expansions need and a `#line`, so that every line keeps
/// its number.
/// `path` is only the name that errors give the source, ours and the compiler's: no file is read.
///
/// # Errors
///
/// Those of all the faulty statements, drawn on `source`.
pub fn expand(source: &str, path: &str) -> Result<String, ExpandError> {
    Ok(expand_and_warn(source, path)?.text)
}

/// A source with its statements written out.
pub struct Expanded {
    /// What [`expand`] gives.
    pub text: String,
    /// Any warnings, drawn on the source.
    pub warnings: Option<String>,
}

/// [`expand`], with the warnings of the statements.
pub fn expand_and_warn(source: &str, path: &str) -> Result<Expanded, ExpandError> {
    let mut warnings = Vec::new();
    let mut output = String::new();
    let mut preamble = PRELUDE.to_owned();
    let mut errors = Vec::new();
    let mut copied = 0;
    let mut calls = Calls::new(source);
    while let Some((name, opener)) = calls.next() {
        let mut position = opener.span.end;
        let expansion = extent(source, name, &opener).and_then(|end| {
            position = end.end;
            let inside = Span {
                start: opener.span.end,
                end: end.start,
            };
            statement::expand(source, name.to(end), inside)
        });
        match expansion {
            Ok(expansion) => {
                preamble += &expansion.library;
                output += &source[copied..name.start];
                output += &expansion.text;
                warnings.extend(expansion.warning);
                copied = position;
            }
            Err(found) => errors.extend(found),
        }
        calls.skip_to(position);
        if errors.len() >= MOST_ERRORS {
            break;
        }
    }
    if !errors.is_empty() {
        errors.truncate(MOST_ERRORS);
        return Err(ExpandError(render(&errors, &drawable(source), path)));
    }
    let warnings =
        (!warnings.is_empty()).then(|| render_warnings(&warnings, &drawable(source), path));
    if copied == 0 {
        let text = source.to_owned();
        return Ok(Expanded { text, warnings });
    }
    let (mark, rest) = output.split_at(if output.starts_with('\u{feff}') { 3 } else { 0 });
    let text = [
        mark,
        &heading(&preamble, source, path),
        rest,
        &source[copied..],
    ]
    .concat();
    Ok(Expanded { text, warnings })
}

/// A lone CR ends a line too. This keeps every byte's position.
fn drawable(source: &str) -> String {
    let parts = source.split("\r\n").map(|part| part.replace('\r', "\n"));
    Vec::from_iter(parts).join("\r\n")
}

/// `preamble` with the line ends of `source`, and what gives the lines after it their numbers back.
fn heading(preamble: &str, source: &str, path: &str) -> String {
    let escaped = path.replace('\\', r"\\").replace('"', "\\\"");
    let quoted = format!(r#" "{}""#, escaped.replace(char::is_control, "?"));
    let name = if path.is_empty() { "" } else { &quoted };
    let end = match source.find(['\r', '\n']).map_or("\n", |at| &source[at..]) {
        rest if rest.starts_with("\r\n") => "\r\n",
        rest => &rest[..1],
    };
    // The caller may put this after other text.
    format!("\n{preamble}#line 1{name}\n").replace('\n', end)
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
