//! `carry-chain prove`: whether PTX, and the machine code of it, compute a spec for every input.

mod machine;
mod values;

use std::fmt::{self, Write as _};
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use std::thread;
use std::time::{Duration, Instant};

use carry_chain_compiler::kernel;
use carry_chain_compiler::machine::Arch;
use carry_chain_prove::{Counterexample, Launch, Obligation, Options, Report, Timing, Verdict};
use carry_chain_syntax::{Modulus, Spec};

use crate::failure::ignore_closed_pipe;
use crate::watchdog::Watchdog;
use crate::{Failure, emit, input, spec};

/// Prove PTX and machine code right for all inputs
#[derive(clap::Args)]
#[command(after_help = "Exit status: 0 proved, 1 wrong, 2 bad usage or input, 3 undecided.")]
pub struct Arguments {
    /// The formula, as in 'a * b mod bn254::Fq over 8 limbs, montgomery', or @FILE
    #[arg(allow_hyphen_values = true)]
    spec: spec::Source,
    /// Judge this file in place of the generated code: one kernel with the parameters of `emit ptx`
    #[arg(long, value_name = "FILE")]
    ptx: Option<PathBuf>,
    /// Judge this device function of FILE, with the parameters of `emit cuda`, or this one of its kernels
    #[arg(long, value_name = "NAME", requires = "ptx")]
    function: Option<String>,
    /// Also prove that what ptxas makes for these targets computes the same (needs ptxas and nvdisasm)
    #[arg(long, value_delimiter = ',', value_parser = target)]
    arch: Vec<Arch>,
    /// The same for machine code that is already built: a cubin, a fat binary, or nvdisasm's listing
    #[arg(long, value_name = "FILE", conflicts_with = "arch")]
    cubin: Option<PathBuf>,
    /// Give up after this long
    #[arg(long, value_name = "SECONDS", default_value_t = 60, value_parser = clap::value_parser!(u64).range(1..))]
    time_limit: u64,
}

fn target(name: &str) -> Result<Arch, &'static str> {
    let arch = emit::target(name).ok().filter(|arch| arch.number >= 75);
    arch.ok_or("machine code is proved from sm_75 on; write a target as in sm_90")
}

/// The worst of these is that of the whole.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Outcome {
    Proved,
    Undecided,
    Wrong,
}

/// The PTX that is judged.
struct Source {
    text: String,
    /// For messages.
    name: String,
}

impl Source {
    fn of(arguments: &Arguments, spec: &Spec) -> Result<Self, Failure> {
        let Some(path) = &arguments.ptx else {
            // The compiler would refuse it too, with advice that is no use for a proof.
            spec.check_inline()
                .map_err(|_| carry_chain_prove::Error::AcrossRows)?;
            let kernel = kernel::plain(spec, "carry_chain", None);
            return Ok(Self {
                text: kernel
                    .map_err(|error| spec::draw(&[error], &arguments.spec))?
                    .ptx,
                name: "the output of `emit ptx`".to_owned(),
            });
        };
        let text = input::read(path).and_then(|bytes| input::text(&bytes));
        Ok(Self {
            text: text.map_err(|cause| Failure::file(path, cause))?,
            name: path.display().to_string(),
        })
    }

    fn quote(&self, line: u32) -> String {
        let code = self.text.lines().nth((line as usize).saturating_sub(1));
        let code = code.unwrap_or_default().trim();
        format!("line {line} of {}: {code:.200}", self.name)
    }
}

/// Runs the subcommand.
pub fn run(arguments: Arguments) -> Result<ExitCode, Failure> {
    let limit = Duration::from_secs(arguments.time_limit.min(u32::MAX.into()));
    let deadline = Instant::now() + limit;
    let spec = spec::parse(&arguments.spec)?;
    let watchdog = Watchdog::start(limit, &spec.text)?;
    let source = Source::of(&arguments, &spec)?;
    let options = Options {
        function: arguments.function.as_deref(),
        time_limit: deadline.saturating_duration_since(Instant::now()),
        ..Options::default()
    };

    // Neither proof needs the other, so each has all of the time.
    let has_machine_code = arguments.cubin.is_some() || !arguments.arch.is_empty();
    let (report, judgements) = thread::scope(|scope| {
        let judge = || machine::judge(&arguments, &spec, &source.text, deadline);
        let judging = has_machine_code.then(|| scope.spawn(judge));
        let report = carry_chain_prove::prove(&spec, &source.text, options);
        let judgements =
            judging.map(|judging| judging.join().expect("the comparison does not panic"));
        (report, judgements.unwrap_or(Ok(Vec::new())))
    });
    let report = report.map_err(|cause| match &arguments.ptx {
        Some(path) => Failure::file(path, cause),
        None => cause.into(),
    })?;
    let judgements = judgements?;
    drop(watchdog);

    let outcomes = judgements.iter().map(machine::Judgement::outcome);
    let outcome = outcomes.fold(outcome_of(&report), Outcome::max);
    let (status, word) = match outcome {
        Outcome::Proved => (0, "proved"),
        Outcome::Wrong => (1, "wrong"),
        Outcome::Undecided => (3, "undecided"),
    };
    let mut text = format!("{word}: {}\n", spec.text);
    let claim = match outcome {
        Outcome::Proved => "",
        _ if has_machine_code => "the results of the PTX are right ",
        _ => "the results are right ",
    };
    write_report(&mut text, &report, claim, &spec, &source)?;
    for judgement in &judgements {
        judgement.write(&mut text, &spec, &source)?;
    }
    ignore_closed_pipe(io::stdout().write_all(text.as_bytes()))?;
    Ok(ExitCode::from(status))
}

fn outcome_of(report: &Report) -> Outcome {
    match (&report.verdict, &report.timing) {
        (Verdict::Wrong(_), _) | (_, Some(Timing::Leaks(_))) => Outcome::Wrong,
        (Verdict::Undecided(_), _) | (_, Some(Timing::Undecided(_))) => Outcome::Undecided,
        _ => Outcome::Proved,
    }
}

/// What was found about the PTX. `claim` goes before what a proof covers.
fn write_report(
    text: &mut String,
    report: &Report,
    claim: &str,
    spec: &Spec,
    source: &Source,
) -> fmt::Result {
    let place =
        |Obligation { line, reason }: &Obligation| format!("{reason}\n  {}", source.quote(*line));
    match &report.verdict {
        Verdict::Proved(launch) => writeln!(text, "  {claim}{}", scope(spec, *launch))?,
        Verdict::Wrong(found) => write_counterexample(text, spec, found)?,
        Verdict::Undecided(left) => writeln!(text, "  {}", place(left))?,
    }
    for reliance in &report.reliances {
        writeln!(text, "  note: {reliance}")?;
    }
    match &report.timing {
        Some(Timing::Constant) => writeln!(
            text,
            "  constant time: no secret reaches a branch or an address"
        ),
        Some(Timing::Leaks(leak)) => writeln!(text, "  not constant time: {}", place(leak)),
        Some(Timing::Undecided(left)) => {
            writeln!(text, "  constant time is undecided: {}", place(left))
        }
        None => Ok(()),
    }
}

/// What a proof covers.
fn scope(spec: &Spec, launch: Launch) -> String {
    let moduli = match spec.modulus {
        Some(Modulus::Operand(_)) if spec.needs_odd_modulus() => " and every odd modulus",
        Some(Modulus::Operand(_)) => " and every modulus from 1 up",
        _ => "",
    };
    let runs = match launch {
        Launch::RowPerThread { bits } => format!("in launches of up to 2^{bits} threads"),
        Launch::GridStride { bits } => format!(
            "in launches of up to 2^{bits} threads and rows, with fewer threads than rows too"
        ),
        Launch::Function => "if no result overlaps another argument".to_owned(),
    };
    format!("for every input in range{moduli}, {runs}")
}

fn write_counterexample(text: &mut String, spec: &Spec, found: &Counterexample) -> fmt::Result {
    writeln!(
        text,
        "  input:    {}",
        values::operands(spec, &found.operands)
    )?;
    writeln!(
        text,
        "  expected: {}",
        values::results(spec, &found.expected)
    )?;
    match &found.found {
        Ok(results) => writeln!(text, "  emulator: {}", values::results(spec, results))?,
        Err(fault) => writeln!(text, "  emulator: {fault}")?,
    }
    if let Some((rows, threads)) = found.batch {
        writeln!(
            text,
            "  This row is right alone, and fails in a batch of {rows}, on {threads} threads."
        )?;
    }
    Ok(())
}
