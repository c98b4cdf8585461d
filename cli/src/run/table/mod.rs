//! Reads a table as people save it. Errors are messages without the file's name.
//!
//! A thread cuts the file into blocks, has all cores parse them, and queues their values in order.
//! So reading goes on while the GPU starts, and while earlier rows are run and printed.

mod header;
mod records;
mod rows;
mod text;

use std::io::Read;
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::thread::{self, JoinHandle};

use rayon::prelude::*;

use self::header::Header;
pub use self::header::same_letters;
use self::rows::{Layout, Rows, gap_fault};
use self::text::Text;
use super::operand::{Operand, scalar_names};

/// The values of a block take about this much memory at most, unless it is one larger row.
const BLOCK_VALUE_BYTES: usize = 128 << 10;
/// How much memory the values in the queue may take.
const QUEUED_BYTES: usize = 64 << 20;

/// A table whose header has been read.
pub struct Table {
    queue: Receiver<Rows>,
    reader: Option<JoinHandle<()>>,
    /// The block in hand, and how many of its rows have been read.
    rows: Rows,
    used: usize,
}

impl Table {
    /// Finds the header that has a column for each scalar of `operands` that is not given.
    pub fn open(file: Box<dyn Read + Send>, operands: &[Operand]) -> Result<Self, String> {
        let wanted = scalar_names(operands, false);
        let given = scalar_names(operands, true);
        let mut text = Text::new(file);
        let header = Header::find(text.start()?, &wanted, &given)?;
        text.take(header.end);
        let own = operands.iter().filter(|operand| !operand.is_shared());
        let layout = Layout {
            positions: header.positions(&wanted, &given)?,
            operands: own.cloned().collect(),
            header,
        };

        let sizes = layout.operands.iter().map(|each| each.values.row_size());
        let row_size = size_of::<u64>() + sizes.sum::<usize>();
        let block_rows = BLOCK_VALUE_BYTES.div_ceil(row_size);
        let (sender, queue) = mpsc::sync_channel(QUEUED_BYTES / (block_rows * row_size));
        let reader = thread::Builder::new()
            .spawn(move || fill_queue(text, &layout, block_rows, &sender))
            .map_err(|cause| cause.to_string())?;
        Ok(Self {
            queue,
            reader: Some(reader),
            rows: Rows::default(),
            used: 0,
        })
    }

    /// Puts the next `count` rows in `operands`, and their lines in `lines`. There are fewer at the
    /// end of the table, and before a fault.
    pub fn read(
        &mut self,
        count: usize,
        operands: &mut [Operand],
        lines: &mut Vec<u64>,
    ) -> Result<(), String> {
        let own = operands.iter_mut().filter(|operand| !operand.is_shared());
        let mut columns = Vec::from_iter(own.map(|operand| &mut operand.values));
        columns.iter_mut().for_each(|column| column.resize(0));
        while lines.len() < count {
            if self.used == self.rows.lines.len() && !self.next_block()? {
                break;
            }
            let end = self.rows.lines.len().min(self.used + count - lines.len());
            for (column, more) in columns.iter_mut().zip(&self.rows.columns) {
                column.extend(more, self.used..end);
            }
            lines.extend(&self.rows.lines[self.used..end]);
            self.used = end;
        }
        Ok(())
    }

    /// Says whether there was one.
    fn next_block(&mut self) -> Result<bool, String> {
        if let Some(fault) = self.rows.fault.take() {
            return Err(fault);
        }
        let Ok(mut next) = self.queue.recv() else {
            // A table that was cut short must not pass for a whole one.
            return match self.reader.take().map(JoinHandle::join) {
                Some(Err(panic)) => std::panic::resume_unwind(panic),
                _ => Ok(false),
            };
        };
        // Empty rows are harmless only at the end of the file.
        match self.rows.gap {
            Some(line) if !next.lines.is_empty() || next.fault.is_some() => {
                return Err(gap_fault(line));
            }
            gap => next.gap = gap.or(next.gap),
        }
        self.rows = next;
        self.used = 0;
        Ok(true)
    }
}

/// Goes on until the text ends or cannot be read, or nobody wants more.
fn fill_queue(mut text: Text, layout: &Layout, block_rows: usize, queue: &SyncSender<Rows>) {
    let mut blocks = std::iter::from_fn(|| {
        text.next_block(layout.header.separator, block_rows)
            .transpose()
    });
    let parse = |block: Result<_, String>| match block {
        Ok(block) => layout.parse(&block),
        Err(fault) => Rows {
            fault: Some(fault),
            ..Rows::default()
        },
    };
    loop {
        let some = Vec::from_iter(blocks.by_ref().take(2 * rayon::current_num_threads()));
        if some.is_empty() {
            return;
        }
        let parsed: Vec<Rows> = some.into_par_iter().map(parse).collect();
        for rows in parsed {
            let is_last = rows.fault.is_some();
            if queue.send(rows).is_err() || is_last {
                return;
            }
        }
    }
}
