//! Products that are too large to write out: loops over blocks of words in arrays.
//!
//! The product is scanned a column of blocks at a time, so that each of its words is stored once.
//! Every loop bound and address depends on the widths alone.

use super::bits::{padded, stored};
use super::columns::Columns;
use super::digits::shifted_left;
use super::product::{Method, add_product, row, whole};
use crate::ir::Builder;
use crate::ir::{ArrayId, Index, IndexOp, Variable, Word};
use crate::target::limbs::{LARGEST_BLOCK, MOST_UNROLLED_PRODUCTS};
use std::ops::Range;

/// Blocks are whole numbers of 16-byte loads.
const SMALLEST_BLOCK: usize = 4;

/// Whether the products of `x` and `y` that start at `positions` are worth a loop.
pub fn pays(x: &[Word], y: &[Word], positions: Range<usize>) -> bool {
    let live = |limbs: &[Word]| -> Vec<usize> {
        let places = 0..limbs.len();
        places.filter(|&at| limbs[at] != Word::ZERO).collect()
    };
    if x.len() * y.len() <= MOST_UNROLLED_PRODUCTS {
        return false;
    }
    let (x, y) = (live(x), live(y));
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
    /// A copy of `limbs` that is only read.
    pub fn of(b: &mut Builder, limbs: &[Word], size: usize) -> Self {
        let count = limbs.len().div_ceil(size);
        let array = stored(b, &padded(limbs, count * size));
        Self { array, size, count }
    }

    /// Room for `count` blocks.
    pub fn empty(b: &mut Builder, count: usize, size: usize) -> Self {
        let array = b.temporary(count * size);
        Self { array, size, count }
    }

    pub fn load(&self, b: &mut Builder, block: impl Into<Index>) -> Vec<Word> {
        b.load_all(self.array, block.into() * self.size, self.size)
    }

    /// Stores `words`, which may be several blocks, from `block` on.
    pub fn store(&self, b: &mut Builder, block: impl Into<Index>, words: &[Word]) {
        b.store_all(self.array, block.into() * self.size, words);
    }
}

/// The sum of one column: two blocks, and a word that counts what they carry.
pub struct Accumulator {
    pub words: Vec<Variable>,
}

impl Accumulator {
    pub fn new(b: &mut Builder, size: usize) -> Self {
        let words = b.variables(&padded(&[], 2 * size + 1));
        Self { words }
    }

    /// Adds `x[i] * y[column - i]` for each `i` below `end` at which both have a block.
    pub fn add_column(&self, b: &mut Builder, [x, y]: [Blocks; 2], column: &Index, end: Index) {
        let first = (column.clone() + 1).apply(IndexOp::Max, y.count) - y.count;
        let end = end.apply(IndexOp::Min, x.count);
        let count = end.apply(IndexOp::Max, first.clone()) - first.clone();
        b.repeat(count, |b, pass| {
            let place = first + pass;
            let (left, right) = (x.load(b, place.clone()), y.load(b, column.clone() - place));
            let mut columns = Columns::new(self.words.len());
            columns.add(0, &b.read_all(&self.words), false);
            add_product(b, &mut columns, &left, &right, Method::for_limbs(x.size));
            let total = columns.finish(b, 0);
            b.write_all(&self.words, &total);
        });
    }

    /// Removes the lowest block, and moves the rest down.
    pub fn take(&self, b: &mut Builder) -> Vec<Word> {
        let mut words = b.read_all(&self.words);
        let above = words.split_off(words.len() / 2);
        b.write_all(&self.words, &padded(&above, self.words.len()));
        words
    }
}

/// The low `positions.end` words of `x * y`, which may lack products that start below `positions`.
pub fn partial_product(
    b: &mut Builder,
    x: &[Word],
    y: &[Word],
    positions: Range<usize>,
) -> Vec<Word> {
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
pub fn product(b: &mut Builder, x: &[Word], y: &[Word], positions: Range<usize>) -> Vec<Word> {
    let size = block_size(x.len().min(y.len()));
    let is_square = x == y && positions.start == 0;
    let left = Blocks::of(b, x, size);
    let right = if is_square {
        left
    } else {
        Blocks::of(b, y, size)
    };
    // The last product in a column starts 2 size - 2 words above the first.
    let first = ((positions.start + 1) / size).saturating_sub(1);
    let words = positions.end.min(x.len() + y.len());
    let mut count = words.div_ceil(size) - first;
    if is_square {
        count = count.next_multiple_of(2);
    }
    let (total, sum) = (Blocks::empty(b, count, size), Accumulator::new(b, size));
    b.repeat(count, |b, pass| {
        let column = Index::from(pass) + first;
        // A square has each product of two different blocks twice.
        let end = (column.clone() + 1) / (1 + usize::from(is_square));
        sum.add_column(b, [left, right], &column, end);
        let block = sum.take(b);
        total.store(b, pass, &block);
    });
    if is_square {
        double_and_add_squares(b, total, left);
    }
    let computed = b.load_all(total.array, 0, words - first * size);
    padded(
        &[padded(&[], first * size), computed].concat(),
        positions.end,
    )
}

/// Turns the sum of the products of different blocks of `x` into the square of `x`.
fn double_and_add_squares(b: &mut Builder, total: Blocks, x: Blocks) {
    let (carry, width) = (b.variable(Word::ZERO), 2 * x.size);
    b.repeat(total.count / 2, |b, pass| {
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
