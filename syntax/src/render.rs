//! Draws errors on their source.

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};

use crate::Error;

/// `errors` as rustc would show them. Their spans are bytes of `source`, which is called `path`.
pub fn render(errors: &[Error], source: &str, path: &str) -> String {
    let draw = |error: &Error| {
        let [start, end] =
            [error.span.start, error.span.end].map(|at| source.floor_char_boundary(at));
        let underline = AnnotationKind::Primary.span(start..end.max(start));
        let snippet = Snippet::source(source).path(path).annotation(underline);
        let report = [Level::ERROR.primary_title(&error.message).element(snippet)];
        Renderer::plain().render(&report)
    };
    errors.iter().map(draw).collect::<Vec<_>>().join("\n\n")
}
