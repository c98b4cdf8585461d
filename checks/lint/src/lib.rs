//! Internal to carry-chain: finds faults in hand-written carry chains.
//!
//! A front end (`cuda`, `rust` or `ptx`) turns each function into the same control-flow `graph`,
//! and `asm` checks each statement's operands on the way. `flag` then walks backwards from every
//! instruction that reads the carry flag, and `borrow` forwards from every captured borrow.

mod asm;
mod borrow;
mod cuda;
mod expression;
mod finding;
mod flag;
mod graph;
mod instruction;
mod ptx;
mod rule;
mod rust;
mod silence;
mod sources;

use std::path::Path;

pub use finding::{Finding, Level};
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

/// The findings for one of `sources`, in the order of the text. The headers that it includes and
/// the files that its line information names are added to `sources`.
///
/// The error says why the file is not `language` at all.
pub fn check(
    sources: &mut Sources,
    file: usize,
    language: Language,
) -> Result<Vec<Finding>, Box<Finding>> {
    let work = || match language {
        Language::Cuda => cuda::check(sources, file),
        Language::Rust => rust::check(sources, file),
        Language::Ptx => ptx::check(sources, file),
    };
    let mut findings = std::thread::scope(|scope| {
        let builder = std::thread::Builder::new().stack_size(STACK_BYTES);
        let thread = builder.spawn_scoped(scope, work).expect("a thread starts");
        thread
            .join()
            .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })?;
    silence::apply(sources, file, &mut findings);
    // Unrolling, macros and `#if` all show the same code more than once.
    findings.sort_by_key(|finding| (finding.place, finding.rule, finding.level));
    findings.dedup_by_key(|finding| (finding.place, finding.rule));
    Ok(findings)
}

/// The checks that follow values from one instruction to another.
fn analyse(functions: Vec<graph::Function>, findings: &mut Vec<Finding>) {
    let program = graph::Program::new(functions);
    flag::check(&program, findings);
    for function in &program.functions {
        borrow::check(function, findings);
    }
}
