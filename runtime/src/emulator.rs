//! The emulator as a device. Its buffers are the host's, and are copied in and out of each call.

use std::time::{Duration, Instant};

pub(crate) use carry_chain_ptx::emulator::Kernel;
use carry_chain_ptx::emulator::{self, Argument, Buffer, ErrorKind, Launch};

use crate::Error;
use crate::batch::{Batch, Bytes, Input, Sink};
use crate::kernel::Program;
use crate::plan::{Entry, Parameter, Plan};

/// A call that can be interrupted starts with this many rows, and takes more while they are brisk.
const FIRST_PIECE: usize = 32;
const BRISK_PIECE: Duration = Duration::from_millis(200);

/// Runs `plan` on a batch that is wholly on the host.
pub(crate) fn run(plan: &Plan<'_>, batch: &mut Batch<'_>) -> Result<(), Error> {
    let copy = |bytes: &Bytes<'_>| match bytes {
        Bytes::Host(bytes) => Buffer::from_bytes(bytes),
        Bytes::Gpu(_) => unreachable!("the emulator owns no GPU's memory"),
    };
    let operands = all(batch.operands.iter().map(|input| match input {
        Input::Rows(bytes) | Input::Shared(bytes) => copy(bytes),
        Input::InPlace(_) | Input::Range(_) => Buffer::zeroed(0),
    }))?;
    let results = all(batch.results.iter().map(|sink| copy(&sink.bytes())))?;
    let scratch = all(plan.scratch.iter().map(|&size| Buffer::zeroed(size)))?;

    for step in &plan.steps {
        let Entry::Emulated(kernel) = step.entry else {
            unreachable!("code stays with its device");
        };
        let arguments = step.parameters.iter().map(|parameter| match *parameter {
            Parameter::Operand(index) => match batch.operands[index] {
                Input::InPlace(result) => Argument::Buffer(&results[result]),
                Input::Range(ref range) => Argument::U64(range.start.into()),
                _ => Argument::Buffer(&operands[index]),
            },
            Parameter::Result(index) => Argument::Buffer(&results[index]),
            Parameter::Scratch(index) => Argument::Buffer(&scratch[index]),
            Parameter::Number(number) => Argument::U64(number),
            Parameter::Bytes(ref bytes) => Argument::Bytes(bytes),
        });
        let launch = Launch {
            grid: step.grid.blocks,
            block: step.grid.threads,
            shared_bytes: step.grid.shared_bytes,
        };
        kernel
            .launch(launch, &Vec::from_iter(arguments))
            .map_err(explain)?;
    }
    for (sink, copy) in batch.results.iter_mut().zip(&results) {
        if let Sink::Host(bytes) = sink {
            copy.read(0, bytes);
        }
    }
    Ok(())
}

/// Runs `batch` in pieces, and asks between them whether it `is_interrupted`.
pub(crate) fn run_in_pieces(
    program: &Program,
    mut batch: Batch<'_>,
    is_interrupted: &dyn Fn() -> bool,
) -> Result<(), Error> {
    let mut piece_rows = FIRST_PIECE;
    while let Some(mut piece) = batch.next_piece(piece_rows) {
        let start = Instant::now();
        run(&program.plan(&piece)?, &mut piece)?;
        if batch.rows > 0 && is_interrupted() {
            return Err(Error::Interrupted);
        }
        if start.elapsed() < BRISK_PIECE {
            piece_rows = piece_rows.saturating_mul(2);
        }
    }
    Ok(())
}

fn all(
    buffers: impl Iterator<Item = Result<Buffer, emulator::Error>>,
) -> Result<Vec<Buffer>, Error> {
    buffers.collect::<Result<_, _>>().map_err(explain)
}

pub(crate) fn explain(error: emulator::Error) -> Error {
    match error.kind {
        ErrorKind::Invalid | ErrorKind::Unsupported => Error::Load(error.to_string()),
        ErrorKind::NoSuchKernel | ErrorKind::BadLaunch => Error::Argument(error.to_string()),
        ErrorKind::OutOfMemory => Error::OutOfMemory(format!("{error}: use smaller batches")),
        _ => Error::Run(error.to_string()),
    }
}
