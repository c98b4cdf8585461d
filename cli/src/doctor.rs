//! `carry-chain doctor`: reports drivers and tools, and checks the compilers on known answers.

use std::io::{self, Write};
use std::path::Path;
use std::process::{Command, ExitCode};

use carry_chain_runtime::health::{self, Answer, Compiler, Probe};
use carry_chain_runtime::{Device, Error, driver, tools};

use crate::Failure;

const TOOLS: [&str; 5] = ["nvcc", "ptxas", "fatbinary", "nvdisasm", "cuobjdump"];

/// Report drivers and tools, and check this machine's compilers for known carry faults
#[derive(clap::Args)]
pub struct Arguments {}

/// Runs the subcommand.
pub fn run(_: Arguments) -> Result<ExitCode, Failure> {
    let out = &mut io::stdout().lock();
    writeln!(out, "{:<12}{}", "carry-chain", env!("CARGO_PKG_VERSION"))?;
    let gpus = list_gpus(out)?;
    for name in TOOLS {
        match tools::find(name) {
            Some(path) => writeln!(
                out,
                "{name:<12}{} ({})",
                version(&path).as_deref().unwrap_or("unknown version"),
                path.display()
            ),
            None => writeln!(out, "{name:<12}not in {}", tools::SEARCHED),
        }?;
    }

    let mut compilers: Vec<_> = (0..=4).map(|level| Compiler::Driver(Some(level))).collect();
    if tools::find("ptxas").is_some() {
        compilers.extend((0..=3).map(Compiler::Ptxas));
    }
    let mut tally = Tally::default();
    for gpu in &gpus {
        examine(out, gpu, &compilers, &mut tally)?;
    }
    if gpus.is_empty() {
        examine(
            out,
            &Device::emulator(),
            &[Compiler::Driver(None)],
            &mut tally,
        )?;
        writeln!(
            out,
            "\nWithout a GPU, neither the driver's JIT nor ptxas was checked."
        )?;
    }
    conclude(out, &tally)
}

fn list_gpus(out: &mut impl Write) -> Result<Vec<Device>, Failure> {
    let count = match driver::version().and_then(|version| Ok((version, driver::gpu_count()?))) {
        Ok(((major, minor), count)) => writeln!(
            out,
            "{:<12}for CUDA {major}.{minor}, with {count} GPU(s)",
            "driver"
        )
        .map(|()| count),
        Err(cause) => writeln!(out, "{:<12}{cause}", "driver").map(|()| 0),
    }?;
    let mut gpus = Vec::new();
    for ordinal in 0..count {
        match Device::cuda(ordinal).and_then(|gpu| Ok((health::target(&gpu)?, gpu))) {
            Ok((target, gpu)) => {
                let memory = gpu
                    .stream()
                    .and_then(|stream| stream.context().total_mem().ok())
                    .unwrap_or(0);
                writeln!(out, "{:<12}{gpu}, {target}, {} GiB", "GPU", memory >> 30)?;
                // If it cannot run, the table says why.
                if let Ok([start, check]) = health::time_self_check(&gpu) {
                    writeln!(
                        out,
                        "{:<12}takes {check:.0?}, after {start:.0?} for the JIT to start",
                        "self-check"
                    )?;
                }
                gpus.push(gpu);
            }
            Err(cause) => writeln!(out, "{:<12}cuda:{ordinal} cannot be used: {cause}", "GPU")?,
        }
    }
    Ok(gpus)
}

/// The `V13.0.88` in what a tool says of itself.
fn version(tool: &Path) -> Option<String> {
    let said = String::from_utf8(Command::new(tool).arg("--version").output().ok()?.stdout).ok()?;
    Some(
        said.split_once(", V")?
            .1
            .split_whitespace()
            .next()?
            .to_owned(),
    )
}

#[derive(Default)]
struct Tally {
    right: usize,
    wrong: usize,
    /// Wrong answers of code that carry-chain never emits.
    avoided: usize,
    compilers_not_run: usize,
}

/// Prints a table of right answers: a row for each compiler, and a column for each kind of code.
fn examine(
    out: &mut impl Write,
    device: &Device,
    compilers: &[Compiler],
    tally: &mut Tally,
) -> Result<(), Failure> {
    let probes = Probe::all(device);
    writeln!(out, "\nRight answers on {device}:")?;
    let (mut has_heading, mut notes) = (false, Vec::new());
    for compiler in compilers {
        let name = if device.is_gpu() {
            compiler.to_string()
        } else {
            "emulator".into()
        };
        let answers: Result<Vec<_>, Error> = probes
            .iter()
            .map(|probe| compiler.run(device, probe))
            .collect();
        let answers = match answers {
            Ok(answers) => answers.concat(),
            Err(cause) => {
                tally.compilers_not_run += 1;
                notes.push(format!("{name} was not checked: {cause}"));
                continue;
            }
        };
        let groups: Vec<&[Answer]> = answers
            .chunk_by(|left, right| left.group == right.group)
            .collect();
        if !std::mem::replace(&mut has_heading, true) {
            write_row(out, "", groups.iter().map(|group| group[0].group.into()))?;
        }
        write_row(out, &name, groups.iter().map(|group| score(group)))?;
        for answer in &answers {
            let Some(fault) = &answer.fault else {
                tally.right += 1;
                continue;
            };
            if answer.is_avoided() {
                tally.avoided += 1;
            } else {
                tally.wrong += 1;
            }
            // These are the same at most levels, and the table says which.
            let note = match answer.is_avoided() {
                true => format!("known fault: {fault}"),
                false => format!("{name}, {}: {fault}", answer.group),
            };
            if !notes.contains(&note) {
                notes.push(note);
            }
        }
    }
    Ok(notes
        .iter()
        .try_for_each(|note| writeln!(out, "  {note}"))?)
}

fn score(group: &[Answer]) -> String {
    let right = group.iter().filter(|answer| answer.fault.is_none()).count();
    format!(
        "{}{right}/{}",
        if right < group.len() { "WRONG " } else { "" },
        group.len()
    )
}

fn write_row(
    out: &mut impl Write,
    name: &str,
    cells: impl Iterator<Item = String>,
) -> io::Result<()> {
    let cells: String = cells.map(|cell| format!("{cell:>14}")).collect();
    writeln!(out, "  {name:<14}{cells}")
}

fn conclude(out: &mut impl Write, tally: &Tally) -> Result<ExitCode, Failure> {
    let Tally {
        right,
        wrong,
        avoided,
        compilers_not_run,
    } = *tally;
    if wrong > 0 {
        return Err(Failure::fault(format_args!(
            "{wrong} wrong answer(s): update the driver or toolkit, use `flag_free` if its column is right, \
             or build ahead of time with a ptxas that passes"
        )));
    } else if right == 0 {
        return Err(Failure::fault("no compiler could be checked"));
    }
    if avoided > 0 {
        writeln!(
            out,
            "\n{avoided} wrong answer(s) come from known faults after an unsigned subtraction from zero. \
             carry-chain's code avoids them; in your own PTX, write `neg.s32` or `sub.cc.s32`."
        )?;
        write!(out, "The other {right} answers were right")?;
    } else {
        write!(out, "\nAll {right} answers were right")?;
    }
    match compilers_not_run {
        0 => writeln!(out, "."),
        count => writeln!(out, ", but {count} row(s) could not be run."),
    }?;
    Ok(ExitCode::SUCCESS)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fault_that_generated_code_avoids_is_shown_and_exits_0() {
        let tally = Tally {
            right: 9,
            avoided: 3,
            ..Tally::default()
        };
        let mut out = Vec::new();
        assert_eq!(conclude(&mut out, &tally).ok(), Some(ExitCode::SUCCESS));
        let words = String::from_utf8(out).unwrap();
        assert!(
            words.contains("3 wrong answer(s) come from known faults"),
            "{words}"
        );
    }

    #[test]
    fn a_faulty_addc_is_shown_and_exits_1() {
        let (mut out, mut tally) = (Vec::new(), Tally::default());
        examine(
            &mut out,
            &health::faulty_emulator(health::Fault::DroppedCarry),
            &[Compiler::Driver(None)],
            &mut tally,
        )
        .unwrap();
        assert_eq!(
            conclude(&mut out, &tally).unwrap_err().report(),
            ExitCode::from(1)
        );
        let table = String::from_utf8(out).unwrap();
        let row = table
            .lines()
            .find(|line| line.starts_with("  emulator "))
            .unwrap();
        assert!(row.contains("WRONG") && row.contains("  48/48"), "{table}");
        assert!(
            table.contains("gave 0x5824f2430ed810fa and not 0x5824f2440ed810fa"),
            "{table}"
        );
    }
}
