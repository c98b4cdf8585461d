//! A multi-limb value, with the exact range that justifies its width.

use super::{constant_words, padded};
use crate::analysis::{Range, words_of};
use crate::ir::{Builder, Word};
use crate::limbs::{Limbs, Sum};
use num_bigint::{BigInt, BigUint};

/// An integer in as few limbs as its range needs; two's complement if it can be negative.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Number {
    pub limbs: Vec<Word>,
    pub range: Range,
}

impl Number {
    /// The number in `limbs`, which the caller has shown to be in `range`.
    pub fn new(b: &Builder, limbs: &[Word], range: Range) -> Self {
        if let Some(value) = range.constant() {
            return Self::constant(value.clone());
        }
        let limbs = padded(limbs, range.words());
        if !range.is_signed() {
            let top = limbs.len() - 1;
            b.narrow(limbs[top], words_of(&(&range.high >> (32 * top)), 1)[0]);
        }
        b.hint(&limbs, &range.low, &range.high);
        Self { limbs, range }
    }

    /// The unsigned number in `limbs`, with only the bounds that its words have.
    pub fn unsigned(b: &Builder, limbs: &[Word]) -> Self {
        let join = |end: &dyn Fn(&Word) -> u32| BigUint::new(limbs.iter().map(end).collect());
        let range = Range::new(join(&|x| x.constant().unwrap_or(0)), join(&|&x| b.max(x)));
        let limbs = limbs[..range.words()].to_vec();
        Self { limbs, range }
    }

    pub fn constant(value: impl Into<BigInt>) -> Self {
        let range = Range::point(value.into());
        let limbs = constant_words(&range.low, range.words());
        Self { limbs, range }
    }

    /// The number modulo 2^(32 `count`), in exactly `count` words.
    pub fn words(&self, b: &Builder, count: usize) -> Vec<Word> {
        let mut limbs = self.limbs.clone();
        let fill = (count > limbs.len()).then(|| self.sign(b));
        limbs.resize(count, fill.unwrap_or(Word::ZERO));
        limbs
    }

    /// All ones if the number is negative, else 0.
    pub fn sign(&self, b: &Builder) -> Word {
        let top_is_only_sign = self.range.magnitude_bits() + 32 <= 32 * self.limbs.len();
        match top_is_only_sign {
            true => self.sign_word(),
            false => b.sign_mask(self.sign_word()),
        }
    }

    /// A word whose top bit says whether the number is negative.
    pub fn sign_word(&self) -> Word {
        let top = self.limbs.last().filter(|_| self.range.is_signed());
        top.copied().unwrap_or(Word::ZERO)
    }

    /// `op` on each pair of words, for a result known to be in `range`.
    pub fn zip(
        b: &Builder,
        pair: [&Self; 2],
        range: Range,
        op: impl Fn(Word, Word) -> Word,
    ) -> Self {
        let [x, y] = pair.map(|x| x.words(b, range.words()));
        Self::new(b, &x.zip(b, &y, op), range)
    }

    /// The number modulo 2^`bits`.
    pub fn low_bits(&self, b: &Builder, bits: usize) -> Self {
        let mask = Self::constant(Range::of_bits(bits).high);
        match self.range.wrap(bits) {
            range if range == self.range => self.clone(),
            range => Self::zip(b, [self, &mask], range, |x, y| b.and(x, y)),
        }
    }

    /// The number with the unsigned `limbs` put below it.
    pub fn above(&self, b: &Builder, limbs: &[Word]) -> Self {
        let raised = Sum::from(self.left_by(b, 32 * limbs.len(), usize::MAX));
        raised.plus(1, Self::unsigned(b, limbs)).exact(b)
    }

    pub fn plus(&self, b: &Builder, constant: impl Into<BigInt>) -> Self {
        Sum::from(self.clone()).plus_constant(constant).exact(b)
    }

    /// `self - constant` if that is not negative, else `self`; and a word whose top bit says that it was.
    pub fn subtract_if_fits(&self, b: &Builder, constant: &BigInt) -> (Self, Word) {
        let less = Sum::difference(self, &Self::constant(constant.clone())).exact(b);
        let range = Range::new(0, less.range.high.clone().max(constant - 1));
        let select = |x, y| b.select(less.sign_word(), x, y);
        (Self::zip(b, [self, &less], range, select), less.sign_word())
    }
}
