//! `carry-chain run`: streams rows through a kernel.

mod column;
mod digits;
mod job;
mod operand;
mod progress;
mod table;
mod value;

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use carry_chain_runtime::{Device, Error, Kernel, binary};
use carry_chain_syntax::catalogue;
pub use column::Column;
use digits::Radix;
use job::Job;
use operand::{Operand, read_arguments, scalar_names};
use progress::Progress;
use table::Table;

use crate::{Failure, spec};

/// Run a spec on a GPU or the emulator, and print one line of results for each row
#[derive(clap::Args)]
pub struct Arguments {
    /// The formula, as in 'a - b over 8 limbs', or @FILE
    #[arg(allow_hyphen_values = true)]
    spec: spec::Source,
    /// An operand that is the same in all rows: decimal, 0x hex, true, false, or [1,2,3] for an array or a table
    #[arg(value_name = "NAME=VALUE")]
    values: Vec<String>,
    /// A table whose header names the other operands, or - for standard input
    #[arg(long, value_name = "FILE.csv")]
    input: Option<PathBuf>,
    /// For a spec with `by`: how many keys there are. Each gets a line of results
    #[arg(long, value_name = "N")]
    groups: Option<usize>,
    /// How to print the numbers
    #[arg(long, value_enum, default_value_t = Radix::Hex)]
    format: Radix,
    /// auto, cuda, cuda:N, cuda:all, a list such as cuda:0,2, or emulator
    #[arg(long, default_value = "auto")]
    device: String,
    /// Run the schedule that suits a batch of this many rows, whatever the input's length
    #[arg(long, value_name = "ROWS", conflicts_with = "ptx", value_parser = crate::emit::rows)]
    plan_for: Option<usize>,
    /// Run this kernel in place of the generated one: PTX like that of `emit ptx`, or the output of `emit cubin|fatbin`
    #[arg(long, value_name = "FILE")]
    ptx: Option<PathBuf>,
}

/// Runs the subcommand.
pub fn run(arguments: Arguments) -> Result<ExitCode, Failure> {
    let spec = spec::parse(&arguments.spec)?;
    let kernel = Kernel::new(&arguments.spec)?;
    let operands = read_arguments(&spec, &arguments.values)?;
    match (spec.key(), arguments.groups) {
        (Some(key), None) => {
            let key = &spec.operands[key].name;
            return Err(Failure::input(format_args!(
                "`by {key}` needs a count of groups: pass --groups N"
            )));
        }
        (_, groups) => kernel.result_rows(0, groups)?,
    };
    // The table is being read from here on, while the GPU starts.
    let table = open_table(arguments.input.as_deref(), &operands)?;

    let device: Device = arguments.device.parse()?;
    if arguments.device != "auto" {
        // `auto` has said so itself, and a closed standard error is no failure.
        let _ = writeln!(io::stderr(), "carry-chain: running on {device}");
    }
    if let Some(path) = &arguments.ptx {
        substitute(&kernel, &device, path)?;
    }
    let results = spec.result_columns().iter().map(Column::new).collect();
    let mut job = Job {
        kernel,
        device,
        plan_for: arguments.plan_for,
        groups: arguments.groups,
        operands,
        results,
        radix: arguments.format,
        progress: Progress::start(),
    };
    match table {
        Some((table, path)) if spec.across.is_some() => job.run_whole(table, path)?,
        Some((table, path)) => job.stream(table, path)?,
        None => job.run(1, &|_| String::new())?,
    }
    Ok(ExitCode::SUCCESS)
}

fn open_table<'a>(
    path: Option<&'a Path>,
    operands: &[Operand],
) -> Result<Option<(Table, &'a Path)>, Failure> {
    let wanted = scalar_names(operands, false);
    let (file, path): (Box<dyn Read + Send>, _) = match (path, wanted.first()) {
        (None, None) => return Ok(None),
        (None, Some(name)) => {
            return Err(Failure::input(format_args!(
                "operand `{name}` has no value: pass {name}=VALUE, or --input with a column `{name}`{}",
                catalogue::hint(name)
            )));
        }
        (Some(path), None) => {
            return Err(Failure::file(
                path,
                "every operand has a value already, so no column would be read",
            ));
        }
        (Some(path), _) if path == Path::new("-") => {
            (Box::new(io::stdin()), Path::new("standard input"))
        }
        (Some(path), _) => {
            let file = File::open(path).map_err(|cause| Failure::file(path, cause))?;
            (Box::new(file), path)
        }
    };
    let table = Table::open(file, operands).map_err(|fault| Failure::file(path, fault))?;
    Ok(Some((table, path)))
}

fn substitute(kernel: &Kernel, device: &Device, path: &Path) -> Result<(), Failure> {
    let code = crate::input::read(path).map_err(|cause| Failure::file(path, cause))?;
    // SAFETY: the user asks to run this file, as they might any program. A kernel can address only
    // the GPU's memory and the staged rows, and the results that come back are only printed.
    let loaded = unsafe {
        if binary::is_machine_code(&code) {
            kernel.use_binary(device, &code)
        } else {
            kernel.use_ptx(device, &crate::input::text(&code)?)
        }
    };
    loaded.map_err(|error| match error {
        Error::Load(cause) => Failure::file(path, cause),
        other => other.into(),
    })
}
