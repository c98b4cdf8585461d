//! The layout of what `prepare` gives, which code for a literal N and for a symbolic N both read.
//!
//! For a modulus m of n words, and R = 2^(32 n), it is [`NUMBERS`] numbers of n words each and then
//! [`WORDS`] single words. The other constants say which is which.

use crate::ir::Index;

/// How many numbers of n words come first.
pub const NUMBERS: usize = 4;
/// The number m.
pub const MODULUS: usize = 0;
/// The number R mod m.
pub const ONE: usize = 1;
/// The number R^2 mod m.
pub const R_SQUARED: usize = 2;
/// The number floor((R^2 - 1) / (m << shift)) - R. Lanes never read that, and keep -1/m mod R here if
/// their products are convolutions.
pub const RECIPROCAL: usize = 3;

/// How many single words follow the numbers.
pub const WORDS: usize = 2;
/// The word -1/m mod 2^32. It means nothing if m is even.
pub const FACTOR: usize = 0;
/// The word `shift`: how many leading zeros m has in n words.
pub const SHIFT: usize = 1;

/// How many words there are in all, for a modulus of `words`.
pub fn length(words: Index) -> Index {
    words * NUMBERS + WORDS
}
