//! `if rare(c)`: the selects on such a condition become one branch, which holds all that only their
//! first sides need.

use super::{Cell, Formula, Lowered, Truth};
use crate::analysis::Range;
use crate::ir::Word;
use crate::limbs::{Integer, Limbs, Parts, Whole};
use carry_chain_syntax::{Error, Kind, LoopId, NodeId, Op, Spec, Unary};
use std::collections::HashMap;

/// The branches of a formula.
#[derive(Default)]
pub(super) struct Branches {
    all: Vec<Branch>,
    /// For each node that is a select of one, its place among them.
    of_select: HashMap<NodeId, usize>,
    /// The same for each node that is computed inside one.
    around: HashMap<NodeId, usize>,
}

/// Selects on one condition. No node reads any of them until after the last.
#[derive(Clone)]
struct Branch {
    condition: NodeId,
    selects: Vec<NodeId>,
}

/// A select's value on its way out of a branch.
struct Joined<N: Integer> {
    cell: Cell<N>,
    /// A `bool` has none.
    range: Option<Range>,
}

impl Branches {
    pub fn of(spec: &Spec) -> Self {
        let mut branches = Self::default();
        // Numbers of a symbolic length have no range to take out of a branch.
        let has_rare = (spec.nodes.iter()).any(|node| matches!(node.op, Op::Unary(Unary::Rare, _)));
        if has_rare && spec.symbols.is_empty() {
            branches.gather(spec);
        }
        let mut order = Vec::from_iter(0..branches.all.len());
        // An inner branch ends first, and so gets its nodes before the one around it can.
        order.sort_by_key(|&place| branches.all[place].selects.last().copied());
        for place in order {
            let selects = &branches.all[place].selects;
            let scope = spec.node(selects[0]).scope;
            let needed = branches.needed_without(spec, place);
            for (index, node) in spec.nodes.iter().enumerate() {
                if !needed[index] && node.scope == scope {
                    branches.around.entry(NodeId(index)).or_insert(place);
                }
            }
        }
        branches
    }

    fn gather(&mut self, spec: &Spec) {
        let mut open = HashMap::new();
        for (index, node) in spec.nodes.iter().enumerate() {
            for source in spec.sources(NodeId(index)) {
                if let Some(read) = self.of_select.get(&source) {
                    open.retain(|_, place| place != read);
                }
            }
            let Op::Select(condition, ..) = node.op else {
                continue;
            };
            if !matches!(spec.node(condition).op, Op::Unary(Unary::Rare, _)) {
                continue;
            }
            let place = *open.entry((condition, node.scope)).or_insert_with(|| {
                let selects = Vec::new();
                self.all.push(Branch { condition, selects });
                self.all.len() - 1
            });
            self.all[place].selects.push(NodeId(index));
            self.of_select.insert(NodeId(index), place);
        }
    }

    /// For each node, whether the results need it if the branch at `place` is not taken.
    fn needed_without(&self, spec: &Spec, place: usize) -> Vec<bool> {
        let mut variables = HashMap::<LoopId, Vec<NodeId>>::new();
        for (index, node) in spec.nodes.iter().enumerate() {
            if let Op::InLoop(looped, _) | Op::AfterLoop(looped, _) = node.op {
                variables.entry(looped).or_default().push(NodeId(index));
            }
        }
        let mut needed = vec![false; spec.nodes.len()];
        let mut pending = spec.results.clone();
        while let Some(id) = pending.pop() {
            if std::mem::replace(&mut needed[id.0], true) {
                continue;
            }
            let branch = self.of_select.get(&id).copied();
            match spec.node(id).op {
                Op::Select(condition, _, y) if branch == Some(place) => {
                    pending.extend([condition, y]);
                }
                _ => pending.extend(spec.sources(id)),
            }
            // A loop makes all its variables at once, and a branch all its selects.
            if let Op::InLoop(looped, _) | Op::AfterLoop(looped, _) = spec.node(id).op {
                pending.extend(variables.remove(&looped).unwrap_or_default());
            }
            pending.extend(branch.iter().flat_map(|&own| &self.all[own].selects));
        }
        needed
    }

    /// The innermost branch that `id` is computed in.
    pub fn around(&self, id: NodeId) -> Option<usize> {
        self.around.get(&id).copied()
    }

    /// The branch that `id` is a select of.
    pub fn of_select(&self, id: NodeId) -> Option<usize> {
        self.of_select.get(&id).copied()
    }
}

impl<N: Integer> Formula<'_, N> {
    /// Lowers the branch at `place`, if `id` is the last of its selects.
    pub(super) fn branch(&mut self, place: usize, id: NodeId) -> Result<(), Error> {
        let b = self.b;
        let Branch { condition, selects } = self.branches.all[place].clone();
        if selects.last() != Some(&id) {
            return Ok(());
        }
        let scope = self.spec.node(id).scope;
        let can_leave = |&select: &NodeId| {
            self.spec.node(select).kind != Kind::Residue || self.ring().has_plain_residues()
        };
        let is_taken = match selects.iter().all(can_leave) {
            true => self.agree(self.truth(condition).bit),
            false => Word::ONE,
        };
        if is_taken.constant().is_some() {
            self.steps(scope, Some(place))?;
            return selects.iter().try_for_each(|&select| self.lower(select));
        }

        let divisions = self.divisions.clone();
        let mut joined = Ok(Vec::new());
        b.if_rare(is_taken, || {
            let inside = self.steps(scope, Some(place));
            joined = inside.and_then(|()| selects.iter().map(|&id| self.join(id)).collect());
        });
        self.divisions = divisions;
        let joined: Vec<Joined<N>> = joined?;
        b.if_less(is_taken, 1, || {
            for (&select, Joined { cell, range }) in selects.iter().zip(&joined) {
                let Op::Select(_, _, usual) = self.spec.node(select).op else {
                    unreachable!("a branch has only selects");
                };
                self.words_within(usual, range.as_ref()).write(b, cell);
            }
        });
        for (select, Joined { cell, range }) in selects.iter().zip(&joined) {
            let limbs = N::Limbs::read(b, cell);
            self.lowered[select.0] = Some(match range {
                None => Lowered::Truth(Truth::from_mask(b, limbs.lowest(b))),
                Some(range) => {
                    Lowered::Number(self.stored(&limbs, range.is_signed()).within(b, range))
                }
            });
        }
        Ok(())
    }

    /// Lowers `select` inside its branch, which a row may take only because others beside it do.
    fn join(&mut self, select: NodeId) -> Result<Joined<N>, Error> {
        self.lower(select)?;
        let range = match self.spec.node(select).kind {
            Kind::Bool => None,
            _ => Some((self.number(select).range(self.b)).expect("its lengths are literals")),
        };
        Ok(Joined {
            cell: self.words_within(select, range.as_ref()).cell(self.b),
            range,
        })
    }

    /// The number `id` in as many words as `range` has, or without one the mask of a `bool`.
    fn words_within(&self, id: NodeId, range: Option<&Range>) -> N::Limbs {
        match range {
            None => vec![self.truth(id).mask].into(),
            Some(range) => self
                .number(id)
                .wrapped(self.b, &range.words().max(1).into()),
        }
    }

    /// The greatest `count` among the rows that must all take the same branches.
    pub(super) fn agree(&self, count: Word) -> Word {
        match self.ring {
            Some(ring) => ring.agree(self.b, count),
            None => N::Limbs::agree(self.b, count),
        }
    }
}
