//! Where a formula's operands come from: arrays of rows, shared values, ranges and tables.

use super::column::{Column, Source};
use super::seat::{At, Seat};
use crate::function::Own;
use crate::ir::{Builder, Long, LongOp, Special, Tables, Variable, Word};
use crate::schedule::Holder;

/// A kernel's operands.
#[derive(Clone)]
pub struct Operands {
    pub columns: Vec<Column>,
    /// The parameter that is the length of the first table. Those of the others follow it.
    first_length: usize,
}

/// The operands of a run of rows, for a kernel that loads them in a loop.
pub struct Run<'a> {
    b: &'a Builder,
    seat: Seat,
    columns: &'a [Column],
    starts: Vec<Start>,
}

/// An operand, at the first row of a run.
enum Start {
    Array(Long),
    Range(Word),
    /// A table has no words.
    Fixed(Own),
}

struct InMemory {
    operands: Operands,
    holder: Holder,
    outside: Option<Variable>,
}

impl Operands {
    pub fn new(columns: Vec<Column>, first_length: usize) -> Self {
        Self {
            columns,
            first_length,
        }
    }

    fn tables(&self) -> impl Iterator<Item = &Column> {
        (self.columns.iter()).filter(|column| column.source == Source::Table)
    }

    /// The names of the parameters that count the entries of the tables.
    pub fn length_names(&self) -> impl Iterator<Item = String> {
        (self.tables()).map(|table| format!("length_of_{}", table.as_parameter().name))
    }

    /// Lets formulas read the tables. Each that reads outside one lowers the variable `outside`, if
    /// there is one, to the table's place among the operands.
    pub fn offer_tables(&self, b: &Builder, holder: Holder, outside: Option<Variable>) {
        b.offer_tables(InMemory {
            operands: self.clone(),
            holder,
            outside,
        });
    }

    /// All the operands of `row`, from those that are in `arrays`.
    pub fn around(&self, b: &Builder, row: Long, arrays: &[Own]) -> Vec<Own> {
        let mut arrays = arrays.iter().cloned();
        let operand = |column: &Column| match column.source {
            Source::Array => arrays.next().expect("each array has been loaded"),
            Source::Range => vec![vec![counted(b, column, row)]],
            Source::Table => Own::new(),
        };
        self.columns.iter().map(operand).collect()
    }

    /// Loads the shared operands, and finds the others from the row `first` on.
    pub fn run<'a>(&'a self, b: &'a Builder, seat: Seat, first: Long) -> Run<'a> {
        let start = |column: &Column| match (column.source, column.is_shared) {
            (Source::Table, _) => Start::Fixed(Own::new()),
            (Source::Range, _) => Start::Range(counted(b, column, first)),
            (Source::Array, true) => {
                Start::Fixed(seat.load(b, column, parameter(b, column).into()))
            }
            (Source::Array, false) => Start::Array(row_of(b, column, parameter(b, column), first)),
        };
        Run {
            b,
            seat,
            columns: &self.columns,
            starts: self.columns.iter().map(start).collect(),
        }
    }
}

/// The address of `row` in an array of the rows of `column`.
pub fn row_of(b: &Builder, column: &Column, array: Long, row: Long) -> Long {
    b.long(LongOp::Multiple {
        x: row,
        factor: column.row_bytes() as u32,
        addend: array,
    })
}

/// Where a row of `column` is that lies `offset` past the one at `first`.
pub fn row_past(b: &Builder, column: &Column, first: Long, offset: Word) -> At {
    b.long_element(first, offset, column.row_bytes()).into()
}

pub fn parameter(b: &Builder, column: &Column) -> Long {
    b.long(LongOp::Parameter(column.parameter))
}

/// The value in `row` of a range.
fn counted(b: &Builder, column: &Column, row: Long) -> Word {
    b.wrapping_add(b.low_word(parameter(b, column)), b.low_word(row))
}

impl Run<'_> {
    /// Each operand that all rows share.
    pub fn fixed(&self) -> Vec<Option<&Own>> {
        let starts = self.starts.iter();
        let fixed = starts.map(|start| match start {
            Start::Fixed(own) => Some(own),
            Start::Array(_) | Start::Range(_) => None,
        });
        fixed.collect()
    }

    /// The operands of the row that is `offset` into the run. Unless the mask
    /// `exists` is set, those that differ from row to row are 0. Shared ones are left empty.
    pub fn load(&self, offset: Word, exists: Word) -> Vec<Own> {
        let b = self.b;
        let seat = self.seat.only_if(b, exists);
        let operand = |(column, start): (&Column, &Start)| match *start {
            Start::Array(first) => seat.load(b, column, row_past(b, column, first, offset)),
            Start::Range(first) => {
                vec![vec![b.and(b.wrapping_add(first, offset), exists)]]
            }
            Start::Fixed(_) => Own::new(),
        };
        self.columns.iter().zip(&self.starts).map(operand).collect()
    }

    /// All the operands, from those that were loaded for a row. With no row, only the shared ones
    /// have words.
    pub fn complete(&self, row: &[Own]) -> Vec<Own> {
        let operand = |(index, fixed): (usize, Option<&Own>)| {
            fixed.or(row.get(index)).cloned().unwrap_or_default()
        };
        self.fixed().into_iter().enumerate().map(operand).collect()
    }
}

impl Tables for InMemory {
    fn length(&self, b: &Builder, table: usize) -> Word {
        let own = self.operands.columns[table].parameter;
        let earlier = (self.operands.tables()).take_while(|other| other.parameter != own);
        let index = self.operands.first_length + earlier.count();
        let length = b.low_word(b.long(LongOp::Parameter(index)));
        b.mark_uniform(length);
        length
    }

    fn entry(&self, b: &Builder, table: usize, position: Word, exists: Word) -> Own {
        let column = &Column {
            is_shared: false,
            ..self.operands.columns[table].clone()
        };
        let seat = Seat::new(b, self.holder, b.special(Special::Thread, 1023));
        let at = row_past(b, column, parameter(b, column), position);
        seat.only_if(b, exists).load(b, column, at)
    }

    fn report(&self, b: &Builder, table: usize, is_outside: Word) {
        if let Some(outside) = self.outside {
            let own = b.select(is_outside, (table as u32).into(), Word::ONES);
            b.write(outside, b.min(b.read(outside), own));
        }
    }
}
