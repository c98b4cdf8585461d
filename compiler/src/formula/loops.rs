//! `for` loops, their variables, and the tables that their indices read.

use super::{Formula, Lowered, Truth};
use crate::analysis::{Range, words_of};
use crate::ir::{Array, Index, Word};
use crate::limbs::{Integer, Limbs, Whole};
use crate::ring::constants::Constants;
use carry_chain_syntax::{Error, Kind, LoopId, NodeId};

impl<N: Integer> Formula<'_, N> {
    /// What a loop's variable holds here, after lowering the loop if this is its first use.
    pub(super) fn variable(
        &mut self,
        id: LoopId,
        slot: usize,
        kind: Kind,
    ) -> Result<Lowered<N>, Error> {
        if !self.loops.contains_key(&id) {
            self.run_loop(id)?;
        }
        let b = self.b;
        let limbs = N::Limbs::read(b, &self.loops[&id].0[slot]);
        Ok(match kind {
            Kind::Bool => Lowered::Truth(Truth::from_mask(b, limbs.lowest(b))),
            Kind::Integer => Lowered::Number(self.stored(&limbs, self.spec.signed)),
            Kind::Residue | Kind::Member => Lowered::Number(self.ring().resume(b, &limbs)),
        })
    }

    fn run_loop(&mut self, id: LoopId) -> Result<(), Error> {
        let b = self.b;
        let looped = &self.spec.loops[id.0];
        let initial = looped.variables.iter().map(|variable| variable.initial);
        let cells = Vec::from_iter(initial.map(|x| self.carried(x).cell(b)));
        let count = self.word(looped.count);
        let passes = self.agree(count);
        b.repeat(passes, |pass| {
            self.loops.insert(id, (cells.clone(), pass));
            // A row that has had its own passes keeps its values.
            let read = |cell| (passes != count).then(|| N::Limbs::read(b, cell));
            let kept = Vec::from_iter(cells.iter().map(read));
            let outer = self.is_own_pass;
            if passes != count {
                self.is_own_pass = b.and(outer, b.less(pass, count));
            }
            self.scope(Some(id))?;
            self.is_own_pass = outer;
            for ((variable, cell), kept) in looped.variables.iter().zip(&cells).zip(kept) {
                let next = match kept {
                    Some(kept) => self.carried_if(b.less(pass, count), variable.next, &kept),
                    None => self.carried(variable.next),
                };
                next.write(b, cell);
            }
            Ok(())
        })
    }

    /// The words in which a value goes from one pass of a loop to the next.
    fn carried(&self, id: NodeId) -> N::Limbs {
        match self.spec.node(id).kind {
            Kind::Bool => vec![self.truth(id).mask].into(),
            Kind::Integer => self.number(id).wrapped(self.b, &self.analysis.width),
            Kind::Residue | Kind::Member => self.number(id).wrapped(self.b, &self.ring().width()),
        }
    }

    /// [`Self::carried`] if the top bit of `condition` is set, else the words that were `kept`.
    fn carried_if(&self, condition: Word, id: NodeId, kept: &N::Limbs) -> N::Limbs {
        let b = self.b;
        if self.spec.node(id).kind != Kind::Residue {
            return Limbs::select(b, condition, &self.carried(id), kept);
        }
        let ring = self.ring();
        let chosen = ring.select(b, condition, self.number(id), &ring.resume(b, kept));
        chosen.wrapped(b, &ring.width())
    }

    /// The node `id`, which is the entry of `table` at `place`.
    pub(super) fn look_up(&mut self, table: usize, place: NodeId, id: NodeId) -> N {
        let b = self.b;
        let values = &self.spec.tables[table];
        let place = self.word(place);
        let ring = (self.ring).filter(|_| self.spec.node(id).kind == Kind::Residue);
        if let Some(ring) = ring {
            let residues = self.residue_tables.entry(table);
            if let Some(residues) = residues.or_insert_with(|| Constants::of(b, ring, values)) {
                return residues.get(b, place);
            }
        }
        let range = Range::of(values);
        let words = range.words().max(1);
        let array = *self.integer_tables.entry(table).or_insert_with(|| {
            let entries = values.iter().flat_map(|value| words_of(value, words));
            b.array(Array::Constant(entries.collect()))
        });
        let limbs = Whole::load(b, array, Index::from(place) * words, &words.into());
        let entry = N::from_limbs(b, &limbs).within(b, &range);
        match ring {
            Some(ring) => ring.residue(b, &entry, self.uses.reduced[id.0]),
            None => entry,
        }
    }
}
