//! The layout in which each thread computes one row, but a warp loads and stores its 32 rows together.
//!
//! Each column is cut into tiles of a few words of every row. A tile crosses global memory in whole
//! cache lines, and is transposed in shared memory. Tiles land just before the code reads them and
//! leave as soon as it has made them, so a chain of any length needs few registers.

mod tile;

use super::frame::{Failure, Frame, Job, Place};
use crate::ir::{Instruction, Special, Statement, Value, Word, values};
use crate::machine::tuned::rows::PRODUCTS_PER_WORD;
use crate::machine::{BLOCK, Cost, WARP};
use crate::passes::needed_for;
use crate::schedule::Refusal;
use std::collections::{HashMap, HashSet, VecDeque};
use std::ops::Range;
use tile::{Tile, Warp};

/// Decides where in the code each tile moves.
struct Mover<'a> {
    warp: Warp<'a>,
    /// Those of the operands, then those of the results.
    tiles: Vec<Tile<'a>>,
    /// The tile that holds each word of an operand.
    homes: HashMap<Value, usize>,
    /// For each result, the tiles that have not left.
    leaving: Vec<Range<usize>>,
    /// The tiles still to fetch, in the order of their first use.
    waiting: VecDeque<usize>,
    in_flight: Vec<usize>,
    /// How many words each thread keeps in flight from global memory.
    ahead: usize,
}

/// Runs `job` on a row in each thread, with tiles of up to `tile_words` words.
pub fn lay_out(frame: &Frame, job: &dyn Job, tile_words: usize) -> Result<(), Failure> {
    let b = frame.b;
    let mut tiles = Vec::new();
    let mut homes = HashMap::new();
    let mut operands = Vec::new();
    for column in frame.operands {
        let values = frame.declare(column, column.row_words());
        let home = |(index, &value)| (value, tiles.len() + index / tile_words);
        homes.extend(values.iter().enumerate().map(home));
        let own = frame.whole(column, &values);
        tiles.extend(Tile::cut(column, &own.concat(), tile_words));
        operands.push(own);
    }
    let thread = b.special(Special::Thread, BLOCK - 1);
    let first = frame.row_or_exit(BLOCK.into(), b.and(thread, (!31).into()));
    let lane = b.digit(thread, 1, WARP);
    let row = b.long_element(first, lane, 1);
    let (body, results) = b.detached(|| job.compute(b, row, &operands));
    let results = results?;
    let result_words = results.concat().concat();
    let body = b.inspect(|program| needed_for(program, body, &result_words));
    let code = straight_line(&body, homes.len() + result_words.len())?;
    let mut leaving = Vec::new();
    for (column, own) in frame.results.iter().zip(&results) {
        let first = tiles.len();
        tiles.extend(Tile::cut(column, &own.concat(), tile_words));
        leaving.push(first..tiles.len());
    }
    // An operand's word is read by the code, or goes straight into a result.
    let mut seen = HashSet::new();
    let used = (code.iter().flat_map(Instruction::reads)).chain(&result_words);
    let used = used.filter_map(|word| homes.get(&word.value()?).copied());
    let waiting = used.filter(|&tile| seen.insert(tile)).collect();

    let bytes = tiles.iter().map(Tile::stage_bytes).fold(16, usize::max);
    let stages = b.reserve(bytes * BLOCK as usize / WARP);
    let warp = Warp {
        frame,
        first,
        lane,
        rows: frame.rows_from(first, BLOCK),
        stage: b.element(stages, b.shift_right(thread, 5), bytes),
    };
    let mut mover = Mover {
        warp,
        tiles,
        homes,
        leaving,
        waiting,
        in_flight: Vec::new(),
        ahead: tile_words,
    };
    mover.interleave(&code);
    mover.land(&result_words);
    let place = Place {
        row,
        exists: b.less(warp.lane, warp.rows),
    };
    job.finish(b, place, &results);
    Ok(())
}

/// The instructions of `body`, if that waits for the `moved` words of its row.
fn straight_line(body: &[Statement], moved: usize) -> Result<Vec<Instruction>, Failure> {
    let refuse = |reason| {
        Err(Failure::Schedule(Refusal::new(
            "tiles in shared memory",
            reason,
        )))
    };
    if !body.iter().all(|each| matches!(each, Statement::Run(_))) {
        return refuse("the code has loops, branches, tables or ranges");
    } else if Cost::of_body(body).wide > PRODUCTS_PER_WORD * moved {
        return refuse("the code waits for the multiplier, not for memory");
    }
    Ok(body.iter().flat_map(Statement::lines).copied().collect())
}

impl Mover<'_> {
    fn interleave(&mut self, code: &[Instruction]) {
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
