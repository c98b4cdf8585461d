//! Where threads meet: shuffles, votes and barriers.

use super::rows::{Lanes, each, truth, vectorized};
use super::unset::Origin;
use super::warp::{Group, Warp};
use crate::emulator::code::{Kind, ONES, Op, Row, Shuffle};
use crate::emulator::{Error, ErrorKind};

impl Warp<'_> {
    /// Runs a warp-wide operation if all its members are here, and otherwise waits for them.
    pub fn exchange(&mut self, op: &Op) -> Result<(), Error> {
        let (at, members) = (self.at, op.sources[3]);
        if let Some(index) = self.at_warp_sync.iter().position(|group| group.at == at) {
            let earlier = self.at_warp_sync.swap_remove(index);
            self.activate(self.rows.active | earlier.lanes);
        }
        let (active, needed) = (self.rows.active, self.needed(members)?);
        let mut missing = needed & self.live & !active;
        if missing != 0 && op.kind == Kind::WarpBarrier {
            missing = self.meet_at_other_barriers(missing);
        }
        if missing != 0 {
            self.at_warp_sync.push(Group { at, lanes: active });
            self.activate(0);
        } else if let Kind::Shuffle(mode) = op.kind {
            vectorized(
                #[inline(always)]
                || self.shuffle(mode, op),
            );
        } else if op.kind == Kind::Ballot {
            let (ayes, members) = (self.rows.get(op.sources[0]).mask(), *self.rows.get(members));
            for (row, lanes) in op.results.into_iter().zip([active & ayes, active]) {
                self.rows
                    .write(row, &Lanes::from_fn(|lane| members.0[lane] & lanes));
            }
        }
        Ok(())
    }

    /// Every lane that an active lane names in its member mask.
    fn needed(&self, members: Row) -> Result<u32, Error> {
        if members == ONES {
            return Ok(u32::MAX);
        }
        let (active, members) = (self.rows.active, self.rows.get(members));
        match active & !members.mask() {
            0 => Ok(each(active).fold(0, |needed, lane| needed | members.0[lane])),
            outsiders => Err(self.fail(
                ErrorKind::Invalid,
                outsiders,
                "the thread is not in its own member mask",
            )),
        }
    }

    /// One `bar.warp.sync` pairs with any other. Returns the lanes that are still missing.
    fn meet_at_other_barriers(&mut self, missing: u32) -> u32 {
        let ops = &self.code.ops;
        let is_partner = |group: &Group| {
            ops[group.at as usize].kind == Kind::WarpBarrier && group.lanes & missing != 0
        };
        let partners = self.at_warp_sync.iter().filter(|group| is_partner(group));
        let absent = partners.fold(missing, |absent, group| absent & !group.lanes);
        if absent == 0 {
            let partners: Vec<_> = self
                .at_warp_sync
                .extract_if(.., |group| is_partner(group))
                .collect();
            partners
                .iter()
                .for_each(|group| self.park(group.at + 1, group.lanes));
        }
        absent
    }

    #[inline(always)]
    fn shuffle(&mut self, mode: Shuffle, op: &Op) {
        let [value, choice, limits, members] = op.sources;
        let (choice, limits) = (&self.rows.get(choice).0, &self.rows.get(limits).0);
        let is = |other: Shuffle| truth(mode == other) as i32;
        let (up, down) = (is(Shuffle::Up), is(Shuffle::Down));
        let (butterfly, indexed) = (is(Shuffle::Butterfly), is(Shuffle::Index));
        let [sources, in_range] = Lanes::pair(
            #[inline(always)]
            |index| {
                let (lane, choice) = (index as i32, choice[index] as i32 & 31);
                let (clamp, segment) =
                    (limits[index] as i32 & 31, (limits[index] >> 8) as i32 & 31);
                let bound = lane & segment | clamp & !segment;
                let source = up & lane.wrapping_sub(choice)
                    | down & lane.wrapping_add(choice)
                    | butterfly & (lane ^ choice)
                    | indexed & (lane & segment | choice & !segment);
                // An upward shuffle's bound is the lowest lane, and the complement reverses order.
                let in_range = source ^ up <= bound ^ up;
                (
                    if in_range { source } else { lane } as u32 % 32,
                    truth(in_range),
                )
            },
        );
        let source = |lane: usize| sources.0[lane] as usize % 32;
        let values = &self.rows.get(value).0;
        let result = Lanes::from_fn(
            #[inline(always)]
            |lane| values[source(lane)],
        );
        let (active, unset) = (self.rows.active, self.rows.unset(value));
        let (mut strangers, mut empty) = (0, 0);
        if active != u32::MAX || members != ONES || unset != 0 {
            let members = &self.rows.get(members).0;
            strangers = active
                & Lanes::from_fn(|lane| truth(members[lane] & active & 1 << source(lane) == 0))
                    .mask();
            empty = active & Lanes::from_fn(|lane| truth(unset & 1 << source(lane) != 0)).mask();
        }
        let [d, p] = op.results;
        self.rows.write(d, &result);
        self.rows.write(p, &in_range);
        if empty != 0 {
            self.leave_unset(d, empty, self.origin(value));
        }
        self.leave_unset(d, strangers, Origin::Shuffle(self.at));
    }

    /// Called when no lane can run.
    pub fn check_none_waits(&mut self) -> Result<(), Error> {
        let Some(group) = self.at_warp_sync.first().copied() else {
            return Ok(());
        };
        self.at = group.at;
        let message = "this waits for lanes of its member mask that never reach it";
        Err(self.fail(ErrorKind::Deadlock, group.lanes, message))
    }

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
    let group = warps[0].at_barrier[0];
    warps[0].at = group.at;
    Err(warps[0].fail(
        ErrorKind::Deadlock,
        group.lanes,
        "this barrier waits for threads that never reach it",
    ))
}
