//! The emulator as a device. Its buffers are the host's, and are copied in and out of each launch.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use carry_chain_ptx::emulator::{self, Buffer, ErrorKind, Kernel, Options, Program};

use crate::Error;
use crate::argument::{Argument, Sink, Source};
use crate::device::lock;
use crate::module::Grid;

pub(crate) struct Code {
    program: Program,
    decoded: Mutex<HashMap<String, Arc<Kernel>>>,
}

impl Code {
    pub fn load(ptx: &str, options: Options) -> Result<Self, Error> {
        Ok(Self {
            program: Program::load(ptx, options).map_err(explain)?,
            decoded: Mutex::default(),
        })
    }

    /// No argument is in a GPU's memory.
    pub fn launch(
        &self,
        entry: &str,
        grid: Grid,
        arguments: &mut [Argument<'_>],
    ) -> Result<(), Error> {
        let kernel = self.kernel(entry)?;
        let copy = |argument: &Argument<'_>| match argument {
            Argument::Read(Source::Host(bytes)) => Buffer::from_bytes(bytes),
            Argument::Read(Source::Shared(bytes)) => Buffer::from_bytes(bytes),
            Argument::Write(Sink::Host(raw)) => Buffer::from_bytes(raw.bytes),
            _ => Buffer::zeroed(0),
        };
        let copies = arguments
            .iter()
            .map(copy)
            .collect::<Result<Vec<_>, _>>()
            .map_err(explain)?;
        let parameters = arguments
            .iter()
            .zip(&copies)
            .map(|(argument, copy)| match argument {
                Argument::Value(bytes) => emulator::Argument::Bytes(bytes),
                _ => emulator::Argument::Buffer(copy),
            });
        let launch = emulator::Launch {
            grid: grid.blocks,
            block: grid.threads,
            shared_bytes: grid.shared_bytes,
        };
        kernel
            .launch(launch, &parameters.collect::<Vec<_>>())
            .map_err(explain)?;
        for (argument, copy) in arguments.iter_mut().zip(&copies) {
            if let Argument::Write(Sink::Host(raw)) = argument {
                copy.read(0, raw.bytes);
            }
        }
        Ok(())
    }

    fn kernel(&self, entry: &str) -> Result<Arc<Kernel>, Error> {
        let mut decoded = lock(&self.decoded);
        if !decoded.contains_key(entry) {
            decoded.insert(
                entry.into(),
                Arc::new(self.program.kernel(entry).map_err(explain)?),
            );
        }
        Ok(decoded[entry].clone())
    }
}

fn explain(error: emulator::Error) -> Error {
    match error.kind {
        ErrorKind::Invalid | ErrorKind::Unsupported => Error::Load(error.to_string()),
        ErrorKind::NoSuchKernel | ErrorKind::BadLaunch => Error::Argument(error.to_string()),
        ErrorKind::OutOfMemory => Error::OutOfMemory(format!("{error}: use smaller batches")),
        _ => Error::Run(error.to_string()),
    }
}
