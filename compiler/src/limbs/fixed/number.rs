//! A multi-limb value, with the exact range that justifies its width.

use crate::analysis::range::{Range, words_of};
use crate::ir::Builder;
use crate::ir::Word;
use num_bigint::BigInt;

/// An integer in as few limbs as its range needs; two's complement if it can be negative.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Number {
    pub limbs: Vec<Word>,
    pub range: Range,
}

impl Number {
    /// The number in `limbs`, which the caller has shown to be in `range`.
    pub fn new(b: &mut Builder, limbs: &[Word], range: Range) -> Self {
        if let Some(value) = range.constant() {
            return Self::constant(value.clone());
        }
        let mut limbs = limbs.to_vec();
        limbs.resize(range.words(), Word::ZERO);
        if !range.is_signed() {
            let top = limbs.len() - 1;
            b.narrow(limbs[top], words_of(&(&range.high >> (32 * top)), 1)[0]);
        }
        b.hint(&limbs, &range.low, &range.high);
        Self { limbs, range }
    }

    /// The unsigned number in `limbs`, with only the bounds that its words have.
    pub fn unsigned(b: &Builder, limbs: &[Word]) -> Self {
        let join = |words: Vec<u32>| BigInt::from(num_bigint::BigUint::new(words));
        let low = join(
            limbs
                .iter()
                .map(|word| word.constant().unwrap_or(0))
                .collect(),
        );
        let range = Range::new(low, join(limbs.iter().map(|&word| b.max(word)).collect()));
        let limbs = limbs[..range.words()].to_vec();
        Self { limbs, range }
    }

    pub fn constant(value: impl Into<BigInt>) -> Self {
        let range = Range::point(value.into());
        let words = words_of(&range.low, range.words());
        let limbs = words.into_iter().map(Word::Constant).collect();
        Self { limbs, range }
    }

    /// The number modulo 2^(32 `count`), in exactly `count` words.
    pub fn words(&self, b: &mut Builder, count: usize) -> Vec<Word> {
        let mut limbs = self.limbs.clone();
        let fill = if count > limbs.len() {
            self.sign(b)
        } else {
            Word::ZERO
        };
        limbs.resize(count, fill);
        limbs
    }

    /// All ones if the number is negative, else 0.
    pub fn sign(&self, b: &mut Builder) -> Word {
        match self.limbs.split_last() {
            Some((&top, rest)) if self.range.is_signed() => {
                let top_is_only_sign = self.range.magnitude_bits() <= 32 * rest.len();
                if top_is_only_sign {
                    top
                } else {
                    b.sign_mask(top)
                }
            }
            _ => Word::ZERO,
        }
    }

    /// A word whose top bit says whether the number is negative.
    pub fn sign_word(&self) -> Word {
        let top = self.limbs.last().filter(|_| self.range.is_signed());
        top.copied().unwrap_or(Word::ZERO)
    }
}
