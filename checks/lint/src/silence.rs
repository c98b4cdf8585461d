//! `// carry-chain: allow(RULE, ...)`, in or above the statement that it speaks of.

use std::collections::{HashMap, HashSet};

use crate::{Finding, Language, Level, Rule, Sources};

const MARKER: &str = "carry-chain: allow(";

/// Drops the findings that a comment allows, and reports the comments in `files` that name no rule.
pub fn apply(
    sources: &Sources,
    files: &[(usize, Language)],
    findings: &mut Vec<(Finding, Language)>,
) {
    let (mut unknown, mut allowed) = (Vec::new(), HashMap::new());
    for &(file, language) in files {
        let mut found = Vec::new();
        allowed.insert(file, read(sources, file, &mut found));
        unknown.extend(found.into_iter().map(|finding| (finding, language)));
    }
    findings.retain(|(finding, _)| {
        !finding.extents.iter().any(|&extent| {
            let in_file = allowed.entry(extent.file);
            let in_file = in_file.or_insert_with(|| read(sources, extent.file, &mut Vec::new()));
            let last = sources.line(extent.after());
            (sources.line(extent)..=last).any(|line| in_file.contains(&(line, finding.rule)))
        })
    });
    findings.extend(unknown);
}

/// Each line of code with the rules that are allowed on it.
fn read(sources: &Sources, file: usize, unknown: &mut Vec<Finding>) -> HashSet<(usize, Rule)> {
    let (mut allowed, mut waiting) = (HashSet::new(), Vec::new());
    let text = sources.text(file).map_or("", |text| text);
    for (line, number) in text.lines().zip(1..) {
        if let Some((before, after)) = line.split_once(MARKER)
            && (before.contains("//") || before.contains("/*"))
        {
            let names = after.split(')').next().unwrap_or_default();
            for name in names.split(',').map(str::trim) {
                match Rule::ALL.iter().find(|rule| rule.1 == name) {
                    Some(rule) => waiting.push(rule.0),
                    None => {
                        let site = sources.code_on(file, number).unwrap_or_default().into();
                        let message = format!("there is no rule called `{name:.60}`");
                        unknown.push(Finding::new(
                            Rule::UnknownRule,
                            Level::Warning,
                            &site,
                            message,
                        ));
                    }
                }
            }
        }
        if has_code(line.trim()) {
            allowed.extend(waiting.drain(..).map(|rule| (number, rule)));
        }
    }
    allowed
}

fn has_code(line: &str) -> bool {
    let code = match line.strip_prefix("/*") {
        Some(comment) => comment
            .split_once("*/")
            .map_or("", |halves| halves.1.trim()),
        None => line,
    };
    !(matches!(code, "" | "\\") || code.starts_with("//") || code.starts_with(".loc"))
}
