//! Products of symbolic width, a row at a time.
//!
//! ptxas fuses the halves of a word product only into an aligned pair of registers, so products at
//! even and at odd positions go to two sums, which are added at the end.

use super::Row;
use super::chain::{chain, chunks};
use crate::analysis::Width;
use crate::ir::{Array, ArrayId, Builder, Family, Index, Word};
use crate::limbs::{Limbs, Local, Whole};

/// The two sums, one after the other in an array.
struct Sums {
    array: ArrayId,
    /// The words of each.
    length: Index,
}

impl Sums {
    /// Zeroed sums for rows that reach position `last` at most, carry included.
    fn new(b: &Builder, last: Index) -> Self {
        let length = last + 1;
        let array = b.array(Array::Scratch(&length * 2));
        b.unrolled(&length, |position| {
            b.store(array, position, Word::ZERO);
            b.store(array, &length + position, Word::ZERO);
        });
        Self { array, length }
    }

    /// The word at `position` of each sum.
    fn column(&self, b: &Builder, position: Index) -> [Word; 2] {
        [position.clone(), self.length.clone() + position].map(|place| b.load(self.array, place))
    }

    /// `width` words of the total from `start` on, with 1 more if `extra` is not 0; and the carry.
    fn total(&self, b: &Builder, start: Index, width: &Width, extra: Word) -> (Row, Word) {
        let whole = Row::of(self.array, width);
        let starts = [start.clone(), self.length.clone() + start];
        let [even, odd] = starts.map(|start| whole.part(b, start, width));
        chain(b, Family::Carry, &even, &odd, extra)
    }

    /// Adds `factor` times the first `count` words of `x`, at position `row`. The last position that
    /// it reaches is `row + count + 1`.
    ///
    /// `row + count` must not fall from one call to the next. Then the word after each chain has
    /// only ever received carries, one from each call at most, and so it cannot overflow.
    fn add_row(&self, b: &Builder, row: &Index, x: &Row, count: &Index, factor: Word) {
        for first in 0..2 {
            let pairs = |words: &Index| (words + (1 - first)) / 2;
            let base = (row + first) % 2 * &self.length + (row + first);
            let carry = b.variable(Word::ZERO);
            let counts = [count, &x.width().index()].map(pairs);
            chunks(b, counts.each_ref(), 2, |start, size| {
                let word = |pair| x.word(b, &start * 2 + (first + 2 * pair));
                let words = Vec::from_iter((0..size).map(word));
                let mut sum = b.load_all(self.array, &base + &start * 2, 2 * size);
                let mut flag = b.flag(Family::Carry, b.read(carry));
                for (pair, word) in sum.as_chunks_mut().0.iter_mut().zip(words) {
                    (*pair, flag) = b.multiply_add(word, factor, *pair, flag);
                }
                b.write(carry, b.capture(flag));
                b.store_all(self.array, &base + start * 2, &sum);
            });
            let end = base + pairs(count) * 2;
            let carries = b.wrapping_add(b.load(self.array, &end), b.read(carry));
            b.store(self.array, end, carries);
        }
    }
}

/// The sum of `rows`, each times its word, modulo 2^(32 `width`).
pub fn multiples(b: &Builder, rows: &[(&Row, Word)], width: &Width) -> Row {
    let widest = (rows.iter()).fold(Width::from(0), |all, row| all.max(&row.0.width()));
    let sums = Sums::new(b, widest.max(width).index() + 1);
    for &(x, factor) in rows {
        let x = x.resized(b, &widest).indexable(b);
        sums.add_row(b, &0.into(), &x, &widest.index(), factor);
    }
    sums.total(b, 0.into(), width, Word::ZERO).0
}

/// `x * y` modulo 2^(32 `width`).
pub fn wrapping(b: &Builder, x: &Row, y: &Row, width: &Width) -> Row {
    let [x, y] = [x, y].map(|x| x.indexable(b));
    let end = width.index();
    let is_whole = x.width().plus(y.width()).is_at_most(width);
    let sums = Sums::new(b, end.clone() + 1);
    let at_most = |count: &Width, limit: Index, fits: bool| match fits {
        true => count.index(),
        false => count.index().min(limit),
    };
    let rows = at_most(&y.width(), end.clone(), y.width().is_at_most(width));
    b.unrolled(rows, |row| {
        let count = at_most(&x.width(), end - row, is_whole);
        sums.add_row(b, &row.into(), &x, &count, y.word(b, row.into()));
    });
    sums.total(b, 0.into(), width, Word::ZERO).0
}

/// [`Whole::montgomery`], with a row of the reduction after each row of the product.
pub fn montgomery(
    b: &Builder,
    modulus: &Row,
    factor: Word,
    x: &Row,
    y: Option<&Row>,
) -> (Row, Word) {
    let width = modulus.width();
    let modulus = modulus.indexable(b);
    let words = width.index();
    let low = x.resized(b, &width).indexable(b);
    let y = y.map(|y| y.resized(b, &width).indexable(b));
    let sums = Sums::new(b, &words * 2);
    if y.is_none() {
        // No chain ends among these words.
        low.store(b, sums.array, 0.into());
    }
    // What the cleared positions carry into the next: a mask, for 0 or 1.
    let carry = b.variable(Word::ZERO);
    b.unrolled(&words, |row| {
        if let Some(y) = &y {
            sums.add_row(b, &row.into(), &low, &words, y.word(b, row.into()));
        }
        let [even, odd] = sums.column(b, row.into());
        let before = b.read(carry);
        let lowest = b.wrapping_subtract(b.wrapping_add(even, odd), before);
        let multiple = b.wrapping_multiply(lowest, factor);
        sums.add_row(b, &row.into(), &modulus, &words, multiple);
        // This position now sums to 0 or to 2^32.
        let any = b.any(&sums.column(b, row.into()));
        b.write(carry, b.less(Word::ZERO, any));
    });
    let [even, odd] = sums.column(b, &words * 2);
    let carry = b.read(carry);
    let (total, carry) = sums.total(b, words.clone(), &width, carry);
    let top = b.wrapping_add(b.wrapping_add(even, odd), carry);
    match y.is_some() || x.width().is_at_most(&width) {
        true => (total, top),
        false => total.add(b, &x.part(b, words, &width), top),
    }
}
