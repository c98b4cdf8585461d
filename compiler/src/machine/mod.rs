//! A GPU as a value, what code costs on it, and every number that was tuned for it.

mod arch;
mod cost;
mod estimate;
mod pressure;
pub(crate) mod tuned;

pub use arch::{Arch, UnknownArch};
pub use cost::{Cost, Crowd};
pub use estimate::{Estimate, Grid};

/// Lanes in a warp.
pub const WARP: usize = 32;

/// Threads in a block: few enough that a kernel with 255 registers can still be launched, and the
/// four warps that `wgmma` needs.
pub const BLOCK: u32 = 128;

/// The shared memory that a kernel may declare, and that every GPU gives a block unasked.
pub const STATIC_SHARED_BYTES: usize = 48 << 10;

/// The GPU that a launcher's kernel is for. By default the kernel runs on any.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Machine {
    /// Its compute capability, such as 90, or 0 if that is not known.
    pub arch: u32,
    /// How many multiprocessors it has, each with four schedulers.
    pub multiprocessors: u32,
    /// The most shared memory that a block can have, in bytes.
    pub shared_bytes: usize,
    /// Whether products may use its tensor cores.
    pub tensor_cores: bool,
    /// Whether its compiler can be trusted with the carry flag. If not, all code is `flag_free`.
    pub carry_flag: bool,
}

impl Default for Machine {
    fn default() -> Self {
        Self::new(0)
    }
}

impl Machine {
    /// A large GPU of this compute capability, with all that it has.
    pub fn new(arch: u32) -> Self {
        let kibibytes = match arch {
            70 | 72 => 96,
            75 => 64,
            80 | 87 => 163,
            86 | 88 | 89 | 120.. => 99,
            90..120 => 227,
            _ => STATIC_SHARED_BYTES >> 10,
        };
        Self {
            arch,
            multiprocessors: 132,
            shared_bytes: kibibytes << 10,
            tensor_cores: true,
            carry_flag: true,
        }
    }

    /// Whether it multiplies 16 x 32 matrices of bytes.
    pub(crate) fn has_mma(self) -> bool {
        self.tensor_cores && self.arch >= 80
    }

    /// Only Hopper has `wgmma`, as `sm_90a`.
    pub(crate) fn has_wgmma(self) -> bool {
        self.tensor_cores && self.arch == 90
    }
}
