//! The values of one operand or result, as a kernel takes and gives them.

use std::ops::Range;

use carry_chain_syntax::Shape;
use num_bigint::BigUint;

use super::digits::{self, Radix};
use super::value::{self, Type};

#[derive(Clone)]
pub enum Column {
    Bools(Vec<bool>),
    /// `count` numbers to a row, of `width` words each, least significant first.
    Numbers {
        words: Vec<u32>,
        width: usize,
        count: usize,
        signed: bool,
    },
}

impl Column {
    /// An empty column. It is a kernel's, so its lengths are literals.
    pub fn new(column: &carry_chain_syntax::Column) -> Self {
        match column.scalar {
            Shape::Bool => Self::Bools(Vec::new()),
            _ => Self::Numbers {
                words: Vec::new(),
                width: column.value.bits / 32,
                count: column.count(),
                signed: column.value.signed,
            },
        }
    }

    /// The bytes in a row.
    pub fn row_size(&self) -> usize {
        match self {
            Self::Bools(_) => 1,
            Self::Numbers { width, count, .. } => 4 * width * count,
        }
    }

    /// Cuts the column short, or fills it with zeros.
    pub fn resize(&mut self, rows: usize) {
        let size = self.row_size();
        match self {
            Self::Bools(values) => values.resize(rows, false),
            Self::Numbers { words, .. } => words.resize(rows * size / 4, 0),
        }
    }

    /// Appends some rows of another column of the same operand.
    pub fn extend(&mut self, other: &Self, rows: Range<usize>) {
        let row_words = self.row_size() / 4;
        match (self, other) {
            (Self::Bools(values), Self::Bools(more)) => values.extend_from_slice(&more[rows]),
            (Self::Numbers { words, .. }, Self::Numbers { words: more, .. }) => {
                words.extend_from_slice(&more[rows.start * row_words..rows.end * row_words]);
            }
            _ => unreachable!("an operand has one type"),
        }
    }

    /// Appends one scalar, or says what is wrong with it.
    pub fn push(&mut self, text: &[u8]) -> Result<(), String> {
        match self {
            Self::Bools(values) => {
                let mut word = [0];
                value::read(text, Type::Bool, &mut word)?;
                values.push(word[0] == 1);
                Ok(())
            }
            Self::Numbers {
                words,
                width,
                signed,
                ..
            } => {
                let ty = if *signed {
                    Type::Signed
                } else {
                    Type::Unsigned
                };
                let start = words.len();
                words.resize(start + *width, 0);
                value::read(text, ty, &mut words[start..])
            }
        }
    }

    /// The words of each number in a row.
    fn numbers(&self, row: usize) -> impl Iterator<Item = &[u32]> {
        match self {
            Self::Bools(_) => [].chunks(1),
            Self::Numbers {
                words,
                width,
                count,
                ..
            } => words[row * width * count..][..width * count].chunks(*width),
        }
    }

    /// The place of the largest scalar in a row.
    pub fn largest(&self, row: usize) -> usize {
        let numbers = self.numbers(row).map(BigUint::from_slice).enumerate();
        numbers
            .min_by(|x, y| y.1.cmp(&x.1))
            .map_or(0, |(place, _)| place)
    }

    /// A row that is stored as `value`, as [`print`] shows it in hex.
    pub fn show(mut self, value: &BigUint) -> String {
        match &mut self {
            Self::Bools(_) if value.bits() > 1 => return format!("{value:#x}"),
            Self::Bools(values) => *values = vec![value.bit(0)],
            Self::Numbers { words, .. } => *words = value.to_u32_digits(),
        }
        self.resize(1);
        let line = print(&[self], 0..1, Radix::Hex);
        String::from_utf8_lossy(line.trim_ascii_end()).into_owned()
    }
}

/// A line for each of `rows`, with commas between the scalars of all `columns`.
pub fn print(columns: &[Column], rows: Range<usize>, radix: Radix) -> Vec<u8> {
    let row_size: usize = columns.iter().map(Column::row_size).sum();
    // A byte makes at most two and a half digits.
    let mut text = Vec::with_capacity(3 * row_size * rows.len());
    let mut magnitude = Vec::new();
    for row in rows {
        for column in columns {
            if let Column::Bools(values) = column {
                text.extend(if values[row] { "true," } else { "false," }.bytes());
            }
            let is_signed = matches!(column, Column::Numbers { signed: true, .. });
            for words in column.numbers(row) {
                words.clone_into(&mut magnitude);
                if is_signed && value::is_negative(words) {
                    value::negate(&mut magnitude);
                    text.push(b'-');
                }
                digits::write(&mut magnitude, radix, &mut text);
                text.push(b',');
            }
        }
        text.pop();
        text.push(b'\n');
    }
    text
}
