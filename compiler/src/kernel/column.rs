//! The arrays that a kernel reads and writes.

use crate::function::scalar_width;
use crate::ir::Parameter;
use crate::schedule::Batch;
use carry_chain_syntax::{Shape, Spec};

/// An array in global memory, with a row for each of the batch's.
#[derive(Clone, Debug)]
pub struct Column {
    /// The user's name for an operand.
    pub name: String,
    /// Which of the kernel's parameters points to it.
    pub parameter: usize,
    /// The numbers in a row.
    pub scalars: usize,
    /// The words of each. A `bool` is one word in registers, and one byte in memory.
    pub words: usize,
    pub is_bool: bool,
    /// Whether it has one row for the whole batch.
    pub is_shared: bool,
    /// Whether its pointer is a multiple of 16.
    pub is_aligned: bool,
    pub source: Source,
}

/// Where a row finds its value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    /// In the array.
    Array,
    /// It is the parameter, plus the number of the row.
    Range,
    /// The array is a table, and a row reads the entries that it likes.
    Table,
}

impl Column {
    /// Those of the results of `spec`, which are the first parameters.
    pub fn of_results(spec: &Spec, batch: &Batch) -> Vec<Self> {
        let column = |(index, shape): (usize, &Shape)| {
            let scalars = (spec.outputs.get(index)).map_or(1, |output| output.results.len());
            Self::new(spec, shape, scalars, index, batch)
        };
        spec.result_shapes()
            .iter()
            .enumerate()
            .map(column)
            .collect()
    }

    /// Those of the operands of `spec`, which are the parameters from the `first` on.
    pub fn of_operands(spec: &Spec, batch: &Batch, first: usize) -> Vec<Self> {
        let column = |index: usize| {
            let operand = &spec.operands[index];
            Self {
                name: operand.name.clone(),
                is_shared: batch.is_shared(index),
                source: match batch.ranges.get(index) {
                    _ if operand.is_table => Source::Table,
                    Some(true) => Source::Range,
                    _ => Source::Array,
                },
                ..Self::new(spec, &operand.shape, operand.count(), first + index, batch)
            }
        };
        (0..spec.operands.len()).map(column).collect()
    }

    fn new(spec: &Spec, row: &Shape, scalars: usize, parameter: usize, batch: &Batch) -> Self {
        Self {
            name: String::new(),
            parameter,
            scalars,
            words: scalar_width(spec, row).at(0) / scalars,
            is_bool: *row == Shape::Bool,
            is_shared: false,
            is_aligned: batch.aligned,
            source: Source::Array,
        }
    }

    /// The parameter of an operand.
    pub fn as_parameter(&self) -> Parameter {
        let is_plain = |c: char| c.is_ascii_alphanumeric() || c == '_';
        Parameter {
            name: match self.name.chars().all(is_plain) {
                true => format!("in_{}", self.name),
                false => format!("in{}", self.parameter),
            },
            is_pointer: self.source != Source::Range,
        }
    }

    /// The bytes in a row, or in an entry.
    pub fn row_bytes(&self) -> usize {
        if self.is_bool {
            1
        } else {
            4 * self.row_words()
        }
    }

    /// The words in a row.
    pub fn row_words(&self) -> usize {
        self.scalars * self.words
    }

    /// The bytes from one row to the next.
    pub fn stride(&self) -> usize {
        match (self.is_shared, self.source) {
            (false, Source::Array) => self.row_bytes(),
            _ => 0,
        }
    }

    /// The words in the widest access that can move pieces of these `sizes`, one after another.
    pub fn unit(&self, sizes: &[usize]) -> usize {
        let divides = |unit: &usize| sizes.iter().all(|size| size.is_multiple_of(*unit));
        let aligned = [4, 2].into_iter().find(divides).filter(|_| self.is_aligned);
        aligned.unwrap_or(1)
    }
}
