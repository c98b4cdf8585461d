//! A call on ints and lists of them.
//!
//! Only the thread that holds the GIL can convert ints, which takes nearly as long as a GPU needs for a
//! 2048-bit power. So a long list goes in chunks, each run by a thread of its own while this one
//! converts others, and looks for Ctrl-C.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread::{self, Scope};
use std::time::Duration;

use carry_chain_runtime::untyped::{Bytes, Input, Settings, Sink};
use carry_chain_runtime::{Device, Error};
use carry_chain_syntax::Reach;
use pyo3::exceptions::{PyRuntimeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PyList;

use crate::devices::on_all_cores;
use crate::errors::raise;
use crate::form::{Form, reserve};
use crate::kernel::{Definition, Operand};

/// The bytes of a chunk's operands and results, for each GPU. The runtime sends that as one piece.
const CHUNK_SIZE: usize = 3 << 20;
/// A GPU runs eight streams at once, and these keep it busy while a chunk is converted.
const CHUNKS_IN_FLIGHT: usize = 10;
/// A chunk has a whole number of blocks.
const BLOCK_ROWS: usize = 256;
const BETWEEN_LOOKS_AT_SIGNALS: Duration = Duration::from_millis(50);

/// The bytes of each result of a chunk.
type Outcome = Result<Vec<Vec<u8>>, Error>;

/// What the threads of one call share.
struct Job<'a> {
    definition: &'a Definition,
    device: &'a Device,
    /// Of the whole call.
    rows: usize,
    /// Of its results.
    result_rows: usize,
    is_checked: bool,
    has_ended: AtomicBool,
}

/// A list for each result, or its one value if every operand is shared or the spec gives one row.
pub fn run<'py>(
    py: Python<'py>,
    definition: &Definition,
    device: &Device,
    operands: &[Operand<'py>],
    is_checked: bool,
    groups: Option<usize>,
) -> PyResult<Vec<Bound<'py, PyAny>>> {
    let rows = count_rows(definition, operands)?;
    let kernel = &definition.kernel;
    let job = Job {
        definition,
        device,
        rows: rows.unwrap_or(1),
        result_rows: kernel
            .result_rows(rows.unwrap_or(1), groups)
            .map_err(raise)?,
        is_checked,
        has_ended: AtomicBool::new(false),
    };
    let lists = Vec::from_iter(definition.results.iter().map(|_| PyList::empty(py)));
    thread::scope(|scope| {
        let mut running = VecDeque::new();
        let outcome = job.convert(py, scope, operands, &lists, &mut running);
        job.has_ended.store(true, Ordering::Relaxed);
        // After a failure, other threads of Python may run while ours stop.
        py.detach(move || running.into_iter().for_each(|chunk| drop(chunk.recv())));
        outcome
    })?;
    let result = |list: Bound<'py, PyList>| match (kernel.parsed().reach(), rows) {
        (Reach::EachKey(_), _) | (Reach::EachRow, Some(_)) => Ok(list.into_any()),
        (Reach::OneRow, _) | (Reach::EachRow, None) => list.get_item(0),
    };
    lists.into_iter().map(result).collect()
}

fn count_rows(definition: &Definition, operands: &[Operand<'_>]) -> PyResult<Option<usize>> {
    let lengths = definition.operands.iter().zip(operands);
    let mut lengths = lengths.filter_map(|(form, operand)| Some((&form.what, operand.rows()?)));
    let Some((first, rows)) = lengths.next() else {
        return Ok(None);
    };
    match lengths.find(|&(_, length)| length != rows) {
        Some((other, length)) => Err(PyValueError::new_err(format!(
            "batches differ in length: {first} has {rows} rows, and {other} has {length}"
        ))),
        None => Ok(Some(rows)),
    }
}

impl Job<'_> {
    /// Starts each chunk, and appends its results to `lists`. An error is that of the first bad chunk.
    fn convert<'scope, 'py>(
        &'scope self,
        py: Python<'py>,
        scope: &'scope Scope<'scope, '_>,
        operands: &[Operand<'py>],
        lists: &[Bound<'py, PyList>],
        running: &mut VecDeque<Receiver<Outcome>>,
    ) -> PyResult<()> {
        let chunk_rows = self.chunk_rows(operands);
        // One chunk keeps the emulator on all cores.
        let most_running = if self.device.is_gpu() {
            CHUNKS_IN_FLIGHT
        } else {
            1
        };
        let mut started = Ok(());
        // A sum of no rows has a result too.
        for first in (0..self.rows.max(1)).step_by(chunk_rows) {
            py.check_signals()?;
            if running.len() == most_running {
                self.finish_one(py, lists, running)?;
            }
            let rows = first..self.rows.min(first + chunk_rows);
            started = self
                .start(scope, operands, rows)
                .map(|chunk| running.push_back(chunk));
            if started.is_err() {
                break;
            }
        }
        while !running.is_empty() {
            self.finish_one(py, lists, running)?;
        }
        started
    }

    fn chunk_rows(&self, operands: &[Operand<'_>]) -> usize {
        // Rows that depend on each other, or on a table, are one call.
        if self.definition.kernel.parsed().check_inline().is_err() {
            return self.rows.max(1);
        }
        let Definition {
            operands: forms,
            results,
            ..
        } = self.definition;
        let with_rows = forms
            .iter()
            .zip(operands)
            .filter(|(_, operand)| operand.rows().is_some());
        let row_size: usize = with_rows
            .map(|(form, _)| form)
            .chain(results)
            .map(Form::size)
            .sum();
        (CHUNK_SIZE / row_size / BLOCK_ROWS).max(1) * BLOCK_ROWS * self.device.gpu_count().max(1)
    }

    /// How many rows of results a chunk has.
    fn result_rows(&self, chunk: &Range<usize>) -> usize {
        if chunk.len() == self.rows {
            self.result_rows
        } else {
            chunk.len()
        }
    }

    fn start<'scope>(
        &'scope self,
        scope: &'scope Scope<'scope, '_>,
        operands: &[Operand<'_>],
        rows: Range<usize>,
    ) -> PyResult<Receiver<Outcome>> {
        let mut packed = Vec::new();
        for (form, operand) in self.definition.operands.iter().zip(operands) {
            packed.push(match operand {
                Operand::Rows(values, _) => (form.pack_rows(values, rows.clone())?, false),
                Operand::Shared(bytes) => (bytes.clone(), true),
                Operand::Array(_) => unreachable!("`arrays` takes such a call"),
            });
        }
        let room = |form: &Form| reserve(self.result_rows(&rows) * form.size());
        let results = self
            .definition
            .results
            .iter()
            .map(room)
            .collect::<PyResult<_>>()?;
        let (sender, receiver) = mpsc::channel();
        let work =
            move || drop(sender.send(on_all_cores(|| self.run_chunk(rows, &packed, results))));
        thread::Builder::new().spawn_scoped(scope, work)?;
        Ok(receiver)
    }

    /// Each operand is its bytes, and whether they are shared. The results are empty, but have room.
    fn run_chunk(
        &self,
        rows: Range<usize>,
        operands: &[(Vec<u8>, bool)],
        mut results: Vec<Vec<u8>>,
    ) -> Outcome {
        let inputs = operands
            .iter()
            .map(|(bytes, is_shared)| Input::new(Bytes::Host(bytes), *is_shared));
        let sinks = results
            .iter_mut()
            .zip(&self.definition.results)
            .map(|(bytes, form)| {
                bytes.resize(self.result_rows(&rows) * form.size(), 0);
                Sink::Host(bytes)
            });
        let settings = Settings {
            is_unchecked: !self.is_checked,
            rows_in_all: Some(self.rows),
            is_interrupted: Some(&|| self.has_ended.load(Ordering::Relaxed)),
            ..Settings::default()
        };
        let kernel = &self.definition.kernel;
        let mut outcome =
            kernel.run_untyped(self.device, inputs.collect(), sinks.collect(), &settings);
        if let Some((_, row)) = outcome.as_mut().err().and_then(Error::place) {
            *row += rows.start;
        }
        outcome.map(|()| results)
    }

    fn finish_one<'py>(
        &self,
        py: Python<'py>,
        lists: &[Bound<'py, PyList>],
        running: &mut VecDeque<Receiver<Outcome>>,
    ) -> PyResult<()> {
        let results = loop {
            let oldest = &mut running[0];
            match py.detach(move || oldest.recv_timeout(BETWEEN_LOOKS_AT_SIGNALS)) {
                Ok(outcome) => break outcome.map_err(raise)?,
                Err(RecvTimeoutError::Timeout) => py.check_signals()?,
                Err(RecvTimeoutError::Disconnected) => {
                    return Err(PyRuntimeError::new_err("a thread panicked"));
                }
            }
        };
        running.pop_front();
        let mut results = self.definition.results.iter().zip(&results).zip(lists);
        results.try_for_each(|((form, bytes), list)| form.unpack_rows(bytes, list))?;
        py.check_signals()
    }
}
