//! Where the lanes of a warp meet: shuffles, votes, `redux.sync` and `bar.warp.sync`.
//!
//! From sm_70, lanes need not be at the same instruction. They meet at any two of the same kind
//! and mode that have the same member mask, and each lane brings its own instruction's operands.

use super::rows::{Lanes, each, truth, vectorized};
use super::unset::Origin;
use super::warp::{Group, Warp};
use crate::emulator::code::{Kind, ONES, Op, POOL, Reduction, Row, SINK, Shuffle};
use crate::emulator::{Error, ErrorKind};

const FIRST_TO_MEET_APART: u32 = 70;

impl Warp<'_> {
    /// Runs a warp-wide operation in the lanes whose members have all come. The rest wait.
    pub fn exchange(&mut self, op: &Op) -> Result<(), Error> {
        let (active, members) = (self.rows.active, op.sources[3]);
        let outsiders = active & !self.rows.get(members).mask();
        if outsiders != 0 {
            let message = "the thread is not in its own member mask";
            return Err(self.fail(ErrorKind::Invalid, outsiders, message));
        }
        if self.complete(members, active) == active {
            self.meet(op);
        } else {
            self.wait_for_lanes();
            self.meet_apart(op.kind);
        }
        Ok(())
    }

    pub fn wait_for_lanes(&mut self) {
        let (at, lanes) = (self.at, self.rows.active);
        self.at_warp_sync.push(Group { at, lanes });
        self.activate(0);
    }

    /// Those of `present` whose members are all present too, with the same mask, or have exited.
    fn complete(&self, members: Row, present: u32) -> u32 {
        if members == ONES {
            return present & truth(present == self.live);
        }
        let (masks, mut left, mut complete) = (&self.rows.get(members).0, present, 0);
        while let Some(lane) = each(left).next() {
            let alike = left & Lanes::from_fn(|other| truth(masks[other] == masks[lane])).mask();
            complete |= alike & truth(masks[lane] & self.live & !alike == 0);
            left &= !alike;
        }
        complete
    }

    /// Pools the operands of the lanes that wait at this kind of operation, and runs it once.
    fn meet_apart(&mut self, kind: Kind) {
        let (code, at) = (self.code, self.at);
        let is_partner = |group: &mut Group| {
            group.at == at
                || code.architecture >= FIRST_TO_MEET_APART
                    && code.ops[group.at as usize].kind == kind
        };
        let groups: Vec<_> = self.at_warp_sync.extract_if(.., is_partner).collect();
        let [a, b, c, f, d, e] = POOL;
        let pooled = Op {
            kind,
            results: [d, e],
            sources: [a, b, c, f],
        };
        for group in &groups {
            self.at = group.at;
            self.activate(group.lanes);
            for (to, from) in pooled
                .sources
                .into_iter()
                .zip(code.ops[group.at as usize].sources)
            {
                self.copy(to, from);
            }
        }
        self.at = at;
        let present = groups.iter().fold(0, |lanes, group| lanes | group.lanes);
        let complete = self.complete(f, present);
        self.activate(complete);
        self.meet(&pooled);
        for Group { at, lanes } in groups {
            self.activate(lanes & complete);
            for (to, from) in code.ops[at as usize]
                .results
                .into_iter()
                .zip(pooled.results)
            {
                if to != SINK {
                    self.copy(to, from);
                }
            }
            self.park(at + 1, lanes & complete);
            let lanes = lanes & !complete;
            self.at_warp_sync
                .extend((lanes != 0).then_some(Group { at, lanes }));
        }
        self.activate(0);
    }

    fn meet(&mut self, op: &Op) {
        let active = self.rows.active;
        if let Kind::Shuffle(mode) = op.kind {
            vectorized(
                #[inline(always)]
                || self.shuffle(mode, op),
            );
        } else if let Kind::Ballot(_) = op.kind {
            let [predicate, .., members] = op.sources;
            let (ayes, members) = (self.rows.get(predicate).mask(), *self.rows.get(members));
            for (row, lanes) in op.results.into_iter().zip([active & ayes, active]) {
                self.rows
                    .write(row, &Lanes::from_fn(|lane| members.0[lane] & lanes));
            }
        } else if let Kind::Reduce(reduction) = op.kind {
            self.reduce(reduction, op);
        }
    }

    fn reduce(&mut self, reduction: Reduction, op: &Op) {
        let join = |x: u32, y: u32| match reduction {
            Reduction::Add { .. } => x.wrapping_add(y),
            Reduction::Min { is_signed: true } => (x as i32).min(y as i32) as u32,
            Reduction::Max { is_signed: true } => (x as i32).max(y as i32) as u32,
            Reduction::Min { is_signed: false } => x.min(y),
            Reduction::Max { is_signed: false } => x.max(y),
            Reduction::And => x & y,
            Reduction::Or => x | y,
            Reduction::Xor => x ^ y,
        };
        let [values, .., members] = op.sources.map(|row| self.rows.get(row).0);
        let mut results = Lanes::from_fn(|_| 0);
        let mut left = self.rows.active;
        while let Some(first) = each(left).next() {
            let group = members[first] & left;
            let total = each(group).map(|lane| values[lane]).reduce(join);
            each(group).for_each(|lane| results.0[lane] = total.expect("it is its own member"));
            left &= !group;
        }
        self.rows.write(op.results[0], &results);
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
        let waiting = self.at_warp_sync.first().copied();
        let Some(group) = waiting.filter(|_| self.stalled.is_empty()) else {
            return Ok(());
        };
        self.at = group.at;
        if let Kind::Matrix(_) = self.code.ops[group.at as usize].kind {
            return Err(self.diverged(!group.lanes, "never reach it"));
        }
        let mut message = "this waits for lanes of its member mask that never reach it".to_owned();
        if self.at_warp_sync.iter().any(|other| other.at != group.at) {
            message += ": lanes meet at different instructions only if those have the same mode \
                and mask, and only from `.target sm_70`";
        }
        Err(self.fail(ErrorKind::Deadlock, group.lanes, message))
    }
}
