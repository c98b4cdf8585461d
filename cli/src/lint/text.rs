//! A finding, drawn on its source.

use std::ops::Range;

use annotate_snippets::{AnnotationKind, Group, Level as Heading, Origin, Renderer, Snippet};
use carry_chain_lint::{Finding, Language, Level, Place, Rule, Sources};

/// The renderer reads all that it is given, so it gets no more than this of one line,
const LINE_BYTES: usize = 400;
/// nor of one mark, nor of the text between two.
const SPAN_BYTES: usize = 4000;

/// Some code, with its label unless it is the finding's own place.
type Mark<'a> = (Place, Option<&'a str>);

pub fn draw(
    finding: &Finding,
    language: Language,
    sources: &Sources,
    renderer: &Renderer,
) -> String {
    let heading = match finding.level {
        Level::Error => Heading::ERROR,
        Level::Warning => Heading::WARNING,
        Level::Note => Heading::NOTE,
    };
    let title = heading.primary_title(&finding.message);
    let mut group = Group::with_title(title.id(finding.rule.name()));

    let labels = finding.labels.iter();
    let mut marks = Vec::from_iter(labels.map(|(place, label)| (*place, Some(&**label))));
    marks.push((finding.place, None));
    marks.sort();
    let are_near = |(one, _): &Mark, (next, _): &Mark| {
        let is_clipped = window(*one, sources).1 || window(*next, sources).1;
        let reach = if is_clipped { LINE_BYTES } else { SPAN_BYTES };
        one.file == next.file && next.start <= one.start + reach
    };
    let mut clusters = Vec::from_iter(marks.chunk_by(are_near));
    clusters.sort_by_key(|marks| marks.iter().all(|mark| mark.1.is_some()));
    for marks in clusters {
        group = excerpt(group, marks, sources);
    }

    group = group.element(Heading::NOTE.message(finding.rule.danger()));
    group = group.element(Heading::HELP.message(finding.rule.fix(language)));
    if Language::of(sources.path(finding.place.file)) == Some(Language::Ptx)
        && finding.rule != Rule::NotAnalysed
    {
        let hint = "if this was compiled, add `-lineinfo` (nvcc) or `-C debuginfo=line-tables-only` (rustc) to see it in your source";
        group = group.element(Heading::HELP.message(hint));
    }
    renderer.render(&[group])
}

/// The bytes to show for a place, and whether they start in the middle of a line.
fn window(place: Place, sources: &Sources) -> (Range<usize>, bool) {
    let Some(text) = sources.text(place.file) else {
        return (0..0, true);
    };
    let line = |place: Place| sources.line_bytes(place.file, sources.line(place));
    let line = |place: Place| line(place).unwrap_or_default();
    let (first, last) = (line(place), line(place.after()));
    let is_clipped = place.start > first.start + LINE_BYTES;
    let (start, end) = match is_clipped {
        true => (place.start - LINE_BYTES / 10, place.end + LINE_BYTES / 10),
        false => (first.start, place.end + LINE_BYTES),
    };
    let end = end.min(last.end).min(place.start + SPAN_BYTES);
    (
        text.floor_char_boundary(start)..text.floor_char_boundary(end),
        is_clipped,
    )
}

/// Adds the code around some marks that are near each other, in the order of the text.
fn excerpt<'a>(group: Group<'a>, marks: &[Mark<'a>], sources: &'a Sources) -> Group<'a> {
    let first = marks[0].0;
    let chief = marks.iter().find(|mark| mark.1.is_none());
    let chief = chief.map_or(first, |mark| mark.0);
    let path = sources.path(first.file).to_string_lossy();
    let origin = Origin::path(path.clone()).line(sources.line(chief));
    let (Some(text), Some(column)) = (sources.text(first.file), sources.column(chief)) else {
        return group.element(origin);
    };
    let (Range { start, end }, is_clipped) = window(first, sources);
    let end = marks
        .iter()
        .fold(end, |end, mark| end.max(window(mark.0, sources).0.end));
    let annotations = marks.iter().map(|&(place, label)| {
        let kind = label.map_or(AnnotationKind::Primary, |_| AnnotationKind::Context);
        kind.span(place.start - start..place.end.min(end) - start)
            .label(label)
    });
    let snippet = Snippet::source(&text[start..end])
        .line_start(sources.line(first))
        .annotations(annotations);
    match is_clipped {
        // The renderer would count columns from the cut.
        true => group.element(origin.char_column(column)).element(snippet),
        false => group.element(snippet.path(path)),
    }
}
