//! Shares a grid among the host's threads, and runs each block's warps in turn.

mod barrier;
mod descriptor;
mod endless;
mod fragments;
mod locate;
mod matrix;
mod meet;
mod memory;
mod rows;
mod transfer;
mod unset;
mod warp;
mod warpgroup;
mod watch;

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{LazyLock, Mutex, PoisonError};
use std::thread;

use self::transfer::Barriers;
use self::warp::Warp;
use self::watch::Watch;
use super::address::Region;
use super::code::Code;
use super::launch::{Bound, volume};
use super::{Buffer, Error, Kernel, Launch, Options};

/// What memory holds before it is written: not zero, which a faulty kernel might get away with.
const JUNK: u32 = 0xcdcd_cdcd;

static CORES: LazyLock<u64> =
    LazyLock::new(|| thread::available_parallelism().map_or(1, |cores| cores.get() as u64));

/// What every host thread of a launch sees. A task is a block or, if the kernel's warps never
/// meet, one warp.
struct Grid<'a> {
    code: &'a Code,
    launch: Launch,
    options: Options,
    has_given_notice: AtomicBool,
    global: Vec<(&'a Region, &'a Buffer)>,
    constant: Vec<(&'a Region, &'a Buffer)>,
    /// Held during `atom`, since a 64-bit one spans two words.
    atomics: Mutex<()>,
    warps_per_block: u64,
    warps_per_task: u64,
    next_task: AtomicU64,
    /// The first task that has failed, or else their count. Those after it stop.
    last_task: AtomicU64,
}

/// What one host thread gives the warps of its task.
struct Task<'a> {
    grid: &'a Grid<'a>,
    shared: Vec<(&'a Region, &'a Buffer)>,
    index: u64,
    /// Only for a kernel that has `wgmma`.
    watch: Option<Watch>,
    barriers: Barriers<'a>,
}

fn borrow(variables: &[(Region, Buffer)]) -> impl Iterator<Item = (&Region, &Buffer)> {
    variables.iter().map(|(region, buffer)| (region, buffer))
}

pub fn grid(kernel: &Kernel, launch: Launch, bound: &Bound) -> Result<(), Error> {
    let (code, globals) = (&kernel.code, &kernel.globals);
    let warps_per_block = volume(launch.block).div_ceil(32) as u64;
    let warps_meet = code.warps_meet || !code.shared.is_empty();
    let warps_per_task = if warps_meet { warps_per_block } else { 1 };
    let tasks = (volume(launch.grid) as u64).saturating_mul(warps_per_block / warps_per_task);
    let buffers = bound
        .buffers
        .iter()
        .map(|(region, buffer)| (region, *buffer));
    let grid = Grid {
        code,
        launch,
        options: kernel.options,
        has_given_notice: AtomicBool::new(false),
        global: borrow(&globals.global).chain(buffers).collect(),
        constant: borrow(&globals.constant)
            .chain(code.parameter_regions.iter().zip(&bound.values))
            .collect(),
        atomics: Mutex::new(()),
        warps_per_block,
        warps_per_task,
        next_task: AtomicU64::new(0),
        last_task: AtomicU64::new(tasks),
    };
    let failures = Mutex::new(Vec::new());
    let work = || {
        if let Err((task, error)) = grid.work((tasks / (*CORES * 64)).clamp(1, 64)) {
            grid.last_task.fetch_min(task, Relaxed);
            failures
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
                .push((task, error));
        }
    };
    thread::scope(|scope| {
        // If the host will not start a thread, the others do its share.
        (1..tasks.min(*CORES)).for_each(|_| drop(thread::Builder::new().spawn_scoped(scope, work)));
        work();
    });
    let failures = failures
        .into_inner()
        .unwrap_or_else(PoisonError::into_inner);
    failures
        .into_iter()
        .min_by_key(|failure| failure.0)
        .map_or(Ok(()), |failure| Err(failure.1))
}

impl Grid<'_> {
    /// Takes `batch` tasks at a time until none is left.
    fn work(&self, batch: u64) -> Result<(), (u64, Error)> {
        let shared = self.shared_memory().map_err(|error| (0, error))?;
        let mut task = Task {
            grid: self,
            shared: borrow(&shared).collect(),
            index: 0,
            watch: Watch::new(self.code),
            barriers: Barriers::default(),
        };
        let mut spare = Vec::new();
        loop {
            let first = self.next_task.fetch_add(batch, Relaxed);
            for index in first..first + batch {
                task.index = index;
                if task.is_cancelled() {
                    return Ok(());
                }
                let warps = index * self.warps_per_task..(index + 1) * self.warps_per_task;
                task.run(warps, &mut spare)
                    .map_err(|error| (index, error))?;
            }
        }
    }

    fn shared_memory(&self) -> Result<Vec<(Region, Buffer)>, Error> {
        let mut regions = self.code.shared.clone();
        if let Some(index) = self.code.dynamic_shared {
            regions[index].size = self.launch.shared_bytes as usize;
        }
        let allocate = |region: Region| Buffer::zeroed(region.size).map(|buffer| (region, buffer));
        regions.into_iter().map(allocate).collect()
    }
}

impl<'a> Task<'a> {
    fn is_cancelled(&self) -> bool {
        self.index >= self.grid.last_task.load(Relaxed)
    }

    /// A warp that has finished goes to `spare`, so that its rows are used again.
    fn run(&self, warps: Range<u64>, spare: &mut Vec<Warp<'a>>) -> Result<(), Error> {
        self.shared.iter().for_each(|(_, buffer)| buffer.fill(JUNK));
        let mut waiting = Vec::new();
        for index in warps {
            let mut warp = spare.pop().unwrap_or_else(|| Warp::new(self.grid.code));
            let per_block = self.grid.warps_per_block;
            warp.start(
                &self.grid.launch,
                index / per_block,
                (index % per_block) as u32,
            );
            warp.run(self)?;
            if warp.live == 0 {
                &mut *spare
            } else {
                &mut waiting
            }
            .push(warp);
        }
        while !waiting.is_empty() && !self.is_cancelled() {
            match self.barriers.has_changed.take() {
                true => waiting.iter_mut().for_each(Warp::wake),
                false => barrier::release_barriers(&mut waiting)?,
            }
            waiting.iter_mut().try_for_each(|warp| warp.run(self))?;
            spare.extend(waiting.extract_if(.., |warp| warp.live == 0));
        }
        if !waiting.is_empty() {
            return Ok(());
        }
        self.barriers.finish_block()?;
        (self.watch.iter()).try_for_each(|watch| watch.finish_block(self.index))
    }
}
