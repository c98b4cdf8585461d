//! The layout in which each thread computes one row, but a warp loads and stores its 32 rows together.
//!
//! Each column is cut into tiles of a few words of every row. A tile crosses global memory in whole
//! cache lines, and is transposed in shared memory. Tiles land just before the program reads them and
//! leave as soon as it has made them, so a chain of any length needs few registers.

use super::module::{Column, Module, WARP, WARP_TARGET, columns, text_lines};
use super::tile::Tile;
use super::{BLOCK, Kernel, Options};
use crate::ir::{Instruction, Program, Statement, Value, Word};
use crate::print::ptx::Body;
use carry_chain_syntax::{Error, Spec};
use std::collections::{HashMap, HashSet, VecDeque};

/// How a staged kernel moves its rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Staging {
    /// The most words of a row in one tile, a multiple of 4.
    pub tile_words: usize,
    /// How many words each thread keeps in flight from global memory.
    pub ahead: usize,
}

impl Default for Staging {
    /// The fastest on an H100. Tiles of two cache lines matter from 2048 bits.
    fn default() -> Self {
        Self {
            tile_words: 64,
            ahead: 64,
        }
    }
}

/// The instructions in each line of the text of `program`, if it has no loop, guard or array.
pub fn straight_line(program: &Program) -> Option<Vec<&[Instruction]>> {
    let mut instructions = Vec::new();
    for statement in &program.body {
        let Statement::Run(run) = statement else {
            return None;
        };
        let lines = crate::print::ptx::lines(run, &|_| String::new());
        instructions.extend(lines.into_iter().map(|line| line.0));
    }
    Some(instructions)
}

/// The kernel around `program`, whose instructions are `code`.
pub fn kernel(
    spec: &Spec,
    program: &Program,
    code: &[&[Instruction]],
    name: &str,
    options: &Options,
    staging: Staging,
) -> Result<Kernel, Error> {
    let body = crate::print::ptx::body(program, false);
    let (results, operands) = columns(spec, program, name);
    let mut schedule = Schedule::new(program, &body, [&results, &operands], options, staging);
    schedule.queue(code);

    let tiles = || schedule.tiles.iter();
    let stage = tiles().map(Tile::stage_bytes).max().unwrap_or(0).max(16);
    let mut lines = body.declarations.clone();
    lines.extend(prologue(name, stage));
    for (index, column) in operands.iter().enumerate() {
        lines.extend(column.point((!options.is_shared(index)).then_some("%first")));
    }
    for column in &results {
        lines.extend(column.point(Some("%first")));
    }
    lines.extend(schedule.interleave(&body.lines, code));
    lines.push("ret;".to_owned());

    let mut header = program.header.clone();
    header.push("a row a thread; a warp moves its rows together, through shared memory".to_owned());
    let module = Module {
        header: &header,
        target: WARP_TARGET,
        name,
        columns: results.iter().chain(&operands).collect(),
        directives: vec![format!(".maxntid {BLOCK}, 1, 1")],
        lines,
    };
    module.kernel(1)
}

/// Finds the warp's `%first` row, how many `%rows` it has, and its `%stage` of `stage` bytes.
fn prologue(name: &str, stage: usize) -> Vec<String> {
    let bytes = stage * (BLOCK / WARP) as usize;
    text_lines(&format!(
        ".reg .u32 %block, %thread, %lane, %rows, %stage, %row, %offset, %slot;
.reg .u64 %first, %count, %pointer;
.reg .pred %past, %within;
.shared .align 16 .u8 $stages[{bytes}];

mov.u32 %block, %ctaid.x;
mov.u32 %thread, %tid.x;
and.b32 %lane, %thread, 31;
sub.u32 %thread, %thread, %lane;
cvt.u64.u32 %first, %thread;
mad.wide.u32 %first, %block, {BLOCK}, %first;
ld.param.u64 %count, [{name}_count];
setp.ge.u64 %past, %first, %count;
@%past ret;
sub.u64 %count, %count, %first;
min.u64 %count, %count, 32;
cvt.u32.u64 %rows, %count;
mov.u32 %stage, $stages;
shr.u32 %thread, %thread, 5;
mad.lo.u32 %stage, %thread, {stage}, %stage;"
    ))
}

/// Decides where in the program each tile moves.
struct Schedule<'a> {
    /// Those of the operands, then those of the results.
    tiles: Vec<Tile<'a>>,
    /// The tile that holds each word of an operand.
    homes: HashMap<Value, usize>,
    /// For each result, the tiles that have not left, with their words.
    leaving: Vec<VecDeque<(usize, &'a [Word])>>,
    /// The tiles still to fetch, in the order of their first use.
    waiting: VecDeque<usize>,
    in_flight: Vec<usize>,
    ahead: usize,
    lines: Vec<String>,
}

impl<'a> Schedule<'a> {
    fn new(
        program: &'a Program,
        body: &'a Body,
        [results, operands]: [&'a [Column]; 2],
        options: &Options,
        staging: Staging,
    ) -> Self {
        let (mut tiles, mut homes, mut leaving) = (Vec::new(), HashMap::new(), Vec::new());
        let cut = |column, registers, shared| {
            Tile::cut(
                column,
                registers,
                staging.tile_words,
                options.aligned,
                shared,
            )
        };
        for (index, column) in operands.iter().enumerate() {
            let values = program.operands[index].storage.words();
            for tile in cut(column, &body.operands[index], options.is_shared(index)) {
                homes.extend(values[tile.words()].iter().map(|&x| (x, tiles.len())));
                tiles.push(tile);
            }
        }
        for (index, column) in results.iter().enumerate() {
            let mut queue = VecDeque::new();
            for tile in cut(column, &body.results[index], false) {
                queue.push_back((tiles.len(), &program.results[index].words()[tile.words()]));
                tiles.push(tile);
            }
            leaving.push(queue);
        }
        Self {
            tiles,
            homes,
            leaving,
            waiting: VecDeque::new(),
            in_flight: Vec::new(),
            ahead: staging.ahead,
            lines: Vec::new(),
        }
    }

    /// Lines up the tiles that `code` reads, or that go straight into a result.
    fn queue(&mut self, code: &[&[Instruction]]) {
        let read = code.iter().copied().flatten().flat_map(Instruction::reads);
        let copied = self.leaving.iter().flatten().flat_map(|tile| tile.1);
        let mut seen = HashSet::new();
        self.waiting = (read.chain(copied))
            .filter_map(|word| self.homes.get(&word.value()?).copied())
            .filter(|&tile| seen.insert(tile))
            .collect();
    }

    /// `text`, which prints `code`, with the moves in their places.
    fn interleave(mut self, text: &[String], code: &[&[Instruction]]) -> Vec<String> {
        self.fetch_ahead();
        let (mut code, mut made) = (code.iter(), HashSet::new());
        for line in text {
            let is_instruction = !line.is_empty() && !line.starts_with("//");
            let Some(&instructions) = is_instruction.then(|| code.next()).flatten() else {
                self.lines.push(line.clone());
                continue;
            };
            // Registers for a result's constant words are set at the end of the text.
            if !made.contains(&instructions[0].destination) {
                self.store(|word| word.value().is_some_and(|value| made.contains(&value)));
            }
            for instruction in instructions {
                self.land(instruction.reads());
                made.extend(instruction.defines());
            }
            self.lines.push(line.clone());
        }
        self.store(|_| true);
        self.lines
    }

    fn fetch(&mut self, tile: usize) {
        self.waiting.retain(|&other| other != tile);
        self.in_flight.push(tile);
        self.lines.extend(self.tiles[tile].fetch());
    }

    fn fetch_ahead(&mut self) {
        while let Some(&next) = self.waiting.front() {
            let words = |&tile: &usize| self.tiles[tile].words().len();
            if self.in_flight.iter().map(words).sum::<usize>() >= self.ahead {
                break;
            }
            self.fetch(next);
        }
    }

    /// Brings those of `words` that belong to operands into their registers.
    fn land(&mut self, words: &[Word]) {
        for value in words.iter().filter_map(|word| word.value()) {
            let Some(&tile) = self.homes.get(&value) else {
                continue;
            };
            if self.waiting.contains(&tile) {
                self.fetch(tile);
            }
            if let Some(position) = self.in_flight.iter().position(|&other| other == tile) {
                self.in_flight.remove(position);
                self.lines.extend(self.tiles[tile].land());
                self.fetch_ahead();
            }
        }
    }

    /// Stores each result's next tiles, for as long as all their words are ready.
    fn store(&mut self, is_ready: impl Fn(&Word) -> bool) {
        for result in 0..self.leaving.len() {
            let is_whole = |tile: &mut (usize, &[Word])| tile.1.iter().rev().all(&is_ready);
            while let Some((tile, words)) = self.leaving[result].pop_front_if(is_whole) {
                self.land(words);
                // The result may be the array of an operand, whose words there must be read first.
                for other in Vec::from(self.waiting.clone()) {
                    if self.tiles[other].may_overlap(&self.tiles[tile]) {
                        self.fetch(other);
                    }
                }
                self.lines.extend(self.tiles[tile].store());
            }
        }
    }
}
