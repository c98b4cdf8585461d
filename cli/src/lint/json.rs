//! Findings for programs: a line of JSON each, or one SARIF 2.1.0 log.

use std::path::{Component, Path};

use carry_chain_lint::{Finding, Language, Place, Rule, Sources};
use serde_json::{Value, json};

pub fn line(finding: &Finding, language: Language, sources: &Sources) -> Value {
    json!({
        "file": sources.path(finding.place.file).to_string_lossy(),
        "line": sources.line(finding.place),
        "level": finding.level.name(),
        "rule": finding.rule.name(),
        "message": message(finding, language),
    })
}

fn message(finding: &Finding, language: Language) -> String {
    let Finding { rule, message, .. } = finding;
    format!(
        "{message}: {}. To fix it, {}.",
        rule.danger(),
        rule.fix(language)
    )
}

/// `unread` says of each file that could not be read why not.
pub fn sarif(
    findings: &[(Finding, Language)],
    unread: &[String],
    is_complete: bool,
    sources: &Sources,
) -> Value {
    let rules = Rule::ALL.map(|(rule, name)| {
        json!({
            "id": name,
            "shortDescription": text(rule.summary()),
            "fullDescription": text(rule.danger()),
            "help": text(rule.fix(Language::Cuda)),
        })
    });
    let folder = std::env::current_dir().unwrap_or_default();
    let location = |place| physical_location(place, sources, &folder);
    let results = findings.iter().map(|(finding, language)| {
        let related = finding.labels.iter().zip(0..).map(|((place, label), id)| {
            json!({"id": id, "physicalLocation": location(*place), "message": text(label)})
        });
        json!({
            "ruleId": finding.rule.name(),
            "ruleIndex": finding.rule as usize,
            "level": finding.level.name(),
            "message": text(&message(finding, *language)),
            "locations": [{"physicalLocation": location(finding.place)}],
            "relatedLocations": Value::from_iter(related),
        })
    });
    let notifications = unread
        .iter()
        .map(|cause| json!({"level": "error", "message": text(cause)}));
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {
                "name": "carry-chain",
                "version": env!("CARGO_PKG_VERSION"),
                "rules": rules,
            }},
            "invocations": [{
                "executionSuccessful": is_complete,
                "toolExecutionNotifications": Value::from_iter(notifications),
            }],
            "columnKind": "unicodeCodePoints",
            "results": Value::from_iter(results),
        }],
    })
}

/// A message, in which a single brace would start a placeholder (SARIF 3.11.5).
fn text(plain: &str) -> Value {
    json!({"text": plain.replace('{', "{{").replace('}', "}}")})
}

fn physical_location(place: Place, sources: &Sources, folder: &Path) -> Value {
    let mut region = json!({"startLine": sources.line(place)});
    if let (Some(start), Some(end)) = (sources.column(place), sources.column(place.after())) {
        region["startColumn"] = start.into();
        region["endLine"] = sources.line(place.after()).into();
        region["endColumn"] = end.into();
    }
    json!({"artifactLocation": {"uri": uri(sources.path(place.file), folder)}, "region": region})
}

/// Relative where it can be, since that is how a code host matches a finding to its file.
fn uri(path: &Path, folder: &Path) -> String {
    let real = path.canonicalize().unwrap_or(path.to_owned());
    let path = real.strip_prefix(folder).unwrap_or(&real);
    let escape = |&byte: &u8| match byte.is_ascii_alphanumeric() || b"-._~".contains(&byte) {
        true => char::from(byte).to_string(),
        false => format!("%{byte:02X}"),
    };
    let parts = path.components().filter(|part| *part != Component::RootDir);
    let parts =
        parts.map(|part| String::from_iter(part.as_os_str().as_encoded_bytes().iter().map(escape)));
    let scheme = if path.has_root() { "file:///" } else { "" };
    format!("{scheme}{}", Vec::from_iter(parts).join("/"))
}
