//! Division by B = 2^(32 L) modulo an odd p, for parts of L words, as a product with a matrix.
//!
//! Row j of the matrix is congruent to 2^(8j + 32) / B. So the sum S of the rows, each times byte j
//! of t, is congruent to 2^32 t / B, and is only a few bits longer than p. One of Montgomery's word
//! steps takes off those bits and the 2^32.

use super::matrix::Matrix;
use super::shape::{Engine, Shape};
use super::thread;
use crate::analysis::Range;
use crate::ir::{Access, Builder, Word};
use crate::limbs::Whole;
use crate::limbs::fixed::product::row;
use crate::limbs::fixed::{Columns, padded};
use crate::limbs::lanes::{Part, add_product_of_parts};
use crate::limbs::modular::{negated_inverse, reduce_once, subtract_if_fits};
use crate::machine::BLOCK;
use crate::machine::tuned::tensor::WIDEST_RESIDENT_MODULUS;
use crate::ring::agreement::Agreement;
use crate::ring::modulus::Multiplier;
use num_bigint::BigInt;

/// An odd modulus that a whole block shares, with its matrix. Every lane of a warp, and with
/// [`Engine::Block`] every thread of the block, must run each operation.
pub struct Fold {
    pub shape: Shape,
    modulus: Part,
    /// Where its part is in shared memory, if that spares many registers.
    stored: Option<Word>,
    /// In the first lane, -1 / modulus modulo 2^32.
    factor: Word,
    /// The address of the warps' planes.
    stages: Word,
    agreement: Agreement,
    matrix: Matrix,
}

impl Fold {
    /// From this thread's words of the `modulus`. It builds the matrix, which costs each block about
    /// as much as one product.
    pub fn new(b: &Builder, shape: Shape, modulus: Vec<Word>) -> Self {
        let modulus = Part::new(b.form_group(shape.lanes as u32, shape.words), modulus);
        let stages = b.reserve(shape.stages_bytes());
        let mut fold = Self {
            shape,
            stages,
            agreement: Agreement::new(b, BLOCK as usize),
            modulus: modulus.clone(),
            stored: None,
            factor: negated_inverse(b, modulus.words[0]),
            matrix: Matrix::new(b, shape, stages),
        };
        let thread = thread(b);
        let groups = BLOCK as usize / shape.lanes;
        b.repeat((4 * shape.words).div_ceil(groups), |round| {
            let group = b.shift_right(thread, shape.lanes.ilog2());
            let row = b.element(group, round, groups);
            b.if_less(b.of_first_lane(row), 4 * shape.words, || {
                fold.make_row(b, row)
            });
        });
        if shape.words > WIDEST_RESIDENT_MODULUS && modulus.words[0].constant().is_none() {
            // Each part starts in other banks.
            let bytes = 4 * shape.words + 16;
            let at = b.element(b.reserve(bytes * shape.lanes), modulus.group.index, bytes);
            for (index, unit) in modulus.words.chunks(4).enumerate() {
                let access = Access::shared(at, 16 * index);
                b.put(access.if_less(thread, shape.lanes as u32), unit);
            }
            fold.stored = Some(at);
        }
        fold.matrix.seal(b);
        fold
    }

    fn modulus(&self, b: &Builder) -> Part {
        let Some(at) = self.stored else {
            return self.modulus.clone();
        };
        let load = |index| b.fetch(Access::shared(at, 16 * index), 4);
        self.modulus
            .with((0..self.shape.words / 4).flat_map(load).collect())
    }

    /// Row 4i + k is 2^(8k) after L - 1 - i word steps. One step brings it to at most p.
    fn make_row(&self, b: &Builder, row: Word) {
        b.step("make a row of the matrix");
        let words = self.shape.words;
        let start = b.shift_right(row, 2);
        let bits = b.shift_left(b.digit(row, 1, 4), 3);
        let is_first = b.equal(self.modulus.group.index, Word::ZERO);
        let power = b.and(b.shift_left(Word::ONE, bits), is_first);
        let sum = padded(&[], words + 1).iterate(b, words.into(), |pass, before| {
            let mut after = self.word_step(b, &before, &[], words + 1);
            after[0] = b.select(b.equal(pass, start), power, after[0]);
            after
        });
        let (part, _) = self.modulus.settle(b, &sum);
        self.matrix.set_row(b, row, &part.words);
    }

    /// The range of a sum of rows after its word step, for this modulus.
    pub fn range(&self, modulus: &BigInt) -> Range {
        let byte = Range::of_bits(8);
        let word = Range::of_bits(32);
        let rows = Range::new(0, modulus * 4 * self.shape.words);
        let step = word.times(modulus);
        // The last four rows are 2^(8k), which may exceed a small modulus, but give one word in all.
        byte.multiply(&rows).add(&word).add(&step).shift_right(32)
    }

    /// This lane's `count` words of the sum of `high:low` over B and a number that is congruent to
    /// what that leaves over: the first lane's `low`, over B.
    pub fn divide(&self, b: &Builder, low: &[Word], high: &[Word], count: usize) -> Vec<Word> {
        let falling = self.matrix.offer(b, low);
        let (above, _) = b.add_limbs(high, &falling, None);
        let sum = self.matrix.times(b);
        b.step("divide by the last word");
        self.word_step(b, &sum, &above, count)
    }

    /// Another matrix for numbers in one thread, in which `row` is this thread's.
    pub fn matrix(&self, b: &Builder, row: &[Word]) -> Matrix {
        let mut matrix = Matrix::new(b, self.shape, self.stages);
        matrix.set_row(b, thread(b), row);
        matrix.seal(b);
        matrix
    }

    /// `count` words that are congruent to the bytes of `x` times such a `matrix`, over 2^32.
    pub fn apply(&self, b: &Builder, matrix: &Matrix, x: &[Word], count: usize) -> Vec<Word> {
        matrix.offer(b, x);
        let sum = matrix.times(b);
        self.word_step(b, &sum, &[], count)
    }

    /// `(sum + a multiple of the modulus) / 2^32 + above`
    fn word_step(&self, b: &Builder, sum: &[Word], above: &[Word], count: usize) -> Vec<Word> {
        let Part { group, words } = self.modulus(b);
        let mut columns = Columns::new(count + 1);
        columns.add(1, above, false);
        columns.add(0, sum, false);
        let lowest = columns.take(b, 0);
        columns.restore(0, lowest);
        let quotient = b.wrapping_multiply(lowest, self.factor);
        let quotient = group.shuffle(b, quotient, Word::ZERO);
        columns.add_row(b, row(0, &words, quotient));
        let lowest = columns.take(b, 0);
        if group.lanes > 1 {
            // The last lane gets the word of the first, which is now 0.
            let next = b.wrapping_add(group.index, 1.into());
            columns.add(group.words, &[group.shuffle(b, lowest, next)], false);
        }
        columns.finish(b, 1)
    }

    /// `(sum + x times the part of y in lane) / B`, in L + 1 words for each lane.
    fn pass(&self, b: &Builder, [x, y]: [&[Word]; 2], sum: &[Word], lane: Word) -> Vec<Word> {
        b.step(if x == y { "square" } else { "multiply" });
        let group = self.modulus.group;
        let words = self.shape.words;
        let part = group.shuffle_all(b, y, lane);
        let mut columns = Columns::new(2 * words + usize::from(group.lanes > 1));
        columns.add(0, sum, false);
        add_product_of_parts(
            b,
            &mut columns,
            [x, &part],
            x == y,
            self.shape.method(words, x == y),
        );
        let product = columns.finish(b, 0);
        let (low, high) = product.split_at(words);
        self.divide(b, low, high, words + 1)
    }
}

impl Multiplier for Fold {
    /// R is B for each lane, and a pass divides by each.
    fn multiply(&self, b: &Builder, x: &[Word], y: &[Word]) -> Vec<Word> {
        let group = self.modulus.group;
        let zero = padded(&[], group.words + 1);
        let pass = |lane, sum: Vec<Word>| self.pass(b, [x, y], &sum, lane);
        let sum = match group.lanes as usize {
            1 => pass(Word::ZERO, zero),
            lanes => zero.iterate(b, lanes.into(), pass),
        };
        b.step("subtract the modulus, unless that borrows");
        let sum = self.modulus.settle(b, &sum);
        // The sum is below p + p (1 + 2^-16) + 1, so it can reach 2p, though it seldom comes close.
        let modulus = self.modulus(b);
        let (rest, top) = subtract_if_fits(b, sum, &modulus);
        let again = || reduce_once(b, (rest.clone(), top), &self.modulus(b)).words;
        if b.has_secrets {
            return again();
        }
        let [own, limit] = [&rest, &modulus].map(|part| part.words[group.words - 1]);
        let is_near = b.select(group.of_last(b, b.less(own, limit)), top, Word::ONES);
        rest.words.replace_if(b, b.ballot(is_near), again)
    }

    fn agree(&self, b: &Builder, count: Word) -> Word {
        let greatest = self.modulus.group.greatest_in_warp(b, count);
        if self.shape.engine != Engine::Block || b.is_uniform(count) {
            return greatest;
        }
        self.agreement.greatest(b, greatest)
    }
}
