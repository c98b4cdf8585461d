//! The row operations on words in registers.

use super::integer::count;
use super::product::{Method, row, whole};
use super::shift::{moved_down, reversed, shifted_left, shifted_right};
use super::{Columns, looped, montgomery};
use crate::analysis::{Range, Width, words_of};
use crate::ir::{ArrayId, Builder, Index, Variable, Word};
use crate::limbs::{Limbs, Local, Whole};
use num_bigint::{BigInt, BigUint};

/// `limbs`, cut or filled with zeros to `count` words.
pub fn padded(limbs: &[Word], count: usize) -> Vec<Word> {
    let mut limbs = limbs.to_vec();
    limbs.resize(count, Word::ZERO);
    limbs
}

/// The value of `limbs`, if they are all constants.
pub fn constant_of(limbs: &[Word]) -> Option<BigInt> {
    let words: Option<Vec<u32>> = limbs.iter().map(|word| word.constant()).collect();
    Some(BigUint::new(words?).into())
}

/// `value` modulo 2^(32 `count`), as words.
pub fn constant_words(value: &BigInt, count: usize) -> Vec<Word> {
    words_of(value, count).into_iter().map(Word::from).collect()
}

impl Limbs for Vec<Word> {
    fn zeroed(&self) -> Self {
        padded(&[], self.len())
    }

    fn lowest(&self, _: &Builder) -> Word {
        self.first().copied().unwrap_or(Word::ZERO)
    }

    fn hint(&self, b: &Builder) {
        let range = Range::of_bits(32 * self.len());
        b.hint(self, &range.low, &range.high);
    }

    fn negated(&self, b: &Builder) -> Self {
        let folded = constant_of(self).map(|value| constant_words(&-value, self.len()));
        folded.unwrap_or_else(|| b.subtract_limbs(&[], self, None).0)
    }

    fn all_zero(&self, b: &Builder) -> Word {
        b.equal(b.any(self), Word::ZERO)
    }

    fn zip(&self, _: &Builder, other: &Self, op: impl Fn(Word, Word) -> Word) -> Self {
        let [x, y] = [self, other].map(|words| padded(words, self.len().max(other.len())));
        x.into_iter().zip(y).map(|(x, y)| op(x, y)).collect()
    }

    fn add(&self, b: &Builder, other: &Self, top: Word) -> (Self, Word) {
        let (sum, carry) = b.add_limbs(self, other, None);
        (sum, b.add(top, Word::ZERO, carry).0)
    }

    fn subtract(&self, b: &Builder, other: &Self, top: Word) -> (Self, Word) {
        let (difference, borrow) = b.subtract_limbs(self, other, None);
        (difference, b.subtract(top, Word::ZERO, borrow).0)
    }
}

impl Whole for Vec<Word> {
    type Cell = Vec<Variable>;

    fn width(&self) -> Width {
        self.len().into()
    }

    fn known(&self) -> Option<Self> {
        Some(self.clone())
    }

    fn word(&self, _: &Builder, position: Index) -> Word {
        self[position.expect_constant()]
    }

    fn part(&self, _: &Builder, start: Index, width: &Width) -> Self {
        self[start.expect_constant()..][..count(width)].to_vec()
    }

    fn resized(&self, _: &Builder, width: &Width) -> Self {
        padded(self, count(width))
    }

    fn followed_by(&self, _: &Builder, high: &Self) -> Self {
        [&self[..], high].concat()
    }

    fn funnel_right(&self, b: &Builder, top: Word, bits: Word) -> Self {
        shifted_right(b, &[&self[..], &[top]].concat(), bits)
    }

    fn shifted_up(&self, b: &Builder, bits: Word, width: &Width) -> Self {
        let moved = reversed(moved_down(b, reversed(self.resized(b, width)), bits));
        shifted_left(b, &moved, bits).resized(b, width)
    }

    fn shifted_down(&self, b: &Builder, count: Word) -> Self {
        shifted_right(
            b,
            &moved_down(b, padded(self, self.len() + 1), count),
            count,
        )
    }

    fn product(&self, b: &Builder, other: &Self) -> Self {
        // A square has half the products to save, so Karatsuba pays from twice the size.
        let size = self.len().min(other.len()) >> usize::from(self == other);
        let mut method = Method::for_limbs(size);
        // With a modulus in registers too, a second level spills.
        method.karatsuba = method.karatsuba.min(1);
        whole(b, self, other, method)
    }

    fn partial_product(&self, b: &Builder, other: &Self, start: Index, width: &Width) -> Self {
        looped::partial_product(b, self, other, start.expect_constant()..count(width))
    }

    fn montgomery(&self, b: &Builder, factor: Word, x: &Self, y: Option<&Self>) -> (Self, Word) {
        let mut limbs = montgomery::by_any(b, self, factor, x, y.map(|y| &y[..]));
        let top = limbs.pop().expect("a word more than the modulus");
        (limbs, top)
    }

    fn cell(&self, b: &Builder) -> Vec<Variable> {
        self.iter().map(|&word| b.variable(word)).collect()
    }

    fn read(b: &Builder, cell: &Vec<Variable>) -> Self {
        cell.iter().map(|&variable| b.read(variable)).collect()
    }

    fn write(&self, b: &Builder, cell: &Vec<Variable>) {
        (cell.iter().zip(padded(self, cell.len()))).for_each(|(&to, word)| b.write(to, word));
    }

    fn load(b: &Builder, array: ArrayId, start: Index, width: &Width) -> Self {
        b.load_all(array, start, count(width))
    }
}

impl Local for Vec<Word> {
    fn fold<const K: usize>(
        &self,
        _b: &Builder,
        down: bool,
        state: [Word; K],
        step: impl Fn([Word; K], Word, Word) -> [Word; K],
    ) -> [Word; K] {
        (0..self.len()).fold(state, |state, pass| {
            let position = if down { self.len() - 1 - pass } else { pass };
            step(state, Word::Constant(position as u32), self[position])
        })
    }

    fn add_multiples(&self, b: &Builder, rows: &[(&Self, Word)]) -> Self {
        let mut columns = Columns::new(self.len());
        columns.add(0, self, false);
        for &(limbs, factor) in rows {
            columns.add_row(b, row(0, limbs, factor));
        }
        columns.finish(b, 0)
    }

    fn store(&self, b: &Builder, array: ArrayId, start: Index) {
        b.store_all(array, start, self);
    }
}
