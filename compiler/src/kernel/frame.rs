//! What a layout and a job know of each other.

use super::column::Column;
use crate::function::Own;
use crate::ir::{Access, Builder, Device, Long, LongOp, Value, Word};
use crate::schedule::Refusal;
use carry_chain_syntax::{Error, Span};

/// What is done with each row.
pub trait Job {
    /// From the words that a thread holds of the frame's operands in `row`, those of the results. The
    /// first ones are stored in the frame's columns.
    fn compute(&self, b: &Builder, row: Long, operands: &[Own]) -> Result<Vec<Own>, Error>;

    /// Does whatever else follows from the `results` of the row at `place`.
    fn finish(&self, _b: &Builder, _place: Place, _results: &[Own]) {}

    /// Does all of a block's turn, in which `rows` rows of each holder share an inversion.
    fn share_inversions(&self, _frame: &Frame, _rows: u32) -> Result<(), Failure> {
        unreachable!("only a formula has inverses")
    }
}

/// Where a thread's row is in the batch.
#[derive(Clone, Copy)]
pub struct Place {
    pub row: Long,
    /// All ones if the batch has that row, else 0.
    pub exists: Word,
}

/// Why a kernel could not be built.
pub enum Failure {
    /// No schedule can compile the spec.
    Spec(Error),
    /// This schedule does not suit it.
    Schedule(Refusal),
}

impl Failure {
    /// For a caller that has forced the schedule.
    pub fn into_error(self) -> Error {
        match self {
            Self::Spec(error) => error,
            Self::Schedule(refusal) => Error::new(Span::default(), refusal.to_string()),
        }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Spec(error)
    }
}

/// One block's turn at a batch.
pub struct Frame<'a> {
    pub b: &'a Builder,
    pub results: &'a [Column],
    /// Those that are arrays of rows.
    pub operands: &'a [Column],
    /// The parameter that is the count of rows.
    pub count: usize,
    /// Which block of rows it is.
    pub block: Word,
}

impl Frame<'_> {
    /// The row at `offset` among the `rows` that each block has. The thread ends if there is no such row.
    pub fn row_or_exit(&self, rows: Word, offset: Word) -> Long {
        let b = self.b;
        let row = b.long(LongOp::ProductOfWords {
            x: self.block,
            y: rows,
            addend: b.long(LongOp::Widen(offset)),
        });
        b.device(Device::ExitUnlessLess(row, self.count()));
        row
    }

    /// How many rows the batch has from `row` on, up to `most`.
    pub fn rows_from(&self, row: Long, most: u32) -> Word {
        let left = self.b.long(LongOp::Subtract(self.count(), row));
        self.b.at_most(left, most)
    }

    fn count(&self) -> Long {
        self.b.long(LongOp::Parameter(self.count))
    }

    /// The address of `row` in `column`.
    pub fn pointer(&self, column: &Column, row: Long) -> Long {
        let start = self.b.long(LongOp::Parameter(column.parameter));
        match column.stride() {
            0 => start,
            stride => self.b.long(LongOp::Multiple {
                x: row,
                factor: stride as u32,
                addend: start,
            }),
        }
    }

    /// Values for `count` words of an operand, named after it, which a layout must define. Each
    /// operand is declared once, in order.
    pub fn declare(&self, column: &Column, count: usize) -> Vec<Value> {
        let words = self.b.operand_words(&column.name, count);
        words.iter().filter_map(|word| word.value()).collect()
    }

    /// Defines `values`, with `unit` of them from each of `accesses`.
    pub fn load(&self, accesses: impl IntoIterator<Item = Access>, values: &[Value], unit: usize) {
        for (access, values) in accesses.into_iter().zip(values.chunks(unit)) {
            self.b.device(Device::Load(values.to_vec(), access));
        }
    }

    /// Puts `unit` of `words` at each of `accesses`.
    pub fn store(&self, accesses: impl IntoIterator<Item = Access>, words: &[Word], unit: usize) {
        for (access, words) in accesses.into_iter().zip(words.chunks(unit)) {
            self.b.put(access, words);
        }
    }

    /// The operand whose whole row a thread has in `values`.
    pub fn whole(&self, column: &Column, values: &[Value]) -> Own {
        let words = Vec::from_iter(values.iter().copied().map(Word::Value));
        if column.is_shared {
            words.iter().for_each(|&word| self.b.mark_uniform(word));
        }
        words.chunks(column.words).map(<[Word]>::to_vec).collect()
    }
}

/// The words of `column` from `word` on, past `pointer`.
pub fn access(column: &Column, pointer: Long, word: usize) -> Access {
    Access {
        is_byte: column.is_bool,
        ..Access::global(pointer, 4 * word)
    }
}
