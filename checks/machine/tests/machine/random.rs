//! Random specs: the guard that needs no GPU.

use std::ops::Range;

use carry_chain_machine::{Options, Verdict};
use carry_chain_testkit::{Random, formula};
use rayon::prelude::*;

use crate::{Case, build};

type Writer = fn(&mut Random) -> String;

/// The specs that ptxas is given at once.
const BATCH: usize = 30;
/// The lines of PTX above which a kernel is left to a larger sweep.
const LONGEST: usize = 2500;

fn is_large() -> bool {
    std::env::var_os("SEEDS").is_some()
}

/// `SEEDS=1000..9000` makes a larger sweep, which also has longer kernels and tries harder for each proof.
fn seeds(usual: Range<u64>) -> Vec<u64> {
    let Ok(text) = std::env::var("SEEDS") else {
        return usual.collect();
    };
    let (first, end) = text.split_once("..").expect("SEEDS is FIRST..END");
    (first.parse().unwrap()..end.parse().unwrap()).collect()
}

/// How many kernels were compared, and how many of them were shown to be the same. None may differ.
fn sweep(seeds: &[u64], writers: &[Writer], has_loops: bool) -> (usize, usize) {
    let case = |&seed: &u64| {
        let case = Case::generated(&writers[seed as usize % writers.len()](&mut Random::new(
            seed,
        )))?;
        let is_short = case.ptx.lines().count() <= LONGEST;
        (case.ptx.contains("bra ") == has_loops && (is_short || is_large())).then_some(case)
    };
    let cases: Vec<Case> = seeds.par_iter().filter_map(case).collect();
    let builds = build::all();
    let options = Options {
        search_rows: 640,
        efforts: if is_large() { usize::MAX } else { 2 },
        ..Options::default()
    };
    let judge = |(index, cases): (usize, &[Case])| {
        let build = builds[index * 5 % builds.len()];
        let verdicts = build.judge(cases, options);
        for (case, verdict) in cases
            .iter()
            .zip(&verdicts)
            .filter(|(_, verdict)| **verdict != Verdict::Same)
        {
            println!("{build}: {}\n    {}", case.spec, crate::describe(verdict));
        }
        verdicts
    };
    let verdicts: Vec<Verdict> = cases
        .par_chunks(BATCH)
        .enumerate()
        .flat_map(judge)
        .collect();
    let count = |test: fn(&&Verdict) -> bool| verdicts.iter().filter(test).count();
    let same = count(|verdict| **verdict == Verdict::Same);
    println!("{same} of {} are the same", verdicts.len());
    assert_eq!(
        count(|verdict| matches!(verdict, Verdict::Differs(_))),
        0,
        "ptxas has miscompiled these"
    );
    (verdicts.len(), same)
}

const WRITERS: [Writer; 8] = [
    formula::chains,
    formula::products,
    formula::modular,
    formula::signed,
    formula::arrays,
    formula::towers,
    formula::number_theory,
    formula::whole_language,
];

#[test]
#[ignore = "needs NVIDIA's tools"]
fn tools_straight_line_kernels_are_compiled_rightly() {
    let (all, same) = sweep(&seeds(0..450), &WRITERS, false);
    assert!(all > 300 && 100 * same >= 98 * all);
}

#[test]
#[ignore = "needs NVIDIA's tools"]
fn tools_kernels_with_loops_are_compiled_rightly() {
    let (all, same) = sweep(&seeds(0..450), &WRITERS, true);
    assert!(all > 30 && 100 * same >= 90 * all);
}
