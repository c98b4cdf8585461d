//! Internal to carry-chain: proves that machine code computes what its PTX does.
//!
//! `program` brings both to one form, with the meanings of SASS that `carry-chain-sass` has.
//! `compare` runs both on symbols, and `graph` shows that their values are equal: only those can say
//! "the same". `search` runs the machine code on numbers beside the emulator, and only it can say that
//! they differ. The spec gives the parameters and the inputs to try, and is no part of a proof.

mod compare;
mod graph;
mod judge;
mod program;
mod search;

use std::collections::BTreeSet;
use std::fmt::{self, Display};
use std::time::{Duration, Instant};

use carry_chain_prove::Trial;
use carry_chain_sass::{Code, Routine};
use carry_chain_syntax::Spec;
use num_bigint::BigUint;

use crate::judge::Judge;

/// What to compare, and how hard to try.
#[derive(Clone, Copy, Debug)]
pub struct Options<'a> {
    /// A device function or a kernel of the PTX. Without it, the module must have one kernel.
    pub function: Option<&'a str>,
    /// For the proof and the search together.
    pub time_limit: Duration,
    /// The most inputs to try. With 0, nothing is found to differ.
    pub search_rows: usize,
    /// The most levels of effort for a proof. With 0, nothing is proved.
    pub efforts: usize,
}

impl Default for Options<'_> {
    fn default() -> Self {
        Self {
            function: None,
            time_limit: Duration::from_secs(60),
            search_rows: 20_000,
            efforts: usize::MAX,
        }
    }
}

/// What became of a comparison.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// For every input, the machine code stores what the PTX does.
    Same,
    /// Here is an input on which it does not.
    Differs(Difference),
    /// Neither.
    Undecided {
        /// What could not be shown, or is not covered.
        reason: String,
        /// Where, from the most telling.
        lines: Vec<Line>,
    },
}

/// An input on which the two differ. Values are in their stored forms.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Difference {
    /// In the order of [`Spec::operands`].
    pub operands: Vec<BigUint>,
    /// What the PTX stores, on the emulator.
    pub expected: Vec<BigUint>,
    /// What the machine code stores, or what it does that it must not.
    pub found: Result<Vec<BigUint>, String>,
    /// If it differs only among other rows, how many there were.
    pub batch: Option<usize>,
    /// The first instructions whose values the PTX has nowhere, and the store that they lead to.
    pub lines: Vec<Line>,
}

/// A place in either program.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Line {
    /// A line of the PTX, counted from 1.
    Ptx(u32),
    /// An instruction of the machine code.
    Sass {
        /// In its function.
        address: u64,
        /// As the listing has it.
        text: String,
    },
}

impl Display for Line {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Ptx(line) => write!(f, "line {line} of the PTX"),
            Self::Sass { address, text } => write!(f, "{address:04x}  {text}"),
        }
    }
}

/// Why there is nothing to compare.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The PTX has no function that fits the spec.
    #[error(transparent)]
    Ptx(#[from] carry_chain_prove::Error),
    /// The machine code does not have the function.
    #[error("the machine code has no function `{name}`; it has {choices}")]
    NoFunction {
        /// Its symbol in the PTX.
        name: String,
        /// The functions that there are.
        choices: String,
    },
}

/// Judges whether `code` computes what the function in `ptx` that fits `spec` does.
pub fn compare(spec: &Spec, ptx: &str, code: &Code, options: Options) -> Result<Verdict, Error> {
    let deadline = Instant::now() + options.time_limit.min(Duration::from_secs(u32::MAX.into()));
    Trial::with(spec, ptx, options.function, |trial| {
        let function = trial.function();
        let symbol = symbol(&code.routines, &function.name, function.is_entry)?;
        let routine = code.routines.iter().position(|own| own.name == symbol);
        let routine = routine.expect("the symbol is that of a routine");
        Ok(Judge::decide(trial, code, routine, options, deadline))
    })?
}

/// Those of `codes` that have the function whose symbol is `name`. A program has a cubin for each
/// source file and each target, and most lack it.
pub fn holders(mut codes: Vec<Code>, name: &str, is_kernel: bool) -> Result<Vec<Code>, Error> {
    let routines = codes.iter().flat_map(|code| &code.routines);
    let symbol = symbol(routines, name, is_kernel)?;
    codes.retain(|code| code.routines.iter().any(|routine| routine.name == symbol));
    Ok(codes)
}

/// What `routines` call the function `name`. A kernel may have been built under any name, or pasted
/// with none, if it is the only function.
fn symbol<'a>(
    routines: impl IntoIterator<Item = &'a Routine>,
    name: &str,
    is_kernel: bool,
) -> Result<Option<String>, Error> {
    let symbols = BTreeSet::from_iter(routines.into_iter().map(|routine| routine.name.as_deref()));
    if symbols.contains(&Some(name)) {
        return Ok(Some(name.to_owned()));
    }
    match Vec::from_iter(symbols)[..] {
        [only] if is_kernel => Ok(only.map(str::to_owned)),
        ref symbols => {
            let quoted = |symbol: &Option<&str>| format!("`{}`", symbol.unwrap_or("?"));
            Err(Error::NoFunction {
                name: name.to_owned(),
                choices: Vec::from_iter(symbols.iter().take(20).map(quoted)).join(", "),
            })
        }
    }
}
