//! Loads and launches code that carry-chain did not generate.

use std::collections::HashMap;
use std::fmt;
use std::sync::{Arc, Mutex};

use crate::argument::{Place, Source};
use crate::batch::{Batch, Input, Sink};
use crate::plan::{Entry, Grid, Parameter, Plan, Step};
use crate::processor::Code;
use crate::row::bytes_of;
use crate::{Device, Error, Operand, Output, Packed, binary, lock};

/// A block this small can be launched whatever the count of registers.
pub(crate) const DEFAULT_BLOCK: u32 = 128;

/// PTX or machine code that is loaded on a device, from [`Device::load_ptx`] or [`Device::load_binary`].
pub struct Module {
    device: Device,
    code: Code,
    entries: Mutex<HashMap<String, Arc<Entry>>>,
}

impl Device {
    /// Loads any PTX text: from a Rust kernel crate, from nvcc or written by hand.
    ///
    /// If the driver's compiler fails its self-check, PTX that uses the carry flag is refused.
    pub fn load_ptx(&self, ptx: &str) -> Result<Module, Error> {
        self.first().admit(ptx)?;
        Ok(Module::new(self, self.first().compile(ptx, None)?))
    }

    /// Loads a cubin or a fat binary, such as those of [`binary`]. Nothing is compiled.
    ///
    /// # Safety
    /// `image` is what ptxas or fatbinary wrote. The driver trusts the offsets inside it.
    pub unsafe fn load_binary(&self, image: &[u8]) -> Result<Module, Error> {
        binary::check_whole(image)?;
        // SAFETY: the caller's promise.
        let code = unsafe { self.first().load_binary(image) }?;
        Ok(Module::new(self, code))
    }
}

impl Module {
    fn new(device: &Device, code: Code) -> Self {
        Self {
            device: device.clone(),
            code,
            entries: Mutex::default(),
        }
    }

    /// Starts to describe a launch of the kernel `entry`. Add its parameters in order.
    pub fn launch<'a>(&'a self, entry: &'a str) -> Launch<'a> {
        Launch {
            module: self,
            entry,
            parameters: Vec::new(),
            inputs: Vec::new(),
            outputs: Vec::new(),
            shared_bytes: 0,
        }
    }

    fn entry(&self, name: &str) -> Result<Arc<Entry>, Error> {
        let mut entries = lock(&self.entries);
        if let Some(entry) = entries.get(name) {
            return Ok(entry.clone());
        }
        let entry = Arc::new(self.code.entry(name)?);
        entries.insert(name.into(), entry.clone());
        Ok(entry)
    }
}

impl fmt::Debug for Module {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Module(on {})", self.device.first())
    }
}

/// The parameters of one launch of a [`Module`]'s kernel. Host memory is copied to the device and back.
#[must_use = "nothing is launched until `run`"]
pub struct Launch<'a> {
    module: &'a Module,
    entry: &'a str,
    parameters: Vec<Parameter>,
    inputs: Vec<Source<'a>>,
    outputs: Vec<Place<'a>>,
    shared_bytes: u32,
}

impl<'a> Launch<'a> {
    /// Adds a pointer to memory that the kernel only reads.
    pub fn input<T: Packed>(mut self, values: impl Operand<'a, T>) -> Self {
        let source = values.source(0).expect("packed rows are not converted");
        self.parameters.push(Parameter::Operand(self.inputs.len()));
        self.inputs.push(source);
        self
    }

    /// Adds a pointer to memory that the kernel may read and write.
    pub fn output<T: Packed>(mut self, values: impl Output<'a, T>) -> Self {
        self.parameters.push(Parameter::Result(self.outputs.len()));
        self.outputs.push(values.place());
        self
    }

    /// Adds a parameter that is passed by value. A `usize` in a kernel is a `u64` here.
    pub fn value<T: Packed>(mut self, value: T) -> Self {
        self.parameters
            .push(Parameter::Bytes(bytes_of(&[value]).to_vec()));
        self
    }

    /// Gives each block this much dynamic shared memory.
    pub fn shared_memory(mut self, bytes: u32) -> Self {
        self.shared_bytes = bytes;
        self
    }

    /// Launches `threads` threads, rounded up to whole blocks of 128.
    ///
    /// # Safety
    /// The parameters have the count and sizes that the kernel declares. The kernel touches only
    /// the memory that they give it, and writes no input. On the emulator a breach is harmless.
    pub unsafe fn run(self, threads: usize) -> Result<(), Error> {
        let grid = Grid::linear(threads.div_ceil(DEFAULT_BLOCK as usize), DEFAULT_BLOCK)?;
        // SAFETY: the caller's promise.
        unsafe { self.run_grid(grid.blocks, grid.threads) }
    }

    /// Launches a grid of `blocks`, each of `threads`, as x, y and z.
    ///
    /// # Safety
    /// As for [`Self::run`].
    pub unsafe fn run_grid(mut self, blocks: [u32; 3], threads: [u32; 3]) -> Result<(), Error> {
        let results = self.outputs.iter_mut().map(|place| match place {
            Place::Host(raw) => Sink::Host(raw.bytes),
            Place::Gpu(region) => Sink::Gpu(region.clone()),
            Place::Converted(_) => unreachable!("packed rows are not converted"),
        });
        // The kernel's own parameters say how long each array is.
        let mut batch = Batch {
            rows: 1,
            groups: None,
            operands: self.inputs.iter().map(Source::input).collect(),
            results: results.collect(),
        };
        if batch
            .operands
            .iter()
            .any(|input| matches!(input, Input::InPlace(_)))
        {
            return Err(Error::Argument(
                "`InPlace` is for a `Kernel`: a module's kernel can read any `output`".into(),
            ));
        } else if batch
            .operands
            .iter()
            .any(|input| matches!(input, Input::Range(_)))
        {
            return Err(Error::Argument(
                "a range is for a `Kernel`: pass a module's kernel its start, as a `value`".into(),
            ));
        }
        let processor = self.module.device.first();
        for (position, parameter) in self.parameters.iter().enumerate() {
            let region = match *parameter {
                Parameter::Operand(index) => batch.operands[index].region(),
                Parameter::Result(index) => batch.results[index].region(),
                _ => None,
            };
            processor.check_owns(region, format_args!("parameter {position}"))?;
        }
        if blocks.contains(&0) {
            return Ok(());
        }
        let entry = self.module.entry(self.entry)?;
        let plan = Plan::of(Step {
            entry: &entry,
            grid: Grid {
                blocks,
                threads,
                shared_bytes: self.shared_bytes,
            },
            parameters: self.parameters,
        });
        // SAFETY: the caller's promise, and a module keeps the device that loaded it.
        unsafe { processor.queue().run(&plan, &mut batch) }
    }
}

impl fmt::Debug for Launch<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Launch")
            .field("entry", &self.entry)
            .finish_non_exhaustive()
    }
}
