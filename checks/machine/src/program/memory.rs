//! Where everything is, and what it holds at the start.
//!
//! The stack, the constants and the module's variables are given fixed addresses, so that a proof
//! sees which of them an access means. Only the caller's arrays are at addresses that it leaves open.

use std::ops::Range;

use carry_chain_ptx::ast::Variable;
use carry_chain_sass::exact::Space;

/// The generic address of offset 0 in local memory. A GPU aligns it to 2^24, as here.
pub const LOCAL_WINDOW: u64 = 0x7f00_0100_0000;
/// The same for constant bank 0. Each further bank is 2^32 on.
const CONSTANT_WINDOW: u64 = 0x7e00_0000_0000;
/// Where the module's `.global` variables start.
pub const GLOBALS: u64 = 0x7d00_0000_0000;
/// Where the code starts.
pub const CODE: u64 = 0x7c00_0000_0000;

/// Stands for the descriptor of ordinary accesses, which each launch is given.
pub const DESCRIPTOR: u64 = 0x1234_5678_9abc_def1;

/// What an address of `space` is added to, and how many bits it has.
pub fn window(space: Space) -> (u64, u8) {
    match space {
        Space::Global | Space::Generic => (0, 64),
        Space::Local => (LOCAL_WINDOW, 32),
        Space::Constant(bank) => (CONSTANT_WINDOW + (u64::from(bank) << 32), 32),
    }
}

/// Whether an access to `space` can mean `address`, which is not in a caller's array.
pub fn can_reach(space: Space, address: u64) -> bool {
    space != Space::Global || (GLOBALS..CONSTANT_WINDOW).contains(&address)
}

/// A word that the PTX and the machine code are both given.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Input {
    Argument {
        parameter: usize,
        word: usize,
    },
    /// `threadIdx`, along this axis.
    Thread(usize),
    /// `blockIdx`
    Block(usize),
    /// `blockDim`
    Threads(usize),
    /// `gridDim`
    Blocks(usize),
}

/// What a word of memory, a special register or a symbol stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Content {
    Constant(u64),
    Input(Input),
    /// Anything, and not the same thing in the two programs.
    Garbage,
}

/// A variable, a bank of constants or a stack.
pub struct Region {
    pub addresses: Range<u64>,
    /// Its first words. The rest are garbage.
    pub words: Vec<Content>,
    pub is_writable: bool,
}

impl Region {
    pub fn read_only(start: u64, words: Vec<Content>) -> Self {
        Self {
            addresses: start..start + 4 * words.len() as u64,
            words,
            is_writable: false,
        }
    }

    /// The word that holds the byte at `address`.
    pub fn word(&self, address: u64) -> Content {
        let index = (address - self.addresses.start) / 4;
        let word = self.words.get(index as usize);
        word.copied().unwrap_or(Content::Garbage)
    }
}

/// Bytes as constant words.
pub fn words(bytes: &[u8]) -> Vec<Content> {
    let word = |bytes: &[u8]| {
        bytes
            .iter()
            .rfold(0, |word, &byte| word << 8 | u64::from(byte))
    };
    bytes.chunks(4).map(word).map(Content::Constant).collect()
}

/// The words of a parameter.
pub fn argument(parameter: usize, declared: &Variable) -> Vec<Content> {
    let count = declared.size().unwrap_or(0).div_ceil(4) as usize;
    let word = |word| Content::Input(Input::Argument { parameter, word });
    (0..count).map(word).collect()
}
