//! Specs whose results depend on more than one row.
//!
//! All the sums, products, reductions and scans of a spec share one *state*: a list of values, each
//! a `bool`, an integer, a residue or a member of the tower. The state of no rows is the identity,
//! and that of a run of rows is made from theirs, in order, by one associative operation. A kernel
//! needs only the five formulas here, and each is an ordinary spec of one row.

use crate::{Error, Modulus, Op, Span, Spec};

/// How the results of a spec come from its rows.
///
/// Each formula has the spec's clauses, and starts with all the spec's operands, whether it reads
/// them or not. A state is a result for each of its values, and is read back as that many more
/// operands, which are stored alike.
#[derive(Clone, Debug)]
pub struct Across {
    /// How many rows of results there are.
    pub reach: Reach,
    /// The name of the first `sum(..)` or its like.
    pub span: Span,
    /// Whether rows may be taken in any order.
    pub commutes: bool,
    /// The state of no rows. It reads no operand but the modulus.
    pub identity: Spec,
    /// The state of one row.
    pub start: Spec,
    /// From a row and the state of those before it, the state with that row. It is [`Self::start`]
    /// and [`Self::combine`] as one formula, so what is constant in a row is folded.
    pub absorb: Spec,
    /// From the states of an earlier and of a later run of rows, that of both. Of the spec's
    /// operands it reads only the modulus.
    pub combine: Spec,
    /// From a state, the spec's results. For [`Reach::EachRow`] it may read the row's operands too.
    pub finish: Spec,
}

/// The rows that one row of results depends on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reach {
    /// There is one for each row, which takes in the rows up to and including it.
    EachRow,
    /// There is one, for all the rows.
    OneRow,
    /// There is one for each value of this `u32` operand, from 0 up to the count of groups.
    EachKey(usize),
}

impl Spec {
    /// Whether all the rows of a batch have one value of this operand. A table's is all its entries.
    pub fn must_be_shared(&self, operand: usize) -> bool {
        let is_modulus = self.modulus == Some(Modulus::Operand(operand));
        let shares_residues = self.across.is_some()
            || (self.table_operands()).any(|table| self.operands[table].is_residue);
        self.operands[operand].is_table || (is_modulus && shares_residues)
    }

    /// How many rows of results there are. A formula of one row gives a row for each.
    pub fn reach(&self) -> Reach {
        (self.across.as_ref()).map_or(Reach::EachRow, |across| across.reach)
    }

    /// The operand after `by`.
    pub fn key(&self) -> Option<usize> {
        match self.reach() {
            Reach::EachKey(key) => Some(key),
            Reach::EachRow | Reach::OneRow => None,
        }
    }

    /// The operands that are tables.
    pub fn table_operands(&self) -> impl Iterator<Item = usize> {
        (0..self.operands.len()).filter(|&index| self.operands[index].is_table)
    }

    /// Refuses what only a launcher can run, for code that has one row and nothing else.
    pub fn check_inline(&self) -> Result<(), Error> {
        const ADVICE: &str = "so it needs a launcher: use `kernel!`, `Kernel` or `carry-chain run`";
        if let Some(across) = &self.across {
            return Err(Error::new(
                across.span,
                format!("this works across rows, {ADVICE}"),
            ));
        }
        match self.operands.iter().find(|operand| operand.is_table) {
            Some(table) => {
                let message = format!("`{}` is a table of any length, {ADVICE}", table.name);
                Err(Error::new(table.span, message))
            }
            None => Ok(()),
        }
    }

    /// The operations of this spec, and of the formulas that take it across rows.
    pub(crate) fn all_operations(&self) -> impl Iterator<Item = &Op> {
        let across = self.across.iter();
        let others = across.flat_map(|across| [&across.identity, &across.absorb, &across.combine]);
        others
            .chain([self])
            .flat_map(|spec| &spec.nodes)
            .map(|node| &node.op)
    }
}
