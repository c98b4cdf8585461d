//! Reads of operands, and of the entries of tables.

use super::{Emitter, rules};
use crate::expand::tables::Guard;
use crate::kinds::{self, Demand, Domain};
use crate::{Binary, Kind, NodeId, Op};

impl Emitter<'_> {
    /// An operand, or the value at `place` if it is an array.
    pub(super) fn operand(
        &mut self,
        index: usize,
        place: Option<usize>,
        demand: Demand,
    ) -> Result<NodeId, String> {
        let kind = self.check_read(index, demand)?;
        Ok(match place {
            None if kind != Kind::Member => self.nodes.push(Op::Operand(index), kind),
            _ => self.value_at(place.unwrap_or(0), kind, |place| Op::Element(index, place)),
        })
    }

    /// The value at `place` in an entry of a table.
    pub(super) fn entry(
        &mut self,
        table: usize,
        index: NodeId,
        place: usize,
        demand: Demand,
    ) -> Result<NodeId, String> {
        let kind = self.check_read(table, demand)?;
        Ok(self.value_at(place, kind, |place| Op::Entry {
            table,
            index,
            place,
        }))
    }

    /// The value at `place` among those whose scalars `read` gives.
    fn value_at(&mut self, place: usize, kind: Kind, read: impl Fn(usize) -> Op) -> NodeId {
        if kind != Kind::Member {
            return self.nodes.push(read(place), kind);
        }
        let degree = self.spec.degree();
        let places = place * degree..(place + 1) * degree;
        let coefficients = places.map(|place| self.nodes.push(read(place), Kind::Residue));
        let member = Op::Member(coefficients.collect());
        self.nodes.push(member, kind)
    }

    /// The kind of what `demand` reads from an operand, if the operand can be that.
    fn check_read(&mut self, index: usize, demand: Demand) -> Result<Kind, String> {
        let kind = self.kind(demand);
        let is_state = self
            .graph
            .first_state_operand
            .is_some_and(|first| index >= first);
        let is_residue = self.graph.has_modulus && !self.graph[demand.0].is_integer;
        if is_state && is_residue && kind == Kind::Integer {
            return Err(rules::RESIDUE_AS_INTEGER.into());
        }
        self.rules
            .operand(self.spec, index, kinds::own_domain(self.graph, demand))?;
        Ok(kind)
    }

    /// `index` where `guard` and all those around it hold, and 0 elsewhere.
    pub(super) fn guarded(&mut self, mut index: NodeId, mut guard: Option<usize>) -> NodeId {
        while let Some((own, outer)) = guard.map(|guard| self.graph.guards[guard]) {
            let zero = self.nodes.literal(0, Kind::Integer);
            let (Guard::Holds(step) | Guard::Fails(step) | Guard::Repeats(step)) = own;
            let domains = match own {
                Guard::Repeats(_) => &[Domain::Integers][..],
                _ => &[Domain::Integers, Domain::Residues],
            };
            // A condition that is wanted in both ways may differ between them, and either counts.
            let mut chosen = None;
            for &node in domains
                .iter()
                .filter_map(|&domain| self.emitted.get(&(step, domain)))
            {
                let otherwise = chosen.unwrap_or(zero);
                chosen = Some(match own {
                    Guard::Holds(_) => self.nodes.select(node, index, otherwise),
                    Guard::Fails(_) => self.nodes.select(node, otherwise, index),
                    Guard::Repeats(_) => {
                        let repeats = self.nodes.binary(Binary::Less, zero, node);
                        self.nodes.select(repeats, index, otherwise)
                    }
                });
            }
            index = chosen.unwrap_or(index);
            guard = outer;
        }
        index
    }

    pub(super) fn mark_residues(&mut self) {
        if !self.graph.has_modulus {
            return;
        }
        let integers = kinds::written_as_integers(self.graph);
        for index in 0..self.spec.operands.len() {
            // An operand that no result needs is what it would be if one did.
            self.spec.operands[index].is_residue = match self.rules.operand_domains.get(&index) {
                Some(&domain) => domain == Domain::Residues,
                None => !integers.contains(&index) && rules::can_be_residue(self.spec, index),
            };
        }
    }
}
