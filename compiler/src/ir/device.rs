//! What a whole kernel does beside arithmetic: find its rows, use memory, wait for other threads, and
//! multiply matrices. None of it touches the carry flag. A type's convolutions use a few of these too.

use super::{ArrayId, Program, Transfer, Value, Word, values};

/// A kernel.
#[derive(Clone, Debug)]
pub struct Entry {
    pub name: String,
    pub parameters: Vec<Parameter>,
    /// The threads in a block, if the code depends on it.
    pub block: Option<u32>,
    /// How many blocks share a multiprocessor's registers, unless ptxas is to choose.
    pub least_blocks: Option<u32>,
    /// Its body loads the operands and stores the results.
    pub program: Program,
}

/// A 64-bit parameter of a kernel.
#[derive(Clone, Debug)]
pub struct Parameter {
    /// What follows the kernel's name in its name.
    pub name: String,
    /// Whether it points to global memory. If not, it is a count.
    pub is_pointer: bool,
}

impl Parameter {
    pub fn pointer(name: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            is_pointer: true,
        }
    }

    pub fn number(name: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            is_pointer: false,
        }
    }
}

/// A value of 64 bits: an address in global memory, or a count of rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Long(pub Value);

/// What defines a [`Long`]. Results wrap to 64 bits.
#[derive(Clone, Copy, Debug)]
pub enum LongOp {
    /// One of [`Entry::parameters`].
    Parameter(usize),
    /// The address of a constant array.
    Table(ArrayId),
    Widen(Word),
    /// `x * y + addend`
    ProductOfWords {
        x: Word,
        y: Word,
        addend: Long,
    },
    /// `x * factor + addend`
    Multiple {
        x: Long,
        factor: u32,
        addend: Long,
    },
    Subtract(Long, Long),
    Min(Long, u32),
}

/// A word that the launch gives each thread.
#[derive(Clone, Copy, Debug)]
pub enum Special {
    /// The thread's place in its block.
    Thread,
    /// How many threads a block has.
    Threads,
    /// The block's place in the grid.
    Block,
    /// How many blocks the grid has.
    Blocks,
}

/// An address.
#[derive(Clone, Copy, Debug)]
pub enum Base {
    Global(Long),
    Shared(Word),
}

/// Where one, two or four words are, aligned to their size.
#[derive(Clone, Copy, Debug)]
pub struct Access {
    pub base: Base,
    /// Bytes past the base.
    pub offset: usize,
    /// Whether only the low byte of one word moves.
    pub is_byte: bool,
    /// Unless the first word is less than the second, signed, a load gives 0 and a store does nothing.
    pub guard: Option<[Word; 2]>,
}

impl Access {
    /// Words in shared memory.
    pub fn shared(at: Word, offset: usize) -> Self {
        Self::new(Base::Shared(at), offset)
    }

    /// Words in global memory.
    pub fn global(at: Long, offset: usize) -> Self {
        Self::new(Base::Global(at), offset)
    }

    fn new(base: Base, offset: usize) -> Self {
        Self {
            base,
            offset,
            is_byte: false,
            guard: None,
        }
    }

    /// The same, so many `bytes` further on.
    pub fn past(self, bytes: usize) -> Self {
        let offset = self.offset + bytes;
        Self { offset, ..self }
    }

    /// The same, only if `x < y`.
    pub fn if_less(self, x: Word, y: impl Into<Word>) -> Self {
        let guard = Some([x, y.into()]);
        Self { guard, ..self }
    }

    /// The words that say where it is, and whether it happens.
    pub fn reads(&self) -> Vec<Word> {
        let base = match self.base {
            Base::Global(long) => Word::Value(long.0),
            Base::Shared(word) => word,
        };
        let guard = self.guard.into_iter().flatten();
        [base].into_iter().chain(guard).collect()
    }
}

/// Which threads wait for each other, and then see each other's stores.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    Warp,
    Block,
    /// The whole block, and its [`Device::WarpgroupProducts`].
    BlockAndTensorCores,
}

/// A statement that only a GPU can run. Matrices are of bytes, and their products of words.
#[derive(Clone, Debug)]
pub enum Device {
    Special(Value, Special),
    Long(Long, LongOp),
    /// Gives the low word.
    Narrow(Value, Long),
    /// Ends the thread unless the first is less than the second.
    ExitUnlessLess(Long, Long),
    /// Gives the address of the area of shared memory with this index.
    SharedMemory(Value, usize),
    Load(Vec<Value>, Access),
    Store(Access, Vec<Word>),
    /// Loads values again, from where they were stored. Their registers were free until here.
    Restore(Vec<Value>, Access),
    /// Asks for global memory to be brought to the second cache.
    Prefetch(Access),
    /// Something that is done with the mbarrier at this place.
    Transfer(Transfer, Access),
    /// Lowers the 64 bits at a place to this value, atomically.
    AtomicMin(Access, Long),
    /// Adds to the word at a place, atomically.
    AtomicAdd(Access, Word),
    /// Waits for other threads.
    Barrier(Scope),
    /// `ldmatrix`: lane `8 m + r` points at 16 bytes, and lane `4 r + t` gets their word `t` as its
    /// value `m`.
    LoadMatrices(Vec<Value>, Access),
    WarpProduct(WarpProduct),
    /// Starts a group of products. Nothing may read their sums until it has been awaited.
    WarpgroupProducts(Vec<WarpgroupProduct>),
    /// Waits for the groups that have been started.
    AwaitProducts,
}

/// `mma.sync`: a warp multiplies a 16 x K matrix by a K x 8 one, for K of 16 or 32.
#[derive(Clone, Debug)]
pub struct WarpProduct {
    pub sums: [Value; 4],
    /// K / 8 words.
    pub left: Vec<Word>,
    /// K / 16 words.
    pub right: Vec<Word>,
    pub addend: [Word; 4],
}

/// `wgmma`: four warps multiply a 64 x K matrix by a K x N one that is in shared memory.
#[derive(Clone, Debug)]
pub struct WarpgroupProduct {
    /// N / 2 for each thread.
    pub sums: Vec<Value>,
    /// One for each 32 of K.
    pub slices: Vec<Slice>,
}

/// 32 columns of a left factor, and as many rows of a right one.
#[derive(Clone, Copy, Debug)]
pub struct Slice {
    pub left: [Word; 4],
    /// The low and the high word of the right factor's descriptor.
    pub right: [Word; 2],
}

impl LongOp {
    fn reads(self) -> Vec<Word> {
        let of = |long: Long| Word::Value(long.0);
        match self {
            Self::Parameter(_) | Self::Table(_) => Vec::new(),
            Self::Widen(word) => vec![word],
            Self::ProductOfWords { x, y, addend } => vec![x, y, of(addend)],
            Self::Multiple { x, addend, .. } => vec![of(x), of(addend)],
            Self::Subtract(x, y) => vec![of(x), of(y)],
            Self::Min(x, _) => vec![of(x)],
        }
    }
}

impl Device {
    /// The values that it reads.
    pub fn reads(&self) -> Vec<Value> {
        let words = match self {
            Self::Special(..) | Self::SharedMemory(..) | Self::Barrier(_) => Vec::new(),
            Self::AwaitProducts => Vec::new(),
            Self::Restore(_, access) | Self::Prefetch(access) => access.reads(),
            Self::Transfer(transfer, barrier) => [transfer.reads(), barrier.reads()].concat(),
            Self::Narrow(_, long) => return vec![long.0],
            Self::ExitUnlessLess(x, y) => return vec![x.0, y.0],
            Self::Long(_, op) => op.reads(),
            Self::Load(_, access) | Self::LoadMatrices(_, access) => access.reads(),
            Self::Store(access, words) => [&access.reads()[..], words].concat(),
            Self::AtomicMin(access, long) => [access.reads(), vec![Word::Value(long.0)]].concat(),
            Self::AtomicAdd(access, word) => [access.reads(), vec![*word]].concat(),
            Self::WarpProduct(product) => {
                [&product.left[..], &product.right, &product.addend].concat()
            }
            Self::WarpgroupProducts(products) => {
                let slices = products.iter().flat_map(|product| &product.slices);
                let words = |slice: &Slice| slice.left.into_iter().chain(slice.right);
                slices.flat_map(words).collect()
            }
        };
        values(&words).collect()
    }

    /// The values that it defines. One that defines none is there for its effect.
    pub fn defines(&self) -> Vec<Value> {
        match self {
            Self::Special(value, _) | Self::Narrow(value, _) | Self::SharedMemory(value, _) => {
                vec![*value]
            }
            Self::Long(long, _) => vec![long.0],
            Self::Load(values, _) | Self::LoadMatrices(values, _) => values.clone(),
            Self::WarpProduct(product) => product.sums.to_vec(),
            Self::WarpgroupProducts(products) => {
                let sums = products.iter().flat_map(|product| &product.sums);
                sums.copied().collect()
            }
            Self::ExitUnlessLess(..) | Self::Store(..) | Self::Barrier(_) => Vec::new(),
            Self::AtomicMin(..) | Self::AtomicAdd(..) => Vec::new(),
            Self::Restore(..) | Self::Prefetch(_) | Self::Transfer(..) => Vec::new(),
            Self::AwaitProducts => Vec::new(),
        }
    }

    /// Its work on the tensor cores, in products of a 16 x 16 and a 16 x 8 matrix for each warp.
    pub fn tiles(&self) -> usize {
        match self {
            Self::WarpProduct(product) => product.right.len(),
            Self::WarpgroupProducts(products) => {
                let tiles = |product: &WarpgroupProduct| {
                    let depth = 32 * product.slices.len();
                    let columns = 2 * product.sums.len();
                    (depth / 16) * (columns / 8)
                };
                products.iter().map(tiles).sum()
            }
            _ => 0,
        }
    }
}
