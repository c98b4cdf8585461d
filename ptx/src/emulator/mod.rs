//! Runs integer PTX on the host's cores.
//!
//! Each instruction is decoded into a few operations on rows of 32 words, one word for each lane
//! of a warp, so a warp costs little more than a thread. Lanes that diverge run lowest address
//! first, which joins them again as early as possible.
//!
//! ```
//! use carry_chain_ptx::emulator::{Argument, Buffer, Kernel, Launch};
//!
//! let ptx = ".entry fill(.param .u64 out) {
//!     .reg .u64 p;
//!     ld.param.u64 p, [out];
//!     st.global.u32 [p], 7;
//! }";
//! let out = Buffer::zeroed(4)?;
//! Kernel::load(ptx, "fill")?.launch(Launch::linear(1, 1), &[Argument::Buffer(&out)])?;
//! assert_eq!(out.to_vec(), [7, 0, 0, 0]);
//! # Ok::<(), carry_chain_ptx::emulator::Error>(())
//! ```

mod address;
mod buffer;
mod claim;
mod code;
mod decode;
mod error;
mod globals;
mod launch;
mod run;
mod scalar;

use std::sync::Arc;

pub use self::buffer::Buffer;
use self::code::Code;
pub use self::error::{Error, ErrorKind};
use self::globals::Globals;
pub use self::launch::{Argument, Launch};
use crate::Module;

/// How a module is run.
#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    /// Stops a warp after about this many instructions, so that no kernel can hang its caller.
    pub step_limit: Option<u64>,
    /// Says that a warp has run for long, and lets it go on.
    pub notice: Option<Notice>,
    /// Stops at a [`Hint`](crate::Hint) that does not hold. Only operands in range are bound to them.
    pub checks_hints: bool,
    /// Imitates a faulty compiler.
    pub fault: Option<Fault>,
}

/// When and how to tell a user that a kernel may never end.
#[derive(Clone, Copy, Debug)]
pub struct Notice {
    /// How many instructions a warp runs first.
    pub steps: u64,
    /// Is given the line and the thread, at most once in a launch.
    pub report: fn(&Error),
}

/// A miscompilation to imitate, for testing the code that must survive one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    /// Every `addc` ignores the flag.
    DroppedCarry,
    /// An `addc` ignores the flag if it has a literal operand.
    DroppedCarryWithConstants,
    /// Every `add` and `addc` reads bit 30 of its first operand as 0, so that code without the
    /// flag is wrong too. Small indices and addresses are unharmed.
    BrokenAdder,
    /// Every `mma` and `wgmma` gives 1 too much in its first column.
    BrokenMatrix,
}

/// A loaded module. Its `.global` variables keep their values from one launch to the next.
#[derive(Debug)]
pub struct Program {
    module: Module,
    globals: Arc<Globals>,
    options: Options,
}

impl Program {
    /// Reads `ptx` and allocates its variables.
    pub fn load(ptx: &str, options: Options) -> Result<Self, Error> {
        Self::new(crate::parse(ptx)?, options)
    }

    /// Allocates the variables of a module that has been read already.
    pub fn new(module: Module, options: Options) -> Result<Self, Error> {
        if module.address_size.is_some_and(|bits| bits != 64) {
            let message = "the emulator runs only modules with `.address_size 64`";
            return Err(Error::new(ErrorKind::Unsupported, message));
        }
        let globals = Arc::new(Globals::new(&module)?);
        Ok(Self {
            module,
            globals,
            options,
        })
    }

    /// The syntax tree.
    pub fn module(&self) -> &Module {
        &self.module
    }

    /// Decodes a kernel and what it calls. A malformed instruction is an error now; one that is
    /// merely unknown is an error when a thread reaches it.
    pub fn kernel(&self, name: &str) -> Result<Kernel, Error> {
        let Some(entry) = self.module.entries().find(|entry| entry.name == name) else {
            let names: Vec<_> = self.module.entries().map(|entry| &entry.name[..]).collect();
            let message = format!("the module has no kernel `{name}`; its kernels are {names:?}");
            return Err(Error::new(ErrorKind::NoSuchKernel, message));
        };
        let code = decode::kernel(&self.module, &self.globals, entry, self.options)?;
        Ok(Kernel {
            bounds: launch::Bounds::of(entry, &code),
            code,
            globals: Arc::clone(&self.globals),
            options: self.options,
        })
    }
}

/// One of a kernel's parameters.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Parameter {
    /// As declared.
    pub name: String,
    /// In bytes. A pointer has 8.
    pub size: usize,
}

/// A kernel that can be launched any number of times, from any thread.
#[derive(Debug)]
pub struct Kernel {
    code: Code,
    bounds: launch::Bounds,
    globals: Arc<Globals>,
    options: Options,
}

impl Kernel {
    /// One kernel of `ptx`, with the default options.
    pub fn load(ptx: &str, name: &str) -> Result<Self, Error> {
        Program::load(ptx, Options::default())?.kernel(name)
    }

    /// What [`Self::launch`] needs an argument for, in order.
    pub fn parameters(&self) -> &[Parameter] {
        &self.code.parameters
    }

    /// Runs the grid to its end. If several blocks fail, the error is that of the first.
    pub fn launch(&self, launch: Launch, arguments: &[Argument]) -> Result<(), Error> {
        self.bounds.check(&launch)?;
        let bound = launch::bind(self.parameters(), arguments, self.globals.global.len())?;
        run::grid(self, launch, &bound)
    }
}
