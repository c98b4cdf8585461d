//! Writes out loops of a checked spec, for a compiler or a prover that wants straight-line code.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use num_traits::ToPrimitive;

use super::nodes::Nodes;
use crate::{Error, Kind, LoopId, MAX_STEPS, NodeId, Op, Spec, limits};

impl Spec {
    /// This spec with each loop written out that has a constant count and for which `unrolls`
    /// holds. Its index and its table entries become literals, and constants are folded.
    pub fn unrolled(&self, unrolls: impl Fn(LoopId) -> bool) -> Result<Self, Error> {
        let mut members: HashMap<_, Vec<_>> = HashMap::new();
        for (index, node) in self.nodes.iter().enumerate() {
            members.entry(node.scope).or_default().push(NodeId(index));
        }
        let mut copier = Copier {
            spec: self,
            members: &members,
            unrolls: &unrolls,
            nodes: Nodes::new(self, self.tables.clone()),
            copies: vec![NodeId(0); self.nodes.len()],
            budget: MAX_STEPS + self.nodes.len(),
        };
        copier.scope(None, &[], None, None)?;
        let results: Vec<_> = self.results.iter().map(|id| copier.copies[id.0]).collect();
        let mut spec = self.clone();
        copier.nodes.finish(&results, &mut spec);
        Ok(spec)
    }
}

struct Copier<'a> {
    spec: &'a Spec,
    /// The nodes of each scope.
    members: &'a HashMap<Option<LoopId>, Vec<NodeId>>,
    unrolls: &'a dyn Fn(LoopId) -> bool,
    nodes: Nodes,
    /// The latest copy of each node.
    copies: Vec<NodeId>,
    budget: usize,
}

impl Copier<'_> {
    /// Copies one pass of `scope`, which has these `variables` and this `index`, into the loop `kept`.
    fn scope(
        &mut self,
        scope: Option<LoopId>,
        variables: &[NodeId],
        index: Option<NodeId>,
        kept: Option<LoopId>,
    ) -> Result<(), Error> {
        let mut finished: HashMap<LoopId, Vec<NodeId>> = HashMap::new();
        for &id in self.members.get(&scope).into_iter().flatten() {
            let node = self.spec.node(id);
            self.nodes.span = node.span;
            self.spend(1)?;
            self.copies[id.0] = match node.op {
                Op::InLoop(_, slot) => variables[slot],
                Op::LoopIndex(_) => index.expect("it is in a loop"),
                Op::AfterLoop(inner, slot) => match finished.entry(inner) {
                    Entry::Occupied(last) => last.get()[slot],
                    Entry::Vacant(last) => last.insert(self.repeat(inner, kept)?)[slot],
                },
                ref op => self.nodes.push(op.map(|id| self.copies[id.0]), node.kind),
            };
        }
        Ok(())
    }

    /// Copies a loop, and gives its variables as they are afterwards.
    fn repeat(&mut self, id: LoopId, outer: Option<LoopId>) -> Result<Vec<NodeId>, Error> {
        let written = &self.spec.loops[id.0];
        let count = self.copies[written.count.0];
        let mut values: Vec<_> = written
            .variables
            .iter()
            .map(|v| self.copies[v.initial.0])
            .collect();
        let next = |copies: &[NodeId]| {
            written
                .variables
                .iter()
                .map(|v| copies[v.next.0])
                .collect::<Vec<_>>()
        };
        let passes = self.nodes.constant(count).and_then(|count| count.to_u32());
        let Some(passes) = passes.filter(|_| (self.unrolls)(id)) else {
            let (copy, variables) = self.nodes.open_loop(count, &values, outer);
            let index = self.nodes.push(Op::LoopIndex(copy), Kind::Integer);
            self.scope(Some(id), &variables, Some(index), Some(copy))?;
            return Ok(self.nodes.close_loop(copy, &next(&self.copies)));
        };
        for pass in 0..passes {
            self.spend(1)?;
            let index = self.nodes.literal(pass, Kind::Integer);
            self.scope(Some(id), &values, Some(index), outer)?;
            values = next(&self.copies);
        }
        Ok(values)
    }

    fn spend(&mut self, steps: usize) -> Result<(), Error> {
        let left = self.budget.checked_sub(steps);
        self.budget = left.ok_or_else(|| limits::too_many_steps(self.nodes.span))?;
        self.nodes.check_size(usize::MAX)
    }
}
