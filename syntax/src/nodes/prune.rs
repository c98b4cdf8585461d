//! Drops whatever no result needs, and numbers the rest afresh.

use std::collections::HashMap;

use super::Nodes;
use crate::{Loop, LoopId, LoopVariable, Node, NodeId, Op, Spec};

/// Which of some things are kept, and the new number of each.
struct Selection {
    is_kept: Vec<bool>,
    numbers: Vec<usize>,
}

impl Selection {
    fn new(is_kept: Vec<bool>) -> Self {
        let mut numbers = vec![];
        let mut count = 0;
        for &is_kept in &is_kept {
            numbers.push(count);
            count += usize::from(is_kept);
        }
        Self { is_kept, numbers }
    }

    /// Those of `all` that are kept.
    fn of<'a, T>(&'a self, all: &'a [T]) -> impl Iterator<Item = &'a T> {
        let pairs = all.iter().zip(&self.is_kept);
        pairs.filter_map(|(each, &is_kept)| is_kept.then_some(each))
    }
}

impl Nodes {
    /// Which nodes `results` need, and which variables of each loop.
    fn needed(&self, results: &[NodeId]) -> (Selection, Vec<Selection>) {
        let mut nodes = vec![false; self.nodes.len()];
        let mut slots = Vec::from_iter(
            self.loops
                .iter()
                .map(|(each, _)| vec![false; each.variables.len()]),
        );
        let mut pending = results.to_vec();
        while let Some(id) = pending.pop() {
            if std::mem::replace(&mut nodes[id.0], true) {
                continue;
            }
            match self[id].op {
                Op::InLoop(id, slot) | Op::AfterLoop(id, slot) => {
                    slots[id.0][slot] = true;
                    let (Loop { count, variables }, _) = &self.loops[id.0];
                    pending.extend([*count, variables[slot].initial, variables[slot].next]);
                }
                ref op => pending.extend(op.arguments()),
            }
        }
        (
            Selection::new(nodes),
            slots.into_iter().map(Selection::new).collect(),
        )
    }

    /// Gives `spec` these results, and the nodes, loops and tables that they need.
    pub(crate) fn finish(&self, results: &[NodeId], spec: &mut Spec) {
        let (nodes, slots) = self.needed(results);
        let loops = Selection::new(
            slots
                .iter()
                .map(|slots| slots.is_kept.contains(&true))
                .collect(),
        );
        let new_node = |id: NodeId| NodeId(nodes.numbers[id.0]);
        let new_loop = |id: LoopId| LoopId(loops.numbers[id.0]);

        spec.nodes.clear();
        spec.tables.clear();
        let mut table_numbers = HashMap::new();
        for old in nodes.of(&self.nodes) {
            let op = match old.op {
                Op::InLoop(id, slot) => Op::InLoop(new_loop(id), slots[id.0].numbers[slot]),
                Op::AfterLoop(id, slot) => Op::AfterLoop(new_loop(id), slots[id.0].numbers[slot]),
                Op::LoopIndex(id) => Op::LoopIndex(new_loop(id)),
                Op::Lookup(table, index) => {
                    let entries = &self.tables[table];
                    let number = table_numbers.entry(entries).or_insert_with(|| {
                        spec.tables.push(entries.clone());
                        spec.tables.len() - 1
                    });
                    Op::Lookup(*number, new_node(index))
                }
                ref op => op.map(new_node),
            };
            let scope = old.scope.map(new_loop);
            spec.nodes.push(Node { op, scope, ..*old });
        }

        spec.loops.clear();
        for ((old, _), slots) in loops.of(&self.loops).zip(loops.of(&slots)) {
            let variables = slots.of(&old.variables).map(|old| LoopVariable {
                initial: new_node(old.initial),
                next: new_node(old.next),
            });
            spec.loops.push(Loop {
                count: new_node(old.count),
                variables: variables.collect(),
            });
        }
        spec.results = results.iter().copied().map(new_node).collect();
    }
}
