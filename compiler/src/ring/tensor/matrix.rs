//! Multiplies the bytes of each thread's number by a matrix of bytes that its block shares.
//!
//! The tensor cores want a number spread over a quad of lanes, and spread its sums over several, so
//! both cross shared memory.

use super::shape::{CORE, Engine, Shape, vectors};
use super::thread;
use crate::ir::{Access, Builder, Device, Scope, Slice, Word};
use crate::limbs::fixed::shifted_left;
use crate::machine::WARP;
use crate::machine::tuned::tensor::{MOST_RESIDENT_WORDS, SLAB_WORDS};

/// Where a lane points for `ldmatrix` to load a factor of `mma`.
struct Factor {
    at: Word,
    /// Bytes to the next eight numbers or columns, and to the next sixteen rows.
    steps: [usize; 2],
    /// Whether it has eight numbers or columns, or twice that.
    height: usize,
}

impl Factor {
    /// Factor `index`, with all of its rows.
    fn load(&self, b: &Builder, index: usize, shape: Shape) -> Vec<Word> {
        let Self { at, steps, height } = *self;
        let load = |(core, count)| {
            let offset = index * height * steps[0] + core / height * steps[1];
            b.load_matrices(Access::shared(at, offset), count)
        };
        vectors(height * shape.words / 4).flat_map(load).collect()
    }
}

/// A matrix in shared memory, and a thread's addresses for products with it.
pub struct Matrix {
    shape: Shape,
    /// Where the columns of this lane's part start.
    part: Word,
    /// The low word of a descriptor of the first core: its place and the step to the next rows,
    /// both in units of 16 bytes.
    descriptor: Word,
    numbers: Factor,
    tiles: Factor,
    /// The lane's place in the warp's first plane, and that of the next in its group, or of zeros.
    own: [Word; 2],
    /// Where the thread stores 1, 2 or 4 pairs of its first number.
    pairs: [Word; 3],
    /// The thread's words of each tile, if they are few enough to stay in registers.
    resident: Vec<Vec<Word>>,
}

impl Matrix {
    /// Room for a matrix, whose rows must be set before it is sealed. `stages` is the address of the
    /// warps' planes, which several matrices can share.
    pub fn new(b: &Builder, shape: Shape, stages: Word) -> Self {
        b.step("find the thread's places in shared memory");
        let thread = thread(b);
        let start = b.reserve(shape.matrix_bytes());
        // `base`, plus digits of the thread's number: each with its place, its radix and its bytes.
        let address = |base, digits: &[(usize, usize, usize)]| {
            digits.iter().fold(base, |at, &(place, radix, bytes)| {
                b.element(at, b.digit(thread, place, radix), bytes)
            })
        };
        let (lanes, sharers, plane) = (shape.lanes, shape.sharers(), shape.plane_bytes());
        let stage = address(stages, &[(WARP, 4, shape.stage_bytes())]);
        let factor = |base, steps: [usize; 2], height| {
            let digits = [
                (1, 8, 16),
                (8, height, steps[0]),
                (8 * height, 4 / height, steps[1]),
            ];
            let at = address(base, &digits);
            Factor { at, steps, height }
        };
        // A thread gets sums of two numbers. The lane's other digit says which sharer it is.
        let (number, sharer) = match shape.engine {
            Engine::Warp => ((1, 4, 32), 4),
            Engine::Block => ((4, 8, 16), 1),
        };
        let pairs = [1, 2, 4].map(|count| {
            let (within, across) = (4 / count, sharers * count / 4);
            let digits = [
                (sharer, within, 4 * count),
                (sharer * within, across, plane),
            ];
            address(stage, &[number, digits[0], digits[1]])
        });
        let digits = [(lanes, shape.numbers(), 16), (1, lanes, shape.part_bytes())];
        let own = address(stage, &digits);
        // The gap after each plane is kept 0.
        let zeros = b.past(stage, plane - 16);
        for index in (0..shape.words / 4).filter(|_| lanes > 1) {
            let gap = Access::shared(zeros, index * plane);
            b.put(gap.if_less(b.digit(thread, 1, WARP), 1), &[Word::ZERO; 4]);
        }
        let (index, next) = (b.digit(thread, 1, lanes), b.past(own, shape.part_bytes()));
        let is_last = b.equal(index, Word::Constant(lanes as u32 - 1));
        let place = b.digit(start, 16, 1 << 14);
        Self {
            shape,
            part: b.element(start, index, shape.matrix_bytes() / lanes),
            descriptor: b.past(place, (CORE / 16) << 16),
            numbers: factor(stage, [CORE, plane], 8 / sharers),
            tiles: factor(start, [shape.column_bytes(), CORE], sharers / 4),
            own: [own, b.select(is_last, zeros, next)],
            pairs,
            resident: Vec::new(),
        }
    }

    /// Makes `part` this lane's part of the number in `row`, if the matrix has such a row.
    pub fn set_row(&self, b: &Builder, row: Word, part: &[Word]) {
        let shape = self.shape;
        let (core, within) = (b.shift_right(row, 4), b.digit(row, 1, 16));
        let at = b.element(self.part, core, CORE);
        let at = b.wrapping_add(at, within);
        for (byte, column) in shape.columns().into_iter().enumerate() {
            let mut access = Access::shared(at, column).if_less(row, 4 * shape.words as u32);
            access.is_byte = true;
            let value = b.shift_right(part[byte / 4], 8 * (byte as u32 % 4));
            b.put(access, &[value]);
        }
    }

    /// Waits until the whole block has set its rows.
    pub fn seal(&mut self, b: &Builder) {
        if self.shape.engine == Engine::Block {
            return b.barrier(Scope::BlockAndTensorCores);
        }
        b.barrier(Scope::Block);
        if self.shape.matrix_bytes() / (4 * WARP) <= MOST_RESIDENT_WORDS {
            let tiles = 2 * self.shape.lanes * self.shape.words / self.shape.sharers();
            self.resident = (0..tiles)
                .map(|tile| self.tiles.load(b, tile, self.shape))
                .collect();
        }
    }

    /// Hands the `words` of the group's first lane to [`Self::times`]. Gives those of the next lane,
    /// and zeros in the last.
    pub fn offer(&self, b: &Builder, words: &[Word]) -> Vec<Word> {
        let (shape, plane) = (self.shape, self.shape.plane_bytes());
        b.step("hand the words to the tensor cores");
        for (index, unit) in words.chunks(4).enumerate() {
            b.put(Access::shared(self.own[0], index * plane), unit);
        }
        b.barrier(Scope::Warp);
        let load = |index| b.fetch(Access::shared(self.own[1], index * plane), 4);
        (0..shape.words / 4)
            .filter(|_| shape.lanes > 1)
            .flat_map(load)
            .collect()
    }

    /// This lane's L + 1 words of the sum of the matrix's rows, each times its byte of what was offered.
    pub fn times(&self, b: &Builder) -> Vec<Word> {
        let (shape, plane) = (self.shape, self.shape.plane_bytes());
        let batches = 0..shape.numbers() / 8 / self.numbers.height;
        let numbers = Vec::from_iter(batches.map(|batch| self.numbers.load(b, batch, shape)));
        b.barrier(Scope::Warp);

        let mut pairs = Vec::new();
        for start in (0..shape.words).step_by(SLAB_WORDS) {
            b.step("multiply by the matrix, and hand the sums back");
            let count = SLAB_WORDS.min(shape.words - start);
            let [first, tiles] = [start, count].map(|words| 2 * words / shape.sharers());
            let firsts =
                (0..shape.lanes).map(|part| first + part * 2 * shape.words / shape.sharers());
            let sums = match shape.engine {
                Engine::Block => self.by_block(b, &numbers, firsts, tiles),
                Engine::Warp => self.by_warp(b, &numbers, firsts, tiles),
            };
            self.hand_back(b, &sums, numbers.len());
            b.barrier(Scope::Warp);
            for index in 0..count / 2 {
                pairs.extend(b.fetch(Access::shared(self.own[0], index * plane), 4));
            }
            b.barrier(Scope::Warp);
        }
        (pairs.iter()).for_each(|&pair| b.narrow(pair, self.greatest_pair()));
        let [even, odd] =
            [0, 1].map(|first| Vec::from_iter(pairs[first..].iter().step_by(2).copied()));
        let odd = shifted_left(b, &odd, 16);
        b.add_limbs(&odd, &even, None).0
    }

    /// A sum is of a product of two bytes for each row.
    fn greatest_sum(&self) -> u32 {
        4 * self.shape.words as u32 * 255 * 255
    }

    fn greatest_pair(&self) -> u32 {
        self.greatest_sum()
            .checked_mul(257)
            .expect("a pair fits in a word")
    }

    /// For each part, which starts at one of `firsts`, and then for each of `numbers`: four sums from
    /// each of `tiles` tiles.
    fn by_warp(
        &self,
        b: &Builder,
        numbers: &[Vec<Word>],
        firsts: impl Iterator<Item = usize>,
        tiles: usize,
    ) -> Vec<Vec<Word>> {
        let mut all = Vec::new();
        for first in firsts {
            let mut sums = vec![Vec::new(); numbers.len()];
            for tile in first..first + tiles {
                let load = || self.tiles.load(b, tile, self.shape);
                let tile = self.resident.get(tile).cloned().unwrap_or_else(load);
                for (sums, numbers) in sums.iter_mut().zip(numbers) {
                    let steps = tile.chunks(4).zip(numbers.chunks(2));
                    sums.extend(steps.fold([Word::ZERO; 4], |sums, (left, right)| {
                        b.warp_product(left, right, sums, self.greatest_sum())
                    }));
                }
            }
            all.extend(sums);
        }
        all
    }

    /// As [`Self::by_warp`].
    fn by_block(
        &self,
        b: &Builder,
        numbers: &[Vec<Word>],
        firsts: impl Iterator<Item = usize>,
        tiles: usize,
    ) -> Vec<Vec<Word>> {
        let columns = self.shape.column_bytes() / 16;
        let mut factors = Vec::new();
        for first in firsts {
            let slice = |(step, words): (usize, &[Word])| {
                // A slice takes 32 rows, so one with 16 left starts 16 early, with zeros.
                let zeros = 4 - words.len();
                let mut left = [Word::ZERO; 4];
                left[zeros..].copy_from_slice(words);
                let offset = first * columns + (2 * step - zeros / 2) * CORE / 16;
                let right = [b.past(self.descriptor, offset), (columns as u32).into()];
                Slice { left, right }
            };
            let slices = |words: &Vec<Word>| words.chunks(4).enumerate().map(slice).collect();
            factors.extend(numbers.iter().map(slices));
        }
        let sums = b.warpgroup_products(factors, 4 * tiles, self.greatest_sum());
        b.device(Device::AwaitProducts);
        sums
    }

    /// Joins `sums`, of which each part has `batches`, and stores the pairs for the lanes that own them.
    fn hand_back(&self, b: &Builder, sums: &[Vec<Word>], batches: usize) {
        let (shape, plane) = (self.shape, self.shape.plane_bytes());
        // Which of a tile's sums belong to each of a thread's two numbers, and how far apart those are.
        let (halves, distance) = match shape.engine {
            Engine::Warp => ([[0, 2], [1, 3]], 16),
            Engine::Block => ([[0, 1], [2, 3]], CORE),
        };
        for (index, sums) in sums.iter().enumerate() {
            let batch = index / batches * shape.part_bytes()
                + index % batches * 16 * shape.numbers() / batches;
            for (first, count) in vectors(sums.len() / 4) {
                let at = self.pairs[count.ilog2() as usize];
                for (half, [low, high]) in halves.into_iter().enumerate() {
                    let join = |tile: &[Word]| b.element(tile[low], tile[high], 256);
                    let pairs: Vec<Word> =
                        sums.chunks(4).skip(first).take(count).map(join).collect();
                    let offset = batch + half * distance + first * shape.sharers() / 4 * plane;
                    b.put(Access::shared(at, offset), &pairs);
                }
            }
        }
    }
}
