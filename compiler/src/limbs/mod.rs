//! How a number is held, and the few row operations on which every algorithm is written.
//!
//! | Holder | Words are in |
//! |---|---|
//! | [`fixed`] | one thread's registers |
//! | [`symbolic`] | arrays whose length only the host's compiler knows |
//! | [`lanes`] | the registers of several lanes |
//!
//! Each has a row of words that is [`Limbs`], [`Whole`] and [`Parts`], and an [`Integer`] made of one.
//! The first two are also [`Local`].

pub mod bits;
pub mod fixed;
pub mod lanes;
pub mod modular;
mod parts;
mod sum;
pub mod symbolic;

pub use fixed::Number;
pub use parts::{Local, Parts};
pub use sum::{Product, Sum};

use crate::analysis::{Needed, Range, Width};
use crate::ir::{ArrayId, Builder, Index, Word};
use num_bigint::BigInt;

/// A row of unsigned words, lowest first. The shorter of two rows counts as filled with zeros.
pub trait Limbs: Clone + PartialEq {
    /// As many words, all 0.
    fn zeroed(&self) -> Self;

    fn lowest(&self, b: &Builder) -> Word;

    /// All ones if every word is 0, else 0.
    fn all_zero(&self, b: &Builder) -> Word;

    /// `op` on each pair of words.
    fn zip(&self, b: &Builder, other: &Self, op: impl Fn(Word, Word) -> Word) -> Self;

    /// The sum, and `top` plus its carry.
    fn add(&self, b: &Builder, other: &Self, top: Word) -> (Self, Word);

    /// The difference, and `top` less its borrow.
    fn subtract(&self, b: &Builder, other: &Self, top: Word) -> (Self, Word);

    /// Tells the prover that these words are one number, if it can read them.
    fn hint(&self, _b: &Builder) {}

    /// All ones if the two are equal, else 0.
    fn equals(&self, b: &Builder, other: &Self) -> Word {
        self.zip(b, other, |x, y| b.xor(x, y)).all_zero(b)
    }

    /// `-self`, wrapping.
    fn negated(&self, b: &Builder) -> Self {
        self.zeroed().subtract(b, self, Word::ZERO).0
    }

    /// `x` if the top bit of `condition` is set, else `y`.
    fn select(b: &Builder, condition: Word, x: &Self, y: &Self) -> Self {
        x.zip(b, y, |x, y| b.select(condition, x, y))
    }

    /// Each word `& mask`.
    fn masked(&self, b: &Builder, mask: Word) -> Self {
        self.zip(b, &self.zeroed(), |word, _| b.and(word, mask))
    }
}

/// A row that can be cut, joined and multiplied.
pub trait Whole: Limbs + From<Vec<Word>> {
    /// Room for a row that changes in a loop.
    type Cell: Clone;

    fn width(&self) -> Width;

    /// The words, if their count is known and the thread has them all.
    fn known(&self) -> Option<Vec<Word>>;

    /// The word at `position`, which is below the width and no run-time value.
    fn word(&self, b: &Builder, position: Index) -> Word;

    /// `width` of the words from `start` on, which must exist.
    fn part(&self, b: &Builder, start: Index, width: &Width) -> Self;

    /// Cut, or filled with zeros, to `width`.
    fn resized(&self, b: &Builder, width: &Width) -> Self;

    fn followed_by(&self, b: &Builder, high: &Self) -> Self;

    /// These words with `top` above them, shifted right by `bits % 32`.
    fn funnel_right(&self, b: &Builder, top: Word, bits: Word) -> Self;

    /// The low `width` words of `self << count`. The builder's bound on `count` decides the cost.
    fn shifted_up(&self, b: &Builder, count: Word, width: &Width) -> Self;

    /// `self >> count`, in as many words. The builder's bound on `count` decides the cost.
    fn shifted_down(&self, b: &Builder, count: Word) -> Self;

    /// The product, in at least as many words as it needs.
    fn product(&self, b: &Builder, other: &Self) -> Self;

    /// The low `width` words of the product, which may lack word products that start below `start`.
    fn partial_product(&self, b: &Builder, other: &Self, start: Index, width: &Width) -> Self;

    /// `(x y + a multiple of this odd modulus) / R` and the word above it, for R = 2^(32 width).
    /// Without `y`, `x` is no wider than the modulus, or else twice as wide. `factor` is
    /// [`modular::negated_inverse`] of the lowest word.
    fn montgomery(&self, b: &Builder, factor: Word, x: &Self, y: Option<&Self>) -> (Self, Word);

    /// A cell of this width, which starts with these words.
    fn cell(&self, b: &Builder) -> Self::Cell;

    fn read(b: &Builder, cell: &Self::Cell) -> Self;

    /// Puts this row, resized to fit, in `cell`.
    fn write(&self, b: &Builder, cell: &Self::Cell);

    /// A copy of words of an array, of which each thread has the whole.
    fn load(b: &Builder, array: ArrayId, start: Index, width: &Width) -> Self;

    /// The row that `count` passes of a loop make of this one. Each gets its counter.
    fn iterate(&self, b: &Builder, count: Index, pass: impl FnOnce(Word, Self) -> Self) -> Self {
        let cell = self.cell(b);
        b.repeat(count, |at| pass(at, Self::read(b, &cell)).write(b, &cell));
        Self::read(b, &cell)
    }

    /// This row, or the one that `other` makes in the rare case that `condition` is not 0.
    fn replace_if(&self, b: &Builder, condition: Word, other: impl FnOnce() -> Self) -> Self {
        let cell = self.cell(b);
        b.if_rare(condition, || other().write(b, &cell));
        Self::read(b, &cell)
    }

    /// Its first `count` words, one by one.
    fn words(&self, b: &Builder, count: usize) -> Vec<Word> {
        (0..count).map(|at| self.word(b, at.into())).collect()
    }

    /// `width` words that are all `word`.
    fn filled(b: &Builder, word: Word, width: &Width) -> Self {
        let zeros = Self::from(Vec::new()).resized(b, width);
        zeros.zip(b, &zeros, |_, _| word)
    }

    /// The row times 2^(32 `words`), in that many words more.
    fn raised(&self, b: &Builder, words: usize) -> Self {
        Self::from(vec![Word::ZERO; words]).followed_by(b, self)
    }

    /// The word that is `depth` places below the top one, or 0 for the one below the lowest.
    fn top(&self, b: &Builder, depth: usize) -> Word {
        self.raised(b, depth).word(b, self.width().index() - 1)
    }
}

/// An operation on the bits of two integers: what it does to their words, and to their ranges.
pub type Bitwise = (
    fn(&Builder, Word, Word) -> Word,
    fn(&Range, &Range) -> Range,
);

/// An exact integer of either sign. Where a method takes `needed`, only so much of its result is right.
pub trait Integer: Clone + PartialEq + From<Number> {
    type Limbs: Parts;

    fn from_limbs(b: &Builder, limbs: &Self::Limbs) -> Self;

    /// The number that `limbs` hold in two's complement.
    fn from_signed(b: &Builder, limbs: &Self::Limbs) -> Self;

    /// The same number with its range, if its width is known and the thread has all of its words.
    fn known(&self, b: &Builder) -> Option<Number>;

    /// This number, which the caller has shown to be in `range`.
    fn within(&self, b: &Builder, range: &Range) -> Self;

    /// All the words of a number that the caller has shown not to be negative.
    fn unsigned_limbs(&self, b: &Builder) -> Self::Limbs;

    /// The number modulo 2^(32 `width`), in exactly that many words.
    fn wrapped(&self, b: &Builder, width: &Width) -> Self::Limbs;

    /// All ones if it is negative, else 0.
    fn is_negative(&self, b: &Builder) -> Word;

    /// A word whose lowest bit says whether it is negative or too large for `width`.
    fn overflows(&self, b: &Builder, width: &Width) -> Word;

    /// All ones if they are equal, else 0.
    fn equals(&self, b: &Builder, other: &Self) -> Word;

    fn sum(b: &Builder, sum: &Sum<Self>, needed: Needed) -> Self;

    fn bitwise(&self, b: &Builder, op: Bitwise, other: &Self, needed: Needed) -> Self;

    /// `x` if the top bit of `condition` is set, else `y`.
    fn choose(b: &Builder, condition: Word, pair: [&Self; 2], needed: Needed) -> Self;

    /// `self << count`, for a count that is not negative, and is a constant if all is needed.
    fn shift_left(&self, b: &Builder, count: &Self, needed: Needed) -> Self;

    /// `self >> count`, for a count that is not negative.
    fn shift_right(&self, b: &Builder, count: &Self, needed: Needed) -> Self;

    fn literal(value: impl Into<BigInt>) -> Self {
        Number::constant(value).into()
    }

    fn from_word(b: &Builder, word: Word) -> Self {
        Number::unsigned(b, &[word]).into()
    }

    /// What it can be, if its width is known.
    fn range(&self, b: &Builder) -> Option<Range> {
        Some(self.known(b)?.range)
    }

    /// Its value, if it has only one.
    fn value(&self, b: &Builder) -> Option<BigInt> {
        self.range(b)?.constant().cloned()
    }

    /// All ones if `self < other`, else 0.
    fn is_less(&self, b: &Builder, other: &Self) -> Word {
        Self::sum(b, &Sum::difference(self, other), None).is_negative(b)
    }

    /// The absolute value, and a word whose top bit says whether it was negative.
    fn magnitude(&self, b: &Builder) -> (Self, Word) {
        let sign = match self.known(b) {
            Some(known) => known.sign_word(),
            None => self.is_negative(b),
        };
        if sign == Word::ZERO {
            return (self.clone(), sign);
        }
        let negated = Self::sum(b, &Sum::from(self.clone()).signed(-1), None);
        let mut magnitude = Self::choose(b, sign, [&negated, self], None);
        if let Some(range) = magnitude.range(b) {
            magnitude = magnitude.within(b, &Range::new(0, range.high));
        }
        (magnitude, sign)
    }
}
