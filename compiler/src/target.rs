//! Every tuned number, with its reason. Unless one says otherwise, it was measured on an H100 by
//! `carry-chain-bench`.

mod arch;

pub use arch::{Arch, UnknownArch};

// Kernels

/// Lanes in a warp.
pub const WARP: usize = 32;

/// Threads in a block: few enough that a kernel with 255 registers can still be launched, and the
/// four warps that `wgmma` needs.
pub const BLOCK: u32 = 128;

/// Up to this many words a row, threads that load their own rows reach the memory's speed.
pub const NARROW_ROW: usize = 6;

/// With more products than this for each word that it moves, a kernel does not wait for memory.
pub const PRODUCTS_PER_WORD: usize = 8;

/// Tiles of two cache lines matter from 2048 bits. They fit the 48 KiB that every GPU gives a block.
pub const STAGING: Staging = Staging {
    tile_words: 64,
    ahead: 64,
};

/// How a staged kernel moves its rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Staging {
    /// The most words of a row in one tile, a multiple of 4.
    pub tile_words: usize,
    /// How many words each thread keeps in flight from global memory.
    pub ahead: usize,
}

/// The GPU that a launcher's kernel is for. By default it runs on any.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Target {
    /// Its compute capability, such as 90.
    pub arch: u32,
    /// Whether reductions may use its tensor cores.
    pub tensor_cores: bool,
}

impl Target {
    /// A GPU of this compute capability, with all that it has.
    pub fn new(arch: u32) -> Self {
        Self {
            arch,
            tensor_cores: true,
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

    /// The shared memory that a kernel may declare. Only `sm_90a` allows more than every GPU does.
    pub(crate) fn shared_bytes(self) -> usize {
        (if self.has_wgmma() { 227 } else { 48 }) << 10
    }
}

/// Whole numbers in one thread. Inline code is compiled before its GPU is known, so these and the
/// next three sections serve every architecture.
pub(crate) mod limbs {
    /// The symbolic length, in limbs, for which code is chosen: that of most curves.
    pub const TYPICAL_LENGTH: usize = 8;
    /// The most words of a symbolic chain in one statement. Each further one costs two instructions.
    pub const LONGEST_CHUNK: usize = 8;
    /// A symbolic shift by more words than this is done as a run-time one, which needs no room for them.
    pub const MOST_PLACES: u32 = 64;
    /// The words from which each further level of Karatsuba wins in a product with no modulus.
    pub const KARATSUBA_FROM: [usize; 2] = [12, 24];
    /// A square has half the products to save, so Karatsuba needs halves of this many words.
    pub const SMALLEST_SQUARED_HALF: usize = 8;
    /// The most word products that are written out. Past it ptxas takes seconds, and spills.
    pub const MOST_UNROLLED_PRODUCTS: usize = 36 * 36;
    /// The most words in a looped product's block: enough to hide the loads, with registers to spare.
    pub const LARGEST_BLOCK: usize = 16;
    /// Past this many selects, a normalising shift is cheaper through local memory.
    pub const MOST_SELECTS: usize = 640;
}

/// Moduli whose shape is of no use.
pub(crate) mod ring {
    /// The widest modulus, in words, whose reduction fits in one thread's registers.
    pub const WIDEST_UNROLLED: usize = 32;
    /// The widest modulus whose products are interleaved with their reduction. Karatsuba wins above.
    pub const WIDEST_INTERLEAVED: usize = 11;
    /// Up to this literal, doubling and adding is cheaper than a step of long division.
    pub const LARGEST_DOUBLED_FACTOR: u32 = 8;
    /// From this many words, a literal of one word is a cheaper factor as it is than as a residue.
    pub const WORD_FACTORS_FROM: usize = 3;
    /// The products that a power, or one product in a loop, is taken for.
    pub const MANY_PRODUCTS: usize = 100;
    /// Barrett's reduction saves about a third of a long division, and its reciprocal costs one.
    pub const PRODUCTS_PER_RECIPROCAL: usize = 3;
}

/// Numbers across lanes.
pub(crate) mod lanes {
    /// The sizes of part, in words, that are multiplied whole. Smaller gain nothing, and larger spill.
    pub const WHOLE_PARTS: std::ops::RangeInclusive<usize> = 14..=24;
    /// Up to this literal, doubling and adding is cheaper than a product.
    pub const LARGEST_DOUBLED_FACTOR: u32 = 16;
    /// The products that repay bringing one operand to the cheapest scale: from the plain form, and
    /// from Montgomery's, where they gain less.
    pub const PRODUCTS_PER_RESCALING: [usize; 2] = [1, 8];
}

/// Division, powers and roots.
pub(crate) mod theory {
    /// A long division is written out up to this many products, past which a loop is as fast.
    pub const MOST_UNROLLED_DIVISION: usize = 200;
    /// The same for a division by a constant, whose reciprocal makes written-out code much faster.
    pub const MOST_UNROLLED_RECIPROCAL: usize = 2500;
    /// A quotient of up to this many words is rotated through registers, not local memory.
    pub const QUOTIENT_IN_REGISTERS: usize = 32;
    /// An addition chain is written out up to this many word products, to fit the instruction cache.
    pub const MOST_UNROLLED_CHAIN: usize = 1000;
    /// The instructions around the products of one multiplication, counted as products.
    pub const PRODUCT_OVERHEAD: usize = 16;
    /// The most words in the table of a window's powers, which each thread keeps in local memory.
    pub const LARGEST_POWER_TABLE: usize = 4096;
    /// The most bits in a window of an exponent. A larger table takes longer to fill than it saves.
    pub const WIDEST_WINDOW: usize = 6;
    /// An exponent of one word is most often 65537, which a larger table would slow.
    pub const WIDEST_WORD_WINDOW: usize = 2;
    /// A secret window reads its whole table. Reasoned from instruction counts, not timed.
    pub const WIDEST_SECRET_WINDOW: usize = 4;
    /// The most bits of a square root's logarithm that are found at once, each by a scan of 2^bits.
    pub const WIDEST_DIGIT: usize = 4;
}

/// For the printers of Rust and C++.
pub mod printing {
    /// The most passes written out of a loop over a symbolic length that holds other loops. Longer
    /// numbers cannot stay in registers anyway.
    pub const OUTER_PASSES: usize = 64;
    /// The same for an innermost loop. The Rust helper `unrolled!` takes no more.
    pub const INNER_PASSES: usize = 255;
    /// The most constant memory that one formula takes, of the 64 KiB that a whole module shares.
    pub const CONSTANT_BYTES: usize = 16 << 10;
}

/// Reductions on the tensor cores, timed on Hopper with both of its instructions.
pub(crate) mod tensor {
    /// Shorter numbers lose: at six words a product takes 11% longer, and a square 27%.
    pub const FEWEST_WORDS: usize = 8;
    /// Making the matrix costs about a product, which fewer than these cannot repay.
    pub const FEWEST_PRODUCTS: usize = 3;
    /// A shared factor's matrix costs two products, and saves over half of each.
    pub const FEWEST_USES: usize = 4;
    /// Tensor cores and the multiplier hardly overlap: a 16 x 16 x 8 tile of bytes costs as much as
    /// this many wide products.
    pub const PRODUCTS_PER_TILE: usize = 2;
    /// An `ldmatrix` costs as much as this many.
    pub const PRODUCTS_PER_LOAD: usize = 2;
    /// The most predicted loss, in percent, at which they are still taken. Over 32 timed kernels from
    /// 8 to 128 words, most predictions were about 10% too low, and none more than 2% too high.
    pub const MOST_LOSS: u128 = 2;
    /// What a loop with a run-time count is taken for. If it is shorter, about one product is lost.
    pub const UNKNOWN_PASSES: usize = 64;
    /// The words of a part whose sums cross shared memory together, and so are in registers at once.
    pub const SLAB_WORDS: usize = 16;
    /// A thread keeps its share of the matrix in registers, up to this many.
    pub const MOST_RESIDENT_WORDS: usize = 18;
    /// A wider part of a run-time modulus is read from shared memory at each use, which ends spills.
    pub const WIDEST_RESIDENT_MODULUS: usize = 16;
    /// Up to these words, more warps gain 2% over more registers.
    pub const WIDEST_FRUGAL: usize = 12;
    /// Karatsuba wins in parts of this many words. The adder has no time for a second level, or for
    /// any in a square or beside the matrix loads of four lanes.
    pub const KARATSUBA_FROM: usize = 12;
    /// From this many words a square doubles its cross products, rather than its operand.
    pub const CROSS_DOUBLED_FROM: usize = 16;
}

/// Constant moduli of several words.
pub(crate) mod field {
    /// Up to these words, a modulus with no spare bit saves an instruction by adding as `x - (m - y)`.
    pub const WIDEST_SUBTRACTED_SUM: usize = 2;
    /// Literals up to this size are multiplied in as they are, with no reduction of their own.
    pub const SMALL_FACTOR: u32 = 16;
    /// Below this many moduli, conditional subtractions are cheaper than an estimated quotient: they
    /// leave the multiplier free, and are no more than the doublings that could have led there. The
    /// second is for a modulus that folds cheaply: near a power of two, or by additions alone.
    pub const FEW_MODULI: [u32; 2] = [8, 4];
    /// Where fewer moduli than this fit in its words, a loose value in Montgomery's form costs its
    /// users more than the subtraction that it saves.
    pub const LOOSE_MODULI: u32 = 3;
    /// A fold by additions adds a word to a column at most this often, as a sum of products on P-256 needs.
    pub const MOST_REPEATS: i64 = 6;
    /// A predicate takes up to two instructions to set, so it must save at least this many masks.
    pub const FEWEST_GUARDED: usize = 3;
    /// A formula of more products than this has as little room for Karatsuba as a user's kernel.
    pub const ROOMY_PRODUCTS: usize = 2;
    /// The additions and selects, for each word, that other work puts beside a product. With these
    /// the cost model ranks plans as sppark's MSM and NTT timed them on BN254, BLS12-381 and Pallas.
    pub const CROWD_PER_WORD: usize = 14;
    /// What a live register costs there, in tenths of a cycle.
    pub const CROWDED_REGISTER: usize = 20;
    /// A formula of up to this many steps is built under other policies too, in case one is cheaper.
    /// Longer ones would take three times as long to compile, and gain more than they lose.
    pub const LONGEST_COMPARED: usize = 64;
    /// The greatest exponent of the S-boxes of hashes, for which squaring and multiplying is shortest.
    pub const LONGEST_WRITTEN_POWER: u32 = 11;
    /// The most bits of a modulus for which such a power fits the instruction cache.
    pub const WIDEST_WRITTEN_POWER: u64 = 384;
}

/// Constant moduli below 2^31.
pub(crate) mod word {
    /// Past this many minima, an estimated quotient takes fewer instructions.
    pub const MOST_MINIMA: usize = 4;
    /// Moduli of up to this many bits leave room to put off many reductions.
    pub const ROOMY_BITS: u64 = 29;
    /// From this many terms, a sum takes fewer instructions in two words than reduced at each step.
    pub const LONG_SUM: usize = 7;
}
