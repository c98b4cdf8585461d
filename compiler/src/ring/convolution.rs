//! Convolutions of bytes on the tensor cores, as the multiplier of the ring for any modulus.

use super::modulus::Multiplier;
use crate::ir::{Builder, Word};
use crate::limbs::lanes::convolution::Montgomery;

impl Multiplier for Montgomery {
    fn multiply(&self, b: &Builder, x: &[Word], y: &[Word]) -> Vec<Word> {
        self.product(b, x, y)
    }

    fn agree(&self, b: &Builder, count: Word) -> Word {
        b.group().greatest_in_warp(b, count)
    }
}
