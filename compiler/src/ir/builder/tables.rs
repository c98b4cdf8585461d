//! How a formula reaches the operands that are tables of any length, which only its kernel can find.

use super::Builder;
use crate::ir::Word;
use std::rc::Rc;

/// The tables of a kernel, each by its place among the operands.
pub trait Tables {
    /// How many entries `table` has.
    fn length(&self, b: &Builder, table: usize) -> Word;

    /// The thread's words of each scalar of an entry. Unless the mask `exists` is set, they are 0 and
    /// no memory is read.
    fn entry(&self, b: &Builder, table: usize, position: Word, exists: Word) -> Vec<Vec<Word>>;

    /// Hears that the row is at fault, if the mask `is_outside` is set, for reading outside `table`.
    fn report(&self, _b: &Builder, _table: usize, _is_outside: Word) {}
}

impl Builder {
    /// Gives these to the formulas that are applied from here on.
    pub fn offer_tables(&self, tables: impl Tables + 'static) {
        self.tables.replace(Some(Rc::new(tables)));
    }

    /// Those that were offered last.
    pub fn tables(&self) -> Rc<dyn Tables> {
        let tables = self.tables.borrow().clone();
        tables.expect("only a launcher's formula reads a table")
    }
}
