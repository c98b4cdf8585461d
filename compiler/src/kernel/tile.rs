//! Moves the same few words of a warp's 32 rows between global memory and their threads.

use super::frame::Frame;
use crate::ir::{Access, Op, Scope, Word, values};
use crate::target::WARP;
use num_integer::Integer;

/// What a thread knows of its warp.
#[derive(Clone, Copy)]
pub struct Warp<'a> {
    pub frame: &'a Frame,
    pub lane: Word,
    /// How many of its rows are in the batch.
    pub rows: Word,
    /// The address of its shared memory.
    pub stage: Word,
}

/// Some adjacent words of each of a warp's rows.
pub struct Tile {
    column: usize,
    /// Bytes in a row.
    stride: usize,
    /// The first of its words in a row.
    start: usize,
    /// The words of the thread's own row.
    pub words: Vec<Word>,
    /// Words in a *unit*, which one access moves.
    width: usize,
    is_shared: bool,
    /// What was fetched, which belongs to other rows until it lands.
    in_transit: Vec<Word>,
}

impl Tile {
    /// The tiles of a column's `words`, of at most `most` words.
    pub fn cut(frame: &Frame, column: usize, words: &[Word], most: usize) -> Vec<Self> {
        let tile = |(index, words): (usize, &[Word])| Self {
            column,
            stride: frame.columns[column].stride,
            start: index * most,
            words: words.to_vec(),
            width: frame.width(column),
            is_shared: frame.columns[column].is_shared,
            in_transit: Vec::new(),
        };
        words.chunks(most).enumerate().map(tile).collect()
    }

    /// Whether the two hold the same bytes if their columns are one array.
    pub fn may_overlap(&self, other: &Self) -> bool {
        (self.stride, self.start) == (other.stride, other.start)
    }

    /// Bytes of shared memory that it passes through.
    pub fn stage_bytes(&self) -> usize {
        usize::from(self.is_transposed()) * WARP * self.pitch()
    }

    /// Starts its loads from global memory. Rows past the end of the batch read as 0.
    pub fn fetch(&mut self, warp: Warp) {
        let accesses = self.in_memory_order(warp, true);
        match self.is_transposed() {
            true => self.in_transit = self.read(warp, accesses),
            false => self.define(warp, accesses),
        }
    }

    /// Hands each thread its own row's words, once they are fetched.
    pub fn land(&self, warp: Warp) {
        if self.is_transposed() {
            (warp.frame).store(
                self.in_memory_order(warp, false),
                &self.in_transit,
                self.width,
            );
            warp.frame.b.barrier(Scope::Warp);
            self.define(warp, self.own_row(warp));
            warp.frame.b.barrier(Scope::Warp);
        }
    }

    /// Stores it in global memory.
    pub fn store(&self, warp: Warp) {
        let (frame, mut words) = (warp.frame, self.words.clone());
        if self.is_transposed() {
            frame.store(self.own_row(warp), &words, self.width);
            frame.b.barrier(Scope::Warp);
            words = self.read(warp, self.in_memory_order(warp, false));
            frame.b.barrier(Scope::Warp);
        }
        frame.store(self.in_memory_order(warp, true), &words, self.width);
    }

    fn define(&self, warp: Warp, accesses: Vec<Access>) {
        (warp.frame).load(accesses, &Vec::from_iter(values(&self.words)), self.width);
    }

    fn read(&self, warp: Warp, accesses: Vec<Access>) -> Vec<Word> {
        let fetch = |access| warp.frame.b.fetch(access, self.width);
        accesses.into_iter().flat_map(fetch).collect()
    }

    /// The accesses, to global or to shared memory, in which adjacent lanes take adjacent units.
    ///
    /// Access `i` of lane `l` is to unit `32 i + l`. Those that are whole rows apart share an address.
    fn in_memory_order(&self, warp: Warp, is_global: bool) -> Vec<Access> {
        let (frame, b, units, bytes) = (warp.frame, &warp.frame.b, self.units(), self.unit_bytes());
        let (period, mut accesses) = (units / units.gcd(&WARP), Vec::new());
        if self.is_shared {
            let access = |at| frame.access(self.column, Word::ZERO, self.start + at * self.width);
            return (0..units).map(access).collect();
        }
        let (base, pitch) = match is_global {
            true => (Word::ZERO, self.stride),
            false => (warp.stage, self.pitch()),
        };
        for first in 0..period {
            let unit = b.wrapping_add(warp.lane, Word::Constant((first * WARP) as u32));
            // The rounding of the reciprocal is too small to show below 32 rows.
            let (factor, bits) = match units.is_power_of_two() {
                true => (1, units.ilog2()),
                false => ((1usize << 24).div_ceil(units), 24),
            };
            let row = b.shift_right(b.element(Word::ZERO, unit, factor), bits);
            let at = b.element(b.element(base, unit, bytes), row, pitch - units * bytes);
            let left = is_global.then(|| b.emit(Op::Subtract, &[warp.rows, row], u32::MAX));
            for rows in (0..WARP).step_by(period * WARP / units) {
                let mut access = left.map_or(Access::shared(at, 0), |left| {
                    frame
                        .access(self.column, at, self.start)
                        .if_less((rows as u32).into(), left)
                });
                access.offset += rows * pitch;
                accesses.push(access);
            }
        }
        accesses
    }

    /// Each thread's accesses to its own row in shared memory.
    fn own_row(&self, warp: Warp) -> Vec<Access> {
        let at = warp.frame.b.element(warp.stage, warp.lane, self.pitch());
        Vec::from_iter((0..self.units()).map(|unit| Access::shared(at, unit * self.unit_bytes())))
    }

    fn units(&self) -> usize {
        self.words.len() / self.width
    }

    fn unit_bytes(&self) -> usize {
        self.stride.min(4 * self.width)
    }

    /// With one unit a row, each lane already accesses its own.
    fn is_transposed(&self) -> bool {
        !self.is_shared && self.units() > 1
    }

    /// Bytes from row to row in shared memory: an odd count of units, so that no banks conflict.
    fn pitch(&self) -> usize {
        (self.units() | 1) * self.unit_bytes()
    }
}
