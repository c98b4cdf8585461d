//! How long a kernel takes for a count of rows.
//!
//! A kernel is cut into straight stretches, each with how often it runs. A stretch takes the time
//! that its warps need on their scheduler's pipes, or the latency of its longest chain of dependent
//! instructions if there are too few warps to hide that. Small batches are bound by the latter, and so
//! want many lanes for each row. Large ones are bound by the pipes or by memory, and want few.

use super::pressure::live_words;
use super::tuned::{convolution, pipes};
use super::{BLOCK, Cost, Machine};
use crate::ir::{
    self, Access, Array, ArrayId, Base, Device, Instruction, Op, Program, Statement, Value,
    arrays_in,
};
use std::collections::{BTreeSet, HashSet};

/// The registers of a scheduler, for each lane.
const REGISTER_FILE: usize = 512;
/// The most registers of a thread.
const MOST_REGISTERS: usize = 255;
/// The most warps of a scheduler.
const MOST_WARPS: usize = 16;

/// How a kernel's blocks cover a batch.
#[derive(Clone, Copy, Debug)]
pub struct Grid {
    /// The threads of one block.
    pub threads: u32,
    /// The wide products that take as long as a 16 x 16 x 8 tile of bytes on the tensor cores.
    pub products_per_tile: f64,
    /// The rows of one block.
    pub rows_per_block: u32,
    /// The bytes that a row moves.
    pub bytes_per_row: usize,
    /// The cache lines that its loads touch, counted again for each load.
    pub loads_per_row: f64,
    /// The same for its stores.
    pub stores_per_row: f64,
    /// Whether its products of matrices are convolutions, which have a price of their own.
    pub convolves: bool,
}

/// Straight-line code. Times are in clock cycles.
#[derive(Clone, Copy, Debug)]
struct Stretch {
    /// How often it runs.
    times: f64,
    cost: Cost,
    /// One warp's time on its scheduler.
    issue: f64,
    latency: f64,
}

impl Grid {
    /// The warps that a block gives to each scheduler.
    fn warps(self) -> usize {
        (self.threads / BLOCK) as usize
    }

    /// The most registers of a thread.
    fn registers(self) -> usize {
        (REGISTER_FILE / self.warps() / 8 * 8).min(MOST_REGISTERS)
    }

    /// How many blocks have room for so many `registers` in each thread.
    fn blocks_with(self, registers: usize) -> usize {
        REGISTER_FILE / registers.next_multiple_of(8) / self.warps()
    }

    /// How many of so many `live` words do not fit in registers.
    fn spilled(self, live: usize) -> usize {
        (live + pipes::OTHER_REGISTERS).saturating_sub(self.registers())
    }
}

/// The time of a kernel, as a function of its batch.
#[derive(Clone, Debug)]
pub struct Estimate {
    stretches: Vec<Stretch>,
    grid: Grid,
    multiprocessors: u32,
    /// How many registers a thread will have, roughly.
    pub registers: usize,
    /// The same for its bytes of local memory: arrays, and the words that do not fit in registers.
    pub frame_bytes: usize,
    /// How long its code is.
    pub instructions: usize,
    /// How many blocks a multiprocessor holds.
    pub resident: usize,
}

/// The greater of two times that overlap, though not perfectly.
fn overlapped(x: f64, y: f64) -> f64 {
    (x.powi(4) + y.powi(4)).sqrt().sqrt()
}

/// The words of those `arrays` that are local.
fn local_words(program: &Program, arrays: BTreeSet<ArrayId>) -> usize {
    let words = |array: ArrayId| match &program.arrays[array.0 as usize] {
        Array::Scratch(length) => length.expect_constant(),
        Array::Constant(_) => 0,
    };
    arrays.into_iter().map(words).sum()
}

/// Takes from the `cost` of `part` what ptxas saves. It makes one instruction of two logical ones if
/// one reads the other, and moves shifts to the left onto the multiplier while that has less to do.
fn as_ptxas_would(cost: &mut Cost, part: &[Statement]) {
    let mut logical = HashSet::new();
    let mut movable = 0;
    for line in part.iter().flat_map(Statement::lines) {
        match line.op {
            Op::And | Op::Or | Op::Xor => {
                if line.read_values().any(|value| logical.remove(&value)) {
                    cost.other -= 1;
                }
                logical.extend(line.defines());
            }
            Op::ShiftLeft => movable += 1,
            _ => {}
        }
    }
    for _ in 0..movable {
        if cost.adder() > cost.multiplier() {
            cost.other -= 1;
            cost.narrow += 1;
        }
    }
}

impl Estimate {
    /// For a kernel's `program`, without its dead code.
    pub fn new(program: &Program, grid: Grid, machine: Machine) -> Self {
        let mut walk = Walk {
            program,
            grid,
            ready: vec![0.0; program.value_count as usize],
            routines: Vec::new(),
            stretches: Vec::new(),
            live: Vec::new().into_iter(),
            most_live: 0,
        };
        for body in program.bodies() {
            walk.live = live_words(program, body).into_iter();
            walk.body(body, 1.0);
            walk.routines.push(std::mem::take(&mut walk.stretches));
        }
        let registers = (walk.most_live + pipes::OTHER_REGISTERS).min(grid.registers());
        let called = program.routines.iter().filter(|routine| !routine.is_inner);
        let of_routines = called.map(|routine| local_words(program, arrays_in(&routine.body)));
        let local = local_words(program, program.own_arrays()) + of_routines.max().unwrap_or(0);
        let by_registers = grid.blocks_with(registers);
        let by_memory = machine.shared_bytes / program.shared_areas.iter().sum::<usize>().max(1);
        Self {
            stretches: walk.routines.pop().expect("the kernel's own body"),
            grid,
            multiprocessors: machine.multiprocessors,
            registers,
            instructions: program
                .bodies()
                .flat_map(ir::walk)
                .flat_map(Statement::lines)
                .count(),
            frame_bytes: 4 * (local + grid.spilled(walk.most_live)),
            resident: by_registers.min(by_memory).clamp(1, MOST_WARPS),
        }
    }

    /// The same for one of the `passes` of a loop through rows, with its part of the code around that.
    pub fn for_one_of(mut self, passes: usize) -> Self {
        for stretch in &mut self.stretches {
            stretch.times /= passes as f64;
        }
        self
    }

    /// How many blocks would fit on a multiprocessor if a thread had so many `fewer` registers.
    pub fn resident_with(&self, fewer: usize) -> usize {
        self.grid.blocks_with(self.registers - fewer)
    }

    /// The time of a launch on `rows` rows, at the clock and the memory of an H100.
    pub fn seconds(&self, rows: u64) -> f64 {
        let blocks = rows.div_ceil(self.grid.rows_per_block.into());
        let each = blocks.div_ceil(self.multiprocessors.into());
        let waves = each / self.resident as u64;
        let rest = (each % self.resident as u64) as usize;
        let cycles = waves as f64 * self.cycles(self.resident) + self.cycles(rest);
        let moving = self.moving(rows, each);
        // With so few warps, there is often none that computes while another waits for its row.
        let cycles = if self.resident <= 2 {
            cycles.hypot(moving)
        } else {
            overlapped(cycles, moving)
        };
        pipes::LAUNCH_SECONDS + cycles / pipes::CLOCK
    }

    /// The cycles that memory needs for `rows` rows, of which a multiprocessor has up to `blocks` blocks.
    fn moving(&self, rows: u64, blocks: u64) -> f64 {
        let grid = self.grid;
        let for_bytes = grid.bytes_per_row as f64 / pipes::BYTES_PER_CYCLE;
        let in_all = overlapped(for_bytes, grid.stores_per_row * pipes::CYCLES_PER_FAR_STORE);
        let in_one = grid.loads_per_row * pipes::CYCLES_PER_LOAD
            + grid.stores_per_row * pipes::CYCLES_PER_STORE;
        let rows_of_one = (blocks * u64::from(grid.rows_per_block)).min(rows);
        overlapped(
            in_all * rows as f64 / f64::from(self.multiprocessors),
            in_one * rows_of_one as f64,
        )
    }

    /// Whether the kernel would take longer on the multiplier than on the adder.
    pub fn is_bound_by_the_multiplier(&self) -> bool {
        let lead = |stretch: &Stretch| {
            stretch.times * (stretch.cost.multiplier() as f64 - stretch.cost.adder() as f64)
        };
        self.stretches.iter().map(lead).sum::<f64>() > 0.0
    }

    /// The time of so many `blocks` on one multiprocessor.
    fn cycles(&self, blocks: usize) -> f64 {
        let warps = blocks * self.grid.warps();
        const _: () = assert!(BLOCK == 4 * 32, "a block has a warp for each scheduler");
        let time = |each: &Stretch| {
            let alone = overlapped(pipes::ALONE * each.issue, each.latency);
            each.times * overlapped(warps as f64 * each.issue, alone)
        };
        match warps {
            0 => 0.0,
            _ => self.stretches.iter().map(time).sum(),
        }
    }
}

struct Walk<'a> {
    program: &'a Program,
    grid: Grid,
    /// When each value of the current stretch is ready, and 0 for all others.
    ready: Vec<f64>,
    /// The stretches of one call of each routine so far.
    routines: Vec<Vec<Stretch>>,
    stretches: Vec<Stretch>,
    /// See [`live_words`].
    live: std::vec::IntoIter<usize>,
    most_live: usize,
}

/// What a statement or an instruction asks of the machine, beside the multiplier and the adder.
#[derive(Clone, Copy, Default)]
struct Demand {
    /// The words that each lane moves through the pipe of memory and shuffles.
    words: usize,
    /// Its work on the tensor cores, as a count of wide products that take as long.
    products: usize,
    /// The cycles for which it keeps its scheduler from all other work.
    cycles: f64,
    latency: f64,
}

impl Demand {
    fn moving(words: usize, latency: f64) -> Self {
        Self {
            words,
            products: 0,
            cycles: 0.0,
            latency,
        }
    }
}

impl Walk<'_> {
    fn body(&mut self, body: &[Statement], times: f64) {
        let is_control = |statement: &Statement| {
            use Statement::{Branch, Call, Loop};
            matches!(statement, Loop(_) | Branch(_) | Call(_))
        };
        for part in body.split_inclusive(is_control) {
            self.stretch(part, times);
            match &part[part.len() - 1] {
                Statement::Loop(looped) => {
                    // The greatest count stands for a loop that ends by an exit.
                    let known = looped.count.constant().map(|count| count as usize);
                    let known = known.filter(|&count| count < u32::MAX as usize);
                    let passes = known
                        .or(looped.usual_count)
                        .unwrap_or(pipes::UNKNOWN_PASSES);
                    self.body(&looped.body, times * passes as f64);
                }
                Statement::Branch(branch) => {
                    self.body(&branch.body, if branch.is_rare { 0.0 } else { times });
                }
                Statement::Call(call) => {
                    let each = |stretch: &Stretch| Stretch {
                        times: stretch.times * times,
                        ..*stretch
                    };
                    (self.stretches).extend(self.routines[call.routine.0].iter().map(each));
                }
                _ => {}
            }
        }
    }

    /// Prices `part`, of which only the last statement may hold others.
    fn stretch(&mut self, part: &[Statement], times: f64) {
        let mut cost = Cost::of_lines(part.iter().flat_map(Statement::lines));
        as_ptxas_would(&mut cost, part);
        let mut total = Demand::default();
        let mut live = 0;
        let mut defined = Vec::new();
        let mut add = |walk: &mut Self, reads: &[Value], defines: &[Value], demand: Demand| {
            let start = (reads.iter().map(|x| walk.ready[x.0 as usize])).fold(0.0, f64::max);
            for value in defines {
                walk.ready[value.0 as usize] = start + demand.latency;
            }
            defined.extend_from_slice(defines);
            total.words += demand.words;
            total.products += demand.products;
            total.cycles += demand.cycles;
            total.latency = total.latency.max(start + demand.latency);
            live = live.max(walk.live.next().expect("a count for each place"));
        };
        for statement in part {
            for line in statement.lines() {
                let flag = line.flag_in.map(|flag| flag.source);
                let reads = Vec::from_iter(line.read_values().chain(flag));
                add(self, &reads, &Vec::from_iter(line.defines()), of_line(line));
            }
            if !matches!(statement, Statement::Run(_)) {
                let demand = self.of_statement(statement);
                add(self, &statement.reads(), &statement.defines(), demand);
            }
        }
        for value in defined {
            self.ready[value.0 as usize] = 0.0;
        }
        if times == 0.0 {
            return;
        }
        self.most_live = self.most_live.max(live);
        let moving = pipes::CYCLES_PER_WORD * total.words
            + pipes::CYCLES_PER_SPILL * self.grid.spilled(live);
        cost.wide += total.products;
        self.stretches.push(Stretch {
            times,
            cost,
            issue: overlapped(cost.cycles() as f64 / 10.0 + total.cycles, moving as f64),
            latency: total.latency + pipes::BRANCH,
        });
    }

    fn of_statement(&self, statement: &Statement) -> Demand {
        match statement {
            Statement::Device(device)
                if self.grid.convolves
                    && let Some(demand) = in_convolution(device) =>
            {
                demand
            }
            Statement::Load(_, array, _) => match self.program.arrays[array.0 as usize] {
                Array::Scratch(_) => Demand::moving(1, pipes::NEAR_LOAD),
                Array::Constant(_) => Demand::moving(1, 2.0 * pipes::NEAR_LOAD),
            },
            Statement::Store(..) => Demand::moving(1, 0.0),
            Statement::Call(call) if self.program.routines[call.routine.0].is_inner => {
                Demand::moving(0, pipes::BRANCH)
            }
            Statement::Call(call) => Demand::moving(call.arguments.len(), pipes::BRANCH),
            Statement::Device(Device::Load(values, access)) => match access.base {
                Base::Global(_) => Demand::moving(values.len(), pipes::FAR_LOAD),
                Base::Shared(_) => Demand::moving(values.len(), pipes::NEAR_LOAD),
            },
            Statement::Device(Device::Restore(values, _)) => {
                Demand::moving(values.len(), pipes::FAR_LOAD)
            }
            Statement::Device(Device::Store(_, words)) => Demand::moving(words.len(), 0.0),
            Statement::Device(Device::LoadMatrices(..)) => Demand {
                products: pipes::PRODUCTS_PER_LOAD,
                ..Demand::moving(0, pipes::NEAR_LOAD)
            },
            Statement::Device(device) if device.tiles() > 0 => Demand {
                products: (self.grid.products_per_tile * device.tiles() as f64).ceil() as usize,
                ..Demand::moving(0, pipes::NEAR_LOAD)
            },
            _ => Demand::default(),
        }
    }
}

/// What `device` asks for, if it is part of a convolution.
fn in_convolution(device: &Device) -> Option<Demand> {
    let access = |words: usize, latency: f64| Demand {
        cycles: convolution::CYCLES_PER_ACCESS,
        ..Demand::moving(words, latency)
    };
    let is_shared = |access: &Access| matches!(access.base, Base::Shared(_));
    Some(match device {
        Device::WarpProduct(_) => Demand {
            cycles: convolution::CYCLES_PER_TILE * device.tiles() as f64,
            ..Demand::moving(0, convolution::LATENCY)
        },
        Device::LoadMatrices(values, _) => access(values.len(), convolution::LATENCY),
        Device::Load(values, at) if is_shared(at) => access(values.len(), convolution::LATENCY),
        Device::Store(at, words) if is_shared(at) => access(words.len(), 0.0),
        _ => return None,
    })
}

fn of_line(line: &Instruction) -> Demand {
    match line.op {
        Op::Shuffle | Op::WarpSum => Demand::moving(1, pipes::SHUFFLE),
        Op::Ballot | Op::LeadingZeros | Op::CountOnes | Op::ReverseBits => {
            Demand::moving(0, pipes::BALLOT)
        }
        _ => Demand::moving(0, pipes::ARITHMETIC),
    }
}
