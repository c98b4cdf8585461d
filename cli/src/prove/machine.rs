//! `--arch` and `--cubin`: whether machine code computes what the PTX does.

use std::fmt::{self, Write};
use std::io;
use std::time::Instant;

use carry_chain_machine::{Difference, Line, Options, Verdict, compare, holders};
use carry_chain_prove::Trial;
use carry_chain_sass::Code;
use carry_chain_syntax::Spec;

use super::{Arguments, Outcome, Source, values};
use crate::Failure;
use crate::toolkit::Toolkit;

/// The verdict on the code for one target.
pub struct Judgement {
    /// As in "the machine code for sm_90".
    subject: String,
    verdict: Verdict,
}

/// A judgement on each piece of machine code that `arguments` name.
pub fn judge(
    arguments: &Arguments,
    spec: &Spec,
    ptx: &str,
    deadline: Instant,
) -> Result<Vec<Judgement>, Failure> {
    let blame = |cause: &dyn fmt::Display| match &arguments.cubin {
        Some(path) => Failure::file(path, cause),
        None => Failure::input(cause),
    };
    let function = arguments.function.as_deref();
    let (symbol, is_kernel) = Trial::with(spec, ptx, function, |trial| {
        (trial.function().name.clone(), trial.function().is_entry)
    })?;
    let listings = match listings(arguments, ptx, is_kernel, deadline) {
        Ok(listings) => listings,
        Err(error) if error.kind() == io::ErrorKind::TimedOut => {
            return Ok(vec![Judgement::out_of_time()]);
        }
        Err(error) => return Err(blame(&error)),
    };
    let codes = decode(&listings).map_err(|cause| blame(&cause))?;
    let codes = holders(codes, &symbol, is_kernel).map_err(|cause| blame(&cause))?;

    let mut judgements = Vec::new();
    for (index, code) in codes.iter().enumerate() {
        let time_left = deadline.saturating_duration_since(Instant::now());
        let options = Options {
            function,
            time_limit: time_left / (codes.len() - index) as u32,
            ..Options::default()
        };
        let verdict = compare(spec, ptx, code, options).map_err(|cause| blame(&cause))?;
        let subject = match code.routines[0].target {
            Some(target) => format!("the machine code for sm_{target}"),
            None => "the machine code".to_owned(),
        };
        judgements.push(Judgement { subject, verdict });
    }
    Ok(judgements)
}

fn listings(
    arguments: &Arguments,
    ptx: &str,
    is_kernel: bool,
    deadline: Instant,
) -> io::Result<Vec<String>> {
    let toolkit = Toolkit::new(Some(deadline))?;
    if let Some(path) = &arguments.cubin {
        return toolkit.listings(path);
    }
    let assemble = |arch: &_| toolkit.assemble(ptx, &format!("{arch}"), !is_kernel);
    arguments.arch.iter().map(assemble).collect()
}

/// The code of each listing, for each target apart. A program has cubins with no code, too.
fn decode(listings: &[String]) -> Result<Vec<Code>, carry_chain_sass::Error> {
    let mut codes = Vec::new();
    for listing in listings {
        match carry_chain_sass::decode(listing) {
            Ok(code) => codes.extend(code.by_target()),
            Err(carry_chain_sass::Error::Empty) => {}
            Err(error) => return Err(error),
        }
    }
    if codes.is_empty() {
        return Err(carry_chain_sass::Error::Empty);
    }
    Ok(codes)
}

impl Judgement {
    fn out_of_time() -> Self {
        let reason =
            "the time limit was reached while it was being built or read; raise `--time-limit`";
        Self {
            subject: "the machine code".into(),
            verdict: Verdict::Undecided {
                reason: reason.into(),
                lines: Vec::new(),
            },
        }
    }

    pub fn outcome(&self) -> Outcome {
        match self.verdict {
            Verdict::Same => Outcome::Proved,
            Verdict::Differs(_) => Outcome::Wrong,
            Verdict::Undecided { .. } => Outcome::Undecided,
        }
    }

    pub fn write(&self, text: &mut String, spec: &Spec, source: &Source) -> fmt::Result {
        let subject = &self.subject;
        let lines = match &self.verdict {
            Verdict::Same => return writeln!(text, "  {subject} computes the same as the PTX"),
            Verdict::Undecided { reason, lines } => {
                writeln!(text, "  {subject} is undecided: {reason}")?;
                lines
            }
            Verdict::Differs(difference) => {
                writeln!(text, "  {subject} differs from the PTX")?;
                write_difference(text, spec, difference)?;
                &difference.lines
            }
        };
        lines.iter().try_for_each(|line| match line {
            Line::Ptx(line) => writeln!(text, "    {}", source.quote(*line)),
            Line::Sass { .. } => writeln!(text, "    {line}"),
        })
    }
}

fn write_difference(text: &mut String, spec: &Spec, difference: &Difference) -> fmt::Result {
    writeln!(
        text,
        "  input:    {}",
        values::operands(spec, &difference.operands)
    )?;
    writeln!(
        text,
        "  expected: {}",
        values::results(spec, &difference.expected)
    )?;
    match &difference.found {
        Ok(results) => writeln!(text, "  machine:  {}", values::results(spec, results))?,
        Err(fault) => writeln!(text, "  machine:  {fault}")?,
    }
    if let Some(rows) = difference.batch {
        writeln!(
            text,
            "  This row is the same alone, and differs in a batch of {rows}."
        )?;
    }
    if !difference.lines.is_empty() {
        writeln!(text, "  They part here:")?;
    }
    Ok(())
}
