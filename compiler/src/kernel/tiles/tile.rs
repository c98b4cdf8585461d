//! Moves the same few words of a warp's 32 rows between global memory and their threads.

use crate::ir::{Access, Long, Op, Scope, Word, values};
use crate::kernel::column::Column;
use crate::kernel::frame::{Frame, access};
use crate::machine::WARP;
use num_integer::Integer;

/// What a thread knows of its warp.
#[derive(Clone, Copy)]
pub struct Warp<'a> {
    pub frame: &'a Frame<'a>,
    /// The first of its rows.
    pub first: Long,
    pub lane: Word,
    /// How many of its rows are in the batch.
    pub rows: Word,
    /// The address of its shared memory.
    pub stage: Word,
}

/// Some adjacent words of each of a warp's rows.
pub struct Tile<'a> {
    column: &'a Column,
    /// The first of its words in a row.
    start: usize,
    /// The words of the thread's own row.
    pub words: Vec<Word>,
    /// Words in a *unit*, which one access moves.
    unit: usize,
    /// What was fetched, which belongs to other rows until it lands.
    in_transit: Vec<Word>,
}

/// Where a lane's unit is, when adjacent lanes take adjacent units.
struct Unit {
    /// Its row, among the warp's.
    row: Word,
    /// The bytes from the start of the first row to it.
    offset: Word,
    /// The further rows, counted from that one, in which the lane has a unit at the same place.
    repeats: std::iter::StepBy<std::ops::Range<usize>>,
}

impl<'a> Tile<'a> {
    /// The tiles of a column's `words`, of at most `most` words.
    pub fn cut(column: &'a Column, words: &[Word], most: usize) -> Vec<Self> {
        let tile = |(index, words): (usize, &[Word])| Self {
            column,
            start: index * most,
            words: words.to_vec(),
            unit: column.unit(&[column.row_words()]),
            in_transit: Vec::new(),
        };
        words.chunks(most).enumerate().map(tile).collect()
    }

    /// Whether the two hold the same bytes if their columns are one array.
    pub fn may_overlap(&self, other: &Self) -> bool {
        self.column.stride() == other.column.stride() && self.start == other.start
    }

    /// Bytes of shared memory that it passes through.
    pub fn stage_bytes(&self) -> usize {
        if self.is_transposed() {
            WARP * self.pitch()
        } else {
            0
        }
    }

    /// Starts its loads from global memory. Rows past the end of the batch read as 0.
    pub fn fetch(&mut self, warp: Warp) {
        let accesses = self.in_global_memory(warp);
        match self.is_transposed() {
            true => self.in_transit = self.read(warp, accesses),
            false => self.define(warp, accesses),
        }
    }

    /// Hands each thread its own row's words, once they are fetched.
    pub fn land(&self, warp: Warp) {
        if self.is_transposed() {
            let frame = warp.frame;
            frame.store(self.in_shared_memory(warp), &self.in_transit, self.unit);
            frame.b.barrier(Scope::Warp);
            self.define(warp, self.own_row(warp));
            frame.b.barrier(Scope::Warp);
        }
    }

    /// Stores it in global memory.
    pub fn store(&self, warp: Warp) {
        let frame = warp.frame;
        let mut words = self.words.clone();
        if self.is_transposed() {
            frame.store(self.own_row(warp), &words, self.unit);
            frame.b.barrier(Scope::Warp);
            words = self.read(warp, self.in_shared_memory(warp));
            frame.b.barrier(Scope::Warp);
        }
        frame.store(self.in_global_memory(warp), &words, self.unit);
    }

    fn define(&self, warp: Warp, accesses: Vec<Access>) {
        (warp.frame).load(accesses, &Vec::from_iter(values(&self.words)), self.unit);
    }

    fn read(&self, warp: Warp, accesses: Vec<Access>) -> Vec<Word> {
        let fetch = |access| warp.frame.b.fetch(access, self.unit);
        accesses.into_iter().flat_map(fetch).collect()
    }

    /// The lane's units, in rows that are `pitch` bytes apart. Its access `i` is to unit `32 i + lane`,
    /// and those that are whole rows apart share an address.
    fn in_memory_order(&self, warp: Warp, pitch: usize) -> Vec<Unit> {
        let b = warp.frame.b;
        let units = self.units();
        let period = units / units.gcd(&WARP);
        let place = |access: usize| {
            let unit = b.past(warp.lane, access * WARP);
            // The rounding of the reciprocal is too small to show below 32 rows.
            let (factor, bits) = match units.is_power_of_two() {
                true => (1, units.ilog2()),
                false => ((1usize << 24).div_ceil(units), 24),
            };
            let row = b.shift_right(b.element(Word::ZERO, unit, factor), bits);
            let packed = b.element(Word::ZERO, unit, self.unit_bytes());
            Unit {
                row,
                offset: b.element(packed, row, pitch - units * self.unit_bytes()),
                repeats: (0..WARP).step_by(period * WARP / units),
            }
        };
        (0..period).map(place).collect()
    }

    fn in_global_memory(&self, warp: Warp) -> Vec<Access> {
        let b = warp.frame.b;
        let start = warp.frame.pointer(self.column, warp.first);
        if self.column.is_shared {
            let each = |unit| access(self.column, start, self.start + unit * self.unit);
            return (0..self.units()).map(each).collect();
        }
        let stride = self.column.stride();
        let mut accesses = Vec::new();
        for unit in self.in_memory_order(warp, stride) {
            let first = access(
                self.column,
                b.long_element(start, unit.offset, 1),
                self.start,
            );
            let left = b.emit(Op::Subtract, &[warp.rows, unit.row], u32::MAX);
            accesses.extend(unit.repeats.map(|rows| Access {
                offset: first.offset + rows * stride,
                ..first.if_less((rows as u32).into(), left)
            }));
        }
        accesses
    }

    fn in_shared_memory(&self, warp: Warp) -> Vec<Access> {
        let accesses = |unit: Unit| {
            let at = warp.frame.b.wrapping_add(warp.stage, unit.offset);
            (unit.repeats).map(move |rows| Access::shared(at, rows * self.pitch()))
        };
        let units = self.in_memory_order(warp, self.pitch());
        units.into_iter().flat_map(accesses).collect()
    }

    /// Each thread's accesses to its own row in shared memory.
    fn own_row(&self, warp: Warp) -> Vec<Access> {
        let at = warp.frame.b.element(warp.stage, warp.lane, self.pitch());
        Vec::from_iter((0..self.units()).map(|unit| Access::shared(at, unit * self.unit_bytes())))
    }

    fn units(&self) -> usize {
        self.words.len() / self.unit
    }

    fn unit_bytes(&self) -> usize {
        if self.column.is_bool {
            1
        } else {
            4 * self.unit
        }
    }

    /// With one unit a row, each lane already accesses its own.
    fn is_transposed(&self) -> bool {
        !self.column.is_shared && self.units() > 1
    }

    /// Bytes from row to row in shared memory: an odd count of units, so that no banks conflict.
    fn pitch(&self) -> usize {
        (self.units() | 1) * self.unit_bytes()
    }
}
