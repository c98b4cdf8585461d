//! `carry-chain prove`: whether PTX computes a spec for every input.

use std::fmt::Write as _;
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use carry_chain_compiler::kernel;
use carry_chain_prove::{Counterexample, Launch, Obligation, Options, Timing, Verdict};
use carry_chain_syntax::{Modulus, Spec};
use num_bigint::BigUint;

use crate::failure::ignore_closed_pipe;
use crate::run::Column;
use crate::watchdog::Watchdog;
use crate::{Failure, input, spec};

/// Prove PTX right for all inputs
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
    /// Give up after this long
    #[arg(long, value_name = "SECONDS", default_value_t = 60, value_parser = clap::value_parser!(u64).range(1..))]
    time_limit: u64,
}

/// Runs the subcommand.
pub fn run(arguments: Arguments) -> Result<ExitCode, Failure> {
    let start = Instant::now();
    let spec = spec::parse(&arguments.spec)?;
    let watchdog = Watchdog::start(Duration::from_secs(arguments.time_limit), &spec.text)?;
    let ptx = match &arguments.ptx {
        Some(path) => input::read(path)
            .and_then(|bytes| input::text(&bytes))
            .map_err(|cause| Failure::file(path, cause))?,
        None => {
            kernel::plain(&spec, "carry_chain", None)
                .map_err(|error| spec::draw(&[error], &arguments.spec))?
                .ptx
        }
    };
    let options = Options {
        function: arguments.function.as_deref(),
        time_limit: Duration::from_secs(arguments.time_limit).saturating_sub(start.elapsed()),
        ..Options::default()
    };
    let report =
        carry_chain_prove::prove(&spec, &ptx, options).map_err(|cause| match &arguments.ptx {
            Some(path) => Failure::file(path, cause),
            None => cause.into(),
        })?;
    drop(watchdog);
    let file = match &arguments.ptx {
        Some(path) => path.display().to_string(),
        None => "the output of `emit ptx`".to_owned(),
    };
    let place = |Obligation { line, reason }: &Obligation| {
        let code = ptx.lines().nth((*line as usize).saturating_sub(1));
        format!(
            "{reason}\n  line {line} of {file}: {:.200}",
            code.unwrap_or_default().trim()
        )
    };
    let (status, outcome) = match (&report.verdict, &report.timing) {
        (Verdict::Wrong(_), _) | (_, Some(Timing::Leaks(_))) => (1, "wrong"),
        (Verdict::Undecided(_), _) | (_, Some(Timing::Undecided(_))) => (3, "undecided"),
        _ => (0, "proved"),
    };
    let mut text = format!("{outcome}: {}\n", spec.text);
    match &report.verdict {
        Verdict::Proved(launch) if status == 0 => writeln!(text, "  {}", scope(&spec, *launch))?,
        Verdict::Proved(launch) => {
            writeln!(text, "  the results are right {}", scope(&spec, *launch))?
        }
        Verdict::Wrong(found) => text += &wrong(&spec, found)?,
        Verdict::Undecided(left) => writeln!(text, "  {}", place(left))?,
    }
    for reliance in &report.reliances {
        writeln!(text, "  note: {reliance}")?;
    }
    match &report.timing {
        Some(Timing::Constant) => writeln!(
            text,
            "  constant time: no secret reaches a branch or an address"
        )?,
        Some(Timing::Leaks(leak)) => writeln!(text, "  not constant time: {}", place(leak))?,
        Some(Timing::Undecided(left)) => {
            writeln!(text, "  constant time is undecided: {}", place(left))?
        }
        None => {}
    }
    ignore_closed_pipe(io::stdout().write_all(text.as_bytes()))?;
    Ok(ExitCode::from(status))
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

/// The operands are written as `run` takes them, and the results as it prints them.
fn wrong(spec: &Spec, found: &Counterexample) -> Result<String, Failure> {
    let row = |values: &[BigUint]| {
        let columns = spec.result_columns().into_iter().zip(values);
        Vec::from_iter(columns.map(|(column, value)| Column::new(&column).show(value))).join(",")
    };
    let operands = spec.operands.iter().zip(spec.operand_columns());
    let operands = operands
        .zip(&found.operands)
        .map(|((operand, column), value)| {
            let (name, shown) = (&operand.name, Column::new(&column).show(value));
            match operand.dimensions[..] {
                [] => format!("{name}={shown}"),
                _ => format!("{name}=[{shown}]"),
            }
        });
    let mut report = String::new();
    writeln!(report, "  input:    {}", Vec::from_iter(operands).join(" "))?;
    writeln!(report, "  expected: {}", row(&found.expected))?;
    match &found.found {
        Ok(results) => writeln!(report, "  emulator: {}", row(results))?,
        Err(fault) => writeln!(report, "  emulator: {fault}")?,
    }
    if let Some((rows, threads)) = found.batch {
        writeln!(
            report,
            "  This row is right alone, and fails in a batch of {rows}, on {threads} threads."
        )?;
    }
    Ok(report)
}
