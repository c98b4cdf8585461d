//! Internal to carry-chain: finds faults in hand-written carry chains.
//!
//! A front end (`cuda`, `rust` or `ptx`) turns each function into the same control-flow `graph`,
//! and `asm` checks each statement's operands on the way. `flag` then follows the carry flag to
//! every instruction that reads it, and `borrow` follows every captured borrow.

mod asm;
mod borrow;
mod cuda;
mod expression;
mod finding;
mod flag;
mod graph;
mod instruction;
mod options;
mod ptx;
mod rule;
mod rust;
mod silence;
mod sources;

use std::collections::HashSet;
use std::path::Path;

pub use finding::{Finding, Level};
pub use options::{Definition, Options};
pub use rule::Rule;
pub use sources::{Place, Sources};

/// The parsers recurse. Their limits on nesting keep them well inside this.
const STACK_BYTES: usize = 512 << 20;

/// What a file is written in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    /// CUDA C++, and the C and OpenCL that hold the same `asm` statements.
    Cuda,
    /// Rust with `asm!`.
    Rust,
    /// A whole module.
    Ptx,
}

impl Language {
    /// Judges by the extension.
    pub fn of(path: &Path) -> Option<Self> {
        match path.extension()?.to_str()?.to_ascii_lowercase().as_str() {
            "rs" => Some(Self::Rust),
            "ptx" => Some(Self::Ptx),
            "cu" | "cuh" | "c" | "cc" | "cpp" | "cxx" | "h" | "hh" | "hpp" | "hxx" | "inl"
            | "inc" | "ipp" | "tcc" | "tpp" | "txx" | "c++" | "h++" | "cuinc" | "cl" | "hip" => {
                Some(Self::Cuda)
            }
            _ => None,
        }
    }
}

/// What [`check`] found.
pub struct Report {
    /// In the order of the text, each with the language that it was found in.
    pub findings: Vec<(Finding, Language)>,
    /// Whether every file is of its language. For one that is not, a finding says why.
    pub is_complete: bool,
}

/// Checks some of `sources` together. The headers that they include and the files that their line
/// information names are added to `sources`.
pub fn check(sources: &mut Sources, files: &[(usize, Language)], options: &Options) -> Report {
    std::thread::scope(|scope| {
        let builder = std::thread::Builder::new().stack_size(STACK_BYTES);
        let thread = builder.spawn_scoped(scope, || check_here(sources, files, options));
        (thread.expect("a thread starts").join())
            .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

fn check_here(sources: &mut Sources, files: &[(usize, Language)], options: &Options) -> Report {
    let cuda = Vec::from_iter(
        files
            .iter()
            .filter(|it| it.1 == Language::Cuda)
            .map(|it| it.0),
    );
    let (found, refused) = cuda::check(sources, &cuda, options);
    let [mut findings, mut refusals] = [found, refused]
        .map(|list| Vec::from_iter(list.into_iter().map(|it| (it, Language::Cuda))));
    for &(file, language) in files {
        let outcome = match language {
            Language::Cuda => continue,
            Language::Rust => rust::check(sources, file),
            Language::Ptx => ptx::check(sources, file),
        };
        match outcome {
            Ok(found) => findings.extend(found.into_iter().map(|it| (it, language))),
            Err(refusal) => refusals.push((*refusal, language)),
        }
    }
    silence::apply(sources, files, &mut findings);
    let is_complete = refusals.is_empty();
    findings.append(&mut refusals);
    // Unrolling, macros and `#if` all show the same code more than once.
    findings.sort_by_key(|(finding, _)| (finding.place, finding.rule, finding.level));
    findings.dedup_by_key(|(finding, _)| (finding.place, finding.rule));
    // These two speak of a file's style, and at every use would bury the faults.
    let mut said = HashSet::new();
    findings.retain(|(Finding { rule, place, .. }, _)| {
        !matches!(rule, Rule::VolatileChain | Rule::Undecided) || said.insert((*rule, place.file))
    });
    Report {
        findings,
        is_complete,
    }
}

/// The checks that follow values from one instruction to another.
fn analyse(program: &graph::Program, findings: &mut Vec<Finding>) {
    flag::check(program, findings);
    for (function, &touches_flag) in program.functions.iter().zip(&program.touches_flag) {
        if let Some(site) = function.unparsed.as_ref().filter(|_| touches_flag) {
            let message = "this could not be parsed, so what passes between asm statements in this function is uncertain";
            findings.push(Finding::new(
                Rule::NotAnalysed,
                Level::Warning,
                site,
                message,
            ));
        }
        borrow::check(function, findings);
    }
}
