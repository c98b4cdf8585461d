//! The layout in which each thread computes one row, but a warp loads and stores its 32 rows together.
//!
//! Each column is cut into tiles of a few words of every row. A tile crosses global memory in whole
//! cache lines, and is transposed in shared memory. Tiles land just before the program reads them and
//! leave as soon as it has made them, so a chain of any length needs few registers.

use super::frame::Frame;
use super::tile::{Tile, Warp};
use crate::ir::{DeviceOp, Instruction, Statement, Value, Word, values};
use crate::target::{BLOCK, Staging, WARP};
use std::collections::{HashMap, HashSet, VecDeque};

/// The instructions of `body`, if it has no loop, guard or array.
pub fn straight_line(body: &[Statement]) -> Option<Vec<Instruction>> {
    let is_straight = body.iter().all(|each| matches!(each, Statement::Run(_)));
    is_straight.then(|| body.iter().flat_map(Statement::lines).copied().collect())
}

/// Decides where in the program each tile moves.
struct Schedule<'a> {
    warp: Warp<'a>,
    /// Those of the operands, then those of the results.
    tiles: Vec<Tile>,
    /// The tile that holds each word of an operand.
    homes: HashMap<Value, usize>,
    /// For each result, the tiles that have not left.
    leaving: Vec<std::ops::Range<usize>>,
    /// The tiles still to fetch, in the order of their first use.
    waiting: VecDeque<usize>,
    in_flight: Vec<usize>,
    ahead: usize,
}

/// Fills `frame`, whose program is `code`.
pub fn lay_out(frame: &Frame, code: &[Instruction], staging: Staging) {
    let (mut tiles, mut homes, mut leaving) = (Vec::new(), HashMap::new(), Vec::new());
    for (column, values) in &frame.operands {
        let words: Vec<Word> = values.iter().copied().map(Word::Value).collect();
        let home = |(index, &value)| (value, tiles.len() + index / staging.tile_words);
        homes.extend(values.iter().enumerate().map(home));
        tiles.extend(Tile::cut(frame, *column, &words, staging.tile_words));
    }
    for (column, words) in frame.results.iter().enumerate() {
        let first = tiles.len();
        tiles.extend(Tile::cut(frame, column, words, staging.tile_words));
        leaving.push(first..tiles.len());
    }
    // An operand's word is read by the code, or goes straight into a result.
    let mut seen = HashSet::new();
    let used = (code.iter().flat_map(Instruction::reads)).chain(frame.results.iter().flatten());
    let used = used.filter_map(|word| homes.get(&word.value()?).copied());
    let waiting = used.filter(|&tile| seen.insert(tile)).collect();

    let b = &frame.b;
    b.note("a row a thread; a warp moves its rows together, through shared memory");
    let bytes = tiles.iter().map(Tile::stage_bytes).fold(16, usize::max);
    let (thread, stages) = (b.thread(), b.reserve(bytes * BLOCK as usize / WARP));
    let (first, index) = (b.and(thread, (!31).into()), b.shift_right(thread, 5));
    let warp = Warp {
        frame,
        lane: b.digit(thread, 1, WARP),
        rows: b.device(DeviceOp::Rows(BLOCK), &[first], 1, BLOCK)[0],
        stage: b.element(stages, index, bytes),
    };
    let schedule = Schedule {
        warp,
        tiles,
        homes,
        leaving,
        waiting,
        in_flight: Vec::new(),
        ahead: staging.ahead,
    };
    schedule.interleave(code);
}

impl Schedule<'_> {
    fn interleave(mut self, code: &[Instruction]) {
        self.fetch_ahead();
        let mut made = HashSet::new();
        for instruction in code {
            self.store(|word| word.value().is_some_and(|value| made.contains(&value)));
            self.land(instruction.reads());
            made.extend(instruction.defines());
            self.warp.frame.b.append(*instruction);
        }
        self.store(|_| true);
    }

    fn fetch(&mut self, tile: usize) {
        self.waiting.retain(|&other| other != tile);
        self.in_flight.push(tile);
        self.tiles[tile].fetch(self.warp);
    }

    fn fetch_ahead(&mut self) {
        while let Some(&next) = self.waiting.front() {
            let words = |&tile: &usize| self.tiles[tile].words.len();
            if self.in_flight.iter().map(words).sum::<usize>() >= self.ahead {
                break;
            }
            self.fetch(next);
        }
    }

    /// Defines those of `words` that belong to operands.
    fn land(&mut self, words: &[Word]) {
        for value in values(words) {
            let Some(&tile) = self.homes.get(&value) else {
                continue;
            };
            if self.waiting.contains(&tile) {
                self.fetch(tile);
            }
            if let Some(position) = self.in_flight.iter().position(|&other| other == tile) {
                self.in_flight.remove(position);
                self.tiles[tile].land(self.warp);
                self.fetch_ahead();
            }
        }
    }

    /// Stores each result's next tiles, for as long as all their words are ready.
    fn store(&mut self, is_ready: impl Fn(&Word) -> bool) {
        for result in 0..self.leaving.len() {
            for tile in self.leaving[result].clone() {
                if !self.tiles[tile].words.iter().rev().all(&is_ready) {
                    break;
                }
                self.leaving[result].start += 1;
                self.land(&self.tiles[tile].words.clone());
                // The result may be the array of an operand, whose words there must be read first.
                for other in Vec::from(self.waiting.clone()) {
                    if self.tiles[other].may_overlap(&self.tiles[tile]) {
                        self.fetch(other);
                    }
                }
                self.tiles[tile].store(self.warp);
            }
        }
    }
}
