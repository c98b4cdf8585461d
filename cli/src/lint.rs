//! `carry-chain lint`: faults in hand-written carry chains, drawn on their source.

use std::collections::{BTreeMap, HashSet};
use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use annotate_snippets::{AnnotationKind, Origin, Renderer, Snippet};
use carry_chain_lint::{Finding, Language, Level, Place, Rule, Sources};

use crate::Failure;
use crate::failure::ignore_closed_pipe;

/// Check hand-written carry chains in CUDA C++, Rust and PTX
#[derive(clap::Args)]
#[command(after_help = "\
PTX shows what macros and templates become. To have its findings placed in your source, compile it with
line information: `nvcc -ptx -lineinfo`, `clang++ -gline-tables-only` or `rustc -C debuginfo=line-tables-only`.

To silence a rule, write `// carry-chain: allow(RULE)` in or above the statement.")]
pub struct Arguments {
    /// Files (.cu, .cuh and other C or C++, .rs, .ptx), or folders to search for them
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// How to print the findings
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
    /// Exit with status 1 on these too, and not only on errors
    #[arg(long, value_enum, value_name = "LEVEL")]
    deny: Option<Denied>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    /// Drawn on the source
    Text,
    /// One object a line: file, line, level, rule, message
    Json,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Denied {
    Warnings,
}

/// Runs the subcommand.
pub fn run(arguments: Arguments) -> Result<ExitCode, Failure> {
    let mut lint = Lint::default();
    arguments.files.iter().for_each(|path| lint.argument(path));

    let is_coloured = io::stdout().is_terminal() && std::env::var_os("NO_COLOR").is_none();
    let renderer = if is_coloured {
        Renderer::styled()
    } else {
        Renderer::plain()
    };
    let mut stdout = io::stdout().lock();
    let printed = lint
        .findings
        .iter()
        .try_for_each(|(finding, language)| match arguments.format {
            Format::Text => writeln!(
                stdout,
                "{}\n",
                draw(finding, *language, &lint.sources, &renderer)
            ),
            Format::Json => writeln!(stdout, "{}", json(finding, *language, &lint.sources)),
        });
    ignore_closed_pipe(printed)?;

    let count = |level| {
        lint.findings
            .iter()
            .filter(|it| it.0.level == level)
            .count()
    };
    let [errors, warnings, notes] = [Level::Error, Level::Warning, Level::Note].map(count);
    let mut summary = lint.unread.clone();
    if arguments.format == Format::Text {
        let [files, errors, warnings, notes] = [
            (lint.files.len(), "file"),
            (errors, "error"),
            (warnings, "warning"),
            (notes, "note"),
        ]
        .map(|(count, noun)| format!("{count} {noun}{}", if count == 1 { "" } else { "s" }));
        summary += &format!("{files}: {errors}, {warnings}, {notes}\n");
        if !lint.findings.is_empty() {
            summary += "To silence a rule, write `// carry-chain: allow(RULE)` in or above the statement.\n";
        }
    }
    // Without standard error, the status is all that can be said.
    let _ = io::stderr().write_all(summary.as_bytes());
    Ok(ExitCode::from(if lint.is_incomplete {
        2
    } else {
        u8::from(errors > 0 || (warnings > 0 && arguments.deny.is_some()))
    }))
}

#[derive(Default)]
struct Lint {
    sources: Sources,
    files: HashSet<usize>,
    findings: Vec<(Finding, Language)>,
    /// Several files may include one header.
    reported: HashSet<(Place, Rule, Level)>,
    /// A line for each file that could not be read.
    unread: String,
    is_incomplete: bool,
}

impl Lint {
    fn argument(&mut self, path: &Path) {
        if !path.is_dir() {
            self.file(path);
        } else if self.folder(path) == 0 {
            self.refuse(
                path,
                "there is no CUDA C++, Rust or PTX file in this folder",
            );
        }
    }

    /// How many files it has. Hidden folders, links to folders and cargo's `target` are passed over.
    fn folder(&mut self, folder: &Path) -> usize {
        let entries = folder
            .read_dir()
            .and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
        let mut paths: Vec<_> = entries
            .map_err(|cause| self.refuse(folder, cause))
            .unwrap_or_default();
        paths.sort();
        let mut count = 0;
        for path in paths {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            if path.is_dir() && !path.is_symlink() && !name.starts_with('.') && name != "target" {
                count += self.folder(&path);
            } else if path.is_file() && Language::of(&path).is_some() {
                self.file(&path);
                count += 1;
            }
        }
        count
    }

    fn file(&mut self, path: &Path) {
        let (file, language) = match (self.sources.open(path), Language::of(path)) {
            (Ok(file), Some(language)) => (file, language),
            (Err(cause), _) => return self.refuse(path, cause),
            (_, None) => return self.refuse(
                path,
                "cannot tell its language: the name should end in .cu, .cuh, .cpp, .h, .rs or .ptx",
            ),
        };
        if !self.files.insert(file) {
            return;
        }
        let findings =
            carry_chain_lint::check(&mut self.sources, file, language).unwrap_or_else(|refusal| {
                self.is_incomplete = true;
                vec![*refusal]
            });
        let is_new = |it: &Finding| self.reported.insert((it.place, it.rule, it.level));
        self.findings.extend(
            findings
                .into_iter()
                .filter(is_new)
                .map(|finding| (finding, language)),
        );
    }

    fn refuse(&mut self, path: &Path, cause: impl std::fmt::Display) {
        self.unread += &format!("error: {}: {cause}\n", path.display());
        self.is_incomplete = true;
    }
}

fn json(finding: &Finding, language: Language, sources: &Sources) -> serde_json::Value {
    let Finding {
        rule,
        level,
        message,
        place,
        ..
    } = finding;
    serde_json::json!({
        "file": sources.path(place.file).to_string_lossy(),
        "line": sources.line(*place),
        "level": level.name(),
        "rule": rule.name(),
        "message": format!("{message}: {}. To fix it, {}.", rule.danger(), rule.fix(language)),
    })
}

fn draw(finding: &Finding, language: Language, sources: &Sources, renderer: &Renderer) -> String {
    use annotate_snippets::Level as Heading;
    let heading = match finding.level {
        Level::Error => Heading::ERROR,
        Level::Warning => Heading::WARNING,
        Level::Note => Heading::NOTE,
    };
    // The finding's own file comes first.
    let mut files: BTreeMap<_, Vec<_>> = BTreeMap::new();
    let labels = finding
        .labels
        .iter()
        .map(|(place, label)| (*place, Some(label.as_str())));
    for (place, label) in std::iter::once((finding.place, None)).chain(labels) {
        files
            .entry((place.file != finding.place.file, place.file))
            .or_default()
            .push((place, label));
    }
    let mut group = annotate_snippets::Group::with_title(
        heading
            .primary_title(&finding.message)
            .id(finding.rule.name()),
    );
    for ((_, file), marks) in files {
        let path = sources.path(file).to_string_lossy();
        let first = marks.iter().map(|mark| mark.0).min().unwrap_or_default();
        let Some(text) = sources.text(file) else {
            group = group.element(Origin::path(path).line(sources.line(marks[0].0)));
            continue;
        };
        // Only these lines, since the renderer reads all that it is given.
        let start = text[..first.start]
            .rfind('\n')
            .map_or(0, |newline| newline + 1);
        let last = marks.iter().map(|mark| mark.0.end).max().unwrap_or(start);
        let end = text[last..]
            .find('\n')
            .map_or(text.len(), |newline| last + newline + 1);
        let annotations = marks.into_iter().map(|(place, label)| {
            let kind = if label.is_some() {
                AnnotationKind::Context
            } else {
                AnnotationKind::Primary
            };
            kind.span(place.start - start..place.end - start)
                .label(label)
        });
        group = group.element(
            Snippet::source(&text[start..end])
                .path(path)
                .line_start(sources.line(first))
                .annotations(annotations),
        );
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
