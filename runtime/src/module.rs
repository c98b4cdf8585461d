//! Loads and launches code that carry-chain did not generate.

use std::fmt;

use carry_chain_ptx::emulator::{Notice, Options};

use crate::argument::{Argument, Place, Source};
use crate::device::{Backend, say};
use crate::{Device, Error, Operand, Output, Packed, binary, emulator, gpu};

/// A block this small can be launched whatever the count of registers.
pub(crate) const DEFAULT_BLOCK: u32 = 128;

/// PTX or machine code that is loaded on a device, from [`Device::load_ptx`] or [`Device::load_binary`].
pub struct Module(pub(crate) Device, pub(crate) Code);

/// A module without its device, which may then keep it.
pub(crate) enum Code {
    Gpu(gpu::Code),
    Emulated(Box<emulator::Code>),
}

/// The shape of a launch.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Grid {
    pub blocks: [u32; 3],
    pub threads: [u32; 3],
    pub shared_bytes: u32,
}

impl Grid {
    pub fn linear(blocks: usize, threads: u32) -> Result<Self, Error> {
        let blocks = i32::try_from(blocks).map_err(|_| {
            Error::Argument(format!(
                "{blocks} blocks are too many for one launch: use smaller batches"
            ))
        })?;
        Ok(Self {
            blocks: [blocks as u32, 1, 1],
            threads: [threads, 1, 1],
            shared_bytes: 0,
        })
    }
}

impl Device {
    /// Loads any PTX text: from a Rust kernel crate, from nvcc or written by hand.
    ///
    /// If the driver's compiler fails its self-check, PTX that uses the carry flag is refused.
    pub fn load_ptx(&self, ptx: &str) -> Result<Module, Error> {
        self.health()?.admit(ptx)?;
        Ok(Module(self.clone(), self.compile(ptx, None)?))
    }

    /// As [`Self::load_ptx`]. The emulator says where a warp is if it runs for long, and stops it
    /// after `step_limit` instructions.
    pub(crate) fn load_ptx_within(
        &self,
        ptx: &str,
        step_limit: Option<u64>,
    ) -> Result<Module, Error> {
        let Backend::Emulator(options) = self.0.backend else {
            return self.load_ptx(ptx);
        };
        let notice = Some(Notice {
            steps: 1 << 27,
            report: |place| say(format_args!("{place}")),
        });
        let code = emulator::Code::load(
            ptx,
            Options {
                step_limit,
                notice,
                ..options
            },
        )?;
        Ok(Module(self.clone(), Code::Emulated(Box::new(code))))
    }

    /// Loads a cubin or a fat binary, such as those of [`binary`]. Nothing is compiled.
    ///
    /// # Safety
    /// `image` is what ptxas or fatbinary wrote. The driver trusts the offsets inside it.
    pub unsafe fn load_binary(&self, image: &[u8]) -> Result<Module, Error> {
        binary::check_whole(image)?;
        let stream = self.stream().ok_or_else(|| {
            Error::Load(
                "the emulator runs PTX, not machine code: use a GPU, or load the PTX".into(),
            )
        })?;
        // SAFETY: the caller's promise.
        let code = unsafe { gpu::Code::load(stream.context(), image, None) }?;
        Ok(Module(self.clone(), Code::Gpu(code)))
    }

    /// Compiles without the self-check.
    pub(crate) fn compile(&self, ptx: &str, level: Option<u32>) -> Result<Code, Error> {
        Ok(match &self.0.backend {
            Backend::Gpu(gpu) => Code::Gpu(gpu::Code::compile(gpu.stream().context(), ptx, level)?),
            Backend::Emulator(options) => {
                Code::Emulated(Box::new(emulator::Code::load(ptx, *options)?))
            }
        })
    }

    /// # Safety
    /// As for [`Launch::run`]; and `code` was loaded on this device.
    pub(crate) unsafe fn launch(
        &self,
        code: &Code,
        entry: &str,
        grid: Grid,
        arguments: &mut [Argument<'_>],
    ) -> Result<(), Error> {
        for (index, argument) in arguments.iter().enumerate() {
            self.check_owns(argument.gpu(), format_args!("parameter {index}"))?;
        }
        if grid.blocks.contains(&0) {
            return Ok(());
        }
        match (code, self.gpu()) {
            // SAFETY: the caller's promise.
            (Code::Gpu(code), Some(gpu)) => unsafe {
                gpu.launch(&code.function(entry)?, grid, arguments)
            },
            (Code::Emulated(code), _) => code.launch(entry, grid, arguments),
            (Code::Gpu(_), None) => unreachable!("code stays with its device"),
        }
    }
}

impl Module {
    /// Starts to describe a launch of the kernel `entry`. Add its parameters in order.
    pub fn launch<'a>(&'a self, entry: &'a str) -> Launch<'a> {
        Launch {
            module: self,
            entry,
            arguments: Vec::new(),
            shared_bytes: 0,
        }
    }
}

impl fmt::Debug for Module {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Module(on {})", self.0)
    }
}

/// The parameters of one launch of a [`Module`]'s kernel. Host memory is copied to the device and back.
#[must_use = "nothing is launched until `run`"]
pub struct Launch<'a> {
    module: &'a Module,
    entry: &'a str,
    arguments: Vec<Argument<'a>>,
    shared_bytes: u32,
}

impl<'a> Launch<'a> {
    /// Adds a pointer to memory that the kernel only reads.
    pub fn input<T: Packed>(mut self, values: impl Operand<'a, T>) -> Self {
        let source = values.source(0).expect("packed rows are not converted");
        self.arguments.push(Argument::Read(source));
        self
    }

    /// Adds a pointer to memory that the kernel may read and write.
    pub fn output<T: Packed>(mut self, values: impl Output<'a, T>) -> Self {
        let Place::Direct(sink) = values.place() else {
            unreachable!("packed rows are not converted")
        };
        self.arguments.push(Argument::Write(sink));
        self
    }

    /// Adds a parameter that is passed by value. A `usize` in a kernel is a `u64` here.
    pub fn value<T: Packed>(mut self, value: T) -> Self {
        self.arguments.push(Argument::value(value));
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
        let Module(device, code) = self.module;
        let is_in_place =
            |argument: &Argument<'_>| matches!(argument, Argument::Read(Source::Result(_)));
        if self.arguments.iter().any(is_in_place) {
            return Err(Error::Argument(
                "`InPlace` is for a `Kernel`: a module's kernel can read any `output`".into(),
            ));
        }
        let grid = Grid {
            blocks,
            threads,
            shared_bytes: self.shared_bytes,
        };
        // SAFETY: the caller's promise, and a module keeps the device that loaded it.
        unsafe { device.launch(code, self.entry, grid, &mut self.arguments) }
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
