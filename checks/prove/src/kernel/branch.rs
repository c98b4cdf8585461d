//! Branches on data, and the loops that they make.
//!
//! Both sides are run up to where they join, and what they change is then selected. A side that comes
//! back to the branch waits there, so that all the ways round a loop make their next pass together.
//! The loop ends when no way leads back, or the solver shows that no input takes one.

use super::control::Stop;
use super::registers::{Changes, OneSided, Slot, Slots};
use super::{Step, Thread, Value};
use crate::algebra::{Interval, Poly};
use std::collections::BTreeMap;
use std::rc::Rc;

/// How deep calls and branches on data may nest.
const MAX_OPEN: usize = 160;
/// How often one of them may be open, which is the most passes of a loop on data.
const MAX_REENTRIES: usize = 40;

pub const NO_BOUND: &str = "this loop or recursion has a count that depends on the operands, and is not \
    shown to be at most 40; give it a constant count, or prove its body with `--function`";

/// A branch whose sides are being run.
pub struct Branch {
    frame: usize,
    position: usize,
    join: usize,
    /// How many bits of the path lead to it.
    depth: usize,
    waiting: Option<Waiting>,
}

/// The threads that have come back to a branch.
struct Waiting {
    /// Given that a thread came to the branch, this bit says that it is one of them.
    bit: Poly,
    values: BTreeMap<Slot, Value>,
}

/// What a side changes on its way to the join, unless all of it waits at some branch.
type Side = Option<Changes>;

impl Thread<'_> {
    /// Runs the sides that start at `starts`, the first if `condition` is set, up to where they join.
    pub(super) fn branch(&mut self, condition: &Poly, starts: [usize; 2]) -> Step<Stop> {
        let position = self.frame.position;
        let join = self.frame.code.join(position);
        self.branches.push(Branch {
            frame: self.frame.number,
            position,
            join,
            depth: self.path.len(),
            waiting: None,
        });
        let conditions = [condition.clone(), condition.complement()];
        let paths = conditions
            .each_ref()
            .map(|bit| Rc::from([&self.path[..], std::slice::from_ref(bit)].concat()));
        let [taken_values, other_values] = paths.each_ref().map(|path| self.values_on(path));
        let taken = self.side(&conditions[0], starts[0], join, taken_values)?;
        let other = self.side(&conditions[1], starts[1], join, other_values)?;
        let waiting = self.branches.pop().and_then(|branch| branch.waiting);
        let stop = match waiting {
            None => {
                let sides = [taken, other];
                let stop = self.merge(condition, sides.clone(), join);
                self.keep_one_sided(paths, sides);
                stop
            }
            Some(Waiting { bit, values }) => {
                self.slots.begin();
                let has_left = self.merge(condition, [taken, other], join) == Stop::Arrived;
                let left = Some(self.slots.undo()).filter(|_| has_left);
                let again = match has_left && self.is_last_pass(&bit, &values)? {
                    true => None,
                    false => self.side(&bit, position, join, Some(values))?,
                };
                self.merge(&bit, [again, left], join)
            }
        };
        self.frame.position = join;
        Ok(stop)
    }

    /// Notes what each side gave to registers that the merge has left without a value. An `if` with
    /// an `else` may be two branches on one condition, and then the second finds them again.
    fn keep_one_sided(&mut self, paths: [Rc<[Poly]>; 2], sides: [Side; 2]) {
        self.slots.one_sided.clear();
        for (path, side) in paths.into_iter().zip(sides) {
            for (slot, value) in side.into_iter().flatten() {
                if let (Slot::Register(..), Some(Value::Data(value))) = (&slot, value)
                    && self.slots.get(&slot).is_none()
                {
                    let path = path.clone();
                    self.slots.one_sided.insert(slot, OneSided { path, value });
                }
            }
        }
    }

    /// All the values for the threads on `path`, if they have any that the others lack.
    fn values_on(&self, path: &Rc<[Poly]>) -> Option<BTreeMap<Slot, Value>> {
        let mut values = None;
        for (slot, kept) in &self.slots.one_sided {
            if kept.path == *path {
                let values = values.get_or_insert_with(|| self.slots.values.clone());
                values.insert(slot.clone(), Value::Data(kept.value.clone()));
            }
        }
        values
    }

    /// Whether no thread that is here has `again` set, and so starts another pass with `values`.
    fn is_last_pass(&mut self, again: &Poly, values: &BTreeMap<Slot, Value>) -> Step<bool> {
        if !self.facts.is_thorough() {
            let has_counter =
                Slots::without_data(values) != Slots::without_data(&self.slots.values);
            return has_counter
                .then_some(false)
                .ok_or_else(|| NO_BOUND.to_owned());
        }
        let goes_on = self
            .facts
            .all(&[&self.path[..], std::slice::from_ref(again)].concat());
        Ok(self.facts.is_never_set(&goes_on))
    }

    /// Runs the threads that have `condition` set from `start` to `join`, with `values` if there are any.
    fn side(
        &mut self,
        condition: &Poly,
        start: usize,
        join: usize,
        values: Option<BTreeMap<Slot, Value>>,
    ) -> Step<Side> {
        let line = self.line.get();
        self.path.push(condition.clone());
        let side = self.apart(|thread| {
            values
                .into_iter()
                .for_each(|values| thread.slots.set_all(values));
            thread.frame.position = start;
            thread.run_to(join)
        })?;
        self.path.pop();
        self.line.set(line);
        Ok(side)
    }

    /// If the thread has come back to a branch that is open, leaves it waiting there.
    pub(super) fn waits_here(&mut self) -> bool {
        // Nothing may be run between here and that branch's join, as the path would not allow for it.
        let join = self.branches.last().map(|branch| branch.join);
        let is_alike =
            |branch: &&Branch| branch.frame == self.frame.number && Some(branch.join) == join;
        let mut alike = self.branches.iter().rev().take_while(is_alike);
        let Some(later) = alike.position(|branch| branch.position == self.frame.position) else {
            return false;
        };
        let index = self.branches.len() - 1 - later;
        let mut own = Waiting {
            bit: self.facts.all(&self.path[self.branches[index].depth..]),
            values: self.slots.values.clone(),
        };
        if let Some(others) = self.branches[index].waiting.take() {
            let mut values = BTreeMap::new();
            for (slot, value) in &own.values {
                let sides = [Some(value), others.values.get(slot)];
                let value = self.selected(slot, &[], &own.bit, sides, self.frame.position);
                values.extend(value.map(|value| (slot.clone(), value)));
            }
            // No thread takes two ways.
            own.bit = self
                .facts
                .name(&own.bit + others.bit, Interval::unsigned(1));
            own.values = values;
        }
        self.branches[index].waiting = Some(own);
        true
    }

    /// What `work` would change.
    pub(super) fn apart(&mut self, work: impl FnOnce(&mut Self) -> Step<Stop>) -> Step<Side> {
        self.slots.begin();
        let stop = self.nested(work)?;
        Ok(Some(self.slots.undo()).filter(|_| stop != Stop::Waiting))
    }

    pub(super) fn nested(&mut self, work: impl FnOnce(&mut Self) -> Step<Stop>) -> Step<Stop> {
        let line = self.line.get();
        let reentries = self.open.iter().filter(|&&open| open == line).count();
        if reentries > MAX_REENTRIES || self.open.len() == MAX_OPEN {
            return Err(NO_BOUND.to_owned());
        }
        self.open.push(line);
        let stop = work(self)?;
        self.open.pop();
        Ok(stop)
    }

    /// Makes the changes of the first side if `condition` is set, and else those of the second.
    pub(super) fn merge(&mut self, condition: &Poly, sides: [Side; 2], join: usize) -> Stop {
        match sides {
            [None, None] => return Stop::Waiting,
            [Some(only), None] | [None, Some(only)] => {
                only.into_iter()
                    .for_each(|(slot, value)| self.slots.set(slot, value));
            }
            [Some(taken), Some(other)] => {
                let path = self.path.clone();
                let only_other = other.keys().filter(|slot| !taken.contains_key(slot));
                for slot in taken.keys().chain(only_other) {
                    let old = self.slots.get(slot).cloned();
                    let sides =
                        [&taken, &other].map(|changes| changes.get(slot).unwrap_or(&old).as_ref());
                    let value = self.selected(slot, &path, condition, sides, join);
                    self.assign(slot.clone(), value);
                }
            }
        }
        Stop::Arrived
    }

    /// What `slot` holds at `position`, where `path` holds. Unless both `sides` are data, they must agree.
    fn selected(
        &mut self,
        slot: &Slot,
        path: &[Poly],
        condition: &Poly,
        sides: [Option<&Value>; 2],
        position: usize,
    ) -> Option<Value> {
        match sides {
            [x, y] if x == y => x.cloned(),
            // A select would mark the carries, which then no longer cancel.
            _ if *slot == Slot::Flag && !self.is_flag_read(position) => None,
            [Some(Value::Data(x)), Some(Value::Data(y))] => {
                let [x, y] = [x, y].map(|word| self.facts.as_known_mask(word));
                Some(Value::Data(self.facts.select_on(path, condition, &x, &y)))
            }
            _ => None,
        }
    }
}
