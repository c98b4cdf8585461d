//! The address space. Each buffer and variable is a region far from all others, so that an
//! address says which one was meant even when it has run off the end. Shared memory is packed
//! closer, since a `wgmma` descriptor holds only 18 bits of an address.

use crate::ast::Variable;

/// A state space. Its number is the top four bits of a generic address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Space {
    Global,
    /// Also the parameters of calls.
    Local,
    Shared,
    /// Also the parameters of the kernel.
    Constant,
}

const WINDOW_BITS: u32 = 60;

/// Every shared address is below this. Variables lie downwards from here.
pub const SHARED_END: u64 = 1 << 18;
/// Dynamic shared memory lies upwards from here.
pub const DYNAMIC_SHARED_BASE: u64 = 1024;

impl Space {
    pub fn name(self) -> &'static str {
        ["global", "local", "shared", "constant"][self as usize]
    }

    /// What `cvta` adds.
    pub fn window(self) -> u64 {
        (self as u64) << WINDOW_BITS
    }

    /// The space of a generic address, and the address in that space.
    pub fn of_generic(address: u64) -> (Self, u64) {
        let space = match address >> WINDOW_BITS {
            1 => Self::Local,
            2 => Self::Shared,
            3 => Self::Constant,
            _ => Self::Global,
        };
        (space, address - space.window())
    }

    /// The distance between regions. Only global addresses need more than 32 bits.
    fn stride_bits(self) -> u32 {
        if self == Self::Global { 40 } else { 20 }
    }

    /// The largest region.
    pub fn capacity(self) -> u64 {
        1 << (self.stride_bits() - 1)
    }

    /// Where a region starts. It is no better aligned than it asked to be, so that code which
    /// assumes more fails here and not now and then on a GPU.
    pub fn base(self, index: usize, alignment: u64) -> u64 {
        ((index as u64 + 1) << self.stride_bits()) + alignment.max(4) % self.capacity()
    }

    /// The index of the nearest region, which need not exist.
    #[inline]
    pub fn index(self, address: u64) -> usize {
        let rounded = address.wrapping_add(self.capacity() - 1) >> self.stride_bits();
        (rounded as usize).wrapping_sub(1)
    }
}

/// A buffer's or variable's place in its space.
#[derive(Clone, Debug)]
pub struct Region {
    pub name: String,
    pub base: u64,
    pub size: usize,
}

fn alignment(variable: &Variable) -> u64 {
    let natural = variable.element_size().unwrap_or(1) * u64::from(variable.vector.unwrap_or(1));
    let asked = variable.align.unwrap_or(natural);
    asked.checked_next_power_of_two().unwrap_or(natural)
}

impl Region {
    pub fn of(variable: &Variable, space: Space, index: usize, size: usize) -> Self {
        Self {
            name: variable.name.clone(),
            base: space.base(index, alignment(variable)),
            size,
        }
    }

    /// A shared variable below `others`, if it fits. The gaps shrink so that their sum is small.
    pub fn shared(variable: &Variable, size: usize, others: &[Self]) -> Option<Self> {
        let gap = 2048_u64.unbounded_shr(others.len() as u32 / 4) + 4;
        let highest = Self::lowest_shared(others).checked_sub(size as u64 + gap)?;
        let alignment = alignment(variable).max(4);
        let odd_multiple = (highest / alignment).checked_sub(1)? | 1;
        Some(Self {
            name: variable.name.clone(),
            base: odd_multiple * alignment,
            size,
        })
        .filter(|region| region.base > DYNAMIC_SHARED_BASE)
    }

    /// Where dynamic shared memory must end.
    pub fn lowest_shared(regions: &[Self]) -> u64 {
        let bases = regions.iter().map(|region| region.base);
        let fixed = bases.filter(|&base| base != DYNAMIC_SHARED_BASE);
        fixed.min().unwrap_or(SHARED_END)
    }

    /// How far outside it an address is, which is 0 if it is inside.
    #[inline]
    pub fn distance(&self, address: u64) -> u64 {
        let past = address.saturating_add(1);
        (self.base.saturating_sub(address)).max(past.saturating_sub(self.base + self.size as u64))
    }
}
