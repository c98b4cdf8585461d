//! Products that are too large to write out: loops over blocks of words in arrays.
//!
//! The product is scanned a column of blocks at a time, as in Comba's method (1990), so that each of its
//! words is stored once.
//! Every loop bound and address depends on the widths alone.

use super::product::{Method, add_product, row, whole};
use super::{Columns, padded, shifted_left};
use crate::ir::{Array, ArrayId, Builder, Index, Variable, Word};
use crate::limbs::Whole;
use crate::machine::tuned::limbs::{LARGEST_BLOCK, MOST_UNROLLED_PRODUCTS};
use std::ops::Range;

/// Blocks are whole numbers of 16-byte loads.
const SMALLEST_BLOCK: usize = 4;

/// Whether the products of `x` and `y` that start at `positions` are worth a loop.
pub fn pays(x: &[Word], y: &[Word], positions: Range<usize>) -> bool {
    let live = |x: &[Word]| Vec::from_iter((0..x.len()).filter(|&at| x[at] != Word::ZERO));
    if x.len() * y.len() <= MOST_UNROLLED_PRODUCTS {
        return false;
    }
    let x = live(x);
    let y = live(y);
    let below = |end: usize, at: usize| y.partition_point(|other| at + other < end);
    let in_row = |&at: &usize| below(positions.end, at) - below(positions.start, at);
    x.len().min(y.len()) > SMALLEST_BLOCK
        && x.iter().map(in_row).sum::<usize>() > MOST_UNROLLED_PRODUCTS
}

/// The size that cuts `words` into equal blocks with little left over.
pub fn block_size(words: usize) -> usize {
    let even = words.div_ceil(words.div_ceil(LARGEST_BLOCK));
    even.next_multiple_of(SMALLEST_BLOCK)
}

/// A number in an array, filled with zeros to a whole number of blocks.
#[derive(Clone, Copy)]
pub struct Blocks {
    pub array: ArrayId,
    pub size: usize,
    pub count: usize,
}

impl Blocks {
    /// A copy of `limbs` that is only read: a table, if they are all constants.
    pub fn of(b: &Builder, limbs: &[Word], size: usize) -> Self {
        let count = limbs.len().div_ceil(size);
        let words = padded(limbs, count * size);
        if let Some(table) = words.iter().map(|word| word.constant()).collect() {
            let array = b.array(Array::Constant(table));
            return Self { array, size, count };
        }
        let copy = Self::empty(b, count, size);
        copy.store(b, 0, &words);
        copy
    }

    /// Room for `count` blocks.
    pub fn empty(b: &Builder, count: usize, size: usize) -> Self {
        let array = b.temporary(count * size);
        Self { array, size, count }
    }

    pub fn load(&self, b: &Builder, block: impl Into<Index>) -> Vec<Word> {
        b.load_all(self.array, block.into() * self.size, self.size)
    }

    /// Stores `words`, which may be several blocks, from `block` on.
    pub fn store(&self, b: &Builder, block: impl Into<Index>, words: &[Word]) {
        b.store_all(self.array, block.into() * self.size, words);
    }
}

/// The sum of one column: two blocks, and a word that counts what they carry.
pub struct Accumulator(pub Vec<Variable>);

impl Accumulator {
    pub fn new(b: &Builder, size: usize) -> Self {
        Self(padded(&[], 2 * size + 1).cell(b))
    }

    /// Adds `x[i] * y[column - i]` for each `i` below `end` at which both have a block.
    pub fn add_column(&self, b: &Builder, [x, y]: [Blocks; 2], column: &Index, end: &Index) {
        let first = (column + 1).max(y.count) - y.count;
        b.repeat(end.min(x.count).max(&first) - &first, |pass| {
            let left = x.load(b, &first + pass);
            let right = y.load(b, column - (&first + pass));
            let mut columns = Columns::new(self.0.len());
            columns.add(0, &Vec::read(b, &self.0), false);
            add_product(b, &mut columns, &left, &right, Method::for_limbs(x.size));
            columns.finish(b, 0).write(b, &self.0);
        });
    }

    /// Removes the lowest block, and moves the rest down.
    pub fn take(&self, b: &Builder) -> Vec<Word> {
        let mut words = Vec::read(b, &self.0);
        words.split_off(self.0.len() / 2).write(b, &self.0);
        words
    }
}

/// The low `positions.end` words of `x * y`, which may lack products that start below `positions`.
pub fn partial_product(b: &Builder, x: &[Word], y: &[Word], positions: Range<usize>) -> Vec<Word> {
    if pays(x, y, positions.clone()) {
        return product(b, x, y, positions);
    }
    let mut columns = Columns::new(positions.end);
    for (position, &factor) in y.iter().enumerate() {
        let products = row(position, x, factor);
        columns.add_row(b, products.filter(|product| product.0 >= positions.start));
    }
    columns.finish(b, 0)
}

/// [`partial_product`], always by loops.
pub fn product(b: &Builder, x: &[Word], y: &[Word], positions: Range<usize>) -> Vec<Word> {
    let size = block_size(x.len().min(y.len()));
    let is_square = x == y && positions.start == 0;
    let left = Blocks::of(b, x, size);
    let right = match is_square {
        true => left,
        false => Blocks::of(b, y, size),
    };
    // The last product in a column starts 2 size - 2 words above the first.
    let first = ((positions.start + 1) / size).saturating_sub(1);
    let words = positions.end.min(x.len() + y.len());
    // A square has each product of two different blocks twice.
    let times = 1 + usize::from(is_square);
    let count = (words.div_ceil(size) - first).next_multiple_of(times);
    let total = Blocks::empty(b, count, size);
    let sum = Accumulator::new(b, size);
    b.repeat(count, |pass| {
        let column = Index::from(pass) + first;
        sum.add_column(b, [left, right], &column, &((&column + 1) / times));
        total.store(b, pass, &sum.take(b));
    });
    if is_square {
        double_and_add_squares(b, total, left);
    }
    let computed = b.load_all(total.array, 0, words - first * size);
    let skipped = padded(&[], first * size);
    padded(&[skipped, computed].concat(), positions.end)
}

/// Turns the sum of the products of different blocks of `x` into the square of `x`.
fn double_and_add_squares(b: &Builder, total: Blocks, x: Blocks) {
    let carry = b.variable(Word::ZERO);
    let width = 2 * x.size;
    b.repeat(total.count / 2, |pass| {
        let block = x.load(b, pass);
        let square = whole(b, &block, &block, Method::default());
        let cross = b.load_all(total.array, Index::from(pass) * width, width);
        let mut columns = Columns::new(width + 1);
        for term in [square, shifted_left(b, &cross, 1), vec![b.read(carry)]] {
            columns.add(0, &term, false);
        }
        let sum = columns.finish(b, 0);
        b.store_all(total.array, Index::from(pass) * width, &sum[..width]);
        b.write(carry, sum[width]);
    });
}
