//! Moves the same few words of a warp's 32 rows between global memory and their threads.
//!
//! The code relies on the registers that [`super::staged`] declares.

use super::module::{Column, WARP, vector};
use num_integer::Integer;
use std::ops::Range;

const BARRIER: &str = "bar.warp.sync 0xffffffff;";

/// Some adjacent words of each of a warp's rows.
pub struct Tile<'a> {
    column: &'a Column,
    start: usize,
    /// Where each thread keeps the words of its row. In transit they hold other rows' words.
    registers: &'a [String],
    /// Words in one access.
    width: usize,
    /// Whether the column has one row for the whole batch.
    is_shared: bool,
}

impl<'a> Tile<'a> {
    /// The tiles of `column`, of at most `words` words.
    pub fn cut(
        column: &'a Column,
        registers: &'a [String],
        words: usize,
        aligned: bool,
        is_shared: bool,
    ) -> impl Iterator<Item = Self> {
        let tiles = registers.chunks(words).enumerate();
        tiles.map(move |(index, registers)| Self {
            column,
            start: index * words,
            registers,
            width: column.width(aligned),
            is_shared,
        })
    }

    /// Which words of a row it holds.
    pub fn words(&self) -> Range<usize> {
        self.start..self.start + self.registers.len()
    }

    /// Whether the two hold the same bytes if their columns are one array.
    pub fn may_overlap(&self, other: &Self) -> bool {
        self.column.stride() == other.column.stride() && self.start == other.start
    }

    /// Bytes of shared memory that it passes through.
    pub fn stage_bytes(&self) -> usize {
        usize::from(self.is_transposed()) * WARP as usize * self.pitch()
    }

    /// Starts its loads from global memory. Rows past the end of the batch read as 0.
    pub fn fetch(&self) -> Vec<String> {
        let mut lines = vec![self.label("fetch")];
        if self.is_shared {
            let pointer = (self.column.pointer(), 4 * self.start);
            lines.extend(self.units().enumerate().map(|(index, unit)| {
                let address = format!("[{}+{}]", pointer.0, pointer.1 + index * self.unit_bytes());
                self.column.transfer(false, &address, unit)
            }));
            return lines;
        }
        lines.extend(self.registers.iter().map(|x| format!("mov.u32 {x}, 0;")));
        lines.extend(self.global(false));
        lines
    }

    /// Hands each thread its own row's words, once they are fetched.
    pub fn land(&self) -> Vec<String> {
        if !self.is_transposed() {
            return Vec::new();
        }
        let mut lines = vec![self.label("transpose")];
        lines.extend(self.in_memory_order(true));
        lines.push(BARRIER.to_owned());
        lines.extend(self.own_row(false));
        lines.push(BARRIER.to_owned());
        lines
    }

    /// Stores it. The words in transit get registers of their own, as the program may read on.
    pub fn store(&self) -> Vec<String> {
        if !self.is_transposed() {
            return [vec![self.label("store")], self.global(true)].concat();
        }
        let count = self.registers.len();
        let registers: Vec<String> = (0..count).map(|index| format!("%moved{index}")).collect();
        let moved = Tile {
            registers: &registers,
            ..*self
        };
        let mut lines = vec![self.label("store"), "{".to_owned()];
        lines.push(format!(".reg .u32 %moved<{count}>;"));
        lines.extend(self.own_row(true));
        lines.push(BARRIER.to_owned());
        lines.extend(moved.in_memory_order(false));
        lines.push(BARRIER.to_owned());
        lines.extend(moved.global(true));
        lines.push("}".to_owned());
        lines
    }

    /// The accesses to global memory, in which adjacent lanes take adjacent units.
    fn global(&self, store: bool) -> Vec<String> {
        let (pointer, stride) = (self.column.pointer(), self.column.stride());
        let mut lines = Vec::new();
        for (first, series) in self.series() {
            lines.extend(self.locate(first, stride));
            lines.push("cvt.u64.u32 %pointer, %offset;".to_owned());
            lines.push(format!("add.u64 %pointer, %pointer, {pointer};"));
            lines.push("sub.s32 %slot, %rows, %row;".to_owned());
            for (rows, unit) in series {
                let address = format!("[%pointer+{}]", rows * stride + 4 * self.start);
                let access = self.column.transfer(store, &address, unit);
                lines.push(format!("setp.gt.s32 %within, %slot, {rows};"));
                lines.push(format!("@%within {access}"));
            }
        }
        lines
    }

    /// The accesses to shared memory that match those of [`Self::global`].
    fn in_memory_order(&self, store: bool) -> Vec<String> {
        let mut lines = Vec::new();
        for (first, series) in self.series() {
            lines.extend(self.locate(first, self.pitch()));
            lines.push("add.u32 %slot, %offset, %stage;".to_owned());
            lines.extend(series.map(|(rows, unit)| staged(store, rows * self.pitch(), unit)));
        }
        lines
    }

    /// Each thread's accesses to its own row in shared memory.
    fn own_row(&self, store: bool) -> Vec<String> {
        let access = |(index, unit)| staged(store, index * self.unit_bytes(), unit);
        let point = format!("mad.lo.u32 %slot, %lane, {}, %stage;", self.pitch());
        let accesses = self.units().enumerate().map(access);
        [point].into_iter().chain(accesses).collect()
    }

    /// Access `i` of lane `l` is to unit `32 i + l` of the tile. This groups the accesses that are
    /// whole rows apart, and so share an address: the first, then each one's distance in rows.
    fn series(&self) -> impl Iterator<Item = (usize, impl Iterator<Item = (usize, &[String])>)> {
        let (units, lanes) = (self.units().len(), WARP as usize);
        let period = units / units.gcd(&lanes);
        (0..period).map(move |first| {
            let rows = (0..).step_by(period * lanes / units);
            (first, rows.zip(self.units().skip(first).step_by(period)))
        })
    }

    /// Finds the `%row` of this lane's access `index`, and its `%offset` in rows of `pitch` bytes.
    fn locate(&self, index: usize, pitch: usize) -> [String; 4] {
        let (units, bytes) = (self.units().len(), self.unit_bytes());
        let gap = pitch - units * bytes;
        [
            format!("add.u32 %offset, %lane, {};", index * WARP as usize),
            format!("div.u32 %row, %offset, {units};"),
            format!("mul.lo.u32 %offset, %offset, {bytes};"),
            format!("mad.lo.u32 %offset, %row, {gap}, %offset;"),
        ]
    }

    fn units(&self) -> std::slice::Chunks<'_, String> {
        self.registers.chunks(self.width)
    }

    fn unit_bytes(&self) -> usize {
        self.column.stride().min(4 * self.width)
    }

    /// With one unit a row, each lane already accesses its own.
    fn is_transposed(&self) -> bool {
        !self.is_shared && self.units().len() > 1
    }

    /// Bytes from row to row in shared memory: an odd count of units, so that no banks conflict.
    fn pitch(&self) -> usize {
        (self.units().len() | 1) * self.unit_bytes()
    }

    fn label(&self, verb: &str) -> String {
        let (words, column) = (self.words(), &self.column.parameter);
        format!("// {verb} words {words:?} of {column}")
    }
}

/// An access to shared memory, `offset` bytes past `%slot`.
fn staged(store: bool, offset: usize, registers: &[String]) -> String {
    let (kind, data) = vector(registers);
    if store {
        format!("st.shared.{kind} [%slot+{offset}], {data};")
    } else {
        format!("ld.shared.{kind} {data}, [%slot+{offset}];")
    }
}
