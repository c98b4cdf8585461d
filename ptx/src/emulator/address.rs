//! The address space. Each buffer and variable is a region far from all others, so that an
//! address says which one was meant even when it has run off the end.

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

impl Region {
    pub fn of(variable: &Variable, space: Space, index: usize, size: usize) -> Self {
        let natural =
            variable.element_size().unwrap_or(1) * u64::from(variable.vector.unwrap_or(1));
        let alignment = variable
            .align
            .unwrap_or(natural)
            .checked_next_power_of_two();
        let base = space.base(index, alignment.unwrap_or(natural));
        Self {
            name: variable.name.clone(),
            base,
            size,
        }
    }
}
