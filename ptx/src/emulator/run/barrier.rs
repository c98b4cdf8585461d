//! Where the warps of a block meet.

use super::rows::Lanes;
use super::warp::{Group, Warp};
use crate::emulator::{Error, ErrorKind};

impl Warp<'_> {
    pub fn wait_for_block(&mut self) {
        self.at_barrier.push(Group {
            at: self.at,
            lanes: self.rows.active,
        });
        self.activate(0);
    }

    /// The number of the barrier that a group waits at, and how many threads that waits for.
    fn barrier(&self, group: Group) -> (u32, u32) {
        let [barrier, threads, ..] = self.code.ops[group.at as usize].sources;
        let word = |row| self.rows.get(row).0[group.lanes.trailing_zeros() as usize];
        (word(barrier), word(threads))
    }

    /// The barrier that all of this warp is at, if there is one.
    fn arrival(&self) -> Option<(u32, u32)> {
        if !self.stalled.is_empty() {
            return None;
        }
        let barrier = self.barrier(self.at_barrier[0]);
        self.at_barrier
            .iter()
            .all(|&group| self.barrier(group) == barrier)
            .then_some(barrier)
    }

    fn ayes(&self) -> u32 {
        let predicate = |group: &Group| self.rows.get(self.code.ops[group.at as usize].sources[2]);
        self.at_barrier
            .iter()
            .map(|group| (predicate(group).mask() & group.lanes).count_ones())
            .sum()
    }

    fn pass_barrier(&mut self, counts: [u32; 2]) {
        while let Some(group) = self.at_barrier.pop() {
            self.activate(group.lanes);
            for (row, count) in self.code.ops[group.at as usize]
                .results
                .into_iter()
                .zip(counts)
            {
                self.rows.write(row, &Lanes([count; 32]));
            }
            self.park(group.at + 1, group.lanes);
        }
        self.activate(0);
    }
}

/// Opens a barrier that enough of `warps` have reached. They are all that is left of a block.
pub fn release_barriers(warps: &mut [Warp]) -> Result<(), Error> {
    let arrivals: Vec<_> = warps.iter().map(Warp::arrival).collect();
    for &barrier @ (_, threads) in arrivals.iter().flatten() {
        let needed = if threads == 0 {
            warps.len()
        } else {
            threads.div_ceil(32) as usize
        };
        let arrived = (0..warps.len()).filter(|&index| arrivals[index] == Some(barrier));
        let arrived: Vec<_> = arrived.take(needed).collect();
        if arrived.len() == needed {
            let ayes = arrived.iter().map(|&index| warps[index].ayes()).sum();
            let voters = arrived
                .iter()
                .map(|&index| warps[index].live.count_ones())
                .sum();
            arrived
                .iter()
                .for_each(|&index| warps[index].pass_barrier([ayes, voters]));
            return Ok(());
        }
    }
    if let Some(warp) = warps.iter_mut().find(|warp| !warp.stalled.is_empty()) {
        let group = warp.stalled[0];
        warp.at = group.at;
        let message = "this waits for a phase that never ends";
        return Err(warp.fail(ErrorKind::Deadlock, group.lanes, message));
    }
    let group = warps[0].at_barrier[0];
    warps[0].at = group.at;
    Err(warps[0].fail(
        ErrorKind::Deadlock,
        group.lanes,
        "this barrier waits for threads that never reach it",
    ))
}
