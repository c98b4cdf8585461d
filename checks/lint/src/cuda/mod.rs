//! CUDA C++: preprocessed here, cut into functions, and parsed by tree-sitter.

mod body;
mod builds;
mod call;
mod checker;
mod condition;
mod declaration;
mod head;
mod includes;
mod items;
mod macros;
mod outline;
mod prepare;
mod preprocess;
mod statement;
mod token;
mod unset;

use std::collections::HashSet;
use std::path::Path;

use self::builds::Builds;
use self::checker::Checker;
use self::includes::Includes;
use self::preprocess::{Preprocessor, Unit};
use self::token::{Kind, Token};
use crate::{Definition, Finding, Level, Options, Rule, Sources};

/// The findings for `files`, and why some of them are not C++ at all.
///
/// A file that another includes is checked there, where it has what it leans on.
pub fn check(
    sources: &mut Sources,
    files: &[usize],
    options: &Options,
) -> (Vec<Finding>, Vec<Finding>) {
    let definitions = options.definitions.iter().map(Definition::directive);
    let prelude = sources.add(Path::new("<command line>"), &String::from_iter(definitions));
    let mut includes = Includes::new(sources, files, &options.folders);
    let mut glances = includes.glance(sources, &[files, &[prelude]].concat());
    for file in files {
        glances.entry(*file).or_default().headers.push(prelude);
    }
    let with_asm = includes::with_asm(&glances);
    let headers = HashSet::<usize>::from_iter(glances.values().flat_map(|it| it.headers.clone()));
    let mut order = files.to_vec();
    // Without asm there is nothing to find, but one file that is meant to compile must be C++.
    let is_program = |file| {
        sources
            .path(file)
            .extension()
            .is_some_and(|it| it == "cu" || it == "cpp")
    };
    order.retain(|&file| with_asm.contains(&file) || (files.len() == 1 && is_program(file)));
    order.sort_by_key(|file| headers.contains(file));

    let (mut checker, mut covered, mut refusals) = (Checker::new(), HashSet::new(), Vec::new());
    let mut builds = Builds::new(Preprocessor::new(includes, prelude), files);
    for file in order {
        if covered.contains(&file) {
            continue;
        }
        builds.start(file);
        let mut is_first = true;
        while let Some(unit) = builds.next(sources) {
            if let Ok(unit) = &unit {
                checker
                    .findings
                    .extend(unfound_headers(unit, files.len() == 1));
            }
            let is_forbidden = unit.as_ref().is_ok_and(|unit| unit.is_forbidden);
            match unit.and_then(|unit| checker.unit(&unit).map(|()| unit.included)) {
                Ok(included) => covered.extend(included),
                Err(_) if is_forbidden && !is_first => {}
                Err(refusal) if is_first => {
                    refusals.push(*refusal);
                    break;
                }
                Err(mut refusal) => {
                    refusal.message += ", when another branch of `#if` is taken";
                    refusal.level = Level::Warning;
                    checker.findings.push(*refusal);
                }
            }
            is_first = false;
        }
    }
    crate::analyse(&checker.program, &mut checker.findings);
    for (branch, reason) in builds.missed().filter(|it| covered.contains(&it.0.file)) {
        let finding = Finding::new(Rule::NotAnalysed, Level::Warning, &branch.into(), reason);
        checker.findings.push(finding);
    }
    (checker.findings, refusals)
}

/// Projects lean on many headers that are not here, so this speaks only of one that the build names,
/// or of those of a file that `is_alone` and would pass without any asm having been seen.
fn unfound_headers(unit: &Unit, is_alone: bool) -> impl Iterator<Item = Finding> {
    let is_empty = is_alone && !unit.words.iter().any(|word| token::is_asm(word));
    let report = move |name: &Token| {
        let message = match name.kind {
            Kind::Word => "the build names this header, so any asm in it was not seen",
            _ if is_empty => "this header was not found, so any asm in it was not seen",
            _ => return None,
        };
        Some(Finding::new(
            Rule::NotAnalysed,
            Level::Note,
            &name.site(),
            message,
        ))
    };
    unit.unfound.iter().filter_map(report)
}
