//! Products of symbolic width, a row at a time.
//!
//! ptxas fuses the halves of a word product only into an aligned pair of registers, so products at
//! even and at odd positions go to two sums, which are added at the end.

use super::number::{Number, Numbers};
use super::width::Width;
use crate::ir::{Array, ArrayId, Family, Index, IndexOp, Word};

/// The two sums, one after the other in an array.
pub struct Sums {
    array: ArrayId,
    /// The words of each.
    length: Index,
}

impl Sums {
    fn place(&self, parity: Index, position: Index) -> Index {
        parity * self.length.clone() + position
    }
}

impl Numbers<'_> {
    /// Zeroed sums for rows that reach position `last` at most, carry included.
    pub fn sums(&mut self, last: Index) -> Sums {
        let length = last + 1;
        let array = self.b.array(Array::Scratch(length.clone() * 2));
        self.unrolled(length.clone(), |n, position| {
            n.b.store(array, position.clone(), Word::ZERO);
            n.b.store(array, length.clone() + position, Word::ZERO);
        });
        Sums { array, length }
    }

    /// The word at `position` of each sum.
    pub fn column(&mut self, sums: &Sums, position: Index) -> [Word; 2] {
        [position.clone(), sums.length.clone() + position]
            .map(|place| self.b.load(sums.array, place))
    }

    /// The words of each sum from `start` on.
    pub fn halves(&mut self, sums: &Sums, start: Index, width: &Width) -> [Number; 2] {
        [0, 1].map(|half| {
            self.tabulate(width, |n, position| {
                n.column(sums, start.clone() + position)[half]
            })
        })
    }

    /// Adds `factor` times the first `count` words of `x`, at position `row`. The last position that
    /// it reaches is `row + count + 1`.
    ///
    /// `row + count` must not fall from one call to the next. Then the word after each chain has
    /// only ever received carries, one from each call at most, and so it cannot overflow.
    pub fn add_row(&mut self, sums: &Sums, row: &Index, x: &Number, count: &Index, factor: Word) {
        let width = self.index(&x.width);
        for first in 0..2 {
            let pairs = |words: &Index| (words.clone() + (1 - first)) / 2;
            let position = row.clone() + first;
            let base = sums.place(position.clone() % 2, position);
            let carry = self.b.variable(Word::ZERO);
            self.chunks(&pairs(count), &pairs(&width), 2, |n, start, size| {
                let start = start * 2;
                let words: Vec<_> = (0..size)
                    .map(|pair| n.word(x, start.clone() + (first + 2 * pair)))
                    .collect();
                let mut sum =
                    n.b.load_all(sums.array, base.clone() + start.clone(), 2 * size);
                let before = n.b.read(carry);
                let mut flag = n.b.flag(Family::Carry, before);
                for (pair, word) in sum.as_chunks_mut().0.iter_mut().zip(words) {
                    (*pair, flag) = n.b.multiply_add(word, factor, *pair, flag);
                }
                let after = n.b.capture(flag);
                n.b.write(carry, after);
                n.b.store_all(sums.array, base.clone() + start, &sum);
            });
            let end = base + pairs(count) * 2;
            let (carries, carry) = (self.b.load(sums.array, end.clone()), self.b.read(carry));
            let carries = self.b.wrapping_add(carries, carry);
            self.b.store(sums.array, end, carries);
        }
    }

    /// `x * y` modulo 2^(32 * width).
    pub fn wrapping_multiply(&mut self, x: &Number, y: &Number, width: &Width) -> Number {
        let [x, y] = [x, y].map(|x| {
            if x.tops == (0, 0) {
                x.clone()
            } else {
                self.wrap(x, width)
            }
        });
        let (end, is_whole) = (self.index(width), x.width.plus(&y.width).is_at_most(width));
        let sums = self.sums(end.clone() + 1);
        let rows = self.index(&y.width);
        let rows = if y.width.is_at_most(width) {
            rows
        } else {
            rows.apply(IndexOp::Min, end.clone())
        };
        self.unrolled(rows, |n, row| {
            let (words, room) = (n.index(&x.width), end - row.clone());
            let count = if is_whole {
                words
            } else {
                words.apply(IndexOp::Min, room)
            };
            let factor = n.word(&y, row.clone());
            n.add_row(&sums, &row, &x, &count, factor);
        });
        let [even, odd] = self.halves(&sums, 0.into(), width);
        self.add(&even, &odd).without_top()
    }

    /// `x * y`, exactly.
    pub fn multiply(&mut self, x: &Number, y: &Number) -> Number {
        let (x, y) = (self.settle(x), self.settle(y));
        let width = x.width.plus(&y.width);
        let product = self.wrapping_multiply(&x, &y, &width);
        if x.tops == (0, 0) && y.tops == (0, 0) {
            return product;
        }
        // A settled top was below 2^31, so the product leaves its highest bit for the sign.
        let highest = self.word(&product, self.index(&width) - 1);
        Number {
            top: self.b.sign_mask(highest),
            tops: (-1, 0),
            ..product
        }
    }
}
