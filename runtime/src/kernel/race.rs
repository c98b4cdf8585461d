//! Times a kernel on the tensor cores against its rival on the multiplier.
//!
//! The estimates are Hopper's. On other GPUs a product of byte matrices takes up to ten times as long,
//! so there the tensor cores must earn their place. They do that for each schedule and each size of
//! batch, since one that halves the wait for a few rows may lose on many.

use std::sync::Arc;

use carry_chain_syntax::Spec;
use cudarc::driver::sys::CUevent_flags;

use super::program::{Layout, Program};
use super::trial::{Draw, Packed};
use crate::Error;
use crate::batch::{Batch, Bytes, Input, Sink};
use crate::gpu::Allocation;
use crate::gpu::driver::explain;
use crate::processor::Processor;

const HOPPER: u32 = 90;
/// How many times as fast the tensor cores must be.
const CLEAR_GAIN: f64 = 1.1;
/// The most passes of a loop whose count is an operand: enough to outweigh the setting up.
const MOST_PASSES: u32 = 63;
/// The best of these counts.
const RUNS: usize = 3;
/// More rows than fill any GPU, with any schedule for wide numbers.
const MOST_ROWS: u64 = 1 << 18;

/// The size of the race that stands for a batch of `rows`: the next power of 8.
pub(super) fn size(rows: u64) -> u64 {
    let bits = rows.min(MOST_ROWS).next_power_of_two().ilog2();
    1 << bits.next_multiple_of(3)
}

pub(super) fn is_needed(processor: &Processor) -> bool {
    processor.gpu().is_some() && processor.machine.arch != HOPPER
}

/// Whether the first of `programs` is clearly faster than the second. Each gets `rows` rows, or as
/// many as just fill the GPU if that is fewer.
///
/// # Safety
/// `processor`, a GPU, has loaded both, and they are for `spec` and `layout`.
pub(super) unsafe fn clearly_wins(
    processor: &Processor,
    spec: &Spec,
    layout: &Layout,
    programs: &[Arc<Program>; 2],
    rows: usize,
) -> Result<bool, Error> {
    // The second row that is drawn has the largest counts and exponents.
    let row = &Draw::new(spec, layout, MOST_PASSES).group(2)[1];
    let one = Packed::new(spec, &layout.shared, [&row[..]].into_iter());
    // SAFETY: the caller's promise.
    let [first, second] = programs
        .each_ref()
        .map(|program| unsafe { time_of_a_row(processor, spec, program, &one, rows) });
    Ok(CLEAR_GAIN * first? <= second?)
}

/// In milliseconds, with every row the same as `one`.
unsafe fn time_of_a_row(
    processor: &Processor,
    spec: &Spec,
    program: &Program,
    one: &Packed,
    most_rows: usize,
) -> Result<f64, Error> {
    let queue = processor.queue();
    let stream = queue.stream.as_ref().expect("it is a GPU");
    let wave = program.resident_blocks * program.geometry.rows_per_block as usize;
    let rows = wave.min(most_rows);
    let shared = &program.layout.shared;
    let mut operands = Vec::new();
    for (row, &is_shared) in one.operands.iter().zip(shared) {
        let bytes = row.repeat(if is_shared { 1 } else { rows });
        operands
            .push_mut(Allocation::new(stream, bytes.len())?)
            .region()
            .upload(&bytes, stream)?;
    }
    let results = spec
        .result_columns()
        .into_iter()
        .map(|column| Allocation::new(stream, rows * column.size()));
    let results = results.collect::<Result<Vec<_>, _>>()?;
    let inputs = operands
        .iter()
        .zip(shared)
        .map(|(memory, &is_shared)| Input::new(Bytes::Gpu(memory.region()), is_shared));
    let mut batch = Batch {
        rows,
        groups: None,
        operands: inputs.collect(),
        results: results
            .iter()
            .map(|memory| Sink::Gpu(memory.region()))
            .collect(),
    };

    let plan = program.plan(&batch)?;
    let mark = || {
        stream
            .record_event(Some(CUevent_flags::CU_EVENT_DEFAULT))
            .map_err(explain)
    };
    let mut least = f32::INFINITY;
    for _ in 0..RUNS {
        let start = mark()?;
        // SAFETY: the caller's promise, and the batch has the spec's widths.
        unsafe { queue.run(&plan, &mut batch) }?;
        least = least.min(start.elapsed_ms(&mark()?).map_err(explain)?);
    }
    Ok(f64::from(least) / rows as f64)
}
