//! Internal to carry-chain: proves that PTX computes a spec.
//!
//! `kernel` runs one thread on symbols, `claim` states the spec in the same symbols, and `core`,
//! which opens with the method, derives that they agree. Only those can say "proved". `search`
//! runs the emulator, and only it can say that a result is wrong. `timing` checks `constant_time`.

mod algebra;
mod claim;
mod core;
mod counts;
mod derive;
mod flow;
mod formula;
mod interface;
mod kernel;
mod passing;
mod reliance;
mod search;
mod timing;
mod trial;

use std::time::{Duration, Instant};

use carry_chain_ptx::Module;
use carry_chain_syntax::Spec;
use num_bigint::BigUint;

use crate::flow::Program;
use crate::interface::Interface;
pub use crate::reliance::Reliance;
use crate::search::Search;
pub use crate::timing::Timing;
pub use crate::trial::{Parameter, Trial};

/// What to judge, and how hard to try.
#[derive(Clone, Copy, Debug)]
pub struct Options<'a> {
    /// A device function or a kernel, by its name in the PTX or in the source. Without it, the
    /// module must have one kernel.
    pub function: Option<&'a str>,
    /// For the proof and the search together.
    pub time_limit: Duration,
    /// The most batches of inputs to try on the emulator. With 0, no result is found to be wrong.
    pub search_batches: usize,
    /// The most attempts at a proof, each with more effort than the last.
    pub attempts: u32,
}

impl Default for Options<'_> {
    fn default() -> Self {
        Self {
            function: None,
            time_limit: Duration::from_secs(60),
            search_batches: 200,
            attempts: u32::MAX,
        }
    }
}

impl Options<'_> {
    /// The time limit, short enough to add to an instant.
    fn time(&self) -> Duration {
        self.time_limit.min(Duration::from_secs(u32::MAX.into()))
    }
}

/// All that was found.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Report {
    /// On the results.
    pub verdict: Verdict,
    /// What the verdict takes for granted, unless it is undecided.
    pub reliances: Vec<Reliance>,
    /// If the spec has `constant_time`.
    pub timing: Option<Timing>,
}

/// What became of a proof.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// The code computes the spec for every input in range.
    Proved(Launch),
    /// The emulator has shown that it does not.
    Wrong(Counterexample),
    /// Neither.
    Undecided(Obligation),
}

/// How proved code may be run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Launch {
    /// With a thread for each row.
    RowPerThread {
        /// Its indices are right for up to 2^this threads, and as many rows.
        bits: u32,
    },
    /// With any number of threads.
    GridStride {
        /// As for [`Self::RowPerThread`].
        bits: u32,
    },
    /// It is a device function, and no result may overlap another argument.
    Function,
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
    /// If it fails only among other rows: how many there were, and how many threads.
    pub batch: Option<(usize, usize)>,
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
    /// A result depends on more than its own row.
    #[error(
        "a proof is of one row, with no table: prove the formula of a row, or the `fn` that joins two"
    )]
    AcrossRows,
    /// The spec has a value whose layout is opaque.
    #[error("a prepared modulus is opaque, so there is nothing to prove about it")]
    Prepared,
    /// The module does not have one kernel.
    #[error(
        "the PTX must have exactly one `.entry`, and has {0}; choose one, or a `.func`, with `--function`"
    )]
    Kernels(usize),
    /// No function has the name.
    #[error(
        "the PTX defines no function `{name}`; it has {choices}. nvcc keeps a device function that no \
         kernel calls only with `-rdc=true`"
    )]
    NoFunction {
        /// As it was asked for.
        name: String,
        /// The functions that there are.
        choices: String,
    },
    /// Several have.
    #[error("`{name}` names several functions; choose one of {choices}")]
    Overloaded {
        /// As it was asked for.
        name: String,
        /// Their symbols.
        choices: String,
    },
    /// The function's parameters are not the spec's.
    #[error(
        "PTX line {line}: the function must have `.address_size 64`, return nothing, and take {} parameters: \
         pointers to the results ({results}), then the operands ({operands}), each by value or a pointer to \
         its limbs; a `bool` or native integer is by value",
        results + operands
    )]
    FunctionParameters {
        /// Of the function's header.
        line: u32,
        /// How many the spec has.
        results: usize,
        /// How many the spec has.
        operands: usize,
    },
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

/// Judges whether the code in `ptx` computes `spec`.
pub fn prove(spec: &Spec, ptx: &str, options: Options) -> Result<Report, Error> {
    let (start, time) = (Instant::now(), options.time());
    let (mut interface, module) = (Interface::of(spec)?, parse(ptx)?);
    let function = interface.function(&module, options.function)?;
    let program = Program::new(&module, function);
    let mut search = Search::new(spec, &interface, &program, ptx, start + time)?;

    let timing = spec
        .constant_time
        .then(|| timing::check(spec, &interface, &program));

    // Most faults show at once. The rest of the search gets the last tenth of the time at least.
    let (first_batches, deadline) = (options.search_batches.min(1), start + time.mul_f64(0.9));
    let verdict = match formula::straight(spec) {
        Err(reason) => Verdict::Undecided(Obligation::new(function.line, reason)),
        Ok(straight) => search
            .run(first_batches)
            .map(Verdict::Wrong)
            .unwrap_or_else(|| {
                let mut found = None;
                let is_refuted_by = |row| {
                    found = (options.search_batches > 0)
                        .then(|| search.try_row(row))
                        .flatten();
                    found.is_some()
                };
                match derive::derive(
                    &straight,
                    &interface,
                    &program,
                    options.attempts,
                    deadline,
                    is_refuted_by,
                ) {
                    Ok(launch) => Verdict::Proved(launch),
                    Err(left) => found
                        .or_else(|| search.run(options.search_batches - first_batches))
                        .map_or(Verdict::Undecided(left), Verdict::Wrong),
                }
            }),
    };
    let reliances = match verdict {
        Verdict::Undecided(_) => Vec::new(),
        _ => reliance::find(&program),
    };
    Ok(Report {
        verdict,
        reliances,
        timing,
    })
}

/// Only looks for an input on which the code in `ptx` is wrong.
pub fn search(spec: &Spec, ptx: &str, options: Options) -> Result<Option<Counterexample>, Error> {
    let (mut interface, module) = (Interface::of(spec)?, parse(ptx)?);
    let program = Program::new(&module, interface.function(&module, options.function)?);
    let mut search = Search::new(
        spec,
        &interface,
        &program,
        ptx,
        Instant::now() + options.time(),
    )?;
    Ok(search.run(options.search_batches))
}

fn parse(ptx: &str) -> Result<Module, carry_chain_ptx::emulator::Error> {
    Ok(carry_chain_ptx::parse(ptx)?)
}
