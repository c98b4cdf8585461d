//! Every tuned number, with its reason. Unless one says otherwise, it was measured on an H100 by
//! `carry-chain-bench`.

/// One scheduler of a multiprocessor, and the memory behind it. Latencies are in clock cycles.
pub(crate) mod pipes {
    /// Cycles in a second.
    pub const CLOCK: f64 = 1.98e9;
    /// What global memory gives each multiprocessor, reads and writes together.
    pub const BYTES_PER_CYCLE: f64 = 11.5;
    /// The cycles of a multiprocessor for each cache line that a load touches.
    pub const CYCLES_PER_LOAD: f64 = 0.5;
    /// The same for a store.
    pub const CYCLES_PER_STORE: f64 = 1.4;
    /// The same when all of them store at once, and the second cache cannot keep up.
    pub const CYCLES_PER_FAR_STORE: f64 = 4.7;
    /// The time of a launch that does nothing.
    pub const LAUNCH_SECONDS: f64 = 3e-6;
    /// From an addition or a product to an instruction that reads it.
    pub const ARITHMETIC: f64 = 5.0;
    /// The same for a shuffle.
    pub const SHUFFLE: f64 = 26.0;
    /// For a ballot with its comparison, or a count of bits.
    pub const BALLOT: f64 = 22.0;
    /// For a load from shared memory or the first cache.
    pub const NEAR_LOAD: f64 = 32.0;
    /// For one from further away.
    pub const FAR_LOAD: f64 = 400.0;
    /// For a branch.
    pub const BRANCH: f64 = 12.0;
    /// A warp that is alone on its scheduler cannot keep the pipes full, and takes this much longer.
    pub const ALONE: f64 = 1.33;
    /// The cycles for which a shuffle, or an access to a word in each lane, holds its pipe.
    pub const CYCLES_PER_WORD: usize = 4;
    /// The same for each word that does not fit in a thread's registers, and is stored and loaded.
    pub const CYCLES_PER_SPILL: usize = 48;
    /// The registers that hold no word of a number: addresses, counters, and what ptxas starts early.
    pub const OTHER_REGISTERS: usize = 16;
    /// Tensor cores and the multiplier hardly overlap: a 16 x 16 x 8 tile of bytes costs as much as
    /// this many wide products.
    pub const PRODUCTS_PER_TILE: f64 = 2.0;
    /// An `ldmatrix` costs as much as this many.
    pub const PRODUCTS_PER_LOAD: usize = 2;
    /// What a loop with a run-time count is taken for.
    pub const UNKNOWN_PASSES: usize = 64;
}

/// How rows move between global memory and threads.
pub(crate) mod rows {
    /// Up to this many adjacent words, threads that load their own reach the memory's speed.
    pub const NARROW: usize = 6;
    /// A thread that moves fewer bytes than this leaves memory idle, and so takes several rows.
    pub const FEWEST_BYTES: usize = 36;
    /// A formula of more steps than this keeps a thread busy with one row.
    pub const MOST_REPEATED_STEPS: usize = 24;
    /// With more products than this for each word that it moves, a kernel does not wait for memory.
    pub const PRODUCTS_PER_WORD: usize = 8;
    /// The words of a row in one tile. Two cache lines matter from 2048 bits, and fit the 48 KiB that
    /// every GPU gives a block.
    pub const TILE_WORDS: usize = 64;
    /// The most bytes of a thread's local memory. The driver reserves a kernel's frame for every thread
    /// that the GPU could hold, and keeps it, unless it fits in these.
    pub const LARGEST_FRAME: usize = 1024;
    /// The most words of a table there.
    pub const LARGEST_LOCAL_TABLE: usize = 160;
}

/// Sums, scans and keys.
pub(crate) mod across {
    /// A join of two states is *light* up to this many word products, and numbers of
    /// [`WIDEST_LIGHT`] words. It then takes less time than a load or a launch.
    pub const MOST_LIGHT_PRODUCTS: usize = 32;
    pub const WIDEST_LIGHT: usize = 16;
    /// The same for the steps of its formula.
    pub const MOST_LIGHT_STEPS: usize = 96;
    /// What a loop through rows is taken for, when its set-up is priced.
    pub const USUAL_PASSES: usize = 64;
    /// A thread keeps this many bytes of short rows in flight.
    pub const BYTES_IN_FLIGHT: usize = 64;
    /// But no more rows than this. It is also the most keys in one access.
    pub const MOST_ROWS_IN_FLIGHT: usize = 4;
    /// Once the GPU has a block for each multiprocessor, each takes at least this many passes. Its own
    /// joins take as long as seven.
    pub const FEWEST_PASSES: usize = 8;
    /// There are further waves of blocks while each keeps this many passes. With one wave,
    /// multiprocessors idle behind their slowest warps.
    pub const PASSES_PER_WAVE: usize = 128;
    pub const MOST_WAVES: usize = 6;
    /// The most light states that one holder joins in a launch. More would take longer than another.
    pub const LIGHT_FAN_IN: usize = 32;
    /// The same for other states, where the joins in a row take least time in all.
    pub const HEAVY_FAN_IN: usize = 4;
    /// The keys that a thread of the sort has at a time. A block then stores 16 together, on average.
    pub const KEYS_PER_THREAD: usize = 16;
    /// The most blocks of the sort for each multiprocessor.
    pub const SORTING_BLOCKS: usize = 24;
    /// Under a key, folds on the tensor cores gain nothing up to this many words: rows come from
    /// anywhere in memory, and a whole block waits for the last. Points of 8 words lost 13%, and of 12 tied.
    pub const WIDEST_UNFOLDED_BY_KEY: usize = 12;
    /// Under a key, ptxas is made to do without this many registers if another block then fits, to
    /// work while others wait for rows. That gained 4% on points of 8 words.
    pub const SQUEEZED_REGISTERS: usize = 8;
    /// It is not done to fit more blocks than these.
    pub const ENOUGH_BLOCKS: usize = 4;
    /// The most words of products that a thread keeps while it shares an inversion. With its spills,
    /// they stay within the frame that costs no memory.
    pub const MOST_PREFIX_WORDS: usize = 224;
    /// The most rows that share an inversion. Past it, the inversion is lost in their time.
    pub const MOST_SHARING_ROWS: usize = 32;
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
    /// The products that repay bringing one operand or result to the cheapest scale.
    pub const PRODUCTS_PER_RESCALING: usize = 8;
    /// From this many words, a launcher takes a long plain formula into Montgomery's form.
    pub const RESCALED_FROM: usize = 4;
    /// Where calls are preferred, an operation is one if a residue has this many words or more. A
    /// call moves each word about three times.
    pub const CALLED_FROM: usize = 16;
    /// Calls are preferred throughout a formula whose products would take more instructions than
    /// this. ptxas needs about a second for as many.
    pub const MOST_WRITTEN_INSTRUCTIONS: usize = 12_000;
    /// A kernel of more instructions than this gives way to a shorter one, so that no first call takes
    /// three seconds.
    pub const LONGEST_KERNEL: usize = 15_000;
}

/// Numbers across lanes.
pub(crate) mod lanes {
    /// The sizes of part, in words, that are multiplied whole. Smaller gain nothing, and larger spill.
    pub const WHOLE_PARTS: std::ops::RangeInclusive<usize> = 14..=24;
    /// A pass of a product's loop takes at least this many words of a factor, to spread its overhead.
    pub const FEWEST_WORDS_IN_A_PASS: usize = 12;
    /// The words in a part that a user is advised to give a type.
    pub const USUAL_PART: usize = 16;
    /// The most words in a part, if parts are multiplied or divided. Larger ones spill.
    pub const LARGEST_PART: usize = 32;
    /// The same for a greatest common divisor, which holds only two numbers.
    pub const LARGEST_GCD_PART: usize = 48;
    /// Up to this many words, a formula that multiplies or divides is faster in one thread, however
    /// few its rows.
    pub const WIDEST_ALWAYS_ALONE: usize = 12;
    /// Past this many, it is faster across lanes, however many.
    pub const WIDEST_EVER_ALONE: usize = 64;
    /// A formula that does neither is faster in one thread up to this many.
    pub const WIDEST_SUMS_ALONE: usize = 32;
    /// Past that it takes tiles, or at least this many lanes.
    pub const FEWEST_FOR_SUMS: u32 = 8;
    /// The most words of one number that a lane holds, in all of its blocks.
    pub const MOST_OWN_WORDS: usize = 128;
}

/// Division, powers and roots.
pub(crate) mod theory {
    /// A long division is written out up to this many products, past which a loop is as fast.
    pub const MOST_UNROLLED_DIVISION: usize = 200;
    /// The same for a divisor of one or two words. Memory bounds that, and a loop could not use tiles.
    pub const MOST_UNROLLED_SHORT_DIVISION: usize = 1800;
    /// The same for a division by a constant, whose reciprocal makes written-out code much faster.
    pub const MOST_UNROLLED_RECIPROCAL: usize = 2500;
    /// From this many words, a divisor is long: a step finds several words of the quotient, and the
    /// steps that the divisor's length rules out are left out.
    pub const LONG_DIVISOR: usize = 16;
    /// The words of the quotient that such a step finds. More would save little on its corrections,
    /// and their estimate grows as their square.
    pub const WIDEST_QUOTIENT_DIGIT: usize = 4;
    /// From this many words in a thread, division steps gather in entries of two words, which halves
    /// the additions beside the products.
    pub const LONG_MATRICES_FROM: usize = 12;
    /// Up to this many words of a square root, each lane is faster by itself than all are together.
    pub const LONGEST_COMMON_ROOT: usize = 16;
    /// A quotient of up to this many words is rotated through registers, not local memory.
    pub const QUOTIENT_IN_REGISTERS: usize = 32;
    /// An addition chain is written out up to this many word products, to fit the instruction cache.
    pub const MOST_UNROLLED_CHAIN: usize = 1000;
    /// The instructions around the products of one multiplication, counted as products.
    pub const PRODUCT_OVERHEAD: usize = 16;
    /// The most words in the table of a window's powers, which each thread keeps.
    pub const LARGEST_POWER_TABLE: usize = 4096;
    /// The most bits in a window of an exponent. A larger table takes longer to fill than it saves.
    pub const WIDEST_WINDOW: usize = 6;
    /// An exponent of one word is most often 65537, which a larger table would slow.
    pub const WIDEST_WORD_WINDOW: usize = 2;
    /// A secret window reads its whole table. An entry takes as long as this many rows of a product.
    pub const ROWS_PER_ENTRY: usize = 2;
    /// From this many bits in a prime, Jacobi's symbol takes fewer instructions than Euler's power.
    pub const SYMBOL_FROM_BITS: u64 = 129;
    /// Across lanes, it reads as many entries at once as have this many words in a lane.
    pub const PICKED_WORDS: usize = 32;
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
    /// Their estimated time is multiplied by this. Over 32 timed kernels from 8 to 128 words, most
    /// estimated gains were about 10% too low, and none more than 2% too high.
    pub const FAVOUR: f64 = 0.98;
    /// The words of a part whose sums cross shared memory together, and so are in registers at once.
    pub const SLAB_WORDS: usize = 16;
    /// A thread keeps its share of the matrix in registers, up to this many.
    pub const MOST_RESIDENT_WORDS: usize = 18;
    /// A wider part of a run-time modulus is read from shared memory at each use, which ends spills.
    pub const WIDEST_RESIDENT_MODULUS: usize = 16;
    /// Up to these words, more warps gain 2% over more registers.
    pub const WIDEST_FRUGAL: usize = 12;
    /// Karatsuba wins in parts of this many words. The adder has no time for a second level, or for
    /// any in a square.
    pub const KARATSUBA_FROM: usize = 12;
    /// From this many words a square doubles its cross products, rather than its operand.
    pub const CROSS_DOUBLED_FROM: usize = 16;
}

/// Products as convolutions of bytes, whose lengths are in tiles of 1024 bits.
pub(crate) mod convolution {
    /// With fewer words in a factor, the integer multiplier is faster for any count of rows.
    pub const FEWEST_WORDS: usize = 16;
    /// The words of a type whose 32 lanes convolve. A wider one would need more shared memory than the
    /// libraries set aside for a warp, and routines, which inline code cannot have.
    pub const IN_A_TYPE: std::ops::RangeInclusive<usize> = 32..=256;
    /// Those for which that is well ahead of any other count of lanes.
    pub const ADVISED_FOR_A_TYPE: std::ops::RangeInclusive<usize> = 96..=*IN_A_TYPE.end();
    /// The most words of a factor in one block. Longer ones have several.
    pub const LARGEST_BLOCK: usize = 1024;
    /// Up to these tiles, a product is written out wherever it is used. A wider one is a call.
    pub const WIDEST_WRITTEN: usize = 8;
    /// Up to these, all of its right factor and all of its sums are in registers at once.
    pub const WIDEST_UNCUT: usize = 8;
    /// A wider product is cut into patches of this many tiles, and the steps of as many.
    pub const PATCH_TILES: usize = 8;
    /// Up to these tiles its patches are written out, which gains a tenth. Past them each is a call.
    pub const WIDEST_WRITTEN_PATCHES: usize = 16;
    /// From this many words in a block, Karatsuba's method saves more than its additions cost.
    pub const KARATSUBA_FROM: usize = 192;
    /// From this many words in a divisor, a quotient is found by products, in a few wide digits.
    pub const WIDE_DIGITS_FROM: usize = 128;
    /// The digits of a quotient that is as long as its divisor. Fewer need a longer reciprocal.
    pub const WIDE_DIGITS: usize = 2;
    /// Up to these tiles, the fragments of a modulus and of its inverse stay in registers.
    pub const WIDEST_RESIDENT: usize = 4;

    /// The cycles of a scheduler for each 16 x 16 x 8 bytes of an `mma.sync`. Nothing else runs in them.
    pub const CYCLES_PER_TILE: f64 = 3.0;
    /// The latency of that instruction, and of a load from shared memory.
    pub const LATENCY: f64 = 32.0;
    /// The cycles of a scheduler for an access to shared memory.
    pub const CYCLES_PER_ACCESS: f64 = 2.0;

    /// How many blocks should share a multiprocessor's registers, if none spills for that. Left to
    /// itself, ptxas takes registers to load fragments far ahead, which gains less than more warps do.
    /// The `factor` has that many words.
    pub fn least_blocks(factor: usize, has_modulus: bool) -> usize {
        match (factor, has_modulus) {
            (..=64, true) => 4,
            (..=96, true) => 3,
            (..=256, true) => 2,
            (..=128, false) => 6,
            (..=256, false) => 3,
            _ => 1,
        }
    }
}

/// Residue number systems, on Hopper. The shapes are in `ring/rns/shape.rs`.
pub(crate) mod residues {
    /// Shorter moduli are as fast on the integer multiplier.
    pub const FEWEST_WORDS: usize = 17;
    /// Set-up and conversions cost more than this many products.
    pub const FEWEST_PRODUCTS: usize = 16;
    /// Its `wgmma` are long enough to run at the full rate of the tensor cores.
    pub const PRODUCTS_PER_TILE: f64 = 0.5;
}

/// Constant moduli of several words.
pub(crate) mod field {
    /// Where calls are preferred, a product is one if the modulus has this many words or more.
    pub const CALLED_FROM: usize = 6;
    /// Up to these words, a modulus with no spare bit saves an instruction by adding as `x - (m - y)`.
    pub const WIDEST_SUBTRACTED_SUM: usize = 2;
    /// Literals up to this size are multiplied in as they are, with no reduction of their own.
    pub const SMALL_FACTOR: u32 = 16;
    /// Below this many moduli, conditional subtractions are cheaper than an estimated quotient: they
    /// leave the multiplier free, and are no more than the doublings that could have led there.
    pub const FEW_MODULI: u32 = 8;
    /// The same for a modulus that folds cheaply: near a power of two, or by additions alone.
    pub const FEW_MODULI_IF_FOLDING: u32 = 4;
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
    /// A type's `Factor` has two parts if a product then takes at most this percentage of the time.
    pub const DEAREST_FACTOR: u128 = 90;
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
