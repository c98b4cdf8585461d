//! What only a whole kernel does: find its rows, use memory, wait for other threads, and multiply
//! matrices. None of it touches the carry flag.

use super::{Program, Value, Word};

/// A kernel. Its parameters are a pointer for each column, then a `u64` count of rows.
#[derive(Clone, Debug)]
pub struct Entry {
    pub name: String,
    /// The results, then the operands.
    pub columns: Vec<Column>,
    /// The most threads in a block, if the code depends on it.
    pub block: Option<u32>,
    /// Whether one block may take all of a multiprocessor's registers.
    pub is_greedy: bool,
    /// Its body loads the operands and stores the results.
    pub program: Program,
}

/// An array in global memory, with a row for each number.
#[derive(Clone, Debug)]
pub struct Column {
    /// What follows the kernel's name in the name of its parameter.
    pub name: String,
    /// Bytes in a row: 1 for a `bool`, else whole words.
    pub stride: usize,
    /// Whether it has one row for the whole batch.
    pub is_shared: bool,
}

/// Where one, two or four words are, aligned to their size.
#[derive(Clone, Copy, Debug)]
pub struct Access {
    /// The column in whose current row the address starts. Without one it is in shared memory.
    pub column: Option<usize>,
    /// The address, in bytes, is the sum of this and `offset`.
    pub at: Word,
    pub offset: usize,
    /// Whether only the low byte of one word moves.
    pub is_byte: bool,
    /// Unless the first word is less than the second, signed, a load gives 0 and a store does nothing.
    pub guard: Option<[Word; 2]>,
}

impl Access {
    /// Words in shared memory.
    pub fn shared(at: Word, offset: usize) -> Self {
        Self {
            column: None,
            at,
            offset,
            is_byte: false,
            guard: None,
        }
    }

    /// The same, only if `x < y`.
    pub fn if_less(self, x: Word, y: impl Into<Word>) -> Self {
        let guard = Some([x, y.into()]);
        Self { guard, ..self }
    }
}

/// Which threads wait for each other, and then see each other's stores.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    Warp,
    Block,
    /// The whole block, and its [`DeviceOp::BlockProducts`].
    BlockAndTensorCores,
}

/// `defines = op(reads)`
#[derive(Clone, Debug)]
pub struct Device {
    pub op: DeviceOp,
    /// The words that it reads, besides those of an [`Access`].
    pub reads: Vec<Word>,
    pub defines: Vec<Value>,
}

/// What a [`Device`] statement does. Matrices are of bytes, and their products of words.
#[derive(Clone, Copy, Debug)]
pub enum DeviceOp {
    /// Gives the thread's place in its block.
    Thread,
    /// Makes the thread's place in the grid its current row, and leaves if the batch ends before it.
    OwnRow,
    /// The same for the row that it reads, among this many for each block. Gives how many rows the
    /// batch has from there on, up to that many.
    Rows(u32),
    /// Gives the address of this many bytes of shared memory, a multiple of 128.
    Reserve(usize),
    /// Gives the words at a place.
    Load(Access),
    /// Puts the words that it reads there.
    Store(Access),
    /// Waits for other threads.
    Barrier(Scope),
    /// `ldmatrix`: lane `8 m + r` points at 16 bytes, and lane `4 r + t` gets their word `t` as its
    /// value `m`.
    LoadMatrices(Access),
    /// `mma.sync`: reads a 16 x K matrix, a K x 8 one and four sums to add to, for K of 16 or 32.
    WarpProduct,
    /// `wgmma`, twice: gives 64 x K matrices times K x N ones in shared memory, each as N / 2 sums
    /// for each of 128 threads. For each 32 of K it reads four words of the left factor and the low
    /// word of a descriptor of the right one. This is the descriptors' high word.
    BlockProducts(u32),
}

impl Device {
    /// Every word that it reads.
    pub fn all_reads(&self) -> Vec<Word> {
        use DeviceOp::{Load, LoadMatrices, Store};
        let mut words = self.reads.clone();
        if let Load(access) | Store(access) | LoadMatrices(access) = self.op {
            words.push(access.at);
            words.extend(access.guard.into_iter().flatten());
        }
        words
    }

    /// Its work on the tensor cores, in products of a 16 x 16 and a 16 x 8 matrix for each warp.
    pub fn tiles(&self) -> usize {
        match self.op {
            DeviceOp::WarpProduct => (self.reads.len() - 4) / 3,
            DeviceOp::BlockProducts(_) => self.reads.len() / 5 * self.defines.len() / 4,
            _ => 0,
        }
    }

    /// Whether it matters even if nothing reads its values.
    pub fn has_effect(&self) -> bool {
        self.defines.is_empty() || matches!(self.op, DeviceOp::Rows(_))
    }
}
