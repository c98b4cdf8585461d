//! A matrix from the bytes of some words to other words.
//!
//! Lane t of a quad has word 4 s + t in its slot s, for the inputs and for the outputs. An entry is a
//! word, whose four bytes are four columns for the tensor cores. Those are ordered so that the four sums of
//! an output all come to the lane that owns it.

use super::shape::QUAD;

/// Bytes in a *core*, which is 8 columns of the 16 rows of one input slot.
pub const CORE: usize = 128;

pub struct Matrix {
    /// For each output word, an entry for each byte of each input word.
    columns: Vec<Vec<u32>>,
}

/// Bytes in the part of a matrix from `inputs` slots that gives one output slot.
pub fn slot_bytes(inputs: usize) -> usize {
    2 * inputs * CORE
}

impl Matrix {
    /// The matrix with these `columns`.
    pub fn new(columns: impl IntoIterator<Item = Vec<u32>>) -> Self {
        Self {
            columns: columns.into_iter().collect(),
        }
    }

    /// The greatest sums that the low and the high halves of the entries can give an `output`, if no input
    /// is above its bound.
    pub fn greatest_sums(&self, output: usize, bounds: &[u32]) -> [u64; 2] {
        let mut sums = [0, 0];
        for (byte, &entry) in byte_bounds(bounds).zip(&self.columns[output]) {
            sums[0] += byte * u64::from(entry & 0xffff);
            sums[1] += byte * u64::from(entry >> 16);
        }
        sums
    }

    /// As `wgmma` reads it with no swizzle. Word i of a core is also what lane i gives to `mma`.
    ///
    /// An output slot has a core for each input slot with bytes 0 and 1 of its entries, and then as many
    /// with bytes 2 and 3.
    pub fn cores(&self) -> Vec<u32> {
        let mut words = Vec::new();
        for slot in self.columns.chunks(QUAD) {
            for pair in [0, 16] {
                for start in (0..slot[0].len()).step_by(4 * QUAD) {
                    for column in slot {
                        for shift in [pair, pair + 8] {
                            for entries in column[start..start + 4 * QUAD].chunks(4) {
                                let byte = |at: usize| (entries[at] >> shift & 0xff) << (8 * at);
                                words.push(byte(0) | byte(1) | byte(2) | byte(3));
                            }
                        }
                    }
                }
            }
        }
        words
    }
}

/// The greatest that each byte can be, of words with these `bounds`.
pub fn byte_bounds(bounds: &[u32]) -> impl Iterator<Item = u64> {
    let bytes = |&bound: &u32| [0, 8, 16, 24].map(|shift| u64::from(bound >> shift).min(0xff));
    bounds.iter().flat_map(bytes)
}
