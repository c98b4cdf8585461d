//! Reads of the operands that are tables of any length.

use super::Formula;
use crate::analysis::Width;
use crate::ir::Word;
use crate::limbs::{Integer, Parts};
use carry_chain_syntax::{NodeId, Shape};
use std::collections::HashMap;

/// The words of each scalar of each entry that has been read, by its table and its index.
pub(super) type Entries = HashMap<(usize, NodeId), Vec<Vec<Word>>>;

impl<N: Integer> Formula<'_, N> {
    /// How many entries `table` has.
    pub(super) fn table_length(&self, table: usize) -> N {
        N::from_word(self.b, self.b.tables().length(self.b, table))
    }

    /// The scalar at `place` in the entry at `index`, which is 0 if there is no such entry.
    pub(super) fn entry(&self, table: usize, index: NodeId, place: usize) -> N::Limbs {
        let b = self.b;
        let mut entries = self.entries.borrow_mut();
        let is_visible = |own: &&Vec<Vec<Word>>| own[place].iter().all(|&x| b.is_visible(x));
        if entries.get(&(table, index)).filter(is_visible).is_none() {
            entries.insert((table, index), self.read_entry(table, index));
        }
        let width = match self.spec.operands[table].element_shape() {
            Shape::Limbs(length) => Width::of(self.spec, &length),
            _ => 1.into(),
        };
        let words = entries[&(table, index)][place].clone();
        Parts::from_own(b, &words.into(), &width)
    }

    fn read_entry(&self, table: usize, index: NodeId) -> Vec<Vec<Word>> {
        let b = self.b;
        let number = self.number(index);
        let mut exists = number.is_less(b, &self.table_length(table));
        if number.range(b).is_none_or(|range| range.is_signed()) {
            exists = b.and(exists, b.not(number.is_less(b, &N::literal(0))));
        }
        let tables = b.tables();
        tables.report(b, table, b.and(b.not(exists), self.is_own_pass));
        tables.entry(b, table, self.word(index), exists)
    }
}
