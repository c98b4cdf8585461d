//! What a spec means over a whole batch. It takes the rows one by one, in their order.

use std::fmt;

use num_bigint::BigUint;
use num_traits::ToPrimitive;

use super::Stop;
use crate::{Reach, Spec};

/// The operands of one call, each stored as [`Spec::evaluate`] takes it.
#[derive(Clone, Copy, Debug)]
pub struct Batch<'a> {
    /// How many rows there are.
    pub rows: usize,
    /// How many keys there are, for a spec with `by`.
    pub groups: usize,
    /// For each operand, a value for each row, or one for all rows, or the entries of a table.
    pub operands: &'a [Vec<BigUint>],
}

/// What is wrong in the first row that has a fault. Rows count from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    /// Its key is not below the count of groups.
    Key {
        /// The row.
        row: usize,
    },
    /// It reads a table at an index that has no entry.
    Index {
        /// The table, as an index into [`Spec::operands`].
        table: usize,
        /// The row.
        row: usize,
    },
}

impl fmt::Display for Fault {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Key { row } => write!(formatter, "the key of row {row} is past the last group"),
            Self::Index { row, .. } => write!(formatter, "row {row} reads outside a table"),
        }
    }
}

impl std::error::Error for Fault {}

impl Spec {
    /// The rows of results, each as [`Self::evaluate`] gives it.
    ///
    /// # Panics
    /// As [`Self::evaluate`], or if an operand has neither one value nor one for each row.
    pub fn evaluate_batch(&self, batch: Batch) -> Result<Vec<Vec<BigUint>>, Fault> {
        let rows = 0..batch.rows;
        let Some(across) = &self.across else {
            return rows.map(|row| batch.apply(self, Some(row), &[])).collect();
        };
        let identity = batch.apply(&across.identity, None, &[])?;
        let groups = match across.reach {
            Reach::EachKey(_) => batch.groups,
            Reach::EachRow | Reach::OneRow => 1,
        };
        let mut states = vec![identity; groups];
        let mut results = vec![];
        for row in rows {
            let group = match across.reach {
                Reach::EachKey(key) => batch.value(key, row).to_usize(),
                Reach::EachRow | Reach::OneRow => Some(0),
            };
            let state = group.and_then(|group| states.get_mut(group));
            let state = state.ok_or(Fault::Key { row })?;
            *state = batch.apply(&across.absorb, Some(row), state)?;
            if across.reach == Reach::EachRow {
                results.push(batch.apply(&across.finish, Some(row), state)?);
            }
        }
        if across.reach != Reach::EachRow {
            for state in &states {
                results.push(batch.apply(&across.finish, None, state)?);
            }
        }
        Ok(results)
    }
}

impl Batch<'_> {
    fn value(&self, operand: usize, row: usize) -> &BigUint {
        match &self.operands[operand][..] {
            [shared] => shared,
            each => &each[row],
        }
    }

    /// The results of `formula` on the operands of `row`, if it has one, and then on `state`.
    fn apply(
        &self,
        formula: &Spec,
        row: Option<usize>,
        state: &[BigUint],
    ) -> Result<Vec<BigUint>, Fault> {
        let value = |operand: usize| match row {
            Some(row) if !formula.operands[operand].is_table => self.value(operand, row).clone(),
            // Of these, only a modulus is read.
            _ => self.operands[operand].first().cloned().unwrap_or_default(),
        };
        let mut operands = Vec::from_iter((0..self.operands.len()).map(value));
        operands.extend_from_slice(state);
        let results = formula.evaluate_row(&operands, self.operands, &mut || true);
        results.map_err(|stop| match (stop, row) {
            (Stop::Outside(table), Some(row)) => Fault::Index { table, row },
            _ => unreachable!("nothing else stops it, and only a row reads a table"),
        })
    }
}
