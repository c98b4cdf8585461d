//! Random specs: the guard that needs no GPU.

use std::ops::Range;
use std::time::Duration;

use carry_chain_machine::{Options, Verdict};
use carry_chain_testkit::{Random, formula};
use rayon::prelude::*;

use crate::{Case, build, describe};

const WRITERS: [fn(&mut Random) -> String; 8] = [
    formula::chains,
    formula::products,
    formula::modular,
    formula::signed,
    formula::arrays,
    formula::towers,
    formula::number_theory,
    formula::whole_language,
];

/// So many seeds in a row go to one version of ptxas and one target, as one module.
const BATCH: u64 = 40;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Shape {
    Straight,
    Looping,
}

struct Sweep {
    seeds: Range<u64>,
    shape: Shape,
    /// The most lines of PTX in a kernel.
    longest: usize,
    options: Options<'static>,
}

impl Sweep {
    /// `SEEDS=1000..9000` makes a larger sweep, which has longer kernels and tries harder for each proof.
    fn new(shape: Shape, usual_seeds: Range<u64>, usual_longest: usize) -> Self {
        let options = Options {
            search_rows: 640,
            efforts: 2,
            ..Options::default()
        };
        let Ok(text) = std::env::var("SEEDS") else {
            return Self {
                seeds: usual_seeds,
                shape,
                longest: usual_longest,
                options,
            };
        };
        let (first, end) = text.split_once("..").expect("SEEDS is FIRST..END");
        Self {
            seeds: first.parse().unwrap()..end.parse().unwrap(),
            shape,
            longest: 10_000,
            options: Options {
                efforts: usize::MAX,
                time_limit: Duration::from_secs(3),
                ..options
            },
        }
    }

    fn case(&self, seed: u64) -> Option<Case> {
        let write = WRITERS[seed as usize % WRITERS.len()];
        let case = Case::generated(&write(&mut Random::new(seed)))?;
        let shape = match case.ptx.contains("bra ") {
            true => Shape::Looping,
            false => Shape::Straight,
        };
        (shape == self.shape && case.ptx.lines().count() <= self.longest).then_some(case)
    }

    fn judge(&self, batch: u64) -> Vec<Verdict> {
        let seeds = (batch * BATCH..(batch + 1) * BATCH).filter(|seed| self.seeds.contains(seed));
        let cases = Vec::from_iter(seeds.filter_map(|seed| self.case(seed)));
        if cases.is_empty() {
            return Vec::new();
        }
        let builds = build::all();
        // A step that is prime to their count, so that a few batches already span the targets.
        let build = builds[batch as usize * 5 % builds.len()];
        let verdicts = build.judge(&cases, self.options);
        for (case, verdict) in cases.iter().zip(&verdicts) {
            if *verdict != Verdict::Same {
                println!("{build}: {}\n    {}", case.spec, describe(verdict));
            }
        }
        verdicts
    }

    /// No kernel may differ, and at least `percent` of them must be shown to be the same.
    fn check(&self, percent: usize) {
        let batches = self.seeds.start / BATCH..self.seeds.end.div_ceil(BATCH);
        let verdicts = batches.into_par_iter().flat_map(|batch| self.judge(batch));
        let verdicts: Vec<Verdict> = verdicts.collect();
        let is_same = |verdict: &&Verdict| **verdict == Verdict::Same;
        let same = verdicts.iter().filter(is_same).count();
        println!("{same} of {} are the same", verdicts.len());
        let differs = |verdict: &Verdict| matches!(verdict, Verdict::Differs(_));
        assert!(!verdicts.iter().any(differs), "ptxas has miscompiled one");
        assert!(same > 0 && 100 * same >= percent * verdicts.len());
    }
}

#[test]
#[ignore = "needs NVIDIA's tools"]
fn tools_straight_line_kernels_are_compiled_rightly() {
    Sweep::new(Shape::Straight, 0..480, 2000).check(98);
}

#[test]
#[ignore = "needs NVIDIA's tools"]
fn tools_kernels_with_loops_are_compiled_rightly() {
    Sweep::new(Shape::Looping, 0..240, 800).check(90);
}
