//! Products of spread numbers modulo any modulus, even ones included, by long division.
//!
//! The modulus is shifted until its top bit is the group's top bit, and the running remainder with
//! it. Each step shifts that remainder up a word, adds a row of the product, and divides.

use crate::ir::{Array, Builder, Index, Word};
use crate::limbs::Whole;
use crate::limbs::fixed::padded;
use crate::limbs::lanes::{Part, Shift};
use crate::theory::quotient::Normalised;

/// A modulus, ready to divide by.
#[derive(Clone)]
pub struct Divisor {
    shift: Shift,
    shifted: Normalised<Part>,
}

impl Divisor {
    pub fn new(b: &Builder, modulus: &Part) -> Self {
        b.step("normalise the modulus");
        let shift = Shift::to_the_top(b, modulus);
        let shifted = Normalised::new(b, &modulus.with(shift.up(b, &modulus.words)));
        Self { shift, shifted }
    }

    /// `start 2^(32 count) + x y`, reduced, for a reduced `start` and `x`, and any `y` of `count` words.
    pub fn multiply_add(
        &self,
        b: &Builder,
        start: &[Word],
        product: Option<[&[Word]; 2]>,
        count: usize,
    ) -> Vec<Word> {
        let group = self.shifted.complement.group;
        let product = product.map(|[x, y]| {
            let words = b.array(Array::Scratch(group.words.into()));
            b.store_all(words, 0, y);
            (self.shift.up(b, x), words)
        });
        b.step("divide across lanes");
        // Where the next word of `y` is: its lane, and its place there.
        let [lane, place] = [(count - 1) / group.words, (count - 1) % group.words]
            .map(|x| b.variable((x as u32).into()));
        let remainder = self
            .shift
            .up(b, start)
            .iterate(b, count.into(), |_, remainder| {
                let mut dividend = vec![Word::ZERO].followed_by(b, &remainder);
                if let Some((x, words)) = &product {
                    let (holder, at) = (b.read(lane), b.read(place));
                    let word = group.shuffle(b, b.load(*words, Index::from(at)), holder);
                    let (wraps, last) = (
                        b.equal(at, Word::ZERO),
                        Word::Constant(group.words as u32 - 1),
                    );
                    b.write(lane, b.wrapping_add(holder, wraps));
                    b.write(place, b.select(wraps, last, b.wrapping_add(at, Word::ONES)));
                    dividend = padded(&dividend, group.words + 2).add_multiples(b, &[(x, word)]);
                }
                // The dividend is below the modulus times 2^32, or with a row below twice that.
                let (_, rest) = self
                    .shifted
                    .step(b, &dividend, dividend.len() - group.words);
                rest.words
            });
        self.shift.down(b, &remainder)
    }
}
