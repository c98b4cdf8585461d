//! Runs a sum, a scan or a sum by key: whole if it can, and else in pieces whose states are joined.
//!
//! Pieces go to the GPUs in turn. A scan then reads its rows twice: once for the state of each piece, and
//! again from the state of all before it.

use std::sync::Arc;

use carry_chain_compiler::kernel::across::plan::{MOST_ROWS, Stage};
use carry_chain_syntax::Reach;
use rayon::prelude::*;

use super::program::Program;
use crate::Error;
use crate::batch::{Batch, Bytes, Input, Sink};
use crate::processor::{Processor, Queue};
use crate::row::zeroed;

/// The most bytes of a piece on a GPU, and the most as a share of its memory.
const LARGEST_PIECE: usize = 256 << 20;
const SHARE_OF_MEMORY: usize = 8;
/// The most that a row takes in scratch memory, which is for the sort.
const SCRATCH_PER_ROW: usize = 16;
/// The rows of a piece on the emulator, between which a call can be interrupted.
const EMULATED_PIECE: usize = 1 << 16;

/// A call, and what runs it.
pub(super) struct Pieces<'a> {
    reach: Reach,
    workers: Vec<Worker<'a>>,
    is_interrupted: &'a dyn Fn() -> bool,
}

struct Worker<'a> {
    queue: Queue<'a>,
    program: &'a Program,
}

/// The most rows of `batch` that go to `processor` at once.
pub(super) fn piece_rows(processor: &Processor, batch: &Batch<'_>) -> usize {
    match (processor.gpu(), batch.host_row_size()) {
        (None, _) => EMULATED_PIECE,
        (Some(_), 0) => MOST_ROWS,
        (Some(gpu), row_size) => {
            let size = LARGEST_PIECE.min(gpu.memory_bytes / SHARE_OF_MEMORY);
            (size / (row_size + SCRATCH_PER_ROW)).max(1)
        }
    }
}

impl<'a> Pieces<'a> {
    /// `queue` is that of the first processor.
    ///
    /// # Safety
    /// Each processor has loaded its program, which suits the batch that will be run. If any of that is
    /// on a GPU, there is one processor, which owns it.
    pub unsafe fn new(
        reach: Reach,
        queue: &Queue<'a>,
        processors: &'a [Arc<Processor>],
        programs: &'a [Arc<Program>],
        is_interrupted: &'a dyn Fn() -> bool,
    ) -> Self {
        let others = processors[1..].iter().map(|processor| processor.queue());
        let queues = [queue.clone()].into_iter().chain(others);
        let workers = queues.zip(programs);
        Self {
            reach,
            workers: Vec::from_iter(workers.map(|(queue, program)| Worker { queue, program })),
            is_interrupted,
        }
    }

    pub fn run(&self, mut batch: Batch<'_>) -> Result<(), Error> {
        let first = &self.workers[0];
        let most_rows = piece_rows(first.queue.processor, &batch);
        let rows = most_rows.min(batch.rows.div_ceil(self.workers.len()));
        if batch.rows <= rows {
            return first.run(Stage::Whole, batch);
        }
        let mut states = self.fold(batch.operands_only(), rows)?;
        let count = states.len() / first.state_size(&batch);
        if self.reach != Reach::EachRow {
            let results = std::mem::take(&mut batch.results);
            let stage = Stage::Finish(count);
            return first.run(stage, batch.without_rows(results).with_states(&states));
        }
        let prefixes = batch.without_rows(vec![Sink::Host(&mut states)]);
        first.run(Stage::Prefixes(count), prefixes)?;
        let mut befores = states.chunks(first.state_size(&batch));
        let pieces =
            std::iter::from_fn(|| Some(batch.next_piece(rows)?.with_states(befores.next()?)));
        self.in_rounds(
            pieces,
            |worker, piece| worker.run(Stage::Resume, piece),
            |_| Ok(()),
        )
    }

    /// The state of each piece of `rows` rows, one after another. Under `by` they are joined as they come.
    fn fold(&self, mut batch: Batch<'_>, rows: usize) -> Result<Vec<u8>, Error> {
        let first = &self.workers[0];
        let size = first.state_size(&batch);
        let shared = batch.operands.clone();
        let empty = Batch {
            operands: shared,
            results: Vec::new(),
            ..batch
        };
        let mut states = Vec::new();
        let keep = |state: Vec<u8>| {
            states.extend(state);
            if matches!(self.reach, Reach::EachKey(_)) && states.len() > size {
                let both = empty.without_rows(Vec::new()).with_states(&states);
                states = first.run_for_state(Stage::Join(2), both)?;
            }
            Ok(())
        };
        let pieces = std::iter::from_fn(|| batch.next_piece(rows));
        self.in_rounds(
            pieces,
            |worker, piece| worker.run_for_state(Stage::Fold, piece),
            keep,
        )?;
        Ok(states)
    }

    /// Has each worker `work` on a piece, and hands their outcomes to `keep` in order, until none is left.
    fn in_rounds<'b, T: Send>(
        &self,
        mut pieces: impl Iterator<Item = Batch<'b>>,
        work: impl Fn(&Worker<'_>, Batch<'b>) -> Result<T, Error> + Sync,
        mut keep: impl FnMut(T) -> Result<(), Error>,
    ) -> Result<(), Error> {
        loop {
            let round = Vec::from_iter(self.workers.iter().zip(&mut pieces));
            if round.is_empty() {
                return Ok(());
            } else if (self.is_interrupted)() {
                return Err(Error::Interrupted);
            }
            let outcomes = round
                .into_par_iter()
                .map(|(worker, piece)| work(worker, piece));
            for outcome in outcomes.collect::<Vec<_>>() {
                keep(outcome?)?;
            }
        }
    }
}

impl Worker<'_> {
    fn run(&self, stage: Stage, mut batch: Batch<'_>) -> Result<(), Error> {
        let plan = self.program.plan_stage(stage, &batch)?;
        // SAFETY: the promise of `Pieces::new`, and the batch has the states that its stage needs.
        unsafe { self.queue.run(&plan, &mut batch) }
    }

    /// Runs a stage whose result is a state.
    fn run_for_state(&self, stage: Stage, batch: Batch<'_>) -> Result<Vec<u8>, Error> {
        let mut state = zeroed(self.state_size(&batch))?;
        let results = vec![Sink::Host(&mut state)];
        self.run(stage, Batch { results, ..batch })?;
        Ok(state)
    }

    /// The bytes that a piece of `batch` leaves.
    fn state_size(&self, batch: &Batch<'_>) -> usize {
        self.program.state_bytes() * batch.groups.unwrap_or(1)
    }
}

impl<'a> Batch<'a> {
    /// A batch of no rows, which has only what they share, and these `results`.
    fn without_rows<'b>(&self, results: Vec<Sink<'b>>) -> Batch<'b>
    where
        'a: 'b,
    {
        let operands = self.operands.iter().map(|input| match input {
            Input::Shared(_) => input.clone(),
            _ => Input::Range(0..0),
        });
        Batch {
            rows: 0,
            groups: self.groups,
            operands: operands.collect(),
            results,
        }
    }

    /// The same, with `states` as a further operand.
    fn with_states(mut self, states: &'a [u8]) -> Self {
        self.operands.push(Input::Rows(Bytes::Host(states)));
        self
    }
}
