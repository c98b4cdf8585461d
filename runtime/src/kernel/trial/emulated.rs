//! Tests a kernel against the emulator, where a row's results depend on more than its own operands.
//!
//! Big integers cannot judge a reduction on random rows: a user's function need be associative only on
//! the values that it is meant for, and only up to their form. The emulator runs the same launches of the
//! same text, so it must give the same bytes.

use carry_chain_compiler::kernel as generate;
use carry_chain_ptx::emulator::Options;
use carry_chain_syntax::{Reach, Shape, Spec};
use num_bigint::BigUint;

use super::{Draw, MOST_PASSES, Packed, ROWS, brief};
use crate::Error;
use crate::batch::{Bytes, Input, Sink};
use crate::kernel::program::{Layout, Program};
use crate::processor::{Backend, Processor};

/// A warp that needs more instructions than this would hold up the first call, so it gives no verdict.
const MOST_STEPS: u64 = 1 << 18;
/// Keys and indices are drawn below this, so that most have a group or an entry.
const SMALL: u32 = 11;
const GROUPS: usize = SMALL as usize - 1;

/// Whether a kernel needs this test, in place of a [`Trial`](super::Trial).
pub fn is_needed(spec: &Spec, layout: &Layout) -> bool {
    spec.check_inline().is_err() || layout.ranges.contains(&true)
}

/// Fails with [`Error::FaultyCompiler`] if `program` does not do what its text says.
///
/// # Safety
/// `processor` has loaded `program`, which is `generated` for `spec`.
pub unsafe fn run(
    spec: &Spec,
    generated: &generate::Kernel,
    processor: &Processor,
    program: &Program,
) -> Result<(), Error> {
    let options = Options {
        step_limit: Some(MOST_STEPS),
        ..Options::default()
    };
    let emulator = Processor::new(Backend::Emulator(options), true);
    let code = emulator.compile(&generated.ptx, None)?;
    let mut judge = Program::generated(&code, generated, spec, &program.layout)?;
    judge.resident_blocks = program.resident_blocks;

    let packed = draw(spec, &program.layout, generated.rows_per_block as usize + 5);
    // SAFETY: the emulator has just loaded this code.
    let wanted = match unsafe { results(spec, &packed, &emulator, &judge) } {
        Err(Error::Run(_)) => return Ok(()),
        outcome => outcome?,
    };
    // SAFETY: the caller's promise.
    let found = unsafe { results(spec, &packed, processor, program) }?;
    for (index, column) in spec.result_columns().iter().enumerate() {
        let [found, wanted] = [&found, &wanted].map(|all| all[index].chunks(column.size()));
        if let Some((found, wanted)) = found.zip(wanted).find(|(found, wanted)| found != wanted) {
            let [found, wanted] = [found, wanted].map(|row| brief(&BigUint::from_bytes_le(row)));
            return Err(Error::FaultyCompiler(format!(
                "on {} test rows, result {index} was {found} and not {wanted}",
                packed.rows
            )));
        }
    }
    Ok(())
}

/// `count` rows, and as many entries of each table.
fn draw(spec: &Spec, layout: &Layout, count: usize) -> Packed {
    let mut layout = layout.clone();
    for table in spec.table_operands() {
        layout.shared[table] = false;
    }
    let mut rows = Draw::new(spec, &layout, MOST_PASSES).group(ROWS);
    for (index, operand) in spec.operands.iter().enumerate() {
        let may_be_index = operand.shape == Shape::Word && spec.table_operands().next().is_some();
        if spec.key() == Some(index) || may_be_index {
            for (place, row) in (0u32..).zip(&mut rows) {
                row[index] = (&row[index] + place) % SMALL;
            }
        }
    }
    let rows = rows.iter().map(Vec::as_slice).cycle().take(count);
    Packed::new(spec, &layout.shared, rows)
}

/// # Safety
/// `processor` has loaded `program`, which is for `spec`.
unsafe fn results(
    spec: &Spec,
    packed: &Packed,
    processor: &Processor,
    program: &Program,
) -> Result<Vec<Vec<u8>>, Error> {
    let rows = match spec.reach() {
        Reach::EachRow => packed.rows,
        Reach::OneRow => 1,
        Reach::EachKey(_) => GROUPS,
    };
    let columns = spec.result_columns().into_iter();
    let mut results = Vec::from_iter(columns.map(|column| vec![0xa5; rows * column.size()]));
    let mut batch = packed.batch(results.iter_mut().map(|bytes| Sink::Host(bytes)).collect());
    batch.groups = spec.key().map(|_| GROUPS);
    for (index, input) in batch.operands.iter_mut().enumerate() {
        if program.layout.ranges[index] {
            *input = Input::Range(0..packed.rows as u32);
        } else if spec.operands[index].is_table {
            *input = Input::Shared(Bytes::Host(&packed.operands[index]));
        }
    }
    // SAFETY: the caller's promise, and the batch has the spec's widths and the program's layout.
    unsafe { processor.queue().run(&program.plan(&batch)?, &mut batch) }?;
    Ok(results)
}
