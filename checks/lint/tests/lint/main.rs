//! Each case is source whose lines say, after `//~`, what must be found on them. Nothing else may be.

mod cuda;
mod generated;
mod ptx;
mod rust;

use carry_chain_lint::{Language, Sources, check};
use std::path::Path;

/// Each finding as its file's name, its line, and `LEVEL RULE`.
fn findings(path: &Path, text: &str) -> Vec<(String, usize, String)> {
    let mut sources = Sources::default();
    let file = sources.add(path, text);
    let found = check(&mut sources, file, Language::of(path).unwrap())
        .unwrap_or_else(|refusal| vec![*refusal]);
    let describe = |finding: &carry_chain_lint::Finding| {
        let name = sources
            .path(finding.place.file)
            .file_name()
            .unwrap()
            .to_string_lossy()
            .into_owned();
        (
            name,
            sources.line(finding.place),
            format!("{} {}", finding.level.name(), finding.rule.name()),
        )
    };
    found.iter().map(describe).collect()
}

/// The findings that `text` asks for.
fn marked(name: &str, text: &str) -> Vec<(String, usize, String)> {
    let marks = text
        .lines()
        .zip(1..)
        .filter_map(|(line, number)| Some((number, line.split_once("//~ ")?.1)));
    marks
        .map(|(line, mark)| (name.to_owned(), line, mark.to_owned()))
        .collect()
}

#[track_caller]
fn assert_marked(name: &str, text: &str) {
    let wanted = marked(name, text);
    for text in [
        text.to_owned(),
        text.replace('\n', "\r"),
        format!("\u{feff}{}", text.replace('\n', "\r\n")),
    ] {
        assert_eq!(findings(Path::new(name), &text), wanted);
    }
}
