//! One warp: which of its lanes run next, and the operations that are not plain arithmetic.

use std::collections::HashMap;
use std::sync::atomic::{Ordering, fence};

use super::rows::{Lanes, Rows, each};
use super::unset::Origin;
use super::warpgroup::Pipeline;
use super::{JUNK, Task};
use crate::emulator::claim::Claim;
use crate::emulator::code::{Code, Kind, ONES, Op, Row, Scalar, Special, ZERO};
use crate::emulator::launch::volume;
use crate::emulator::scalar::low_bits;
use crate::emulator::{Error, ErrorKind, Launch};

/// Lanes that are at the same operation.
#[derive(Clone, Copy)]
pub struct Group {
    pub at: u32,
    pub lanes: u32,
}

pub struct Warp<'a> {
    pub code: &'a Code,
    pub rows: Rows,
    /// The operation that the active lanes are at.
    pub at: u32,
    /// The lanes that have not exited.
    pub live: u32,
    /// Lanes that can run, furthest ahead first.
    parked: Vec<Group>,
    /// Lanes that wait for others in this warp, and those that wait for the block.
    pub at_warp_sync: Vec<Group>,
    pub at_barrier: Vec<Group>,
    /// Lanes that wait for a phase of an mbarrier to end.
    pub stalled: Vec<Group>,
    /// Where each row got its unset value from, if that was by a copy.
    pub origins: HashMap<Row, Origin>,
    pub pipeline: Pipeline,
    pub steps: u64,
    /// The steps at which its loop was last seen to have a way out.
    pub last_look: u64,
    block: u64,
    pub first_thread: u32,
}

/// The x, y and z of a linear index.
fn coordinates(index: u64, [width, height, _]: [u32; 3]) -> [u32; 3] {
    let (width, height) = (u64::from(width), u64::from(height));
    if index < width {
        return [index as u32, 0, 0];
    }
    [
        index % width,
        index / width % height,
        index / width / height,
    ]
    .map(|axis| axis as u32)
}

impl<'a> Warp<'a> {
    pub fn new(code: &'a Code) -> Self {
        let mut values = vec![Lanes([JUNK; 32]); code.initially_set.len()];
        for &(row, word) in code.literals.iter().chain(&[(ZERO, 0)]) {
            values[row as usize] = Lanes([word; 32]);
        }
        Self {
            code,
            rows: Rows {
                values,
                set: code.initially_set.clone(),
                active: 0,
                is_whole: true,
            },
            at: 0,
            live: 0,
            parked: Vec::new(),
            at_warp_sync: Vec::new(),
            at_barrier: Vec::new(),
            stalled: Vec::new(),
            origins: HashMap::new(),
            pipeline: Pipeline::default(),
            steps: 0,
            last_look: 0,
            block: 0,
            first_thread: 0,
        }
    }

    /// Becomes warp `index` of `block`, at the start of the kernel.
    pub fn start(&mut self, launch: &Launch, block: u64, index: u32) {
        (self.block, self.first_thread) = (block, 32 * index);
        (self.steps, self.last_look) = (0, 0);
        self.live = low_bits(volume(launch.block) as u32 - self.first_thread) as u32;
        self.rows.set.copy_from_slice(&self.code.initially_set);
        self.origins.clear();
        self.pipeline = Pipeline::default();
        self.park(self.code.start, self.live);
        let block = coordinates(block, launch.grid);
        for &(row, special) in &self.code.specials {
            self.rows.values[row as usize] = Lanes::from_fn(|lane| match special {
                Special::Thread(axis) => {
                    coordinates(u64::from(self.first_thread) + lane as u64, launch.block)[axis]
                }
                Special::BlockSize(axis) => launch.block[axis],
                Special::Block(axis) => block[axis],
                Special::GridSize(axis) => launch.grid[axis],
                Special::Warp => index,
                Special::DynamicShared => launch.shared_bytes,
                Special::OfLane(value) => value(lane as u32),
            });
        }
    }

    /// An error at the current operation, in the first of `lanes`.
    pub fn fail(&self, kind: ErrorKind, lanes: u32, message: impl Into<String>) -> Error {
        let thread = Some((self.block, self.first_thread + lanes.trailing_zeros()));
        Error {
            thread,
            ..Error::new(kind, message).at(self.code.lines[self.at as usize])
        }
    }

    /// Lets `lanes` go on from `at` when their turn comes.
    pub fn park(&mut self, at: u32, lanes: u32) {
        if lanes == 0 {
            return;
        }
        match self.parked.binary_search_by(|group| at.cmp(&group.at)) {
            Ok(index) => self.parked[index].lanes |= lanes,
            Err(index) => self.parked.insert(index, Group { at, lanes }),
        }
    }

    pub fn activate(&mut self, lanes: u32) {
        self.rows.active = lanes;
        self.rows.is_whole = lanes == self.live;
    }

    fn exit(&mut self, lanes: u32) {
        self.live &= !lanes;
        self.activate(self.rows.active & !lanes);
        // Lanes that waited for these need wait no longer.
        while let Some(group) = self.at_warp_sync.pop() {
            self.park(group.at, group.lanes);
        }
    }

    /// Runs until every lane has exited or waits for other warps.
    pub fn run(&mut self, task: &Task) -> Result<(), Error> {
        let ops = &self.code.ops[..];
        loop {
            let meeting = self
                .parked
                .last()
                .map_or(ops.len() as u32, |group| group.at);
            if self.rows.active == 0 || self.at >= meeting {
                self.park(self.at, self.rows.active);
                let Some(group) = self.parked.pop() else {
                    return self.check_none_waits();
                };
                self.at = group.at;
                self.activate(group.lanes);
                continue;
            }
            let done = self.rows.compute(&ops[self.at as usize..meeting as usize]);
            self.at += done as u32;
            self.steps += done as u64;
            if self.at < meeting {
                self.steps += 1;
                self.at = self.step(&ops[self.at as usize], task)?;
            }
        }
    }

    /// Returns where the lanes that are still active go next.
    fn step(&mut self, op: &Op, task: &Task) -> Result<u32, Error> {
        let (code, active, [a, b, c, f]) = (self.code, self.rows.active, op.sources);
        match op.kind {
            Kind::Move | Kind::Select => self.require(&[c])?,
            Kind::Shuffle(_) => self.require(&[b, c, f])?,
            Kind::Matrix(_) => {}
            _ => self.require(&op.sources)?,
        }
        match op.kind {
            Kind::Branch(target) => return self.branch(target, [a, b], task),
            Kind::Return => self.go_back(a),
            Kind::Exit => self.exit(active),
            Kind::Trap => return Err(self.fail(ErrorKind::Trap, active, "the kernel ran `trap`")),
            Kind::Refuse(index) => {
                return Err(self.fail(
                    ErrorKind::Unsupported,
                    active,
                    &code.refusals[index as usize],
                ));
            }
            Kind::Check(index) => self.check(&code.claims[index as usize])?,
            Kind::Forget => self.forget(op.results),
            Kind::Scalar(index) => self.scalar(&code.scalars[index as usize], op.results)?,
            Kind::Load(index) => self.load(&code.accesses[index as usize], [a, b], task)?,
            Kind::Store(index) | Kind::Atomic(index) => {
                let access = &code.accesses[index as usize];
                match op.kind {
                    Kind::Store(_) => self.store(access, [a, b], task)?,
                    _ => self.atomic(access, [a, b], task)?,
                }
                self.note_store(access, [a, b], active, task);
            }
            Kind::ProxyFence => task.watch.iter().for_each(|watch| watch.proxy_fence()),
            Kind::Matrix(matrix) => self.matrix(matrix, op, task)?,
            Kind::Paced(index) => self.pace(&code.paced[index as usize], c, task)?,
            Kind::Fence => fence(Ordering::SeqCst),
            Kind::ActiveMask => self.rows.write(op.results[0], &Lanes([active; 32])),
            Kind::WarpBarrier | Kind::Shuffle(_) | Kind::Ballot(_) | Kind::Reduce(_) => {
                self.exchange(op)?
            }
            Kind::BlockBarrier => self.wait_for_block(),
            // Other arithmetic comes here only with an unset source, and has failed above.
            _ => self.copy_unset(op),
        }
        Ok(self.at + 1)
    }

    fn branch(&mut self, target: u32, [a, b]: [Row; 2], task: &Task) -> Result<u32, Error> {
        let (active, next) = (self.rows.active, self.at + 1);
        let taken = active & (self.rows.get(a).mask() ^ if b == ONES { u32::MAX } else { 0 });
        if taken == 0 {
            return Ok(next);
        }
        if target < next {
            self.check_loop(target, taken, task)?;
        }
        if self.code.ops[target as usize].kind == Kind::Exit {
            self.exit(taken);
        } else if taken == active {
            return Ok(target);
        } else {
            self.park(target, taken);
            self.activate(active & !taken);
        }
        Ok(next)
    }

    /// A claim on words that are not all set yet says nothing.
    fn check(&self, claim: &Claim) -> Result<(), Error> {
        let set = |lanes: u32, &row: &Row| lanes & self.rows.set[row as usize];
        let mut lanes = each(claim.rows.iter().fold(self.rows.active, set));
        let Some(lane) = lanes.find(|&lane| !claim.holds(|row| self.rows.get(row).0[lane])) else {
            return Ok(());
        };
        let words = Vec::from_iter(claim.rows.iter().map(|&row| self.rows.get(row).0[lane]));
        let message = format!("`{}` does not hold of the words {words:x?}", claim.text);
        Err(self.fail(ErrorKind::FalseHint, 1 << lane, message))
    }

    fn go_back(&mut self, return_address: Row) {
        for lane in each(self.rows.active) {
            self.park(self.rows.get(return_address).0[lane], 1 << lane);
        }
        self.activate(0);
    }

    fn scalar(&mut self, scalar: &Scalar, results: [Row; 2]) -> Result<(), Error> {
        self.require(scalar.sources.as_flattened())?;
        let (mut values, mut unspecified) = ([0; 32], 0);
        let (sources, mask) = (self.rows.wide(scalar.sources), low_bits(scalar.result_bits));
        for lane in each(self.rows.active) {
            match (scalar.compute)(scalar.ty, sources(lane)) {
                Some(value) => values[lane] = value & mask,
                None => unspecified |= 1 << lane,
            }
        }
        drop(sources);
        for (row, shift) in results.into_iter().zip([0, 32]) {
            self.rows
                .write(row, &Lanes::from_fn(|lane| (values[lane] >> shift) as u32));
            self.leave_unset(row, unspecified, Origin::Division(self.at));
        }
        Ok(())
    }
}
