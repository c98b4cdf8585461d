//! Draws errors on their source.

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};

use crate::Error;

/// Drawing an error reads all of the source, so only this many are drawn.
const MOST_DRAWN: usize = 20;

/// `errors` as rustc would show them. Their spans are bytes of `source`, which is called `path`.
pub fn render(errors: &[Error], source: &str, path: &str) -> String {
    draw_all(&Level::ERROR, "errors", errors, source, path)
}

/// The same for what stops nothing.
pub fn render_warnings(warnings: &[Error], source: &str, path: &str) -> String {
    draw_all(&Level::WARNING, "warnings", warnings, source, path)
}

fn draw_all(level: &Level, noun: &str, errors: &[Error], source: &str, path: &str) -> String {
    let draw = |error: &Error| {
        let start = source.floor_char_boundary(error.span.start);
        let end = source.floor_char_boundary(error.span.end).max(start);
        let underline = AnnotationKind::Primary.span(start..end);
        let snippet = Snippet::source(source).path(path).annotation(underline);
        let report = [level.clone().primary_title(&error.message).element(snippet)];
        Renderer::plain().render(&report)
    };
    let mut parts = Vec::from_iter(errors.iter().take(MOST_DRAWN).map(draw));
    if errors.len() > MOST_DRAWN {
        let count = errors.len();
        parts.push(format!(
            "These are the first {MOST_DRAWN} of {count} {noun}."
        ));
    }
    parts.join("\n\n")
}
