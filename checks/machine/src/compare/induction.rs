//! Takes a loop of each program through any number of trips.
//!
//! The invariant is a guess that is weakened until it holds, as in Alpern, Wegman and Zadeck,
//! "Detecting equality of variables in programs" (1988). At first nothing changes. Then all
//! locations that are seen to, and that start with one value, are taken to stay equal. Both bodies are run from that, and locations that
//! come out different are set apart. One that only moves by a constant is given as a function of
//! the count of trips, so it need not have a twin. A run that leaves the guess as it was proves it.
//! If both loops then go round again for the same values, they make the same trips, and the threads
//! that left the bodies in that run are those that leave the last trip.

use std::collections::{BTreeMap, BTreeSet};

use carry_chain_sass::exact::Operation::{Add, Low, Multiply, Subtract};

use super::thread::{Location, Thread};
use super::walk::Walk;
use super::{Comparison, Gap, GapKind, SIDES, Side};
use crate::graph::{Node, Range};

#[derive(Clone, Copy, PartialEq, Eq)]
struct Guess {
    /// Locations with the same number are equal.
    class: usize,
    motion: Motion,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Motion {
    Untried,
    /// Each trip adds this, modulo 2^32.
    Steady(i128),
    Free,
}

/// For each location that changes. Any other keeps the value that it has before the loop.
type Invariant = BTreeMap<(Side, Location), Guess>;

/// One run of both bodies.
struct Trip {
    /// How many trips came before it, modulo 2^32.
    count: Node,
    before: [Thread; 2],
    /// The threads that go round again.
    after: [Thread; 2],
    /// Has the threads that leave.
    walks: [Walk; 2],
}

/// Numbers keys by their first appearance.
fn number<K: Ord>(numbers: &mut BTreeMap<K, usize>, key: K) -> usize {
    let fresh = numbers.len();
    *numbers.entry(key).or_insert(fresh)
}

impl Comparison<'_> {
    /// Moves the threads at these headers to where they leave their loops.
    pub fn induce(&mut self, walks: &mut [Walk; 2], headers: [usize; 2]) -> Result<(), Gap> {
        let sources = SIDES.map(|side| self.loop_source(side, headers[side as usize]));
        let mut entries = SIDES.map(|side| {
            let thread = self.arrivals(&mut walks[side as usize], headers[side as usize]);
            thread.expect("`advance` stops where a thread waits")
        });
        self.require_same_path(
            &entries,
            "that both enter this loop for the same inputs",
            sources,
        )?;
        self.require_same_stores(&mut entries)?;

        let mut changing = BTreeSet::new();
        let mut invariant = Invariant::new();
        let accesses = self.memory.mark();
        let mut trip = loop {
            let trip = self.make_trip(&invariant, &entries, headers)?;
            let known = changing.len();
            changing.extend(self.changed(&trip));
            let weaker = match changing.len() == known {
                true => self.weaken(&invariant, &entries, &trip),
                false => self.first_guess(&changing, &entries),
            };
            if weaker == invariant {
                break trip;
            }
            invariant = weaker;
            self.memory.forget_since(accesses);
        };
        if trip.walks.iter().any(|walk| walk.waiting.is_empty()) {
            return Err(Gap::new(GapKind::Shape, "this loop may never end", sources));
        }
        self.require_same_path(
            &trip.after,
            "that both make the same trips of this loop",
            sources,
        )?;
        self.require_same_stores(&mut trip.after)?;

        for ((walk, mut inner), entry) in walks.iter_mut().zip(trip.walks).zip(entries) {
            // Whoever enters a loop with one way out takes it, if the loop ends at all.
            let exits = Vec::from_iter(inner.waiting.keys().copied());
            for &exit in &exits {
                if let Some(mut thread) = self.arrivals(&mut inner, exit) {
                    if exits.len() == 1 {
                        thread.path.clone_from(&entry.path);
                    }
                    walk.send(exit, thread);
                }
            }
        }
        Ok(())
    }

    fn first_guess(
        &mut self,
        changing: &BTreeSet<(Side, Location)>,
        entries: &[Thread; 2],
    ) -> Invariant {
        let mut classes = BTreeMap::new();
        let guess = |&(side, location): &(Side, Location)| {
            let first = self.value(&entries[side as usize], side, location);
            let class = number(&mut classes, first);
            let motion = Motion::Untried;
            ((side, location), Guess { class, motion })
        };
        changing.iter().map(guess).collect()
    }

    /// The value after `count` trips of a location that starts at `first` and moves by `step`.
    fn moved(&mut self, first: Node, step: i128, count: Node) -> Node {
        let step = self.constant(step);
        let distance = self.apply(Multiply(count, step));
        let total = self.apply(Add(first, distance));
        self.apply(Low(total, 32))
    }

    fn make_trip(
        &mut self,
        invariant: &Invariant,
        entries: &[Thread; 2],
        headers: [usize; 2],
    ) -> Result<Trip, Gap> {
        let count = self.sweep.graph.unknown(Range::WORD, 0);
        let mut ranges = BTreeMap::new();
        for (&(_, location), guess) in invariant
            .iter()
            .filter(|(_, guess)| !matches!(guess.motion, Motion::Steady(_)))
        {
            let range = ranges.entry(guess.class).or_insert(Range::WORD);
            *range = range.intersect(location.range());
        }
        let mut unknowns = BTreeMap::new();
        let mut before = entries.clone();
        for (&(side, location), guess) in invariant {
            let first = self.value(&entries[side as usize], side, location);
            let value = match guess.motion {
                Motion::Steady(step) => self.moved(first, step, count),
                _ => *unknowns.entry(guess.class).or_insert_with(|| {
                    let graph = &mut self.sweep.graph;
                    graph.unknown(ranges[&guess.class], graph.marks(first))
                }),
            };
            before[side as usize].values.insert(location, value);
        }

        let mut walks = SIDES.map(|side| {
            let header = headers[side as usize];
            let thread = Thread {
                is_looping: true,
                ..before[side as usize].clone()
            };
            Walk::new(side, header, thread, self.program(side).latches[&header])
        });
        self.run_both(&mut walks)?;
        let after = walks.each_mut().map(|walk| self.arrivals(walk, walk.end));
        let after = after.map(|thread| {
            thread.unwrap_or_else(|| Thread {
                path: vec![self.constant(0)],
                ..Thread::default()
            })
        });
        Ok(Trip {
            count,
            before,
            after,
            walks,
        })
    }

    fn changed(&mut self, trip: &Trip) -> Vec<(Side, Location)> {
        let mut changed = Vec::new();
        for side in SIDES {
            let [before, after] =
                [&trip.before, &trip.after].map(|threads| &threads[side as usize]);
            for &location in after
                .values
                .keys()
                .filter(|location| !matches!(location, Location::Array(..)))
            {
                if self.value(before, side, location) != self.value(after, side, location) {
                    changed.push((side, location));
                }
            }
        }
        changed
    }

    /// As much of `invariant` as still holds after `trip`.
    fn weaken(&mut self, invariant: &Invariant, entries: &[Thread; 2], trip: &Trip) -> Invariant {
        let one = self.constant(1);
        let next_count = self.apply(Add(trip.count, one));
        let mut classes = BTreeMap::new();
        let mut weaker = Invariant::new();
        for (&(side, location), guess) in invariant {
            let [first, before, after] = [entries, &trip.before, &trip.after]
                .map(|threads| self.value(&threads[side as usize], side, location));
            let motion = match guess.motion {
                Motion::Untried => {
                    let change = self.apply(Subtract(after, before));
                    let change = self.apply(Low(change, 32));
                    self.sweep
                        .graph
                        .as_constant(change)
                        .map_or(Motion::Free, Motion::Steady)
                }
                Motion::Steady(step) => {
                    let expected = self.moved(first, step, next_count);
                    if self.sweep.prove_equal(expected, after) {
                        guess.motion
                    } else {
                        Motion::Free
                    }
                }
                Motion::Free => Motion::Free,
            };
            let class = number(
                &mut classes,
                (guess.class, self.sweep.graph.representative(after)),
            );
            weaker.insert((side, location), Guess { class, motion });
        }
        weaker
    }
}
