//! What the stand-in keeps: memory and modules. Work is done at once, by the emulator.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use carry_chain_ptx::emulator::{Argument, Buffer, Kernel, Launch, Options, Program};

use crate::order::{Operation, Order, log};

/// A `CUresult` other than success.
pub type Code = u32;
pub const INVALID_VALUE: Code = 1;
const OUT_OF_MEMORY: Code = 2;
pub const NO_BINARY_FOR_GPU: Code = 209;
const INVALID_PTX: Code = 218;
const NOT_FOUND: Code = 500;
const ILLEGAL_ADDRESS: Code = 700;

/// The shared memory of a block, unless its kernel asks for more, and the most that it may ask for.
const DEFAULT_SHARED_BYTES: u32 = 48 << 10;
pub const MOST_SHARED_BYTES: u32 = 227 << 10;

/// Allocations are this far apart, so that an address says which it is in.
const SPACING: u64 = 1 << 40;

pub struct Function {
    name: String,
    kernel: Kernel,
    pub static_shared_bytes: u32,
    pub most_dynamic_bytes: u32,
}

#[derive(Default)]
pub struct Gpu {
    pub order: Order,
    /// What every call returns after a kernel has faulted.
    pub sticky: Option<Code>,
    pub pinned: Vec<Range<usize>>,
    pub functions: Vec<Function>,
    handles: usize,
    memory: BTreeMap<u64, Arc<Buffer>>,
    /// Each with its static shared memory.
    modules: Vec<(Program, u32)>,
    /// Copies that a GPU might not have begun: the address on the host, and what was there.
    uploads: Vec<(Operation, usize, Vec<u8>)>,
}

impl Gpu {
    /// The numbers below 3 are the default streams.
    pub fn new_handle(&mut self) -> usize {
        self.handles += 1;
        self.handles + 2
    }

    pub fn allocate(&mut self, size: usize, stream: usize) -> Result<u64, Code> {
        let buffer = Buffer::zeroed(size).ok().filter(|_| size < 1 << 34);
        let address = self.new_handle() as u64 * SPACING;
        self.memory
            .insert(address, Arc::new(buffer.ok_or(OUT_OF_MEMORY)?));
        self.touch(stream, "allocate", address, size, true)?;
        Ok(address)
    }

    pub fn free(&mut self, address: u64, stream: usize) -> Result<(), Code> {
        let size = self.find(address).ok_or(INVALID_VALUE)?.0.len();
        self.touch(stream, "free", address, size, true)?;
        self.memory.remove(&address);
        Ok(())
    }

    fn find(&self, address: u64) -> Option<(Arc<Buffer>, usize)> {
        let offset = address % SPACING;
        Some((
            self.memory.get(&(address - offset))?.clone(),
            offset as usize,
        ))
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
        let operation = self
            .order
            .queue(stream, &format!("{name} {size} bytes at {address:#x}"));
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

    pub fn load(&mut self, ptx: &str) -> Result<usize, Code> {
        let program = Program::load(ptx, Options::default()).map_err(|_| INVALID_PTX)?;
        let array_of_bytes = |line: &str| {
            let (_, rest) = line.trim().strip_prefix(".shared")?.split_once('[')?;
            rest.split_once(']')?.0.parse::<u32>().ok()
        };
        self.modules
            .push((program, ptx.lines().filter_map(array_of_bytes).sum()));
        Ok(self.modules.len() - 1)
    }

    pub fn function(&mut self, module: usize, name: &str) -> Result<usize, Code> {
        let (program, static_shared_bytes) = &self.modules[module];
        self.functions.push(Function {
            name: name.into(),
            kernel: program.kernel(name).map_err(|_| NOT_FOUND)?,
            static_shared_bytes: *static_shared_bytes,
            most_dynamic_bytes: DEFAULT_SHARED_BYTES.saturating_sub(*static_shared_bytes),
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
        let function = &self.functions[function];
        if launch.shared_bytes > function.most_dynamic_bytes {
            return Err(INVALID_VALUE);
        }
        let declared = function.kernel.parameters().iter().enumerate();
        let parameters = Vec::from_iter(declared.map(|(index, declared)| {
            let bytes = parameter(index, declared.size);
            let address = bytes.try_into().map_or(0, u64::from_le_bytes);
            let memory = self
                .find(address)
                .map(|(buffer, offset)| (buffer.to_vec(), buffer, offset));
            (bytes, address, memory, declared.name.contains("_in_"))
        }));
        let arguments =
            Vec::from_iter(parameters.iter().map(|(bytes, _, memory, _)| match memory {
                Some((_, buffer, offset)) => Argument::BufferAt(buffer, *offset),
                None => Argument::Bytes(bytes),
            }));
        let operation = self
            .order
            .queue(stream, &format!("launch {}", function.name));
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
