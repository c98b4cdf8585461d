//! CUDA C++: preprocessed here, cut into functions, and parsed by tree-sitter.

mod body;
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

use std::collections::HashSet;
use std::path::PathBuf;

use self::checker::Checker;
use self::includes::Includes;
use self::preprocess::Preprocessor;
use crate::{Finding, Level, Place, Rule, Sources};

/// The findings for `files`, and why some of them are not C++ at all.
///
/// A file that another includes is checked there, where it has what it leans on.
pub fn check(
    sources: &mut Sources,
    files: &[usize],
    folders: &[PathBuf],
) -> (Vec<Finding>, Vec<Finding>) {
    let mut includes = Includes::new(sources, files, folders);
    let glances = includes.glance(sources, files);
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
    let mut preprocessor = Preprocessor::new(includes, files);
    for file in order {
        if covered.contains(&file) {
            continue;
        }
        preprocessor.start(file);
        let mut is_first = true;
        while let Some(unit) = preprocessor.next(sources) {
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
    let unreached = |place: Place| {
        let message = "found no macros to define that lead into this branch";
        Finding::new(Rule::NotAnalysed, Level::Warning, &place.into(), message)
    };
    checker.findings.extend(
        preprocessor
            .unreached()
            .filter(|it| covered.contains(&it.file))
            .map(unreached),
    );
    (checker.findings, refusals)
}
