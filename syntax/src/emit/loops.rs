//! The variables of loops. One that is wanted both as an integer and as a residue becomes two.

use std::collections::BTreeMap;

use super::Emitter;
use crate::expand::graph::{Form, Graph};
use crate::kinds::{self, Demand, Domain};
use crate::{Kind, LoopId, LoopVariable, Op};

/// For each variable that is needed, by its loop, its slot in the graph and how it is wanted.
pub(super) struct Slots(BTreeMap<(LoopId, usize, Domain), Slot>);

struct Slot {
    /// Its place among the variables of the spec's loop.
    number: usize,
    /// One of the steps that read it.
    reader: Demand,
}

impl Slots {
    pub fn new(graph: &Graph, demands: &[Demand]) -> Self {
        let mut slots = BTreeMap::new();
        for &reader in demands {
            if let Form::Leaf(Op::InLoop(id, slot) | Op::AfterLoop(id, slot)) = graph[reader.0].form
            {
                slots.insert((id, slot, reader.1), Slot { number: 0, reader });
            }
        }
        let mut taken = vec![0; graph.loops.len()];
        for ((id, ..), slot) in &mut slots {
            slot.number = taken[id.0];
            taken[id.0] += 1;
        }
        Self(slots)
    }

    pub fn number(&self, id: LoopId, slot: usize, domain: Domain) -> usize {
        self.0[&(id, slot, domain)].number
    }
}

impl Emitter<'_> {
    /// The loops keep their numbers. They get their nodes once those exist.
    pub(super) fn open_loops(&mut self) {
        self.nodes.loops = self.graph.loops.clone();
        for (each, _) in &mut self.nodes.loops {
            each.variables.clear();
        }
    }

    /// Gives a loop its nodes, unless it has them. That must be done before anything reads its end.
    pub(super) fn close_loop(&mut self, id: LoopId) {
        if !self.nodes.loops[id.0].0.variables.is_empty() {
            return;
        }
        let own = (id, 0, Domain::Integers)..=(id, usize::MAX, Domain::Residues);
        let readers = Vec::from_iter(self.slots.0.range(own).map(|(_, slot)| slot.reader));
        for reader in readers {
            let needs = kinds::needs(self.graph, reader);
            let mut initial = self.emitted[&needs[0]];
            let mut next = self.emitted[&needs[1]];
            if self.kind(reader) == Kind::Member {
                initial = self.as_member(initial);
                next = self.as_member(next);
            }
            let (typed, _) = &mut self.nodes.loops[id.0];
            typed.variables.push(LoopVariable { initial, next });
            typed.count = self.emitted[&needs[2]];
        }
    }
}
