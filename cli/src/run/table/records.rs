//! Splits text, in which every line ends with `\n`, into rows and cells.

use csv_core::{ReadRecordResult, Reader, ReaderBuilder};

pub struct Records<'a> {
    text: &'a [u8],
    reader: Reader,
    /// Where the record in hand ends.
    position: usize,
    /// The line on which it starts.
    line: u64,
    /// Its cells, one after another and without their quotes.
    bytes: Vec<u8>,
    /// Where each of its `count` cells ends in `bytes`.
    ends: Vec<usize>,
    count: usize,
}

impl<'a> Records<'a> {
    /// `text` starts with a record, on the line `first_line`.
    pub fn new(text: &'a [u8], separator: u8, first_line: u64) -> Self {
        let mut reader = ReaderBuilder::new().delimiter(separator).build();
        reader.set_line(first_line);
        Self {
            text,
            reader,
            position: 0,
            line: first_line,
            bytes: vec![0; 1024],
            ends: vec![0; 16],
            count: 0,
        }
    }

    /// Moves to the next record, if the text has all of it. An empty line is one with no cells.
    pub fn advance(&mut self) -> bool {
        self.line = self.reader.line();
        self.count = 0;
        let mut rest = &self.text[self.position..];
        if rest.first() == Some(&b'\n') {
            self.position += 1;
            self.reader.set_line(self.line + 1);
            return true;
        }
        let mut length = 0;
        while !rest.is_empty() {
            let (bytes, ends) = (&mut self.bytes[length..], &mut self.ends[self.count..]);
            let (outcome, taken, written, ended) = self.reader.read_record(rest, bytes, ends);
            rest = &rest[taken..];
            length += written;
            self.count += ended;
            match outcome {
                ReadRecordResult::Record => {
                    self.position = self.text.len() - rest.len();
                    return true;
                }
                ReadRecordResult::OutputFull => self.bytes.resize(2 * self.bytes.len(), 0),
                ReadRecordResult::OutputEndsFull => self.ends.resize(2 * self.ends.len(), 0),
                ReadRecordResult::InputEmpty | ReadRecordResult::End => break,
            }
        }
        false
    }

    /// The bytes of the text that are in whole records so far.
    pub fn position(&self) -> usize {
        self.position
    }

    pub fn line(&self) -> u64 {
        self.line
    }

    /// It is empty if the row is short.
    pub fn cell(&self, index: usize) -> &[u8] {
        match self.ends[..self.count].get(index) {
            Some(&end) if index > 0 => &self.bytes[self.ends[index - 1]..end],
            Some(&end) => &self.bytes[..end],
            None => &[],
        }
    }

    pub fn cells(&self) -> impl ExactSizeIterator<Item = &[u8]> {
        (0..self.count).map(|index| self.cell(index))
    }
}
