//! `bool`s.

use crate::ir::{Builder, Word};

/// A `bool` in both of its forms. The one that nothing reads is removed as dead code.
#[derive(Clone, Copy, Debug)]
pub struct Truth {
    /// 0 or all ones.
    pub mask: Word,
    /// 0 or 1.
    pub bit: Word,
}

impl Truth {
    pub fn from_mask(b: &Builder, mask: Word) -> Self {
        let bit = b.and(mask, Word::ONE);
        Self { mask, bit }
    }

    pub fn from_bit(b: &Builder, bit: Word) -> Self {
        b.narrow(bit, 1);
        let mask = b.negate(bit);
        Self { mask, bit }
    }
}
