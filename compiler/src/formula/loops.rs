//! `for` loops, their variables, and the tables that their indices read.

use super::{Formula, Lowered, Truth};
use crate::analysis::range::words_of;
use crate::analysis::range_of;
use crate::ir::{Array, ArrayId, Builder, Index, Word};
use crate::limbs::{Integer, Limbs, Whole};
use crate::ring::held::Table;
use carry_chain_syntax::{Error, Kind, LoopId, NodeId};
use std::collections::HashMap;

/// What has been made for the loops so far.
pub struct Loops<'a, N: Integer> {
    cells: HashMap<LoopId, Vec<<N::Limbs as Whole>::Cell>>,
    /// Each loop's counter.
    pub passes: HashMap<LoopId, Word>,
    integers: HashMap<usize, ArrayId>,
    /// `None` where the ring's forms are known only at run time.
    residues: HashMap<usize, Option<Table<'a, N>>>,
}

impl<N: Integer> Default for Loops<'_, N> {
    fn default() -> Self {
        let (cells, passes, integers, residues) = Default::default();
        Self {
            cells,
            passes,
            integers,
            residues,
        }
    }
}

impl<N: Integer> Formula<'_, N> {
    /// What a loop's variable holds here, after lowering the loop if this is its first use.
    pub(super) fn variable(
        &mut self,
        b: &mut Builder,
        looped: LoopId,
        slot: usize,
        kind: Kind,
    ) -> Result<Lowered<N>, Error> {
        if !self.loops.cells.contains_key(&looped) {
            self.run_loop(b, looped)?;
        }
        let limbs = N::Limbs::read(b, &self.loops.cells[&looped][slot]);
        Ok(match kind {
            Kind::Bool => {
                let mask = limbs.lowest(b);
                Lowered::Truth(Truth::from_mask(b, mask))
            }
            Kind::Integer => Lowered::Number(self.stored(b, &limbs)),
            Kind::Residue => Lowered::Number(self.ring().resume(b, &limbs)),
        })
    }

    fn run_loop(&mut self, b: &mut Builder, id: LoopId) -> Result<(), Error> {
        let looped = &self.spec.loops[id.0];
        let initial = looped.variables.iter().map(|variable| variable.initial);
        let cells = Vec::from_iter(initial.map(|x| self.carried(b, x).cell(b)));
        self.loops.cells.insert(id, cells.clone());
        let count = self.word(b, looped.count);
        let mut outcome = Ok(());
        let passes = self.ring.map_or(count, |ring| ring.agree(b, count));
        b.repeat(passes, |b, pass| {
            self.loops.passes.insert(id, pass);
            outcome = self.scope(b, Some(id));
            if outcome.is_err() {
                return;
            }
            for (variable, cell) in looped.variables.iter().zip(&cells) {
                let mut next = self.carried(b, variable.next);
                if passes != count {
                    // A row that has had its own passes keeps its values.
                    let (goes_on, kept) = (b.less(pass, count), Whole::read(b, cell));
                    next = Limbs::select(b, goes_on, &next, &kept);
                }
                next.write(b, cell);
            }
        });
        outcome
    }

    /// The words in which a value goes from one pass of a loop to the next.
    fn carried(&self, b: &mut Builder, id: NodeId) -> N::Limbs {
        match self.spec.node(id).kind {
            Kind::Bool => vec![self.truth(id).mask].into(),
            Kind::Integer => self.number(id).wrapped(b, &self.analysis.width),
            Kind::Residue => self.number(id).wrapped(b, &self.ring().width()),
        }
    }

    /// An integer that fits in a word.
    fn word(&self, b: &mut Builder, id: NodeId) -> Word {
        self.number(id).wrapped(b, &1.into()).lowest(b)
    }

    /// The node `id`, which is the entry of `table` at `place`.
    pub(super) fn look_up(
        &mut self,
        b: &mut Builder,
        table: usize,
        place: NodeId,
        id: NodeId,
    ) -> N {
        let (values, place) = (&self.spec.tables[table], self.word(b, place));
        let ring = (self.ring).filter(|_| self.spec.node(id).kind == Kind::Residue);
        if let Some(ring) = ring {
            let residues = self.loops.residues.entry(table);
            if let Some(residues) = residues.or_insert_with(|| Table::of(b, ring, values)) {
                return residues.get(b, place);
            }
        }
        let range = range_of(values);
        let words = range.words().max(1);
        let array = *self.loops.integers.entry(table).or_insert_with(|| {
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
