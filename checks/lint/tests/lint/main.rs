//! Each case is source whose lines say, after `//~`, what must be found on them. Nothing else may be.

mod cuda;
mod files;
mod generated;
mod ptx;
mod rust;
mod templates;

use carry_chain_lint::{Language, Options, Report, Sources, check};
use std::path::Path;

/// Each finding as its file's name, its line, and `LEVEL RULE`.
fn findings(path: &Path, text: &str) -> Vec<(String, usize, String)> {
    let mut sources = Sources::default();
    let file = sources.add(path, text);
    let report = check(
        &mut sources,
        &[(file, Language::of(path).unwrap())],
        &Options::default(),
    );
    describe(&report, &sources)
}

fn describe(report: &Report, sources: &Sources) -> Vec<(String, usize, String)> {
    let describe = |(finding, _): &(carry_chain_lint::Finding, _)| {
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
    report.findings.iter().map(describe).collect()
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

/// For text whose statements are all volatile, which need not mark the note that says so.
#[track_caller]
fn assert_faults(name: &str, text: &str) {
    let mut found = findings(Path::new(name), text);
    found.retain(|finding| finding.2 != "note volatile-chain");
    assert_eq!(found, marked(name, text));
}
