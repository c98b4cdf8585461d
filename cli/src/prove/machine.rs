//! `--arch` and `--cubin`: whether machine code computes what the PTX does.

use std::fmt::{self, Write};
use std::io;
use std::time::Instant;

use carry_chain_machine::{Difference, Line, Options, Verdict};
use carry_chain_prove::Trial;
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
    let listings = match listings(arguments, spec, ptx, deadline) {
        Ok(listings) => listings,
        Err(error) if error.kind() == io::ErrorKind::TimedOut => {
            let reason =
                "the time limit was reached while it was being built or read; raise `--time-limit`";
            return Ok(vec![Judgement {
                subject: "the machine code".into(),
                verdict: Verdict::Undecided {
                    reason: reason.into(),
                    lines: Vec::new(),
                },
            }]);
        }
        Err(error) => return Err(blame(&error)),
    };

    let mut judgements = Vec::new();
    let mut absence = None;
    for (index, listing) in listings.iter().enumerate() {
        let code = carry_chain_sass::decode(listing);
        let options = Options {
            function: arguments.function.as_deref(),
            time_limit: deadline.saturating_duration_since(Instant::now())
                / (listings.len() - index) as u32,
            ..Options::default()
        };
        // A program has a cubin for each of its source files, and most lack the function.
        let targets = code.map_err(|cause| blame(&cause)).and_then(|code| {
            let verdict = |code: &carry_chain_sass::Code| {
                let verdict = carry_chain_machine::compare(spec, ptx, code, options)
                    .map_err(|cause| blame(&cause))?;
                let target = code.routines[0]
                    .target
                    .map(|target| format!(" for sm_{target}"));
                let subject = format!("the machine code{}", target.unwrap_or_default());
                Ok(Judgement { subject, verdict })
            };
            code.by_target()
                .iter()
                .map(verdict)
                .collect::<Result<Vec<_>, Failure>>()
        });
        match targets {
            Ok(found) => judgements.extend(found),
            Err(failure) => absence = absence.or(Some(failure)),
        }
    }
    match absence {
        Some(failure) if judgements.is_empty() || arguments.cubin.is_none() => Err(failure),
        _ => Ok(judgements),
    }
}

fn listings(
    arguments: &Arguments,
    spec: &Spec,
    ptx: &str,
    deadline: Instant,
) -> io::Result<Vec<String>> {
    let toolkit = Toolkit::new(Some(deadline))?;
    if let Some(path) = &arguments.cubin {
        return toolkit.listings(path);
    }
    let function = arguments.function.as_deref();
    let is_kernel = Trial::with(spec, ptx, function, |trial| trial.function().is_entry)
        .map_err(io::Error::other)?;
    let assemble = |arch: &_| toolkit.assemble(ptx, &format!("{arch}"), !is_kernel);
    arguments.arch.iter().map(assemble).collect()
}

impl Judgement {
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
