//! Launches a kernel on one batch of rows after another, and prints the results.

use std::io::{self, Write};
use std::path::Path;
use std::time::{Duration, Instant};

use carry_chain_runtime::{Device, Error, Kernel};
use rayon::prelude::*;

use super::column::{self, Column};
use super::digits::Radix;
use super::operand::{Operand, Scalar};
use super::progress::Progress;
use super::table::Table;
use crate::Failure;

/// The operands and results of one batch take about this much memory at most.
const BATCH_BYTES: usize = 32 << 20;
/// The emulator starts with few rows, and takes more while a batch is quicker than this.
const BRISK_BATCH: Duration = Duration::from_millis(500);
const FIRST_EMULATED_ROWS: usize = 512;
/// One thread turns about this much of the results into text at a time.
const PIECE_BYTES: usize = 128 << 10;

pub struct Job {
    pub kernel: Kernel,
    pub device: Device,
    pub plan_for: Option<usize>,
    pub groups: Option<usize>,
    pub operands: Vec<Operand>,
    pub results: Vec<Column>,
    pub radix: Radix,
    pub progress: Progress,
}

impl Job {
    /// Runs every row of `table`, which messages call `path`.
    pub fn stream(&mut self, mut table: Table, path: &Path) -> Result<(), Failure> {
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
            let started = Instant::now();
            let mut numbers = Vec::new();
            // The rows before a bad one are still printed.
            let reading = table.read(batch_rows, &mut self.operands, &mut numbers);
            self.run(numbers.len(), &|row| place_of(path, numbers[row]))?;
            reading.map_err(|fault| Failure::file(path, fault))?;
            if numbers.len() < batch_rows {
                return Ok(());
            } else if started.elapsed() < BRISK_BATCH {
                batch_rows = (2 * batch_rows).min(most_rows);
            }
        }
    }

    /// The same as one batch, for work across rows. After a fault nothing is printed.
    pub fn run_whole(&mut self, mut table: Table, path: &Path) -> Result<(), Failure> {
        let mut numbers = Vec::new();
        let reading = table.read(isize::MAX as usize, &mut self.operands, &mut numbers);
        reading.map_err(|fault| Failure::file(path, fault))?;
        // A sum of no rows still checks its modulus.
        let place = |row| {
            numbers
                .get(row)
                .map_or(String::new(), |&number| place_of(path, number))
        };
        self.run(numbers.len(), &place)
    }

    /// Prints the results of the first `rows` rows, up to one that is refused. `place` names a row.
    pub fn run(&mut self, rows: usize, place: &dyn Fn(usize) -> String) -> Result<(), Failure> {
        let result_rows = self.kernel.result_rows(rows, self.groups)?;
        let (operand, row, fault) = match self.launch(rows, result_rows) {
            Ok(()) => return Ok(self.progress.advance(rows, || self.print(result_rows))?),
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
                "the modulus is even, but `montgomery`, `.half()` and `.from_montgomery()` need an odd one",
            ),
            Err(Error::TooWide { operand, row, .. }) => (
                operand,
                row,
                "the value has more bits than the spec declares",
            ),
            Err(Error::NoSuchGroup { operand, row, .. }) => {
                (operand, row, "the key is not below the count of groups")
            }
            Err(Error::NoSuchEntry { operand, row, .. }) => {
                let failure = format!("{}an index is outside the table `{operand}`", place(row));
                return self.stop_at(row, place, Failure::input(failure));
            }
            Err(error) => return Err(error.into()),
        };
        let operand = self.operand(&operand);
        if operand.is_table {
            let name = &operand.name;
            return Err(Failure::input(format_args!(
                "argument `{name}`, entry {row}: {fault}"
            )));
        }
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
        self.stop_at(row, place, failure)
    }

    /// Fails, after the results of the rows before `row` if each has its own.
    fn stop_at(
        &mut self,
        row: usize,
        place: &dyn Fn(usize) -> String,
        failure: Failure,
    ) -> Result<(), Failure> {
        if self.kernel.parsed().across.is_none() {
            self.run(row, place)?;
        }
        Err(failure)
    }

    fn operand(&self, name: &str) -> &Operand {
        let found = self.operands.iter().find(|operand| operand.name == name);
        found.expect("the kernel has the spec's operands")
    }

    fn launch(&mut self, rows: usize, result_rows: usize) -> Result<(), Error> {
        let mut call = self.kernel.on(&self.device).plan_for(self.plan_for);
        for operand in &mut self.operands {
            let is_shared = operand.is_shared();
            let Operand {
                name,
                values,
                is_table,
                ..
            } = operand;
            if !*is_table {
                values.resize(if is_shared { 1 } else { rows });
            }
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
            result.resize(result_rows);
            call = match result {
                Column::Bools(values) => call.output(values),
                Column::Numbers { words, .. } => call.output(words),
            };
        }
        call.launch()
    }

    fn print(&self, rows: usize) -> io::Result<()> {
        let (results, radix) = (&self.results, self.radix);
        let row_size: usize = results.iter().map(Column::row_size).sum();
        let piece_rows = PIECE_BYTES.div_ceil(row_size);
        let starts = Vec::from_iter((0..rows).step_by(piece_rows));
        let piece =
            |&start: &usize| column::print(results, start..rows.min(start + piece_rows), radix);
        let mut stdout = io::stdout().lock();
        for starts in starts.chunks(rayon::current_num_threads()) {
            let pieces: Vec<Vec<u8>> = starts.par_iter().map(piece).collect();
            pieces.iter().try_for_each(|text| stdout.write_all(text))?;
        }
        stdout.flush()
    }
}

fn place_of(path: &Path, row: u64) -> String {
    format!("{}: row {row}, ", path.display())
}
