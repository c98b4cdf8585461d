//! Takes the threads of one program through its blocks, in order.

use std::collections::BTreeMap;

use super::thread::{Location, Thread};
use super::{Comparison, Gap, GapKind, Loops, Side};
use crate::program::{End, StepKind};

/// The most trips that a loop which depends on data is unrolled for.
const MOST_OPEN_TRIPS: u32 = 8;

#[derive(Clone)]
pub struct Walk {
    side: Side,
    /// The threads that have come to each block.
    pub waiting: BTreeMap<usize, Vec<Thread>>,
    /// The first block that it does not run.
    pub end: usize,
    /// For each loop that is unrolled although constants do not end it, the trips so far.
    trips: BTreeMap<usize, u32>,
}

impl Walk {
    pub fn new(side: Side, start: usize, thread: Thread, end: usize) -> Self {
        let waiting = BTreeMap::from([(start, vec![thread])]);
        let trips = BTreeMap::new();
        Self {
            side,
            waiting,
            end,
            trips,
        }
    }

    pub fn send(&mut self, block: usize, thread: Thread) {
        self.waiting.entry(block).or_default().push(thread);
    }
}

impl Comparison<'_> {
    /// Takes the threads that wait at `block`, as one.
    pub fn arrivals(&mut self, walk: &mut Walk, block: usize) -> Option<Thread> {
        let threads = walk.waiting.remove(&block)?;
        let program = self.program(walk.side);
        let block = &program.blocks[block];
        let first = program.steps[block.steps.clone()].first();
        self.unite(
            threads,
            walk.side,
            first.map_or(block.source, |step| step.source),
        )
    }

    /// Runs the PTX as [`Self::advance`] does. If a later access has shown more about an index than
    /// an earlier one could use, it runs again, since the machine code will be given all of that.
    pub fn advance_ptx(&mut self, walk: &mut Walk) -> Result<Option<usize>, Gap> {
        let start = walk.clone();
        loop {
            let header = self.advance(walk)?;
            if !std::mem::take(&mut self.indices.have_narrowed) {
                return Ok(header);
            }
            *walk = start.clone();
        }
    }

    /// Runs up to the walk's end, or else to a loop that is not to be unrolled, whose header it gives.
    pub fn advance(&mut self, walk: &mut Walk) -> Result<Option<usize>, Gap> {
        while let Some(&index) = walk
            .waiting
            .keys()
            .next()
            .filter(|&&index| index < walk.end)
        {
            let Some(mut thread) = self.arrivals(walk, index) else {
                continue;
            };
            let is_header = self.program(walk.side).latches.contains_key(&index);
            if is_header && !std::mem::take(&mut thread.is_looping) {
                self.saw_loop = true;
                walk.trips.remove(&index);
                if !self.is_counted(walk.side, index, &thread) {
                    if matches!(self.method.loops, Loops::Counted(_)) {
                        walk.send(index, thread);
                        return Ok(Some(index));
                    }
                    walk.trips.insert(index, 0);
                }
            }
            if let Some(trips) = walk.trips.get_mut(&index) {
                *trips += 1;
                if self.is_never(&thread.path) {
                    continue;
                }
                if *trips > MOST_OPEN_TRIPS {
                    let sources = [self.loop_source(walk.side, index)];
                    return Err(Gap::new(
                        GapKind::Shape,
                        "this loop may go on for long",
                        sources,
                    ));
                }
            }
            self.run_block(walk, index, thread)?;
        }
        Ok(None)
    }

    fn is_counted(&self, side: Side, header: usize, thread: &Thread) -> bool {
        let graph = &self.sweep.graph;
        let known = thread
            .values
            .iter()
            .filter_map(|(location, &node)| match location {
                Location::Register(place) => {
                    Some((*place, graph.as_constant(graph.representative(node))?))
                }
                _ => None,
            });
        let (Loops::Counted(most_trips) | Loops::All(most_trips)) = self.method.loops;
        self.program(side)
            .ends_within(header, known.collect(), most_trips)
    }

    fn run_block(&mut self, walk: &mut Walk, index: usize, mut thread: Thread) -> Result<(), Gap> {
        let side = walk.side;
        let program = self.programs[side as usize];
        let block = &program.blocks[index];
        self.check_limits(side, block.source)?;
        for step in &program.steps[block.steps.clone()] {
            self.check_limits(side, step.source)?;
            if let StepKind::Act(action) = &step.kind {
                self.act(action, &mut thread, side, step.source)?;
            }
        }
        match &block.end {
            End::Goto(next) => {
                thread.is_looping = *next <= index;
                walk.send(*next, thread);
            }
            End::Branch(truth, [taken, other]) => {
                let truth = self.truth(truth, &mut thread, side, block.source)?;
                let falsity = self.not(truth);
                let graph = &self.sweep.graph;
                let holds =
                    |node| graph.as_constant(node) == Some(1) || thread.path.contains(&node);
                if holds(truth) {
                    walk.send(*taken, thread);
                } else if holds(falsity) {
                    walk.send(*other, thread);
                } else {
                    let mut twin = thread.clone();
                    twin.path.push(truth);
                    walk.send(*taken, twin);
                    thread.path.push(falsity);
                    walk.send(*other, thread);
                }
            }
            End::Exit => {}
            End::Unknown(_) if self.is_never(&thread.path) => {}
            End::Unknown(reason) => {
                return Err(Gap::new(GapKind::Coverage, reason, [(side, block.source)]));
            }
        }
        Ok(())
    }
}
