//! Turns a block of text into the values of operands.

use super::header::Header;
use super::records::Records;
use super::text::Block;
use crate::run::column::Column;
use crate::run::operand::{Operand, Scalar};
use crate::run::value::{quote, unquote};

/// The values of a block, up to its first fault.
#[derive(Default)]
pub struct Rows {
    /// For each operand that is not shared.
    pub columns: Vec<Column>,
    /// The line of each row.
    pub lines: Vec<u64>,
    /// The first of the empty rows that the block ends with.
    pub gap: Option<u64>,
    pub fault: Option<String>,
}

/// Where each value of a row comes from.
pub struct Layout {
    pub header: Header,
    /// Those that are not shared, with no values.
    pub operands: Vec<Operand>,
    /// The cell of each of their scalars that is not given as an argument.
    pub positions: Vec<usize>,
}

/// An empty row has no result, and to skip it would put every later result beside the wrong row.
pub fn gap_fault(line: u64) -> String {
    format!("row {line}: the value is missing from every cell; fill the row in, or delete it")
}

impl Layout {
    pub fn parse(&self, block: &Block) -> Rows {
        let columns = self.operands.iter().map(|operand| operand.values.clone());
        let mut rows = Rows {
            columns: columns.collect(),
            ..Rows::default()
        };
        let mut records = Records::new(&block.text, self.header.separator, block.first_line);
        while rows.fault.is_none() && records.advance() {
            if records.cells().all(is_blank) {
                // With one column, a blank line is how an empty cell is written.
                if records.cells().len() > 1 || self.header.cells.len() == 1 {
                    rows.gap.get_or_insert(records.line());
                }
            } else if let Some(line) = rows.gap {
                rows.fault = Some(gap_fault(line));
            } else {
                match self.push_row(&records, &mut rows.columns) {
                    Ok(()) => rows.lines.push(records.line()),
                    Err(fault) => rows.fault = Some(fault),
                }
            }
        }
        rows
    }

    fn push_row(&self, record: &Records, columns: &mut [Column]) -> Result<(), String> {
        let row = record.line();
        // The cells may have shifted, as they do when `1,000` is not quoted.
        let mut extras = record.cells().skip(self.header.cells.len());
        if let Some(extra) = extras.find(|cell| !is_blank(cell)) {
            let extra = quote(&String::from_utf8_lossy(extra));
            return Err(format!(
                "row {row} has more cells than the header: {extra} is in no column; is a separator inside a value?"
            ));
        }
        let mut cells = self.positions.iter().map(|&position| record.cell(position));
        for (operand, column) in self.operands.iter().zip(columns) {
            for Scalar { name, given } in &operand.scalars {
                let text = given.as_deref().map(str::as_bytes).or_else(|| cells.next());
                let pushed = column.push(text.unwrap_or_default());
                pushed.map_err(|fault| format!("row {row}, column `{name}`: {fault}"))?;
            }
        }
        Ok(())
    }
}

fn is_blank(cell: &[u8]) -> bool {
    !cell.first().is_some_and(u8::is_ascii_alphanumeric)
        && str::from_utf8(cell).is_ok_and(|cell| unquote(cell).is_empty())
}
