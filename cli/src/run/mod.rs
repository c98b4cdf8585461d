//! `carry-chain run`: streams rows through a kernel.

mod operand;
mod progress;
mod table;
mod value;

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::{Duration, Instant};

use carry_chain_runtime::{Device, Error, Kernel, binary};
use carry_chain_syntax::{self as syntax, Spec, catalogue};
use operand::{Operand, Scalar, read_arguments};
use progress::Progress;
use table::Table;
pub use value::Column;

use crate::{Failure, spec};

/// The operands and results of one batch take about this much memory at most.
const BATCH_BYTES: usize = 32 << 20;
/// The emulator starts with few rows, and takes more while a batch is quicker than this.
const BRISK_BATCH: Duration = Duration::from_millis(500);
const FIRST_EMULATED_ROWS: usize = 512;

/// Run a spec on a GPU or the emulator, and print one line of results for each row
#[derive(clap::Args)]
pub struct Arguments {
    /// The formula, as in 'a - b over 8 limbs', or @FILE
    #[arg(allow_hyphen_values = true)]
    spec: spec::Source,
    /// An operand that is the same in all rows: decimal, 0x hex, true, false or [1,2,3]
    #[arg(value_name = "NAME=VALUE")]
    values: Vec<String>,
    /// A table whose header names the other operands, or - for standard input
    #[arg(long, value_name = "FILE.csv")]
    input: Option<PathBuf>,
    /// auto, cuda, cuda:N or emulator
    #[arg(long, default_value = "auto")]
    device: String,
    /// Run this kernel in place of the generated one: PTX like that of `emit ptx`, or the output of `emit cubin|fatbin`
    #[arg(long, value_name = "FILE")]
    ptx: Option<PathBuf>,
}

/// Runs the subcommand.
pub fn run(arguments: Arguments) -> Result<ExitCode, Failure> {
    let spec = spec::parse(&arguments.spec)?;
    if let Some(error) = misplaced_qualifier(&spec) {
        return Err(spec::draw(&[error], &arguments.spec));
    }
    let kernel = Kernel::new(&arguments.spec)?;
    let operands = read_arguments(&spec, &arguments.values)?;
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
        operands,
        results,
        progress: Progress::start(),
    };
    match table {
        Some((table, path)) => job.stream(table, path)?,
        None => job.run(1, &|_| String::new())?,
    }
    Ok(ExitCode::SUCCESS)
}

/// A word such as `signed` that was read as a constant of the host, of which `run` has none.
fn misplaced_qualifier(spec: &Spec) -> Option<syntax::Error> {
    spec.symbols.iter().find_map(|(span, word)| {
        let needs = match &**word {
            "signed" => "a width, as in `a: signed 4`",
            "lazy" => "a modulus",
            "base" => "an `adjoin`",
            "public" => "the item `constant_time`",
            _ => return None,
        };
        Some(syntax::Error::new(*span, format!("`{word}` needs {needs}")))
    })
}

fn open_table<'a>(
    path: Option<&'a Path>,
    operands: &[Operand],
) -> Result<Option<(Table, &'a Path)>, Failure> {
    let names = |is_given| {
        let scalars = operands.iter().flat_map(|operand| &operand.scalars);
        let chosen = scalars.filter(|scalar| scalar.given.is_some() == is_given);
        chosen.map(|scalar| &*scalar.name).collect::<Vec<_>>()
    };
    let (wanted, given) = (names(false), names(true));
    let (table, path) = match (path, wanted.first()) {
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
        (Some(path), _) if path == Path::new("-") => (
            Table::open(io::stdin(), &wanted, &given),
            Path::new("standard input"),
        ),
        (Some(path), _) => (
            Table::open(
                File::open(path).map_err(|cause| Failure::file(path, cause))?,
                &wanted,
                &given,
            ),
            path,
        ),
    };
    Ok(Some((
        table.map_err(|fault| Failure::file(path, fault))?,
        path,
    )))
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

struct Job {
    kernel: Kernel,
    device: Device,
    operands: Vec<Operand>,
    results: Vec<Column>,
    progress: Progress,
}

impl Job {
    fn stream(&mut self, mut table: Table, path: &Path) -> Result<(), Failure> {
        let columns = self
            .operands
            .iter()
            .map(|operand| &operand.values)
            .chain(&self.results);
        let most_rows = (BATCH_BYTES
            / (size_of::<u64>() + columns.map(Column::row_size).sum::<usize>()))
        .max(1);
        let mut batch_rows = if self.device.is_gpu() {
            most_rows
        } else {
            FIRST_EMULATED_ROWS.min(most_rows)
        };
        loop {
            let (started, mut numbers) = (Instant::now(), Vec::new());
            // The rows before a bad one are still printed.
            let reading = self.read(&mut table, batch_rows, &mut numbers);
            self.run(numbers.len(), &|row| {
                format!("{}: row {}, ", path.display(), numbers[row])
            })?;
            reading.map_err(|fault| Failure::file(path, fault))?;
            if numbers.len() < batch_rows {
                return Ok(());
            } else if started.elapsed() < BRISK_BATCH {
                batch_rows = (2 * batch_rows).min(most_rows);
            }
        }
    }

    /// Reads up to `count` rows into the operands, and their numbers in the file into `numbers`.
    fn read(
        &mut self,
        table: &mut Table,
        count: usize,
        numbers: &mut Vec<u64>,
    ) -> Result<(), String> {
        let operands = self.operands.iter_mut();
        let mut columns: Vec<_> = operands.filter(|operand| !operand.is_shared()).collect();
        columns
            .iter_mut()
            .for_each(|operand| operand.values.resize(0));
        while numbers.len() < count {
            let Some(row) = table.next_row()? else { break };
            let mut cells = (0..).map(|index| table.cell(index));
            for Operand {
                values, scalars, ..
            } in &mut columns
            {
                for Scalar { name, given } in scalars {
                    let text = given.as_deref().map(Cow::from).or_else(|| cells.next());
                    let pushed = values.push(&text.unwrap_or_default());
                    pushed.map_err(|fault| format!("row {row}, column `{name}`: {fault}"))?;
                }
            }
            numbers.push(row);
        }
        Ok(())
    }

    /// Prints the results of the first `rows` rows, up to one that is refused. `place` names a row.
    fn run(&mut self, rows: usize, place: &dyn Fn(usize) -> String) -> Result<(), Failure> {
        let (operand, row, fault) = match self.launch(rows) {
            Ok(()) => return Ok(self.progress.advance(rows, || print(&self.results, rows))?),
            Err(Error::NotReduced { operand, row, .. }) if self.operand(&operand).is_lazy => {
                (operand, row, "the value is not below twice the modulus")
            }
            Err(Error::NotReduced { operand, row, .. }) => {
                (operand, row, "the value is not below the modulus")
            }
            Err(Error::ZeroModulus { operand, row, .. }) => (operand, row, "the modulus is zero"),
            Err(Error::EvenModulus { operand, row, .. }) => (
                operand,
                row,
                "the modulus is even, and `montgomery` needs an odd one",
            ),
            Err(error) => return Err(error.into()),
        };
        let operand = self.operand(&operand);
        // If any scalar of an array is too large, its largest is.
        let largest = operand
            .values
            .largest(if operand.is_shared() { 0 } else { row });
        let Scalar { name, given } = &operand.scalars[largest];
        let kind = if given.is_some() {
            "argument"
        } else {
            "column"
        };
        let failure = Failure::input(format_args!("{}{kind} `{name}`: {fault}", place(row)));
        self.run(row, place)?;
        Err(failure)
    }

    fn operand(&self, name: &str) -> &Operand {
        let found = self.operands.iter().find(|operand| operand.name == name);
        found.expect("the kernel has the spec's operands")
    }

    fn launch(&mut self, rows: usize) -> Result<(), Error> {
        let mut call = self.kernel.on(&self.device);
        for operand in &mut self.operands {
            let is_shared = operand.is_shared();
            let Operand { name, values, .. } = operand;
            values.resize(if is_shared { 1 } else { rows });
            call = match (&*values, is_shared) {
                (Column::Bools(values), true) => call.shared(name, values),
                (Column::Bools(values), false) => call.operand(name, values),
                (Column::Numbers { words, .. }, true) => call.shared(name, words),
                (Column::Numbers { words, .. }, false) => call.operand(name, words),
            };
        }
        for result in &mut self.results {
            // Zeros, so that a kernel that skips a result cannot show an earlier batch's.
            result.resize(0);
            result.resize(rows);
            call = match result {
                Column::Bools(values) => call.output(values),
                Column::Numbers { words, .. } => call.output(words),
            };
        }
        call.launch()
    }
}

fn print(results: &[Column], rows: usize) -> io::Result<()> {
    let (mut stdout, mut line) = (
        BufWriter::with_capacity(1 << 16, io::stdout().lock()),
        String::new(),
    );
    for row in 0..rows {
        line.clear();
        for (index, result) in results.iter().enumerate() {
            result
                .print(row, &mut line)
                .expect("a string takes any text");
            line.push(if index + 1 < results.len() { ',' } else { '\n' });
        }
        stdout.write_all(line.as_bytes())?;
    }
    stdout.flush()
}
