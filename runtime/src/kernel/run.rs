//! The untyped core: checks a call's bytes against the kernel, picks its code, and runs it.

use std::fmt;
use std::sync::Arc;

use carry_chain_syntax::{Column, Value, catalogue};
use rayon::prelude::*;

use super::Kernel;
use super::menu::Rows;
use super::program::Program;
use super::range::Check;
use crate::batch::{Batch, Bytes, Input, Sink};
use crate::gpu::pipeline::{self, Worker};
use crate::processor::{Processor, Queue, RawStream};
use crate::{Device, Error, emulator};

/// How a call runs.
#[derive(Default)]
pub struct Settings<'a> {
    /// As [`Call::unchecked`](crate::Call::unchecked).
    pub is_unchecked: bool,
    /// Orders the work on this stream, in place of the device's.
    pub stream: Option<RawStream>,
    /// Runs the schedule that is best for this many rows, however many there are.
    pub plan_for: Option<usize>,
    /// The rows of a larger batch, whose other parts run at the same time as this one.
    pub rows_in_all: Option<usize>,
    /// Waits for the work, even if all of it is on a GPU.
    pub must_wait: bool,
    /// Is asked on the calling thread, between the pieces of a batch on the host.
    pub is_interrupted: Option<&'a dyn Fn() -> bool>,
}

/// An operand or a result, in a message.
#[derive(Clone, Copy)]
enum Named<'a> {
    Operand(&'a str),
    Result(usize),
}

impl fmt::Display for Named<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Operand(name) => write!(formatter, "operand `{name}`"),
            Self::Result(index) => write!(formatter, "result {index}"),
        }
    }
}

impl Kernel {
    /// Runs on bytes: an input for each of [`Self::operand_columns`], and a sink for each of
    /// [`Self::result_columns`]. It waits only if rows are on the host, or must be checked on a GPU.
    #[doc(hidden)]
    pub fn run_untyped(
        &self,
        device: &Device,
        operands: Vec<Input<'_>>,
        results: Vec<Sink<'_>>,
        settings: &Settings<'_>,
    ) -> Result<(), Error> {
        if results.len() != self.0.results.len() {
            return Err(self.wrong_result_count(results.len()));
        }
        let rows = self.count_rows(&operands, &results)?;
        let processors = self.processors_for(device, &operands, &results)?;
        if rows == 0 {
            return Ok(());
        }
        let processors = &processors[..pipeline::busy_gpus(rows, processors.len())];
        let batch = Batch {
            rows,
            operands,
            results,
        };
        let queue = queue_for(&processors[0], &batch, settings.stream)?;
        let layout = self.layout_of(&batch)?;

        let mut promises = Vec::new();
        if !settings.is_unchecked {
            let check = Check::of(self, &batch);
            check.run(&queue, &layout)?;
            promises = check.facts_of_results();
        }

        let share = settings
            .rows_in_all
            .unwrap_or(rows)
            .div_ceil(processors.len());
        let at_once = share.min(pipeline::rows_in_flight(&batch));
        let wanted = settings
            .plan_for
            .map_or(Rows::Actual(at_once), Rows::PlannedFor);
        let program = |processor: &Arc<Processor>| self.program(processor, &layout, wanted);
        let programs = match processors {
            [processor] => vec![program(processor)?],
            _ => processors
                .par_iter()
                .map(program)
                .collect::<Result<_, _>>()?,
        };
        // In a group, code may have been supplied for only some GPUs.
        let built = &programs[0].layout;
        let alike = programs
            .iter()
            .take_while(|program| program.layout == *built);
        let programs = &programs[..alike.count()];
        let repeated = self.repeat_shared(&queue, &batch, &layout, built)?;
        let mut batch = batch;
        for (index, rows) in &repeated {
            batch.operands[*index] = Input::Rows(Bytes::Host(rows));
        }
        // SAFETY: each program was generated from this spec, or supplied with the promise that it acts
        // alike. The batch has the spec's widths, equal lengths, the programs' layout, and their GPU.
        unsafe { dispatch(&queue, processors, programs, batch, settings) }?;
        for (known, fact) in promises {
            known.learn(fact);
        }
        if settings.must_wait {
            queue.synchronize()?;
        }
        Ok(())
    }

    /// The length that all batches share: 1 if every operand is shared and no result has a place.
    /// `results` may be only the first few.
    #[doc(hidden)]
    pub fn count_rows(&self, operands: &[Input<'_>], results: &[Sink<'_>]) -> Result<usize, Error> {
        let expected = self.0.operands.len();
        if operands.len() != expected {
            let given = operands.len();
            return Err(Error::Argument(format!(
                "this kernel has {expected} operand(s), and the call gives {given}"
            )));
        }
        let mut first = None;
        let count = |what: Named<'_>, column: &Column, size: usize| {
            let width = column.size();
            if !size.is_multiple_of(width) {
                return Err(Error::Argument(format!(
                    "{what} has {size} bytes, which is not a whole number of rows of {width}"
                )));
            }
            Ok(size / width)
        };
        let mut agree = |what, rows: usize| match *first.get_or_insert((what, rows)) {
            (other, expected) if rows != expected => Err(Error::Argument(format!(
                "batches differ in length: {other} has {expected} rows, and {what} has {rows}"
            ))),
            _ => Ok(()),
        };
        for ((name, column), input) in self.operands().zip(&self.0.operands).zip(operands) {
            let what = Named::Operand(name);
            match input {
                Input::Rows(bytes) => agree(what, count(what, column, bytes.size())?)?,
                Input::Shared(bytes) if bytes.size() == column.size() => {}
                Input::Shared(bytes) => {
                    return Err(Error::Argument(format!(
                        "shared {what} has {} bytes, and must have {}",
                        bytes.size(),
                        column.size()
                    )));
                }
                Input::InPlace(result) => self.check_in_place(what, column, *result, results)?,
            }
        }
        for (index, (column, sink)) in self.0.results.iter().zip(results).enumerate() {
            let what = Named::Result(index);
            agree(what, count(what, column, sink.bytes().size())?)?;
        }
        Ok(first.map_or(1, |(_, rows)| rows))
    }

    fn check_in_place(
        &self,
        what: Named<'_>,
        own: &Column,
        result: usize,
        results: &[Sink<'_>],
    ) -> Result<(), Error> {
        let reduced = |column: &Column| Value {
            lazy: false,
            ..column.value.clone()
        };
        let fault = match self
            .0
            .results
            .get(result)
            .filter(|_| result < results.len())
        {
            None => "is given no place".into(),
            Some(column) if column.size() != own.size() => {
                format!("has rows of {} bytes, not {}", column.size(), own.size())
            }
            Some(column) if column.value != own.value && reduced(column) != reduced(own) => {
                format!("holds {}, not {}", reduced(column), reduced(own))
            }
            Some(_) => return Ok(()),
        };
        Err(Error::Argument(format!(
            "{what} is in the place of result {result}, which {fault}"
        )))
    }

    /// The one that owns the arguments which are on a GPU, or else all that `device` has.
    pub(super) fn processors_for<'d>(
        &self,
        device: &'d Device,
        operands: &[Input<'_>],
        results: &[Sink<'_>],
    ) -> Result<&'d [Arc<Processor>], Error> {
        let operands = self
            .operands()
            .map(Named::Operand)
            .zip(operands.iter().map(Input::region));
        let results = (0..)
            .map(Named::Result)
            .zip(results.iter().map(Sink::region));
        let mut regions = operands
            .chain(results)
            .filter(|(_, region)| region.is_some())
            .peekable();
        let all = device.processors();
        let Some((_, Some(first))) = regions.peek() else {
            return Ok(all);
        };
        let owner = all.iter().position(|each| each.owns(first)).unwrap_or(0);
        regions.try_for_each(|(what, region)| all[owner].check_owns(region, what))?;
        Ok(&all[owner..=owner])
    }

    /// Puts `value` in the place of the operand `name`, among one place for each.
    #[doc(hidden)]
    pub fn give<T>(&self, places: &mut [Option<T>], name: &str, value: T) -> Result<(), Error> {
        match places[self.position(name)?].replace(value) {
            Some(_) => Err(Error::Argument(format!("operand `{name}` is given twice"))),
            None => Ok(()),
        }
    }

    /// What is in those places, if none is empty.
    #[doc(hidden)]
    pub fn all_given<T>(&self, places: Vec<Option<T>>) -> Result<Vec<T>, Error> {
        let value = |(place, name): (Option<T>, &str)| {
            place.ok_or_else(|| {
                let hint = catalogue::hint(name);
                Error::Argument(format!("operand `{name}` has no value{hint}"))
            })
        };
        places.into_iter().zip(self.operands()).map(value).collect()
    }

    pub(super) fn wrong_result_count(&self, given: usize) -> Error {
        let count = self.0.results.len();
        Error::Argument(format!(
            "this kernel has {count} result(s), and the call takes {given}"
        ))
    }
}

/// Where the work on `batch` is ordered, given the caller's `stream`.
fn queue_for<'p>(
    processor: &'p Processor,
    batch: &Batch<'_>,
    stream: Option<RawStream>,
) -> Result<Queue<'p>, Error> {
    let queue = processor.queue_on(stream);
    if stream.is_none() || batch.host_row_size() == 0 {
        return Ok(queue);
    }
    // The stream may still be copying to the rows on the host, which are read at once.
    queue.synchronize()?;
    // It belongs to one GPU, and a batch that is all on the host may go to any.
    let is_on_a_gpu = batch.operands.iter().any(|input| input.region().is_some())
        || batch.results.iter().any(|sink| sink.region().is_some());
    Ok(if is_on_a_gpu {
        queue
    } else {
        processor.queue()
    })
}

/// Runs the batch whole, or in pieces. `queue` is that of the first processor.
///
/// # Safety
/// Each processor has loaded its program, which suits the batch.
unsafe fn dispatch(
    queue: &Queue<'_>,
    processors: &[Arc<Processor>],
    programs: &[Arc<Program>],
    mut batch: Batch<'_>,
    settings: &Settings<'_>,
) -> Result<(), Error> {
    match (&queue.stream, settings.is_interrupted) {
        (Some(first_stream), is_interrupted) if batch.host_row_size() > 0 => {
            let gpus = processors.iter().filter_map(|processor| processor.gpu());
            let mut workers = Vec::from_iter(gpus.zip(programs).map(|(gpu, program)| Worker {
                gpu,
                stream: gpu.stream(),
                program,
            }));
            workers[0].stream = first_stream;
            let rows = settings.rows_in_all.unwrap_or(batch.rows);
            // SAFETY: the caller's promise.
            unsafe { pipeline::run(&workers, batch, rows, is_interrupted.unwrap_or(&|| false)) }
        }
        (None, Some(is_interrupted)) => {
            emulator::run_in_pieces(&programs[0], batch, is_interrupted)
        }
        // SAFETY: the caller's promise.
        _ => unsafe { queue.run(&programs[0].plan(batch.rows)?, &mut batch) },
    }
}
