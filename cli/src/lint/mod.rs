//! `carry-chain lint`: faults in hand-written carry chains, drawn on their source.

mod json;
mod text;

use std::collections::HashSet;
use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use annotate_snippets::Renderer;
use carry_chain_lint::{Definition, Language, Level, Options, Sources};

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
    /// Look for `#include`d files in this folder too
    #[arg(short = 'I', long = "include", value_name = "FOLDER")]
    includes: Vec<PathBuf>,
    /// Define a macro, as for a compiler; without a value it is 1
    #[arg(short = 'D', long = "define", value_name = "NAME=VALUE")]
    definitions: Vec<Definition>,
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
    /// One SARIF 2.1.0 log, which a code host can show on a pull request
    Sarif,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Denied {
    Warnings,
}

/// Runs the subcommand.
pub fn run(arguments: Arguments) -> Result<ExitCode, Failure> {
    let mut lint = Lint::default();
    arguments.files.iter().for_each(|path| lint.argument(path));
    let options = Options {
        folders: arguments.includes,
        definitions: arguments.definitions,
    };
    let report = carry_chain_lint::check(&mut lint.sources, &lint.files, &options);
    let is_complete = report.is_complete && lint.unread.is_empty();

    let is_coloured = io::stdout().is_terminal() && std::env::var_os("NO_COLOR").is_none();
    let renderer = if is_coloured {
        Renderer::styled()
    } else {
        Renderer::plain()
    };
    let mut stdout = io::stdout().lock();
    let (sources, mut findings) = (&lint.sources, report.findings.iter());
    let printed = match arguments.format {
        Format::Text => findings.try_for_each(|(finding, language)| {
            writeln!(
                stdout,
                "{}\n",
                text::draw(finding, *language, sources, &renderer)
            )
        }),
        Format::Json => findings.try_for_each(|(finding, language)| {
            writeln!(stdout, "{}", json::line(finding, *language, sources))
        }),
        Format::Sarif => {
            let log = json::sarif(&report.findings, &lint.unread, is_complete, sources);
            writeln!(stdout, "{log}")
        }
    };
    ignore_closed_pipe(printed)?;

    let count = |level| {
        report
            .findings
            .iter()
            .filter(|it| it.0.level == level)
            .count()
    };
    let [errors, warnings, notes] = [Level::Error, Level::Warning, Level::Note].map(count);
    let mut summary =
        String::from_iter(lint.unread.iter().map(|cause| format!("error: {cause}\n")));
    if arguments.format == Format::Text {
        let [files, errors, warnings, notes] = [
            (lint.files.len(), "file"),
            (errors, "error"),
            (warnings, "warning"),
            (notes, "note"),
        ]
        .map(|(count, noun)| format!("{count} {noun}{}", if count == 1 { "" } else { "s" }));
        summary += &format!("{files}: {errors}, {warnings}, {notes}\n");
        if !report.findings.is_empty() {
            summary += "To silence a rule, write `// carry-chain: allow(RULE)` in or above the statement.\n";
        }
    }
    // Without standard error, the status is all that can be said.
    let _ = io::stderr().write_all(summary.as_bytes());
    Ok(ExitCode::from(if !is_complete {
        2
    } else {
        u8::from(errors > 0 || (warnings > 0 && arguments.deny.is_some()))
    }))
}

#[derive(Default)]
struct Lint {
    sources: Sources,
    files: Vec<(usize, Language)>,
    listed: HashSet<usize>,
    /// A line for each file that could not be read.
    unread: Vec<String>,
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
        if self.listed.insert(file) {
            self.files.push((file, language));
        }
    }

    fn refuse(&mut self, path: &Path, cause: impl std::fmt::Display) {
        self.unread.push(format!("{}: {cause}", path.display()));
    }
}
