//! What the stand-in keeps: memory and modules. Work is done at once, by the emulator.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use carry_chain_ptx::emulator::{Argument, Buffer, Kernel, Launch, Options, Program};

use crate::order::{Operation, Order, log};
use crate::setting;
use crate::streams::{Stream, Streams};

/// A `CUresult` other than success.
pub type Code = u32;
pub const INVALID_VALUE: Code = 1;
const OUT_OF_MEMORY: Code = 2;
pub const INVALID_CONTEXT: Code = 201;
pub const NO_BINARY_FOR_GPU: Code = 209;
const INVALID_PTX: Code = 218;
pub const INVALID_HANDLE: Code = 400;
const NOT_FOUND: Code = 500;
const ILLEGAL_ADDRESS: Code = 700;

/// The shared memory of a block, unless its kernel asks for more, and the most that it may ask for.
const DEFAULT_SHARED_BYTES: u32 = 48 << 10;
pub const MOST_SHARED_BYTES: u32 = 227 << 10;

/// Allocations are this far apart, so that an address says which it is in.
const SPACING: u64 = 1 << 40;

struct Module {
    program: Program,
    ordinal: usize,
    static_shared_bytes: u32,
    uses_tensor_cores: bool,
}

pub struct Function {
    module: usize,
    name: String,
    kernel: Kernel,
    pub static_shared_bytes: u32,
    pub most_dynamic_bytes: u32,
}

#[derive(Default)]
pub struct Gpus {
    pub order: Order,
    pub streams: Streams,
    /// What every call returns after a kernel has faulted.
    pub sticky: Option<Code>,
    pub pinned: Vec<Range<usize>>,
    pub functions: Vec<Function>,
    /// The milliseconds that kernels have taken, by a made-up clock, and its reading at each event.
    pub time: f32,
    pub event_times: BTreeMap<usize, f32>,
    allocations: u64,
    /// Each with its GPU.
    memory: BTreeMap<u64, (Arc<Buffer>, usize)>,
    modules: Vec<Module>,
    /// Copies that a GPU might not have begun: the address on the host, and what was there.
    uploads: Vec<(Operation, usize, Vec<u8>)>,
}

impl Gpus {
    /// The stream that `handle` means on this thread.
    pub fn stream(&mut self, handle: usize) -> Result<Stream, Code> {
        self.streams.resolve(handle, &mut self.order)
    }

    pub fn allocate(&mut self, size: usize, stream: usize) -> Result<u64, Code> {
        let ordinal = self.stream(stream)?.ordinal;
        let has_room = size < crate::memory() - self.in_use(ordinal);
        let buffer = has_room.then(|| Buffer::zeroed(size).ok()).flatten();
        let buffer = Arc::new(buffer.ok_or(OUT_OF_MEMORY)?);
        self.allocations += 1;
        let address = self.allocations * SPACING;
        self.memory.insert(address, (buffer, ordinal));
        self.touch(stream, "allocate", address, size, true)?;
        Ok(address)
    }

    pub fn free(&mut self, address: u64, stream: usize) -> Result<(), Code> {
        let size = self.find(address).ok_or(INVALID_VALUE)?.0.len();
        self.touch(stream, "free", address, size, true)?;
        self.memory.remove(&address);
        Ok(())
    }

    /// The bytes that are allocated on a GPU.
    pub fn in_use(&self, ordinal: usize) -> usize {
        let own = self.memory.values().filter(|(_, owner)| *owner == ordinal);
        own.map(|(buffer, _)| buffer.len()).sum()
    }

    /// The GPU and the extent of the allocation that `address` is in.
    pub fn allocation_at(&self, address: u64) -> Option<(usize, Range<u64>)> {
        let start = address - address % SPACING;
        let (buffer, ordinal) = self.memory.get(&start)?;
        Some((*ordinal, start..start + buffer.len() as u64))
    }

    fn find(&self, address: u64) -> Option<(Arc<Buffer>, usize)> {
        let offset = address % SPACING;
        let (buffer, _) = self.memory.get(&(address - offset))?;
        Some((buffer.clone(), offset as usize))
    }

    fn touch(
        &mut self,
        stream: usize,
        name: &str,
        address: u64,
        size: usize,
        is_write: bool,
    ) -> Result<(Arc<Buffer>, usize, Operation), Code> {
        let found = self
            .find(address)
            .filter(|(buffer, offset)| offset + size <= buffer.len());
        let (buffer, offset) = found.ok_or(INVALID_VALUE)?;
        let stream = self.stream(stream)?;
        let operation = self
            .order
            .queue(stream.id, &format!("{name} {size} bytes at {address:#x}"));
        self.order
            .access(&operation, address..address + size as u64, is_write);
        Ok((buffer, offset, operation))
    }

    pub fn write(&mut self, address: u64, bytes: &[u8], stream: usize) -> Result<(), Code> {
        let (buffer, offset, operation) =
            self.touch(stream, "write", address, bytes.len(), true)?;
        buffer.write(offset, bytes);
        if self.is_pinned(bytes) {
            self.uploads.push((
                operation,
                bytes.as_ptr().expose_provenance(),
                bytes.to_vec(),
            ));
        }
        Ok(())
    }

    pub fn read(&mut self, address: u64, bytes: &mut [u8], stream: usize) -> Result<(), Code> {
        let (buffer, offset, _) = self.touch(stream, "read", address, bytes.len(), false)?;
        buffer.read(offset, bytes);
        Ok(())
    }

    pub fn is_pinned(&self, bytes: &[u8]) -> bool {
        self.pinned
            .iter()
            .any(|range| range.contains(&bytes.as_ptr().addr()))
    }

    /// Reports pinned memory that the host changed before it knew that a copy had read it.
    pub fn check_uploads(&mut self) {
        self.uploads.retain(|(operation, address, sent)| {
            if self.order.host_is_after(operation) {
                return false;
            }
            let start = std::ptr::with_exposed_provenance::<u8>(*address);
            // SAFETY: the stand-in never frees pinned memory.
            let is_unchanged = unsafe { std::slice::from_raw_parts(start, sent.len()) } == sent;
            if !is_unchanged {
                log(format_args!(
                    "RACE between the host and a copy from pinned memory"
                ));
            }
            is_unchanged
        });
    }

    /// `level` is that of optimisation.
    pub fn load(&mut self, ptx: &str, level: usize) -> Result<usize, Code> {
        let ordinal = Streams::current()?;
        log(format_args!("compile for GPU {ordinal} at level {level}"));
        if setting::<String>("REFUSES").is_some_and(|words| ptx.contains(&words)) {
            return Err(INVALID_PTX);
        }
        let program = Program::load(ptx, Options::default()).map_err(|_| INVALID_PTX)?;
        let array_of_bytes = |line: &str| {
            let (_, rest) = line.trim().strip_prefix(".shared")?.split_once('[')?;
            rest.split_once(']')?.0.parse::<u32>().ok()
        };
        self.modules.push(Module {
            program,
            ordinal,
            static_shared_bytes: ptx.lines().filter_map(array_of_bytes).sum(),
            uses_tensor_cores: ptx.contains("mma"),
        });
        Ok(self.modules.len() - 1)
    }

    pub fn function(&mut self, module: usize, name: &str) -> Result<usize, Code> {
        let Module {
            ref program,
            static_shared_bytes,
            ..
        } = self.modules[module];
        self.functions.push(Function {
            module,
            name: name.into(),
            kernel: program.kernel(name).map_err(|_| NOT_FOUND)?,
            static_shared_bytes,
            most_dynamic_bytes: DEFAULT_SHARED_BYTES.saturating_sub(static_shared_bytes),
        });
        Ok(self.functions.len() - 1)
    }

    /// `parameter` gives the bytes of the one with this index and size. A pointer whose name has
    /// `_in_` is taken to be read up to the end of its allocation; whatever changes was written.
    pub fn launch<'a>(
        &mut self,
        function: usize,
        launch: Launch,
        stream: usize,
        parameter: impl Fn(usize, usize) -> &'a [u8],
    ) -> Result<(), Code> {
        let stream = self.stream(stream)?;
        let function = &self.functions[function];
        let module = &self.modules[function.module];
        if module.ordinal != stream.ordinal || module.ordinal != Streams::current()? {
            return Err(INVALID_HANDLE);
        }
        if launch.shared_bytes > function.most_dynamic_bytes {
            return Err(INVALID_VALUE);
        }
        let declared = function.kernel.parameters().iter().enumerate();
        let parameters = Vec::from_iter(declared.map(|(index, declared)| {
            let bytes = parameter(index, declared.size);
            let address = bytes.try_into().map_or(0, u64::from_le_bytes);
            let memory = self
                .find(address)
                .filter(|_| {
                    self.allocation_at(address)
                        .is_some_and(|(owner, _)| owner == stream.ordinal)
                })
                .map(|(buffer, offset)| (buffer.to_vec(), buffer, offset));
            (bytes, address, memory, declared.name.contains("_in_"))
        }));
        let arguments =
            Vec::from_iter(parameters.iter().map(|(bytes, _, memory, _)| match memory {
                Some((_, buffer, offset)) => Argument::BufferAt(buffer, *offset),
                None => Argument::Bytes(bytes),
            }));
        let (engine, milliseconds) = if module.uses_tensor_cores {
            ("tensor cores", setting("TENSOR_TIME").unwrap_or(0.5))
        } else {
            ("multiplier", 1.0)
        };
        let count = parameters
            .iter()
            .zip(function.kernel.parameters())
            .find(|(_, declared)| declared.name.ends_with("count"));
        self.time += milliseconds * count.map_or(1.0, |((_, rows, ..), _)| *rows as f32);
        let name = format!(
            "launch {} on the {engine} of GPU {}",
            function.name, stream.ordinal
        );
        let operation = self.order.queue(stream.id, &name);
        if let Err(fault) = function.kernel.launch(launch, &arguments) {
            log(format_args!("{fault}"));
            self.sticky = Some(ILLEGAL_ADDRESS);
        }
        for (_, address, memory, is_operand) in &parameters {
            let Some((before, buffer, offset)) = memory else {
                continue;
            };
            let (base, after) = (address - *offset as u64, buffer.to_vec());
            if *is_operand {
                self.order
                    .access(&operation, *address..base + after.len() as u64, false);
            }
            let differs = |&index: &usize| before[index] != after[index];
            if let (Some(first), Some(last)) = (
                (0..after.len()).find(differs),
                (0..after.len()).rfind(differs),
            ) {
                self.order.access(
                    &operation,
                    base + first as u64..base + last as u64 + 1,
                    true,
                );
            }
        }
        Ok(())
    }
}
