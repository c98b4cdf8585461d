//! The untyped core: checks a call's bytes against the kernel, picks its code, and runs it.

use std::sync::Arc;

use carry_chain_syntax::{Reach, catalogue};
use rayon::prelude::*;

use super::Kernel;
use super::across::{self, Pieces};
use super::menu::Rows;
use super::program::Program;
use super::range::Check;
use super::shape::Named;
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

impl Kernel {
    /// Runs on bytes: an input for each of [`Self::operand_columns`], and a sink for each of
    /// [`Self::result_columns`]. Under `by`, the rows of the results are the groups. It waits only if rows are on the host, or must be checked on a GPU.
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
        let groups = self.count_groups(rows, None, &results)?;
        let processors = self.processors_for(device, &operands, &results)?;
        let spec = &self.0.spec;
        if rows == 0 && spec.reach() == Reach::EachRow {
            return Ok(());
        }
        let processors = &processors[..pipeline::busy_gpus(rows.max(1), processors.len())];
        let mut batch = Batch {
            rows,
            groups,
            operands,
            results,
        };
        for table in spec.table_operands() {
            if let Input::Rows(entries) = &batch.operands[table] {
                batch.operands[table] = Input::Shared(entries.clone());
            }
        }
        let queue = queue_for(&processors[0], &batch, settings.stream)?;
        let given = self.layout_of(&batch)?;
        let layout = self.with_rows_where_needed(&given);
        let needed = self.spell_out(&queue, &batch, &given, &layout)?;
        let batch = batch.with_rows(&needed);

        let mut promises = Vec::new();
        if !settings.is_unchecked {
            self.check_ranges(&queue, &batch, &layout)?;
            self.check_indices(&queue, &batch, &layout)?;
            promises = Check::of(self, &batch).facts_of_results();
        }
        if groups == Some(0) {
            return Ok(());
        }

        let share = settings
            .rows_in_all
            .unwrap_or(rows)
            .div_ceil(processors.len());
        let at_once = share.clamp(
            1,
            match spec.across {
                Some(_) => across::piece_rows(&processors[0], &batch),
                None => pipeline::rows_in_flight(&batch),
            },
        );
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
        let repeated = self.spell_out(&queue, &batch, &layout, built)?;
        let batch = batch.with_rows(&repeated);
        // SAFETY: each program was generated from this spec, or supplied with the promise that it acts
        // alike. The batch has the spec's widths, equal lengths, the programs' layout, and their GPU.
        unsafe {
            if spec.across.is_some() {
                let is_interrupted = settings.is_interrupted.unwrap_or(&|| false);
                Pieces::new(spec.reach(), &queue, processors, programs, is_interrupted).run(batch)
            } else {
                dispatch(&queue, processors, programs, batch, settings)
            }
        }?;
        for (known, fact) in promises {
            known.learn(fact);
        }
        if settings.must_wait {
            queue.synchronize()?;
        }
        Ok(())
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

impl<'a> Batch<'a> {
    /// The same, in which the operand with each of these indices has those rows.
    fn with_rows(mut self, operands: &'a [(usize, Vec<u8>)]) -> Self {
        for (index, rows) in operands {
            self.operands[*index] = Input::Rows(Bytes::Host(rows));
        }
        self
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
        _ => unsafe { queue.run(&programs[0].plan(&batch)?, &mut batch) },
    }
}
