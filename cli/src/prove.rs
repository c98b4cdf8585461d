//! `carry-chain prove`: whether PTX computes a spec for every input.

use std::fmt::Write as _;
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use carry_chain_compiler::kernel;
use carry_chain_prove::{Counterexample, Obligation, Options, Verdict};
use carry_chain_syntax::{Shape, Spec};
use num_bigint::BigUint;

use crate::failure::ignore_closed_pipe;
use crate::{Failure, input, spec};

/// Prove PTX right for all inputs
#[derive(clap::Args)]
#[command(after_help = "Exit status: 0 proved, 1 wrong, 2 bad usage or input, 3 undecided.")]
pub struct Arguments {
    /// The formula, as in 'a * b mod bn254::Fq over 8 limbs, montgomery'
    #[arg(allow_hyphen_values = true)]
    spec: String,
    /// Judge this file in place of the generated code: one kernel with the parameters of `emit ptx`
    #[arg(long, value_name = "FILE")]
    ptx: Option<PathBuf>,
    /// Give up after this long
    #[arg(long, value_name = "SECONDS", default_value_t = 60, value_parser = clap::value_parser!(u64).range(1..))]
    time_limit: u64,
}

/// Runs the subcommand.
pub fn run(arguments: Arguments) -> Result<ExitCode, Failure> {
    let spec = spec::parse(&arguments.spec)?;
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
        time_limit: Duration::from_secs(arguments.time_limit),
        ..Options::default()
    };
    let verdict =
        carry_chain_prove::prove(&spec, &ptx, options).map_err(|cause| match &arguments.ptx {
            Some(path) => Failure::file(path, cause),
            None => cause.into(),
        })?;
    let (status, report) = match verdict {
        Verdict::Proved { thread_bits } => {
            let scope =
                format!("for every input in range, in launches of up to 2^{thread_bits} threads");
            (0, format!("proved: {}\n  {scope}\n", spec.text))
        }
        Verdict::Wrong(found) => (1, wrong(&spec, &found)?),
        Verdict::Undecided(Obligation { line, reason }) => {
            let file = arguments
                .ptx
                .map_or("the output of `emit ptx`".into(), |path| {
                    path.display().to_string()
                });
            let code = ptx
                .lines()
                .nth((line as usize).saturating_sub(1))
                .unwrap_or_default()
                .trim();
            (
                3,
                format!(
                    "undecided: {}\n  {reason}\n  line {line} of {file}: {code:.200}\n",
                    spec.text
                ),
            )
        }
    };
    ignore_closed_pipe(io::stdout().write_all(report.as_bytes()))?;
    Ok(ExitCode::from(status))
}

/// The operands are written as `run` takes them, and the results as it prints them.
fn wrong(spec: &Spec, found: &Counterexample) -> Result<String, Failure> {
    let show = |shape: &Shape, value: &BigUint| match shape {
        Shape::Bool if value.bits() <= 1 => value.bit(0).to_string(),
        _ => format!("{value:#x}"),
    };
    let row = |values: &[BigUint]| {
        let shapes = spec.result_shapes();
        Vec::from_iter(
            shapes
                .iter()
                .zip(values)
                .map(|(shape, value)| show(shape, value)),
        )
        .join(",")
    };
    let operands = spec.operands.iter().zip(&found.operands);
    let operands = operands
        .map(|(operand, value)| format!("{}={}", operand.name, show(&operand.shape, value)));
    let mut report = format!("wrong: {}\n", spec.text);
    writeln!(report, "  input:    {}", Vec::from_iter(operands).join(" "))?;
    writeln!(report, "  expected: {}", row(&found.expected))?;
    match &found.found {
        Ok(results) => writeln!(report, "  emulator: {}", row(results))?,
        Err(fault) => writeln!(report, "  emulator: {fault}")?,
    }
    if let Some(rows) = found.batch {
        writeln!(
            report,
            "  This row is right alone, and fails in a batch of {rows}."
        )?;
    }
    Ok(report)
}
