//! Moves the same few words of a warp's 32 rows between global memory and their threads.

use super::frame::Frame;
use crate::ir::{Access, Builder, DeviceOp, Op, Scope, Value, Word};
use crate::target::WARP;
use num_integer::Integer;

/// What a thread knows of its warp.
#[derive(Clone, Copy)]
pub struct Warp {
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
    pub fn fetch(&mut self, frame: &mut Frame, warp: Warp) {
        let accesses = self.in_memory_order(frame, warp, true);
        if !self.is_transposed() {
            return self.define(&mut frame.b, accesses);
        }
        let units = accesses.map(|access| frame.b.fetch(access, self.width));
        self.in_transit = units.flatten().collect();
    }

    /// Hands each thread its own row's words, once they are fetched.
    pub fn land(&self, frame: &mut Frame, warp: Warp) {
        if self.is_transposed() {
            let accesses = self.in_memory_order(frame, warp, false);
            let b = &mut frame.b;
            self.put(b, accesses, &self.in_transit);
            b.barrier(Scope::Warp);
            let accesses = self.own_row(b, warp);
            self.define(b, accesses);
            b.barrier(Scope::Warp);
        }
    }

    /// Stores it in global memory.
    pub fn store(&self, frame: &mut Frame, warp: Warp) {
        let mut words = self.words.clone();
        if self.is_transposed() {
            let accesses = self.own_row(&mut frame.b, warp);
            self.put(&mut frame.b, accesses, &words);
            frame.b.barrier(Scope::Warp);
            let accesses = self.in_memory_order(frame, warp, false);
            words = accesses
                .flat_map(|at| frame.b.fetch(at, self.width))
                .collect();
            frame.b.barrier(Scope::Warp);
        }
        let accesses = self.in_memory_order(frame, warp, true);
        self.put(&mut frame.b, accesses, &words);
    }

    fn define(&self, b: &mut Builder, accesses: impl Iterator<Item = Access>) {
        let values: Vec<Value> = self.words.iter().filter_map(|word| word.value()).collect();
        for (access, unit) in accesses.zip(values.chunks(self.width)) {
            b.device_into(DeviceOp::Load(access), &[], unit);
        }
    }

    fn put(&self, b: &mut Builder, accesses: impl Iterator<Item = Access>, words: &[Word]) {
        for (access, unit) in accesses.zip(words.chunks(self.width)) {
            b.put(access, unit);
        }
    }

    /// The accesses, to global or to shared memory, in which adjacent lanes take adjacent units.
    ///
    /// Access `i` of lane `l` is to unit `32 i + l`. Those that are whole rows apart share an address.
    fn in_memory_order(
        &self,
        frame: &mut Frame,
        warp: Warp,
        is_global: bool,
    ) -> std::vec::IntoIter<Access> {
        let (units, bytes) = (self.units(), self.unit_bytes());
        let (period, mut accesses) = (units / units.gcd(&WARP), Vec::new());
        if self.is_shared {
            let access =
                |unit| frame.access(self.column, Word::ZERO, self.start + unit * self.width);
            return Vec::from_iter((0..units).map(access)).into_iter();
        }
        let (base, pitch) = match is_global {
            true => (Word::ZERO, self.stride),
            false => (warp.stage, self.pitch()),
        };
        for first in 0..period {
            let b = &mut frame.b;
            let unit = b.wrapping_add(warp.lane, Word::Constant((first * WARP) as u32));
            // The rounding of the reciprocal is too small to show below 32 rows.
            let (factor, bits) = match units.is_power_of_two() {
                true => (1, units.ilog2()),
                false => ((1usize << 24).div_ceil(units), 24),
            };
            let scaled = b.element(Word::ZERO, unit, factor);
            let row = b.shift_right(scaled, bits);
            let packed = b.element(base, unit, bytes);
            let at = b.element(packed, row, pitch - units * bytes);
            let left = is_global.then(|| b.emit(Op::Subtract, &[warp.rows, row], u32::MAX));
            for rows in (0..WARP).step_by(period * WARP / units) {
                let mut access = match left {
                    Some(_) => frame.access(self.column, at, self.start),
                    None => Access::shared(at, 0),
                };
                access.offset += rows * pitch;
                access.guard = left.map(|left| [Word::Constant(rows as u32), left]);
                accesses.push(access);
            }
        }
        accesses.into_iter()
    }

    /// Each thread's accesses to its own row in shared memory.
    fn own_row(&self, b: &mut Builder, warp: Warp) -> impl Iterator<Item = Access> + use<> {
        let (at, bytes) = (
            b.element(warp.stage, warp.lane, self.pitch()),
            self.unit_bytes(),
        );
        (0..self.units()).map(move |unit| Access::shared(at, unit * bytes))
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
