//! Machine code from the real ptxas, beside its PTX.

mod build;
mod functions;
mod listings;
mod mutants;
mod random;
mod written;

use carry_chain_compiler::kernel;
use carry_chain_machine::{Options, Verdict};
use carry_chain_syntax::{Spec, catalogue};
use rayon::prelude::*;

fn parse(text: &str) -> Spec {
    carry_chain_syntax::parse(text).unwrap_or_else(|errors| panic!("{text}: {errors:?}"))
}

/// A spec, and PTX that has its parameters.
#[derive(Clone)]
struct Case {
    /// For messages.
    title: String,
    spec: String,
    ptx: String,
}

impl Case {
    /// With the kernel of `emit ptx`, unless the compiler refuses the spec.
    fn generated(spec: &str) -> Option<Self> {
        let ptx = kernel::plain(&parse(spec), "carry_chain", None).ok()?.ptx;
        let spec = spec.to_owned();
        let title = spec.clone();
        Some(Self { title, spec, ptx })
    }
}

/// A verdict on one line.
fn describe(verdict: &Verdict) -> String {
    let (what, lines) = match verdict {
        Verdict::Same => return "the same".into(),
        Verdict::Differs(found) => (format!("DIFFERS on {:x?}", found.operands), &found.lines),
        Verdict::Undecided { reason, lines } => (reason.clone(), lines),
    };
    lines
        .iter()
        .fold(what, |text, line| format!("{text} | {line}"))
}

fn assert_same(builds: &[build::Build], cases: &[Case]) {
    let failures =
        |build: &build::Build| {
            let verdicts = build.judge(
                cases,
                Options {
                    search_rows: 64,
                    ..Options::default()
                },
            );
            let failed = cases
                .iter()
                .zip(verdicts)
                .filter(|(_, verdict)| *verdict != Verdict::Same);
            Vec::from_iter(failed.map(|(case, verdict)| {
                format!("{build}: {}\n  {}", case.title, describe(&verdict))
            }))
        };
    let failures: Vec<String> = builds.par_iter().flat_map(failures).collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
#[ignore = "needs NVIDIA's tools"]
fn tools_every_product_of_the_catalogue_is_compiled_rightly() {
    let mut cases = Vec::new();
    for (path, digits) in catalogue::ALL {
        let spec = format!("a * b mod {path} over {} limbs", digits.len().div_ceil(8));
        cases.extend(
            [spec.clone(), spec + ", montgomery"].map(|spec| Case::generated(&spec).unwrap()),
        );
    }
    // Each build takes its share.
    let builds = build::all();
    let shares = cases
        .par_chunks(cases.len().div_ceil(builds.len()))
        .zip(builds);
    shares.for_each(|(cases, build)| assert_same(&[build], cases));
}
