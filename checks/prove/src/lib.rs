//! Internal to carry-chain: proves that PTX computes a spec.
//!
//! `kernel` runs one thread on symbols, `claim` states the spec in the same symbols, and `core`,
//! which opens with the method, derives that they agree. Only those can say "proved". `search`
//! runs the emulator, and only it can say "wrong".

mod algebra;
mod claim;
mod core;
mod interface;
mod kernel;
mod search;

use std::time::{Duration, Instant};

use carry_chain_ptx::Module;
use carry_chain_ptx::ast::Function;
use carry_chain_syntax::Spec;
use num_bigint::BigUint;

use crate::algebra::{Dyadic, Interval, Poly};
use crate::core::Facts;
use crate::interface::Interface;
use crate::search::{Inputs, Search};

const OUT_OF_TIME: &str = "the time limit was reached here";

/// The inputs that steer a proof away from what is plainly false.
const GUIDES: usize = 12;

/// How many terms each bound may rewrite in the first attempt.
const FIRST_EFFORT: usize = 20_000;

/// How hard to try.
#[derive(Clone, Copy, Debug)]
pub struct Options {
    /// For the proof and the search together.
    pub time_limit: Duration,
    /// The most batches of inputs to try on the emulator. With 0, nothing is found to be wrong.
    pub search_batches: usize,
    /// The most attempts at a proof, each with more effort than the last.
    pub attempts: u32,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            time_limit: Duration::from_secs(60),
            search_batches: 200,
            attempts: u32::MAX,
        }
    }
}

impl Options {
    /// The time limit, short enough to add to an instant.
    fn time(&self) -> Duration {
        self.time_limit.min(Duration::from_secs(u32::MAX.into()))
    }
}

/// What became of a proof.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// The kernel computes the spec for every input in range.
    Proved {
        /// Its indices are right for up to 2^this threads, and as many rows.
        thread_bits: u32,
    },
    /// The emulator has shown that it does not.
    Wrong(Counterexample),
    /// Neither.
    Undecided(Obligation),
}

/// An input on which a kernel fails. Values are in their stored forms, with a `bool` as 0 or 1.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Counterexample {
    /// In the order of [`Spec::operands`].
    pub operands: Vec<BigUint>,
    /// What the spec gives.
    pub expected: Vec<BigUint>,
    /// What the kernel stored, or why the emulator stopped it.
    pub found: Result<Vec<BigUint>, String>,
    /// If it fails only among other rows: how many there were.
    pub batch: Option<usize>,
}

/// What is left to prove.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Obligation {
    /// Of the PTX, counted from 1.
    pub line: u32,
    /// What could not be shown there, or is not covered.
    pub reason: String,
}

impl Obligation {
    fn new(line: u32, reason: String) -> Self {
        Self { line, reason }
    }
}

/// Why there is nothing to judge.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The text is not valid PTX.
    #[error(transparent)]
    Ptx(#[from] carry_chain_ptx::emulator::Error),
    /// The spec describes no one kernel.
    #[error("a proof needs literal lengths")]
    Symbolic,
    /// The spec has a value whose layout is opaque.
    #[error("a prepared modulus is opaque, so there is nothing to prove about it")]
    Prepared,
    /// The module does not have one kernel.
    #[error("the PTX must have exactly one `.entry`, and has {0}")]
    Kernels(usize),
    /// The kernel's parameters are not the spec's.
    #[error(
        "PTX line {line}: the kernel must have `.address_size 64` and {} parameters of 64 bits: \
         pointers to the results ({results}) and the operands ({operands}), then a count of rows",
        results + operands + 1
    )]
    Parameters {
        /// Of the kernel's header.
        line: u32,
        /// How many the spec has.
        results: usize,
        /// How many the spec has.
        operands: usize,
    },
}

/// Judges whether the one kernel in `ptx` computes `spec`, one row in each thread.
pub fn prove(spec: &Spec, ptx: &str, options: Options) -> Result<Verdict, Error> {
    let start = Instant::now();
    let time_limit = options.time();
    let interface = Interface::of(spec)?;
    let module = parse(ptx)?;
    let entry = interface.kernel(&module)?;
    let mut search = Search::new(spec, &interface, &module, entry, start + time_limit)?;
    if let Some(reason) = claim::uncovered(spec) {
        return Ok(Verdict::Undecided(Obligation::new(entry.line, reason)));
    }

    // Most faults show at once. The rest of the search gets the last tenth of the time at least.
    let first_batches = options.search_batches.min(1);
    if let Some(counterexample) = search.run(first_batches) {
        return Ok(Verdict::Wrong(counterexample));
    }
    Ok(
        match derive(
            spec,
            &interface,
            entry,
            options.attempts,
            start + time_limit.mul_f64(0.9),
        ) {
            Ok(thread_bits) => Verdict::Proved { thread_bits },
            Err(obligation) => match search.run(options.search_batches - first_batches) {
                Some(counterexample) => Verdict::Wrong(counterexample),
                None => Verdict::Undecided(obligation),
            },
        },
    )
}

/// Only looks for an input on which the one kernel in `ptx` is wrong.
pub fn search(spec: &Spec, ptx: &str, options: Options) -> Result<Option<Counterexample>, Error> {
    let (interface, module) = (Interface::of(spec)?, parse(ptx)?);
    let entry = interface.kernel(&module)?;
    let mut search = Search::new(
        spec,
        &interface,
        &module,
        entry,
        Instant::now() + options.time(),
    )?;
    Ok(search.run(options.search_batches))
}

fn parse(ptx: &str) -> Result<Module, Error> {
    Ok(carry_chain_ptx::parse(ptx).map_err(carry_chain_ptx::emulator::Error::from)?)
}

/// The proof itself. Gives the limit on threads.
fn derive(
    spec: &Spec,
    interface: &Interface,
    entry: &Function,
    attempts: u32,
    deadline: Instant,
) -> Result<u32, Obligation> {
    let guides = Inputs::new(spec, interface).guides(GUIDES);
    // Most of a large effort goes into bounds that are false or not needed, so it starts small.
    let (mut effort, mut retries) = (FIRST_EFFORT, 1..attempts);
    loop {
        let mut facts = Facts::new(guides.len(), deadline, effort);
        let outcome = attempt(&mut facts, spec, interface, entry, &guides);
        if outcome.is_ok() || !facts.gave_up() || facts.is_out_of_time() || retries.next().is_none()
        {
            return outcome;
        }
        effort = effort.saturating_mul(8);
    }
}

fn attempt(
    facts: &mut Facts,
    spec: &Spec,
    interface: &Interface,
    entry: &Function,
    guides: &[Vec<BigUint>],
) -> Result<u32, Obligation> {
    let (mut words, mut numbers) = (Vec::new(), Vec::new());
    for (index, column) in interface.operands.iter().enumerate() {
        let greatest = Dyadic::from(&column.limit - 1u32);
        let word = |cell: i64| {
            let above = |value: &Dyadic| value.divide(32 * cell).0;
            let samples = guides
                .iter()
                .map(|row| above(&row[index].clone().into()).divide(32).1);
            facts.input(
                Interval::new(0, above(&greatest).min(Dyadic::ones(32))),
                samples.collect(),
            )
        };
        let own: Vec<Poly> = (0..column.cells() as i64).map(word).collect();
        numbers.push(match column.bytes {
            1 => own[0].clone(),
            _ => facts.input_number(&own, Interval::new(0, greatest)),
        });
        words.push(own);
    }
    let effect = kernel::run(facts, interface, entry, &words)?;
    claim::check(facts, spec, interface, &numbers, &effect.results)?;
    Ok(effect.thread_bits)
}
